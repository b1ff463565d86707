//! The metrics and the roofline of the runs that have counters.

use serde::Serialize;

use super::fit;
use super::page::{Page, room};
use crate::metrics::text::{gpu_name, is_main};
use crate::metrics::{self, Ceilings, KernelMetrics, Limit, Measurement, MetricsRequest, RunMetrics};
use crate::text::with_flags;
use crate::{Error, Selected};

/// For a run.
const MOST_KERNELS: usize = 200;

#[derive(Serialize)]
struct PackedMetrics<'a> {
    catalogue: &'a [Entry],
    runs: Vec<PackedRun<'a>>,
}

/// What holds for a metric whatever the kernel.
#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    description: metrics::Description,
    topic_title: &'static str,
    is_main: bool,
}

#[derive(Serialize)]
struct PackedRun<'a> {
    run: &'a str,
    gpu: String,
    family: Option<metrics::Family>,
    ceilings: &'a Ceilings,
    warnings: Vec<String>,
    kernels: Vec<PackedKernel<'a>>,
}

#[derive(Serialize)]
struct PackedKernel<'a> {
    #[serde(flatten)]
    kernel: &'a KernelMetrics,
    limit_title: Option<&'static str>,
    percents_of_peak: Vec<PercentOfPeak<'a>>,
}

#[derive(Serialize)]
struct PercentOfPeak<'a> {
    id: &'a str,
    percent: f64,
}

impl<'a> PercentOfPeak<'a> {
    fn of(metric: &'a Measurement) -> Option<Self> {
        Some(Self { id: &metric.id, percent: metric.value.and(metric.percent_of_peak())? })
    }
}

impl<'a> PackedRun<'a> {
    fn new(run: &'a RunMetrics, most_kernels: usize) -> Self {
        let kernels = run.kernels.iter().take(most_kernels).map(|kernel| PackedKernel {
            kernel,
            limit_title: kernel.judgement.limit.map(Limit::title),
            percents_of_peak: kernel.metrics.iter().filter_map(PercentOfPeak::of).collect(),
        });
        Self {
            run: &run.run,
            gpu: gpu_name(&run.gpu),
            family: run.gpu.family,
            ceilings: &run.ceilings,
            warnings: wavelens_core::condensed(&run.findings, 1).iter().take(10).map(with_flags).collect(),
            kernels: kernels.collect(),
        }
    }
}

pub fn add(page: &mut Page, selected: &Selected<'_>) -> Result<(), Error> {
    if page.runs.iter().all(|run| run["counters"].is_null()) {
        return Ok(());
    }
    let request = MetricsRequest { top: Some(MOST_KERNELS), ..MetricsRequest::default() };
    let Some(answer) = page.left_out.of("metrics").unless_failed(selected.metrics(&request))? else { return Ok(()) };
    let runs: Vec<&RunMetrics> = answer.value.runs.iter().filter(|run| has_any_metric(run)).collect();
    let mut catalogue = Vec::new();
    for description in metrics::list(&[], None)?.value.metrics {
        catalogue.push(Entry {
            topic_title: description.topic.title(),
            is_main: is_main(&description.id),
            description,
        });
    }
    // Each run keeps its longest kernels. Where there is no room for one of each, the later runs go.
    let (packed, kept) = fit::as_many(runs.len() * MOST_KERNELS, room::METRICS, |kept| {
        let each = (kept / runs.len().max(1)).max(1);
        let runs = runs.iter().take(kept).map(|run| PackedRun::new(run, each)).collect();
        fit::packed(&PackedMetrics { catalogue: &catalogue, runs })
    })?;
    if kept == 0 {
        return Ok(());
    }
    let shown = runs.iter().take(kept).flat_map(|run| run.kernels.iter().take((kept / runs.len()).max(1)));
    for kernel in shown.clone() {
        page.aliases.note(&kernel.name);
    }
    let all = runs.iter().map(|run| if run.dispatches.is_empty() { run.rows } else { run.kernels.len() }).sum();
    page.left_out.of("metrics").note_kept(shown.count(), all, "kernels, those with the least time");
    page.metrics = Some(packed);
    Ok(())
}

fn has_any_metric(run: &RunMetrics) -> bool {
    run.kernels.iter().flat_map(|kernel| kernel.metrics.iter()).any(|metric| metric.least().is_some())
}
