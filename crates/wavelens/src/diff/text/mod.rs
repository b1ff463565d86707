//! How a comparison reads.

mod tables;
mod traces;
pub(super) mod words;

use wavelens_core::words::some_of;
use wavelens_render::{Document, strong};

use super::{Changes, Comparison, Gate};
use crate::text::View;
use crate::{Diagnostic, Outcome, Status};

impl Outcome for Comparison {
    fn lay_out(&self, document: &mut Document, view: &View) {
        match &self.changes {
            Changes::Traces(diff) => traces::lay_out(document, diff, view),
            Changes::Tables(diff) => tables::lay_out(document, diff, view),
        }
        if let Some(gate) = &self.gate {
            document.paragraph().line(gate_line(gate, &self.changes));
        }
    }

    fn status(&self) -> Status {
        match &self.gate {
            Some(gate) if gate.is_undecided() => Status::Undecided,
            gate => Status::finding_if(gate.as_ref().is_some_and(|gate| !gate.passed)),
        }
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        self.changes.all_notes().any(|note| note == diagnostic)
    }
}

fn gate_line(gate: &Gate, changes: &Changes) -> String {
    let limit = gate.limit_percent;
    if gate.passed {
        return format!("{} no kernel grew by more than {limit}%", strong("Gate passed:"));
    }
    if gate.is_undecided() {
        return format!("{} a kernel has no figure to judge", strong("Gate not passed:"));
    }
    let figures = changes.figures();
    let grown = gate.exceeded.iter().filter_map(|pair| {
        let (name, figure) = figures[*pair];
        Some(format!("{} {}", words::kernel(name, 48), words::percent(&figure?)))
    });
    format!("{} above the limit of {limit}%: {}", strong("Gate failed:"), some_of(grown, words::LISTED))
}
