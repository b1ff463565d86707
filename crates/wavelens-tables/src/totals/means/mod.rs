//! The counters and the time of a kernel's mean call, or of each call, with the passes joined.
//!
//! A quotient of two such means is the sum of its numerators over the sum of its denominators.

mod sums;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, Error, Matcher, Selection};
use wavelens_gpu::{CounterUnit, StatedDevice};

use self::sums::{Sums, longest_first};
use super::calls::{Calls, Launch, RecordPlace, Sighting, time_of_call};
use super::cell::Cell;
use super::counters::Picker;
use super::launches::Launches;
use super::{Interner, within_limit};
use crate::Run;
use crate::halt::Halt;
use crate::machine::Gpus;
use crate::model::{AgentId, Counters, Dispatch, Kinds, Record, Span};
use crate::workload::is_merged_passes;

/// Past this many records, calls are no longer told apart, and a kernel's time is that of one pass.
const RECORD_LIMIT: usize = 1 << 21;
/// The most values that are held for single calls.
const VALUE_LIMIT: usize = 10_000_000;

/// Each accumulated level of a latency, its divisor, and the name for the copy of that in the level's own pass.
const DIVISORS: [[&str; 3]; 4] = [
    ["SQ_INST_LEVEL_LDS_ACCUM", "SQ_INSTS_LDS", "SQ_INSTS_LDS_BESIDE_ACCUM"],
    ["SQ_INST_LEVEL_VMEM_ACCUM", "SQ_INSTS_VMEM", "SQ_INSTS_VMEM_BESIDE_ACCUM"],
    ["SQ_INST_LEVEL_SMEM_ACCUM", "SQ_INSTS_SMEM", "SQ_INSTS_SMEM_BESIDE_ACCUM"],
    ["SQ_IFETCH_LEVEL_ACCUM", "SQ_IFETCH", "SQ_IFETCH_BESIDE_ACCUM"],
];

/// What to ask of [`counter_means`].
#[derive(Clone, Copy)]
pub struct MeansRequest<'a> {
    /// A row for each call instead of each kernel.
    pub per_dispatch: bool,
    /// Whether the values of the counter with this name are needed.
    pub is_wanted: &'a (dyn Fn(&str) -> bool + Sync),
}

/// One call, or the mean of a kernel's calls.
#[derive(Debug, Clone, PartialEq)]
pub struct CallMeans {
    /// As the file spells it.
    pub kernel: Arc<str>,
    /// Of one call, its dispatch id in the first pass.
    pub id: Option<u64>,
    /// Of one call, where it ran.
    pub agent: Option<AgentId>,
    /// How many calls it is the mean of.
    pub calls: u64,
    /// The time of a call.
    pub time_ns: Option<f64>,
    /// The wanted counters, added over their instances. A percentage is weighted by time.
    pub values: Vec<(Arc<str>, f64)>,
}

/// The calls that ran on GPUs of one model.
#[derive(Debug, Clone, PartialEq)]
pub struct GpuMeans {
    /// What the run's agents say of it, which may be nothing.
    pub device: StatedDevice,
    /// Every counter that they have, wanted or not, sorted.
    pub counters: Vec<Arc<str>>,
    /// Those that are zero throughout.
    pub zero_counters: Vec<Arc<str>>,
    /// Kernels with the longest-running first, or calls in the order of their ids.
    pub rows: Vec<CallMeans>,
}

/// What [`counter_means`] gives.
#[derive(Debug, Clone, PartialEq)]
pub struct RunMeans {
    /// None if no selected dispatch has counters.
    pub gpus: Vec<GpuMeans>,
    /// Rows that were left out or repaired.
    pub findings: Vec<Diagnostic>,
}

/// The means of the selected dispatches of a run. A counter that is in several passes is taken from the first.
pub fn counter_means(run: &Run, matcher: &Matcher, request: MeansRequest<'_>) -> Result<RunMeans, Error> {
    // The side files of a merged table are passes that its own time already covers.
    let is_merged = run.files().next().is_some_and(is_merged_passes);
    let mut gpus = Gpus::new(run);
    let mut tallies: Vec<Tally> = Vec::new();
    let mut filter = matcher.record_filter();
    let mut findings = run.stream(Kinds::COUNTERS, &mut |row, record| {
        let Record::Counters(counters) = record else { return Ok(()) };
        if !filter.takes(counters.dispatch.id, &counters.dispatch.kernel) {
            return Ok(());
        }
        let model = gpus.model_of(counters.dispatch.agent)?;
        if model == tallies.len() {
            tallies.push(Tally::default());
        }
        let weight = if is_merged && counters.pass > 1 { 0 } else { counters.values.len() };
        tallies[model].add(request, RecordPlace { pass: counters.pass, row, weight }, counters)
    })?;
    let mut means = Vec::new();
    for (mut tally, device) in tallies.into_iter().zip(gpus.into_models()) {
        tally.take_times_from_trace(run)?;
        findings.extend(tally.launches.uneven_passes(run, &tally.kernels));
        means.push(tally.finish(device, request.per_dispatch));
    }
    Ok(RunMeans { gpus: means, findings })
}

