//! Loops, their times and matrix efficiency.

use super::*;
use Generation::{Gfx9, Gfx11, Gfx12, Gfx1250};

/// The times from each execution of `address` to the next, in every wave.
fn intervals(run: &Run, address: u64) -> Vec<i64> {
    let of_wave = |wave: &wavelens_synth::SimulatedWave| {
        let heads = wave.instructions.iter().filter(|(_, pc)| pc.address == address);
        let times: Vec<i64> = heads.map(|(record, _)| record.time).collect();
        times.windows(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>()
    };
    run.simulated.waves.iter().flat_map(of_wave).collect()
}

#[test]
fn loops_nest_and_are_timed_within_one_entry() {
    for generation in [Gfx9, Gfx11, Gfx12] {
        let run = Run::of(generation, |program| {
            program.repeat(21, |outer| {
                outer.push("s_mov_b32 s1, 0");
                outer.push("v_mov_b32_e32 v1, 0").stall(Amount::between(1000, 3000));
                outer.repeat(5, |inner| _ = inner.push("v_mov_b32_e32 v2, 0").stall(40));
            });
        });
        let result = run.explained();
        let [outer, inner] = list(&result["loops"]) else { panic!() };
        let (head, inner_head) = (run.address("s1,"), run.address("v2,"));
        assert_eq!([&outer["head"], &inner["head"], &inner["parent"]], [head, inner_head, head]);
        assert_eq!([&outer["back_edges"], &inner["back_edges"]], [&json!([inner_head + 8]), &json!([inner_head + 4])]);
        assert_eq!([&outer["iterations"], &inner["iterations"]], [21, 105]);
        assert_eq!(sum([outer, inner], "own_cost"), outer["cost"]);

        let mut times = intervals(&run, head);
        times.sort_unstable();
        let total: i64 = times.iter().sum();
        let expected = json!({"intervals": 20, "total": total, "min": times[0], "median": times[9], "p95": times[18], "max": times[19]});
        assert_eq!(outer["iteration_time"], expected);
        assert_eq!(
            [&inner["iteration_time"]["intervals"], &inner["iteration_time"]["max"]],
            [84, intervals(&run, inner_head)[0]]
        );
        assert_eq!([&result["branches"][0]["executions"], &result["branches"][0]["taken"]], [105, 84]);
    }
}

#[test]
fn matrix_efficiency_is_per_wave_and_per_simd() {
    // 8 instructions of 16 cycles, in an iteration of 512.
    let program = program(Gfx9, |program| {
        program.repeat(200, |body| {
            (0..8).for_each(|_| _ = body.push(MFMA).busy(4));
            body.push("s_sleep 7").stall(512 - 8 * 4 - 8);
        });
    });
    for (waves, per_simd) in [(4, 0.25), (8, 0.5)] {
        let result = Run::new(&program, &workgroup(waves)).explained();
        let (found, matrix) = (&result["loops"][0], &result["loops"][0]["matrix"]);
        assert_eq!([&found["iteration_time"]["median"], &matrix["cycles"]], [512, 128 * 200 * waves]);
        assert_eq!(matrix["cycles_per_iteration"], 128.0);
        assert!((matrix["efficiency_per_wave"].as_f64().unwrap() - 0.25).abs() < 0.001, "{matrix}");
        assert!((matrix["efficiency_per_simd"].as_f64().unwrap() - per_simd).abs() < 0.001, "{matrix}");
    }
}

#[test]
fn an_unknown_matrix_instruction_is_named_and_not_guessed() {
    let run = Run::of(Gfx1250, |program| {
        program.repeat(3, |body| _ = body.push("v_wmma_f32_16x16x4_f32 v[0:7], v[8:9], v[16:17], v[0:7]"));
    });
    let matrix = &run.explained()["loops"][0]["matrix"];
    assert_eq!(
        [&matrix["unknown"], &matrix["efficiency_per_wave"]],
        [&json!(["v_wmma_f32_16x16x4_f32"]), &Value::Null]
    );
    assert!(text(run.path(), "").contains("No matrix cycle count is known for v_wmma_f32_16x16x4_f32"));
}

#[test]
fn a_return_is_no_back_edge_and_a_call_does_not_end_the_loop() {
    let run = Run::of(Gfx11, |program| {
        program.repeat(6, |body| {
            body.push("v_mov_b32_e32 v1, 0");
            body.call(|function| _ = function.push("v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]"));
        });
    });
    let result = run.explained();
    let [found] = list(&result["loops"]) else { panic!("{}", result["loops"]) };
    assert_eq!([&found["iteration_time"]["intervals"], &found["matrix"]["cycles"]], [5, 6 * 32]);
}

#[test]
fn a_head_may_be_a_barrier_or_leave_no_record() {
    for (generation, head) in [(Gfx9, "s_barrier"), (Gfx11, "s_delay_alu instid0(VALU_DEP_1)")] {
        let run = Run::of(generation, |program| {
            program.repeat(7, |body| [head, "v_mov_b32_e32 v1, 0"].into_iter().for_each(|text| _ = body.push(text)));
        });
        let found = &run.explained()["loops"][0];
        assert_eq!(
            [&found["head"], &found["iterations"], &found["iteration_time"]["intervals"]],
            [run.address(head), 7, 6]
        );
    }
}

#[test]
fn cut_and_unmatched_waves_do_not_distort_the_times() {
    let program = program(Gfx9, |program| {
        program.repeat(100, |body| _ = body.push("v_mov_b32_e32 v1, 0").stall(200));
        program.push("s_mov_b32 s1, 0");
        program.repeat(100, |body| _ = body.push("ds_read_b32 v1, v0").stall(400));
    });
    let run = Run::new(&program, &workgroup(4));
    let times = |result: &Value| ["min", "max"].map(|key| result["loops"][0]["iteration_time"][key].clone());
    let (whole, trace) = (run.explained(), fs::read(run.file(TRACE)).unwrap());

    fs::write(run.file(TRACE), &trace[..trace.len() / 4]).unwrap();
    let cut = run.explained();
    assert!(sum([&cut["loops"][0]], "iterations") < 400);
    assert_eq!(times(&cut), times(&whole));
    let shown = text(run.path(), "");
    assert!(shown.find("cut off").unwrap() < shown.find("The limit is").unwrap());

    fs::write(run.file(TRACE), trace).unwrap();
    run.write_listing(|rows| rows.retain(|row| row.pc.address < run.address("ds_read")));
    let unmatched = run.explained();
    assert_eq!((list(&unmatched["loops"]).len(), times(&unmatched)), (1, times(&whole)));
    assert_eq!(unmatched["trust"][0]["kind"], "unmatched");
}
