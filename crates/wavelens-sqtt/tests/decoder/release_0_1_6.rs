//! Where rules 0.1 differ, with what AMD's release 0.1.6 gives for such tokens.

use wavelens_sqtt::Generation::{Gfx10, Gfx11, Gfx12};
use wavelens_sqtt::Rules::{V0_1, V0_2};
use wavelens_sqtt::{Fault, Info, Pc};
use wavelens_synth::LOAD;
use wavelens_synth::tokens::Issue::{Immediate, Issued, Stalled};
use wavelens_synth::tokens::{Gfx9, Place, Rdna, Registers};

use crate::decoded::Wave;
use crate::directed::*;

fn old(stream: &impl Stream) -> Wave {
    stream.decoded_by(V0_1, &[]).waves.remove(0)
}

/// A gfx9 wave that issued a VALU instruction at cycle 20.
fn after_valu() -> Gfx9 {
    gfx9().at(20).execute(WAVE, 5).clone()
}

/// Ends the wave at cycle 100, and gives what follows its first record and its first span.
fn closed(stream: &mut Gfx9) -> (Records, Vec<(i32, i32)>) {
    let wave = old(stream.at(100).end(WAVE));
    assert_eq!(wave.header.end, 100);
    (wave.records().split_off(1), wave.states().split_off(1))
}

#[test]
fn a_gfx9_wave_gets_a_closing_message_only_if_a_message_came_last() {
    assert_eq!(closed(&mut after_valu()), (vec![], vec![(IDLE, 80)]));
    let ended = closed(after_valu().at(40).execute(WAVE, 15).at(60).execute(WAVE, 15));
    assert_eq!(ended, (vec![(MESSAGE, 24, 0, 40)], vec![(EXEC, 4), (WAIT, 40), (IDLE, 36)]));
    let barrier = closed(after_valu().at(40).execute(WAVE, 15).at(60).issue(WAVE, Immediate));
    assert_eq!(barrier, (vec![(IMMED, 40, 24, 24)], vec![(EXEC, 20), (WAIT, 24), (IDLE, 36)]));
}

#[test]
fn the_closing_message_takes_the_last_stall_if_that_lies_before_it() {
    let twice = closed(after_valu().at(40).issue(WAVE, Stalled).at(60).issue(WAVE, Stalled).at(80).execute(WAVE, 15));
    assert_eq!(twice, (vec![(MESSAGE, 60, 20, 24)], vec![(EXEC, 20), (STALL, 20), (STALL, 24), (IDLE, 16)]));
    let later = closed(after_valu().at(40).execute(WAVE, 15).at(60).issue(WAVE, Stalled));
    assert_eq!(later, (vec![(MESSAGE, 24, 0, 20)], vec![(EXEC, 24), (WAIT, 20), (IDLE, 56)]));
    let stale = closed(after_valu().at(32).issue(WAVE, Stalled).at(60).issue(WAVE, Immediate).at(80).execute(WAVE, 15));
    assert_eq!(stale.0, [(IMMED, 24, 40, 40), (MESSAGE, 64, 0, 20)]);
}

#[test]
fn a_gfx9_message_in_the_middle_has_no_record() {
    let mut stream = after_valu();
    stream.at(40).execute(WAVE, 15).at(60).execute(WAVE, 5).at(80).execute(WAVE, 15).at(100).end(WAVE);
    assert_eq!(stream.decoded_by(V0_1, &["v_nop", "s_sendmsg 1", "v_nop", "s_endpgm"]).waves[0].lines(), [0, 2, 3]);
}

#[test]
fn an_unresolved_issue_has_no_category_and_stops_the_walk() {
    let decoded =
        after_valu().at(40).issue(WAVE, Issued).at(80).issue(WAVE, Immediate).decoded_by(V0_1, &["v_nop", "s_nop 0"]);
    assert_eq!(decoded.waves[0].records()[1..], [(0, 40, 0, 0), (IMMED, 80, 4, 4)]);
    assert_eq!((decoded.waves[0].lines(), decoded.infos), (vec![0, NONE, NONE], vec![Info::WaveIncomplete]));
}

#[test]
fn a_cut_token_is_completed_with_zeros() {
    let gfx9 = Gfx9::default().at(4).inst(Place::traced(0, 9), 0).trace();
    assert_eq!(gfx9[..gfx9.len() - 1].decoded_by(V0_1, &[]).waves[0].header.slot, 1);
    let gfx12 = rdna(Gfx12).data(WAVE, u32::MAX).bytes.clone();
    assert_eq!(gfx12[..gfx12.len() - 1].decoded_by(V0_1, &[]).shader_data[0].value, 0x03ff_ffff);
}

