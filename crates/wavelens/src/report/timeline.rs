//! A dispatch's waves, marker scopes and occupancy over time, as the page reads them.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use wavelens_analysis::markers::{Mark, Observer, Scopes, Slot};
use wavelens_analysis::residency::Residency;
use wavelens_analysis::timeline::{Strip, Strips};
use wavelens_analysis::{Analysis, DispatchInfo, Program, TraceInfo};
use wavelens_core::words::{counted, grouped};
use wavelens_render::text::clip;
use wavelens_sqtt::{Batch, Cycles, Sink, Wants, WaveHeader};

use super::fit::{self, Omissions};
use crate::Error;

/// What a piece of a wave takes in the page: 3 bytes if it is exact, and up to 20 if it is joined.
const PIECE_BYTES: usize = 12;
/// For a dispatch. More could not be drawn at every step of a zoom.
const MOST_PIECES: usize = 900_000;

/// The analysis that records the timeline.
pub struct Recorder {
    /// Until its trace ends.
    follower: Option<Follower>,
    recordings: Vec<Recording>,
}

struct Follower {
    engine: u32,
    strips: Strips,
    scopes: Scopes<ScopeList>,
}

impl Recorder {
    /// `room` is the whole dispatch's, which its traces share by their lengths.
    pub fn new(trace: TraceInfo<'_>, room: usize) -> Self {
        let pieces = ((room / PIECE_BYTES).min(MOST_PIECES) as f64 * trace.share) as usize;
        let program = trace.program.clone();
        let list = ScopeList { most: pieces / 2, ..ScopeList::default() };
        let follower = Follower {
            engine: trace.engine,
            strips: Strips::new(pieces),
            scopes: Scopes::observed(move |code_object| program.funcmap(code_object), list),
        };
        Self { follower: Some(follower), recordings: Vec::new() }
    }
}

impl Analysis for Recorder {
    type Output = Vec<Recording>;

    fn wants(&self) -> Wants {
        self.follower.as_ref().map_or(Wants::WAVES, |follower| follower.scopes.wants())
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        let Some(follower) = &mut self.follower else { return };
        if let Batch::Wave(wave) = batch {
            follower.strips.add(wave, |pc| Some(program.at(pc)?.group.class));
        }
        let _never_stops = follower.scopes.accept(batch);
    }

    fn end_trace(&mut self) {
        if let Some(Follower { engine, strips, scopes }) = self.follower.take() {
            let scopes = scopes.finish_observed().1;
            self.recordings.push(Recording { number: engine, strips, residency: None, scopes });
        }
    }

    fn merge(&mut self, other: Self) {
        self.recordings.extend(other.recordings);
    }

    fn finish(self, _: &DispatchInfo<'_>) -> Vec<Recording> {
        self.recordings
    }
}

#[derive(Debug, Serialize)]
struct Scope {
    #[serde(flatten)]
    slot: Slot,
    begin: Cycles,
    end: Cycles,
    depth: usize,
    name: usize,
}

/// The first scopes of a trace.
#[derive(Debug, Default)]
struct ScopeList {
    most: usize,
    scopes: Vec<Scope>,
    is_cut: bool,
    /// For each open scope, its position if it is kept.
    open: BTreeMap<Slot, Vec<Option<usize>>>,
    names: Vec<String>,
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

/// The timeline of one engine.
pub struct Recording {
    number: u32,
    strips: Strips,
    residency: Option<Residency>,
    scopes: ScopeList,
}

#[derive(Serialize)]
struct PackedEngine<'a> {
    number: u32,
    lines: Vec<[u64; 2]>,
    waves: Vec<PackedWave>,
    exact_until: Cycles,
    grain: Cycles,
    scopes: Vec<&'a Scope>,
    scope_names: &'a [String],
    residency: Option<PackedResidency>,
}

#[derive(Serialize)]
struct PackedWave {
    #[serde(flatten)]
    slot: Slot,
    begin: Cycles,
    end: Cycles,
    ended: bool,
    /// For each piece its line, its instructions, a bit for each activity with cycles, and those cycles.
    pieces: Vec<u32>,
}

