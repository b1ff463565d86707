//! The metrics of paired kernels, before and after.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;
use wavelens_analysis::diff::Change;
use wavelens_core::words::{counted, trimmed};
use wavelens_core::{Matcher, Order, real_key};
use wavelens_render::{Document, Table};

use super::lookup::KernelIndex;
use super::text::is_main;
use super::{KernelMetrics, Limit};
use crate::diff::text::words;
use crate::text::View;
use crate::{Capture, KernelName};

/// Metrics are compared for this many pairs, which come with the largest effect first.
const MOST_PAIRS: usize = 1000;
/// Text lists the metrics that changed by this share of the larger value, or more.
const NOTABLE: f64 = 0.02;

/// One metric of a kernel on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MetricChange {
    /// Such as `l2_hit_percent`.
    pub id: Arc<str>,
    /// What text calls it.
    pub title: Arc<str>,
    /// Such as `GB/s`.
    pub unit: &'static str,
    /// Its values.
    #[serde(flatten)]
    pub value: Change,
}

/// The metrics of a pair of kernels, over all their launches.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelChanges {
    /// The kernel's name on the first side.
    pub before: String,
    /// Its name on the second side.
    pub after: String,
    /// What limits it on each side.
    pub limits: [Option<Limit>; 2],
    /// The metrics that both sides have a value for, the largest relative change first.
    pub metrics: Vec<MetricChange>,
}

/// The changes of those `pairs` of names that have counters on both sides.
pub(crate) fn compare<'a>(
    captures: [&Capture; 2],
    matcher: &Matcher,
    pairs: impl IntoIterator<Item = [&'a str; 2]>,
) -> Vec<KernelChanges> {
    let Some(before) = KernelIndex::read(captures[0], matcher) else { return Vec::new() };
    let Some(after) = KernelIndex::read(captures[1], matcher) else { return Vec::new() };
    let mut seen = FxHashSet::default();
    let mut changes = Vec::new();
    for names in pairs.into_iter().filter(|names| seen.insert(*names)).take(MOST_PAIRS) {
        if let Some(first) = before.find(&KernelName::spelled(names[0]))
            && let Some(second) = after.find(&KernelName::spelled(names[1]))
        {
            changes.push(KernelChanges::new(names, &first, &second));
        }
    }
    changes.retain(|pair| !pair.metrics.is_empty());
    changes
}

impl MetricChange {
    fn relative_size(&self) -> f64 {
        (self.value.change / self.value.before.max(self.value.after)).abs().max(0.0)
    }

    fn is_of_conflicts(&self) -> bool {
        self.id.starts_with("lds_conflict")
    }

    /// A percentage that stays under 1 says nothing, however much it changes.
    fn is_notable(&self) -> bool {
        let is_negligible = self.unit == "%" && self.value.before.max(self.value.after) < 1.0;
        is_main(&self.id) && self.relative_size() >= NOTABLE && !is_negligible
    }
}

impl KernelChanges {
    fn new(names: [&str; 2], before: &KernelMetrics, after: &KernelMetrics) -> Self {
        let mut metrics = Vec::new();
        for (first, second) in before.metrics.iter().zip(after.metrics.iter()) {
            if let Some(before) = first.value
                && let Some(after) = second.value
            {
                let value = Change::new([before, after]);
                metrics.push(MetricChange {
                    id: first.id.clone(),
                    title: first.title.clone(),
                    unit: first.unit,
                    value,
                });
            }
        }
        metrics.greatest_first(|metric| real_key(metric.relative_size()));
        let limits = [before.judgement.limit, after.judgement.limit];
        Self { before: names[0].to_owned(), after: names[1].to_owned(), limits, metrics }
    }

    fn notable(&self) -> Vec<&MetricChange> {
        let mut notable: Vec<&MetricChange> = self.metrics.iter().filter(|metric| metric.is_notable()).collect();
        // The four measures of bank conflicts tell one thing.
        let of_conflicts = notable.iter().find(|metric| metric.is_of_conflicts()).map(|metric| &metric.id);
        let kept = of_conflicts.cloned();
        notable.retain(|metric| !metric.is_of_conflicts() || Some(&metric.id) == kept.as_ref());
        notable
    }

    fn limit_line(&self) -> Option<String> {
        let [before, after] = self.limits.map(|limit| limit.map_or("not known", Limit::title));
        match self.limits {
            [None, None] => None,
            _ if before == after => Some(format!("Limit: {before} on both sides")),
            _ => Some(format!("Limit: {before} before, {after} after")),
        }
    }
}

/// The first pair's limits and notable changes, and those of further pairs that have any.
pub(crate) fn lay_out(document: &mut Document, changes: &[KernelChanges], view: &View) {
    let kernels = view.top_or(2);
    let rows = view.top_or(8);
    let mut told = 0;
    for (place, pair) in changes.iter().enumerate() {
        let notable = pair.notable();
        let tells_limit = pair.limits[0] != pair.limits[1] || (place == 0 && pair.limits[0].is_some());
        if notable.is_empty() && !tells_limit {
            continue;
        }
        told += 1;
        if told > kernels {
            continue;
        }
        document.paragraph().line(format!("Metrics of {}", words::kernel(&pair.after, 64))).lines(pair.limit_line());
        let mut table = Table::new([">Change", ">Before", ">After", "Unit", "Metric"]);
        for MetricChange { title, unit, value, .. } in notable.iter().take(rows) {
            let [before, after] = [value.before, value.after].map(|number| trimmed(number, 3));
            table.row([&words::percent(value), &before, &after, *unit, title]);
        }
        document.table(table).lines(words::not_shown(notable.len().saturating_sub(rows), "changed metric"));
    }
    if told > kernels {
        let rest = counted(told - kernels, "kernel");
        document.paragraph().line(format!("Not shown: the metrics of {rest}; --top N or --full lists them."));
    }
}
