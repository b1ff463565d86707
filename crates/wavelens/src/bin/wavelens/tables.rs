//! The commands that read only tables.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wavelens::check::{CheckRequest, Mode};
use wavelens::counters::{CellAddress, CountersRequest};
use wavelens::kernels::KernelsRequest;
use wavelens::tables::Grouping;
use wavelens::{Capture, Error, Status};

use crate::flags::{SelectionFlags, plain_options};
use crate::patterns::one_file;
use crate::terminal::{Terminal, view};

#[derive(Debug, clap::Args)]
pub struct Kernels {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How many kernels to list for each run and GPU [default: a screenful; all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Group the kernels by what launched them
    #[arg(long, value_name = "WHAT")]
    by: Option<GroupingFlag>,
    #[command(flatten)]
    selection: SelectionFlags,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum GroupingFlag {
    /// PyTorch's innermost operator, such as aten::mm
    Operator,
    /// The innermost ROCTx range or PyTorch annotation
    Range,
}

impl Kernels {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = Capture::open(&self.paths, &plain_options(terminal))?;
        let mut request = KernelsRequest::default();
        request.top = terminal.top_in_json(self.top);
        request.by = self.by.map(|by| match by {
            GroupingFlag::Operator => Grouping::Operator,
            GroupingFlag::Range => Grouping::Range,
        });
        terminal.print(&capture.select(&self.selection.selection()).kernels(&request)?, &view(self.top))
    }
}

#[derive(Debug, clap::Args)]
pub struct Counters {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only these counters, where * stands for any text; may be repeated or hold commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    counter: Vec<String>,
    /// A row for each dispatch instead of each kernel; --dispatch implies it
    #[arg(long)]
    per_dispatch: bool,
    /// Take all runs as passes of one, for counters collected by separate commands
    #[arg(long)]
    join: bool,
    /// How many rows to list for each run, with every counter [default: a screenful; all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print one value: ROW counts from 1, and COL is a counter's name or its number from 1
    #[arg(long, value_name = "ROW,COL", conflicts_with = "top")]
    cell: Option<CellAddress>,
    /// With --cell, print the mean instead of the sum, as is always done for a percentage
    #[arg(long, requires = "cell")]
    mean: bool,
    #[command(flatten)]
    selection: SelectionFlags,
}

impl Counters {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = Capture::open(&self.paths, &plain_options(terminal))?;
        let mut selection = self.selection.selection();
        selection.counters = self.counter;
        let mut request = CountersRequest::default();
        request.per_dispatch = self.per_dispatch;
        request.join = self.join;
        request.top = terminal.top_in_json(self.top);
        let answer = capture.select(&selection).counters(&request)?;
        match &self.cell {
            Some(address) => terminal.print(&answer.cell(address, self.mean)?, &view(None)),
            None => terminal.print(&answer, &view(self.top)),
        }
    }
}

#[derive(Debug, clap::Args)]
pub struct Check {
    /// Files or folders that a profiler wrote
    #[arg(
        value_name = "PATH",
        required_unless_present_any = ["csv_kernel_input", "csv_memory_copy_input", "csv_memory_allocation_input"]
    )]
    paths: Vec<PathBuf>,
    /// The mode that rocprofv3 was given; every agent cell must fit it [default: work it out]
    #[arg(long, value_name = "MODE", value_parser = modes())]
    agent_index: Option<Mode>,
    /// A kernel trace; with the two below, it makes one run
    #[arg(long, value_name = "FILE")]
    csv_kernel_input: Option<PathBuf>,
    /// A memory copy trace
    #[arg(long, value_name = "FILE")]
    csv_memory_copy_input: Option<PathBuf>,
    /// A memory allocation trace
    #[arg(long, value_name = "FILE")]
    csv_memory_allocation_input: Option<PathBuf>,
    /// Take the agents from this JSON, database or agent_info.csv, which may be from another run on the host
    #[arg(long, value_name = "FILE")]
    json_input: Option<PathBuf>,
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    let names = PossibleValuesParser::new(Mode::ALL.map(Mode::name));
    names.try_map(|name| Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("no such mode"))
}

impl Check {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut request = CheckRequest::default();
        request.agent_index = self.agent_index;
        request.agents_from = one_file(self.json_input)?;
        request.kernel_trace = one_file(self.csv_kernel_input)?;
        request.copy_trace = one_file(self.csv_memory_copy_input)?;
        request.allocation_trace = one_file(self.csv_memory_allocation_input)?;
        let capture = Capture::open(&self.paths, &plain_options(terminal))?;
        terminal.print(&capture.check(&request)?, &view(None))
    }
}
