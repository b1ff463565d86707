//! The same data reached twice counts once.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::harness::{Folder, each, gzip};
use crate::samples::{self, AGENTS, counter_collection, kernel_trace};

/// The paths and contents of a job's files.
type Files = Vec<(&'static str, Vec<u8>)>;

fn jobs() -> Vec<Files> {
    vec![
        vec![
            ("host/9_agent_info.csv", AGENTS.into()),
            ("host/9_kernel_trace.csv", kernel_trace("Agent 2").into()),
            ("host/9_kernel_stats.csv", samples::kernel_stats().into()),
            ("host/10_agent_info.csv", AGENTS.into()),
            ("host/10_kernel_trace.csv", kernel_trace("Agent 3").into()),
        ],
        vec![
            ("pmc_1/8_agent_info.csv", AGENTS.into()),
            ("pmc_1/8_counter_collection.csv", counter_collection(8, "Agent 2", &[("A", 1.0)]).into()),
            ("pmc_2/9_counter_collection.csv", counter_collection(9, "Agent 2", &[("B", 2.0)]).into()),
        ],
        vec![
            ("9_results.db", samples::database(&samples::rocpd_script(9))),
            ("9_results.json", samples::results_json(&samples::json_process(9)).into()),
        ],
        vec![
            ("load/pmc_perf.csv", samples::compute_wide().into()),
            ("load/SQ_LEVEL_WAVES.csv", samples::v1_csv().replace("DispatchNs", "SQ_ACCUM_PREV_HIRES").into()),
        ],
        vec![("results.csv", samples::v1_csv().into()), ("log.txt", samples::v2_text().into())],
    ]
}

/// What the commands say of a folder's runs, without their findings.
fn figures(folder: &Folder) -> Value {
    let kernels = folder.json("kernels .");
    let counters = folder.json("counters .");
    let summary = folder.json("summary .");
    json!([kernels["runs"], counters["runs"], each(&summary["tables"]["runs"], "/gpu_models")])
}

fn repeat(folder: &Folder, files: &Files, file: &Index, way: u8) {
    let (path, bytes) = file.get(files);
    let (stem, extension) = path.rsplit_once('.').unwrap();
    let name = path.rsplit('/').next().unwrap();
    let above = path.strip_suffix(name).unwrap();
    match way {
        0 => _ = folder.write(&format!("{path}.gz"), gzip(bytes)),
        1 => _ = folder.write(&format!("{stem} copy.{extension}"), bytes),
        2 => _ = folder.write(&format!("{stem} (1).{extension}"), bytes),
        3 => _ = folder.write(&format!("{above}Copy of {name}"), bytes),
        4 => _ = folder.write(&format!("{path}.bak"), bytes),
        5 => _ = folder.write(&format!("{above}kept/{name}"), bytes),
        6 => {
            for (path, bytes) in files {
                folder.write(&format!("a backup/{path}"), bytes);
            }
        }
        7 => {
            let link = folder.path(format!("{above}latest-{extension}"));
            if !link.exists() {
                std::os::unix::fs::symlink(name, link).unwrap();
            }
        }
        _ => _ = folder.run(&format!("export . --format csv -o ./{above}")).exits(0),
    }
}

fn config() -> Config {
    Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn copying_linking_packing_or_exporting_changes_no_figure(
        job: Index,
        repeats in prop::collection::vec((any::<Index>(), 0..9_u8), 1..6),
    ) {
        let files = job.get(&jobs()).clone();
        let folder = Folder::new();
        for (path, bytes) in &files {
            folder.write(path, bytes);
        }
        let before = figures(&folder);
        for (file, way) in &repeats {
            repeat(&folder, &files, file, *way);
        }
        prop_assert_eq!(figures(&folder), before);
    }
}

#[test]
fn a_copy_is_noted() {
    let folder = Folder::with("9_kernel_trace.csv", kernel_trace("Agent 2"));
    folder.write("9_kernel_trace.csv.gz", gzip(kernel_trace("Agent 2").as_bytes()));
    assert_eq!(each(&folder.json("kernels .")["findings"], "/code"), json!(["duplicate"]));
    folder.run("kernels .").without_warnings();
}

#[test]
fn other_content_or_another_process_id_is_other_data() {
    let trace = kernel_trace("Agent 2");
    let long = trace.replace(samples::COPY, &"k".repeat(1 << 20));
    let folder = Folder::with("9_kernel_trace.csv", &long);
    folder.write("9_kernel_trace copy.csv", long.clone() + trace.lines().nth(1).unwrap());
    folder.write("10_kernel_trace.csv", &long);
    folder.write("results_1.csv", samples::v1_csv());
    folder.write("results_2.csv", samples::v1_csv());
    assert_eq!(each(&folder.json("kernels .")["runs"], "/dispatches"), json!([3, 4, 3, 3, 3]));
}

#[test]
fn runs_on_one_host_each_keep_their_agents() {
    let folder = Folder::new();
    for (run, agent) in [("a/r", "Agent 2"), ("b/r", "Agent 3"), ("b/s", "2")] {
        folder.write(&format!("{run}_agent_info.csv"), AGENTS);
        folder.write(&format!("{run}_kernel_trace.csv"), kernel_trace(agent));
    }
    assert_eq!(each(&folder.json("summary .")["tables"]["runs"], "/gpu_models/0/count"), json!([1, 1, 1]));
}

#[test]
fn the_analysis_of_a_workload_is_no_run() {
    let folder = Folder::with("pmc_perf.csv", samples::compute_wide());
    folder.write("analyze/0.2_Dispatch_List.csv", "Dispatch_ID,Kernel_Name,GPU_ID\n1,add,2\n");
    assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([450]));
}
