//! A number of waves that changes over time, kept in bounded memory.

use wavelens_sqtt::Cycles;

const BINS: usize = 1024;
/// No trace lasts that long, and the sums of a damaged one must not overflow.
pub const LONGEST: Cycles = 1 << 42;

#[derive(Debug, Clone, Copy, Default)]
struct Bin {
    /// Starts less ends.
    change: i64,
    /// The wave cycles that those add before the bin ends.
    cycles: i64,
}

/// Adds up wave starts and ends, in any order, in bins that widen as time goes on.
#[derive(Debug)]
pub struct Curve {
    /// A bin is 2 to this power cycles wide.
    scale: u32,
    bins: Vec<Bin>,
}

impl Default for Curve {
    fn default() -> Self {
        Self { scale: 0, bins: vec![Bin::default(); BINS] }
    }
}

impl Curve {
    /// Changes the number of waves at `offset` cycles from the beginning, which is at most [`LONGEST`].
    #[inline]
    pub fn add(&mut self, offset: Cycles, change: i64) {
        self.reach(offset);
        let index = offset >> self.scale;
        let until_bin_ends = ((index + 1) << self.scale) - offset;
        let bin = &mut self.bins[index as usize];
        bin.change += change;
        bin.cycles = bin.cycles.saturating_add(change * until_bin_ends);
    }

    /// Widens the bins until one holds `offset`.
    #[inline]
    pub fn reach(&mut self, offset: Cycles) {
        while offset >> self.scale >= BINS as Cycles {
            self.widen();
        }
    }

    fn widen(&mut self) {
        for index in 0..BINS / 2 {
            let first = self.bins[2 * index];
            let second = self.bins[2 * index + 1];
            let through_second = first.change.saturating_mul(self.step());
            self.bins[index] = Bin {
                change: first.change + second.change,
                cycles: first.cycles.saturating_add(second.cycles).saturating_add(through_second),
            };
        }
        self.bins[BINS / 2..].fill(Bin::default());
        self.scale += 1;
    }

    /// The width of a bin.
    pub fn step(&self) -> Cycles {
        1 << self.scale
    }

    /// The mean number of waves in each of the first `count` bins.
    pub fn means(&self, count: usize) -> Vec<f64> {
        let mut means = Vec::with_capacity(count);
        let mut resident = 0;
        for bin in self.bins.iter().take(count) {
            means.push(resident as f64 + bin.cycles as f64 / self.step() as f64);
            resident += bin.change;
        }
        means
    }
}
