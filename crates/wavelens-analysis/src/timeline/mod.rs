//! What happened when, summarised so that a trace of any length fits a picture.
//!
//! Each part takes the records of one trace, whose times mean nothing in another until a [`Clock`] converts them.

mod clock;
#[cfg(test)]
mod tests;
mod waves;

pub use clock::{Clock, Readings};
pub use waves::{Activity, Piece, Strip, Strips};
