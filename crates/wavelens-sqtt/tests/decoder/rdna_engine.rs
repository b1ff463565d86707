//! The tokens of gfx10 and later, and the records other than waves, under rules 0.2.

use wavelens_sqtt::Generation::{self, Gfx10, Gfx11, Gfx12, Gfx1250};
use wavelens_sqtt::{Dispatch, Info, Pc, ShaderData};
use wavelens_synth::tokens::{Place, Rdna, Registers};

use crate::directed::*;

const RDNA: [Generation; 4] = [Gfx10, Gfx11, Gfx12, Gfx1250];

#[test]
fn tokens_without_a_meaning_move_the_clock() {
    // The prefix, the length on each generation (0 where there is no such token), and the bits of the delta.
    let table = [
        (0b00101, [20, 20, 24, 24], (5, 7)),
        (0b011_0001, [64, 48, 48, 48], (7, 8)),
        (0b1110, [8, 8, 8, 0], (4, 5)),
        (0b1111, [8, 8, 8, 0], (4, 5)),
        (0b110_0110, [0, 0, 24, 24], (7, 9)),
        (0b01_0110, [0, 0, 48, 48], (6, 8)),
        (0b0010_0110, [0, 0, 0, 24], (8, 9)),
        (0b1010_0110, [0, 0, 0, 16], (8, 15)),
    ];
    for (prefix, lengths, delta) in table {
        for (generation, bits) in RDNA.into_iter().zip(lengths).filter(|(_, bits)| *bits > 0) {
            let ones = (u64::MAX >> (64 - bits)) >> delta.1 >> 1 << delta.1 << 1;
            let decoded = rdna(generation).at(3).token(prefix | ones, bits, delta.0..=delta.1).end(WAVE).decoded();
            assert_eq!(decoded.residents()[1..], [(3, 0, ENTRY, false)], "{prefix:#b} on {generation:?}");
        }
    }
}

#[test]
fn an_undefined_prefix_is_passed_over_and_counted() {
    for generation in RDNA {
        let decoded = rdna(generation).raw(0b0111, 4).at(2).end(WAVE).decoded();
        assert_eq!((decoded.waves[0].header.end, decoded.reports[0].undefined_tokens), (2, 1));
    }
}

