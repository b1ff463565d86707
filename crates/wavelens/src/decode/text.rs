//! The text that says what decoding wrote.

use wavelens_core::words::counted;
use wavelens_render::text::clip;
use wavelens_render::{Document, quote};

use super::{DecodedDispatches, Decoding, DispatchOutputs};
use crate::text::{View, rest_line, short_file_name};
use crate::{Outcome, Status};

impl Outcome for Decoding {
    fn lay_out(&self, document: &mut Document, view: &View) {
        match self {
            Self::Dispatches(decoded) => lay_out_dispatches(document, decoded, view.top_or(40)),
            Self::Code(code) => {
                let rows = counted(code.rows, "row");
                let objects = counted(code.code.len(), "code object");
                document.line(format!("{}: {rows} from {objects}, with no trace to give counts", quote(&code.folder)));
            }
        }
    }

    fn status(&self) -> Status {
        Status::finding_if(match self {
            Self::Dispatches(decoded) => {
                let mut findings = decoded.dispatches.iter().flat_map(|dispatch| &dispatch.findings);
                findings.any(|finding| finding.impact.fails_decoding())
            }
            Self::Code(code) => code.is_partial,
        })
    }
}

fn lay_out_dispatches(document: &mut Document, decoded: &DecodedDispatches, most: usize) {
    document.lines(decoded.dispatches.iter().take(most).map(dispatch_line));
    document.lines(rest_line(decoded.dispatches.len().saturating_sub(most), "--json"));
    let rules = decoded.rules.map_or(String::new(), |rules| format!(" under rules {rules}"));
    let mut line = format!("Decoded {}{rules}.", counted(decoded.dispatches.len(), "dispatch"));
    if !decoded.skipped.is_empty() {
        line += &format!(" Skipped, with no trace: {}.", quote(&clip(&decoded.skipped.join(", "), 200)));
    }
    document.line(line);
}

fn dispatch_line(dispatch: &DispatchOutputs) -> String {
    let outputs: Vec<String> = dispatch.stats.iter().chain(&dispatch.viewer).map(|path| quote(path)).collect();
    let waves = counted(dispatch.waves.waves, "wave");
    let hits = counted(dispatch.totals.hits, "instruction");
    let code: Vec<String> = dispatch.code.iter().map(|path| short_file_name(path)).collect();
    let origin = match dispatch.traces.len() {
        0 => "a viewer folder".to_owned(),
        traces if code.is_empty() => counted(traces, "trace"),
        traces => format!("{} and {}", counted(traces, "trace"), quote(&code.join(", "))),
    };
    format!("{}: {waves}, {hits}, from {origin}", outputs.join(" and "))
}
