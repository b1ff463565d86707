//! Occupancy over time: how many waves an engine held, by compute unit and by kernel.

mod curve;
mod kernel;

use std::collections::BTreeMap;

use wavelens_sqtt::{Cycles, Occupancy, Pc};

use self::curve::{Curve, LONGEST};
pub(crate) use self::kernel::{KernelResidency, SIMDS_PER_UNIT};

/// Adds up the wave starts and ends of one trace.
#[derive(Debug, Default)]
pub struct ResidencyCounter {
    /// The earliest time of the first batch that is not made up.
    begin: Option<Cycles>,
    /// From `begin` to the latest record.
    span: Cycles,
    units: BTreeMap<u8, Curve>,
    /// By [`kernel_key`].
    kernels: BTreeMap<u64, KernelResidency>,
}

/// The waves of all kernels on the compute units of one engine.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Residency {
    /// When the first bin starts.
    pub begin: Cycles,
    /// When the last wave starts or ends.
    pub end: Cycles,
    /// The width of a bin.
    pub step: Cycles,
    /// By compute unit, the mean number of waves in each bin.
    pub units: BTreeMap<u8, Vec<f32>>,
}

/// An engine whose trace records no code object loads has GPU addresses, which agree with ELF addresses only within
/// the page. So a kernel is known by that part of its entry. Entries are aligned, which leaves few.
fn kernel_key(entry: Pc) -> u64 {
    entry.address % 4096
}

impl ResidencyCounter {
    /// Adds a batch.
    pub fn add(&mut self, records: &[Occupancy]) {
        // The start of a wave that ran before the trace did is made up, at time 0.
        let times = records.iter().map(|record| record.time).filter(|time| *time > 0);
        let begin = *self.begin.get_or_insert_with(|| times.min().unwrap_or(0));
        for record in records {
            let offset = record.time.saturating_sub(begin).clamp(0, LONGEST);
            self.units.entry(record.cu).or_default().add(offset, if record.start { 1 } else { -1 });
            self.span = self.span.max(offset);
        }
        for run in records.chunk_by(|a, b| a.pc == b.pc).filter(|run| run[0].pc != Pc::NULL) {
            let kernel = self.kernels.entry(kernel_key(run[0].pc)).or_insert_with(|| KernelResidency::new(run[0].time));
            for record in run {
                kernel.add(record);
            }
        }
    }

    /// The waves of the kernel that begins at `entry`, if any ran for any time.
    pub(crate) fn kernel(&self, entry: Pc) -> Option<&KernelResidency> {
        self.kernels.get(&kernel_key(entry)).filter(|kernel| kernel.span > 0)
    }

    /// The means by compute unit, or `None` if there was no batch.
    pub fn by_unit(&mut self) -> Option<Residency> {
        let begin = self.begin?;
        let mut residency = Residency { begin, end: begin + self.span, step: 1, units: BTreeMap::new() };
        for (cu, curve) in &mut self.units {
            // This gives every unit bins of one width.
            curve.reach(self.span);
            residency.step = curve.step();
            let means = curve.means((self.span / curve.step()) as usize + 1);
            residency.units.insert(*cu, means.into_iter().map(|mean| mean.max(0.0) as f32).collect());
        }
        Some(residency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(cu: u8, time: Cycles, start: bool) -> Occupancy {
        Occupancy { time, start, cu, pc: Pc::new(1, 0x100), ..Occupancy::default() }
    }

    #[test]
    fn a_unit_keeps_its_wave_cycles_as_the_bins_widen() {
        let mut counter = ResidencyCounter::default();
        counter.add(&[event(3, 100, true), event(3, 101, true), event(3, 110, false)]);
        counter.add(&[event(4, 100, true), event(4, 104, false)]);
        counter.add(&[event(3, 0, true), event(3, 4100, false), event(3, 8100, false)]);
        let residency = counter.by_unit().unwrap();
        assert_eq!([residency.begin, residency.end, residency.step], [100, 8100, 8]);
        assert_eq!(residency.units[&3][..3], [2.875, 2.25, 2.0]);
        assert_eq!(residency.units[&3].iter().sum::<f32>() * 8.0, 9.0 + 4000.0 + 8000.0);
        assert_eq!(residency.units[&4][..2], [0.5, 0.0]);
    }

    #[test]
    fn a_kernel_has_the_waves_of_all_its_units() {
        let mut counter = ResidencyCounter::default();
        counter.add(&[event(0, 100, true), event(1, 2148, true), event(0, 4196, false), event(1, 4196, false)]);
        let kernel = counter.kernel(Pc::new(0, 0x7100)).unwrap();
        assert_eq!(kernel.waves_over_time(4), [1.0, 1.0, 2.0, 2.0]);
        assert_eq!(kernel.wave_cycles, 6144.0);
        assert!(counter.kernel(Pc::new(1, 0x200)).is_none());
    }
}
