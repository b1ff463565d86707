//! Finding launches and flushes in a continuous capture without decoding it, and cutting a trace out of it.
//!
//! A capture arrives as chunks that begin on a token. [`ChunkFormat::scan`] needs nothing from earlier chunks, so
//! chunks can be scanned side by side; only the short [`ChunkState::advance`] must go in order. No clock is kept.
//! Only release 0.2 has this, so the rules are always its own.

use crate::bits::Field;
use crate::markers::{self, Markers, payload};
use crate::registers::{self, Granules, Queue, Registers};
use crate::{Dispatch, Event, Generation, Rules, gfx9, rdna};

/// The compute registers that a standalone trace restores, in the order in which it does.
const QUEUE_REGISTERS: [[u32; 2]; 2] = [[registers::PROGRAM_LOW, registers::PROGRAM_HIGH], [PACKET_LOW, PACKET_HIGH]];
const SHARED_REGISTERS: [u32; 6] =
    [registers::THREADS_X, THREADS_Y, registers::THREADS_Z, registers::RSRC1, registers::RSRC2, RSRC3];
const THREADS_Y: u32 = 0x08;
const PACKET_LOW: u32 = 0x0E;
const PACKET_HIGH: u32 = 0x0F;
const RSRC3: u32 = 0x2D;

/// A write to a register.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Write {
    pub queue: Queue,
    /// Among the compute registers; `None` is USERDATA2.
    pub register: Option<u32>,
    pub data: u32,
}

/// What a token of interest says.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    Write(Write),
    Launch(Queue),
    Event(Event),
}

/// Joins the fields of a token.
pub(crate) fn pack<const N: usize>(fields: [(Field, u32); N]) -> u64 {
    fields.into_iter().fold(0, |token, (Field(lowest, _), value)| token | u64::from(value) << lowest)
}

/// The token format of a capture that can be scanned: gfx9, gfx12 or gfx1250.
#[derive(Debug, Clone, Copy)]
pub struct ChunkFormat {
    header: u64,
    generation: Generation,
}

/// The register and event tokens of a chunk, each with its offset in bytes.
#[derive(Debug)]
pub struct ScannedChunk {
    steps: Vec<(usize, Step)>,
    granules: Granules,
}

impl ChunkFormat {
    /// The format of a capture whose first chunk this is.
    pub fn of_first_chunk(chunk: &[u8]) -> Option<Self> {
        let header = *chunk.first_chunk()?;
        let generation = crate::generation_of_header(header, Rules::V0_2)?;
        let supported = !matches!(generation, Generation::Gfx10 | Generation::Gfx11);
        supported.then_some(Self { header: u64::from_le_bytes(header), generation })
    }

    /// Picks out the tokens of interest. One that the end of the chunk cuts short is left out.
    pub fn scan(self, chunk: &[u8], is_first: bool) -> ScannedChunk {
        let (steps, granules) = match self.generation {
            Generation::Gfx9 => (gfx9::quick::scan(chunk, is_first), gfx9::granules(self.header)),
            generation => (rdna::quick::scan(chunk, generation), rdna::Settings::of_header(self.header).granules),
        };
        ScannedChunk { steps, granules }
    }
}

/// What a scan reports. Its time is 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Landmark {
    /// A kernel launch.
    Dispatch(Dispatch),
    /// A flush.
    Event(Event),
}

/// The registers and the loaded code objects at some point of a capture. The default is its start.
#[derive(Debug, Clone, Default)]
pub struct ChunkState {
    per_queue: [[[u32; 2]; 2]; Queue::COUNT],
    shared: [u32; 6],
    markers: Markers,
}

impl ChunkState {
    /// Moves to the end of the chunk. Gives its landmarks in order, each with the offset of its token.
    pub fn advance(&mut self, chunk: &ScannedChunk) -> Vec<(usize, Landmark)> {
        let mut found = Vec::new();
        for &(offset, step) in &chunk.steps {
            match step {
                Step::Write(write) => self.write(write),
                Step::Launch(queue) => found.push((offset, Landmark::Dispatch(self.dispatch(queue, chunk.granules)))),
                Step::Event(event) => found.push((offset, Landmark::Event(event))),
            }
        }
        found
    }

    /// The header, then tokens that bring a decoder to this state. With the bytes from here on it is a whole trace.
    pub fn preamble(&self, format: ChunkFormat) -> Vec<u8> {
        let encode = if format.generation == Generation::Gfx9 { gfx9::quick::encode } else { rdna::quick::encode };
        let mut bytes = format.header.to_le_bytes().to_vec();
        for write in self.register_writes() {
            encode(write, &mut bytes);
        }
        for data in self.marker_words() {
            encode(Write { queue: Queue::default(), register: None, data }, &mut bytes);
        }
        bytes
    }

    fn write(&mut self, Write { queue, register, data }: Write) {
        let Some(register) = register else {
            self.markers.write(data, queue);
            return;
        };
        let values = self.per_queue[queue.index()].as_flattened_mut().iter_mut().chain(&mut self.shared);
        let mut kept = QUEUE_REGISTERS.as_flattened().iter().chain(&SHARED_REGISTERS).zip(values);
        if let Some((_, value)) = kept.find(|(kept, _)| **kept == register) {
            *value = data;
        }
    }

    fn dispatch(&self, queue: Queue, granules: Granules) -> Dispatch {
        let mut registers = Registers::default();
        for write in self.register_writes() {
            if let Some(register) = write.register {
                registers.write(register, write.data, write.queue);
            }
        }
        registers.dispatch(0, queue, granules, &self.markers)
    }

    /// The writes that restore the compute registers. A queue's address of 0 needs none.
    fn register_writes(&self) -> Vec<Write> {
        let mut writes = Vec::new();
        for queue in Queue::all() {
            for (registers, halves) in QUEUE_REGISTERS.into_iter().zip(self.per_queue[queue.index()]) {
                if halves == [0, 0] {
                    continue;
                }
                for (register, data) in registers.into_iter().zip(halves) {
                    writes.push(Write { queue, register: Some(register), data });
                }
            }
        }
        for (register, data) in SHARED_REGISTERS.into_iter().zip(self.shared) {
            writes.push(Write { queue: Queue::default(), register: Some(register), data });
        }
        writes
    }

    /// The words that announce the loaded code objects.
    fn marker_words(&self) -> Vec<u32> {
        let mut words = Vec::new();
        if self.markers.enabled() {
            words.push(markers::ENABLE);
        }
        for load in self.markers.loads() {
            words.extend(marker(payload::ID_LOW, load.code_object as u32));
            words.extend(marker(payload::ID_HIGH, (load.code_object >> 32) as u32));
            words.extend(marker(payload::SIZE_LOW, load.size as u32));
            words.extend(marker(payload::SIZE_HIGH, (load.size >> 32) as u32));
            words.extend(marker(payload::BASE_LOW, load.base as u32));
            words.extend(marker(payload::BASE_HIGH, (load.base >> 32) as u32));
            words.extend(marker(payload::TAIL, pack([(markers::tail::FROM_START, 1)]) as u32));
        }
        words
    }
}

/// The two words that give one part of a code object's load.
fn marker(kind: u8, payload: u32) -> [u32; 2] {
    let header = pack([(markers::OPCODE, markers::CODE_OBJECT.into()), (markers::TYPE, kind.into())]);
    [header as u32, payload]
}
