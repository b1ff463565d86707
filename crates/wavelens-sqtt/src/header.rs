//! Telling the GPU generation from the first eight bytes of a trace.

use wavelens_gpu::Generation;

use crate::bits::Field;
use crate::rules::Rules;

const GFX9_MAGIC: Field = Field(0, 12);
pub(crate) const GFX9_MODEL: Field = Field(13, 15);
pub(crate) const RDNA_VERSION: Field = Field(7, 12);

/// The generation of a trace that begins with these bytes, if they are a header.
pub fn generation_of_header(header: [u8; 8], rules: Rules) -> Option<Generation> {
    let word = u64::from_le_bytes(header);
    if matches!(GFX9_MAGIC.of(word), 0 | 0x11) && matches!(GFX9_MODEL.of(word), 4..=6) {
        return Some(Generation::Gfx9);
    }
    let newest = if rules == Rules::V0_1 { 4 } else { 5 };
    let version = RDNA_VERSION.of(word);
    (1..=newest).contains(&version).then(|| generation_of_rdna_version(version))
}

pub(crate) fn generation_of_rdna_version(version: u64) -> Generation {
    match version {
        ..=2 => Generation::Gfx10,
        3 => Generation::Gfx11,
        4 => Generation::Gfx12,
        _ => Generation::Gfx1250,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generation(word: u64, rules: Rules) -> Option<Generation> {
        generation_of_header(word.to_le_bytes(), rules)
    }

    #[test]
    fn headers_name_their_generation() {
        assert_eq!(generation(0x001f_8011, Rules::V0_2), Some(Generation::Gfx9));
        assert_eq!(generation(0x6890_0191, Rules::V0_2), Some(Generation::Gfx11));
        assert_eq!(generation(0x0913_1008_6870_0211, Rules::V0_1), Some(Generation::Gfx12));
        assert_eq!(generation(0x0291, Rules::V0_2), Some(Generation::Gfx1250));
        assert_eq!(generation(0x0291, Rules::V0_1), None);
        assert_eq!(generation(0, Rules::V0_2), None);
    }
}
