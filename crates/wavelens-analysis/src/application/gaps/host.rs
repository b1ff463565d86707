//! What the host was doing during a gap.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::{Event, Events, Host, Moment, Operation, Span};

use super::Cause;

/// How the GPU's queue came to be empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum QueueState {
    /// The host waited for it to empty, in a synchronising call or a blocking copy.
    Drained,
    /// The host did not launch fast enough.
    Starved,
}

/// What a thread was doing during a gap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HostState {
    /// Whether its calls were traced. If so, and it was in none, it was in the application's own code.
    pub calls_traced: bool,
    /// The API call that covers the most of the gap, if that is a quarter of it.
    pub call: Option<Arc<str>>,
    /// The innermost of PyTorch's operators that covers over half of the gap.
    pub operator: Option<Arc<str>>,
    /// The innermost range that does.
    pub range: Option<Arc<str>>,
    /// Only of a gap that the host caused.
    pub queue: Option<QueueState>,
    /// The call that drained the queue.
    pub drained_by: Option<Arc<str>>,
}

/// What a function means for the GPU's queue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::application) enum CallKind {
    Synchronise,
    BlockingCopy,
    AsynchronousCopy,
    Other,
}

impl CallKind {
    pub fn of(function: &str) -> Self {
        match function {
            _ if function.contains("Synchronize") => Self::Synchronise,
            _ if !function.contains("Memcpy") || function.contains("Graph") => Self::Other,
            _ if function.contains("Async") => Self::AsynchronousCopy,
            _ => Self::BlockingCopy,
        }
    }

    pub fn is_copy(self) -> bool {
        matches!(self, Self::BlockingCopy | Self::AsynchronousCopy)
    }

    pub fn is_synchronise(self) -> bool {
        self == Self::Synchronise
    }
}

/// The host's calls, each with its kind.
pub(super) struct HostCalls<'a> {
    host: &'a Host,
    /// By name.
    kinds: Vec<CallKind>,
}

impl<'a> HostCalls<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { host, kinds: host.names.iter().map(|name| CallKind::of(name)).collect() }
    }

    fn kind(&self, call: &Event) -> CallKind {
        self.kinds[call.name as usize]
    }

    /// How much of a gap a thread spent in some kind of call.
    pub fn time_in(&self, is_counted: fn(CallKind) -> bool, thread: u32, gap: Span) -> u64 {
        let counted = self.host.calls.during(thread, gap).filter(|call| is_counted(self.kind(call)));
        counted.map(|call| call.time.overlap_ns(gap)).fold(0, u64::saturating_add).min(gap.duration_ns())
    }

    /// `None` if nothing is known of the thread that launched `next`.
    pub fn state(&self, next: &Operation, gap: Span, cause: Cause) -> Option<HostState> {
        let host = self.host;
        let thread = host.launch_moment(next.launcher, Some(next.time))?.thread;
        let launch = host.launch(next.launcher);
        let hosts_launch = launch.filter(|_| cause == Cause::Host);
        let drained_by = hosts_launch.and_then(|launch| self.draining_call(launch, gap));
        let queue = if drained_by.is_some() { QueueState::Drained } else { QueueState::Starved };
        let state = HostState {
            calls_traced: launch.is_some(),
            call: self.covering_call(thread, gap).map(|call| host.name(call).clone()),
            operator: self.covering_range(&host.operators, thread, gap),
            range: self.covering_range(&host.ranges, thread, gap),
            queue: hosts_launch.map(|_| queue),
            drained_by: drained_by.map(|call| host.name(call).clone()),
        };
        (state.calls_traced || state.range.is_some()).then_some(state)
    }

    /// Of calls that cover the gap alike, the outermost is the one that the program made.
    fn covering_call(&self, thread: u32, gap: Span) -> Option<&'a Event> {
        let calls = self.host.calls.during(thread, gap);
        let longest = calls.max_by_key(|call| [call.time.overlap_ns(gap), call.time.duration_ns()]);
        longest.filter(|call| call.time.overlap_ns(gap) >= gap.duration_ns().div_ceil(4))
    }

    /// A range that covers over half of the gap is open in its middle.
    fn covering_range(&self, ranges: &Events, thread: u32, gap: Span) -> Option<Arc<str>> {
        let middle = Moment { thread, at_ns: gap.start_ns.midpoint(gap.end_ns) };
        let open = self.host.open_at(ranges, middle).map(|place| &ranges[place]);
        let covering = open.filter(|range| range.time.overlap_ns(gap) > gap.duration_ns() / 2);
        let innermost = covering.min_by_key(|range| (range.time.duration_ns(), Reverse(range.time.start_ns)))?;
        Some(self.host.name(innermost).clone())
    }

    /// A call that was waiting when the gap began, and returned before the next launch.
    fn draining_call(&self, launch: &Event, gap: Span) -> Option<&'a Event> {
        let calls = &self.host.calls;
        let mut open = calls.around(launch.thread, gap.start_ns.saturating_sub(1)).map(|place| &calls[place]);
        open.find(|call| {
            matches!(self.kind(call), CallKind::Synchronise | CallKind::BlockingCopy)
                && call.time.end_ns <= launch.time.start_ns
        })
    }
}
