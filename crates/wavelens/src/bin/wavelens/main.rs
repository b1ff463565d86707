//! The `wavelens` command. It turns flags into requests of the library, and prints their answers.

mod compare;
mod flags;
mod itself;
mod metrics;
mod patterns;
mod progress;
mod tables;
mod terminal;
mod timeline;
mod traces;
mod writers;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::error::ContextKind;
use clap::{CommandFactory, Parser};
use wavelens::{Error, ErrorKind, Status};

use crate::terminal::{Form, Terminal};

/// Decode, verify, compare and explain AMD GPU thread traces and rocprof tables.
#[derive(Debug, Parser)]
#[command(version, after_help = "Exit status: 0 fine, 1 a finding, 2 could not run or could not tell.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Print JSON of under 16 KB: the verdict, the trust and the top findings
    #[arg(long, global = true)]
    brief: bool,
    /// Read no input outside this folder, wherever a link leads; may be repeated
    #[arg(long, global = true, value_name = "DIR")]
    within: Vec<PathBuf>,
    /// Cores to keep busy; never changes a result [default: all]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// What is here, can I trust it, and where does the time go? A bare path does the same
    Summary(traces::Summary),
    /// Write AMD's outputs from raw traces
    Decode(writers::Decode),
    /// Do these traces give these expected totals?
    Verify(traces::Verify),
    /// What changed between two runs, and did it get worse?
    Diff(compare::Diff),
    /// Which of these variants of a kernel is the best?
    Rank(compare::Rank),
    /// What limits this kernel, and what would fixing that gain?
    Explain(traces::Explain),
    /// All of that as one HTML file
    Report(writers::Report),
    /// Where does the application's time go: kernels, the host, copies or communication?
    Timeline(timeline::Timeline),
    /// Calls and time per kernel
    Kernels(tables::Kernels),
    /// Counters per kernel or dispatch
    Counters(tables::Counters),
    /// What limits each kernel, by its counters: rates against peaks, and the roofline
    Metrics(metrics::Metrics),
    /// Is this profiler output consistent?
    Check(tables::Check),
    /// Write tidy CSV or Parquet tables, or a Perfetto trace
    Export(writers::Export),
    /// What is in this code object?
    Disasm(traces::Disasm),
    /// Try it on a simulated run, with no GPU and no files
    Demo(writers::Demo),
    /// Print the JSON Schema of a command's --json
    Schema(itself::Schema),
    /// Print the completions for a shell
    Completions(itself::Completions),
}

const COULD_NOT_RUN: u8 = 2;
const INTERRUPTED: u8 = 130;

fn run(cli: Cli, terminal: &Terminal) -> Result<Status, Error> {
    let monitor = terminal.monitor().clone();
    let on_signal = ctrlc::set_handler(move || {
        monitor.cancel();
        wavelens::remove_unpacked();
        std::process::exit(INTERRUPTED.into());
    });
    on_signal.map_err(Error::unfit)?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.map_or(0, NonZeroUsize::get));
    threads.build_global().map_err(Error::unfit)?;
    if !cli.within.is_empty() {
        wavelens::confine_to(&cli.within)?;
    }
    match cli.command {
        Command::Summary(command) => command.run(terminal),
        Command::Decode(command) => command.run(terminal),
        Command::Verify(command) => command.run(terminal),
        Command::Diff(command) => command.run(terminal),
        Command::Rank(command) => command.run(terminal),
        Command::Explain(command) => command.run(terminal),
        Command::Report(command) => command.run(terminal),
        Command::Timeline(command) => command.run(terminal),
        Command::Kernels(command) => command.run(terminal),
        Command::Counters(command) => command.run(terminal),
        Command::Metrics(command) => command.run(terminal),
        Command::Check(command) => command.run(terminal),
        Command::Export(command) => command.run(terminal),
        Command::Disasm(command) => command.run(terminal),
        Command::Demo(command) => command.run(terminal),
        Command::Schema(command) => command.run(terminal),
        Command::Completions(command) => command.run(terminal, Cli::command()),
    }
}

/// A path in place of a command means `summary`.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let word = error.get(ContextKind::InvalidSubcommand).map(ToString::to_string).unwrap_or_default();
        let is_path = word.contains(['/', '.']) || Path::new(&word).exists();
        if !is_path {
            error.exit();
        }
        let mut arguments: Vec<_> = std::env::args_os().collect();
        arguments.insert(1, "summary".into());
        Cli::parse_from(arguments)
    })
}

/// glibc gives freed blocks back to the system unless it has seen a larger one freed. Touching new pages in their
/// place would be a tenth of a short command's time.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(4 << 20)));
}

fn main() -> ExitCode {
    keep_freed_memory();
    let cli = parse();
    let terminal = Terminal::new(match cli {
        Cli { brief: true, .. } => Form::Brief,
        Cli { json: true, .. } => Form::Json,
        _ => Form::Text,
    });
    match run(cli, &terminal) {
        Ok(status) => ExitCode::from(status as u8),
        // Whatever else a cancelled request ends with follows from that.
        Err(error) if error.kind == ErrorKind::Cancelled || terminal.monitor().is_cancelled() => INTERRUPTED.into(),
        Err(error) => {
            terminal.print_error(&error);
            COULD_NOT_RUN.into()
        }
    }
}
