//! Captures whose numbers mislead, and the advice that each gets.

use serde_json::{Value, json};
use wavelens::trace::{Counts, Generation, Pc, Row};
use wavelens_synth::tokens::{Gfx9, Place, Rdna, Registers};
use wavelens_synth::{LOAD, Launch, Program};

use super::{STATS, TRACE, kinds};
use crate::harness::{Folder, each};

/// The gfx9 op of a VALU instruction.
const VALU: u8 = 5;
const ELSEWHERE: Place = Place { cu: 3, simd: 0, slot: 0 };

/// A gfx9 trace that has announced its code, and launches the kernel at address 0.
fn begun() -> Gfx9 {
    let mut stream = Gfx9::default();
    stream.enable_markers().load(LOAD, true).entry(LOAD.base);
    stream
}

/// Runs a wave of `instructions` VALU instructions, 100 cycles apart, and does not end it.
fn start_wave(stream: &mut Gfx9, begin: i64, instructions: i64) -> &mut Gfx9 {
    stream.at(begin).start(Place::traced(0, 0), 64, 0);
    for instruction in 1..=instructions {
        stream.at(begin + 100 * instruction).execute(Place::traced(0, 0), VALU);
    }
    stream
}

/// A run of this trace, whose code is `first` at 0 and `second` at 0x100, each of three instructions and its end.
fn run_of(trace: Vec<u8>) -> Folder {
    let mut rows = Vec::new();
    for (name, entry) in [("; first", 0), ("; second", 0x100)] {
        let row = |offset: u64, text: &str| Row {
            pc: Pc { code_object: LOAD.code_object, address: entry + offset },
            text: text.to_owned(),
            source: if text == name { String::new() } else { format!("kernel.hip:{offset}") },
            counts: Counts::default(),
        };
        rows.push(row(0, name));
        rows.extend([0, 4, 8].map(|offset| row(offset, "v_add_f32 v0, v0, v0")));
        rows.push(row(12, "s_endpgm"));
    }
    let folder = Folder::with(&format!("run/{TRACE}"), trace);
    folder.write_rows(&format!("run/{STATS}"), rows);
    folder
}

fn only_dispatch(folder: &Folder) -> Value {
    folder.run("summary run --json").json()["dispatches"][0].clone()
}

#[test]
fn waves_that_still_run_on_other_units_are_a_cut() {
    let mut stream = begun();
    stream.at(40).start(ELSEWHERE, 64, 1);
    start_wave(&mut stream, 100, 3).at(500).end(Place::traced(0, 0));
    let cut = only_dispatch(&run_of(stream.bytes.clone()));
    assert_eq!(kinds(&cut), ["cut_waves"]);

    stream.at(900).end(ELSEWHERE);
    assert_eq!(only_dispatch(&run_of(stream.bytes))["trust"], json!([]));
}

#[test]
fn the_span_of_a_cut_trace_reaches_its_last_instruction() {
    let mut stream = begun();
    start_wave(&mut stream, 100, 3);
    let dispatch = only_dispatch(&run_of(stream.bytes));
    assert!(kinds(&dispatch).contains(&"cut_waves"));
    assert!(dispatch["span"].as_i64().unwrap() >= 300, "{dispatch}");
}

#[test]
fn the_kernels_of_one_trace_are_told_apart() {
    let mut stream = begun();
    start_wave(&mut stream, 100, 3).at(500).end(Place::traced(0, 0));
    stream.at(1000).entry(LOAD.base + 0x100);
    start_wave(&mut stream, 2000, 3).at(2800).end(Place::traced(0, 0));
    let folder = run_of(stream.bytes);

    let dispatches = &folder.json("summary run")["dispatches"];
    assert_eq!(each(dispatches, "/kernel"), json!(["first", "second"]));
    assert_eq!(each(dispatches, "/span"), json!([400, 800]));
    assert_eq!(each(dispatches, "/waves"), json!([1, 1]));
    assert_eq!(each(&folder.json("summary run --kernel second")["dispatches"], "/span"), json!([800]));
    assert_eq!(folder.json("explain run --kernel first")["kernel"], "first");

    // AMD's tools write one stats file for the trace, and so does `decode`.
    folder.run("decode run -o out --kernel second").exits(0);
    assert_eq!(folder.listing(&format!("out/{STATS}")).total().hits, 2 * 3);
}

