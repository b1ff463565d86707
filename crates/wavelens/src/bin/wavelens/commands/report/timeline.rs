//! A dispatch's waves, marker scopes and occupancy over time, as the page reads them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use serde::Serialize;
use wavelens::trace::{Code, Dispatch, Engine, Generation};
use wavelens_analysis::class;
use wavelens_analysis::markers::{Mark, Observer, Scopes, Slot};
use wavelens_analysis::timeline::{Residency, ResidencyBins, Strip, Strips};
use wavelens_sqtt::{Batch, Cycles, Sink, Wants, WaveHeader};

use super::fit::{self, LeftOut};
use crate::ui::text::{clip, counted, grouped};

/// What a piece of a wave takes in the page: 3 bytes if it is exact, and up to 20 if it is joined.
const PIECE_BYTES: usize = 12;
/// For a dispatch. More could not be drawn at every step of a zoom.
const MOST_PIECES: usize = 900_000;

/// The sink for one trace.
pub struct Recorder {
    code: Arc<Code>,
    generation: Generation,
    strips: Strips,
    residency: ResidencyBins,
    scopes: Scopes<ScopeList>,
}

impl Recorder {
    /// `room` is the whole dispatch's, which its traces share by their lengths.
    pub fn new(dispatch: &Dispatch, engine: Engine<'_>, room: usize) -> Self {
        let lengths = dispatch
            .files()
            .traces
            .iter()
            .map(|trace| (trace.engine, trace.path.metadata().map_or(0, |file| file.len())));
        let own: u64 = lengths.clone().filter(|(number, _)| *number == engine.number).map(|(_, bytes)| bytes).sum();
        // A viewer folder does not tell, and seldom has waves of more than four engines.
        let share = match lengths.map(|(_, bytes)| bytes).sum::<u64>() {
            0 => 0.25,
            all => own as f64 / all as f64,
        };
        let pieces = ((room / PIECE_BYTES).min(MOST_PIECES) as f64 * share) as usize;
        let (code, tables) = (Arc::clone(engine.code), Arc::clone(engine.code));
        let scopes =
            Scopes::observed(move |id| tables.funcmap(id), ScopeList { most: pieces / 2, ..ScopeList::default() });
        Self {
            code,
            generation: Generation::Gfx9,
            strips: Strips::new(pieces),
            residency: ResidencyBins::default(),
            scopes,
        }
    }
}

impl Sink for Recorder {
    fn wants(&self) -> Wants {
        self.scopes.wants() | Wants::OCCUPANCY_UNORDERED
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Generation(generation) => self.generation = generation,
            Batch::Occupancy(records) => self.residency.add(records),
            Batch::Wave(wave) => {
                self.strips.add(wave, |pc| Some(class::parse(&self.code.row(pc)?.text, self.generation).class));
            }
            _ => {}
        }
        self.scopes.accept(batch)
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
                self.names.extend((name == self.names.len()).then(|| clip(&marker.name, 200)));
                self.scopes.push(Scope { slot, begin: time, end: time, depth: open.len(), name });
                open.push(Some(self.scopes.len() - 1));
            }
            Mark::Exit => open.pop().flatten().into_iter().for_each(|position| self.scopes[position].end = time),
            Mark::Point(_) => {}
        }
    }
}

struct Recording {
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
        let WaveHeader { cu, simd, slot, begin, end, ended, .. } = strip.header;
        let mut pieces = Vec::new();
        for piece in &strip.pieces {
            let mask = piece.cycles.iter().rev().fold(0, |mask, cycles| mask << 1 | u32::from(*cycles > 0));
            pieces.extend([piece.line, piece.instructions, mask]);
            pieces.extend(piece.cycles.iter().filter(|cycles| **cycles > 0));
        }
        Self { slot: Slot { cu, simd, slot }, begin, end, ended, pieces }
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
        let tenths = |means: &[f32]| (10.0 * means.iter().sum::<f32>() / joined as f32).round() as u32;
        let units = residency.units.iter().map(|(cu, means)| (*cu, means.chunks(joined).map(tenths).collect()));
        Self {
            begin: residency.begin,
            end: residency.end,
            step: residency.step * joined as Cycles,
            units: units.collect(),
        }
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
pub fn pack(
    recorders: Vec<(u32, Recorder)>,
    room: usize,
    (left_out, of): (&mut LeftOut, &str),
) -> io::Result<Option<String>> {
    let finish = |(number, Recorder { strips, residency, scopes, .. })| Recording {
        number,
        strips,
        residency: residency.finish(),
        scopes: scopes.finish_observed().1,
    };
    let engines: Vec<Recording> = recorders.into_iter().map(finish).collect();
    let Some(most) = engines.iter().map(|engine| engine.strips.waves.len()).max() else { return Ok(None) };
    let units = engines.iter().flat_map(|engine| &engine.residency).flat_map(|residency| residency.units.values());
    let joined = units.map(Vec::len).sum::<usize>().div_ceil(room / 8 + 1).max(1);
    let pack = |kept| fit::packed(&engines.iter().map(|engine| engine.packed(kept, joined)).collect::<Vec<_>>());
    let (packed, kept) = fit::as_many(most, room, pack)?;

    let shown = engines.iter().map(|engine| engine.strips.waves.len().min(kept)).sum();
    let all = engines.iter().map(|engine| engine.strips.waves.len() + engine.strips.waves_left_out as usize).sum();
    left_out.note_kept(of, shown, all, "waves of the timeline, the last to end; the figures count them all");
    let coarse = engines.iter().map(|engine| engine.strips.grain).filter(|grain| *grain > 0);
    if let Some(grain) = coarse.clone().max() {
        let (engines, grain) = (counted(coarse.count(), "engine"), grouped(grain));
        left_out.note(
            of,
            format!("single instructions after the timeline's beginning, on {engines}; its steps are {grain} cycles"),
        );
    }
    if engines.iter().any(|engine| engine.scopes.is_cut) {
        left_out.note(of, "the later marker scopes of the timeline; the figures count them all");
    }
    Ok(Some(packed))
}
