//! The path of one trace.

use std::sync::Arc;

use wavelens_sqtt::{Batch, Cycles, LineId, Pc, Wave};

use super::account::Account;
use super::causes::Causes;
use super::graph::{Edge, Mark};
use super::lines::{self, Lines};
use super::merge::Merge;
use super::replay::{LANES, Replay};
use super::scenario::{self, Charge, Scenario};
use super::steps::WaveSteps;
use super::trail::Trail;
use crate::horizon::Horizon;
use crate::timeline::Readings;
use crate::{Program, TraceInfo};

/// With more steps than this held, a likely horizon has to do.
const MOST_HELD: usize = 1 << 22;
/// The edges that are passed on together.
const PIECE: usize = 1 << 12;
/// The edges of a dispatch that are kept until its path is known, so that the replay can go by the whole path.
const MOST_KEPT: usize = 3 << 20;

/// What becomes of the edges once the trail has them.
#[derive(Debug)]
enum Replays {
    /// They are kept, up to so many, until the scenarios are chosen.
    Later {
        edges: Vec<Edge>,
        most: usize,
    },
    Running(Vec<Replay>),
}

/// Follows one trace.
#[derive(Debug)]
pub struct Engine {
    lines: Lines,
    horizon: Horizon,
    merge: Merge,
    /// From the first wave, which tells the generation.
    causes: Option<Causes>,
    trail: Trail,
    replays: Replays,
    what_ifs: Arc<[Scenario]>,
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
    lines: Lines,
    end: Mark,
    marks: usize,
    replays: Replays,
}

impl Engine {
    /// Without `what_ifs`, not even an empty list, nothing is replayed.
    pub fn new(trace: TraceInfo<'_>, what_ifs: Option<Arc<[Scenario]>>) -> Self {
        let replays = match what_ifs {
            Some(_) => Replays::Later { edges: Vec::new(), most: (MOST_KEPT as f64 * trace.share) as usize },
            None => Replays::Running(Vec::new()),
        };
        Self {
            lines: Lines::new(),
            horizon: Horizon::default(),
            merge: Merge::default(),
            causes: None,
            trail: Trail::default(),
            replays,
            what_ifs: what_ifs.unwrap_or_default(),
            readings: Readings::default(),
            settled: Cycles::MIN,
            unknown_from: Cycles::MAX,
            extent: None,
            misses_waves: false,
        }
    }

