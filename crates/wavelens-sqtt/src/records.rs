//! Every record but the wave.

use std::fmt;

/// A time or duration in shader clock cycles. Times count from the start of their own trace.
pub type Cycles = i64;

/// A program counter. They sort by code object, then address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Pc {
    /// The code object's id, or 0 if the trace does not say which it is.
    pub code_object: u64,
    /// An ELF virtual address in that code object. With id 0, a GPU address.
    pub address: u64,
}

impl Pc {
    /// Stands for an unknown place.
    pub const NULL: Self = Self::new(0, 0);

    /// The place at `address` in a code object.
    pub const fn new(code_object: u64, address: u64) -> Self {
        Self { code_object, address }
    }
}

impl fmt::Display for Pc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{:#x}", self.code_object, self.address)
    }
}

/// A wave's start or end, on any compute unit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Occupancy {
    /// Where the wave began.
    pub pc: Pc,
    /// When it began or ended.
    pub time: Cycles,
    /// The compute unit. From gfx10, 128 times the shader array plus the WGP.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// A start, not an end.
    pub start: bool,
    /// The micro engine that launched it.
    pub me: u8,
    /// The pipe that launched it.
    pub pipe: u8,
    /// Its workgroup, where the token has one.
    pub workgroup: Option<u8>,
    /// Its cluster, or 0.
    pub cluster: u8,
}

/// Four hardware counters of one compute unit, over one interval.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CounterSample {
    /// When they were read.
    pub time: Cycles,
    /// The counts.
    pub counts: [u16; 4],
    /// The compute unit.
    pub cu: u8,
    /// Bank 0 has counters 0 to 3, bank 1 counters 4 to 7.
    pub bank: u8,
}

/// The shader clock and the realtime clock, read together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Realtime {
    /// The trace's own clock.
    pub shader_clock: Cycles,
    /// Ticks of the realtime frequency, common to all engines.
    pub realtime_clock: u64,
}

/// A value that a wave wrote with `s_ttracedata`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShaderData {
    /// When it was written.
    pub time: Cycles,
    /// The value.
    pub value: u32,
    /// The compute unit.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// [`Self::IMMEDIATE`] and [`Self::TRAP_HANDLER`].
    pub flags: u8,
}

impl ShaderData {
    /// Eight bits, from `s_ttracedata_imm`.
    pub const IMMEDIATE: u8 = 1;
    /// Written by the trap handler.
    pub const TRAP_HANDLER: u8 = 2;
}

/// A memory instruction issued by the SIMD that shares a pipe with the traced one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct OtherSimd {
    /// When it issued.
    pub time: Cycles,
    /// How long it held the pipe.
    pub cycles: u16,
    /// The traced WGP.
    pub wgp: u8,
    /// What it was.
    pub category: crate::Category,
}

/// A warning from the decoder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Info {
    /// The hardware dropped part of the trace.
    DataLost = 1,
    /// A wave's instructions could not all be matched to the program.
    StitchIncomplete = 2,
    /// The trace ended before a wave did.
    WaveIncomplete = 3,
}

/// What an [`Event`] reports, by AMD's number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct EventKind(pub u8);

#[allow(missing_docs, reason = "AMD's names")]
impl EventKind {
    pub const CS_PARTIAL_FLUSH: Self = Self(1);
    pub const BOTTOM_OF_PIPE_TS: Self = Self(2);
    pub const SAVE_CONTEXT: Self = Self(3);
    pub const CACHE_FLUSH: Self = Self(5);
    pub const PACKET_LOSS: Self = Self(6);
    pub const CODE_OBJECT_LOAD: Self = Self(7);
    pub const CODE_OBJECT_UNLOAD: Self = Self(8);
    pub const TT_STALL_BEGIN: Self = Self(9);
    pub const TT_STALL_END: Self = Self(10);
    pub const TT_FLUSH: Self = Self(11);
    pub const DIDT_STALL_BEGIN: Self = Self(12);
    pub const DIDT_STALL_END: Self = Self(13);
    pub const GC_RINSE: Self = Self(16);
    pub const SPM_SAMPLE: Self = Self(17);
}

/// Something that happened to the engine or to one of its queues. Only rules 0.2 report these.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Event {
    /// When.
    pub time: Cycles,
    /// What.
    pub kind: EventKind,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// [`Self::PER_PIPE`] and [`Self::BOTTOM_OF_PIPE`].
    pub flags: u16,
    /// For a load or unload, the low half of the code object's id.
    pub payload: u64,
}

impl Event {
    /// The micro engine and pipe are meaningful.
    pub const PER_PIPE: u16 = 1;
    /// Signalled once earlier work had drained.
    pub const BOTTOM_OF_PIPE: u16 = 2;

    pub(crate) fn plain(kind: EventKind, time: Cycles) -> Self {
        Self { time, kind, ..Self::default() }
    }
}

/// A kernel launch, with the resources that its registers ask for. Only rules 0.2 report these as records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Dispatch {
    /// When.
    pub time: Cycles,
    /// The micro engine.
    pub me: u8,
    /// The pipe.
    pub pipe: u8,
    /// Scalar registers filled at launch.
    pub user_sgprs: u16,
    /// AMD's dispatch flags.
    pub flags: u32,
    /// Vector registers, accumulation registers included.
    pub vgprs: u32,
    /// Scalar registers.
    pub sgprs: u32,
    /// Bytes of LDS for each workgroup.
    pub lds_bytes: u32,
    /// Threads of a workgroup in x, y and z.
    pub threads: [u32; 3],
    /// Where its waves begin.
    pub entry: Pc,
}
