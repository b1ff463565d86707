//! The compute registers that describe a kernel launch.

use crate::bits::{Field, set_half};
use crate::markers::Markers;
use crate::{Cycles, Dispatch, Event, EventKind, Pc};

pub const THREADS_X: u32 = 0x07;
pub const THREADS_Z: u32 = 0x09;
pub const PROGRAM_LOW: u32 = 0x0C;
pub const PROGRAM_HIGH: u32 = 0x0D;
pub const RSRC1: u32 = 0x12;
pub const RSRC2: u32 = 0x13;

const VGPR_BLOCKS: Field = Field(0, 5);
const SGPR_BLOCKS: Field = Field(7, 9);
const USER_SGPRS: Field = Field(1, 5);
const LDS_BLOCKS: Field = Field(15, 23);

/// A hardware queue: a micro engine and one of its pipes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Queue {
    pub me: u8,
    pub pipe: u8,
}

impl Queue {
    pub const COUNT: usize = 8;

    pub fn index(self) -> usize {
        usize::from((self.me & 1) * 4 + (self.pipe & 3))
    }

    /// The form that a wave's record has.
    pub fn dispatcher(self) -> u8 {
        self.me * 16 + self.pipe
    }

    pub fn event(self, kind: EventKind, time: Cycles) -> Event {
        Event { me: self.me & 1, pipe: self.pipe, ..Event::plain(kind, time) }
    }
}

/// The sizes of the blocks in which a generation counts resources.
#[derive(Debug, Clone, Copy)]
pub struct Granules {
    pub vgprs: u32,
    /// `None` where every wave has 128.
    pub sgprs: Option<u32>,
    pub lds_bytes: u32,
}

#[derive(Debug, Default)]
pub struct Registers {
    /// In units of 256 bytes.
    program: [u64; Queue::COUNT],
    threads: [u32; 3],
    rsrc1: u64,
    rsrc2: u64,
}

impl Registers {
    pub fn write(&mut self, register: u32, data: u32, queue: Queue) {
        match register {
            PROGRAM_LOW | PROGRAM_HIGH => set_half(&mut self.program[queue.index()], register == PROGRAM_HIGH, data),
            THREADS_X..=THREADS_Z => self.threads[(register - THREADS_X) as usize] = data,
            RSRC1 => self.rsrc1 = data.into(),
            RSRC2 => self.rsrc2 = data.into(),
            _ => {}
        }
    }

    pub fn start_pc(&self, queue: Queue, markers: &Markers) -> Pc {
        markers.translate(Field(0, 47).of(self.program[queue.index()] << 8))
    }

    pub fn dispatch(&self, time: Cycles, queue: Queue, granules: Granules, markers: &Markers) -> Dispatch {
        let flag_bits = [(self.rsrc1, 10), (self.rsrc1, 11), (self.rsrc1, 14), (self.rsrc2, 0)];
        Dispatch {
            time,
            me: queue.me,
            pipe: queue.pipe,
            user_sgprs: USER_SGPRS.of(self.rsrc2) as u16,
            flags: flag_bits.iter().rev().fold(0, |flags, &(word, bit)| flags << 1 | Field::bit(bit).u32(word)),
            vgprs: granules.vgprs * (VGPR_BLOCKS.u32(self.rsrc1) + 1),
            sgprs: granules.sgprs.map_or(128, |granule| granule * (SGPR_BLOCKS.u32(self.rsrc1) + 1)),
            lds_bytes: granules.lds_bytes * LDS_BLOCKS.u32(self.rsrc2),
            threads: self.threads,
            entry: self.start_pc(queue, markers),
        }
    }
}
