//! The layout of gfx9 tokens. They are 2 to 8 bytes long and follow an 8-byte header.

use crate::bits::Field;

pub const HEADER_BYTES: u64 = 8;
pub const TARGET_CU: Field = Field(20, 24);
pub const DOUBLE_BUFFERED: Field = Field::bit(32);

/// The clock counts in ticks of four cycles.
pub const TICK: u32 = 4;
pub const SLOTS: u8 = 10;

pub const TYPE: Field = Field(0, 3);
/// The ticks that a token adds to the clock. A MISC token has room for more.
const DELTA: Field = Field::bit(4);
const MISC_DELTA: Field = Field(4, 11);

pub mod kind {
    pub const MISC: u8 = 0;
    pub const TIMESTAMP: u8 = 1;
    pub const REG: u8 = 2;
    pub const WAVE_START: u8 = 3;
    pub const WAVE_ALLOC: u8 = 4;
    pub const REG_CS: u8 = 5;
    pub const WAVE_END: u8 = 6;
    pub const INST: u8 = 10;
    pub const INST_PC: u8 = 11;
    pub const SHADERDATA: u8 = 12;
    pub const ISSUE: u8 = 13;
    pub const PERF: u8 = 14;
    pub const REG_CS_PRIV: u8 = 15;
}

/// The length of each kind of token.
const BYTES: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];

pub mod misc {
    use super::Field;

    pub const KIND: Field = Field(13, 15);
    pub const TIME: u8 = 0;
    pub const TIME_RESET: u8 = 1;
    pub const PACKET_LOST: u8 = 2;
    pub const STALL_BEGIN: u8 = 4;
    pub const STALL_END: u8 = 5;
    pub const SAVE_CONTEXT: u8 = 6;
}

pub const TIMESTAMP_VALUE: Field = Field(16, 63);

/// WAVE_START, WAVE_ALLOC, WAVE_END and SHADERDATA.
pub mod wave {
    use super::Field;

    pub const SH: Field = Field::bit(5);
    pub const CU: Field = Field(6, 9);
    pub const SLOT: Field = Field(10, 13);
    pub const SIMD: Field = Field(14, 15);
    pub const PIPE: Field = Field(16, 17);
    pub const ME: Field = Field(18, 19);
    pub const COUNT: Field = Field(22, 28);
    pub const GROUP: Field = Field(29, 31);
    pub const DATA: Field = Field(16, 47);
}

/// REG, REG_CS and REG_CS_PRIV.
pub mod reg {
    use super::Field;

    pub const PIPE: Field = Field(5, 6);
    pub const NOT_ME: Field = Field::bit(7);
    pub const ENABLED: Field = Field::bit(15);
    pub const ADDRESS: Field = Field(16, 31);
    pub const DATA: Field = Field(32, 63);
    pub const CS_ADDRESS: Field = Field(9, 15);
    pub const CS_DATA: Field = Field(16, 47);
}

/// INST and INST_PC.
pub mod inst {
    use super::Field;

    pub const SLOT: Field = Field(5, 8);
    pub const SIMD: Field = Field(9, 10);
    /// 16 times the SIMD plus the slot.
    pub const PLACE: Field = Field(5, 10);
    pub const OP: Field = Field(11, 15);
    pub const SIMD_AND_OP: Field = Field(9, 15);
    pub const PC_WORDS: Field = Field(16, 63);
}

pub mod issue {
    use super::Field;

    pub const SIMD: Field = Field(5, 6);
    /// Two bits for each slot: 1 stalled, 2 issued, 3 finished an instruction that reaches no pipe.
    pub const CODES: Field = Field(8, 27);
    pub const CODE_MASK: u32 = 0b11;
    pub const STALLED: u32 = 1;
    pub const ISSUED: u32 = 2;
    /// The low bit of each slot's code.
    pub const LOW_BITS: u32 = 0x5_5555;
}

pub mod perf {
    use super::Field;

    pub const BANK: Field = Field(10, 11);
    pub const COUNTS: [Field; 4] = [Field(12, 24), Field(25, 37), Field(38, 50), Field(51, 63)];
}

/// The eight bytes from the start of a token.
#[derive(Debug, Clone, Copy)]
pub struct Token(pub u64);

impl Token {
    #[inline]
    pub fn kind(self) -> u8 {
        TYPE.u8(self.0)
    }

    #[inline]
    pub fn bytes(self) -> usize {
        usize::from(BYTES[usize::from(self.kind())])
    }

    /// The cycles that it adds to the clock.
    #[inline]
    pub fn delta(self) -> u32 {
        TICK * if self.kind() == kind::MISC { MISC_DELTA.u32(self.0) } else { DELTA.u32(self.0) }
    }

    #[inline]
    pub fn is_misc(self, misc_kind: u8) -> bool {
        self.kind() == kind::MISC && misc::KIND.u8(self.0) == misc_kind
    }

    /// The wave slot that it names, if there is no such slot.
    #[inline]
    pub fn bad_slot(self) -> Option<u8> {
        let slot = match self.kind() {
            kind::WAVE_START | kind::WAVE_ALLOC | kind::WAVE_END | kind::SHADERDATA => wave::SLOT.u8(self.0),
            kind::INST | kind::INST_PC => inst::SLOT.u8(self.0),
            _ => 0,
        };
        (slot >= SLOTS).then_some(slot)
    }
}
