//! What a row of the table of metrics holds.

use wavelens_gpu::Family;

/// The part of the GPU that a metric is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Topic {
    /// The cycles of a call.
    Time,
    /// Operations by type.
    Arithmetic,
    /// How busy each unit is.
    Units,
    /// Occupancy, and where waves spend their cycles.
    Waves,
    /// The local data share.
    Lds,
    /// L1, L2 and the scalar caches.
    Caches,
    /// What lies beyond L2.
    Memory,
    /// Operations for each byte.
    Roofline,
    /// The user's own.
    Defined,
}

impl Topic {
    /// Its heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Time => "Time",
            Self::Arithmetic => "Arithmetic",
            Self::Units => "Units",
            Self::Waves => "Waves",
            Self::Lds => "LDS",
            Self::Caches => "Caches",
            Self::Memory => "Beyond L2",
            Self::Roofline => "Roofline",
            Self::Defined => "Defined",
        }
    }
}

/// Some families of GPUs, and whether a GPU that is not known counts among them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Families(u8);

impl Families {
    pub const UNKNOWN: Self = Self(1 << 7);
    pub const ANY: Self = Self(u8::MAX);

    pub const fn of(family: Family) -> Self {
        Self(1 << family as u8)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, family: Option<Family>) -> bool {
        self.0 & family.map_or(Self::UNKNOWN, Self::of).0 != 0
    }
}

/// What a formula must come to if it is to be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Always,
    IsPositive,
    IsZero,
}

/// One way to get a metric.
#[derive(Debug, Clone, Copy)]
pub struct Formula {
    pub families: Families,
    pub text: &'static str,
    pub condition: Condition,
    /// What to bear in mind with a result that is not 0.
    pub note: Option<&'static str>,
}

pub const fn on(families: Families, text: &'static str) -> Formula {
    Formula { families, text, condition: Condition::Always, note: None }
}

impl Formula {
    pub const fn only_if(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    pub const fn noting(self, note: &'static str) -> Self {
        Self { note: Some(note), ..self }
    }
}

/// What it means when a metric is above its peak.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    /// It is a share of a whole, so its counters cannot be of the same work.
    Impossible,
    /// The vector unit issued two instructions at once.
    DualIssue,
    /// The peak rests on a clock or a time that may be a little off.
    Doubtful,
}

#[derive(Debug, Clone, Copy)]
pub struct Metric {
    pub id: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    /// A formula, or empty.
    pub peak: &'static str,
    pub excess: Excess,
    /// The first that holds for the GPU and has its counters is used. Each may name the metrics above it.
    pub formulas: &'static [Formula],
}

pub const fn metric(id: &'static str, title: &'static str, unit: &'static str, formulas: &'static [Formula]) -> Metric {
    Metric { id, title, unit, peak: "", excess: Excess::Doubtful, formulas }
}

pub const fn percentage(id: &'static str, title: &'static str, formulas: &'static [Formula]) -> Metric {
    Metric { id, title, unit: "%", peak: "100", excess: Excess::Impossible, formulas }
}

impl Metric {
    pub const fn peak(self, peak: &'static str) -> Self {
        Self { peak, ..self }
    }

    pub const fn with_dual_issue(self) -> Self {
        Self { excess: Excess::DualIssue, ..self }
    }
}
