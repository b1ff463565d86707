//! Counters that are zero throughout.

use std::sync::Arc;

use wavelens_core::words::{grouped, some_of};
use wavelens_core::{Diagnostic, DiagnosticKind};
use wavelens_gpu::cause_of_zeros;

use crate::model::{Agent, AgentKind};

/// The warning that `zero` of `all` counters are zero throughout, with the cause if one is known for these agents.
/// It names at most `most_named` of them.
pub fn zero_counters(zero: &[Arc<str>], all: usize, most_named: usize, agents: &[Agent]) -> Diagnostic {
    let names = some_of(zero, most_named);
    let message = format!("{} of {} counters are zero throughout: {names}", grouped(zero.len()), grouped(all));
    let warning = Diagnostic::new(DiagnosticKind::ZeroCounters, message);
    // Beside a larger GPU, the processor's own graphics rarely runs a kernel.
    let largest = agents.iter().filter(|agent| agent.kind == AgentKind::Gpu).max_by_key(|gpu| gpu.compute_units);
    match largest.and_then(|gpu| cause_of_zeros(&gpu.name, zero)) {
        Some(cause) => warning.advise(cause),
        None => warning,
    }
}
