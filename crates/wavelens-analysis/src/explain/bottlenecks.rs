//! The few things to act on, in plain words.
//!
//! Each cycle of the cost belongs to one kind of loss, so waits, barriers and stalls at issue rank together.

use std::cmp::Reverse;

use wavelens_isa::{Class, mnemonic};
use wavelens_sqtt::{Cycles, Pc};

use super::costs::issues_to_a_unit;
use super::{
    Barrier, Bottleneck, BottleneckKind, Executed, Explanation, Loop, Place, Producer, Site, ratio, sum_by_key,
};
use crate::class::Group;

const MOST_LOSSES: usize = 5;
const MOST_SITES: usize = 3;
/// A smaller share of the cost is not worth a finding.
const LEAST_SHARE: f64 = 0.03;
const LEAST_HOT_SHARE: f64 = 0.2;
const LEAST_EMPTY_SHARE: f64 = 0.15;
/// With this much of a loss hidden, removing it gains little.
const MOSTLY_HIDDEN: f64 = 0.8;

pub fn rank(explanation: &Explanation) -> Vec<Bottleneck> {
    let mut losses: Vec<Bottleneck> = Vec::from_iter(barriers(explanation));
    for class in explanation.classes.iter().map(|class| class.class) {
        losses.extend(awaited(explanation, class));
        losses.extend(uncharged_waits(explanation, class));
        losses.extend(issue_stall(explanation, class));
        losses.extend(execution(explanation, class));
    }
    losses.extend(idle(explanation));
    losses.sort_by_key(|finding| Reverse(finding.cycles));
    let losses = losses.into_iter().take(MOST_LOSSES).filter(|finding| finding.share >= LEAST_SHARE);
    hot_loop(explanation).into_iter().chain(losses).chain(empty_units(explanation)).collect()
}

/// An instruction's cycles in a finding, and how many of them were hidden.
struct Part<'a> {
    place: &'a Place,
    cycles: Cycles,
    hidden: Option<Cycles>,
    note: Option<String>,
}

impl<'a> Part<'a> {
    fn of(executed: &'a Executed, cycles: Cycles, hidden: Option<Cycles>) -> Self {
        let note =
            executed.place.text.starts_with("s_endpgm").then(|| "a wave ends only once its stores are done".to_owned());
        Self { place: &executed.place, cycles, hidden, note }
    }
}

fn finding<'a>(
    explanation: &Explanation,
    (kind, message, advice): (BottleneckKind, String, Option<&str>),
    parts: impl Iterator<Item = Part<'a>>,
) -> Option<Bottleneck> {
    let mut parts: Vec<Part<'_>> = parts.filter(|part| part.cycles > 0).collect();
    parts.sort_by_key(|part| Reverse(part.cycles));
    let cycles = parts.iter().map(|part| part.cycles).reduce(|a, b| a + b)?;
    let hidden_cycles: Option<Cycles> = parts.iter().map(|part| Some(part.hidden?.min(part.cycles))).sum();
    let advice = match hidden_cycles.and_then(|hidden| ratio(hidden, cycles)) {
        Some(share) if share >= MOSTLY_HIDDEN => {
            Some("Other work kept the SIMD busy meanwhile, so there is little to gain.")
        }
        _ => advice,
    };
    let site = |part: Part<'_>| Site { place: part.place.clone(), cycles: part.cycles, note: part.note };
    Some(Bottleneck {
        kind,
        message,
        cycles,
        share: ratio(cycles, explanation.totals.cost)?,
        hidden_cycles,
        sites: parts.into_iter().take(MOST_SITES).map(site).collect(),
        advice: advice.map(str::to_owned),
    })
}

fn of_class(explanation: &Explanation, class: Group) -> impl Iterator<Item = &Executed> {
    explanation.instructions.iter().filter(move |executed| executed.class == class)
}

/// The instructions of a class, as the subject of a sentence.
fn plural(class: Group) -> String {
    match class.class {
        Class::VectorLoad | Class::VectorStore => format!("{class}s"),
        Class::Branch => "branches".to_owned(),
        Class::Lds | Class::ScalarMemory => format!("{class} operations"),
        Class::Other => "messages and control instructions".to_owned(),
        _ => format!("{class} instructions"),
    }
}

