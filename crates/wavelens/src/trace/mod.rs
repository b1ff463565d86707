//! Thread-trace runs: raw traces with their code objects, viewer folders, and stats CSVs.
//!
//! A [`Run`] finds and pairs the files under some paths. Each [`Dispatch`] of it decodes to a [`Profile`], its traces
//! in parallel on the current rayon pool.

mod code;
mod decode;
mod dispatch;
mod markerless;
mod markers;
mod options;
mod profile;
mod run;
mod saved;

#[doc(hidden)]
pub use code::{Code, Reader};
#[doc(hidden)]
pub use decode::{Decoded, Engine};
pub use dispatch::Dispatch;
#[doc(hidden)]
pub use markers::{add_funcmaps, add_marker_tables};
pub use options::{Isa, LoadAddress, Options};
pub use profile::{Kernel, Profile};
pub use run::{Error, Run};
pub use wavelens_analysis::tally::WaveCounts;
pub use wavelens_analysis::trust::{Finding, FindingKind};
pub use wavelens_listing::{Counts, Listing, Row};
pub use wavelens_sqtt::{Generation, Load, Pc, Rules};
