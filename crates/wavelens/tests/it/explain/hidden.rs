//! Hidden latency against a plain twin, and the analyses that settle as the trace goes by.

use std::collections::BTreeMap;

use wavelens_analysis::hidden::{Estimator, HiddenCycles, Step};
use wavelens_sqtt::{Category, OtherSimd, Record};
use wavelens_synth::{Random, tiled_matmul};

use super::*;

type Runs = Vec<(i64, i64)>;
/// A wave's beginning and its instructions.
type Steps = (i64, Vec<Step>);

/// Joins sorted intervals that meet, by `join` from the earlier's end and the later.
fn joined(mut intervals: Runs, join: fn(i64, (i64, i64)) -> i64) -> Runs {
    intervals.sort_unstable();
    let mut runs = Runs::new();
    for (start, end) in intervals {
        match runs.last_mut().filter(|run| start <= run.1) {
            Some(run) => run.1 = join(run.1, (start, end)),
            None => runs.push((start, end)),
        }
    }
    runs
}

fn pipe(step: &Step) -> Option<usize> {
    match step.record.category() {
        _ if step.is_matrix => Some(0),
        Category::VALU => Some(1),
        Category::VMEM | Category::LDS | Category::FLAT => Some(2),
        Category::SALU | Category::SMEM => Some(3),
        _ => None,
    }
}

/// One SIMD, by sorting and searching.
fn plain(waves: &[Steps], other_simd: &[OtherSimd]) -> BTreeMap<u32, HiddenCycles> {
    let mut pipes: [Runs; 4] = Default::default();
    pipes[2].extend(other_simd.iter().map(|record| (record.time, record.time + i64::from(record.cycles))));
    for step in waves.iter().flat_map(|(_, steps)| steps) {
        let (start, end) = (step.record.time + step.record.stall(), step.record.end());
        pipe(step).into_iter().for_each(|pipe| pipes[pipe].push((start, end)));
        pipes[1].extend(step.is_matrix.then_some((start, start + 3 * (end - start) / 4)));
    }
    let pipes = pipes.map(|intervals| joined(intervals, |end, later| end + later.1 - later.0));
    let unions = [1, 2, 3, 4].map(|count| joined(pipes[..count].concat(), |end, later| end.max(later.1)));
    let mut scores = BTreeMap::<u32, HiddenCycles>::new();
    for (begin, steps) in waves {
        let mut last = *begin;
        for step in steps {
            let (time, issue, end) = (step.record.time, step.record.time + step.record.stall(), step.record.end());
            let overlap = |runs: &Runs, from: i64, to: i64| {
                let near = runs[runs.partition_point(|run| run.1 <= from)..].iter().take_while(|run| run.0 < to);
                near.map(|run| (run.1.min(to) - run.0.max(from)).max(0)).sum()
            };
            let full = |runs| HiddenCycles {
                idle: overlap(runs, last, time),
                stall: overlap(runs, time, issue),
                issue: overlap(runs, issue, end),
            };
            let own = |runs| HiddenCycles { issue: 0, ..full(runs) };
            let (a, b) = match pipe(step) {
                Some(0) => (own(&pipes[1]), own(&pipes[0])),
                Some(1) => (own(&pipes[1]), full(&pipes[0])),
                Some(pipe) => (full(&unions[pipe - 1]), own(&pipes[pipe])),
                None => (HiddenCycles::default(), full(&unions[3])),
            };
            *scores.entry(step.line).or_default() += if a.total() > b.total() { a } else { b };
            last = end;
        }
    }
    scores
}

/// Mostly short times, with some that cross many slabs and some that go backward.
fn random_wave(random: &mut Random, scale: usize) -> Steps {
    let length = |random: &mut Random| match random.below(200) {
        0 => random.below(40_000) as i64,
        _ => random.below(scale) as i64,
    };
    let begin = random.below(50_000) as i64 - 1000;
    let mut time = begin;
    let step = |_| {
        time += length(random) - 3;
        let (category, stall) = (Category(random.below(10) as u8), length(random));
        let record = Record::new(category, time, stall, stall + length(random));
        time += if random.below(4) == 0 { 0 } else { record.duration.into() };
        Step { record, line: random.below(50) as u32, is_matrix: random.below(6) == 0 }
    };
    (begin, (0..400).map(step).collect())
}

