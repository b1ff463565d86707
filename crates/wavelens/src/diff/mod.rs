//! What changed between two runs, and did it get worse?
//!
//! [`compare`] pairs kernels across a recompile, and gives each a [`Verdict`]. [`exact::compare`] holds counts
//! against each other address by address. Wherever two of something are given, the first is *before*.

pub mod exact;
mod gate;
pub(crate) mod sides;
pub(crate) mod text;

use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use wavelens_analysis::diff::SIDES;
pub use wavelens_analysis::diff::{
    Addition, Build, Change, ClassChange, Conclusion, CounterChange, Doubt, Figure, Grid, Instruction, Judgement,
    KernelDiff, KernelTimes, KindChange, Noise, PathChange, Row, SampleUnit, Statistic, Status, StatusCounts,
    TableDiff, TraceDiff, Unpaired, Verdict,
};
use wavelens_core::Matcher;
use wavelens_core::paths::path_text;

pub use self::gate::{Gate, Obstacle};
use crate::metrics::{self, KernelChanges};
use crate::reading::Reading;
use crate::{Answer, Capture, Diagnostic, DiagnosticKind, Error, Impact, KernelName, Selection};

/// What to ask of [`compare`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DiffRequest {
    /// What to compare. Its dispatches are those of both sides.
    pub selection: Selection,
    /// Kernels to pair whatever their names. With any, no others are compared.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    /// The limits and metrics of the paired kernels that have counters on both sides.
    pub metrics: Vec<KernelChanges>,
}

/// What changed, by the evidence that was compared.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Changes {
    /// By thread traces or their counts, and the timed calls beside them.
    Traces(TraceDiff),
    /// By the times and counters of tables.
    Tables(TableDiff),
}

/// What the pairs of both kinds have.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PairVerdict<'a> {
    pub kernels: [&'a str; 2],
    pub grids: [Option<Grid>; 2],
    pub calls: Option<Change>,
    pub verdict: &'a Verdict,
    pub is_background: bool,
    pub notes: &'a [Diagnostic],
}

impl<'a> PairVerdict<'a> {
    fn of_traces(pair: &'a KernelDiff) -> Self {
        Self {
            kernels: [&pair.before.kernel, &pair.after.kernel],
            grids: [pair.before.grid, pair.after.grid],
            calls: None,
            verdict: &pair.verdict,
            is_background: pair.background,
            notes: &pair.notes,
        }
    }

    fn of_tables(pair: &'a KernelTimes) -> Self {
        Self {
            kernels: [&pair.before, &pair.after],
            grids: pair.grids,
            calls: Some(pair.calls),
            verdict: &pair.verdict,
            is_background: pair.background,
            notes: &pair.notes,
        }
    }
}

impl Changes {
    pub(crate) fn verdicts(&self) -> Vec<PairVerdict<'_>> {
        match self {
            Self::Traces(diff) => diff.pairs.iter().map(PairVerdict::of_traces).collect(),
            Self::Tables(diff) => diff.pairs.iter().map(PairVerdict::of_tables).collect(),
        }
    }

    /// The notes that belong to no pair.
    fn notes(&self) -> &[Diagnostic] {
        match self {
            Self::Traces(diff) => &diff.notes,
            Self::Tables(diff) => &diff.notes,
        }
    }

    fn unpaired(&self) -> &[Unpaired] {
        match self {
            Self::Traces(diff) => &diff.unpaired,
            Self::Tables(diff) => &diff.unpaired,
        }
    }

    /// The notes on the whole and then those on each pair.
    pub(crate) fn all_notes(&self) -> impl Iterator<Item = &Diagnostic> {
        self.notes().iter().chain(self.verdicts().into_iter().flat_map(|pair| pair.notes))
    }
}

impl DiffRequest {
    /// Only tables have phases.
    fn asks_for_tables(&self) -> bool {
        self.tables || self.selection.has_phase()
    }
}

