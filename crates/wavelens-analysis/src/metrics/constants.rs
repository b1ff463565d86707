//! The names by which formulas know the GPU.

use wavelens_gpu::{Device, MatrixType};

/// A fact about the GPU.
#[derive(Debug)]
pub struct Constant {
    pub name: &'static str,
    /// What it is, as the subject of a sentence.
    pub title: &'static str,
    pub of: fn(&Device) -> Option<f64>,
}

const fn constant(name: &'static str, title: &'static str, of: fn(&Device) -> Option<f64>) -> Constant {
    Constant { name, title, of }
}

pub const CONSTANTS: &[Constant] = &[
    constant("compute_units", "the number of compute units", |gpu| real(gpu.compute_units)),
    constant("dies", "the number of compute dies", |gpu| real(gpu.dies)),
    constant("clock_ghz", "the top clock", |gpu| Some(real(gpu.clock_mhz)? / 1000.0)),
    constant("wave_slots", "the number of waves that a compute unit holds", |gpu| real(gpu.wave_slots)),
    constant("l1_line_bytes", "the size of a line of L1", |gpu| real(gpu.family?.l1_line_bytes())),
    constant("l2_line_bytes", "the size of a line of L2", |gpu| real(gpu.family?.l2_line_bytes())),
    constant("l2_channels", "the number of L2 channels", |gpu| real(gpu.l2_channels)),
    constant("scalar_caches", "the number of scalar caches", |gpu| real(gpu.scalar_caches)),
    constant("memory_peak", "the peak of the memory", |gpu| gpu.memory_gb_per_s),
    constant("f64_rate", "the matrix rate for F64", |gpu| rate(gpu, MatrixType::F64)),
    constant("f32_rate", "the matrix rate for F32", |gpu| rate(gpu, MatrixType::F32)),
    constant("f16_rate", "the matrix rate for F16", |gpu| rate(gpu, MatrixType::F16)),
    constant("bf16_rate", "the matrix rate for BF16", |gpu| rate(gpu, MatrixType::Bf16)),
    constant("i8_rate", "the matrix rate for I8", |gpu| rate(gpu, MatrixType::I8)),
    constant("f8_rate", "the matrix rate for F8", |gpu| rate(gpu, MatrixType::F8)),
    constant("f6f4_rate", "the matrix rate for F6 and F4", |gpu| rate(gpu, MatrixType::F6F4)),
];

fn real(count: Option<u64>) -> Option<f64> {
    Some(count? as f64)
}

/// Operations a cycle and compute unit.
fn rate(gpu: &Device, inputs: MatrixType) -> Option<f64> {
    real(gpu.family?.matrix_rate(inputs))
}
