//! How the metrics read.

pub(super) mod formulas;
mod full;
mod kernel;

use serde_json::Value;
use wavelens_core::words::{counted, duration, grouped, some_of, trimmed};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Format, Table, quote};

pub use self::kernel::{is_main, lay_out_citation};
use super::plan::MORE_FOLDER;
use super::{Device, KernelMetrics, Limit, Measurement, Metrics, RunMetrics, Topic};
use crate::text::{View, rest_line};
use crate::{Abridgement, Outcome};

/// The most rows that a table has unless more are asked for.
pub const USUAL_ROWS: usize = 30;
const USUAL_KERNELS: usize = 8;
/// About how many lines the runs take together, unless more is asked for.
const LINES: usize = 52;
/// Up to this many runs, the longest kernel of each is shown in detail however long that is.
const DETAILED_RUNS: usize = 2;
const USUAL_RUNS: usize = 8;

/// The metrics of the overview, with their headings.
const OVERVIEW: &[(&str, &str)] = &[
    ("memory_gb_per_s", ">GB/s"),
    ("gflop_per_s", ">GFLOP/s"),
    ("occupancy_percent", ">Occupancy"),
    ("l2_hit_percent", ">L2 hits"),
    ("lds_conflict_ratio", ">LDS conflicts"),
];

impl Outcome for Metrics {
    fn lay_out(&self, document: &mut Document, view: &View) {
        if self.runs.is_empty() {
            return self.lay_out_without_counters(document, view);
        }
        if let Some(described) = &self.described {
            return formulas::lay_out_with_numbers(document, described, &self.runs, view);
        }
        let is_brief = view.top.is_none() && !view.full;
        let shown = &self.runs[..if is_brief { self.runs.len().min(USUAL_RUNS) } else { self.runs.len() }];
        let mut notes = Vec::new();
        for run in shown {
            let layout = RunLayout::new(run, shown.len(), view);
            layout.lay_out(document, view);
            notes.extend(layout.notes(view));
        }
        if shown.len() < self.runs.len() {
            let rest = counted(self.runs.len() - shown.len(), "more run");
            document.paragraph().line(format!("And {rest}; --top N lists them."));
        }
        lay_out_notes(document, notes);
        self.lay_out_next_steps(document, view);
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement {
            dropped: &["runs.ceilings", "runs.collect.counters"],
            weighed: &[("runs", "/kernels/0/time_ns")],
            filtered: Some(("runs.kernels.metrics", is_main_and_known)),
            ..Abridgement::default()
        }
    }
}

impl Metrics {
    fn lay_out_without_counters(&self, document: &mut Document, view: &View) {
        let Some(plan) = &self.plan else {
            document.line("No counters were recorded. `wavelens metrics --plan GPU` prints the commands that do it.");
            return;
        };
        document.line("No counters were recorded. These commands do it:").paragraph();
        plan.lay_out(document, view);
    }

    fn lay_out_next_steps(&self, document: &mut Document, view: &View) {
        document.paragraph();
        if let Some(plot) = &self.plot {
            document.line(format!("Wrote the roofline to {}.", quote(plot)));
        }
        let lacks_limit = self.runs.iter().all(|run| run.listed().iter().any(|row| row.judgement.limit.is_none()));
        if lacks_limit && self.runs.windows(2).any(|pair| pair[0].counters != pair[1].counters) {
            document.line("If these runs are of the same work with different counters, --join takes them as one.");
        }
        if let Some(run) = self.runs.iter().find(|run| !run.collect.is_empty()) {
            lay_out_missing(document, run, self.runs.len() > 1, view);
        }
    }
}

fn lay_out_missing(document: &mut Document, run: &RunMetrics, names_run: bool, view: &View) {
    const USUAL_COMMANDS: usize = 2;
    const USUAL_NAMES: usize = 3;
    let place = if names_run { format!(" in {}", quote(&run.run)) } else { String::new() };
    let names = some_of(&run.missing_counters, if view.full { usize::MAX } else { USUAL_NAMES });
    document.line(format!("Missing{place}: {names}. To collect what is missing:"));
    let shown = if view.full { run.collect.len() } else { run.collect.len().min(USUAL_COMMANDS) };
    for pass in &run.collect[..shown] {
        document.line(format!("  {}", quote(&pass.command)));
    }
    document.lines(rest_line(run.collect.len() - shown, "--full"));
    document.line(format!("Then add {MORE_FOLDER} to the paths, with --join."));
}

fn lay_out_notes(document: &mut Document, notes: Vec<&str>) {
    document.paragraph();
    for (at, note) in notes.iter().enumerate() {
        if !notes[..at].contains(note) {
            document.line(format!("Note: {note}."));
        }
    }
}

/// Such as `MI300X (gfx942)`.
pub fn gpu_name(gpu: &Device) -> String {
    const WIDTH: usize = 40;
    match (&gpu.product, &gpu.processor) {
        (Some(product), Some(processor)) => format!("{} ({})", clip(product, WIDTH), clip(processor, WIDTH)),
        (Some(name), None) | (None, Some(name)) => clip(name, WIDTH),
        (None, None) => "an unknown GPU".to_owned(),
    }
}

fn headline(run: &RunMetrics) -> String {
    let mut line = format!("{}: {} on {}", quote(&run.run), counted(run.rows, run.noun()), gpu_name(&run.gpu));
    if let Some(units) = run.gpu.compute_units {
        line += &format!(", {}", counted(units, "CU"));
    }
    if let Some(clock) = run.gpu.clock_mhz {
        line += &format!(" at {} MHz", grouped(clock));
    }
    line
}

/// How much of a run the text shows.
#[derive(Clone, Copy)]
struct RunLayout<'a> {
    run: &'a RunMetrics,
    /// The rows of the overview.
    listed: &'a [KernelMetrics],
    detailed: &'a [KernelMetrics],
}

