//! The one scheduler: how many dispatches are at work together, and how many threads each of their traces may have.
//!
//! Work runs on the current rayon pool, whose size is the caller's choice. Nothing here changes a result.

use wavelens_sqtt::Options;

/// A trace of fewer bytes gets no thread besides its own.
const LEAST_LARGE: u64 = 256 << 10;

/// How much of a dispatch stays in memory until the request has taken it in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Held {
    /// A few figures.
    Little,
    /// Its listing, or something of that size.
    Listing,
    /// Open files, or an output that dispatches write to in turn.
    Files,
}

/// How many dispatches to decode before the request takes them in.
pub(crate) fn dispatches_at_once(held: Held) -> usize {
    match held {
        Held::Little => 256 * rayon::current_num_threads(),
        Held::Listing => 8 * rayon::current_num_threads(),
        Held::Files => 1,
    }
}

/// The threads that a trace may have besides its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct SpareThreads {
    /// For the decoder's layers.
    pub decoder: usize,
    /// For the analysis.
    pub analysis: usize,
}

/// The spare threads of each trace of a dispatch, given their sizes and how many dispatches are at work.
pub(crate) fn spare_threads(sizes: &[u64], concurrent: usize) -> Vec<SpareThreads> {
    let threads = rayon::current_num_threads() / concurrent.max(1);
    // The others are over too soon to take a core from these.
    let least_large = LEAST_LARGE.max(sizes.iter().max().map_or(0, |largest| largest / 8));
    let large = sizes.iter().filter(|size| **size >= least_large).count();
    let cores_each = threads / large.max(1);
    let mut spare = vec![SpareThreads::default(); sizes.len()];
    for (spare, size) in spare.iter_mut().zip(sizes) {
        if *size >= least_large {
            *spare = SpareThreads {
                decoder: Options::threads_for(*size, cores_each),
                analysis: cores_each.saturating_sub(1),
            };
        }
    }
    spare
}
