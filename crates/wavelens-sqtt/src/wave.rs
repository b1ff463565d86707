//! Waves and their instructions, as they are built and as they are delivered.

use std::sync::{Mutex, PoisonError};

use crate::timeline::Timeline;
use crate::{Cycles, LineId, Pc, Span};

/// The kind of instruction that the hardware reported, by AMD's number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Category(pub u8);

impl Category {
    /// No instruction. Rules 0.1 put it in place of [`Self::UNRESOLVED`].
    pub const NONE: Self = Self(0);
    /// Scalar memory.
    pub const SMEM: Self = Self(1);
    /// Scalar ALU.
    pub const SALU: Self = Self(2);
    /// Vector memory.
    pub const VMEM: Self = Self(3);
    /// Flat memory; on gfx9, global memory too.
    pub const FLAT: Self = Self(4);
    /// Local data share.
    pub const LDS: Self = Self(5);
    /// Vector ALU, matrix instructions included.
    pub const VALU: Self = Self(6);
    /// A branch that was taken.
    pub const JUMP: Self = Self(7);
    /// A branch that was not.
    pub const NEXT: Self = Self(8);
    /// An instruction that reaches no pipe, such as a wait.
    pub const IMMED: Self = Self(9);
    /// Time in a trap handler or a context switch.
    pub const CONTEXT: Self = Self(10);
    /// A message, a barrier or the end of the program.
    pub const MESSAGE: Self = Self(11);
    /// Ray tracing.
    pub const BVH: Self = Self(12);
    /// A gfx9 issue of which the trace never said what it was.
    pub const UNRESOLVED: Self = Self(14);
}

/// One executed instruction. Laid out as AMD's `inst_t` up to its PC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Record {
    /// The category in the low byte, and the stall above it.
    category_and_stall: u32,
    /// Cycles from the first attempt to issue, the stall included.
    pub duration: i32,
    /// The first attempt to issue.
    pub time: Cycles,
}

impl Record {
    /// The stall wraps at 24 bits and the duration at 32, as AMD's do.
    #[inline]
    pub fn new(category: Category, time: Cycles, stall: Cycles, duration: Cycles) -> Self {
        Self { category_and_stall: (stall as u32) << 8 | u32::from(category.0), duration: duration as i32, time }
    }

    /// What it was.
    #[inline]
    pub fn category(&self) -> Category {
        Category(self.category_and_stall as u8)
    }

    /// Cycles during which it could not issue.
    #[inline]
    pub fn stall(&self) -> Cycles {
        Cycles::from(self.category_and_stall >> 8)
    }

    /// Its time plus its duration.
    #[inline]
    pub fn end(&self) -> Cycles {
        self.time + Cycles::from(self.duration)
    }
}

/// Where and when a wave ran.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct WaveHeader {
    /// The compute unit. From gfx10, 128 times the shader array plus the WGP.
    pub cu: u8,
    /// The SIMD.
    pub simd: u8,
    /// The wave slot.
    pub slot: u8,
    /// How often its context was saved or restored.
    pub contexts: u8,
    /// 16 times the micro engine plus the pipe.
    pub dispatcher: u8,
    /// Its workgroup. On gfx9 AMD puts the thread count here.
    pub workgroup: u8,
    /// Its cluster, or 0.
    pub cluster: u8,
    /// False if the trace stopped before the wave did.
    pub ended: bool,
    /// When it started.
    pub begin: Cycles,
    /// When it ended.
    pub end: Cycles,
    /// Where it started; null if its start was not traced.
    pub start_pc: Pc,
}

/// A stitched wave, valid during its delivery.
#[derive(Debug, Clone, Copy)]
pub struct Wave<'a> {
    /// Where and when it ran.
    pub header: WaveHeader,
    /// Its instructions, in order.
    pub records: &'a [Record],
    /// For each record, the line of the program that it executed.
    pub lines: &'a [LineId],
    /// The PC of every line that this parse has met, by [`LineId::index`]. It only grows from wave to wave.
    pub pcs: &'a [Pc],
    /// Its states, one after the other from its beginning.
    pub timeline: &'a [Span],
}

