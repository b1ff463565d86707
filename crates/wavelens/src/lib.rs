//! Decode, verify, compare and explain AMD GPU thread traces and rocprof tables, with no ROCm, LLVM or GPU.
//!
//! A [`Capture`] is what a profiler wrote. [`Capture::select`] narrows it, and each request of the result gives an
//! [`Answer`]: a plain struct, with the [`Diagnostic`]s that say how far to trust it. Every command of the `wavelens`
//! program is one such request, and its `--json` is the answer, serialized.
//!
//! ```no_run
//! use wavelens::explain::ExplainRequest;
//! use wavelens::{Capture, Options, Selection};
//!
//! let capture = Capture::open(&["att_output"], &Options::default())?;
//! let mut selection = Selection::default();
//! selection.kernel = Some("gemm".to_owned());
//! let answer = capture.select(&selection).explain(&ExplainRequest::default())?;
//! println!("trust: {:?}", answer.trust());
//! for bottleneck in &answer.value.explanation.bottlenecks {
//!     println!("{} cycles: {}", bottleneck.cycles, bottleneck.message);
//! }
//! # Ok::<(), wavelens::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Ask what a command asks | The methods of [`Selected`], and the module of the command's name |
//! | Write an analysis of waves and instructions | [`analysis`] |
//! | Take dispatches, tables or code objects apart | [`trace`], [`tables`], [`code`] |
//!
//! The library never prints or exits. Work runs on the current rayon pool, and a [`Monitor`] follows and stops it.
//!
//! # Features
//!
//! `cli`, the default, builds the program and turns on the others: `sqlite` reads databases, `parquet` writes
//! Parquet, and `demo` simulates a run.

pub mod analysis;
mod answer;
mod brief;
mod capture;
pub mod check;
pub mod code;
pub mod columns;
pub mod counters;
pub mod decode;
#[cfg(feature = "demo")]
pub mod demo;
mod destination;
pub mod diff;
pub mod disasm;
pub mod explain;
pub mod export;
mod json;
pub mod kernels;
pub mod metrics;
mod options;
pub mod rank;
mod reading;
pub mod report;
mod schedule;
pub mod schema;
mod sources;
pub mod summary;
pub mod tables;
pub mod text;
pub mod timeline;
pub mod trace;
pub mod verify;

pub use answer::{Answer, Outcome, Status};
pub use brief::{Abridgement, BRIEF_LIMIT, EntryFilter};
pub use capture::{Capture, Selected};
pub use json::SCHEMA;
pub use options::{Isa, LoadAddress, Options};
pub use sources::{SourceAccess, SourceMap};
pub use wavelens_core::disk::{confine_to, may_read};
pub use wavelens_core::{
    Diagnostic, DiagnosticKind, Error, ErrorKind, Impact, Input, InputReader, Monitor, Progress, Role, Selection,
    Severity, Trust, remove_unpacked,
};
pub use wavelens_isa::KernelName;
