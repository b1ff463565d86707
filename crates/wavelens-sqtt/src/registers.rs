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
/// The bits of RSRC1 that become the lowest three of AMD's dispatch flags, and the bit of RSRC2 that is the fourth.
const RSRC1_FLAGS: [Field; 3] = [Field::bit(10), Field::bit(11), Field::bit(14)];
const SCRATCH_ENABLED: Field = Field::bit(0);

/// The program registers hold an address in units of this many bytes.
const PROGRAM_UNIT: u64 = 256;
const GPU_ADDRESS: Field = Field(0, 47);

/// A hardware queue: a micro engine and one of its pipes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Queue {
    pub me: u8,
    pub pipe: u8,
}

impl Queue {
    pub const COUNT: usize = 8;

    /// Every queue, in the order of [`Self::index`].
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(|index| Self { me: index / 4, pipe: index % 4 })
    }

    pub fn index(self) -> usize {
        usize::from((self.me & 1) * 4 + (self.pipe & 3))
    }

    /// The queue as one number, as [`crate::WaveHeader::dispatcher`] has it.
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
    /// For each queue the kernel's address, in units of [`PROGRAM_UNIT`].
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
        markers.translate(GPU_ADDRESS.of(self.program[queue.index()].wrapping_mul(PROGRAM_UNIT)))
    }

    fn dispatch_flags(&self) -> u32 {
        let mut flags = SCRATCH_ENABLED.u32(self.rsrc2) << RSRC1_FLAGS.len();
        for (position, flag) in RSRC1_FLAGS.into_iter().enumerate() {
            flags |= flag.u32(self.rsrc1) << position;
        }
        flags
    }

    pub fn dispatch(&self, time: Cycles, queue: Queue, granules: Granules, markers: &Markers) -> Dispatch {
        Dispatch {
            time,
            me: queue.me,
            pipe: queue.pipe,
            user_sgprs: USER_SGPRS.of(self.rsrc2) as u16,
            flags: self.dispatch_flags(),
            vgprs: granules.vgprs * (VGPR_BLOCKS.u32(self.rsrc1) + 1),
            sgprs: granules.sgprs.map_or(128, |granule| granule * (SGPR_BLOCKS.u32(self.rsrc1) + 1)),
            lds_bytes: granules.lds_bytes * LDS_BLOCKS.u32(self.rsrc2),
            threads: self.threads,
            entry: self.start_pc(queue, markers),
        }
    }
}
