//! The typical value of some samples, and a 95% interval for its change.
//!
//! Errors are those of the value's logarithm, so that the interval is one for the ratio of the two sides. A median's
//! come from the two order statistics that enclose it, as Price and Bonett take them, and assume no distribution. The
//! two directions stay apart, as in Zou's method: slow first calls then widen only one end, and a timer's ticks do not
//! pass for precision.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use wavelens_core::statistics::Samples;

use super::change::Moments;

/// The upper end of a two-sided 95% interval.
const QUANTILE: f64 = 0.975;
/// With more, Student's distribution is the normal one to three figures.
const MOST_DEGREES: f64 = 1000.0;

/// What stands for the samples of a side.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Statistic {
    /// Wherever the single values are known.
    Median,
    /// Where a side has only the profiler's statistics.
    Mean,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub samples: u64,
    error: Option<StandardError>,
}

#[derive(Debug, Clone, Copy)]
struct StandardError {
    below: f64,
    above: f64,
    degrees_of_freedom: f64,
}

impl StandardError {
    fn variance(&self) -> f64 {
        self.below.midpoint(self.above).powi(2)
    }
}

impl Estimate {
    pub fn median(samples: &Samples) -> Option<Self> {
        let distribution = samples.distribution()?;
        let value = distribution.median();
        let count = distribution.count();
        let middle = (count - 1) as f64 / 2.0;
        let root = (count as f64).sqrt();
        let low_rank = (middle - root).round().max(0.0) as u64;
        let high_rank = count - 1 - low_rank;
        let low = distribution.at(low_rank).low;
        let high = distribution.at(high_rank).high;
        if count < 2 || low <= 0.0 {
            return Some(Self { value, samples: count, error: None });
        }
        // The number of samples below the true median is binomial, with a deviation of half the root.
        let deviations = (middle - low_rank as f64) / (root / 2.0);
        let error = StandardError {
            below: (value / low).ln() / deviations,
            above: (high / value).ln() / deviations,
            degrees_of_freedom: (high_rank - low_rank) as f64,
        };
        Some(Self { value, samples: count, error: Some(error) })
    }

    pub fn mean(moments: Moments) -> Option<Self> {
        let value = moments.mean()?;
        let error = moments.deviation().filter(|_| value > 0.0).map(|deviation| {
            let relative = deviation / moments.count.sqrt() / value;
            StandardError { below: relative, above: relative, degrees_of_freedom: moments.count - 1.0 }
        });
        Some(Self { value, samples: moments.count as u64, error })
    }

    /// Takes a single sample to vary as much as each of the samples of `other` does.
    pub fn or_varying_like(self, other: &Self) -> Self {
        let Some(error) = other.error.filter(|_| self.samples == 1) else { return self };
        let of_one = (error.variance() * other.samples as f64).sqrt();
        Self { error: Some(StandardError { below: of_one, above: of_one, ..error }), ..self }
    }

    /// The 95% interval of the change from this to `after`, in percent, if both have several samples.
    pub fn interval_to(&self, after: &Self) -> Option<[f64; 2]> {
        let first = self.error?;
        let second = after.error?;
        let reach = StudentsT::new(0.0, 1.0, welch_degrees(&first, &second)).ok()?.inverse_cdf(QUANTILE);
        let down = reach * first.above.hypot(second.below);
        let up = reach * first.below.hypot(second.above);
        let ratio = after.value / self.value;
        let interval = [-down, up].map(|step| 100.0 * (ratio * step.exp() - 1.0));
        interval.iter().all(|end| end.is_finite()).then_some(interval)
    }
}

fn welch_degrees(first: &StandardError, second: &StandardError) -> f64 {
    let sum = first.variance() + second.variance();
    if sum == 0.0 {
        return MOST_DEGREES;
    }
    let shares = [first, second].map(|error| (error.variance() / sum).powi(2) / error.degrees_of_freedom);
    (1.0 / (shares[0] + shares[1])).min(MOST_DEGREES)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_get_welchs_interval() {
        let [before, after] = [100.0, 100.0].map(|mean| Estimate::mean(Moments::several(6, mean, Some(1.0))).unwrap());
        let [low, high] = before.interval_to(&after).unwrap();
        // With 10 degrees of freedom, 2.228 times the root of 2/6.
        assert!(((high - low) / 2.0 - 1.286).abs() < 0.001, "{low} to {high}");
    }

    #[test]
    fn a_median_on_the_edge_of_a_timers_tick_is_no_change() {
        let [before, after] = [16, 14].map(|on_lower_tick| {
            let times = (0..30).map(|call| if call < on_lower_tick { 2000.0 } else { 2040.0 });
            Estimate::median(&times.collect()).unwrap()
        });
        assert_eq!([before.value, after.value], [2000.0, 2040.0]);
        assert!(before.interval_to(&after).unwrap()[0] < 0.0);
    }
}