fn named(place: &Place) -> String {
    format!("{} at {:#x}", mnemonic(&place.text), place.pc.address)
}

fn hot_loop(explanation: &Explanation) -> Option<Bottleneck> {
    let hot = explanation.hot_loop()?;
    let first = explanation.instructions.iter().find(|executed| hot.contains(executed.place.pc))?;
    Some(Bottleneck {
        kind: BottleneckKind::HotLoop,
        message: format!("The hot loop is {:#x} to {:#x}{}", hot.head, hot.end(), matrix_clause(hot)),
        cycles: hot.cost,
        share: ratio(hot.cost, explanation.totals.cost).filter(|share| *share >= LEAST_HOT_SHARE)?,
        hidden_cycles: None,
        sites: vec![Site { place: first.place.clone(), cycles: hot.cost, note: None }],
        advice: None,
    })
}

fn matrix_clause(hot: &Loop) -> String {
    let Some(matrix) = &hot.matrix else { return String::new() };
    match (matrix.efficiency_per_simd, matrix.efficiency_per_wave) {
        (Some(simd), Some(wave)) => {
            format!("; its matrix efficiency is {:.1}% per SIMD, {:.1}% per wave", 100.0 * simd, 100.0 * wave)
        }
        (None, Some(wave)) => format!("; its matrix efficiency is {:.1}% per wave", 100.0 * wave),
        _ if matrix.unknown.is_empty() => String::new(),
        _ => format!("; its matrix efficiency is unknown: no cycle count for {}", matrix.unknown.join(", ")),
    }
}

fn barriers(explanation: &Explanation) -> Option<Bottleneck> {
    let parts = explanation.barriers.iter().map(|Barrier { place, cost, causes, .. }| {
        let note = causes.first().map(|cause| match (&cause.waiting_for, &cause.stalled_on) {
            (Some(operation), _) => format!("the last wave had waited for {}", named(operation)),
            (None, Some(instruction)) => format!("the last wave had stalled on {}", named(instruction)),
            (None, None) => "the last wave had not stalled".to_owned(),
        });
        let hidden = explanation.instruction(place.pc).and_then(|executed| executed.cycles.covered());
        Part { place, cycles: *cost, hidden, note }
    });
    let advice = "Remove what delays the last wave, or synchronize less often.";
    let words = (BottleneckKind::Barrier, "Waves wait for each other at barriers".to_owned(), Some(advice));
    finding(explanation, words, parts)
}

/// The waits that were charged to operations of `class`.
fn awaited(explanation: &Explanation, class: Group) -> Option<Bottleneck> {
    let hidden_share = |wait: Pc| {
        let cycles = explanation.instruction(wait)?.cycles;
        ratio(cycles.hidden?.stall, cycles.stall?)
    };
    let parts = explanation.waits.charged.iter().filter(|producer| producer.class == class).map(|producer| {
        let hidden = producer.waits.iter().filter_map(|edge| Some(hidden_share(edge.pc)? * edge.charge.cycles as f64));
        let hidden = Some(hidden.sum::<f64>().round() as Cycles);
        Part { place: &producer.place, cycles: producer.charge.cycles, hidden, note: wait_note(producer) }
    });
    let advice = match class.class {
        Class::VectorLoad => {
            Some("Issue them earlier, such as one iteration ahead, or put independent work before the wait.")
        }
        Class::Lds => Some("Put independent work between them and the wait, and check for bank conflicts."),
        Class::ScalarMemory => Some("Issue them together and early, or preload the kernel's arguments."),
        Class::VectorStore => {
            Some("Wait for stores only where another wave needs them; before gfx10 they count with loads.")
        }
        _ => None,
    };
    finding(explanation, (BottleneckKind::Wait, format!("Waves wait for {}", plural(class)), advice), parts)
}

fn wait_note(producer: &Producer) -> Option<String> {
    let (wait, charge) = producer.waits.first().map(|edge| (edge.pc.address, edge.charge))?;
    let instructions = charge.distance_instructions.round();
    let plural = if instructions == 1.0 { "" } else { "s" };
    let company = match charge.retired.round() {
        retired if 2 * charge.shared_cycles > charge.cycles => format!(", shared among {retired}"),
        retired if retired > 1.0 => format!(", the youngest of {retired}"),
        _ => String::new(),
    };
    Some(format!(
        "awaited at {wait:#x}, {instructions} instruction{plural} ({:.0} cycles) later{company}",
        charge.distance_cycles
    ))
}

