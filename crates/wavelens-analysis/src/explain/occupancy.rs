//! Measured occupancy: the kernel's waves that were resident on all compute units of the traced engines.

use wavelens_sqtt::{Cycles, Pc};

use super::{MeasuredOccupancy, Observations};
use crate::residency::SIMDS_PER_UNIT;

/// The parts that the span is reported in.
const PARTS: usize = 32;

pub fn measure(entry: Option<Pc>, engines: &[Observations]) -> Option<MeasuredOccupancy> {
    let entry = entry?;
    let kernels: Vec<_> = engines.iter().filter_map(|engine| engine.residency.kernel(entry)).collect();
    let peak_waves_per_simd = kernels.iter().map(|kernel| kernel.peak).max()?;
    let mut units = 0;
    let mut unit_cycles = 0.0;
    let mut busy_cycles = 0.0;
    let mut wave_cycles = 0.0;
    let mut waves_over_time = [0.0; PARTS];
    for kernel in &kernels {
        units += kernel.used_units();
        unit_cycles += kernel.used_units() as f64 * kernel.span as f64;
        busy_cycles += kernel.busy_cycles;
        wave_cycles += kernel.wave_cycles;
        for (sum, waves) in waves_over_time.iter_mut().zip(kernel.waves_over_time(PARTS)) {
            *sum += waves;
        }
    }
    let empty = unit_cycles - busy_cycles;
    let simds = (units * SIMDS_PER_UNIT) as f64;
    let waves: u64 = kernels.iter().map(|kernel| kernel.starts).sum();
    let round = (units as u64 * u64::from(kernels.iter().map(|kernel| kernel.unit_peak).max()?)).max(1);
    let rounds = waves.div_ceil(round);
    Some(MeasuredOccupancy {
        waves,
        rounds,
        last_round_fill: (waves - rounds.saturating_sub(1) * round) as f64 / round as f64,
        peak_waves_per_simd,
        idle_engines: engines.len() - kernels.len(),
        units,
        empty_cycles: (empty / units as f64).round() as Cycles,
        empty_share: empty / unit_cycles,
        mean_waves_per_simd: wave_cycles / unit_cycles / SIMDS_PER_UNIT as f64,
        over_time: waves_over_time.iter().map(|waves| waves / simds).collect(),
    })
}
