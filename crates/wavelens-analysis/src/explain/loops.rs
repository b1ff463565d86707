//! Loops: how they nest, what they cost, and how busy they keep the matrix unit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wavelens_core::Order;
use wavelens_isa::{Class, mnemonic};
use wavelens_sqtt::{Cycles, Pc};

use super::iterations::LoopTimes;
use super::{
    DispatchInfo, InstructionCost, IterationTime, Loop, MatrixUse, Observations, Opcode, costs, instruction_at, ratio,
    sum_by_key,
};

/// The loops by their heads, and the cost outside them. Notes on each instruction the innermost loop around it.
pub fn find(
    dispatch: &DispatchInfo<'_>,
    instructions: &mut [InstructionCost],
    engines: &[Observations],
) -> (Vec<Loop>, Cycles) {
    let heads = match engines {
        [] => heads_from_counts(dispatch, instructions),
        _ => sum_by_key(engines.iter().flat_map(|engine| engine.flow.heads.iter().cloned())),
    };
    let mut loops: Vec<Loop> =
        heads.iter().filter_map(|(head, times)| describe(*head, times, dispatch, instructions, engines)).collect();
    nest(&mut loops);

    let mut owners = vec![None; instructions.len()];
    let mut widest_first: Vec<usize> = (0..loops.len()).collect();
    widest_first.greatest_first(|index| loops[*index].end() - loops[*index].head);
    for index in widest_first {
        owners[body(&loops[index], instructions)].fill(Some(index));
    }
    let mut outside = 0;
    for (instruction, owner) in instructions.iter_mut().zip(owners) {
        match owner {
            Some(index) => {
                instruction.loop_head = Some(loops[index].head);
                loops[index].own_cost += instruction.cycles.cost;
            }
            None => outside += instruction.cycles.cost,
        }
    }
    (loops, outside)
}

/// The back edges that hit counts prove: those that ran more often than the instruction after them.
fn heads_from_counts(dispatch: &DispatchInfo<'_>, instructions: &[InstructionCost]) -> BTreeMap<Pc, LoopTimes> {
    let mut heads = BTreeMap::<Pc, LoopTimes>::new();
    for (index, instruction) in instructions.iter().enumerate() {
        let Some(branch) = costs::branch_of(instruction, dispatch.program).filter(|branch| !branch.call) else {
            continue;
        };
        let from = instruction.place.pc;
        let Some(address) = branch.target(from.address).filter(|target| *target <= from.address) else { continue };
        let next = instructions.get(index + 1);
        if !branch.conditional || next.is_none_or(|next| next.cycles.hits < instruction.cycles.hits) {
            heads.entry(Pc { address, ..from }).or_default().back_edges.insert(from.address);
        }
    }
    heads
}

/// The positions of a loop's instructions.
fn body(found: &Loop, instructions: &[InstructionCost]) -> Range<usize> {
    let head = Pc::new(found.code_object, found.head);
    let end = Pc::new(found.code_object, found.end());
    instructions.partition_point(|instruction| instruction.place.pc < head)
        ..instructions.partition_point(|instruction| instruction.place.pc <= end)
}

fn describe(
    head: Pc,
    times: &LoopTimes,
    dispatch: &DispatchInfo<'_>,
    instructions: &[InstructionCost],
    engines: &[Observations],
) -> Option<Loop> {
    let back_edges = times.back_edges.iter().copied().collect();
    let mut found = Loop { code_object: head.code_object, head: head.address, back_edges, ..Loop::default() };
    let body = instructions.get(body(&found, instructions))?;
    found.iterations = body.first()?.executions;
    // Without waves to look at, a head ran twice in one if it ran more often than the first instruction.
    let first = instructions.iter().find(|instruction| instruction.place.pc.code_object == head.code_object)?;
    if !(times.ran_twice_in_a_wave || engines.is_empty() && found.iterations > first.cycles.hits) {
        return None;
    }
    found.source = instruction_at(instructions, Pc { address: found.end(), ..head })?.place.source.clone();
    found.cost = body.iter().map(|instruction| instruction.cycles.cost).sum();
    found.path_cycles = body.iter().map(|instruction| instruction.path_cycles).sum();
    found.opcodes = opcodes(body, found.iterations);
    found.iteration_time = iteration_time(times);
    let mut matrix = MatrixCount::of(body, dispatch);
    // The matrix instructions of a function that the loop calls are not among its addresses.
    if times.work.unknown > 0 && matrix.unknown.is_empty() {
        matrix.unknown = MatrixCount::of(instructions, dispatch).unknown;
    }
    found.matrix = matrix_use(&found, times, matrix);
    Some(found)
}

