//! gfx9 under rules 0.2.

use wavelens_sqtt::{Dispatch, Fault, Info, Load, Pc, ShaderData};
use wavelens_synth::LOAD;
use wavelens_synth::tokens::Issue::{Immediate, Issued, Stalled};
use wavelens_synth::tokens::{Gfx9, Place, Registers};

use crate::directed::*;

#[test]
fn ops_have_their_category_and_the_lag_of_their_pipe() {
    // The ops, the category, and the duration on SIMDs 0 and 1 of an INST that comes 20 cycles after its ISSUE.
    let table: [(&[u8], u8, [i32; 2]); 9] = [
        (&[0, 16], SMEM, [16, 20]),
        (&[1, 17], SALU, [16, 20]),
        (&[2, 3], VMEM, [24, 24]),
        (&[4, 14], FLAT, [24, 24]),
        (&[5, 18, 28], VALU, [20, 24]),
        (&[6], LDS, [20, 24]),
        (&[12], 7, [20, 24]),
        (&[13], 8, [20, 24]),
        (&[15], MESSAGE, [20, 24]),
    ];
    for (ops, category, durations) in table {
        for (&op, simd) in ops.iter().flat_map(|op| [(op, 0), (op, 1)]) {
            let place = Place::traced(simd, 4);
            let wave = Gfx9::default().start(place, 64, 0).at(8).issue(place, Issued).at(28).inst(place, op).wave(&[]);
            assert_eq!(wave.records(), [(category, 8, 0, durations[usize::from(simd)])], "op {op}");
        }
    }
    for op in [8, 9, 10, 11, 25, 26, 27, 30, 31] {
        assert_eq!(gfx9().at(8).execute(WAVE, op).wave(&[]).records(), [], "op {op}");
    }
}

#[test]
fn an_overlap_trims_the_earlier_instruction_and_moves_the_phase() {
    let wave =
        gfx9().at(20).issue(WAVE, Issued).at(24).issue(WAVE, Issued).at(40).inst(WAVE, 2).inst(WAVE, 5).wave(&[]);
    assert_eq!(wave.records(), [(VMEM, 20, 0, 4), (VALU, 24, 0, 20)]);
}

#[test]
fn the_last_stall_counts_and_outlives_a_wait() {
    let mut stream = gfx9();
    stream.at(8).issue(WAVE, Stalled).at(16).issue(WAVE, Stalled).at(24).execute(WAVE, 5);
    stream.at(32).issue(WAVE, Stalled).at(40).issue(WAVE, Immediate).at(60).execute(WAVE, 5).at(80).end(WAVE);
    let wave = stream.wave(&[]);
    assert_eq!(wave.records(), [(VALU, 16, 8, 12), (IMMED, 28, 16, 16), (VALU, 44, 16, 20)]);
    assert_eq!(wave.states(), [(IDLE, 8), (STALL, 16), (EXEC, 8), (WAIT, 16), (EXEC, 16), (EXEC, 24)]);
    assert_eq!(wave.header.end, 84);
}

#[test]
fn a_stall_wraps_at_24_bits() {
    let wave = gfx9().at(4).issue(WAVE, Stalled).at((1 << 24) + 12).execute(WAVE, 5).wave(&[]);
    assert_eq!(wave.records(), [(VALU, 4, 8, (1 << 24) + 12)]);
}

#[test]
fn a_replay_stretches_its_original_unless_it_follows_at_once() {
    for (op, replay) in [(0, 19), (16, 20), (2, 21), (3, 22), (4, 23), (14, 24)] {
        let mut stream = gfx9();
        stream.at(20).execute(WAVE, op);
        assert_eq!(stream.clone().at(60).execute(WAVE, replay).wave(&[]).records()[0].3, 4);
        let records = stream.at(24).execute(WAVE, 5).at(60).execute(WAVE, replay).wave(&[]).records();
        assert_eq!((records.len(), records[0].2, records[0].3), (2, 40, 44));
    }
}

#[test]
fn damage_that_aborts_the_parse_is_a_fault_and_loses_open_waves() {
    let stale = gfx9().issue(WAVE, Issued).issue(WAVE, Issued).at(8).inst(WAVE, 8).inst(WAVE, 5).decoded();
    assert!(matches!(stale.fault(), Some(Fault::LostIssue { time: 8, .. })));
    let slot = Gfx9::default().start(WAVE, 64, 0).end(Place::traced(0, 10)).decoded();
    assert_eq!((slot.fault(), slot.kinds()), (Some(&Fault::NoSuchSlot { offset: 12, slot: 10 }), vec!["generation"]));
}

/// A TIME_RESET token.
fn reset(ticks: u64) -> u64 {
    ticks << 4 | 1 << 13
}

#[test]
fn a_reset_that_is_a_partner_loses_its_delta() {
    let decoded = Gfx9::default().raw(reset(10), 2).raw(reset(100), 2).raw(0x11, 8).start(ELSEWHERE, 64, 0).decoded();
    assert_eq!(decoded.occupancy[0].time, 44);
}

