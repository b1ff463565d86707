//! Internal to wavelens: the types that every layer shares.
//!
//! An [`Input`] is something to read, found by the one [`walk`] over files. A [`Selection`] says which part of it is
//! wanted. What stops a request is an [`Error`], and what only limits trust in its result is a [`Diagnostic`]. A
//! [`Listing`] is what AMD's formats hold and what the analyses start from.
//!
//! ```
//! use wavelens_core::{Diagnostic, DiagnosticKind, Trust};
//!
//! let cut = Diagnostic::new(DiagnosticKind::CutWaves, "3 of 8 waves were cut off by the end of the trace");
//! assert_eq!(Trust::of([&cut]), Trust::Incomplete);
//! ```

pub mod activity;
mod counts;
mod diagnostic;
pub mod disk;
mod error;
mod input;
mod listing;
mod monitor;
mod order;
mod packed;
mod parallel;
pub mod paths;
mod scratch;
mod selection;
pub mod staged;
pub mod statistics;
mod walk;
pub mod words;

pub use counts::{Counts, Totals};
pub use diagnostic::{Diagnostic, DiagnosticKind, Impact, Severity, Trust, condensed};
pub use error::{Error, ErrorKind};
pub use input::{Input, InputReader, Role};
pub use listing::{Listing, Row};
pub use monitor::{Monitor, Progress};
pub use order::{Order, real_key};
pub use parallel::side_by_side;
pub use scratch::remove_unpacked;
pub use selection::{Matcher, RecordFilter, Selection};
pub use walk::{Found, files_in, walk};
