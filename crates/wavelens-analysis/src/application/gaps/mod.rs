//! The gaps between a GPU's operations, and why it was idle in each.

mod host;

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::activity::{Gpu, Operation, RunOffset, Span};

pub(super) use self::host::CallKind;
use self::host::HostCalls;
pub use self::host::{HostState, QueueState};
use super::launches::LONG_QUEUE_NS;
use super::{Context, Split};

/// A gap under this length is the usual pause between two kernels.
const SHORT_NS: u64 = 5_000;
/// Before a kernel that is already queued, a longer gap than this is a wait for something else.
const KERNEL_TO_KERNEL_NS: u64 = 30_000;
/// A launch is slow if its kernel starts later than this after it, on an idle GPU.
const SLOW_START_NS: u64 = 10_000;
/// The most pairs of neighbours whose gaps are added up.
const GROUP_LIMIT: usize = 1 << 20;

/// Why a GPU was idle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The next operation's launch began after the gap did.
    Host,
    /// The next operation was already queued, and the gap is under 30 us.
    KernelToKernel,
    /// It was already queued, and waited longer: for another stream, GPU or process.
    Other,
    /// Its launch was not traced.
    Unknown,
    /// Operations that are not selected ran for at least half of the gap.
    Unselected,
}

/// Idle time by [`Cause`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the first five are described by their causes")]
pub struct IdleTimes {
    pub host_ns: u64,
    pub kernel_to_kernel_ns: u64,
    pub other_ns: u64,
    pub unknown_ns: u64,
    pub unselected_ns: u64,
    /// The part of `host_ns` in which the launch had returned, and its operation then waited for over 100 us.
    pub host_queued_ns: u64,
    /// The part of `host_ns` in which the host was itself waiting, in a synchronising call.
    pub host_waiting_ns: u64,
    /// The part of `host_ns` in which the host was in a call that copies.
    pub host_copying_ns: u64,
}

impl IdleTimes {
    fn of_cause(&mut self, cause: Cause) -> &mut u64 {
        match cause {
            Cause::Host => &mut self.host_ns,
            Cause::KernelToKernel => &mut self.kernel_to_kernel_ns,
            Cause::Other => &mut self.other_ns,
            Cause::Unknown => &mut self.unknown_ns,
            Cause::Unselected => &mut self.unselected_ns,
        }
    }
}

/// One gap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gap {
    /// When it began.
    pub start_ns: u64,
    /// How long it lasted.
    pub duration_ns: u64,
    /// Why.
    pub cause: Cause,
    /// Of a gap that the host caused: how long the operation still waited after its launch, if that is over 100 us.
    pub queued_ns: Option<u64>,
    /// The operation that ended when it began.
    pub before: Arc<str>,
    /// The one that ended it.
    pub after: Arc<str>,
    /// Whether that one started over 10 us after its launch returned, or was queued throughout a gap of over 5 us.
    pub slow_launch: Option<bool>,
    /// What the thread that launched it was doing.
    pub host: Option<HostState>,
}

/// The gaps between two operations of given names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GapGroup {
    /// The operation before each.
    pub before: Arc<str>,
    /// The operation after each.
    pub after: Arc<str>,
    /// How many there are.
    pub count: u64,
    /// Over all of them.
    pub total_ns: u64,
}

/// The start of a GPU's span that has the most idle time for its operations, as start-up has.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct QuietStart {
    /// The gap that ends it, counted from the run's first operation.
    pub last_gap: Option<Span>,
    /// Its share of the idle time, from 0 to 1.
    pub idle: f64,
    /// Its share of the operations.
    pub operations: f64,
}

impl QuietStart {
    /// If it is likely to be start-up, the roundest time in its last gap.
    pub fn end_of_start_up(self, split: &Split) -> Option<RunOffset> {
        let is_likely = split.idle_ns > split.span_ns / 4 && self.idle > 0.5 && self.operations < self.idle / 4.0;
        let gap = self.last_gap.filter(|_| is_likely)?;
        let mut rounded = (0..20).rev().map(|power| gap.end_ns - gap.end_ns % 10_u64.pow(power));
        rounded.find(|ns| *ns > gap.start_ns).map(|ns| RunOffset { ns })
    }
}

