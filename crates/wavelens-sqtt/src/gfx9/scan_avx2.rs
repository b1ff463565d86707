//! Scans 64 bytes of gfx9 tokens at a time, with no branch on any one token.
//!
//! Nearly all tokens are TIME, INST and WAVE_END, of one 16-bit half, or ISSUE and WAVE_START, of two. Where only these
//! occur, the halves that begin a token follow from one addition over a bit mask, the clock is a prefix sum, and a
//! table of shuffles packs the tokens that matter. Any other token ends the run and is left to the plain scanner, which
//! is also this module's oracle in the tests.
//!
//! The unsafe code is sound because each load and store goes through a slice that was just cut to the size
//! needed, and because the functions that need AVX2 are reached only through [`detect`].
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::scan::{RunScanner, TimedWord, Tokens};
use super::token::{SLOTS, TICK, TYPE, inst, kind, misc, wave};
use crate::bits::Field;

const HALVES: usize = 32;
/// A block, and the second half of a token that begins at its end.
const READ: usize = 2 * HALVES + 2;

/// The run scanner, if this processor can execute it.
pub fn detect() -> Option<RunScanner> {
    if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("bmi1")) {
        return None;
    }
    // SAFETY: the features that `scan_run` needs were just detected.
    Some(|bytes, length, elapsed, tokens| unsafe { scan_run(bytes, length, elapsed, tokens) })
}

/// For each mask of eight lanes, the lanes that are set, in the order that interleaving two vectors wants.
static PACK: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let mask = entry / 8;
        let lane = entry % 8;
        if mask >> lane & 1 == 1 {
            table[mask][[0, 1, 4, 5, 2, 3, 6, 7][(mask & ((1 << lane) - 1)).count_ones() as usize]] = lane as u32;
        }
        entry += 1;
    }
    table
};

#[target_feature(enable = "avx2")]
fn load(block: &[u8; READ], at: usize) -> __m256i {
    let bytes = &block[at..at + 32];
    // SAFETY: `bytes` is 32 bytes long, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}

/// Stores the lanes of `words` and `times` that `order` names.
#[target_feature(enable = "avx2")]
fn store_packed(to: &mut [TimedWord], words: __m256i, times: __m256i, order: &[u32; 8]) {
    let to = to[..8].as_mut_ptr().cast::<__m256i>();
    // SAFETY: `order` is 32 bytes long, `to` is 64 bytes of plain integers, and no access needs alignment.
    unsafe {
        let order = _mm256_loadu_si256(order.as_ptr().cast());
        let words = _mm256_permutevar8x32_epi32(words, order);
        let times = _mm256_permutevar8x32_epi32(times, order);
        _mm256_storeu_si256(to, _mm256_unpacklo_epi32(words, times));
        _mm256_storeu_si256(to.add(1), _mm256_unpackhi_epi32(words, times));
    }
}

#[target_feature(enable = "avx2")]
fn splat(value: u16) -> __m256i {
    _mm256_set1_epi16(value as i16)
}

/// What sixteen halves would be if each began a token: all ones in the lanes where a test holds.
#[derive(Clone, Copy)]
struct Guess {
    time: __m256i,
    two_halves: __m256i,
    common: __m256i,
}

/// The bits of a field that lies in the first half of its token.
const fn mask_of(field: Field) -> u16 {
    (field.of(u64::MAX) << field.0) as u16
}

/// All ones in the lanes that equal `value` in the bits of `mask`.
#[target_feature(enable = "avx2")]
#[inline]
fn masked_equals(halves: __m256i, mask: u16, value: u16) -> __m256i {
    _mm256_cmpeq_epi16(_mm256_and_si256(halves, splat(mask)), splat(value))
}

#[target_feature(enable = "avx2")]
#[inline]
fn is_kind(halves: __m256i, kind: u8) -> __m256i {
    masked_equals(halves, mask_of(TYPE), kind.into())
}

#[target_feature(enable = "avx2")]
#[inline]
fn slot_exists(halves: __m256i, slot: Field) -> __m256i {
    _mm256_cmpgt_epi16(splat(u16::from(SLOTS) << slot.0), _mm256_and_si256(halves, splat(mask_of(slot))))
}

#[target_feature(enable = "avx2")]
fn guess(halves: __m256i) -> Guess {
    // A TIME token is a MISC token of kind TIME, and both numbers are 0.
    let time = masked_equals(halves, mask_of(TYPE) | mask_of(misc::KIND), 0);
    let inst = _mm256_and_si256(is_kind(halves, kind::INST), slot_exists(halves, inst::SLOT));
    let start = is_kind(halves, kind::WAVE_START);
    let start_or_end = _mm256_or_si256(start, is_kind(halves, kind::WAVE_END));
    let wave = _mm256_and_si256(start_or_end, slot_exists(halves, wave::SLOT));
    let issue = is_kind(halves, kind::ISSUE);
    Guess {
        time,
        two_halves: _mm256_or_si256(issue, start),
        common: _mm256_or_si256(_mm256_or_si256(time, issue), _mm256_or_si256(inst, wave)),
    }
}

/// One bit for each of 32 lanes.
#[target_feature(enable = "avx2")]
fn to_mask(low: __m256i, high: __m256i) -> u64 {
    u64::from(_mm256_movemask_epi8(_mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(low, high))) as u32)
}

