//! Hardware counters for each kernel or dispatch of some tables.

mod cell;
mod text;

use std::sync::Arc;

use serde::Serialize;
use wavelens_tables::totals;

pub use self::cell::{CellAddress, CounterCell};
use crate::tables::{RunCounters, RunDispatchCounters};
use crate::{Answer, Diagnostic, Error, Selected};

/// What to ask of [`Selected::counters`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct CountersRequest {
    /// A row for each dispatch instead of each kernel. Selecting dispatches implies it.
    pub per_dispatch: bool,
    /// Takes all runs as passes of one, for counters that were collected by separate commands.
    pub join: bool,
    /// How many rows to keep for each run. By default, all.
    pub top: Option<usize>,
}

/// The counters of each run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Counters {
    /// The runs that could be read.
    pub runs: Vec<Sheet>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
    /// Whether the counters were chosen, so that the text shows them all.
    #[serde(skip)]
    are_chosen: bool,
}

/// One run's counters, as rows and columns.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Sheet {
    /// A row for each kernel.
    ByKernel(RunCounters),
    /// A row for each dispatch.
    ByDispatch(RunDispatchCounters),
}

/// A counter over the dispatches of one row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Figures {
    /// For counts and sizes.
    pub sum: f64,
    /// For percentages and averages.
    pub mean: f64,
    /// What one dispatch usually has.
    pub median: f64,
}

impl Sheet {
    /// The run's name.
    pub fn run(&self) -> &str {
        match self {
            Self::ByKernel(run) => &run.run,
            Self::ByDispatch(run) => &run.run,
        }
    }

    /// The counters' names, sorted.
    pub fn counters(&self) -> &[Arc<str>] {
        match self {
            Self::ByKernel(run) => &run.counters,
            Self::ByDispatch(run) => &run.counters,
        }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        match self {
            Self::ByKernel(run) => run.kernels.len(),
            Self::ByDispatch(run) => run.dispatches.len(),
        }
    }

    /// The kernel of a row, counted from 0.
    pub fn kernel(&self, row: usize) -> Option<&Arc<str>> {
        match self {
            Self::ByKernel(run) => Some(&run.kernels.get(row)?.name),
            Self::ByDispatch(run) => Some(&run.dispatches.get(row)?.kernel),
        }
    }

    /// A counter in a row, counted from 0.
    pub fn figures(&self, row: usize, counter: &str) -> Option<Figures> {
        match self {
            Self::ByKernel(run) => {
                let total = run.kernels.get(row)?.values.get(counter)?;
                Some(Figures { sum: total.sum, mean: total.mean, median: total.median })
            }
            Self::ByDispatch(run) => {
                let values = &run.dispatches.get(row)?.values;
                let (_, value) = values[values.binary_search_by(|(name, _)| (**name).cmp(counter)).ok()?];
                Some(Figures { sum: value, mean: value, median: value })
            }
        }
    }
}

impl Selected<'_> {
    /// The selected counters of each kernel or dispatch, with the passes of a run joined.
    pub fn counters(&self, request: &CountersRequest) -> Result<Answer<Counters>, Error> {
        self.capture.check_tables()?;
        let joined = request.join.then(|| self.capture.tables().clone().joined());
        let top = request.top.unwrap_or(usize::MAX);
        let mut reading = self.reading();
        let results = reading.map_runs(joined.as_ref().unwrap_or(self.capture.tables()), |run, matcher| {
            if request.per_dispatch || matcher.narrows_dispatches() {
                let mut counters = totals::dispatch_counters(run, matcher)?;
                counters.dispatches.truncate(top);
                let findings = counters.findings.clone();
                return Ok((Sheet::ByDispatch(counters), findings));
            }
            let mut counters = totals::counters(run, matcher)?;
            counters.kernels.truncate(top);
            let findings = counters.findings.clone();
            Ok((Sheet::ByKernel(counters), findings))
        })?;
        reading.check().map_err(|error| only_with_counters(error, &results.runs))?;

        for asked in &self.selection.counters {
            if !results.runs.iter().flat_map(Sheet::counters).any(|name| name.eq_ignore_ascii_case(asked.trim())) {
                let scope = if reading.matcher.narrows() { "the selected dispatches" } else { "these files" };
                let message = format!("there is no counter {asked} in {scope}; without any chosen, all are listed");
                return Err(reading.fail(Error::unfit(message).see(&["counter"])));
            }
        }
        let are_chosen = !self.selection.counters.is_empty();
        reading.finish_list(Counters { runs: results.runs, findings: results.findings, are_chosen })
    }
}

/// A dispatch or kernel may well be in a run's other tables.
fn only_with_counters(error: Error, runs: &[Sheet]) -> Error {
    if runs.is_empty() { error } else { error.within("among the dispatches with counters") }
}
