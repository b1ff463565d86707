//! Calls and time for each kernel, or for anything else that has a name and lasts.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::statistics::Outliers;
use wavelens_core::{Diagnostic, Error, Matcher};

use super::durations::Durations;
use super::groups::KernelGroups;
use super::{Interner, within_limit};
use crate::Run;
use crate::activity::Place;
use crate::halt::Halt;
use crate::model::{AgentId, Dispatch, Kinds, Record, Span, Subject, Total};

/// The calls and time of one kernel, function or direction of copy. Times are `None` if no call has one.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Timing {
    /// As the file spells it.
    pub name: Arc<str>,
    /// With those that have no time.
    pub calls: u64,
    /// Over the calls that have a time.
    pub total_ns: Option<u64>,
    /// Over the calls that have a time.
    pub mean_ns: Option<f64>,
    /// `None` also where there are only the profiler's statistics.
    pub median_ns: Option<f64>,
    /// The calls that lie far from the rest, and so pull the mean.
    pub outliers: Option<Outliers>,
    /// The shortest call.
    pub min_ns: Option<u64>,
    /// The longest call.
    pub max_ns: Option<u64>,
    /// The sample standard deviation, which divides by n - 1 and is 0 for one call.
    pub stddev_ns: Option<f64>,
    /// Its share of the time of the whole list, from 0 to 100.
    pub percent: Option<f64>,
}

/// What times were added up from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TimeSource {
    /// A record for each dispatch.
    Dispatches,
    /// The profiler's own statistics, which is all there was.
    Statistics,
}

/// The kernels of one process on one GPU.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GpuTimes {
    /// The GPU.
    pub agent: Option<AgentId>,
    /// The process id.
    pub process: Option<u64>,
    /// Which part of a merged file the process is, counted from 0.
    pub section: u32,
    /// Over all kernels.
    pub dispatches: u64,
    /// Over all kernels.
    pub total_ns: Option<u64>,
    /// Longest first.
    pub kernels: Vec<Timing>,
}

impl GpuTimes {
    fn new(place: Place, kernels: Vec<Timing>) -> Self {
        let Place { agent, process, section } = place;
        let (dispatches, total_ns) = sums(&kernels);
        Self { agent, process, section, dispatches, total_ns, kernels: ranked(kernels) }
    }

    fn place(&self) -> Place {
        Place { agent: self.agent, process: self.process, section: self.section }
    }

    /// What tells it from the rest of `all`.
    pub fn label(&self, all: &[Self]) -> String {
        self.place().label(all.iter().map(Self::place))
    }
}

/// The kernels of one run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RunTimes {
    /// The run's name.
    pub run: String,
    /// How many counter passes it has. The times are those of the first.
    pub passes: usize,
    /// What the times were added up from.
    pub source: TimeSource,
    /// Over all kernels.
    pub dispatches: u64,
    /// Over all kernels. Kernels that overlap each count in full.
    pub total_ns: Option<u64>,
    /// Longest first.
    pub kernels: Vec<Timing>,
    /// The same for each GPU and process, if there are several.
    pub gpus: Vec<GpuTimes>,
    /// The same by operator or range, if that was asked for and the run has any.
    #[serde(flatten)]
    pub grouped: Option<KernelGroups>,
    /// Rows that were left out or repaired.
    pub findings: Vec<Diagnostic>,
}

impl RunTimes {
    /// Keeps the `top` longest kernels of the run, of each GPU and of each group. Totals and shares stay as they are.
    pub fn truncate(&mut self, top: usize) {
        self.kernels.truncate(top);
        for gpu in &mut self.gpus {
            gpu.kernels.truncate(top);
        }
        if let Some(grouped) = &mut self.grouped {
            grouped.groups.truncate(top);
            for group in &mut grouped.groups {
                group.kernels.truncate(top);
            }
        }
    }
}

impl Run {
    /// Calls and time for each kernel.
    pub fn kernel_times(&self) -> Result<RunTimes, Error> {
        kernel_times(self, &Matcher::default())
    }
}

/// [`Run::kernel_times`] of the selected dispatches. Selecting a kernel shortens the lists, and changes no total or share.
pub fn kernel_times(run: &Run, matcher: &Matcher) -> Result<RunTimes, Error> {
    let mut kernels = KernelTimes::default();
    let findings = run.stream(Kinds::DISPATCH | Kinds::TOTAL, &mut |_, record| match record {
        Record::Dispatch(dispatch) => kernels.add(&dispatch, matcher),
        Record::Total(total) if total.subject == Subject::Kernel => kernels.add_total(total, matcher),
        _ => Ok(()),
    })?;
    Ok(kernels.finish(run, matcher, findings))
}

/// Adds up times by name, from records or else from the profiler's statistics.
#[derive(Debug, Default)]
pub(crate) struct Times {
    names: Interner,
    durations: Vec<Durations>,
    stated_names: Interner,
    stated: Vec<Timing>,
}

