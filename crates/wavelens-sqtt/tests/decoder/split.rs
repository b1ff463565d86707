//! A gfx9 trace that is split over threads gives the records and the report of one thread, in the same order.

use std::path::{Path, PathBuf};

use wavelens_sqtt::{
    Generation, InstructionSource, NoInstructions, Options, Parser, PieceCounts, Pool, Rules, TraceReport, Wants,
};
use wavelens_synth::tokens::{Gfx9, Issue, Place, Registers};
use wavelens_synth::{LOAD, Random};

use crate::decoded::{Collection, Collector, options};
use crate::programs::random_run;

const RULES: [Rules; 2] = [Rules::V0_1, Rules::V0_2];

fn decode(
    mut trace: &[u8],
    code: &mut dyn InstructionSource,
    wants: Wants,
    options: Options,
) -> (Collection, Option<TraceReport>, PieceCounts) {
    let (pool, mut collector) = (Pool::new(), Collector::new(wants));
    let mut parser = Parser::new(options, &pool);
    let report = parser.decode(&mut trace, code, &mut collector).ok();
    (collector.decoded, report, parser.pieces())
}

/// Compares 2 and 16 threads with one, and adds up how their pieces fared.
fn assert_same(
    trace: &[u8],
    code: &mut dyn InstructionSource,
    wants: Wants,
    alone: Options,
    total: &mut PieceCounts,
    case: &str,
) {
    let (expected, expected_report, _) = decode(trace, code, wants, alone.clone());
    for extra_threads in [1, 15] {
        let (decoded, report, pieces) = decode(trace, code, wants, Options { extra_threads, ..alone.clone() });
        assert_eq!(report, expected_report, "{case}, {extra_threads} extra threads");
        assert!(decoded == expected, "{case}, {extra_threads} extra threads");
        total.guessed += pieces.guessed;
        total.redone += pieces.redone;
    }
}

/// A few waves whose instructions overlap, stall, jump and lose their tokens, on a clock that steps both ways.
fn unruly_trace(random: &mut Random) -> Vec<u8> {
    const OPS: [u8; 12] = [0, 1, 2, 5, 5, 5, 6, 7, 12, 15, 15, 9];
    const RARE_OPS: [u8; 3] = [19, 21, 29];
    let places: Vec<_> = (0..1 + random.below(5)).map(|at| Place::traced(at as u8 % 4, 9 * (at as u8 / 4))).collect();
    let rarity = random.pick(&[20, 200, 2000]);
    let mut stream = Gfx9::default();
    stream.timestamp().enable_markers().load(LOAD, true).entry(LOAD.base);
    for place in &places {
        stream.start(*place, 64, 0);
    }
    let mut time = 4000;
    for _ in 0..random.below(600) {
        time += 4 * random.pick(&[0, 1, 1, 1, 2, 3, 3, 30]);
        let (place, op) = (random.pick(&places), random.pick(&OPS));
        stream.at(time);
        match random.below(16) {
            _ if random.below(rarity) == 0 => match random.below(8) {
                0 => stream.issue(place, Issue::Issued),
                1 => stream.inst(place, op),
                2 => stream.end(place),
                3 => stream.start(place, random.pick(&[64, 65]), 0),
                4 => stream.execute(place, random.pick(&RARE_OPS)),
                5 => stream.misc(random.pick(&[2, 2, 2, 6])),
                _ => {
                    time += random.pick(&[-400, -8, 8, 1 << 31]);
                    stream.at(time).timestamp()
                }
            },
            0 | 1 => stream.issue(place, Issue::Stalled),
            2 | 3 => stream.issue(place, Issue::Immediate),
            4 => stream.pc(place, LOAD.base + 4 * random.below(9) as u64),
            5 => stream.issue(place, Issue::Issued).issue(place, Issue::Issued).inst(place, op).inst(place, 5),
            6 if random.below(4) == 0 => stream.end(place).start(place, 64, 0),
            7 => stream.issue(place, Issue::Issued).at(time + 12).inst(place, op),
            _ => stream.execute(place, op),
        };
    }
    stream.bytes
}

fn random_wants(random: &mut Random) -> Wants {
    random.pick(&[Wants::ALL, Wants::ALL, Wants::OCCUPANCY_UNORDERED])
}

#[test]
fn unruly_traces_in_tiny_pieces() {
    let factor: u64 = std::env::var("WAVELENS_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    let mut total = PieceCounts::default();
    for seed in 0..400 * factor {
        let random = &mut Random::new(seed);
        let trace = unruly_trace(random);
        let alone = Options { window: Some(random.pick(&[4, 16, 60, 150, 400])), ..options(random.pick(&RULES)) };
        assert_same(&trace, &mut NoInstructions, random_wants(random), alone, &mut total, &format!("seed {seed}"));
    }
    assert!(total.guessed > 5000 && total.redone > 1000, "both ways must be tried: {total:?}");
}

#[test]
fn simulated_traces_are_mostly_guessed_right() {
    let mut total = PieceCounts::default();
    for (seed, rules) in (0..12).zip(RULES.into_iter().cycle()) {
        let (program, trace, _) = random_run(Generation::Gfx9, rules, seed);
        let alone = Options { window: Some(2000), ..options(rules) };
        assert_same(&trace, &mut &program, Wants::ALL, alone, &mut total, &format!("seed {seed}"));
    }
    assert!(total.guessed > 4 * total.redone, "{total:?}");
}

#[test]
fn no_guess_survives_a_replay() {
    let mut stream = Gfx9::default();
    let place = Place::traced(0, 0);
    stream.start(place, 64, 0);
    for tick in 0..1000 {
        stream.at(16 * tick).execute(place, 0).execute(place, 19);
    }
    let (mut total, alone) = (PieceCounts::default(), Options { window: Some(500), ..Options::default() });
    assert_same(&stream.bytes, &mut NoInstructions, Wants::ALL, alone, &mut total, "");
    assert!(total.guessed == 0 && total.redone > 40, "{total:?}");
}

#[test]
fn a_fault_is_reported_as_by_one_thread() {
    let mut stream = Gfx9::default();
    let place = Place::traced(0, 0);
    stream.start(place, 64, 0);
    for tick in 0..100_000 {
        stream.at(8 * tick).execute(place, 5);
        if tick == 70_000 {
            stream.issue(place, Issue::Issued).issue(place, Issue::Issued).inst(place, 9).inst(place, 5);
        }
    }
    // It ends within a token, which only a scanner that has run ahead gets to see.
    stream.raw(1, 2);
    let (_, report, _) = decode(&stream.bytes, &mut NoInstructions, Wants::ALL, Options::default());
    assert!(matches!(report.unwrap().ending, wavelens_sqtt::Ending::Broken(_)));
    assert_same(&stream.bytes, &mut NoInstructions, Wants::ALL, Options::default(), &mut PieceCounts::default(), "");
}

fn traces_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { traces_under(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "att")).collect()
}

#[test]
#[ignore = "needs ../shared/corpus"]
fn real_traces_in_pieces_of_any_size() {
    let mut total = PieceCounts::default();
    for path in traces_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/traces")) {
        let trace = std::fs::read(&path).unwrap();
        for rules in RULES {
            for window in [Some(100), Some(5000), None] {
                let alone = Options { window, ..options(rules) };
                let case = format!("{}, {rules}, {window:?}", path.display());
                assert_same(&trace, &mut NoInstructions, Wants::ALL, alone, &mut total, &case);
            }
        }
    }
    assert!(total.guessed > total.redone, "{total:?}");
}
