//! Bit fields of little-endian tokens.

/// An inclusive range of bits: lowest, highest.
#[derive(Debug, Clone, Copy)]
pub struct Field(pub u8, pub u8);

impl Field {
    pub const fn bit(position: u8) -> Self {
        Self(position, position)
    }

    #[inline]
    pub const fn of(self, word: u64) -> u64 {
        (word >> self.0) & (u64::MAX >> (63 - (self.1 - self.0)))
    }

    #[inline]
    pub const fn u8(self, word: u64) -> u8 {
        self.of(word) as u8
    }

    #[inline]
    pub const fn u32(self, word: u64) -> u32 {
        self.of(word) as u32
    }

    #[inline]
    pub const fn is_set(self, word: u64) -> bool {
        self.of(word) != 0
    }
}

/// The eight bytes at `at`. Those past the end read as 0.
#[inline]
pub fn word_at(bytes: &[u8], at: usize) -> u64 {
    let rest = bytes.get(at..).unwrap_or_default();
    let word = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 8];
        padded[..rest.len()].copy_from_slice(rest);
        padded
    });
    u64::from_le_bytes(word)
}

/// The positions of the set bits, lowest first.
#[inline]
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let position = mask.trailing_zeros();
        mask &= mask - 1;
        Some(position)
    })
}

/// Replaces one half of a 64-bit value that is written 32 bits at a time.
pub fn set_half(value: &mut u64, high: bool, half: u32) {
    let shift = if high { 32 } else { 0 };
    *value = *value & !(u64::from(u32::MAX) << shift) | u64::from(half) << shift;
}
