//! The sum, mean and median of each counter for each kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;
use wavelens_core::statistics::Outliers;
use wavelens_core::words::{and_more, grouped};
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Matcher, Order, Selection};
use wavelens_gpu::CounterUnit;

use super::cell::Cell;
use super::launches::Launches;
use super::values::{Spread, Values};
use super::{Interner, within_limit};
use crate::Run;
use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::model::{AgentId, Counter, Counters, Dispatch, Kinds, Record};

/// Numbers the selected counters, and adds up their instances.
#[derive(Debug, Default)]
pub(super) struct Picker {
    pub names: Interner,
    /// For each name and instance, the numbers of the counters that it adds to.
    targets: IndexMap<(Arc<str>, Option<u32>), Vec<u32>, FxBuildHasher>,
    /// By number, the place in `picked` plus one.
    places: Vec<usize>,
    picked: Vec<(u32, f64)>,
}

impl Picker {
    /// Each selected counter's number, once, with its value.
    pub fn pick(&mut self, selection: &Selection, values: Vec<Counter>) -> Result<&[(u32, f64)], Halt> {
        for (counter, _) in self.picked.drain(..) {
            self.places[counter as usize] = 0;
        }
        for (position, Counter { name, instance, value }) in values.into_iter().enumerate() {
            let key = (name, instance);
            // Dispatches mostly list their counters as the first one did.
            let expected = self.targets.get_index(position).filter(|(known, _)| **known == key);
            let targets = match expected.map(|(_, targets)| targets).or_else(|| self.targets.get(&key)) {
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
    let mut targets = Vec::new();
    // Numbered even if it is not selected, so that it counts toward the limit on names.
    let whole = names.index(name)?;
    if selection.counters.is_empty() || is_asked(selection, name) {
        targets.push(whole);
    }
    if let Some(own) = instance.map(|instance| format!("{name}[{instance}]"))
        && is_asked(selection, &own)
    {
        targets.push(names.index(&own.into())?);
    }
    Ok(targets)
}

fn is_asked(selection: &Selection, name: &str) -> bool {
    selection.counters.iter().any(|asked| is_counter_called(name, asked))
}

/// Whether a counter fits a name in any letter case, in which `*` stands for any text. Only a name with `[` takes
/// single instances.
pub fn is_counter_called(counter: &str, asked: &str) -> bool {
    let asked = asked.trim();
    if !asked.contains('*') {
        return asked.eq_ignore_ascii_case(counter);
    }
    let pieces: Vec<String> = asked.split('*').filter(|piece| !piece.is_empty()).map(Pattern::escape).collect();
    let start = if asked.starts_with('*') && !pieces.is_empty() { "*" } else { "" };
    let end = if asked.ends_with('*') { "*" } else { "" };
    let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    let pattern = Pattern::new(&format!("{start}{}{end}", pieces.join("*")));
    counter.contains('[') == asked.contains('[') && pattern.is_ok_and(|pattern| pattern.matches_with(counter, options))
}

/// One counter over the dispatches of one kernel.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CounterTotal {
    /// `None` for a counter that is known to be a percentage or an average.
    pub sum: Option<f64>,
    /// Of a dispatch.
    pub mean: f64,
    /// What one dispatch usually has.
    pub median: f64,
    /// The least of a dispatch.
    pub min: f64,
    /// The most of a dispatch.
    pub max: f64,
    /// The dispatches that lie far from the rest, and so pull the sum and the mean.
    pub outliers: Option<Outliers>,
    /// How many dispatches have the counter.
    pub dispatches: u64,
    /// `None` for a count of events, and for a counter that is not known.
    pub unit: Option<CounterUnit>,
}

impl CounterTotal {
    fn new(cell: &Cell, spread: Spread, unit: Option<CounterUnit>) -> Self {
        let Spread { median, min, max, outliers } = spread;
        let sum = if unit.is_none_or(CounterUnit::adds_up) { Some(cell.sum()) } else { None };
        Self { sum, mean: cell.mean(), median, min, max, outliers, dispatches: cell.count, unit }
    }
}

/// The counters of one kernel.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelCounters {
    /// As the file spells it.
    pub name: Arc<str>,
    /// How many of its dispatches have counters, in the pass with the most. A counter may cover fewer.
    pub dispatches: u64,
    /// By counter name.
    pub values: BTreeMap<Arc<str>, CounterTotal>,
}

/// The counters of one run, with its passes joined. A counter that is in several passes is taken from the first.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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
    /// The sum, mean and median of each counter for each kernel.
    pub fn counters(&self, selection: &Selection) -> Result<RunCounters, Error> {
        counters(self, &Matcher::new(selection))
    }
}

/// [`Run::counters`] within a request.
pub fn counters(run: &Run, matcher: &Matcher) -> Result<RunCounters, Error> {
    let mut totals = CounterTotals { values: Some(Values::default()), ..CounterTotals::default() };
    let mut filter = matcher.record_filter();
    let findings = run.stream(Kinds::COUNTERS, &mut |_, record| match record {
        Record::Counters(counters) if filter.takes(counters.dispatch.id, &counters.dispatch.kernel) => {
            totals.add(matcher.selection(), counters)
        }
        _ => Ok(()),
    })?;
    Ok(totals.finish(run, findings))
}

