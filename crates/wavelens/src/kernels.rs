//! Calls and time for each kernel of some tables.

use serde::Serialize;
use wavelens_render::{Document, quote};
use wavelens_tables::totals::kernel_times;

use crate::tables::RunTimes;
use crate::text::View;
use crate::text::timings::{self, DETAILED};
use crate::{Answer, Diagnostic, Error, Outcome, Selected};

/// What to ask of [`Selected::kernels`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct KernelsRequest {
    /// How many kernels to keep for each run and GPU. By default, all.
    pub top: Option<usize>,
}

/// The kernels of each run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Kernels {
    /// The runs that could be read.
    pub runs: Vec<RunTimes>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
}

impl Selected<'_> {
    /// Calls and time for each kernel. Selecting a kernel shortens the lists, and changes no total or share.
    pub fn kernels(&self, request: &KernelsRequest) -> Result<Answer<Kernels>, Error> {
        self.capture.check_tables()?;
        let mut reading = self.reading();
        let results = reading.map_runs(self.capture.tables(), |run, matcher| {
            let mut times = kernel_times(run, matcher)?;
            times.truncate(request.top.unwrap_or(usize::MAX));
            let findings = times.findings.clone();
            Ok((times, findings))
        })?;
        reading.finish_list(Kernels { runs: results.runs, findings: results.findings })
    }
}

impl Outcome for Kernels {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let runs: Vec<&RunTimes> = self.runs.iter().filter(|run| run.dispatches > 0).collect();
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
            document.paragraph().line(format!("{}: {}", quote(&run.run), timings::headline(run)));
            timings::lay_out(document, "Kernel", &run.kernels, top);
            timings::note_outliers(document, &run.kernels, top);
            if run.gpus.len() > DETAILED && is_brief {
                document.paragraph().table(timings::gpus_table(&run.gpus));
                continue;
            }
            for gpu in &run.gpus {
                let totals = timings::dispatches_in(gpu.dispatches, gpu.total_ns);
                document.paragraph().line(format!("{}: {totals}", timings::gpu_label(gpu, &run.gpus)));
                timings::lay_out(document, "Kernel", &gpu.kernels, top);
            }
        }
    }
}
