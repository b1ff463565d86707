//! The kinds of table, and what each generation calls their columns.

use crate::delimited::{Header, key};
use crate::identify::Generation;
use crate::model::{Kind, Kinds};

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
    Calls: "Calls",
    TotalNs: "TotalDurationNs",
    MeanNs: "AverageNs",
    MinNs: "MinNs",
    MaxNs: "MaxNs",
    StdDev: "StdDev",
}

/// Columns of a dispatch that are neither read nor counters.
const UNREAD: &[&str] = &[
    "",
    "Unnamed",
    "Guid",
    "Kernel_Id",
    "queue-index",
    "fbar",
    "Wave_Size",
    "sig",
    "obj",
    "XCC_Index",
    "DispatchNs",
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

    pub fn present(&self) -> impl Iterator<Item = usize> {
        self.0.into_iter().filter(|&column| column != usize::MAX)
    }
}

/// Whether a column of a table of dispatches may be a counter. Joining passes leaves columns such as `obj_3`.
pub(super) fn may_be_counter(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).as_bytes();
    !NAMES.iter().copied().flatten().chain(UNREAD).any(|known| key(known.as_bytes()).eq(key(stem)))
}

impl Shape {
    pub fn of(header: &Header) -> Option<Self> {
        use Field::*;
        let has = |field: Field| header.find_any(NAMES[field as usize]).is_some();
        Some(match () {
            () if has(Domain) && has(Function) => Self::Calls,
            () if has(Domain) && has(Operation) => Self::Operations,
            () if has(RangeId) && has(Timestamp) => Self::MarkerEdges,
            () if has(Kernel) && has(CounterName) && has(CounterValue) => Self::LongCounters,
            () if has(CounterName) || has(CounterValue) => return None,
            () if has(Kernel) && has(Kind) => Self::Dispatches,
            () if has(Kernel) && (has(DispatchId) || has(Start)) => {
                let has_counters = header.names().iter().any(|name| may_be_counter(name));
                if has_counters { Self::WideCounters } else { Self::Dispatches }
            }
            () if has(Direction) && has(Start) => Self::Copies,
            () if has(Operation) && has(AllocFlags) => Self::Scratch,
            () if has(Operation) && has(Address) && has(Start) => Self::Allocations,
            () if has(NodeId) && has(LogicalNodeId) && has(AgentType) => Self::Agents,
            () if has(Name) && has(Calls) && has(TotalNs) => Self::Totals,
            () if header.has(&["Sample_Timestamp"]) && has(Instruction) => Self::Samples,
            () => return None,
        })
    }

    pub fn generation(self, header: &Header) -> Generation {
        match self {
            Self::Agents => Generation::V3,
            Self::Operations | Self::MarkerEdges => Generation::V2,
            Self::Calls if !header.has(&["Process_Id"]) => Generation::V2,
            Self::Totals if !header.has(&["StdDev"]) => Generation::V1,
            _ if header.find_any(&["queue-index", "BeginNs"]).is_some() => Generation::V1,
            _ if header.has(&["GPU_ID"]) => Generation::V2,
            _ => Generation::V3,
        }
    }

    pub fn may_hold(self) -> Kinds {
        Kinds::of(match self {
            Self::Agents => &[Kind::Agent],
            Self::Dispatches => &[Kind::Dispatch],
            Self::WideCounters => &[Kind::Dispatch, Kind::Counters],
            Self::LongCounters => &[Kind::Counters],
            Self::Copies => &[Kind::Copy],
            Self::Allocations | Self::Scratch => &[Kind::Allocation],
            Self::Calls => &[Kind::Call, Kind::Marker],
            Self::Operations => &[Kind::Dispatch, Kind::Copy, Kind::Call],
            Self::MarkerEdges => &[Kind::Marker],
            Self::Samples => &[Kind::Sample],
            Self::Totals => &[Kind::Total],
        })
    }
}
