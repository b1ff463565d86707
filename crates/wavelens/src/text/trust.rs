//! The paragraph that says how far traced dispatches can be trusted.

use std::collections::BTreeMap;

use wavelens_core::words::and_more;
use wavelens_core::{Diagnostic, DiagnosticKind, Trust};
use wavelens_render::text::{clip_start, see_flags};
use wavelens_render::{Document, Tone, quote, toned};

const MOST_OF_A_KIND: usize = 3;

/// A diagnostic, with the name of its dispatch where that needs saying.
pub(crate) type Case<'a> = (Option<&'a str>, &'a Diagnostic);

/// A run's dispatches mostly share their faults, so each kind is told by its first few cases.
pub(crate) fn lay_out<'a>(document: &mut Document, cases: impl IntoIterator<Item = Case<'a>>) {
    let mut by_kind = BTreeMap::<DiagnosticKind, Vec<Case<'_>>>::new();
    for case in cases {
        by_kind.entry(case.1.kind).or_default().push(case);
    }
    document.line(match Trust::of(by_kind.values().flatten().map(|(_, diagnostic)| *diagnostic)) {
        Trust::Whole => toned(Tone::Good, "Trust:") + " no data lost, no wave cut off, and every instruction matched.",
        Trust::Unconfirmed => toned(Tone::Doubtful, "Trust:"),
        Trust::Empty | Trust::Incomplete => toned(Tone::Bad, "Trust:"),
    });
    for cases in by_kind.values() {
        lay_out_kind(document, cases);
    }
}

fn lay_out_kind(document: &mut Document, cases: &[Case<'_>]) {
    let are_alike = cases.iter().all(|(_, diagnostic)| diagnostic.message == cases[0].1.message);
    let shown = if are_alike { 1 } else { cases.len().min(MOST_OF_A_KIND) };
    let mut advice = Vec::new();
    for (position, (dispatch, diagnostic)) in cases[..shown].iter().enumerate() {
        let mut line = "  ! ".to_owned();
        if let Some(name) = dispatch {
            line += &format!("{}: ", quote(&clip_start(name, 56)));
        }
        line += &diagnostic.message;
        if position + 1 == shown && cases.len() > shown {
            line += &format!(" ({} like it)", and_more(cases.len() - shown));
        }
        document.line(line);
        if let Some(text) = &diagnostic.advice {
            advice.push(format!("    To mend it: {text}{}", see_flags(diagnostic.options)));
        }
    }
    advice.dedup();
    document.lines(advice);
}
