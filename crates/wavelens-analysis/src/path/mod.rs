//! The critical path: the chain of events that sets a kernel's time, and what shortening parts of it would gain.
//!
//! The waves of one trace become `steps`, which `merge` puts in the order of time. `causes` gives each step
//! edges from the earlier steps that it had to wait for, in a `graph` that is passed on in small pieces. The
//! `trail` follows the edges that left no slack, and a `replay` times all steps again with some edges shortened.
//!
//! The method is that of Fields, Rubin and Bodik's dependence graphs for CPUs.

mod account;
mod causes;
mod course;
mod engine;
mod finder;
mod graph;
mod latency;
mod launch;
mod lines;
mod merge;
mod model;
mod replay;
mod scenario;
mod steps;
mod sweep;
#[cfg(test)]
mod tests;
mod totals;
mod trail;
mod unit;
mod what_if;

pub use account::{Kind, Part};
pub use course::{Course, Leg};
pub use finder::PathFinder;
pub use model::*;
pub use scenario::{Change, Scenario, Target};
pub use totals::{NoPath, PathTotals};
pub use what_if::WhatIf;
