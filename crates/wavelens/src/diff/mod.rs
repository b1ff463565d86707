//! What changed between two runs, and did it get worse?
//!
//! [`compare`] pairs kernels across a recompile, by their traces or their tables. [`exact::compare`] holds counts
//! against each other address by address. Wherever two of something are given, the first is *before*.

pub mod exact;
mod gate;
pub(crate) mod sides;
mod text;

use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use wavelens_analysis::diff::SIDES;
pub use wavelens_analysis::diff::{
    Build, Change, ClassChange, CounterChange, Figure, Instruction, KernelDiff, KernelTimes, Noise, Row, Samples,
    Status, StatusCounts, TableDiff, TraceDiff, Verdict,
};
use wavelens_core::Matcher;
use wavelens_core::paths::path_text;

pub use self::gate::Gate;
use crate::reading::Reading;
use crate::{Answer, Capture, Diagnostic, DiagnosticKind, Error, KernelName, Selection};

/// What to ask of [`compare`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DiffRequest {
    /// What to compare. Its dispatches are those of both sides.
    pub selection: Selection,
    /// Kernels to pair whatever their names.
    pub pairs: Vec<NamedPair>,
    /// Compares the tables, even where there are thread traces beside them.
    pub tables: bool,
    /// The percentage by which a kernel may grow. With one, the result has a [`Gate`].
    pub fail_above: Option<f64>,
}

/// A part of a kernel's name on each side. Parsed from `A=B`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedPair(pub [KernelName; 2]);

impl FromStr for NamedPair {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let names = text.split_once('=').map(|(before, after)| [before.trim(), after.trim()]);
        let names =
            names.filter(|names| !names.contains(&"")).ok_or("expected two kernel names with = between them")?;
        Ok(Self(names.map(KernelName::spelled)))
    }
}

/// Two captures, compared.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The paths of the first side.
    pub before: String,
    /// The paths of the second side.
    pub after: String,
    /// What the limit that was asked for found.
    pub gate: Option<Gate>,
    /// What changed.
    #[serde(flatten)]
    pub changes: Changes,
}

/// What changed, by the evidence that was compared.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Changes {
    /// By thread traces, or their counts.
    Traces(TraceDiff),
    /// By the times and counters of tables.
    Tables(TableDiff),
}

impl Changes {
    /// The notes on the whole and then those on each pair.
    fn all_notes(&self) -> Box<dyn Iterator<Item = &Diagnostic> + '_> {
        match self {
            Self::Traces(diff) => Box::new(diff.notes.iter().chain(diff.pairs.iter().flat_map(|pair| &pair.notes))),
            Self::Tables(diff) => Box::new(diff.notes.iter().chain(diff.pairs.iter().flat_map(|pair| &pair.notes))),
        }
    }
}

/// Compares the traces of two captures, or their tables if neither has any.
pub fn compare(before: &Capture, after: &Capture, request: &DiffRequest) -> Result<Answer<Comparison>, Error> {
    let matcher = Arc::new(Matcher::new(&request.selection));
    let mut readings = [before, after].map(|capture| Reading::new(capture, Arc::clone(&matcher)));
    let named: Vec<[KernelName; 2]> = request.pairs.iter().map(|pair| pair.0.clone()).collect();
    let changes = if compares_traces([before, after], request)? {
        Changes::Traces(compare_traces(&mut readings, &named)?)
    } else {
        Changes::Tables(compare_tables(&mut readings, &named)?)
    };
    before.options().monitor.check()?;

    // What limits trust in a side is among the notes, but for the files that belong to no dispatch.
    let mut diagnostics: Vec<Diagnostic> = changes.all_notes().cloned().collect();
    diagnostics.extend([before, after].iter().flat_map(|capture| capture.traces().findings()).cloned());
    let gate = request.fail_above.map(|limit| Gate::new(&changes, limit));
    if gate.as_ref().is_some_and(Gate::is_undecided) {
        let undecided = Diagnostic::new(DiagnosticKind::Undecided, "the gate has no figure to judge a kernel by");
        diagnostics.push(undecided.see(&["fail-above"]));
    }
    Ok(Answer::new(Comparison { before: paths_text(before), after: paths_text(after), gate, changes }, diagnostics))
}

fn paths_text(capture: &Capture) -> String {
    capture.paths().iter().map(path_text).collect::<Vec<_>>().join(", ")
}

fn compares_traces(captures: [&Capture; 2], request: &DiffRequest) -> Result<bool, Error> {
    // Code objects without traces are a capture that failed, and its tables are not what was meant.
    let is_untraced = captures.iter().all(|capture| !capture.has_traces() && capture.trace_inputs().objects.is_empty());
    if request.tables || is_untraced {
        let context =
            if request.tables { "cannot compare tables" } else { "no thread traces to compare, and no tables" };
        for capture in captures {
            capture.check_tables().map_err(|error| error.within(context))?;
        }
        return Ok(false);
    }
    for capture in captures {
        if let Err(mut error) = capture.check_traces() {
            if captures.iter().all(|capture| capture.has_tables()) {
                error.message += ". Both sides have tables, which can be compared instead";
                error.options = &["tables"];
            }
            return Err(error);
        }
    }
    Ok(true)
}

fn compare_traces(readings: &mut [Reading<'_>; 2], named: &[[KernelName; 2]]) -> Result<TraceDiff, Error> {
    let dispatches = readings.each_mut().map(Reading::dispatches);
    let matcher = Arc::clone(&readings[0].matcher);
    matcher.check_dispatches([]).map_err(|error| error.within("neither side fits"))?;
    if let Some(side) = dispatches.iter().position(Vec::is_empty) {
        return Err(none_of_the_dispatches(side));
    }
    let before = sides::of_traces(&mut readings[0], &dispatches[0])?;
    let after = sides::of_traces(&mut readings[1], &dispatches[1])?;
    TraceDiff::new([before, after], named).map_err(|error| narrowed(error, &matcher))
}

fn compare_tables(readings: &mut [Reading<'_>; 2], named: &[[KernelName; 2]]) -> Result<TableDiff, Error> {
    let before = sides::of_tables(&mut readings[0])?;
    let after = sides::of_tables(&mut readings[1])?;
    let matcher = &readings[0].matcher;
    matcher.check_dispatches([]).map_err(|error| error.within("neither side fits"))?;
    TableDiff::new([&before, &after], named).map_err(|error| narrowed(error, matcher))
}

fn none_of_the_dispatches(side: usize) -> Error {
    let message =
        format!("the {} side has none of those dispatches; give the numbers of both sides, as in 5,7", SIDES[side]);
    Error::unfit(message).see(&["dispatch"])
}

/// Says that the selection may be why a side has nothing.
fn narrowed(error: Error, matcher: &Matcher) -> Error {
    match &matcher.selection().kernel {
        Some(text) => error.within(format_args!("among the kernels whose name contains {text:?}")),
        None if matcher.narrows_dispatches() => error.within("among the selected dispatches"),
        None => error,
    }
}
