//! The sink that runs every analysis of waves over one trace.

use std::ops::ControlFlow;

use wavelens_sqtt::{Batch, Cycles, Generation, LineId, Pc, Record, Sink, Wants, Wave};

use super::barriers::{self, Meetings};
use super::horizon::Horizon;
use super::iterations::{self, Iterations};
use super::lines::{Lines, Role};
use super::occupancy::Residency;
use super::sum_by_key;
use super::waits::{self, Replay};
use crate::hidden::{self, Hidden, Step};
use crate::markers::{MarkerTotals, Scopes};

/// Instructions between attempts to settle.
const STRIDE: usize = 1 << 16;
/// With more instructions than this held, a likely horizon has to do.
const MOST_HELD: usize = 1 << 22;

/// Gives an instruction's text, and the name of its processor where that is known.
type Describe<'a> = Box<dyn FnMut(Pc) -> (String, Option<&'a str>) + Send + 'a>;

/// Follows one trace.
pub struct Explainer<'a> {
    describe: Describe<'a>,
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

impl<'a> Explainer<'a> {
    /// `describe` gives an instruction's text and, where it is known, the name of its processor. With more than one
    /// of `threads`, hidden latency takes one of its own.
    pub fn new(
        describe: impl FnMut(Pc) -> (String, Option<&'a str>) + Send + 'a,
        scopes: Scopes,
        threads: usize,
    ) -> Self {
        let (lines, waits, iterations, meetings, residency, horizon) = Default::default();
        Self {
            describe: Box::new(describe),
            generation: Generation::Gfx9,
            lines,
            waits,
            iterations,
            meetings,
            hidden: if threads > 1 { hidden::Engine::with_thread() } else { hidden::Engine::default() },
            residency,
            scopes,
            horizon,
            settled: None,
            unsettled_instructions: 0,
            came_late: false,
        }
    }

    /// Once the trace has ended.
    pub fn finish(self) -> Observed {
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

    fn add_wave(&mut self, wave: &Wave<'_>) {
        if !wave.records.is_empty() && self.horizon.is_rewound_by(wave.header) {
            self.restart();
        }
        self.horizon.note_wave(wave.header);
        let Some(first) = wave.records.first() else { return };
        self.note_time(first.time);
        for &pc in &wave.pcs[self.lines.len()..] {
            let (text, processor) = if pc == Pc::NULL { Default::default() } else { (self.describe)(pc) };
            self.lines.push(pc, &text, self.generation, processor);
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
}

impl Sink for Explainer<'_> {
    fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED | Wants::OTHER_SIMD | self.scopes.wants()
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Generation(generation) => self.generation = generation,
            Batch::Wave(wave) => self.add_wave(wave),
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
        self.scopes.accept(batch)
    }
}
