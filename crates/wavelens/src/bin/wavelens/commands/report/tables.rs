//! The kernels and counters of the runs that have tables.

use serde::Serialize;
use wavelens::tables::{Error, Run, RunCounters, Selection, Tables};
use wavelens_tables::totals::{Overview, each_run, overview};

use super::fit;
use super::page::{Page, room};
use crate::ui::timings::{condensed, warn_of};

const MOST_RUNS: usize = 128;
const MOST_RANKED: usize = 2000;

#[derive(Serialize)]
struct Totals {
    overview: Overview,
    counters: Option<RunCounters>,
}

impl Totals {
    fn of(run: &Run, kernel: Option<&str>) -> Result<Self, Error> {
        let mut overview = overview(run, kernel, usize::MAX)?;
        overview.files.clear();
        let mut selection = Selection::default();
        selection.kernel = kernel.map(str::to_owned);
        let counters = (!overview.counters.is_empty()).then(|| run.counters(&selection)).transpose()?;
        Ok(Self { overview, counters })
    }

    /// The agent table beside a thread trace is a run with nothing to show.
    fn is_empty(&self) -> bool {
        let Overview { times, copies, api_calls, markers, pc_samples, .. } = &self.overview;
        [&times.kernels, copies, api_calls, markers].iter().all(|timings| timings.is_empty()) && pc_samples.is_none()
    }
}

pub fn add(page: &mut Page, tables: &Tables, kernel: Option<&str>) -> serde_json::Result<()> {
    let (mut runs, mut findings) = each_run(tables, |run| Totals::of(run, kernel)).unwrap_or_else(|error| {
        page.errors.push(error.to_string());
        Default::default()
    });
    findings.extend(runs.iter_mut().flat_map(|run| std::mem::take(&mut run.overview.times.findings)));
    warn_of(&findings);
    page.warnings.extend(condensed(&findings, 3).iter().map(ToString::to_string));
    runs.retain(|run| !run.is_empty() && (kernel.is_none() || run.overview.kernel_count > 0));
    let kept = runs.len().min(MOST_RUNS);
    page.left_out.note_kept("tables", kept, runs.len(), "runs, those with the least kernel time");
    for run in fit::greatest(&runs, kept, |run| run.overview.times.total_ns) {
        let notes = (&mut page.left_out, &*run.overview.times.run);
        page.runs.push(fit::ranked(run, 1..=MOST_RANKED, room::TABLES / kept, notes)?);
    }
    Ok(())
}
