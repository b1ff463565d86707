//! `wavelens export`.

mod columns;
mod parquet;
mod perfetto;
mod tidy;
mod writer;

use std::path::PathBuf;

use crate::commands::Outcome;
use crate::ui::Output;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A folder of tidy tables, for spreadsheets and scripts
    Csv,
    /// The same tables for DuckDB, Polars or Spark
    Parquet,
    /// One file of waves, markers, dispatches and copies, for ui.perfetto.dev
    Perfetto,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to write
    #[arg(long)]
    format: Format,
    /// Where to write it
    #[arg(long, short, value_name = "PATH")]
    output: PathBuf,
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    match args.format {
        Format::Csv => output.print(&tidy::export::<writer::Csv>(&args.paths, &args.output)?)?,
        Format::Parquet => output.print(&tidy::export::<parquet::Parquet>(&args.paths, &args.output)?)?,
        Format::Perfetto => return perfetto::export(&args.paths, &args.output, output),
    }
    Ok(Outcome::Fine)
}
