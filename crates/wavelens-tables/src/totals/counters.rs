//! The sum and mean of each counter for each kernel.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::{Diagnostic, Error, Matcher, Selection};

use super::{Interner, within_limit};
use crate::Run;
use crate::halt::Halt;
use crate::model::{AgentId, Counter, Counters, Dispatch, Kind, Kinds, Record, Span};

/// Numbers the selected counters, and adds up their instances.
#[derive(Debug, Default)]
pub(super) struct Picker {
    pub names: Interner,
    /// For each name and instance, the numbers of the counters that it adds to.
    targets: FxHashMap<(Arc<str>, Option<u32>), Vec<u32>>,
    /// By number, the place in `picked` plus one.
    places: Vec<usize>,
    picked: Vec<(u32, f64)>,
}

impl Picker {
    /// Each selected counter's number, once, with its value.
    pub fn pick(&mut self, selection: &Selection, values: Vec<Counter>) -> Result<&[(u32, f64)], Halt> {
        self.picked.drain(..).for_each(|(counter, _)| self.places[counter as usize] = 0);
        for Counter { name, instance, value } in values {
            let key = (name, instance);
            let targets = match self.targets.get(&key) {
                Some(targets) => targets,
                None => {
                    within_limit(self.targets.len(), "distinct counters")?;
                    let targets = targets(&mut self.names, selection, &key.0, instance)?;
                    self.places.resize(self.names.names.len(), 0);
                    self.targets.entry(key).or_insert(targets)
                }
            };
            for &counter in targets {
                let place = &mut self.places[counter as usize];
                if *place == 0 {
                    self.picked.push((counter, 0.0));
                    *place = self.picked.len();
                }
                self.picked[*place - 1].1 += value;
            }
        }
        Ok(&self.picked)
    }
}

fn targets(
    names: &mut Interner,
    selection: &Selection,
    name: &Arc<str>,
    instance: Option<u32>,
) -> Result<Vec<u32>, Halt> {
    let is_asked = |name: &str| selection.counters.iter().any(|asked| asked.trim().eq_ignore_ascii_case(name));
    // Numbered even if it is not selected, so that it counts toward the limit on names.
    let whole = Some(names.index(name)?).filter(|_| selection.counters.is_empty() || is_asked(name));
    let own = instance.map(|instance| format!("{name}[{instance}]")).filter(|own| is_asked(own));
    Ok(whole.into_iter().chain(own.map(|own| names.index(&own.into())).transpose()?).collect())
}

/// One counter over the dispatches of one kernel. No file says which of the two figures has a meaning.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CounterTotal {
    /// For counts and sizes.
    pub sum: f64,
    /// For percentages and averages.
    pub mean: f64,
    /// How many dispatches have the counter.
    pub dispatches: u64,
}

/// The counters of one kernel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KernelCounters {
    /// As the file spells it.
    pub name: Arc<str>,
    /// The most dispatches that any of its counters has.
    pub dispatches: u64,
    /// By counter name.
    pub values: BTreeMap<Arc<str>, CounterTotal>,
}

/// The counters of one run, with its passes joined. A counter that is in several passes is taken from the first.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RunCounters {
    /// The run's name.
    pub run: String,
    /// How many passes were joined.
    pub passes: usize,
    /// The counters' names, sorted.
    pub counters: Vec<Arc<str>>,
    /// Longest-running first, or in the order of the file if it has no times.
    pub kernels: Vec<KernelCounters>,
    /// Rows that were left out or repaired.
    pub findings: Vec<Diagnostic>,
}

impl Run {
    /// The sum and mean of each counter for each kernel.
    pub fn counters(&self, selection: &Selection) -> Result<RunCounters, Error> {
        counters(self, &Matcher::new(selection))
    }
}

/// [`Run::counters`] within a request.
pub fn counters(run: &Run, matcher: &Matcher) -> Result<RunCounters, Error> {
    let mut totals = CounterTotals::default();
    let mut filter = matcher.record_filter();
    let findings = run.stream(Kinds::of(&[Kind::Counters]), &mut |_, record| match record {
        Record::Counters(counters) if filter.takes(counters.dispatch.id, &counters.dispatch.kernel) => {
            totals.add(matcher.selection(), counters)
        }
        _ => Ok(()),
    })?;
    Ok(totals.finish(run, findings))
}

/// What tells one dispatch of a kernel from another in a pass.
pub(super) type Identity = (Option<u64>, Option<u64>, Option<AgentId>);

pub(super) fn identity(dispatch: &Dispatch) -> Identity {
    (dispatch.process, dispatch.id, dispatch.agent)
}

#[derive(Debug)]
struct Cell {
    sum: f64,
    /// What rounding has dropped from the sum, by Neumaier's method.
    lost: f64,
    count: u64,
    time_ns: u64,
    /// The pass that it is taken from, or `None` once that pass is over.
    pass: Option<usize>,
    first: (Identity, Option<Span>),
}

