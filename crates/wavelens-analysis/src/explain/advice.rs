//! What to do about a loss, worked out from the kernel's own code.

use wavelens_core::Order;
use wavelens_core::words::{counted, grouped, percent, some_of, trimmed};
use wavelens_isa::{Class, mnemonic};

use super::bottlenecks::{Loss, named, plural};
use super::route::Route;
use super::schedule::{self, Hoist, Obstacle};
use super::{BottleneckKind, Explanation, InstructionCost, Place, sum_by_key};
use crate::class::Group;
use crate::path::PathTotals;

/// A move by fewer instructions than this is not worth making.
const LEAST_MOVE: usize = 3;

/// `None` where the code tells nothing.
pub fn on(loss: &Loss, explanation: &Explanation, path: &PathTotals, route: &Route<'_>) -> Option<String> {
    let site = &loss.bottleneck.sites.first()?.place;
    match (loss.bottleneck.kind, loss.group) {
        (BottleneckKind::Barrier, _) => Some(format!(
            "Waves only wait here for the last of them. The barriers themselves are {} of the path.",
            percent(path.share_of(&loss.scenario).share, 1.0)
        )),
        (BottleneckKind::Idle, _) => {
            let (before, _) = path.sites_of(&loss.scenario).into_iter().next()?;
            Some(after_idle(&before, explanation))
        }
        (BottleneckKind::Wait, _) => on_wait(site, explanation, route),
        (_, Some(group)) if group.class == Class::Matrix && loss.bottleneck.kind == BottleneckKind::Execution => {
            Some("This is the kernel's own work, at the matrix unit's peak rate.".to_owned())
        }
        (BottleneckKind::IssueStall, Some(group)) if is_queued(group) => Some(on_queue(site, group, explanation)),
        (_, Some(group)) => Some(format!("{}.", Work::around(site, group, explanation).mix())),
        _ => None,
    }
}

fn is_queued(group: Group) -> bool {
    matches!(group.class, Class::VectorLoad | Class::VectorStore | Class::Lds)
}

fn after_idle(before: &Place, explanation: &Explanation) -> String {
    let is_branch = explanation.instruction(before.pc).is_some_and(|own| own.group.class == Class::Branch);
    let remedy = if is_branch {
        "a taken branch costs a fetch, so unroll the loop or let the usual case fall through"
    } else {
        "if the next instruction needs its result, put independent work between them"
    };
    format!("The most on the path comes after {}: {remedy}.", named(before))
}

fn on_wait(site: &Place, explanation: &Explanation, route: &Route<'_>) -> Option<String> {
    let charge = explanation.waits.charged.iter().find(|producer| producer.place.pc == site.pc)?.charge;
    let stall = charge.cycles as f64 / charge.count.max(1) as f64;
    let opening = format!("The wait for {:#x} stalls {} cycles on average", site.pc.address, grouped(stall.round()));
    let load = route.stop(site.pc)?;
    let count = charge.retired.round() as usize;
    let Some(Hoist { instructions, cycles, obstacle }) = schedule::hoist(route, &load, count) else {
        return Some(format!("{opening}, though that loads no register: wait only where another wave needs it."));
    };
    let (place, remedy) = describe(&obstacle, load.cost.loop_head.is_some());
    let company = if count > 1 { ", with the loads before it," } else { "" };
    Some(if instructions < LEAST_MOVE {
        format!("{opening}. It{company} is as early as it can be, {place}: {remedy}.")
    } else {
        let more = if cycles < stall { format!(" To hide more, {remedy}.") } else { String::new() };
        format!(
            "{opening}. It{company} can pass {instructions} earlier instructions (about {cycles:.0} cycles), and be issued {place}.{more}"
        )
    })
}

