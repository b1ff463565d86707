//! The waves of one kernel on the compute units of one engine.

use wavelens_sqtt::{Cycles, Occupancy};

use super::curve::{Curve, LONGEST};

/// The SIMDs that an occupancy record can name in a compute unit, or from gfx10 in a workgroup processor.
pub const SIMDS_PER_UNIT: usize = 4;

#[derive(Debug, Clone, Copy, Default)]
struct Unit {
    was_used: bool,
    waves: [u32; SIMDS_PER_UNIT],
}

impl Unit {
    fn is_busy(&self) -> bool {
        self.waves != [0; SIMDS_PER_UNIT]
    }
}

#[derive(Debug, Default)]
pub struct KernelResidency {
    /// The most waves on one SIMD at once.
    pub peak: u32,
    /// The most waves on one compute unit at once.
    pub unit_peak: u32,
    /// How many waves started.
    pub starts: u64,
    /// From its first record to its latest.
    pub span: Cycles,
    /// The integral of its resident waves over the span.
    pub wave_cycles: f64,
    /// The same of the units that held any.
    pub busy_cycles: f64,
    begin: Cycles,
    units: Vec<Unit>,
    waves: i64,
    busy_units: i64,
    curve: Curve,
}

impl KernelResidency {
    pub(super) fn new(begin: Cycles) -> Self {
        Self { begin, ..Self::default() }
    }

    /// A record that is earlier than the latest counts at the latest's time.
    pub(super) fn add(&mut self, record: &Occupancy) {
        let offset = record.time.saturating_sub(self.begin).max(self.span);
        let passed = (offset - self.span) as f64;
        self.wave_cycles += self.waves as f64 * passed;
        self.busy_cycles += self.busy_units as f64 * passed;
        self.span = offset;

        let cu = usize::from(record.cu);
        self.units.resize(self.units.len().max(cu + 1), Unit::default());
        let unit = &mut self.units[cu];
        let simd = usize::from(record.simd) % SIMDS_PER_UNIT;
        let was_busy = unit.is_busy();
        let before = unit.waves[simd];
        let after = before.saturating_add_signed(if record.start { 1 } else { -1 });
        unit.waves[simd] = after;
        unit.was_used = true;

        let change = i64::from(after) - i64::from(before);
        self.peak = self.peak.max(after);
        self.unit_peak = self.unit_peak.max(unit.waves.iter().sum());
        self.starts += u64::from(record.start);
        self.waves += change;
        self.busy_units += i64::from(unit.is_busy()) - i64::from(was_busy);
        self.curve.add(offset.min(LONGEST), change);
    }

    /// The compute units that ran any of its waves.
    pub fn used_units(&self) -> usize {
        self.units.iter().filter(|unit| unit.was_used).count()
    }

    /// The mean waves in each of `parts` of a span that is not empty. Their edges move to the bin's edge before.
    pub fn waves_over_time(&self, parts: usize) -> Vec<f64> {
        let means = self.curve.means((self.span.min(LONGEST) / self.curve.step()) as usize);
        let mut waves = Vec::with_capacity(parts);
        for part in 0..parts {
            let from = part * means.len() / parts;
            let to = ((part + 1) * means.len() / parts).max(from + 1);
            waves.push(means[from..to].iter().sum::<f64>() / (to - from) as f64);
        }
        waves
    }
}
