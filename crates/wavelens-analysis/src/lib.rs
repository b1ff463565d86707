//! Internal to wavelens: totals, checks, comparisons and explanations.
//!
//! Plain data in, plain data out: nothing here reads a file or knows of a terminal. What needs the waves is a
//! [`wavelens_sqtt::Sink`] for one trace, and the sinks of a dispatch are merged afterwards.

pub mod class;
pub mod diff;
pub mod explain;
pub mod hidden;
pub mod markers;
pub mod matrix;
pub mod placement;
pub mod tally;
pub mod timeline;
pub mod trust;
pub mod verify;
