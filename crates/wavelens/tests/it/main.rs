//! The command and the library, end to end. `harness` runs the command; the other modules each test one subject.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod diff;
mod disasm;
mod explain;
mod harness;
mod metrics;
mod regressions;
mod report;
mod safety;
mod samples;
mod snapshots;
mod tables;
mod timeline;
mod traces;
mod viewer;