impl Cell {
    #[inline]
    fn add(&mut self, pass: usize, dispatch: &Dispatch, value: f64) {
        // Where passes are stacked in one file, the first dispatch comes again at another time.
        let comes_again = dispatch.id.is_some() && identity(dispatch) == self.first.0 && dispatch.time != self.first.1;
        if self.pass != Some(pass) || comes_again {
            self.pass = None;
            return;
        }
        let sum = self.sum + value;
        let (large, small) = if self.sum.abs() >= value.abs() { (self.sum, value) } else { (value, self.sum) };
        self.lost += large - sum + small;
        self.sum = sum;
        self.count += 1;
        self.time_ns = self.time_ns.saturating_add(dispatch.time.map_or(0, Span::duration_ns));
    }
}

#[derive(Debug, Default)]
struct CounterTotals {
    kernels: Interner,
    picker: Picker,
    cells: FxHashMap<(u32, u32), Cell>,
}

impl CounterTotals {
    fn add(&mut self, selection: &Selection, counters: Counters) -> Result<(), Halt> {
        let Counters { pass, dispatch, values } = counters;
        let kernel = self.kernels.index(&dispatch.kernel)?;
        for &(counter, value) in self.picker.pick(selection, values)? {
            let first = || (identity(&dispatch), dispatch.time);
            let empty = || Cell { sum: 0.0, lost: 0.0, count: 0, time_ns: 0, pass: Some(pass), first: first() };
            self.cells.entry((kernel, counter)).or_insert_with(empty).add(pass, &dispatch, value);
        }
        within_limit(self.cells.len(), "kernels times counters, which selecting counters or a kernel narrows")
    }

    fn finish(self, run: &Run, findings: Vec<Diagnostic>) -> RunCounters {
        let mut rows = BTreeMap::<u32, (u64, KernelCounters)>::new();
        let mut counters = BTreeSet::new();
        for ((kernel, counter), cell) in self.cells {
            let empty =
                || (0, KernelCounters { name: self.kernels.name(kernel), dispatches: 0, values: BTreeMap::new() });
            let (time_ns, row) = rows.entry(kernel).or_insert_with(empty);
            (*time_ns, row.dispatches) = (cell.time_ns.max(*time_ns), row.dispatches.max(cell.count));
            let (name, sum) = (self.picker.names.name(counter), cell.sum + cell.lost);
            counters.insert(name.clone());
            row.values.insert(name, CounterTotal { sum, mean: sum / cell.count as f64, dispatches: cell.count });
        }
        let mut rows: Vec<_> = rows.into_values().collect();
        rows.sort_by_key(|(time_ns, _)| Reverse(*time_ns));
        let (counters, kernels) = (counters.into_iter().collect(), rows.into_iter().map(|(_, row)| row).collect());
        RunCounters { run: run.name.clone(), passes: run.passes(), counters, kernels, findings }
    }
}

/// Leaves out the values that [`Run::counters`] leaves out: those of a counter that an earlier pass has.
#[derive(Debug)]
pub struct FirstPass<'a> {
    run: &'a Run,
    totals: CounterTotals,
}

impl<'a> FirstPass<'a> {
    /// Starts on a run.
    pub fn new(run: &'a Run) -> Self {
        Self { run, totals: CounterTotals::default() }
    }

    /// Empties the next record of its values, and returns those that count.
    pub fn take_values(&mut self, counters: &mut Counters) -> Result<Vec<Counter>, Error> {
        let totals = &mut self.totals;
        totals
            .add(&Selection::default(), counters.clone())
            .map_err(|halt| Error::unreadable(self.run.name(), halt.message()))?;
        let kernel = totals.kernels.find(&counters.dispatch.kernel);
        let cell = |counter: &Counter| totals.cells.get(&kernel.zip(totals.picker.names.find(&counter.name))?);
        Ok(counters.values.drain(..).filter(|counter| cell(counter).is_some_and(|cell| cell.pass.is_some())).collect())
    }
}

/// Which counters there are, and which are zero throughout.
#[derive(Debug, Default)]
pub(crate) struct CounterNames {
    names: Interner,
    is_zero: Vec<bool>,
}

impl CounterNames {
    pub fn add(&mut self, counters: &Counters) -> Result<(), Halt> {
        for counter in &counters.values {
            let index = self.names.index(&counter.name)? as usize;
            self.is_zero.resize(self.names.names.len(), true);
            self.is_zero[index] &= counter.value == 0.0;
        }
        Ok(())
    }

    /// The names that `keep` accepts, given whether each is zero throughout.
    pub fn sorted(&self, keep: impl Fn(bool) -> bool) -> Vec<Arc<str>> {
        let kept = self.names.names.iter().zip(&self.is_zero).filter(|(_, is_zero)| keep(**is_zero));
        let mut names: Vec<_> = kept.map(|(name, _)| name.clone()).collect();
        names.sort_unstable();
        names
    }
}