impl From<&Strip> for PackedWave {
    fn from(strip: &Strip) -> Self {
        let WaveHeader { begin, end, ended, .. } = strip.header;
        let mut pieces = Vec::new();
        for piece in &strip.pieces {
            let mask = piece.cycles.iter().rev().fold(0, |mask, cycles| mask << 1 | u32::from(*cycles > 0));
            pieces.extend([piece.line, piece.instructions, mask]);
            pieces.extend(piece.cycles.iter().filter(|cycles| **cycles > 0));
        }
        Self { slot: Slot::from(&strip.header), begin, end, ended, pieces }
    }
}

#[derive(Serialize)]
struct PackedResidency {
    begin: Cycles,
    end: Cycles,
    step: Cycles,
    /// By compute unit, tenths of a wave.
    units: Vec<(u8, Vec<u32>)>,
}

impl PackedResidency {
    fn new(residency: &Residency, joined: usize) -> Self {
        let mut units = Vec::new();
        for (cu, means) in &residency.units {
            let tenths =
                means.chunks(joined).map(|means| (10.0 * means.iter().sum::<f32>() / joined as f32).round() as u32);
            units.push((*cu, tenths.collect()));
        }
        Self { begin: residency.begin, end: residency.end, step: residency.step * joined as Cycles, units }
    }
}

/// Gives each recording the occupancy that the explanation measured in the same trace.
pub fn add_residency(recordings: &mut [Recording], by_trace: Vec<Option<Residency>>) {
    for (recording, residency) in recordings.iter_mut().zip(by_trace) {
        recording.residency = residency;
    }
}

impl Recording {
    /// With its first `kept` waves, and the occupancy's bins joined so many at a time.
    fn packed(&self, kept: usize, joined: usize) -> PackedEngine<'_> {
        let waves: Vec<PackedWave> = self.strips.waves.iter().take(kept).map(PackedWave::from).collect();
        let slots: BTreeSet<Slot> = waves.iter().map(|wave| wave.slot).collect();
        let until = waves.iter().map(|wave| wave.end).max().unwrap_or_default();
        let scopes = self.scopes.scopes.iter().filter(|scope| slots.contains(&scope.slot) && scope.begin <= until);
        PackedEngine {
            number: self.number,
            lines: self.strips.pcs.iter().filter(|_| kept > 0).map(|pc| [pc.code_object, pc.address]).collect(),
            waves,
            exact_until: self.strips.exact_until,
            grain: self.strips.grain,
            scopes: scopes.collect(),
            scope_names: if kept > 0 { &self.scopes.names } else { &[] },
            residency: self.residency.as_ref().map(|residency| PackedResidency::new(residency, joined)),
        }
    }
}

/// `None` without traces.
pub fn pack(engines: &[Recording], room: usize, left_out: &mut Omissions<'_>) -> Result<Option<String>, Error> {
    let Some(most) = engines.iter().map(|engine| engine.strips.waves.len()).max() else { return Ok(None) };
    let units = engines.iter().flat_map(|engine| &engine.residency).flat_map(|residency| residency.units.values());
    let joined = units.map(Vec::len).sum::<usize>().div_ceil(room / 8 + 1).max(1);
    let (packed, kept) = fit::as_many(most, room, |kept| {
        fit::packed(&engines.iter().map(|engine| engine.packed(kept, joined)).collect::<Vec<_>>())
    })?;
    let shown = engines.iter().map(|engine| engine.strips.waves.len().min(kept)).sum();
    let all = engines.iter().map(|engine| engine.strips.waves.len() + engine.strips.waves_left_out as usize).sum();
    left_out.note_kept(shown, all, "waves of the timeline, the last to end; the figures count them all");
    let coarse = engines.iter().map(|engine| engine.strips.grain).filter(|grain| *grain > 0);
    if let Some(grain) = coarse.clone().max() {
        let engines = counted(coarse.count(), "engine");
        let steps = format!("its steps are {} cycles", grouped(grain));
        left_out.note(&format!("single instructions after the timeline's beginning, on {engines}; {steps}"));
    }
    if engines.iter().any(|engine| engine.scopes.is_cut) {
        left_out.note("the later marker scopes of the timeline; the figures count them all");
    }
    Ok(Some(packed))
}
