//! One module for each command.

mod check;
mod counters;
mod decode;
mod demo;
mod diff;
mod disasm;
mod explain;
mod export;
mod inputs;
mod kernels;
mod report;
mod summary;
mod summary_tables;
mod traces;
mod verify;

use crate::ui::Output;

/// How a command that ran ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// Exit status 0.
    Fine,
    /// Exit status 1: a mismatch, a regression or a failed check.
    Finding,
}

impl Outcome {
    /// A finding if `found`, else fine.
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Fine }
    }
}

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// What is here, can I trust it, and where does the time go? A bare path does the same
    Summary(summary::Args),
    /// Write AMD's outputs from raw traces
    Decode(decode::Args),
    /// Do these traces give these expected totals?
    Verify(verify::Args),
    /// What changed between two runs, and did it get worse?
    Diff(diff::Args),
    /// Why does this kernel wait?
    Explain(explain::Args),
    /// All of that as one HTML file
    Report(report::Args),
    /// Calls and time per kernel
    Kernels(kernels::Args),
    /// Counters per kernel or dispatch
    Counters(counters::Args),
    /// Is this profiler output consistent?
    Check(check::Args),
    /// Write tidy CSV or Parquet tables, or a Perfetto trace
    Export(export::Args),
    /// What is in this code object?
    Disasm(disasm::Args),
    /// Try it on a simulated run, with no GPU and no files
    Demo(demo::Args),
}

impl Command {
    pub fn run(self, output: &Output) -> anyhow::Result<Outcome> {
        match self {
            Self::Summary(args) => summary::run(args, output),
            Self::Decode(args) => decode::run(args, output),
            Self::Verify(args) => verify::run(args, output),
            Self::Diff(args) => diff::run(args, output),
            Self::Explain(args) => explain::run(args, output),
            Self::Report(args) => report::run(args, output),
            Self::Kernels(args) => kernels::run(args, output),
            Self::Counters(args) => counters::run(args, output),
            Self::Check(args) => check::run(args, output),
            Self::Export(args) => export::run(args, output),
            Self::Disasm(args) => disasm::run(args, output),
            Self::Demo(args) => demo::run(args, output),
        }
    }
}
