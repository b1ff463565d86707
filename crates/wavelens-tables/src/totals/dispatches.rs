//! Each dispatch's counters, with the passes joined.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use wavelens_core::{Diagnostic, Error, Matcher, Selection};

use super::counters::{Identity, Picker};
use super::launches::Launches;
use super::{Interner, within_limit};
use crate::Run;
use crate::halt::Halt;
use crate::model::{AgentId, Counters, Kinds, Record, Span};

/// The most values that are held. `export` streams any number.
const VALUE_LIMIT: usize = 10_000_000;

/// The counters of one dispatch. Its id and time are those of the first pass that has it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchCounters {
    /// The dispatch id.
    pub id: Option<u64>,
    /// As the file spells it.
    pub kernel: Arc<str>,
    /// Where it ran.
    pub agent: Option<AgentId>,
    /// How long it ran.
    pub duration_ns: Option<u64>,
    /// Each counter's name and value, sorted by name. Serialized as a map.
    #[serde(serialize_with = "as_map")]
    #[cfg_attr(feature = "schemas", schemars(with = "std::collections::BTreeMap<String, f64>"))]
    pub values: Vec<(Arc<str>, f64)>,
}

fn as_map<S: Serializer>(values: &[(Arc<str>, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|(name, value)| (name, value)))
}

/// The dispatches of one run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RunDispatchCounters {
    /// The run's name.
    pub run: String,
    /// How many passes were joined.
    pub passes: usize,
    /// The counters' names, sorted.
    pub counters: Vec<Arc<str>>,
    /// In the order of their ids.
    pub dispatches: Vec<DispatchCounters>,
    /// Rows that were left out or repaired.
    pub findings: Vec<Diagnostic>,
}

impl Run {
    /// Each dispatch's counters. Passes are joined on the n-th launch of a kernel with a given grid on a given GPU.
    pub fn dispatch_counters(&self, selection: &Selection) -> Result<RunDispatchCounters, Error> {
        let matcher = Matcher::new(selection);
        dispatch_counters(&*crate::narrowed(self, &matcher)?, &matcher)
    }
}

/// [`Run::dispatch_counters`] within a request.
pub fn dispatch_counters(run: &Run, matcher: &Matcher) -> Result<RunDispatchCounters, Error> {
    let mut join = Join::default();
    let mut filter = matcher.record_filter();
    let mut findings = run.stream(Kinds::COUNTERS, &mut |row, record| match record {
        Record::Counters(counters) if filter.takes(counters.dispatch.id, &counters.dispatch.kernel) => {
            join.add(matcher.selection(), row, counters)
        }
        _ => Ok(()),
    })?;
    join.end_pass();
    findings.extend(join.launches.uneven_passes(run, &join.kernels));
    let mut dispatches = join.rows;
    let mut counters = BTreeSet::new();
    for DispatchCounters { values, .. } in &mut dispatches {
        // The sort is stable, so of a counter that is in several passes the first value stays.
        values.sort_by(|one, other| one.0.cmp(&other.0));
        values.dedup_by(|later, earlier| later.0 == earlier.0);
        counters.extend(values.iter().map(|(name, _)| name.clone()));
    }
    dispatches.retain(|dispatch| !dispatch.values.is_empty());
    let counters = counters.into_iter().collect();
    Ok(RunDispatchCounters { run: run.name.clone(), passes: run.passes(), counters, dispatches, findings })
}

/// What the dispatches that are paired between passes have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Launch {
    kernel: u32,
    grid_size: Option<u64>,
    agent: Option<AgentId>,
}

#[derive(Default)]
struct Join {
    kernels: Interner,
    picker: Picker,
    pass: usize,
    /// The dispatches of the current pass. One without an id is told by its row.
    current: BTreeMap<(Identity, Launch), DispatchCounters>,
    /// For each kind of launch, the places in `rows` of its dispatches.
    places: FxHashMap<Launch, Vec<usize>>,
    launches: Launches,
    rows: Vec<DispatchCounters>,
    values: usize,
}

impl Join {
    fn add(&mut self, selection: &Selection, row: u64, counters: Counters) -> Result<(), Halt> {
        let Counters { pass, dispatch, values } = counters;
        if std::mem::replace(&mut self.pass, pass) != pass {
            self.end_pass();
        }
        let kernel = self.kernels.index(&dispatch.kernel)?;
        self.launches.add(pass, kernel, &dispatch);
        let identity = Identity { id: dispatch.id.or(Some(row)), ..Identity::of(&dispatch) };
        let launch = Launch { kernel, grid_size: dispatch.grid_size, agent: dispatch.agent };
        let entry = self.current.entry((identity, launch)).or_insert_with(|| DispatchCounters {
            id: dispatch.id,
            kernel: self.kernels.name(kernel),
            agent: dispatch.agent,
            duration_ns: dispatch.time.map(Span::duration_ns),
            values: Vec::new(),
        });
        let picked = self.picker.pick(selection, values)?.to_vec();
        self.values += picked.len();
        entry.values.reserve_exact(if entry.values.is_empty() { picked.len() } else { 0 });
        entry.values.extend(picked.into_iter().map(|(counter, value)| (self.picker.names.name(counter), value)));
        if self.values > VALUE_LIMIT {
            return Err(Halt::past_limit("counter values, which selecting counters or a kernel narrows", VALUE_LIMIT));
        }
        within_limit(self.current.len().max(self.rows.len()), "dispatches, which selecting a kernel narrows")
    }

    fn end_pass(&mut self) {
        let mut counts = FxHashMap::<Launch, usize>::default();
        for ((_, launch), dispatch) in std::mem::take(&mut self.current) {
            let nth = counts.entry(launch).or_default();
            let places = self.places.entry(launch).or_default();
            match places.get(*nth) {
                Some(&place) => self.rows[place].values.extend(dispatch.values),
                None => {
                    places.push(self.rows.len());
                    self.rows.push(dispatch);
                }
            }
            *nth += 1;
        }
    }
}
