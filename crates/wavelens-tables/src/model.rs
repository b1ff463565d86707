//! The records that every generation's files are read into. What a file does not tell is `None`.

use std::fmt;
use std::num::NonZeroU64;
use std::sync::Arc;

use serde::{Serialize, Serializer};
pub use wavelens_core::activity::{Collective, Process, Span};

/// One record of a run.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(tag = "record", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant is described by its type")]
pub enum Record {
    Agent(Agent),
    Dispatch(Dispatch),
    Counters(Counters),
    Copy(MemoryCopy),
    Allocation(Allocation),
    Call(Call),
    /// A ROCTx range, or a mark, which ends when it starts; or an annotation or operator of PyTorch's.
    Marker(Call),
    Sample(Sample),
    Total(Total),
    Process(Process),
}

/// The variants of [`Record`], for saying which to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each names a variant of `Record`")]
pub enum Kind {
    Agent,
    Dispatch,
    Counters,
    Copy,
    Allocation,
    Call,
    Marker,
    Sample,
    Total,
    Process,
}

impl Kind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Agent,
        Self::Dispatch,
        Self::Counters,
        Self::Copy,
        Self::Allocation,
        Self::Call,
        Self::Marker,
        Self::Sample,
        Self::Total,
        Self::Process,
    ];
}

impl Record {
    /// Which variant this is.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Agent(_) => Kind::Agent,
            Self::Dispatch(_) => Kind::Dispatch,
            Self::Counters(_) => Kind::Counters,
            Self::Copy(_) => Kind::Copy,
            Self::Allocation(_) => Kind::Allocation,
            Self::Call(_) => Kind::Call,
            Self::Marker(_) => Kind::Marker,
            Self::Sample(_) => Kind::Sample,
            Self::Total(_) => Kind::Total,
            Self::Process(_) => Kind::Process,
        }
    }

    /// When it happened, if it is something that lasts.
    pub fn time(&self) -> Option<Span> {
        match self {
            Self::Dispatch(dispatch) | Self::Counters(Counters { dispatch, .. }) => dispatch.time,
            Self::Copy(copy) => copy.time,
            Self::Allocation(allocation) => allocation.time,
            Self::Call(call) | Self::Marker(call) => call.time,
            Self::Agent(_) | Self::Sample(_) | Self::Total(_) | Self::Process(_) => None,
        }
    }

    /// The dispatch that it is, or that it has the counters of.
    pub(crate) fn dispatch(&self) -> Option<&Dispatch> {
        match self {
            Self::Dispatch(dispatch) | Self::Counters(Counters { dispatch, .. }) => Some(dispatch),
            _ => None,
        }
    }

    pub(crate) fn dispatch_mut(&mut self) -> Option<&mut Dispatch> {
        match self {
            Self::Dispatch(dispatch) | Self::Counters(Counters { dispatch, .. }) => Some(dispatch),
            _ => None,
        }
    }
}

bitflags::bitflags! {
    /// A set of [`Kind`]s.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Kinds: u16 {
        const AGENT = 1 << Kind::Agent as u16;
        const DISPATCH = 1 << Kind::Dispatch as u16;
        const COUNTERS = 1 << Kind::Counters as u16;
        const COPY = 1 << Kind::Copy as u16;
        const ALLOCATION = 1 << Kind::Allocation as u16;
        const CALL = 1 << Kind::Call as u16;
        const MARKER = 1 << Kind::Marker as u16;
        const SAMPLE = 1 << Kind::Sample as u16;
        const TOTAL = 1 << Kind::Total as u16;
        const PROCESS = 1 << Kind::Process as u16;
    }
}

impl From<Kind> for Kinds {
    fn from(kind: Kind) -> Self {
        Self::from_bits_retain(1 << kind as u16)
    }
}

impl Kinds {
    pub fn of(kinds: &[Kind]) -> Self {
        kinds.iter().copied().map(Self::from).collect()
    }

    pub fn has(self, kind: Kind) -> bool {
        self.contains(kind.into())
    }

    /// The kinds that are in both.
    pub fn and(self, other: Self) -> Self {
        self & other
    }
}

