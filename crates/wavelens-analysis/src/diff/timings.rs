//! The timed calls of kernels, by launch and by run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use wavelens_core::Error;
use wavelens_core::statistics::Samples;
use wavelens_core::words::grouped;

use super::change::Moments;
use super::estimate::Estimate;
use super::evidence::ENOUGH_CALLS;
use super::{SampleUnit, Statistic};

/// The most kernels that a run may have, each counted once for every grid that it is launched with.
const LAUNCH_LIMIT: usize = 1 << 20;

/// How a kernel was launched. Calls with different grids are different work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Grid {
    /// Work-items in all.
    pub size: u64,
    /// Work-items in a workgroup.
    pub workgroup_size: Option<u64>,
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&grouped(self.size))?;
        match self.workgroup_size {
            Some(size) => write!(f, "/{size}"),
            None => Ok(()),
        }
    }
}

/// One call of a kernel in a table.
#[derive(Debug, Clone, Copy, Default)]
pub struct Call {
    /// Its launch.
    pub grid: Option<Grid>,
    /// How long it ran.
    pub duration_ns: Option<u64>,
    /// Its dispatch id, if there is a thread trace of that dispatch.
    pub traced_id: Option<u64>,
    /// Vector registers, accumulation registers included.
    pub vgprs: Option<u64>,
}

/// A kernel's row in the profiler's statistics.
#[derive(Debug, Clone, Copy)]
pub struct StatedCalls {
    /// How many calls.
    pub count: u64,
    /// Their time in all.
    pub total_ns: u64,
    /// The shortest.
    pub min_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// The sample standard deviation.
    pub stddev_ns: Option<f64>,
}

impl StatedCalls {
    fn moments(&self) -> Moments {
        let count = self.count as f64;
        let mean = self.total_ns as f64 / count;
        // Some files state less deviation than their shortest or longest call alone makes.
        let extremes = [self.min_ns, self.max_ns].into_iter().flatten();
        let farthest = extremes.map(|extreme| (extreme as f64 - mean).abs()).fold(0.0, f64::max);
        let least = farthest * count.sqrt() / (count - 1.0).max(1.0);
        Moments::several(self.count, mean, self.stddev_ns.map(|stated| stated.max(least)))
    }
}

/// The calls of one kernel with one launch in one run.
#[derive(Debug, Clone, Default)]
pub(super) struct Calls {
    count: u64,
    /// Empty if the run has only statistics.
    times: Samples,
    moments: Moments,
    traced_ids: BTreeSet<u64>,
    vgprs: Option<u64>,
}

impl Calls {
    fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.times.merge(&other.times);
        self.moments.add(other.moments);
        self.traced_ids.extend(&other.traced_ids);
        self.vgprs = self.vgprs.or(other.vgprs);
    }

    fn estimate(&self, statistic: Statistic) -> Option<Estimate> {
        match statistic {
            Statistic::Median => Estimate::median(&self.times),
            Statistic::Mean => Estimate::mean(self.moments),
        }
    }
}

/// A kernel as a table spells it, and its launch.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Launch {
    pub kernel: Arc<str>,
    pub grid: Option<Grid>,
}

pub(super) type CallsByLaunch = IndexMap<Launch, Calls, FxBuildHasher>;

/// Collects the kernel calls of one run. Its statistics count only if no call has a time.
#[derive(Debug, Default)]
pub struct RunCalls {
    recorded: CallsByLaunch,
    stated: CallsByLaunch,
}

impl RunCalls {
    /// Adds a call. It is an error if that makes too many different launches.
    pub fn add(&mut self, kernel: Arc<str>, call: Call) -> Result<(), Error> {
        let calls = entry(&mut self.recorded, Launch { kernel, grid: call.grid })?;
        calls.count += 1;
        calls.vgprs = calls.vgprs.or(call.vgprs);
        calls.traced_ids.extend(call.traced_id);
        if let Some(duration) = call.duration_ns {
            calls.times.add(duration as f64);
            calls.moments.add(Moments::one(duration as f64));
        }
        Ok(())
    }

