//! What shows only beside the neighbouring dispatches of a queue: kernel replay, and times that cannot be true.

use std::collections::VecDeque;
use std::num::NonZeroU64;

use rustc_hash::FxHashSet;
use wavelens_core::DiagnosticKind;
use wavelens_core::words::{counted, duration};

use super::{Shape, Visit};
use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::identify::{Format, Profiler};
use crate::model::{Counter, Dispatch, Record};
use crate::totals::calls::{PassTime, median_ns};

/// How many records are held back, which is enough for the queues of eight GPUs to take turns.
const LENGTH: usize = 64;
/// Fewer are held when they have more counter values than this.
const VALUE_LIMIT: usize = 16 << 10;
/// The most passes of one dispatch.
const PASS_LIMIT: u32 = 256;
/// A queue runs a stream's kernels one at a time, so a time that holds this many others from start to end is wrong.
const OVERTAKERS: usize = 4;
/// Times are converted from the GPU's clock one by one, and healthy runs have neighbours out of order by 0.4 ms.
const JITTER_NS: u64 = 10_000_000;

/// What is known of a record besides its content.
#[derive(Debug)]
struct Entry {
    row: u64,
    /// How many records of the file it stands for.
    passes: u32,
    /// Of counters from several passes, the time of each.
    pass_times: Vec<PassTime>,
    /// Whether the next dispatch of its queue started long before its end.
    is_overlapped: bool,
}

/// The latest dispatches and counters of a file, in its order.
#[derive(Debug)]
pub(super) struct Window {
    format: Format,
    /// Dispatches or their counters. They are large, so they are kept apart from their entries and changed in place.
    records: VecDeque<Record>,
    entries: VecDeque<Entry>,
    values: usize,
    /// The row of the first record that repeated a dispatch.
    first_repeat: Option<u64>,
    /// A wide table gives a row as two records, of which one is reported.
    last_reported: Option<u64>,
}

impl Window {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            records: VecDeque::new(),
            entries: VecDeque::new(),
            values: 0,
            first_repeat: None,
            last_reported: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.entries.len() > LENGTH || (self.values > VALUE_LIMIT && self.entries.len() > 1)
    }

    #[inline]
    pub fn push(&mut self, row: u64, mut record: Record, findings: &mut FileDiagnostics) {
        if let Some(at) = self.records.iter().rposition(|held| share_queue(held, &record)) {
            if self.is_another_pass(at, &record) {
                self.first_repeat.get_or_insert(row);
                self.values += add_pass(&mut self.entries[at], &mut self.records[at], &mut record);
                return;
            }
            if let Some(before) = self.records[at].time()
                && record.time().is_some_and(|time| before.end_ns.saturating_sub(time.start_ns) > JITTER_NS)
            {
                self.entries[at].is_overlapped = true;
                if is_overtaken(&record, self.records.iter().rev()) {
                    leave_time_out(row, &mut record, &mut self.last_reported, findings);
                }
            }
        }
        self.values += values(&record).len();
        self.records.push_back(record);
        self.entries.push_back(Entry { row, passes: 1, pass_times: Vec::new(), is_overlapped: false });
    }

    /// Passes on the oldest record, after `finish` has had it.
    #[inline]
    pub fn release(
        &mut self,
        findings: &mut FileDiagnostics,
        finish: impl FnOnce(&mut Record),
        visit: &mut Visit,
    ) -> Result<(), Halt> {
        let Some(Entry { row, is_overlapped, pass_times, .. }) = self.entries.pop_front() else { return Ok(()) };
        if is_overlapped && is_overtaken(&self.records[0], self.records.iter().skip(1)) {
            leave_time_out(row, &mut self.records[0], &mut self.last_reported, findings);
        }
        let record = &mut self.records[0];
        self.values -= values(record).len();
        if !pass_times.is_empty()
            && let Some(dispatch) = record.dispatch_mut()
        {
            dispatch.median_ns = median_ns(pass_times).and_then(|median| NonZeroU64::new(median as u64));
        }
        finish(record);
        match self.records.pop_front() {
            Some(record) => visit(row, record),
            None => Ok(()),
        }
    }

    /// rocprofv3's kernel replay runs a dispatch once for each pass before the next, under one id.
    /// rocprofiler-compute may sort the passes of its long table into the same order.
    #[inline]
    fn is_another_pass(&self, at: usize, record: &Record) -> bool {
        let Some(first) = self.records[at].dispatch() else { return false };
        let Some(later) = record.dispatch() else { return false };
        first.id == later.id
            && first.id.is_some()
            && first.time != later.time
            && first.kernel == later.kernel
            && self.entries[at].passes < PASS_LIMIT
            && (self.format.profiler() == Profiler::V3 || matches!(self.format, Format::Csv(Shape::LongCounters, _)))
    }

    pub fn report_replay(&self, findings: &mut FileDiagnostics) {
        if self.first_repeat.is_some() && self.format.profiler() == Profiler::V3 {
            let message = "kernel replay recorded dispatches once for each pass, from here on; each counts once, with \
                           its time and each counter from the first pass that has it";
            findings.add(DiagnosticKind::KernelReplay, self.first_repeat, || message.into());
        }
    }
}

