//! What diagnostics do to the numbers, and the one verdict on them.

use serde::Serialize;

use super::Diagnostic;

/// What a [`Diagnostic`] does to the numbers. Every rule about how grave one is asks this, and never its kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Impact {
    /// A whole dispatch, run or table gave nothing, and the result goes without it.
    LeftOut,
    /// A trace is damaged.
    Damaged,
    /// Not one traced instruction was found in the code.
    NothingMatched,
    /// Some of the code that ran is not at hand.
    NoCode,
    /// The trace lacks part of what ran, perhaps the kernel's first or last wave.
    Cut,
    /// Some instructions, rows or values are not counted.
    Short,
    /// There is nothing to count.
    Empty,
    /// Nothing is known to be wrong, but what would show it is not at hand.
    Unconfirmed,
    /// The numbers stand.
    None,
}

impl Impact {
    /// The best verdict that a result with this impact can get.
    pub fn trust(self) -> Trust {
        match self {
            Self::LeftOut | Self::Damaged | Self::NothingMatched | Self::NoCode | Self::Cut | Self::Short => {
                Trust::Incomplete
            }
            Self::Empty => Trust::Empty,
            Self::Unconfirmed => Trust::Unconfirmed,
            Self::None => Trust::Whole,
        }
    }

    /// Whether it must be read before any number.
    pub fn is_alarming(self) -> bool {
        self.trust() >= Trust::Empty
    }

    /// Whether the time from the first wave's start to the last one's end is in doubt.
    pub fn spoils_span(self) -> bool {
        matches!(self, Self::Damaged | Self::Cut)
    }

    /// Whether a file that decoding needs is unusable, as opposed to the capture having limits.
    pub fn fails_decoding(self) -> bool {
        matches!(self, Self::Damaged | Self::NothingMatched | Self::NoCode)
    }

    /// Whether equal counts would prove nothing.
    pub fn fails_verifying(self) -> bool {
        matches!(self, Self::Damaged | Self::NothingMatched)
    }
}

/// How far a result can be relied on, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Trust {
    /// No data was lost, no wave was cut off, every instruction matched and every row was read.
    Whole,
    /// Nothing is known to be wrong, but lost data could go unseen.
    Unconfirmed,
    /// Some dispatch has nothing to count.
    Empty,
    /// The numbers fall short of what the GPU ran.
    Incomplete,
}

impl Trust {
    /// The verdict on a result with these diagnostics.
    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Self {
        diagnostics.into_iter().map(|diagnostic| diagnostic.impact.trust()).max().unwrap_or(Self::Whole)
    }
}
