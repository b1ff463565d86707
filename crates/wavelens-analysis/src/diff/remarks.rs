//! The notes beside a verdict.

use std::collections::BTreeSet;

use wavelens_core::{Diagnostic, DiagnosticKind};

use super::evidence::{self, Evidence};
use super::{Build, Change, Conclusion, Figure, KernelDiff, Row, SIDES, Side, Status, Verdict, both};

/// Engines get slightly different shares of a grid, and a few waves may leave early.
const TOLERATED_WORK_PERCENT: f64 = 2.0;
/// A trace whose figure moved by less does not contradict timed calls that show no change.
const CONTRADICTING_PERCENT: f64 = 3.0;

/// What was wrong with the tables.
pub(super) fn on_tables(sides: &[Side; 2]) -> Vec<Diagnostic> {
    sides.iter().zip(SIDES).flat_map(|(side, name)| on_tables_of(side, &format!("the {name} side"))).collect()
}

/// What was wrong with the tables of one side, which messages call `name`.
pub(super) fn on_tables_of(side: &Side, name: &str) -> Vec<Diagnostic> {
    let unread = Diagnostic::new(DiagnosticKind::Unmeasured, format!("a run of {name} cannot be read"));
    let incomplete = Diagnostic::new(DiagnosticKind::Incomplete, format!("on {name}"));
    let of_runs = side.run_errors.iter().map(|error| unread.clone().quoting(error));
    of_runs.chain(side.findings.iter().map(|finding| incomplete.clone().quoting(finding))).collect()
}

/// What differs between the sides besides the kernel's code, or that the code does not.
pub(super) fn on_verdict(verdict: &Verdict, sides: [&Evidence<'_>; 2]) -> Vec<Diagnostic> {
    let mut notes = Vec::from_iter(evidence::different_gpus(sides, SIDES));
    notes.extend(different_grids(verdict, sides));
    if verdict.same_code {
        let causes = if verdict.different_grids { "the launch's, the machine's" } else { "the machine's" };
        let message = format!("the same code ran on both sides, so any change is {causes} or the data's");
        notes.push(Diagnostic::new(DiagnosticKind::SameCode, message));
    }
    notes
}

pub(super) fn different_grids(verdict: &Verdict, sides: [&Evidence<'_>; 2]) -> Option<Diagnostic> {
    if !verdict.different_grids {
        return None;
    }
    let note = Diagnostic::new(DiagnosticKind::DifferentGrids, "the grid differs, so the work may differ too");
    Some(match both(sides.map(Evidence::grid)) {
        Some([before, after]) => note.quoting(format_args!("{before} -> {after} work-items")),
        None => note,
    })
}

/// What the traces themselves call for.
pub(super) fn on_captures(sides: [&Evidence<'_>; 2], with_idle: bool) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for (evidence, side) in sides.into_iter().zip(SIDES) {
        let Some(build) = evidence.build else { continue };
        let empty = &evidence.kernel.empty;
        let incomplete = Diagnostic::new(DiagnosticKind::Incomplete, format!("the {side} side is incomplete"));
        // The dispatches of a run mostly share their faults, so each kind is told by its first case.
        let mut kinds = BTreeSet::new();
        for facts in build.facts() {
            for finding in &facts.findings {
                if finding.impact.is_alarming() && kinds.insert(finding.kind) {
                    notes.push(incomplete.clone().quoting(format_args!("{}: {finding}", facts.dispatch)));
                }
            }
        }
        if let Some(first) = empty.first() {
            let all = empty.len() + build.samples.len();
            let message = format!("left out {} of {all} dispatches {side}, with no executed instruction", empty.len());
            let note = Diagnostic::new(DiagnosticKind::EmptyDispatches, message);
            notes.push(match first.findings.first() {
                Some(cause) => note.quoting(format_args!("{}: {}", first.dispatch, cause.message)),
                None => note,
            });
        }
    }
    if !with_idle {
        let message = "a listing in the earliest format has no idle time, so cost is latency alone on both sides";
        notes.push(Diagnostic::new(DiagnosticKind::NoIdle, message));
    }
    notes
}

/// What the results call for.
pub(super) fn on_figures(diff: &KernelDiff, rows: &[Row]) -> Vec<Diagnostic> {
    let work = different_work([&diff.before, &diff.after]);
    [unrelated(rows), work, trace_against_calls(diff), cost_against_span(diff)].into_iter().flatten().collect()
}

fn trace_against_calls(diff: &KernelDiff) -> Option<Diagnostic> {
    let trace = diff.trace_verdict?;
    let percent = trace.percent()?;
    let disagrees = match diff.verdict.outcome {
        Conclusion::Faster => percent > 0.0,
        Conclusion::Slower => percent < 0.0,
        Conclusion::Same => percent.abs() > CONTRADICTING_PERCENT,
        Conclusion::Unknown => false,
    };
    let message = format!(
        "the trace disagrees with the timed calls: its {} changed by {percent:+.1}%. Go by the calls: a traced \
         dispatch is usually the cold first launch",
        trace.figure.name()
    );
    disagrees.then(|| Diagnostic::new(DiagnosticKind::Disagreement, message))
}

fn cost_against_span(diff: &KernelDiff) -> Option<Diagnostic> {
    let disagrees =
        diff.verdict.figure == Figure::Span && diff.verdict.change?.change * diff.cost_per_wave?.change < 0.0;
    let message = "the span and the cost per wave disagree. Go by the span: the cost per wave depends on which \
                   workgroups the traced unit got";
    disagrees.then(|| Diagnostic::new(DiagnosticKind::Disagreement, message))
}

/// On how many sides a row ran. Padding is alike in all kernels, so what did not run does not count.
fn executed_sides(row: &Row) -> usize {
    [&row.before, &row.after].into_iter().flatten().filter(|side| side.executions > 0).count()
}

fn unrelated(rows: &[Row]) -> Option<Diagnostic> {
    // Any two kernels share the commonest instructions, so those that moved prove nothing.
    let matched: usize = rows.iter().filter(|row| row.status == Status::Matched).map(executed_sides).sum();
    let is_alike = 2 * matched >= rows.iter().map(executed_sides).sum();
    let message = "the kernels are unrelated, or one was rewritten: most of their instructions do not line up";
    (!is_alike).then(|| Diagnostic::new(DiagnosticKind::Unrelated, message))
}

fn different_work(builds: [&Build; 2]) -> Option<Diagnostic> {
    let measures = [
        ("workgroup size", builds.map(|build| build.workgroup_size.map(|threads| threads as f64))),
        ("waves launched per engine", builds.map(|build| build.launches_per_engine)),
        ("matrix cycles per wave", builds.map(|build| build.matrix_cycles_per_wave)),
    ];
    let mut differing = Vec::new();
    for (name, values) in measures {
        if let Some(Change { before, after, change, .. }) = Change::if_known(values)
            && 100.0 * change.abs() > TOLERATED_WORK_PERCENT * before
        {
            differing.push(format!("{name} {before:.0} -> {after:.0}"));
        }
    }
    if differing.is_empty() {
        return None;
    }
    let message = format!("a wave no longer does the same work ({})", differing.join(", "));
    Some(Diagnostic::new(DiagnosticKind::DifferentWork, message))
}
