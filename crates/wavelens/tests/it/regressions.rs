//! One short end-to-end test for each fault that was reported.

use serde_json::json;
use wavelens::trace::Generation;
use wavelens_synth::{Launch, tiled_matmul};

use crate::harness::{Folder, each, trace_path};
use crate::samples::{self, COPY};

/// The run `run`, with two dispatches of four waves.
fn traces() -> Folder {
    let folder = Folder::new();
    let launch = Launch { waves_per_workgroup: 4, ..Launch::default() };
    for dispatch in [1, 2] {
        folder.write_dispatch("run", dispatch, &tiled_matmul(Generation::Gfx9, 2), &launch);
    }
    folder
}

#[test]
fn a_viewer_folder_is_not_said_to_have_lost_no_data() {
    let folder = traces();
    folder.run("decode run --dispatch 1 -o viewer --format viewer").exits(0);
    for command in ["summary", "explain"] {
        let outcome = folder.run(&format!("{command} viewer")).exits(0).says("lost data may go unseen");
        assert!(!outcome.printed().contains("no data lost"), "{command}: {}", outcome.printed());
    }
}

#[test]
fn a_kernels_name_does_not_change_the_decimal_mark() {
    let table = "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n1,gemm,VALUBusy,1.250\n";
    for other_row in ["", "2,\"4,4\",VALUBusy,2\n"] {
        let folder = Folder::with("9_counter_collection.csv", format!("{table}{other_row}"));
        let outcome = folder.run("counters . --kernel gemm --cell 1,VALUBusy").exits(0);
        assert_eq!(outcome.out, "1.25\n", "beside {other_row:?}");
    }
}

#[test]
fn every_command_finds_a_mangled_kernel_by_its_demangled_name() {
    let folder = Folder::new();
    let trace = samples::kernel_trace("Agent 3");
    let counters = samples::counter_collection(9, "Agent 3", &[("SQ_WAVES", 64.0)]);
    folder.write("run/9_kernel_trace.csv", trace.replace(samples::ADD, "_Z3addPfi.kd"));
    folder.write("run/9_counter_collection.csv", counters.replace(samples::ADD, "_Z3addPfi.kd"));
    for command in ["diff run run", "kernels run", "counters run", "summary run"] {
        let outcome = folder.run(&format!("{command} --kernel 'add(float'")).exits(0);
        assert!(outcome.out.contains("add") && !outcome.out.contains(COPY), "{command}: {}", outcome.out);
    }
}

#[test]
fn a_selection_narrows_tables_and_is_refused_if_it_matches_nothing() {
    let folder = Folder::with("run/9_kernel_trace.csv", samples::kernel_trace("Agent 3"));
    for (command, kernels) in [("summary", "/tables/runs/0/kernels"), ("kernels", "/runs/0/kernels")] {
        folder.run(&format!("{command} run --kernel zzz")).exits(2).says("zzz");
        folder.run(&format!("{command} run --dispatch 99")).exits(2).says("99");
        let narrowed = folder.json(&format!("{command} run --dispatch 3"));
        assert_eq!(each(narrowed.pointer(kernels).unwrap(), "/total_ns"), json!([300]), "{command}");
    }
}

#[test]
fn a_summary_with_an_unreadable_run_fails_for_a_table_as_for_a_trace() {
    let folder = traces();
    folder.write(&trace_path("empty", 1), "");
    folder.run("summary run empty").exits(1).says("tiled_matmul").says("empty/host");

    folder.write("whole/9_kernel_trace.csv", samples::kernel_trace("Agent 3"));
    folder.write("cut/9_results.json", r#"{"rocprofiler-sdk-tool":[{"metadata":"#);
    folder.run("summary whole cut").exits(1).says(COPY).says("cut/9_results.json");
}

#[test]
fn a_kernel_whose_name_suggests_a_total_is_kept() {
    let folder = Folder::with("9_kernel_stats.csv", "Name,Calls,TotalDurationNs\nadd,1,100\nsum_rows,1,100\n");
    let result = folder.run("kernels . --json").exits(0).without_warnings().json();
    assert_eq!(each(&result["runs"][0]["kernels"], "/name"), json!(["add", "sum_rows"]));
}

#[test]
fn summary_and_explain_share_their_keys_for_trust_and_waves() {
    let folder = traces();
    folder.run("decode run --dispatch 1 -o viewer --format viewer").exits(0);
    // A viewer folder always has a remark on trust, so its list is not empty.
    for input in ["run --dispatch 1", "viewer"] {
        let summary = &folder.json(&format!("summary {input}"))["dispatches"][0];
        let explanation = &folder.json(&format!("explain {input}"));
        for key in ["trust", "trust_verdict", "wave_counts"] {
            assert!(!summary[key].is_null(), "summary {input} has no {key}");
            assert_eq!(summary[key], explanation[key], "{key} of {input}");
        }
        assert!(summary["trust"].is_array() && summary["wave_counts"].is_object());
        assert!(explanation["bottlenecks"][0].is_object());

        assert_eq!(summary["findings"], summary["trust"]);
        assert_eq!(summary["waves"], 4);
        assert_eq!(explanation["findings"], explanation["bottlenecks"]);
        assert_eq!(explanation["waves"]["waves"], 4);
    }
}

#[test]
fn a_thread_trace_is_exported_as_the_tables_that_python_has() {
    let folder = traces();
    folder.run("export run --format csv -o all").exits(0);
    for (table, header) in [
        ("stats", "dispatch,kernel,code_object,address,text,hits,latency,stall,idle,source"),
        ("waves", "dispatch,wave,engine,cu,simd,slot,begin,end,instructions,unmatched"),
        ("instructions", "dispatch,wave,code_object,address,category,time,stall,duration"),
    ] {
        let text = folder.read_text(&format!("all/{table}.csv")).replace('"', "");
        assert_eq!(text.lines().next(), Some(header));
        assert!(text.lines().count() > 8, "{table}: {text}");
    }

    let options = "--dispatch 2 --kernel tiled --rules 0.2 --load-address 0x7f0000000000";
    folder.run(&format!("export run --format csv -o one {options}")).exits(0);
    assert_eq!(folder.read_text("all/waves.csv").lines().count(), 1 + 8);
    assert_eq!(folder.read_text("one/waves.csv").lines().count(), 1 + 4);
}
