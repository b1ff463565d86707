//! The kinds of table, and what each generation calls their columns.

use crate::delimited::{Header, key};
use crate::identify::Profiler;
use crate::model::Kinds;

/// What a table's rows are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    Agents,
    Dispatches,
    /// A row for each dispatch and a column for each counter.
    WideCounters,
    /// A row for each dispatch and counter.
    LongCounters,
    Copies,
    Allocations,
    Scratch,
    Calls,
    /// rocprofv2's GPU activity: kernels, copies and barriers in one table.
    Operations,
    /// rocprofv2's markers, with a row for each end of a range.
    MarkerEdges,
    Samples,
    Totals,
}

/// Defines [`Field`], with the names that each goes by, likeliest first.
macro_rules! fields {
    ($($field:ident: $($name:literal)|+,)+) => {
        /// A column that has a meaning.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(super) enum Field { $($field),+ }

        const NAMES: &[&[&str]] = &[$(&[$($name),+]),+];
    };
}

fields! {
    Kind: "Kind",
    DispatchId: "Dispatch_Id" | "Index",
    Kernel: "Kernel_Name",
    Guid: "Guid",
    Enqueued: "DispatchNs",
    Agent: "Agent_Id" | "GPU_ID",
    Start: "Start_Timestamp" | "BeginNs" | "Begin_Timestamp",
    End: "End_Timestamp" | "EndNs" | "Stop_Timestamp",
    Process: "Process_Id" | "PID",
    Thread: "Thread_Id" | "TID",
    Queue: "Queue_Id",
    Stream: "Stream_Id",
    Correlation: "Correlation_Id",
    Grid: "Grid_Size" | "grd" | "Grid_Size_X",
    GridY: "Grid_Size_Y",
    GridZ: "Grid_Size_Z",
    Workgroup: "Workgroup_Size" | "wgr" | "Workgroup_Size_X",
    WorkgroupY: "Workgroup_Size_Y",
    WorkgroupZ: "Workgroup_Size_Z",
    Lds: "LDS_Block_Size" | "Group_Segment_Size" | "LDS_Per_Workgroup" | "lds",
    Scratch: "Scratch_Size" | "Private_Segment_Size" | "Scratch_Per_Workitem" | "scr",
    Vgprs: "VGPR_Count" | "Arch_VGPR" | "vgpr",
    AccumVgprs: "Accum_VGPR_Count" | "Accum_VGPR" | "Accumulative_VGPR",
    Sgprs: "SGPR_Count" | "SGPR",
    CounterId: "Counter_Id",
    CounterName: "Counter_Name",
    CounterValue: "Counter_Value",
    Direction: "Direction",
    Source: "Source_Agent_Id",
    Destination: "Destination_Agent_Id",
    Bytes: "Allocation_Size" | "Bytes",
    Operation: "Operation" | "Operation_Name",
    Address: "Address",
    AllocFlags: "Alloc_Flags",
    Domain: "Domain",
    Function: "Function",
    RangeId: "ROCTX_ID",
    Message: "Message" | "ROCTX_Message",
    Timestamp: "Sample_Timestamp" | "Timestamp",
    ExecMask: "Exec_Mask",
    Instruction: "Instruction",
    Comment: "Instruction_Comment",
    Issued: "Wave_Issued_Instruction",
    StallReason: "Stall_Reason",
    NodeId: "Node_Id",
    LogicalNodeId: "Logical_Node_Id",
    AgentType: "Agent_Type",
    Name: "Name",
    ProductName: "Product_Name",
    ComputeUnits: "Cu_Count",
    Simds: "Simd_Count",
    CpuCores: "Cpu_Cores_Count",
    DeviceId: "Device_Id",
    Dies: "Num_Xcc",
    Clock: "Max_Engine_Clk_Fcompute",
    WaveSlots: "Max_Waves_Per_Cu",
    ShaderEngines: "Num_Shader_Banks",
    MemoryBus: "Mem_Bank_Width",
    MemoryClock: "Mem_Clk_Max",
    Calls: "Calls",
    TotalNs: "TotalDurationNs" | "DURATION (nsec)",
    MeanNs: "AverageNs" | "AVERAGE (nsec)",
    MinNs: "MinNs" | "MIN (nsec)",
    MaxNs: "MaxNs" | "MAX (nsec)",
    StdDev: "StdDev",
}

/// Columns of a dispatch that are neither read nor counters.
const UNREAD: &[&str] = &[
    "",
    "Unnamed",
    "Kernel_Id",
    "queue-index",
    "fbar",
    "Wave_Size",
    "sig",
    "obj",
    "XCC_Index",
    "CompleteNs",
    "DurationNs",
    "Duration",
    "Graph_Exec_Id",
    "Graph_Node_Id",
    "Node",
    "__section",
    "__lane",
];

