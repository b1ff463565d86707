//! Passing the waves of one trace to every part of the explanation, and telling those when time is settled.

use wavelens_sqtt::{Batch, Cycles, Generation, Pc, Sink, Wants, Wave};

use super::barriers::{BarrierTotals, Meetings};
use super::iterations::{Flow, Iterations};
use super::lines::{Lines, Role};
use super::sum_by_key;
use super::waits::{Link, Replay};
use crate::hidden::{Estimator, HiddenCycles, Step};
use crate::horizon::{Horizon, MOST_HELD, STRIDE};
use crate::markers::{MarkerTotals, Scopes};
use crate::residency::{Residency, ResidencyCounter};
use crate::{Program, TraceInfo};

/// Follows one trace.
pub struct Follower {
    lines: Lines,
    waits: Replay,
    iterations: Iterations,
    meetings: Meetings,
    hidden: Estimator,
    residency: ResidencyCounter,
    scopes: Scopes,
    horizon: Horizon,
    /// Everything before this time is accounted for.
    settled: Option<Cycles>,
    unsettled_instructions: usize,
    /// Whether a record came from before `settled`.
    came_late: bool,
}

/// What the waves of one trace showed, by PC.
#[derive(Debug)]
pub struct Observations {
    pub waits: Vec<Link>,
    pub flow: Flow,
    pub barriers: BarrierTotals,
    pub hidden: Vec<(Pc, HiddenCycles)>,
    pub residency: ResidencyCounter,
    pub by_unit: Option<Residency>,
    pub markers: MarkerTotals,
    pub came_late: bool,
}

impl Follower {
    pub fn new(trace: TraceInfo<'_>) -> Self {
        let program = trace.program.clone();
        Self {
            lines: Lines::default(),
            waits: Replay::default(),
            iterations: Iterations::default(),
            meetings: Meetings::default(),
            // The path has the first spare thread.
            hidden: if trace.spare_threads > 1 { Estimator::with_thread() } else { Estimator::default() },
            residency: ResidencyCounter::default(),
            scopes: Scopes::new(move |code_object| program.funcmap(code_object)),
            horizon: Horizon::default(),
            settled: None,
            unsettled_instructions: 0,
            came_late: false,
        }
    }

    pub fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED | Wants::OTHER_SIMD | self.scopes.wants()
    }

    /// Once the trace has ended.
    pub fn finish(mut self) -> Observations {
        let lines = &self.lines;
        let hidden = sum_by_key(self.hidden.finish().into_values().flat_map(|by_line| lines.with_pcs(by_line)));
        Observations {
            waits: self.waits.finish(lines),
            flow: self.iterations.finish(lines),
            barriers: self.meetings.finish(lines),
            hidden: hidden.into_iter().collect(),
            by_unit: self.residency.by_unit(),
            residency: self.residency,
            markers: self.scopes.finish(),
            came_late: self.came_late,
        }
    }

    fn add_wave(&mut self, program: &Program, wave: &Wave<'_>) {
        if !wave.records.is_empty() && self.horizon.is_rewound_by(wave.header) {
            self.restart();
        }
        self.horizon.note_wave(wave.header);
        let Some(first) = wave.records.first() else { return };
        self.note_time(first.time);
        for &pc in &wave.pcs[self.lines.len()..] {
            let typed = if pc == Pc::NULL { None } else { program.at(pc) };
            self.lines.push(pc, typed.as_deref());
        }
        let lines = &self.lines;
        self.waits.add(wave, lines);
        self.iterations.add(wave, lines);
        self.meetings.add(wave, lines);
        let steps = wave.records.iter().zip(wave.lines).map(|(&record, &line)| Step {
            record,
            line: line.0,
            is_matrix: lines.role(line) == Role::Matrix,
        });
        self.hidden.add_wave(wave.header.simd, wave.header.begin, steps);
        self.unsettled_instructions += wave.records.len();
    }

    /// Waves to come have the times of earlier ones, which they did not overlap.
    fn restart(&mut self) {
        self.iterations.settle(Cycles::MAX);
        self.meetings.settle(Cycles::MAX);
        self.hidden.settle(Cycles::MAX);
        self.horizon.restart();
        self.settled = None;
        self.unsettled_instructions = 0;
    }

    fn note_time(&mut self, time: Cycles) {
        self.came_late |= Some(time) < self.settled;
    }

    fn settle(&mut self, generation: Generation) {
        let likely = self.horizon.likely().filter(|_| self.hidden.held() > MOST_HELD);
        let best = self.horizon.certain(generation).max(likely);
        let Some(horizon) = best.filter(|new| Some(*new) > self.settled) else { return };
        self.iterations.settle(horizon);
        self.meetings.settle(horizon);
        self.hidden.settle(horizon);
        self.settled = Some(horizon);
        self.unsettled_instructions = 0;
    }

    pub fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        match batch {
            Batch::Wave(wave) => self.add_wave(program, wave),
            Batch::Occupancy(records) => {
                self.horizon.note_occupancy(records);
                self.residency.add(records);
            }
            Batch::OtherSimd(records) => {
                if let Some(first) = records.first() {
                    self.note_time(first.time);
                }
                self.horizon.note_other_simd(records);
                self.hidden.add_other_simd(records);
            }
            _ => {}
        }
        if self.unsettled_instructions >= STRIDE {
            self.settle(program.generation());
        }
        let _never_stops = self.scopes.accept(batch);
    }
}
