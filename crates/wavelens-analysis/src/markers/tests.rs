use std::collections::BTreeMap;

use wavelens_sqtt::{Batch, Cycles, Dispatch, Occupancy, Pc, ShaderData, Sink};

use super::*;

const EXIT: u32 = 1;
const PACKED: &str = "U:1:a\nM:shader_clock_bits=12;shader_clock_shift=4";

fn enter(id: u32) -> u32 {
    id << 2 | 2
}

fn word(slot: u8, time: Cycles, value: u32) -> ShaderData {
    ShaderData { time, value, slot, ..ShaderData::default() }
}

fn wave(slot: u8, code_object: u64, begin: Cycles, end: Cycles) -> [Occupancy; 2] {
    let start = Occupancy { pc: Pc::new(code_object, 0x100), time: begin, slot, start: true, ..Occupancy::default() };
    [start, Occupancy { time: end, start: false, ..start }]
}

/// Code object 1 has the first section, and so on. The words are delivered before the waves that wrote them.
fn totals(sections: &'static [&str], waves: &[[Occupancy; 2]], words: &[ShaderData]) -> MarkerTotals {
    let mut scopes = Scopes::new(move |id| {
        let section = sections.get((id as usize).wrapping_sub(1)).unwrap_or(&"");
        Funcmap::parse(section.as_bytes())
    });
    let _ = scopes.accept(Batch::ShaderData(words));
    let _ = scopes.accept(Batch::Occupancy(waves.as_flattened()));
    scopes.finish()
}

fn rows(totals: &MarkerTotals) -> Vec<(&str, u64, Cycles, Cycles)> {
    totals.markers.iter().map(|total| (&*total.name, total.count, total.cycles, total.own_cycles)).collect()
}

/// A marker issued at `issued` on a clock that is 70,000 ahead of the trace's, and traced `delay` later.
fn packed(issued: Cycles, delay: Cycles, value: u32) -> ShaderData {
    word(0, issued + delay, (((issued + 70_000) >> 4) as u32) << 20 | value)
}

fn marker(kind: MarkerKind, name: &str, location: &str) -> Marker {
    Marker { kind, name: name.into(), location: location.into() }
}

/// The time and value of each record after unpacking.
fn unpacked(section: &str, mut records: Vec<ShaderData>) -> Vec<(Cycles, u32)> {
    unpack_clocks(&mut records, &wave(0, 1, 0, 9999), &BTreeMap::from([(1, Funcmap::parse(section.as_bytes()))]));
    records.iter().map(|record| (record.time, record.value)).collect()
}

#[test]
fn reads_every_kind_of_row() {
    let funcmap = Funcmap::parse(
        b"F:1:old\nF:1:_Z1fv@a.hip:3 -> b.hip:9 \r\nU:2:a::b\0P:3:p\nK:main@k.hip:1\nW:64\n\
          R:3:extra_payload_count=130\nM:shader_clock_shift=4;shader_clock_bits=12\n",
    );
    let markers = [
        (1, marker(MarkerKind::Function, "_Z1fv", "a.hip:3 -> b.hip:9")),
        (2, marker(MarkerKind::User, "a::b", "")),
        (3, marker(MarkerKind::Point, "p", "")),
    ];
    let expected = Funcmap {
        markers: markers.into(),
        kernels: vec![marker(MarkerKind::Kernel, "main", "k.hip:1")],
        wave_size: Some(64),
        payloads: [(3, 130)].into(),
        packing: Packing::new(12, 4),
    };
    assert_eq!(funcmap, expected);
}

#[test]
fn skips_bad_rows() {
    let section = "X:1:a\nF:x:a\nF:-1:a\nF:+1:a\nF:4294967296:a\nF:1\nF:1:\nK:\nW:\nR:1:other=2\n\u{fffd}\n\
        M:shader_clock_bits=12\nM:shader_clock_bits=0;shader_clock_shift=4\n\
        M:shader_clock_bits=30;shader_clock_shift=0\nM:shader_clock_bits=12;shader_clock_shift=21";
    assert_eq!(Funcmap::parse(section.as_bytes()), Funcmap::default());
}

#[test]
fn nests_scopes_slot_by_slot() {
    let words = [
        word(0, 10, enter(1)),
        word(1, 15, enter(2)),
        word(0, 20, enter(2)),
        word(0, 50, enter(3) | EXIT),
        word(0, 55, 4 << 2),
        word(0, 57, EXIT),
        word(0, 110, EXIT),
        word(1, 215, EXIT),
    ];
    let totals = totals(&["F:1:_Z1fv\nU:2:load\nU:3:math"], &[wave(0, 1, 0, 300), wave(1, 1, 0, 300)], &words);
    assert_eq!(rows(&totals), [("load", 2, 230, 230), ("f()", 1, 100, 63), ("math", 1, 7, 7), ("marker 4", 1, 0, 0)]);
    assert_eq!((totals.unclosed, totals.stray_exits), (0, 0));
}

