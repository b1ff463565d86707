//! Comparing decoded counts with expected ones.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_core::{Counts, Listing};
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

/// Compares `actual` with the sum of `expected`. Expected rows with GPU addresses are placed by `loads`.
pub fn compare(expected: &[&Listing], actual: &Listing, loads: &[Load]) -> Comparison {
    // A label's counts are 0, so one that has any is kept apart and cannot match.
    let mut sides = BTreeMap::<(Pc, bool), (&str, [Counts; 2])>::new();
    for (side, listing) in expected.iter().map(|listing| (0, *listing)).chain([(1, actual)]) {
        for row in listing.rows().iter().filter(|row| !row.is_label() || row.counts != Counts::default()) {
            let placed =
                loads.iter().find_map(|load| load.translate(row.pc.address)).filter(|_| row.pc.code_object == 0);
            let (_, counts) =
                sides.entry((placed.unwrap_or(row.pc), row.is_label())).or_insert((&row.text, Default::default()));
            counts[side] += row.counts;
        }
    }
    let known = if expected.iter().chain([&actual]).all(|listing| listing.has_stall_and_idle()) { 4 } else { 2 };
    let mut mismatches = Vec::new();
    for (&(pc, _), (text, counts)) in &sides {
        let [expected, actual] = counts.map(|counts| [counts.hits, counts.latency, counts.stall, counts.idle]);
        for at in (0..known).filter(|at| expected[*at] != actual[*at]) {
            mismatches.push(Mismatch {
                pc,
                text: (*text).to_owned(),
                count: NAMES[at],
                expected: expected[at],
                actual: actual[at],
            });
        }
    }
    mismatches.sort_by_key(|mismatch| Reverse(mismatch.expected.abs_diff(mismatch.actual)));
    Comparison { instructions: sides.len(), counts: NAMES[..known].to_vec(), mismatches }
}

#[cfg(test)]
mod tests {
    use wavelens_core::Row;

    use super::*;

    fn listing(rows: &[(u64, u64, i64, i64)]) -> Listing {
        let row = |&(id, address, hits, idle)| Row {
            pc: Pc::new(id, address),
            text: "s_nop 0".into(),
            counts: Counts { hits, idle, ..Counts::default() },
            ..Row::default()
        };
        Listing::new(rows.iter().map(row).collect())
    }

    #[test]
    fn expected_files_add_up_and_gpu_addresses_are_placed() {
        let (first, second) = (listing(&[(0, 0x5010, 1, 4)]), listing(&[(7, 0x10, 2, 4), (7, 0x14, 1, 0)]));
        let actual = listing(&[(7, 0x10, 3, 8), (7, 0x18, 1, 50)]);
        let compared = compare(&[&first, &second], &actual, &[Load { code_object: 7, base: 0x5000, size: 0x1000 }]);
        let found: Vec<_> = compared.mismatches.iter().map(|m| (m.pc.address, m.count, m.expected, m.actual)).collect();
        assert_eq!(found, [(0x18, "idle", 0, 50), (0x14, "hits", 1, 0), (0x18, "hits", 0, 1)]);
    }
}
