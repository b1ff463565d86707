//! Everything that a run holds, in brief.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::{Error, Matcher};

use super::add_agent;
use super::busy::{BusyTimes, GpuUse};
use super::counters::CounterNames;
use super::samples::{self, SampleRanking};
use super::times::{KernelTimes, RunTimes, Times, Timing, sums};
use crate::Run;
use crate::halt::Halt;
use crate::model::{Agent, AgentKind, Kinds, Record, Subject};

/// The GPUs of one model that a run could see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct GpuModel {
    /// Such as `gfx942`.
    pub gfx: String,
    /// Such as `AMD Instinct MI300X`.
    pub product_name: String,
    /// How many.
    pub count: usize,
}

/// What is in a run. Its lists are cut to the longest few; its counts and totals are not.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Overview {
    /// The run's name and its kernels.
    #[serde(flatten)]
    pub times: RunTimes,
    /// The tool that wrote it.
    pub profiler: &'static str,
    /// The files that make it up.
    pub files: Vec<String>,
    /// The GPUs that it could see.
    pub gpu_models: Vec<GpuModel>,
    /// The time in which any kernel or copy ran, if the run used one GPU.
    pub busy_ns: Option<u64>,
    /// From the first one's start to the last one's end, likewise.
    pub span_ns: Option<u64>,
    /// The same for each GPU and process. Empty if dispatches are selected.
    pub gpu_use: Vec<GpuUse>,
    /// How many kernels are selected.
    pub kernel_count: usize,
    /// The names of its counters.
    pub counters: Vec<Arc<str>>,
    /// Those that are zero throughout.
    pub zero_counters: Vec<Arc<str>>,
    /// By direction.
    pub copies: Vec<Timing>,
    /// Over all copies, where the files tell.
    pub copied_bytes: Option<u64>,
    /// Allocations and frees.
    pub memory_operations: u64,
    /// How many API calls.
    pub api_call_count: u64,
    /// By function.
    pub api_calls: Vec<Timing>,
    /// How many events of the kernel driver, such as page migrations.
    pub driver_event_count: u64,
    /// By kind of event.
    pub driver_events: Vec<Timing>,
    /// How many marks and ranges.
    pub marker_count: u64,
    /// By message.
    pub markers: Vec<Timing>,
    /// How many of PyTorch's operators ran.
    pub operator_count: u64,
    /// Its PC samples.
    pub pc_samples: Option<SampleRanking>,
}

#[derive(Default)]
struct Totals {
    agents: Vec<Agent>,
    kernels: KernelTimes,
    busy: BusyTimes,
    counters: CounterNames,
    copies: Times,
    copied_bytes: Option<u64>,
    memory_operations: u64,
    calls: Times,
    driver_events: Times,
    markers: Times,
    marker_count: u64,
    operator_count: u64,
    has_samples: bool,
}

impl Totals {
    fn add(&mut self, record: Record, matcher: &Matcher) -> Result<(), Halt> {
        self.busy.add(&record);
        match record {
            Record::Agent(agent) => add_agent(&mut self.agents, agent)?,
            Record::Dispatch(dispatch) => self.kernels.add(&dispatch, matcher)?,
            Record::Counters(counters) => self.counters.add(&counters)?,
            Record::Copy(copy) => {
                self.copies.add(&copy.direction, copy.time)?;
                self.copied_bytes = self.copied_bytes.into_iter().chain(copy.bytes).reduce(u64::saturating_add);
            }
            Record::Allocation(_) => self.memory_operations += 1,
            Record::Call(event) if event.is_driver_event() => self.driver_events.add(&event.name, event.time)?,
            Record::Call(call) => self.calls.add(&call.name, call.time)?,
            Record::Marker(operator) if operator.is_operator() => self.operator_count += 1,
            Record::Marker(marker) => {
                self.marker_count += 1;
                // Messages may all differ. Those past the limit are counted and not ranked.
                _ = self.markers.add(&marker.name, marker.time);
            }
            Record::Process(_) => {}
            Record::Sample(_) => self.has_samples = true,
            Record::Total(total) => match total.subject {
                Subject::Kernel => self.kernels.add_total(total, matcher)?,
                Subject::Call => self.calls.add_total(total)?,
                Subject::Copy => self.copies.add_total(total)?,
                Subject::Marker => self.markers.add_total(total)?,
                Subject::Other => {}
            },
        }
        Ok(())
    }
}

/// Reads a whole run, and keeps the `top` entries of each list. `matcher` narrows its kernels and samples.
pub fn overview(run: &Run, matcher: &Matcher, top: usize) -> Result<Overview, Error> {
    let mut totals = Totals::default();
    let findings = run.stream(Kinds::all() - Kinds::PROCESS, &mut |_, record| totals.add(record, matcher))?;
    let mut times = totals.kernels.finish(run, matcher, findings);
    let kernel_count = times.kernels.len();
    times.truncate(top);
    let (api_call_count, api_calls) = longest(totals.calls, top);
    let (driver_event_count, driver_events) = longest(totals.driver_events, top);
    let (ranked_markers, markers) = longest(totals.markers, top);
    let gpu_use = match &run.phase {
        _ if matcher.narrows_dispatches() => Vec::new(),
        Some(phase) => phase.activity.gpus.iter().filter_map(GpuUse::of_selected).collect(),
        None => totals.busy.finish(),
    };
    let only_gpu = gpu_use.first().filter(|_| gpu_use.len() == 1);
    Ok(Overview {
        busy_ns: only_gpu.map(|gpu| gpu.busy_ns),
        span_ns: only_gpu.map(|gpu| gpu.span_ns),
        gpu_use,
        kernel_count,
        times,
        profiler: run.profiler(),
        files: run.files().map(|file| file.display().to_string()).collect(),
        gpu_models: gpu_models(totals.agents),
        counters: totals.counters.sorted(|_| true),
        zero_counters: totals.counters.sorted(|is_zero| is_zero),
        copies: totals.copies.finish(),
        copied_bytes: totals.copied_bytes,
        memory_operations: totals.memory_operations,
        api_call_count,
        api_calls,
        driver_event_count,
        driver_events,
        marker_count: totals.marker_count.max(ranked_markers),
        markers,
        operator_count: totals.operator_count,
        pc_samples: if totals.has_samples { samples::rank(run, matcher, top)? } else { None },
    })
}

/// How many calls there are, and the `top` longest entries.
fn longest(times: Times, top: usize) -> (u64, Vec<Timing>) {
    let mut timings = times.finish();
    let (count, _) = sums(&timings);
    timings.truncate(top);
    (count, timings)
}

fn gpu_models(agents: Vec<Agent>) -> Vec<GpuModel> {
    let mut counts = BTreeMap::<_, usize>::new();
    for gpu in agents.into_iter().filter(|agent| agent.kind == AgentKind::Gpu) {
        *counts.entry((gpu.name, gpu.product_name)).or_default() += 1;
    }
    counts.into_iter().map(|((gfx, product_name), count)| GpuModel { gfx, product_name, count }).collect()
}
