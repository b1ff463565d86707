//! A limit is named on evidence, and only then.

use serde_json::json;

use super::capture::*;
use crate::harness::each;

#[test]
fn each_planted_limit_is_found() {
    let through_l1 = LIGHT.call("k").with("TCP_TOTAL_CACHE_ACCESSES_sum=6e7");
    for (limit, call) in [
        ("memory", Load { memory: 0.55, l2: 0.1, ..LIGHT }.call("k")),
        ("l2", Load { l2: 0.7, ..LIGHT }.call("k")),
        ("l1", through_l1.with("TA_TA_BUSY_sum=6e7")),
        ("lds", Load { lds: 0.8, conflicts: 0.1, ..LIGHT }.call("k")),
        ("lds_conflicts", Load { lds: 0.8, conflicts: 0.5, matrix: 0.6, ..LIGHT }.call("k")),
        ("matrix", Load { matrix: 0.7, lds: 0.6, ..LIGHT }.call("k")),
        ("vector", Load { vector: 0.9, ..LIGHT }.call("k")),
        ("scalar", LIGHT.call("k").with("SQ_ACTIVE_INST_SCA=6e7")),
        ("few_waves", Load { waves: 512, waiting: 0.9, ..LIGHT }.call("k")),
        ("memory_latency", Load { memory: 0.2, waiting: 0.9, ..LIGHT }.call("k")),
        ("latency", Load { lds: 0.2, waiting: 0.9, ..LIGHT }.call("k")),
    ] {
        let kernel = capture(MI300X, &[call]).first_kernel("");
        assert_eq!(kernel["limit"], limit, "{}", kernel["limit_reason"]);
        assert!(kernel["metrics"][kernel["limit_evidence"][0].as_str().unwrap()]["value"].is_number(), "{limit}");
    }
}

#[test]
fn none_is_named_without_evidence() {
    for (reason, call) in [
        ("nothing is near its peak", LIGHT.call("k")),
        ("nothing is near its peak", LIGHT.call("k").with("TCP_TOTAL_CACHE_ACCESSES_sum=6e7")),
        ("but the full load of the matrix unit is not known", Load { memory: 0.6, ..LIGHT }.call("k").without("MFMA")),
        ("but the full load of memory is not known", Load { waiting: 0.9, ..LIGHT }.call("k").without("WRREQ")),
        ("are not known", call("k", 1000, "SQ_WAVES=512")),
    ] {
        let kernel = capture(MI300X, &[call]).first_kernel("");
        assert_eq!(kernel["limit"], json!(null));
        assert!(kernel["limit_reason"].as_str().unwrap().contains(reason), "{}", kernel["limit_reason"]);
    }
}

#[test]
fn a_part_that_is_saturated_needs_no_other_evidence() {
    let folder = capture(MI300X, &[call("k", 1024, "FETCH_SIZE=4260")]);
    folder.run("metrics .").says("Limit: memory bandwidth; memory runs at 80% or more of its peak");
}

#[test]
fn conflicts_and_idle_lanes_are_told_even_if_they_are_not_the_limit() {
    let load = Load { lds: 0.2, conflicts: 0.9, ..LIGHT }.call("k").with("SQ_THREAD_CYCLES_VALU=102144000");
    let text = capture(MI300X, &[load]).run("metrics .");
    text.says("bank conflicts take 90% of the LDS's busy cycles").says("uses only 16 of its 64 lanes");
}

#[test]
fn kernels_come_longest_first_and_the_text_fits_a_screen() {
    let calls: Vec<Call> = (1..=40).map(|n| Load { time_ns: 1000 * n, ..LIGHT }.call(&format!("k{n}"))).collect();
    let folder = capture(MI300X, &calls);
    assert_eq!(each(&folder.json("metrics . --top 2")["runs"][0]["kernels"], "/name"), json!(["k40", "k39"]));
    assert_eq!(folder.json("metrics .")["runs"][0]["kernels"][39]["name"], "k1");
    for arguments in ["", "--per-dispatch"] {
        assert!(folder.run(&format!("metrics . {arguments}")).printed().lines().count() <= 60);
    }
    folder.run("metrics . --full").says("40. k1: 1 call of 1.000 us");
}
