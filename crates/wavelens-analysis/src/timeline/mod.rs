//! What happened when, summarised so that a trace of any length fits a picture.
//!
//! Each part takes the records of one trace, whose times mean nothing in another until a [`Clock`] converts them.

mod clock;
mod pipes;
mod rate;
#[cfg(test)]
mod tests;
mod waves;

pub use clock::{Clock, Readings};
pub(crate) use pipes::{LDS_BYTES, line_bytes, wave_bytes};
pub use pipes::{PipeUse, Pipes, counter_rates};
pub use rate::Rate;
pub use waves::{Activity, Execution, Piece, Strip, Strips};
