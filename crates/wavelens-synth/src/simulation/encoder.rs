//! What the waves do, in the tokens of their generation.

use std::io::{self, Write};

use wavelens_sqtt::{Category, Cycles, Generation};

use super::{LOAD, Launch};
use crate::Program;
use crate::program::{Kind, Line};
use crate::tokens::{Gfx9, Issue, Place, Rdna, Registers};

/// How an issued instruction is traced.
#[derive(Debug, Clone, Copy)]
pub struct Op {
    /// The op of its INST token.
    pub code: u8,
    /// The category and the cycles that the code stands for.
    pub category: Category,
    pub cycles: Cycles,
}

/// From gfx10, a vector instruction of one cycle has a token of its own.
const VALU_TOKEN: u8 = u8::MAX;

impl Op {
    fn new(code: u8, category: Category, cycles: Cycles) -> Self {
        Self { code, category, cycles }
    }

    pub fn of(line: &Line, taken: bool, generation: Generation) -> Self {
        if generation == Generation::Gfx9 {
            Self::on_gfx9(line.kind, taken)
        } else {
            Self::on_rdna(line, taken, generation)
        }
    }

    fn on_gfx9(kind: Kind, taken: bool) -> Self {
        let (code, category) = match kind {
            Kind::Smem => (0, Category::SMEM),
            Kind::Valu => (5, Category::VALU),
            Kind::Matrix => (28, Category::VALU),
            Kind::BufferLoad => (2, Category::VMEM),
            Kind::BufferStore => (3, Category::VMEM),
            Kind::GlobalLoad | Kind::Flat => (14, Category::FLAT),
            Kind::GlobalStore => (4, Category::FLAT),
            Kind::LdsRead | Kind::LdsWrite => (6, Category::LDS),
            Kind::Branch if taken => (12, Category::JUMP),
            Kind::Branch => (13, Category::NEXT),
            Kind::Indirect => (7, Category::SALU),
            Kind::Signal | Kind::Barrier | Kind::End => (15, Category::MESSAGE),
            Kind::Salu | Kind::Immediate | Kind::Untraced => (1, Category::SALU),
        };
        Self::new(code, category, 4)
    }

    fn on_rdna(line: &Line, taken: bool, generation: Generation) -> Self {
        use Generation::{Gfx10, Gfx12, Gfx1250};
        match line.kind {
            Kind::Smem => Self::new(1, Category::SMEM, 1),
            Kind::Valu => Self::new(VALU_TOKEN, Category::VALU, 1),
            Kind::Matrix => match (generation, line.busy) {
                (Gfx12, 32..) => Self::new(142, Category::VALU, 32),
                (Gfx12, 16..) => Self::new(141, Category::VALU, 16),
                (Gfx12, _) => Self::new(140, Category::VALU, 8),
                (Gfx1250, _) => Self::new(178, Category::VALU, 8),
                _ => Self::new(11, Category::VALU, 4),
            },
            Kind::BufferLoad => Self::new(47, Category::VMEM, 1),
            Kind::BufferStore => Self::new(50, Category::VMEM, 2),
            Kind::GlobalLoad => Self::new(35, Category::VMEM, 1),
            Kind::GlobalStore => Self::new(if generation == Gfx10 { 37 } else { 36 }, Category::VMEM, 2),
            Kind::Flat => Self::new(if generation == Gfx10 { 31 } else { 28 }, Category::FLAT, 2),
            Kind::LdsRead => Self::new(41, Category::LDS, 1),
            Kind::LdsWrite => Self::new(43, Category::LDS, 2),
            Kind::Branch if taken => Self::new(3, Category::JUMP, 1),
            Kind::Branch => Self::new(4, Category::NEXT, 1),
            Kind::Indirect => Self::new(5, Category::SALU, 1),
            Kind::Signal => Self::new(122, Category::MESSAGE, 1),
            Kind::Barrier | Kind::End => Self::new(19, Category::IMMED, 1),
            Kind::Salu | Kind::Immediate | Kind::Untraced => Self::new(0, Category::SALU, 1),
        }
    }
}

/// gfx9 reports all slots of a SIMD in one ISSUE for each tick, and what they issued afterwards.
#[derive(Debug, Default)]
pub struct Ticks {
    stream: Gfx9,
    time: Cycles,
    next_timestamp: Cycles,
    codes: [u32; 4],
    ops: Vec<(Place, u8)>,
}

impl Ticks {
    const TIMESTAMP_PERIOD: Cycles = 8192;

    fn issue(&mut self, place: Place, issue: Issue) {
        self.codes[usize::from(place.simd)] |= (issue as u32) << (2 * place.slot);
    }

    /// The stream, once it has all that happened so far.
    fn flushed(&mut self) -> &mut Gfx9 {
        self.stream.at(self.time);
        for (simd, codes) in (0..).zip(std::mem::take(&mut self.codes)).filter(|(_, codes)| *codes != 0) {
            self.stream.issues(simd, codes);
        }
        for (place, op) in self.ops.drain(..) {
            self.stream.inst(place, op);
        }
        if self.time >= self.next_timestamp {
            self.next_timestamp = self.time + Self::TIMESTAMP_PERIOD;
            self.stream.timestamp();
        }
        &mut self.stream
    }
}