impl Times {
    pub fn add(&mut self, name: &Arc<str>, time: Option<Span>) -> Result<(), Halt> {
        let index = self.names.index(name)?;
        self.durations.resize_with(self.names.names.len(), Durations::default);
        self.durations[index as usize].add(time);
        Ok(())
    }

    pub fn add_total(&mut self, total: Total) -> Result<(), Halt> {
        let Total { name, calls, total_ns, min_ns, max_ns, stddev_ns, .. } = total;
        let name = self.stated_names.index(&name).map(|index| self.stated_names.name(index))?;
        let mean_ns = (calls > 0).then(|| total_ns as f64 / calls as f64);
        let total_ns = Some(total_ns);
        self.stated.push(Timing {
            name,
            calls,
            total_ns,
            mean_ns,
            median_ns: None,
            outliers: None,
            min_ns,
            max_ns,
            stddev_ns,
            percent: None,
        });
        within_limit(self.stated.len(), "rows of statistics")
    }

    fn source(&self) -> TimeSource {
        let has_times = self.durations.iter().any(Durations::is_timed);
        if has_times || self.stated.is_empty() { TimeSource::Dispatches } else { TimeSource::Statistics }
    }

    pub fn finish(self) -> Vec<Timing> {
        ranked(match self.source() {
            TimeSource::Statistics => self.stated,
            TimeSource::Dispatches => self
                .durations
                .into_iter()
                .zip(self.names.names)
                .map(|(durations, name)| durations.timing(name))
                .collect(),
        })
    }
}

/// The calls and time of a whole list.
pub(crate) fn sums(timings: &[Timing]) -> (u64, Option<u64>) {
    let calls = timings.iter().fold(0, |sum: u64, timing| sum.saturating_add(timing.calls));
    (calls, timings.iter().filter_map(|timing| timing.total_ns).reduce(u64::saturating_add))
}

/// The longest comes first, then the most called.
fn order(timing: &Timing) -> impl Ord {
    (Reverse((timing.total_ns, timing.calls)), &timing.name)
}

pub(super) fn ranked(mut timings: Vec<Timing>) -> Vec<Timing> {
    let whole = sums(&timings).1.filter(|&whole| whole > 0);
    for timing in &mut timings {
        timing.percent = timing.total_ns.zip(whole).map(|(part, whole)| 100.0 * (part as f64 / whole as f64));
    }
    timings.sort_unstable_by(|one, other| order(one).cmp(&order(other)));
    timings
}

/// Each duration is kept once, under its GPU. The run's figures are merged from those at the end.
#[derive(Debug, Default)]
pub(super) struct KernelTimes {
    all: Times,
    by_place: FxHashMap<(Place, u32), Durations>,
}

impl KernelTimes {
    pub fn add_total(&mut self, total: Total, matcher: &Matcher) -> Result<(), Halt> {
        // Statistics do not tell dispatches apart.
        if matcher.narrows_dispatches() { Ok(()) } else { self.all.add_total(total) }
    }

    pub fn add(&mut self, dispatch: &Dispatch, matcher: &Matcher) -> Result<(), Halt> {
        if !matcher.takes_dispatch(dispatch.id, None) {
            return Ok(());
        }
        let kernel = self.all.names.index(&dispatch.kernel)?;
        self.by_place.entry((Place::of(dispatch), kernel)).or_default().add(dispatch.time);
        within_limit(self.by_place.len(), "kernels over all GPUs")
    }

    /// Adds up the GPUs in `all`, and returns the kernels of each if there are several.
    fn merge_gpus(&mut self) -> Vec<GpuTimes> {
        let mut keys: Vec<(Place, u32)> = self.by_place.keys().copied().collect();
        keys.sort_unstable();
        let has_several = keys.first().map(|(place, _)| place) != keys.last().map(|(place, _)| place);
        self.all.durations.resize_with(self.all.names.names.len(), Durations::default);
        let mut gpus = Vec::new();
        for of_gpu in keys.chunk_by(|one, other| one.0 == other.0) {
            let mut kernels = Vec::new();
            for key @ (_, kernel) in of_gpu {
                let durations = self.by_place.remove(key).unwrap_or_default();
                if has_several {
                    kernels.push(durations.timing(self.all.names.name(*kernel)));
                }
                self.all.durations[*kernel as usize].merge(durations);
            }
            if has_several {
                gpus.push(GpuTimes::new(of_gpu[0].0, kernels));
            }
        }
        self.by_place.shrink_to_fit();
        gpus
    }

    pub fn finish(mut self, run: &Run, matcher: &Matcher, findings: Vec<Diagnostic>) -> RunTimes {
        let mut gpus = self.merge_gpus();
        let source = self.all.source();
        let mut kernels = self.all.finish();
        let (dispatches, total_ns) = sums(&kernels);
        let mut filter = matcher.record_filter();
        kernels.retain(|kernel| filter.takes_kernel(&kernel.name));
        for gpu in &mut gpus {
            gpu.kernels.retain(|kernel| filter.takes_kernel(&kernel.name));
        }
        let passes = run.passes();
        RunTimes { run: run.name.clone(), passes, source, dispatches, total_ns, kernels, gpus, grouped: None, findings }
    }
}
