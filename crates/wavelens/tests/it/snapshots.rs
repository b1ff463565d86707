//! What every command prints for generated input: its exit status, standard output and standard error.
//!
//! After a deliberate change, write the snapshots again and read the result with `git diff`:
//!
//!     INSTA_UPDATE=always cargo test -p wavelens --test it snapshots

use std::fmt::Write;
use std::fs;

use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program};

use crate::harness::{Folder, OBJECT, Outcome, stats_path, trace_path};
use crate::samples::{self, AGENTS, SAMPLES};
use crate::timeline::scene;

const VIEWER: &str = "out/ui_output_agent_42_dispatch_1";

/// A short loop in a marker's scope, with a load of this latency, a barrier and a matrix instruction.
fn kernel(name: &str, load_latency: u32) -> Program {
    let mut program = Program::new(Generation::Gfx9, name);
    program.source("kernel.hip:3").marker(1 << 2 | 2);
    program.repeat(6, |body| {
        body.source("tile.h:2 -> kernel.hip:5");
        body.push("global_load_dword v1, v0, s[0:1]").latency(load_latency);
        body.push("s_waitcnt vmcnt(0)");
        body.source("kernel.hip:6").push("s_barrier");
        body.push("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]").stall(40);
    });
    program.source("kernel.hip:8").marker(1);
    program.push("s_endpgm");
    program
}

/// The run `before` has two dispatches. In `after`, the first one's load is slower.
fn traces() -> Folder {
    let launch = Launch { waves_per_workgroup: 4, other_units: 1, realtime_period: Some(500), ..Launch::default() };
    let folder = Folder::new();
    folder.write_dispatch("before", 1, &kernel("gemm", 400), &launch);
    folder.write_dispatch("before", 2, &kernel("scale", 100), &launch);
    folder.write_dispatch("after", 1, &kernel("gemm", 600), &launch);
    folder.write_dispatch("after", 2, &kernel("scale", 100), &launch);
    folder
}

/// As [`traces`], but the first trace of `after` has lost its second half.
fn cut_traces() -> Folder {
    let folder = traces();
    let path = trace_path("after", 1);
    let trace = folder.read(&path);
    folder.write(&path, &trace[..trace.len() / 16 * 8]);
    folder
}

/// The run `before` has a table of each kind. In `after`, one dispatch is slower and the counters are larger.
fn tables() -> Folder {
    let folder = Folder::new();
    let trace = samples::kernel_trace("Agent 3");
    let counters = samples::counter_collection(9, "Agent 3", &[("SQ_WAVES", 64.0), ("VALUBusy", 1.5)]);
    folder.write("before/9_agent_info.csv", AGENTS);
    folder.write("before/9_kernel_trace.csv", &trace);
    folder.write("before/9_counter_collection.csv", counters);
    folder.write("before/9_memory_copy_trace.csv", samples::copy_trace("Agent 0", "Agent 3"));
    folder.write("before/9_memory_allocation_trace.csv", samples::allocation_trace("Agent 3"));
    folder.write("before/9_pc_sampling_stochastic.csv", SAMPLES);

    let last_end = samples::ORIGIN + 3300;
    let slower = trace.replace(&last_end.to_string(), &(last_end + 200).to_string());
    let counters = samples::counter_collection(9, "Agent 3", &[("SQ_WAVES", 128.0), ("VALUBusy", 1.5)]);
    folder.write("after/9_agent_info.csv", AGENTS);
    folder.write("after/9_kernel_trace.csv", slower);
    folder.write("after/9_counter_collection.csv", counters);
    folder
}