#[test]
fn ids_belong_to_the_latest_wave_of_the_slot() {
    let words = [word(0, 10, enter(1)), word(0, 200, enter(1)), word(0, 205, EXIT), word(0, 206, EXIT)];
    let totals = totals(&["U:1:first", "U:1:second"], &[wave(0, 1, 0, 100), wave(0, 2, 200, 300)], &words);
    assert_eq!(rows(&totals), [("first", 1, 90, 90), ("second", 1, 5, 5)]);
    assert_eq!((totals.unclosed, totals.stray_exits), (1, 1));
}

#[test]
fn words_of_code_without_a_table_are_only_counted() {
    let mut words: Vec<_> = (0..8).map(|value| word(1, value.into(), value)).collect();
    words.extend([word(0, 10, enter(1)), word(0, 30, EXIT)]);
    let totals = totals(&["U:1:a", ""], &[wave(0, 1, 0, 99), wave(1, 2, 0, 99)], &words);
    assert_eq!(rows(&totals), [("a", 1, 20, 20)]);
    assert_eq!([totals.shader_data_records, totals.raw_records, totals.unclosed, totals.stray_exits], [10, 8, 0, 0]);
}

#[test]
fn payloads_and_the_trap_handler_are_not_markers() {
    let trap = ShaderData { flags: ShaderData::TRAP_HANDLER, ..word(0, 5, EXIT) };
    let words =
        [word(0, 1, enter(1)), word(0, 2, 2 << 2), word(0, 3, EXIT), word(0, 4, enter(1)), trap, word(0, 9, EXIT)];
    let totals = totals(&["U:1:a\nP:2:addr_trace_load\nR:2:extra_payload_count=2"], &[wave(0, 1, 0, 99)], &words);
    assert_eq!(rows(&totals), [("a", 1, 8, 8), ("addr_trace_load", 1, 0, 0)]);
}

#[test]
fn recursion_counts_once_and_nesting_is_limited() {
    let words: Vec<_> = (0..600).map(|time| word(0, time, if time < 300 { enter(1) } else { EXIT })).collect();
    let totals = totals(&["F:1:f"], &[wave(0, 1, 0, 999)], &words);
    assert_eq!(rows(&totals), [("f", 256, 599, 599)]);
    assert_eq!((totals.left_out, totals.unclosed, totals.stray_exits), (44, 0, 0));
}

#[test]
fn more_words_than_are_held_keep_their_names() {
    let mut scopes = Scopes::new(|id| Funcmap::parse(format!("U:1:of {id}").as_bytes()));
    let _ = scopes.accept(Batch::Dispatch(Dispatch { entry: Pc::new(7, 0x100), ..Dispatch::default() }));
    let words: Vec<_> = (0..600_000).map(|time| word(0, time, if time % 2 == 0 { enter(1) } else { EXIT })).collect();
    assert!(words.chunks(65_535).all(|batch| scopes.accept(Batch::ShaderData(batch)).is_continue()));
    let _ = scopes.accept(Batch::Occupancy(&wave(0, 7, 0, 600_000)));
    let one = scopes.finish();
    assert_eq!(rows(&MarkerTotals::merged([one.clone(), one])), [("of 7", 600_000, 600_000, 600_000)]);
}

#[test]
fn packed_clocks_take_delays_out_of_scopes() {
    // The window of 16 bits wraps between the two, and the first was late by 500, of which 15 could be rounding.
    let words = [packed(60_000, 500, enter(1)), packed(62_000, 0, EXIT)];
    assert_eq!(rows(&totals(&[PACKED], &[wave(0, 1, 0, 99_999)], &words)), [("a", 1, 1985, 1985)]);
}

#[test]
fn unpacking_rewrites_and_reorders_only_markers() {
    let immediate = ShaderData { flags: ShaderData::IMMEDIATE, ..word(0, 1700, enter(1)) };
    let records = vec![packed(1200, 0, enter(1)), word(0, 1650, 0xabc0_0400), immediate, packed(1600, 315, EXIT)];
    assert_eq!(unpacked(PACKED, records.clone()), [(1200, 6), (1615, 1), (1650, 0xabc0_0400), (1700, 6)]);

    let with_payloads = format!("{PACKED}\nR:9:extra_payload_count=1");
    assert_eq!(unpacked(&with_payloads, records), [(1200, 6), (1650, 0xabc0_0400), (1700, 6), (1915, 1)]);

    let stopped_clock = vec![word(0, 100, 5 << 20 | 6), word(0, 900, 5 << 20 | 1)];
    assert_eq!(unpacked(PACKED, stopped_clock), [(100, 6), (900, 1)]);
}