#[test]
fn a_gfx9_time_stamp_has_46_bits_and_a_sign() {
    let mut stream = Gfx9::default();
    for value in [(1 << 46) - 100, 20] {
        // A TIME_RESET and its TIMESTAMP.
        stream.raw(1 << 4 | 1 << 13, 2).raw(1 | value << 16, 8);
    }
    stream.start(WAVE, 64, 0);
    assert_eq!([V0_1, V0_2].map(|rules| stream.decoded_by(rules, &[]).occupancy[0].time), [120, 8]);
}

#[test]
fn a_swap_with_a_line_that_is_not_there_is_a_fault() {
    let mut stream = after_valu();
    stream.at(40).issue(WAVE, Immediate).at(60).execute(WAVE, 5);
    let faults = [V0_1, V0_2].map(|rules| stream.decoded_by(rules, &["v_nop"; 2]).fault().cloned());
    assert_eq!(faults, [Some(Fault::NoNextInstruction { last: Pc::new(1, 4) }), None]);
}

#[test]
fn only_a_cut_wave_learns_of_a_code_object_announced_late() {
    let mut stream = Rdna::new(Gfx12);
    stream.entry(LOAD.base).start(WAVE, 96).enable_markers().load(LOAD, true).at(6).inst(0, 0);
    assert_eq!(stream.decoded_by(V0_1, &["s_abs_i32"]).waves[0].lines(), [0]);
    let ended = stream.end(WAVE).decoded_by(V0_1, &["s_abs_i32"]);
    assert_eq!((ended.waves[0].lines(), ended.occupancy[0].pc, ended.infos), (vec![NONE], ENTRY, vec![]));
}

#[test]
fn wave64_doubles_the_cycles_of_an_issue() {
    for generation in [Gfx10, Gfx11, Gfx12] {
        let mut stream = rdna(generation);
        stream.at(6).token(0b011 | 1 << 6, 12, 3..=5).at(20).wave64_inst(0, 46).at(30).wave64_inst(0, 19);
        let records = old(stream.at(33).wave64_inst(0, 5)).records();
        assert_eq!(records, [(VALU, 6, 0, 2), (LDS, 20, 0, 10), (IMMED, 30, 0, 1), (SALU, 33, 0, 2)]);
    }
}

#[test]
fn traps_and_saves_have_no_record_from_gfx10() {
    let mut stream = rdna(Gfx11);
    stream.at(6).inst(0, 0).at(10).inst(0, 6).at(15).start(WAVE, 66).at(20).inst(0, 0);
    assert_eq!(old(stream.clone().at(50).end(WAVE)).records(), [(SALU, 6, 0, 1), (MESSAGE, 7, 0, 43)]);
    let wave = old(stream.at(25).start(WAVE, 68).at(30).inst(0, 117).at(40).inst(0, 0));
    assert_eq!((wave.records(), wave.header.contexts), (vec![(SALU, 6, 0, 1), (SALU, 40, 0, 1)], 2));
}

/// How many occupancy records rules 0.1 and rules 0.2 give.
fn occupancy_counts(stream: &Rdna) -> [usize; 2] {
    [V0_1, V0_2].map(|rules| stream.decoded_by(rules, &[]).occupancy.len())
}

#[test]
fn some_starts_and_ends_count_differently() {
    assert_eq!(occupancy_counts(Rdna::new(Gfx11).start_in_workgroup(WAVE, 96, 0)), [0, 1]);
    assert_eq!(occupancy_counts(Rdna::new(Gfx11).start(WAVE, 76)), [1, 0]);
    assert_eq!(occupancy_counts(Rdna::new(Gfx11).end(WAVE)), [0, 2]);
    assert_eq!(occupancy_counts(Rdna::new(Gfx11).end(ELSEWHERE)), [2, 2]);
    assert_eq!(occupancy_counts(rdna(Gfx11).at(10).lost().at(20).start(WAVE, 96)), [2, 3]);
}

#[test]
fn some_ops_mean_something_else() {
    assert_eq!(old(rdna(Gfx11).inst(0, 10).inst(0, 15)).records(), [(VALU, 0, 0, 1), (VALU, 0, 0, 16)]);
    let other =
        |stream: &mut Rdna| stream.decoded_by(V0_1, &[]).other_simd.pop().map(|other| (other.category.0, other.cycles));
    assert_eq!(other(rdna(Gfx11).inst(0, 102)), Some((VMEM, 13)));
    assert_eq!(other(rdna(Gfx12).inst(0, 88)), Some((LDS, 5)));
    let bvh = rdna(Gfx12).inst(0, 0).inst(0, 118).decoded_by(V0_1, &["s_abs_i32", "ds_bvh_stack_rtn_b32"]);
    assert_eq!(bvh.waves[0].lines(), [0, NONE]);
}
