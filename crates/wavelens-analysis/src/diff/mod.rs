//! What changed between two runs, and which of several is best.
//!
//! A [`Side`] holds the traces and the timed calls of one capture. [`TraceDiff`] compares two across a recompile,
//! [`TableDiff`] by the time and counters of their kernels, and [`rank`] puts any number in order. All three come to a
//! [`Verdict`] in the same way. [`exact`] compares two listings address by address. Wherever two of something are
//! given, the first is *before*.

mod align;
mod change;
mod estimate;
mod evidence;
pub mod exact;
mod kernel;
mod method;
mod names;
mod pairing;
mod pairs;
mod path;
pub mod rank;
mod remarks;
mod side;
mod tables;
mod timings;
mod traced;
mod traces;
mod verdict;

pub use align::Status;
pub(crate) use align::named_vgprs;
pub use change::{Change, Noise, SampleUnit};
pub use estimate::Statistic;
pub use evidence::{Figure, GpuModel};
pub use kernel::{Build, ClassChange, Instruction, KernelDiff, Row, StatusCounts};
pub use pairs::Unpaired;
pub use path::{KindChange, KindShare, PathChange, PathProfile};
pub use side::Side;
pub use tables::{Addition, CounterChange, KernelTimes, TableDiff};
pub use timings::{Call, Grid, RunCalls, StatedCalls};
pub use traced::{Facts, TraceSide};
pub use traces::TraceDiff;
pub use verdict::{Conclusion, Doubt, Judgement, Verdict};
use wavelens_core::Error;

/// What messages call the two sides.
pub const SIDES: [&str; 2] = ["before", "after"];

/// The error that a side has nothing to compare. `what` follows "has".
pub fn empty_side(side: &str, what: &str) -> Error {
    Error::unfit(format_args!("the {side} side has {what}"))
}

/// Both values, if neither is missing.
fn both<T>(values: [Option<T>; 2]) -> Option<[T; 2]> {
    let [before, after] = values;
    Some([before?, after?])
}
