//! The command's options, and what it says of poor input.

use wavelens_synth::tiled_matmul;

use super::*;
use crate::report::marked::{marked_kernel, write_run};

fn matmul() -> Run {
    Run::new(&tiled_matmul(Generation::Gfx9, 4), &workgroup(4))
}

#[test]
fn counts_alone_give_costs_and_loops_and_say_what_is_missing() {
    let run = matmul();
    let (traced, counted) = (run.explained(), explained(&run.file(STATS), ""));
    for key in ["head", "back_edges", "iterations", "cost"] {
        let of = |result: &Value| list(&result["loops"]).iter().map(|found| found[key].clone()).collect::<Vec<_>>();
        assert_eq!(of(&counted), of(&traced), "{key}");
    }
    assert_eq!(counted["waits"]["unattributed_cycles"], traced["waits"]["total_cycles"]);
    assert_eq!([&counted["loops"][0]["iteration_time"], &counted["totals"]["hidden"]], [&Value::Null; 2]);
    assert_eq!(traced["needs_trace"], json!([]));
    assert!(text(&run.file(STATS), "").contains("These need the trace"));
}

#[test]
fn around_takes_any_address_within_an_instruction() {
    let run = matmul();
    let load = run.address("global_load");
    for address in [format!("{load:#x}"), format!("0X{load:X}"), load.to_string(), format!("1:{}", load + 4)] {
        let shown = text(run.path(), &format!("--around {address} --top 2"));
        let marked = shown.lines().find(|line| line.trim_start().starts_with('>')).unwrap();
        assert!(marked.contains(&format!("{load:#x}")) && marked.contains("awaited at"), "{shown}");
    }
    assert_eq!(list(&explained(run.path(), &format!("--around {load} --top 2"))["around"]["rows"]).len(), 5);
    for (address, reason) in
        [("0x10", "its code runs from 0x1900"), ("9:0x1900", "no instruction"), ("19a0", "hex with 0x")]
    {
        explain(run.path(), &format!("--around {address}")).exits(2).says(reason);
    }
}

#[test]
fn the_costliest_dispatch_is_explained_unless_another_is_chosen() {
    let (small, large) = (matmul(), Run::new(&tiled_matmul(Generation::Gfx9, 9), &workgroup(4)));
    for name in [TRACE, STATS] {
        fs::copy(large.file(name), small.file(&name.replace("_3.", "_8."))).unwrap();
    }
    let result = small.explained();
    assert_eq!([&result["number"], &result["other_dispatches"][0]["number"]], [8, 3]);
    assert!(text(small.path(), "").contains("of 2 dispatches"));
    assert_eq!(explained(small.path(), "--dispatch 3")["loops"][0]["iterations"], 16);
    assert_eq!(explain(small.path(), "--kernel other").status, 2);
}

#[test]
fn source_lines_keep_their_callers_and_stay_text() {
    let run = Run::of(Generation::Gfx9, |program| {
        program.source("/a/tile.h:3 -> /a/gemm\u{1b}[2J.hip:20").push("v_mov_b32_e32 v1, 0").stall(400);
        program.source("/a/tile.h:3 -> /a/gemm.hip:30").push("v_mov_b32_e32 v2, 0").stall(200);
    });
    let second = &run.explained()["source_lines"][1];
    assert_eq!([&second["line"], &second["callers"]], [&json!("/a/tile.h:3"), &json!(["/a/gemm.hip:30"])]);
    let shown = text(run.path(), "");
    assert!(shown.contains("tile.h:3 <- gemm.hip:30") && !shown.contains('\u{1b}'), "{shown}");
}

#[test]
fn marker_scopes_are_timed() {
    let folder = Folder::new();
    let words = write_run(folder.root(), &marked_kernel(1), None).shader_data;
    let outer = words.iter().filter(|word| word.value == 1 << 2 | 2).map(|word| word.time).sum::<i64>();
    let ends = (0..4).map(|simd| words.iter().rfind(|word| word.simd == simd).unwrap().time).sum::<i64>();
    let markers = &explained(folder.root(), "")["markers"];
    let cycles = 2 * (ends - outer);
    let own_cycles = cycles - sum([&markers["markers"][1]], "cycles");
    let expected = json!({
        "code_object": 1, "id": 1, "kind": "user", "name": "outer", "location": "",
        "count": 8, "cycles": cycles, "own_cycles": own_cycles,
    });
    assert_eq!(markers["markers"][0], expected);
    assert!(text(folder.root(), "").contains("Marker scopes"));
    assert_eq!([&markers["shader_data_records"], &markers["raw_records"]], [2 * words.len(), 0]);
}

#[test]
fn shader_data_without_a_marker_table_is_counted_and_makes_no_scopes() {
    let run = Run::of(Generation::Gfx9, |program| {
        for value in 0..8 {
            program.marker(value);
        }
    });
    let expected = json!({
        "markers": [], "unclosed": 0, "stray_exits": 0, "left_out": 0, "shader_data_records": 8, "raw_records": 8,
    });
    assert_eq!(run.explained()["markers"], expected);
    let shown = text(run.path(), "");
    assert!(shown.contains("Shader data: 8 records") && !shown.contains("Marker scopes"), "{shown}");

    let export = format!("export '{}' --format perfetto -o out.pftrace --json", run.path().display());
    let export: Value = serde_json::from_str(&Folder::new().run(&export).exits(0).printed()).unwrap();
    assert_eq!([&export["markers"], &export["raw_shader_data"]], [0, 8]);
}

#[test]
fn a_trace_without_code_says_so_and_explains_nothing() {
    let run = matmul();
    fs::remove_file(run.file(STATS)).unwrap();
    let shown = text(run.path(), "");
    assert!(shown.contains("nothing matched") && shown.contains("no cost to explain"), "{shown}");
    assert_eq!(run.explained()["waits"]["total_cycles"], 0);
}

#[test]
fn damaged_traces_still_add_up() {
    let mut random = wavelens_synth::Random::new(1);
    for generation in [Generation::Gfx9, Generation::Gfx11, Generation::Gfx12] {
        let run = Run::new(&tiled_matmul(generation, 3), &workgroup(4));
        let trace = fs::read(run.file(TRACE)).unwrap();
        for _ in 0..12 {
            let mut damaged = trace.clone();
            (0..6).for_each(|_| damaged[8 + random.below(trace.len() - 8)] = random.below(256) as u8);
            fs::write(run.file(TRACE), damaged).unwrap();
            run.explained();
        }
    }
}
