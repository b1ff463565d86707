//! How the results of tables show calls and times.

use wavelens_core::words::{counted, duration, grouped};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Table, quote};

use super::{outliers, rest_line};
use crate::tables::{GpuTimes, RunTimes, TimeSource, Timing};

/// The most characters of a name in a table.
pub(crate) const NAME_WIDTH: usize = 56;
/// Of more runs or GPUs than this, the text gives only a line each, unless more is asked for.
pub(crate) const DETAILED: usize = 4;

fn real_time(ns: Option<f64>) -> String {
    ns.map_or("-".to_owned(), duration)
}

fn whole_time(ns: Option<u64>) -> String {
    real_time(ns.map(|ns| ns as f64))
}

/// Such as `3 dispatches in 1.200 ms`.
pub(crate) fn dispatches_in(dispatches: u64, total_ns: Option<u64>) -> String {
    match total_ns {
        Some(_) => format!("{} in {}", counted(dispatches, "dispatch"), whole_time(total_ns)),
        None => format!("{}, with no usable times", counted(dispatches, "dispatch")),
    }
}

/// A run's dispatches and time, and where those come from.
pub(crate) fn headline(run: &RunTimes) -> String {
    let origin = match run.source {
        TimeSource::Statistics => " (from the profiler's statistics)".to_owned(),
        _ if run.passes > 1 => format!(" (in one of {} passes)", run.passes),
        _ => String::new(),
    };
    dispatches_in(run.dispatches, run.total_ns) + &origin
}

/// A heading, and how its cell is got from a timing.
type Column = (&'static str, fn(&Timing) -> String);

const COLUMNS: [Column; 8] = [
    (">Share", |timing| timing.percent.map_or("-".into(), |percent| format!("{percent:.1}%"))),
    (">Total", |timing| whole_time(timing.total_ns)),
    (">Calls", |timing| grouped(timing.calls)),
    (">Mean", |timing| real_time(timing.mean_ns)),
    (">Median", |timing| real_time(timing.median_ns)),
    (">Std dev", |timing| real_time(timing.stddev_ns)),
    (">Min", |timing| whole_time(timing.min_ns)),
    (">Max", |timing| whole_time(timing.max_ns)),
];

/// The first `top` timings under the heading `what`, and how many more there are. Unknown figures get no column.
pub(crate) fn lay_out(document: &mut Document, what: &str, timings: &[Timing], top: usize) {
    let shown = &timings[..top.min(timings.len())];
    let columns: Vec<&Column> =
        COLUMNS.iter().filter(|(_, cell)| shown.iter().any(|timing| cell(timing) != "-")).collect();
    let mut table = Table::new(columns.iter().map(|(heading, _)| *heading).chain([what]));
    for timing in shown {
        let name = if what == "Kernel" {
            kernel_label(Some(&timing.name), NAME_WIDTH)
        } else {
            clip(&timing.name, NAME_WIDTH)
        };
        table.row(columns.iter().map(|(_, cell)| cell(timing)).chain([quote(&name)]));
    }
    document.table(table).lines(rest_line(timings.len() - shown.len(), "--top N"));
}

/// Notes the outliers of the first `top` kernels.
pub(crate) fn note_outliers(document: &mut Document, kernels: &[Timing], top: usize) {
    let mut cases = Vec::new();
    for kernel in kernels.iter().take(top) {
        if let Some(outliers) = kernel.outliers {
            let subject = quote(&kernel_label(Some(&kernel.name), NAME_WIDTH));
            cases.push(outliers::Case { subject, calls: kernel.calls, outliers });
        }
    }
    outliers::lay_out(document, &cases);
}

fn top_kernel(kernels: &[Timing]) -> String {
    kernels.first().map_or(String::new(), |kernel| quote(&kernel_label(Some(&kernel.name), NAME_WIDTH)))
}

/// A line for each run.
pub(crate) fn runs_table<'a>(runs: impl IntoIterator<Item = &'a RunTimes>) -> Table {
    let mut table = Table::new(["Run", ">Dispatches", ">Total", "Top kernel"]);
    for run in runs {
        table.row([quote(&run.run), grouped(run.dispatches), whole_time(run.total_ns), top_kernel(&run.kernels)]);
    }
    table
}

/// A line for each GPU and process.
pub(crate) fn gpus_table(gpus: &[GpuTimes]) -> Table {
    let mut table = Table::new(["GPU", ">Dispatches", ">Total", "Top kernel"]);
    for gpu in gpus {
        table.row([gpu.label(gpus), grouped(gpu.dispatches), whole_time(gpu.total_ns), top_kernel(&gpu.kernels)]);
    }
    table
}
