//! What was simulated is what is decoded.

use std::collections::BTreeMap;

use wavelens_sqtt::{Ending, Generation, Pc, Rules};
use wavelens_synth::tokens::Place;
use wavelens_synth::{LOAD, Launch, Program, Row, Simulated, demo, simulate, tiled_matmul};

use crate::decoded::{Collection, Wave, all_kinds, decode};
use crate::programs::random_run;

fn assert_totals<'a>(rows: &[Row], waves: impl IntoIterator<Item = &'a Wave>, case: &str) {
    let mut totals = BTreeMap::<Pc, [i64; 4]>::new();
    for wave in waves {
        let mut busy_until = wave.header.begin;
        for (record, pc) in &wave.instructions {
            let counts = [1, record.duration.into(), record.stall(), (record.time - busy_until).max(0)];
            for (total, count) in totals.entry(*pc).or_default().iter_mut().zip(counts) {
                *total += count;
            }
            busy_until = busy_until.max(record.end());
        }
    }
    let hit = rows.iter().filter(|row| row.hits > 0);
    assert_eq!(totals, hit.map(|row| (row.pc, [row.hits, row.latency, row.stall, row.idle])).collect(), "{case}");
}

fn assert_same(simulated: &Simulated, decoded: &Collection, case: &str) {
    assert_eq!((&decoded.reports[0].ending, &decoded.infos[..]), (&Ending::Whole, &[][..]), "{case}");
    assert_eq!(decoded.waves.len(), simulated.waves.len(), "{case}");
    for expected in &simulated.waves {
        let wave = decoded.waves.iter().find(|Wave { header, .. }| {
            (Place { cu: header.cu, simd: header.simd, slot: header.slot }, header.begin)
                == (expected.place, expected.begin)
        });
        let wave = wave.expect(case);
        for (position, pair) in wave.instructions.iter().zip(&expected.instructions).enumerate() {
            assert_eq!(pair.0, pair.1, "{case}, instruction {position}");
        }
        assert_eq!(wave.instructions.len(), expected.instructions.len(), "{case}");
        assert_eq!(wave.header.end, expected.end, "{case}");
    }
    assert_totals(&simulated.rows, &decoded.waves, case);
    let occupancy = decoded.occupancy.iter().map(|o| (o.time, Place { cu: o.cu, simd: o.simd, slot: o.slot }, o.start));
    assert_eq!(occupancy.collect::<Vec<_>>(), simulated.occupancy, "{case}");
    assert_eq!((&decoded.shader_data, &decoded.realtime), (&simulated.shader_data, &simulated.realtime), "{case}");
}

#[test]
fn random_programs_decode_to_what_they_did() {
    for (generation, rules) in all_kinds() {
        for seed in 0..25 {
            let (program, trace, simulated) = random_run(generation, rules, seed);
            assert_eq!(simulated.bytes, trace.len() as u64);
            assert_same(&simulated, &decode(&trace, &program, rules), &format!("{generation:?}, {rules}, seed {seed}"));
        }
    }
}

#[test]
fn the_matrix_kernel_decodes_to_what_it_did() {
    for (generation, rules) in all_kinds() {
        let program = tiled_matmul(generation, 20);
        let mut trace = Vec::new();
        let launch = Launch {
            workgroups: 9,
            waves_per_workgroup: 4,
            resident_workgroups: 4,
            silent_barriers: true,
            lds_bytes: 2048,
            rules,
            ..Launch::default()
        };
        let simulated = simulate(&program, &launch, &mut trace).unwrap();
        let decoded = decode(&trace, &program, rules);
        assert_same(&simulated, &decoded, &format!("{generation:?}, {rules}"));
        let dispatch = decoded.reports[0].dispatches[0];
        assert_eq!((dispatch.vgprs, dispatch.lds_bytes, dispatch.entry), (64, 2048, Pc::new(1, Program::ENTRY)));
    }
}

#[test]
fn the_demo_has_the_counts_of_its_traces() {
    let program = tiled_matmul(Generation::Gfx9, 1);
    for rules in [Rules::V0_1, Rules::V0_2] {
        let demo = demo(rules, wavelens_synth::Loading::InTurn);
        let waves: Vec<_> = demo.traces.iter().flat_map(|trace| decode(trace, &program, rules).waves).collect();
        assert_totals(&demo.rows, &waves, "demo");
        assert!(demo.name.starts_with("tiled_matmul("), "{}", demo.name);
        assert!(demo.rows.iter().all(|row| row.hits > 0 && !row.source.ends_with(":1")));
    }
}

#[test]
fn without_markers_waves_start_at_gpu_addresses_and_match_nothing() {
    for (generation, rules) in all_kinds() {
        let program = tiled_matmul(generation, 1);
        let mut trace = Vec::new();
        simulate(&program, &Launch { code_object_markers: false, ..Launch::default() }, &mut trace).unwrap();
        let decoded = decode(&trace, &program, rules);
        assert_eq!(decoded.waves[0].header.start_pc, Pc::new(0, LOAD.base + Program::ENTRY));
        assert!(decoded.waves[0].instructions.iter().all(|(_, pc)| *pc == Pc::NULL) && decoded.infos.is_empty());
    }
}
