//! Putting the entries of a result in order.

use std::cmp::Ordering;

/// Orders a list by a key. Entries with equal keys keep their order, so that results are the same on every run.
///
/// The standard sorts are compiled anew for each use, and results have a hundred lists. These share one, at the cost of
/// a call for each comparison: for a loop over records, use the standard ones.
pub trait Order<T> {
    /// The entry with the greatest key comes first.
    fn greatest_first<K: Ord>(&mut self, key: impl Fn(&T) -> K);
    /// The entry with the least key comes first.
    fn least_first<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> Order<T> for [T] {
    fn greatest_first<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.least_first(|entry| std::cmp::Reverse(key(entry)));
    }

    fn least_first<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let swaps = sorting_swaps(self.len(), &|one, other| key(&self[one]).cmp(&key(&self[other])));
        for (position, other) in swaps.into_iter().enumerate() {
            self.swap(position, other);
        }
    }
}

/// For each position in turn, the one to swap it with.
fn sorting_swaps(length: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|one, other| compare(*one, *other));
    for position in 0..length {
        // An entry that stood before this position has been swapped away since.
        while sources[position] < position {
            sources[position] = sources[sources[position]];
        }
    }
    sources
}

/// A real number as a key, in the order of [`f64::total_cmp`].
pub fn real_key(value: f64) -> impl Ord {
    let bits = value.to_bits().cast_signed();
    // A negative number is the less, the greater the bits after its sign are.
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;

    #[test]
    fn every_short_list_comes_out_as_from_a_stable_sort() {
        for digits in 0..4_u32.pow(6) {
            let list: Vec<(u32, u32)> = (0..6).map(|position| (digits >> (2 * position) & 3, position)).collect();
            let [mut ours, mut expected] = [list.clone(), list];
            ours.greatest_first(|entry| entry.0);
            expected.sort_by_key(|entry| Reverse(entry.0));
            assert_eq!(ours, expected);
        }
    }

    #[test]
    fn real_keys_have_the_total_order() {
        let values = [f64::NEG_INFINITY, -2.5, -1e-300, -0.0, 0.0, 1.0, f64::INFINITY, f64::NAN];
        assert!(values.map(real_key).is_sorted_by(|one, other| one < other));
    }
}
