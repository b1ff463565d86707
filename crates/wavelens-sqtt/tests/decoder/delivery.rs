//! The order and batching of records, and what lasts from one trace of a parse to the next.

use wavelens_sqtt::Generation::{Gfx11, Gfx12, Gfx1250};
use wavelens_sqtt::Rules::{V0_1, V0_2};
use wavelens_sqtt::{Error, Info, NoInstructions, Options, Parser, Pc, Pool, Rules, Wants};
use wavelens_synth::LOAD;
use wavelens_synth::tokens::{Gfx9, Place, Rdna, Registers};

use crate::decoded::{Collector, options};
use crate::directed::*;

const BATCH: usize = 65_536;

fn repeated<S: Stream>(mut stream: S, times: usize, tokens: impl Fn(&mut S, i64)) -> Vec<(&'static str, usize)> {
    for step in 0..times {
        tokens(&mut stream, 4 * step as i64);
    }
    stream.decoded().order.split_off(1)
}

#[test]
fn a_gfx9_trace_ends_in_a_fixed_order() {
    let mut stream = gfx9();
    stream.counters(0, 0, [1; 4]).frequency(1).misc(2).start(Place::traced(1, 0), 64, 0).start(
        Place::traced(0, 5),
        64,
        0,
    );
    let decoded = stream.data(WAVE, 1).realtime(1).initiate_dispatch().execute(WAVE, 5).end(WAVE).decoded();
    #[rustfmt::skip]
    assert_eq!(decoded.kinds(), [
        "generation", "event", "event", "dispatch", "info", "wave", "occupancy", "realtime", "data", "info", "wave",
        "wave", "info", "frequency", "counters",
    ]);
    assert_eq!(decoded.infos, [Info::StitchIncomplete, Info::WaveIncomplete, Info::DataLost]);
    assert_eq!(decoded.waves.iter().map(|wave| wave.header.slot).collect::<Vec<_>>(), [0, 5, 0]);
}

#[test]
fn a_later_trace_ends_in_a_fixed_order() {
    let decoded = rdna(Gfx12).frequency(1).lost().inert().inst(0, 80).data(WAVE, 1).realtime(1).end(WAVE).decoded();
    let kinds = ["generation", "event", "event", "occupancy", "realtime", "data", "other", "wave", "info", "frequency"];
    assert_eq!(decoded.kinds(), kinds);
}

#[test]
fn waves_leave_when_their_slot_is_reused_or_under_rules_0_1_at_their_end() {
    let mut stream = rdna(Gfx11);
    let other = Place::traced(0, 1);
    stream.at(1).start(other, 96).end(other).end(WAVE).at(2).start(WAVE, 96).at(3).start(WAVE, 96).end(WAVE);
    stream.at(4).start(WAVE, 96);
    for (rules, expected) in [(V0_2, [0, 3, 2, 4, 1]), (V0_1, [1, 0, 3, 2, 4])] {
        let begins: Vec<_> = stream.decoded_by(rules, &[]).waves.iter().map(|wave| wave.header.begin).collect();
        assert_eq!(begins, expected);
    }
}

#[test]
fn full_batches_leave_early() {
    let data = repeated(Gfx9::default(), BATCH + 1, |stream, _| _ = stream.data(WAVE, 0));
    assert_eq!(data, [("data", BATCH), ("data", 1)]);
    let other = repeated(Rdna::new(Gfx11), BATCH + 1, |stream, _| _ = stream.inst(0, 80));
    assert_eq!(other, [("other", BATCH), ("other", 1)]);
    let realtime = repeated(Rdna::new(Gfx12), BATCH + 3, |stream, time| {
        stream.at(time).realtime(time as u64 + 1);
        if time % 12 == 4 {
            stream.inert();
        }
    });
    assert_eq!(realtime, [("realtime", BATCH + 1), ("realtime", 2)]);
}

#[test]
fn occupancy_leaves_early_only_with_double_buffering() {
    let waves = BATCH / 2 + 1;
    let [single, double] = [Gfx9::HEADER, Gfx9::HEADER | 1 << 32]
        .map(|header| repeated(Gfx9::with_header(header), waves, |s, _| _ = s.start(ELSEWHERE, 64, 0).end(ELSEWHERE)));
    assert_eq!(single, [("occupancy", BATCH + 2)]);
    assert_eq!(double, [("occupancy", BATCH), ("occupancy", 2)]);
    let gfx12 =
        repeated(Rdna::with_header_bits(Gfx12, 1 << 43), waves, |s, _| _ = s.start(ELSEWHERE, 96).end(ELSEWHERE));
    assert_eq!(gfx12, [("occupancy", BATCH + 1), ("occupancy", 1)]);
}

#[test]
fn traces_of_one_parse_share_lines_and_warnings_and_nothing_else() {
    let first = gfx9().frequency(1).misc(2).at(400).execute(WAVE, 5).trace();
    let unannounced = Gfx9::default().start(WAVE, 64, 0).trace();
    let pool = Pool::new();
    let mut sink = Collector::new(Wants::ALL);
    let mut listing = Listing { lines: &["v_nop"; 2], asked: vec![] };
    let mut parser = Parser::new(options(V0_2), &pool);
    for trace in [&first, &first, &unannounced] {
        _ = parser.decode(&mut &trace[..], &mut &mut listing, &mut sink).unwrap();
    }
    let all = sink.decoded;
    assert_eq!(all.kinds().iter().filter(|kind| matches!(**kind, "generation" | "frequency")).count(), 2);
    assert_eq!(
        (all.infos.clone(), listing.asked),
        (vec![Info::WaveIncomplete, Info::DataLost, Info::DataLost], vec![0, 1])
    );
    assert_eq!(all.residents(), [(0, 0, ENTRY, true), (0, 0, ENTRY, true), (0, 0, Pc::NULL, true)]);
}

/// The error for a trace, of which the sink must have got nothing.
fn refused(mut trace: &[u8], rules: Rules) -> Error {
    let pool = Pool::new();
    let mut sink = Collector::new(Wants::ALL);
    let error = Parser::new(options(rules), &pool).decode(&mut trace, &mut NoInstructions, &mut sink).unwrap_err();
    assert_eq!(sink.decoded.order, []);
    error
}

#[test]
fn a_trace_without_a_usable_header_gives_an_error_and_no_record() {
    assert!(matches!(refused(&[], V0_2), Error::TooShort(0)));
    assert!(matches!(refused(&Gfx9::default().bytes, V0_2), Error::TooShort(8)));
    assert!(matches!(refused(&[0xff; 64], V0_2), Error::UnknownHeader(u64::MAX)));
    assert!(matches!(refused(&rdna(Gfx1250).trace(), V0_1), Error::NeedsNewerRules));
}

#[test]
fn assumed_loads_stand_in_for_markers() {
    let trace = Gfx9::default().entry(LOAD.base).start(WAVE, 64, 0).execute(WAVE, 5).end(WAVE).trace();
    for rules in [V0_1, V0_2] {
        let options = Options { assumed_loads: vec![LOAD], ..options(rules) };
        let mut listing = Listing { lines: &["v_nop"], asked: vec![] };
        assert_eq!(Collector::new(Wants::WAVES).run(&mut &trace[..], &mut &mut listing, options).waves[0].lines(), [0]);
    }
}
