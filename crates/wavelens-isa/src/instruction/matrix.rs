//! What the speed of a matrix instruction depends on, read from its text.

use wavelens_gpu::{MatrixKind, MatrixOperation};

use super::Text;

/// The operation of a matrix instruction in LLVM's syntax. `None` for any other text.
pub fn matrix_operation(text: &str) -> Option<MatrixOperation<'_>> {
    let text = Text::new(text);
    let (family, rest) = text.mnemonic.strip_prefix("v_")?.split_once('_')?;
    let kind = match family {
        "mfma" | "wmma" => MatrixKind::Dense,
        "smfmac" | "swmmac" => MatrixKind::Sparse,
        _ => return None,
    };
    let unscaled = rest.strip_prefix("scale_").or(rest.strip_prefix("scale16_")).unwrap_or(rest);
    let (_result, form) = unscaled.split_once('_')?;
    let formats = if family == "mfma" { ["cbsz:", "blgp:"] } else { ["matrix_a_fmt:", "matrix_b_fmt:"] };
    let chooses_8_bits = form.ends_with("_f8f6f4") && formats.iter().any(|modifier| is_8_bits(text, modifier));
    Some(MatrixOperation { kind, form, chooses_8_bits })
}

/// Whether the modifier that chooses an input's format chooses FP8 or BF8. FP8 is the default, and is not printed.
fn is_8_bits(text: Text<'_>, modifier: &str) -> bool {
    let format = text.words().find_map(|word| word.strip_prefix(modifier));
    matches!(format, None | Some("0" | "1" | "MATRIX_FMT_FP8" | "MATRIX_FMT_BF8"))
}

#[cfg(test)]
mod tests {
    use wavelens_gpu::Generation::{Gfx9, Gfx11, Gfx12, Gfx1250};
    use wavelens_gpu::Processor;

    use super::*;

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
            ("v_wmma_f32_16x16x32_f16", Gfx1250, Some(8)),
            ("v_swmmac_i32_16x16x128_iu8", Gfx1250, Some(16)),
            ("v_wmma_scale_f32_32x16x128_f4", Gfx1250, Some(8)),
            ("v_wmma_scale16_f32_16x16x128_f8f6f4 v[0:7] matrix_a_fmt:MATRIX_FMT_FP4", Gfx1250, Some(16)),
            (
                "v_wmma_f32_16x16x128_f8f6f4 v0 matrix_a_fmt:MATRIX_FMT_FP4 matrix_b_fmt:MATRIX_FMT_BF6",
                Gfx1250,
                Some(8),
            ),
            ("v_wmma_f32_16x16x4_f32", Gfx1250, None),
            ("v_mfma_f32_64x64x8_f16", Gfx9, None),
            ("v_add_f32_e32 v0, v1, v2", Gfx9, None),
        ] {
            assert_eq!(matrix_operation(text).and_then(|found| found.cycles(generation, None)), cycles, "{text}");
        }
    }

    #[test]
    fn a_count_that_differs_by_processor_needs_it() {
        let double = matrix_operation("v_mfma_f64_16x16x4_f64").unwrap();
        assert_eq!(double.cycles(Gfx9, Processor::from_name("gfx942")), Some(32));
        assert_eq!(double.cycles(Gfx9, Processor::from_name("gfx950")), Some(64));
        assert_eq!(double.cycles(Gfx9, None), None);

        let half = matrix_operation("v_wmma_f32_16x16x32_f16").unwrap();
        assert_eq!(half.cycles(Gfx1250, Processor::from_name("gfx1250")), Some(8));
        assert_eq!(half.cycles(Gfx1250, Processor::from_name("gfx1251")), None);
    }
}