/// Where an obstacle stops a load, and how to get past it.
fn describe(obstacle: &Obstacle<'_>, is_in_loop: bool) -> (String, &'static str) {
    match obstacle {
        Obstacle::Source(stop, registers) => {
            (format!("after {:#x}, which writes its {registers}", stop.address()), "issue that one earlier")
        }
        Obstacle::Destination(stop, registers) => {
            (format!("after {:#x}, which uses its {registers}", stop.address()), "give it other registers")
        }
        Obstacle::Barrier(stop) => {
            (format!("after the barrier at {:#x}", stop.address()), "load a phase ahead, into a second buffer")
        }
        Obstacle::Store(stop) => {
            (format!("after the store at {:#x}", stop.address()), "show the compiler that the two cannot overlap")
        }
        Obstacle::BlockStart if is_in_loop => ("at the start of its block".to_owned(), "load one iteration ahead"),
        Obstacle::BlockStart => ("at the start of its block".to_owned(), "put independent work before the wait"),
    }
}

fn on_queue(site: &Place, group: Group, explanation: &Explanation) -> String {
    let work = Work::around(site, group, explanation);
    let first = work.instructions.iter().position(|instruction| instruction.group == group).unwrap_or(0);
    let last = work.instructions.iter().rposition(|instruction| instruction.group == group).unwrap_or(first);
    let is_burst = work.is_loop && last > first && 2 * (last - first) < work.instructions.len();
    let remedy = if is_burst {
        format!(
            "They come within {} of its {} instructions, from {:#x} to {:#x}: spread them over the rest",
            last - first + 1,
            work.instructions.len(),
            work.instructions[first].place.pc.address,
            work.instructions[last].place.pc.address
        )
    } else if group.class == Class::Lds {
        "Their queue is full: make them fewer, and check them for bank conflicts".to_owned()
    } else {
        "Their queue is full: make them fewer, and check that neighbouring lanes use neighbouring addresses".to_owned()
    };
    format!("{}. {remedy}.", work.mix())
}

/// The innermost loop around an instruction, or else all code outside loops.
struct Work<'a> {
    instructions: Vec<&'a InstructionCost>,
    group: Group,
    is_loop: bool,
    /// The times that it ran.
    runs: i64,
}

impl<'a> Work<'a> {
    fn around(site: &Place, group: Group, explanation: &'a Explanation) -> Self {
        let head = explanation.instruction(site.pc).and_then(|instruction| instruction.loop_head);
        let same_object =
            explanation.instructions.iter().filter(|other| other.place.pc.code_object == site.pc.code_object);
        let instructions: Vec<_> = same_object.filter(|other| other.loop_head == head).collect();
        let found = explanation.loops.iter().find(|found| Some(found.head) == head && found.contains(site.pc));
        let runs = found.map_or(instructions.first().map_or(1, |first| first.cycles.hits), |found| found.iterations);
        Self { instructions, group, is_loop: found.is_some(), runs: runs.max(1) }
    }

    /// Such as `An iteration has 10 vector loads: 8 buffer_load_dwordx4, 2 buffer_load_dword`.
    fn mix(&self) -> String {
        let own = self.instructions.iter().filter(|instruction| instruction.group == self.group);
        let hits = sum_by_key(own.map(|instruction| (mnemonic(&instruction.place.text), instruction.cycles.hits)));
        let mut hits = Vec::from_iter(hits);
        hits.greatest_first(|(_, hits)| *hits);
        let all = self.each_time(hits.iter().map(|(_, hits)| hits).sum());
        let subject = if self.is_loop { "An iteration of their loop has" } else { "Outside loops a wave runs" };
        match hits[..] {
            [(only, _)] => format!("{subject} {all} {only}"),
            _ => {
                let opcodes = hits.iter().map(|(name, hits)| format!("{} {name}", self.each_time(*hits)));
                let rest = if hits.len() > 3 {
                    format!(" and {}", counted(hits.len() - 3, "other opcode"))
                } else {
                    String::new()
                };
                format!("{subject} {all} {}: {}{rest}", plural(self.group), some_of(opcodes.take(3), 3))
            }
        }
    }

    fn each_time(&self, hits: i64) -> String {
        trimmed(hits as f64 / self.runs as f64, 2)
    }
}
