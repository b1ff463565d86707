//! Thread-trace runs: raw traces with their code objects, viewer folders, and stats CSVs.
//!
//! A [`Run`] is the traced part of a [`Capture`](crate::Capture). Each [`Dispatch`] of it decodes to a [`Profile`], its
//! traces in parallel on the current rayon pool.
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

mod bundled;
mod code;
mod copies;
mod decode;
pub(crate) mod discover;
mod dispatch;
mod funcmaps;
mod kernels;
mod markerless;
mod process;
mod profile;
mod replay;
mod run;

pub(crate) use code::Code;
pub use decode::Decoded;
pub(crate) use decode::EngineSink;
pub use dispatch::{Dispatch, Gpu};
pub use kernels::TracedKernel;
pub use profile::Profile;
pub use run::Run;
pub use wavelens_analysis::tally::WaveCounts;
pub use wavelens_core::{Counts, Error, Listing, Row};
pub use wavelens_sqtt::{Generation, Load, Pc, Rules, UnknownRules};

pub use crate::options::{Isa, LoadAddress, Options};
