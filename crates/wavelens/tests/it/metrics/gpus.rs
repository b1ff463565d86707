//! Where the GPU's constants come from.

use serde_json::json;

use super::capture::*;
use super::{assert_metric, assert_near, assert_unknown};
use crate::harness::{Folder, each};
use crate::samples;

const SYSINFO: &str = "command,gpu_model,gpu_arch,chip_id,cu_per_gpu,se_per_gpu,max_sclk,max_mclk,hbm_bw,num_xcd";

fn without_agents() -> Folder {
    Folder::with("pmc_perf.csv", table(&[LIGHT.call("k")]))
}

#[test]
fn an_unknown_gpu_gets_the_metrics_that_need_no_constants() {
    let folder = without_agents();
    let kernel = folder.first_kernel("");
    assert_metric(&kernel, "l1_hit_percent", 50.0);
    assert_metric(&kernel, "vector_gflop_per_s", 8171.52);
    assert_eq!([&kernel["metrics"]["vector_gflop_per_s"]["peak"], &kernel["limit"]], [&json!(null); 2]);
    assert_unknown(&kernel, "memory_read_gb_per_s", "depends on the GPU");
    assert_unknown(&kernel, "vector_busy_percent", "is not known");
    folder.run("metrics .").exits(0).says("the files do not name the GPU").says("--gpu");
}

#[test]
fn a_named_gpu_gives_what_its_agents_would() {
    let named = without_agents().first_kernel("--gpu mi300x");
    assert_eq!(named, capture(MI300X, &[LIGHT.call("k")]).first_kernel(""));
    assert_metric(&without_agents().first_kernel("--gpu gfx942"), "memory_read_gb_per_s", 199.68);
    assert!(without_agents().refusal("metrics . --gpu H100").contains("MI300X"));
    for other in ["MI325X", "gfx90a"] {
        let refusal = capture(MI300X, &[LIGHT.call("k")]).refusal(&format!("metrics . --gpu {other}"));
        assert!(refusal.contains("its files say that it ran on MI300X (gfx942)"), "{refusal}");
    }
}

#[test]
fn a_table_that_is_given_by_itself_finds_the_gpu_beside_it() {
    let folder = capture(MI300X, &[LIGHT.call("k")]);
    assert_eq!(folder.json("metrics 7_counter_collection.csv")["runs"][0]["gpu"]["product"], "MI300X");
    let folder = without_agents();
    folder.write("sysinfo.csv", format!("{SYSINFO}\napp,MI300X_A1,gfx942,,304,32,2100,,,8\n"));
    for paths in ["pmc_perf.csv", "pmc_perf.csv sysinfo.csv"] {
        folder.run(&format!("metrics {paths}")).without_warnings().says("MI300X (gfx942), 304 CUs at 2,100 MHz");
    }
}

#[test]
fn a_sysinfo_that_has_one_die_of_eight_is_corrected() {
    let folder = without_agents();
    folder.write("sysinfo.csv", format!("{SYSINFO}\napp,MI300,gfx942,29861,304,32,2100,1500,768.0,1\n"));
    let kernel = folder.first_kernel("");
    assert_metric(&kernel, "counted_cycles", 210_000.0);
    assert_near(&kernel["metrics"]["memory_gb_per_s"]["peak"], 6000.0);
    folder.run("metrics .").says("304 compute units are on 8 dies, not 1");
}

#[test]
fn a_clock_of_zero_or_a_missing_bandwidth_gives_no_peak() {
    let folder = without_agents();
    folder.write("sysinfo.csv", format!("{SYSINFO}\napp,MI300,gfx942,,80,16,0,,,4\n"));
    let metrics = &folder.first_kernel("")["metrics"];
    assert_eq!([&metrics["l2_gb_per_s"]["peak"], &metrics["memory_gb_per_s"]["peak"]], [&json!(null); 2]);
    folder.run("metrics .").says("the files do not give the GPU's clock");
}

#[test]
fn a_damaged_sysinfo_costs_only_what_it_says() {
    let folder = without_agents();
    folder.write("sysinfo.csv", format!("{SYSINFO}\napp,MI300,gfx942,,many,32,2100,,,8\n"));
    folder.run("metrics .").exits(0).says("sysinfo.csv:2: cu_per_gpu \"many\"");
    for (text, cause) in [("", "no line near its top"), (SYSINFO, "it has no rows")] {
        folder.write("sysinfo.csv", text).run("metrics .").exits(0).says(cause).says("50% hits in L1");
    }
}

#[test]
fn json_and_databases_tell_the_peak_of_the_memory() {
    let facts = json!({"cu_count": 80, "num_xcc": 4, "max_engine_clk_fcompute": 1400,
                       "mem_banks": [{"width": 8192, "mem_clk_max": 1000}]});
    let mut process = samples::json_process(9);
    process["agents"][3].as_object_mut().unwrap().extend(facts.as_object().unwrap().clone());
    let script = samples::rocpd_script(9).replace("{\"cu_count\": 304}", &facts.to_string());
    for bytes in [samples::results_json(&process).into_bytes(), samples::database(&script)] {
        let gpu = &Folder::with("results", bytes).json("metrics .")["runs"][0]["gpu"];
        assert_eq!([&gpu["dies"], &gpu["clock_mhz"], &gpu["memory_gb_per_s"]], [4.0, 1400.0, 4096.0]);
    }
}

#[test]
fn gpus_of_two_models_in_one_run_are_kept_apart() {
    let calls = [call("k", 10, "TCC_REQ=10"), call("k", 10, "TCC_REQ=10")];
    let folder = Folder::with("7_counter_collection.csv", table(&calls).replace("2,\"Agent 1", "2,\"Agent 2"));
    folder.write("7_agent_info.csv", format!("{}2,2,GPU,{MI100}\n", agents(MI210)));
    let runs = &folder.json("metrics .")["runs"];
    assert_eq!(each(runs, "/kernels/0/metrics/l2_gb_per_s/value"), json!([128.0, 64.0]));
}