/// A GPU's gaps.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gaps {
    /// How many there are.
    pub count: u64,
    /// How many of them are under 5 us.
    pub short_count: u64,
    /// Their time, by cause.
    #[serde(flatten)]
    pub idle: IdleTimes,
    /// Longest first.
    pub longest: Vec<Gap>,
    /// By the operations on either side, the longest in all first.
    pub groups: Vec<GapGroup>,
    #[serde(skip)]
    pub(super) quiet_start: QuietStart,
}

/// A gap, as the walk finds it.
#[derive(Clone, Copy)]
struct Pause<'a> {
    time: Span,
    before: &'a Operation,
    after: &'a Operation,
    /// How many operations came before it.
    operations: u64,
}

/// The gaps between the selected operations, without those from one stretch to the next.
fn pauses<'a>(gpu: &'a Gpu, stretches: &'a [Span]) -> impl Iterator<Item = Pause<'a>> {
    let mut last_to_end: Option<&Operation> = None;
    gpu.selected().zip(0..).filter_map(move |(after, operations)| {
        let before = *last_to_end.get_or_insert(after);
        if after.time.end_ns >= before.time.end_ns {
            last_to_end = Some(after);
        }
        let time = Span { start_ns: before.time.end_ns, end_ns: after.time.start_ns };
        (time.duration_ns() > 0 && covered_ns(stretches, time) == time.duration_ns()).then_some(Pause {
            time,
            before,
            after,
            operations,
        })
    })
}

/// How much of `time` lies in `pieces`, which are in order and apart.
fn covered_ns(pieces: &[Span], time: Span) -> u64 {
    let later = &pieces[pieces.partition_point(|piece| piece.end_ns <= time.start_ns)..];
    later.iter().take_while(|piece| piece.start_ns < time.end_ns).map(|piece| piece.overlap_ns(time)).sum()
}

/// Tells the causes of one GPU's gaps.
struct Judge<'a> {
    context: &'a Context<'a>,
    calls: HostCalls<'a>,
    /// When operations that are not selected ran.
    unselected: Vec<Span>,
}

impl Judge<'_> {
    fn cause(&self, pause: Pause) -> Cause {
        if covered_ns(&self.unselected, pause.time) >= pause.time.duration_ns().div_ceil(2) {
            return Cause::Unselected;
        }
        match self.context.activity.host.launch(pause.after.launcher) {
            None => Cause::Unknown,
            Some(launch) if launch.time.start_ns > pause.time.start_ns => Cause::Host,
            Some(_) if pause.time.duration_ns() < KERNEL_TO_KERNEL_NS => Cause::KernelToKernel,
            Some(_) => Cause::Other,
        }
    }

    fn add_idle_time(&self, pause: Pause, idle: &mut IdleTimes) {
        let cause = self.cause(pause);
        *idle.of_cause(cause) += pause.time.duration_ns();
        if let Some(launch) = self.context.activity.host.launch(pause.after.launcher).filter(|_| cause == Cause::Host) {
            let queued_ns = long_queue_ns(launch.time, pause.time).unwrap_or(0);
            let until_launch = Span { end_ns: pause.time.end_ns - queued_ns, ..pause.time };
            let copying_ns = self.calls.time_in(CallKind::is_copy, launch.thread, until_launch);
            let waiting_ns = self.calls.time_in(CallKind::is_synchronise, launch.thread, until_launch);
            idle.host_queued_ns += queued_ns;
            idle.host_copying_ns += copying_ns;
            idle.host_waiting_ns += waiting_ns.min(until_launch.duration_ns() - copying_ns);
        }
    }

    fn gap(&self, pause: Pause) -> Gap {
        let activity = self.context.activity;
        let cause = self.cause(pause);
        let launch = activity.host.launch(pause.after.launcher);
        Gap {
            start_ns: pause.time.start_ns - activity.origin_ns,
            duration_ns: pause.time.duration_ns(),
            cause,
            queued_ns: launch
                .filter(|_| cause == Cause::Host)
                .and_then(|launch| long_queue_ns(launch.time, pause.time)),
            before: activity.work(pause.before).name.clone(),
            after: activity.work(pause.after).name.clone(),
            slow_launch: launch.map(|launch| is_slow(launch.time, pause.time)),
            host: self.calls.state(pause.after, pause.time, cause),
        }
    }
}

