//! How records get their lines.

use wavelens_sqtt::Generation::{Gfx11, Gfx12};
use wavelens_sqtt::Rules::{V0_1, V0_2};
use wavelens_sqtt::{Fault, Info, Pc};
use wavelens_synth::tokens::{Gfx9, Issue, Place, Rdna};

use crate::decoded::decode;
use crate::directed::*;

/// Stands for an immediate among ops.
const WAITED: u8 = u8::MAX;
const V: &str = "v_add_f32 v0, v0, v0";
const S: &str = "s_add_u32 s0, s0, s0";

/// A gfx9 wave that issues these ops 16 cycles apart: 1 SALU, 2 VMEM, 5 VALU, 6 LDS, 12 JUMP, 13 NEXT, 14 FLAT.
fn gfx9_wave(ops: &[u8]) -> Gfx9 {
    let mut stream = gfx9();
    for (time, &op) in (16..).step_by(16).zip(ops) {
        stream.at(time);
        _ = if op == WAITED { stream.issue(WAVE, Issue::Immediate) } else { stream.execute(WAVE, op) };
    }
    stream.end(WAVE).clone()
}

/// The same later, 10 cycles apart and with no closing message: 0 SALU, 1 SMEM, 12 VALU, 35 VMEM, 41 LDS.
fn rdna_wave(mut stream: Rdna, ops: &[u8]) -> Rdna {
    for (time, &op) in (10..).step_by(10).zip(ops) {
        stream.at(time);
        _ = if op == WAITED { stream.immediate(0) } else { stream.inst(0, op.into()) };
    }
    stream.end(WAVE).clone()
}

fn on_gfx9(lines: &[&str], ops: &[u8]) -> Vec<u64> {
    gfx9_wave(ops).wave(lines).lines()
}

fn with_silent_barriers() -> Rdna {
    announce(&mut Rdna::with_header_bits(Gfx12, Rdna::SILENT_BARRIERS)).start(WAVE, 96).clone()
}

#[test]
fn lines_that_leave_no_token_are_passed_over() {
    assert_eq!(on_gfx9(&["s_delay_alu 0", V, "exp mrt0", "s_wait_alu 0", S], &[5, 1]), [1, 4]);
    assert_eq!(on_gfx9(&[".long 0", V], &[5, 5]), [0, 1], "an anchor trusts an unknown line");
}

#[test]
fn near_categories_match() {
    assert_eq!(on_gfx9(&[V, "s_sendmsg 1", "global_load_dword", "flat_store_dword"], &[5, 15, 14, 2]), [0, 1, 2, 3]);
    let old = gfx9_wave(&[5, 2]).decoded_by(V0_1, &[V, "flat_store_dword", "buffer_store_dword"]);
    assert_eq!(old.waves[0].lines(), [0, 2]);
    assert_eq!(rdna_wave(rdna(Gfx12), &[0, 118]).wave(&[S, "ds_bvh_stack_rtn_b32"]).lines(), [0, 1]);
}

#[test]
fn a_gfx9_barrier_takes_two_records() {
    let lines = [V, "s_barrier", V];
    assert_eq!(on_gfx9(&lines, &[5, 15, WAITED, 5]), [0, 1, 1, 2]);
    assert_eq!(on_gfx9(&lines, &[5, 15, 1, 5]), [0, 1, NONE, 2]);
    assert_eq!(on_gfx9(&lines, &[5, WAITED, 5]), [0, 1, 2]);
    assert_eq!(on_gfx9(&lines, &[5, 5]), [0, 2]);
    assert_eq!(on_gfx9(&lines[1..], &[15, 1, 5]), [0, 0, 1]);
    assert_eq!(gfx9_wave(&[5, 15]).decoded_by(V0_2, &lines).infos, [Info::StitchIncomplete]);
}

#[test]
fn gfx9_neighbours_are_swapped_with_their_times() {
    let wave = gfx9_wave(&[5, 1, 6]).wave(&[V, "ds_read_b32", S]);
    assert_eq!(
        (wave.lines(), wave.records()),
        (vec![0, 1, 2], vec![(VALU, 16, 0, 4), (LDS, 48, 0, 4), (SALU, 32, 0, 4)])
    );
}

