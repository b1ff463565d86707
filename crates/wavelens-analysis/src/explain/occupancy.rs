//! Measured occupancy: the waves that were resident on all compute units of the traced engines.

use std::collections::BTreeMap;

use wavelens_sqtt::{Cycles, Occupancy, Pc};

use super::{Measured, Observed};

const SIMDS_PER_UNIT: usize = 4;
/// The parts that the span is reported in.
const PARTS: usize = 32;
const MOST_SAMPLES: usize = 1024;

/// The kernels of one trace. An engine without markers has GPU addresses, which agree with ELF addresses only within
/// the page, so a kernel is known by that part of its entry. Entries are aligned, which leaves few.
#[derive(Debug, Default)]
pub struct Residency(BTreeMap<u64, Kernel>);

fn key(entry: Pc) -> u64 {
    entry.address % 4096
}

#[derive(Debug, Clone, Copy, Default)]
struct Unit {
    was_used: bool,
    waves: [u32; SIMDS_PER_UNIT],
}

#[derive(Debug, Default)]
struct Kernel {
    units: Vec<Unit>,
    peak: u32,
    begin: Cycles,
    /// From `begin` to the latest record.
    span: Cycles,
    waves: i64,
    busy_units: i64,
    /// The integrals of those two over the span.
    wave_cycles: f64,
    busy_cycles: f64,
    /// `wave_cycles` at each multiple of 2 to the `coarseness` cycles.
    samples: Vec<f64>,
    coarseness: u32,
}

impl Residency {
    pub fn add(&mut self, records: &[Occupancy]) {
        for records in records.chunk_by(|a, b| a.pc == b.pc).filter(|records| records[0].pc != Pc::NULL) {
            let new = || Kernel { begin: records[0].time, ..Kernel::default() };
            let kernel = self.0.entry(key(records[0].pc)).or_insert_with(new);
            records.iter().for_each(|record| kernel.add(record));
        }
    }
}

impl Kernel {
    fn add(&mut self, record: &Occupancy) {
        self.advance(record.time.saturating_sub(self.begin).max(self.span));
        let cu = usize::from(record.cu);
        self.units.resize(self.units.len().max(cu + 1), Unit::default());
        let (unit, simd) = (&mut self.units[cu], usize::from(record.simd) % SIMDS_PER_UNIT);
        let (before, was_busy) = (unit.waves[simd], unit.waves != [0; SIMDS_PER_UNIT]);
        unit.waves[simd] = before.saturating_add_signed(if record.start { 1 } else { -1 });
        unit.was_used = true;
        self.peak = self.peak.max(unit.waves[simd]);
        self.waves += i64::from(unit.waves[simd]) - i64::from(before);
        self.busy_units += i64::from(unit.waves != [0; SIMDS_PER_UNIT]) - i64::from(was_busy);
    }

    fn advance(&mut self, to: Cycles) {
        while to >> self.coarseness >= MOST_SAMPLES as Cycles {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.coarseness += 1;
        }
        let (from, waves, so_far) = (self.span, self.waves as f64, self.wave_cycles);
        let wave_cycles_at = |time: Cycles| so_far + waves * (time - from) as f64;
        for sample in self.samples.len() as Cycles..=to >> self.coarseness {
            self.samples.push(wave_cycles_at(sample << self.coarseness));
        }
        self.wave_cycles = wave_cycles_at(to);
        self.busy_cycles += self.busy_units as f64 * (to - from) as f64;
        self.span = to;
    }

    fn used_units(&self) -> usize {
        self.units.iter().filter(|unit| unit.was_used).count()
    }

    /// The mean waves in one of [`PARTS`], whose edges move to the sample before.
    fn waves_in(&self, part: usize) -> f64 {
        let edge = |part: usize| part * (self.samples.len() - 1) / PARTS;
        let (from, to) = (edge(part), edge(part + 1).max(edge(part) + 1));
        (self.samples[to] - self.samples[from]) / (((to - from) as Cycles) << self.coarseness) as f64
    }
}

pub fn measure(entry: Option<Pc>, engines: &[Observed]) -> Option<Measured> {
    let key = key(entry?);
    let kernels = engines.iter().filter_map(|engine| engine.residency.0.get(&key));
    let kernels: Vec<&Kernel> = kernels.filter(|kernel| kernel.span > 0).collect();
    let sum = |term: &dyn Fn(&Kernel) -> f64| kernels.iter().map(|kernel| term(kernel)).sum::<f64>();
    let units: usize = kernels.iter().map(|kernel| kernel.used_units()).sum();
    let unit_cycles = sum(&|kernel| kernel.used_units() as f64 * kernel.span as f64);
    let empty = unit_cycles - sum(&|kernel| kernel.busy_cycles);
    let simds = (units * SIMDS_PER_UNIT) as f64;
    Some(Measured {
        peak_waves_per_simd: kernels.iter().map(|kernel| kernel.peak).max()?,
        idle_engines: engines.len() - kernels.len(),
        units,
        empty_cycles: (empty / units as f64).round() as Cycles,
        empty_share: empty / unit_cycles,
        mean_waves_per_simd: sum(&|kernel| kernel.wave_cycles) / unit_cycles / SIMDS_PER_UNIT as f64,
        over_time: (0..PARTS).map(|part| sum(&|kernel| kernel.waves_in(part)) / simds).collect(),
    })
}
