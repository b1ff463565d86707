//! Time and counters for each kernel, before and after.

use std::collections::BTreeSet;

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Order, real_key};
use wavelens_isa::KernelName;

use super::evidence::{self, Evidence};
use super::pairs::{Pair, Pairs};
use super::side::{Kernel, pool_grids_if_unknown};
use super::timings::Timings;
use super::{Change, Grid, Noise, SIDES, SampleUnit, Side, Unpaired, Verdict, both, empty_side, remarks};

/// A counter's mean for a dispatch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct CounterChange {
    /// The counter.
    pub name: String,
    /// Its mean.
    #[serde(flatten)]
    pub mean: Change,
}

/// A kernel with one launch, on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct KernelTimes {
    /// Its name on the first side.
    pub before: String,
    /// Its name on the second side.
    pub after: String,
    /// How it was paired, and what it lacks.
    pub notes: Vec<Diagnostic>,
    /// Whether it got faster.
    pub verdict: Verdict,
    /// Whether it is a kernel of the runtime's beside the program's own. It comes last, and a gate does not judge it.
    pub background: bool,
    /// Its launch on each side, where the tables give it.
    pub grids: [Option<Grid>; 2],
    /// Calls in a run.
    pub calls: Change,
    /// The nanoseconds of all its calls in a run, if both sides have times.
    pub total_ns: Option<Change>,
    /// The mean nanoseconds of a call, if both sides have times.
    pub time_per_call_ns: Option<Change>,
    /// Its part of [`TableDiff::paired_time_ns`]: the change for a call, times the calls of a run before.
    pub effect_ns: Option<f64>,
    /// Of the time for a call; `None` where it is unknown.
    pub noise: Option<Noise>,
    /// The counters that both sides have, the largest relative change first. They are of all the kernel's launches,
    /// and come with the first of its pairs.
    pub counters: Vec<CounterChange>,
    /// The counters that only one side has.
    pub unpaired_counters: Vec<String>,
}

/// Two sets of runs, compared.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct TableDiff {
    /// On the comparison as a whole, the gravest first.
    pub notes: Vec<Diagnostic>,
    /// How many runs each side has.
    pub runs: [usize; 2],
    /// The time of a run's paired kernels, with both sides making as many calls as the first.
    pub paired_time_ns: Option<Change>,
    /// The time of all the kernels of a run, as measured.
    pub total_time_ns: Option<Change>,
    /// The largest effect first, but for the runtime's kernels. There is at least one.
    pub pairs: Vec<KernelTimes>,
    /// Kernels of the first side with no partner.
    pub only_before: Vec<String>,
    /// Kernels of the second side with no partner.
    pub only_after: Vec<String>,
    /// Those of both sides, with their shares of the time.
    pub unpaired: Vec<Unpaired>,
    /// What a run of the second side has more of each kernel, paired or not. The most time first.
    pub added: Vec<Addition>,
}

/// What is left of a kernel's calls, over all its launches, when a run before is taken from a run after.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Addition {
    /// Its latest name.
    pub kernel: String,
    /// Calls.
    pub calls: f64,
    /// Nanoseconds, if its calls have times.
    pub time_ns: Option<f64>,
}

