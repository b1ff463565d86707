//! The cycles for which a matrix instruction keeps its SIMD's matrix unit busy.
//!
//! The counts of gfx9 (four times the passes) and of gfx1250 are from LLVM 22's `SISchedule.td`. Those of gfx11 and
//! gfx12 are from AMD's Matrix Instruction Calculator. What neither gives is unknown.

use self::MatrixKind::{Dense, Sparse};
use crate::{Generation, Processor};

/// Whether a matrix instruction's first input is whole or compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum MatrixKind {
    /// `v_mfma` and `v_wmma`.
    Dense,
    /// `v_smfmac` and `v_swmmac`.
    Sparse,
}

/// What the speed of a matrix instruction depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MatrixOperation<'a> {
    /// Dense or sparse.
    pub kind: MatrixKind,
    /// The end of its mnemonic: the shape and the type of the inputs, such as `16x16x32_f16`.
    pub form: &'a str,
    /// Whether it is of type `f8f6f4`, and its operands choose 8 bits for either input. That doubles its cycles.
    pub chooses_8_bits: bool,
}

impl MatrixOperation<'_> {
    /// Its cycles, if they are known. Few instructions need the processor.
    pub fn cycles(&self, generation: Generation, processor: Option<Processor>) -> Option<u32> {
        let mut own_rates: &[Rate] = &[];
        let mut shared_rates = generation_rates(generation);
        if let Some(processor) = processor {
            own_rates = processor.model.own_matrix_rates;
            if !processor.model.has_generation_rates {
                shared_rates = &[];
            }
        }
        let rate = own_rates.iter().chain(shared_rates).find(|rate| rate.applies_to(self))?;
        Some(if self.chooses_8_bits { 2 * rate.cycles } else { rate.cycles })
    }
}

/// The cycles of the instructions that have one of some shapes and one of some input types.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Rate {
    kind: MatrixKind,
    cycles: u32,
    shapes: Names,
    inputs: Names,
}

type Names = &'static [&'static str];

impl Rate {
    fn applies_to(&self, operation: &MatrixOperation<'_>) -> bool {
        let mut inputs = self.shapes.iter().filter_map(|shape| operation.form.strip_prefix(shape));
        self.kind == operation.kind && inputs.any(|input| self.inputs.contains(&input))
    }
}

const fn rate(kind: MatrixKind, cycles: u32, shapes: Names, inputs: Names) -> Rate {
    Rate { kind, cycles, shapes, inputs }
}

fn generation_rates(generation: Generation) -> &'static [Rate] {
    match generation {
        Generation::Gfx9 => GFX9,
        Generation::Gfx10 => &[],
        Generation::Gfx11 => GFX11,
        Generation::Gfx12 => GFX12,
        Generation::Gfx1250 => GFX1250,
    }
}

const HALF: Names = &["_f16", "_bf16"];
const BYTE: Names = &["_i8", "_iu8", "_fp8_fp8", "_fp8_bf8", "_bf8_fp8", "_bf8_bf8"];
const FLOAT_8: Names = &["_fp8_fp8", "_fp8_bf8", "_bf8_fp8", "_bf8_bf8"];
/// gfx908 and gfx90a write no underscore before the type, which tells their slower instructions apart.
const EARLY: Names = &["f32", "f16", "bf16", "bf16_1k", "i8"];
/// The types that the instructions of gfx908 have under their names on gfx942.
const RENAMED: Names = &["_f32", "_f16", "_bf16", "_i8"];

const GFX9: &[Rate] = &[
    rate(Dense, 8, &["4x4x1", "4x4x2", "4x4x4"], EARLY),
    rate(Dense, 32, &["16x16x1", "16x16x2", "16x16x4", "16x16x8", "16x16x16"], EARLY),
    rate(Dense, 64, &["32x32x1", "32x32x2", "32x32x4", "32x32x8"], EARLY),
    rate(Dense, 16, &["4x4x4"], &["f64", "_4b_f64"]),
    rate(Dense, 32, &["16x16x4"], &["f64"]),
    rate(Dense, 8, &["4x4x1_16b", "4x4x4_16b"], RENAMED),
    rate(Dense, 32, &["16x16x1_4b", "16x16x4_4b", "16x16x4"], RENAMED),
    rate(Dense, 64, &["32x32x1_2b", "32x32x4_2b", "32x32x2"], RENAMED),
    rate(Dense, 16, &["16x16x8"], &["_xf32"]),
    rate(Dense, 32, &["32x32x4"], &["_xf32"]),
    rate(Dense, 16, &["16x16x16", "16x16x32"], HALF),
    rate(Dense, 32, &["32x32x8", "32x32x16"], HALF),
    rate(Dense, 16, &["16x16x32", "16x16x64"], BYTE),
    rate(Dense, 32, &["32x32x16", "32x32x32"], BYTE),
    rate(Dense, 16, &["16x16x128"], &["_f8f6f4"]),
    rate(Dense, 32, &["32x32x64"], &["_f8f6f4"]),
    rate(Sparse, 16, &["16x16x32", "16x16x64"], HALF),
    rate(Sparse, 32, &["32x32x16", "32x32x32"], HALF),
    rate(Sparse, 16, &["16x16x64", "16x16x128"], BYTE),
    rate(Sparse, 32, &["32x32x32", "32x32x64"], BYTE),
];
pub const CDNA3: &[Rate] = &[rate(Dense, 32, &["16x16x4"], &["_f64"])];
pub const CDNA4: &[Rate] = &[rate(Dense, 64, &["16x16x4"], &["_f64"])];

const GFX11: &[Rate] =
    &[rate(Dense, 32, &["16x16x16"], &["_f16", "_bf16", "_iu8"]), rate(Dense, 16, &["16x16x16"], &["_iu4"])];

const GFX12: &[Rate] = &[
    rate(Dense, 16, &["16x16x16"], HALF),
    rate(Dense, 8, &["16x16x16"], BYTE),
    rate(Dense, 8, &["16x16x16", "16x16x32"], &["_iu4"]),
    rate(Sparse, 16, &["16x16x32"], HALF),
    rate(Sparse, 8, &["16x16x32"], BYTE),
    rate(Sparse, 8, &["16x16x32", "16x16x64"], &["_iu4"]),
];

/// `v_wmma_f32_16x16x4_f32` is missing: LLVM puts it on the vector ALU, and gives it only a latency.
const GFX1250: &[Rate] = &[
    rate(Dense, 8, &["16x16x32"], HALF),
    rate(Dense, 8, &["16x16x64", "16x16x128"], FLOAT_8),
    rate(Dense, 16, &["16x16x64"], &["_iu8"]),
    rate(Dense, 8, &["16x16x128"], &["_f8f6f4"]),
    rate(Dense, 8, &["32x16x128"], &["_f4"]),
    rate(Sparse, 8, &["16x16x64"], HALF),
    rate(Sparse, 8, &["16x16x128"], FLOAT_8),
    rate(Sparse, 16, &["16x16x128"], &["_iu8"]),
];
