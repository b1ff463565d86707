//! The cycles for which a matrix instruction keeps its SIMD's matrix unit busy.
//!
//! The gfx9 counts are four times the passes in LLVM 22's scheduling tables. Those of gfx11 and gfx12 are from AMD's
//! Matrix Instruction Calculator. What neither gives, which includes all of gfx1250, is unknown.

use wavelens_isa::mnemonic;
use wavelens_sqtt::Generation;

/// Cycles, and the shapes that take them with each of some input types.
type Rates = &'static [(u32, &'static [&'static str], &'static [&'static str])];

const HALF: &[&str] = &["_f16", "_bf16"];
const BYTE: &[&str] = &["_i8", "_iu8", "_fp8_fp8", "_fp8_bf8", "_bf8_fp8", "_bf8_bf8"];
/// gfx908 and gfx90a write no underscore before the type, which tells their slower instructions apart.
const EARLY: &[&str] = &["f32", "f16", "bf16", "bf16_1k", "i8"];

const MFMA: Rates = &[
    (8, &["4x4x1", "4x4x2", "4x4x4"], EARLY),
    (32, &["16x16x1", "16x16x2", "16x16x4", "16x16x8", "16x16x16"], EARLY),
    (64, &["32x32x1", "32x32x2", "32x32x4", "32x32x8"], EARLY),
    (16, &["4x4x4"], &["f64", "_4b_f64"]),
    (32, &["16x16x4"], &["f64"]),
    (8, &["4x4x1_16b", "4x4x4_16b"], &["_f32", "_f16", "_bf16", "_i8"]),
    (32, &["16x16x1_4b", "16x16x4_4b", "16x16x4"], &["_f32", "_f16", "_bf16", "_i8"]),
    (64, &["32x32x1_2b", "32x32x4_2b", "32x32x2"], &["_f32", "_f16", "_bf16", "_i8"]),
    (16, &["16x16x8"], &["_xf32"]),
    (32, &["32x32x4"], &["_xf32"]),
    (16, &["16x16x16", "16x16x32"], HALF),
    (32, &["32x32x8", "32x32x16"], HALF),
    (16, &["16x16x32", "16x16x64"], BYTE),
    (32, &["32x32x16", "32x32x32"], BYTE),
];
const SPARSE_MFMA: Rates = &[
    (16, &["16x16x32", "16x16x64"], HALF),
    (32, &["32x32x16", "32x32x32"], HALF),
    (16, &["16x16x64", "16x16x128"], BYTE),
    (32, &["32x32x32", "32x32x64"], BYTE),
];
const GFX11_WMMA: Rates = &[(32, &["16x16x16"], &["_f16", "_bf16", "_iu8"]), (16, &["16x16x16"], &["_iu4"])];
const GFX12_WMMA: Rates =
    &[(16, &["16x16x16"], HALF), (8, &["16x16x16"], BYTE), (8, &["16x16x16", "16x16x32"], &["_iu4"])];
const GFX12_SPARSE_WMMA: Rates =
    &[(16, &["16x16x32"], HALF), (8, &["16x16x32"], BYTE), (8, &["16x16x32", "16x16x64"], &["_iu4"])];

/// The matrix cycles of an instruction in LLVM's syntax; `None` if they are unknown or it is no matrix instruction.
///
/// `processor` is a name such as `gfx942`. Only `v_mfma_f64_16x16x4_f64` needs it.
pub fn matrix_cycles(text: &str, generation: Generation, processor: Option<&str>) -> Option<u32> {
    let (family, rest) = mnemonic(text).strip_prefix("v_")?.split_once('_')?;
    let (_result, form) = rest.strip_prefix("scale_").unwrap_or(rest).split_once('_')?;
    let rates = match (generation, family, form) {
        (Generation::Gfx9, "mfma", "16x16x128_f8f6f4") => return Some(16 << u32::from(has_8_bit_input(text))),
        (Generation::Gfx9, "mfma", "32x32x64_f8f6f4") => return Some(32 << u32::from(has_8_bit_input(text))),
        (Generation::Gfx9, "mfma", "16x16x4_f64") => {
            return match processor? {
                "gfx940" | "gfx941" | "gfx942" => Some(32),
                "gfx950" => Some(64),
                _ => None,
            };
        }
        (Generation::Gfx9, "mfma", _) => MFMA,
        (Generation::Gfx9, "smfmac", _) => SPARSE_MFMA,
        (Generation::Gfx11, "wmma", _) => GFX11_WMMA,
        (Generation::Gfx12, "wmma", _) => GFX12_WMMA,
        (Generation::Gfx12, "swmmac", _) => GFX12_SPARSE_WMMA,
        _ => return None,
    };
    let fits = |shapes: &[&str], types: &[&str]| {
        shapes.iter().filter_map(|shape| form.strip_prefix(shape)).any(|input| types.contains(&input))
    };
    rates.iter().find(|(_, shapes, types)| fits(shapes, types)).map(|(cycles, ..)| *cycles)
}

/// `cbsz` and `blgp` choose the two inputs' formats. 0, which is not printed, and 1 have 8 bits.
fn has_8_bit_input(text: &str) -> bool {
    let format = |name| text.split_whitespace().find_map(|word| word.strip_prefix(name)).unwrap_or("0");
    ["cbsz:", "blgp:"].into_iter().any(|name| matches!(format(name), "0" | "1"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Generation::{Gfx9, Gfx11, Gfx12, Gfx1250};

    #[test]
    fn counts_follow_shape_type_and_generation() {
        for (text, generation, cycles) in [
            ("v_mfma_f32_16x16x32_f16 a[0:3], v[0:3], v[4:7], a[0:3]", Gfx9, Some(16)),
            ("v_mfma_f32_32x32x16_f16", Gfx9, Some(32)),
            ("v_mfma_f32_16x16x16_f16", Gfx9, Some(16)),
            ("v_mfma_f32_16x16x16f16", Gfx9, Some(32)),
            ("v_mfma_f32_32x32x2_f32", Gfx9, Some(64)),
            ("v_smfmac_i32_32x32x64_i8", Gfx9, Some(32)),
            ("v_mfma_scale_f32_16x16x128_f8f6f4 v[2:5], v1 cbsz:4 blgp:4", Gfx9, Some(16)),
            ("v_mfma_scale_f32_16x16x128_f8f6f4 v[2:5], v1 cbsz:4", Gfx9, Some(32)),
            ("v_mfma_f32_32x32x64_f8f6f4 v[2:5], v1 cbsz:1 blgp:2", Gfx9, Some(64)),
            ("v_wmma_f32_16x16x16_f16", Gfx11, Some(32)),
            ("v_wmma_f32_16x16x16_f16", Gfx12, Some(16)),
            ("v_wmma_f32_16x16x16_fp8_bf8", Gfx12, Some(8)),
            ("v_wmma_f32_16x16x32_f16", Gfx1250, None),
            ("v_mfma_f32_64x64x8_f16", Gfx9, None),
            ("v_add_f32_e32 v0, v1, v2", Gfx9, None),
        ] {
            assert_eq!(matrix_cycles(text, generation, None), cycles, "{text}");
        }
    }

    #[test]
    fn a_count_that_differs_by_processor_needs_it() {
        let on = |processor| matrix_cycles("v_mfma_f64_16x16x4_f64", Gfx9, processor);
        assert_eq!([on(Some("gfx942")), on(Some("gfx950")), on(None)], [Some(32), Some(64), None]);
    }
}