#[test]
fn a_trap_is_one_record_and_the_wave_resumes_at_the_pc_token() {
    let mut stream = gfx9();
    stream.at(20).execute(WAVE, 5).at(40).execute(WAVE, 29).at(44).execute(WAVE, 1).end(WAVE);
    let stuck = stream.decoded_by(Default::default(), &["v_nop"]);
    assert_eq!((stuck.waves[0].header.ended, stuck.occupancy.len(), stuck.infos), (false, 1, vec![]));
    stream.at(48).inst(WAVE, 7).pc(WAVE, address(2)).at(60).execute(WAVE, 5).end(WAVE);
    let wave = stream.wave(&["v_nop", "s_trap 2", "v_nop"]);
    assert_eq!(wave.records(), [(VALU, 20, 0, 4), (CONTEXT, 40, 0, 12), (VALU, 60, 0, 4)]);
    assert_eq!(wave.lines(), [0, NONE, 2]);
}

#[test]
fn a_trap_at_the_first_instruction_moves_the_anchor_off_it() {
    let wave = gfx9().at(8).execute(WAVE, 29).at(40).inst(WAVE, 7).at(44).execute(WAVE, 5).wave(&["v_nop"]);
    assert_eq!(wave.lines(), [NONE, 0]);
}

#[test]
fn a_saved_wave_goes_on_in_its_place() {
    let mut stream = gfx9();
    stream.at(20).execute(WAVE, 5).at(32).misc(6).at(36).execute(WAVE, 1).at(40).start(WAVE, 66, 0).end(WAVE);
    stream.at(400).start(WAVE, 68, 0).at(420).inst(WAVE, 7).pc(WAVE, address(1)).at(440).execute(WAVE, 5).end(WAVE);
    let decoded = stream.decoded_by(Default::default(), &["v_nop", "v_nop"]);
    let wave = &decoded.waves[0];
    assert_eq!(wave.records(), [(VALU, 20, 0, 4), (CONTEXT, 40, 0, 384), (VALU, 440, 0, 4)]);
    assert_eq!((wave.lines(), wave.header.contexts), (vec![0, NONE, 1], 1));
    assert_eq!(decoded.residents(), [(0, 0, ENTRY, true), (440, 0, ENTRY, false)]);
    assert_eq!(decoded.later_events(), [(32, 3)]);
}

#[test]
fn a_cut_wave_keeps_its_unresolved_issue() {
    let mut stream = gfx9();
    let trace = &stream.at(20).execute(WAVE, 5).at(40).execute(WAVE, 5).bytes;
    let decoded = trace[..trace.len() - 1].decoded();
    let wave = &decoded.waves[0];
    assert_eq!((wave.records(), wave.header.end), (vec![(VALU, 20, 0, 4), (14, 40, 0, 0)], 44));
    assert_eq!((wave.states(), &decoded.infos[..]), (vec![(IDLE, 20), (EXEC, 20)], &[Info::WaveIncomplete][..]));
    assert_eq!(decoded.reports[0].cut_token, Some(trace.len() as u64 - 2));
}

#[test]
fn a_wave_that_began_before_the_trace_opens_at_its_first_inst() {
    let decoded = Gfx9::default().at(8).execute(WAVE, 5).at(16).execute(WAVE, 1).at(24).end(WAVE).decoded();
    assert_eq!((decoded.waves[0].header.begin, decoded.waves[0].records()), (8, vec![(SALU, 16, 0, 4)]));
    assert_eq!(decoded.residents(), [(0, 0, Pc::NULL, true), (0, 0, Pc::NULL, false)]);
}

#[test]
fn after_lost_data_an_end_without_a_start_is_dropped() {
    let mut stream = gfx9();
    stream.at(8).end(ELSEWHERE).at(12).misc(2).misc(4).misc(5).at(16).end(ELSEWHERE).misc(2).end(WAVE);
    let decoded = stream.decoded();
    let residents = [(0, 3, Pc::NULL, true), (0, 0, ENTRY, true), (0, 3, Pc::NULL, false), (16, 0, ENTRY, false)];
    assert_eq!(decoded.residents(), residents);
    assert_eq!(decoded.later_events(), [(12, 6), (12, 9), (12, 10), (16, 6)]);
    assert_eq!((&decoded.infos[..], decoded.reports[0].lost_between), (&[Info::DataLost][..], Some((12, 16))));
}

#[test]
fn a_start_carries_its_queue_count_and_group() {
    let decoded = Gfx9::default().queue(1, 2).entry(0x1200).start(WAVE, 48, 5).at(8).end(WAVE).decoded();
    let header = decoded.waves[0].header;
    let start = decoded.occupancy[0];
    assert_eq!((header.dispatcher, header.workgroup, header.start_pc), (18, 48, Pc::new(0, 0x1200)));
    assert_eq!((start.me, start.pipe, start.workgroup), (1, 2, Some(5)));
    assert_eq!(decoded.waves[0].states(), []);
}

