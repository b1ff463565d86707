//! Waits and barriers, charged to their causes.

use super::*;
use Generation::{Gfx9, Gfx11, Gfx12};

fn charged(result: &Value) -> Vec<(u64, i64)> {
    let producers = list(&result["waits"]["charged"]).iter();
    producers.map(|producer| (producer["address"].as_u64().unwrap(), sum([producer], "cycles"))).collect()
}

#[test]
fn a_slow_load_among_fast_ones_is_charged() {
    for (generation, load, wait) in [
        (Gfx9, "global_load_dword", "s_waitcnt vmcnt(#)"),
        (Gfx11, "global_load_b32", "s_waitcnt vmcnt(#)"),
        (Gfx12, "global_load_b32", "s_wait_loadcnt 0x#"),
    ] {
        let wait = |left: u32| wait.replace('#', &left.to_string());
        let run = Run::of(generation, |program| {
            program.repeat(10, |body| {
                for (register, latency) in [(1, 40), (2, 40), (3, 900), (4, 40)] {
                    body.push(&format!("{load} v{register}, v0, s[0:1]")).latency(latency);
                }
                [3, 1, 0].into_iter().for_each(|left| _ = body.push(&wait(left)));
            });
        });
        let (result, slow) = (run.explained(), run.row(&wait(1)));
        assert!(slow.stall > 8000);
        assert_eq!(charged(&result)[0], (run.address("v3,"), slow.stall), "{generation:?}");
        assert_eq!(charged(&result).len(), 3);
        let top = &result["waits"]["charged"][0];
        assert_eq!([&top["retired"], &top["distance_instructions"]], [2.0, 3.0]);
        assert_eq!(top["waits"][0]["address"], slow.pc.address);
        let records = &run.simulated.waves[0].instructions;
        assert_eq!(top["distance_cycles"], (records[6].0.time - records[3].0.time - records[3].0.stall()) as f64);
        assert_eq!(result["findings"][0]["sites"][0]["address"], run.address("v3,"));
    }
}

#[test]
fn stores_have_their_own_counter_from_gfx10() {
    let run = Run::of(Gfx11, |program| {
        program.push("global_store_b32 v0, v1, s[0:1]").latency(900);
        program.push("global_store_b32 v0, v2, s[0:1]").latency(1200);
        program.push("global_load_b32 v3, v0, s[0:1]").latency(100);
        program.push("s_waitcnt vmcnt(0)");
        program.push("s_waitcnt_vscnt null, 0x1");
    });
    let expected = [(run.address("v1,"), run.row("vscnt").stall), (run.address("v3,"), run.row("vmcnt").stall)];
    assert_eq!(charged(&run.explained()), expected);
}

#[test]
fn a_wait_on_two_counters_is_shared_to_the_cycle() {
    let run = Run::of(Gfx12, |program| {
        program.push("global_load_b32 v1, v0, s[0:1]").latency(501);
        program.push("global_load_b32 v2, v0, s[0:1]").latency(900);
        program.push("ds_load_b32 v3, v0");
        program.push("s_wait_loadcnt_dscnt 0x100");
    });
    let (result, stall) = (run.explained(), run.row("s_wait").stall);
    let mut shares = charged(&result);
    shares.sort_unstable();
    assert_eq!(shares, [(run.address("v1,"), stall / 2), (run.address("v3,"), stall - stall / 2)]);
    assert_eq!(result["waits"]["shared_cycles"], stall);
}

#[test]
fn scalar_loads_share_a_wait_and_a_load_to_lds_takes_no_part() {
    let run = Run::of(Gfx9, |program| {
        program.push("s_load_dword s4, s[0:1], 0x0").latency(400);
        program.push("s_buffer_load_dword s5, s[0:3], 0x0");
        program.push("buffer_load_dword v1, s[4:7], 0 offen lds");
        program.push("s_waitcnt lgkmcnt(0)");
        program.push("s_waitcnt expcnt(0)");
    });
    let (result, half) = (run.explained(), run.row("lgkmcnt").stall / 2);
    assert_eq!(charged(&result), [(run.address("s_load"), half), (run.address("s_buffer"), half)]);
    assert_eq!(result["waits"]["unattributed_cycles"], 4);
}

#[test]
fn a_barrier_names_what_kept_the_late_wave() {
    for (generation, rules, barrier) in [
        (Gfx9, Rules::V0_2, &["s_barrier"][..]),
        (Gfx9, Rules::V0_1, &["s_barrier"]),
        (Gfx11, Rules::V0_2, &["s_barrier"]),
        (Gfx12, Rules::V0_2, &["s_barrier_signal -1", "s_barrier_wait -1"]),
    ] {
        let program = program(generation, |program| {
            program.repeat(10, |body| {
                // The early waves stall longest here, and the late one on the load.
                body.push("v_mov_b32_e32 v2, 0").stall(Amount::from(200).for_wave(2, 0));
                body.push("global_load_dword v1, v0, s[0:1]").latency(Amount::from(40).for_wave(2, 1000));
                body.push(if generation == Gfx12 { "s_wait_loadcnt 0x0" } else { "s_waitcnt vmcnt(0)" });
                barrier.iter().for_each(|text| _ = body.push(text));
            });
        });
        let run = Run::new(&program, &Launch { rules, ..workgroup(4) });
        let result = run.explained();
        let [barrier] = list(&result["barriers"]) else { panic!() };
        let [cause] = list(&barrier["causes"]) else { panic!("{generation:?} {barrier}") };
        assert_eq!([&barrier["executions"], &cause["waves"]], [40, 30], "{generation:?}");
        assert_eq!(cause["stalled_on"]["address"], run.address("s_wait"));
        assert_eq!(cause["waiting_for"]["address"], run.address("global_load"));
        assert!((30 * 720..30 * 800).contains(&sum([cause], "cycles")), "{cause}");
        let note = &of_kind(&result["findings"], "barrier")["sites"][0]["note"];
        assert!(note.as_str().unwrap().contains("had waited for global_load"), "{note}");
    }
}
