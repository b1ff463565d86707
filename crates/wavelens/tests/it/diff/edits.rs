//! Edits planted in a listing are found again.

use std::sync::Arc;

use wavelens::KernelName;
use wavelens::analysis::Program;
use wavelens::diff::{Status, TraceDiff};
use wavelens::trace::{Generation, Row};
use wavelens_analysis::diff::{Facts, TraceSide};
use wavelens_synth::Random;

use super::support::{function, rebuilt, row};

const WAVES: i64 = 8;
const COMMON: [&str; 6] = [
    "v_add_f32_e32 v#, v2, v3",
    "v_mov_b32_e32 v#, 0",
    "ds_read_b64 v[#:9], v1 offset:64",
    "v_mfma_f32_16x16x16_f16 a[#:7], v[0:1], v[2:3], a[0:3]",
    "s_add_u32 s#, s2, 64",
    "s_waitcnt lgkmcnt(0)",
];

/// Its source line and its cost tell each row from all others.
fn drawn(random: &mut Random, line: usize) -> Row {
    let text = random.pick(&COMMON).replace('#', &random.below(6).to_string());
    Row { source: format!("k.hip:{line}"), ..row(&text, WAVES, WAVES * (4 + line as i64)) }
}

fn side(address: u64, rows: Vec<Row>) -> TraceSide {
    let mut side = TraceSide::default();
    let listing = Arc::new(function("k", address, rows));
    side.add(KernelName::spelled("k"), &listing, &Program::new(listing.clone(), Generation::Gfx9), Facts::default());
    side
}

fn compare(before: &[Row], after: &[Row]) -> TraceDiff {
    let sides = [side(0x100, before.to_vec()), side(0x9000, after.iter().map(rebuilt).collect())];
    let result = TraceDiff::new(sides.map(Into::into), &[]).unwrap();
    let pair = &result.pairs[0];
    assert_eq!(result.rows.iter().map(|row| row.change).sum::<f64>(), pair.cost_per_wave.unwrap().change);
    assert_eq!(
        pair.classes.iter().map(|class| class.cost_per_wave.change).sum::<f64>(),
        pair.cost_per_wave.unwrap().change
    );
    result
}

fn lines_with(result: &TraceDiff, status: Status) -> Vec<String> {
    let rows = result.rows.iter().filter(|row| row.status == status);
    let mut lines: Vec<String> = rows.map(|row| row.latest().unwrap().source.clone()).collect();
    lines.sort();
    lines
}

fn lines_of(rows: &[Row]) -> Vec<String> {
    let mut lines: Vec<String> = rows.iter().map(|row| row.source.clone()).collect();
    lines.sort();
    lines
}

#[test]
fn insertions_and_removals_are_found_among_instructions_like_them() {
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let short: Vec<Row> = (0..20 + random.below(300)).map(|line| drawn(random, line)).collect();
        let planted: Vec<Row> = (0..random.below(25)).map(|line| drawn(random, 1000 + line)).collect();
        let mut long = short.clone();
        planted.iter().for_each(|row| long.insert(random.below(long.len() + 1), row.clone()));
        for (result, status) in [(compare(&short, &long), Status::Added), (compare(&long, &short), Status::Removed)] {
            assert_eq!(lines_with(&result, status), lines_of(&planted), "seed {seed}");
            assert_eq!(lines_with(&result, Status::Matched), lines_of(&short), "seed {seed}");
        }
    }
}

#[test]
fn mixed_edits_are_told_apart() {
    for seed in 0..150 {
        let random = &mut Random::new(seed);
        let mut before: Vec<Row> = (0..400).map(|line| drawn(random, line)).collect();
        let mut after = before.clone();
        let mut planted = [Vec::new(), Vec::new(), Vec::new()];
        // From the end, so that the positions of the edits still to come stay as they are.
        for (line, block) in (1000..).zip((0..10).rev()) {
            let (at, kind) = (40 * block + random.below(10), random.below(3));
            let text = ["global_load_dword v1, v0, s[0:1]", "v_exp_f32_e32 v1, v2", "v_rcp_f32_e32 v1, v2"][kind];
            let row = Row { text: text.to_owned(), ..drawn(random, line) };
            if kind != 1 {
                before.insert(at, row.clone());
            }
            if kind != 2 {
                after.insert(at + 3 + random.below(20), row.clone());
            }
            planted[kind].push(row);
        }
        let result = compare(&before, &after);
        let found = [Status::Moved, Status::Added, Status::Removed].map(|status| lines_with(&result, status));
        assert_eq!(found, planted.map(|rows| lines_of(&rows)), "seed {seed}");
        assert!(result.rows.iter().all(|row| row.change == 0.0 || row.before.is_none() || row.after.is_none()));
    }
}

#[test]
fn thousands_of_insertions_are_found() {
    let random = &mut Random::new(1);
    let (mut before, mut after) = (Vec::new(), Vec::new());
    for line in 0..30_000 {
        after.push(drawn(random, line));
        before.extend(after.last().filter(|_| line == 0 || random.below(20) > 0).cloned());
    }
    assert_eq!(lines_with(&compare(&before, &after), Status::Matched), lines_of(&before));
}

#[test]
fn operands_decide_where_there_are_no_source_lines() {
    let read = |offset: i64| row(&format!("ds_read_b32 v1, v0 offset:{offset}"), WAVES, WAVES * offset);
    let result = compare(&[4, 8, 16].map(read), &[4, 8, 12, 16].map(read));
    assert_eq!(Vec::from_iter(result.rows.iter().map(|row| row.change)), [0.0, 0.0, 12.0, 0.0]);
}

#[test]
fn an_instruction_hoisted_out_of_a_loop_has_moved() {
    let listing = |hoisted: bool| {
        let mut rows = vec![row("s_mov_b32 s0, 0", WAVES, 32)];
        rows.extend(COMMON.map(|text| row(&text.replace('#', "1"), 100 * WAVES, 3200)));
        let trips = if hoisted { 1 } else { 100 };
        rows.insert(if hoisted { 1 } else { 5 }, row("v_rcp_f32_e32 v1, v2", trips * WAVES, 16 * trips * WAVES));
        rows
    };
    let result = compare(&listing(false), &listing(true));
    assert_eq!((result.rows[1].status, result.rows[1].change), (Status::Moved, -16.0 * 99.0));
}
