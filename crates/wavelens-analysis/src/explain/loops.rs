//! Loops: how they nest, what they cost, and how busy they keep the matrix unit.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use wavelens_isa::{Class, mnemonic};
use wavelens_sqtt::{Cycles, Pc};

use super::iterations::Timed;
use super::{
    DispatchInfo, Executed, IterationTime, Loop, MatrixUse, Observed, barriers, find as executed_at, ratio, sum_by_key,
};

/// The loops by their heads, and the cost outside them. Notes on each instruction the innermost loop around it.
pub fn find(dispatch: &DispatchInfo<'_>, instructions: &mut [Executed], engines: &[Observed]) -> (Vec<Loop>, Cycles) {
    let heads = match engines {
        [] => heads_from_counts(dispatch, instructions),
        _ => sum_by_key(engines.iter().flat_map(|engine| engine.flow.heads.iter().cloned())),
    };
    let describe = |(head, timed): (&Pc, &Timed)| describe(*head, timed, dispatch, instructions, engines);
    let mut loops: Vec<Loop> = heads.iter().filter_map(describe).collect();
    nest(&mut loops);

    let mut owners = vec![None; instructions.len()];
    let mut widest_first: Vec<usize> = (0..loops.len()).collect();
    widest_first.sort_by_key(|index| Reverse(loops[*index].end() - loops[*index].head));
    for index in widest_first {
        owners[body(&loops[index], instructions)].fill(Some(index));
    }
    let mut outside = 0;
    for (executed, owner) in instructions.iter_mut().zip(owners) {
        executed.loop_head = owner.map(|index| loops[index].head);
        *owner.map_or(&mut outside, |index| &mut loops[index].own_cost) += executed.cycles.cost;
    }
    (loops, outside)
}

/// The back edges that hit counts prove: those that ran more often than the instruction after them.
fn heads_from_counts(dispatch: &DispatchInfo<'_>, instructions: &[Executed]) -> BTreeMap<Pc, Timed> {
    let mut heads = BTreeMap::<Pc, Timed>::new();
    for (index, Executed { place, cycles, .. }) in instructions.iter().enumerate() {
        let Some(branch) =
            dispatch.program.at(place.pc).and_then(|typed| typed.instruction.branch).filter(|branch| !branch.call)
        else {
            continue;
        };
        let was_taken =
            !branch.conditional || instructions.get(index + 1).is_none_or(|next| next.cycles.hits < cycles.hits);
        if let Some(address) = branch.target(place.pc.address).filter(|target| was_taken && *target <= place.pc.address)
        {
            heads.entry(Pc { address, ..place.pc }).or_default().back_edges.insert(place.pc.address);
        }
    }
    heads
}

/// The positions of a loop's instructions.
fn body(found: &Loop, instructions: &[Executed]) -> Range<usize> {
    let [head, end] = [found.head, found.end()].map(|address| Pc::new(found.code_object, address));
    instructions.partition_point(|executed| executed.place.pc < head)
        ..instructions.partition_point(|executed| executed.place.pc <= end)
}

fn describe(
    head: Pc,
    timed: &Timed,
    dispatch: &DispatchInfo<'_>,
    instructions: &[Executed],
    engines: &[Observed],
) -> Option<Loop> {
    let back_edges = timed.back_edges.iter().copied().collect();
    let mut found = Loop { code_object: head.code_object, head: head.address, back_edges, ..Loop::default() };
    let body = instructions.get(body(&found, instructions))?;
    found.iterations = barriers::executions(body.first()?, engines);
    // Without waves to look at, a head ran twice in one if it ran more often than the first instruction.
    let waves = instructions.iter().find(|executed| executed.place.pc.code_object == head.code_object)?.cycles.hits;
    if !(timed.ran_twice_in_a_wave || engines.is_empty() && found.iterations > waves) {
        return None;
    }
    found.source = executed_at(instructions, Pc { address: found.end(), ..head })?.place.source.clone();
    found.cost = body.iter().map(|executed| executed.cycles.cost).sum();
    found.iteration_time = iteration_time(timed);
    // The matrix instructions of a function that the loop calls are not among its addresses.
    let unknown = unknown_matrix(
        if timed.work.unknown > 0 && unknown_matrix(body, dispatch).is_empty() { instructions } else { body },
        dispatch,
    );
    found.matrix = match unknown.is_empty() {
        true => matrix_use(&found, timed, body, dispatch),
        false => Some(MatrixUse { unknown: unknown.into_iter().map(str::to_owned).collect(), ..MatrixUse::default() }),
    };
    Some(found)
}

