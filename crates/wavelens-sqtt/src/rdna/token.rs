//! The kinds of RDNA tokens, and how the first byte of each gives its kind, length and time.
//!
//! The stream is one little-endian bit string, and tokens begin on any multiple of four bits.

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
pub struct Packed {
    /// 256 times the time, plus the kind's number.
    pub stamp: i64,
    pub bits: u64,
}

impl Packed {
    #[inline]
    pub fn time(self) -> Cycles {
        self.stamp >> 8
    }

    #[inline]
    pub fn kind_number(self) -> u8 {
        self.stamp as u8
    }

    #[inline]
    pub fn unpack(self) -> Token {
        Token { time: self.time(), bits: self.bits, kind: Kind::ALL[usize::from(self.kind_number() % 32)] }
    }
}

impl From<Token> for Packed {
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
    /// What its [`Packed::stamp`] has beyond 256 times the clock.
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

/// A prefix with its most significant bit first, the kind, the length in bits, and the delta's lowest bit and width.
type Row = (&'static str, Kind, u8, (u8, u8));

const NO_DELTA: (u8, u8) = (0, 0);

const GFX10: &[Row] = &[
    ("", Kind::Undefined, 4, NO_DELTA),
    ("0000", Kind::Nop, 4, NO_DELTA),
    ("1000", Kind::Time, 8, (4, 4)),
    ("0000001", Kind::Timestamp, 64, NO_DELTA),
    ("0010001", Kind::Header, 64, NO_DELTA),
    ("010", Kind::Inst, 20, (4, 3)),
    ("011", Kind::Valu, 12, (3, 3)),
    ("1101", Kind::ImmediateOne, 12, (4, 3)),
    ("00100", Kind::ImmediateMask, 24, (5, 3)),
    ("10100", Kind::Ready, 24, (5, 3)),
    ("0100001", Kind::NewPc, 64, (8, 3)),
    ("01100", Kind::Start, 32, (5, 2)),
    ("11100", Kind::StartExt, 48, (5, 2)),
    ("10101", Kind::End, 20, (5, 3)),
    ("00101", Kind::Inert, 20, (5, 3)), // ALLOC
    ("00110", Kind::Data, 52, (5, 3)),
    ("10110", Kind::DataShort, 28, (5, 3)),
    ("1010001", Kind::Misc, 24, (7, 9)),
    ("01100001", Kind::Event, 24, (8, 3)),
    ("11100001", Kind::Inert, 32, (8, 3)), // EVENT_SYNC
    ("1001", Kind::Reg, 64, (4, 3)),
    ("1110001", Kind::RegInit, 64, (7, 3)),
    ("0110001", Kind::Inert, 64, (7, 2)), // UTIL
    // ALU_EXEC and MEM_EXEC. AMD's open releases misparse them; both rule sets read them as 0.1.6 does.
    ("1110", Kind::Inert, 8, (4, 2)),
    ("1111", Kind::Inert, 8, (4, 2)),
];

const GFX11: &[Row] = &[("0000001", Kind::Timestamp, 48, NO_DELTA), ("0110001", Kind::Inert, 48, (7, 2))];

const GFX12: &[Row] = &[
    ("0000001", Kind::Timestamp, 64, NO_DELTA),
    ("010", Kind::Inst, 20, (3, 3)),
    ("0100001", Kind::NewPc, 72, (8, 3)),
    ("11100", Kind::StartExt, 40, (5, 2)),
    ("00101", Kind::Inert, 24, (5, 3)), // ALLOC
    ("0000110", Kind::Data, 56, (7, 3)),
    ("1000110", Kind::DataShort, 32, (7, 3)),
    ("1100110", Kind::Inert, 24, (7, 3)), // POPCOUNT1
    ("010110", Kind::Inert, 48, (6, 3)),  // POPCOUNT3
];

/// The prefixes that gfx12 no longer uses, as rules 0.1 read them.
const GFX12_OLD: &[Row] = &[("0100110", Kind::Data, 56, (7, 3)), ("110110", Kind::DataShort, 32, (7, 3))];

const GFX1250: &[Row] = &[
    ("1110", Kind::Time, 8, (4, 4)),
    ("1111", Kind::Undefined, 8, NO_DELTA),
    ("10100110", Kind::Inert, 16, (8, 8)), // MEDIUM_TIME
    ("00100110", Kind::Inert, 24, (8, 2)), // LDS_CONFIG
    ("0010", Kind::Inst, 24, (4, 2)),
    ("011", Kind::ValuByRank, 8, NO_DELTA),
    ("1101", Kind::ImmediateOne, 16, (7, 3)),
    ("1000001", Kind::End, 24, (7, 3)),
    ("1010001", Kind::Misc, 24, (7, 3)),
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
    TABLES[generation as usize][usize::from(rules.is_old())]
        .get_or_init(|| std::array::from_fn(|byte| shape(byte as u8, generation, rules)))
}

fn shape(byte: u8, generation: Generation, rules: Rules) -> Shape {
    let layers = [
        (GFX10, true),
        (GFX11, generation >= Generation::Gfx11),
        (GFX12, generation >= Generation::Gfx12),
        (GFX12_OLD, generation >= Generation::Gfx12 && rules.is_old()),
        (GFX1250, generation == Generation::Gfx1250),
    ];
    let begins = |prefix: &str| prefix.bytes().rev().enumerate().all(|(bit, digit)| byte >> bit & 1 == digit - b'0');
    let mut rows = layers.into_iter().filter(|(_, applies)| *applies).flat_map(|(rows, _)| rows);
    let &(_, kind, bits, (delta_shift, delta_bits)) = rows.rfind(|row| begins(row.0)).unwrap_or(&GFX10[0]);
    let whole_bytes = generation == Generation::Gfx1250 || (kind == Kind::Undefined && rules.is_old());
    let simple =
        bits <= 64 && kind != Kind::NewPc && !matches!(kind, Kind::Timestamp | Kind::Undefined | Kind::StartExt);
    let precedes_clock = kind == Kind::Ready && generation < Generation::Gfx12;
    Shape {
        kind,
        bits: if whole_bytes { bits.next_multiple_of(8) } else { bits },
        simple,
        stamp_offset: kind as i16 - 256 * i16::from(precedes_clock),
        delta_shift,
        delta_bias: match kind {
            Kind::Time if generation == Generation::Gfx1250 => 1,
            Kind::Time => 4,
            Kind::ValuByRank => rank_and_delta(byte).1,
            _ => 0,
        },
        delta_bits,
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
