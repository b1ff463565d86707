//! The `wavelens` command.

mod commands;
mod ui;

use std::io::{self, ErrorKind};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use clap::error::ContextKind;

use crate::commands::{Command, Outcome};
use crate::ui::Output;

/// Decode, verify, compare and explain AMD GPU thread traces and rocprof tables.
#[derive(Debug, Parser)]
#[command(version, after_help = "Exit status: 0 fine, 1 a finding, 2 could not run.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON document instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Cores to keep busy; never changes a result [default: all]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

const INTERRUPTED: i32 = 130;

fn run(cli: Cli) -> anyhow::Result<Outcome> {
    ctrlc::set_handler(|| wavelens_formats::staged::abandon_and_exit(INTERRUPTED))?;
    rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.map_or(0, NonZeroUsize::get)).build_global()?;
    if ui::progress::is_shown() {
        wavelens_tables::watch_reading(ui::progress::advance);
    }
    cli.command.run(&Output::new(cli.json))
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()).any(|io| io.kind() == ErrorKind::BrokenPipe)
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

fn main() -> ExitCode {
    match run(parse()) {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            ui::error(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
