//! `wavelens diff`, on generated runs and on real ones where they are at hand.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod edits;
mod exact;
mod real;
mod support;
mod tables;
mod traces;