impl<'a> RunLayout<'a> {
    /// `runs` share the screen.
    fn new(run: &'a RunMetrics, runs: usize, view: &View) -> Self {
        let rows = run.listed();
        let usual = if run.is_per_dispatch { USUAL_ROWS } else { USUAL_KERNELS };
        let listed = &rows[..view.top_or((usual / runs).max(2)).min(rows.len())];
        let mut layout = Self { run, listed, detailed: &[] };
        if view.full || (view.top.is_some() && !run.is_per_dispatch) {
            layout.detailed = listed;
        } else if !run.is_per_dispatch || listed.len() == 1 {
            for count in 1..=listed.len() {
                let longer = Self { detailed: &listed[..count], ..layout };
                let is_due = count == 1 && runs <= DETAILED_RUNS;
                if !is_due && longer.lines(view) > LINES / runs {
                    break;
                }
                layout = longer;
            }
        }
        layout
    }

    fn lines(&self, view: &View) -> usize {
        let mut document = Document::default();
        self.lay_out(&mut document, view);
        document.to_text(Format::Text).lines().count()
    }

    fn lay_out(&self, document: &mut Document, view: &View) {
        document.paragraph().line(headline(self.run));
        if self.run.rows > 1 || self.detailed.is_empty() {
            document.table(self.overview());
            document.lines(rest_line(self.run.rows - self.listed.len(), "--top N"));
        }
        for (number, row) in (1..).zip(self.detailed) {
            kernel::lay_out_heading(document, number, row);
            if view.full {
                full::lay_out(document, row);
            } else {
                kernel::lay_out_main(document, row);
            }
            kernel::lay_out_roofline(document, row, &self.run.ceilings);
        }
        if view.full {
            full::lay_out_ceilings(document, &self.run.ceilings);
        }
    }

    fn overview(&self) -> Table {
        const NAME_WIDTH: usize = 36;
        let is_per_dispatch = self.run.is_per_dispatch;
        let defined = self.listed.first().into_iter().flat_map(defined_metrics);
        let mut headings = vec![">#".to_owned(), ">Share".into(), ">Calls".into(), ">Id".into(), ">A call".into()];
        headings.extend(OVERVIEW.iter().map(|(_, heading)| (*heading).to_owned()));
        headings.extend(defined.map(|metric| format!(">{}", metric.id)));
        let mut table = Table::new(headings.into_iter().chain(["Limit".to_owned(), "Kernel".to_owned()]));
        for (number, row) in (1_usize..).zip(self.listed) {
            let mut cells = vec![
                number.to_string(),
                row.percent.map_or(String::new(), |percent| format!("{percent:.1}%")),
                if is_per_dispatch { String::new() } else { grouped(row.calls) },
                row.id.map_or(String::new(), |id| id.to_string()),
                row.time_ns.map_or(String::new(), duration),
            ];
            cells.extend(overview_cells(row));
            cells.extend(defined_metrics(row).map(cell));
            cells.push(limit_cell(row));
            cells.push(quote(&kernel_label(Some(&row.name), NAME_WIDTH)));
            table.row(cells);
        }
        table
    }

    fn notes(&self, view: &View) -> Vec<&'static str> {
        let metrics = self.detailed.iter().flat_map(|row| row.metrics.iter());
        metrics.filter(|metric| view.full || kernel::deserves_note(metric)).filter_map(|metric| metric.note).collect()
    }
}

/// A table of variants of one kernel, each with its place and its name, as it is to be written.
pub fn variants_table<'a>(variants: impl IntoIterator<Item = ([String; 2], &'a KernelMetrics)>) -> Table {
    let headings = OVERVIEW.iter().map(|(_, heading)| *heading);
    let mut table = Table::new([">Rank"].into_iter().chain(headings).chain(["Limit", "Variant"]));
    for ([place, name], kernel) in variants {
        table.row([place].into_iter().chain(overview_cells(kernel)).chain([limit_cell(kernel), name]));
    }
    table
}

fn overview_cells(row: &KernelMetrics) -> impl Iterator<Item = String> {
    OVERVIEW.iter().map(|(id, _)| row.metrics.get(id).map_or(String::new(), cell))
}

fn limit_cell(row: &KernelMetrics) -> String {
    row.judgement.limit.map_or("not known", Limit::title).to_owned()
}

fn defined_metrics(row: &KernelMetrics) -> impl Iterator<Item = &Measurement> {
    row.metrics.iter().filter(|metric| metric.topic == Topic::Defined)
}

/// A value or its bounds, without any unit but a percent sign. Empty if nothing is known.
fn cell(metric: &Measurement) -> String {
    if metric.unit == "%" {
        return metric.spelled(percent).unwrap_or_default();
    }
    metric.spelled(|value| trimmed(value, 3)).unwrap_or_default()
}

/// Whole percents, or tenths where those would hide that it is not none, or not all.
fn percent(value: f64) -> String {
    match value {
        0.0 => "0%".to_owned(),
        ..0.05 => "<0.1%".to_owned(),
        ..9.95 | 99.5..99.95 => format!("{value:.1}%"),
        _ => format!("{value:.0}%"),
    }
}

/// A rate as a share of its peak. Empty for a percentage, which is that already.
fn share_of_peak(metric: &Measurement) -> String {
    let peak = metric.peak.filter(|peak| *peak > 0.0 && metric.unit != "%");
    peak.and_then(|peak| metric.spelled(|value| percent(100.0 * value / peak))).unwrap_or_default()
}

fn is_main_and_known(id: &str, metric: &Value) -> bool {
    is_main(id) && (metric["value"].is_number() || metric["at_least"].is_number())
}
