//! The formulas of each family, and how calls and passes are put together.

use serde_json::json;

use super::capture::*;
use super::{assert_metric, assert_near, assert_unknown};
use crate::harness::{Folder, each};
use crate::samples;

#[test]
fn a_planted_load_comes_back_as_its_rates_and_shares() {
    let load = Load { matrix: 0.5, vector: 0.25, lds: 0.4, conflicts: 0.75, memory: 0.2, l2: 0.1, ..LIGHT };
    let kernel = capture(MI300X, &[load.call("gemm")]).first_kernel("");
    for (id, value) in [
        ("matrix_gflop_per_s", 653_721.6),
        ("matrix_bf16_gflop_per_s", 653_721.6),
        ("vector_gflop_per_s", 20_428.8),
        ("matrix_busy_percent", 50.0),
        ("vector_busy_percent", 25.0),
        ("matrix_instruction_cycles", 32.0),
        ("lds_busy_percent", 40.0),
        ("lds_conflict_ratio", 3.0),
        ("lds_gb_per_s", 8171.52),
        ("memory_read_gb_per_s", 798.72),
        ("memory_write_gb_per_s", 266.24),
        ("l2_gb_per_s", 3440.64),
        ("l1_hit_percent", 50.0),
        ("coalescing_percent", 100.0),
        ("occupancy_percent", 50.0),
        ("active_lanes", 64.0),
        ("result_wait_percent", 30.0),
        ("executing_percent", 52.5),
    ] {
        assert_metric(&kernel, id, value);
    }
    for (id, peak) in [("matrix_gflop_per_s", 1_307_443.2), ("vector_gflop_per_s", 81_715.2), ("l2_gb_per_s", 34_406.4)]
    {
        assert_near(&kernel["metrics"][id]["peak"], peak);
    }
    assert_eq!(kernel["metrics"]["memory_read_gb_per_s"]["unit"], "GB/s");
}

#[test]
fn each_family_has_its_own_formula_for_the_bytes_read() {
    let cdna = "TCC_EA_RDREQ_sum=10 TCC_EA_RDREQ_32B_sum=1 TCC_BUBBLE=2 TCC_EA0_RDREQ_64B=4 TCC_EA0_RDREQ_128B=5";
    let rdna = "GL2C_EA_RDREQ=10 GL2C_EA_RDREQ_32B=1 GL2C_EA_RDREQ_64B=2 GL2C_EA_RDREQ_96B=3 GL2C_EA_RDREQ_128B=4";
    for (gpu, bytes) in [(MI100, 608.0), (MI210, 608.0), (MI300X, 736.0), (MI350X, 928.0)] {
        assert_metric(&capture(gpu, &[call("k", 1, cdna)]).first_kernel(""), "memory_read_gb_per_s", bytes);
    }
    for (gpu, bytes) in [(GFX1100, 960.0), (GFX1151, 960.0), (GFX1201, 2560.0)] {
        assert_metric(&capture(gpu, &[call("k", 1, rdna)]).first_kernel(""), "memory_read_gb_per_s", bytes);
    }
}

#[test]
fn rdna_has_its_own_waits_occupancy_and_conflicts_and_no_arithmetic() {
    let counters = "GRBM_GUI_ACTIVE=1000 SQ_WAVE_CYCLES=1536000 SQ_WAIT_ANY=384000 GL2C_HIT_sum=3 GL2C_MISS_sum=1 \
                    SQC_LDS_BANK_CONFLICT=1 SQC_LDS_IDX_ACTIVE=5";
    let kernel = capture(GFX1100, &[call("k", 1000, counters)]).first_kernel("");
    for (id, value) in [
        ("occupancy_percent", 50.0),
        ("result_wait_percent", 25.0),
        ("l2_hit_percent", 75.0),
        ("lds_conflict_ratio", 0.25),
    ] {
        assert_metric(&kernel, id, value);
    }
    assert_unknown(&kernel, "vector_gflop_per_s", "gfx1100 has no counters for it");
}

#[test]
fn calls_are_summed_before_they_are_divided() {
    let calls =
        [call("k", 100, "TCC_HIT=9 TCC_MISS=1 FETCH_SIZE=1"), call("k", 900, "TCC_HIT=0 TCC_MISS=90 FETCH_SIZE=1")];
    let folder = capture(MI210, &calls);
    assert_metric(&folder.first_kernel(""), "l2_hit_percent", 9.0);
    assert_metric(&folder.first_kernel(""), "memory_read_gb_per_s", 2.048);
    let dispatches = &folder.json("metrics . --per-dispatch")["runs"][0]["dispatches"];
    assert_eq!(each(dispatches, "/metrics/l2_hit_percent/value"), json!([90.0, 0.0]));
    assert_eq!(folder.first_kernel("--per-dispatch"), folder.first_kernel(""));
    assert_eq!(each(&folder.json("metrics . --dispatch 2")["runs"][0]["dispatches"], "/id"), json!([2]));
}

