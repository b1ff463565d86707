//! Internal to wavelens: every rocprof table format, read into one model.
//!
//! Files are told by content and columns by name. Records are pushed to a visitor and never collected, so memory
//! follows the number of distinct kernels and not the size of a file. A damaged row is data: it is counted and
//! reported as a [`Diagnostic`](wavelens_core::Diagnostic), and only a file that cannot be read at all is an [`Error`](wavelens_core::Error).
//!
//! ```
//! use wavelens_tables::{Record, read_bytes};
//!
//! let trace = "Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nKERNEL_DISPATCH,\"add(int*, int)\",100,350\n";
//! let mut times = Vec::new();
//! read_bytes(trace.as_bytes(), |record| {
//!     if let Record::Dispatch(dispatch) = record {
//!         times.extend(dispatch.time.map(|time| time.duration_ns()));
//!     }
//! })?;
//! assert_eq!(times, [250]);
//! # Ok::<(), wavelens_core::Error>(())
//! ```

mod activity;
pub mod check;
mod copies;
pub mod delimited;
mod diagnostics;
mod find;
pub mod grid;
mod group;
mod halt;
mod identify;
pub mod machine;
mod model;
mod package;
mod read;
mod run;
mod stream;
pub mod totals;
mod traced;
mod workload;

pub use activity::{RunActivity, activity, narrowed};
pub use find::{Survey, Tables};
pub use model::*;
pub use read::read_bytes;
pub use run::Run;
pub use traced::{ListedResources, TracedRun};
