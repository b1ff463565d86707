//! The part of `wavelens summary` that covers tables.

use serde_json::json;

use crate::harness::{Folder, each};
use crate::samples::{self, ADD, COPY, SECRET};

fn sampled() -> Folder {
    let folder = Folder::with("9_pc_sampling_stochastic.csv", samples::SAMPLES);
    folder.write("9_kernel_trace.csv", samples::kernel_trace("Agent 3"));
    folder.write("9_agent_info.csv", samples::AGENTS);
    folder
}

#[test]
fn samples_are_ranked_by_instruction_line_reason_and_kernel() {
    let folder = sampled();
    let run = &folder.json("summary .")["tables"]["runs"][0];
    assert_eq!(json!([run["profiler"], run["total_ns"]]), json!(["rocprofv3", 450]));
    let expected = json!({
        "samples": 3,
        "issued": 1,
        "instructions": [
            {"instruction": "s_waitcnt vmcnt(0)", "source": "/src/a.hip:7", "samples": 2},
            {"instruction": "v_mov_b32 v0, v1", "source": "/src/a.hip:9", "samples": 1},
        ],
        "lines": [{"name": "/src/a.hip:7", "samples": 2}, {"name": "/src/a.hip:9", "samples": 1}],
        "stall_reasons": [{"name": "WAITCNT", "samples": 2}],
        "kernels": [{"name": ADD, "samples": 2}, {"name": COPY, "samples": 1}],
    });
    assert_eq!(run["pc_samples"], expected);
    assert!(folder.run("summary .").out.contains("66.7%        2  WAITCNT"));
    assert_eq!(folder.json("summary . --kernel copy")["tables"]["runs"][0]["pc_samples"]["samples"], 1);
}

#[test]
fn every_kind_of_record_is_summed_up() {
    let json = samples::results_json(&samples::json_process(9)).into_bytes();
    for (bytes, samples) in [(json, json!(1)), (samples::database(&samples::rocpd_script(9)), json!(null))] {
        let folder = Folder::with("run", bytes);
        let run = &folder.json("summary .")["tables"]["runs"][0];
        let found = ["copied_bytes", "memory_operations", "api_call_count", "counters"].map(|field| &run[field]);
        assert_eq!(json!(found), json!([4096, 1, 1, ["SQ_WAVES"]]));
        assert_eq!(run["pc_samples"]["samples"], samples);
        let text = folder.run("summary .").out;
        assert!(text.contains("step \"1\"") && text.contains("1 x gfx942") && !text.contains(SECRET), "{text}");
    }
}

#[test]
fn many_ranks_get_a_line_each_and_one_its_details() {
    let folder = sampled();
    for rank in 1..7 {
        folder.write(
            &format!("{rank}_kernel_stats.csv"),
            samples::kernel_stats().replace(",400,", &format!(",40{rank},")),
        );
    }
    assert_eq!(
        each(&folder.json("summary .")["tables"]["runs"], "/total_ns"),
        json!([451, 452, 453, 454, 455, 456, 450])
    );
    let text = folder.run("summary .").out;
    assert!(text.contains("most kernel time: Run 6:") && text.contains("most PC samples: Run 9:"), "{text}");
}

#[test]
fn a_look_alike_is_named() {
    assert!(Folder::with("results.json", "{\"traceEvents\": []}").refusal("summary .").contains("a Chrome trace"));
}
