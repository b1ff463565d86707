//! A figure before and after, and the spread of its samples.

use serde::Serialize;

/// One figure on both sides.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Change {
    /// On the first side.
    pub before: f64,
    /// On the second side.
    pub after: f64,
    /// After minus before.
    pub change: f64,
    /// The change as a percentage of `before`, unless that is 0.
    pub percent: Option<f64>,
}

impl Change {
    /// From the figure before and after.
    pub fn new(values: [f64; 2]) -> Self {
        let [before, after] = values;
        let change = after - before;
        Self { before, after, change, percent: (before != 0.0).then(|| 100.0 * change / before.abs()) }
    }

    pub(super) fn if_known(values: [Option<f64>; 2]) -> Option<Self> {
        super::both(values).map(Self::new)
    }

    /// Whether it grew by more than `percent`. Any growth from 0 is more.
    pub fn is_above(&self, percent: f64) -> bool {
        100.0 * self.change > percent * self.before.abs()
    }
}

/// What the samples of a figure are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SampleUnit {
    /// Launches of the kernel. The waves of one launch are not independent, so they are never samples.
    Dispatches,
    /// Runs of the program.
    Runs,
}

/// How a change compares with the variation within each side. A verdict goes by its interval, not by this.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Noise {
    /// What varied.
    pub across: SampleUnit,
    /// The standard deviations of the two sides added together, in the figure's unit.
    pub spread: f64,
    /// Whether the change is larger than the spread.
    pub exceeded: bool,
}

impl Noise {
    /// `None` unless each side has several samples.
    pub(super) fn of(change: &Change, sides: [Moments; 2], across: SampleUnit) -> Option<Self> {
        let spread = sides[0].deviation()? + sides[1].deviation()?;
        Some(Self { across, spread, exceeded: change.change.abs() > spread })
    }
}

/// The number, mean and variation of some samples.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Moments {
    pub count: f64,
    mean: f64,
    /// Squared distances from the mean, added up. NaN where they are unknown.
    squares: f64,
}

impl Moments {
    pub fn one(value: f64) -> Self {
        Self { count: 1.0, mean: value, squares: 0.0 }
    }

    pub fn several(count: u64, mean: f64, deviation: Option<f64>) -> Self {
        let squares = deviation.unwrap_or(f64::NAN).powi(2) * count.saturating_sub(1) as f64;
        Self { count: count as f64, mean, squares }
    }

    /// By Chan's formula.
    pub fn add(&mut self, other: Self) {
        if other.count > 0.0 {
            let step = other.mean - self.mean;
            let share = other.count / (self.count + other.count);
            self.squares += other.squares + step * step * self.count * share;
            self.mean += step * share;
            self.count += other.count;
        }
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0.0).then_some(self.mean)
    }

    pub fn deviation(&self) -> Option<f64> {
        (self.count > 1.0 && self.squares.is_finite()).then(|| (self.squares / (self.count - 1.0)).sqrt())
    }
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(samples: I) -> Self {
        let mut all = Self::default();
        for sample in samples {
            all.add(Self::one(sample));
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_add_up_to_their_samples() {
        let mut all = Moments::several(3, 2.0, Some(1.0));
        all.add(Moments::from_iter([4.0, 5.0]));
        assert_eq!(all.mean(), Some(3.0));
        assert!((all.deviation().unwrap() - 2.5_f64.sqrt()).abs() < 1e-12);
        assert_eq!([Moments::one(1.0).deviation(), Moments::several(9, 1.0, None).deviation()], [None; 2]);
    }

    #[test]
    fn growth_to_the_limit_is_not_above_it() {
        let grown = Change::new([300.0, 321.0]);
        assert_eq!([grown.is_above(7.0), grown.is_above(6.99)], [false, true]);
        assert!(Change::new([0.0, 1.0]).is_above(1e9));
    }
}