#[test]
fn a_later_header_changes_the_target() {
    let header = 0x11 | 3 << 7 | 1 << 13 | 2 << 15;
    let waves = rdna(Gfx11).end(WAVE).raw(header, 64).start(WAVE, 96).start(ELSEWHERE, 96).decoded().waves;
    assert_eq!(waves.iter().map(|wave| wave.header.cu).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn an_extended_start_has_a_workgroup_from_gfx12_and_swallows_odd_bytes() {
    for (generation, workgroup) in [(Gfx11, None), (Gfx12, Some(21)), (Gfx1250, Some(21))] {
        let mut stream = Rdna::new(generation);
        stream.queue(1, 2).start_in_workgroup(WAVE, 96, 21);
        if generation >= Gfx12 {
            stream.raw(0xff, 8).raw(0, 8).raw(0x01, 8);
        }
        let decoded = stream.at(2).inst(0, 0).decoded();
        let start = decoded.occupancy[0];
        let wave = &decoded.waves[0];
        assert_eq!((start.me, start.pipe, start.workgroup), (1, 2, workgroup));
        assert_eq!((wave.header.dispatcher, wave.records()), (18, vec![(SALU, 2, 0, 1)]));
    }
}

#[test]
fn ends_without_starts_get_starts_at_the_front_in_reverse() {
    let decoded = rdna(Gfx10).at(5).end(ELSEWHERE).at(6).end(Place { slot: 7, ..ELSEWHERE }).decoded();
    let null = Pc::NULL;
    let expected =
        [(0, 7, null, true), (0, 3, null, true), (0, 0, ENTRY, true), (5, 3, null, false), (6, 7, null, false)];
    assert_eq!(decoded.residents(), expected);
}

#[test]
fn a_loss_is_reported_at_the_next_inert_token_and_ends_replaced_waves() {
    for generation in [Gfx11, Gfx12, Gfx1250] {
        let mut stream = rdna(generation);
        stream.at(10).lost().at(12).start(WAVE, 96).at(14).event(0x3f, false).at(16).inert().at(18).start(WAVE, 96);
        let decoded = stream.decoded();
        assert_eq!((decoded.later_events(), decoded.infos.last()), (vec![(16, 6)], Some(&Info::DataLost)));
        let starts = [(0, 0, ENTRY, true), (11, 0, Pc::NULL, false), (12, 0, ENTRY, true), (18, 0, ENTRY, true)];
        assert_eq!(decoded.residents(), starts);
    }
    assert_eq!(rdna(Gfx12).at(10).lost().decoded().later_events(), [(0, 6)], "at the end marker");
    let gfx10 = rdna(Gfx10).at(10).lost().at(12).start(WAVE, 96).decoded();
    assert_eq!(
        (gfx10.later_events(), gfx10.occupancy.len(), gfx10.infos.last()),
        (vec![(10, 6)], 2, Some(&Info::DataLost))
    );
}

#[test]
fn on_gfx11_a_token_sees_a_loss_that_is_read_before_the_next_cycle() {
    for (generation, expected) in [(Gfx11, (5, 6)), (Gfx12, (9, 6))] {
        let decoded = rdna(generation).at(5).inert().at(8).lost().at(9).inert().decoded();
        assert_eq!(decoded.later_events(), [expected]);
    }
}

#[test]
fn in_the_tail_of_gfx1250_a_loss_reports_itself() {
    assert_eq!(rdna(Gfx1250).at(10).lost().bytes.decoded().later_events(), [(10, 6)]);
}

#[test]
fn readings_are_merged_in_the_body_or_in_the_tail() {
    let apart = vec![(10, 100), (13, 50)];
    let merged = vec![(11, 75)];
    let expected = [(&apart, &merged), (&apart, &merged), (&merged, &apart), (&merged, &merged)];
    for (generation, (in_body, in_tail)) in RDNA.into_iter().zip(expected) {
        let mut stream = rdna(generation);
        stream.at(10).realtime(100).realtime(0).at(13).realtime(50);
        assert_eq!((&stream.decoded().readings(), &stream.align().bytes.decoded().readings()), (in_body, in_tail));
    }
}

#[test]
fn a_cut_token_is_completed_with_zeros_but_on_gfx12() {
    for (generation, values) in RDNA.into_iter().zip([&[0x0fff_ffff][..], &[0x0fff_ffff], &[], &[0x03ff_ffff]]) {
        let mut stream = rdna(generation);
        let trace = &stream.data(WAVE, u32::MAX).align().bytes;
        let decoded = trace[..trace.len() - 1].decoded();
        assert_eq!(decoded.shader_data.iter().map(|data| data.value).collect::<Vec<_>>(), values);
        assert_eq!(decoded.reports[0].cut_token, Some(trace.len() as u64 - 7));
    }
}

#[test]
fn before_gfx12_the_tail_is_not_read_after_64_zero_bits() {
    for (generation, ended) in RDNA.into_iter().zip([false, false, true, true]) {
        let decoded = rdna(generation).raw(0, 64).raw(0, 64).raw(0, 64).end(WAVE).align().bytes.decoded();
        assert_eq!(decoded.waves[0].header.ended, ended, "{generation:?}");
    }
}

#[test]
fn in_the_tail_a_ready_does_not_overtake_an_earlier_run() {
    let mut stream = rdna(Gfx11);
    stream.start(ELSEWHERE, 96).raw(0b1110_0001, 32).raw(0b011_0001, 48).raw(0b011_0001, 48);
    stream.at(1).immediate(0).at(3).valu(0).ready(1).raw(0, 24).align();
    // The last UTIL is the last token of the body.
    assert_eq!(stream.bytes.wave(&[]).records()[1], (VALU, 3, 0, 1));
    assert_eq!(stream.wave(&[]).records()[1], (VALU, 2, 1, 2));
}

#[test]
fn a_late_pc_token_on_gfx12_misses_its_wave() {
    let mut stream = rdna(Gfx12);
    stream.inst(0, 5).inst(0, 0).pc(0, address(2));
    let lines = ["s_setpc_b64", "s_abs_i32", "s_abs_i32"];
    assert_eq!((stream.wave(&lines).lines(), stream.bytes.wave(&lines).lines()), (vec![0, 2], vec![0, 1]));
}

#[test]
fn shader_data_has_its_place_and_flags() {
    let place = Place { cu: 133, simd: 2, slot: 19 };
    let long = ShaderData { time: 4, value: u32::MAX, cu: 133, simd: 2, slot: 19, flags: 0 };
    let short = ShaderData { value: 200, flags: 1, ..long };
    for generation in RDNA {
        let decoded = rdna(generation).at(4).data(place, u32::MAX).short_data(place, 200).decoded();
        assert_eq!(decoded.shader_data, [long, short]);
    }
    // gfx11 uses this bit to say that the token holds the EXEC mask.
    for (generation, records) in [(Gfx10, 1), (Gfx11, 0)] {
        assert_eq!(rdna(generation).token(0b10110 | 1 << 14, 28, 5..=7).decoded().shader_data.len(), records);
    }
    assert_eq!(rdna(Gfx12).token(0b100_0110 | 2 << 30, 32, 7..=9).decoded().shader_data[0].flags, 3);
}

#[test]
fn the_other_simd_touches_no_wave() {
    let cases = [
        (Gfx11, 84, LDS, 5),
        (Gfx11, 101, VMEM, 12),
        (Gfx12, 85, FLAT, 2),
        (Gfx12, 120, LDS, 10),
        (Gfx1250, 221, VMEM, 34),
    ];
    for (generation, op, category, cycles) in cases {
        let decoded = rdna(generation).at(3).inst(0, op).decoded();
        let other = decoded.other_simd[0];
        assert_eq!((other.time, other.wgp, other.category.0, other.cycles), (3, 1, category, cycles));
        assert_eq!(decoded.waves[0].records(), []);
    }
}

fn kinds(stream: &Rdna) -> Vec<u8> {
    stream.decoded().later_events().iter().map(|&(_, kind)| kind).collect()
}

#[test]
fn events_come_in_the_order_of_their_table() {
    assert_eq!(kinds(rdna(Gfx10).misc(0xff << 16)), [6, 3, 9, 10, 12, 13, 16]);
    assert_eq!(kinds(rdna(Gfx12).misc(0xff << 16)), [3, 9, 10, 12, 13, 16, 17]);
    assert_eq!(kinds(rdna(Gfx1250).misc(0x7f << 10)), [3, 9, 10, 12, 13, 16, 17]);
    let mut stream = rdna(Gfx11);
    for id in [0x07, 0x28, 0x04, 0x06, 0x14, 0x16, 0x36, 0x05] {
        stream.queue(3, 2).event(id, true);
    }
    assert_eq!(kinds(&stream), [1, 2, 5, 5, 5, 5, 11]);
    let events = stream.decoded().events;
    assert_eq!([events[0], events[1]].map(|e| (e.me, e.pipe, e.flags, e.payload)), [(0, 0, 0, 1), (1, 2, 3, 0)]);
}

#[test]
fn a_dispatch_reads_its_registers() {
    for (generation, vgprs, lds_bytes) in [(Gfx10, 32, 2048), (Gfx12, 32, 2048), (Gfx1250, 64, 4096)] {
        let mut stream = Rdna::new(generation);
        announce(stream.queue(3, 1)).at(8).dispatch([32, 2, 3], [3 | 1 << 11, 6 << 1 | 4 << 15]);
        let threads = [32, 2, 3];
        let expected = Dispatch {
            time: 8,
            me: 3,
            pipe: 1,
            user_sgprs: 6,
            flags: 2,
            vgprs,
            sgprs: 128,
            lds_bytes,
            threads,
            entry: ENTRY,
        };
        assert_eq!(stream.decoded().dispatches, [expected]);
    }
}

#[test]
fn a_cluster_lasts_until_one_launch_after_its_last_mark() {
    let mut stream = rdna(Gfx1250);
    stream.misc(1 << 18 | 9 << 20).start(Place::traced(0, 1), 96).start(ELSEWHERE, 96).misc(1 << 19 | 9 << 20);
    let decoded = stream.start(ELSEWHERE, 96).start(ELSEWHERE, 96).decoded();
    assert_eq!(decoded.occupancy.iter().map(|record| record.cluster).collect::<Vec<_>>(), [0, 9, 9, 9, 0]);
    assert_eq!(decoded.waves[1].header.cluster, 9);
}
