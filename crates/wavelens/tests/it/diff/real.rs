//! Real captures, from `../shared/corpus` beside the checkout.

use serde_json::Value;

use super::support::{column, function, rebuilt, row, statuses};
use crate::harness::Folder;

const SON: &str = "traces/wave_stats_traces_son/stats_ui_output_agent_128x128x64_dispatch_617.csv";

fn percent(change: &Value) -> String {
    format!("{:+.1}", change["percent"].as_f64().unwrap())
}

#[test]
#[ignore = "needs ../shared"]
fn a_rebuilt_copy_is_all_matched_and_three_insertions_are_three_added() {
    let folder = Folder::with_corpus();
    let listing = folder.listing(SON);
    let mut rows: Vec<_> = listing.instructions().map(rebuilt).collect();
    let count = rows.len();
    folder.write_listing("copy.csv", &function("copy", 0x7000, rows.clone()));
    let result = folder.diff_json(&format!("{SON} copy.csv"));
    assert_eq!(statuses(&result), [count, 0, 0, 0]);
    assert!(column(&result["rows"], "change").iter().all(|change| **change == 0.0));
    assert_eq!(result["pairs"][0]["verdict"]["change"], 0.0);

    for (at, text) in [(700, "s_nop 0"), (400, "v_mov_b32_e32 v9, 0"), (100, "s_waitcnt lgkmcnt(0)")] {
        rows.insert(at, row(text, rows[at].counts.hits, 8000));
    }
    folder.write_listing("copy.csv", &function("copy", 0x7000, rows));
    assert_eq!(statuses(&folder.diff_json(&format!("{SON} copy.csv"))), [count, 0, 3, 0]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_tuned_gemms_have_their_figures() {
    let folder = Folder::with_corpus();
    for (before, after, figures, notes) in [
        ("skinny_M128_hack0", "skinny_M128_hack1", ["-14.3", "-11.3"], &[][..]),
        ("al_BN128_nS2_orig", "al_BN128_nS2_hack2_30ad", ["-4.4", "-1.0"], &[]),
        ("al_BN128_nS2_orig", "al_BN128_nS2_hack2_vmcnt_swizzle8K", ["-2.7", "+4.8"], &["disagreement"]),
    ] {
        for rules in ["0.1", "0.2"] {
            let result =
                folder.diff_json(&format!("traces/gfx950_aiter_{before} traces/gfx950_aiter_{after} --rules {rules}"));
            let pair = &result["pairs"][0];
            assert_eq!([&pair["verdict"], &pair["cost_per_wave"]].map(percent), figures);
            assert_eq!(column(&pair["notes"], "kind"), notes);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_reschedule_is_no_other_kernel_but_another_compilers_is() {
    let folder = Folder::with_corpus();
    folder
        .diff(&format!("{SON} traces/wave_stats_traces_reordered"), 0)
        .begins("fused_moe")
        .says("cost per wave -6.2%");
    folder
        .diff(&format!("{SON} traces/wave_stats_tracestriton"), 0)
        .begins("Warning: the kernels are unrelated")
        .says("s_endpgm has 3916");
}

#[test]
#[ignore = "needs ../shared"]
fn two_implementations_pair_up_among_their_helpers() {
    let folder = Folder::with_corpus();
    let pair = &folder.diff_json("tables/v3_pair_rmsnorm/triton tables/v3_pair_rmsnorm/flydsl")["pairs"][0];
    assert_eq!([&pair["before"], &pair["after"]], ["_rms_norm_tiled_onepass", "rmsnorm_kernel_0"]);
    assert_eq!((&*percent(&pair["time_per_call_ns"]), &pair["noise"]["exceeded"]), ("+210.0", &Value::Bool(true)));
}
