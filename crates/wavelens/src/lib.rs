//! Decode, verify, compare and explain AMD GPU thread traces and rocprof tables.
//!
//! [`trace`] opens thread-trace runs, [`tables`] the CSV, JSON and SQLite output of every rocprof generation, and
//! [`code`] code objects. None of them needs ROCm, LLVM or a GPU. What is documented here keeps working in later
//! releases; what is hidden from the documentation serves the `wavelens` command and may change.
//!
//! ```no_run
//! use wavelens::trace::{Options, Run};
//!
//! for dispatch in Run::open(&["att_output"], Options::default())?.dispatches() {
//!     let profile = dispatch.profile()?;
//!     if let Some(row) = profile.listing.instructions().max_by_key(|row| row.counts.cost()) {
//!         println!("{}: {} cycles at {}", dispatch.name(), row.counts.cost(), row.text);
//!     }
//! }
//! # Ok::<(), wavelens::trace::Error>(())
//! ```

pub mod code;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod explain;
pub mod tables;
pub mod trace;
