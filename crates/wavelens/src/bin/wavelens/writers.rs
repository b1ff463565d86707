//! The commands that write files.

use std::path::PathBuf;

use opener::OpenError;
use wavelens::decode::DecodeRequest;
use wavelens::demo::{DemoRequest, demo};
use wavelens::export::{ExportFormat, ExportRequest};
use wavelens::report::ReportRequest;
use wavelens::text::safe;
use wavelens::{Capture, Error, Status};

use crate::flags::{DecodingFlags, DispatchFlags, SelectionFlags, SourceFlags};
use crate::terminal::{Terminal, view};

#[derive(Debug, Clone, Copy, clap::Args)]
struct ForceFlag {
    /// Replace what is in the way even if this command did not write it; an input is never replaced
    #[arg(long)]
    force: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum DecodeFormat {
    /// The stats CSV; also called csv
    #[value(alias = "csv")]
    Stats,
    /// The folder for ROCprof Compute Viewer; also called json
    #[value(alias = "json")]
    Viewer,
}

#[derive(Debug, clap::Args)]
pub struct Decode {
    /// Traces, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, short_alias = 'd', alias = "dir", value_name = "DIR")]
    output: PathBuf,
    /// What to write, separated by commas
    #[arg(long, alias = "formats", value_delimiter = ',', ignore_case = true, default_value = "stats")]
    format: Vec<DecodeFormat>,
    /// Name the outputs ui_output_NAME<dispatch>, as AMD's att_tool.py does
    #[arg(long, value_name = "NAME")]
    base_name: Option<String>,
    /// Decode with this librocprof-trace-decoder.so instead
    #[arg(long, value_name = "PATH", conflicts_with = "rules")]
    lib: Option<PathBuf>,
    #[command(flatten)]
    force: ForceFlag,
    /// The counters that were traced, as given to --att-perfcounters; traces do not name them
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Viewer folder")]
    counter_names: Vec<String>,
    /// Leave the clock bits in the shader data of markers
    #[arg(long, help_heading = "Viewer folder")]
    no_decode_markers: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    selection: DispatchFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Decode {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut options = self.decoding.options(terminal)?;
        options.decoder_library = self.lib;
        options.exclude.push(self.output.clone());
        let capture = self.decoding.open(&self.paths, &options)?;
        let mut request = DecodeRequest::new(self.output);
        request.stats = self.format.contains(&DecodeFormat::Stats);
        request.viewer = self.format.contains(&DecodeFormat::Viewer);
        request.base_name = self.base_name;
        request.counter_names = self.counter_names;
        request.keep_marker_clocks = self.no_decode_markers;
        request.sources = self.sources.access();
        request.force = self.force.force;
        terminal.print(&capture.select(&self.selection.selection()).decode(&request)?, &view(None))
    }
}

#[derive(Debug, clap::Args)]
pub struct Report {
    /// Files, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html", default_value = "report.html")]
    output: PathBuf,
    /// An earlier run to compare with
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Take each path as a variant of one kernel, and rank them
    #[arg(long)]
    rank: bool,
    /// Open the page in the browser
    #[arg(long)]
    open: bool,
    /// The counters that were traced, as given to --att-perfcounters; traces do not name them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    counter_names: Vec<String>,
    /// How many dispatches to show in full, up to 100
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=100))]
    top: u8,
    #[command(flatten)]
    force: ForceFlag,
    #[command(flatten)]
    sources: SourceFlags,
    /// Leave out the text of source files
    #[arg(long, conflicts_with_all = ["source_dir", "source_map"])]
    no_source: bool,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Report {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let options = self.decoding.options(terminal)?;
        let capture = Capture::open(&self.paths, &options)?;
        let baseline = self.baseline.map(|path| Capture::open(&[path], &options));
        let baseline = baseline.transpose().map_err(|error| error.within("--baseline"))?;
        self.decoding.check(&baseline.iter().chain([&capture]).collect::<Vec<_>>())?;
        let mut request = ReportRequest::new(self.output);
        request.baseline = baseline.as_ref();
        request.ranks_paths = self.rank;
        request.counter_names = self.counter_names;
        request.sources = self.sources.access();
        request.with_source = !self.no_source;
        request.top = self.top.into();
        request.force = self.force.force;
        let status = terminal.print(&capture.select(&self.selection.selection()).report(&request)?, &view(None))?;
        // As an absolute path, its name cannot be taken for an option or an address.
        if self.open
            && let Err(cause) =
                std::path::absolute(&request.output).map_err(OpenError::Io).and_then(opener::open_browser)
        {
            terminal.tell([format!("warning: no browser opened the page: {}", safe(&cause.to_string()))]);
        }
        Ok(status)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ExportFlag {
    /// A folder of tidy tables, for spreadsheets and scripts
    Csv,
    /// The same tables for DuckDB, Polars or Spark
    Parquet,
    /// One file of waves, markers, dispatches and copies, for ui.perfetto.dev
    Perfetto,
}

#[derive(Debug, clap::Args)]
pub struct Export {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// What to write
    #[arg(long)]
    format: ExportFlag,
    /// Where to write it
    #[arg(long, short, value_name = "PATH")]
    output: PathBuf,
    /// Leave the table of traced instructions empty; it has a row for every execution
    #[arg(long)]
    no_instructions: bool,
    #[command(flatten)]
    force: ForceFlag,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Export {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let capture = self.decoding.open(&self.paths, &self.decoding.options(terminal)?)?;
        let format = match self.format {
            ExportFlag::Csv => ExportFormat::Csv,
            ExportFlag::Parquet => ExportFormat::Parquet,
            ExportFlag::Perfetto => ExportFormat::Perfetto,
        };
        let mut request = ExportRequest::new(format, self.output);
        request.instructions = !self.no_instructions;
        request.force = self.force.force;
        terminal.print(&capture.select(&self.selection.selection()).export(&request)?, &view(None))
    }
}

#[derive(Debug, clap::Args)]
pub struct Demo {
    /// The folder to write the run to
    #[arg(short, long, value_name = "DIR", default_value = "wavelens-demo")]
    output: PathBuf,
    /// Simulate the kernel after the tutorial's edit, which loads one iteration ahead
    #[arg(long)]
    edited: bool,
    #[command(flatten)]
    force: ForceFlag,
}

impl Demo {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut request = DemoRequest::new(self.output);
        request.edited = self.edited;
        request.force = self.force.force;
        terminal.print(&demo(&request, &DecodingFlags::default().options(terminal)?)?, &view(None))
    }
}
