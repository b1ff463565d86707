//! How the commands that read tables show times and damaged rows.

use std::io::{self, Write};

use rustc_hash::FxHashMap;
use wavelens::tables::{AgentId, Finding, GpuTimes, RunTimes, TimeSource, Timing, short_name};

use crate::ui;
use crate::ui::table::Table;
use crate::ui::text::{clip, counted, grouped};

/// The most characters of a name in a table.
pub const NAME_WIDTH: usize = 56;
/// Of more runs or GPUs than this, the text gives only a line each, unless `--top` is given.
pub const DETAILED: usize = 4;

/// A time to four figures, in the unit that suits it.
pub fn duration(ns: Option<f64>) -> String {
    let Some(ns) = ns else { return "-".to_owned() };
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "us")];
    let Some((value, unit)) = units.iter().find(|(size, _)| ns >= *size).map(|(size, unit)| (ns / size, unit)) else {
        return format!("{ns:.0} ns");
    };
    let decimals = usize::from(value < 1000.0) + usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

fn whole_duration(ns: Option<u64>) -> String {
    duration(ns.map(|ns| ns as f64))
}

/// Such as `3 dispatches in 1.200 ms`.
pub fn dispatches_in(dispatches: u64, total_ns: Option<u64>) -> String {
    match total_ns {
        Some(_) => format!("{} in {}", counted(dispatches, "dispatch"), whole_duration(total_ns)),
        None => format!("{}, with no usable times", counted(dispatches, "dispatch")),
    }
}

/// A run's dispatches and time, and where those come from.
pub fn headline(run: &RunTimes) -> String {
    let origin = match run.source {
        TimeSource::Statistics => " (from the profiler's statistics)".to_owned(),
        _ if run.passes > 1 => format!(" (in one of {} passes)", run.passes),
        _ => String::new(),
    };
    dispatches_in(run.dispatches, run.total_ns) + &origin
}

/// The first `top` timings, and how many more there are. Columns that no row has are left out.
pub fn write_timings(out: &mut dyn Write, what: &str, timings: &[Timing], top: usize) -> io::Result<()> {
    type Column = (&'static str, fn(&Timing) -> String);
    const COLUMNS: [Column; 7] = [
        (">Share", |timing| timing.percent.map_or("-".into(), |percent| format!("{percent:.1}%"))),
        (">Total", |timing| whole_duration(timing.total_ns)),
        (">Calls", |timing| grouped(timing.calls)),
        (">Mean", |timing| duration(timing.mean_ns)),
        (">Std dev", |timing| duration(timing.stddev_ns)),
        (">Min", |timing| whole_duration(timing.min_ns)),
        (">Max", |timing| whole_duration(timing.max_ns)),
    ];
    let shown = &timings[..top.min(timings.len())];
    let columns = || COLUMNS.iter().filter(|(_, cell)| shown.iter().any(|timing| cell(timing) != "-"));
    let mut table = Table::new(columns().map(|(heading, _)| *heading).chain([what]));
    for timing in shown {
        let name = if what == "Kernel" { short_name(&timing.name, NAME_WIDTH) } else { clip(&timing.name, NAME_WIDTH) };
        table.row(columns().map(|(_, cell)| cell(timing)).chain([name]));
    }
    if !shown.is_empty() {
        write!(out, "{table}")?;
    }
    write_rest(out, timings.len() - shown.len())
}

/// Says how many rows were not listed, if any.
pub fn write_rest(out: &mut dyn Write, rest: usize) -> io::Result<()> {
    if rest > 0 { writeln!(out, "  and {} more; --top N lists them", grouped(rest)) } else { Ok(()) }
}

/// What tells `gpu` from the rest of `all`.
pub fn place(gpu: &GpuTimes, all: &[GpuTimes]) -> String {
    let agent = match gpu.agent {
        Some(AgentId::Bare(number)) => format!("GPU id {number}"),
        Some(agent) => agent.to_string(),
        None => "No GPU".to_owned(),
    };
    let has_ranks = all.iter().any(|other| other.process != gpu.process);
    gpu.process.filter(|_| has_ranks).map_or(agent.clone(), |process| format!("{agent}, process {process}"))
}

fn totals_table<'a>(what: &str, rows: impl Iterator<Item = (String, u64, Option<u64>, &'a [Timing])>) -> Table {
    let mut table = Table::new([what, ">Dispatches", ">Total", "Top kernel"]);
    for (name, dispatches, total_ns, kernels) in rows {
        let top = kernels.first().map_or(String::new(), |kernel| short_name(&kernel.name, NAME_WIDTH));
        table.row([name, grouped(dispatches), whole_duration(total_ns), top]);
    }
    table
}

/// A line for each run.
pub fn runs_table<'a>(runs: impl IntoIterator<Item = &'a RunTimes>) -> Table {
    totals_table("Run", runs.into_iter().map(|run| (run.run.clone(), run.dispatches, run.total_ns, &*run.kernels)))
}

/// A line for each GPU and process.
pub fn gpus_table(gpus: &[GpuTimes]) -> Table {
    totals_table("GPU", gpus.iter().map(|gpu| (place(gpu, gpus), gpu.dispatches, gpu.total_ns, &*gpu.kernels)))
}

/// The first `kept` findings of each code in each file, with the last of them counting the others.
pub fn condensed<'a>(findings: impl IntoIterator<Item = &'a Finding>, kept: usize) -> Vec<Finding> {
    let mut result: Vec<Finding> = Vec::new();
    let mut groups = FxHashMap::<_, Vec<usize>>::default();
    for finding in findings {
        let places = groups.entry((&finding.file, finding.code)).or_default();
        match places.last() {
            Some(&last) if places.len() == kept => result[last].more += 1 + finding.more,
            _ => {
                places.push(result.len());
                result.push(finding.clone());
            }
        }
    }
    result
}

/// Warns of rows and files that were left out or repaired.
pub fn warn_of<'a>(findings: impl IntoIterator<Item = &'a Finding>) {
    const LINES: usize = 10;
    let findings = condensed(findings, 1);
    findings.iter().take(LINES).for_each(ui::warn);
    if findings.len() > LINES {
        ui::warn(format_args!("and {} more; `wavelens check` lists them", findings.len() - LINES));
    }
}
