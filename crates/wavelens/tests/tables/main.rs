//! The table commands and library, on generated runs and on real ones where they are at hand.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod agent_index;
mod bad_input;
mod check;
mod counters;
mod export;
mod formats;
mod library;
mod real;
mod runs;
mod samples;
mod summary;
mod support;
