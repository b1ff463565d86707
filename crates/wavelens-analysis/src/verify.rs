//! Comparing decoded counts with expected ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_core::{Counts, Listing, Row};
use wavelens_sqtt::{Load, Pc};

/// One count of one instruction that is not as expected.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Mismatch {
    /// Where.
    #[serde(flatten)]
    pub pc: Pc,
    /// The instruction.
    pub text: String,
    /// `hits`, `latency`, `stall` or `idle`.
    pub count: &'static str,
    /// What the files say.
    pub expected: i64,
    /// What the traces give.
    pub actual: i64,
}

/// The result of a comparison.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub struct Comparison {
    /// The instructions on either side.
    pub instructions: usize,
    /// The counts that all the expected files have.
    pub counts: Vec<&'static str>,
    /// The largest difference first.
    pub mismatches: Vec<Mismatch>,
}

const NAMES: [&str; 4] = ["hits", "latency", "stall", "idle"];

/// An instruction on both sides.
#[derive(Default)]
struct Pair<'a> {
    text: &'a str,
    expected: Counts,
    actual: Counts,
}

/// By address, and by whether the row is a label. A label's counts are 0, so one that has any is kept apart and cannot
/// match.
#[derive(Default)]
struct Pairs<'a>(BTreeMap<(Pc, bool), Pair<'a>>);

impl<'a> Pairs<'a> {
    fn of(&mut self, row: &'a Row, loads: &[Load]) -> &mut Pair<'a> {
        let placed = loads.iter().find_map(|load| load.translate(row.pc.address)).filter(|_| row.pc.code_object == 0);
        let key = (placed.unwrap_or(row.pc), row.is_label());
        self.0.entry(key).or_insert(Pair { text: &row.text, ..Pair::default() })
    }
}

fn counted_rows(listing: &Listing) -> impl Iterator<Item = &Row> {
    listing.rows().iter().filter(|row| !row.is_label() || row.counts != Counts::default())
}

/// In the order of [`NAMES`].
fn values(counts: Counts) -> [i64; 4] {
    [counts.hits, counts.latency, counts.stall, counts.idle]
}

/// Compares `actual` with the sum of `expected`. Expected rows with GPU addresses are placed by `loads`.
pub fn compare(expected: &[&Listing], actual: &Listing, loads: &[Load]) -> Comparison {
    let mut pairs = Pairs::default();
    for row in expected.iter().flat_map(|listing| counted_rows(listing)) {
        pairs.of(row, loads).expected += row.counts;
    }
    for row in counted_rows(actual) {
        pairs.of(row, loads).actual += row.counts;
    }
    let has_all = expected.iter().chain([&actual]).all(|listing| listing.has_stall_and_idle());
    let names = if has_all { &NAMES[..] } else { &NAMES[..2] };
    let mut mismatches = Vec::new();
    for (&(pc, _), pair) in &pairs.0 {
        for (index, &count) in names.iter().enumerate() {
            let expected = values(pair.expected)[index];
            let actual = values(pair.actual)[index];
            if expected != actual {
                mismatches.push(Mismatch { pc, text: pair.text.to_owned(), count, expected, actual });
            }
        }
    }
    mismatches.sort_by_key(|mismatch| Reverse(mismatch.expected.abs_diff(mismatch.actual)));
    Comparison { instructions: pairs.0.len(), counts: names.to_vec(), mismatches }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(code_object: u64, address: u64, hits: i64, idle: i64) -> Row {
        let counts = Counts { hits, idle, ..Counts::default() };
        Row { pc: Pc::new(code_object, address), text: "s_nop 0".into(), counts, ..Row::default() }
    }

    #[test]
    fn expected_files_add_up_and_gpu_addresses_are_placed() {
        let first = Listing::new(vec![row(0, 0x5010, 1, 4)]);
        let second = Listing::new(vec![row(7, 0x10, 2, 4), row(7, 0x14, 1, 0)]);
        let actual = Listing::new(vec![row(7, 0x10, 3, 8), row(7, 0x18, 1, 50)]);
        let compared = compare(&[&first, &second], &actual, &[Load { code_object: 7, base: 0x5000, size: 0x1000 }]);
        let found: Vec<_> = compared.mismatches.iter().map(|m| (m.pc.address, m.count, m.expected, m.actual)).collect();
        assert_eq!(found, [(0x18, "idle", 0, 50), (0x14, "hits", 1, 0), (0x18, "hits", 0, 1)]);
    }
}
