//! Strides of up to five tokens, worked out 32 nibbles at a time.
//!
//! The unsafe code is sound because each load and store goes through a slice that was just cut to the vector's size,
//! and because the functions that need AVX2 are reached only through [`detect`].
#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::strides::{BLOCK, ENTRIES, Lookup, Measure, OVERHANG, Strides};

/// The function that measures, if this processor can execute it.
pub fn detect() -> Option<Measure> {
    if !is_x86_feature_detected!("avx2") {
        return None;
    }
    // SAFETY: AVX2 was just detected.
    Some(|count, lookup, strides| unsafe { measure(count, lookup, strides) })
}

#[target_feature(enable = "avx2")]
fn load_half(bytes: &[u8]) -> __m128i {
    // SAFETY: the slice is 16 bytes long, and the load needs no alignment.
    unsafe { _mm_loadu_si128(bytes[..16].as_ptr().cast()) }
}

#[target_feature(enable = "avx2")]
fn load(table: &[u8; ENTRIES], at: usize) -> __m256i {
    // SAFETY: the slice is 32 bytes long, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(table[at..at + 32].as_ptr().cast()) }
}

#[target_feature(enable = "avx2")]
fn store(table: &mut [u8; ENTRIES], at: usize, values: __m256i) {
    // SAFETY: the slice is 32 bytes long, and the store needs no alignment.
    unsafe { _mm256_storeu_si256(table[at..at + 32].as_mut_ptr().cast(), values) }
}

/// The low and the high nibble of the byte that begins at each of 32 nibbles.
#[target_feature(enable = "avx2")]
#[inline]
fn nibbles(bytes: &[u8]) -> (__m256i, __m256i) {
    let own = _mm256_cvtepu8_epi16(load_half(bytes));
    let next = _mm256_cvtepu8_epi16(load_half(&bytes[1..]));
    let low = _mm256_and_si256(_mm256_or_si256(own, _mm256_slli_epi16::<4>(own)), _mm256_set1_epi8(15));
    (low, _mm256_or_si256(_mm256_srli_epi16::<4>(own), _mm256_slli_epi16::<8>(next)))
}

/// A table of sixteen entries in both halves of a vector, as a shuffle needs it.
#[target_feature(enable = "avx2")]
#[inline]
fn shuffle_table(entries: &[u8; 16]) -> __m256i {
    _mm256_broadcastsi128_si256(load_half(entries))
}

/// The first entry of each vector of the tables, for a block of `count` bytes.
#[inline]
fn vectors(count: usize) -> impl Iterator<Item = usize> {
    (0..count.min(BLOCK + OVERHANG) / 16).map(|vector| 32 * vector)
}

/// All ones for each of the 32 tokens from `at` that can be skipped and is this many nibbles long.
#[target_feature(enable = "avx2")]
#[inline]
fn skips(strides: &Strides, at: usize, nibbles: i8) -> __m256i {
    _mm256_cmpeq_epi8(load(&strides.scratch, at), _mm256_set1_epi8(nibbles))
}

#[target_feature(enable = "avx2")]
fn measure(count: usize, lookup: &Lookup, strides: &mut Strides) {
    let lengths = shuffle_table(&lookup.length);
    let dropped = shuffle_table(&lookup.dropped);
    let [base, weights @ ..] = lookup.cycles.each_ref().map(|entries| shuffle_table(entries));
    // Each stride starts as one token. The scratch table gets that token's length if it can be skipped.
    for at in vectors(count) {
        let (low, high) = nibbles(&strides.bytes[at / 2..]);
        let mut cycles = _mm256_shuffle_epi8(base, low);
        for (bit, weight) in weights.into_iter().enumerate() {
            let is_set = _mm256_and_si256(high, _mm256_set1_epi8(1 << bit));
            cycles = _mm256_add_epi8(cycles, _mm256_sign_epi8(_mm256_shuffle_epi8(weight, low), is_set));
        }
        store(&mut strides.cycles, at, cycles);
        store(&mut strides.length, at, _mm256_shuffle_epi8(lengths, low));
        store(&mut strides.scratch, at, _mm256_shuffle_epi8(dropped, low));
    }
    // A skipped byte joins the stride after it; then two skipped bytes do; then a skipped nibble does.
    for at in vectors(count) {
        let joins = skips(strides, at, 2);
        store(&mut strides.skipped, at, _mm256_and_si256(joins, _mm256_set1_epi8(2)));
        join(strides, at, 2, joins);
    }
    for at in vectors(count) {
        skip(strides, at, 4, _mm256_and_si256(skips(strides, at, 2), skips(strides, at + 2, 2)));
    }
    for at in vectors(count) {
        skip(strides, at, 1, skips(strides, at, 1));
    }
}

/// Where `joins`, the strides from `at` are `distance` nibbles long, and go on with the strides that begin there.
#[target_feature(enable = "avx2")]
#[inline]
fn join(strides: &mut Strides, at: usize, distance: usize, joins: __m256i) {
    for table in [&mut strides.length, &mut strides.cycles] {
        store(table, at, _mm256_add_epi8(load(table, at), _mm256_and_si256(joins, load(table, at + distance))));
    }
}

/// Like [`join`], for strides that may skip some nibbles themselves.
#[target_feature(enable = "avx2")]
#[inline]
fn skip(strides: &mut Strides, at: usize, distance: usize, joins: __m256i) {
    let further = _mm256_add_epi8(load(&strides.skipped, at + distance), _mm256_set1_epi8(distance as i8));
    let skipped = _mm256_blendv_epi8(load(&strides.skipped, at), further, joins);
    store(&mut strides.skipped, at, skipped);
    join(strides, at, distance, joins);
}
