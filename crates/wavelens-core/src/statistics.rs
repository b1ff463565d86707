//! Medians and outliers of any number of values, in bounded memory.
//!
//! ```
//! use wavelens_core::statistics::Samples;
//!
//! let times: Samples = [100.0, 101.0, 99.0, 100.0, 102.0, 5000.0].into_iter().collect();
//! let distribution = times.distribution().expect("there are values");
//! assert_eq!(distribution.median(), 100.5);
//! assert_eq!(distribution.outliers().map(|outliers| outliers.count), Some(1));
//! ```

use serde::Serialize;

/// Up to this many different values are kept exactly, however often each occurs.
pub const EXACT_VALUES: usize = 2048;

/// Values wait until there are this many, since sorting them together is several times as fast as counting each.
const MOST_WAITING: usize = 4096;

/// Fewer values than this do not show what is usual.
const FEWEST_FOR_OUTLIERS: u64 = 5;
/// An outlier lies more than this many interquartile ranges outside the quartiles: Tukey's "far out".
const FENCE: f64 = 3.0;
/// An outlier is also this many times larger or smaller than the median, so that jitter around a steady value is none.
const OUTLIER_FACTOR: f64 = 2.0;

const SIGN: u64 = 1 << 63;

/// Collects values. The result does not depend on their order, nor on how they were split and merged.
///
/// Past [`EXACT_VALUES`] different values, neighbours share a bin: the lowest bits of every value are dropped, as few as
/// bring the bins down to that number. A median of values that lie within a factor of 1,000 is then right to 0.4%, and
/// within a factor of 2 to 0.05%. The count, minimum and maximum stay exact.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    /// In order, each with how many values it stands for.
    counts: Vec<(Key, u64)>,
    waiting: Vec<Key>,
    dropped_bits: u32,
    count: u64,
    min: f64,
    max: f64,
}

/// The bits of a value, changed so that they sort as the values do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    #[inline]
    fn of(value: f64) -> Self {
        let bits = value.to_bits();
        Key(if bits & SIGN == 0 { bits | SIGN } else { !bits })
    }

    fn value(self) -> f64 {
        f64::from_bits(if self.0 & SIGN == 0 { !self.0 } else { self.0 & !SIGN })
    }

    fn without_low(self, bits: u32) -> Self {
        Key(self.0 >> bits << bits)
    }
}

impl Samples {
    /// Adds a value. One that is not finite is left out.
    #[inline]
    pub fn add(&mut self, value: f64) {
        if !value.is_finite() {
            return;
        }
        self.widen(value, value);
        self.count += 1;
        self.waiting.push(Key::of(value));
        match self.waiting.len() {
            // More are likely to follow, and growing step by step would leave the heap full of holes.
            128 => self.waiting.reserve_exact(MOST_WAITING - 128),
            MOST_WAITING.. => self.settle(),
            _ => {}
        }
    }

    /// Adds all the values of `other`.
    pub fn merge(&mut self, other: &Samples) {
        if other.count == 0 {
            return;
        }
        self.widen(other.min, other.max);
        self.count += other.count;
        self.dropped_bits = self.dropped_bits.max(other.dropped_bits);
        self.counts.extend_from_slice(&other.counts);
        self.waiting.extend_from_slice(&other.waiting);
        self.settle();
    }

    /// How many values there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The values in order, if there are any.
    pub fn distribution(&self) -> Option<Distribution> {
        if self.count == 0 {
            return None;
        }
        let mut settled = self.clone();
        settled.settle();
        let low_bits = (1 << settled.dropped_bits) - 1;
        let mut bins = Vec::with_capacity(settled.counts.len());
        for (key, count) in settled.counts {
            let low = key.value().max(self.min);
            let high = Key(key.0 | low_bits).value().min(self.max);
            bins.push(Bin { low, high, count });
        }
        Some(Distribution { bins, count: self.count, min: self.min, max: self.max })
    }

    #[inline]
    fn widen(&mut self, min: f64, max: f64) {
        if self.count == 0 || min < self.min {
            self.min = min;
        }
        if self.count == 0 || max > self.max {
            self.max = max;
        }
    }

    /// Counts the waiting values, and joins as few bins as leave [`EXACT_VALUES`].
    fn settle(&mut self) {
        self.waiting.sort_unstable();
        self.counts.extend(self.waiting.drain(..).map(|key| (key, 1)));
        // It is two runs in order, which a stable sort merges.
        self.counts.sort_by_key(|(key, _)| *key);
        self.dropped_bits = self.dropped_bits.max(self.bits_to_drop());
        for (key, _) in &mut self.counts {
            *key = key.without_low(self.dropped_bits);
        }
        self.counts.dedup_by(|(key, count), (kept_key, kept_count)| {
            if key == kept_key {
                *kept_count += *count;
            }
            key == kept_key
        });
        self.counts.shrink_to_fit();
    }

    fn bits_to_drop(&self) -> u32 {
        // By the number of dropped bits at which two neighbours become one.
        let mut joins = [0; u64::BITS as usize + 1];
        for pair in self.counts.windows(2) {
            joins[(u64::BITS - (pair[0].0.0 ^ pair[1].0.0).leading_zeros()) as usize] += 1;
        }
        let mut bins = self.counts.len() - joins[0];
        let mut bits = 0;
        while bins > EXACT_VALUES {
            bits += 1;
            bins -= joins[bits];
        }
        bits as u32
    }
}