/// Compares two captures: their traces and timed calls if both have traces, and else their tables.
pub fn compare(before: &Capture, after: &Capture, request: &DiffRequest) -> Result<Answer<Comparison>, Error> {
    let matcher = Arc::new(Matcher::new(&request.selection));
    let mut readings = [before, after].map(|capture| Reading::new(capture, Arc::clone(&matcher)));
    let named: Vec<[KernelName; 2]> = request.pairs.iter().map(|pair| pair.0.clone()).collect();
    let changes = if compares_traces([before, after], request)? {
        Changes::Traces(compare_traces(&mut readings, &named)?)
    } else {
        Changes::Tables(compare_tables(&mut readings, &named, request.asks_for_tables())?)
    };
    let pairs = changes.verdicts().into_iter().map(|pair| pair.kernels);
    let metrics = metrics::changes::compare([before, after], &matcher, pairs);
    before.options().monitor.check()?;

    // What limits trust in a side is among the notes, but for the files that belong to no dispatch.
    let mut diagnostics: Vec<Diagnostic> = changes.all_notes().cloned().collect();
    diagnostics.extend([before, after].iter().flat_map(|capture| capture.traces().findings()).cloned());
    let gate = request.fail_above.map(|limit| Gate::new(&changes, limit));
    if gate.as_ref().is_some_and(Gate::is_undecided) {
        let undecided =
            Diagnostic::new(DiagnosticKind::Undecided, "the evidence cannot tell whether the gate is passed");
        diagnostics.push(undecided.see(&["fail-above"]));
    }
    let comparison = Comparison { before: paths_text(before), after: paths_text(after), gate, changes, metrics };
    Ok(Answer::new(comparison, diagnostics))
}

fn paths_text(capture: &Capture) -> String {
    capture.paths().iter().map(path_text).collect::<Vec<_>>().join(", ")
}

/// Whether a capture was meant to have traces. One that has code objects and no trace has failed.
fn was_traced(capture: &Capture) -> bool {
    capture.has_traces() || !capture.trace_inputs().objects.is_empty()
}

fn compares_traces(captures: [&Capture; 2], request: &DiffRequest) -> Result<bool, Error> {
    if request.asks_for_tables() || !captures.into_iter().any(was_traced) {
        let context = if request.asks_for_tables() {
            "cannot compare tables"
        } else {
            "no thread traces to compare, and no tables"
        };
        for capture in captures {
            capture.check_tables().map_err(|error| error.within(context))?;
        }
        return Ok(false);
    }
    match captures[0].check_traces().and_then(|()| captures[1].check_traces()) {
        Ok(()) => Ok(true),
        Err(_) if captures.iter().all(|capture| capture.has_tables()) => Ok(false),
        Err(error) => Err(error),
    }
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
    let before = sides::with_calls(before, &mut readings[0])?;
    let after = sides::with_calls(after, &mut readings[1])?;
    TraceDiff::new([before, after], named).map_err(|error| narrowed(error, &matcher))
}

/// Unless the tables `are_chosen`, traces beside them are missing on a side.
pub(crate) fn compare_tables(
    readings: &mut [Reading<'_>; 2],
    named: &[[KernelName; 2]],
    are_chosen: bool,
) -> Result<TableDiff, Error> {
    let mut sides = [sides::of_tables(&mut readings[0])?, sides::of_tables(&mut readings[1])?];
    let captures = readings.each_ref().map(|reading| reading.capture);
    for (side, capture) in sides.iter_mut().zip(captures) {
        side.has_unused_traces = !are_chosen && was_traced(capture);
    }
    let lacks_traces = sides.iter().any(|side| side.has_unused_traces);
    for reading in &*readings {
        reading.matcher.check_dispatches([]).map_err(|error| error.within("neither side fits"))?;
    }
    let mut diff = TableDiff::new(sides, named).map_err(|error| narrowed(error, &readings[1].matcher))?;
    for (capture, side) in captures.into_iter().zip(SIDES) {
        if lacks_traces && !capture.has_traces() {
            let message = format!("the {side} side has no thread trace, so only the tables are compared");
            diff.notes.push(Diagnostic::new(DiagnosticKind::MissingTrace, message).with_impact(Impact::None));
        }
    }
    Ok(diff)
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
        None => match matcher.selection().phase_text() {
            Some(phase) => error.within(format_args!("among the kernels {phase}")),
            None => error,
        },
    }
}