/// The columns in which rocprofv3 writes a user's text without escaping it.
pub(crate) const FREE_TEXT: &[&str] = &["Kernel_Name", "Function", "Message", "Instruction_Comment", "Name"];

/// Where each [`Field`] is. One that is absent is out of range, and so reads as empty.
#[derive(Debug)]
pub(super) struct Columns([usize; NAMES.len()]);

impl Columns {
    pub fn of(header: &Header) -> Self {
        Self(std::array::from_fn(|field| header.find_any(NAMES[field]).unwrap_or(usize::MAX)))
    }

    #[inline]
    pub fn at(&self, field: Field) -> usize {
        self.0[field as usize]
    }

    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.at(field) != usize::MAX
    }

    pub fn present(&self) -> impl Iterator<Item = usize> {
        self.0.into_iter().filter(|&column| column != usize::MAX)
    }
}

/// Whether a column of a table of dispatches may be a counter. Joining passes leaves columns such as `obj_3`.
pub(super) fn may_be_counter(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes();
    !NAMES.iter().copied().flatten().chain(UNREAD).any(|known| key(known.as_bytes()).eq(key(stem)))
}

/// The fields that make a table one of each shape. The first row that a header fits is taken.
const SIGNS: &[(&[Field], Option<Shape>)] = {
    use Field::*;
    &[
        (&[Domain, Function], Some(Shape::Calls)),
        (&[Domain, Operation], Some(Shape::Operations)),
        (&[RangeId, Timestamp], Some(Shape::MarkerEdges)),
        (&[Kernel, CounterName, CounterValue], Some(Shape::LongCounters)),
        (&[DispatchId, CounterId, CounterName, CounterValue], Some(Shape::LongCounters)),
        (&[CounterName], None),
        (&[CounterValue], None),
        (&[Kernel, Kind], Some(Shape::Dispatches)),
        (&[Kernel, DispatchId], Some(Shape::WideCounters)),
        (&[Kernel, Start], Some(Shape::WideCounters)),
        (&[Direction, Start], Some(Shape::Copies)),
        (&[Operation, AllocFlags], Some(Shape::Scratch)),
        (&[Operation, Address, Start], Some(Shape::Allocations)),
        (&[NodeId, LogicalNodeId, AgentType], Some(Shape::Agents)),
        (&[Name, Calls, TotalNs], Some(Shape::Totals)),
        (&[Timestamp, Instruction], Some(Shape::Samples)),
    ]
};

fn has(header: &Header, field: Field) -> bool {
    header.find_any(NAMES[field as usize]).is_some()
}

impl Shape {
    pub fn of(header: &Header) -> Option<Self> {
        let (_, shape) = SIGNS.iter().find(|(fields, _)| fields.iter().all(|field| has(header, *field)))?;
        match (*shape)? {
            Self::WideCounters if !header.names().iter().any(|name| may_be_counter(name)) => Some(Self::Dispatches),
            Self::Samples if !header.has(&["Sample_Timestamp"]) => None,
            shape => Some(shape),
        }
    }

    pub fn profiler(self, header: &Header) -> Profiler {
        match self {
            Self::Agents => Profiler::V3,
            Self::Operations | Self::MarkerEdges => Profiler::V2,
            Self::LongCounters if !has(header, Field::Kernel) => Profiler::ComputeCollector,
            Self::Calls if !header.has(&["Process_Id"]) => Profiler::V2,
            Self::Totals if !header.has(&["StdDev"]) => Profiler::V1,
            _ if header.find_any(&["queue-index", "BeginNs"]).is_some() => Profiler::V1,
            _ if header.has(&["GPU_ID"]) => Profiler::V2,
            _ => Profiler::V3,
        }
    }

    pub fn may_hold(self) -> Kinds {
        match self {
            Self::Agents => Kinds::AGENT,
            Self::Dispatches => Kinds::DISPATCH,
            Self::WideCounters => Kinds::DISPATCH | Kinds::COUNTERS,
            Self::LongCounters => Kinds::COUNTERS,
            Self::Copies => Kinds::COPY,
            Self::Allocations | Self::Scratch => Kinds::ALLOCATION,
            Self::Calls => Kinds::CALL | Kinds::MARKER,
            Self::Operations => Kinds::DISPATCH | Kinds::COPY | Kinds::CALL,
            Self::MarkerEdges => Kinds::MARKER,
            Self::Samples => Kinds::SAMPLE,
            Self::Totals => Kinds::TOTAL,
        }
    }
}