impl FromIterator<f64> for Samples {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut samples = Samples::default();
        for value in values {
            samples.add(value);
        }
        samples
    }
}

/// Values that [`Samples`] does not tell apart. While it is exact, `low` and `high` are equal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bin {
    /// No value is smaller.
    pub low: f64,
    /// No value is larger.
    pub high: f64,
    /// How many values there are.
    pub count: u64,
}

impl Bin {
    fn middle(&self) -> f64 {
        self.low.midpoint(self.high)
    }
}

/// One or more values, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    bins: Vec<Bin>,
    count: u64,
    min: f64,
    max: f64,
}

/// Values that lie far from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Outliers {
    /// How many there are.
    pub count: u64,
    /// The one that is farthest from the median.
    pub worst: f64,
    /// That one, divided by the median.
    pub times_median: f64,
}

impl Distribution {
    /// How many values there are.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The smallest value.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// The largest value.
    pub fn max(&self) -> f64 {
        self.max
    }

    /// The middle value, or the mean of the two in the middle.
    pub fn median(&self) -> f64 {
        self.at((self.count - 1) / 2).middle().midpoint(self.at(self.count / 2).middle())
    }

    /// The bin of the value that has `rank` values before it, or the last bin.
    pub fn at(&self, rank: u64) -> Bin {
        let mut passed = 0;
        for bin in &self.bins {
            passed += bin.count;
            if passed > rank {
                return *bin;
            }
        }
        self.bins[self.bins.len() - 1]
    }

    /// The values that are over twice or under half the median, and also more than three interquartile ranges outside the
    /// quartiles. There are none among fewer than five values, or if the median is not positive.
    pub fn outliers(&self) -> Option<Outliers> {
        let median = self.median();
        if self.count < FEWEST_FOR_OUTLIERS || median <= 0.0 {
            return None;
        }
        let quarter = self.count / 4;
        let lower_quartile = self.at(quarter).low;
        let upper_quartile = self.at(self.count - 1 - quarter).high;
        let reach = FENCE * (upper_quartile - lower_quartile);
        let floor = (lower_quartile - reach).min(median / OUTLIER_FACTOR);
        let ceiling = (upper_quartile + reach).max(median * OUTLIER_FACTOR);

        let below: u64 = self.bins.iter().filter(|bin| bin.middle() < floor).map(|bin| bin.count).sum();
        let above: u64 = self.bins.iter().filter(|bin| bin.middle() > ceiling).map(|bin| bin.count).sum();
        if below + above == 0 {
            return None;
        }
        let largest_is_worst = below == 0 || (above > 0 && self.max - median >= median - self.min);
        let worst = if largest_is_worst { self.max } else { self.min };
        Some(Outliers { count: below + above, worst, times_median: worst / median })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn distribution(values: impl IntoIterator<Item = f64>) -> Distribution {
        values.into_iter().collect::<Samples>().distribution().expect("there are values")
    }

    #[test]
    fn few_values_are_exact() {
        assert_eq!(Samples::from_iter([f64::NAN]).distribution(), None);
        assert_eq!(distribution([3.0, -1.5, 0.1]).median(), 0.1);
        let even = distribution([4.0, 1.0, 2.0, 9.0]);
        assert_eq!([even.min(), even.median(), even.max()], [1.0, 3.0, 9.0]);
        assert_eq!(distribution((0..100_000).map(|call| f64::from(call % 3) + 0.1)).median(), 1.1);
    }

    #[test]
    fn many_values_are_close_in_any_order_and_however_they_are_split() {
        let values: Vec<f64> = (1000..=1_000_000).step_by(37).map(f64::from).collect();
        let forwards: Samples = values.iter().copied().collect();
        assert!(forwards.counts.len() <= EXACT_VALUES && forwards.waiting.len() < MOST_WAITING);
        let mut merged = Samples::default();
        for part in values.rchunks(5000) {
            merged.merge(&part.iter().rev().copied().collect());
        }
        assert_eq!(merged.distribution(), forwards.distribution());
        let all = distribution(values);
        assert!((all.median() / 500_500.0 - 1.0).abs() < 0.004, "{}", all.median());
        assert_eq!([all.min(), all.max()], [1000.0, 1_000_000.0]);
    }

    #[test]
    fn only_wild_values_are_outliers() {
        let wild = distribution([50.0, 50.0, 51.0, 49.0, 50.0, 50.0, 2.0, 4000.0]);
        assert_eq!(wild.outliers(), Some(Outliers { count: 2, worst: 4000.0, times_median: 80.0 }));
        assert_eq!(distribution([50.0, 50.0, 50.0, 50.0, 50.0, 80.0]).outliers(), None);
        assert_eq!(distribution([10.0, 10.0, 10.0, 10.0, 90.0, 90.0, 90.0]).outliers(), None);
        assert_eq!(distribution([1.0, 1.0, 900.0]).outliers(), None);
    }
}
