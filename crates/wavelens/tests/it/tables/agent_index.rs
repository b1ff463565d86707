//! `wavelens check --agent-index`, on a host with masked GPUs.

use serde_json::json;

use super::places;
use crate::harness::Folder;
use crate::samples::{self, AGENTS, allocation_trace, copy_trace, counter_collection, kernel_trace};

/// Each mode, and what it calls the first CPU and the second GPU.
const MODES: [(&str, &str, &str); 3] =
    [("absolute", "Agent 0", "Agent 7"), ("relative", "Agent 0", "Agent 3"), ("type-relative", "CPU 0", "GPU 1")];

fn scratch_trace(agent: &str) -> String {
    format!("Kind,Operation,Agent_Id,Alloc_Flags,Start_Timestamp,End_Timestamp\nS,SCRATCH_MEMORY_ALLOC,{agent},0,1,2\n")
}

fn csvs(cpu: &str, gpu: &str) -> Folder {
    let folder = Folder::with("out_kernel_trace.csv", kernel_trace(gpu));
    folder.write("out_memory_copy_trace.csv", copy_trace(cpu, gpu));
    folder.write("out_memory_allocation_trace.csv", allocation_trace(gpu));
    folder.write("out_scratch_memory_trace.csv", scratch_trace(gpu));
    folder.write("out_counter_collection.csv", counter_collection(0, gpu, &[("A", 1.0)]));
    folder
}

fn run(cpu: &str, gpu: &str) -> Folder {
    let folder = csvs(cpu, gpu);
    folder.write("out_agent_info.csv", AGENTS);
    folder
}

#[test]
fn each_mode_passes_as_itself_and_fails_as_the_others_whatever_lists_the_agents() {
    let lists = [
        ("out_agent_info.csv", AGENTS.into()),
        ("out_results.json", samples::results_json(&samples::json_process(9)).into_bytes()),
        ("out_results.db", samples::database(&samples::rocpd_script(9))),
    ];
    for ((own, cpu, gpu), (name, list)) in MODES.into_iter().flat_map(|mode| lists.iter().map(move |list| (mode, list)))
    {
        let folder = csvs(cpu, gpu);
        folder.write(name, list);
        for (asked, ..) in MODES {
            assert_eq!(folder.errors(&format!(". --agent-index {asked}")).is_empty(), asked == own, "{own} as {asked}");
        }
        let expected = json!({"mode": own, "fits": [own], "ambiguous": false, "cells": 10});
        assert_eq!(folder.json("check .")["runs"][0]["agent_index"], expected);
    }
}

#[test]
fn what_amds_validator_misses_fails_in_every_mode_with_its_row() {
    for (mode, cpu, gpu) in MODES {
        let wrong_label = if mode == "type-relative" { "Agent 1".to_owned() } else { gpu.replace("Agent", "GPU") };
        let cases = [
            ("kernel_trace", kernel_trace(gpu).replacen(gpu, cpu, 1), vec!["kernel-not-on-gpu :2"]),
            (
                "counter_collection",
                counter_collection(0, gpu, &[("A", 1.0)]).replacen(gpu, cpu, 1),
                vec!["kernel-not-on-gpu :2"],
            ),
            ("scratch_memory_trace", scratch_trace(cpu), vec!["kernel-not-on-gpu :2"]),
            ("memory_allocation_trace", allocation_trace(&wrong_label), vec!["agent-label :2"]),
            ("memory_allocation_trace", allocation_trace(""), vec!["agent-missing :2"]),
            ("memory_copy_trace", copy_trace(gpu, cpu), vec!["copy-direction :2"; 2]),
            ("memory_copy_trace", copy_trace(cpu, &format!("{gpu}0")), vec!["agent-unknown :2"]),
            ("memory_copy_trace", copy_trace(cpu, gpu).lines().take(1).collect(), vec!["no-rows "]),
        ];
        for (kind, content, expected) in cases {
            let folder = run(cpu, gpu);
            let file = format!("out_{kind}.csv");
            folder.write(&file, content);
            let expected: Vec<String> = expected.iter().map(|error| error.replace(' ', &format!(" {file}"))).collect();
            assert_eq!(folder.errors(&format!(". --agent-index {mode}")), expected, "{mode}");
        }
    }
}

#[test]
fn without_the_flag_faults_are_those_of_the_mode_that_fits_best() {
    let folder = run("Agent 0", "Agent 7");
    folder.write("out_memory_copy_trace.csv", copy_trace("Agent 7", "Agent 0"));
    assert_eq!(folder.errors("."), ["copy-direction out_memory_copy_trace.csv:2"; 2]);
}

#[test]
fn modes_that_a_host_makes_alike_are_named() {
    let folder = run("Agent 0", "Agent 3");
    folder.write("out_agent_info.csv", AGENTS.replace("6,2", "2,2").replace("7,3", "3,3"));
    for mode in ["absolute", "relative"] {
        let findings = &folder.json(&format!("check . --agent-index {mode}"))["findings"];
        assert_eq!(places(findings, "warning"), ["agent-index-alike out"]);
    }
    assert!(folder.run("check .").out.contains("absolute or relative, which are alike"));
}

#[test]
fn a_number_that_means_two_gpus_is_ambiguous_until_the_runs_json_settles_it() {
    let folder = run("Agent 0", "Agent 3");
    folder.write("out_agent_info.csv", AGENTS.replace("6,2", "3,2"));
    let expected = json!({"mode": null, "fits": ["absolute", "relative"], "ambiguous": true, "cells": 10});
    assert_eq!(folder.json("check .")["runs"][0]["agent_index"], expected);
    let mut process = samples::json_process(9);
    process["agents"][2]["node_id"] = json!(3);
    folder.write("out_results.json", samples::results_json(&process));
    assert_eq!(folder.json("check .")["runs"][0]["agent_index"]["mode"], "relative");
}

#[test]
fn the_arguments_of_amds_validator_work_with_json_from_another_run() {
    let files = "--csv-kernel-input *kernel_trace.csv --csv-memory-copy-input out_memory_copy_trace.csv \
                 --csv-memory-allocation-input out_memory_allocation_trace.csv --json-input other/results.json";
    for (own, cpu, gpu) in MODES {
        let folder = csvs(cpu, gpu);
        let mut other = samples::json_process(1);
        other["buffer_records"]["kernel_dispatch"][0]["end_timestamp"] = json!(0);
        folder.write("other/results.json", samples::results_json(&other));
        for (asked, ..) in MODES {
            assert_eq!(folder.errors(&format!("--agent-index {asked} {files}")).is_empty(), asked == own);
        }
        assert!(folder.refusal("check --csv-kernel-input out_memory_copy_trace.csv").contains("not a kernel trace"));
    }
}

#[test]
fn a_mode_that_cannot_be_tested_does_not_pass() {
    assert!(csvs("Agent 0", "Agent 3").refusal("check . --agent-index relative").contains("--json-input"));
    assert!(Folder::with("a.csv", AGENTS).refusal("check . --agent-index relative").contains("there are none"));
}

#[test]
fn agents_are_found_beside_a_single_file_and_under_other_names() {
    assert_eq!(run("CPU 0", "GPU 1").errors("out_kernel_trace.csv --agent-index type-relative"), [""; 0]);
    let folder = Folder::with("a.csv", AGENTS);
    folder.write("b.csv", kernel_trace("Agent 7"));
    assert_eq!(folder.errors(". --agent-index absolute"), [""; 0]);
}