/// What sort of device an [`Agent`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum AgentKind {
    /// A CPU node of the host.
    Cpu,
    /// A GPU, or a partition of one.
    Gpu,
    /// Anything else, such as a network card.
    Other,
}

impl fmt::Display for AgentKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cpu => "CPU",
            Self::Gpu => "GPU",
            Self::Other => "OTHER",
        })
    }
}

/// A CPU or GPU that the process could see, used or not.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Agent {
    /// Its number among the agents that the process could see.
    pub relative_index: u64,
    /// Its node number in the kernel driver.
    pub absolute_index: u64,
    /// Its number among the visible agents of its kind.
    pub type_index: u64,
    /// CPU or GPU.
    pub kind: AgentKind,
    /// For a GPU, its target, such as `gfx942`. Empty in a PyTorch trace.
    pub name: String,
    /// Such as `AMD Instinct MI300X`.
    pub product_name: String,
    /// Compute units.
    pub compute_units: Option<u64>,
    /// SIMDs, over all compute units.
    pub simds: Option<u64>,
    /// CPU cores.
    pub cpu_cores: Option<u64>,
    #[serde(skip)]
    pub(crate) hardware: Box<Hardware>,
}

/// What else a file says of a GPU, from which its peaks follow. Only JSON and databases tell of its memory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hardware {
    pub device_id: Option<u64>,
    pub dies: Option<u64>,
    pub clock_mhz: Option<u64>,
    pub wave_slots: Option<u64>,
    pub shader_engines: Option<u64>,
    pub memory_bus_bits: Option<u64>,
    pub memory_clock_mhz: Option<u64>,
}

/// An agent as a record names it. It is serialized as it is displayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "String"))]
#[non_exhaustive]
pub enum AgentId {
    /// `4`: the relative index in rocprofv3 before ROCm 7.0, and a node or device number in other tools.
    Bare(u64),
    /// `Agent 4`: in a CSV the absolute or the relative index, and from JSON or a database the relative one.
    Numbered(u64),
    /// `GPU 0` or `CPU 0`: the type index.
    Typed(AgentKind, u64),
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bare(number) => write!(f, "{number}"),
            Self::Numbered(number) => write!(f, "Agent {number}"),
            Self::Typed(kind, number) => write!(f, "{kind} {number}"),
        }
    }
}

impl Serialize for AgentId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One launch of a kernel. Its ids mean something only within its process.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Dispatch {
    /// The dispatch id.
    pub id: Option<u64>,
    /// The kernel's name, as the file spells it.
    pub kernel: Arc<str>,
    /// Where it ran.
    pub agent: Option<AgentId>,
    /// When it ran.
    pub time: Option<Span>,
    /// The process id.
    pub process: Option<u64>,
    /// Which part of a merged file it is from, counted from 0. Ranks in containers may all have one process id.
    pub section: u32,
    /// The thread that launched it.
    pub thread: Option<u64>,
    /// The HSA queue.
    pub queue: Option<u64>,
    /// The HIP stream.
    pub stream: Option<u64>,
    /// The id of the call that launched it.
    pub correlation: Option<u64>,
    /// Work-items in the grid.
    pub grid_size: Option<u64>,
    /// Work-items in a workgroup.
    pub workgroup_size: Option<u64>,
    /// For each workgroup. The CSVs of ROCm 7 leave out dynamic LDS.
    pub lds_bytes: Option<u64>,
    /// For each work-item.
    pub scratch_bytes: Option<u64>,
    /// Architectural vector registers.
    pub vgprs: Option<u64>,
    /// Accumulation vector registers.
    pub accum_vgprs: Option<u64>,
    /// Scalar registers.
    pub sgprs: Option<u64>,
    /// Of a record that stands for several passes, the median of their times. `time` is that of the first.
    #[serde(skip)]
    pub(crate) median_ns: Option<NonZeroU64>,
    /// What a PyTorch trace says of it as a collective.
    pub collective: Option<Arc<Collective>>,
}

/// Counter values of one dispatch. A file that was sorted by counter gives several of these for a dispatch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counters {
    /// Which of the run's passes they are from, counted from 1.
    pub pass: usize,
    /// The dispatch, with its ids and time in that pass.
    pub dispatch: Dispatch,
    /// Those of one name add up to that counter's value.
    pub values: Vec<Counter>,
}