#[cold]
fn leave_time_out(row: u64, record: &mut Record, last_reported: &mut Option<u64>, findings: &mut FileDiagnostics) {
    let Some(time) = record.dispatch_mut().and_then(|dispatch| dispatch.time.take()) else { return };
    if last_reported.replace(row) == Some(row) {
        return;
    }
    findings.add(DiagnosticKind::ImpossibleTime, row, || {
        let others = counted(OVERTAKERS, "other kernel");
        let length = duration(time.duration_ns() as f64);
        format!(
            "at least {others} of its queue ran from start to end within its {length}, though a queue runs one \
                 at a time; its time is left out"
        )
    });
}

#[inline]
fn values(record: &Record) -> &[Counter] {
    match record {
        Record::Counters(counters) => &counters.values,
        _ => &[],
    }
}

/// Whether they are records of one kind that one thread sent to one stream and queue, as far as the file tells.
#[inline]
fn share_queue(one: &Record, other: &Record) -> bool {
    match (one, other) {
        (Record::Dispatch(one), Record::Dispatch(other)) => is_same_queue(one, other),
        (Record::Counters(one), Record::Counters(other)) => is_same_queue(&one.dispatch, &other.dispatch),
        _ => false,
    }
}

#[inline]
fn is_same_queue(one: &Dispatch, other: &Dispatch) -> bool {
    one.thread == other.thread
        && one.queue == other.queue
        && one.stream == other.stream
        && one.agent == other.agent
        && one.process == other.process
        && one.section == other.section
}

/// Adds the counters that the dispatch does not have yet, and returns how many those are.
fn add_pass(entry: &mut Entry, held: &mut Record, record: &mut Record) -> usize {
    entry.passes += 1;
    let Record::Counters(first) = held else { return 0 };
    let Record::Counters(later) = record else { return 0 };
    if entry.pass_times.is_empty() {
        entry.pass_times.push(PassTime::of(first));
    }
    entry.pass_times.push(PassTime::of(later));
    let known: FxHashSet<_> = first.values.iter().map(|counter| (&counter.name, counter.instance)).collect();
    later.values.retain(|counter| !known.contains(&(&counter.name, counter.instance)));
    let added = later.values.len();
    first.values.append(&mut later.values);
    added
}

/// Whether too many of its nearest neighbours on its queue ran within its time.
fn is_overtaken<'a>(record: &Record, neighbours: impl Iterator<Item = &'a Record>) -> bool {
    let Some(dispatch) = record.dispatch().filter(|dispatch| dispatch.queue.is_some()) else { return false };
    let nearest = neighbours.filter(|neighbour| share_queue(neighbour, record)).take(2 * OVERTAKERS);
    let nearest = nearest.filter_map(Record::dispatch);
    let mut within: Vec<_> = nearest.filter(|other| holds(dispatch, other)).map(|other| other.time).collect();
    // A table that was sorted by counter may give one dispatch several times.
    within.dedup();
    within.len() >= OVERTAKERS
}

/// Whether `inner` ran within the time of `outer`, and far from the end at which it should have run.
fn holds(outer: &Dispatch, inner: &Dispatch) -> bool {
    let Some((long, short)) = outer.time.zip(inner.time) else { return false };
    if short.start_ns <= long.start_ns || long.end_ns <= short.end_ns {
        return false;
    }
    let error_ns = if inner.id < outer.id { short.start_ns - long.start_ns } else { long.end_ns - short.end_ns };
    error_ns > JITTER_NS
}
