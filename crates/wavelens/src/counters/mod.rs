//! Hardware counters for each kernel or dispatch of some tables.

mod cell;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::Matcher;
use wavelens_tables::totals::{self, is_counter_called};

pub use self::cell::{CellAddress, CounterCell};
use crate::tables::{CounterUnit, Run, RunCounters, RunDispatchCounters};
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counters {
    /// The runs that could be read.
    pub runs: Vec<Sheet>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
    /// The units of the counters that are not plain counts, as far as their names are known.
    pub units: BTreeMap<Arc<str>, CounterUnit>,
    /// Whether the counters were chosen, so that the text shows them all.
    #[serde(skip)]
    are_chosen: bool,
}

/// One run's counters, as rows and columns.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Sheet {
    /// A row for each kernel.
    ByKernel(RunCounters),
    /// A row for each dispatch.
    ByDispatch(RunDispatchCounters),
}

/// A counter over the dispatches of one row.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Figures {
    /// `None` for a counter that is known to be a percentage or an average.
    pub sum: Option<f64>,
    /// Of a dispatch.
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
                let sum = if adds_up(counter) { Some(value) } else { None };
                Some(Figures { sum, mean: value, median: value })
            }
        }
    }

    fn read(run: &Run, matcher: &Matcher, request: &CountersRequest) -> Result<(Self, Vec<Diagnostic>), Error> {
        let mut sheet = if request.per_dispatch || matcher.narrows_dispatches() {
            Self::ByDispatch(totals::dispatch_counters(run, matcher)?)
        } else {
            Self::ByKernel(totals::counters(run, matcher)?)
        };
        let warning = sheet.warning_of_zeros(run);
        let top = request.top.unwrap_or(usize::MAX);
        let findings = match &mut sheet {
            Self::ByKernel(counters) => {
                counters.kernels.truncate(top);
                &mut counters.findings
            }
            Self::ByDispatch(counters) => {
                counters.dispatches.truncate(top);
                &mut counters.findings
            }
        };
        findings.extend(warning);
        let findings = findings.clone();
        Ok((sheet, findings))
    }

    fn is_zero(&self, row: usize, counter: &str) -> bool {
        match self {
            Self::ByKernel(run) => {
                run.kernels[row].values.get(counter).is_none_or(|total| total.min == 0.0 && total.max == 0.0)
            }
            Self::ByDispatch(_) => self.figures(row, counter).is_none_or(|figures| figures.mean == 0.0),
        }
    }

    fn warning_of_zeros(&self, run: &Run) -> Option<Diagnostic> {
        const NAMED: usize = 4;
        let mut zero = self.counters().to_vec();
        zero.retain(|counter| (0..self.rows()).all(|row| self.is_zero(row, counter)));
        if zero.is_empty() {
            return None;
        }
        // The agents only add the cause, so the warning does without them if they cannot be read.
        let agents = run.agents_or_those_beside().unwrap_or_default();
        Some(totals::zero_counters(&zero, self.counters().len(), NAMED, &agents).at(run.name(), None))
    }
}

fn adds_up(counter: &str) -> bool {
    CounterUnit::of(counter).is_none_or(CounterUnit::adds_up)
}

impl Selected<'_> {
    /// The selected counters of each kernel or dispatch, with the passes of a run joined.
    pub fn counters(&self, request: &CountersRequest) -> Result<Answer<Counters>, Error> {
        self.capture.check_tables()?;
        let joined = request.join.then(|| self.capture.tables().clone().joined());
        let mut reading = self.reading();
        let tables = joined.as_ref().unwrap_or(self.capture.tables());
        let results = reading.map_runs(tables, |run, matcher| Sheet::read(run, matcher, request))?;
        reading.check().map_err(|error| only_with_counters(error, &results.runs))?;

        for asked in &self.selection.counters {
            if !results.runs.iter().flat_map(Sheet::counters).any(|name| is_counter_called(name, asked)) {
                let scope = if reading.matcher.narrows() { "the selected dispatches" } else { "these files" };
                let message = format!("there is no counter {asked} in {scope}; without any chosen, all are listed");
                return Err(reading.fail(Error::unfit(message).see(&["counter"])));
            }
        }
        let are_chosen = !self.selection.counters.is_empty();
        let names = results.runs.iter().flat_map(Sheet::counters);
        let units = names.filter_map(|name| Some((Arc::clone(name), CounterUnit::of(name)?))).collect();
        reading.finish_list(Counters { runs: results.runs, findings: results.findings, units, are_chosen })
    }
}

/// A dispatch or kernel may well be in a run's other tables.
fn only_with_counters(error: Error, runs: &[Sheet]) -> Error {
    if runs.is_empty() { error } else { error.within("among the dispatches with counters") }
}
