//! The path of one trace: which of its waves count, and when their steps can be put in order.

use std::sync::Arc;

use wavelens_sqtt::{Batch, Cycles, Generation, LineId, Pc, Wave};

use super::course::{Course, CourseRecorder};
use super::graph::Mark;
use super::lines::{self, Lines};
use super::scenario::{Charge, Scenario};
use super::steps::WaveSteps;
use super::sweep::Sweep;
use crate::background::Background;
use crate::horizon::{Horizon, MOST_HELD, STRIDE};
use crate::timeline::Readings;
use crate::{Program, TraceInfo};

/// The edges of a dispatch that are kept until its path is known, so that the replay can go by the whole path.
const MOST_KEPT: usize = 3 << 20;

/// Follows one trace.
#[derive(Debug)]
pub struct Engine {
    number: u32,
    generation: Generation,
    lines: Lines,
    horizon: Horizon,
    /// The waves that the sweep has yet to get.
    waves: Vec<WaveSteps>,
    new_steps: usize,
    /// About how many steps the sweep holds.
    swept_steps: usize,
    sweep: Background<Sweep>,
    readings: Readings,
    /// Every step before this time is in the graph.
    settled: Cycles,
    /// From when the trace does not tell what some wave did. The path ends there.
    unknown_from: Cycles,
    /// The first start and the latest end on the latest run of the clock.
    extent: Option<(Cycles, Cycles)>,
    misses_waves: bool,
}

/// The path of one trace, once that has ended.
#[derive(Debug)]
pub struct EnginePath {
    pub charges: Vec<Charge>,
    pub cycles: Cycles,
    /// Whether it leaves out some of what the traced waves did.
    pub is_partial: bool,
    pub nanoseconds: Option<f64>,
    pub simds: usize,
    /// Whether waits for vector memory so seldom stalled that its latency is mostly a guess.
    pub hides_latency: bool,
    pub vector_cycles: Cycles,
    pub course: Option<Course>,
    end: Mark,
    sweep: Sweep,
}

impl Engine {
    /// Without `what_ifs`, not even an empty list, nothing is replayed.
    pub fn new(trace: TraceInfo<'_>, what_ifs: Option<Arc<[Scenario]>>) -> Self {
        let most_edges = (MOST_KEPT as f64 * trace.share) as usize;
        let sweep = what_ifs.map_or_else(Sweep::default, |what_ifs| Sweep::with_replays(what_ifs, most_edges));
        Self {
            number: trace.engine,
            generation: trace.program.generation(),
            lines: Lines::new(),
            horizon: Horizon::default(),
            waves: Vec::new(),
            new_steps: 0,
            swept_steps: 0,
            sweep: Background::new(sweep, trace.spare_threads > 0),
            readings: Readings::default(),
            settled: Cycles::MIN,
            unknown_from: Cycles::MAX,
            extent: None,
            misses_waves: false,
        }
    }

    /// Before the first wave: has the path recorded in up to so many legs.
    pub fn record_course(&mut self, most_legs: usize) {
        self.sweep.get().course = Some(CourseRecorder::new(most_legs));
    }

    pub fn busy_threads(&self) -> usize {
        self.sweep.threads()
    }

