//! The losses of the cost, in plain words.
//!
//! Each cycle of the cost belongs to one kind of loss, so waits, barriers and stalls at issue rank together.

use wavelens_core::Order;
use wavelens_core::words::{counted, percent};
use wavelens_isa::{Class, mnemonic};
use wavelens_sqtt::{Cycles, Pc};

use super::costs::issues_to_a_unit;
use super::{
    Barrier, Bottleneck, BottleneckKind, Explanation, InstructionCost, Loop, MeasuredOccupancy, Place, Producer, Site,
    ratio, sum_by_key,
};
use crate::DispatchInfo;
use crate::class::Group;
use crate::path::{Gain, Kind, Part, Scenario, Target};

pub const MOST_SITES: usize = 3;
const LEAST_HOT_SHARE: f64 = 0.2;
const LEAST_EMPTY_SHARE: f64 = 0.15;
const FULL_ROUND: f64 = 0.9;
/// With this much of a loss hidden, removing it gains little.
const MOSTLY_HIDDEN: f64 = 0.8;

/// Some cycles of the cost, with every instruction that has any as a site.
pub struct Loss {
    pub bottleneck: Bottleneck,
    /// The kernel without it.
    pub scenario: Scenario,
    /// The class that it is about, if it is about one.
    pub group: Option<Group>,
}

/// The greatest first.
pub fn losses(explanation: &Explanation) -> Vec<Loss> {
    let mut losses = Vec::from_iter(barriers(explanation));
    for group in explanation.classes.iter().map(|class| class.group) {
        losses.extend(awaited(explanation, group));
        losses.extend(uncharged_waits(explanation, group));
        losses.extend(issue_stall(explanation, group));
        losses.extend(execution(explanation, group));
    }
    losses.extend(idle(explanation));
    losses.greatest_first(|loss| loss.bottleneck.cycles);
    losses
}

/// An instruction's cycles in a loss, and how many of them were hidden.
struct Portion<'a> {
    place: &'a Place,
    cycles: Cycles,
    hidden: Option<Cycles>,
    note: Option<String>,
}

impl<'a> Portion<'a> {
    fn of(instruction: &'a InstructionCost, cycles: Cycles, hidden: Option<Cycles>) -> Self {
        let note = instruction
            .place
            .text
            .starts_with("s_endpgm")
            .then(|| "a wave ends only once its stores are done".to_owned());
        Self { place: &instruction.place, cycles, hidden, note }
    }

    fn into_site(self) -> Site {
        Site { place: self.place.clone(), cycles: self.cycles, path_cycles: None, note: self.note }
    }
}

/// What is said of one kind of loss.
struct Wording {
    kind: BottleneckKind,
    message: String,
    advice: Option<&'static str>,
    group: Option<Group>,
}

impl Wording {
    fn scenario(&self) -> Scenario {
        match (self.kind, self.group.map(|group| group.class)) {
            (BottleneckKind::Wait, Some(Class::Wait)) => Scenario::of_class(Class::Wait, Part::Stall),
            (BottleneckKind::Wait, Some(class)) => Scenario::of_class(class, Part::Latency),
            (BottleneckKind::IssueStall, Some(class)) => Scenario::of_class(class, Part::Stall),
            (_, Some(class)) => Scenario::of_class(class, Part::Execution),
            (BottleneckKind::Barrier, None) => Scenario::free(Target::Kind(Kind::Barrier)),
            (_, None) => Scenario::free_part(Target::Everything, Part::Idle),
        }
    }
}

/// The loss that `parts` add up to, if they have any cycles.
fn loss<'a>(explanation: &Explanation, wording: Wording, parts: impl Iterator<Item = Portion<'a>>) -> Option<Loss> {
    let mut parts: Vec<Portion<'_>> = parts.filter(|part| part.cycles > 0).collect();
    parts.greatest_first(|part| part.cycles);
    let cycles = parts.iter().map(|part| part.cycles).reduce(|a, b| a + b)?;
    let hidden_cycles: Option<Cycles> = parts.iter().map(|part| Some(part.hidden?.min(part.cycles))).sum();
    let advice = match hidden_cycles.and_then(|hidden| ratio(hidden, cycles)) {
        Some(share) if share >= MOSTLY_HIDDEN => {
            Some("Other work kept the SIMD busy meanwhile, so there is little to gain.")
        }
        _ => wording.advice,
    };
    let scenario = wording.scenario();
    let bottleneck = Bottleneck {
        kind: wording.kind,
        message: wording.message,
        cycles,
        share: ratio(cycles, explanation.totals.cost)?,
        hidden_cycles,
        path_share: None,
        gain: Gain::default(),
        sites: parts.into_iter().map(Portion::into_site).collect(),
        advice: advice.map(str::to_owned),
    };
    Some(Loss { bottleneck, scenario, group: wording.group })
}

fn of_class(explanation: &Explanation, group: Group) -> impl Iterator<Item = &InstructionCost> {
    explanation.instructions.iter().filter(move |instruction| instruction.group == group)
}

