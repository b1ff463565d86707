//! The metrics in other commands.

use serde_json::json;
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program};

use super::capture::*;
use super::{assert_metric, assert_near};
use crate::harness::{Folder, each};

#[test]
fn diff_compares_the_limits_and_metrics_of_paired_kernels() {
    let folder = demo();
    let gemm = &folder.json("diff before after")["metrics"][0];
    assert_eq!([&gemm["after"], &gemm["limits"]], [&json!("gemm_bf16"), &json!(["lds_conflicts", "matrix"])]);
    let busy = gemm["metrics"].as_array().unwrap().iter().find(|metric| metric["id"] == "matrix_busy_percent").unwrap();
    assert_near(&busy["before"], 36.0);
    assert_near(&busy["after"], 60.0);
    folder.run("diff before after").says("Limit: LDS bank conflicts before, matrix arithmetic after");
}

#[test]
fn repeated_runs_are_pooled_and_those_with_other_counters_are_not() {
    let folder = Folder::new();
    write_run(&folder, "a/1", MI210, &[call("k", 100, "TCC_HIT=9 TCC_MISS=1")]);
    write_run(&folder, "a/2", MI210, &[call("k", 100, "TCC_HIT=0 TCC_MISS=90")]);
    write_run(&folder, "a/3", MI210, &[call("k", 100, "TCC_HIT=500")]);
    write_run(&folder, "b", MI210, &[call("k", 100, "TCC_HIT=1 TCC_MISS=1")]);
    let hits = &folder.json("diff a b")["metrics"][0]["metrics"][0];
    assert_eq!([&hits["id"], &hits["before"], &hits["after"]], [&json!("l2_hit_percent"), &json!(9.0), &json!(50.0)]);
}

#[test]
fn rank_gives_each_variant_its_limit_and_metrics() {
    let folder = demo();
    let variants = &folder.json("rank before after")["variants"];
    assert_eq!(each(variants, "/metrics/limit"), json!(["matrix", "lds_conflicts"]));
    assert_metric(&variants[1]["metrics"], "lds_conflict_ratio", 1.0);
    folder.run("rank before after").says("LDS bank conflicts  before");
}

#[test]
fn explain_cites_the_counters_of_the_kernel_with_the_whole_name_in_any_spelling() {
    let calls = [Load { memory: 0.8, l2: 0.2, ..LIGHT }.call("add(float*, int) [clone .kd]"), LIGHT.call("add_rows")];
    let folder = Folder::new();
    write_run(&folder, "counters", MI300X, &calls);
    for (run, name) in [("same", "_Z3addPfi"), ("other", "add")] {
        let mut program = Program::new(Generation::Gfx9, name);
        program.push("v_add_f32_e32 v0, v1, v2");
        program.push("s_endpgm");
        folder.write_dispatch(run, 1, &program, &Launch::default());
    }
    assert_eq!(folder.json("explain other counters")["metrics"], json!(null));
    assert_eq!(folder.json("explain same counters")["metrics"]["limit"], "memory");
    folder.run("explain same counters").says(
        "By the counters of this kernel, over 1 call of 100.0 us on the whole GPU:
  Limit: memory bandwidth; memory runs at 80% of its peak (4,260 GB/s); next is L2 at 20%
  Rates: Memory reads 3,195 GB/s (60%), ",
    );
}

#[test]
fn a_window_of_time_narrows_the_calls() {
    let calls = [call("k", 5000, "TCC_HIT=0 TCC_MISS=1"), call("k", 5000, "TCC_HIT=3 TCC_MISS=1")];
    assert_metric(&capture(MI210, &calls).first_kernel("--from 1us"), "l2_hit_percent", 75.0);
}

#[test]
fn export_has_a_row_for_each_known_metric() {
    let folder = capture(MI350X, &[call("k", 1024, "TCC_HIT=3 TCC_MISS=1 FETCH_SIZE=7000")]);
    folder.run("export . --format csv -o out").exits(0);
    let table = wavelens::tables::CsvTable::open(folder.path("out/metrics.csv")).unwrap();
    let rows: Vec<String> = table.rows().iter().map(|row| row[1..].join(",")).collect();
    assert_eq!(rows.len(), 5);
    assert_eq!(rows[0], "k,1,memory,l2_hit_percent,75.0,%,100.0,,");
    assert_eq!(rows[4], "k,1,memory,memory_read_gb_per_s,,GB/s,8192.0,7000.0,14000.0");
}
