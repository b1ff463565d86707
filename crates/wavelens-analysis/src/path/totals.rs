//! The paths of a dispatch's engines, added up.

use std::collections::BTreeMap;
use std::fmt;

use wavelens_core::{DiagnosticKind, Impact, Order, Trust, side_by_side};
use wavelens_isa::SourceLocation;
use wavelens_sqtt::{Cycles, Generation, Pc};

use super::engine::EnginePath;
use super::scenario::{self, Charge};
use super::{
    CriticalPath, Gain, InstructionOnPath, Kind, KindOnPath, Part, Parts, PathShare, Scenario, SourceOnPath, Target,
    WhatIf, WhatIfEstimate,
};
use crate::explain::Place;
use crate::residency::SIMDS_PER_UNIT;
use crate::{DispatchInfo, TypedInstruction};

const ONE_SIMD: &str = "Only one SIMD is traced, so the other waves at a barrier and the other users of the memory and \
                        LDS queues are unseen. The path ends at such a barrier or stall, and counts it as the cause.";
const SOME_SIMDS: &str = "The traced waves ran on only some SIMDs. If others ran waves that were not traced, the path \
                          ends at a barrier or stall that those caused.";
const HIDDEN_LATENCY: &str = "Waits for vector memory seldom stalled, so the trace does not show its latency. A faster \
                              kernel may come to wait for it, and gain less than estimated.";

/// Why a dispatch has no critical path. It displays as a sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoPath {
    /// There are only counts.
    NoTrace,
    /// The hardware dropped data, so a gap could be anything.
    DataLost,
    /// No wave did any of the kernel's work, or too little of what they did is known.
    NoWork,
}

impl fmt::Display for NoPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoTrace => {
                "A critical path needs the time of every instruction, which the trace (*.att) or a viewer folder has."
            }
            Self::DataLost => "There is no critical path, since a gap in a trace that lost data could be anything.",
            Self::NoWork => "There is no critical path, since the trace does not show the kernel at work.",
        })
    }
}

/// The critical paths of a dispatch's engines, with the gains of the scenarios that were replayed.
#[derive(Debug)]
pub struct PathTotals {
    engines: Vec<EnginePath>,
    what_ifs: Vec<WhatIf>,
    cycles: Cycles,
    is_partial: bool,
    generation: Generation,
}

impl PathTotals {
    pub(super) fn new(
        mut engines: Vec<EnginePath>,
        what_ifs: Option<Vec<WhatIf>>,
        dispatch: &DispatchInfo<'_>,
    ) -> Result<Self, NoPath> {
        let diagnostics = dispatch.diagnostics;
        if diagnostics.iter().any(|diagnostic| diagnostic.kind == DiagnosticKind::DataLost) {
            return Err(NoPath::DataLost);
        }
        let is_partial = engines.iter().any(|engine| engine.is_partial)
            || diagnostics.iter().any(|diagnostic| diagnostic.impact == Impact::Damaged);
        engines.retain(|engine| engine.charges.iter().any(|charge| charge.instruction.is_some()));
        if engines.is_empty() || diagnostics.iter().any(|diagnostic| diagnostic.impact.trust() == Trust::Empty) {
            return Err(NoPath::NoWork);
        }
        if let Some(what_ifs) = &what_ifs {
            let own: Vec<Scenario> = what_ifs.iter().map(|what_if| what_if.scenario.clone()).collect();
            let scenarios = scenario::worth_replaying(&paths(&engines), &own);
            side_by_side(&mut engines, |engine| engine.replay(&scenarios));
        }
        Ok(Self {
            cycles: engines.iter().map(|engine| engine.cycles).sum(),
            engines,
            what_ifs: what_ifs.unwrap_or_default(),
            is_partial,
            generation: dispatch.program.generation(),
        })
    }

    /// The sum of the engines' paths.
    pub fn cycles(&self) -> Cycles {
        self.cycles
    }

    /// How many engines have a path.
    pub fn engines(&self) -> usize {
        self.engines.len()
    }

