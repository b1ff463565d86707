//! A capture as one HTML file that works offline.
//!
//! This gathers results as JSON, each part within a share of the page's size. The script in `page/` draws them.

mod application;
mod baseline;
mod detail;
mod fit;
mod kernels;
mod listing;
mod metrics;
mod page;
mod ranking;
mod recorder;
mod script;
mod shorten;
mod sources;
mod survey;
mod tables;
mod timeline;

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;
use wavelens_core::words::counted;
use wavelens_render::{Document, quote};

use self::page::Page;
use self::sources::Sources;
use self::survey::Survey;
use crate::destination::Guard;
use crate::reading::Reading;
use crate::text::{View, rest_line};
use crate::{Answer, Capture, Diagnostic, Error, ErrorKind, Outcome, Selected, SourceAccess};

/// What to ask of [`Selected::report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReportRequest<'a> {
    /// The page to write.
    pub output: PathBuf,
    /// An earlier run to compare with. Only the selected kernel applies to it, since its dispatches are others.
    pub baseline: Option<&'a Capture>,
    /// Whether each of the capture's paths is a variant of one kernel, and they are ranked.
    pub ranks_paths: bool,
    /// The counters that were traced, as given to `--att-perfcounters`. Raw traces do not name them.
    pub counter_names: Vec<String>,
    /// Where source files may be read from, besides the capture itself.
    pub sources: SourceAccess,
    /// Whether the page holds the text of source files, as it does by default.
    pub with_source: bool,
    /// How many dispatches to show in full. By default, 20.
    pub top: usize,
    /// Replaces what is not an earlier report too. An input is never replaced.
    pub force: bool,
}

impl ReportRequest<'_> {
    /// A page at `output`.
    pub fn new(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            baseline: None,
            ranks_paths: false,
            counter_names: Vec::new(),
            sources: SourceAccess::default(),
            with_source: true,
            top: 20,
            force: false,
        }
    }
}

/// A page that was written.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Report {
    /// Its path.
    pub file: String,
    /// Its size.
    pub bytes: usize,
    /// How many traced dispatches it lists.
    pub dispatches: usize,
    /// How many of them it shows in full.
    pub dispatches_in_full: usize,
    /// How many runs of tables it shows.
    pub table_runs: usize,
    /// The files whose text is in the page.
    pub sources: Vec<String>,
    /// A sentence for each thing that the page does not have.
    pub left_out: Vec<String>,
    /// Why some dispatches or runs gave nothing.
    pub errors: Vec<Error>,
}

impl Selected<'_> {
    /// Writes the summary, the explanations, the tables, their metrics and timeline, and any comparison as one page.
    pub fn report(&self, request: &ReportRequest<'_>) -> Result<Answer<Report>, Error> {
        let path = &request.output;
        request.sources.check()?;
        self.capture.check_not_empty()?;
        if let Some(baseline) = request.baseline {
            baseline.check_not_empty().map_err(baseline::blame)?;
        }
        let captures = request.baseline.into_iter().chain([self.capture]);
        Guard::of(captures, request.force).file(path, "a report", page::is_ours)?;

        let mut reading = self.reading();
        let mut sources = Sources::new(&request.sources, request.with_source);
        let (page, dispatches) = gather(self, &mut reading, request, &mut sources)?;
        Guard::new(true, || sources.files_found()).file(path, "a report", page::is_ours)?;
        let html = page.html()?;
        Staged::filled(path, reading.monitor(), |out| out.write_all(html.as_bytes()))?.finish()?;
        reading.finish(Report {
            file: path_text(path),
            bytes: html.len(),
            dispatches,
            dispatches_in_full: page.details.len(),
            table_runs: page.runs.len(),
            sources: page.source_files,
            left_out: page.left_out.notes,
            errors: page.errors,
        })
    }
}

/// The page, and how many dispatches were selected.
fn gather(
    selected: &Selected<'_>,
    reading: &mut Reading<'_>,
    request: &ReportRequest<'_>,
    sources: &mut Sources<'_>,
) -> Result<(Page, usize), Error> {
    let mut page = Page::new(reading.capture.paths());
    let mut survey = Survey::of(reading, request.ranks_paths, page.room_for_details()?)?;
    tables::add(&mut page, reading)?;
    reading.check()?;
    if survey.entries.is_empty() && page.runs.is_empty() {
        return Err(reading.fail(Error::new(ErrorKind::NothingFound, "the tables hold nothing to show")));
    }
    let of_no_dispatch = reading.diagnostics.iter().filter(|diagnostic| diagnostic.dispatch.is_none());
    page.add_warnings(
        of_no_dispatch.filter(|diagnostic| !reading.errors.iter().any(|error| error.left_out() == **diagnostic)),
    );
    metrics::add(&mut page, selected)?;
    application::add(&mut page, selected)?;
    if let Some(baseline) = request.baseline {
        baseline::add(&mut page, baseline, !survey.entries.is_empty(), reading).map_err(baseline::blame)?;
    }
    if request.ranks_paths {
        ranking::add(&mut page, selected).map_err(|error| error.see(&["rank"]))?;
    }
    detail::add(&mut page, survey.costliest(request.top), sources, &request.counter_names, reading)?;
    let dispatches = survey.entries.len();
    survey.add_list(&mut page)?;
    sources.add_to(&mut page);
    page.errors.clone_from(&reading.errors);
    Ok((page, dispatches))
}

impl Outcome for Report {
    fn lay_out(&self, document: &mut Document, _: &View) {
        const LISTED: usize = 8;
        let parts = [(self.dispatches, "dispatch"), (self.table_runs, "table run")];
        let parts: Vec<String> =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
        document.line(format!(
            "Wrote {} ({:.1} MB): {}.",
            quote(&self.file),
            self.bytes as f64 / 1e6,
            parts.join(", ")
        ));
        if !self.sources.is_empty() {
            let files = counted(self.sources.len(), "source file");
            document.line(format!("It holds the text of {files}, which --no-source leaves out:"));
            document.lines(self.sources.iter().map(|path| format!("  {}", quote(path))));
        }
        document.lines(self.left_out.iter().take(LISTED).map(|note| format!("Left out: {note}")));
        document.lines(rest_line(self.left_out.len().saturating_sub(LISTED), "the page"));
    }

    /// The page tells of each dispatch's diagnostics. Only those that must be read before any number are also warned of.
    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.dispatch.is_some() && !diagnostic.impact.is_alarming()
    }
}
