//! The PC samples that a row can have after its counts.

use std::io::Read;

use serde::de::IgnoredAny;

/// Why a sampled wave did not issue, in the order of a row's counts, and as the profiler's tables spell it.
pub const STALL_REASONS: [&str; 10] = [
    "NONE",
    "NO_INSTRUCTION_AVAILABLE",
    "ALU_DEPENDENCY",
    "WAITCNT",
    "INTERNAL_INSTRUCTION",
    "BARRIER_WAIT",
    "ARBITER_NOT_WIN",
    "ARBITER_WIN_EX_STALL",
    "OTHER_WAIT",
    "SLEEP_WAIT",
];

/// How many cells a row without samples has at most.
const TRACE_CELLS: usize = 10;
/// The first row lies within this many bytes.
const HEAD_BYTES: u64 = 256 << 10;

/// The PC samples that fell on one instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SampleCounts {
    /// Those whose wave issued it.
    pub issued: u32,
    /// The others.
    pub stalled: u32,
    /// The stalled ones by [`STALL_REASONS`]. Only stochastic sampling tells.
    pub stall_reasons: Vec<u32>,
}

impl SampleCounts {
    /// All of them.
    pub fn total(&self) -> u64 {
        u64::from(self.issued) + u64::from(self.stalled)
    }
}

/// Whether the first row of a `code.json` has cells for PC samples. It reads no more than the beginning.
pub fn has_sample_cells(source: impl Read) -> bool {
    let mut head = Vec::new();
    if source.take(HEAD_BYTES).read_to_end(&mut head).is_err() {
        return false;
    }
    first_row(&String::from_utf8_lossy(&head)).is_some_and(|cells| cells.len() > TRACE_CELLS)
}

fn first_row(head: &str) -> Option<Vec<IgnoredAny>> {
    let (_, code) = head.split_once("\"code\"")?;
    let (_, rows) = code.split_once('[')?;
    serde_json::Deserializer::from_str(rows).into_iter().next()?.ok()
}
