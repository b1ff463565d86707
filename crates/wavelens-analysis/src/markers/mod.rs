//! Markers: the words that an instrumented kernel writes with `s_ttracedata`, and the scopes that they open and close.
//!
//! A code object's [`Funcmap`] names them. [`Scopes`] is the sink that follows them, slot by slot, and gives
//! [`MarkerTotals`]; [`unpack_clocks`] only undoes the clock packing of gfx12, for writers of the records themselves.
//! Code without a table may write any values, so its words are only counted.

mod funcmap;
mod ledger;
mod scopes;
#[cfg(test)]
mod tests;
mod totals;
mod words;

pub use funcmap::{Funcmap, Marker, MarkerKind, Packing};
pub use ledger::{Mark, Observer};
pub use scopes::Scopes;
pub use totals::{MarkerTotal, MarkerTotals};
pub use words::{Slot, unpack_clocks};
