//! Telling the GPU generation from the first eight bytes of a trace.

use crate::bits::Field;
use crate::rules::Rules;

/// A family of GPUs with one token format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Generation {
    /// MI200, MI300, MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400.
    Gfx1250,
}

const GFX9_MAGIC: Field = Field(0, 12);
pub(crate) const GFX9_MODEL: Field = Field(13, 15);
pub(crate) const RDNA_VERSION: Field = Field(7, 12);

impl Generation {
    /// The generation of a trace that begins with these bytes, if they are a header.
    pub fn of_header(header: [u8; 8], rules: Rules) -> Option<Self> {
        let word = u64::from_le_bytes(header);
        if matches!(GFX9_MAGIC.of(word), 0 | 0x11) && matches!(GFX9_MODEL.of(word), 4..=6) {
            return Some(Self::Gfx9);
        }
        let newest = if rules == Rules::V0_1 { 4 } else { 5 };
        let version = RDNA_VERSION.of(word);
        (1..=newest).contains(&version).then(|| Self::of_rdna_version(version))
    }

    pub(crate) fn of_rdna_version(version: u64) -> Self {
        match version {
            ..=2 => Self::Gfx10,
            3 => Self::Gfx11,
            4 => Self::Gfx12,
            _ => Self::Gfx1250,
        }
    }

    /// The major version, which AMD calls GFXIP.
    pub fn major(self) -> u8 {
        match self {
            Self::Gfx9 => 9,
            Self::Gfx10 => 10,
            Self::Gfx11 => 11,
            Self::Gfx12 | Self::Gfx1250 => 12,
        }
    }

    /// The name, such as `gfx9`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gfx9 => "gfx9",
            Self::Gfx10 => "gfx10",
            Self::Gfx11 => "gfx11",
            Self::Gfx12 => "gfx12",
            Self::Gfx1250 => "gfx1250",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_name_their_generation() {
        let of = |word: u64, rules| Generation::of_header(word.to_le_bytes(), rules);
        assert_eq!(of(0x001f_8011, Rules::V0_2), Some(Generation::Gfx9));
        assert_eq!(of(0x6890_0191, Rules::V0_2), Some(Generation::Gfx11));
        assert_eq!(of(0x0913_1008_6870_0211, Rules::V0_1), Some(Generation::Gfx12));
        assert_eq!(of(0x0291, Rules::V0_2), Some(Generation::Gfx1250));
        assert_eq!(of(0x0291, Rules::V0_1), None);
        assert_eq!(of(0, Rules::V0_2), None);
    }
}
