//! The values of many counters, collected for their medians.

use wavelens_core::side_by_side;
use wavelens_core::statistics::{Outliers, Samples};

/// Values come for thousands of counters in turn, so each would miss the cache. In a batch those misses overlap.
const BATCH: usize = 1 << 16;

/// How the values of one counter lie.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
    pub outliers: Option<Outliers>,
}

impl Spread {
    fn of(samples: Samples) -> Self {
        let Some(values) = samples.distribution() else { return Self::default() };
        Self { median: values.median(), min: values.min(), max: values.max(), outliers: values.outliers() }
    }
}

/// Values, by the number of what they are of.
#[derive(Debug, Default)]
pub(super) struct Values {
    batch: Vec<(usize, f64)>,
    samples: Vec<Samples>,
}

impl Values {
    #[inline]
    pub fn add(&mut self, number: usize, value: f64) {
        self.batch.push((number, value));
        if self.batch.len() == BATCH {
            self.sort_in();
        }
    }

    /// One for each number below `count`.
    pub fn spreads(mut self, count: usize) -> Vec<Spread> {
        self.sort_in();
        self.samples.resize_with(count, Samples::default);
        side_by_side(self.samples, Spread::of)
    }

    fn sort_in(&mut self) {
        for (number, value) in self.batch.drain(..) {
            if number >= self.samples.len() {
                self.samples.resize_with(number + 1, Samples::default);
            }
            self.samples[number].add(value);
        }
    }
}
