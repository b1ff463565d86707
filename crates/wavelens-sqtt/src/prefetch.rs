//! Asking for memory ahead of its use.
//!
//! Dozens of waves append to their own lists in turn, which is more streams than a processor follows by itself.
//! The unsafe code is sound because a prefetch reads nothing, and cannot fault, whatever its address.
#![allow(unsafe_code)]

/// Starts fetching the memory that `list` will grow into after its next cache line.
#[inline(always)]
pub fn beyond<T>(list: &[T]) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: see the module. Every x86-64 processor has the instruction.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(list.as_ptr_range().end.cast::<i8>().wrapping_add(64));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = list;
}
