//! The tokens of gfx10, gfx11, gfx12 and gfx1250.

use std::ops::RangeInclusive;

use wavelens_sqtt::Cycles;
use wavelens_sqtt::Generation::{self, Gfx10, Gfx11, Gfx12, Gfx1250};

use super::{Place, Registers, TRACED_CU, field};

/// Writes a stream of gfx10 or later.
#[derive(Debug, Clone)]
pub struct Rdna {
    /// The whole bytes written. It may be emptied between tokens.
    pub bytes: Vec<u8>,
    /// The low half of the next byte.
    nibble: Option<u8>,
    generation: Generation,
    clock: Cycles,
    time: Cycles,
    me: u8,
    pipe: u8,
    /// The slots that a VALU token of gfx1250 can name, the latest first.
    recent: [Option<u8>; 5],
}

impl Rdna {
    /// The bit of a gfx12 header which says that barrier waits may leave no token.
    pub const SILENT_BARRIERS: u64 = 1 << 59;

    /// Begins a stream that traces SIMD 0 of [`TRACED_CU`], on a GPU whose fp64 instructions take 32 cycles.
    pub fn new(generation: Generation) -> Self {
        Self::with_header_bits(generation, 0)
    }

    /// The same, with more bits set in the header.
    pub fn with_header_bits(generation: Generation, bits: u64) -> Self {
        let version: u8 = match generation {
            Gfx11 => 3,
            Gfx12 => 4,
            Gfx1250 => 5,
            _ => 2,
        };
        let header = 0x11 | field(version, 7) | field(TRACED_CU, 15) | 6 << 28 | bits;
        let bytes = header.to_le_bytes().to_vec();
        Self { bytes, nibble: None, generation, clock: 0, time: 0, me: 0, pipe: 0, recent: [None; 5] }
    }

    /// Sets the time of the tokens that follow.
    pub fn at(&mut self, time: Cycles) -> &mut Self {
        self.time = time;
        self
    }

    /// Sets the queue of the register writes, events and wave starts that follow.
    pub fn queue(&mut self, me: u8, pipe: u8) -> &mut Self {
        self.me = me;
        self.pipe = pipe;
        self
    }

    /// Appends up to 64 bits, a multiple of 4, and takes no account of their delta.
    pub fn raw(&mut self, word: u64, bits: usize) -> &mut Self {
        let bits = if self.generation == Gfx1250 { bits.next_multiple_of(8) } else { bits };
        let (word, bits) = match self.nibble {
            Some(low) => (u128::from(word) << 4 | u128::from(low), bits + 4),
            None => (u128::from(word), bits),
        };
        let bytes = word.to_le_bytes();
        let length = self.bytes.len() + bits / 8;
        self.bytes.extend_from_slice(&bytes);
        self.bytes.truncate(length);
        self.nibble = (bits % 8 != 0).then(|| bytes[bits / 8] & 15);
        self
    }

    /// Completes the last byte, and adds so many zeros that no token is near the end of the buffer.
    pub fn pad(&mut self) -> &mut Self {
        self.align().bytes.extend([0; 32]);
        self
    }

    /// Completes the last byte.
    pub fn align(&mut self) -> &mut Self {
        self.bytes.extend(self.nibble.take());
        self
    }

    /// A TIMESTAMP: with neither flag its value is added to the clock. gfx10 has no flag for loss.
    fn timestamp(&mut self, value: u64, realtime: bool, lost: bool) -> &mut Self {
        match self.generation {
            Gfx10 => self.raw(1 | (1 + u64::from(realtime)) << 14 | value << 16, 64),
            Gfx11 => self.raw(1 | field(lost, 8) | field(realtime, 9) | value << 12, 48),
            _ => self.raw(1 | field(realtime, 7) | field(lost, 8) | value << 12, 64),
        }
    }

    /// Writes time tokens until at most `most` cycles are left, and returns those.
    fn delta(&mut self, most: u64) -> u64 {
        let mut cycles = (self.time - self.clock).max(0).unsigned_abs();
        self.clock = self.clock.max(self.time);
        let least = if self.generation == Gfx1250 { 1 } else { 4 };
        while cycles > most {
            if self.generation == Gfx1250 && (33..256).contains(&cycles) {
                self.raw(0b1010_0110 | std::mem::take(&mut cycles) << 8, 16);
            } else if (least..100).contains(&cycles) {
                let step = cycles.min(least + 15);
                self.raw(0b1000 | (step - least) << 4, 8);
                cycles -= step;
            } else {
                self.timestamp(std::mem::take(&mut cycles), false, false);
            }
        }
        cycles
    }

