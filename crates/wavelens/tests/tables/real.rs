//! Real captures, if they are in `../shared/corpus` beside the checkout.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::{each, json_in, run_in};

fn corpus() -> Option<PathBuf> {
    Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/tables")).filter(|path| path.is_dir())
}

#[test]
fn totals_of_a_trace_equal_the_profilers_own_statistics() {
    let Some(corpus) = corpus() else { return };
    for prefix in ["v3_trace_stats_wave/3785403", "v3_json_agent_info/discover"] {
        let [ours, theirs] =
            ["trace", "stats"].map(|kind| json_in(&corpus, &format!("kernels {prefix}_kernel_{kind}.csv")));
        for field in ["/name", "/calls", "/total_ns", "/min_ns", "/max_ns"] {
            assert_eq!(each(&ours["runs"][0]["kernels"], field), each(&theirs["runs"][0]["kernels"], field));
        }
    }
}

#[test]
fn healthy_runs_pass_and_a_masked_host_tells_the_modes_apart() {
    let Some(corpus) = corpus() else { return };
    for folder in ["v3_sys_trace", "v3_pmc_12pass"] {
        assert_eq!(json_in(&corpus, &format!("check {folder} --agent-index relative"))["passed"], json!(true));
    }
    assert_eq!(run_in(&corpus, "check v3_pmc_12pass --agent-index absolute").status, 1);
}