impl TableDiff {
    /// Compares the tables of two sides. `named` are the pairs that the user chose; with any, no others are compared.
    pub fn new(mut sides: [Side; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        if let Some(side) = sides.iter().position(|side| !side.has_figures()) {
            return Err(empty_side(SIDES[side], "no kernel dispatch"));
        }
        pool_grids_if_unknown(&mut sides);
        let found = Pairs::new(&sides, named)?;
        let pairs = compare_pairs(&sides, &found.pairs);
        let mut notes = Vec::from_iter(evidence::different_gpus(found.pairs[0].evidence(&sides).each_ref(), SIDES));
        notes.extend(remarks::on_tables(&sides));
        notes.extend_from_slice(&found.notes);
        Ok(Self {
            notes,
            runs: sides.each_ref().map(|side| side.runs.max(1)),
            paired_time_ns: paired_time(&pairs),
            total_time_ns: Change::if_known(sides.each_ref().map(|side| Some(side.total_ns()? / side.run_count()))),
            pairs,
            only_before: found.only_on(0),
            only_after: found.only_on(1),
            added: additions(&sides, &found, named.is_empty()),
            unpaired: found.unpaired,
        })
    }
}

fn compare_pairs(sides: &[Side; 2], pairs: &[Pair]) -> Vec<KernelTimes> {
    let mut compared: Vec<_> = pairs.iter().map(|pair| (pair, KernelTimes::new(sides, pair))).collect();
    compared.greatest_first(|(_, times)| {
        let before_ns = times.total_ns.map_or(0.0, |total| total.before);
        (!times.background, real_key(times.typical_effect_ns()), real_key(before_ns))
    });
    let mut with_counters = BTreeSet::new();
    for (pair, times) in &mut compared {
        if with_counters.insert(pair.kernels) {
            times.compare_counters(pair.evidence(sides).map(|side| side.kernel));
        }
    }
    compared.into_iter().map(|(_, times)| times).collect()
}

fn paired_time(pairs: &[KernelTimes]) -> Option<Change> {
    let mut sums = None;
    for pair in pairs {
        if let Some(time) = pair.time_per_call_ns {
            let [before, after] = sums.get_or_insert([0.0; 2]);
            *before += time.before * pair.calls.before;
            *after += time.after * pair.calls.before;
        }
    }
    sums.map(Change::new)
}

fn additions(sides: &[Side; 2], pairs: &Pairs, with_unpaired: bool) -> Vec<Addition> {
    let mut left = sides.each_ref().map(|side| side.kernels().iter().map(Some).collect::<Vec<_>>());
    let mut added = Vec::new();
    for names in &pairs.names {
        added.push(Addition::new(sides, [0, 1].map(|side| left[side][names.kernels[side]].take())));
    }
    if with_unpaired {
        added.extend(left[0].iter().flatten().map(|kernel| Addition::new(sides, [Some(kernel), None])));
        added.extend(left[1].iter().flatten().map(|kernel| Addition::new(sides, [None, Some(kernel)])));
    }
    added.greatest_first(|kernel| real_key(kernel.time_ns.map_or(0.0, f64::abs)));
    added
}

impl Addition {
    fn new(sides: &[Side; 2], kernels: [Option<&Kernel>; 2]) -> Self {
        let calls = [0, 1].map(|side| kernels[side].map_or(0.0, Kernel::calls) / sides[side].run_count());
        let times =
            [0, 1].map(|side| Some(kernels[side].map_or(Some(0.0), Kernel::total_ns)? / sides[side].run_count()));
        Self {
            kernel: kernels[1].or(kernels[0]).map(|kernel| kernel.name.name.clone()).unwrap_or_default(),
            calls: calls[1] - calls[0],
            // Sums of whole nanoseconds were rebuilt from means.
            time_ns: both(times).map(|[before, after]| (after - before).round() + 0.0),
        }
    }
}

impl KernelTimes {
    fn new(sides: &[Side; 2], pair: &Pair) -> Self {
        let evidence = pair.evidence(sides);
        let verdict = Verdict::of(evidence.each_ref());
        let timings = evidence.map(|side| side.timings);
        let calls = Change::new(evidence.map(|side| side.timings.map_or(0.0, Timings::calls) / side.side.run_count()));
        let totals = evidence.map(|side| Some(side.timings?.total_ns()?.round() / side.side.run_count()));
        let time = Change::if_known(timings.map(|side| side?.moments(SampleUnit::Dispatches).mean()));
        let mut notes = Vec::new();
        if totals[0].is_some() != totals[1].is_some() {
            notes.push(Diagnostic::new(DiagnosticKind::Unmeasured, "only one side has times for this kernel"));
        }
        notes.extend(remarks::different_grids(&verdict, evidence.each_ref()));
        notes.extend_from_slice(&pair.notes);
        let [before, after] = evidence.map(|side| side.kernel.name.name.clone());
        Self {
            before,
            after,
            notes,
            verdict,
            background: pair.is_background,
            grids: evidence.each_ref().map(Evidence::grid),
            calls,
            total_ns: Change::if_known(totals),
            time_per_call_ns: time,
            effect_ns: time.map(|time| time.change * calls.before),
            noise: time.zip(both(timings)).and_then(|(time, timings)| noise(&time, timings)),
            counters: Vec::new(),
            unpaired_counters: Vec::new(),
        }
    }

    /// The size of its effect on a run, by the verdict's figure, which an outlier does not move.
    fn typical_effect_ns(&self) -> f64 {
        self.verdict.change.map_or(-1.0, |time| time.change.abs() * self.calls.before)
    }

    fn compare_counters(&mut self, kernels: [&Kernel; 2]) {
        for name in BTreeSet::from_iter(kernels.iter().flat_map(|kernel| kernel.counters.keys())) {
            match Change::if_known(kernels.map(|kernel| kernel.counters.get(name)?.mean())) {
                Some(mean) => self.counters.push(CounterChange { name: name.clone(), mean }),
                None => self.unpaired_counters.push(name.clone()),
            }
        }
        self.counters.greatest_first(|counter| real_key(counter.relative_size()));
    }
}

impl CounterChange {
    /// Infinite for growth from 0, and 0 where both sides are.
    fn relative_size(&self) -> f64 {
        (self.mean.change / self.mean.before).abs().max(0.0)
    }
}

/// Runs differ by more than the calls within one do, so they are the better samples.
fn noise(time: &Change, timings: [&Timings; 2]) -> Option<Noise> {
    let units = [SampleUnit::Runs, SampleUnit::Dispatches];
    units.into_iter().find_map(|unit| Noise::of(time, timings.map(|side| side.moments(unit)), unit))
}
