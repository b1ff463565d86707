//! No option but the rules changes a record, and any bytes end.

use std::io::Cursor;

use wavelens_sqtt::{Ending, Generation, InstructionSource, Options, Rules, Wants, Windowed};
use wavelens_synth::tokens::{Gfx9, Rdna};
use wavelens_synth::{Random, Script};

use crate::decoded::{Collection, Collector, all_kinds, options};
use crate::programs::random_run;

/// A fault that names its window is the same fault under any window size.
fn without_window_offsets(mut decoded: Collection) -> Collection {
    for report in &mut decoded.reports {
        if let Ending::Broken(fault) = &mut report.ending {
            if let wavelens_sqtt::Fault::LostIssue { offset, .. } = fault {
                *offset = 0;
            }
            // The scanner has read the rest of the window.
            report.cut_token = None;
            report.undefined_tokens = 0;
            report.first_undefined = None;
        }
    }
    decoded
}

/// What a sink with `wants` should get, but for the order of deliveries.
fn restricted(all: &Collection, wants: Wants) -> Collection {
    fn keep<T>(records: &mut Vec<T>, wanted: bool) {
        records.truncate(if wanted { usize::MAX } else { 0 });
    }
    let mut some = Collection { order: Vec::new(), ..all.clone() };
    for wave in &mut some.waves {
        keep(&mut wave.timeline, wants.any(Wants::TIMELINES));
    }
    keep(&mut some.occupancy, wants.any(Wants::OCCUPANCY));
    keep(&mut some.counters, wants.any(Wants::COUNTERS));
    keep(&mut some.events, wants.any(Wants::EVENTS));
    keep(&mut some.dispatches, wants.any(Wants::EVENTS));
    keep(&mut some.shader_data, wants.any(Wants::SHADER_DATA));
    keep(&mut some.realtime, wants.any(Wants::REALTIME));
    keep(&mut some.other_simd, wants.any(Wants::OTHER_SIMD));
    some
}

fn run(mut trace: &[u8], code: &mut dyn InstructionSource, wants: Wants, options: Options) -> Collection {
    without_window_offsets(Collector::new(wants).run(&mut trace, code, options))
}

fn run_from_file(trace: &[u8], code: &mut dyn InstructionSource, wants: Wants, options: Options) -> Collection {
    let mut file = Windowed::new(Cursor::new(trace), trace.len() as u64);
    without_window_offsets(Collector::new(wants).run(&mut file, code, options))
}

/// Decodes by the plain path, and again in three ways that `random` chooses.
fn assert_one_result(trace: &[u8], mut code: impl InstructionSource, rules: Rules, random: &mut Random, case: &str) {
    let expected = run(trace, &mut code, Wants::ALL, Options { plain: true, ..options(rules) });
    assert!(run(trace, &mut code, Wants::ALL, options(rules)) == expected, "{case}, tuned");

    let window = Some(1 + random.below(if trace.len() > 4096 { 5000 } else { 40 }));
    let plain = random.below(4) == 0;
    let extra_threads = random.pick(&[0, 0, 0, 1, 2, 15]);
    let varied = Options { window, plain, extra_threads, ..options(rules) };
    let run_varied = if random.below(2) == 0 { run_from_file } else { run };
    assert!(run_varied(trace, &mut code, Wants::ALL, varied.clone()) == expected, "{case}, {varied:?}");

    #[rustfmt::skip]
    let kinds = [
        Wants::TIMELINES, Wants::OCCUPANCY, Wants::COUNTERS, Wants::EVENTS, Wants::SHADER_DATA, Wants::REALTIME,
        Wants::OTHER_SIMD,
    ];
    let wants: Wants = kinds.into_iter().filter(|_| random.below(3) == 0).collect();
    let wanted = Collection { order: Vec::new(), ..run(trace, &mut code, wants, options(rules)) };
    assert!(wanted == restricted(&expected, wants), "{case}, {wants:?}");
}

