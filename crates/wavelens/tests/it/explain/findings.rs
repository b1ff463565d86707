//! Each kind of finding that takes the path, and the advice that comes from the code.

use super::*;

const LOAD: &str = "global_load_dwordx4 v[4:7], v0, s[0:1]";

fn looping(launch: &Launch, body: impl FnOnce(&mut Program)) -> Run {
    Run::new(&program(Generation::Gfx9, |program| _ = program.repeat(30, body)), launch)
}

#[test]
fn a_kernel_whose_matrix_units_are_full_is_done() {
    let body = |body: &mut Program| {
        body.push("ds_read_b128 v[0:3], v8").latency(200);
        body.push("s_waitcnt lgkmcnt(0)");
        push_many(body, 16, MFMA);
    };
    let full = looping(&workgroup(12), body).explained();
    assert_eq!(full["findings"][0]["kind"], "matrix_bound");
    assert!(full["verdict"].as_str().unwrap().contains("matrix bound") && full["ceilings"][0]["is_reached"] == true);
    assert_eq!([&full["ceilings"][0]["cycles"], &full["ceilings"][2]["bytes"]], [12 * 30 * 16 * 16, 12 * 30 * 16 * 64]);
    assert!(list(&full["findings"])[1..].iter().all(|finding| real(&finding["gain"]) < 0.05), "{}", full["findings"]);

    let half = looping(&workgroup(4), body).explained();
    assert!(!has_kind(&half, "matrix_bound") && half["verdict"].as_str().unwrap().contains("LDS"));
}

#[test]
fn spills_come_before_the_waits_that_they_cause() {
    let result = looping(&workgroup(4), |body| {
        body.push("scratch_store_dword off, v1, off offset:4");
        body.push("scratch_load_dword v2, off, off offset:8");
        body.push("s_waitcnt vmcnt(0)");
        push_many(body, 10, ADD);
    });
    let result = result.explained();
    let first = &result["findings"][0];
    assert!(first["kind"] == "spills" && real(&first["gain"]) > 0.8, "{first}");
    assert!(first["advice"].as_str().unwrap().contains("1 load and 1 store, 2 of them in loops"));
    assert_eq!(of_kind(&result["findings"], "wait")["gain"], 0.0);
}

#[test]
fn narrow_access_is_named_only_where_it_is_on_the_path() {
    let run = |short_latency: u32| {
        let run = looping(&workgroup(4), |body| {
            body.push("ds_read_u16 v1, v0").latency(short_latency);
            body.push(LOAD).latency(600);
            body.push("s_waitcnt vmcnt(0)");
            body.push("s_waitcnt lgkmcnt(0)");
        });
        run.explained()
    };
    assert!(
        of_kind(&run(2000)["findings"], "narrow_access")["advice"].as_str().unwrap().contains("replace 8 ds_read_u16")
    );
    assert!(!has_kind(&run(64), "narrow_access"));
}

/// Two loads, of which the second is issued late and used last.
fn two_loads(first_wait: &str, second_wait: &str) -> Run {
    looping(&workgroup(4), |body| {
        body.push(LOAD).latency(400);
        push_many(body, 50, ADD);
        body.push("global_load_dword v8, v0, s[2:3]").latency(400);
        body.push(first_wait);
        push_many(body, 40, "v_mul_f32_e32 v9, v5, v9");
        body.push(second_wait);
        body.push("v_max_f32_e32 v9, v8, v9");
    })
}

#[test]
fn an_early_wait_gets_the_count_that_would_do() {
    let early = two_loads("s_waitcnt vmcnt(0)", "s_nop 0");
    let mended = two_loads("s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)");
    let result = early.explained();
    let finding = of_kind(&result["findings"], "early_wait");
    let expected =
        format!("is not needed before {:#x}, 41 instructions later; vmcnt(1) would do", early.address("v_max"));
    assert!(finding["sites"][0]["note"].as_str().unwrap().contains(&expected), "{finding}");
    assert!((real(&finding["gain"]) - early.gain_to(&mended)).abs() < 0.02, "{finding}");
    assert!(!has_kind(&mended.explained(), "early_wait"));
}

