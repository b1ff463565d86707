//! One module for each command.

mod check;
mod counters;
mod disasm;
mod export;
mod kernels;
pub mod summary_tables;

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
}

impl Command {
    pub fn run(self, output: &Output) -> anyhow::Result<Outcome> {
        match self {
            Self::Kernels(args) => kernels::run(args, output),
            Self::Counters(args) => counters::run(args, output),
            Self::Check(args) => check::run(args, output),
            Self::Export(args) => export::run(args, output),
            Self::Disasm(args) => disasm::run(args, output),
        }
    }
}