#[target_feature(enable = "avx2")]
fn to_lanes(mask: u16) -> __m256i {
    let bits = _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, i16::MIN);
    _mm256_cmpeq_epi16(_mm256_and_si256(splat(mask), bits), bits)
}

/// The halves that are the second of their token. In a run of halves that look like the first of two, every other one
/// is; an addition carries each run's parity to its end. `continued` is 1 if the block begins with a second half.
fn second_halves(two_halves: u64, continued: u64) -> u64 {
    const ODD: u64 = 0xAAAA_AAAA_AAAA_AAAA;
    let firsts = two_halves & !continued;
    ((firsts << 1 | ODD).wrapping_sub(firsts) ^ ODD) ^ (two_halves | continued)
}

/// Sixteen halves of a block, and what is known of them.
struct HalfBlock {
    halves: __m256i,
    /// In each lane, the half after that lane's.
    following: __m256i,
    /// All ones in the lanes that look like a TIME token.
    time: __m256i,
}

/// Appends the tokens among sixteen halves, and returns how many they are. `starts` has a bit for each half that begins
/// a token, and `kept` for each of those tokens that does more than move the clock.
#[target_feature(enable = "avx2,popcnt")]
fn append(half_block: HalfBlock, starts: u16, kept: u16, clock: &mut __m256i, room: &mut [TimedWord]) -> usize {
    let HalfBlock { halves, following, time } = half_block;
    // A token's delta begins at bit 4. It has eight bits in a TIME token, and one in any other.
    let delta_bits = _mm256_and_si256(_mm256_or_si256(splat(1), _mm256_srli_epi16::<8>(time)), to_lanes(starts));
    let mut ticks = _mm256_and_si256(_mm256_srli_epi16::<4>(halves), delta_bits);
    // A prefix sum within each group of eight lanes.
    ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<2>(ticks));
    ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<4>(ticks));
    ticks = _mm256_add_epi16(ticks, _mm256_slli_si256::<8>(ticks));
    let cycles = _mm256_mullo_epi16(ticks, splat(TICK as u16));
    let low = _mm256_unpacklo_epi16(halves, following);
    let high = _mm256_unpackhi_epi16(halves, following);
    // The two groups of eight lanes are stored one after the other.
    let words = [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)];
    let cycles = [_mm256_castsi256_si128(cycles), _mm256_extracti128_si256::<1>(cycles)];
    let kept = [kept as u8, (kept >> 8) as u8];
    let mut count = 0;
    for group in 0..2 {
        let cycles = _mm256_cvtepu16_epi32(cycles[group]);
        let order = &PACK[usize::from(kept[group])];
        store_packed(&mut room[count..], words[group], _mm256_add_epi32(*clock, cycles), order);
        *clock = _mm256_add_epi32(*clock, _mm256_permutevar8x32_epi32(cycles, _mm256_set1_epi32(7)));
        count += kept[group].count_ones() as usize;
    }
    count
}

#[target_feature(enable = "avx2,popcnt,bmi1")]
fn scan_run(bytes: &[u8], length: usize, elapsed: &mut u32, tokens: &mut Tokens) -> usize {
    let mut clock = _mm256_set1_epi32(*elapsed as i32);
    let mut at = 0;
    let mut continued = 0;
    let mut count = tokens.count;
    while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk::<READ>).filter(|_| at < length) {
        let low = load(block, 0);
        let high = load(block, 32);
        let low_guess = guess(low);
        let high_guess = guess(high);
        let seconds = second_halves(to_mask(low_guess.two_halves, high_guess.two_halves), continued);
        let rare = !(seconds | to_mask(low_guess.common, high_guess.common)) as u32;
        let starts = !seconds as u32 & !rare & rare.wrapping_sub(1);
        let kept = starts & !to_mask(low_guess.time, high_guess.time) as u32;

        let room = &mut tokens.room[count..][..HALVES];
        let first = HalfBlock { halves: low, following: load(block, 2), time: low_guess.time };
        let in_first = append(first, starts as u16, kept as u16, &mut clock, room);
        let second = HalfBlock { halves: high, following: load(block, 34), time: high_guess.time };
        let in_second = append(second, (starts >> 16) as u16, (kept >> 16) as u16, &mut clock, &mut room[in_first..]);
        count += in_first + in_second;
        if rare != 0 {
            at += 2 * rare.trailing_zeros() as usize;
            continued = 0;
            break;
        }
        at += 2 * HALVES;
        continued = seconds >> HALVES & 1;
    }
    *elapsed = _mm256_cvtsi256_si32(clock) as u32;
    tokens.count = count;
    at + 2 * continued as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn second_halves_are_those_of_a_walk() {
        for (two_halves, continued) in (0..1 << 12).flat_map(|mask| [(mask, 0), (mask, 1)]) {
            let walked = (0..12).fold(continued, |seconds: u64, at| seconds | (two_halves & !seconds & 1 << at) << 1);
            assert_eq!(second_halves(two_halves, continued), walked);
        }
    }
}
