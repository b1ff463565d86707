//! The performance diff of simulated traces and of listings.

use serde_json::json;
use wavelens::trace::{Generation, Listing, Rules};
use wavelens_synth::{Launch, tiled_matmul};

use super::support::{column, function, launch, row, statuses, waiting};
use crate::harness::{Folder, stats_path, trace_path};

#[test]
fn a_slower_load_is_found_at_its_wait() {
    let folder = Folder::with_runs([&[("k", 400)], &[("k", 800)]]);
    let result = folder.diff_json("a b");
    let pair = &result["pairs"][0];
    // Two workgroups, one after the other, each 10 times 400 cycles longer.
    assert_eq!((&pair["verdict"]["figure"], &pair["verdict"]["change"]), (&json!("span"), &json!(8000.0)));
    assert_eq!(
        (&pair["cost_per_wave"]["change"], &pair["classes"][0]["class"]),
        (&json!(4000.0), &json!("wait vmcnt"))
    );
    let text = folder.diff("a b", 0).begins("k\n\nSlower: span +").says("the noise is unknown").printed();
    assert!(
        text.lines().any(|line| ["+4,000", "s_waitcnt vmcnt(0)", "k.hip:7"].iter().all(|cell| line.contains(cell)))
    );
    assert_eq!(folder.diff("a b --full", 0).printed().matches("v_add_f32_e32 v2, v1, v2").count(), 2);
}

#[test]
fn the_gate_judges_the_verdict() {
    let folder = Folder::with_runs([&[("k", 8000)], &[("k", 8800)]]);
    folder.diff("a b --fail-above 5", 1).says("Gate failed: above the limit of 5%: k +");
    folder.diff("a b --fail-above 15%", 0).says("Gate passed");
    folder.diff("b a --fail-above 0", 0);
    folder.diff("a a --fail-above 0", 0).says("Same code");
    folder.diff("a b --fail-above nan", 2).says("expected a percentage");
    assert_eq!(folder.diff("a b --fail-above 5 --json", 1).json()["gate"]["exceeded"], json!([0]));
}

#[test]
fn noise_is_the_spread_of_dispatches() {
    let noise =
        |after| Folder::with_runs([&[("k", 400), ("k", 480)], after]).diff_json("a b")["pairs"][0]["verdict"].take();
    assert_eq!(noise(&[("k", 420), ("k", 500)])["noise"]["exceeded"], false);
    assert_eq!(noise(&[("k", 800), ("k", 880)])["noise"]["exceeded"], true);
    assert!(noise(&[("k", 800)])["noise"].is_null());
}

#[test]
fn kernels_are_paired_by_name_then_as_the_last_left() {
    let folder = Folder::with_runs([&[("same", 400), ("old", 40)], &[("new", 40), ("same", 800)]]);
    let result = folder.diff_json("a b");
    assert_eq!(Vec::from_iter(column(&result["pairs"], "after").iter().map(|side| &side["kernel"])), ["same", "new"]);
    assert_eq!(column(&result["pairs"][1]["notes"], "kind"), ["pairing"]);
    assert_eq!(column(&result["rows"], "pair").last().unwrap().as_u64(), Some(1));
    folder.diff("a b --kernel same", 0).begins("same\n");
    folder.diff("a b --kernel absent", 2).says("\"absent\"");
    folder.diff("a b --dispatch 1", 0).says("same -> new");
    folder.diff("a b --dispatch 9", 2).says("neither side fits: there is no dispatch 9");

    let folder = Folder::with_runs([&[("gemm_a", 400), ("gemm_b", 40)], &[("fast", 40), ("slow", 800)]]);
    folder.diff("a b", 2).says("A=B. Before").says("gemm_a, gemm_b");
    folder.diff("a b --pair gemm=slow", 2).says("several kernels");
    folder.diff("a b --pair gemm_a=absent", 2).says("\"absent\"");
    assert_eq!(folder.diff_json("a b --pair m_a=slow")["pairs"].as_array().unwrap().len(), 1);
    folder.write_dispatch("b", 3, &waiting("third", 40, 0), &launch());
    folder.diff("a b --pair m_a=slow --pair m_b=third", 0).says("gemm_a -> slow").says("gemm_b -> third");
}

#[test]
fn builds_that_share_a_name_are_not_pooled() {
    let (folder, mut other) = (Folder::new(), tiled_matmul(Generation::Gfx9, 2));
    other.name = "k".to_owned();
    for (run, dispatches) in [("a", [1, 2]), ("b", [2, 1])] {
        folder.write_dispatch(run, dispatches[0], &waiting("k", 400, 0), &launch());
        folder.write_dispatch(run, dispatches[1], &other, &launch());
    }
    let result = folder.diff_json("a b");
    assert_eq!(Vec::from_iter(column(&result["pairs"], "verdict").iter().map(|verdict| &verdict["change"])), [0.0; 2]);
}

#[test]
fn lost_data_is_carried_and_the_span_is_not_trusted() {
    let folder = Folder::with_runs([&[("k", 400)], &[("k", 400)]]);
    let bytes = std::fs::read(folder.path(trace_path("b", 1))).unwrap();
    let lost_after_40_cycles = [0xa0, 0x40];
    folder.write(&trace_path("b", 1), [&bytes[..8], &lost_after_40_cycles, &bytes[8..]].concat());
    folder.diff("a b", 0).begins("Warning: the after side is incomplete").says("data lost");
    folder.diff("a b --markdown", 0).says("data lost");
    let pair = &folder.diff_json("a b")["pairs"][0];
    assert_eq!(
        (&pair["notes"][0]["kind"], &pair["verdict"]["figure"]),
        (&json!("incomplete"), &json!("cost_per_wave"))
    );
}

