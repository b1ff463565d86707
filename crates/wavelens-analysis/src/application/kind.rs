//! Whether an operation computes, communicates or copies.

use wavelens_core::activity::{Activity, Work};

/// In the names of RCCL's and NCCL's kernels, and of the all-reduce that vLLM, SGLang and AITER have of their own.
const COLLECTIVES: [&str; 3] = ["nccl", "rccl", "cross_device_reduce"];

/// Where operations overlap, the time goes to the first of these.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OperationKind {
    Compute,
    Collective,
    Copy,
}

impl OperationKind {
    pub fn of(work: &Work, more_collectives: &[String]) -> Self {
        if work.is_copy || work.name.starts_with("__amd_rocclr_copyBuffer") {
            return Self::Copy;
        }
        let name = work.name.to_lowercase();
        let is_collective = COLLECTIVES.iter().any(|part| name.contains(part))
            || more_collectives.iter().any(|part| name.contains(&part.to_lowercase()));
        if is_collective { Self::Collective } else { Self::Compute }
    }
}

/// Whether any kernel has `pattern` in its name.
pub(super) fn any_has(activity: &Activity, pattern: &str) -> bool {
    let pattern = pattern.to_lowercase();
    activity.works.iter().any(|work| !work.is_copy && work.name.to_lowercase().contains(&pattern))
}
