//! A number that may be known only to lie between two others.

/// From `low` to `high`, which may be infinite. They are equal for a number that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
}

impl Range {
    pub fn exactly(value: f64) -> Self {
        Self { low: value, high: value }
    }

    pub fn exact(self) -> Option<f64> {
        if self.low == self.high { Some(self.low) } else { None }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { low: self.low + other.low, high: self.high + other.high }
    }

    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }

    pub fn times(self, other: Self) -> Self {
        Self::around([self.low * other.low, self.low * other.high, self.high * other.low, self.high * other.high])
    }

    /// `None` if `divisor` may be 0.
    pub fn over(self, divisor: Self) -> Option<Self> {
        let Self { low, high } = divisor;
        if low <= 0.0 && high >= 0.0 {
            return None;
        }
        Some(Self::around([self.low / low, self.low / high, self.high / low, self.high / high]))
    }

    pub fn min(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.min(other.high) }
    }

    pub fn max(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.max(other.high) }
    }

    /// Zero times infinity is NaN, which `min` and `max` pass over.
    fn around(corners: [f64; 4]) -> Self {
        Self { low: corners.into_iter().fold(f64::NAN, f64::min), high: corners.into_iter().fold(f64::NAN, f64::max) }
    }
}
