//! Internal to wavelens: totals, checks, comparisons and explanations.
//!
//! Plain data in, plain data out: nothing here reads a file or knows of a terminal. What needs the waves is an
//! [`Analysis`], and learns what their instructions are from the dispatch's [`Program`].

mod analysis;
pub mod application;
mod background;
pub mod class;
pub mod counters;
pub mod diff;
pub mod explain;
pub mod hidden;
mod horizon;
pub mod markers;
pub mod metrics;
pub mod path;
pub mod placement;
mod program;
pub mod residency;
pub mod tally;
pub mod timeline;
pub mod trust;
pub mod verify;

pub use analysis::{Analysis, DispatchInfo, Driver, TraceInfo};
pub use program::{CodeSource, Program, TypedInstruction};
