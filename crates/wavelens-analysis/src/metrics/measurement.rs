//! The value of a metric, or why it is not known.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use wavelens_core::words::trimmed;

use super::row::Topic;

/// One metric of one kernel or call.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Measurement {
    /// Such as `l2_hit_percent`.
    #[serde(skip)]
    pub id: Arc<str>,
    /// What text calls it.
    #[serde(skip)]
    pub title: Arc<str>,
    /// What it is about.
    #[serde(skip)]
    pub topic: Topic,
    /// `None` if it is not known, or known only within bounds.
    pub value: Option<f64>,
    /// Such as `GB/s` or `%`. Empty for a plain number.
    pub unit: &'static str,
    /// The most that the GPU can reach, if there is such a figure and it is known.
    pub peak: Option<f64>,
    /// Without a value, the least that it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<f64>,
    /// Without a value, the most that it can be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<f64>,
    /// Why there is no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unknown: Option<Arc<str>>,
    /// What to bear in mind with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Measurement {
    /// The value, or else the least that it can be.
    pub fn least(&self) -> Option<f64> {
        self.value.or(self.at_least)
    }

    /// [`Self::least`] as a percentage of the peak.
    pub fn percent_of_peak(&self) -> Option<f64> {
        Some(100.0 * self.least()? / self.peak.filter(|peak| *peak > 0.0)?)
    }

    /// The value or its bounds, each written by `spell`. `None` if nothing is known.
    pub fn spelled(&self, spell: impl Fn(f64) -> String) -> Option<String> {
        let least = spell(self.least()?);
        Some(match self.at_most {
            _ if self.value.is_some() => least,
            Some(most) if self.at_least == Some(0.0) => format!("at most {}", spell(most)),
            Some(most) => format!("{least} to {}", spell(most)),
            None => format!("at least {least}"),
        })
    }

    /// The value or its bounds to three figures, with the unit.
    pub fn with_unit(&self) -> Option<String> {
        let number = self.spelled(|value| trimmed(value, 3))?;
        let gap = if matches!(self.unit, "" | "%") { "" } else { " " };
        Some(format!("{number}{gap}{}", self.unit))
    }
}

/// The metrics of one kernel or call, in the order of the table. Serialized as a map from their ids.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(
    feature = "schemas",
    derive(schemars::JsonSchema),
    schemars(with = "std::collections::BTreeMap<String, Measurement>")
)]
pub struct Measurements(pub(super) Vec<Measurement>);

impl Measurements {
    /// The metric with this id.
    pub fn get(&self, id: &str) -> Option<&Measurement> {
        self.0.iter().find(|measurement| &*measurement.id == id)
    }

    /// The value of the metric with this id, if it is known.
    pub fn value(&self, id: &str) -> Option<f64> {
        self.get(id)?.value
    }

    /// All of them, known or not.
    pub fn iter(&self) -> impl Iterator<Item = &Measurement> + Clone {
        self.0.iter()
    }

    /// Keeps only those that `keep` accepts.
    pub fn retain(&mut self, keep: impl FnMut(&Measurement) -> bool) {
        self.0.retain(keep);
    }
}

impl Serialize for Measurements {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|measurement| (&measurement.id, measurement)))
    }
}