/// Runs `check` for each generation, rule set and seed. `WAVELENS_SEEDS=100` tries a hundred times as many.
fn for_seeds(seeds: u64, check: impl Fn(Generation, Rules, u64, &mut Random, &str)) {
    let factor = std::env::var("WAVELENS_SEEDS").map_or(1, |factor| factor.parse().unwrap());
    for (generation, rules) in all_kinds() {
        for seed in 0..seeds * factor {
            check(generation, rules, seed, &mut Random::new(!seed), &format!("{generation:?}, {rules}, seed {seed}"));
        }
    }
}

#[test]
fn simulated_traces_have_one_result() {
    for_seeds(6, |generation, rules, seed, random, case| {
        let (program, trace, _) = random_run(generation, rules, seed);
        assert_one_result(&trace, &program, rules, random, case);
    });
}

#[test]
fn tokens_in_any_order_have_one_result() {
    for_seeds(300, |generation, rules, seed, random, case| {
        let script = Script::random(generation, seed);
        assert_one_result(&script.trace(), &script, rules, random, case);
    });
}

#[test]
fn damaged_traces_end_and_have_one_result() {
    for_seeds(12, |generation, rules, seed, random, case| {
        let (program, mut trace, _) = random_run(generation, rules, seed % 12);
        trace.truncate(9 + random.below(trace.len().min(20_000)));
        for _ in 0..random.below(6) {
            let at = 8 + random.below(trace.len() - 8);
            let end = trace.len().min(at + 1 + random.below(64));
            match random.below(4) {
                0 => trace[at] ^= 1 << random.below(8),
                1 => trace[at..end].fill(random.pick(&[0, 0xff])),
                2 => _ = trace.drain(at + 1..end),
                _ => trace.extend_from_within(at..end),
            }
        }
        assert_one_result(&trace, &program, rules, random, case);
    });
}

#[test]
fn arbitrary_bytes_end_and_have_one_result() {
    for_seeds(100, |generation, rules, seed, random, case| {
        let mut trace =
            if generation == Generation::Gfx9 { Gfx9::default().bytes } else { Rdna::new(generation).bytes };
        // Few distinct bytes make long runs of the same token, and sparse ones keep slots and deltas in range.
        let mask = random.pick(&[0xff, 0x9f, 0x1f]);
        let alphabet: Vec<u8> = (0..random.pick(&[1, 2, 5, 256])).map(|_| random.bits() as u8 & mask).collect();
        trace.extend((0..random.below(1500)).map(|_| random.pick(&alphabet)));
        assert_one_result(&trace, &Script::random(generation, seed), rules, random, case);
    });
}

#[test]
fn unordered_occupancy_has_the_same_records() {
    for_seeds(2, |generation, rules, seed, _, case| {
        let (program, trace, _) = random_run(generation, rules, seed);
        let unordered = run(&trace, &mut &program, Wants::OCCUPANCY_UNORDERED, options(rules));
        let ordered = run(&trace, &mut &program, Wants::OCCUPANCY, options(rules));
        assert_eq!(unordered.occupancy, ordered.occupancy, "{case}");
    });
}

#[test]
fn a_sink_that_has_had_enough_gets_no_more() {
    for_seeds(3, |generation, rules, seed, random, case| {
        let (program, trace, _) = random_run(generation, rules, seed);
        let options = Options { window: Some(256), ..options(rules) };
        let whole = run(&trace, &mut &program, Wants::ALL, options.clone()).order;
        let enough = 1 + random.below(whole.len());
        let collector = Collector { most_deliveries: enough, ..Collector::new(Wants::ALL) };
        let options = Options { extra_threads: seed as usize % 3, ..options };
        let stopped = collector.run(&mut &trace[..], &mut &program, options);
        assert_eq!((&stopped.order[..], &stopped.reports[0].ending), (&whole[..enough], &Ending::Stopped), "{case}");
    });
}
