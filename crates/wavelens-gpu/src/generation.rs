//! The families of GPUs.

/// A family of GPUs with one token format, which is all that a trace or a listing tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Generation {
    /// Vega and CDNA: MI200, MI300, MI350.
    Gfx9,
    /// RDNA 1 and 2.
    Gfx10,
    /// RDNA 3 and 3.5.
    Gfx11,
    /// RDNA 4.
    Gfx12,
    /// MI400: gfx1250 and gfx1251.
    Gfx1250,
}

impl Generation {
    /// Every generation, oldest first.
    pub const ALL: [Self; 5] = [Self::Gfx9, Self::Gfx10, Self::Gfx11, Self::Gfx12, Self::Gfx1250];

    /// The oldest generation with this major version, from 9 to 12.
    pub fn from_major(major: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|generation| generation.major() == major)
    }

    /// The major version, which AMD calls GFXIP.
    #[inline]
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

    /// The generation whose instruction formats it has: its own, but gfx12 for gfx1250.
    #[inline]
    pub fn instruction_formats(self) -> Self {
        if self == Self::Gfx1250 { Self::Gfx12 } else { self }
    }

    /// The lanes that its waves can have.
    pub fn wave_sizes(self) -> &'static [u32] {
        match self {
            Self::Gfx9 => &[64],
            Self::Gfx10 | Self::Gfx11 | Self::Gfx12 => &[32, 64],
            Self::Gfx1250 => &[32],
        }
    }
}