    /// Whether it leaves out some of what the traced waves did.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// The cycles that the SIMDs with traced waves had, and those of them in which the vector unit had an instruction.
    pub(crate) fn simd_and_vector_cycles(&self) -> (Cycles, Cycles) {
        let all = self.engines.iter().map(|engine| engine.cycles * engine.simds as Cycles).sum();
        (all, self.engines.iter().map(|engine| engine.vector_cycles).sum())
    }

    /// The cycles of a kind.
    pub fn parts_of(&self, kind: Kind) -> Parts {
        let mut parts = Parts::default();
        for charge in self.charges().filter(|charge| charge.kind() == kind) {
            parts.add(charge.part, charge.cycles);
        }
        parts
    }

    /// The cycles that a scenario takes off the path.
    pub fn share_of(&self, scenario: &Scenario) -> PathShare {
        self.share(self.engines.iter().map(|engine| scenario.shortening(&engine.charges)).sum::<f64>().round() as Cycles)
    }

    /// The instructions that a scenario takes cycles off, the one with most first.
    pub(crate) fn sites_of(&self, scenario: &Scenario) -> Vec<(Place, Cycles)> {
        let mut sums = BTreeMap::<Pc, (&TypedInstruction, Cycles)>::new();
        for charge in self.charges() {
            if let Some(typed) = charge.instruction.as_deref()
                && scenario.scale(Some(typed), charge.part) < 1.0
            {
                sums.entry(typed.pc).or_insert((typed, 0)).1 += charge.cycles;
            }
        }
        let mut sites: Vec<_> = sums.into_values().map(|(typed, cycles)| (Place::from(typed), cycles)).collect();
        sites.greatest_first(|(_, cycles)| *cycles);
        sites
    }

    /// What a scenario would save, if it was replayed.
    pub fn gain(&self, scenario: &Scenario) -> Gain {
        let cycles = self.replayed_gain(scenario);
        // Only rounding, in a trace with gaps of many millions of cycles, can take it out of these bounds.
        cycles.map_or(Gain::default(), |cycles| self.gain_of(cycles.clamp(0, self.share_of(scenario).cycles)))
    }

    /// What a scenario would save. For one that was too small to replay, all that it takes off the path.
    pub(crate) fn gain_at_most(&self, scenario: &Scenario) -> Gain {
        self.gain_of(self.gain(scenario).cycles.unwrap_or_else(|| self.share_of(scenario).cycles))
    }

    /// How much is gained of each cycle that a scenario takes off the path, from 0 to 1.
    pub(crate) fn yield_of(&self, scenario: &Scenario) -> f64 {
        self.gain_at_most(scenario).cycles.unwrap_or(0) as f64 / self.share_of(scenario).cycles.max(1) as f64
    }

    pub(super) fn replayed_gain(&self, scenario: &Scenario) -> Option<Cycles> {
        self.engines.iter().map(|engine| engine.gain(scenario)).sum()
    }

    /// So many cycles as a gain.
    pub(crate) fn gain_of(&self, cycles: Cycles) -> Gain {
        let share = self.share(cycles).share;
        Gain { share: Some(share), cycles: Some(cycles), microseconds: self.microseconds().map(|all| all * share) }
    }

    pub(crate) fn share(&self, cycles: Cycles) -> PathShare {
        PathShare { cycles, share: cycles as f64 / self.cycles as f64 }
    }

    /// The result.
    pub fn describe(&self, dispatch: &DispatchInfo<'_>) -> CriticalPath {
        let instructions = self.instructions();
        CriticalPath {
            cycles: self.cycles,
            engines: self.engines.len(),
            microseconds: self.microseconds(),
            partial: self.is_partial,
            blind_spots: self.blind_spots(),
            kinds: self.kinds(),
            source_lines: self.source_lines(&instructions),
            instructions,
            what_if: self.what_ifs.iter().map(|what_if| self.estimate(what_if, dispatch)).collect(),
            courses: self.engines.iter().filter_map(|engine| engine.course.clone()).collect(),
        }
    }

    fn charges(&self) -> impl Iterator<Item = &Charge> {
        self.engines.iter().flat_map(|engine| &engine.charges)
    }

