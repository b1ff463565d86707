//! The decoder against the stream writer.
//!
//! The directed tests give an instruction as (category, time, stall, duration) and a span as (state, cycles).
//! Their values were worked out from the format's rules, except in `release_0_1_6`, where they are that release's.

#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod chunks;
mod decoded;
mod delivery;
mod directed;
mod gfx9;
mod programs;
mod properties;
mod rdna_engine;
mod rdna_waves;
mod release_0_1_6;
mod simulated;
mod split;
mod stitching;