    pub fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        match batch {
            Batch::Wave(wave) => self.add_wave(program, wave),
            Batch::Occupancy(records) => self.horizon.note_occupancy(records),
            _ => return self.readings.add(batch),
        }
        let generation = program.generation();
        let likely = self.horizon.likely().filter(|_| self.merge.held() > MOST_HELD);
        if self.merge.held() > PIECE
            && let Some(horizon) = self.horizon.certain_of_waves(generation).max(likely)
        {
            self.settle(horizon);
        }
    }

    fn add_wave(&mut self, program: &Program, wave: &Wave<'_>) {
        let generation = program.generation();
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
        let steps = WaveSteps::new(wave, &self.lines, generation);
        self.unknown_from = self.unknown_from.min(steps.unknown_from.unwrap_or(Cycles::MAX));
        let (begin, end) = self.extent.unwrap_or((steps.begin, steps.begin));
        self.extent = Some((begin.min(steps.begin), end.max(wave.header.end)));
        self.causes.get_or_insert_with(|| Causes::new(generation));
        self.merge.add(steps);
    }

    /// Waves to come have the times of earlier ones, as in traces that were joined end to end.
    fn restart(&mut self) {
        self.settle(Cycles::MAX);
        self.horizon.restart();
        self.settled = Cycles::MIN;
        if self.unknown_from < Cycles::MAX {
            self.unknown_from = Cycles::MIN;
        } else if let Some(causes) = &mut self.causes {
            causes.restart();
            self.extent = None;
        }
    }

    /// Adds the steps before `horizon` to the graph.
    fn settle(&mut self, horizon: Cycles) {
        self.settled = self.settled.max(horizon);
        while let Some(causes) = &mut self.causes
            && self.merge.next_window(horizon.min(self.unknown_from))
        {
            if causes.add(self.merge.events(), &self.merge, &self.lines).is_break() {
                self.unknown_from = Cycles::MIN;
            }
            if causes.graph.edges.len() >= PIECE {
                self.pass_on();
            }
        }
    }

    /// Gives the new edges to the trail and the replays.
    fn pass_on(&mut self) {
        let Some(causes) = &mut self.causes else { return };
        let graph = &mut causes.graph;
        self.trail.follow(&graph.edges, graph.marks());
        match &mut self.replays {
            Replays::Running(replays) => follow(replays, &graph.edges, graph.marks(), &self.lines),
            Replays::Later { edges, most } => {
                edges.extend_from_slice(&graph.edges);
                // The path so far has to stand for the whole.
                if let Some(latest) = graph.edges.last().filter(|_| edges.len() > *most) {
                    let so_far = charges(self.trail.totals(latest.to), &self.lines);
                    let mut replays = replays(&scenario::worth_replaying(&[&so_far], &self.what_ifs));
                    follow(&mut replays, edges, graph.marks(), &self.lines);
                    self.replays = Replays::Running(replays);
                }
            }
        }
        graph.edges.clear();
    }

    /// `None` if no wave ran.
    pub fn finish(mut self) -> Option<EnginePath> {
        self.settle(Cycles::MAX);
        let end = self.causes.as_mut()?.conclude();
        self.pass_on();
        let causes = self.causes?;
        let charges = charges(self.trail.totals(end), &self.lines);
        let cycles = charges.iter().map(|charge| charge.cycles).sum();
        let clock = self.readings.into_clock().zip(self.extent.filter(|(begin, end)| begin < end));
        Some(EnginePath {
            charges,
            cycles,
            is_partial: self.misses_waves || self.unknown_from < Cycles::MAX,
            nanoseconds: clock.map(|(clock, (begin, end))| {
                (clock.nanoseconds(end) - clock.nanoseconds(begin)) as f64 * cycles as f64 / end.abs_diff(begin) as f64
            }),
            simds: causes.used_simds.iter().filter(|is_used| **is_used).count(),
            hides_latency: causes.latencies.hide_vector_memory(),
            vector_cycles: causes.vector_cycles,
            lines: self.lines,
            end,
            marks: causes.graph.marks(),
            replays: self.replays,
        })
    }
}

impl EnginePath {
    /// Replays these scenarios, unless the trace was too long to wait for them.
    pub fn replay(&mut self, scenarios: &[Scenario]) {
        if let Replays::Later { edges, .. } = &self.replays {
            let mut replays = replays(scenarios);
            follow(&mut replays, edges, self.marks, &self.lines);
            self.replays = Replays::Running(replays);
        }
    }

    /// The cycles that a scenario saves, if it was replayed or leaves the path alone.
    pub fn gain(&self, scenario: &Scenario) -> Option<Cycles> {
        if scenario.shortening(&self.charges) == 0.0 {
            return Some(0);
        }
        let Replays::Running(replays) = &self.replays else { return None };
        let mut times = replays.iter().flat_map(|replay| replay.times_at(self.end));
        times.find(|(replayed, _)| *replayed == scenario).map(|(_, time)| self.cycles - time)
    }
}

fn replays(scenarios: &[Scenario]) -> Vec<Replay> {
    scenarios.chunks(LANES).map(Replay::new).collect()
}

fn follow(replays: &mut [Replay], edges: &[Edge], marks: usize, lines: &Lines) {
    for piece in edges.chunks(PIECE) {
        for replay in &mut *replays {
            replay.follow(piece, marks, lines);
        }
    }
}

fn charges(totals: Vec<(Account, Cycles)>, lines: &Lines) -> Vec<Charge> {
    let mut charges = Vec::new();
    for (account, cycles) in totals {
        let instruction = lines[account.line().index()].instruction.clone();
        charges.push(Charge { instruction, part: account.part(), cycles });
    }
    charges
}
