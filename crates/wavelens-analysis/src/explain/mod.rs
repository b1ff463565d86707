//! Why a kernel waits.
//!
//! An [`Explainer`] follows the waves of one trace, and at the end joins the observations of all engines with the
//! dispatch's listing. Work for each instruction is done on tables by line, and whatever compares waves with each other
//! is dropped as soon as no earlier wave can come, so memory does not grow with the trace.

mod advice;
mod barriers;
mod bottlenecks;
mod capacity;
mod ceilings;
mod conclusions;
mod costs;
mod explainer;
mod follower;
mod iterations;
mod lines;
mod loops;
mod model;
mod occupancy;
mod patterns;
mod phases;
mod ranking;
mod route;
mod schedule;
mod waits;

use std::collections::BTreeMap;
use std::ops::AddAssign;

pub use capacity::{ListedLaunch, Resources};
pub use conclusions::*;
pub use explainer::Explainer;
pub use model::*;
use wavelens_sqtt::Pc;

use self::follower::Observations;
use self::route::Route;
use crate::DispatchInfo;
use crate::markers::MarkerTotals;
use crate::path::{NoPath, PathTotals};
pub use crate::residency::Residency;

const NEEDS_TRACE: [&str; 8] = [
    "the critical path, and what each fix would gain",
    "what each wait waited for",
    "iteration times and matrix efficiency per SIMD",
    "hidden latency",
    "what barriers waited for",
    "taken ratios",
    "occupancy",
    "marker scopes",
];

/// Explains a dispatch from what was observed on each engine. With no engines, it gives what the counts allow.
fn explain(dispatch: &DispatchInfo<'_>, engines: &[Observations], path: Result<PathTotals, NoPath>) -> Explanation {
    let (mut instructions, critical_path) = rayon::join(
        || costs::instructions(dispatch, engines),
        || path.as_ref().ok().map(|path| path.describe(dispatch)),
    );
    if let Some(critical_path) = &critical_path {
        costs::note_path(&mut instructions, critical_path);
    }
    let waits = waits::charge(&mut instructions, engines);
    let barriers = barriers::describe(&instructions, &waits, engines);
    let (loops, cost_outside_loops) = loops::find(dispatch, &mut instructions, engines);
    let mut explanation = Explanation {
        verdict: None,
        bottlenecks: Vec::new(),
        critical_path,
        no_critical_path: path.as_ref().err().map(NoPath::to_string),
        ceilings: Vec::new(),
        phases: Vec::new(),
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
    if let Ok(path) = &path {
        explanation.ceilings = ceilings::measure(&explanation, path, dispatch);
    }
    let route = Route::new(&explanation, dispatch.program);
    let phases = phases::split(&explanation, &route);
    let bottlenecks = match &path {
        // Waves that left at once say nothing of what holds the kernel back.
        _ if crate::trust::of_work(dispatch.listing).is_some() => Vec::new(),
        Ok(path) => ranking::by_gain(&explanation, path, dispatch, &route),
        Err(_) => ranking::by_cost(&explanation, dispatch),
    };
    let verdict =
        explanation.critical_path.as_ref().and_then(|path| ranking::verdict(path, &explanation.ceilings, &bottlenecks));
    Explanation { verdict, bottlenecks, phases, ..explanation }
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