/// What is known of a counter that has been seen.
#[derive(Debug, Clone, Copy)]
struct Column {
    is_wanted: bool,
    is_zero: bool,
    /// For an accumulated level, its row of [`DIVISORS`].
    divisor: Option<usize>,
}

/// The sums of a kernel's counter over the calls that its [`Cell`] takes: those of the first pass that has it.
#[derive(Debug)]
struct TimedCell {
    cell: Cell,
    sums: Sums,
}

impl TimedCell {
    #[inline]
    fn add(&mut self, pass: usize, dispatch: &Dispatch, value: f64) {
        self.cell.add(pass, dispatch, value);
        if self.cell.is_open() {
            self.sums.add(value, dispatch.time.map(|time| time.duration_ns() as f64), 1);
        }
    }
}

#[derive(Debug, Default)]
struct Tally {
    kernels: Interner,
    picker: Picker,
    /// By the counter's number.
    columns: Vec<Column>,
    /// The wanted values of the latest record.
    wanted: Vec<(u32, f64)>,
    launches: Launches,
    calls: Calls,
    has_too_many_records: bool,
    /// For kernels: by the numbers of the kernel and the counter.
    cells: FxHashMap<(u32, u32), TimedCell>,
    /// For single calls: the wanted values of each record.
    records: Vec<StoredRecord>,
    stored_values: usize,
}

#[derive(Debug)]
struct StoredRecord {
    id: Option<u64>,
    values: Vec<(u32, f64)>,
}

impl Tally {
    fn add(&mut self, request: MeansRequest<'_>, place: RecordPlace, counters: Counters) -> Result<(), Halt> {
        let Counters { pass, dispatch, values } = counters;
        let kernel = self.kernels.index(&dispatch.kernel)?;
        self.launches.add(pass, kernel, &dispatch);
        self.wanted.clear();
        self.wanted.extend_from_slice(self.picker.pick(&Selection::default(), values)?);
        self.keep_wanted(request)?;
        if request.per_dispatch {
            self.calls.add(Launch::of(kernel, &dispatch), &dispatch, place)?;
            return self.store(dispatch.id);
        }
        if self.calls.records() == RECORD_LIMIT {
            self.calls = Calls::default();
            self.has_too_many_records = true;
        }
        if !self.has_too_many_records {
            self.calls.add(Launch::of(kernel, &dispatch), &dispatch, place)?;
        }
        for &(counter, value) in &self.wanted {
            let entry = self.cells.entry((kernel, counter));
            let cell =
                entry.or_insert_with(|| TimedCell { cell: Cell::new(0, pass, &dispatch), sums: Sums::default() });
            cell.add(pass, &dispatch, value);
        }
        within_limit(self.cells.len(), "kernels times counters, which selecting a kernel narrows")
    }

    /// Adds to the latest record the copies of its levels' divisors, and drops what is not wanted.
    fn keep_wanted(&mut self, request: MeansRequest<'_>) -> Result<(), Halt> {
        self.add_columns(request);
        for at in 0..self.wanted.len() {
            let Some(row) = self.columns[self.wanted[at].0 as usize].divisor else { continue };
            let [_, divisor, copy] = DIVISORS[row];
            let divisor = self.picker.names.find(divisor);
            if let Some(&(_, value)) = self.wanted.iter().find(|(counter, _)| Some(*counter) == divisor) {
                self.wanted.push((self.picker.names.index(&copy.into())?, value));
                self.add_columns(request);
            }
        }
        for &(counter, value) in &self.wanted {
            self.columns[counter as usize].is_zero &= value == 0.0;
        }
        self.wanted.retain(|(counter, _)| self.columns[*counter as usize].is_wanted);
        Ok(())
    }

    fn add_columns(&mut self, request: MeansRequest<'_>) {
        while let Some(name) = self.picker.names.names.get_index(self.columns.len()) {
            let divisor = DIVISORS.iter().position(|row| row[0] == &**name);
            self.columns.push(Column { is_wanted: (request.is_wanted)(name), is_zero: true, divisor });
        }
    }