/// The cycles of the waits of `class` that are charged to nothing.
fn uncharged_waits(explanation: &Explanation, class: Group) -> Option<Bottleneck> {
    (class.class == Class::Wait).then_some(())?;
    let edges = explanation.waits.charged.iter().flat_map(|producer| &producer.waits);
    let charged = sum_by_key(edges.map(|edge| (edge.pc, edge.charge.cycles)));
    let parts = of_class(explanation, class).map(|wait| {
        let stall = wait.cycles.stall.unwrap_or(wait.cycles.latency);
        Part::of(wait, stall - charged.get(&wait.place.pc).unwrap_or(&0), None)
    });
    let message = match explanation.needs_trace.is_empty() {
        true => format!("Waves stall in {} that retire nothing", plural(class)),
        false => format!("Waves stall in {}", plural(class)),
    };
    finding(explanation, (BottleneckKind::Wait, message, None), parts)
}

fn issue_stall(explanation: &Explanation, class: Group) -> Option<Bottleneck> {
    issues_to_a_unit(class.class).then_some(())?;
    let parts = of_class(explanation, class).filter_map(|executed| {
        Some(Part::of(executed, executed.cycles.stall?, executed.cycles.hidden.map(|hidden| hidden.stall)))
    });
    let advice = match class.class {
        Class::VectorLoad | Class::VectorStore => {
            Some("The memory pipeline is full: spread them among other work, or make them fewer and coalesced.")
        }
        Class::Lds => Some("The LDS queue is full: check for bank conflicts, widen the accesses, or spread them out."),
        Class::Matrix => Some("The matrix unit is busy, or they need each other's results: alternate accumulators."),
        Class::Valu => Some("The vector unit is busy, or they need an earlier result: put independent work between."),
        _ => None,
    };
    finding(explanation, (BottleneckKind::IssueStall, format!("Waves cannot issue {}", plural(class)), advice), parts)
}

/// The time from issue to end; where the stall is unknown, that too.
fn execution(explanation: &Explanation, class: Group) -> Option<Bottleneck> {
    (!matches!(class.class, Class::Wait | Class::Barrier)).then_some(())?;
    let parts = of_class(explanation, class).map(|executed| {
        let (cycles, hidden) = (executed.cycles, executed.cycles.hidden);
        match cycles.stall.filter(|_| issues_to_a_unit(class.class)) {
            Some(stall) => Part::of(executed, cycles.latency - stall, hidden.map(|hidden| hidden.issue)),
            None => Part::of(executed, cycles.latency, hidden.map(|hidden| hidden.stall + hidden.issue)),
        }
    });
    finding(explanation, (BottleneckKind::Execution, format!("Waves spend time in {}", plural(class)), None), parts)
}

fn idle(explanation: &Explanation) -> Option<Bottleneck> {
    let others = explanation.instructions.iter().filter(|executed| executed.class.class != Class::Barrier);
    let parts = others.filter_map(|executed| {
        Some(Part::of(executed, executed.cycles.idle?, executed.cycles.hidden.map(|hidden| hidden.idle)))
    });
    let advice = "Usual causes are instruction cache misses, taken branches and results that are not ready.";
    let words = (BottleneckKind::Idle, "Waves are idle before some instructions".to_owned(), Some(advice));
    finding(explanation, words, parts)
}

fn empty_units(explanation: &Explanation) -> Option<Bottleneck> {
    let measured =
        explanation.occupancy.measured.as_ref().filter(|measured| measured.empty_share >= LEAST_EMPTY_SHARE)?;
    Some(Bottleneck {
        kind: BottleneckKind::EmptyUnits,
        message: "Compute units hold no wave".to_owned(),
        cycles: measured.empty_cycles,
        share: measured.empty_share,
        hidden_cycles: None,
        sites: Vec::new(),
        advice: Some(
            "The grid is too small or has a long tail: launch more, smaller or more even workgroups.".to_owned(),
        ),
    })
}