    fn microseconds(&self) -> Option<f64> {
        let nanoseconds: f64 = self.engines.iter().map(|engine| engine.nanoseconds).sum::<Option<f64>>()?;
        Some(nanoseconds / self.engines.len() as f64 / 1000.0)
    }

    fn blind_spots(&self) -> Vec<&'static str> {
        let mut spots = Vec::new();
        // With all of a workgroup in view, waves leave a barrier a few cycles after the last arrival.
        let has_unexplained_barriers = self.share(self.parts_of(Kind::Barrier).total()).share >= 0.05;
        if self.generation != Generation::Gfx9 {
            spots.push(ONE_SIMD);
        } else if has_unexplained_barriers && self.engines.iter().any(|engine| engine.simds < SIMDS_PER_UNIT) {
            spots.push(SOME_SIMDS);
        }
        if self.engines.iter().any(|engine| engine.hides_latency) {
            spots.push(HIDDEN_LATENCY);
        }
        spots
    }

    fn kinds(&self) -> Vec<KindOnPath> {
        let mut kinds = Vec::new();
        for kind in Kind::ALL {
            let parts = self.parts_of(kind);
            let gain = self.gain(&Scenario::free(Target::Kind(kind)));
            kinds.push(KindOnPath { kind, on_path: self.share(parts.total()), parts, gain });
        }
        kinds.greatest_first(|kind| kind.on_path.cycles);
        kinds
    }

    fn instructions(&self) -> Vec<InstructionOnPath> {
        let mut parts = BTreeMap::<Pc, Parts>::new();
        for charge in self.charges().filter(|charge| charge.part != Part::Fetch) {
            if let Some(typed) = &charge.instruction {
                parts.entry(typed.pc).or_default().add(charge.part, charge.cycles);
            }
        }
        let mut instructions = Vec::new();
        for (rank, (typed, cycles)) in scenario::by_instruction(&paths(&self.engines)).into_iter().enumerate() {
            let is_replayed = rank < scenario::TOP_INSTRUCTIONS;
            instructions.push(InstructionOnPath {
                place: Place::from(typed),
                kind: Kind::of_class(typed.instruction.class),
                on_path: self.share(cycles),
                parts: parts[&typed.pc],
                gain: if is_replayed {
                    self.gain(&Scenario::free(Target::Instruction(typed.pc)))
                } else {
                    Gain::default()
                },
            });
        }
        instructions
    }

    fn source_lines(&self, instructions: &[InstructionOnPath]) -> Vec<SourceOnPath> {
        let mut sums = BTreeMap::<&str, Cycles>::new();
        for instruction in instructions {
            *sums.entry(&instruction.place.source).or_default() += instruction.on_path.cycles;
        }
        let mut lines = Vec::new();
        for (source, cycles) in sums {
            let mut chain = SourceLocation::chain(source).map(|location| location.text().to_owned());
            let line = chain.next().unwrap_or_default();
            lines.push(SourceOnPath { line, callers: chain.collect(), on_path: self.share(cycles) });
        }
        lines.greatest_first(|line| line.on_path.cycles);
        lines
    }

    fn estimate(&self, what_if: &WhatIf, dispatch: &DispatchInfo<'_>) -> WhatIfEstimate {
        let executed = dispatch.listing.instructions().filter(|row| row.counts.hits > 0);
        let executed: Vec<_> = executed.filter_map(|row| dispatch.program.at(row.pc)).collect();
        let changes = &what_if.scenario.0;
        let mut idle_targets = Vec::new();
        for (change, written) in changes.iter().zip(&what_if.targets) {
            if !matches!(change.target, Target::Kind(_)) && !executed.iter().any(|typed| change.target.includes(typed))
            {
                idle_targets.push(written.clone());
            }
        }
        let changed = executed.iter().filter(|typed| changes.iter().any(|change| change.target.includes(typed)));
        WhatIfEstimate {
            scenario: what_if.to_string(),
            instructions: changed.count(),
            idle_targets,
            on_path: self.share_of(&what_if.scenario),
            gain: self.gain(&what_if.scenario),
        }
    }
}

fn paths(engines: &[EnginePath]) -> Vec<&[Charge]> {
    engines.iter().map(|engine| engine.charges.as_slice()).collect()
}
