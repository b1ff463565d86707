//! The analysis that runs every analysis of waves over one trace.

use wavelens_sqtt::{Batch, Cycles, Generation, LineId, Pc, Record, Sink, Wants, Wave};

use super::barriers::{self, Meetings};
use super::horizon::Horizon;
use super::iterations::{self, Iterations};
use super::lines::{Lines, Role};
use super::occupancy::Residency;
use super::waits::{self, Replay};
use super::{Explanation, sum_by_key};
use crate::hidden::{self, Hidden, Step};
use crate::markers::{MarkerTotals, Scopes};
use crate::{Analysis, DispatchInfo, Program, TraceInfo};

/// Instructions between attempts to settle.
const STRIDE: usize = 1 << 16;
/// With more instructions than this held, a likely horizon has to do.
const MOST_HELD: usize = 1 << 22;

/// The analysis that says why a kernel waits.
pub struct Explainer {
    /// Until its trace ends.
    follower: Option<Follower>,
    engines: Vec<Observed>,
}

impl Explainer {
    /// An instance for one trace.
    pub fn new(trace: TraceInfo<'_>) -> Self {
        Self { follower: Some(Follower::new(trace)), engines: Vec::new() }
    }
}

impl Analysis for Explainer {
    type Output = Explanation;

    fn wants(&self) -> Wants {
        let markers = self.follower.as_ref().map_or(Wants::WAVES, |follower| follower.scopes.wants());
        Wants::OCCUPANCY_UNORDERED | Wants::OTHER_SIMD | markers
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        if let Some(follower) = &mut self.follower {
            follower.accept(program, batch);
        }
    }

    fn end_trace(&mut self) {
        if let Some(follower) = self.follower.take() {
            self.engines.push(follower.finish());
        }
    }

    fn merge(&mut self, other: Self) {
        self.engines.extend(other.engines);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Explanation {
        super::explain(dispatch, &self.engines)
    }
}

/// Follows one trace.
struct Follower {
    generation: Generation,
    lines: Lines,
    waits: Replay,
    iterations: Iterations,
    meetings: Meetings,
    hidden: hidden::Engine,
    residency: Residency,
    scopes: Scopes,
    horizon: Horizon,
    settled: Option<Cycles>,
    unsettled_instructions: usize,
    came_late: bool,
}

/// What the waves of one trace showed, by PC.
#[derive(Debug)]
pub struct Observed {
    pub(super) waits: Vec<waits::Link>,
    pub(super) flow: iterations::Flow,
    pub(super) barriers: barriers::Met,
    pub(super) hidden: Vec<(Pc, Hidden)>,
    pub(super) residency: Residency,
    pub(super) markers: MarkerTotals,
    pub(super) came_late: bool,
}

impl Follower {
    fn new(trace: TraceInfo<'_>) -> Self {
        let program = trace.program.clone();
        Self {
            generation: Generation::Gfx9,
            lines: Lines::default(),
            waits: Replay::default(),
            iterations: Iterations::default(),
            meetings: Meetings::default(),
            hidden: if trace.spare_threads > 0 { hidden::Engine::with_thread() } else { hidden::Engine::default() },
            residency: Residency::default(),
            scopes: Scopes::new(move |code_object| program.funcmap(code_object)),
            horizon: Horizon::default(),
            settled: None,
            unsettled_instructions: 0,
            came_late: false,
        }
    }

    /// Once the trace has ended.
    fn finish(self) -> Observed {
        let lines = &self.lines;
        let hidden = sum_by_key(self.hidden.finish().into_values().flat_map(|by_line| lines.with_pcs(by_line)));
        Observed {
            waits: self.waits.finish(lines),
            flow: self.iterations.finish(lines),
            barriers: self.meetings.finish(lines),
            hidden: hidden.into_iter().collect(),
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
            self.lines.push(pc, typed.as_deref(), self.generation);
        }
        let lines = &self.lines;
        self.waits.add(wave, lines);
        self.iterations.add(wave, lines);
        self.meetings.add(wave, lines);
        let step = |(&record, &line): (&Record, &LineId)| Step {
            record,
            line: line.0,
            is_matrix: lines.role(line) == Role::Matrix,
        };
        self.hidden.add_wave(wave.header.simd, wave.header.begin, wave.records.iter().zip(wave.lines).map(step));
        self.unsettled_instructions += wave.records.len();
    }

    /// Waves to come have the times of earlier ones, which they did not overlap.
    fn restart(&mut self) {
        self.iterations.settle(Cycles::MAX);
        self.meetings.settle(Cycles::MAX);
        self.hidden.settle(Cycles::MAX);
        self.horizon.restart();
        (self.settled, self.unsettled_instructions) = (None, 0);
    }

    fn note_time(&mut self, time: Cycles) {
        self.came_late |= Some(time) < self.settled;
    }

    fn settle(&mut self) {
        let likely = self.horizon.likely().filter(|_| self.hidden.held() > MOST_HELD);
        let Some(horizon) = self.horizon.certain(self.generation).max(likely).filter(|new| Some(*new) > self.settled)
        else {
            return;
        };
        self.iterations.settle(horizon);
        self.meetings.settle(horizon);
        self.hidden.settle(horizon);
        (self.settled, self.unsettled_instructions) = (Some(horizon), 0);
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        match batch {
            Batch::Generation(generation) => self.generation = generation,
            Batch::Wave(wave) => self.add_wave(program, wave),
            Batch::Occupancy(records) => {
                self.horizon.note_occupancy(records);
                self.residency.add(records);
            }
            Batch::OtherSimd(records) => {
                records.first().into_iter().for_each(|first| self.note_time(first.time));
                self.horizon.note_other_simd(records);
                self.hidden.add_other_simd(records);
            }
            _ => {}
        }
        if self.unsettled_instructions >= STRIDE {
            self.settle();
        }
        let _never_stops = self.scopes.accept(batch);
    }
}
