//! The kernels and counters of the runs that have tables.

use serde::Serialize;
use wavelens_core::{Matcher, Order};
use wavelens_tables::totals;

use super::fit;
use super::page::{Page, room};
use super::shorten::Shorten;
use crate::reading::Reading;
use crate::tables::{Overview, Run, RunCounters};
use crate::{Diagnostic, Error};

const MOST_RUNS: usize = 128;
const MOST_RANKED: usize = 2000;

#[derive(Serialize)]
struct RunTotals {
    overview: CountedOverview,
    counters: Option<RunCounters>,
}

/// The lists of an overview may be cut, so their lengths go with it.
#[derive(Serialize)]
struct CountedOverview {
    #[serde(flatten)]
    totals: Overview,
    counter_count: usize,
    zero_counter_count: usize,
}

impl RunTotals {
    /// The page lists the diagnostics of all runs together, and no run's files.
    fn of(run: &Run, matcher: &Matcher) -> Result<(Self, Vec<Diagnostic>), Error> {
        let mut overview = totals::overview(run, matcher, usize::MAX)?;
        overview.files.clear();
        let findings = std::mem::take(&mut overview.times.findings);
        let mut counters = None;
        if !overview.counters.is_empty() {
            counters.insert(totals::counters(run, matcher)?).findings.clear();
        }
        let counter_count = overview.counters.len();
        let overview =
            CountedOverview { counter_count, zero_counter_count: overview.zero_counters.len(), totals: overview };
        Ok((Self { overview, counters }, findings))
    }

    /// The agent table beside a thread trace is a run with nothing to show.
    fn is_empty(&self) -> bool {
        let Overview { times, copies, api_calls, markers, pc_samples, .. } = &self.overview.totals;
        [&times.kernels, copies, api_calls, markers].iter().all(|timings| timings.is_empty()) && pc_samples.is_none()
    }
}

impl Shorten for RunTotals {
    fn keep_first(&mut self, most: usize) -> usize {
        self.overview.totals.keep_first(most) + self.counters.as_mut().map_or(0, |counters| counters.keep_first(most))
    }
}

pub fn add(page: &mut Page, reading: &mut Reading<'_>) -> Result<(), Error> {
    let mut runs = reading.map_runs(reading.capture.tables(), RunTotals::of)?.runs;
    runs.retain(|run| !run.is_empty() && (!reading.matcher.narrows() || run.overview.totals.kernel_count > 0));

    let kept = runs.len().min(MOST_RUNS);
    page.left_out.of("tables").note_kept(kept, runs.len(), "runs, those with the least kernel time");
    let mut longest: Vec<(usize, RunTotals)> = runs.into_iter().enumerate().collect();
    longest.greatest_first(|(_, run)| run.overview.totals.times.total_ns);
    longest.truncate(kept);
    longest.least_first(|(position, _)| *position);
    for (_, mut run) in longest {
        let mut left_out = page.left_out.of(&run.overview.totals.times.run);
        let shown = fit::ranked(&mut run, 1..=MOST_RANKED, room::TABLES / kept, &mut left_out)?;
        for (place, kernel) in run.overview.totals.times.kernels.iter().enumerate() {
            page.aliases
                .note_cut(&kernel.name, shown["overview"]["kernels"][place]["name"].as_str().unwrap_or_default());
        }
        page.runs.push(shown);
    }
    Ok(())
}
