//! PyTorch traces as tables: whole, saved again, damaged and cut.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use wavelens::tables::{Record, read_bytes};
use wavelens::timeline::TimelineRequest;
use wavelens::{Capture, Input, Options};

use super::scene::{ORIGIN_US, Scene, inference};
use super::{SPLIT, fields, rows};
use crate::harness::{Folder, each, gzip};

fn split_of(bytes: impl AsRef<[u8]>) -> Value {
    let outcome = Folder::with("trace.json", bytes).run("timeline . --json").exits(0).without_warnings();
    fields(&outcome.json()["gpus"][0], SPLIT)
}

fn records(events: &str) -> Value {
    let mut all = Vec::new();
    read_bytes(format!("{{\"traceEvents\": [{events}]}}").as_bytes(), |record| all.push(record)).unwrap();
    all.retain(|record| !matches!(record, Record::Process(_)));
    json!(all)
}

#[test]
fn events_are_records_with_exact_nanoseconds() {
    let all = records(
        r#"{"ph": "X", "cat": "gpu_memcpy", "name": "Memcpy DtoH (Device -> Host)", "ts": 1.5e3, "dur": 0.0005,
            "args": {"device": 2, "stream": 7, "bytes": 64}},
           {"ph": "X", "cat": "python_function", "name": "f", "ts": 1, "dur": 1},
           {"ph": "X", "cat": "gpu_user_annotation", "name": "step", "ts": 1, "dur": 1},
           {"ph": "f", "cat": "ac2g", "name": "ac2g", "ts": 1},
           {"ph": "X", "cat": "kernel", "name": "k\u00e9", "pid": 9, "tid": 3, "ts": 1700000000000000.001, "dur": 2.404,
            "args": {"device": 2, "stream": 7, "correlation": 5, "grid": [4, 2, 1], "block": [64, 1, 1]}},
           {"ph": "X", "cat": "Kernel", "name": "old", "pid": 0, "tid": "stream 7", "ts": "5", "dur": 1}"#,
    );
    let copy = json!(["DEVICE_TO_HOST", "2", null, 64, {"start_ns": 1_500_000, "end_ns": 1_500_001}]);
    assert_eq!(fields(&all[0], "direction source destination bytes time"), copy);
    let time = json!({"start_ns": ORIGIN_US * 1000 + 1, "end_ns": ORIGIN_US * 1000 + 2405});
    assert_eq!(fields(&all[1], "kernel agent stream correlation grid_size time"), json!(["ké", "2", 7, 5, 512, time]));
    assert_eq!(fields(&all[2], "kernel agent stream"), json!(["old", "0", 7]));
    assert_eq!(all.as_array().unwrap().len(), 3);
}

#[test]
fn every_command_for_tables_reads_it() {
    let folder = Folder::new();
    let devices = r#""deviceProperties": [{"id": 0, "name": "AMD Instinct MI300X", "numSms": 304}],"#;
    folder.write("a/trace.json.gz", gzip(inference().pytorch_text(devices).as_bytes()));
    folder.write("b/trace.json", inference().pytorch_text(&devices.replace("MI300X", "MI355X")));
    let run = &folder.json("summary a")["tables"]["runs"][0];
    let keys = "profiler dispatches total_ns api_call_count marker_count operator_count";
    assert_eq!(fields(run, keys), json!(["PyTorch profiler", 9, 337_000, 14, 4, 8]));
    folder.run("check a").exits(0).says("0 errors and 0 warnings");
    folder.run("diff a b").says("AMD Instinct MI355X");
    folder.run("rank a b --kernel gemm").says("gemm");
    folder.run("report a -o page.html").exits(0).says("1 table run");
    assert_eq!(folder.json("export a --format perfetto -o t.pftrace")["dispatches"], 9);
    folder.run("export a --format csv -o tidy").exits(0);
    assert_eq!(folder.read_text("tidy/markers.csv").matches("cpu_op").count(), 8);
}

