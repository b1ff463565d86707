//! Ranges, and the selection by range and by time on every command that reads tables.

use serde_json::{Value, json};
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program};

use super::scene::{Scene, inference};
use super::{SPLIT, fields, rows};
use crate::harness::{Folder, each};
use crate::samples;

/// The name and calls of each kernel of the first run.
fn calls(folder: &Folder, options: &str) -> Value {
    rows(&folder.json(&format!("kernels . {options}"))["runs"][0]["kernels"], "name calls")
}

#[test]
fn an_operation_belongs_to_the_ranges_that_were_open_at_its_launch() {
    let mut scene = Scene::new();
    scene.range("outer", 0..20).launch(1..2, "a", 100..110).range("inner", 5..10).launch(6..7, "b", 120..150);
    scene.range("inner", 12..15).launch(13..14, "b", 160..170).range("while they run", 90..200).range("mark", 3..3);
    let keys = "name instances host_ns operations operation_ns projected_ns innermost_operations innermost_ns";
    let expected = json!([
        ["outer", 1, 20_000, 3, 50_000, 70_000, 1, 10_000],
        ["inner", 2, 8000, 2, 40_000, 40_000, 2, 40_000],
        ["while they run", 1, 110_000, 0, 0, 0, 0, 0],
    ]);
    for folder in [scene.csv(), scene.pytorch()] {
        assert_eq!(rows(&folder.json("timeline .")["ranges"], keys), expected);
        assert_eq!(calls(&folder, "--range inner"), json!([["b", 2]]));
        folder.run("kernels . --range outer").says("3 dispatches").without_warnings();
        assert!(folder.refusal("kernels . --range 'while they run'").contains("no GPU operation was launched"));
        let groups = &folder.json("kernels . --by range")["runs"][0]["groups"];
        assert_eq!(rows(groups, "name calls total_ns"), json!([["inner", 2, 40_000], ["outer", 1, 10_000]]));
    }
}

#[test]
fn a_range_inside_itself_counts_an_operation_once() {
    let mut scene = Scene::new();
    scene.range("r", 0..20).range("r", 1..10).launch(2..3, "a", 5..15);
    assert_eq!(rows(&scene.timeline("")["ranges"], "instances operations projected_ns"), json!([[2, 1, 10_000]]));
}

#[test]
fn a_range_is_of_its_thread_unless_it_has_none_or_is_a_step_of_pytorchs() {
    let mut scene = Scene::new();
    scene.range("mine", 0..20).range("ProfilerStep#1", 0..21).launch(1..2, "forward", 5..15);
    scene.on_thread(0).range("started", 0..22).on_thread(71).launch(3..4, "backward", 15..20);
    let folder = scene.csv();
    assert_eq!(calls(&folder, "--range mine"), json!([["forward", 1]]));
    folder.run("kernels . --range mine").says("leaves out 1 operation that other threads launched");
    for range in ["started", "ProfilerStep#1", "ProfilerStep"] {
        assert_eq!(calls(&folder, &format!("--range {range}")), json!([["forward", 1], ["backward", 1]]));
    }
}

#[test]
fn without_launches_the_correlation_id_or_else_the_start_decides() {
    let mut scene = Scene::new();
    scene.range("first", 0..50).kernel("a", 10..40).range("second", 50..100).kernel("a", 60..65).kernel("a", 70..75);
    assert_eq!(calls(&scene.csv(), "--range second"), json!([["a", 2]]));
    scene.csv().run("kernels . --range second").says("no launches were traced");

    let mut scene = Scene::new();
    scene.range("first", 0..5).runs("late", 60..70).range("second", 50..100).runs("b", 70..75);
    assert_eq!(calls(&scene.csv(), "--range first"), json!([["late", 1]]));
    scene.csv().run("kernels . --range second").says("1 dispatch").without_warnings();
}