/// The instructions of a class, as the subject of a sentence.
pub fn plural(group: Group) -> String {
    match group.class {
        Class::VectorLoad | Class::VectorStore => format!("{group}s"),
        Class::Branch => "branches".to_owned(),
        Class::Lds | Class::ScalarMemory => format!("{group} operations"),
        Class::Other => "messages and control instructions".to_owned(),
        _ => format!("{group} instructions"),
    }
}

pub fn named(place: &Place) -> String {
    format!("{} at {:#x}", mnemonic(&place.text), place.pc.address)
}

pub fn hot_loop(explanation: &Explanation, dispatch: &DispatchInfo<'_>) -> Option<Bottleneck> {
    let hot = explanation.hot_loop()?;
    // From the listing, since on RDNA the head may be an instruction that leaves no token.
    let head = Place::from(dispatch.listing.get(Pc::new(hot.code_object, hot.head))?);
    Some(Bottleneck {
        kind: BottleneckKind::HotLoop,
        message: format!("The hot loop is {:#x} to {:#x}{}", hot.head, hot.end(), matrix_clause(hot)),
        cycles: hot.cost,
        share: ratio(hot.cost, explanation.totals.cost).filter(|share| *share >= LEAST_HOT_SHARE)?,
        hidden_cycles: None,
        path_share: None,
        gain: Gain::default(),
        sites: vec![Site { place: head, cycles: hot.cost, path_cycles: hot.path_cycles, note: None }],
        advice: None,
    })
}

fn matrix_clause(hot: &Loop) -> String {
    let Some(matrix) = &hot.matrix else { return String::new() };
    match (matrix.efficiency_per_simd, matrix.efficiency_per_wave) {
        (Some(simd), Some(wave)) => {
            format!("; its matrix efficiency is {} per SIMD, {} per wave", percent(simd, 1.0), percent(wave, 1.0))
        }
        (None, Some(wave)) => format!("; its matrix efficiency is {} per wave", percent(wave, 1.0)),
        _ if matrix.unknown.is_empty() => String::new(),
        _ => format!("; its matrix efficiency is unknown: no cycle count for {}", matrix.unknown.join(", ")),
    }
}

fn barriers(explanation: &Explanation) -> Option<Loss> {
    let parts = explanation.barriers.iter().map(|Barrier { place, cost, causes, .. }| {
        let note = causes.first().map(|cause| match (&cause.waiting_for, &cause.stalled_on) {
            (Some(operation), _) => format!("the last wave had waited for {}", named(operation)),
            (None, Some(instruction)) => format!("the last wave had stalled on {}", named(instruction)),
            (None, None) => "the last wave had not stalled".to_owned(),
        });
        let hidden = explanation.instruction(place.pc).and_then(|instruction| instruction.cycles.hidden_cycles());
        Portion { place, cycles: *cost, hidden, note }
    });
    let advice = "Remove what delays the last wave, or synchronize less often.";
    let message = "Waves wait for each other at barriers".to_owned();
    loss(explanation, Wording { kind: BottleneckKind::Barrier, message, advice: Some(advice), group: None }, parts)
}