    /// Adds a row of statistics. It is an error if that makes too many kernels.
    pub fn add_stated(&mut self, kernel: Arc<str>, stated: StatedCalls) -> Result<(), Error> {
        if stated.count > 0 {
            let calls = Calls { count: stated.count, moments: stated.moments(), ..Calls::default() };
            entry(&mut self.stated, Launch { kernel, grid: None })?.merge(&calls);
        }
        Ok(())
    }

    /// In the order of their first calls.
    pub(super) fn finish(self) -> CallsByLaunch {
        let has_times = self.recorded.values().any(|calls| calls.times.count() > 0);
        if has_times || self.stated.is_empty() { self.recorded } else { self.stated }
    }
}

fn entry(launches: &mut CallsByLaunch, launch: Launch) -> Result<&mut Calls, Error> {
    if launches.len() > LAUNCH_LIMIT {
        let message = format!("a run has over {} different kernels and grids; select a kernel", grouped(LAUNCH_LIMIT));
        return Err(Error::unfit(message).see(&["kernel"]));
    }
    Ok(launches.entry(launch).or_default())
}

/// The calls of one kernel with one launch, over the runs of a side.
#[derive(Debug, Clone, Default)]
pub(super) struct Timings {
    pub grid: Option<Grid>,
    runs: BTreeMap<usize, Calls>,
}

impl Timings {
    pub fn new(grid: Option<Grid>) -> Self {
        Self { grid, runs: BTreeMap::new() }
    }

    pub fn add(&mut self, run: usize, calls: &Calls) {
        self.runs.entry(run).or_default().merge(calls);
    }

    pub fn merge(&mut self, other: &Self) {
        for (run, calls) in &other.runs {
            self.add(*run, calls);
        }
    }

    /// With those that have no time.
    pub fn calls(&self) -> f64 {
        self.runs.values().map(|run| run.count as f64).sum()
    }

    pub fn timed_calls(&self) -> f64 {
        self.runs.values().map(|run| run.moments.count).sum()
    }

    pub fn timed_runs(&self) -> usize {
        self.sampled_runs().count()
    }

    /// The runs that are samples. One with a few calls beside others with many is mostly the run that took the trace,
    /// and has only a cold call.
    fn sampled_runs(&self) -> impl Iterator<Item = &Calls> {
        let most = self.runs.values().map(|run| run.moments.count).fold(1.0, f64::max);
        self.runs.values().filter(move |run| run.moments.count >= ENOUGH_CALLS.min(most / 2.0))
    }

    pub fn total_ns(&self) -> Option<f64> {
        self.runs.values().filter_map(|run| Some(run.moments.mean()? * run.moments.count)).reduce(|a, b| a + b)
    }

    pub fn vgprs(&self) -> Option<u64> {
        self.runs.values().find_map(|run| run.vgprs)
    }

    pub fn has_traced_id(&self, id: u64) -> bool {
        self.runs.values().any(|run| run.traced_ids.contains(&id))
    }

    /// Whether a median can be taken.
    pub fn has_each_time(&self) -> bool {
        self.runs.values().all(|run| run.times.count() as f64 == run.moments.count)
    }

    pub fn moments(&self, unit: SampleUnit) -> Moments {
        let runs = self.runs.values().map(|run| run.moments);
        if unit == SampleUnit::Runs {
            return runs.filter_map(|run| run.mean()).collect();
        }
        let mut all = Moments::default();
        for run in runs {
            all.add(run);
        }
        all
    }

    /// The time of a call. The calls of a process share its clocks and memory layout, so runs are the samples where
    /// `unit` says so.
    pub fn estimate(&self, statistic: Statistic, unit: SampleUnit) -> Option<Estimate> {
        let mut runs = self.sampled_runs().filter_map(|run| run.estimate(statistic));
        if unit == SampleUnit::Dispatches {
            return runs.next();
        }
        let values = runs.map(|run| run.value);
        match statistic {
            Statistic::Median => Estimate::median(&values.collect()),
            Statistic::Mean => Estimate::mean(values.collect()),
        }
    }
}