/// What tells one dispatch of a kernel from another in a pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Identity {
    pub section: u32,
    pub process: Option<u64>,
    pub id: Option<u64>,
    pub agent: Option<AgentId>,
}

impl Identity {
    #[inline]
    pub fn of(dispatch: &Dispatch) -> Self {
        Self { section: dispatch.section, process: dispatch.process, id: dispatch.id, agent: dispatch.agent }
    }
}

#[derive(Debug, Default)]
struct CounterTotals {
    kernels: Interner,
    picker: Picker,
    /// By the numbers of the kernel and the counter.
    cells: FxHashMap<(u32, u32), Cell>,
    launches: Launches,
    /// `None` if no medians are wanted.
    values: Option<Values>,
}

impl CounterTotals {
    fn add(&mut self, selection: &Selection, counters: Counters) -> Result<(), Halt> {
        let Counters { pass, dispatch, values } = counters;
        let kernel = self.kernels.index(&dispatch.kernel)?;
        self.launches.add(pass, kernel, &dispatch);
        for &(counter, value) in self.picker.pick(selection, values)? {
            let next = self.cells.len();
            let cell = self.cells.entry((kernel, counter)).or_insert_with(|| Cell::new(next, pass, &dispatch));
            cell.add(pass, &dispatch, value);
            if let Some(values) = self.values.as_mut().filter(|_| cell.is_open()) {
                values.add(cell.number, value);
            }
        }
        within_limit(self.cells.len(), "kernels times counters, which selecting counters or a kernel narrows")
    }

    /// Whether the latest value of this counter and kernel was added.
    fn is_taken(&self, kernel: &str, counter: &str) -> bool {
        let key = self.kernels.find(kernel).zip(self.picker.names.find(counter));
        key.and_then(|key| self.cells.get(&key)).is_some_and(Cell::is_open)
    }

    fn finish(self, run: &Run, mut findings: Vec<Diagnostic>) -> RunCounters {
        let spreads = self.values.unwrap_or_default().spreads(self.cells.len());
        let units: Vec<_> = self.picker.names.names.iter().map(|name| CounterUnit::of(name)).collect();
        let mut rows = BTreeMap::<u32, KernelCounters>::new();
        let mut times_ns = vec![0; self.kernels.names.len()];
        let mut counters = BTreeSet::new();
        for (&(kernel, counter), cell) in &self.cells {
            let row = rows.entry(kernel).or_insert_with(|| KernelCounters {
                name: self.kernels.name(kernel),
                dispatches: self.launches.most(kernel),
                values: BTreeMap::new(),
            });
            row.dispatches = row.dispatches.max(cell.count);
            times_ns[kernel as usize] = cell.time_ns.max(times_ns[kernel as usize]);
            let name = self.picker.names.name(counter);
            counters.insert(name.clone());
            row.values.insert(name, CounterTotal::new(cell, spreads[cell.number], units[counter as usize]));
        }
        let mut rows: Vec<(u32, KernelCounters)> = rows.into_iter().collect();
        rows.greatest_first(|(kernel, _)| times_ns[*kernel as usize]);

        // A value that could not be read has been reported with its line.
        if !findings
            .iter()
            .any(|found| matches!(found.kind, DiagnosticKind::NoCounterValue | DiagnosticKind::DamagedRow))
        {
            let even = rows.iter().filter(|(kernel, _)| !self.launches.is_uneven(*kernel));
            findings.extend(partial_counters(run, even.map(|(_, row)| row)));
        }
        findings.extend(self.launches.uneven_passes(run, &self.kernels));
        RunCounters {
            run: run.name.clone(),
            passes: run.passes(),
            counters: counters.into_iter().collect(),
            kernels: rows.into_iter().map(|(_, row)| row).collect(),
            findings,
        }
    }
}

/// A warning for each kernel with a counter that only some of its dispatches have, as when groups take turns.
fn partial_counters<'a>(run: &Run, kernels: impl Iterator<Item = &'a KernelCounters>) -> Vec<Diagnostic> {
    const NAMED: usize = 4;
    let mut findings = FileDiagnostics::new(run.name().as_ref());
    for kernel in kernels {
        let partial = kernel.values.iter().filter(|(_, total)| total.dispatches < kernel.dispatches);
        let mut parts: Vec<String> =
            partial.map(|(name, total)| format!("{name} {}", grouped(total.dispatches))).collect();
        if parts.is_empty() {
            continue;
        }
        if parts.len() > NAMED {
            let more = parts.split_off(NAMED).len() as u64;
            parts.push(and_more(more));
        }
        findings.add(DiagnosticKind::PartialCounters, None, || {
            format!(
                "compare means and not sums, since sums cover only some ({}) of the {} calls of {}",
                parts.join(", "),
                grouped(kernel.dispatches),
                kernel.name
            )
        });
    }
    findings.finish()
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
        let mut values = std::mem::take(&mut counters.values);
        values.retain(|counter| totals.is_taken(&counters.dispatch.kernel, &counter.name));
        Ok(values)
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
