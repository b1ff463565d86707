//! Counters that mislead if they are taken at their word.

use serde_json::json;

use super::capture::*;
use super::{assert_metric, assert_near, assert_unknown};

#[test]
fn cycles_counted_around_a_kernel_are_cut_to_its_time_with_a_warning() {
    let folder = capture(MI300X, &[LIGHT.call("k").with("GRBM_GUI_ACTIVE=5040000")]);
    assert_metric(&folder.first_kernel(""), "counted_cycles", 630_000.0);
    assert_metric(&folder.first_kernel(""), "vector_busy_percent", 10.0);
    folder.run("metrics .").exits(0).says("GRBM_GUI_ACTIVE has up to 3 times the cycles that fit in the time");

    let throttled = capture(MI300X, &[LIGHT.call("k").with("GRBM_GUI_ACTIVE=840000")]);
    assert_metric(&throttled.first_kernel(""), "vector_busy_percent", 20.0);
    throttled.run("metrics .").without_warnings();
}

#[test]
fn passes_that_disagree_give_no_negative_figure_and_no_share_above_all() {
    let counters = "TCC_EA0_RDREQ_sum=10 TCC_EA0_RDREQ_32B_sum=2 TCC_BUBBLE_sum=9 TCC_EA0_RDREQ_DRAM_sum=10.5 \
                    TA_TOTAL_WAVEFRONTS_sum=2 TCP_TOTAL_ACCESSES_sum=16";
    let kernel = capture(MI300X, &[call("k", 1, counters)]).first_kernel("");
    assert_metric(&kernel, "memory_read_bytes", 1216.0);
    assert_metric(&kernel, "local_read_percent", 100.0);
    assert_unknown(&kernel, "coalescing_percent", "it comes to 200%");
}

#[test]
fn reads_of_gfx950_without_the_counters_by_size_are_a_range() {
    let unsized_requests = "TCC_EA0_RDREQ_sum=16 TCC_EA0_RDREQ_32B_sum=0 TCC_BUBBLE_sum=0";
    for (gpu, counters) in [(MI350X, unsized_requests), (MI350X, "FETCH_SIZE=1"), (GFX1151, "FETCH_SIZE=1")] {
        let folder = capture(gpu, &[call("k", 2, counters)]);
        let reads = &folder.first_kernel("")["metrics"]["memory_read_gb_per_s"];
        assert_eq!(
            [&reads["value"], &reads["at_least"], &reads["at_most"]],
            [&json!(null), &json!(512.0), &json!(1024.0)]
        );
        folder.run("metrics .").says("512 to 1,024");
    }
}

#[test]
fn packed_instructions_dual_issue_and_late_writes_are_noted() {
    let folder = capture(MI300X, &[LIGHT.call("k")]);
    folder.run("metrics .").says("a packed instruction counts once").says("writes that are still in L2");
    let folder = capture(MI300X, &[Load { vector: 1.5, ..LIGHT }.call("k")]);
    assert_metric(&folder.first_kernel(""), "vector_busy_percent", 150.0);
    folder.run("metrics .").says("issues two instructions at once");
}

#[test]
fn an_old_tools_low_matrix_share_does_not_hide_the_limit() {
    let load = Load { matrix: 0.8, ..LIGHT }.call("k").without("MFMA_BUSY").with("MfmaUtil=10");
    assert_eq!(capture(MI300X, &[load]).first_kernel("")["limit"], "matrix");
}

#[test]
fn what_is_missing_or_divides_by_zero_is_unknown_and_not_zero() {
    let kernel = capture(MI300X, &[LIGHT.call("k").without("TCC_MISS").without("FMA_F64")]).first_kernel("");
    assert_unknown(&kernel, "l2_hit_percent", "not collected: TCC_MISS");
    assert_unknown(&kernel, "lds_conflict_ratio", "divides by 0");
    assert_unknown(&kernel, "vector_gflop_per_s", "only bounds");
    assert_near(&kernel["metrics"]["vector_gflop_per_s"]["at_least"], 8171.52);
}

#[test]
fn a_matrix_type_that_was_not_counted_is_not_taken_for_none() {
    let idle = LIGHT.call("k").without("MOPS_F8");
    assert_metric(&capture(MI300X, std::slice::from_ref(&idle)).first_kernel(""), "matrix_gflop_per_s", 0.0);
    let in_f8 = idle.with("SQ_INSTS_MFMA=1000");
    assert_unknown(&capture(MI300X, &[in_f8]).first_kernel(""), "matrix_gflop_per_s", "MOPS_F8");
    let in_bf16 = capture(MI300X, &[Load { matrix: 0.5, ..LIGHT }.call("k").without("MOPS_F8")]);
    assert_metric(&in_bf16.first_kernel(""), "matrix_gflop_per_s", 653_721.6);
    in_bf16.run("metrics .").says("leaves out the types of 8 bits or fewer");
}

#[test]
fn counters_that_are_zero_throughout_on_rdna_give_nothing() {
    let folder = capture(GFX1201, &[call("k", 100, "FETCH_SIZE=0 SQ_WAVES=4096")]);
    assert_unknown(&folder.first_kernel(""), "memory_read_gb_per_s", "0 throughout");
    folder.run("metrics .").says("stable_std").says("GL2C_EA_RDREQ_sum");
    assert_metric(&capture(MI210, &[call("k", 100, "FETCH_SIZE=0")]).first_kernel(""), "memory_read_gb_per_s", 0.0);
}