    pub fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        self.generation = program.generation();
        match batch {
            Batch::Wave(wave) => self.add_wave(program, wave),
            Batch::Occupancy(records) => self.horizon.note_occupancy(records),
            _ => self.readings.add(batch),
        }
        if self.new_steps >= STRIDE {
            let likely = self.horizon.likely().filter(|_| self.new_steps + self.swept_steps > MOST_HELD);
            let best = self.horizon.certain_of_waves(self.generation).max(likely);
            if let Some(horizon) = best.filter(|horizon| *horizon > self.settled) {
                self.settle(horizon, false);
            }
        }
    }

    fn add_wave(&mut self, program: &Program, wave: &Wave<'_>) {
        if !wave.records.is_empty() && self.horizon.is_rewound_by(wave.header) {
            self.restart();
        }
        self.horizon.note_wave(wave.header);
        lines::extend(&mut self.lines, program, wave);
        // A wave whose start was not traced is most likely of the kernel before.
        let is_unstarted = wave.header.start_pc == Pc::NULL && wave.lines.iter().all(|line| *line == LineId::UNMATCHED);
        if is_unstarted || wave.header.begin < self.settled {
            self.misses_waves = true;
            return;
        }
        if wave.header.begin >= self.unknown_from {
            return;
        }
        let steps = WaveSteps::new(wave, &self.lines, self.generation);
        self.unknown_from = self.unknown_from.min(steps.unknown_from.unwrap_or(Cycles::MAX));
        let (begin, end) = self.extent.unwrap_or((steps.begin, steps.begin));
        self.extent = Some((begin.min(steps.begin), end.max(wave.header.end)));
        self.new_steps += steps.steps.len();
        self.waves.push(steps);
    }

    /// Waves to come have the times of earlier ones, as in traces that were joined end to end.
    fn restart(&mut self) {
        let is_whole = self.unknown_from == Cycles::MAX;
        self.settle(Cycles::MAX, is_whole);
        self.horizon.restart();
        self.settled = Cycles::MIN;
        if is_whole {
            self.extent = None;
        } else {
            self.unknown_from = Cycles::MIN;
        }
    }

    /// Has the steps before `horizon` added to the graph. If `restarts`, later ones are on another clock.
    fn settle(&mut self, horizon: Cycles, restarts: bool) {
        self.settled = horizon;
        let horizon = horizon.min(self.unknown_from);
        let sweep = self.sweep.get();
        self.swept_steps = sweep.held();
        self.new_steps = 0;
        sweep.lines.extend_from_slice(&self.lines[sweep.lines.len()..]);
        for wave in self.waves.drain(..) {
            sweep.add(wave, self.generation);
        }
        self.sweep.start(move |sweep| {
            sweep.settle(horizon);
            if restarts {
                sweep.restart();
            }
        });
    }

    /// `None` if no wave ran.
    pub fn finish(mut self) -> Option<EnginePath> {
        self.settle(Cycles::MAX, false);
        let mut sweep = std::mem::take(self.sweep.get());
        let (end, charges) = sweep.conclude()?;
        let course = sweep.course.take().map(|course| Course { engine: self.number, ..course.finish(end) });
        let causes = sweep.causes.as_ref()?;
        let cycles = charges.iter().map(|charge| charge.cycles).sum();
        let clock = self.readings.into_clock().zip(self.extent.filter(|(begin, end)| begin < end));
        Some(EnginePath {
            charges,
            cycles,
            is_partial: self.misses_waves || self.unknown_from < Cycles::MAX || sweep.is_overfull,
            nanoseconds: clock.map(|(clock, (begin, end))| {
                (clock.nanoseconds(end) - clock.nanoseconds(begin)) as f64 * cycles as f64 / end.abs_diff(begin) as f64
            }),
            simds: causes.used_simds.iter().filter(|is_used| **is_used).count(),
            hides_latency: causes.latencies.hide_vector_memory(),
            vector_cycles: causes.vector_cycles,
            course,
            end,
            sweep,
        })
    }
}

impl EnginePath {
    /// Replays these scenarios, unless the trace was too long to wait for them.
    pub fn replay(&mut self, scenarios: &[Scenario]) {
        self.sweep.replay(scenarios);
    }

    /// The cycles that a scenario saves, if it was replayed or leaves the path alone.
    pub fn gain(&self, scenario: &Scenario) -> Option<Cycles> {
        if !self.charges.iter().any(|charge| scenario.scale(charge.instruction.as_deref(), charge.part) < 1.0) {
            return Some(0);
        }
        Some(self.cycles - self.sweep.replayed_time(scenario, self.end)?)
    }
}
