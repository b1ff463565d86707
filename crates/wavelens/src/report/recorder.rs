//! Recording what each engine did over time: its waves, their marker scopes, its pipes and its counters.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_analysis::markers::{Mark, Observer, Scopes, Slot};
use wavelens_analysis::path::Course;
use wavelens_analysis::residency::Residency;
use wavelens_analysis::timeline::{PipeUse, Pipes, Rate, Strips, counter_rates};
use wavelens_analysis::{Analysis, DispatchInfo, Program, TraceInfo};
use wavelens_render::text::clip;
use wavelens_sqtt::{Batch, Cycles, Sink, Wants};

use crate::explain::Explanation;

/// What a piece of a wave takes in the page: 3 bytes if it is exact, and up to 20 if it is joined.
const PIECE_BYTES: usize = 12;
/// For a dispatch. More would keep the page from opening at once.
const MOST_PIECES: usize = 900_000;
/// A pipe or counter gets a bin for so many pieces.
const PIECES_PER_BIN: usize = 16;

/// How many pieces of waves a trace may have. `room` is the whole dispatch's, which its traces share by their lengths.
pub fn pieces_for(trace: TraceInfo<'_>, room: usize) -> usize {
    ((room / PIECE_BYTES).min(MOST_PIECES) as f64 * trace.share) as usize
}

/// The timeline of one engine.
pub struct Recording {
    pub number: u32,
    pub strips: Strips,
    pub scopes: ScopeList,
    pub pipes: Vec<PipeUse>,
    /// By the counter's number.
    pub counters: BTreeMap<usize, Rate>,
    pub residency: Option<Residency>,
    pub course: Course,
}

/// Moves what the explanation found of each engine over time to its recording.
pub fn complete(recordings: &mut [Recording], explanation: &mut Explanation) {
    for (recording, residency) in recordings.iter_mut().zip(std::mem::take(&mut explanation.occupancy.by_trace)) {
        recording.residency = residency;
    }
    for course in explanation.critical_path.iter_mut().flat_map(|path| std::mem::take(&mut path.courses)) {
        if let Some(recording) = recordings.iter_mut().find(|recording| recording.number == course.engine) {
            recording.course = course;
        }
    }
}

/// The analysis that records the timelines.
pub struct Recorder {
    followers: Vec<Follower>,
    has_trace: bool,
}

struct Follower {
    engine: u32,
    strips: Strips,
    scopes: Scopes<ScopeList>,
    pipes: Pipes,
    counters: BTreeMap<usize, Rate>,
    most_bins: usize,
}

impl Recorder {
    pub fn new(trace: TraceInfo<'_>, pieces: usize) -> Self {
        let program = trace.program.clone();
        let list = ScopeList { most: pieces / 2, ..ScopeList::default() };
        let most_bins = (pieces / PIECES_PER_BIN).max(256);
        let follower = Follower {
            engine: trace.engine,
            strips: Strips::new(pieces),
            scopes: Scopes::observed(move |code_object| program.funcmap(code_object), list),
            pipes: Pipes::new(most_bins),
            counters: BTreeMap::new(),
            most_bins,
        };
        Self { followers: vec![follower], has_trace: false }
    }
}

impl Analysis for Recorder {
    type Output = Vec<Recording>;

    fn wants(&self) -> Wants {
        self.followers[0].scopes.wants() | Wants::COUNTERS
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        let follower = &mut self.followers[0];
        match batch {
            Batch::Wave(wave) => {
                if let Some(delay) = follower.strips.add(wave, |pc| Some(program.at(pc)?.group.class)) {
                    follower.pipes.add(program, wave, delay);
                }
            }
            // A trace's samples come all at once.
            Batch::Counters(samples) => follower.counters = counter_rates(samples, follower.most_bins),
            _ => {}
        }
        let _never_stops = follower.scopes.accept(batch);
    }

    fn end_trace(&mut self) {
        self.has_trace = true;
    }

    fn merge(&mut self, other: Self) {
        self.followers.extend(other.followers);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Vec<Recording> {
        let followers = self.followers.into_iter().filter(|_| self.has_trace);
        let recordings = followers.map(|follower| Recording {
            number: follower.engine,
            strips: follower.strips,
            scopes: follower.scopes.finish_observed().1,
            pipes: follower.pipes.finish(dispatch),
            counters: follower.counters,
            residency: None,
            course: Course::default(),
        });
        recordings.collect()
    }
}

#[derive(Debug, Serialize)]
pub struct Scope {
    #[serde(flatten)]
    pub slot: Slot,
    pub begin: Cycles,
    end: Cycles,
    depth: usize,
    name: usize,
}

/// The first scopes of a trace.
#[derive(Debug, Default)]
pub struct ScopeList {
    most: usize,
    pub scopes: Vec<Scope>,
    pub is_cut: bool,
    /// For each open scope, its position if it is kept.
    open: BTreeMap<Slot, Vec<Option<usize>>>,
    pub names: Vec<String>,
    name_positions: BTreeMap<(u64, u32), usize>,
}

impl Observer for ScopeList {
    fn mark(&mut self, slot: Slot, time: Cycles, mark: Mark<'_>) {
        let open = self.open.entry(slot).or_default();
        match mark {
            Mark::Enter(_) if self.scopes.len() >= self.most => {
                self.is_cut = true;
                open.push(None);
            }
            Mark::Enter(marker) => {
                let name = *self.name_positions.entry((marker.code_object, marker.id)).or_insert(self.names.len());
                if name == self.names.len() {
                    self.names.push(clip(&marker.name, 200));
                }
                self.scopes.push(Scope { slot, begin: time, end: time, depth: open.len(), name });
                open.push(Some(self.scopes.len() - 1));
            }
            Mark::Exit => {
                if let Some(Some(position)) = open.pop() {
                    self.scopes[position].end = time;
                }
            }
            Mark::Point(_) => {}
        }
    }
}