#[test]
fn shader_data_comes_from_any_unit() {
    let record = ShaderData { time: 8, value: u32::MAX, cu: 2, simd: 1, slot: 3, flags: 0 };
    assert_eq!(gfx9().at(8).data(Place { cu: 130, ..ELSEWHERE }, u32::MAX).decoded().shader_data, [record]);
}

/// The time and the last count of each counter sample.
fn samples(stream: &Gfx9) -> Vec<(i64, u16)> {
    stream.decoded().counters.iter().map(|sample| (sample.time, sample.counts[3])).collect()
}

fn two_samples(stream: &mut Gfx9) -> Gfx9 {
    stream.at(108).counters(2, 1, [1, 2, 3, 8191]).counters(130, 1, [9; 4]);
    stream.at(408).counters(2, 1, [0, 0, 0, 7]).clone()
}

#[test]
fn missing_counter_samples_are_filled_with_zeros() {
    assert_eq!(samples(&two_samples(gfx9().counter_interval(100))), [(100, 8191), (400, 0), (400, 7), (500, 0)]);
    assert_eq!(samples(two_samples(&mut gfx9()).counter_interval(100)), [(100, 8191), (200, 0), (400, 7)]);
}

#[test]
fn the_realtime_clock_carries_into_its_high_half() {
    let mut stream = gfx9();
    // A whole reading, a foreign header with one word, and two readings of the low half.
    for (time, word) in (0..).step_by(4).zip([5, 0xffff_fff0, 1, 5, 1 << 12 | 9, 5, 7, 9, 7, 2]) {
        stream.at(time).register(0xC343, word);
    }
    let decoded = stream.frequency(25_000).frequency(100_000).decoded();
    assert_eq!(decoded.readings(), [(12, 2 << 32 | 5), (28, 2 << 32 | 9), (36, 3 << 32 | 2)]);
    assert_eq!(decoded.frequencies, [100_000_000]);
}

#[test]
fn a_dispatch_reads_its_registers() {
    for (model, lds_bytes) in [(5, 2048), (6, 5120)] {
        let mut stream = Gfx9::with_header(Gfx9::HEADER & !(7 << 13) | model << 13);
        announce(stream.queue(1, 3)).at(8).dispatch([64, 2, 1], [3 | 2 << 7 | 1 << 10 | 1 << 14, 1 | 6 << 1 | 4 << 15]);
        let decoded =
            stream.compute_register(0, 2).at(12).compute_register(0x7F, 7).compute_register(0x7F, 8).decoded();
        let vgprs = 32;
        let sgprs = 48;
        let threads = [64, 2, 1];
        let expected = Dispatch {
            time: 8,
            me: 1,
            pipe: 3,
            user_sgprs: 6,
            flags: 13,
            vgprs,
            sgprs,
            lds_bytes,
            threads,
            entry: ENTRY,
        };
        assert_eq!((decoded.later_events(), decoded.dispatches), (vec![(12, 1)], vec![expected]));
    }
}

/// Where a wave that starts now begins.
fn start_pc(stream: &mut Gfx9) -> Pc {
    stream.start(ELSEWHERE, 64, 0).decoded().occupancy.last().unwrap().pc
}

#[test]
fn code_objects_come_and_go() {
    let second = Load { code_object: 1 << 32 | 2, base: 0x1000, size: 0x200 };
    let unknown = Pc::new(0, 0x1100);
    assert_eq!(start_pc(Gfx9::default().load(second, true).entry(0x1100)), unknown, "markers are off");
    assert_eq!(start_pc(gfx9().load(second, false).entry(0x1100)), Pc::new(second.code_object, 0x100));
    assert_eq!(start_pc(gfx9().load(second, false).unload(0).entry(0x1100)), unknown);
    assert_eq!(start_pc(gfx9().load(Load { code_object: 1, ..second }, false).entry(0x1100)), unknown, "1 is active");
    assert_eq!(start_pc(gfx9().load(Load { code_object: 3, ..LOAD }, false)), Pc::new(3, 0));
    let events = gfx9().queue(1, 2).load(second, false).unload(0).unload(0).decoded().events;
    let events: Vec<_> = events[1..].iter().map(|e| (e.kind.0, e.me, e.pipe, e.flags, e.payload)).collect();
    assert_eq!(events, [(7, 1, 2, 1, 2), (8, 1, 2, 1, 2)]);
}

#[test]
fn only_objects_loaded_from_the_start_may_be_announced_late() {
    for (from_start, pc) in [(true, ENTRY), (false, Pc::new(0, LOAD.base))] {
        let mut stream = Gfx9::default();
        let decoded =
            stream.entry(LOAD.base).start(WAVE, 64, 0).enable_markers().load(LOAD, from_start).end(WAVE).decoded();
        assert_eq!((decoded.waves[0].header.start_pc, decoded.occupancy[0].pc), (pc, pc));
    }
}