#[test]
fn what_was_launched_before_the_trace_began_is_in_no_range() {
    let mut scene = Scene::new();
    scene.range("r", 0..50).kernel("earlier", 1..10).launch(2..3, "own", 10..20);
    assert_eq!(calls(&scene.pytorch(), "--range r"), json!([["own", 1]]));
    scene.pytorch().run("kernels . --range r").says("with no traced launch");
}

#[test]
fn a_window_counts_from_the_first_operation_and_keeps_whole_operations_that_start_in_it() {
    let mut scene = Scene::new();
    scene
        .call("hipInit", 0..900)
        .copy(1000..1010)
        .kernel("a", 1100..1300)
        .kernel("b", 1200..1900)
        .kernel("c", 1500..1510);
    for folder in [scene.csv(), scene.pytorch()] {
        assert_eq!(calls(&folder, "--from 200us --to 0.5ms"), json!([["b", 1]]));
        assert_eq!(calls(&folder, "--from 200001ns"), json!([["c", 1]]));
        assert_eq!(calls(&folder, "--to '0.0002 s'"), json!([["a", 1]]));
        assert_eq!(
            rows(&folder.json("timeline . --from 200us --to 201us")["gpus"], "start_ns span_ns"),
            json!([[200_000, 700_000]])
        );
    }
}

#[test]
fn the_span_of_a_range_is_that_of_its_instances_and_other_work_is_not_the_hosts_fault() {
    let gpu = &inference().timeline("--range decode")["gpus"][0];
    assert_eq!(fields(gpu, SPLIT), json!([759_000, 69_000, 69_000, 0, 0, 690_000]));
    assert_eq!(json!([gpu["stretches"], gpu["gaps"]["count"]]), json!([3, 3]));
    let summary = &inference().csv().json("summary . --range decode")["tables"]["runs"][0];
    assert_eq!(fields(summary, "span_ns busy_ns api_call_count marker_count"), json!([759_000, 69_000, 9, 3]));

    let mut scene = Scene::new();
    scene.range("r", 0..100).launch(0..1, "a", 2..4).launch(90..91, "a", 92..94).on_thread(71).launch(1..2, "b", 4..90);
    let timeline = scene.timeline("--range r");
    assert_eq!(
        json!([timeline["gpus"][0]["gaps"]["unselected_ns"], timeline["conclusion"]["limit"]]),
        json!([88_000, null])
    );
}

#[test]
fn every_command_takes_the_same_phase() {
    let folder = Folder::new();
    inference().write_csv(&folder, "a/70");
    folder.write("a/70_kernel_stats.csv", samples::kernel_stats());
    folder.write("b/trace.json", inference().pytorch_text(""));
    let phase = "--range decode --from 500us";
    assert_eq!(folder.json(&format!("summary a {phase}"))["tables"]["runs"][0]["total_ns"], 49_000);
    let verdicts = each(&folder.json(&format!("diff a b --kernel gemm {phase}"))["pairs"], "/verdict");
    assert_eq!(json!([verdicts[0]["before"], verdicts[0]["after"]]), json!([20_000.0, 20_000.0]));
    assert_eq!(folder.json(&format!("rank a b --kernel gemm {phase}"))["variants"].as_array().unwrap().len(), 2);
    folder.run(&format!("report a --baseline b -o page.html {phase}")).exits(0);
    folder.run(&format!("export a --format csv -o tidy {phase}")).exits(0);
    let lines = ["dispatches", "copies", "statistics"]
        .map(|table| folder.read_text(&format!("tidy/{table}.csv")).lines().count());
    assert_eq!(lines, [6, 1, 1]);
}

