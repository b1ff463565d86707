//! How many waves each compute unit held, over time.

use std::collections::BTreeMap;

use wavelens_sqtt::{Cycles, Occupancy};

const BINS: usize = 1024;

#[derive(Debug, Clone, Copy, Default)]
struct Bin {
    /// Starts less ends.
    change: i64,
    /// The wave cycles that those add before the bin ends.
    cycles: i64,
}

/// Adds up one trace's wave starts and ends, in any order, in bins that widen as the trace goes on.
#[derive(Debug, Default)]
pub struct ResidencyBins {
    /// The earliest time of the first batch that is not made up, and the latest of all.
    extent: Option<(Cycles, Cycles)>,
    /// A bin is 2 to this power cycles wide.
    scale: u32,
    units: BTreeMap<u8, Vec<Bin>>,
}

/// The waves on the compute units of one engine.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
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

impl ResidencyBins {
    /// Adds a batch.
    pub fn add(&mut self, records: &[Occupancy]) {
        // The start of a wave that ran before the trace did is made up, at time 0.
        let first = records.iter().map(|record| record.time).filter(|time| *time > 0).min().unwrap_or(0);
        let (begin, mut end) = self.extent.unwrap_or((first, first));
        for record in records {
            // No trace lasts that long, and the sums of a damaged one must not overflow.
            let offset = record.time.saturating_sub(begin).clamp(0, 1 << 42);
            while offset >> self.scale >= BINS as Cycles {
                self.widen();
            }
            let (index, sign) = (offset >> self.scale, if record.start { 1 } else { -1 });
            let bin = &mut self.units.entry(record.cu).or_insert_with(|| vec![Bin::default(); BINS])[index as usize];
            bin.change += sign;
            bin.cycles = bin.cycles.saturating_add(sign * (((index + 1) << self.scale) - offset));
            end = end.max(begin + offset);
        }
        self.extent = Some((begin, end));
    }

    fn widen(&mut self) {
        for bins in self.units.values_mut() {
            let join = |pair: &[Bin]| Bin {
                change: pair[0].change + pair[1].change,
                cycles: pair[0].cycles.saturating_add(pair[1].cycles).saturating_add(pair[0].change << self.scale),
            };
            *bins = bins.chunks(2).map(join).collect();
            bins.resize(BINS, Bin::default());
        }
        self.scale += 1;
    }

    /// The means, or `None` if no wave started or ended.
    pub fn finish(self) -> Option<Residency> {
        let ((begin, end), step) = (self.extent?, 1 << self.scale);
        let means = |bins: Vec<Bin>| {
            let mean = |resident: &mut i64, bin: Bin| {
                let mean = *resident as f64 + bin.cycles as f64 / step as f64;
                *resident += bin.change;
                Some(mean.max(0.0) as f32)
            };
            bins.into_iter().take(((end - begin) / step) as usize + 1).scan(0, mean).collect()
        };
        let units = self.units.into_iter().map(|(cu, bins)| (cu, means(bins))).collect();
        Some(Residency { begin, end, step, units })
    }
}