#[test]
fn waves_with_no_launch_are_not_blamed_on_the_buffers_size() {
    let mut stream = Gfx9::default();
    for slot in 0..4 {
        stream.at(100 + 100 * i64::from(slot)).execute(Place::traced(0, slot), VALU).end(Place::traced(0, slot));
    }
    let dispatch = only_dispatch(&run_of(stream.bytes));
    assert_eq!(kinds(&dispatch), ["stale_trace"]);
    assert!(!dispatch.to_string().contains("--att-buffer-size"), "{dispatch}");
}

/// A kernel of 200 instructions and a store, which only the waves with work run.
fn guarded_kernel(has_work: u32) -> Program {
    let mut program = Program::new(Generation::Gfx9, "guarded");
    program.push("s_load_dword s2, s[0:1], 0x0").latency(900);
    program.push("s_waitcnt lgkmcnt(0)");
    program.when(has_work, |body| {
        for _ in 0..200 {
            body.push("v_add_f32 v0, v0, v0");
        }
        body.push("global_store_dword v1, v0, s[0:1]");
    });
    program.push("s_endpgm");
    program
}

#[test]
fn waves_that_left_at_once_get_a_finding_and_no_tuning_advice() {
    let folder = Folder::new();
    folder.simulate("idle", &guarded_kernel(0), &Launch::default());
    let idle = folder.json("explain idle");
    assert!(each(&idle["trust"], "/kind").to_string().contains("no_work"), "{}", idle["trust"]);
    assert_eq!(idle["bottlenecks"], json!([]));

    folder.simulate("busy", &guarded_kernel(1), &Launch::default());
    let busy = folder.json("explain busy");
    assert!(!busy["trust"].to_string().contains("no_work"));
    assert_ne!(busy["bottlenecks"], json!([]));
}

#[test]
fn a_short_kernel_before_its_padding_has_done_its_work() {
    let mut program = Program::new(Generation::Gfx11, "short");
    program.when(1, |body| _ = body.push("s_sleep 4"));
    program.push("s_endpgm");
    for _ in 0..200 {
        program.push("s_code_end");
    }
    let folder = Folder::new();
    folder.simulate("run", &program, &Launch::default());
    assert!(!kinds(&only_dispatch(&folder)).contains(&"no_work"));
}

#[test]
fn fewer_simds_are_advised_only_where_several_can_be_traced() {
    let (mut old, mut new) = (begun(), Rdna::new(Generation::Gfx11));
    old.at(100).misc(2);
    new.at(100).lost().pad();
    for (trace, can_select) in [(old.bytes, true), (new.bytes, false)] {
        let dispatch = only_dispatch(&run_of(trace));
        let lost = dispatch["trust"].as_array().unwrap().iter().find(|finding| finding["kind"] == "data_lost");
        assert_eq!(lost.unwrap().to_string().contains("fewer SIMDs"), can_select, "{dispatch}");
    }
}

#[test]
fn waves_without_instructions_point_to_the_option_that_leaves_them_out() {
    let mut stream = begun();
    stream.at(100).start(ELSEWHERE, 64, 0).at(500).end(ELSEWHERE);
    run_of(stream.bytes).run("summary run").says("--att-no-detail");
}

#[test]
fn code_on_one_line_is_not_told_to_add_the_line_tables_that_it_has() {
    let mut program = Program::new(Generation::Gfx9, "generated");
    program.source("attention.py:257");
    for _ in 0..60 {
        program.push("v_add_f32 v0, v0, v0");
    }
    program.push("s_endpgm");
    let folder = Folder::new();
    folder.simulate("run", &program, &Launch::default());
    let printed = folder.run("summary run").exits(0).says("too coarse").printed();
    assert!(!printed.contains("-g"), "{printed}");
}
