//! Reading the records of one pass into an activity.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use wavelens_core::activity::{
    Activity, Coverage, Gpu, Host, HostBuilder, HostRecord, Launcher, Operation, Role, ThreadId, Work,
};
use wavelens_core::{DiagnosticKind, Error};

use super::RunActivity;
use super::gpus::{ByGpu, Place};
use crate::Run;
use crate::halt::Halt;
use crate::identify::Format;
use crate::model::{Call, Dispatch, Kinds, MemoryCopy, Process, Record, Span};
use crate::stream::stream;
use crate::totals::{Interner, within_limit};

/// The most operations, calls and ranges of one run. Each takes 32 to 44 bytes.
const RECORD_LIMIT: usize = 100_000_000;

const KINDS: Kinds = Kinds::DISPATCH
    .union(Kinds::COPY)
    .union(Kinds::CALL)
    .union(Kinds::MARKER)
    .union(Kinds::COUNTERS)
    .union(Kinds::PROCESS);

/// The activity of the first pass that has dispatches.
pub(super) fn load(run: &Run) -> Result<RunActivity, Error> {
    let mut loaded = load_pass(run, 0)?;
    for pass in 1..run.passes.len() {
        if !loaded.activity.works.is_empty() {
            break;
        }
        loaded = load_pass(run, pass)?;
    }
    Ok(loaded)
}

fn load_pass(run: &Run, pass: usize) -> Result<RunActivity, Error> {
    let passes = &run.passes[pass..=pass];
    let mut loader = Loader::default();
    let findings = stream(passes, KINDS, &mut |_, record| loader.add(record))?;
    let is_pytorch = passes[0].files.iter().any(|file| file.format == Format::Pytorch);
    loader.coverage.has_copies |= is_pytorch;
    loader.coverage.starts_late = is_pytorch;
    loader.coverage.is_cut = findings.iter().any(|found| found.kind == DiagnosticKind::CutTable);
    let activity = loader.finish().map_err(|error| error.at(run.name()))?;
    Ok(RunActivity { activity, findings, phase_findings: Vec::new(), pass })
}

/// An operation whose launch may be yet to come. It is the size of an [`Operation`], which then takes its memory.
#[derive(Debug)]
struct PendingOperation {
    time: Span,
    /// 0 if it has none.
    correlation: u64,
    work: u32,
    thread: u32,
}

/// The dispatch ids of one process, which count up by one.
#[derive(Debug)]
struct IdSequence {
    first: u64,
    last: u64,
    count: u64,
}

#[derive(Debug, Default)]
struct Loader {
    operations: ByGpu<PendingOperation>,
    kernel_names: Interner,
    works: IndexSet<Work, FxBuildHasher>,
    host: HostBuilder,
    host_names: Interner,
    sequences: FxHashMap<(Option<u64>, u32), IdSequence>,
    process: Option<Process>,
    coverage: Coverage,
    records: usize,
}

impl Loader {
    fn add(&mut self, record: Record) -> Result<(), Halt> {
        match record {
            Record::Dispatch(dispatch) => self.add_dispatch(&dispatch)?,
            Record::Copy(copy) => self.add_copy(&copy)?,
            Record::Call(call) if !call.is_driver_event() => self.add_event(Role::Call, &call)?,
            Record::Marker(operator) if operator.is_operator() => self.add_event(Role::Operator, &operator)?,
            Record::Marker(marker) if is_range(&marker) => self.add_event(Role::Range, &marker)?,
            Record::Counters(counters) => self.coverage.has_counters |= !counters.values.is_empty(),
            Record::Process(process) => self.add_process(process),
            _ => {}
        }
        if self.records > RECORD_LIMIT {
            return Err(Halt::past_limit("operations, calls and ranges", RECORD_LIMIT));
        }
        Ok(())
    }

    /// Of several processes in a file, only what they have in common is kept.
    fn add_process(&mut self, process: Process) {
        self.process = Some(match self.process.take() {
            Some(first) => {
                Process { host: first.host.filter(|host| process.host.as_ref() == Some(host)), ..Process::default() }
            }
            None => process,
        });
    }

    fn add_dispatch(&mut self, dispatch: &Dispatch) -> Result<(), Halt> {
        if let Some(id) = dispatch.id {
            let first = IdSequence { first: id, last: id, count: 0 };
            let sequence = self.sequences.entry((dispatch.process, dispatch.section)).or_insert(first);
            sequence.first = sequence.first.min(id);
            sequence.last = sequence.last.max(id);
            sequence.count += 1;
            within_limit(self.sequences.len(), "processes")?;
        }
        let work = Work { name: dispatch.kernel.clone(), is_copy: false, collective: dispatch.collective.clone() };
        match self.operation(work, dispatch_thread(dispatch), dispatch.time, dispatch.correlation)? {
            Some(operation) => self.operations.add_kernel(dispatch, operation),
            None => Ok(()),
        }
    }

