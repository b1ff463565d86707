//! The way that most waves took through the code, for looking before and after an instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wavelens_isa::Class;
use wavelens_sqtt::Pc;

use super::{Explanation, InstructionCost, position};
use crate::{Program, TypedInstruction};

/// No advice looks further than this.
const FURTHEST: usize = 512;
/// A forward branch that goes one way this often is followed that way.
const NEARLY_ALWAYS: f64 = 0.9;

/// An instruction on a [`Route`].
#[derive(Debug, Clone)]
pub struct Stop<'a> {
    pub cost: &'a InstructionCost,
    pub typed: Arc<TypedInstruction>,
}

impl Stop<'_> {
    pub fn address(&self) -> u64 {
        self.typed.pc.address
    }

    /// The mean cycles for which it holds a wave. Those of a wait are no work, and count as none.
    pub fn work(&self) -> f64 {
        let cycles = self.cost.cycles;
        if matches!(self.typed.instruction.class, Class::Wait | Class::Barrier) {
            return 0.0;
        }
        cycles.cost as f64 / cycles.hits.max(1) as f64
    }
}

pub struct Route<'a> {
    explanation: &'a Explanation,
    program: &'a Program,
    /// The positions that some taken branch leads to.
    targets: BTreeSet<usize>,
    /// How often each conditional branch was taken, from 0 to 1. Only a trace tells.
    taken_shares: BTreeMap<Pc, f64>,
}

impl<'a> Route<'a> {
    pub fn new(explanation: &'a Explanation, program: &'a Program) -> Self {
        let mut taken_shares = BTreeMap::new();
        for branch in &explanation.branches {
            taken_shares.insert(branch.place.pc, branch.taken as f64 / branch.executions.max(1) as f64);
        }
        let mut route = Self { explanation, program, targets: BTreeSet::new(), taken_shares };
        route.targets =
            (0..explanation.instructions.len()).filter_map(|at| route.jump(at)).map(|jump| jump.to).collect();
        route
    }

    pub fn stop(&self, pc: Pc) -> Option<Stop<'a>> {
        self.stop_at(position(&self.explanation.instructions, pc)?)
    }

    /// What follows `pc`, until the waves part ways.
    pub fn after(&self, pc: Pc) -> impl Iterator<Item = Stop<'a>> {
        let start = position(&self.explanation.instructions, pc);
        std::iter::successors(start, |at| self.next(*at)).skip(1).take(FURTHEST).map_while(|at| self.stop_at(at))
    }

    /// What comes before `pc`, the nearest first. At a loop's head it goes on with the iteration before.
    pub fn before(&self, pc: Pc) -> impl Iterator<Item = Stop<'a>> {
        let start = position(&self.explanation.instructions, pc);
        std::iter::successors(start, |at| self.previous(*at)).skip(1).take(FURTHEST).map_while(|at| self.stop_at(at))
    }

    /// The positions that waves went to from the instruction at this one. A call is taken to come back.
    pub fn successors(&self, at: usize) -> Vec<usize> {
        let instructions = &self.explanation.instructions;
        let Some(stop) = self.stop_at(at) else { return Vec::new() };
        let branch = stop.typed.instruction.branch;
        let goes_on = match branch {
            Some(branch) => branch.call || branch.conditional && self.taken_share(at) != Some(1.0),
            None => !stop.typed.text.starts_with("s_endpgm"),
        };
        let mut successors = Vec::from_iter(self.jump(at).map(|jump| jump.to));
        if goes_on && at + 1 < instructions.len() {
            successors.push(at + 1);
        }
        successors
    }

    fn stop_at(&self, at: usize) -> Option<Stop<'a>> {
        let cost = self.explanation.instructions.get(at)?;
        Some(Stop { cost, typed: self.program.at(cost.place.pc)? })
    }

    fn taken_share(&self, at: usize) -> Option<f64> {
        self.taken_shares.get(&self.explanation.instructions[at].place.pc).copied()
    }

    /// Where the instruction at this position jumps to, if it may have.
    fn jump(&self, at: usize) -> Option<Jump> {
        let instructions = &self.explanation.instructions;
        let from = instructions[at].place.pc;
        let branch = super::costs::branch_of(&instructions[at], self.program).filter(|branch| !branch.call)?;
        let target = Pc { address: branch.target(from.address)?, ..from };
        let share = if branch.conditional { self.taken_share(at).unwrap_or(0.5) } else { 1.0 };
        // The target itself may leave no record.
        let to = instructions.partition_point(|instruction| instruction.place.pc < target);
        (share > 0.0 && to < instructions.len()).then_some(Jump { to, share })
    }

    fn next(&self, at: usize) -> Option<usize> {
        match self.jump(at) {
            Some(Jump { to, share }) if share >= NEARLY_ALWAYS || to <= at && share >= 0.5 => Some(to),
            Some(Jump { share, .. }) if share > 1.0 - NEARLY_ALWAYS => None,
            _ => self.successors(at).into_iter().find(|next| *next == at + 1),
        }
    }

    fn previous(&self, at: usize) -> Option<usize> {
        if !self.targets.contains(&at) {
            return at.checked_sub(1).filter(|before| self.next(*before) == Some(at));
        }
        let instructions = &self.explanation.instructions;
        let pc = instructions[at].place.pc;
        let ends = self.explanation.loops.iter().filter(|found| found.contains(pc));
        let mut ends = ends.filter_map(|found| position(instructions, Pc { address: found.end(), ..pc }));
        ends.find(|end| self.next(*end) == Some(at))
    }
}

struct Jump {
    to: usize,
    /// How often, from 0 to 1.
    share: f64,
}
