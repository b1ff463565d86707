//! The timelines of a dispatch's engines, as the page reads them.

use std::collections::BTreeSet;

use serde::Serialize;
use wavelens_analysis::markers::Slot;
use wavelens_analysis::path::Kind;
use wavelens_analysis::residency::Residency;
use wavelens_analysis::timeline::{Execution, Rate, Strip};
use wavelens_core::words::{counted, grouped};
use wavelens_render::text::clip;
use wavelens_sqtt::{Cycles, Pc, WaveHeader};

use super::fit::{self, Omissions};
use super::recorder::{Recording, Scope};
use crate::Error;
use crate::explain::Pipe;

/// The heights that a bin of a pipe or counter can have.
const LEVELS: f32 = 250.0;

#[derive(Serialize)]
struct PackedEngine<'a> {
    number: u32,
    lines: Vec<PackedLine>,
    waves: Vec<PackedWave>,
    exact_until: Cycles,
    grain: Cycles,
    /// Whether waves were moved because the clock started again. What does not come with the waves then has no place.
    has_restarts: bool,
    scopes: Vec<&'a Scope>,
    scope_names: &'a [String],
    legs: Vec<PackedLeg>,
    leg_grain: Cycles,
    pipes: Vec<PackedPipe>,
    counters: Vec<PackedCounter>,
    residency: Option<PackedResidency>,
}

#[derive(Serialize)]
struct PackedLine {
    #[serde(flatten)]
    pc: Pc,
    longest: Option<Execution>,
}

#[derive(Serialize)]
struct PackedLeg {
    begin: Cycles,
    end: Cycles,
    simd: u8,
    slot: u8,
    kind: Kind,
}

#[derive(Serialize)]
struct PackedPipe {
    pipe: Pipe,
    unit: &'static str,
    peak: Option<f64>,
    rate: PackedRate,
}

#[derive(Serialize)]
struct PackedCounter {
    name: String,
    rate: PackedRate,
}

#[derive(Serialize)]
struct PackedRate {
    begin: Cycles,
    step: Cycles,
    /// The amount for a cycle that one level stands for.
    level: f32,
    levels: Vec<u8>,
}

impl From<&Rate> for PackedRate {
    fn from(rate: &Rate) -> Self {
        let level = rate.means().fold(f32::MIN_POSITIVE, f32::max) / LEVELS;
        let levels = rate.means().map(|mean| (mean / level).round() as u8).collect();
        Self { begin: rate.begin(), step: rate.step(), level, levels }
    }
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
    units: Vec<PackedUnit>,
}

#[derive(Serialize)]
struct PackedUnit {
    cu: u8,
    /// In each bin, tenths of a wave.
    tenths: Vec<u32>,
}

impl PackedResidency {
    fn new(residency: &Residency, joined: usize) -> Self {
        let mut units = Vec::new();
        for (cu, means) in &residency.units {
            let tenths =
                means.chunks(joined).map(|means| (10.0 * means.iter().sum::<f32>() / joined as f32).round() as u32);
            units.push(PackedUnit { cu: *cu, tenths: tenths.collect() });
        }
        Self { begin: residency.begin, end: residency.end, step: residency.step * joined as Cycles, units }
    }
}

impl Recording {
    /// With its first `kept` waves, and the occupancy's bins joined so many at a time.
    fn packed(&self, kept: usize, joined: usize, counter_names: &[String]) -> PackedEngine<'_> {
        let strips = &self.strips;
        let has_restarts = strips.delays.len() > 1;
        let waves: Vec<PackedWave> = strips.waves.iter().take(kept).map(PackedWave::from).collect();
        let slots: BTreeSet<Slot> = waves.iter().map(|wave| wave.slot).filter(|_| !has_restarts).collect();
        let until = waves.iter().map(|wave| wave.end).max().unwrap_or(Cycles::MIN);
        let scopes = self.scopes.scopes.iter().filter(|scope| slots.contains(&scope.slot) && scope.begin <= until);
        let lines = strips.pcs.iter().zip(&strips.longest).map(|(pc, longest)| PackedLine {
            pc: *pc,
            longest: Some(*longest).filter(|longest| longest.begin < longest.end && longest.wave < kept),
        });
        let pipes = self.pipes.iter().map(|used| PackedPipe {
            pipe: used.pipe,
            unit: used.unit,
            peak: used.peak,
            rate: PackedRate::from(&used.rate),
        });
        let counters = self.counters.iter().map(|(number, rate)| PackedCounter {
            name: counter_names.get(*number).map_or_else(|| format!("counter {number}"), |name| clip(name, 100)),
            rate: PackedRate::from(rate),
        });
        PackedEngine {
            number: self.number,
            lines: lines.filter(|_| kept > 0).collect(),
            waves,
            exact_until: strips.exact_until,
            grain: strips.grain,
            has_restarts,
            scopes: scopes.collect(),
            scope_names: if kept > 0 { &self.scopes.names } else { &[] },
            legs: self.legs_until(until),
            leg_grain: self.course.grain,
            pipes: pipes.filter(|_| kept > 0).collect(),
            counters: counters.filter(|_| kept > 0 && !has_restarts).collect(),
            residency: self.residency.as_ref().map(|residency| PackedResidency::new(residency, joined)),
        }
    }

    /// The critical path, moved as its waves were.
    fn legs_until(&self, until: Cycles) -> Vec<PackedLeg> {
        let mut legs: Vec<PackedLeg> = Vec::new();
        for leg in &self.course.legs {
            let Some(delay) = self.strips.delays.get(leg.restarts) else { break };
            let begin = (leg.begin + delay).max(legs.last().map_or(Cycles::MIN, |last| last.end));
            let end = (leg.end + delay).min(until);
            if begin < end {
                legs.push(PackedLeg { begin, end, simd: leg.simd, slot: leg.slot, kind: leg.kind });
            }
        }
        legs
    }
}

/// `None` without traces.
pub fn pack(
    engines: &[Recording],
    counter_names: &[String],
    room: usize,
    left_out: &mut Omissions<'_>,
) -> Result<Option<String>, Error> {
    let Some(most) = engines.iter().map(|engine| engine.strips.waves.len()).max() else { return Ok(None) };
    let units = engines.iter().flat_map(|engine| &engine.residency).flat_map(|residency| residency.units.values());
    let joined = units.map(Vec::len).sum::<usize>().div_ceil(room / 8 + 1).max(1);
    let (packed, kept) = fit::as_many(most.max(1), room, |kept| {
        fit::packed(&engines.iter().map(|engine| engine.packed(kept, joined, counter_names)).collect::<Vec<_>>())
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
    if engines.iter().any(|engine| engine.strips.delays.len() > 1) {
        left_out.note("the timeline's markers and counters, since the clock starts again; its runs follow each other");
    }
    Ok(Some(packed))
}
