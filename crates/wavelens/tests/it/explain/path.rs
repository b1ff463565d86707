//! The critical path, the user's own scenarios, and what is said where there is no whole path.

use wavelens_synth::tiled_matmul;

use super::*;
use crate::harness::each;

/// One wave of four waits for a slow load, and the others for that wave at a barrier.
fn straggler(latency: u32) -> Program {
    program(Generation::Gfx9, |program| {
        program.repeat(20, |body| {
            let latency = Amount::from(40).for_wave(2, latency);
            body.source("/src/k.hip:7").push("global_load_dword v1, v0, s[0:1]").latency(latency);
            body.source("/src/k.hip:8").push("s_waitcnt vmcnt(0)");
            body.push("s_barrier");
            push_many(body.source("/src/k.hip:9"), 10, ADD);
        });
    })
}

#[test]
fn a_barrier_is_not_blamed_for_its_slowest_wave() {
    for rules in [Rules::V0_1, Rules::V0_2] {
        let run = Run::new(&straggler(1000), &Launch { rules, ..workgroup(4) });
        let result = run.explained();
        let path = &result["critical_path"];
        assert_eq!(of_kind(&path["kinds"], "vector_memory")["latency"], 20 * 1000);
        assert_eq!(
            [&path["instructions"][0]["address"], &path["instructions"][0]["cycles"]],
            [run.address("global_load"), 20_000]
        );
        assert_eq!(path["source_lines"][0]["line"], "/src/k.hip:7");
        assert_eq!(
            [&result["findings"][0]["kind"], &result["findings"][0]["sites"][0]["address"]],
            [&json!("wait"), &json!(run.address("global_load"))]
        );
        let barrier = of_kind(&result["findings"], "barrier");
        assert!(real(&barrier["share"]) > 0.6 && real(&barrier["gain"]) < 0.02, "{barrier}");
        assert_eq!(list(&result["findings"]).last().unwrap()["kind"], "hot_loop");
    }
}

#[test]
fn a_what_if_gives_what_the_change_gives() {
    let [before, after] = [1000, 500].map(|latency| Run::new(&straggler(latency), &workgroup(4)));
    let truth = before.gain_to(&after);
    let load = before.address("global_load");
    let scenarios =
        [format!("{load:#x}@latency=0.5"), "k.hip:7@LATENCY=50%".to_owned(), "global_load@latency=.5".to_owned()];
    let result = explained(before.path(), &scenarios.map(|scenario| format!("--what-if {scenario}")).join(" "));
    assert_eq!(each(&result["critical_path"]["what_if"], "/instructions"), json!([1, 1, 1]));
    for estimate in list(&result["critical_path"]["what_if"]) {
        assert!(truth > 0.4 && (real(&estimate["gain"]) - truth).abs() < 1e-9, "{estimate} for {truth}");
    }
    assert!(text(before.path(), "--what-if k.hip:9+barrier").contains("What if k.hip:9+barrier: an estimated gain of"));
}

#[test]
fn a_what_if_that_changes_nothing_is_refused() {
    let run = Run::new(&straggler(1000), &workgroup(4));
    for (scenario, reason) in [
        ("0x10", "no instruction that ran matches 0x10"),
        ("k.hip:7,hip:8", "no instruction that ran matches hip:8"),
        ("ds_read=0.5", "matches ds_read"),
        ("lds=2", "from 0 to 1"),
    ] {
        explain(run.path(), &format!("--what-if {scenario}")).exits(2).says(reason);
    }
    explain(&run.file(STATS), "--what-if lds").exits(2).says("needs the time of every instruction");
    explain(run.path(), &"--what-if lds ".repeat(65)).exits(2).says("limit of 64");
}

#[test]
fn the_realtime_clock_gives_microseconds() {
    let result = Run::new(&straggler(1000), &Launch { realtime_period: Some(2000), ..workgroup(4) }).explained();
    let memory = of_kind(&result["critical_path"]["kinds"], "vector_memory");
    // The simulated clock runs at 2 GHz.
    assert!((real(&memory["gain_microseconds"]) - real(&memory["gain_cycles"]) / 2000.0).abs() < 0.02, "{memory}");
    assert_eq!(Run::new(&straggler(1000), &workgroup(4)).explained()["critical_path"]["microseconds"], Value::Null);
}

fn matmul(generation: Generation) -> Run {
    Run::new(&tiled_matmul(generation, 6), &Launch { workgroups: 6, resident_workgroups: 2, ..workgroup(4) })
}

#[test]
fn engines_add_up_and_a_viewer_folder_has_the_same_path() {
    let run = matmul(Generation::Gfx9);
    let one = run.explained()["critical_path"].clone();
    fs::copy(run.file(TRACE), run.file(&TRACE.replace("engine_0", "engine_1"))).unwrap();
    let two = run.explained()["critical_path"].clone();
    assert_eq!([&two["engines"], &two["cycles"]], [2, 2 * sum([&one], "cycles")]);
    assert_eq!(each(&two["kinds"], "/gain"), each(&one["kinds"], "/gain"));

    let viewer = Folder::new();
    viewer.run(&format!("decode '{}' --format viewer -o .", run.path().display())).exits(0);
    assert_eq!(explained(viewer.root(), "")["critical_path"], two);
}

