//! The instructions that ran, and the groupings that need only their counts.

use std::collections::BTreeMap;

use wavelens_core::Order;
use wavelens_isa::{Class, SourceLocation};

use super::{
    Branch, ClassCost, Cost, DispatchInfo, InstructionCost, IssueStall, Observations, SourceCost, barriers, sum_by_key,
};
use crate::Program;
use crate::path::CriticalPath;

/// By address.
pub fn instructions(dispatch: &DispatchInfo<'_>, engines: &[Observations]) -> Vec<InstructionCost> {
    let hidden = sum_by_key(engines.iter().flat_map(|engine| engine.hidden.iter().copied()));
    let mut instructions = Vec::new();
    for row in dispatch.listing.instructions().filter(|row| row.counts.hits > 0 || row.counts.cost() > 0) {
        let hidden = (!engines.is_empty()).then(|| hidden.get(&row.pc).copied().unwrap_or_default());
        instructions.push(InstructionCost {
            place: row.into(),
            group: dispatch.program.classify(row).0,
            cycles: Cost::new(row.counts, dispatch.listing.has_stall_and_idle(), hidden),
            executions: barriers::executions(row, engines),
            charged: 0,
            path_cycles: None,
            loop_head: None,
        });
    }
    instructions.least_first(|instruction| instruction.place.pc);
    instructions
}

/// Notes on each instruction its cycles on the path.
pub fn note_path(instructions: &mut [InstructionCost], path: &CriticalPath) {
    let on_path = sum_by_key(path.instructions.iter().map(|own| (own.place.pc, own.on_path.cycles)));
    for instruction in instructions {
        instruction.path_cycles = Some(on_path.get(&instruction.place.pc).copied().unwrap_or(0));
    }
}

pub fn by_class(instructions: &[InstructionCost]) -> Vec<ClassCost> {
    let sums = sum_by_key(instructions.iter().map(|instruction| (instruction.group, instruction.cycles)));
    let mut classes: Vec<ClassCost> = sums.into_iter().map(|(group, cycles)| ClassCost { group, cycles }).collect();
    classes.greatest_first(|class| class.cycles.cost);
    classes
}

pub fn by_source(instructions: &[InstructionCost]) -> Vec<SourceCost> {
    let mut by_source = BTreeMap::<&str, Vec<&InstructionCost>>::new();
    for instruction in instructions {
        by_source.entry(&instruction.place.source).or_default().push(instruction);
    }
    let mut lines: Vec<SourceCost> =
        by_source.iter().filter_map(|(source, instructions)| source_cost(source, instructions)).collect();
    lines.greatest_first(|line| line.cycles.cost);
    lines
}

fn source_cost(source: &str, instructions: &[&InstructionCost]) -> Option<SourceCost> {
    let mut chain = SourceLocation::chain(source).map(|location| location.text().to_owned());
    Some(SourceCost {
        line: chain.next()?,
        callers: chain.collect(),
        pc: instructions.iter().max_by_key(|instruction| instruction.cycles.cost)?.place.pc,
        cycles: instructions.iter().map(|instruction| instruction.cycles).sum(),
        path_cycles: instructions.iter().map(|instruction| instruction.path_cycles).sum(),
    })
}

/// Whether a class goes to a unit that can refuse it. The stall of the others is time that they ask for.
pub fn issues_to_a_unit(class: Class) -> bool {
    !matches!(class, Class::Wait | Class::Barrier | Class::Delay | Class::Other)
}

pub fn issue_stalls(instructions: &[InstructionCost]) -> Vec<IssueStall> {
    let issuing = instructions.iter().filter(|instruction| issues_to_a_unit(instruction.group.class));
    let sums = sum_by_key(issuing.filter_map(|instruction| Some((instruction.group, instruction.cycles.stall?))));
    let stalled = sums.into_iter().filter(|(_, cycles)| *cycles > 0);
    let mut stalls: Vec<IssueStall> = stalled.map(|(group, cycles)| IssueStall { group, cycles }).collect();
    stalls.greatest_first(|stall| stall.cycles);
    stalls
}

/// How an instruction changes the program counter, if it does.
pub fn branch_of(instruction: &InstructionCost, program: &Program) -> Option<wavelens_isa::Branch> {
    if instruction.group.class != Class::Branch {
        return None;
    }
    program.at(instruction.place.pc)?.instruction.branch
}

/// The conditional branches. Only a trace tells how often they were taken.
pub fn branches(
    dispatch: &DispatchInfo<'_>,
    instructions: &[InstructionCost],
    engines: &[Observations],
) -> Vec<Branch> {
    if engines.is_empty() {
        return Vec::new();
    }
    let mut branches = Vec::new();
    for instruction in instructions {
        if branch_of(instruction, dispatch.program).is_some_and(|branch| branch.conditional) {
            branches.push(Branch {
                place: instruction.place.clone(),
                executions: instruction.cycles.hits,
                taken: engines.iter().filter_map(|engine| engine.flow.taken.get(&instruction.place.pc)).sum(),
            });
        }
    }
    branches.greatest_first(|branch| branch.executions);
    branches
}
