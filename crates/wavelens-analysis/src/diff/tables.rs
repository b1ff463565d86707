//! Time and counters for each kernel, before and after.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error};
use wavelens_isa::KernelName;

use super::change::Moments;
use super::pairing::{Candidate, Pairing, empty_side};
use super::{Change, Noise, SIDES, Samples};

/// The calls of one kernel in one run.
#[derive(Debug, Clone, Copy)]
pub struct Calls {
    /// How many.
    pub count: u64,
    /// Their mean time, if they have any.
    pub mean_ns: Option<f64>,
    /// The sample standard deviation of their times.
    pub stddev_ns: Option<f64>,
}

#[derive(Debug, Default)]
struct Kernel {
    name: KernelName,
    calls: f64,
    /// By run, since one run can spell a name in two ways.
    times: BTreeMap<usize, Moments>,
    counters: BTreeMap<String, Moments>,
}

impl Kernel {
    fn time_across(&self, samples: Samples) -> Moments {
        let mut all = Moments::default();
        for run in self.times.values() {
            all.add(run.mean().filter(|_| samples == Samples::Runs).map_or(*run, Moments::one));
        }
        all
    }
}

/// The runs of one side.
#[derive(Debug, Default)]
pub struct TableSide {
    kernels: Vec<Kernel>,
    places: FxHashMap<String, usize>,
    runs: BTreeSet<usize>,
    /// The GPUs of its hosts, such as `gfx942`.
    pub gpus: BTreeSet<String>,
    /// What was left out or repaired.
    pub findings: Vec<Diagnostic>,
}

impl TableSide {
    fn kernel(&mut self, name: KernelName) -> &mut Kernel {
        let place = *self.places.entry(name.canonical().to_owned()).or_insert(self.kernels.len());
        if place == self.kernels.len() {
            self.kernels.push(Kernel { name, ..Kernel::default() });
        }
        &mut self.kernels[place]
    }

    /// Adds a kernel's calls in the run with this number.
    pub fn add_calls(&mut self, run: usize, name: KernelName, calls: Calls) {
        self.runs.insert(run);
        let kernel = self.kernel(name);
        kernel.calls += calls.count as f64;
        if let Some(mean) = calls.mean_ns {
            kernel.times.entry(run).or_default().add(Moments::several(calls.count, mean, calls.stddev_ns));
        }
    }

    /// Adds a kernel's counters in one run, each with its number of dispatches and their mean.
    pub fn add_counters<'a>(&mut self, name: KernelName, counters: impl Iterator<Item = (&'a str, u64, f64)>) {
        let kernel = self.kernel(name);
        for (counter, dispatches, mean) in counters {
            kernel.counters.entry(counter.to_owned()).or_default().add(Moments::several(dispatches, mean, None));
        }
    }

    fn candidates(&self) -> Vec<Candidate<'_>> {
        self.kernels.iter().map(|kernel| Candidate { name: &kernel.name, build: 0, measured: true }).collect()
    }

    fn time_per_run(&self) -> Option<f64> {
        let times = self.kernels.iter().flat_map(|kernel| kernel.times.values());
        let total = times.filter_map(|run| Some(run.mean()? * run.count)).reduce(|a, b| a + b)?;
        Some(total / self.runs.len() as f64)
    }
}

/// A counter's mean for a dispatch.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CounterChange {
    /// The counter.
    pub name: String,
    /// Its mean.
    #[serde(flatten)]
    pub mean: Change,
}

/// A kernel on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct KernelTimes {
    /// Its name on the first side.
    pub before: String,
    /// Its name on the second side.
    pub after: String,
    /// How it was paired, and what it lacks.
    pub notes: Vec<Diagnostic>,
    /// Calls in a run.
    pub calls: Change,
    /// Nanoseconds for a call, if both sides have times.
    pub time_per_call_ns: Option<Change>,
    /// Its part of [`TableDiff::paired_time_ns`]: the change for a call, times the calls of a run before.
    pub effect_ns: Option<f64>,
    /// Of the time for a call; `None` where it is unknown.
    pub noise: Option<Noise>,
    /// The counters that both sides have, the largest relative change first.
    pub counters: Vec<CounterChange>,
    /// The counters that only one side has.
    pub unpaired_counters: Vec<String>,
}

