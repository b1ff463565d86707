//! The kinds of RDNA tokens, and how the first byte of each gives its kind, length and time.
//!
//! The stream is one little-endian bit string, and tokens begin on any multiple of four bits.

use std::ops::Range;
use std::sync::OnceLock;

use crate::{Cycles, Generation, Rules};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    // These take effect while scanning.
    #[default]
    Nop,
    Time,
    Timestamp,
    // These only move the clock, but are where lost data and full batches get reported.
    Inert,
    Undefined,
    // The rest reach the model.
    Valu,
    Inst,
    /// gfx1250 names the wave by how recently it issued.
    ValuByRank,
    ImmediateOne,
    ImmediateMask,
    Ready,
    NewPc,
    Start,
    StartExt,
    End,
    Data,
    DataShort,
    Misc,
    Event,
    Reg,
    RegInit,
    Header,
    // The scanner makes these from time stamps.
    Loss,
    AppendRealtime,
    MergeRealtime,
    InertAfterLoss,
}

impl Kind {
    /// Every kind, by its number.
    const ALL: [Self; 32] = {
        use Kind::*;
        [
            Nop,
            Time,
            Timestamp,
            Inert,
            Undefined,
            Valu,
            Inst,
            ValuByRank,
            ImmediateOne,
            ImmediateMask,
            Ready,
            NewPc,
            Start,
            StartExt,
            End,
            Data,
            DataShort,
            Misc,
            Event,
            Reg,
            RegInit,
            Header,
            Loss,
            AppendRealtime,
            MergeRealtime,
            InertAfterLoss,
            Nop,
            Nop,
            Nop,
            Nop,
            Nop,
            Nop,
        ]
    };
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Token {
    pub time: Cycles,
    /// The stream from the token's first bit. A field may reach past the token's length.
    pub bits: u64,
    pub kind: Kind,
}

/// A [`Token`] in 16 bytes.
#[derive(Debug, Clone, Copy, Default)]
pub struct PackedToken {
    /// 256 times the time, plus the kind's number.
    pub stamp: i64,
    pub bits: u64,
}

impl PackedToken {
    #[inline]
    pub fn time(self) -> Cycles {
        self.stamp >> 8
    }

    #[inline]
    pub fn kind_number(self) -> u8 {
        self.stamp as u8
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.kind_number() == kind as u8
    }

    #[inline]
    pub fn unpack(self) -> Token {
        Token { time: self.time(), bits: self.bits, kind: Kind::ALL[usize::from(self.kind_number() % 32)] }
    }
}

impl From<Token> for PackedToken {
    fn from(Token { time, bits, kind }: Token) -> Self {
        Self { stamp: time << 8 | kind as i64, bits }
    }
}

/// What the first byte of a token says.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(8))]
pub struct Shape {
    pub kind: Kind,
    pub bits: u8,
    /// Whether it is nothing but a kind, a delta and its first 64 bits.
    pub simple: bool,
    /// What its [`PackedToken::stamp`] has beyond 256 times the clock.
    pub stamp_offset: i16,
    delta_shift: u8,
    delta_bias: u8,
    delta_bits: u8,
}

impl Shape {
    /// Whether it is simple, its delta is within its first byte, and its fields are within 60 bits.
    pub fn is_common(&self) -> bool {
        self.simple && self.bits <= 60 && self.delta_shift + self.delta_bits <= 8
    }

    #[inline]
    pub fn delta(&self, bits: u64) -> Cycles {
        ((bits >> self.delta_shift) & !(u64::MAX << self.delta_bits)) as Cycles + Cycles::from(self.delta_bias)
    }
}

/// One kind of token, as a generation writes it.
struct Layout {
    /// The token's lowest bits, the most significant of them first.
    prefix: &'static str,
    kind: Kind,
    bits: u8,
    /// The bits that hold the cycles since the last token.
    delta: Range<u8>,
}

impl Layout {
    const fn new(prefix: &'static str, kind: Kind, bits: u8, delta: Range<u8>) -> Self {
        Self { prefix, kind, bits, delta }
    }

