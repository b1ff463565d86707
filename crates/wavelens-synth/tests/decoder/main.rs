//! The decoder against the stream writer.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod decoded;
mod programs;
mod simulated;
