//! What the directed tests share.

use wavelens_sqtt::{Cycles, Ending, Fault, Generation, InstructionSource, Pc, Rules};
use wavelens_synth::LOAD;
use wavelens_synth::tokens::{Gfx9, Place, Rdna, Registers};

use crate::decoded::{Collection, Wave, decode};

/// The wave that [`gfx9`] and [`rdna`] start.
pub const WAVE: Place = Place::traced(0, 0);
pub const ELSEWHERE: Place = Place { cu: 2, simd: 1, slot: 3 };
pub const ENTRY: Pc = Pc::new(1, 0);

pub const SMEM: u8 = 1;
pub const SALU: u8 = 2;
pub const VMEM: u8 = 3;
pub const FLAT: u8 = 4;
pub const LDS: u8 = 5;
pub const VALU: u8 = 6;
pub const IMMED: u8 = 9;
pub const CONTEXT: u8 = 10;
pub const MESSAGE: u8 = 11;
pub const BVH: u8 = 12;

pub const IDLE: i32 = 1;
pub const EXEC: i32 = 2;
pub const WAIT: i32 = 3;
pub const STALL: i32 = 4;

pub type Records = Vec<(u8, Cycles, Cycles, i32)>;

/// Stands for the line of an instruction that matched none.
pub const NONE: u64 = u64::MAX;

/// Instructions of four bytes from [`ENTRY`], which remember which lines were asked for.
#[derive(Default)]
pub struct Listing<'a> {
    pub lines: &'a [&'a str],
    pub asked: Vec<u64>,
}

impl InstructionSource for &mut Listing<'_> {
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)> {
        self.asked.push(line_of(pc));
        Some((self.lines.get(line_of(pc) as usize)?.as_bytes(), 4))
    }
}

fn line_of(pc: Pc) -> u64 {
    if pc.code_object == 1 { pc.address / 4 } else { NONE }
}

/// The GPU address of a line.
pub fn address(line: u64) -> u64 {
    LOAD.base + 4 * line
}

pub fn announce<R: Registers>(stream: &mut R) -> &mut R {
    stream.enable_markers().load(LOAD, true).entry(LOAD.base)
}

/// A stream in which [`WAVE`] has started at time 0 and [`ENTRY`].
pub fn gfx9() -> Gfx9 {
    announce(&mut Gfx9::default()).start(WAVE, 64, 0).clone()
}

/// The same from gfx10.
pub fn rdna(generation: Generation) -> Rdna {
    announce(&mut Rdna::new(generation)).start(WAVE, 96).clone()
}

pub trait Stream {
    fn trace(&self) -> Vec<u8>;

    fn decoded_by(&self, rules: Rules, lines: &[&str]) -> Collection {
        decode(&self.trace(), &mut Listing { lines, asked: Vec::new() }, rules)
    }

    fn decoded(&self) -> Collection {
        self.decoded_by(Rules::V0_2, &[])
    }

    /// The first wave that is delivered.
    fn wave(&self, lines: &[&str]) -> Wave {
        self.decoded_by(Rules::V0_2, lines).waves.remove(0)
    }
}

impl Stream for Gfx9 {
    fn trace(&self) -> Vec<u8> {
        self.bytes.clone()
    }
}

impl Stream for Rdna {
    fn trace(&self) -> Vec<u8> {
        self.clone().pad().bytes.clone()
    }
}

/// A trace as it is, with no padding.
impl Stream for [u8] {
    fn trace(&self) -> Vec<u8> {
        self.to_vec()
    }
}

impl Wave {
    pub fn records(&self) -> Records {
        self.instructions.iter().map(|(r, _)| (r.category().0, r.time, r.stall(), r.duration)).collect()
    }

    pub fn states(&self) -> Vec<(i32, i32)> {
        self.timeline.iter().map(|span| (span.state.0, span.duration)).collect()
    }

    pub fn lines(&self) -> Vec<u64> {
        self.instructions.iter().map(|(_, pc)| line_of(*pc)).collect()
    }
}

impl Collection {
    /// Each occupancy record's time, slot, PC and whether it is a start.
    pub fn residents(&self) -> Vec<(Cycles, u8, Pc, bool)> {
        self.occupancy.iter().map(|record| (record.time, record.slot, record.pc, record.start)).collect()
    }

    /// The time and type of each event but the load that [`announce`] causes.
    pub fn later_events(&self) -> Vec<(Cycles, u8)> {
        self.events[1..].iter().map(|event| (event.time, event.kind.0)).collect()
    }

    pub fn readings(&self) -> Vec<(Cycles, u64)> {
        self.realtime.iter().map(|reading| (reading.shader_clock, reading.realtime_clock)).collect()
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.order.iter().map(|(kind, _)| *kind).collect()
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Ending::Broken(fault) = &self.reports[0].ending { Some(fault) } else { None }
    }
}