/// The matrix instructions, each with its cycle count if that is known.
fn matrix_instructions<'a>(
    instructions: &'a [Executed],
    dispatch: &DispatchInfo<'_>,
) -> impl Iterator<Item = (&'a Executed, Option<u32>)> {
    let matrix = instructions.iter().filter(|executed| executed.class.class == Class::Matrix);
    matrix.map(|executed| (executed, dispatch.program.at(executed.place.pc).and_then(|typed| typed.matrix_cycles)))
}

fn unknown_matrix<'a>(instructions: &'a [Executed], dispatch: &DispatchInfo<'_>) -> BTreeSet<&'a str> {
    let unknown = matrix_instructions(instructions, dispatch).filter(|(_, cycles)| cycles.is_none());
    unknown.map(|(executed, _)| mnemonic(&executed.place.text)).collect()
}

fn matrix_use(found: &Loop, timed: &Timed, body: &[Executed], dispatch: &DispatchInfo<'_>) -> Option<MatrixUse> {
    let counted =
        |(executed, cycles): (&Executed, Option<u32>)| Some(executed.cycles.hits.saturating_mul(cycles?.into()));
    let in_body = matrix_instructions(body, dispatch).filter_map(counted).fold(0, Cycles::saturating_add);
    let (cycles, iterations, time) = match found.iteration_time {
        Some(time) => (timed.timed_matrix_cycles, time.intervals, time.total),
        None => (in_body, found.iterations, found.cost),
    };
    let simd_cycles = found.iteration_time.map(|_| timed.simd_cycles);
    (in_body > 0 || timed.work.cycles > 0).then(|| MatrixUse {
        unknown: Vec::new(),
        cycles_per_iteration: ratio(cycles, iterations),
        efficiency_per_wave: ratio(cycles, time),
        cycles: Some(simd_cycles.map_or(in_body, |_| timed.work.cycles)),
        simd_cycles,
        efficiency_per_simd: simd_cycles.and_then(|whole| ratio(timed.work.cycles, whole)),
    })
}

fn iteration_time(timed: &Timed) -> Option<IterationTime> {
    let times: BTreeMap<Cycles, i64> = timed.times.iter().map(|(time, count)| (*time, *count)).collect();
    let intervals: i64 = times.values().sum();
    let percentile = |percent: i64| {
        let mut below = 0;
        let reaches = |count: i64| {
            below += count;
            below * 100 >= percent * intervals
        };
        times.keys().nth(times.values().copied().position(reaches)?).copied()
    };
    Some(IterationTime {
        intervals,
        total: times.iter().map(|(time, count)| time.saturating_mul(*count)).fold(0, Cycles::saturating_add),
        min: percentile(0)?,
        median: percentile(50)?,
        p95: percentile(95)?,
        max: percentile(100)?,
    })
}

/// Finds the parents of loops that are in the order of their heads.
fn nest(loops: &mut [Loop]) {
    for index in 0..loops.len() {
        let end = Pc::new(loops[index].code_object, loops[index].end());
        let around = || loops[..index].iter().filter(|outer| outer.contains(end));
        let parent = around().min_by_key(|outer| outer.end() - outer.head).map(|outer| outer.head);
        (loops[index].parent, loops[index].depth) = (parent, around().count());
    }
}