fn assert_snapshot(name: &str, text: &str) {
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

fn assert_outcome(folder: &Folder, name: &str, arguments: &str, outcome: &Outcome) {
    let Outcome { status, out, err } = outcome;
    let text = format!("$ wavelens {arguments}\nstatus {status}\n--- stdout\n{out}--- stderr\n{err}");
    let root = folder.root().canonicalize().unwrap();
    assert_snapshot(name, &text.replace(root.to_str().unwrap(), "[folder]"));
}

fn pin_text(folder: &Folder, name: &str, arguments: &str) {
    assert_outcome(folder, name, arguments, &folder.run(arguments));
}

/// Keys are sorted, since their order is not promised.
fn pin_json(folder: &Folder, name: &str, arguments: &str) {
    let arguments = format!("{arguments} --json");
    let mut outcome = folder.run(&arguments);
    if !outcome.out.is_empty() {
        let mut document = outcome.json();
        document.sort_all_objects();
        if arguments.starts_with("report") {
            assert!(document["bytes"].is_u64());
            document["bytes"] = "[size]".into();
        }
        outcome.out = format!("{document:#}\n");
    }
    assert_outcome(folder, &format!("{name}_json"), &arguments, &outcome);
}

fn pin(folder: &Folder, name: &str, arguments: &str) {
    pin_text(folder, name, arguments);
    pin_json(folder, name, arguments);
}

fn file_names(folder: &Folder, inside: &str) -> Vec<String> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder.path(inside)).unwrap() {
        names.push(entry.unwrap().file_name().into_string().unwrap());
    }
    names.sort();
    names
}

/// The text of every file in the folder `inside`.
fn pin_files(folder: &Folder, name: &str, inside: &str) {
    let mut text = String::new();
    for file in file_names(folder, inside) {
        writeln!(text, "--- {file}\n{}", folder.read_text(&format!("{inside}/{file}"))).unwrap();
    }
    assert_snapshot(name, &text);
}

#[test]
fn demo() {
    let folder = Folder::new();
    pin(&folder, "demo", "demo");
    pin_text(&folder, "demo_explained", "explain wavelens-demo");
}

#[test]
fn summary_of_traces() {
    let folder = traces();
    pin(&folder, "summary_traces", "summary before");
    pin_text(&folder, "summary_one_dispatch", "before --kernel gemm --top 3");
    pin(&cut_traces(), "summary_cut_trace", "summary after --dispatch 1");
}

#[test]
fn summary_of_a_viewer_folder() {
    let folder = traces();
    folder.run("decode before -o out --format viewer").exits(0);
    pin(&folder, "summary_viewer", &format!("summary {VIEWER}"));
}

#[test]
fn summary_of_a_stats_csv() {
    pin(&traces(), "summary_stats", &format!("summary {}", stats_path("before", 1)));
}

#[test]
fn summary_of_tables() {
    let folder = tables();
    pin(&folder, "summary_tables", "summary before");
    folder.write("json/9_results.json", samples::results_json(&samples::json_process(9)));
    pin(&folder, "summary_results_file", "summary json");
    folder.write("rocpd/9_results.db", samples::database(&samples::rocpd_script(9)));
    pin(&folder, "summary_database", "summary rocpd");
}

#[test]
fn explain() {
    let folder = traces();
    pin(&folder, "explain", "explain before");
    pin(&folder, "explain_around", "explain before --dispatch 1 --around 0x1910 --top 2");
    pin(&folder, "explain_stats", &format!("explain {}", stats_path("before", 1)));
    pin_text(&cut_traces(), "explain_cut_trace", "explain after --dispatch 1");
}

#[test]
fn diff_of_traces() {
    let folder = traces();
    pin_text(&folder, "diff_traces", "diff before after");
    pin(&folder, "diff_one_kernel", "diff before after --kernel gemm");
    pin_text(&folder, "diff_full", "diff before after --kernel gemm --full");
    pin_text(&folder, "diff_markdown", "diff before after --markdown");
    pin(&folder, "diff_gate", "diff before after --dispatch 1 --fail-above 5");
    pin_text(&cut_traces(), "diff_cut_trace", "diff before after --kernel gemm");
}

#[test]
fn exact_diff() {
    let folder = traces();
    pin(&folder, "diff_exact", "diff before after --exact");
    pin(&folder, "diff_exact_equal", "diff before before --exact");
}

#[test]
fn diff_of_tables() {
    let folder = tables();
    pin(&folder, "diff_tables", "diff before after");
    pin_text(&folder, "diff_tables_full", "diff before after --full");
    pin_text(&folder, "diff_tables_markdown", "diff before after --markdown --fail-above 5");
}

#[test]
fn verify() {
    let folder = traces();
    pin(&folder, "verify_passing", "verify before");
    folder.write(&stats_path("before", 1), folder.read(&stats_path("after", 1)));
    pin(&folder, "verify_failing", "verify before");
}

#[test]
fn decode_to_stats() {
    let folder = traces();
    pin(&folder, "decode_stats", "decode before -o out");
    pin_files(&folder, "decode_stats_files", "out");
}

