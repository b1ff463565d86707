//! Where a whole application's time goes, and whether its kernels are the problem at all.
//!
//! ```no_run
//! use wavelens::timeline::TimelineRequest;
//! use wavelens::{Capture, Options, Selection};
//!
//! let capture = Capture::open(&["trace.json.gz"], &Options::default())?;
//! let mut selection = Selection::default();
//! selection.range = Some("decode".to_owned());
//! let application = capture.select(&selection).timeline(&TimelineRequest::default())?.value.application;
//! println!("{}", application.conclusion.message);
//! for gpu in &application.gpus {
//!     println!("{}: idle for {} of {} ns", gpu.gpu, gpu.split.idle_ns, gpu.split.span_ns);
//! }
//! # Ok::<(), wavelens::Error>(())
//! ```

mod gpu_text;
mod ranks_text;
mod text;

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
pub use wavelens_analysis::application::{
    Application, Bandwidth, Cause, Conclusion, Gap, GapGroup, Gaps, GpuBreakdown, HostState, IdleTimes, LaunchTimes,
    Limit, NextStep, PairedCollective, QueueState, RangeTimes, RankTimes, Ranks, ShortKernel, Slice, Split, WaitSource,
};
use wavelens_analysis::application::{RunBreakdown, Settings};
use wavelens_core::Matcher;
use wavelens_core::paths::folder_of;

use crate::tables::Run;
use crate::trace::Dispatch;
use crate::{Answer, Diagnostic, DiagnosticKind, Error, ErrorKind, Selected};

/// What to ask of [`Selected::timeline`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TimelineRequest {
    /// Parts of kernel names that mark more collectives, besides `nccl`, `rccl` and `cross_device_reduce`.
    pub collectives: Vec<String>,
    /// How many to keep of each GPU's gaps and groups of gaps, and of the ranks' collectives. By default, 20.
    pub longest: usize,
    /// How many to keep of the ranges, launching functions and short kernels. By default, all.
    pub top: Option<usize>,
    /// Into how many equal slices each GPU's time is cut. By default, 60.
    pub slices: usize,
}

impl Default for TimelineRequest {
    fn default() -> Self {
        Self { collectives: Vec::new(), longest: 20, top: None, slices: 60 }
    }
}

/// Where the time of all runs goes.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Timeline {
    /// The figures.
    #[serde(flatten)]
    pub application: Application,
    /// The selected range and window, in words.
    pub phase: Option<String>,
    /// About the files and runs that could not be read.
    pub findings: Vec<Diagnostic>,
    /// What cannot be concluded. These are among the answer's diagnostics.
    #[serde(skip)]
    notes: Vec<Diagnostic>,
}

impl Selected<'_> {
    /// Splits each GPU's time, and says what limits the application.
    ///
    /// Selecting a kernel narrows the short kernels and the next step, and changes no total.
    pub fn timeline(&self, request: &TimelineRequest) -> Result<Answer<Timeline>, Error> {
        self.capture.check_tables()?;
        let mut reading = self.reading();
        if reading.matcher.narrows_dispatches() {
            let message = "the dispatches that are left out would look like idle time; select a range or a window";
            return Err(Error::unfit(message).see(&["range", "from", "to"]));
        }
        let top = request.top.unwrap_or(usize::MAX);
        let settings =
            Settings { collectives: &request.collectives, longest: request.longest, top, slices: request.slices };
        let traces = self.capture.traces().dispatches().iter().flat_map(Dispatch::traces);
        let traced_folders: BTreeSet<&Path> = traces.map(folder_of).collect();
        let results = reading
            .map_runs(self.capture.tables(), |run, matcher| break_down(run, matcher, settings, &traced_folders))?;
        if !results.runs.is_empty() && results.runs.iter().all(|run| run.gpus.is_empty()) && !self.selection.has_phase()
        {
            return Err(reading.fail(without_operations(&reading.diagnostics)));
        }
        reading.check()?;
        check_patterns(&request.collectives, &results.runs)?;

        let mut notes: Vec<Diagnostic> = results.runs.iter().flat_map(|run| &run.notes).cloned().collect();
        let application = Application::of(results.runs, settings, &mut notes);
        if application.gpus.is_empty() {
            return Err(reading.fail(without_operations(&reading.diagnostics)));
        }
        reading.diagnostics.extend_from_slice(&notes);
        reading.finish_list(Timeline {
            application,
            phase: self.selection.phase_text(),
            findings: results.findings,
            notes,
        })
    }
}

fn break_down(
    run: &Run,
    matcher: &Matcher,
    settings: Settings,
    traced_folders: &BTreeSet<&Path>,
) -> Result<(RunBreakdown, Vec<Diagnostic>), Error> {
    let loaded = wavelens_tables::activity(run)?;
    let is_thread_traced = run.files().any(|file| traced_folders.contains(folder_of(file)));
    let breakdown = RunBreakdown::of(run.name(), &loaded.activity, is_thread_traced, matcher, settings);
    Ok((breakdown, [&loaded.findings[..], &loaded.phase_findings].concat()))
}

/// The error names the cause, where a file has one.
fn without_operations(diagnostics: &[Diagnostic]) -> Error {
    let causes = [DiagnosticKind::NoGpuEvents, DiagnosticKind::CutTable, DiagnosticKind::RoundedTimestamps];
    match diagnostics.iter().find(|diagnostic| causes.contains(&diagnostic.kind)) {
        Some(cause) => Error::new(ErrorKind::NothingFound, &cause.message).at(&cause.file),
        None => Error::new(
            ErrorKind::NothingFound,
            "no kernel or copy here has a start and an end; rocprofv3 records them with --runtime-trace",
        ),
    }
}

fn check_patterns(patterns: &[String], runs: &[RunBreakdown]) -> Result<(), Error> {
    for (place, pattern) in patterns.iter().enumerate() {
        if pattern.is_empty() || !runs.iter().any(|run| run.patterns_found[place]) {
            return Err(Error::unfit(format_args!("no kernel is told by {pattern:?} in its name")).see(&["collective"]));
        }
    }
    Ok(())
}