#[test]
fn counts_alone_rank_by_cost_and_say_what_a_path_needs() {
    let run = matmul(Generation::Gfx9);
    let result = explained(&run.file(STATS), "");
    assert_eq!([&result["critical_path"], &result["verdict"]], [&Value::Null; 2]);
    assert_eq!(result["findings"][0]["kind"], "hot_loop");
    assert!(list(&result["findings"]).iter().all(|finding| finding["gain"].is_null()));
    assert!(text(&run.file(STATS), "").contains("A critical path needs the time of every instruction"));
}

#[test]
fn a_cut_trace_has_a_partial_path() {
    let run = matmul(Generation::Gfx9);
    let whole = run.explained()["critical_path"].clone();
    let trace = fs::read(run.file(TRACE)).unwrap();
    fs::write(run.file(TRACE), &trace[..trace.len() / 2 / 8 * 8]).unwrap();
    let result = run.explained();
    let path = &result["critical_path"];
    assert_eq!([&whole["partial"], &path["partial"]], [false, true]);
    assert!((0.3..0.6).contains(&(real(&path["cycles"]) / real(&whole["cycles"]))), "{path}");
    assert_eq!(result["ceilings"], json!([]));
    assert!(!has_kind(&result, "empty_units") && !has_kind(&result, "low_occupancy"));
    assert!(text(run.path(), "").contains("The path is partial"));
}

#[test]
fn from_gfx10_the_path_says_what_it_cannot_see() {
    assert!(text(matmul(Generation::Gfx11).path(), "").contains("Only one SIMD is traced"));
    assert_eq!(matmul(Generation::Gfx9).explained()["critical_path"]["blind_spots"], json!([]));
}

#[test]
fn phases_go_by_the_way_through_the_code_and_a_loop_has_its_mix() {
    let run = Run::of(Generation::Gfx9, |program| {
        push_many(program, 2, "v_mov_b32_e32 v1, 0");
        program.call(|function| push_many(function, 1, "v_mul_f32_e32 v1, v1, v1"));
        program.repeat(3, |outer| {
            outer.push("s_mov_b32 s4, 0");
            outer.repeat(10, |inner| {
                push_many(inner, 3, ADD);
                inner.push(MFMA);
            });
        });
        program.push("global_store_dword v0, v1, s[0:1]");
    });
    let result = run.explained();
    assert_eq!(each(&result["phases"], "/phase"), json!(["prologue", "loop", "epilogue", "elsewhere"]));
    assert_eq!(each(&result["phases"], "/instructions"), json!([5, 7, 2, 2]));
    let mix = &result["loops"][1]["opcodes"];
    assert_eq!([&mix[0]["name"], &mix[0]["per_iteration"]], [&json!("v_add_f32_e32"), &json!(3.0)]);
    assert_eq!(sum(list(mix), "path_cycles"), result["loops"][1]["path_cycles"]);
}

#[test]
fn around_takes_a_source_line_and_shows_where_branches_lead() {
    let run = Run::new(&straggler(1000), &workgroup(4));
    let head = run.address("global_load");
    for place in ["k.hip:7", "src/k.hip:7", "/src/k.hip:7"] {
        assert_eq!(explained(run.path(), &format!("--around {place}"))["around"]["address"], head);
    }
    let rows = &explained(run.path(), "--around k.hip:7 --top 20")["around"]["rows"];
    let branch = list(rows).iter().find(|row| !row["target"].is_null()).unwrap();
    assert_eq!([&branch["address"], &branch["target"]], [run.address("s_cbranch"), head]);
    assert!(text(run.path(), "--around k.hip:7").contains(&format!("target of {:#x}", run.address("s_cbranch"))));
    explain(run.path(), "--around k.hip:12").exits(2).says("the nearest line with any is 9");
    explain(run.path(), "--around other.hip:7").exits(2).says("its files are k.hip");
}

#[test]
fn the_runtimes_kernels_are_explained_only_if_asked_for() {
    let mut fill = tiled_matmul(Generation::Gfx9, 8);
    fill.name = "__amd_rocclr_fillBufferAligned".to_owned();
    let folder = Folder::new();
    folder.write_dispatch("run", 1, &fill, &workgroup(4));
    folder.run("explain run").exits(0).says("one of the runtime's own kernels");

    folder.write_dispatch("run", 2, &straggler(100), &Launch { workgroups: 0, ..workgroup(4) });
    folder.run("explain run").begins("dispatch 2").says("This kernel traced no wave");

    folder.write_dispatch("run", 2, &straggler(100), &workgroup(4));
    assert_eq!(folder.json("explain run")["number"], 2);
    assert_eq!(folder.json("explain run --kernel fill")["number"], 1);
}

#[test]
fn diff_and_rank_show_how_the_kinds_changed() {
    let folder = Folder::new();
    folder.write_dispatch("slow", 1, &straggler(1000), &workgroup(4));
    folder.write_dispatch("quick", 1, &straggler(400), &workgroup(4));
    let path = &folder.json("diff slow quick")["pairs"][0]["critical_path"];
    assert_eq!(
        [&path["kinds"][0]["kind"], &path["kinds"][0]["cycles"]["change"]],
        [&json!("vector_memory"), &json!(-12_000.0)]
    );
    assert_eq!([&path["cycles"]["change"], &path["same_waves"]], [&json!(-12_000.0), &json!(true)]);
    folder.run("diff slow quick").says("Critical path");
    let ranking = folder.json("rank slow quick");
    assert_eq!(each(&ranking["variants"], "/critical_path/0/cycles"), json!([8000.0, 20_000.0]));

    folder.write_dispatch("quick", 1, &straggler(400), &Launch { workgroups: 2, ..workgroup(4) });
    folder.run("diff slow quick").says("go by the shares");
}
