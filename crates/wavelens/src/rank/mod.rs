//! Which of several variants of a kernel is the best?
//!
//! ```no_run
//! use wavelens::Options;
//! use wavelens::rank::{RankRequest, rank};
//!
//! let answer = rank(&["tile64", "tile128", "tile256"], &Options::default(), &RankRequest::default())?;
//! println!("the best is {}", answer.value.variants[0].path);
//! # Ok::<(), wavelens::Error>(())
//! ```

mod text;

use std::path::Path;
use std::sync::Arc;

pub use wavelens_analysis::diff::KindShare;
pub use wavelens_analysis::diff::rank::{ClassCost, Ranking, Unranked, Variant};
use wavelens_analysis::diff::rank::{Entry, PeakWaves};
use wavelens_analysis::diff::{Facts, Side, TraceSide};
use wavelens_analysis::path::PathFinder;
use wavelens_core::paths::path_text;
use wavelens_core::{Matcher, side_by_side};

use crate::diff::sides::{self, Counters};
use crate::metrics::KernelMetrics;
use crate::metrics::lookup::{KernelIndex, main_metrics};
use crate::reading::Reading;
use crate::schedule::Held;
use crate::{Answer, Capture, Diagnostic, DiagnosticKind, Error, KernelName, Options, Selection};

/// What to ask of [`rank`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct RankRequest {
    /// The longest-running of the selected kernels is ranked. Each variant takes those of the dispatches that it has.
    pub selection: Selection,
    /// Ranks by the tables alone, even where there are thread traces beside them.
    pub tables: bool,
}

/// Ranks variants, each of which is at one path.
pub fn rank(
    paths: &[impl AsRef<Path> + Sync],
    options: &Options,
    request: &RankRequest,
) -> Result<Answer<Ranking>, Error> {
    rank_sources(Source::open_each(paths, options), request)
}

/// A variant that has been opened, or could not be.
#[derive(Debug)]
#[non_exhaustive]
pub struct Source {
    /// What the ranking calls it.
    pub path: String,
    /// What it holds.
    pub capture: Result<Capture, Error>,
}

impl Source {
    /// Opens each path as a variant of its own, side by side.
    pub fn open_each(paths: &[impl AsRef<Path> + Sync], options: &Options) -> Vec<Self> {
        side_by_side(paths, |path| Self::open(&[path], options))
    }

    /// Opens one variant, which may be spread over several paths.
    pub fn open(paths: &[impl AsRef<Path>], options: &Options) -> Self {
        Self {
            path: paths.iter().map(path_text).collect::<Vec<_>>().join(", "),
            capture: Capture::open(paths, options),
        }
    }
}

/// Like [`rank`], for variants that are each opened in their own way.
pub fn rank_sources(sources: Vec<Source>, request: &RankRequest) -> Result<Answer<Ranking>, Error> {
    let matcher = Arc::new(Matcher::new(&request.selection));
    let entries = side_by_side(&sources, |Source { path, capture }| {
        let side = capture.as_ref().map_err(Error::clone).and_then(|capture| side_of(capture, &matcher, request));
        Entry { path: path.clone(), side }
    });
    check_monitors(&sources)?;
    if entries.iter().any(|entry| entry.side.is_ok()) {
        matcher.check_dispatches([])?;
        matcher.check_kernel()?;
    }
    let mut ranking = Ranking::new(entries)?;
    let metrics = side_by_side(&ranking.variants, |variant| metrics_of(variant, &sources, &matcher));
    check_monitors(&sources)?;
    for (variant, metrics) in ranking.variants.iter_mut().zip(metrics) {
        variant.metrics = metrics;
    }
    let mut diagnostics: Vec<Diagnostic> =
        ranking.variants.iter().flat_map(|variant| &variant.notes).cloned().collect();
    for Unranked { path, reason, .. } in &ranking.unranked {
        diagnostics.push(Diagnostic::new(DiagnosticKind::Unranked, format!("{path} is not ranked")).quoting(reason));
    }
    Ok(Answer::new(ranking, diagnostics))
}

fn check_monitors(sources: &[Source]) -> Result<(), Error> {
    for capture in sources.iter().flat_map(|source| &source.capture) {
        capture.options().monitor.check()?;
    }
    Ok(())
}

fn metrics_of(variant: &Variant, sources: &[Source], matcher: &Matcher) -> Option<KernelMetrics> {
    let capture = sources.iter().find(|source| source.path == variant.path)?.capture.as_ref().ok()?;
    main_metrics(KernelIndex::read(capture, matcher)?.find(&KernelName::spelled(&variant.kernel))?)
}

fn side_of(capture: &Capture, matcher: &Arc<Matcher>, request: &RankRequest) -> Result<Side, Error> {
    if request.tables {
        capture.check_tables()?;
    }
    capture.check_not_empty()?;
    let mut reading = Reading::new(capture, Arc::clone(matcher));
    let mut traces = TraceSide::of_totals();
    let dispatches = if request.tables { Vec::new() } else { reading.dispatches() };
    reading.each_dispatch(
        &dispatches,
        Held::Listing,
        |dispatch| dispatch.analyze(|trace| (PeakWaves::default(), PathFinder::without_gains(trace))),
        |_, decoded| Ok(decoded),
        |dispatch, decoded| {
            let (peak_waves_per_simd, path) = &decoded.output;
            let facts = sides::facts(dispatch, &decoded, path.as_ref().ok());
            sides::add_dispatch(&mut traces, &decoded, Facts { peak_waves_per_simd: *peak_waves_per_simd, ..facts });
            Ok(())
        },
    )?;
    traces.errors.clone_from(&reading.errors);
    let mut side = Side::from(traces);
    sides::add_tables(&mut side, &mut reading, Counters::Ignored)?;
    match reading.errors.last() {
        Some(error) if reading.results() == 0 => Err(error.clone()),
        _ => Ok(side),
    }
}
