//! Where a whole application's time goes: on each GPU, in each range, and between ranks.
//!
//! Each run's [`Activity`] is reduced to a [`RunBreakdown`], which is small, and [`Application::of`] joins those.

mod conclusion;
mod coverage;
mod gaps;
mod kind;
mod launches;
mod next_step;
mod ranges;
mod ranks;
mod split;

use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::{Activity, Gpu, Span};
use wavelens_core::{Diagnostic, Matcher};

use self::conclusion::Evidence;
pub use self::conclusion::{Conclusion, Limit};
pub use self::gaps::{Cause, Gap, GapGroup, Gaps, HostState, IdleTimes, QueueState};
use self::kind::OperationKind;
use self::launches::LaunchCounts;
pub use self::launches::{LaunchTimes, ShortKernel};
pub use self::next_step::NextStep;
pub use self::ranges::RangeTimes;
use self::ranks::Participant;
pub use self::ranks::{Bandwidth, PairedCollective, RankTimes, Ranks, WaitSource};
pub use self::split::{Slice, Split};

/// What to work out.
#[derive(Debug, Clone, Copy)]
pub struct Settings<'a> {
    /// Parts of kernel names that mark more collectives, in any letter case.
    pub collectives: &'a [String],
    /// How many to keep of the gaps, of their groups and of the paired collectives.
    pub longest: usize,
    /// How many to keep of the ranges, launching calls and short kernels.
    pub top: usize,
    /// Into how many equal parts the time from a GPU's first operation to its last is cut.
    pub slices: usize,
}

/// One GPU, as one process used it. Its times count from the run's first operation.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GpuBreakdown {
    /// The run's name.
    pub run: String,
    /// What tells it from the run's other GPUs.
    pub gpu: String,
    /// The GPU, as the files name it.
    pub agent: Option<Arc<str>>,
    /// The process id.
    pub process: Option<u64>,
    /// Its number in a distributed job.
    pub rank: Option<u64>,
    /// From the profiler's start to its end, where the files tell.
    pub process_life_ns: Option<u64>,
    /// What its span is made of.
    #[serde(flatten)]
    pub split: Split,
    /// What limits it.
    pub conclusion: Conclusion,
    /// Its idle time.
    pub gaps: Gaps,
    /// By launching function, the most used first.
    pub launches: Vec<LaunchTimes>,
    /// Those whose launches took longest come first.
    pub short_kernels: Vec<ShortKernel>,
    #[serde(skip)]
    evidence: Evidence,
}

/// What is kept of one run.
#[derive(Debug)]
pub struct RunBreakdown {
    /// The GPUs with selected operations.
    pub gpus: Vec<GpuBreakdown>,
    /// What cannot be concluded from it.
    pub notes: Vec<Diagnostic>,
    /// For each of the settings' patterns of collectives, whether a kernel has it.
    pub patterns_found: Vec<bool>,
    ranges: Vec<RangeTimes>,
    participants: Vec<Participant>,
    next_steps: Vec<NextStep>,
}

/// A run's activity, with what its analyses share.
struct Context<'a> {
    run: &'a str,
    activity: &'a Activity,
    /// By work.
    kinds: Vec<OperationKind>,
    /// By work: whether the selection's kernel is in its name.
    is_listed: Vec<bool>,
    settings: Settings<'a>,
}

impl RunBreakdown {
    /// `is_thread_traced` says that the run also took a thread trace, which holds its kernels up.
    pub fn of(run: &str, activity: &Activity, is_thread_traced: bool, matcher: &Matcher, settings: Settings) -> Self {
        let kinds = activity.works.iter().map(|work| OperationKind::of(work, settings.collectives)).collect();
        let context = Context { run, activity, kinds, is_listed: listed_works(activity, matcher), settings };
        let mut launch_counts = LaunchCounts::of(activity);
        let doubts = coverage::Doubts::of(activity, launch_counts.without_kernels(&activity.host), is_thread_traced);
        let used: Vec<&Gpu> = activity.gpus.iter().filter(|gpu| gpu.selected().next().is_some()).collect();
        let gpus: Vec<GpuBreakdown> = used.iter().map(|gpu| context.gpu(gpu, &mut launch_counts, doubts)).collect();
        Self {
            notes: coverage::notes(&context, doubts, &gpus),
            gpus,
            patterns_found: settings.collectives.iter().map(|pattern| kind::any_has(activity, pattern)).collect(),
            ranges: ranges::range_times(&context),
            participants: used.iter().filter_map(|gpu| Participant::of(&context, gpu, used.len())).collect(),
            next_steps: used.iter().filter_map(|gpu| NextStep::of(&context, gpu)).collect(),
        }
    }
}

fn listed_works(activity: &Activity, matcher: &Matcher) -> Vec<bool> {
    let mut has_run = vec![false; activity.works.len()];
    for operation in activity.gpus.iter().flat_map(Gpu::selected) {
        has_run[operation.work as usize] = true;
    }
    let mut filter = matcher.record_filter();
    let works = activity.works.iter().zip(has_run);
    works.map(|(work, has_run)| has_run && !work.is_copy && filter.takes_kernel(&work.name)).collect()
}

impl Context<'_> {
    fn gpu(&self, gpu: &Gpu, launch_counts: &mut LaunchCounts, doubts: coverage::Doubts) -> GpuBreakdown {
        let stretches = gpu.stretches();
        let split = Split::of(self, gpu, &stretches);
        let gaps = Gaps::of(self, gpu, &stretches, &split);
        let (launches, short_kernels) = launches::of_gpu(self, gpu, launch_counts);
        let evidence = Evidence::of(&split, &gaps, doubts);
        GpuBreakdown {
            run: self.run.to_owned(),
            gpu: gpu.label.clone(),
            agent: gpu.agent.clone(),
            process: gpu.process,
            rank: self.activity.process.rank,
            process_life_ns: self.activity.process.life.map(Span::duration_ns),
            conclusion: evidence.conclusion(),
            split,
            gaps,
            launches,
            short_kernels,
            evidence,
        }
    }
}

/// All runs together.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Application {
    /// What limits it.
    pub conclusion: Conclusion,
    /// Each GPU of each run.
    pub gpus: Vec<GpuBreakdown>,
    /// Run by run, those with the most GPU time first.
    pub ranges: Vec<RangeTimes>,
    /// `None` unless several GPUs ran collectives that can be paired.
    pub ranks: Option<Ranks>,
    /// How to trace the kernel with the most time.
    pub next_step: Option<NextStep>,
}

impl Application {
    /// Joins runs, and adds to `notes` what cannot be concluded of their ranks.
    pub fn of(runs: Vec<RunBreakdown>, settings: Settings, notes: &mut Vec<Diagnostic>) -> Self {
        let mut gpus = Vec::new();
        let mut ranges = Vec::new();
        let mut participants = Vec::new();
        let mut next_steps = Vec::new();
        for run in runs {
            gpus.extend(run.gpus);
            ranges.extend(run.ranges);
            participants.extend(run.participants);
            next_steps.extend(run.next_steps);
        }
        Self {
            conclusion: conclusion::of_all(&gpus),
            gpus,
            ranges,
            ranks: Ranks::of(&participants, settings.longest, notes),
            next_step: next_steps.into_iter().rev().max_by_key(|step| step.total_ns),
        }
    }
}
