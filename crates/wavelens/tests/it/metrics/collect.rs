//! What to collect.

use serde_json::{Value, json};

use super::capture::*;
use crate::harness::{Folder, each};

/// Writes what the passes would, with 1 in every counter.
fn run_passes(folder: &Folder, gpu: &str, passes: &Value) {
    for pass in passes.as_array().unwrap() {
        let words: Vec<&str> = pass["command"].as_str().unwrap().split(' ').collect();
        let counters = words[2..].iter().take_while(|word| !word.starts_with('-')).map(|name| format!("{name}=1 "));
        write_run(folder, words[words.len() - 3], gpu, &[call("k", 1000, &counters.collect::<String>())]);
    }
}

#[test]
fn a_plan_leaves_nothing_uncollected_but_the_latencies() {
    for gpu in [MI100, MI210, MI300X, MI350X, GFX1100, GFX1201] {
        let folder = Folder::new();
        run_passes(&folder, gpu, &folder.json(&format!("metrics --plan {}", gpu.split(',').next().unwrap()))["passes"]);
        let run = &folder.json("metrics counters")["runs"][0];
        assert_eq!(run["collect"], json!([]), "{gpu}");
        for (id, metric) in run["kernels"][0]["metrics"].as_object().unwrap() {
            let is_uncollected = metric["unknown"].as_str().is_some_and(|why| why.starts_with("not collected"));
            let is_beyond_plan = id.contains("latency") || (!gpu.starts_with("gfx9") && !id.contains("hit"));
            assert!(!is_uncollected || is_beyond_plan, "{gpu} {id} {metric}");
        }
    }
}

#[test]
fn missing_counters_are_named_with_the_command_that_gets_them() {
    let folder = Folder::new();
    write_run(&folder, "first", MI300X, &[LIGHT.call("k").without("TCC_BUBBLE").without("SQ_LDS_IDX")]);
    let command = "rocprofv3 --pmc TCC_BUBBLE_sum SQ_LDS_IDX_ACTIVE GRBM_GUI_ACTIVE --output-format csv";
    folder.run("metrics first").says("Missing: TCC_BUBBLE_sum, SQ_LDS_IDX_ACTIVE.").says(command);
    run_passes(&folder, MI300X, &folder.json("metrics first")["runs"][0]["collect"]);
    assert_eq!(each(&folder.json("metrics first more-counters --join")["runs"], "/missing_counters"), json!([[]]));
}

#[test]
fn a_capture_without_counters_gets_the_plan_of_its_gpu() {
    let folder = Folder::with("7_kernel_trace.csv", crate::samples::kernel_trace("Agent 1"));
    folder.run("metrics .").exits(0).says("No counters were recorded").says("--plan");
    folder.write("7_agent_info.csv", agents(MI350X)).run("metrics .").says("TCC_EA0_RDREQ_128B_sum");
    assert!(folder.refusal("metrics --plan gfx1030").contains("there are plans for gfx908"));
}