#[test]
fn kernels_are_grouped_by_the_innermost_operator_of_their_launch() {
    let mut scene = Scene::new();
    scene.operator("aten::linear", 0..20).operator("aten::addmm", 1..10).launch(2..3, "gemm", 30..60).launch(
        4..5,
        "bias",
        60..70,
    );
    scene.launch(12..13, "gemm", 70..75).call("hipGraphLaunch", 25..29).runs("gemm", 80..100);
    scene.operator("aten::item", 30..100);
    let groups = &scene.pytorch().json("kernels . --by operator")["runs"][0]["groups"];
    let expected =
        json!([["aten::addmm", 2, 40_000], ["(no operator: hipGraphLaunch)", 1, 20_000], ["aten::linear", 1, 5000]]);
    assert_eq!(rows(groups, "name calls total_ns"), expected);
    assert_eq!(rows(&groups[0]["kernels"], "name percent"), json!([["gemm", 75.0], ["bias", 25.0]]));
    let of_bias = &scene.pytorch().json("kernels . --by operator --kernel bias")["runs"][0]["groups"];
    assert_eq!(each(of_bias, "/name"), json!(["aten::addmm"]));
}

#[test]
fn a_trace_that_was_saved_again_gives_the_same_result() {
    let text = inference().pytorch_text("");
    let clean = split_of(&text);
    let mut sorted: Value = serde_json::from_str(&text).unwrap();
    sorted.sort_all_objects();
    sorted["traceEvents"].as_array_mut().unwrap().reverse();
    let utf16: Vec<u8> = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let long_head = inference().pytorch_text(&format!("\"notes\": \"{}\",", "x".repeat(90_000)));
    let forms = [
        gzip(text.as_bytes()),
        format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf16,
        format!("{sorted:#}").into_bytes(),
        sorted["traceEvents"].to_string().into_bytes(),
        long_head.replace("\"schemaVersion\": 1,", "").into_bytes(),
    ];
    for form in forms {
        assert_eq!(split_of(form), clean);
    }
}

#[test]
fn events_that_straddle_the_readers_buffers_are_whole() {
    let mut scene = Scene::new();
    for number in 0..3000 {
        scene.kernel(&"k".repeat(700 + number as usize % 97), 10 * number..10 * number + 7);
    }
    assert_eq!(split_of(scene.pytorch_text(""))[1], 21_000_000);
}

#[test]
fn what_the_profiler_writes_that_is_not_json_is_mended() {
    let text = inference().pytorch_text("");
    let undefined = text.replace(
        "\"args\": {\"corr",
        "\"args\": {\"memory bandwidth (GB/s)\": inf, \"a\": -nan, \"b\": \"x\ny\", \"corr",
    );
    let python = text.replace(
        "{\"ph\": \"X\"",
        "{\"ph\": \"X\", \"cat\": \"python_function\", \"name\": \"C:\\q \"x\"\"},\n{\"ph\": \"X\"",
    );
    let bytes: Vec<u8> =
        text.replace("gemm", "gem\u{1}").bytes().map(|byte| if byte == 1 { 0xff } else { byte }).collect();
    let repeated_key = text.replace("{\"correlation\"", "{\"correlation\": 0, \"correlation\"");
    assert_eq!(Folder::with("t.json", repeated_key).json("timeline .")["conclusion"]["limit"], "host");
    for form in [undefined.into_bytes(), python.into_bytes(), bytes, text.replace("\n]", ",\n]").into_bytes()] {
        assert_eq!(split_of(form), split_of(&text));
    }
}

#[test]
fn a_damaged_event_costs_only_itself() {
    let text = inference().pytorch_text("");
    let folder = Folder::with("trace.json", text.replacen("\"gemm\"", "\"ge\"mm\"", 1));
    folder.run("kernels .").exits(0).says("8 dispatches").says("trace.json:7: the event at byte");
    folder.run("check .").exits(1);
    folder.write("trace.json", text.replacen("\"dur\": 200.000", "\"dur\": -1", 1));
    folder.run("kernels .").exits(0).says("9 dispatches in 137.0 us").says("its time is left out");
}

