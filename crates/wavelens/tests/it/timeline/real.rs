//! Real captures, from `../shared/corpus` beside the checkout, against figures that were worked out without wavelens.

use serde_json::{Value, json};

use super::{fields, rows};
use crate::harness::{Folder, corpus};

fn timeline(name: &str) -> Value {
    Folder::new().json(&format!("timeline '{}'", corpus(name).display()))
}

/// The split, the gaps and the longest of them.
fn figures(gpu: &Value) -> Value {
    let split = fields(gpu, "span_ns busy_ns compute_ns exposed_collective_ns collective_ns exposed_copy_ns copy_ns");
    json!([split, fields(&gpu["gaps"], "count short_count"), gpu["gaps"]["longest"][0]["duration_ns"]])
}

#[test]
#[ignore = "needs ../shared"]
fn the_json_of_rocprofv3_gives_the_checked_split() {
    let big = timeline("tables/v3_json_big");
    let split: [u64; 7] =
        [15_122_023_494, 4_233_112_334, 271_636_292, 3_954_440_680, 4_158_756_678, 7_035_362, 10_050_370];
    assert_eq!(figures(&big["gpus"][0]), json!([split, [10_220, 1430], 2_624_805_426_u64]));
    assert_eq!(big["gpus"][0]["process_life_ns"], 19_207_532_470_u64);
    let rdna = timeline("tables/v3_json_rdna3");
    let split: [u64; 7] = [2_789_677_609, 138_478_821, 137_931_698, 0, 0, 547_123, 547_123];
    assert_eq!(figures(&rdna["gpus"][0]), json!([split, [2762, 2101], 306_029_712]));
    assert_eq!(rdna["gpus"][0]["process_life_ns"], 3_794_791_405_u64);
}

#[test]
#[ignore = "needs ../shared"]
fn runs_with_api_calls_give_the_checked_causes_and_launches() {
    const CAUSES: &str = "host_ns kernel_to_kernel_ns other_ns";
    const LAUNCH: &str = "function median_call_ns median_queue_ns";
    let gpu = &timeline("tables/v3_sys_trace")["gpus"][0];
    assert_eq!(figures(gpu), json!([[5_427_432, 4_736_120, 4_513_902, 0, 0, 222_218, 222_218], [3, 0], 453_584]));
    assert_eq!(fields(&gpu["gaps"], CAUSES), json!([691_312, 0, 0]));
    assert_eq!(fields(&gpu["launches"][0], LAUNCH), json!(["hipLaunchKernel", 359_638.0, 19_306.0]));

    // Not every copy of the corpus has the database.
    if corpus("tables").join("rocpd_ck_gemm/37ca13315e70/28_results.db").exists() {
        let gpu = &timeline("tables/rocpd_ck_gemm")["gpus"][0];
        assert_eq!(figures(gpu), json!([[15_719_660, 2_603_977, 2_603_977, 0, 0, 0, 0], [11, 6], 11_288_789]));
        assert_eq!(fields(&gpu["gaps"], CAUSES), json!([13_052_089, 21_502, 42_092]));
        assert_eq!(fields(&gpu["launches"][0], LAUNCH), json!(["hipLaunchKernel", 5308.0, 169_309.0]));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn pytorch_traces_give_the_figures_of_tracelens_within_100_ns() {
    let keys = [
        ("computation_time", "compute_ns"),
        ("exposed_comm_time", "exposed_collective_ns"),
        ("exposed_memcpy_time", "exposed_copy_ns"),
        ("busy_time", "busy_ns"),
        ("idle_time", "idle_ns"),
        ("total_time", "span_ns"),
        ("total_comm_time", "collective_ns"),
        ("total_memcpy_time", "copy_ns"),
    ];
    for (name, limit) in [("bert", json!("host")), ("sglang_decode", Value::Null), ("vllm_decode", json!("kernels"))] {
        let ours = timeline(&format!("pytorch/{name}"));
        let expected = std::fs::read_to_string(corpus(&format!("expected/pytorch_{name}.timeline.csv"))).unwrap();
        for (theirs, key) in keys {
            let row = expected.lines().find(|row| row.starts_with(theirs)).unwrap();
            let expected_ns = row.split(',').nth(1).unwrap().parse::<f64>().unwrap() * 1e6;
            assert!((ours["gpus"][0][key].as_f64().unwrap() - expected_ns).abs() <= 100.0, "{name} {key}");
        }
        assert_eq!(ours["conclusion"]["limit"], limit, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn two_ranks_give_the_checked_totals() {
    if !corpus("pytorch").join("two_ranks").exists() {
        return eprintln!("skipped: this copy of the corpus lacks pytorch/two_ranks");
    }
    let ranks = &timeline("pytorch/two_ranks")["ranks"];
    assert_eq!(rows(&ranks["ranks"], "collectives total_ns"), json!([[10, 396_199_000], [10, 379_053_000]]));
    assert_eq!(ranks["true_ns"], 272_898_000);
}
