//! Changes to a kernel, as the replay knows them: some of its cycles, made shorter.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use wavelens_core::Order;
use wavelens_isa::{Class, SourceLocation, mnemonic};
use wavelens_sqtt::{Cycles, Pc};

use super::account::{Kind, Part};
use super::replay::LANES;
use crate::TypedInstruction;

/// How many of the instructions that have most of the path are replayed, at least.
pub(super) const TOP_INSTRUCTIONS: usize = 8;
/// A class's part, or a pattern, with less of the path than this is not replayed.
const LEAST_SHARE: f64 = 0.005;

/// Cycles of the path, and what they were spent on.
#[derive(Debug, Clone)]
pub(super) struct Charge {
    /// `None` for launches.
    pub instruction: Option<Arc<TypedInstruction>>,
    pub part: Part,
    pub cycles: Cycles,
}

impl Charge {
    pub fn kind(&self) -> Kind {
        Kind::of(self.instruction.as_ref().map(|typed| typed.instruction.class), self.part)
    }
}

/// Some instructions, or the cycles of a kind.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// All cycles of a kind.
    Kind(Kind),
    /// The instructions of a class, but for spills.
    Class(Class),
    /// One instruction.
    Instruction(Pc),
    /// The instructions that begin at some addresses, in any code object.
    Addresses(RangeInclusive<u64>),
    /// The instructions of a source line, and of what was inlined there. The file is the end of a path.
    Source {
        /// Such as `gemm.hip` or `src/gemm.hip`.
        file: String,
        /// Counted from 1.
        line: u32,
    },
    /// The instructions whose mnemonic begins so.
    Mnemonic(String),
    /// Loads and stores of scratch memory.
    Spills,
    /// Loads and stores of one or two bytes a lane.
    NarrowAccess,
    /// All instructions.
    Everything,
}

fn is_from(typed: &TypedInstruction, file: &str, line: u32) -> bool {
    SourceLocation::chain(&typed.source).any(|place| place.is(file, line))
}

fn has_mnemonic(typed: &TypedInstruction, start: &str) -> bool {
    mnemonic(&typed.text).starts_with(start)
}

fn is_spill(typed: &TypedInstruction) -> bool {
    typed.access.is_some_and(|access| access.is_scratch)
}

impl Target {
    /// Whether an instruction is among them.
    #[inline(always)]
    pub fn includes(&self, typed: &TypedInstruction) -> bool {
        match self {
            Self::Kind(kind) => Kind::of_class(typed.instruction.class) == *kind,
            Self::Class(class) => typed.instruction.class == *class && !is_spill(typed),
            Self::Instruction(pc) => typed.pc == *pc,
            Self::Addresses(addresses) => addresses.contains(&typed.pc.address),
            Self::Source { file, line } => is_from(typed, file, *line),
            Self::Mnemonic(start) => has_mnemonic(typed, start),
            Self::Spills => is_spill(typed),
            Self::NarrowAccess => typed.access.is_some_and(|access| access.is_narrow() && !access.is_scratch),
            Self::Everything => true,
        }
    }

    /// The code that an instruction's fetch brings is needed whatever becomes of that one.
    #[inline(always)]
    fn covers(&self, instruction: Option<&TypedInstruction>, part: Part) -> bool {
        match self {
            Self::Kind(kind) => Kind::of(instruction.map(|typed| typed.instruction.class), part) == *kind,
            _ => part != Part::Fetch && instruction.is_some_and(|typed| self.includes(typed)),
        }
    }
}

/// One thing that a [`Scenario`] shortens.
#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    /// Whose cycles.
    pub target: Target,
    /// Which of them; `None` for all.
    pub part: Option<Part>,
    /// What is left of them, from 0 to 1.
    pub scale: f32,
}

/// Changes that are made together.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scenario(pub Vec<Change>);

impl Scenario {
    /// The target costs nothing.
    pub fn free(target: Target) -> Self {
        Self(vec![Change { target, part: None, scale: 0.0 }])
    }