#[test]
fn counters_and_samples_go_with_their_dispatch_in_every_pass() {
    let folder = Folder::new();
    folder.write("pmc_1/9_counter_collection.csv", samples::counter_collection(9, "Agent 3", &[("SQ_WAVES", 64.0)]));
    folder.write("pmc_1/9_pc_sampling_stochastic.csv", samples::SAMPLES);
    // This process ran at other times, and numbered its dispatches from 11.
    let later = samples::table(
        "Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp",
        |id, name, _, _| format!("1{id},Agent 3,\"{name}\",TCC_HIT,{id},{id}0,{id}5"),
    );
    folder.write("pmc_2/8_counter_collection.csv", later);
    let kernels = &folder.json("counters . --from 2us")["runs"][0]["kernels"];
    assert_eq!(
        json!([each(kernels, "/values/SQ_WAVES/sum"), each(kernels, "/values/TCC_HIT/sum")]),
        json!([[192.0], [3.0]])
    );
    let dispatches = &folder.json("counters . --per-dispatch --to 1us")["runs"][0]["dispatches"];
    assert_eq!(each(dispatches, "/values"), json!([{"SQ_WAVES": 64.0, "TCC_HIT": 1.0}]));
    assert_eq!(folder.json("summary . --from 1us")["tables"]["runs"][0]["pc_samples"]["samples"], 2);

    let stacked = Folder::with("pmc_perf.csv", samples::compute_long());
    assert_eq!(stacked.json("counters . --from 2us")["runs"][0]["kernels"][0]["values"]["TCC_HIT"]["sum"], 192.0);
}

#[test]
fn counters_without_times_are_selected_by_their_launch() {
    let folder = inference().csv();
    std::fs::remove_file(folder.path("70_kernel_trace.csv")).unwrap();
    let mut rows = "Dispatch_Id,Agent_Id,Correlation_Id,Kernel_Name,Counter_Name,Counter_Value\n".to_owned();
    for (id, call) in folder.read_text("70_hip_api_trace.csv").lines().filter(|row| row.contains("Launch")).enumerate()
    {
        rows += &format!("{},Agent 2,{},k,SQ_WAVES,1\n", id + 1, call.split(',').nth(4).unwrap());
    }
    folder.write("70_counter_collection.csv", rows);
    assert_eq!(folder.json("counters . --range decode")["runs"][0]["kernels"][0]["values"]["SQ_WAVES"]["sum"], 6.0);
}

#[test]
fn a_phase_that_fits_nothing_is_refused_with_what_there_is() {
    let folder = inference().csv();
    for command in [
        "summary",
        "kernels",
        "counters",
        "timeline",
        "diff .",
        "rank",
        "export --format csv -o out",
        "report -o out.html",
    ] {
        let message = folder.refusal(&format!("{command} . --range decod"));
        assert!(message.contains("no range \"decod\"; the ranges are \"decode\", \"prefill\""), "{command}: {message}");
    }
    assert!(folder.refusal("kernels . --from 1s").contains("the last at 1.155ms"));
    assert!(folder.refusal("kernels . --from 2ms --to 1ms").contains("must end after it starts"));
    assert!(folder.refusal("kernels . --from 15").contains("a time with its unit"));
    assert!(Scene::new().kernel("a", 0..1).csv().refusal("kernels . --range r").contains("--marker-trace"));
    assert!(
        Folder::with("9_kernel_stats.csv", samples::kernel_stats()).refusal("kernels . --to 1s").contains("has a time")
    );
    assert!(folder.refusal("kernels . --by operator").contains("no operators"));
}

#[test]
fn thread_traces_have_no_phases() {
    let folder = Folder::new();
    let mut program = Program::new(Generation::Gfx9, "gemm");
    program.push("s_endpgm");
    folder.write_dispatch("run", 1, &program, &Launch::default());
    assert!(folder.refusal("summary run --from 1us").contains("applies only to tables"));
    inference().write_csv(&folder, "run/70");
    let outcome = folder.run("summary run --range decode --json").exits(0).says("the thread traces are left out");
    assert_eq!(outcome.json()["dispatches"], json!([]));
}

#[test]
fn a_run_without_the_range_is_named() {
    let folder = inference().csv();
    Scene::new().kernel("a", 0..1).write_csv(&folder, "71");
    folder.run("kernels . --range decode").exits(0).says("71: this run has no range \"decode\"");
}