/// A counter's value, or the part of it from one hardware instance.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Counter {
    /// Such as `TCC_HIT`.
    pub name: Arc<str>,
    /// The `3` of a column called `TCC_HIT[3]`.
    pub instance: Option<u32>,
    /// Always finite.
    pub value: f64,
}

/// A copy between agents.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MemoryCopy {
    /// `HOST_TO_DEVICE`, `DEVICE_TO_HOST`, `DEVICE_TO_DEVICE`, `HOST_TO_HOST`, or else the file's word.
    pub direction: Arc<str>,
    /// Where from.
    pub source: Option<AgentId>,
    /// Where to.
    pub destination: Option<AgentId>,
    /// The CSVs do not record it.
    pub bytes: Option<u64>,
    /// When it ran.
    pub time: Option<Span>,
    /// The process id.
    pub process: Option<u64>,
    /// As that of a [`Dispatch`].
    pub section: u32,
    /// The HIP stream.
    pub stream: Option<u64>,
    /// The id of the call that asked for it.
    pub correlation: Option<u64>,
}

/// Memory being allocated or freed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Allocation {
    /// `ALLOCATE` or `FREE`, with `VMEM_` or `SCRATCH_` before it for such memory.
    pub operation: Arc<str>,
    /// Whose memory. A free names none, except of scratch memory.
    pub agent: Option<AgentId>,
    /// Where it starts.
    pub address: Option<u64>,
    /// How much.
    pub bytes: Option<u64>,
    /// When it happened.
    pub time: Option<Span>,
    /// The process id.
    pub process: Option<u64>,
    /// The id of the call that asked for it.
    pub correlation: Option<u64>,
}

/// An API call, a marker or an event of the driver. They nest, so their times overlap.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Call {
    /// Such as `HIP_RUNTIME_API`.
    pub domain: Arc<str>,
    /// The function, or a marker's message.
    pub name: Arc<str>,
    /// When it ran.
    pub time: Option<Span>,
    /// The process id.
    pub process: Option<u64>,
    /// As that of a [`Dispatch`].
    pub section: u32,
    /// The thread id.
    pub thread: Option<u64>,
    /// The id that its dispatches and copies carry.
    pub correlation: Option<u64>,
}

impl Call {
    /// Whether it is something that the kernel driver did, such as migrating pages. The files list those among calls.
    pub fn is_driver_event(&self) -> bool {
        self.domain.starts_with("KFD_") || &*self.domain == "PAGE_MIGRATION"
    }

    /// Whether it is one of PyTorch's operators, such as `aten::mm`. They are listed among markers.
    pub fn is_operator(&self) -> bool {
        matches!(&*self.domain, "cpu_op" | "Operator")
    }
}

/// Where one wave was when it was sampled.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Sample {
    /// On the host's clock.
    pub time_ns: Option<u64>,
    /// The id of its dispatch.
    pub dispatch: Option<u64>,
    /// A bit for each active lane.
    pub exec_mask: Option<u64>,
    /// Empty if the profiler could not decode it.
    pub instruction: Arc<str>,
    /// `file:line`, or empty.
    pub source: Arc<str>,
    /// Whether the wave issued the instruction. Only stochastic sampling tells.
    pub issued: Option<bool>,
    /// Why it did not, such as `WAITCNT`.
    pub stall_reason: Option<Arc<str>>,
}

/// What the rows of a statistics file are totals of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subject {
    /// Kernels.
    Kernel,
    /// API functions.
    Call,
    /// Directions of copy.
    Copy,
    /// Marker messages.
    Marker,
    /// Whole domains, or memory operations.
    Other,
}

/// A row of the profiler's own statistics.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Total {
    /// What `name` names.
    pub subject: Subject,
    /// The kernel, function, direction or message.
    pub name: Arc<str>,
    /// How many times it ran.
    pub calls: u64,
    /// Over all calls.
    pub total_ns: u64,
    /// As the file gives it.
    pub mean_ns: Option<f64>,
    /// The shortest call.
    pub min_ns: Option<u64>,
    /// The longest call.
    pub max_ns: Option<u64>,
    /// The sample standard deviation.
    pub stddev_ns: Option<f64>,
}
