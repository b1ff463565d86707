//! Strides through an RDNA stream: from any nibble, over the tokens that only move the clock and one token more.
//!
//! Tokens are of many lengths, so finding one takes the length of the last, and most are padding or time. Working out
//! a stride for *every* nibble is independent work that vector instructions do 32 at a time. The walk that follows
//! then takes one step for each token that matters. Without AVX2 each stride is a single token, which is also how the
//! plain scanner, this module's oracle in the tests, goes.

use std::array::from_fn;
use std::sync::OnceLock;

use super::token::{Kind, Shape, shapes};
use crate::{Generation, Rules};

/// Bytes for which strides are worked out at a time.
pub const BLOCK: usize = 1008;
/// Bytes after a block that its strides may look at.
pub const OVERHANG: usize = 16;
/// Entries of each table. Passes over them read a few entries ahead.
pub const ENTRIES: usize = 2 * (BLOCK + OVERHANG) + 64;

/// Tables by nibble.
#[derive(Debug)]
#[repr(align(64))]
pub struct Strides {
    /// Nibbles before the stride's last token.
    pub skipped: [u8; ENTRIES],
    /// Nibbles and cycles of the whole stride, without its last token unless that is common.
    pub length: [u8; ENTRIES],
    pub cycles: [u8; ENTRIES],
    /// The block's bytes, with room for any index that a stride's two numbers could make.
    pub bytes: [u8; BLOCK + 256],
    /// For the use of whatever measures.
    pub scratch: [u8; ENTRIES],
}

/// What the low nibble of a token says, if the rest of its first byte only adds to its delta.
#[derive(Debug)]
pub struct Lookup {
    /// In nibbles; 0 unless the token is common.
    pub length: [u8; 16],
    /// The length again if the scan drops the token, else 0. Only 1 and 2 occur.
    pub dropped: [u8; 16],
    /// The delta when the high nibble is 0, and what each of its four bits adds.
    pub cycles: [[u8; 16]; 5],
    /// By a token's whole first byte: its stamp's offset, and 1 if it is kept.
    pub steps: [[i16; 2]; 256],
}

/// The lookup for a scan that drops the kinds up to `last_dropped`, which either takes in inert tokens or does not.
pub fn lookup(generation: Generation, rules: Rules, last_dropped: Kind) -> &'static Lookup {
    static TABLES: [OnceLock<Lookup>; 5 * 4] = [const { OnceLock::new() }; 5 * 4];
    TABLES[4 * generation as usize + 2 * usize::from(rules == Rules::V0_1) + usize::from(last_dropped >= Kind::Inert)]
        .get_or_init(|| Lookup::new(shapes(generation, rules), last_dropped))
}

impl Lookup {
    fn new(shapes: &[Shape; 256], last_dropped: Kind) -> Self {
        let steps = shapes.map(|shape| [shape.stamp_offset, (shape.kind > last_dropped).into()]);
        let mut lookup = Self { length: [0; 16], dropped: [0; 16], cycles: [[0; 16]; 5], steps };
        for low in 0..16 {
            // The sixteen first bytes with this low nibble, by their high nibble.
            let family: [Shape; 16] = from_fn(|high| shapes[high << 4 | low]);
            let bits = family[0].bits;
            if !family.iter().all(|shape| shape.is_common() && shape.bits == bits) {
                continue;
            }
            let deltas: [u8; 16] = from_fn(|high| family[high].delta((high << 4 | low) as u64) as u8);
            let base = deltas[0];
            let weights = from_fn(|bit| deltas[1 << bit].wrapping_sub(base));
            let is_linear = (0..16).all(|high| deltas[usize::from(high)] == weighted_sum(base, weights, high));
            if !is_linear {
                continue;
            }
            lookup.length[low] = bits / 4;
            if bits <= 8 && family.iter().all(|shape| shape.kind <= last_dropped) {
                lookup.dropped[low] = bits / 4;
            }
            lookup.cycles[0][low] = base;
            for (table, weight) in lookup.cycles[1..].iter_mut().zip(weights) {
                table[low] = weight;
            }
        }
        lookup
    }
}

/// `base` plus the weight of each bit that is set in `nibble`.
#[inline]
fn weighted_sum(base: u8, weights: [u8; 4], nibble: u8) -> u8 {
    let mut sum = base;
    for (bit, weight) in weights.into_iter().enumerate() {
        sum = sum.wrapping_add(weight & (nibble >> bit & 1).wrapping_neg());
    }
    sum
}

/// Fills the entries for this many of the block's bytes, a multiple of 16, but for the last 16.
pub type Measure = fn(usize, &Lookup, &mut Strides);

impl Strides {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            skipped: [0; ENTRIES],
            length: [0; ENTRIES],
            cycles: [0; ENTRIES],
            bytes: [0; BLOCK + 256],
            scratch: [0; ENTRIES],
        })
    }

    /// The fastest way to measure that this processor has.
    pub fn measure() -> Measure {
        #[cfg(target_arch = "x86_64")]
        if let Some(measure) = super::strides_avx2::detect() {
            return measure;
        }
        single_tokens
    }
}

fn single_tokens(count: usize, lookup: &Lookup, strides: &mut Strides) {
    for (at, pair) in strides.bytes[..count].array_windows().enumerate() {
        for (nibble, first) in [(2 * at, pair[0]), (2 * at + 1, (u16::from_le_bytes(*pair) >> 4) as u8)] {
            let low = usize::from(first % 16);
            let weights = from_fn(|bit| lookup.cycles[1 + bit][low]);
            strides.length[nibble] = lookup.length[low];
            strides.cycles[nibble] = weighted_sum(lookup.cycles[0][low], weights, first / 16);
        }
    }
}