    fn add_copy(&mut self, copy: &MemoryCopy) -> Result<(), Halt> {
        self.coverage.has_copies = true;
        let work = Work { name: copy.direction.clone(), is_copy: true, collective: None };
        match self.operation(work, copy_thread(copy), copy.time, copy.correlation)? {
            Some(operation) => self.operations.add_copy(copy, operation),
            None => Ok(()),
        }
    }

    /// `None` for one without a time.
    fn operation(
        &mut self,
        work: Work,
        thread: ThreadId,
        time: Option<Span>,
        correlation: Option<u64>,
    ) -> Result<Option<PendingOperation>, Halt> {
        let work = self.number(work)?;
        let thread = self.host.thread(thread)?;
        let Some(time) = time else {
            self.coverage.unplaced += 1;
            return Ok(None);
        };
        self.records += 1;
        Ok(Some(PendingOperation { time, correlation: correlation.unwrap_or(0), work, thread }))
    }

    fn number(&mut self, work: Work) -> Result<u32, Halt> {
        if let Some(known) = self.works.get_index_of(&work) {
            return Ok(known as u32);
        }
        within_limit(self.works.len(), "distinct kernels")?;
        let name = self.kernel_names.index(&work.name)?;
        Ok(self.works.insert_full(Work { name: self.kernel_names.name(name), ..work }).0 as u32)
    }

    fn add_event(&mut self, role: Role, call: &Call) -> Result<(), Halt> {
        let Some(time) = call.time else { return Ok(()) };
        let name = self.host_names.index(&call.name)?;
        // rocprof v1 numbers its HSA calls and its ranges apart from what kernels carry.
        let has_launch_id =
            if role == Role::Call { &*call.domain != "HSA_API" } else { call.domain.starts_with("MARKER_CORE") };
        let correlation = call.correlation.filter(|_| has_launch_id);
        self.records += 1;
        Ok(self.host.add(HostRecord { role, name, thread: call_thread(call), time, correlation })?)
    }

    fn finish(self) -> Result<Activity, Error> {
        let mut host = self.host.finish(self.host_names.names.into_iter().collect())?;
        let mut coverage = self.coverage;
        let (by_place, unplaced) = self.operations.finish();
        coverage.unplaced += unplaced;
        for sequence in self.sequences.values() {
            let missing = (sequence.last - sequence.first).saturating_sub(sequence.count - 1);
            coverage.missing = coverage.missing.saturating_add(missing);
        }
        let places: Vec<Place> = by_place.keys().copied().collect();
        let gpus: Vec<Gpu> =
            by_place.into_iter().map(|(place, pending)| gpu(place, &places, with_launchers(pending, &host))).collect();
        let mut operations = gpus.iter().flat_map(|gpu| &gpu.operations);
        host.has_launches = operations.any(|operation| host.launch(operation.launcher).is_some());
        let origin_ns = gpus.iter().filter_map(|gpu| Some(gpu.operations.first()?.time.start_ns)).min().unwrap_or(0);
        let works = self.works.into_iter().collect();
        Ok(Activity { gpus, works, host, origin_ns, process: self.process.unwrap_or_default(), coverage, phase: None })
    }
}

fn with_launchers(mut pending: Vec<PendingOperation>, host: &Host) -> Vec<Operation> {
    pending.sort_unstable_by_key(|operation| [operation.time.start_ns, operation.correlation, operation.time.end_ns]);
    let operations = pending.into_iter().map(|PendingOperation { time, correlation, work, thread }| {
        Operation::new(time, work, host.launcher(thread, Some(correlation)))
    });
    operations.collect()
}

fn gpu(place: Place, all: &[Place], operations: Vec<Operation>) -> Gpu {
    let agent = place.agent.map(|agent| Arc::from(agent.to_string()));
    Gpu { label: place.label(all.iter().copied()), agent, process: place.process, section: place.section, operations }
}

/// A mark has no length, and ROCTx's other functions are listed among the markers.
fn is_range(marker: &Call) -> bool {
    let is_function = ["MARKER_CONTROL", "MARKER_NAME"].iter().any(|domain| marker.domain.starts_with(domain));
    !is_function && marker.time.is_some_and(|time| time.duration_ns() > 0)
}

fn dispatch_thread(dispatch: &Dispatch) -> ThreadId {
    ThreadId { process: dispatch.process, section: dispatch.section, thread: dispatch.thread.filter(|id| *id != 0) }
}

pub(super) fn copy_thread(copy: &MemoryCopy) -> ThreadId {
    ThreadId { process: copy.process, section: copy.section, thread: None }
}

/// A range that was started and stopped may have thread 0. A step of PyTorch's is on the main thread, and takes in the
/// backward pass, which has its own.
pub(super) fn call_thread(call: &Call) -> ThreadId {
    let thread = call.thread.filter(|id| *id != 0 && !call.name.starts_with("ProfilerStep#"));
    ThreadId { process: call.process, section: call.section, thread }
}

/// What launched a dispatch of the pass that `host` is from.
pub(crate) fn dispatch_launcher(host: &Host, dispatch: &Dispatch) -> Option<Launcher> {
    Some(host.launcher(host.thread(dispatch_thread(dispatch))?, dispatch.correlation))
}