#[test]
fn an_instruction_that_did_not_run_earns_its_wait_a_record() {
    let lines = [S, "global_load_b32", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(0)", S];
    assert_eq!(rdna_wave(rdna(Gfx11), &[0, WAITED, 0, 0]).wave(&lines).lines(), [0, 1, 2, NONE]);
    let scalar = rdna_wave(rdna(Gfx11), &[0, WAITED]);
    assert_eq!([V0_1, V0_2].map(|rules| scalar.decoded_by(rules, &[S, "s_dcache_inv"]).waves[0].lines()[1]), [NONE, 1]);
}

#[test]
fn a_missed_wait_or_load_stops_the_walk() {
    for (text, last) in
        [("s_waitcnt 0", NONE), ("global_load_dword", NONE), ("", NONE), ("scratch_load_dword", 2), ("s_nop 0", 2)]
    {
        assert_eq!(on_gfx9(&[V, text, V], &[5, 5]), [0, last], "{text}");
    }
}

#[test]
fn a_thousand_misses_stop_the_walk() {
    for (misses, last) in [(999, 1000), (1000, NONE)] {
        assert_eq!(on_gfx9(&[vec![V], vec![S; misses], vec![V]].concat(), &[5, 5]), [0, last]);
    }
}

#[test]
fn endless_lines_without_tokens_end_the_walk() {
    assert_eq!(on_gfx9(&[vec![V], vec![".long 0"; 5000], vec![V]].concat(), &[5, 5]), [0, NONE]);
}

#[test]
fn a_branch_without_a_record_goes_the_way_it_mostly_has() {
    let lines = [V, "s_cbranch_scc0 1", "s_branch 65533", "s_branch 65532"];
    assert_eq!(on_gfx9(&lines, &[5, 5]), [0, NONE], "no history");
    assert_eq!(on_gfx9(&lines, &[5, 12, 12, 5, 1, 12]), [0, 1, 3, 0, 1, 3]);
    assert_eq!(on_gfx9(&lines, &[5, 13, 12, 5, 1, 5]), [0, 1, 2, 0, 2, 0]);
    assert_eq!(gfx9_wave(&[5, 13, 1]).decoded_by(V0_1, &lines).waves[0].lines(), [0, 1, NONE]);
}

#[test]
fn a_missing_branch_target_is_a_fault_unless_the_branch_is_anchored() {
    let decoded = gfx9_wave(&[5, 12]).decoded_by(V0_2, &[V, "s_branch 9"]);
    let fault = Fault::NoBranchTarget { branch: Pc::new(1, 4), target: Pc::new(1, 44) };
    assert_eq!((decoded.fault(), decoded.waves.len()), (Some(&fault), 0));
    assert_eq!(on_gfx9(&["s_branch 9", V], &[12, 5]), [0, NONE]);
    assert_eq!(on_gfx9(&[V, "s_branch label", V], &[5, 12]), [0, NONE]);
}

/// The lines and the warnings of a wave whose two indirect jumps lead to these lines.
fn calls(first: u64, second: u64) -> (Vec<u64>, Vec<Info>) {
    let lines = ["s_swappc_b64", S, "s_setpc_b64", V];
    let mut stream = gfx9();
    stream.at(8).execute(WAVE, 7).at(16).execute(WAVE, 1).at(24).execute(WAVE, 7).at(32).execute(WAVE, 5);
    let decoded = stream.pc(WAVE, address(first)).pc(WAVE, address(second)).end(WAVE).decoded_by(V0_2, &lines);
    (decoded.waves[0].lines(), decoded.infos)
}

#[test]
fn pc_tokens_fill_the_earliest_jump_and_unknown_code_is_jumped_over() {
    assert_eq!(calls(1, 3), (vec![0, 1, 2, 3], vec![]));
    assert_eq!(calls(50, 3), (vec![0, NONE, NONE, 3], vec![]));
    assert_eq!(calls(1, 50), (vec![0, 1, 2, 3], vec![]), "the last anchor fails, and the walk goes on");
}

#[test]
fn a_scaled_matrix_instruction_takes_the_room_around_it() {
    for (time, next, expected) in [(40, 60, (36, 12)), (40, 44, (36, 8)), (20, 28, (20, 8)), (20, 24, (20, 4))] {
        let mut stream = gfx9();
        stream.at(16).execute(WAVE, 5).at(time).execute(WAVE, 28).at(next).execute(WAVE, 5);
        assert_eq!(stream.wave(&[V, "v_mfma_scale_f32", V]).records()[1], (VALU, expected.0, 0, expected.1));
    }
}

#[test]
fn a_wide_move_takes_two_cycles_on_gfx12() {
    for (generation, duration) in [(Gfx11, 1), (Gfx12, 2)] {
        let wave = rdna_wave(rdna(generation), &[0, 12]).wave(&[S, "v_mov_b64 v[0:1], 0"]);
        assert_eq!(wave.instructions[1].0.duration, duration);
    }
}

#[test]
fn a_silent_barrier_wait_gets_a_record_and_a_wait_state() {
    let lines = [S, "s_barrier_wait -1", "s_barrier_wait -1", S];
    let wave = with_silent_barriers().at(10).inst(0, 0).at(50).inst(0, 0).at(51).end(WAVE).wave(&lines);
    assert_eq!(
        (wave.lines(), wave.records()),
        (vec![0, 1, 3], vec![(SALU, 10, 0, 1), (IMMED, 11, 0, 39), (SALU, 50, 0, 1)])
    );
    assert_eq!(wave.states(), [(IDLE, 10), (EXEC, 1), (WAIT, 39), (EXEC, 1)]);
    let stalled = with_silent_barriers().at(10).inst(0, 0).at(11).ready(1).at(20).inst(0, 0).wave(&lines);
    assert_eq!(stalled.records()[1..], [(IMMED, 11, 0, 1), (SALU, 12, 9, 9)]);
    assert_eq!(rdna_wave(rdna(Gfx12), &[0, 0]).wave(&lines).lines(), [0, 3], "the header does not allow it");
}

#[test]
fn an_immediate_is_the_barrier_wait_only_if_it_fits_nothing_after_it() {
    let stream = rdna_wave(with_silent_barriers(), &[0, WAITED, 0]);
    assert_eq!(stream.wave(&[S, "s_barrier_wait -1", S, S]).lines(), [0, 1, 2]);
    assert_eq!(stream.wave(&[S, "s_barrier_wait -1", "s_nop 0", S, S]).lines(), [0, 1, 2, 3]);
}

/// The lines of a wave that passes a barrier wait, with a token if it `waits`, after a wave with the ops `first`.
fn lines_of_second(first: &[u8], waits: bool) -> Vec<u64> {
    let lines = [S, "s_barrier_wait -1", S, S];
    let second = Place::traced(0, 1);
    let mut stream = rdna_wave(with_silent_barriers(), first);
    stream.at(100).start(second, 96).at(110).inst(1, 0).at(120);
    if waits {
        stream.immediate(1);
    }
    stream.at(130).inst(1, 0).end(second).decoded_by(V0_2, &lines).waves[1].lines()
}

#[test]
fn the_verdict_on_a_barrier_wait_sticks() {
    assert_eq!(lines_of_second(&[0, WAITED, 0], false), [0, 2]);
    assert_eq!(lines_of_second(&[0, 0], true), [0, NONE, NONE]);
}

/// gfx9 waves that issue these ops, one wave after the other.
fn gfx9_waves(waves: &[&[u8]]) -> Gfx9 {
    let mut stream = gfx9_wave(waves[0]);
    let mut time = 1000;
    for ops in &waves[1..] {
        stream.at(time).start(WAVE, 64, 0);
        for op in *ops {
            time += 16;
            stream.at(time).execute(WAVE, *op);
        }
        stream.end(WAVE);
    }
    stream
}

#[test]
fn lines_are_asked_for_once_and_one_ahead_and_failures_again_by_a_wave_that_differs() {
    let mut listing = Listing { lines: &[V, "s_branch 2", S, S, V], asked: Vec::new() };
    decode(&gfx9_waves(&[&[5, 12, 5], &[5, 12, 5], &[1, 12, 5]]).bytes, &mut listing, V0_2);
    assert_eq!(listing.asked, [0, 1, 2, 4, 5, 5]);
}

#[test]
fn the_branches_of_waves_that_repeat_another_count_in_later_guesses() {
    let lines = [V, "s_cbranch_scc0 1", S, V];
    let taken = &[5, 12, 5][..];
    let not_taken = &[5, 13, 1][..];
    let lost = &[5, 1][..];
    let tied = gfx9_waves(&[not_taken, taken, lost]).decoded_by(V0_2, &lines);
    assert_eq!(tied.waves.last().unwrap().lines(), [0, 2]);
    let mostly_taken = gfx9_waves(&[not_taken, taken, taken, lost]).decoded_by(V0_2, &lines);
    assert_eq!(mostly_taken.waves.last().unwrap().lines(), [0, 1]);
}

#[test]
fn only_rules_0_2_ask_for_a_jump_whose_address_never_came() {
    for (rules, asked) in [(V0_1, &[0, 1, 2][..]), (V0_2, &[0, 1, NONE, 2])] {
        let mut listing = Listing { lines: &["s_setpc_b64", V], asked: Vec::new() };
        assert_eq!(decode(&gfx9_wave(&[7, 5]).bytes, &mut listing, rules).waves[0].lines(), [0, 1]);
        assert_eq!(listing.asked, asked);
    }
}