/// The most executed first.
fn opcodes(body: &[InstructionCost], iterations: i64) -> Vec<Opcode> {
    let mut opcodes = BTreeMap::<&str, Opcode>::new();
    for instruction in body {
        let name = mnemonic(&instruction.place.text);
        let opcode = opcodes.entry(name).or_insert_with(|| Opcode { name: name.to_owned(), ..Opcode::default() });
        opcode.executions += instruction.executions;
        opcode.per_iteration = ratio(opcode.executions, iterations).unwrap_or(0.0);
        opcode.cost += instruction.cycles.cost;
        if let Some(cycles) = instruction.path_cycles {
            *opcode.path_cycles.get_or_insert(0) += cycles;
        }
    }
    let mut opcodes: Vec<Opcode> = opcodes.into_values().collect();
    opcodes.greatest_first(|opcode| opcode.executions);
    opcodes
}

/// The matrix work of some instructions, by their hit counts.
#[derive(Default)]
struct MatrixCount<'a> {
    cycles: Cycles,
    /// The mnemonics that have no known cycle count.
    unknown: BTreeSet<&'a str>,
}

impl<'a> MatrixCount<'a> {
    fn of(instructions: &'a [InstructionCost], dispatch: &DispatchInfo<'_>) -> Self {
        let mut count = Self::default();
        for instruction in instructions.iter().filter(|instruction| instruction.group.class == Class::Matrix) {
            if let Some(each) = dispatch.program.at(instruction.place.pc).and_then(|typed| typed.matrix_cycles) {
                count.cycles = count.cycles.saturating_add(instruction.cycles.hits.saturating_mul(each.into()));
            } else {
                count.unknown.insert(mnemonic(&instruction.place.text));
            }
        }
        count
    }
}

fn matrix_use(found: &Loop, times: &LoopTimes, in_body: MatrixCount<'_>) -> Option<MatrixUse> {
    if !in_body.unknown.is_empty() {
        let unknown = in_body.unknown.into_iter().map(str::to_owned).collect();
        return Some(MatrixUse { unknown, ..MatrixUse::default() });
    }
    if in_body.cycles <= 0 && times.work.cycles <= 0 {
        return None;
    }
    Some(match found.iteration_time {
        Some(time) => MatrixUse {
            unknown: Vec::new(),
            cycles_per_iteration: ratio(times.timed_matrix_cycles, time.intervals),
            efficiency_per_wave: ratio(times.timed_matrix_cycles, time.total),
            cycles: Some(times.work.cycles),
            simd_cycles: Some(times.simd_cycles),
            efficiency_per_simd: ratio(times.work.cycles, times.simd_cycles),
        },
        None => MatrixUse {
            cycles_per_iteration: ratio(in_body.cycles, found.iterations),
            efficiency_per_wave: ratio(in_body.cycles, found.cost),
            cycles: Some(in_body.cycles),
            ..MatrixUse::default()
        },
    })
}

fn iteration_time(times: &LoopTimes) -> Option<IterationTime> {
    let counts: BTreeMap<Cycles, i64> = times.iterations.iter().map(|(time, count)| (*time, *count)).collect();
    Some(IterationTime {
        intervals: counts.values().sum(),
        total: counts.iter().map(|(time, count)| time.saturating_mul(*count)).fold(0, Cycles::saturating_add),
        min: percentile(&counts, 0)?,
        median: percentile(&counts, 50)?,
        p95: percentile(&counts, 95)?,
        max: percentile(&counts, 100)?,
    })
}

/// By nearest rank. `counts` has how many iterations took each time.
fn percentile(counts: &BTreeMap<Cycles, i64>, percent: i64) -> Option<Cycles> {
    let all: i64 = counts.values().sum();
    let mut so_far = 0;
    for (time, count) in counts {
        so_far += count;
        if so_far * 100 >= percent * all {
            return Some(*time);
        }
    }
    None
}

/// Finds the parents of loops that are in the order of their heads.
fn nest(loops: &mut [Loop]) {
    for index in 0..loops.len() {
        let end = Pc::new(loops[index].code_object, loops[index].end());
        let around = loops[..index].iter().filter(|outer| outer.contains(end));
        let depth = around.clone().count();
        loops[index].parent = around.min_by_key(|outer| outer.end() - outer.head).map(|outer| outer.head);
        loops[index].depth = depth;
    }
}
