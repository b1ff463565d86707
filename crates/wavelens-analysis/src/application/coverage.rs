//! What a run's files do not show, and so what cannot be concluded from them.

use wavelens_core::activity::Activity;
use wavelens_core::words::{counted, percent};
use wavelens_core::{Diagnostic, DiagnosticKind, Severity};

use super::gaps::CallKind;
use super::{Context, GpuBreakdown};

/// Up to one operation in this many may be absent before the gaps are doubted.
const TOLERATED_ABSENCE: u64 = 100;

/// Why a run's gaps may not be the application's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Doubts {
    /// What ran the kernels one at a time.
    pub serialised_by: Option<&'static str>,
    /// Whether operations ran that it does not have.
    pub lacks_operations: bool,
    /// How many launches have no kernel.
    pub lost_kernels: u64,
}

impl Doubts {
    pub fn of(activity: &Activity, lost_kernels: u64, is_thread_traced: bool) -> Self {
        let coverage = activity.coverage;
        let present: u64 = activity.gpus.iter().map(|gpu| gpu.operations.len() as u64).sum();
        let absent = coverage.missing.saturating_add(coverage.unplaced).max(lost_kernels);
        let serialised_by = match (coverage.has_counters, is_thread_traced) {
            (true, _) => Some("counter collection"),
            (false, true) => Some("the thread trace"),
            (false, false) => None,
        };
        Self { serialised_by, lost_kernels, lacks_operations: coverage.is_cut || absent > present / TOLERATED_ABSENCE }
    }
}

pub(super) fn notes(context: &Context, doubts: Doubts, gpus: &[GpuBreakdown]) -> Vec<Diagnostic> {
    let Some(busiest) = gpus.iter().max_by_key(|gpu| gpu.split.busy_ns) else { return Vec::new() };
    let activity = context.activity;
    let mut notes = Vec::new();
    if let Some(cause) = doubts.serialised_by {
        let message = format!(
            "{cause} runs kernels one at a time and pauses between them, so idle time and overlap are not the \
             application's"
        );
        notes.push(Diagnostic::new(DiagnosticKind::Serialised, message).advise("capture with --runtime-trace alone"));
    } else {
        notes.extend(of_launches(activity));
        notes.extend(of_copies(activity));
        notes.extend(of_start_up(busiest).filter(|_| !doubts.lacks_operations));
    }
    notes.extend(of_absent_operations(activity, doubts));
    notes.into_iter().map(|note| note.at(context.run, None)).collect()
}

fn of_absent_operations(activity: &Activity, doubts: Doubts) -> Option<Diagnostic> {
    let coverage = activity.coverage;
    let mut parts = Vec::new();
    if coverage.missing > 0 {
        parts.push(format!("the ids skip {}, as when kernels are filtered", counted(coverage.missing, "dispatch")));
    }
    if coverage.unplaced > 0 {
        parts.push(format!("there is no time or no GPU for {}", counted(coverage.unplaced, "operation")));
    }
    if parts.is_empty() && doubts.lost_kernels > 0 {
        parts.push(format!("there is no kernel for {}", counted(doubts.lost_kernels, "launch")));
    }
    if coverage.is_cut {
        parts.push("the file is cut short".to_owned());
    }
    if parts.is_empty() {
        return None;
    }
    let message = format!("{}; what is missing looks like idle time", parts.join(", and "));
    let severity = if doubts.lacks_operations { Severity::Warning } else { Severity::Note };
    Some(Diagnostic::new(DiagnosticKind::AbsentOperations, message).with_severity(severity))
}

fn of_launches(activity: &Activity) -> Option<Diagnostic> {
    let host = &activity.host;
    if host.has_launches {
        let selected = activity.operations().filter(|operation| operation.is_selected());
        let untraced = selected.filter(|operation| host.launch(operation.launcher).is_none()).count();
        let message = format!(
            "no launch was traced for {}, so no range has them and the gaps before them have no cause",
            counted(untraced, "operation")
        );
        return (untraced > 0).then(|| Diagnostic::new(DiagnosticKind::Untraced, message));
    }
    let mut message = "no launches were traced, so gaps have no cause".to_owned();
    if !host.ranges.all().is_empty() {
        message += ", and operations go to ranges by when they started";
    }
    Some(Diagnostic::new(DiagnosticKind::Untraced, message).advise("rocprofv3 records them with --hip-runtime-trace"))
}

/// A run may have no copy records because it made no copies, which only its calls can show.
fn of_copies(activity: &Activity) -> Option<Diagnostic> {
    let host = &activity.host;
    let calls_for_copies = host.names.iter().any(|name| CallKind::of(name).is_copy());
    if activity.coverage.has_copies || (host.has_launches && !calls_for_copies) {
        return None;
    }
    let message = "no copies were traced, so those that are not kernels look like idle time";
    Some(Diagnostic::new(DiagnosticKind::Untraced, message).advise("rocprofv3 records them with --memory-copy-trace"))
}

/// A start that has most of the idle time and little of the work is likely to be start-up.
fn of_start_up(gpu: &GpuBreakdown) -> Option<Diagnostic> {
    let start = gpu.gaps.quiet_start;
    let end = start.end_of_start_up(&gpu.split)?;
    let message = format!(
        "{} of the idle time and only {} of the operations come before {end}",
        percent(start.idle, 1.0),
        percent(start.operations, 1.0),
    );
    Some(Diagnostic::new(DiagnosticKind::StartUp, message).advise("if that is start-up, begin there").see(&["from"]))
}