impl<'a> Wave<'a> {
    /// Each instruction with its PC, which is null if it matched no line.
    pub fn instructions(&self) -> impl ExactSizeIterator<Item = (Record, Pc)> + 'a {
        let pcs = self.pcs;
        self.records.iter().zip(self.lines).map(move |(record, line)| (*record, pcs[line.index()]))
    }
}

/// Says that the record at `position` executed at `pc`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub position: usize,
    pub pc: Pc,
}

/// A wave before it is stitched.
#[derive(Debug, Default)]
pub(crate) struct RawWave {
    pub records: Vec<Record>,
    pub timeline: Timeline,
    pub anchors: Vec<Anchor>,
    /// How many anchors at the end of the list wait for their PC.
    unfilled: usize,
    pub header: WaveHeader,
    /// A gfx9 wave that took a trap or was saved, and so is not expected to end.
    pub interrupted: bool,
}

impl RawWave {
    /// A new wave in this one's buffers.
    pub fn reused(mut self, header: WaveHeader, keep_timeline: bool) -> Self {
        self.records.clear();
        self.timeline.restart(header.begin, keep_timeline);
        self.anchors.clear();
        if header.start_pc != Pc::NULL {
            self.anchors.push(Anchor { position: 0, pc: header.start_pc });
        }
        Self { header, unfilled: 0, interrupted: false, ..self }
    }

    /// Announces a jump to an address that a later token gives.
    pub fn expect_pc(&mut self, position: usize) {
        self.anchors.push(Anchor { position, pc: Pc::NULL });
        self.unfilled += 1;
    }

    /// Gives the earliest jump that waits its address, or else anchors the record that comes next, at `position`.
    pub fn supply_pc(&mut self, position: usize, pc: Pc) {
        let count = self.anchors.len();
        if count == 0 {
            return;
        }
        match self.unfilled {
            0 => self.anchors.push(Anchor { position, pc }),
            waiting => self.anchors[count - waiting].pc = pc,
        }
        self.unfilled = if pc == Pc::NULL { self.unfilled.max(1) } else { self.unfilled.saturating_sub(1) };
    }

    fn capacity_in_bytes(&self) -> usize {
        size_of::<Self>()
            + self.records.capacity() * size_of::<Record>()
            + self.timeline.spans.capacity() * size_of::<Span>()
            + self.anchors.capacity() * size_of::<Anchor>()
    }
}

/// The buffers of delivered waves, for later waves to reuse. Any number of parses may share one.
#[derive(Debug, Default)]
pub struct Pool(Mutex<Spare>);

#[derive(Debug, Default)]
struct Spare {
    waves: Vec<RawWave>,
    bytes: usize,
}

impl Pool {
    const LIMIT_IN_BYTES: usize = 48 << 20;

    /// An empty pool.
    pub const fn new() -> Self {
        Self(Mutex::new(Spare { waves: Vec::new(), bytes: 0 }))
    }

    /// Frees the buffers.
    pub fn clear(&self) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = Spare::default();
    }

    pub(crate) fn open(&self, header: WaveHeader, keep_timeline: bool) -> RawWave {
        let mut spare = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let wave = match spare.waves.pop() {
            Some(wave) => {
                spare.bytes -= wave.capacity_in_bytes();
                wave
            }
            None => RawWave::default(),
        };
        drop(spare);
        wave.reused(header, keep_timeline)
    }

    pub(crate) fn recycle(&self, wave: RawWave) {
        let mut spare = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if spare.bytes + wave.capacity_in_bytes() <= Self::LIMIT_IN_BYTES {
            spare.bytes += wave.capacity_in_bytes();
            spare.waves.push(wave);
        }
    }
}
