//! The part of `wavelens summary` that covers tables.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use wavelens::tables::{Error, Finding, Tables, short_name};
use wavelens_tables::totals::{Overview, Ranked, SampleRanking, each_run, overview};

use crate::ui::Report;
use crate::ui::table::Table;
use crate::ui::text::{clip, counted, grouped, percent, safe};
use crate::ui::timings::{DETAILED, NAME_WIDTH, gpus_table, headline, runs_table, warn_of, write_rest, write_timings};

/// What is in the table runs under some paths.
#[derive(Debug, Serialize)]
pub struct TablesSummary {
    runs: Vec<Overview>,
    findings: Vec<Finding>,
}

impl TablesSummary {
    /// Reads the tables under `paths` and warns of their damaged rows. `None` if there are no tables.
    ///
    /// Lists keep their `top` entries, and `kernel` keeps only kernels whose names contain it.
    pub fn new(paths: &[PathBuf], top: usize, kernel: Option<&str>) -> Result<Option<Self>, Error> {
        let (runs, findings) = each_run(&Tables::find(paths)?, |run| overview(run, kernel, top))?;
        warn_of(findings.iter().chain(runs.iter().flat_map(|run| &run.times.findings)));
        Ok((!runs.is_empty()).then_some(Self { runs, findings }))
    }

    /// Whether the tables say more than which GPUs there are.
    pub fn has_records(&self) -> bool {
        self.runs.iter().any(|run| run.times.dispatches > 0 || !contents(run).is_empty())
    }
}

impl Report for TablesSummary {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.runs.len() > DETAILED {
            return write_many(out, &self.runs);
        }
        for (position, run) in self.runs.iter().enumerate() {
            if position > 0 {
                writeln!(out)?;
            }
            write_run(out, run)?;
        }
        Ok(())
    }
}

/// The parts of a run other than its kernels, in a few words each.
fn contents(run: &Overview) -> Vec<String> {
    let copies: u64 = run.copies.iter().map(|copies| copies.calls).fold(0, u64::saturating_add);
    let counts = [
        (run.counters.len() as u64, "counter"),
        (copies, "copy operation"),
        (run.memory_operations, "memory operation"),
        (run.api_call_count, "API call"),
        (run.marker_count, "marker"),
        (run.pc_samples.as_ref().map_or(0, |samples| samples.samples), "PC sample"),
    ];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
}

/// A line for each run, then the details of the one with the most kernel time and of the one with the most samples.
fn write_many(out: &mut dyn Write, runs: &[Overview]) -> io::Result<()> {
    writeln!(out, "{}. Give one run's folder or files for its details.", counted(runs.len(), "run"))?;
    let (with_kernels, others): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.times.dispatches > 0);
    if !with_kernels.is_empty() {
        write!(out, "\n{}", runs_table(with_kernels.iter().map(|run| &run.times)))?;
    }
    if !others.is_empty() {
        let mut table = Table::new(["Run without kernels", "Holds"]);
        others.iter().for_each(|run| table.row([run.times.run.clone(), contents(run).join(", ")]));
        write!(out, "\n{table}")?;
    }
    let longest = with_kernels.into_iter().max_by_key(|run| (run.times.total_ns, run.times.dispatches));
    let sampled = runs.iter().filter_map(|run| Some((run.pc_samples.as_ref()?.samples, run)));
    let sampled = sampled.max_by_key(|(samples, _)| *samples).map(|(_, run)| run).filter(|run| Some(*run) != longest);
    for (why, run) in [("most kernel time", longest), ("most PC samples", sampled)] {
        if let Some(run) = run {
            write!(out, "\nWith the {why}: ")?;
            write_run(out, run)?;
        }
    }
    Ok(())
}

fn write_run(out: &mut dyn Write, run: &Overview) -> io::Result<()> {
    let times = &run.times;
    writeln!(out, "Run {}: {}, {}", safe(&times.run), run.profiler, counted(run.files.len(), "file"))?;
    for model in &run.gpu_models {
        writeln!(out, "GPUs: {} x {} {}", model.count, safe(&model.gfx), safe(&model.product_name))?;
    }
    let contents = contents(run);
    if !contents.is_empty() {
        writeln!(out, "Holds: {}", contents.join(", "))?;
    }
    if times.dispatches == 0 {
        writeln!(out, "Kernels: no dispatches were recorded")?;
    } else {
        writeln!(out, "\nKernels: {}", headline(times))?;
        write_timings(out, "Kernel", &times.kernels, usize::MAX)?;
        write_rest(out, run.kernel_count - times.kernels.len())?;
    }
    if !times.gpus.is_empty() {
        write!(out, "\n{}", gpus_table(&times.gpus))?;
    }
    let lists = [
        ("Copies", "Direction", &run.copies),
        ("API calls, which nest", "Function", &run.api_calls),
        ("Markers", "Message", &run.markers),
    ];
    for (title, what, timings) in lists.into_iter().filter(|(_, _, timings)| !timings.is_empty()) {
        writeln!(out, "\n{title}:")?;
        write_timings(out, what, timings, usize::MAX)?;
    }
    if !run.counters.is_empty() {
        writeln!(out, "\nCounters (`wavelens counters` gives their values): {}", clip(&run.counters.join(", "), 160))?;
    }
    if !run.zero_counters.is_empty() {
        writeln!(out, "Zero throughout ({}): {}", run.zero_counters.len(), clip(&run.zero_counters.join(", "), 160))?;
    }
    run.pc_samples.as_ref().map_or(Ok(()), |samples| write_samples(out, samples))
}

/// The end of a path is what tells source lines apart.
fn file_and_line(source: &str) -> String {
    clip(source.rsplit('/').next().unwrap_or(source), NAME_WIDTH)
}

fn write_samples(out: &mut dyn Write, ranking: &SampleRanking) -> io::Result<()> {
    let share = |samples: u64| percent(samples as f64, ranking.samples as f64);
    let issued = ranking.issued.map_or(String::new(), |issued| format!(", of which {} issued", share(issued)));
    writeln!(out, "\nPC samples: {}{issued}", grouped(ranking.samples))?;
    let mut table =
        Table::new([">Share", ">Samples", "Instruction", if ranking.lines.is_empty() { "" } else { "Source" }]);
    for entry in &ranking.instructions {
        let text = if entry.instruction.is_empty() { "(not decoded)" } else { &entry.instruction };
        table.row([share(entry.samples), grouped(entry.samples), clip(text, NAME_WIDTH), file_and_line(&entry.source)]);
    }
    write!(out, "{table}")?;
    let mut list = |what: &str, entries: &[Ranked], show: fn(&str) -> String| {
        let mut table = Table::new([">Share", ">Samples", what]);
        entries.iter().for_each(|entry| table.row([share(entry.samples), grouped(entry.samples), show(&entry.name)]));
        if entries.is_empty() { Ok(()) } else { write!(out, "\n{table}") }
    };
    list("Source line", &ranking.lines, file_and_line)?;
    list("Stall reason", &ranking.stall_reasons, |reason| clip(reason, NAME_WIDTH))?;
    list("Kernel", &ranking.kernels, |kernel| short_name(kernel, NAME_WIDTH))
}
