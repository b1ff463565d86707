//! Gaps with their causes, launches, and short kernels.

use serde_json::json;

use super::scene::Scene;
use super::{fields, rows};
use crate::harness::each;

#[test]
fn a_gap_is_the_hosts_only_if_the_next_launch_began_within_it() {
    let mut scene = Scene::new();
    scene.launch(0..1, "a", 10..20).launch(1..2, "queued", 24..30).launch(2..3, "blocked", 70..80);
    scene.launch(100..101, "late", 180..190).kernel("untraced", 200..210);
    let gaps = &scene.timeline("")["gpus"][0]["gaps"];
    let totals = fields(gaps, "count short_count host_ns kernel_to_kernel_ns other_ns unknown_ns");
    assert_eq!(totals, json!([4, 1, 100_000, 4000, 40_000, 10_000]));
    let expected = json!([
        [70_000, 100_000, "host", "blocked", "late", true],
        [20_000, 40_000, "other", "queued", "blocked", true],
        [180_000, 10_000, "unknown", "late", "untraced", null],
        [10_000, 4000, "kernel_to_kernel", "a", "queued", false],
    ]);
    assert_eq!(rows(&gaps["longest"], "start_ns duration_ns cause before after slow_launch"), expected);
    assert_eq!(each(&scene.timeline("--top 1")["gpus"][0]["gaps"]["longest"], "/after"), json!(["late"]));
}

#[test]
fn a_gap_says_what_the_launching_thread_was_doing() {
    let mut scene = Scene::new();
    scene.range("step", 0..1000).launch(0..1, "a", 2..10).call("hipStreamSynchronize", 3..12);
    scene.operator("aten::empty", 20..300).call("hipMalloc", 30..130).launch(305..308, "b", 310..320);
    scene.call("hipGetDevice", 330..370).launch(515..518, "c", 520..530);
    scene.on_thread(71).call("hipFree", 0..1000);
    let gaps = &scene.pytorch().json("timeline .")["gpus"][0]["gaps"]["longest"];
    let expected = json!([
        ["hipMalloc", "aten::empty", "step", "drained", "hipStreamSynchronize"],
        [null, null, "step", "starved", null],
    ]);
    assert_eq!(rows(&each(gaps, "/host"), "call operator range queue drained_by"), expected);
    scene.pytorch().run("timeline .").says("hipMalloc, in aten::empty").says("its own code, in step");
}

#[test]
fn without_launches_gaps_are_grouped_by_their_neighbours() {
    let mut scene = Scene::new();
    scene.kernel("a", 0..10).kernel("b", 20..30).kernel("a", 31..40).kernel("b", 60..70);
    let groups = &scene.timeline("")["gpus"][0]["gaps"]["groups"];
    assert_eq!(rows(groups, "before after count total_ns"), json!([["a", "b", 2, 30_000], ["b", "a", 1, 1000]]));
}

#[test]
fn the_launch_is_the_hip_call_around_an_hsa_call() {
    let mut scene = Scene::new();
    scene.call("hipLaunchKernel", 0..20).call("hsa_signal_store_screlease", 12..14).runs("a", 25..30);
    let launches = &scene.timeline("")["gpus"][0]["launches"];
    assert_eq!(
        rows(launches, "function median_call_ns median_queue_ns"),
        json!([["hipLaunchKernel", 20_000.0, 5000.0]])
    );
}

#[test]
fn launches_have_call_and_queue_times_and_a_graph_is_one_call() {
    let mut scene = Scene::new();
    scene.launch(0..4, "long", 2..200).launch(10..16, "tiny", 200..202).launch(20..80, "tiny", 202..204);
    scene.call("hipGraphLaunch", 300..320).runs("tiny", 330..331).runs("tiny", 331..332);
    let gpu = &scene.timeline("")["gpus"][0];
    let keys = "function calls kernels total_call_ns median_call_ns median_queue_ns slow_calls long_queues";
    let expected = json!([
        ["hipLaunchKernel", 3, 3, 70_000, 6000.0, 122_000.0, 1, 2],
        ["hipGraphLaunch", 1, 2, 20_000, 20_000.0, 10_000.0, 0, 0],
    ]);
    assert_eq!(rows(&gpu["launches"], keys), expected);
    assert_eq!(rows(&gpu["short_kernels"], "kernel calls kernel_ns launch_ns"), json!([["tiny", 1, 2000, 6000]]));
    assert_eq!(scene.timeline("--kernel long")["gpus"][0]["short_kernels"], json!([]));
}
