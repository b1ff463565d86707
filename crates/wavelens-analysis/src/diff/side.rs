//! All that one capture says of its kernels: their traces, their timed calls and their counters.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelens_core::{Diagnostic, Error};
use wavelens_isa::KernelName;

use super::change::Moments;
use super::timings::Timings;
use super::traced::TracedBuild;
use super::{Facts, GpuModel, Grid, RunCalls, TraceSide, names};

/// What a side has under one name.
#[derive(Debug, Default)]
pub(super) struct Kernel {
    pub name: KernelName,
    pub builds: Vec<TracedBuild>,
    /// Its traced dispatches with no executed instruction.
    pub empty: Vec<Facts>,
    /// In the order of their first calls.
    pub launches: IndexMap<Option<Grid>, Timings, FxBuildHasher>,
    /// Over all its launches.
    pub counters: BTreeMap<String, Moments>,
}

impl Kernel {
    pub fn has_figures(&self) -> bool {
        !self.builds.is_empty() || !self.launches.is_empty() || !self.counters.is_empty()
    }

    pub fn is_runtime(&self) -> bool {
        self.name.is_runtime()
    }

    pub fn was_traced(&self) -> bool {
        !self.builds.is_empty() || !self.empty.is_empty()
    }

    pub fn calls(&self) -> f64 {
        self.launches.values().map(Timings::calls).sum()
    }

    pub fn total_ns(&self) -> Option<f64> {
        self.launches.values().filter_map(Timings::total_ns).reduce(|a, b| a + b)
    }

    pub fn traced_cycles(&self) -> f64 {
        self.builds.iter().map(TracedBuild::cycles).sum()
    }
}

/// Kernels in the order in which they came, each once however its name is spelled.
#[derive(Debug, Default)]
pub(super) struct Kernels {
    list: Vec<Kernel>,
    places: FxHashMap<String, usize>,
}

impl Kernels {
    pub fn entry(&mut self, name: KernelName) -> &mut Kernel {
        let place = *self.places.entry(name.canonical().to_owned()).or_insert(self.list.len());
        if place == self.list.len() {
            self.list.push(Kernel { name, ..Kernel::default() });
        }
        &mut self.list[place]
    }

    /// Lets each kernel be found by its bare name too, which is all that a table of truncated names has.
    fn add_bare_names(&mut self) {
        let mut places = BTreeMap::<String, Vec<usize>>::new();
        for (place, kernel) in self.list.iter().enumerate() {
            let base = names::base(&kernel.name);
            places.entry(base.rsplit("::").next().unwrap_or_default().to_owned()).or_default().push(place);
        }
        for (name, places) in places {
            if let [only] = places[..] {
                self.places.entry(name).or_insert(only);
            }
        }
    }
}

/// One side of a comparison, or one variant of a ranking.
#[derive(Debug, Default)]
pub struct Side {
    kernels: Kernels,
    pub(super) nameless: Vec<Facts>,
    pub(super) trace_errors: Vec<Error>,
    pub(super) runs: usize,
    /// Whether its tables come from tracing whose traces are not compared. A traced call is slow and mostly cold.
    pub has_unused_traces: bool,
    /// The GPUs that its timed calls ran on.
    pub gpus: BTreeSet<GpuModel>,
    /// What was left out of its tables or repaired.
    pub findings: Vec<Diagnostic>,
    /// Why some of its runs gave nothing.
    pub run_errors: Vec<Error>,
}

impl From<TraceSide> for Side {
    fn from(traces: TraceSide) -> Self {
        let mut kernels = traces.kernels;
        kernels.add_bare_names();
        Self { kernels, nameless: traces.nameless, trace_errors: traces.errors, ..Self::default() }
    }
}

impl Side {
    /// Adds the kernel calls of one more run.
    pub fn add_run(&mut self, run: RunCalls) {
        let launches = run.finish();
        for (launch, calls) in &launches {
            let kernel = self.kernels.entry(KernelName::spelled(&launch.kernel));
            kernel.launches.entry(launch.grid).or_insert_with(|| Timings::new(launch.grid)).add(self.runs, calls);
        }
        if !launches.is_empty() {
            self.runs += 1;
        }
    }

    /// Adds a kernel's counter in one run: its mean over so many dispatches.
    pub fn add_counter(&mut self, kernel: &KernelName, counter: &str, dispatches: u64, mean: f64) {
        let counters = &mut self.kernels.entry(kernel.clone()).counters;
        counters.entry(counter.to_owned()).or_default().add(Moments::several(dispatches, mean, None));
    }

    pub(super) fn kernels(&self) -> &[Kernel] {
        &self.kernels.list
    }

    pub(super) fn kernels_mut(&mut self) -> &mut [Kernel] {
        &mut self.kernels.list
    }

    pub(super) fn total_ns(&self) -> Option<f64> {
        self.kernels().iter().filter_map(Kernel::total_ns).reduce(|a, b| a + b)
    }

    /// What to divide its totals by, for those of one run.
    pub(super) fn run_count(&self) -> f64 {
        self.runs.max(1) as f64
    }

    pub(super) fn has_figures(&self) -> bool {
        self.kernels().iter().any(Kernel::has_figures)
    }

    /// Why its traces have no executed instruction, if anything tells.
    pub(super) fn why_empty(&self) -> Option<String> {
        if let Some(error) = self.trace_errors.first() {
            return Some(error.to_string());
        }
        let mut dispatches = self.kernels().iter().flat_map(|kernel| &kernel.empty).chain(&self.nameless);
        Some(dispatches.next()?.findings.first()?.to_string())
    }
}

/// Statistics do not tell grids apart, so if any side has calls without one, each kernel's calls are pooled on all.
pub(super) fn pool_grids_if_unknown(sides: &mut [Side]) {
    if !sides.iter().flat_map(Side::kernels).any(|kernel| kernel.launches.contains_key(&None)) {
        return;
    }
    for kernel in sides.iter_mut().flat_map(Side::kernels_mut) {
        for timings in std::mem::take(&mut kernel.launches).values() {
            kernel.launches.entry(None).or_default().merge(timings);
        }
    }
}
