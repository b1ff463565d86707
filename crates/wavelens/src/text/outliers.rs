//! The note under a table of the calls that lie far from the rest.

use wavelens_core::statistics::Outliers;
use wavelens_core::words::{and_more, grouped, significant};
use wavelens_render::Document;

const MOST_NAMED: usize = 3;

/// The outliers of one figure.
pub(crate) struct Case {
    /// What the figure is of, ready to be shown.
    pub subject: String,
    pub calls: u64,
    pub outliers: Outliers,
}

/// Names the first of `cases`, if there are any.
pub(crate) fn lay_out(document: &mut Document, cases: &[Case]) {
    if cases.is_empty() {
        return;
    }
    document.line("  Outliers, which count in the mean and do not move the median:");
    for Case { subject, calls, outliers } in cases.iter().take(MOST_NAMED) {
        let (count, calls) = (grouped(outliers.count), grouped(calls));
        let times = significant(outliers.times_median, 3);
        document.line(format!("    {subject}: {count} of {calls} calls, the farthest at {times} times the median"));
    }
    if cases.len() > MOST_NAMED {
        document.line(format!("    {}", and_more((cases.len() - MOST_NAMED) as u64)));
    }
}
