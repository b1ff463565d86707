//! How a comparison reads.

mod tables;
mod traces;
pub mod verdict;
pub mod words;

use wavelens_render::Document;

use super::{Changes, Comparison, Gate};
use crate::text::View;
use crate::{Abridgement, Diagnostic, DiagnosticKind, Outcome, Status, metrics};

impl Outcome for Comparison {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let pairs = self.changes.verdicts();
        match &self.changes {
            Changes::Traces(diff) => traces::lay_out(document, diff, &pairs, view),
            Changes::Tables(diff) => tables::lay_out(document, diff, &pairs, view),
        }
        metrics::changes::lay_out(document, &self.metrics, view);
        words::lay_out_left_over(document, self.changes.unpaired());
        if let Some(gate) = &self.gate {
            verdict::lay_out_gate(document, gate, &self.changes);
        }
    }

    fn status(&self) -> Status {
        self.gate.as_ref().map_or(Status::Fine, Gate::status)
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.kind == DiagnosticKind::Undecided || self.changes.all_notes().any(|note| note == diagnostic)
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement {
            dropped: &["pairs.before.dispatches", "pairs.after.dispatches", "pairs.unpaired_counters"],
            weighed: &[("rows", "/change")],
            ..Abridgement::default()
        }
    }
}