#[test]
fn bitmaps_agree_with_sorted_intervals() {
    for seed in 0..60 {
        let (mut random, scale) = (Random::new(seed), [4, 30, 300, 9000][seed as usize % 4]);
        let mut waves: Vec<Steps> = (0..=seed % 7).map(|_| random_wave(&mut random, scale)).collect();
        let other = |_| OtherSimd {
            time: random.below(60_000) as i64,
            cycles: random.below(90) as u16,
            ..OtherSimd::default()
        };
        let other_simd: Vec<OtherSimd> = (0..100).map(other).collect();
        let earliest = |(begin, steps): &Steps| steps.iter().map(|step| step.record.time).fold(*begin, i64::min);
        waves.sort_by_key(earliest);
        let mut engine = if seed % 3 == 0 { Estimator::with_thread() } else { Estimator::default() };
        engine.add_other_simd(&other_simd);
        for wave in &waves {
            engine.add_wave(3, wave.0, wave.1.iter().copied());
            engine.settle(earliest(wave));
        }
        let scores = &engine.finish()[&3];
        for (line, expected) in plain(&waves, &other_simd).into_iter().filter(|(line, _)| *line > 0) {
            assert_eq!(scores[line as usize], expected, "seed {seed}, line {line}");
        }
    }
}

#[test]
fn work_that_finds_its_pipe_busy_queues() {
    let step = |category, time, stall, duration, line| Step {
        record: Record::new(category, time, stall, duration),
        line,
        is_matrix: false,
    };
    let mut engine = Estimator::default();
    engine.add_wave(
        0,
        0,
        [(0, 10), (2, 3), (20, 2)].into_iter().map(|(time, cycles)| step(Category::VALU, time, 0, cycles, 1)),
    );
    engine.add_wave(0, 0, [step(Category::IMMED, 11, 10, 30, 2)].into_iter());
    engine.add_wave(1, 0, [step(Category::IMMED, 1 << 50, 10, 30, 2)].into_iter());
    let scores = engine.finish();
    assert_eq!(
        [scores[&0][2], scores[&1][2]],
        [HiddenCycles { idle: 11, stall: 3, issue: 1 }, HiddenCycles::default()]
    );
}

#[test]
fn a_trace_long_enough_to_settle_on_the_way_loses_nothing() {
    let launch = Launch { workgroups: 200, resident_workgroups: 3, other_units: 7, ..workgroup(4) };
    let run = Run::new(&tiled_matmul(Generation::Gfx9, 2), &launch);
    let result = run.explained();
    assert_eq!(result["overlap_is_approximate"], false);

    let (rows, mut expected) = (&run.simulated.rows, HiddenCycles::default());
    let (inner, mut union) = (&result["loops"][1], 0);
    for simd in 0..4 {
        let waves = run.simulated.waves.iter().filter(|wave| wave.place.simd == simd);
        let step = |&(record, pc)| {
            let row = &rows[rows.binary_search_by_key(&pc, |row| row.pc).unwrap()];
            Step { record, line: 1, is_matrix: row.text.starts_with("v_mfma") }
        };
        let steps: Vec<Steps> =
            waves.clone().map(|wave| (wave.begin, wave.instructions.iter().map(step).collect())).collect();
        expected += plain(&steps, &[])[&1];
        let body = inner["head"].as_u64().unwrap()..=inner["back_edges"][0].as_u64().unwrap();
        let visits = waves.flat_map(|wave| {
            wave.instructions.chunk_by(|a, b| body.contains(&a.1.address) == body.contains(&b.1.address))
        });
        let visits = visits.filter(|visit| body.contains(&visit[0].1.address));
        let windows = visits.map(|visit| (visit[0].0.time, visit[visit.len() - 1].0.end())).collect();
        union += joined(windows, |end, later| end.max(later.1)).iter().map(|(start, end)| end - start).sum::<i64>();
    }
    assert_eq!(result["totals"]["hidden"], json!(expected));
    assert_eq!(inner["matrix"]["simd_cycles"], union);
}

#[test]
#[ignore = "needs ../shared"]
fn waves_are_not_laid_over_those_from_before_the_clock_went_back() {
    let capture = crate::harness::corpus("traces/gfx950_aiter_skinny_M128_hack0");
    let run = wavelens::trace::Run::open(&[capture], Default::default()).unwrap();
    let (dispatch, folder) = (&run.dispatches()[0], Folder::new());
    let trace = fs::read(dispatch.traces().next().unwrap()).unwrap();
    let listing = dispatch.profile().unwrap().listing;
    folder.write_listing(STATS, &listing);
    let [once, thrice] = [1, 3].map(|copies| {
        folder.write(TRACE, [&trace[..8], &trace[8..].repeat(copies)].concat());
        explained(folder.root(), "")
    });
    assert_eq!(thrice["overlap_is_approximate"], false);
    for (pointer, key) in [("/loops/0/matrix", "simd_cycles"), ("/totals/hidden", "stall")] {
        let [once, thrice] = [&once, &thrice].map(|result| sum(result.pointer(pointer), key) as f64);
        assert!((thrice / once - 3.0).abs() < 0.01, "{key}: {once} and {thrice}");
    }
}