/// Two sets of runs, compared.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TableDiff {
    /// On the comparison as a whole, the gravest first.
    pub notes: Vec<Diagnostic>,
    /// How many runs each side has.
    pub runs: [usize; 2],
    /// The time of a run's paired kernels, with both sides making as many calls as the first.
    pub paired_time_ns: Option<Change>,
    /// The time of all the kernels of a run, as measured.
    pub total_time_ns: Option<Change>,
    /// The largest effect first.
    pub pairs: Vec<KernelTimes>,
    /// Kernels of the first side with no partner.
    pub only_before: Vec<String>,
    /// Kernels of the second side with no partner.
    pub only_after: Vec<String>,
}

impl TableDiff {
    /// Compares two sides. `named` are the pairs that the user chose.
    pub fn new(sides: [&TableSide; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        if let Some(side) = sides.iter().position(|side| side.kernels.is_empty()) {
            return Err(empty_side(SIDES[side], "no kernel dispatch"));
        }
        let pairing = Pairing::new(sides.map(TableSide::candidates), named)?;
        let runs = sides.map(|side| side.runs.len().max(1));
        let pair = |([before, after], note): &([usize; 2], Option<Diagnostic>)| {
            KernelTimes::new([&sides[0].kernels[*before], &sides[1].kernels[*after]], runs, note.clone())
        };
        let mut pairs: Vec<KernelTimes> = pairing.pairs.iter().map(pair).collect();
        let size = |pair: &KernelTimes| pair.effect_ns.map_or(-1.0, f64::abs);
        pairs.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let weighed = pairs.iter().filter_map(|pair| {
            pair.time_per_call_ns.map(|time| [time.before, time.after].map(|time| time * pair.calls.before))
        });
        Ok(Self {
            notes: notes(sides),
            runs,
            paired_time_ns: weighed.reduce(|a, b| [a[0] + b[0], a[1] + b[1]]).map(Change::new),
            total_time_ns: Change::if_known(sides.map(TableSide::time_per_run)),
            pairs,
            only_before: pairing.left_over(0),
            only_after: pairing.left_over(1),
        })
    }
}

fn notes(sides: [&TableSide; 2]) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    if sides.iter().all(|side| !side.gpus.is_empty()) && sides[0].gpus.is_disjoint(&sides[1].gpus) {
        let names = sides.map(|side| Vec::from_iter(side.gpus.iter().map(String::as_str)).join(", "));
        notes.push(
            Diagnostic::new(DiagnosticKind::DifferentGpus, "the sides ran on different GPUs")
                .quoting(names.join(" and ")),
        );
    }
    for (side, name) in sides.into_iter().zip(SIDES) {
        let note = Diagnostic::new(DiagnosticKind::Incomplete, format!("on the {name} side"));
        notes.extend(side.findings.iter().map(|finding| note.clone().quoting(finding)));
    }
    notes
}

impl KernelTimes {
    fn new(kernels: [&Kernel; 2], runs: [usize; 2], note: Option<Diagnostic>) -> Self {
        let [before, after] = kernels;
        let calls = Change::new([before.calls / runs[0] as f64, after.calls / runs[1] as f64]);
        let time = Change::if_known(kernels.map(|kernel| kernel.time_across(Samples::Dispatches).mean()));
        // Runs differ by more than the calls within one do, so they are the better samples.
        let noise = [Samples::Runs, Samples::Dispatches]
            .into_iter()
            .find_map(|across| Noise::of(&time?, kernels.map(|kernel| kernel.time_across(across)), across));
        let (mut counters, mut unpaired_counters) = (Vec::new(), Vec::new());
        for name in BTreeSet::from_iter(before.counters.keys().chain(after.counters.keys())) {
            match Change::if_known(kernels.map(|kernel| kernel.counters.get(name)?.mean())) {
                Some(mean) => counters.push(CounterChange { name: name.clone(), mean }),
                None => unpaired_counters.push(name.clone()),
            }
        }
        let size = |CounterChange { mean, .. }: &CounterChange| (mean.change / mean.before).abs().max(0.0);
        counters.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let unmeasured = (before.times.is_empty() != after.times.is_empty())
            .then(|| Diagnostic::new(DiagnosticKind::Unmeasured, "only one side has times for this kernel"));
        Self {
            before: before.name.name.clone(),
            after: after.name.name.clone(),
            notes: unmeasured.into_iter().chain(note).collect(),
            calls,
            time_per_call_ns: time,
            effect_ns: time.map(|time| time.change * calls.before),
            noise,
            counters,
            unpaired_counters,
        }
    }
}
