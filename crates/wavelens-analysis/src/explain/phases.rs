//! The split into what comes before the hot loop, the loop, and what comes after.

use super::route::Route;
use super::{Explanation, Phase, PhaseName};

/// An instruction is in the prologue if it leads to the loop, and in the epilogue if the loop leads to it. Where both
/// hold it is part of the loop, as the loops around the hot one and blocks that were placed out of line are.
pub fn split(explanation: &Explanation, route: &Route<'_>) -> Vec<Phase> {
    let instructions = &explanation.instructions;
    let Some(hot) = explanation.hot_loop() else { return Vec::new() };
    let Some(head) = instructions.iter().position(|instruction| hot.contains(instruction.place.pc)) else {
        return Vec::new();
    };
    let forward: Vec<Vec<usize>> = (0..instructions.len()).map(|at| route.successors(at)).collect();
    let mut backward = vec![Vec::new(); instructions.len()];
    for (from, successors) in forward.iter().enumerate() {
        for to in successors {
            backward[*to].push(from);
        }
    }
    let comes_after = reachable(head, &forward);
    let comes_before = reachable(head, &backward);

    let names = [PhaseName::Prologue, PhaseName::Loop, PhaseName::Epilogue, PhaseName::Elsewhere];
    let mut phases = names.map(|name| Phase { name, instructions: 0, cost: 0, path_cycles: None });
    for (at, instruction) in instructions.iter().enumerate() {
        let name = match (comes_before[at], comes_after[at]) {
            _ if hot.contains(instruction.place.pc) => PhaseName::Loop,
            (true, true) => PhaseName::Loop,
            (true, false) => PhaseName::Prologue,
            (false, true) => PhaseName::Epilogue,
            (false, false) => PhaseName::Elsewhere,
        };
        let phase = &mut phases[name as usize];
        phase.instructions += 1;
        phase.cost += instruction.cycles.cost;
        if let Some(cycles) = instruction.path_cycles {
            *phase.path_cycles.get_or_insert(0) += cycles;
        }
    }
    phases.into_iter().filter(|phase| phase.instructions > 0).collect()
}

fn reachable(start: usize, edges: &[Vec<usize>]) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    let mut pending = vec![start];
    while let Some(at) = pending.pop() {
        if !std::mem::replace(&mut is_reached[at], true) {
            pending.extend(&edges[at]);
        }
    }
    is_reached
}
