//! `wavelens check`, apart from agent indices.

use serde_json::json;

use super::places;
use crate::harness::Folder;
use crate::samples::{self, AGENTS, ORIGIN, counter_collection, kernel_stats, kernel_trace};

fn with_trace(name: &str, content: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::with("r_agent_info.csv", AGENTS);
    folder.write("r_kernel_trace.csv", kernel_trace("Agent 3"));
    folder.write(name, content);
    folder
}

#[test]
fn contradictions_are_errors() {
    let backwards = kernel_trace("Agent 3").replace(&(ORIGIN + 2050).to_string(), "7");
    let mut on_cpu = samples::json_process(9);
    on_cpu["buffer_records"]["kernel_dispatch"][1]["dispatch_info"]["agent_id"]["handle"] = json!(500);
    let cases = [
        ("r_kernel_trace.csv", backwards, vec!["ends-before-start :3"]),
        ("r_kernel_stats.csv", kernel_stats(), vec![]),
        ("r_kernel_stats.csv", kernel_stats().replace("2,400,200", "2,402,201"), vec!["totals-differ "; 2]),
        ("r_kernel_stats.csv", kernel_stats().replace("200.0", "210.0"), vec!["statistics :2"]),
        ("r_agent_info.csv", AGENTS.replace("1,1,CPU", "1,4,CPU"), vec!["agent-numbering "]),
        ("r_results.json", samples::results_json(&on_cpu), vec!["kernel-not-on-gpu :2"]),
        ("r_results.json", samples::results_json(&samples::json_process(9))[..900].into(), vec!["unreadable "]),
        ("r_hip_api_trace.csv", String::new(), vec!["unreadable "]),
    ];
    for (file, content, expected) in cases {
        let expected: Vec<String> = expected.iter().map(|error| error.replace(' ', &format!(" {file}"))).collect();
        assert_eq!(with_trace(file, content).errors("."), expected);
    }
}

#[test]
fn what_healthy_runs_show_is_only_a_warning() {
    let calls = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp
HIP_RUNTIME_API,hipLaunchKernel,9,9,1,1,2\nHIP_RUNTIME_API,hipLaunchKernel,9,9,2,3,4\n";
    let allocation = samples::allocation_trace("Agent 3");
    let filtered = counter_collection(0, "Agent 3", &[("A", 1.0)]).replace("3,3,", "5,5,");
    let cases = [
        ("r_hip_api_trace.csv", calls.to_owned(), "no-matching-call r_kernel_trace.csv:4"),
        (
            "r_memory_allocation_trace.csv",
            allocation.replace("1000\",6", "2000\",6"),
            "not-freed r_memory_allocation_trace.csv:2",
        ),
        ("r_counter_collection.csv", filtered, "dispatch-gaps r_counter_collection.csv"),
        (
            "r_memory_copy_trace.csv",
            samples::copy_trace("0", "3").replace(",4,", ",0,"),
            "zero-id r_memory_copy_trace.csv:2",
        ),
    ];
    for (file, content, expected) in cases {
        assert_eq!(places(&with_trace(file, content).json("check .")["findings"], "warning"), [expected]);
    }
}

#[test]
fn zero_counters_rounded_times_and_no_kernels_are_named() {
    let zero = with_trace("r_counter_collection.csv", counter_collection(0, "Agent 3", &[("A", 1.0), ("B", 0.0)]));
    assert!(zero.run("check .").out.contains("1 of 2 counters are zero throughout: B"));
    assert!(Folder::with("a.csv", AGENTS).run("check .").out.contains("this run has no kernel dispatches"));
    let header = "Index,KernelName,BeginNs,EndNs";
    let exponent = Folder::with("a.csv", samples::table(header, |id, _, _, _| format!("{id},k,1.2076E+16,1.2076E+16")));
    assert_eq!(places(&exponent.json("check .")["findings"], "warning")[0], "rounded-timestamps a.csv:2");
    assert_eq!(exponent.json("kernels .")["runs"][0]["total_ns"], json!(null));
    let zeros = samples::table(header, |id, _, start, end| format!("{id},k,{}00,{}00", start / 100, end / 100));
    assert_eq!(
        places(&Folder::with("a.csv", zeros).json("check .")["findings"], "warning"),
        ["rounded-timestamps a.csv"]
    );
}

#[test]
fn findings_past_those_listed_are_counted() {
    let folder = with_trace("r_kernel_trace.csv", kernel_trace("Agent 3") + &"junk\n".repeat(250));
    let ran = folder.run("check .");
    assert!(ran.out.contains("(and 247 more like it)") && ran.out.contains("Failed: 250 errors"), "{}", ran.out);
}
