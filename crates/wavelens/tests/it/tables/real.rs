//! Real captures, from `../shared/corpus` beside the checkout.

use serde_json::{Value, json};

use crate::harness::{Folder, corpus, each};

#[test]
#[ignore = "needs ../shared"]
fn totals_of_a_trace_equal_the_profilers_own_statistics() {
    let real = Folder::with_corpus();
    for prefix in ["v3_trace_stats_wave/3785403", "v3_json_agent_info/discover"] {
        let [ours, theirs] =
            ["trace", "stats"].map(|kind| real.json(&format!("kernels tables/{prefix}_kernel_{kind}.csv")));
        for field in ["/name", "/calls", "/total_ns", "/min_ns", "/max_ns"] {
            assert_eq!(each(&ours["runs"][0]["kernels"], field), each(&theirs["runs"][0]["kernels"], field));
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn healthy_runs_pass_and_a_masked_host_tells_the_modes_apart() {
    let real = Folder::with_corpus();
    for folder in ["v3_sys_trace", "v3_pmc_12pass"] {
        assert_eq!(real.json(&format!("check tables/{folder} --agent-index relative"))["passed"], json!(true));
    }
    assert_eq!(real.run("check tables/v3_pmc_12pass --agent-index absolute").status, 1);
}

#[test]
#[ignore = "needs ../shared"]
fn every_folder_has_a_summary_and_the_known_totals_are_exact() {
    let real = Folder::with_corpus();
    for folder in corpus("tables").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()) {
        let ran = real.run(&format!("summary tables/{folder} --json"));
        if folder == "other_sqlite_rpd" {
            assert!(ran.status == 2 && ran.err.contains("rocmProfileData"));
            continue;
        }
        let summary: Value = serde_json::from_str(&ran.out).expect(&ran.err);
        let run = &summary["tables"]["runs"][0];
        let totals =
            json!([run["dispatches"], run["total_ns"], run["kernels"][0]["calls"], run["kernels"][0]["total_ns"]]);
        match folder.as_str() {
            "v3_json_big" => assert_eq!(totals, json!([43_915, 4_441_741_378_u64, 1310, 4_158_756_678_u64])),
            "v3_trace_stats_wave" => assert_eq!(totals, json!([1040, 4_927_545, 733, 3_465_138])),
            _ => assert!(run["files"][0].is_string(), "{folder}"),
        }
    }
}
