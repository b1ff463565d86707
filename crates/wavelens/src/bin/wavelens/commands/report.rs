//! `wavelens report`: one HTML file that works offline.
//!
//! The command only gathers results as JSON, each part within a share of the page's size. The script in `page/` draws.

mod baseline;
mod detail;
mod fit;
mod listing;
mod page;
mod sources;
mod survey;
mod tables;
mod timeline;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens_formats::staged;

use self::fit::LeftOut;
use self::page::Page;
use self::sources::{Mapping, Sources};
use self::survey::Survey;
use super::Outcome;
use super::inputs::{self, Inputs};
use super::traces::{DecodeArgs, Selection, path_text};
use crate::ui::text::{counted, safe};
use crate::ui::{self, Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The page to write
    #[arg(short, long, value_name = "FILE.html", default_value = "report.html")]
    output: PathBuf,
    /// An earlier run to compare with
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
    /// Read source files that were under FROM when the code was built from under TO; may be repeated
    #[arg(long, value_name = "FROM=TO", conflicts_with = "no_source")]
    source_map: Vec<Mapping>,
    /// Leave out the text of source files
    #[arg(long)]
    no_source: bool,
    /// How many dispatches to show in full, up to 100
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u8).range(1..=100))]
    top: u8,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

#[derive(Debug, Serialize)]
struct Written {
    file: String,
    bytes: usize,
    dispatches: usize,
    dispatches_in_full: usize,
    table_runs: usize,
    /// The files whose text is in the page.
    sources: Vec<String>,
    left_out: LeftOut,
    /// Why some dispatches or tables gave nothing.
    errors: Vec<String>,
}

impl Report for Written {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let parts = [(self.dispatches, "dispatch"), (self.table_runs, "table run")];
        let parts: Vec<String> = parts.iter().filter(|part| part.0 > 0).map(|part| counted(part.0, part.1)).collect();
        writeln!(out, "Wrote {} ({:.1} MB): {}.", safe(&self.file), self.bytes as f64 / 1e6, parts.join(", "))?;
        if !self.sources.is_empty() {
            let files = counted(self.sources.len(), "source file");
            writeln!(out, "It holds the text of {files}, which --no-source leaves out:")?;
            self.sources.iter().try_for_each(|path| writeln!(out, "  {}", safe(path)))?;
        }
        const LISTED: usize = 8;
        self.left_out.iter().take(LISTED).try_for_each(|note| writeln!(out, "Left out: {}", safe(note)))?;
        match self.left_out.len().saturating_sub(LISTED) {
            0 => Ok(()),
            more => writeln!(out, "Left out: {more} more, which the page lists"),
        }
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let options = args.decoding.options()?;
    let inputs = Inputs::open(&args.paths, &args.selection, options.clone())?;
    let open_baseline = |path| Inputs::open(std::slice::from_ref(path), &Selection::default(), options);
    let baseline = args.baseline.as_ref().map(open_baseline).transpose().context("--baseline")?;
    baseline.iter().chain([&inputs]).try_for_each(|inputs| inputs.spare(&args.output))?;

    let mut sources = Sources::new(&args.source_map, !args.no_source);
    let (page, dispatches) = gather(&args, &inputs, baseline.as_ref(), &mut sources)?;
    inputs::spare(&args.output, sources.named_files())?;
    let html = page.html()?;
    staged::write_file(&args.output, |out| out.write_all(html.as_bytes()))
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    let written = Written {
        file: path_text(&args.output),
        bytes: html.len(),
        dispatches,
        dispatches_in_full: page.details.len(),
        table_runs: page.runs.len(),
        sources: page.source_files,
        left_out: page.left_out,
        errors: page.errors,
    };
    written.errors.iter().for_each(ui::error);
    output.print(&written)?;
    Ok(Outcome::finding_if(!written.errors.is_empty()))
}

/// The page, and how many dispatches were selected.
fn gather(
    args: &Args,
    inputs: &Inputs,
    baseline: Option<&Inputs>,
    sources: &mut Sources,
) -> anyhow::Result<(Page, usize)> {
    let mut page = Page::new(&args.paths);
    page.warnings.extend(inputs.traces.iter().flat_map(|run| run.findings()).map(ToString::to_string));
    page.warnings.iter().for_each(ui::warn);
    let mut survey = Survey::of(inputs.dispatches(), &args.selection, baseline.is_some());
    page.errors.append(&mut survey.errors);
    tables::add(&mut page, &inputs.tables, args.selection.kernel.as_deref())?;
    if survey.entries.is_empty() && page.runs.is_empty() {
        let Some(last) = page.errors.pop() else { return Err(args.selection.no_such_kernel()) };
        page.errors.iter().for_each(ui::error);
        bail!(last);
    }
    if let Some(baseline) = baseline {
        let side = survey.side.take().filter(|_| !survey.entries.is_empty());
        baseline::add(&mut page, baseline, side, &inputs.tables, &args.selection).context("--baseline")?;
    }
    detail::add(&mut page, survey.costliest(args.top.into()), sources)?;
    let dispatches = survey.entries.len();
    survey.add_list(&mut page)?;
    sources.add_to(&mut page);
    Ok((page, dispatches))
}
