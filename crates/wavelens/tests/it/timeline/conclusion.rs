//! The leading sentence names a limit only on evidence.

use serde_json::{Value, json};

use super::scene::{Scene, inference};
use crate::harness::{Folder, each};
use crate::samples;

fn limit(timeline: &Value) -> &Value {
    &timeline["conclusion"]["limit"]
}

fn has_note(timeline: &Value, words: &str) -> bool {
    each(&timeline["diagnostics"], "/message").to_string().contains(words)
}

#[test]
fn what_takes_over_half_of_the_span_is_the_limit() {
    let mut scene = Scene::new();
    scene.launch(0..1, "gemm", 2..100).launch(1..2, "gemm", 100..200);
    scene.csv().run("timeline .").begins("Kernels limit the application: compute takes 100.0% of").without_warnings();
    assert_eq!(limit(&scene.clone().launch(2..3, "rccl", 150..500).timeline("")), "communication");
    assert_eq!(limit(&scene.clone().call("hipMemcpyAsync", 2..3).copies(150..500).timeline("")), "copies");
    assert_eq!(limit(&scene.clone().launch(600..601, "gemm", 602..603).timeline("")), "host");
    scene.launch(2..3, "rccl", 200..350).launch(500..501, "gemm", 502..503);
    assert_eq!(limit(&scene.timeline("")), &Value::Null);
    scene
        .csv()
        .run("timeline .")
        .begins("No one thing limits the application: its time is 39.7% compute, 30.3% waiting");
}

#[test]
fn idle_time_is_not_blamed_on_the_host_without_its_launches() {
    let mut scene = Scene::new();
    scene.kernel("a", 0..10).kernel("a", 100..110);
    scene
        .csv()
        .run("timeline .")
        .begins("This capture cannot tell")
        .says("no launches were traced")
        .says("no copies were");
    assert!(!has_note(&scene.pytorch().json("timeline ."), "no copies"));
}

#[test]
fn nor_if_the_work_was_queued_or_the_host_was_waiting_too() {
    let mut queued = Scene::new();
    queued.launch(0..1, "a", 2..10).launch(1..2, "a", 500..510);
    let mut waiting = Scene::new();
    waiting.launch(0..1, "a", 2..10).call("hipStreamSynchronize", 2..495).launch(496..498, "a", 500..510);
    let mut launched_soon = Scene::new();
    launched_soon.launch(0..1, "a", 2..10).launch(12..14, "a", 500..510).call("hipMemcpy", 15..512).copies(510..511);
    let gaps = &launched_soon.timeline("")["gpus"][0]["gaps"];
    assert_eq!(json!([gaps["host_ns"], gaps["host_queued_ns"]]), json!([490_000, 486_000]));
    for scene in [queued, waiting, launched_soon] {
        scene.csv().run("timeline .").begins("This capture cannot tell").says("another stream, GPU or process");
    }
}

#[test]
fn pauses_between_queued_kernels_are_told_as_such() {
    let mut scene = Scene::new();
    scene.call("hipGraphLaunch", 0..5).runs("a", 10..11).runs("a", 15..16).runs("a", 20..21);
    scene.csv().run("timeline .").begins("Kernels are too short to keep the GPU busy");
}

#[test]
fn a_host_that_is_copying_is_held_up_by_copies_even_if_they_were_not_traced() {
    let mut scene = Scene::new();
    scene.launch(0..1, "a", 2..10).launch(496..498, "a", 500..510);
    assert!(!has_note(&scene.timeline(""), "no copies"));
    let timeline = scene.call("hipMemcpy", 11..495).timeline("");
    assert_eq!(limit(&timeline), "copies");
    assert!(has_note(&timeline, "no copies were traced"));
}

#[test]
fn nothing_is_concluded_of_serialised_kernels_or_of_a_single_one() {
    let folder = inference().csv();
    assert_eq!(limit(&folder.json("timeline .")), "host");
    folder.write("70_counter_collection.csv", samples::counter_collection(70, "Agent 2", &[("SQ_WAVES", 1.0)]));
    folder.run("timeline .").begins("This capture cannot tell").says("counter collection runs kernels one at a time");
    Scene::new().kernel("a", 0..10).csv().run("timeline .").says("it has a single operation");

    let traced = inference().csv();
    traced.write("70_42_shader_engine_0_1.att", [0; 64]);
    traced.run("timeline .").says("the thread trace has changed its timing");
}

#[test]
fn dispatches_that_were_filtered_out_are_not_the_hosts_fault() {
    let folder = inference().csv();
    let trace = folder.read_text("70_kernel_trace.csv");
    folder
        .write("70_kernel_trace.csv", trace.lines().filter(|row| !row.contains("add<")).collect::<Vec<_>>().join("\n"));
    folder.run("timeline .").says("operations are missing from it").says("the ids skip 3 dispatches");
}

#[test]
fn nor_are_kernels_that_the_profiler_dropped() {
    let mut scene = Scene::new();
    scene
        .launch(0..1, "a", 2..10)
        .call("cudaLaunchKernel", 490..499)
        .call("cuLaunchKernel", 492..498)
        .runs("a", 500..510);
    scene.call("hipLaunchKernel", 600..601);
    assert_eq!(limit(&scene.timeline("")), "host");
    scene.call("hipLaunchKernel", 20..22);
    scene.pytorch().run("timeline .").says("operations are missing from it").says("there is no kernel for 1 launch");
    scene.call("hipStreamBeginCapture", 15..16);
    assert_eq!(limit(&scene.timeline("")), "host");
}

#[test]
fn a_quiet_start_is_pointed_out_with_a_time_that_leaves_it_out() {
    let mut scene = Scene::new();
    scene.launch(0..1, "fill", 1..2);
    for start in (1236..1336).step_by(10) {
        scene.launch(start - 3..start - 2, "gemm", start..start + 10);
    }
    let outcome = scene.csv().run("timeline .").says("though most of that may be start-up");
    outcome.says("come before 1ms; if that is start-up, begin there (see --from)");
    let timeline = scene.timeline("--from 1ms");
    assert_eq!(json!([limit(&timeline), timeline["gpus"][0]["operations"]]), json!(["kernels", 10]));
}

#[test]
fn gpus_that_differ_are_not_averaged_and_one_that_is_hardly_used_has_no_say() {
    let mut scene = Scene::new();
    scene.launch(0..1, "gemm", 2..500).launch(1..2, "gemm", 500..1000).on_gpu(3).launch(2..3, "init", 4..5);
    assert_eq!(limit(&scene.timeline("")), "kernels");
    let folder = Folder::new();
    scene.write_csv(&folder, "a/1");
    inference().write_csv(&folder, "b/2");
    folder.run("timeline .").begins("The limit differs between GPUs: the host on 1 GPU, kernels on 1 GPU.");
}
