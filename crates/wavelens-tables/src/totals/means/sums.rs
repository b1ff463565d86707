//! A counter's values over some calls, and the mean that follows from them.

use std::sync::Arc;

use indexmap::IndexMap;
use wavelens_core::{Order, real_key};
use wavelens_gpu::CounterUnit;

use super::CallMeans;

/// The sums of one counter, over all the calls that have it and over those of them that have a time.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub calls: u64,
    sum: f64,
    pub timed_calls: u64,
    timed_sum: f64,
    pub time_ns: f64,
    /// Of each value times its nanoseconds.
    weighted_sum: f64,
}

impl Sums {
    /// Adds `calls` calls that each have this value and time.
    #[inline]
    pub fn add(&mut self, value: f64, time_ns: Option<f64>, calls: u64) {
        let sum = value * calls as f64;
        self.calls += calls;
        self.sum += sum;
        if let Some(time_ns) = time_ns.filter(|time_ns| *time_ns > 0.0) {
            self.timed_calls += calls;
            self.timed_sum += sum;
            self.time_ns += time_ns * calls as f64;
            self.weighted_sum += sum * time_ns;
        }
    }

    pub fn mean_time_ns(&self) -> Option<f64> {
        if self.timed_calls > 0 { Some(self.time_ns / self.timed_calls as f64) } else { None }
    }

    /// The counter's value for the mean call of `row`.
    pub fn mean(&self, unit: Option<CounterUnit>, row: &CallMeans) -> f64 {
        let plain = self.sum / self.calls as f64;
        match row.time_ns {
            _ if self.timed_calls == 0 => plain,
            _ if unit.is_some_and(|unit| !unit.adds_up()) => self.weighted_sum / self.time_ns,
            // Its calls are not those that the time is the mean of, and may be larger or smaller ones.
            Some(time_ns) if self.timed_calls != row.calls => self.timed_sum / self.time_ns * time_ns,
            _ => plain,
        }
    }
}

impl CallMeans {
    /// The time of all its calls.
    pub fn total_ns(&self) -> Option<f64> {
        Some(self.time_ns? * self.calls as f64)
    }

    /// The mean over the calls of some rows of one kernel. `None` if there are none.
    pub fn pooled(rows: &[&Self]) -> Option<Self> {
        let mut times = Sums::default();
        let mut counters = IndexMap::<&Arc<str>, Sums>::new();
        for row in rows {
            times.add(0.0, row.time_ns, row.calls);
            for (counter, value) in &row.values {
                counters.entry(counter).or_default().add(*value, row.time_ns, row.calls);
            }
        }
        let mut pooled = Self::of_kernel(&rows.first()?.kernel, &times);
        for (counter, sums) in counters {
            let mean = sums.mean(CounterUnit::of(counter), &pooled);
            pooled.values.push((Arc::clone(counter), mean));
        }
        Some(pooled)
    }

    /// The mean call of each kernel among some rows, the longest-running first.
    pub fn by_kernel(rows: &[Self]) -> Vec<Self> {
        let mut kernels = IndexMap::<&str, Vec<&Self>>::new();
        for row in rows {
            kernels.entry(&row.kernel).or_default().push(row);
        }
        longest_first(kernels.values().filter_map(|rows| Self::pooled(rows)).collect())
    }

    /// A kernel's row with the calls and the time of `times`, and no counters yet.
    pub(super) fn of_kernel(kernel: &Arc<str>, times: &Sums) -> Self {
        let kernel = Arc::clone(kernel);
        Self { kernel, id: None, agent: None, calls: times.calls, time_ns: times.mean_time_ns(), values: Vec::new() }
    }
}

pub fn longest_first(mut rows: Vec<CallMeans>) -> Vec<CallMeans> {
    rows.greatest_first(|row| real_key(row.total_ns().unwrap_or(0.0)));
    rows
}