#[derive(Debug)]
pub enum Encoder {
    Gfx9(Ticks),
    Rdna(Rdna),
}

/// Evaluates `$call` on whichever stream is being written.
macro_rules! on_stream {
    ($encoder:expr, $stream:ident => $call:expr) => {
        match $encoder {
            Encoder::Gfx9(ticks) => {
                let $stream = ticks.flushed();
                _ = $call;
            }
            Encoder::Rdna($stream) => _ = $call,
        }
    };
}

fn prologue(stream: &mut impl Registers, generation: Generation, launch: &Launch) {
    if launch.code_object_markers || launch.realtime_period.is_some() {
        stream.enable_markers();
    }
    if launch.realtime_period.is_some() {
        stream.frequency(100_000);
    }
    if launch.code_object_markers {
        stream.load(LOAD, true);
    }
    let lanes = if generation == Generation::Gfx9 { 64 } else { 32 };
    let granule = if generation == Generation::Gfx1250 { 2 } else { 1 };
    // RSRC1 counts blocks of vector and scalar registers; RSRC2 counts user registers and blocks of LDS.
    const SGPR_BLOCKS_BIT: u32 = 7;
    const USER_SGPRS_BIT: u32 = 1;
    const LDS_BLOCKS_BIT: u32 = 15;
    let rsrc1 = (launch.vgprs / (8 * granule) - 1) | 2 << SGPR_BLOCKS_BIT;
    let rsrc2 = (launch.lds_bytes / (512 * granule)) << LDS_BLOCKS_BIT | 4 << USER_SGPRS_BIT;
    let threads = [lanes * launch.waves_per_workgroup as u32, 1, 1];
    stream.entry(LOAD.base + Program::ENTRY).dispatch(threads, [rsrc1, rsrc2]);
}

impl Encoder {
    pub fn new(generation: Generation, launch: &Launch, silent_barriers: bool) -> Self {
        let mut encoder = match generation {
            Generation::Gfx9 => Self::Gfx9(Ticks::default()),
            _ => {
                Self::Rdna(Rdna::with_header_bits(generation, if silent_barriers { Rdna::SILENT_BARRIERS } else { 0 }))
            }
        };
        on_stream!(&mut encoder, stream => prologue(stream, generation, launch));
        encoder
    }

    pub fn at(&mut self, time: Cycles) {
        match self {
            Self::Gfx9(ticks) if ticks.time == time => {}
            Self::Gfx9(ticks) => {
                ticks.flushed();
                ticks.time = time;
            }
            Self::Rdna(stream) => _ = stream.at(time),
        }
    }

    pub fn start(&mut self, place: Place, workgroup: u8) {
        match self {
            Self::Gfx9(ticks) => _ = ticks.flushed().start(place, 64, workgroup),
            Self::Rdna(stream) => _ = stream.start(place, 96),
        }
    }

    pub fn end(&mut self, place: Place) {
        on_stream!(self, stream => stream.end(place));
    }

    pub fn stalled(&mut self, place: Place) {
        match self {
            Self::Gfx9(ticks) => ticks.issue(place, Issue::Stalled),
            Self::Rdna(stream) => _ = stream.ready(1 << place.slot),
        }
    }

    pub fn issued(&mut self, place: Place, op: Op) {
        match self {
            Self::Gfx9(ticks) => {
                ticks.issue(place, Issue::Issued);
                ticks.ops.push((place, op.code));
            }
            Self::Rdna(stream) if op.code == VALU_TOKEN => _ = stream.valu(place.slot),
            Self::Rdna(stream) => _ = stream.inst(place.slot, op.code.into()),
        }
    }

    pub fn immediate(&mut self, place: Place) {
        match self {
            Self::Gfx9(ticks) => ticks.issue(place, Issue::Immediate),
            Self::Rdna(stream) => _ = stream.immediate(place.slot),
        }
    }

    pub fn jumped(&mut self, place: Place, address: u64) {
        match self {
            Self::Gfx9(ticks) => _ = ticks.flushed().pc(place, LOAD.base + address),
            Self::Rdna(stream) => _ = stream.pc(place.slot, LOAD.base + address),
        }
    }

    pub fn data(&mut self, place: Place, value: u32) {
        on_stream!(self, stream => stream.data(place, value));
    }

    pub fn realtime(&mut self, value: u64) {
        on_stream!(self, stream => stream.realtime(value));
    }

    pub fn finish(&mut self) {
        match self {
            Self::Gfx9(ticks) => _ = ticks.flushed(),
            Self::Rdna(stream) => _ = stream.pad(),
        }
    }

    /// Hands over the bytes written if there are `least` of them, and returns how many it did.
    pub fn drain(&mut self, least: usize, out: &mut dyn Write) -> io::Result<u64> {
        let bytes = match self {
            Self::Gfx9(ticks) => &mut ticks.stream.bytes,
            Self::Rdna(stream) => &mut stream.bytes,
        };
        if bytes.len() < least {
            return Ok(0);
        }
        out.write_all(bytes)?;
        Ok(bytes.drain(..).len() as u64)
    }
}