#[test]
fn a_listing_whose_waves_do_not_all_end_says_so() {
    let folder = Folder::new();
    for (name, ended) in [("a.csv", 8), ("b.csv", 5)] {
        folder.write_listing(name, &function("k", 0, [row("s_nop 0", 8, 32), row("s_endpgm", ended, 4 * ended)]));
    }
    folder.diff("a.csv b.csv", 0).begins("Warning: the after side is incomplete").says("s_endpgm has 5");
}

#[test]
fn other_families_and_unrelated_kernels_are_told_first() {
    let folder = Folder::with_runs([&[("k", 400)], &[]]);
    folder.write_dispatch("gfx9", 1, &tiled_matmul(Generation::Gfx9, 2), &launch());
    folder.write_dispatch("gfx12", 1, &tiled_matmul(Generation::Gfx12, 2), &launch());
    folder.diff("a gfx9", 0).begins("Warning: the kernels are unrelated");
    for arguments in ["gfx9 gfx12".to_owned(), format!("{} {}", stats_path("gfx9", 1), stats_path("gfx12", 1))] {
        folder.diff(&arguments, 0).begins("Warning: different GPU families").says("gfx9 before, gfx12 after");
    }
}

#[test]
fn other_work_is_told() {
    let folder = Folder::new();
    folder.write_dispatch("a", 1, &tiled_matmul(Generation::Gfx9, 2), &launch());
    folder.write_dispatch("b", 1, &tiled_matmul(Generation::Gfx9, 4), &Launch { waves_per_workgroup: 2, ..launch() });
    let printed = folder.diff("a b", 0).says("a wave no longer does the same work").says("workgroup size 256 -> 128");
    printed.says("waves launched per engine 8 -> 4").says("matrix cycles per wave");
}

#[test]
fn a_gate_never_passes_on_an_empty_capture() {
    let folder = Folder::with_runs([&[("k", 400), ("other", 40)], &[("k", 400)]]);
    let unexecuted = function("other", 0, [row("s_endpgm", 0, 0)]);
    folder.write_listing("zeros.csv", &unexecuted).write_listing("header.csv", &Listing::default());
    for arguments in ["a zeros.csv", "header.csv a", "a header.csv --fail-above 5", "zeros.csv zeros.csv --exact"] {
        folder.diff(arguments, 2).says("side has no executed instruction");
    }
    folder.diff("a b --fail-above 5", 2).says("Only before: other");
    folder.write_listing(&stats_path("b", 2), &Listing::default());
    folder.diff("a b", 0).begins("Warning: dispatches of the after side with no executed instruction");
    folder.diff("a b --fail-above 5", 2).says("Gate not passed");
    folder.write(&stats_path("b", 2), "damaged").diff("a b --fail-above 5", 2).says("cannot be read");
    folder.diff("a absent", 2).says("absent");
}

#[test]
fn a_barrier_is_one_execution_under_either_rules() {
    let folder = Folder::new();
    for (run, rules) in [("a", "0.1"), ("b", "0.2")] {
        let rules: Rules = rules.parse().unwrap();
        let listing = folder.write_dispatch(run, 1, &waiting("k", 400, 0), &Launch { rules, ..launch() });
        let barrier = listing.rows().iter().find(|row| row.text == "s_barrier").unwrap();
        assert_eq!(barrier.counts.hits, if run == "a" { 80 } else { 160 });
    }
    let result = folder.diff_json(&format!("{} {}", stats_path("a", 1), stats_path("b", 1)));
    let barrier = result["rows"].as_array().unwrap().iter().find(|row| row["class"] == "barrier").unwrap();
    assert_eq!([&barrier["before"]["executions"], &barrier["after"]["executions"]], [80; 2]);
    assert_eq!(barrier["change"], 0.0);
}

#[test]
fn idle_is_left_out_of_both_sides_if_one_lacks_it() {
    let folder = Folder::new();
    let listing = folder.write_dispatch("a", 1, &tiled_matmul(Generation::Gfx9, 2), &launch());
    assert!(listing.total().idle > 0);
    folder.write_listing("early.csv", &listing.without_stall_and_idle());
    folder.diff("early.csv a --fail-above 0", 0).says("Same code: cost per wave").says("latency alone");
}

#[test]
fn a_sorted_file_and_one_with_other_functions_give_the_same() {
    let folder = Folder::new();
    let mut rows = folder.write_dispatch("a", 1, &waiting("k", 400, 0), &launch()).rows().to_vec();
    let instructions = rows.len() - 1;
    rows.extend_from_slice(function("unused", 1 << 30, [row("s_endpgm", 0, 0)]).rows());
    rows.sort_by_key(|row| -row.counts.latency);
    folder.write_listing("sorted.csv", &Listing::new(rows));
    assert_eq!(statuses(&folder.diff_json("a sorted.csv")), [instructions, 0, 0, 0]);
    folder.diff("a sorted.csv", 0).says("Same code");
}

#[test]
fn names_stay_text() {
    let folder = Folder::new();
    for (file, name, latency) in [("a.csv", "@all [x](y)", 8), ("b.csv", "k|`<img src=x>\u{1b}[2J", 16)] {
        folder.write_listing(file, &function(name, 0, [row("v_add_f32_e64 v0, |v1|, v2", 1, latency)]));
    }
    let markdown =
        folder.diff("a.csv b.csv --markdown --fail-above 1", 0).begins("### `@all [x]` -> <code>k&#124;").printed();
    assert!(!markdown.contains("<img") && !markdown.contains("|v1|") && !markdown.contains('\u{1b}'));
    assert!(!folder.diff("a.csv b.csv", 0).printed().contains('\u{1b}'));
}
