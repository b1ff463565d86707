//! What limits each kernel, by the metrics that follow from its counters.
//!
//! ```no_run
//! use wavelens::metrics::MetricsRequest;
//! use wavelens::{Capture, Options};
//!
//! let capture = Capture::open(&["counters"], &Options::default())?;
//! let answer = capture.all().metrics(&MetricsRequest::default())?;
//! for kernel in answer.value.runs.iter().flat_map(|run| &run.kernels) {
//!     println!("{}: {:?}, {:?}", kernel.name, kernel.judgement.limit, kernel.metrics.value("l2_hit_percent"));
//! }
//! # Ok::<(), wavelens::Error>(())
//! ```

pub(crate) mod changes;
mod list;
pub(crate) mod lookup;
mod plan;
mod plot;
pub(crate) mod rows;
mod source;
pub(crate) mod text;

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use wavelens_analysis::metrics::{Catalogue, Evaluator};
pub use wavelens_analysis::metrics::{
    Ceiling, Ceilings, Definition, Description, FormulaText, Judgement, KernelMetrics, LevelPoint, Limit, Measurement,
    Measurements, RooflinePoint, Step, Topic,
};
use wavelens_core::words::{counted, grouped, trimmed};
pub use wavelens_gpu::{Device, Family, GpuName};
use wavelens_tables::totals::CallMeans;

pub use self::changes::{KernelChanges, MetricChange};
pub use self::list::{MetricList, list};
pub use self::plan::{Plan, PlannedPass, plan};
use self::source::{Source, SourceRequest};
pub use self::text::USUAL_ROWS;
use crate::{Answer, Diagnostic, DiagnosticKind, Error, Selected};

/// The most kernels or calls of a run whose metrics are held.
const ROW_LIMIT: usize = 20_000;

/// What to ask of [`Selected::metrics`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MetricsRequest {
    /// The metrics of each call too. Selecting dispatches implies it.
    pub per_dispatch: bool,
    /// Takes all runs as passes of one, for counters that were collected by separate commands.
    pub join: bool,
    /// How many kernels or calls to keep for each run. By default, all.
    pub top: Option<usize>,
    /// The GPU, for what the files do not say of it.
    pub gpu: Option<GpuName>,
    /// Metrics of the user's own.
    pub definitions: Vec<Definition>,
    /// The id of a metric whose formula is to be shown with each kernel's numbers.
    pub describe: Option<String>,
    /// Where to write the roofline as SVG.
    pub plot: Option<PathBuf>,
    /// Lets the plot replace a file that is not an earlier plot. An input is never replaced.
    pub force: bool,
}

/// The metrics of each run.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Metrics {
    /// The runs that have counters. One that used GPUs of several models comes once for each.
    pub runs: Vec<RunMetrics>,
    /// If none has, how to collect them on the GPU that the files name.
    pub plan: Option<Plan>,
    /// The metric that was asked about.
    pub described: Option<Description>,
    /// The file that the roofline was written to.
    pub plot: Option<String>,
    /// About the files and runs that could not be read.
    pub findings: Vec<Diagnostic>,
}

/// The metrics of one run on one model of GPU.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RunMetrics {
    /// The run's name.
    pub run: String,
    /// The GPU, with the constants that the formulas use.
    pub gpu: Device,
    /// Its roofline.
    pub ceilings: Ceilings,
    /// How many kernels have counters, or calls if those are listed, of which the lists below may keep fewer.
    pub rows: usize,
    /// The longest-running first.
    pub kernels: Vec<KernelMetrics>,
    /// Each call, if that was asked for, in the order of their ids.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dispatches: Vec<KernelMetrics>,
    /// The counters that would give more metrics, as rocprofv3 spells them. Empty if the GPU is not known.
    pub missing_counters: Vec<String>,
    /// The passes that get those, the most telling first.
    pub collect: Vec<PlannedPass>,
    /// What was wrong with its files.
    pub findings: Vec<Diagnostic>,
    #[serde(skip)]
    is_per_dispatch: bool,
    /// Those that were collected.
    #[serde(skip)]
    counters: Vec<Arc<str>>,
}

/// The metrics of as many rows as the request keeps.
fn evaluate(
    rows: &[CallMeans],
    evaluator: &mut Evaluator<'_>,
    request: &MetricsRequest,
) -> Result<Vec<KernelMetrics>, Error> {
    let kept = request.top.unwrap_or(usize::MAX).min(rows.len());
    if kept > ROW_LIMIT {
        let message = format!("kernels or calls with metrics: past the limit of {}", grouped(ROW_LIMIT));
        return Err(Error::unfit(message).see(&["top", "kernel"]));
    }
    let total_ns: f64 = rows.iter().filter_map(CallMeans::total_ns).sum();
    let mut evaluated = Vec::new();
    for row in &rows[..kept] {
        let mut metrics = evaluator.evaluate(source::counters_of(row), request.describe.as_deref());
        metrics.id = row.id;
        metrics.agent = row.agent.map(|agent| agent.to_string());
        metrics.percent = row.total_ns().map(|own_ns| 100.0 * own_ns / total_ns);
        evaluated.push(metrics);
    }
    Ok(evaluated)
}