#[test]
fn a_cut_trace_gives_what_is_whole_and_says_where_it_ends() {
    let text = inference().pytorch_text("");
    let end = text.rfind("{\"ph\"").unwrap();
    let folder = Folder::with("trace.json", &text[..end + 40]);
    let place = format!("the trace ends at byte {},{:03}, since it is cut short", end / 1000, end % 1000);
    folder.run("kernels .").exits(0).says("8 dispatches").says(&place).says("9 of them on a GPU");
    let timeline = folder.json("timeline .");
    assert_eq!(json!([timeline["trust_verdict"], timeline["conclusion"]["limit"]]), json!(["incomplete", null]));
    folder.run("check .").exits(1);
    folder.write("trace.json", &text[..=text.rfind('.').unwrap()]);
    folder.run("kernels .").says(&place);

    let mut long = Scene::new();
    for number in 0..4000 {
        long.kernel("k", number * number..number * number + 1);
    }
    let packed = gzip(long.pytorch_text("").as_bytes());
    folder.write("trace.json", &packed[..packed.len() / 2]);
    let outcome = folder.run("kernels . --json").exits(0).says("damaged gzip data");
    assert!((1500..2500).contains(&outcome.json()["runs"][0]["dispatches"].as_u64().unwrap()));

    folder.write("trace.json", &text[..text.find("gpu_memcpy").unwrap()]);
    assert!(folder.refusal("timeline .").contains("it is cut short; it gives 3 whole events, 0 of them on a GPU"));
    folder.write("trace.json", text.repeat(2));
    folder.run("kernels .").says("9 dispatches").says("as when files are joined");
}

#[test]
fn a_chrome_trace_without_gpu_events_says_so() {
    let of_host = Scene::new().operator("aten::mm", 0..5).pytorch();
    assert!(of_host.refusal("timeline .").contains("has no GPU events"));
    of_host.run("summary .").exits(0).says("1 operator").says("has no GPU events");
    let of_browser = Folder::with("t.json", r#"{"traceEvents": [{"ph": "X", "cat": "v8", "ts": 1, "dur": 1}]}"#);
    assert!(of_browser.refusal("timeline .").contains("a Chrome trace with no GPU events"));
}

#[test]
fn it_is_never_part_of_a_run_of_rocprofs() {
    let folder = inference().csv();
    folder.write("70.json", Scene::new().kernel("a", 0..1).pytorch_text(""));
    assert_eq!(rows(&folder.json("kernels .")["runs"], "run dispatches"), json!([["70", 9], ["70.json", 1]]));
}

#[test]
fn ranges_that_nest_past_the_limit_are_refused() {
    let mut scene = Scene::new();
    for depth in 0..1100 {
        scene.range("r", depth..3000 - depth);
    }
    assert!(scene.kernel("a", 0..1).pytorch().refusal("timeline .").contains("limit of 1024"));
}

proptest! {
    #![proptest_config(Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_cut_or_altered_trace_is_refused_or_adds_up(
        cut in prop::option::of(any::<Index>()),
        edits in prop::collection::vec((any::<Index>(), prop::sample::select(&b"\0\",-.099e[]{}\xff"[..])), 0..8),
    ) {
        let mut bytes = inference().pytorch_text("").into_bytes();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        let capture = Capture::of_inputs([Input::memory("trace.json", bytes)], &Options::default()).unwrap();
        if let Ok(answer) = capture.all().timeline(&TimelineRequest::default()) {
            for gpu in &answer.value.application.gpus {
                let idle = gpu.gaps.idle;
                prop_assert_eq!(idle.host_ns + idle.kernel_to_kernel_ns + idle.other_ns + idle.unknown_ns, gpu.split.idle_ns);
            }
        }
    }
}
