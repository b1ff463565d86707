//! Whether any kernel grew by more than a limit.

use serde::Serialize;

use super::{Change, Changes};
use crate::{Diagnostic, DiagnosticKind};

/// What a limit on growth found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Gate {
    /// By how much a kernel may grow.
    pub limit_percent: f64,
    /// Whether every kernel was judged, and none grew by more.
    pub passed: bool,
    /// The positions of the pairs that grew by more.
    pub exceeded: Vec<usize>,
    /// Whether something that should have been judged has no figure.
    pub unmeasured: bool,
}

impl Changes {
    /// Each pair's kernel, and the figure that a gate judges.
    pub(super) fn figures(&self) -> Vec<(&str, Option<Change>)> {
        match self {
            Self::Traces(diff) => {
                diff.pairs.iter().map(|pair| (&*pair.after.kernel, Some(pair.verdict.cycles))).collect()
            }
            Self::Tables(diff) => diff.pairs.iter().map(|pair| (&*pair.after, pair.time_per_call_ns)).collect(),
        }
    }
}

impl Gate {
    pub(super) fn new(changes: &Changes, limit_percent: f64) -> Self {
        let mut exceeded = Vec::new();
        for (position, (_, figure)) in changes.figures().into_iter().enumerate() {
            if figure.is_some_and(|figure| figure.is_above(limit_percent)) {
                exceeded.push(position);
            }
        }
        let unmeasured = match changes {
            Changes::Traces(diff) => lacks_figure(&diff.notes),
            Changes::Tables(diff) => {
                diff.paired_time_ns.is_none() || diff.pairs.iter().any(|pair| lacks_figure(&pair.notes))
            }
        };
        Self { limit_percent, passed: exceeded.is_empty() && !unmeasured, exceeded, unmeasured }
    }

    /// Whether it has neither passed nor found a kernel to fail.
    pub fn is_undecided(&self) -> bool {
        !self.passed && self.exceeded.is_empty()
    }
}

fn lacks_figure(notes: &[Diagnostic]) -> bool {
    notes.iter().any(|note| note.kind == DiagnosticKind::Unmeasured)
}