impl RunMetrics {
    fn new(source: &Source, catalogue: &Catalogue, request: &MetricsRequest) -> Result<Self, Error> {
        let mut evaluator = source.evaluator(catalogue);
        let rows = evaluate(&source.rows, &mut evaluator, request).map_err(|error| error.at(&source.run))?;
        let passes = source.gpu.family.map(|family| family.plan_for(|counter| evaluator.has_missed(counter)));
        let passes = passes.unwrap_or_default();
        let mut missing_counters = Vec::new();
        for counter in passes.iter().flat_map(|pass| &pass.counters) {
            if evaluator.has_missed(&wavelens_gpu::plain_counter_name(counter)) && !missing_counters.contains(counter) {
                missing_counters.push(counter.clone());
            }
        }
        let mut run = Self {
            run: source.run.clone(),
            gpu: source.gpu.clone(),
            ceilings: evaluator.ceilings().clone(),
            rows: source.rows.len(),
            kernels: Vec::new(),
            dispatches: Vec::new(),
            missing_counters,
            collect: PlannedPass::numbered(passes, plan::MORE_FOLDER),
            findings: source.findings.clone(),
            is_per_dispatch: source.is_per_dispatch,
            counters: source.counters.clone(),
        };
        run.findings.extend(source.warning_of_zeros(evaluator.has_doubted_zeros()));
        run.findings.extend(run.warning_of_cycles(&rows));
        if run.is_per_dispatch {
            run.dispatches = rows;
            run.kernels = evaluate(&CallMeans::by_kernel(&source.rows), &mut evaluator, request)?;
        } else {
            run.kernels = rows;
        }
        Ok(run)
    }

    /// Its calls if those were asked for, and else its kernels.
    pub fn listed(&self) -> &[KernelMetrics] {
        if self.is_per_dispatch { &self.dispatches } else { &self.kernels }
    }

    fn noun(&self) -> &'static str {
        if self.is_per_dispatch { "call" } else { "kernel" }
    }

    fn warning_of_cycles(&self, rows: &[KernelMetrics]) -> Option<Diagnostic> {
        const NOTABLE: f64 = 1.02;
        let excesses =
            rows.iter().filter_map(|row| Some(row.metrics.value("counted_cycles")? / row.metrics.value("cycles")?));
        let excesses: Vec<f64> = excesses.filter(|excess| *excess > NOTABLE).collect();
        let worst = excesses.iter().copied().reduce(f64::max)?;
        let message = format!(
            "GRBM_GUI_ACTIVE has up to {} times the cycles that fit in the time, in {}; shares are of those that fit",
            trimmed(worst, 3),
            counted(excesses.len(), self.noun()),
        );
        Some(Diagnostic::new(DiagnosticKind::ExcessCycles, message).at(&self.run, None))
    }
}

impl Selected<'_> {
    /// The limit, the metrics and the place under the roofline of each kernel or call that has counters.
    pub fn metrics(&self, request: &MetricsRequest) -> Result<Answer<Metrics>, Error> {
        let catalogue = Catalogue::new(&request.definitions)?;
        let described = request.describe.as_deref().map(|id| catalogue.describe(id)).transpose()?;
        self.capture.check_tables()?;
        let joined = request.join.then(|| self.capture.tables().clone().joined());
        let tables = joined.as_ref().unwrap_or(self.capture.tables());
        let mut reading = self.reading();
        let per_dispatch = request.per_dispatch || reading.matcher.narrows_dispatches();
        let of_sources = SourceRequest { tables, catalogue: &catalogue, per_dispatch, gpu: request.gpu };
        let results = reading.map_runs(tables, |run, matcher| of_sources.read(run, matcher))?;
        reading.check().map_err(|error| only_with_counters(error, reading.results()))?;

        let sources: Vec<Source> = results.runs.into_iter().flatten().collect();
        let mut collected: Vec<Arc<str>> = sources.iter().flat_map(|source| source.counters.clone()).collect();
        collected.sort_unstable();
        collected.dedup();
        catalogue.check_names(&collected)?;
        let mut runs = Vec::new();
        for source in &sources {
            source.check_named_gpu(request.gpu)?;
            let run = RunMetrics::new(source, &catalogue, request)?;
            reading.diagnostics.extend_from_slice(&run.findings[source.findings.len()..]);
            runs.push(run);
        }
        reading.diagnostics.extend(warning_of_unknown_gpu(&runs));
        let plan = if runs.is_empty() { plan::for_tables(tables, request.gpu) } else { None };
        let mut metrics = Metrics { runs, plan, described, plot: None, findings: results.findings };
        if let Some(path) = &request.plot {
            plot::write(self.capture, &metrics.runs, path, request.force)?;
            metrics.plot = Some(path.display().to_string());
        }
        reading.finish_list(metrics)
    }
}

/// A dispatch or kernel may well be in a run's other tables.
fn only_with_counters(error: Error, runs_read: usize) -> Error {
    if runs_read == 0 { error } else { error.within("among the dispatches with counters") }
}

fn warning_of_unknown_gpu(runs: &[RunMetrics]) -> Option<Diagnostic> {
    let message = runs.iter().find_map(|run| what_is_unknown(&run.gpu))?;
    Some(Diagnostic::new(DiagnosticKind::UnknownGpu, message).see(&["gpu"]))
}

fn what_is_unknown(gpu: &Device) -> Option<String> {
    let lacking = match gpu {
        Device { processor: None, .. } => {
            "name the GPU, which the peaks, some formulas and the advice on what to collect need"
        }
        Device { family: None, processor: Some(processor), .. } => {
            return Some(format!("the counters of {processor} are not known, so it gets only the general formulas"));
        }
        Device { compute_units: None, .. } => "give the size of the GPU, so there are no peaks or busy shares",
        Device { clock_mhz: None, .. } => "give the GPU's clock, so the peaks that follow from it are not known",
        Device { memory_gb_per_s: None, .. } => "give the peak of the GPU's memory",
        _ => return None,
    };
    Some(format!("the files do not {lacking}"))
}
