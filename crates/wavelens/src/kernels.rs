//! Calls and time for each kernel of some tables.

use serde::Serialize;
use wavelens_core::words::{duration, grouped};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Table, quote};
use wavelens_tables::totals::{kernel_groups, kernel_times};

use crate::tables::{Grouping, KernelGroups, RunTimes, Timing};
use crate::text::timings::{self, DETAILED, NAME_WIDTH};
use crate::text::{View, rest_line};
use crate::{Abridgement, Answer, Diagnostic, DiagnosticKind, Error, Outcome, Selected};

/// What to ask of [`Selected::kernels`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct KernelsRequest {
    /// How many kernels to keep for each run and GPU. By default, all.
    pub top: Option<usize>,
    /// Also groups the kernels by what launched them.
    pub by: Option<Grouping>,
}

/// The kernels of each run.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Kernels {
    /// The runs that could be read.
    pub runs: Vec<RunTimes>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
    /// The selected range and window, in words.
    #[serde(skip)]
    phase: Option<String>,
}

impl Selected<'_> {
    /// Calls and time for each kernel. Selecting a kernel shortens the lists, and changes no total or share.
    pub fn kernels(&self, request: &KernelsRequest) -> Result<Answer<Kernels>, Error> {
        self.capture.check_tables()?;
        let mut reading = self.reading();
        let results = reading.map_runs(self.capture.tables(), |run, matcher| {
            let mut times = kernel_times(run, matcher)?;
            if let Some(by) = request.by {
                times.grouped = kernel_groups(run, matcher, by)?;
                times.findings.extend(grouped_by_start(&times));
            }
            times.truncate(request.top.unwrap_or(usize::MAX));
            let findings = times.findings.clone();
            Ok((times, findings))
        })?;
        reading.check()?;
        if let Some(by) = request.by.filter(|_| results.runs.iter().all(|run| run.grouped.is_none())) {
            let message = match by {
                Grouping::Operator => "these files have no operators; a PyTorch trace with ProfilerActivity.CPU has",
                _ => "these files have no ranges; rocprofv3 records them with --marker-trace",
            };
            return Err(reading.fail(Error::unfit(message).see(&["by"])));
        }
        reading.finish_list(Kernels {
            runs: results.runs,
            findings: results.findings,
            phase: self.selection.phase_text(),
        })
    }
}

fn grouped_by_start(run: &RunTimes) -> Option<Diagnostic> {
    let grouped = run.grouped.as_ref().filter(|grouped| !grouped.by_launch)?;
    let message = format!(
        "no launches were traced, so each kernel goes with the {} in which it started, which is wrong where the GPU \
         runs behind the host",
        grouped.by.noun()
    );
    Some(Diagnostic::new(DiagnosticKind::UncertainPhase, message).at(&run.run, None))
}

/// Each group, with its longest kernels under it.
fn lay_out_groups(document: &mut Document, grouped: &KernelGroups, top: usize, kernels_each: usize) {
    let mut table = Table::new([">Share", ">Total", ">Calls", ">Median", &format!("Kernels by {}", grouped.by.noun())]);
    for group in grouped.groups.iter().take(top) {
        let share = group.timing.percent.map_or("-".to_owned(), |percent| format!("{percent:.1}%"));
        table.row(group_row(share, &group.timing, quote(&clip(&group.timing.name, NAME_WIDTH))));
        for kernel in group.kernels.iter().take(kernels_each) {
            let name = quote(&kernel_label(Some(&kernel.name), NAME_WIDTH));
            table.row(group_row(String::new(), kernel, format!("  {name}")));
        }
        if let Some(rest) = rest_line(group.kernels.len().saturating_sub(kernels_each), "--top N") {
            table.row(["", "", "", "", &rest]);
        }
    }
    document.table(table).lines(rest_line(grouped.groups.len().saturating_sub(top), "--top N"));
}

fn group_row(share: String, timing: &Timing, name: String) -> [String; 5] {
    let total = timing.total_ns.map_or("-".to_owned(), |total_ns| duration(total_ns as f64));
    [share, total, grouped(timing.calls), timing.median_ns.map_or("-".to_owned(), duration), name]
}

impl Outcome for Kernels {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let runs: Vec<&RunTimes> = self.runs.iter().filter(|run| run.dispatches > 0).collect();
        let phase = self.phase.as_ref().map_or(String::new(), |phase| format!(" {}", quote(phase)));
        if runs.is_empty() && self.phase.is_some() {
            document.line(format!("No kernel ran{phase}."));
            return;
        }
        if runs.is_empty() {
            document.line("No kernel dispatches were recorded. rocprofv3 records them with --kernel-trace.");
            return;
        }
        if self.runs.len() > 1 {
            document.table(timings::runs_table(&self.runs));
        }
        let is_brief = view.top.is_none() && !view.full;
        if runs.len() > DETAILED && is_brief {
            document.paragraph().line("For each run's kernels, give --top N or the files of one run.");
            return;
        }
        let tables: usize = runs.iter().map(|run| 1 + run.gpus.len().min(DETAILED)).sum();
        let top = view.top_or((36 / tables).clamp(3, 20));
        for run in runs {
            document.paragraph().line(format!("{}{phase}: {}", quote(&run.run), timings::headline(run)));
            if let Some(grouped) = &run.grouped {
                lay_out_groups(document, grouped, view.top_or(top.div_ceil(2)), view.top_or(2));
                continue;
            }
            timings::lay_out(document, "Kernel", &run.kernels, top);
            timings::note_outliers(document, &run.kernels, top);
            if run.gpus.len() > DETAILED && is_brief {
                document.paragraph().table(timings::gpus_table(&run.gpus));
                continue;
            }
            for gpu in &run.gpus {
                let totals = timings::dispatches_in(gpu.dispatches, gpu.total_ns);
                document.paragraph().line(format!("{}: {totals}", gpu.label(&run.gpus)));
                timings::lay_out(document, "Kernel", &gpu.kernels, top);
            }
        }
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement { main_lists: &["runs.kernels"], ..Abridgement::default() }
    }
}