    /// One part of the target costs nothing.
    pub fn free_part(target: Target, part: Part) -> Self {
        Self(vec![Change { target, part: Some(part), scale: 0.0 }])
    }

    /// One part of a class costs nothing. A delay's or message's stall is time that it asks for, and so its execution.
    pub(crate) fn of_class(class: Class, part: Part) -> Self {
        if matches!(class, Class::Delay | Class::Other) && part != Part::Latency {
            let changes = [Part::Stall, Part::Execution].map(|part| Change {
                target: Target::Class(class),
                part: Some(part),
                scale: 0.0,
            });
            return Self(changes.to_vec());
        }
        Self::free_part(Target::Class(class), part)
    }

    /// What it leaves of some cycles. Of several changes to them, the greatest counts.
    #[inline(always)]
    pub(super) fn scale(&self, instruction: Option<&TypedInstruction>, part: Part) -> f32 {
        let mut scale = 1.0;
        for change in &self.0 {
            if change.part.is_none_or(|only| only == part) && change.target.covers(instruction, part) {
                scale = change.scale.min(scale);
            }
        }
        scale
    }

    /// The cycles that it takes off a path. No more can be gained, and less is where another chain takes over.
    pub(super) fn shortening(&self, path: &[Charge]) -> f64 {
        let mut cycles = 0.0;
        for charge in path {
            let scale = self.scale(charge.instruction.as_deref(), charge.part);
            if scale < 1.0 {
                cycles += f64::from(1.0 - scale) * charge.cycles as f64;
            }
        }
        cycles
    }
}

/// The instructions on some paths, the one with most cycles first. Their fetch is left out.
pub(super) fn by_instruction<'a>(paths: &[&'a [Charge]]) -> Vec<(&'a TypedInstruction, Cycles)> {
    let mut sums = BTreeMap::<Pc, (&TypedInstruction, Cycles)>::new();
    for charge in paths.iter().copied().flatten().filter(|charge| charge.part != Part::Fetch) {
        if let Some(typed) = &charge.instruction {
            sums.entry(typed.pc).or_insert((typed, 0)).1 += charge.cycles;
        }
    }
    let mut instructions: Vec<_> = sums.into_values().collect();
    instructions.greatest_first(|(_, cycles)| *cycles);
    instructions
}

/// The scenarios that the findings on these paths will need, and the user's own.
pub(super) fn worth_replaying(paths: &[&[Charge]], what_ifs: &[Scenario]) -> Vec<Scenario> {
    let mut candidates = vec![
        Scenario::free(Target::Spills),
        Scenario::free(Target::NarrowAccess),
        Scenario::free_part(Target::Everything, Part::Latency),
        Scenario::free_part(Target::Everything, Part::Idle),
    ];
    let mut seen = Vec::new();
    for charge in paths.iter().copied().flatten() {
        if let Some(typed) = &charge.instruction
            && matches!(charge.part, Part::Latency | Part::Stall | Part::Execution)
            && !seen.contains(&(typed.instruction.class, charge.part))
        {
            seen.push((typed.instruction.class, charge.part));
            let scenario = Scenario::of_class(typed.instruction.class, charge.part);
            if !candidates.contains(&scenario) {
                candidates.push(scenario);
            }
        }
    }
    let cycles: Cycles = paths.iter().copied().flatten().map(|charge| charge.cycles).sum();
    candidates.retain(|scenario| {
        paths.iter().map(|path| scenario.shortening(path)).sum::<f64>() >= LEAST_SHARE * cycles as f64
    });

    let mut scenarios = what_ifs.to_vec();
    scenarios.extend(Kind::ALL.map(|kind| Scenario::free(Target::Kind(kind))));
    scenarios.extend(candidates);
    // Lanes that would stay empty cost nothing.
    let room = (scenarios.len() + TOP_INSTRUCTIONS).next_multiple_of(LANES) - scenarios.len();
    for (typed, _) in by_instruction(paths).into_iter().take(room) {
        scenarios.push(Scenario::free(Target::Instruction(typed.pc)));
    }
    scenarios
}
