//! The instructions that ran, and the groupings that need only their counts.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use wavelens_core::Row;
use wavelens_isa::{Class, SourceLocation};

use super::{Branch, ClassCost, Cost, DispatchInfo, Executed, IssueStall, Observed, SourceCost, sum_by_key};

/// By address.
pub fn instructions(dispatch: &DispatchInfo<'_>, engines: &[Observed]) -> Vec<Executed> {
    let hidden = sum_by_key(engines.iter().flat_map(|engine| engine.hidden.iter().copied()));
    let executed = |row: &Row| {
        let hidden = (!engines.is_empty()).then(|| hidden.get(&row.pc).copied().unwrap_or_default());
        Executed {
            place: row.into(),
            class: dispatch.program.of_row(row).group,
            cycles: Cost::new(row.counts, dispatch.listing.has_stall_and_idle(), hidden),
            charged: 0,
            loop_head: None,
        }
    };
    let ran = dispatch.listing.instructions().filter(|row| row.counts.hits > 0 || row.counts.cost() > 0);
    let mut instructions: Vec<Executed> = ran.map(executed).collect();
    instructions.sort_by_key(|executed| executed.place.pc);
    instructions
}

pub fn by_class(instructions: &[Executed]) -> Vec<ClassCost> {
    let sums = sum_by_key(instructions.iter().map(|executed| (executed.class, executed.cycles)));
    let mut classes: Vec<ClassCost> = sums.into_iter().map(|(class, cycles)| ClassCost { class, cycles }).collect();
    classes.sort_by_key(|class| Reverse(class.cycles.cost));
    classes
}

pub fn by_source(instructions: &[Executed]) -> Vec<SourceCost> {
    let mut by_source = BTreeMap::<&str, Vec<&Executed>>::new();
    instructions.iter().for_each(|executed| by_source.entry(&executed.place.source).or_default().push(executed));
    let line = |(source, instructions): (&str, Vec<&Executed>)| {
        let mut chain = SourceLocation::chain(source).map(|location| location.text().to_owned());
        Some(SourceCost {
            line: chain.next()?,
            callers: chain.collect(),
            pc: instructions.iter().max_by_key(|executed| executed.cycles.cost)?.place.pc,
            cycles: instructions.iter().map(|executed| executed.cycles).sum(),
        })
    };
    let mut lines: Vec<SourceCost> = by_source.into_iter().filter_map(line).collect();
    lines.sort_by_key(|line| Reverse(line.cycles.cost));
    lines
}

/// Whether a class goes to a unit that can refuse it. The stall of the others is time that they ask for.
pub fn issues_to_a_unit(class: Class) -> bool {
    !matches!(class, Class::Wait | Class::Barrier | Class::Delay | Class::Other)
}

pub fn issue_stalls(instructions: &[Executed]) -> Vec<IssueStall> {
    let issuing = instructions.iter().filter(|executed| issues_to_a_unit(executed.class.class));
    let sums = sum_by_key(issuing.filter_map(|executed| Some((executed.class, executed.cycles.stall?))));
    let stalled = sums.into_iter().filter(|(_, cycles)| *cycles > 0);
    let mut stalls: Vec<IssueStall> = stalled.map(|(class, cycles)| IssueStall { class, cycles }).collect();
    stalls.sort_by_key(|stall| Reverse(stall.cycles));
    stalls
}

pub fn branches(dispatch: &DispatchInfo<'_>, instructions: &[Executed], engines: &[Observed]) -> Vec<Branch> {
    let is_conditional = |executed: &&Executed| {
        executed.class.class == Class::Branch
            && dispatch
                .program
                .at(executed.place.pc)
                .and_then(|typed| typed.instruction.branch)
                .is_some_and(|branch| branch.conditional)
    };
    let branch = |executed: &Executed| Branch {
        place: executed.place.clone(),
        executions: executed.cycles.hits,
        taken: engines.iter().filter_map(|engine| engine.flow.taken.get(&executed.place.pc)).sum(),
    };
    let traced = if engines.is_empty() { &[] } else { instructions };
    let mut branches: Vec<Branch> = traced.iter().filter(is_conditional).map(branch).collect();
    branches.sort_by_key(|branch| Reverse(branch.executions));
    branches
}
