//! Comparing decoded counts with expected ones.

use wavelens_core::{Counts, Listing, Order, Row};
use wavelens_sqtt::{Load, Pc};

use crate::diff::exact::by_address;

/// One count of one instruction that is not as expected.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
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
    let has_all = expected.iter().chain([&actual]).all(|listing| listing.has_stall_and_idle());
    let names = if has_all { &NAMES[..] } else { &NAMES[..2] };
    // A label's counts are 0, so one that has any is kept apart and cannot match.
    let places =
        by_address([counted_rows(expected), counted_rows(&[actual])], |row| (placed(row.pc, loads), row.is_label()));
    let mut mismatches = Vec::new();
    for (&(pc, _), rows) in &places {
        let Some(first) = rows.iter().flatten().next() else { continue };
        let [expected, actual] = rows.each_ref().map(|rows| {
            let counts: Counts = rows.iter().map(|row| row.counts).sum();
            [counts.hits, counts.latency, counts.stall, counts.idle]
        });
        for (at, count) in names.iter().enumerate() {
            if expected[at] != actual[at] {
                let text = first.text.clone();
                mismatches.push(Mismatch { pc, text, count, expected: expected[at], actual: actual[at] });
            }
        }
    }
    mismatches.greatest_first(|mismatch| mismatch.expected.abs_diff(mismatch.actual));
    Comparison { instructions: places.len(), counts: names.to_vec(), mismatches }
}

fn counted_rows<'a>(listings: &[&'a Listing]) -> Vec<&'a Row> {
    let rows = listings.iter().flat_map(|listing| listing.rows());
    rows.filter(|row| !row.is_label() || row.counts != Counts::default()).collect()
}

fn placed(pc: Pc, loads: &[Load]) -> Pc {
    if pc.code_object != 0 {
        return pc;
    }
    loads.iter().find_map(|load| load.translate(pc.address)).unwrap_or(pc)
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
        let found =
            compared.mismatches.iter().map(|m| format!("{:#x} {} {} {}", m.pc.address, m.count, m.expected, m.actual));
        assert_eq!(Vec::from_iter(found), ["0x18 idle 0 50", "0x14 hits 1 0", "0x18 hits 0 1"]);
    }
}
