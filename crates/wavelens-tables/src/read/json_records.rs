//! The elements of `results.json` into records, with names in place of their handles and numbers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::DiagnosticKind;

use super::json_entries::*;
use super::{span, words};
use crate::model::*;

/// The lists that records refer to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Names {
    Agents,
    Counters,
    Kernels,
    Operations,
    Markers,
    Renamed,
    Instructions,
    Comments,
}

/// The lists of records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Dispatches,
    Counters,
    Copies,
    Allocations,
    Calls,
    Markers,
    Samples,
}

impl List {
    pub fn called(key: &str) -> Option<Self> {
        Some(match key {
            "kernel_dispatch" => Self::Dispatches,
            "counter_collection" => Self::Counters,
            "memory_copy" => Self::Copies,
            "memory_allocation" | "scratch_memory" => Self::Allocations,
            "marker_api" => Self::Markers,
            _ if key.ends_with("_api") => Self::Calls,
            _ if key.starts_with("pc_sample_") => Self::Samples,
            _ => return None,
        })
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Dispatches => Kind::Dispatch,
            Self::Counters => Kind::Counters,
            Self::Copies => Kind::Copy,
            Self::Allocations => Kind::Allocation,
            Self::Calls => Kind::Call,
            Self::Markers => Kind::Marker,
            Self::Samples => Kind::Sample,
        }
    }
}

