//! What changed between two runs.
//!
//! [`TraceDiff`] compares thread traces across a recompile, [`TableDiff`] the time and counters of kernels, and
//! [`exact`] two listings address by address. Wherever two of something are given, the first is *before*.

mod align;
mod change;
pub mod exact;
mod kernel;
mod pairing;
mod remarks;
mod side;
mod tables;
mod traces;

pub use align::Status;
pub use change::{Change, Noise, Samples};
pub use kernel::{Build, ClassChange, Figure, Instruction, KernelDiff, Row, StatusCounts, Verdict};
pub use pairing::empty_side;
pub use side::{Facts, TraceSide};
pub use tables::{Calls, CounterChange, KernelTimes, TableDiff, TableSide};
pub use traces::TraceDiff;

/// What messages call the two sides.
pub const SIDES: [&str; 2] = ["before", "after"];
