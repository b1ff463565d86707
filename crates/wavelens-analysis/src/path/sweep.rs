//! From the steps of waves to their path and its replays.

use std::sync::Arc;

use wavelens_core::side_by_side;
use wavelens_sqtt::{Cycles, Generation};

use super::account::Account;
use super::causes::Causes;
use super::course::CourseRecorder;
use super::graph::{Edge, Mark};
use super::lines::Lines;
use super::merge::Merge;
use super::replay::{LANES, Replay};
use super::scenario::{self, Charge, Scenario};
use super::steps::WaveSteps;
use super::trail::Trail;

/// The edges that are passed on together.
const PIECE: usize = 1 << 12;

/// What becomes of the edges once the trail has them.
#[derive(Debug)]
enum Replays {
    /// They are kept, while there is room for so many more, until the scenarios are chosen.
    Later {
        pieces: Vec<Vec<Edge>>,
        room: usize,
    },
    Running(Vec<Replay>),
}

impl Default for Replays {
    fn default() -> Self {
        Self::Running(Vec::new())
    }
}

/// The default replays nothing.
#[derive(Debug, Default)]
pub struct Sweep {
    pub lines: Lines,
    /// From the first wave, which tells the generation.
    pub causes: Option<Causes>,
    /// Whether more waves ran at once than a compute unit holds. The path ends there.
    pub is_overfull: bool,
    /// Set if the path is wanted leg by leg.
    pub course: Option<CourseRecorder>,
    merge: Merge,
    trail: Trail,
    replays: Replays,
    what_ifs: Arc<[Scenario]>,
}

impl Sweep {
    /// One that keeps up to `most_edges`, so that the scenarios can be chosen by the whole path.
    pub fn with_replays(what_ifs: Arc<[Scenario]>, most_edges: usize) -> Self {
        Self { replays: Replays::Later { pieces: Vec::new(), room: most_edges }, what_ifs, ..Self::default() }
    }

    /// How many steps are in memory.
    pub fn held(&self) -> usize {
        self.merge.held()
    }

    pub fn add(&mut self, wave: WaveSteps, generation: Generation) {
        if !self.is_overfull {
            self.causes.get_or_insert_with(|| Causes::new(generation));
            self.merge.add(wave);
        }
    }

    /// Adds the steps before `horizon` to the graph.
    pub fn settle(&mut self, horizon: Cycles) {
        while let Some(causes) = &mut self.causes
            && !self.is_overfull
            && self.merge.next_window(horizon)
        {
            self.is_overfull = causes.add(self.merge.events(), &self.merge, &self.lines).is_break();
            if causes.graph.edges.len() >= PIECE {
                self.pass_on();
            }
        }
    }

    /// Ends the path. Gives the mark that holds its end, and its cycles.
    pub fn conclude(&mut self) -> Option<(Mark, Vec<Charge>)> {
        let end = self.end_clock()?;
        let path = charges(self.trail.totals(end), &self.lines);
        self.merge = Merge::default();
        self.trail = Trail::default();
        Some((end, path))
    }

    /// The waves to come have a clock of their own. All earlier ones have ended.
    pub fn restart(&mut self) {
        self.end_clock();
        if let Some(causes) = &mut self.causes {
            causes.restart();
        }
    }

    /// Gives the mark that holds the end of the path so far.
    fn end_clock(&mut self) -> Option<Mark> {
        let causes = self.causes.as_mut()?;
        let end = causes.conclude();
        let time = causes.graph.time(end);
        self.pass_on();
        if let Some(course) = &mut self.course {
            course.end_clock(end, time);
        }
        Some(end)
    }

    /// Replays these scenarios, unless the trace was too long to wait for them.
    pub fn replay(&mut self, scenarios: &[Scenario]) {
        if let Replays::Later { pieces, .. } = &self.replays
            && let Some(causes) = &self.causes
        {
            let mut replays: Vec<Replay> = scenarios.chunks(LANES).map(Replay::new).collect();
            let (marks, lines) = (causes.graph.marks(), &self.lines);
            let follow_all = |replay: &mut Replay| pieces.iter().for_each(|piece| replay.follow(piece, marks, lines));
            // The sweep's own thread must not wait for the pool, whose threads may all be waiting for it.
            if rayon::current_thread_index().is_some() {
                side_by_side(&mut replays, follow_all);
            } else {
                replays.iter_mut().for_each(follow_all);
            }
            self.replays = Replays::Running(replays);
        }
    }

    /// The cycles from the beginning of the path to a mark in a scenario, if that was replayed.
    pub fn replayed_time(&self, scenario: &Scenario, mark: Mark) -> Option<Cycles> {
        let Replays::Running(replays) = &self.replays else { return None };
        let mut times = replays.iter().flat_map(|replay| replay.times_at(mark));
        times.find(|(replayed, _)| *replayed == scenario).map(|(_, time)| time)
    }

    /// Gives the new edges to the trail and the replays.
    fn pass_on(&mut self) {
        let Some(causes) = &mut self.causes else { return };
        let graph = &mut causes.graph;
        self.trail.follow(&graph.edges, graph.marks());
        if let Some(course) = &mut self.course {
            course.follow(&graph.edges, graph.marks(), &self.lines);
        }
        let mut cannot_wait = false;
        match &mut self.replays {
            Replays::Running(replays) => {
                for replay in replays {
                    replay.follow(&graph.edges, graph.marks(), &self.lines);
                }
            }
            Replays::Later { pieces, room } => {
                pieces.push(graph.edges.clone());
                *room = room.saturating_sub(graph.edges.len());
                cannot_wait = *room == 0;
            }
        }
        let latest = graph.edges.last().map(|edge| edge.to);
        graph.edges.clear();
        // The path so far has to stand for the whole.
        if let Some(latest) = latest.filter(|_| cannot_wait) {
            let so_far = charges(self.trail.totals(latest), &self.lines);
            self.replay(&scenario::worth_replaying(&[&so_far], &self.what_ifs));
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
