//! What holds for any program, on every generation and under both rules.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use wavelens_sqtt::{Batch, Category, Generation, Rules};

use super::super::causes::Causes;
use super::super::lines::{self, Lines};
use super::super::merge::Merge;
use super::super::replay::Replay;
use super::super::steps::WaveSteps;
use super::*;

fn random_runs() -> impl Iterator<Item = Run> {
    let generations = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Gfx9];
    (0..60).map(move |seed| {
        let rules = if seed % 2 == 0 { Rules::V0_1 } else { Rules::V0_2 };
        let (kernel, launch) = synth::random_kernel(generations[seed % generations.len()], rules, seed as u64);
        Run::new(kernel, launch)
    })
}

#[test]
fn the_path_adds_up_to_the_span() {
    for (seed, run) in random_runs().enumerate() {
        let path = run.totals(&[], 1.0).describe(&run.info());
        assert_eq!(path.cycles, run.span(), "seed {seed}");
        assert!(!path.partial, "seed {seed}");
        assert_eq!(path.kinds.iter().map(|kind| kind.on_path.cycles).sum::<Cycles>(), path.cycles);
        let elsewhere = [Kind::Launch, Kind::Fetch].map(|kind| path.kind(kind).unwrap().on_path.cycles);
        let of_code = path.cycles - elsewhere.iter().sum::<Cycles>();
        assert_eq!(path.instructions.iter().map(|instruction| instruction.on_path.cycles).sum::<Cycles>(), of_code);
        assert_eq!(path.source_lines.iter().map(|line| line.on_path.cycles).sum::<Cycles>(), of_code);
    }
}

fn cycles_of(kind: Kind, course: &Course) -> Cycles {
    course.legs.iter().filter(|leg| leg.kind == kind).map(|leg| leg.end - leg.begin).sum()
}

#[test]
fn the_course_leads_through_running_waves_from_the_first_start_to_the_last_end() {
    for (seed, run) in random_runs().enumerate() {
        let path = run.path_in_legs(1 << 20);
        let course = &path.courses[0];
        let waves = &run.simulated.waves;
        assert_eq!(course.legs[0].begin, waves.iter().map(|wave| wave.begin).min().unwrap());
        assert!(course.legs.windows(2).all(|pair| pair[0].end == pair[1].begin), "seed {seed}");
        for kind in &path.kinds {
            assert_eq!(cycles_of(kind.kind, course), kind.on_path.cycles, "seed {seed}");
        }
        for leg in course.legs.iter().filter(|leg| leg.kind != Kind::Launch) {
            let mut in_slot = waves.iter().filter(|wave| (wave.place.simd, wave.place.slot) == (leg.simd, leg.slot));
            assert!(in_slot.any(|wave| wave.begin <= leg.end && leg.end <= wave.end), "seed {seed}: {leg:?}");
        }
    }
}

#[test]
fn a_sampled_course_keeps_its_length_and_the_shares_of_its_kinds() {
    let launch = Launch { waves_per_workgroup: 4, resident_workgroups: 3, workgroups: 24, ..Launch::default() };
    let path = Run::new(synth::tiled_matmul(Generation::Gfx9, 32), launch).path_in_legs(600);
    let course = &path.courses[0];
    assert!(course.grain > 4 && course.legs.len() <= 600);
    assert_eq!(course.legs[course.legs.len() - 1].end - course.legs[0].begin, path.cycles);
    for kind in &path.kinds {
        let share = cycles_of(kind.kind, course) as f64 / path.cycles as f64;
        assert!((share - kind.on_path.share).abs() < 0.05, "{}: {share}", kind.kind);
    }
}

#[test]
fn no_gain_is_negative_or_above_its_share() {
    for (seed, run) in random_runs().enumerate() {
        let totals = run.totals(&[], 1.0);
        for kind in Kind::ALL {
            // Before any bound is put on it.
            let gain = totals.replayed_gain(&Scenario::free(Target::Kind(kind))).unwrap();
            assert!((0..=totals.parts_of(kind).total()).contains(&gain), "seed {seed}: {gain} for {kind}");
        }
    }
}

#[test]
fn a_replay_that_runs_along_gives_what_one_at_the_end_does() {
    let launch = Launch { waves_per_workgroup: 4, resident_workgroups: 3, workgroups: 12, ..Launch::default() };
    let run = Run::new(synth::tiled_matmul(Generation::Gfx9, 16), launch);
    let [at_the_end, along] = [1.0, 0.0].map(|share| run.totals(&[], share).describe(&run.info()));
    assert_eq!(at_the_end.cycles, run.span());
    assert!(at_the_end.kinds[0].gain.share > Some(0.1));
    for (first, second) in at_the_end.kinds.iter().zip(&along.kinds) {
        assert_eq!((first.kind, first.on_path, first.gain), (second.kind, second.on_path, second.gain));
    }
}

struct Waves {
    program: Program,
    lines: Lines,
    merge: Merge,
}

impl Sink for Waves {
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let Batch::Wave(wave) = batch {
            lines::extend(&mut self.lines, &self.program, wave);
            self.merge.add(WaveSteps::new(wave, &self.lines, self.program.generation()));
        }
        ControlFlow::Continue(())
    }
}

/// The SIMD, slot and time of every step, as a replay with nothing changed gives them.
fn replayed_steps(run: &Run, begin: Cycles) -> BTreeSet<(u8, u8, Cycles)> {
    let mut waves = Waves { program: run.program.clone(), lines: Lines::new(), merge: Merge::default() };
    run.decode(&mut waves);
    let Waves { lines, mut merge, .. } = waves;
    let mut causes = Causes::new(run.kernel.generation);
    let mut replay = Replay::new(&[Scenario::default()]);
    let mut steps = BTreeSet::new();
    while merge.next_window(Cycles::MAX) {
        for event in merge.events() {
            assert!(causes.add(std::slice::from_ref(event), &merge, &lines).is_continue());
            replay.follow(&std::mem::take(&mut causes.graph.edges), causes.graph.marks(), &lines);
            let (_, since_begin) = replay.times_at(causes.mark_of(event.seat)).next().unwrap();
            let wave = merge.wave(event.seat);
            steps.insert((wave.simd, wave.slot, begin + since_begin));
        }
    }
    steps
}

#[test]
fn a_replay_with_nothing_changed_gives_every_time_exactly() {
    for (seed, run) in random_runs().enumerate() {
        let waves = &run.simulated.waves;
        let steps = replayed_steps(&run, waves.iter().map(|wave| wave.begin).min().unwrap());
        let own_tick = if run.kernel.generation == Generation::Gfx9 { 4 } else { 0 };
        for wave in waves {
            let mut times = vec![wave.begin, wave.end];
            for (record, pc) in &wave.instructions {
                let text = &run.listing.get(*pc).unwrap().text;
                // Each generation and rule set records these two in its own way.
                if !text.starts_with("s_barrier") && !text.starts_with("s_endpgm") {
                    times.push(
                        record.time + record.stall() - if record.category() == Category::IMMED { own_tick } else { 0 },
                    );
                }
            }
            for time in times {
                assert!(steps.contains(&(wave.place.simd, wave.place.slot, time)), "seed {seed}: no step at {time}");
            }
        }
    }
}