/// A record that refers to something its file does not list.
#[derive(Debug, thiserror::Error)]
#[error("this record names {0} {1}, which the file does not list; it is left out")]
pub(super) struct UnknownReference(&'static str, u64);

/// What is known of one process.
#[derive(Debug, Default)]
pub(super) struct Process {
    pub id: Option<u64>,
    /// About how many bytes its names take.
    pub held: usize,
    /// What was left out of the last record.
    pub notes: Vec<(DiagnosticKind, String)>,
    agents: FxHashMap<u64, AgentId>,
    agents_by_kind: FxHashMap<AgentKind, u64>,
    counters: FxHashMap<u64, Arc<str>>,
    kernels: FxHashMap<u64, KernelEntry>,
    operations: Vec<OperationsEntry>,
    markers: FxHashMap<u64, Arc<str>>,
    renamed: FxHashMap<u64, Arc<str>>,
    instructions: Vec<Text>,
    comments: Vec<Text>,
}

/// The record that an element gives, if it gives one.
type Conversion = Result<Option<Record>, UnknownReference>;

impl Process {
    fn hold(&mut self, text: &Text) {
        const OVERHEAD: usize = 96;
        self.held += text.0.len() + OVERHEAD;
    }

    pub fn add_agent(&mut self, entry: AgentEntry) -> Conversion {
        self.hold(&entry.name);
        let kind = match entry.r#type {
            1 => AgentKind::Cpu,
            2 => AgentKind::Gpu,
            _ => AgentKind::Other,
        };
        let relative_index = entry.logical_node_id.unwrap_or(entry.node_id);
        self.agents.insert(entry.id.handle, AgentId::Numbered(relative_index));
        let of_its_kind = self.agents_by_kind.entry(kind).or_default();
        *of_its_kind += 1;
        Ok(Some(Record::Agent(Agent {
            relative_index,
            absolute_index: entry.node_id,
            type_index: entry.logical_node_type_id.unwrap_or(*of_its_kind - 1),
            kind,
            name: entry.name.0.trim().into(),
            product_name: entry.product_name.0.trim().into(),
            compute_units: entry.cu_count,
            simds: entry.simd_count,
            cpu_cores: entry.cpu_cores_count,
            hardware: Box::new(Hardware {
                device_id: entry.device_id,
                dies: entry.num_xcc,
                clock_mhz: entry.max_engine_clk_fcompute,
                wave_slots: entry.max_waves_per_cu,
                shader_engines: entry.num_shader_banks,
                memory_bus_bits: entry.mem_banks.first().and_then(|bank| bank.width),
                memory_clock_mhz: entry.mem_banks.first().and_then(|bank| bank.mem_clk_max),
            }),
        })))
    }

    pub fn add_counter(&mut self, entry: CounterEntry) -> Conversion {
        self.hold(&entry.name);
        self.counters.insert(entry.id.handle, entry.name.0);
        Ok(None)
    }

    pub fn add_kernel(&mut self, mut entry: KernelEntry) -> Conversion {
        let mangled = std::mem::take(&mut entry.kernel_name);
        if entry.formatted_kernel_name.0.is_empty() {
            entry.formatted_kernel_name = mangled;
        }
        self.hold(&entry.formatted_kernel_name);
        self.kernels.insert(entry.kernel_id, entry);
        Ok(None)
    }

    pub fn add_operations(&mut self, entry: OperationsEntry) -> Conversion {
        self.hold(&entry.kind);
        for operation in &entry.operations {
            self.hold(operation);
        }
        self.operations.push(entry);
        Ok(None)
    }

    pub fn add_keyed(&mut self, names: Names, entry: KeyedEntry) -> Conversion {
        self.hold(&entry.value);
        (if names == Names::Markers { &mut self.markers } else { &mut self.renamed }).insert(entry.key, entry.value.0);
        Ok(None)
    }

    pub fn add_listed(&mut self, names: Names, text: Text) -> Conversion {
        self.hold(&text);
        (if names == Names::Instructions { &mut self.instructions } else { &mut self.comments }).push(text);
        Ok(None)
    }

    fn agent(&self, id: Option<Handle>) -> Result<Option<AgentId>, UnknownReference> {
        id.map(|id| self.agents.get(&id.handle).copied().ok_or(UnknownReference("agent", id.handle))).transpose()
    }

    fn time(&mut self, start: Option<u64>, end: Option<u64>) -> Option<Span> {
        span(start?, end?).map_err(|problem| self.notes.push(problem)).ok()
    }

    fn launch(&mut self, entry: DispatchEntry) -> Result<Dispatch, UnknownReference> {
        let info = entry.dispatch_info;
        let time = self.time(entry.start_timestamp, entry.end_timestamp);
        let kernel = self.kernels.get(&info.kernel_id).ok_or(UnknownReference("kernel", info.kernel_id))?;
        let renamed = entry.correlation_id.and_then(|id| self.renamed.get(&id.external?));
        Ok(Dispatch {
            id: info.dispatch_id,
            kernel: renamed.unwrap_or(&kernel.formatted_kernel_name.0).clone(),
            agent: self.agent(Some(info.agent_id))?,
            time,
            process: self.id,
            section: 0,
            thread: entry.thread_id,
            queue: info.queue_id.map(|id| id.handle),
            stream: entry.stream_id.map(|id| id.handle),
            correlation: entry.correlation_id.map(|id| id.internal),
            grid_size: info.grid_size.map(Size::volume),
            workgroup_size: info.workgroup_size.map(Size::volume),
            lds_bytes: info.group_segment_size,
            scratch_bytes: info.private_segment_size,
            median_ns: None,
            vgprs: kernel.arch_vgpr_count,
            accum_vgprs: kernel.accum_vgpr_count,
            sgprs: kernel.sgpr_count,
            collective: None,
        })
    }

    pub fn dispatch(&mut self, entry: DispatchEntry) -> Conversion {
        Ok(Some(Record::Dispatch(self.launch(entry)?)))
    }

    pub fn counters(&mut self, mut entry: CountersEntry) -> Conversion {
        let mut dispatch = self.launch(entry.dispatch_data)?;
        dispatch.thread = dispatch.thread.or(entry.thread_id);
        dispatch.stream = dispatch.stream.or(entry.stream_id.map(|id| id.handle));
        // There is a value for each hardware instance. Their sum is what the CSV has.
        entry.records.sort_by_key(|record| record.counter_id.handle);
        let mut values = Vec::new();
        for instances in entry.records.chunk_by(|one, other| one.counter_id.handle == other.counter_id.handle) {
            let id = instances[0].counter_id.handle;
            let Some(name) = self.counters.get(&id).cloned() else {
                let message =
                    format!("this record names counter {id}, which the file does not list; the value is left out");
                self.notes.push((DiagnosticKind::DamagedRow, message));
                continue;
            };
            let sum = instances.iter().map(|instance| instance.value).sum::<Option<f64>>();
            match sum.filter(|sum| sum.is_finite()) {
                Some(value) => values.push(Counter { name, instance: None, value }),
                None => self
                    .notes
                    .push((DiagnosticKind::NoCounterValue, format!("{name} is not a number; the value is left out"))),
            }
        }
        Ok(Some(Record::Counters(Counters { pass: 1, dispatch, values })))
    }

    pub fn event(&mut self, list: List, entry: EventEntry) -> Conversion {
        let time = self.time(entry.start_timestamp, entry.end_timestamp);
        let process = self.id;
        let kind = self.operations.get(entry.kind as usize).ok_or(UnknownReference("kind", entry.kind))?;
        let name =
            &kind.operations.get(entry.operation as usize).ok_or(UnknownReference("operation", entry.operation))?.0;
        let correlation = entry.correlation_id.map(|id| id.internal);
        let bytes = entry.bytes;
        Ok(Some(match list {
            List::Copies => Record::Copy(MemoryCopy {
                direction: words::direction(name).into(),
                source: self.agent(entry.agent_id)?,
                destination: self.agent(entry.dst_agent_id)?,
                stream: entry.stream_id.map(|id| id.handle),
                bytes,
                time,
                process,
                section: 0,
                correlation,
            }),
            List::Allocations => {
                let operation = words::memory_operation(name);
                let agent = self.agent(entry.agent_id.filter(|_| words::has_agent(&operation)))?;
                let address = entry.address.and_then(|address| match address {
                    Address::Hex(text) => u64::from_str_radix(text.trim_start_matches("0x"), 16).ok(),
                    Address::Number(handle) | Address::Handle(Handle { handle }) => Some(handle),
                });
                let operation = operation.into();
                Record::Allocation(Allocation { operation, agent, address, bytes, time, process, correlation })
            }
            _ => {
                let message = correlation.filter(|_| list == List::Markers).and_then(|id| self.markers.get(&id));
                let name = message.unwrap_or(name).clone();
                let call = Call {
                    domain: kind.kind.0.clone(),
                    name,
                    time,
                    process,
                    section: 0,
                    thread: entry.thread_id,
                    correlation,
                };
                if list == List::Markers { Record::Marker(call) } else { Record::Call(call) }
            }
        }))
    }

    pub fn sample(&mut self, entry: SampleEntry) -> Conversion {
        let record = entry.record;
        let issued = record.wave_issued.map(|issued| matches!(issued, Flag::Number(1..) | Flag::Boolean(true)));
        let reason = record.snapshot.and_then(|snapshot| snapshot.stall_reason).filter(|_| issued != Some(true));
        Ok(Some(Record::Sample(Sample {
            time_ns: record.timestamp,
            dispatch: record.dispatch_id,
            exec_mask: record.exec_mask,
            instruction: text_at(&self.instructions, entry.inst_index),
            source: text_at(&self.comments, entry.inst_index),
            issued,
            stall_reason: reason.map(|reason| words::stall_reason(&reason.0).into()),
        })))
    }
}

/// Empty if the list has no such place.
fn text_at(list: &[Text], index: i64) -> Arc<str> {
    let text = usize::try_from(index).ok().and_then(|at| list.get(at));
    text.map_or_else(Arc::default, |text| text.0.clone())
}
