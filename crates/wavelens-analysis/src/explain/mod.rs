//! Why a kernel waits.
//!
//! An [`Explainer`] follows the waves of one trace, and at the end joins the observations of all engines with the
//! dispatch's listing. Work for each instruction is done on tables by line, and whatever compares waves with each other
//! is dropped as soon as no earlier wave can come, so memory does not grow with the trace.

mod barriers;
mod bottlenecks;
mod capacity;
mod costs;
mod explainer;
mod follower;
mod iterations;
mod lines;
mod loops;
mod model;
mod occupancy;
mod waits;

use std::collections::BTreeMap;
use std::ops::AddAssign;

pub use capacity::Resources;
pub use explainer::Explainer;
pub use model::*;
use wavelens_sqtt::Pc;

use self::follower::Observations;
use crate::DispatchInfo;
use crate::markers::MarkerTotals;
pub use crate::residency::Residency;

const NEEDS_TRACE: [&str; 7] = [
    "what each wait waited for",
    "iteration times and matrix efficiency per SIMD",
    "hidden latency",
    "what barriers waited for",
    "taken ratios",
    "occupancy",
    "marker scopes",
];

/// Explains a dispatch from what was observed on each engine. With no engines, it gives what the counts allow.
fn explain(dispatch: &DispatchInfo<'_>, engines: &[Observations]) -> Explanation {
    let mut instructions = costs::instructions(dispatch, engines);
    let waits = waits::charge(&mut instructions, engines);
    let barriers = barriers::describe(&instructions, &waits, engines);
    let (loops, cost_outside_loops) = loops::find(dispatch, &mut instructions, engines);
    let mut explanation = Explanation {
        bottlenecks: Vec::new(),
        needs_trace: if engines.is_empty() { NEEDS_TRACE.to_vec() } else { Vec::new() },
        totals: instructions.iter().map(|instruction| instruction.cycles).sum(),
        classes: costs::by_class(&instructions),
        loops,
        cost_outside_loops,
        source_lines: costs::by_source(&instructions),
        waits,
        barriers,
        issue_stalls: costs::issue_stalls(&instructions),
        branches: costs::branches(dispatch, &instructions, engines),
        occupancy: Occupancy {
            measured: occupancy::measure(dispatch.entry, engines),
            possible: capacity::possible(dispatch),
            by_trace: engines.iter().map(|engine| engine.by_unit.clone()).collect(),
        },
        markers: MarkerTotals::merged(engines.iter().map(|engine| engine.markers.clone())),
        overlap_is_approximate: engines.iter().any(|engine| engine.came_late),
        instructions,
    };
    // Waves that left at once say nothing of what holds the kernel back.
    if crate::trust::of_work(dispatch.listing).is_none() {
        explanation.bottlenecks = bottlenecks::rank(&explanation);
    }
    explanation
}

/// Where `pc` is among instructions that are in the order of their addresses.
fn position(instructions: &[InstructionCost], pc: Pc) -> Option<usize> {
    instructions.binary_search_by_key(&pc, |instruction| instruction.place.pc).ok()
}

fn instruction_at(instructions: &[InstructionCost], pc: Pc) -> Option<&InstructionCost> {
    position(instructions, pc).map(|index| &instructions[index])
}

/// `part` over `whole`, if there is a whole.
fn ratio(part: i64, whole: i64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// Adds up the values of each key.
fn sum_by_key<K: Ord, V: Default + AddAssign>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, V> {
    let mut sums = BTreeMap::<K, V>::new();
    for (key, value) in pairs {
        *sums.entry(key).or_default() += value;
    }
    sums
}