    fn store(&mut self, id: Option<u64>) -> Result<(), Halt> {
        self.records.push(StoredRecord { id, values: self.wanted.clone() });
        self.stored_values += self.wanted.len();
        if self.stored_values > VALUE_LIMIT {
            return Err(Halt::past_limit("counter values, which selecting a kernel narrows", VALUE_LIMIT));
        }
        within_limit(self.records.len(), "dispatches, which selecting a kernel narrows")
    }

    /// Before ROCm 6.3 a table of counters has no times, but the kernel trace beside it has.
    fn take_times_from_trace(&mut self, run: &Run) -> Result<(), Error> {
        if self.calls.has_times() || self.has_too_many_records {
            return Ok(());
        }
        let mut durations_ns = self.calls.untimed();
        run.stream(Kinds::DISPATCH, &mut |_, record| {
            if let Record::Dispatch(dispatch) = record
                && let Some(kernel) = self.kernels.find(&dispatch.kernel)
                && let Some(id) = dispatch.id
                && let Some(duration_ns) = durations_ns.get_mut(&(Launch::of(kernel, &dispatch), id))
            {
                *duration_ns = dispatch.time.map_or(0, Span::duration_ns);
            }
            Ok(())
        })?;
        self.calls.set_times(&durations_ns);
        Ok(())
    }

    fn finish(mut self, device: StatedDevice, per_dispatch: bool) -> GpuMeans {
        let calls = std::mem::take(&mut self.calls);
        let rows = if per_dispatch { self.call_rows(calls) } else { self.kernel_rows(calls) };
        let mut counters = Vec::new();
        let mut zero_counters = Vec::new();
        for (name, column) in self.picker.names.names.iter().zip(&self.columns) {
            if DIVISORS.iter().any(|row| row[2] == &**name) {
                continue;
            }
            counters.push(Arc::clone(name));
            if column.is_zero {
                zero_counters.push(Arc::clone(name));
            }
        }
        counters.sort_unstable();
        zero_counters.sort_unstable();
        GpuMeans { device, counters, zero_counters, rows }
    }

    fn call_rows(&self, calls: Calls) -> Vec<CallMeans> {
        let mut rows = Vec::new();
        calls.visit(|launch, call| rows.push((call[0].record, self.call_row(launch, call))));
        rows.sort_by_key(|(record, row)| (row.id, *record));
        rows.into_iter().map(|(_, row)| row).collect()
    }

    fn call_row(&self, launch: Launch, call: &[Sighting]) -> CallMeans {
        let records = call.iter().map(|sighting| &self.records[sighting.record as usize]);
        let mut values: Vec<(u32, f64)> = records.flat_map(|record| record.values.iter().copied()).collect();
        // The sort is stable, so of a counter that is in several passes the first value stays.
        values.sort_by_key(|(counter, _)| *counter);
        values.dedup_by_key(|(counter, _)| *counter);
        CallMeans {
            kernel: self.kernels.name(launch.kernel),
            id: self.records[call[0].record as usize].id,
            agent: launch.agent,
            calls: 1,
            time_ns: time_of_call(call),
            values: values.into_iter().map(|(counter, value)| (self.picker.names.name(counter), value)).collect(),
        }
    }

    fn kernel_rows(&self, calls: Calls) -> Vec<CallMeans> {
        let mut times = vec![Sums::default(); self.kernels.names.len()];
        calls.visit(|launch, call| times[launch.kernel as usize].add(0.0, time_of_call(call), 1));
        let mut cells: Vec<(&(u32, u32), &TimedCell)> = self.cells.iter().collect();
        cells.sort_unstable_by_key(|(key, _)| **key);
        for &(&(kernel, _), cell) in &cells {
            let time = &mut times[kernel as usize];
            if self.has_too_many_records && cell.sums.calls > time.calls {
                *time = cell.sums;
            }
        }
        let kernels = self.kernels.names.iter().zip(&times);
        let mut rows: Vec<CallMeans> = kernels.map(|(kernel, times)| CallMeans::of_kernel(kernel, times)).collect();
        let units: Vec<_> = self.picker.names.names.iter().map(|name| CounterUnit::of(name)).collect();
        for (&(kernel, counter), cell) in cells {
            let row = &mut rows[kernel as usize];
            let mean = cell.sums.mean(units[counter as usize], row);
            row.values.push((self.picker.names.name(counter), mean));
        }
        longest_first(rows)
    }
}