    fn matches(&self, first_byte: u8) -> bool {
        self.prefix.bytes().rev().enumerate().all(|(bit, digit)| first_byte >> bit & 1 == digit - b'0')
    }
}

const NO_DELTA: Range<u8> = 0..0;

// Each table adds to those before it. Of the layouts that match a token, the last one holds.

const GFX10: &[Layout] = &[
    Layout::new("", Kind::Undefined, 4, NO_DELTA),
    Layout::new("0000", Kind::Nop, 4, NO_DELTA),
    Layout::new("1000", Kind::Time, 8, 4..8),
    Layout::new("0000001", Kind::Timestamp, 64, NO_DELTA),
    Layout::new("0010001", Kind::Header, 64, NO_DELTA),
    Layout::new("010", Kind::Inst, 20, 4..7),
    Layout::new("011", Kind::Valu, 12, 3..6),
    Layout::new("1101", Kind::ImmediateOne, 12, 4..7),
    Layout::new("00100", Kind::ImmediateMask, 24, 5..8),
    Layout::new("10100", Kind::Ready, 24, 5..8),
    Layout::new("0100001", Kind::NewPc, 64, 8..11),
    Layout::new("01100", Kind::Start, 32, 5..7),
    Layout::new("11100", Kind::StartExt, 48, 5..7),
    Layout::new("10101", Kind::End, 20, 5..8),
    Layout::new("00101", Kind::Inert, 20, 5..8), // ALLOC
    Layout::new("00110", Kind::Data, 52, 5..8),
    Layout::new("10110", Kind::DataShort, 28, 5..8),
    Layout::new("1010001", Kind::Misc, 24, 7..16),
    Layout::new("01100001", Kind::Event, 24, 8..11),
    Layout::new("11100001", Kind::Inert, 32, 8..11), // EVENT_SYNC
    Layout::new("1001", Kind::Reg, 64, 4..7),
    Layout::new("1110001", Kind::RegInit, 64, 7..10),
    Layout::new("0110001", Kind::Inert, 64, 7..9), // UTIL
    // ALU_EXEC and MEM_EXEC. AMD's open releases misparse them; both rule sets read them as 0.1.6 does.
    Layout::new("1110", Kind::Inert, 8, 4..6),
    Layout::new("1111", Kind::Inert, 8, 4..6),
];

const GFX11: &[Layout] =
    &[Layout::new("0000001", Kind::Timestamp, 48, NO_DELTA), Layout::new("0110001", Kind::Inert, 48, 7..9)];

const GFX12: &[Layout] = &[
    Layout::new("0000001", Kind::Timestamp, 64, NO_DELTA),
    Layout::new("010", Kind::Inst, 20, 3..6),
    Layout::new("0100001", Kind::NewPc, 72, 8..11),
    Layout::new("11100", Kind::StartExt, 40, 5..7),
    Layout::new("00101", Kind::Inert, 24, 5..8), // ALLOC
    Layout::new("0000110", Kind::Data, 56, 7..10),
    Layout::new("1000110", Kind::DataShort, 32, 7..10),
    Layout::new("1100110", Kind::Inert, 24, 7..10), // POPCOUNT1
    Layout::new("010110", Kind::Inert, 48, 6..9),   // POPCOUNT3
];

/// The prefixes that gfx12 no longer uses, as rules 0.1 read them.
const GFX12_RULES_0_1: &[Layout] =
    &[Layout::new("0100110", Kind::Data, 56, 7..10), Layout::new("110110", Kind::DataShort, 32, 7..10)];

const GFX1250: &[Layout] = &[
    Layout::new("1110", Kind::Time, 8, 4..8),
    Layout::new("1111", Kind::Undefined, 8, NO_DELTA),
    Layout::new("10100110", Kind::Inert, 16, 8..16), // MEDIUM_TIME
    Layout::new("00100110", Kind::Inert, 24, 8..10), // LDS_CONFIG
    Layout::new("0010", Kind::Inst, 24, 4..6),
    Layout::new("011", Kind::ValuByRank, 8, NO_DELTA),
    Layout::new("1101", Kind::ImmediateOne, 16, 7..10),
    Layout::new("1000001", Kind::End, 24, 7..10),
    Layout::new("1010001", Kind::Misc, 24, 7..10),
];

/// The rank and the delta that the upper four bits of a gfx1250 VALU token stand for.
pub fn rank_and_delta(first_byte: u8) -> (usize, u8) {
    match first_byte >> 4 {
        code @ ..12 => (usize::from(code / 4), code % 4 + 1),
        code => (usize::from(code / 2 - 3), code % 2 + 1),
    }
}

/// The shape of a token by its first byte.
pub fn shapes(generation: Generation, rules: Rules) -> &'static [Shape; 256] {
    static TABLES: [[OnceLock<[Shape; 256]>; 2]; 5] = [const { [const { OnceLock::new() }; 2] }; 5];
    TABLES[generation as usize][usize::from(rules == Rules::V0_1)]
        .get_or_init(|| std::array::from_fn(|byte| shape(byte as u8, generation, rules)))
}

fn shape(byte: u8, generation: Generation, rules: Rules) -> Shape {
    let layers = [
        (GFX10, true),
        (GFX11, generation >= Generation::Gfx11),
        (GFX12, generation >= Generation::Gfx12),
        (GFX12_RULES_0_1, generation >= Generation::Gfx12 && rules == Rules::V0_1),
        (GFX1250, generation == Generation::Gfx1250),
    ];
    let layouts = layers.into_iter().filter(|(_, applies)| *applies).flat_map(|(layouts, _)| layouts);
    let layout = layouts.rev().find(|layout| layout.matches(byte)).unwrap_or(&GFX10[0]);
    let Layout { kind, bits, .. } = *layout;
    let whole_bytes = generation == Generation::Gfx1250 || (kind == Kind::Undefined && rules == Rules::V0_1);
    let simple =
        bits <= 64 && kind != Kind::NewPc && !matches!(kind, Kind::Timestamp | Kind::Undefined | Kind::StartExt);
    let precedes_clock = kind == Kind::Ready && generation < Generation::Gfx12;
    Shape {
        kind,
        bits: if whole_bytes { bits.next_multiple_of(8) } else { bits },
        simple,
        stamp_offset: kind as i16 - 256 * i16::from(precedes_clock),
        delta_shift: layout.delta.start,
        delta_bias: match kind {
            Kind::Time if generation == Generation::Gfx1250 => 1,
            Kind::Time => 4,
            Kind::ValuByRank => rank_and_delta(byte).1,
            _ => 0,
        },
        delta_bits: layout.delta.end - layout.delta.start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_are_listed_by_number() {
        assert!((0..=Kind::InertAfterLoss as usize).all(|number| Kind::ALL[number] as usize == number));
    }
}
