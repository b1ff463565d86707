//! The tokens of gfx9.

use wavelens_sqtt::Cycles;

use super::{Place, Registers, TRACED_CU, field};

/// What an ISSUE token says of a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Issue {
    /// Its instruction cannot issue.
    Stalled = 1,
    /// Its instruction issued, and an INST token will say what it was.
    Issued = 2,
    /// An instruction that reaches no pipe is over.
    Immediate = 3,
}

/// Writes a gfx9 stream. Times are multiples of 4.
#[derive(Debug, Clone)]
pub struct Gfx9 {
    /// What has been written. It may be emptied between tokens.
    pub bytes: Vec<u8>,
    clock: Cycles,
    time: Cycles,
    stamped: bool,
    me: u8,
    pipe: u8,
}

/// The GPU's own clock when the trace begins.
const EPOCH: Cycles = 0x0490_cbf0_7750;

impl Default for Gfx9 {
    fn default() -> Self {
        Self::with_header(Self::HEADER)
    }
}

fn place_fields(place: Place) -> u64 {
    field(place.cu >> 7, 5) | field(place.cu & 15, 6) | field(place.slot, 10) | field(place.simd, 14)
}

impl Gfx9 {
    /// The header of an MI300 that traces all SIMDs of [`TRACED_CU`].
    pub const HEADER: u64 = 0x11 | 5 << 13 | 0xF << 16 | (TRACED_CU as u64) << 20;

    /// Begins a stream with any header.
    pub fn with_header(header: u64) -> Self {
        Self { bytes: header.to_le_bytes().to_vec(), clock: 0, time: 0, stamped: false, me: 0, pipe: 0 }
    }

    /// Sets the time of the tokens that follow.
    pub fn at(&mut self, time: Cycles) -> &mut Self {
        self.time = time;
        self
    }

    /// Sets the queue of the register writes and wave starts that follow.
    pub fn queue(&mut self, me: u8, pipe: u8) -> &mut Self {
        self.me = me;
        self.pipe = pipe;
        self
    }

    /// Appends the low bytes of `word`, and takes no account of their delta.
    pub fn raw(&mut self, word: u64, bytes: usize) -> &mut Self {
        let length = self.bytes.len() + bytes;
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.bytes.truncate(length);
        self
    }

    /// Writes TIME tokens until at most `most` ticks are left, and returns those.
    fn delta(&mut self, most: u64) -> u64 {
        let mut ticks = (self.time - self.clock).max(0).unsigned_abs() / 4;
        self.clock = self.clock.max(self.time);
        while ticks > most {
            self.raw(ticks.min(255) << 4, 2);
            ticks = ticks.saturating_sub(255);
        }
        ticks
    }

    /// Any token but MISC: its type and fields, and its length.
    pub fn token(&mut self, word: u64, bytes: usize) -> &mut Self {
        let delta = self.delta(1);
        self.raw(word | delta << 4, bytes)
    }

    /// A MISC token: 2 reports lost packets, 4 and 5 a stall of the trace, 6 a request to save contexts.
    pub fn misc(&mut self, kind: u8) -> &mut Self {
        let delta = self.delta(255);
        self.raw(delta << 4 | field(kind, 13), 2)
    }

    /// A TIME_RESET and the TIMESTAMP that gives the present time, or 4 if that is 0.
    pub fn timestamp(&mut self) -> &mut Self {
        // The first correction takes a tick off, which the reset's own delta makes up for.
        let first = !std::mem::replace(&mut self.stamped, true);
        if first {
            self.delta(0);
        }
        self.clock = self.time.max(4);
        let value = (EPOCH + self.time).unsigned_abs();
        self.raw(field(first, 4) | 1 << 13, 2).raw(1 | value << 16, 8)
    }

    /// A WAVE_START. A `count` above 64 marks a context switch.
    pub fn start(&mut self, place: Place, count: u8, group: u8) -> &mut Self {
        let queue = field(self.pipe, 16) | field(self.me, 18);
        self.token(3 | place_fields(place) | queue | field(count, 22) | field(group & 7, 29), 4)
    }

    /// A WAVE_END.
    pub fn end(&mut self, place: Place) -> &mut Self {
        self.token(6 | place_fields(place), 2)
    }

    /// An ISSUE for one slot.
    pub fn issue(&mut self, place: Place, issue: Issue) -> &mut Self {
        self.issues(place.simd, (issue as u32) << (2 * place.slot))
    }

    /// An ISSUE with two bits of `codes` for each slot.
    pub fn issues(&mut self, simd: u8, codes: u32) -> &mut Self {
        self.token(13 | field(simd, 5) | field(codes, 8), 4)
    }

    /// An INST.
    pub fn inst(&mut self, place: Place, op: u8) -> &mut Self {
        self.token(10 | field(place.slot, 5) | field(place.simd, 9) | field(op, 11), 2)
    }

    /// An ISSUE and its INST.
    pub fn execute(&mut self, place: Place, op: u8) -> &mut Self {
        self.issue(place, Issue::Issued).inst(place, op)
    }

    /// An INST_PC.
    pub fn pc(&mut self, place: Place, address: u64) -> &mut Self {
        self.token(11 | field(place.slot, 5) | field(place.simd, 9) | field(address / 4, 16), 8)
    }

    /// A SHADERDATA.
    pub fn data(&mut self, place: Place, value: u32) -> &mut Self {
        self.token(12 | place_fields(place) | field(value, 16), 6)
    }

    /// A PERF, with counts of 13 bits.
    pub fn counters(&mut self, cu: u8, bank: u8, counts: [u16; 4]) -> &mut Self {
        let counts: u64 = counts.into_iter().zip([12, 25, 38, 51]).map(|(count, low)| field(count, low)).sum();
        self.token(14 | place_fields(Place { cu, simd: 0, slot: bank }) | counts, 8)
    }

    /// A whole reading of the realtime clock, through USERDATA3.
    pub fn realtime(&mut self, value: u64) -> &mut Self {
        for word in [5, value as u32, (value >> 32) as u32, value as u32] {
            self.register(0xC343, word);
        }
        self
    }

    fn queue_fields(&self) -> u64 {
        field(self.pipe, 5) | field(self.me & 1 == 0, 7)
    }
}

impl Registers for Gfx9 {
    fn compute_register(&mut self, register: u32, data: u32) -> &mut Self {
        self.token(5 | self.queue_fields() | field(register, 9) | field(data, 16), 6)
    }

    fn register(&mut self, address: u32, data: u32) -> &mut Self {
        self.token(2 | self.queue_fields() | 1 << 15 | field(address, 16) | field(data, 32), 8)
    }

    fn initiate_dispatch(&mut self) -> &mut Self {
        self.compute_register(0, 1)
    }
}
