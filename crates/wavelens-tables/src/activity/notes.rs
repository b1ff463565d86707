//! What limits trust in which operations a range or a window has selected.

use wavelens_core::activity::{Activity, Events, Launcher, Operation, Phase, Span};
use wavelens_core::words::counted;
use wavelens_core::{Diagnostic, DiagnosticKind, Selection};

pub(super) fn of_phase(activity: &Activity, selection: &Selection, run: &str) -> Vec<Diagnostic> {
    let Some(phase) = activity.phase.as_ref().filter(|_| !activity.works.is_empty()) else { return Vec::new() };
    let mut notes = Vec::new();
    let unplaced = activity.coverage.unplaced;
    if unplaced > 0 && !phase.starts_in_window(None) {
        let message =
            format!("it has {} without a time or a GPU, which no window holds", counted(unplaced, "operation"));
        notes.push(Diagnostic::new(DiagnosticKind::UncertainPhase, message));
    }
    if let Some((instances, name)) = phase.instances().zip(selection.range.as_ref()) {
        if instances.all().is_empty() {
            let message = format!("this run has no range {name:?}, so nothing of it is selected");
            notes.push(Diagnostic::new(DiagnosticKind::UncertainPhase, message));
        } else {
            notes.extend(of_range(activity, phase, instances));
        }
    }
    notes.into_iter().map(|note| note.at(run, None)).collect()
}

fn of_range(activity: &Activity, phase: &Phase, instances: &Events) -> Option<Diagnostic> {
    let host = &activity.host;
    let open = Span::merged(instances.all().iter().map(|instance| instance.time).collect());
    let mut by_start = 0;
    let mut untraced = 0;
    let mut of_other_threads = 0;
    for operation in activity.operations().filter(|operation| phase.starts_in_window(Some(operation.time))) {
        let moment = host.launch_moment(operation.launcher, Some(operation.time));
        match moment {
            _ if operation.is_selected() => by_start += u64::from(has_no_launch(operation)),
            Some(moment) => of_other_threads += u64::from(is_within(&open, moment.at_ns)),
            None => untraced += u64::from(is_within(&open, operation.time.start_ns)),
        }
    }
    let mut parts = Vec::new();
    if by_start > 0 {
        parts.push(format!(
            "no launches were traced, so the range is given {} by when they started, which is wrong where the GPU \
             runs behind the host (rocprofv3 records launches with --hip-runtime-trace)",
            counted(by_start, "operation")
        ));
    }
    if of_other_threads > 0 {
        let operations = counted(of_other_threads, "operation");
        parts.push(format!("the range leaves out {operations} that other threads launched while it was open"));
    }
    if untraced > 0 {
        let operations = counted(untraced, "operation");
        parts.push(format!("the range leaves out {operations} that ran while it was open, with no traced launch"));
    }
    (!parts.is_empty()).then(|| Diagnostic::new(DiagnosticKind::UncertainPhase, parts.join("; ")))
}

fn has_no_launch(operation: &Operation) -> bool {
    matches!(operation.launcher, Launcher::Thread(_))
}

/// `pieces` are in order and apart.
fn is_within(pieces: &[Span], at_ns: u64) -> bool {
    pieces.get(pieces.partition_point(|piece| piece.end_ns <= at_ns)).is_some_and(|piece| piece.start_ns <= at_ns)
}
