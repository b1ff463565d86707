//! Running a hot loop as compiled for the newer instructions of x86-64, where the processor has them.
//!
//! The unsafe code is sound because the function that may use those instructions is called only once they are detected.
#![allow(unsafe_code)]

/// Calls `work`. What is inlined into it may use AVX2 and the instructions that count and pick bits.
#[inline(always)]
pub fn with_newer_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn compiled_for_them<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: its features were just detected.
            return unsafe { compiled_for_them(work) };
        }
    }
    work()
}
