//! The one scheduler: how many dispatches are at work together, and how many threads each of their traces may have.
//!
//! Work runs on the current rayon pool, whose size is the caller's choice. Nothing here changes a result.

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

/// The threads that each trace of a dispatch may have besides its own, for its analysis and its decoder. It goes by
/// their sizes, and by how many dispatches are at work.
pub(crate) fn spare_threads(sizes: &[u64], concurrent: usize) -> Vec<usize> {
    let threads = rayon::current_num_threads() / concurrent.max(1);
    // The others are over too soon to take a core from these.
    let least_large = LEAST_LARGE.max(sizes.iter().max().map_or(0, |largest| largest / 8));
    let large_bytes: u128 = sizes.iter().filter(|size| **size >= least_large).map(|size| u128::from(*size)).sum();
    let spare = |size: u64| {
        // A trace that is clearly over its share of the cores would end last, so it gets the next one too.
        let cores = (threads as f64 * size as f64 / large_bytes as f64 - 0.2).ceil() as usize;
        cores.saturating_sub(1)
    };
    sizes.iter().map(|size| if *size >= least_large { spare(*size) } else { 0 }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spare(cores: usize, megabytes: &[u64], concurrent: usize) -> Vec<usize> {
        let sizes: Vec<u64> = megabytes.iter().map(|megabytes| megabytes << 20).collect();
        rayon::ThreadPoolBuilder::new()
            .num_threads(cores)
            .build()
            .unwrap()
            .install(|| spare_threads(&sizes, concurrent))
    }

    #[test]
    fn cores_go_to_the_large_traces_by_their_sizes() {
        assert_eq!(spare(1, &[100], 1), [0]);
        assert_eq!(spare(2, &[100, 0, 101, 1], 1), [0, 0, 0, 0]);
        assert_eq!(spare(2, &[100, 50], 1), [1, 0]);
        assert_eq!(spare(16, &[300, 100, 1], 1), [11, 3, 0]);
        assert_eq!(spare(16, &[300], 4), [3]);
    }
}