/// `launch` began within `gap`.
fn long_queue_ns(launch: Span, gap: Span) -> Option<u64> {
    gap.end_ns.checked_sub(launch.end_ns).filter(|queued_ns| *queued_ns > LONG_QUEUE_NS)
}

fn is_slow(launch: Span, gap: Span) -> bool {
    if launch.end_ns <= gap.start_ns {
        gap.duration_ns() > SHORT_NS
    } else {
        gap.end_ns.saturating_sub(launch.end_ns) > SLOW_START_NS
    }
}

fn keep_longest(pauses: &mut Vec<Pause>, most: usize) {
    pauses.greatest_first(|pause| pause.time.duration_ns());
    pauses.truncate(most);
}

#[derive(Clone, Copy, Default)]
struct GroupTotal {
    count: u64,
    total_ns: u64,
}

impl Gaps {
    pub(super) fn of(context: &Context, gpu: &Gpu, stretches: &[Span], split: &Split) -> Self {
        let unselected = gpu.operations.iter().filter(|operation| !operation.is_selected());
        let unselected = Span::merged(unselected.map(|operation| operation.time).collect());
        let judge = Judge { context, calls: HostCalls::new(&context.activity.host), unselected };
        let most = context.settings.longest;
        let mut gaps = Self::default();
        let mut longest = Vec::new();
        let mut groups = FxHashMap::<[u32; 2], GroupTotal>::default();
        let mut idle_ns = 0;
        for pause in pauses(gpu, stretches) {
            let duration_ns = pause.time.duration_ns();
            gaps.count += 1;
            gaps.short_count += u64::from(duration_ns < SHORT_NS);
            judge.add_idle_time(pause, &mut gaps.idle);
            idle_ns += duration_ns;
            gaps.note_start(QuietStart {
                last_gap: Some(pause.time.since(context.activity.origin_ns)),
                idle: idle_ns as f64 / split.idle_ns as f64,
                operations: pause.operations as f64 / split.operations as f64,
            });
            let works = [pause.before.work, pause.after.work];
            if groups.len() < GROUP_LIMIT || groups.contains_key(&works) {
                let group = groups.entry(works).or_default();
                group.count += 1;
                group.total_ns += duration_ns;
            }
            longest.push(pause);
            if longest.len() / 2 > most {
                keep_longest(&mut longest, most);
            }
        }
        keep_longest(&mut longest, most);
        gaps.longest = longest.into_iter().map(|pause| judge.gap(pause)).collect();
        gaps.groups = longest_groups(context, groups);
        gaps
    }

    fn note_start(&mut self, start: QuietStart) {
        if start.idle - start.operations > self.quiet_start.idle - self.quiet_start.operations {
            self.quiet_start = start;
        }
    }
}

/// Collectives of one name are several works, and are joined here.
fn longest_groups(context: &Context, by_works: FxHashMap<[u32; 2], GroupTotal>) -> Vec<GapGroup> {
    let mut by_names = FxHashMap::<[&Arc<str>; 2], GroupTotal>::default();
    for (works, total) in by_works {
        let sum = by_names.entry(works.map(|work| &context.activity.works[work as usize].name)).or_default();
        sum.count += total.count;
        sum.total_ns += total.total_ns;
    }
    let mut totals: Vec<_> = by_names.into_iter().collect();
    totals.sort_unstable_by_key(|(names, total)| (Reverse(total.total_ns), *names));
    totals.truncate(context.settings.longest);
    let groups = totals.into_iter().map(|([before, after], GroupTotal { count, total_ns })| GapGroup {
        before: before.clone(),
        after: after.clone(),
        count,
        total_ns,
    });
    groups.collect()
}