    /// Any token of up to 64 bits: its prefix and fields, its length, and the bits of its delta.
    pub fn token(&mut self, word: u64, bits: usize, delta_bits: RangeInclusive<u32>) -> &mut Self {
        let (low, high) = delta_bits.into_inner();
        let delta = self.delta((2 << (high - low)) - 1);
        self.raw(word | delta << low, bits)
    }

    /// The shader array, SIMD and WGP from bit `low`, and the slot from bit `slot`.
    fn place_fields(place: Place, low: u32, slot: u32) -> u64 {
        field(place.cu >> 7, low) | field(place.simd, low + 1) | field(place.cu & 15, low + 3) | field(place.slot, slot)
    }

    fn start_fields(&self, place: Place, count: u8) -> u64 {
        let slot = if self.generation < Gfx12 { 13 } else { 15 };
        let pipe = if self.generation < Gfx12 { 21 } else { 20 };
        Self::place_fields(place, 7, slot) | field(self.pipe, pipe) | field(self.me & 1, pipe + 2) | field(count, 25)
    }

    /// A START. A `count` of 96 is a launch, 66 a save and 68 a restore.
    pub fn start(&mut self, place: Place, count: u8) -> &mut Self {
        self.token(0b01100 | self.start_fields(place, count), 32, 5..=6)
    }

    /// A START_EXT, which has a workgroup from gfx12. There, the next token must begin with a 0 bit.
    pub fn start_in_workgroup(&mut self, place: Place, count: u8, workgroup: u8) -> &mut Self {
        let bits = if self.generation < Gfx12 { 48 } else { 40 };
        self.token(0b11100 | self.start_fields(place, count) | field(workgroup & 31, 33), bits, 5..=6)
    }

    /// An END.
    pub fn end(&mut self, place: Place) -> &mut Self {
        match self.generation {
            Gfx1250 => self.token(0b100_0001 | Self::place_fields(place, 10, 17), 24, 7..=9),
            _ => self.token(0b10101 | Self::place_fields(place, 8, 15), 20, 5..=7),
        }
    }

    fn promote(&mut self, slot: u8) {
        let rank = self.recent.iter().position(|known| *known == Some(slot)).unwrap_or(4);
        self.recent[..=rank].rotate_right(1);
        self.recent[0] = Some(slot);
    }

    /// An INST.
    pub fn inst(&mut self, slot: u8, op: u16) -> &mut Self {
        match self.generation {
            Gfx12 => self.token(0b010 | field(slot, 7) | field(op, 12), 20, 3..=5),
            Gfx1250 => {
                if (10..=14).contains(&(op & 255)) {
                    self.promote(slot);
                }
                self.token(0b0010 | field(slot, 7) | field(op, 12), 24, 4..=5)
            }
            _ => self.token(0b010 | field(slot, 8) | field(op, 13), 20, 4..=6),
        }
    }

    /// An INST of a wave with 64 lanes, which gfx1250 does not have.
    pub fn wave64_inst(&mut self, slot: u8, op: u16) -> &mut Self {
        match self.generation {
            Gfx12 => self.token(0b010 | 1 << 6 | field(slot, 7) | field(op, 12), 20, 3..=5),
            Gfx1250 => self.inst(slot, op),
            _ => self.token(0b010 | 1 << 7 | field(slot, 8) | field(op, 13), 20, 4..=6),
        }
    }

    /// A vector instruction of one cycle: a VALU token, or on gfx1250 an INST where no VALU token can say it.
    pub fn valu(&mut self, slot: u8) -> &mut Self {
        if self.generation != Gfx1250 {
            return self.token(0b011 | field(slot, 7), 12, 3..=5);
        }
        let rank = self.recent.iter().position(|known| *known == Some(slot));
        let delta = (self.time - self.clock).max(0).unsigned_abs();
        match rank.map(|rank| [(0, 4), (4, 4), (8, 4), (12, 2), (14, 2)][rank]) {
            Some((first_code, deltas)) if (1..=deltas).contains(&delta) => {
                self.promote(slot);
                self.clock = self.time;
                self.raw(0b011 | (first_code + delta - 1) << 4, 8)
            }
            _ => self.inst(slot, 10),
        }
    }

