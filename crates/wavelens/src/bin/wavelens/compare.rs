//! The commands that hold captures against each other.

use std::path::PathBuf;

use wavelens::diff::{self, DiffRequest, NamedPair};
use wavelens::rank::{self, RankRequest, Source};
use wavelens::text::Format;
use wavelens::{Capture, Error, Status};

use crate::flags::{DecodingFlags, SelectionFlags};
use crate::terminal::{Terminal, view};

#[derive(Debug, clap::Args)]
pub struct Diff {
    /// A stats CSV, a viewer folder, a raw run or a folder of tables; or a folder of several runs
    before: PathBuf,
    /// The same, after the change
    after: PathBuf,
    /// Compare counts address by address; print nothing if they are equal, and exit 1 if not
    #[arg(long, conflicts_with_all = ["pair", "fail_above", "tables", "kernel"])]
    exact: bool,
    /// Exit 1 if a kernel grew by more, by its best evidence, and else 2 if the evidence cannot tell
    #[arg(long, value_name = "PERCENT", value_parser = percentage, allow_negative_numbers = true)]
    fail_above: Option<f64>,
    /// Compare only the kernel whose name contains A with the one whose name contains B; may be repeated
    #[arg(long, value_name = "A=B")]
    pair: Vec<NamedPair>,
    /// Compare the tables, even where there are thread traces beside them
    #[arg(long)]
    tables: bool,
    /// Show everything, with the aligned listings side by side
    #[arg(long)]
    full: bool,
    /// Print Markdown that fits a pull request comment
    #[arg(long)]
    markdown: bool,
    /// How many instructions, kernels, counters or differences to list [default: a screenful]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse().ok();
    number.filter(|number: &f64| number.is_finite()).ok_or("expected a percentage, such as 5 or 2.5")
}

impl Diff {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut view = view(self.top);
        view.full = self.full;
        view.format = format(self.markdown, terminal)?;
        let options = self.decoding.options(terminal)?;
        let before = Capture::open(&[self.before], &options)?;
        let after = Capture::open(&[self.after], &options)?;
        self.decoding.check(&[&before, &after])?;
        if self.exact {
            return terminal.print(&diff::exact::compare(&before, &after, &self.selection.selection())?, &view);
        }
        let mut request = DiffRequest::default();
        request.selection = self.selection.selection();
        request.pairs = self.pair;
        request.tables = self.tables;
        request.fail_above = self.fail_above;
        terminal.print(&diff::compare(&before, &after, &request)?, &view)
    }
}

#[derive(Debug, clap::Args)]
pub struct Rank {
    /// One for each variant: a stats CSV, a viewer folder, a raw run or a folder of tables; or a folder of several runs
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Rank by the tables alone, even where there are thread traces beside them
    #[arg(long)]
    tables: bool,
    /// List every variant
    #[arg(long)]
    full: bool,
    /// Print Markdown that fits a pull request comment
    #[arg(long)]
    markdown: bool,
    /// How many variants to list [default: 40]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    decoding: DecodingFlags,
}

impl Rank {
    pub fn run(self, terminal: &Terminal) -> Result<Status, Error> {
        let mut view = view(self.top);
        view.full = self.full;
        view.format = format(self.markdown, terminal)?;
        let options = self.decoding.options(terminal)?;
        let sources = Source::open_each(&self.paths, &options);
        let captures: Vec<&Capture> = sources.iter().flat_map(|source| &source.capture).collect();
        if !captures.is_empty() {
            self.decoding.check(&captures)?;
        }
        let mut request = RankRequest::default();
        request.selection = self.selection.selection();
        request.tables = self.tables;
        terminal.print(&rank::rank_sources(sources, &request)?, &view)
    }
}

fn format(markdown: bool, terminal: &Terminal) -> Result<Format, Error> {
    if markdown && terminal.is_json() {
        return Err(Error::unfit("--markdown and --json are two forms of the result; choose one"));
    }
    Ok(if markdown { Format::Markdown } else { Format::Text })
}
