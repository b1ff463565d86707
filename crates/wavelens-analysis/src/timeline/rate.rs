//! An amount for each cycle as it changes over time, in bounded memory.

use wavelens_sqtt::Cycles;

/// Times of a damaged trace must not overflow.
const FURTHEST: Cycles = 1 << 60;
/// Nothing is spread over more bins, so that a damaged trace cannot take long.
const WIDEST: Cycles = 256;

/// Adds up amounts, in any order, in bins that widen as they have to cover more.
#[derive(Debug, Clone)]
pub struct Rate {
    /// A bin is 2 to this power cycles wide.
    scale: u32,
    /// The first bin's beginning, in widths of a bin.
    first: i64,
    sums: Vec<f32>,
    most_bins: usize,
}

impl Rate {
    /// One without any amount.
    pub fn new(most_bins: usize) -> Self {
        Self { scale: 2, first: 0, sums: Vec::new(), most_bins: most_bins.max(2) }
    }

    /// Spreads `amount` evenly over so many cycles from `begin`.
    #[inline]
    pub fn add(&mut self, begin: Cycles, cycles: Cycles, amount: f32) {
        let begin = begin.clamp(-FURTHEST, FURTHEST);
        let end = begin + cycles.clamp(1, WIDEST.saturating_mul(self.step()).min(FURTHEST));
        if begin >> self.scale < self.first || (end - 1) >> self.scale >= self.first + self.sums.len() as i64 {
            self.cover(begin, end - 1);
        }
        let mut from = begin;
        while from < end {
            let bin = from >> self.scale;
            let to = end.min((bin + 1) << self.scale);
            self.sums[(bin - self.first) as usize] += amount * (to - from) as f32 / (end - begin) as f32;
            from = to;
        }
    }

    #[cold]
    fn cover(&mut self, mut earliest: Cycles, mut latest: Cycles) {
        if self.sums.is_empty() {
            self.first = earliest >> self.scale;
        } else {
            earliest = earliest.min(self.begin());
            latest = latest.max(self.begin() + self.step() * self.sums.len() as Cycles - 1);
        }
        while (latest >> self.scale) - (earliest >> self.scale) >= self.most_bins as i64 {
            self.widen();
        }
        let before = (self.first - (earliest >> self.scale)) as usize;
        self.sums.splice(..0, std::iter::repeat_n(0.0, before));
        self.first = earliest >> self.scale;
        self.sums.resize(((latest >> self.scale) - self.first + 1) as usize, 0.0);
    }

    fn widen(&mut self) {
        if self.first % 2 != 0 && !self.sums.is_empty() {
            self.sums.insert(0, 0.0);
        }
        self.sums = self.sums.chunks(2).map(|pair| pair.iter().sum()).collect();
        self.first >>= 1;
        self.scale += 1;
    }

    /// When the first bin begins.
    pub fn begin(&self) -> Cycles {
        self.first << self.scale
    }

    /// The width of a bin.
    pub fn step(&self) -> Cycles {
        1 << self.scale
    }

    /// The mean amount for a cycle, in each bin.
    pub fn means(&self) -> impl Iterator<Item = f32> + Clone {
        self.sums.iter().map(|sum| sum / self.step() as f32)
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.sums.is_empty()
    }
}
