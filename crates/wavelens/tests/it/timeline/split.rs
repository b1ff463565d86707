//! Compute, exposed collectives, exposed copies and idle time.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use wavelens::summary::SummaryRequest;
use wavelens::timeline::TimelineRequest;
use wavelens::{Capture, Input, Options};

use super::scene::Scene;
use super::{SPLIT, fields, rows};
use crate::harness::Folder;
use crate::samples;

#[test]
fn overlapping_kernels_count_once_in_the_timeline_and_the_summary() {
    let mut scene = Scene::new();
    scene.kernel("a", 0..30).kernel("b", 10..50).kernel("c", 75..80);
    assert_eq!(rows(&scene.timeline("")["gpus"], SPLIT), json!([[80_000, 55_000, 55_000, 0, 0, 25_000]]));
    assert_eq!(fields(&scene.csv().json("summary .")["tables"]["runs"][0], "busy_ns span_ns"), json!([55_000, 80_000]));
    scene.csv().run("summary .").says("Busy: 55.00 us of a 80.00 us span");
}

#[test]
fn names_tell_collectives_and_copies_from_compute() {
    let mut scene = Scene::new();
    scene.kernel("gemm", 0..10).kernel("__amd_rocclr_fillBufferAligned", 10..11);
    scene
        .kernel("ncclDevKernel", 5..20)
        .kernel("mscclKernel_RCCL", 20..22)
        .kernel("aiter::cross_device_reduce_1stage", 22..23);
    scene.kernel("__amd_rocclr_copyBuffer", 21..25).copy(24..28).kernel("quickreduce", 30..40);
    let gpu = &scene.timeline("")["gpus"][0];
    assert_eq!(fields(gpu, SPLIT), json!([40_000, 38_000, 21_000, 12_000, 5000, 2000]));
    assert_eq!(fields(gpu, "collective_ns copy_ns overlap"), json!([18_000, 7000, 1.0 - 12.0 / 18.0]));
    let gpu = &scene.timeline("--collective QuickReduce")["gpus"][0];
    assert_eq!(fields(gpu, "compute_ns exposed_collective_ns"), json!([11_000, 22_000]));
    assert!(scene.csv().refusal("timeline . --collective absent").contains("\"absent\""));
}

#[test]
fn each_gpu_has_its_own_kernels_and_copies() {
    let mut scene = Scene::new();
    scene.on_gpu(2).kernel("a", 0..10).copy(20..25).on_gpu(3).kernel("a", 5..15).copy(15..17);
    let expected = json!([["Agent 2", 0, 25_000, 5000], ["Agent 3", 5000, 12_000, 2000]]);
    assert_eq!(rows(&scene.timeline("")["gpus"], "agent start_ns span_ns exposed_copy_ns"), expected);
    let run = &scene.csv().json("summary .")["tables"]["runs"][0];
    assert_eq!(rows(&run["gpu_use"], "busy_ns span_ns"), json!([[15_000, 25_000], [12_000, 12_000]]));
}

#[test]
fn processes_with_one_id_in_one_file_stay_apart() {
    let processes = json!({"rocprofiler-sdk-tool": [samples::json_process(9), samples::json_process(9)]});
    let timeline = Folder::with("results.json", processes.to_string()).json("timeline .");
    assert_eq!(rows(&timeline["gpus"], "operations compute_ns exposed_copy_ns"), json!([[4, 450, 20], [4, 450, 20]]));
}

#[test]
fn every_format_with_times_has_a_timeline() {
    for (name, bytes) in samples::all() {
        let folder = Folder::with(name, bytes);
        let runs = &folder.json("kernels .")["runs"];
        if runs[0]["source"] == "dispatches" && runs[0]["total_ns"] == 450 {
            assert_eq!(folder.json("timeline .")["gpus"][0]["compute_ns"], 450, "{name}");
        }
    }
    let statistics = Folder::with("9_kernel_stats.csv", samples::kernel_stats());
    assert!(statistics.refusal("timeline .").contains("no kernel or copy here has a start and an end"));
}

#[test]
fn the_process_life_comes_from_the_json() {
    let mut process = samples::json_process(9);
    process["metadata"] = json!({"pid": 9, "init_time": 5, "fini_time": 1005});
    let timeline = Folder::with("results.json", samples::results_json(&process)).json("timeline .");
    assert_eq!(timeline["gpus"][0]["process_life_ns"], 1000);
}

/// An operation of the property test.
#[derive(Debug, Clone)]
struct Planted {
    /// Compute, collective or copy.
    kind: usize,
    start: u64,
    length: u64,
}

/// For each microsecond from the first start to the last end, the first kind that runs in it, or 3 if none does.
fn by_brute_force(operations: &[Planted]) -> Vec<usize> {
    let first = operations.iter().map(|operation| operation.start).min().unwrap();
    let last = operations.iter().map(|operation| operation.start + operation.length).max().unwrap();
    let kinds = (first..last).map(|at| {
        let running =
            operations.iter().filter(|operation| (operation.start..operation.start + operation.length).contains(&at));
        running.map(|operation| operation.kind).min().unwrap_or(3)
    });
    kinds.collect()
}

fn planted() -> impl Strategy<Value = Planted> {
    (0..3_usize, 0..300_u64, 0..40_u64).prop_map(|(kind, start, length)| Planted { kind, start, length })
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_split_is_that_of_a_count_by_brute_force(operations in prop::collection::vec(planted(), 1..30)) {
        let mut scene = Scene::new();
        for Planted { kind, start, length } in &operations {
            match kind {
                0 => scene.kernel("gemm", *start..start + length),
                1 => scene.kernel("nccl", *start..start + length),
                _ => scene.copy(*start..start + length),
            };
        }
        let input = Input::memory("trace.json", scene.pytorch_text("").into_bytes());
        let capture = Capture::of_inputs([input], &Options::default()).unwrap();
        let gpu = capture.all().timeline(&TimelineRequest::default()).unwrap().value.application.gpus.remove(0);
        let split = gpu.split;

        let kinds = by_brute_force(&operations);
        let expected = [0, 1, 2, 3].map(|kind| 1000 * kinds.iter().filter(|own| **own == kind).count() as u64);
        prop_assert_eq!([split.compute_ns, split.exposed_collective_ns, split.exposed_copy_ns, split.idle_ns], expected);
        prop_assert_eq!(split.span_ns, 1000 * kinds.len() as u64);
        prop_assert_eq!(gpu.gaps.idle.unknown_ns, split.idle_ns);
        prop_assert_eq!(split.slices.iter().map(|slice| slice.compute_ns).sum::<u64>(), split.compute_ns);
        prop_assert_eq!(split.slices.iter().map(|slice| slice.exposed_copy_ns).sum::<u64>(), split.exposed_copy_ns);
        let summary = capture.all().summary(&SummaryRequest::default()).unwrap().value.tables.unwrap().runs.remove(0);
        prop_assert_eq!([summary.busy_ns, summary.span_ns], [Some(split.busy_ns), Some(split.span_ns)]);
    }
}