/// The waits that were charged to operations of `group`.
fn awaited(explanation: &Explanation, group: Group) -> Option<Loss> {
    let parts = explanation.waits.charged.iter().filter(|producer| producer.group == group).map(|producer| Portion {
        place: &producer.place,
        cycles: producer.charge.cycles,
        hidden: Some(hidden_while_awaited(explanation, producer)),
        note: wait_note(producer),
    });
    let advice = match group.class {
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
    let message = format!("Waves wait for {}", plural(group));
    loss(explanation, Wording { kind: BottleneckKind::Wait, message, advice, group: Some(group) }, parts)
}

/// The hidden cycles of an operation's waits: each wait's charge is hidden as much as all of that wait's stall.
fn hidden_while_awaited(explanation: &Explanation, producer: &Producer) -> Cycles {
    let mut hidden = 0.0;
    for edge in &producer.waits {
        if let Some(share) = explanation.instruction(edge.pc).and_then(hidden_share_of_stall) {
            hidden += share * edge.charge.cycles as f64;
        }
    }
    hidden.round() as Cycles
}

fn hidden_share_of_stall(instruction: &InstructionCost) -> Option<f64> {
    ratio(instruction.cycles.hidden?.stall, instruction.cycles.stall?)
}

fn wait_note(producer: &Producer) -> Option<String> {
    let edge = producer.waits.first()?;
    let wait = edge.pc.address;
    let charge = edge.charge;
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

/// The cycles of the waits of `group` that are charged to nothing.
fn uncharged_waits(explanation: &Explanation, group: Group) -> Option<Loss> {
    if group.class != Class::Wait {
        return None;
    }
    let edges = explanation.waits.charged.iter().flat_map(|producer| &producer.waits);
    let charged = sum_by_key(edges.map(|edge| (edge.pc, edge.charge.cycles)));
    let parts = of_class(explanation, group).map(|wait| {
        let stall = wait.cycles.stall.unwrap_or(wait.cycles.latency);
        Portion::of(wait, stall - charged.get(&wait.place.pc).unwrap_or(&0), None)
    });
    let message = if explanation.needs_trace.is_empty() {
        format!("Waves stall in {} that retire nothing", plural(group))
    } else {
        format!("Waves stall in {}", plural(group))
    };
    loss(explanation, Wording { kind: BottleneckKind::Wait, message, advice: None, group: Some(group) }, parts)
}

fn issue_stall(explanation: &Explanation, group: Group) -> Option<Loss> {
    if !issues_to_a_unit(group.class) {
        return None;
    }
    let parts = of_class(explanation, group).filter_map(|instruction| {
        Some(Portion::of(instruction, instruction.cycles.stall?, instruction.cycles.hidden.map(|hidden| hidden.stall)))
    });
    let advice = match group.class {
        Class::VectorLoad | Class::VectorStore => {
            Some("The memory pipeline is full: spread them among other work, or make them fewer and coalesced.")
        }
        Class::Lds => Some("The LDS queue is full: check for bank conflicts, widen the accesses, or spread them out."),
        Class::Matrix => Some("The matrix unit is busy, or they need each other's results: alternate accumulators."),
        Class::Valu => Some("The vector unit is busy, or they need an earlier result: put independent work between."),
        _ => None,
    };
    let message = format!("Waves cannot issue {}", plural(group));
    loss(explanation, Wording { kind: BottleneckKind::IssueStall, message, advice, group: Some(group) }, parts)
}

/// The time from issue to end; where the stall is unknown, that too.
fn execution(explanation: &Explanation, group: Group) -> Option<Loss> {
    if matches!(group.class, Class::Wait | Class::Barrier) {
        return None;
    }
    let parts = of_class(explanation, group).map(|instruction| {
        let cycles = instruction.cycles;
        let hidden = cycles.hidden;
        match cycles.stall.filter(|_| issues_to_a_unit(group.class)) {
            Some(stall) => Portion::of(instruction, cycles.latency - stall, hidden.map(|hidden| hidden.issue)),
            None => Portion::of(instruction, cycles.latency, hidden.map(|hidden| hidden.stall + hidden.issue)),
        }
    });
    let message = format!("Waves spend time in {}", plural(group));
    loss(explanation, Wording { kind: BottleneckKind::Execution, message, advice: None, group: Some(group) }, parts)
}

fn idle(explanation: &Explanation) -> Option<Loss> {
    let others = explanation.instructions.iter().filter(|instruction| instruction.group.class != Class::Barrier);
    let parts = others.filter_map(|instruction| {
        Some(Portion::of(instruction, instruction.cycles.idle?, instruction.cycles.hidden.map(|hidden| hidden.idle)))
    });
    let advice = "Usual causes are instruction cache misses, taken branches and results that are not ready.";
    let message = "Waves are idle before some instructions".to_owned();
    loss(explanation, Wording { kind: BottleneckKind::Idle, message, advice: Some(advice), group: None }, parts)
}

/// The measured occupancy, unless waves' starts or ends may be missing from it.
pub fn whole_occupancy<'a>(explanation: &'a Explanation, dispatch: &DispatchInfo<'_>) -> Option<&'a MeasuredOccupancy> {
    let is_cut = dispatch.diagnostics.iter().any(|diagnostic| diagnostic.impact.spoils_span());
    explanation.occupancy.measured.as_ref().filter(|_| !is_cut)
}

pub fn empty_units(explanation: &Explanation, dispatch: &DispatchInfo<'_>) -> Option<Bottleneck> {
    let measured = whole_occupancy(explanation, dispatch).filter(|own| own.empty_share >= LEAST_EMPTY_SHARE)?;
    Some(Bottleneck {
        kind: BottleneckKind::EmptyUnits,
        message: "Compute units hold no wave".to_owned(),
        cycles: measured.empty_cycles,
        share: measured.empty_share,
        hidden_cycles: None,
        path_share: None,
        gain: Gain::default(),
        sites: Vec::new(),
        advice: Some(on_rounds(measured)),
    })
}

fn on_rounds(measured: &MeasuredOccupancy) -> String {
    let MeasuredOccupancy { waves, units, rounds, last_round_fill, .. } = *measured;
    let launch =
        format!("{} took {} on {}", counted(waves, "wave"), counted(rounds, "round"), counted(units, "compute unit"));
    if rounds == 1 {
        format!("{launch}, so none has other work once it is done: launch more, smaller workgroups.")
    } else if last_round_fill < FULL_ROUND {
        let fill = percent(last_round_fill, 1.0);
        format!("{launch}, and the last was {fill} full: choose a tile that fills it, or make workgroups smaller.")
    } else {
        format!("{launch}, evenly, so some units started late or had longer workgroups: even out their work.")
    }
}