    /// An IMM_ONE.
    pub fn immediate(&mut self, slot: u8) -> &mut Self {
        match self.generation {
            Gfx1250 => self.token(0b1101 | field(slot, 10), 16, 7..=9),
            _ => self.token(0b1101 | field(slot, 7), 12, 4..=6),
        }
    }

    /// An IMM_MASK, with a bit for each slot.
    pub fn immediates(&mut self, slots: u16) -> &mut Self {
        self.token(0b00100 | field(slots, 8), 24, 5..=7)
    }

    /// A READY, with a bit for each slot. On gfx10 and gfx11 it speaks of the cycle before its own.
    pub fn ready(&mut self, slots: u16) -> &mut Self {
        self.token(0b10100 | field(slots, 8), 24, 5..=7)
    }

    /// A NEW_PC.
    pub fn pc(&mut self, slot: u8, address: u64) -> &mut Self {
        self.token(0b010_0001 | field(slot, 11) | field(address / 4, 16), 64, 8..=10);
        if self.generation >= Gfx12 { self.raw(address >> 50, 8) } else { self }
    }

    /// A DATA.
    pub fn data(&mut self, place: Place, value: u32) -> &mut Self {
        match self.generation {
            Gfx10 | Gfx11 => self.token(0b00110 | Self::place_fields(place, 8, 15) | field(value, 20), 52, 5..=7),
            _ => self.token(0b000_0110 | Self::place_fields(place, 10, 17) | field(value, 22), 56, 7..=9),
        }
    }

    /// A DATA_SHORT.
    pub fn short_data(&mut self, place: Place, value: u8) -> &mut Self {
        match self.generation {
            Gfx10 | Gfx11 => self.token(0b10110 | Self::place_fields(place, 8, 15) | field(value, 20), 28, 5..=7),
            _ => self.token(0b100_0110 | Self::place_fields(place, 10, 17) | field(value, 22), 32, 7..=9),
        }
    }

    /// A MISC, with its flags and cluster fields at their own bits.
    pub fn misc(&mut self, fields: u64) -> &mut Self {
        let delta_bits = if self.generation == Gfx1250 { 7..=9 } else { 7..=15 };
        self.token(0b101_0001 | fields, 24, delta_bits)
    }

    /// The MISC that asks all waves to save their context.
    pub fn save_contexts(&mut self) -> &mut Self {
        self.misc(1 << if self.generation == Gfx1250 { 12 } else { 19 })
    }

    /// An EVENT.
    pub fn event(&mut self, id: u8, bottom_of_pipe: bool) -> &mut Self {
        let fields = field(bottom_of_pipe, 11) | field(self.pipe, 14) | field(self.me, 16) | field(id, 18);
        self.token(0b0110_0001 | fields, 24, 8..=10)
    }

    /// An EVENT_SYNC, which means nothing to a decoder.
    pub fn inert(&mut self) -> &mut Self {
        self.token(0b1110_0001, 32, 8..=10)
    }

    /// A report of lost packets.
    pub fn lost(&mut self) -> &mut Self {
        if self.generation == Gfx10 {
            return self.misc(1 << 16);
        }
        let cycles = self.delta(1 << 32);
        self.timestamp(cycles, false, true)
    }

    /// A reading of the realtime clock.
    pub fn realtime(&mut self, value: u64) -> &mut Self {
        self.delta(0);
        self.timestamp(value, true, false)
    }

    fn register_token(&mut self, compute: bool, address: u32, data: u32) -> &mut Self {
        let fields = field(self.pipe, 7) | field(self.me, 9) | field(compute, 15) | field(address, 16);
        self.token(0b1001 | fields | field(data, 32), 64, 4..=6)
    }
}

impl Registers for Rdna {
    fn compute_register(&mut self, register: u32, data: u32) -> &mut Self {
        self.register_token(true, register, data)
    }

    fn register(&mut self, address: u32, data: u32) -> &mut Self {
        self.register_token(false, address, data)
    }

    fn initiate_dispatch(&mut self) -> &mut Self {
        self.token(0b111_0001 | field(self.pipe, 14) | field(self.me, 16) | 2 << 18 | 1 << 20, 64, 7..=9)
    }
}
