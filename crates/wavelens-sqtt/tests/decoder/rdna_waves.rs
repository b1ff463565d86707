//! The waves of gfx10 and later under rules 0.2.

use wavelens_sqtt::Generation::{self, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavelens_sqtt::{Info, Rules};
use wavelens_synth::tokens::{Place, Rdna};

use crate::decoded::{Collection, Wave};
use crate::directed::*;

const RDNA: [Generation; 4] = [Gfx10, Gfx11, Gfx12, Gfx1250];

/// Stands for an op that gives no record.
const NO: (u8, i32) = (0, 0);

/// The category and the duration of the record that an op gives.
fn issue(stream: &mut Rdna, op: u16) -> (u8, i32) {
    stream.inst(0, op).wave(&[]).records().first().map_or(NO, |&(category, _, _, duration)| (category, duration))
}

#[test]
fn ops_have_their_category_and_cycles() {
    // For gfx10, gfx11, gfx12 and gfx1250: the ends of each range of ops, and those that stand alone.
    #[rustfmt::skip]
    let table = [
        (2, [(SMEM, 1); 4]), (7, [(SALU, 1); 4]), (8, [(CONTEXT, 1); 4]), (9, [(MESSAGE, 1); 4]), (18, [(VALU, 1); 4]),
        (20, [NO; 4]), (46, [(LDS, 5); 4]), (48, [(VMEM, 2); 4]), (54, [(VMEM, 6); 4]), (66, [(VMEM, 12); 4]),
        (67, [NO; 4]), (71, [(VMEM, 4); 4]), (78, [(VMEM, 8); 4]), (105, [(BVH, 11); 4]), (111, [(LDS, 1); 4]),
        (10, [(VALU, 1), (VALU, 32), (VALU, 1), (VALU, 1)]),
        (14, [(VALU, 128), (VALU, 4), (VALU, 4), (VALU, 4)]),
        (15, [(VALU, 512), (VALU, 32), (VALU, 16), (VALU, 16)]),
        (17, [(VALU, 32), (VALU, 1), NO, (VALU, 8)]),
        (27, [NO, NO, NO, (FLAT, 2)]),
        (29, [NO, (FLAT, 3), (FLAT, 3), (FLAT, 3)]),
        (32, [(FLAT, 3), (FLAT, 6), (FLAT, 6), (FLAT, 6)]),
        (34, [(FLAT, 5), (VMEM, 2), (VMEM, 2), (VMEM, 2)]),
        (40, [(VMEM, 5), (VMEM, 6), (VMEM, 6), (VMEM, 6)]),
        (113, [(SALU, 1), (SALU, 1), NO, NO]),
        (114, [NO, (SALU, 1), (SALU, 1), (SALU, 1)]),
        (116, [NO, (VALU, 2), (VALU, 2), (VALU, 2)]),
        (118, [NO, (LDS, 6), (BVH, 6), NO]),
        (121, [NO, NO, (BVH, 10), NO]),
        (122, [NO, NO, (MESSAGE, 1), (MESSAGE, 1)]),
    ];
    #[rustfmt::skip]
    let from_gfx12 = [
        (137, [(SALU, 1); 2]), (138, [(MESSAGE, 1); 2]), (151, [(SMEM, 1); 2]), (152, [(SALU, 3); 2]),
        (156, [(SALU, 5); 2]), (255, [(VMEM, 34); 2]), (143, [(VALU, 64), NO]), (147, [(VALU, 32), NO]),
        (163, [NO, (VMEM, 5)]), (171, [NO, (VMEM, 1)]), (172, [NO; 2]), (173, [NO, (LDS, 1)]),
        (174, [NO, (MESSAGE, 1)]), (181, [NO, (VALU, 4)]), (187, [NO, (VALU, 32)]),
    ];
    for (op, expected) in table {
        assert_eq!(RDNA.map(|generation| issue(&mut rdna(generation), op)), expected, "op {op}");
    }
    for (op, expected) in from_gfx12 {
        assert_eq!([Gfx12, Gfx1250].map(|generation| issue(&mut rdna(generation), op)), expected, "op {op}");
    }
    assert_eq!(issue(&mut rdna(Gfx1250), 511), (VMEM, 290));
    assert_eq!(issue(Rdna::with_header_bits(Gfx12, 4 << 33).start(WAVE, 96), 147), (VALU, 512));
    assert_eq!(issue(Rdna::with_header_bits(Gfx1250, 1 << 60).start(WAVE, 96), 11), (VALU, 2));
    assert_eq!(rdna(Gfx11).wave64_inst(0, 46).wave(&[]).records(), [(LDS, 0, 0, 5)]);
}

#[test]
fn a_second_ready_shortens_the_record_but_not_the_timeline() {
    let wave =
        rdna(Gfx12).at(5).ready(1).at(10).ready(1).at(14).valu(0).at(30).immediates(1).at(40).end(WAVE).wave(&[]);
    assert_eq!(wave.records(), [(VALU, 10, 4, 5), (IMMED, 15, 15, 16), (MESSAGE, 31, 0, 9)]);
    assert_eq!(wave.states(), [(IDLE, 5), (STALL, 9), (EXEC, 1), (WAIT, 16), (EXEC, 9)]);
}

#[test]
fn before_gfx12_a_ready_overtakes_the_tokens_of_its_cycle() {
    let records = RDNA.map(|generation| rdna(generation).at(10).valu(0).ready(1).wave(&[]).records()[0]);
    assert_eq!(records, [(VALU, 9, 1, 2), (VALU, 9, 1, 2), (VALU, 10, 0, 1), (VALU, 10, 0, 1)]);
}

fn at_barrier(generation: Generation) -> Rdna {
    rdna(generation).at(5).valu(0).at(10).inst(0, 19).at(50).clone()
}

#[test]
fn before_gfx12_a_barrier_lasts_until_the_next_token() {
    let wave = at_barrier(Gfx11).valu(0).at(60).end(WAVE).wave(&[]);
    assert_eq!(wave.records()[1], (MESSAGE, 6, 4, 44));
    assert_eq!(wave.states(), [(IDLE, 5), (EXEC, 1), (WAIT, 45), (EXEC, 9)]);
    assert_eq!(at_barrier(Gfx10).ready(1).wave(&[]).records()[1], (MESSAGE, 6, 4, 42));
    assert_eq!(at_barrier(Gfx11).end(WAVE).wave(&[]).records()[1], (IMMED, 6, 4, 5));
    assert_eq!(at_barrier(Gfx12).valu(0).wave(&[]).records()[1], (IMMED, 6, 4, 5));
}

#[test]
fn a_trap_is_one_record_and_the_wave_resumes_at_the_pc_token() {
    for generation in RDNA {
        let mut stream = rdna(generation);
        stream.at(5).valu(0).at(10).inst(0, 6).at(20).valu(0).immediate(0).inst(0, 0).pc(0, address(1));
        assert_eq!(stream.clone().at(25).end(WAVE).wave(&[]).records(), [(VALU, 5, 0, 1), (CONTEXT, 10, 0, 1)]);
        stream.at(30).inst(0, 117).pc(0, address(2)).at(40).valu(0).at(50).end(WAVE);
        let wave = stream.wave(&["v_nop", "s_trap 2", "v_nop", "s_endpgm"]);
        assert_eq!(wave.records(), [(VALU, 5, 0, 1), (CONTEXT, 10, 0, 21), (VALU, 40, 0, 1), (MESSAGE, 41, 0, 9)]);
        assert_eq!((wave.lines(), wave.states()), (vec![0, NONE, 2, 3], vec![(IDLE, 5), (EXEC, 45)]));
    }
}

/// Restores the wave and runs it to its end.
fn resume(stream: &mut Rdna) -> Collection {
    stream.at(100).start(WAVE, 68).at(110).inst(0, 117).pc(0, address(1)).at(120).valu(0).end(WAVE);
    stream.decoded_by(Rules::V0_2, &["v_nop", "v_nop"])
}

#[test]
fn a_saved_wave_is_restored_in_place_or_as_a_new_wave() {
    for generation in RDNA {
        let mut saved = rdna(generation);
        saved.at(5).valu(0).at(10).save_contexts().valu(0).at(15).start(WAVE, 66).start(WAVE, 80);
        let decoded = resume(&mut saved.clone());
        assert_eq!(decoded.waves[0].records(), [(VALU, 5, 0, 1), (CONTEXT, 15, 0, 96), (VALU, 120, 0, 1)]);
        assert_eq!((decoded.waves[0].lines(), decoded.waves[0].header.contexts), (vec![0, NONE, 1], 2));
        let residents =
            [(0, true), (15, false), (100, true), (120, false)].map(|(time, start)| (time, 0, ENTRY, start));
        assert_eq!((decoded.residents(), decoded.later_events()), (residents.to_vec(), vec![(10, 3)]));

        let waves = resume(saved.at(20).end(WAVE)).waves;
        let summary: Vec<_> =
            waves.iter().map(|wave| (wave.header.begin, wave.header.contexts, wave.lines())).collect();
        assert_eq!(summary, [(0, 1, vec![0, NONE]), (100, 1, vec![1])]);
    }
}

#[test]
fn a_pc_token_counts_even_after_the_end_of_its_wave() {
    for generation in RDNA {
        let wave =
            rdna(generation).at(5).inst(0, 5).at(9).end(WAVE).pc(0, address(2)).wave(&["s_setpc_b64", "", "s_endpgm"]);
        assert_eq!(wave.lines(), [0, 2]);
    }
}

#[test]
fn a_cut_wave_ends_after_its_last_record_or_inst() {
    let decoded = rdna(Gfx11).at(5).inst(0, 46).at(7).ready(1).decoded();
    let wave = &decoded.waves[0];
    assert_eq!(
        (wave.header.end, wave.states(), &decoded.infos[..]),
        (14, vec![(IDLE, 5), (EXEC, 1)], &[Info::WaveIncomplete][..])
    );
    assert_eq!(rdna(Gfx11).at(5).valu(0).at(90).inst(0, 20).wave(&[]).header.end, 90);
    assert_eq!(rdna(Gfx11).at(5).inert().wave(&[]).header.end, 0);
}

#[test]
fn after_a_lost_start_instructions_join_the_wave_before() {
    let wave = rdna(Gfx12).at(5).valu(0).at(8).end(WAVE).at(20).valu(0).at(30).end(WAVE).wave(&[]);
    assert_eq!(wave.records(), [(VALU, 5, 0, 1), (MESSAGE, 6, 0, 2), (VALU, 20, 0, 1), (MESSAGE, 21, 0, 9)]);
    assert_eq!((wave.header.end, wave.states()), (30, vec![(IDLE, 5), (EXEC, 3), (0, 12), (EXEC, 10)]));
}

fn times(wave: &Wave) -> Vec<i64> {
    wave.instructions.iter().map(|(record, _)| record.time).collect()
}

#[test]
fn gfx1250_names_vector_waves_by_recency() {
    let mut stream = Rdna::new(Gfx1250);
    for slot in [1, 2, 31] {
        stream.start(Place::traced(0, slot), 96);
    }
    // Ops 10 to 14 promote, so the list is 2, 1 and three blanks. Then rank 1, rank 1, rank 0 and the last blank.
    stream.inst(1, 10).inst(2, 14).inst(1, 15);
    for code in [4, 7, 2, 15] {
        stream.raw(0b011 | code << 4, 8);
    }
    assert_eq!(stream.decoded().waves.iter().map(times).collect::<Vec<_>>(), [vec![0, 0, 1], vec![0, 5, 8], vec![10]]);
}

#[test]
fn a_scale_prefix_lengthens_the_next_inst() {
    let wave =
        rdna(Gfx1250).at(5).inst(0, 183).inst(0, 183).immediate(0).at(10).inst(0, 178).at(30).inst(0, 178).wave(&[]);
    assert_eq!(wave.records(), [(IMMED, 5, 0, 1), (VALU, 9, 0, 9), (VALU, 30, 0, 8)]);
}

#[test]
fn a_replay_turns_the_faulted_access_into_a_stall() {
    let mut stream = rdna(Gfx1250);
    stream.at(5).inst(0, 0).at(10).inst(0, 35).at(20).immediate(0).at(30).inst(0, 79).at(40).ready(1);
    let wave = stream.at(50).inst(0, 35).ready(1).at(55).ready(1).at(60).inst(0, 0).wave(&[]);
    assert_eq!(wave.records(), [(SALU, 5, 0, 1), (VMEM, 9, 41, 42), (SALU, 55, 5, 6)]);
    assert_eq!(wave.states(), [(IDLE, 5), (EXEC, 4), (STALL, 41), (EXEC, 5), (STALL, 5)]);
}
