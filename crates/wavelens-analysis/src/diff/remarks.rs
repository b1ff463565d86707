//! The notes on a pair of traced kernels.

use std::collections::BTreeSet;

use wavelens_core::{Diagnostic, DiagnosticKind, Trust};

use super::side::Kernel;
use super::{Build, Change, Figure, Row, SIDES, Status, Verdict};

/// What the captures themselves call for.
pub(super) fn on_captures(kernels: [&Kernel; 2], with_idle: bool) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for (kernel, side) in kernels.into_iter().zip(SIDES) {
        // The dispatches of a run mostly share their faults, so each kind is told by its first case.
        let mut told = BTreeSet::new();
        for facts in kernel.facts().chain(&kernel.empty) {
            let new = facts
                .findings
                .iter()
                .filter(|found| found.impact.trust() == Trust::Incomplete && told.insert(found.kind));
            let note = Diagnostic::new(DiagnosticKind::Incomplete, format!("the {side} side is incomplete"));
            notes.extend(new.map(|finding| note.clone().quoting(format_args!("{}: {finding}", facts.dispatch))));
        }
        if !kernel.empty.is_empty() {
            let (empty, all) = (kernel.empty.len(), kernel.empty.len() + kernel.samples.len());
            let message = format!("left out {empty} of {all} dispatches {side}, with no executed instruction");
            notes.push(Diagnostic::new(DiagnosticKind::EmptyDispatches, message));
        }
    }
    if !with_idle {
        let message = "a listing in the earliest format has no idle time, so cost is latency alone on both sides";
        notes.push(Diagnostic::new(DiagnosticKind::NoIdle, message));
    }
    notes
}

fn different_gpus([before, after]: [&Build; 2]) -> Option<Diagnostic> {
    let families = before.generation.zip(after.generation).map(|(before, after)| [before.name(), after.name()]);
    let processors = before.processor.as_deref().zip(after.processor.as_deref()).map(<[_; 2]>::from);
    [(families, "different GPU families, whose cycles do not compare"), (processors, "different GPUs")]
        .into_iter()
        .find_map(|(names, message)| {
            let [before, after] = names.filter(|[before, after]| before != after)?;
            Some(
                Diagnostic::new(DiagnosticKind::DifferentGpus, message)
                    .quoting(format_args!("{before} before, {after} after")),
            )
        })
}

/// What the results call for.
pub(super) fn on_figures(
    builds: [&Build; 2],
    verdict: &Verdict,
    cost_per_wave: &Change,
    rows: &[Row],
) -> Vec<Diagnostic> {
    let disagree = verdict.figure == Figure::Span && verdict.cycles.change * cost_per_wave.change < 0.0;
    let message = "the span and the cost per wave disagree. Go by the span: the cost per wave depends on which \
                   workgroups the traced unit got";
    let disagreement = disagree.then(|| Diagnostic::new(DiagnosticKind::Disagreement, message));
    [different_gpus(builds), unrelated(rows), different_work(builds), disagreement].into_iter().flatten().collect()
}

fn unrelated(rows: &[Row]) -> Option<Diagnostic> {
    // Only what ran, since padding is alike in all kernels.
    let size = |row: &Row| [&row.before, &row.after].into_iter().flatten().filter(|side| side.executions > 0).count();
    // Any two kernels share the commonest instructions, so those that moved prove nothing.
    let matched: usize = rows.iter().filter(|row| row.status == Status::Matched).map(size).sum();
    let is_alike = 2 * matched >= rows.iter().map(size).sum();
    let message = "the kernels are unrelated, or one was rewritten: most of their instructions do not line up";
    (!is_alike).then(|| Diagnostic::new(DiagnosticKind::Unrelated, message))
}

fn different_work(builds: [&Build; 2]) -> Option<Diagnostic> {
    /// Engines get slightly different shares of a grid, and a few waves may leave early.
    const TOLERATED_PERCENT: f64 = 2.0;
    let measures = [
        ("workgroup size", builds.map(|build| build.workgroup_size.map(|threads| threads as f64))),
        ("waves launched per engine", builds.map(|build| build.launches_per_engine)),
        ("matrix cycles per wave", builds.map(|build| build.matrix_cycles_per_wave)),
    ];
    let differing = measures.into_iter().filter_map(|(name, values)| {
        let Change { before, after, change, .. } = Change::if_known(values)?;
        (100.0 * change.abs() > TOLERATED_PERCENT * before).then(|| format!("{name} {before:.0} -> {after:.0}"))
    });
    let differing = Some(differing.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())?;
    Some(Diagnostic::new(DiagnosticKind::DifferentWork, format!("a wave no longer does the same work ({differing})")))
}