#[test]
fn a_wait_for_a_load_straight_to_lds_is_never_called_early() {
    let run = looping(&workgroup(4), |body| {
        body.push("buffer_load_dword v8, s[0:3], 0 offen lds");
        body.push("s_waitcnt vmcnt(0)");
        push_many(body, 40, ADD);
        body.push("s_barrier");
    });
    assert!(!has_kind(&run.explained(), "early_wait"));
}

fn advice_on_load_after(obstacle: &str) -> (String, u64) {
    let run = looping(&workgroup(4), |body| {
        body.push(obstacle).latency(4);
        push_many(body, 12, ADD);
        body.push("v_add_u32_e32 v0, 16, v1");
        body.push(LOAD);
        body.push("s_waitcnt vmcnt(0)");
        body.push("v_max_f32_e32 v30, v4, v30");
    });
    (of_kind(&run.explained()["findings"], "wait")["advice"].as_str().unwrap().to_owned(), run.address(obstacle))
}

#[test]
fn advice_says_how_far_a_load_can_move() {
    for (obstacle, reason) in [
        ("v_mov_b32_e32 v31, v6", "after #, which uses its v[4:7]"),
        ("ds_read_b32 v1, v2", "after #, which writes its v1"),
        ("s_and_saveexec_b64 s[8:9], vcc", "after #, which writes its exec"),
        ("s_barrier", "after the barrier at #"),
        ("global_store_dword v2, v3, s[4:5]", "after the store at #"),
    ] {
        let (advice, address) = advice_on_load_after(obstacle);
        let reason = reason.replace('#', &format!("{address:#x}"));
        assert!(
            advice.contains(&format!("can pass 12 earlier instructions (about 48 cycles), and be issued {reason}")),
            "{advice}"
        );
    }
    assert!(
        advice_on_load_after("s_nop 0").0.contains("at the start of its block. To hide more, load one iteration ahead")
    );
}

#[test]
fn only_a_first_execution_in_a_new_cache_line_is_a_cold_fetch() {
    let kernel = program(Generation::Gfx9, |program| {
        // The first instruction takes 4 bytes too, so every sixteenth of these begins a cache line.
        for position in 1..=64 {
            program.push(ADD).idle(if position % 8 == 0 { 200 } else { 0 });
        }
    });
    let result = Run::new(&kernel, &Launch { workgroups: 2, ..workgroup(1) }).explained();
    // The tick before the first wave's first instruction is a fetch too.
    assert_eq!(of_kind(&result["critical_path"]["kinds"], "fetch")["cycles"], 4 + 4 * 200);
    assert_eq!(of_kind(&result["critical_path"]["kinds"], "valu")["idle"], 12 * 200);
    assert!(of_kind(&result["findings"], "cold_fetch")["advice"].as_str().unwrap().contains("5 cache lines"));
}

#[test]
fn occupancy_is_low_only_where_more_waves_would_fit() {
    let result = |vgprs| {
        let run = looping(&Launch { vgprs, ..workgroup(4) }, |body| {
            body.push(LOAD);
            body.push("s_waitcnt vmcnt(0)");
        });
        run.explained()
    };
    assert_eq!(
        of_kind(&result(64)["findings"], "low_occupancy")["message"],
        "A SIMD holds 1 wave on average where 8 fit"
    );
    assert!(!has_kind(&result(264), "low_occupancy"));
}

#[test]
fn a_grid_that_does_not_divide_evenly_has_its_rounds() {
    let launch = Launch { workgroups: 7, resident_workgroups: 3, ..workgroup(4) };
    let measured = &looping(&launch, |body| _ = body.push(ADD)).explained()["occupancy"]["measured"];
    assert_eq!([&measured["waves"], &measured["rounds"]], [28, 3]);
    assert!((real(&measured["last_round_fill"]) - 1.0 / 3.0).abs() < 1e-9);
}

#[test]
fn short_workgroups_wait_for_their_launch() {
    let kernel = program(Generation::Gfx9, |program| push_many(program, 10, ADD));
    let result = Run::new(&kernel, &Launch { workgroups: 20, ..workgroup(4) }).explained();
    assert!(real(&of_kind(&result["findings"], "launch")["gain"]) > 0.7);
}
