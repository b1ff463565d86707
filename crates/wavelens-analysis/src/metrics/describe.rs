//! A metric's formulas, by themselves and with the numbers of a call in them.

use std::sync::Arc;

use serde::Serialize;
use wavelens_core::Error;
use wavelens_core::words::{some_of, trimmed};
use wavelens_gpu::Family;

use super::catalogue::{Catalogue, Entry, Operand, Rule};
use super::evaluate::Scope;
use super::measurement::Measurements;
use super::row::{Condition, Topic};

/// A row of the table of metrics.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Description {
    /// Such as `l2_hit_percent`.
    pub id: Arc<str>,
    /// What text calls it.
    pub title: Arc<str>,
    /// What it is about.
    pub topic: Topic,
    /// Empty for a plain number.
    pub unit: &'static str,
    /// The formula of its peak.
    pub peak: Option<String>,
    /// The first that holds for the GPU and has its counters is used.
    pub formulas: Vec<FormulaText>,
}

/// One way to get a metric.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct FormulaText {
    /// The formula.
    pub formula: String,
    /// The GPUs that it holds for.
    pub families: Vec<Family>,
    /// Whether it is used for a GPU that is not known.
    pub on_unknown_gpu: bool,
    /// What it must come to if it is to be used.
    pub only_if: Option<&'static str>,
    /// What to bear in mind with its result.
    pub note: Option<&'static str>,
}

/// One formula, applied to a call.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// The metric's id, with `peak of` before it for its peak.
    pub subject: String,
    /// The formula that was used, or that came nearest.
    pub formula: String,
    /// The same with the call's numbers, and `?` for those that are not known.
    pub with_numbers: String,
    /// What it comes to, or why that is not known.
    pub result: String,
}

impl Description {
    fn of(entry: &Entry) -> Self {
        Self {
            id: Arc::clone(&entry.id),
            title: Arc::clone(&entry.title),
            topic: entry.topic,
            unit: entry.unit,
            peak: entry.peak.as_ref().map(|peak| peak.text.clone()),
            formulas: entry.rules.iter().map(FormulaText::of).collect(),
        }
    }
}

impl FormulaText {
    fn of(rule: &Rule) -> Self {
        Self {
            formula: rule.text.trim().to_owned(),
            families: Family::ALL.into_iter().filter(|family| rule.families.has(Some(*family))).collect(),
            on_unknown_gpu: rule.families.has(None),
            only_if: match rule.condition {
                Condition::Always => None,
                Condition::IsPositive => Some("more than 0"),
                Condition::IsZero => Some("0"),
            },
            note: rule.note,
        }
    }
}

impl Catalogue {
    /// Every metric.
    pub fn descriptions(&self) -> Vec<Description> {
        self.entries.iter().map(Description::of).collect()
    }

    /// The metric with this id, or an error that offers the likest ids.
    pub fn describe(&self, id: &str) -> Result<Description, Error> {
        const OFFERED: usize = 8;
        let Some(place) = self.place_of(id) else {
            let message = format!("there is no metric {id:?}; there are {}", some_of(self.likest_ids(id), OFFERED));
            return Err(Error::unfit(message).see(&["list"]));
        };
        Ok(Description::of(&self.entries[place]))
    }

    /// The step of one metric, then those of the metrics that it rests on, and last that of its peak.
    pub(super) fn steps(&self, place: usize, scope: &Scope, metrics: &Measurements) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut places = vec![place];
        let mut next = 0;
        while let Some(&current) = places.get(next) {
            next += 1;
            let entry = &self.entries[current];
            let measurement = &metrics.0[current];
            let rule = &entry.rules[scope.metrics[current].rule.unwrap_or(0)];
            let reason = measurement.unknown.as_deref().unwrap_or_default();
            let result = measurement.spelled(|value| trimmed(value, 6)).map(|number| with_unit(number, entry.unit));
            steps.push(step(entry.id.to_string(), rule, scope, result.unwrap_or(format!("unknown; {reason}"))));
            for operand in &rule.operands {
                if let Operand::Metric(metric) = operand
                    && !places.contains(metric)
                {
                    places.push(*metric);
                }
            }
        }
        let entry = &self.entries[place];
        if let Some(rule) = entry.peak.as_ref().filter(|rule| !rule.operands.is_empty()) {
            let peak = metrics.0[place].peak.map(|peak| with_unit(trimmed(peak, 6), entry.unit));
            steps.push(step(format!("peak of {}", entry.id), rule, scope, peak.unwrap_or("unknown".into())));
        }
        steps
    }
}

fn with_unit(number: String, unit: &str) -> String {
    if matches!(unit, "" | "%") { number + unit } else { format!("{number} {unit}") }
}

fn step(subject: String, rule: &Rule, scope: &Scope, result: String) -> Step {
    let mut with_numbers = rule.text.clone();
    for (used, operand) in rule.parsed.names.iter().zip(&rule.operands).rev() {
        let number = match scope.operand(*operand) {
            Err(_) => "?".to_owned(),
            Ok(range) if range.exact().is_some() => plain(range.low),
            Ok(range) if range.high.is_finite() => format!("between({}, {})", plain(range.low), plain(range.high)),
            Ok(range) => format!("at_least({})", plain(range.low)),
        };
        with_numbers.replace_range(used.position..used.position + used.name.len(), &number);
    }
    Step { subject, formula: rule.text.trim().to_owned(), with_numbers: with_numbers.trim().to_owned(), result }
}

/// Without commas between thousands, which would read as those between arguments.
fn plain(number: f64) -> String {
    trimmed(number, 7).replace(',', "")
}
