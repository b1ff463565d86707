//! The count, sum and spread of some durations.

use std::sync::Arc;

use wavelens_core::statistics::{Distribution, Samples};

use super::times::Timing;
use crate::model::Span;

/// Durations, with their spread kept by Welford's method.
#[derive(Debug, Clone, Default)]
pub(super) struct Durations {
    calls: u64,
    timed: u64,
    total: u64,
    min: u64,
    max: u64,
    mean: f64,
    squares: f64,
    /// Boxed, since a run may have a million names, each in a table that grows by doubling.
    samples: Option<Box<Samples>>,
}

impl Durations {
    #[inline]
    pub fn add(&mut self, time: Option<Span>) {
        self.calls += 1;
        let Some(duration) = time.map(Span::duration_ns) else { return };
        self.min = if self.timed == 0 { duration } else { self.min.min(duration) };
        self.max = self.max.max(duration);
        self.timed += 1;
        self.total = self.total.saturating_add(duration);
        let step = duration as f64 - self.mean;
        self.mean += step / self.timed as f64;
        self.squares += step * (duration as f64 - self.mean);
        self.samples.get_or_insert_default().add(duration as f64);
    }

    /// Adds all the durations of `other`.
    pub fn merge(&mut self, other: Self) {
        let calls = self.calls + other.calls;
        if !self.is_timed() {
            *self = Self { calls, ..other };
            return;
        }
        self.calls = calls;
        let Some(samples) = other.samples else { return };
        let share = other.timed as f64 / (self.timed + other.timed) as f64;
        let step = other.mean - self.mean;
        self.squares += other.squares + step * step * self.timed as f64 * share;
        self.mean += step * share;
        self.timed += other.timed;
        self.total = self.total.saturating_add(other.total);
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.samples.get_or_insert_default().merge(&samples);
    }

    /// Whether any call has a time.
    pub fn is_timed(&self) -> bool {
        self.timed > 0
    }

    pub fn timing(&self, name: Arc<str>) -> Timing {
        let is_timed = self.is_timed();
        let distribution = self.samples.as_ref().and_then(|samples| samples.distribution());
        Timing {
            name,
            calls: self.calls,
            total_ns: is_timed.then_some(self.total),
            mean_ns: is_timed.then(|| self.total as f64 / self.timed as f64),
            median_ns: distribution.as_ref().map(Distribution::median),
            outliers: distribution.as_ref().and_then(Distribution::outliers),
            min_ns: is_timed.then_some(self.min),
            max_ns: is_timed.then_some(self.max),
            stddev_ns: is_timed.then(|| (self.squares / (self.timed - 1).max(1) as f64).sqrt()),
            percent: None,
        }
    }
}