#[test]
fn decode_to_a_viewer_folder() {
    let folder = traces();
    pin(&folder, "decode_viewer", "decode before --dispatch 1 -o out --format viewer");
    pin_files(&folder, "decode_viewer_files", VIEWER);
}

#[test]
fn export() {
    let folder = tables();
    pin(&folder, "export_csv", "export before --format csv -o csv");
    pin_files(&folder, "export_csv_files", "csv");
    pin(&folder, "export_parquet", "export before --format parquet -o parquet");
    pin(&folder, "export_perfetto_tables", "export before --format perfetto -o run.pftrace");
    pin(&traces(), "export_perfetto_traces", "export before --format perfetto -o run.pftrace");
}

/// The size of the page changes with any edit of its script, so it is left out.
fn pin_report(folder: &Folder, name: &str, arguments: &str) {
    let mut outcome = folder.run(arguments);
    let start = outcome.out.find('(').unwrap() + 1;
    let end = outcome.out.find(" MB)").unwrap();
    outcome.out.replace_range(start..end, "[size]");
    assert_outcome(folder, name, arguments, &outcome);
    pin_json(folder, name, arguments);
}

#[test]
fn report() {
    let folder = traces();
    folder.write("kernel.hip", "// A stand-in for the kernel's source.\n");
    pin_report(&folder, "report_traces", "report after --baseline before");
    pin_report(&tables(), "report_tables", "report before -o tables.html");
}

#[test]
fn check() {
    let folder = tables();
    pin(&folder, "check_passing", "check before");
    pin(&folder, "check_failing", "check before --agent-index absolute");
}

#[test]
fn kernels() {
    let folder = tables();
    pin(&folder, "kernels", "kernels before");
    pin(&folder, "kernels_two_runs", "kernels before after --kernel add");
}

#[test]
fn timeline() {
    let folder = Folder::with("torch/trace.json", scene::inference().pytorch_text(""));
    scene::inference().write_csv(&folder, "rocprof/70");
    scene::rank([0, 0, 50]).write_csv(&folder, "ranks/1");
    scene::rank([400, 300, 0]).write_csv(&folder, "ranks/2");
    pin(&folder, "timeline", "timeline torch --top 2");
    pin_text(&folder, "timeline_range", "timeline rocprof --range decode");
    pin_text(&folder, "timeline_kernels_alone", "timeline rocprof/70_kernel_trace.csv");
    pin_text(&folder, "timeline_ranks", "timeline ranks");
    pin(&folder, "kernels_by_operator", "kernels torch --by operator");
    pin_text(&folder, "summary_pytorch", "summary torch --from 250us");
}

#[test]
fn counters() {
    let folder = tables();
    pin(&folder, "counters", "counters before");
    pin(&folder, "counters_per_dispatch", "counters before --per-dispatch");
    pin(&folder, "counters_cell", "counters before --cell 1,SQ_WAVES");
}

#[test]
fn metrics() {
    let folder = crate::metrics::demo();
    pin_text(&folder, "metrics", "metrics before");
    pin_json(&folder, "metrics", "metrics before --top 1");
    pin_text(&folder, "metrics_full", "metrics before --full --top 1");
    pin_text(&folder, "metrics_described", "metrics before --describe memory_read_gb_per_s --top 1");
    pin_text(&folder, "metrics_plan", "metrics --plan MI300X");
    pin_text(&folder, "metrics_diff", "diff before after");
    pin_text(&folder, "metrics_rank", "rank before after");
}

#[test]
fn disasm() {
    let folder = Folder::with("kernels.co", OBJECT);
    pin(&folder, "disasm", "disasm kernels.co --kernel reduce");
    pin(&folder, "disasm_list", "disasm kernels.co --list");
}

#[test]
fn refusals() {
    let folder = traces();
    folder.write("notes/readme.txt", "Nothing that a profiler wrote.\n");
    pin(&folder, "refusal_missing_path", "summary absent");
    pin_text(&folder, "refusal_nothing_usable", "summary notes");
    pin_text(&folder, "refusal_unknown_kernel", "explain before --kernel absent");
    pin_text(&folder, "refusal_unknown_dispatch", "summary before --dispatch 9");
    pin_text(&folder, "refusal_no_tables", "kernels before");
}