#[test]
fn the_profilers_own_counters_stand_in_and_percentages_weigh_by_time() {
    let derived = "VALUUtilization=50 OccupancyPercent=25 LdsBankConflict=3 LDSBankConflict=7 WRITE_SIZE=1000";
    let calls = [call("k", 100, derived).with("L2CacheHit=100"), call("k", 300, derived).with("L2CacheHit=20")];
    let kernel = capture(MI210, &calls).first_kernel("");
    for (id, value) in [
        ("l2_hit_percent", 40.0),
        ("active_lanes", 32.0),
        ("resident_waves", 832.0),
        ("lds_conflict_ratio", 3.0),
        ("lds_conflict_time_percent", 7.0),
        ("memory_write_gb_per_s", 5120.0),
    ] {
        assert_metric(&kernel, id, value);
    }
    assert_unknown(&kernel, "vector_busy_percent", "not collected");
    let on_rdna = capture(GFX1100, &[call("k", 1, "LDSBankConflict=20")]).first_kernel("");
    assert_metric(&on_rdna, "lds_conflict_ratio", 0.25);
}

#[test]
fn a_total_is_not_added_to_its_instances_and_prevails_over_them() {
    let counters = "TCC_HIT[0]=1 TCC_HIT[1]=2 TCC_HIT_sum=30 TCC_MISS[0]=4 TCC_MISS[1]=6";
    assert_metric(&capture(MI210, &[call("k", 1, counters)]).first_kernel(""), "l2_hit_percent", 75.0);
}

#[test]
fn the_time_of_a_call_is_the_median_of_its_passes_weighted_by_their_counters() {
    let passes = [call("k", 900, "FETCH_SIZE=1"), call("k", 200, "A=1 B=1 C=1"), call("k", 100, "D=1")];
    let apart = Folder::new();
    let mut stacked = String::new();
    for (number, pass) in (1..).zip(passes) {
        stacked += &table(std::slice::from_ref(&pass));
        write_run(&apart, &format!("pmc_{number}"), MI210, &[pass]);
    }
    for folder in [apart, Folder::with("pmc_perf.csv", stacked.replace("Agent_Id", "GPU_ID").replace("Agent ", ""))] {
        assert_eq!([&folder.first_kernel("")["calls"], &folder.first_kernel("")["time_ns"]], [1.0, 200.0]);
        assert_metric(
            &folder.json("metrics . --per-dispatch")["runs"][0]["dispatches"][0],
            "memory_read_gb_per_s",
            5.12,
        );
    }
}

#[test]
fn counters_that_take_turns_are_rated_over_their_own_calls() {
    let calls = [call("k", 100, "FETCH_SIZE=100"), call("k", 700, "WRITE_SIZE=350")];
    let kernel = capture(MI210, &calls).first_kernel("");
    assert_metric(&kernel, "memory_read_gb_per_s", 1024.0);
    assert_metric(&kernel, "memory_write_gb_per_s", 512.0);
}

#[test]
fn a_level_is_divided_by_the_count_of_its_own_pass() {
    let header = "Dispatch_ID,GPU_ID,Kernel_Name,SQ_INSTS_LDS,SQ_ACCUM_PREV_HIRES,Start_Timestamp,End_Timestamp";
    let folder = Folder::with("pmc_perf.csv", format!("{header}\n0,2,k,7,1,100,150\n"));
    folder.write("SQ_INST_LEVEL_LDS.csv", format!("{header}\n0,2,k,10,640,100,900\n"));
    assert_metric(&folder.first_kernel(""), "lds_latency_cycles", 64.0);
    assert_eq!(folder.first_kernel("")["time_ns"], 50.0);
}

#[test]
fn times_come_from_the_kernel_trace_where_the_counters_have_none() {
    let header = "Dispatch_Id,Agent_Id,Kernel_Name";
    let counters = format!("{header},Counter_Name,Counter_Value\n2,1,k,FETCH_SIZE,1\n");
    let folder = Folder::with("7_counter_collection.csv", counters);
    assert_unknown(&folder.first_kernel(""), "memory_read_gb_per_s", "no times");
    assert_metric(&folder.first_kernel(""), "memory_read_bytes", 1024.0);
    let trace = format!("Kind,{header},Start_Timestamp,End_Timestamp\nK,1,1,k,100,900\nK,2,1,k,1000,1064\n");
    folder.write("7_kernel_trace.csv", trace);
    assert_metric(&folder.first_kernel(""), "memory_read_gb_per_s", 16.0);
}

#[test]
fn every_format_gives_the_same_metrics() {
    let mut formats = 0;
    for (format, bytes) in samples::all() {
        let runs = &Folder::with("table", bytes).json("metrics .")["runs"];
        if let Some(kernel) = runs[0]["kernels"].get(0) {
            assert_eq!([&kernel["calls"], &kernel["metrics"]["waves"]["value"]], [2.0, 128.0], "{format}");
            formats += 1;
        }
    }
    assert!(formats >= 7, "{formats}");
}
