//! Runs, ranks and passes are kept apart.

use serde_json::json;

use crate::harness::{Folder, each, gzip};
use crate::samples::{self, ADD, COPY, counter_collection, kernel_trace};

#[test]
fn each_prefix_is_a_run_and_each_gpu_has_its_own_totals() {
    let folder = Folder::with("host/10_kernel_trace.csv", kernel_trace("Agent 2") + &kernel_trace("Agent 3"));
    folder.write("host/9_kernel_trace.csv", kernel_trace("Agent 2"));
    folder.write("host/9_agent_info.csv", samples::AGENTS);
    let runs = &folder.json("kernels . host/9_kernel_trace.csv")["runs"];
    assert_eq!([each(runs, "/run"), each(runs, "/total_ns")], [json!(["9", "10"]), json!([450, 900])]);
    assert_eq!(each(&runs[1]["gpus"], "/agent"), json!(["Agent 2", "Agent 3"]));
    assert!(folder.run("kernels .").out.contains("Agent 3: 3 dispatches in 450 ns"));
}

#[test]
fn a_run_in_several_formats_counts_once() {
    let folder = Folder::with("9_kernel_trace.csv", kernel_trace("Agent 3"));
    folder.write("9_kernel_stats.csv", samples::kernel_stats());
    folder.write("9_counter_collection.csv", counter_collection(9, "Agent 3", &[("SQ_WAVES", 64.0)]));
    assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([450]));
    folder.write("9_results.json", samples::results_json(&samples::json_process(9)));
    folder.write("9_results.db", samples::database(&samples::rocpd_script(9)));
    assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([450]));
    assert_eq!(folder.run("counters . --cell 1,1").out, "256\n");
    folder.write("9_kernel_trace.csv.gz", gzip(kernel_trace("Agent 3").as_bytes()));
    assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([450]));
}

#[test]
fn passes_are_joined_for_each_rank_and_their_times_are_not_added() {
    let folder = Folder::new();
    // The ranks start in another order in the second pass, and pass 10 comes after it.
    for (pass, pid, agent, counter) in [
        (1, 11, "Agent 2", ("A", 1.0)),
        (1, 12, "Agent 3", ("A", 2.0)),
        (2, 21, "Agent 3", ("B", 20.0)),
        (2, 22, "Agent 2", ("B", 10.0)),
        (10, 31, "Agent 2", ("B", 99.0)),
    ] {
        folder.write(
            &format!("pmc_{pass}/host/{pid}_counter_collection.csv"),
            counter_collection(pid, agent, &[counter]),
        );
    }
    assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([450, 450]));
    let runs = &folder.json("counters .")["runs"];
    assert_eq!(each(runs, "/passes"), json!([3, 2]));
    assert_eq!(each(runs, "/kernels/0/values/A/sum"), json!([4.0, 8.0]));
    assert_eq!(each(runs, "/kernels/0/values/B/sum"), json!([40.0, 80.0]));
    let dispatches = &folder.json("counters . --dispatch 3")["runs"][0]["dispatches"];
    assert_eq!(each(dispatches, "/values"), json!([{"A": 3.0, "B": 30.0}]));
}

#[test]
fn passes_that_were_concatenated_count_their_time_once() {
    let passes = [(1, "A"), (2, "B")].map(|(pid, counter)| counter_collection(pid, "Agent 2", &[(counter, 1.0)]));
    assert_eq!(Folder::with("all.csv", passes.concat()).json("kernels .")["runs"][0]["total_ns"], 450);
}

#[test]
fn side_files_of_rocprofiler_compute_add_only_their_accumulator() {
    let folder = Folder::with("pmc_perf.csv", samples::compute_wide());
    folder.write("timestamps.csv", samples::v1_csv());
    folder.write("SQ_LEVEL_WAVES.csv", samples::v1_csv().replace("DispatchNs", "SQ_ACCUM_PREV_HIRES"));
    let runs = &folder.json("counters .")["runs"];
    assert_eq!(each(runs, "/counters"), json!([["SQ_LEVEL_WAVES_ACCUM", "SQ_WAVES"]]));
    assert_eq!(runs[0]["kernels"][0]["values"]["SQ_WAVES"]["sum"], 256.0);
}

#[test]
fn statistics_stand_in_for_a_trace_only_if_they_are_of_kernels() {
    let folder = Folder::with("a_kernel_stats.csv", samples::kernel_stats() + "Total,3,450,,,,,\n");
    folder.write("b_hip_api_stats.csv", samples::kernel_stats());
    folder.write("renamed.csv", samples::kernel_stats().replace(ADD, "hipMalloc"));
    let runs = &folder.json("kernels .")["runs"];
    assert_eq!(each(runs, "/total_ns"), json!([450, null, null]));
    assert_eq!(json!([runs[0]["source"], runs[0]["kernels"][0]["stddev_ns"]]), json!(["statistics", 141.421_356]));
}

#[test]
fn the_summaries_of_rocpd_are_one_run_of_statistics() {
    let header = "Name,Calls,DURATION (nsec),AVERAGE (nsec),PERCENT (INC),MIN (nsec),MAX (nsec),STD_DEV";
    let folder = Folder::with("kernels_summary.csv", format!("{header}\nscan,2,700,350.0,100.0,300,400,70.7\n"));
    folder.write("hip_summary.csv", format!("{header}\nhipFree,1,90,90.0,100.0,90,90,\n"));
    folder.write("markers_summary.csv", format!("{header}\nstep,1,80,80.0,100.0,80,80,\n"));
    let runs = &folder.json("summary .")["tables"]["runs"];
    let figures = ["/total_ns", "/kernels/0/max_ns", "/api_calls/0/total_ns", "/markers/0/total_ns"];
    assert_eq!(json!(figures.map(|figure| each(runs, figure))), json!([[700], [400], [90], [80]]));
}

#[test]
fn the_empty_file_of_a_rank_is_reported() {
    for name in ["8_results.db", "8_results.json", "results_8.csv"] {
        let folder = Folder::with("9_kernel_trace.csv", kernel_trace("Agent 2"));
        folder.write(name, "");
        assert_eq!(folder.errors("."), [format!("unreadable {name}")]);
        folder.run("kernels .").says(name);
    }
}

#[test]
fn a_kernel_called_sum_is_no_row_of_totals() {
    let folder = Folder::with("a_kernel_stats.csv", "Name,Calls,TotalDurationNs\nadd,1,9\nsum,1,5\n");
    assert_eq!(folder.json("kernels .")["runs"][0]["total_ns"], 14);
}

#[test]
fn narrowing_keeps_the_share_of_the_whole_run() {
    let folder = Folder::with("t.csv", kernel_trace("Agent 2"));
    assert_eq!(each(&folder.json("kernels . --top 1")["runs"][0]["kernels"], "/name"), json!([ADD]));
    let text = folder.run("kernels . --kernel copy").out;
    assert!(text.contains("11.1%") && text.contains(COPY) && !text.contains("add"), "{text}");
    assert!(folder.refusal("kernels . --kernel gemm").contains("no dispatch ran a kernel whose name contains"));
}
