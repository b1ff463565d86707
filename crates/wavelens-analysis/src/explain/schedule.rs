//! What the registers allow: how far up a load can move, and how far down its wait.

use wavelens_isa::{Class, Counter, RegisterUse, Registers};

use super::route::{Route, Stop};
use super::{Edge, Producer};

/// How far up some loads can move within their block, with the arithmetic that gives their addresses.
pub struct Hoist<'a> {
    /// The other instructions that they can pass.
    pub instructions: usize,
    /// The mean cycles of those.
    pub cycles: f64,
    pub obstacle: Obstacle<'a>,
}

/// What loads cannot move above.
pub enum Obstacle<'a> {
    /// An instruction that cannot move with them, and writes a register that they need.
    Source(Stop<'a>, Registers),
    /// One that uses a register that they write.
    Destination(Stop<'a>, Registers),
    Barrier(Stop<'a>),
    /// A store that may go to the same place.
    Store(Stop<'a>),
    /// A branch, or an instruction whose registers are not known.
    BlockStart,
}

/// Moves `youngest` up, behind the others of the `count` loads that its wait retires, since passing those gains
/// nothing. `None` if that is no load, or its registers are not known.
pub fn hoist<'a>(route: &Route<'a>, youngest: &Stop<'a>, count: usize) -> Option<Hoist<'a>> {
    let class = youngest.typed.instruction.class;
    if youngest.typed.access.map_or(class != Class::ScalarMemory, |access| access.is_store) {
        return None;
    }
    let mut moving = RegisterUse::parse(&youngest.typed.text)?;
    let mut loads = 1;
    let mut hoist = Hoist { instructions: 0, cycles: 0.0, obstacle: Obstacle::BlockStart };
    for earlier in route.before(youngest.typed.pc) {
        let other = earlier.typed.instruction.class;
        let Some(registers) = RegisterUse::parse(&earlier.typed.text).filter(|_| other != Class::Branch) else { break };
        let is_store = earlier.typed.access.is_some_and(|access| access.is_store);
        let source = registers.changes(&moving.reads);
        let is_arithmetic =
            matches!(other, Class::Valu | Class::Salu) && !registers.writes.iter().any(|own| own.is_exec());
        if other == class && !is_store && loads < count || source.is_some() && is_arithmetic {
            loads += usize::from(other == class);
            take_along(&mut moving, registers);
            continue;
        }
        hoist.obstacle = if let Some(source) = source {
            Obstacle::Source(earlier, source)
        } else if let Some(destination) = registers.touches(&moving.writes) {
            Obstacle::Destination(earlier, destination)
        } else if other == Class::Barrier {
            Obstacle::Barrier(earlier)
        } else if is_store && (other == Class::Lds) == (class == Class::Lds) {
            Obstacle::Store(earlier)
        } else {
            hoist.instructions += 1;
            hoist.cycles += earlier.work();
            continue;
        };
        break;
    }
    Some(hoist)
}

/// Adds an earlier instruction to those that move.
fn take_along(moving: &mut RegisterUse, earlier: RegisterUse) {
    moving.reads.retain(|needed| !earlier.writes.contains(needed));
    moving.reads.extend(earlier.reads);
    moving.writes.extend(earlier.writes);
}

/// A wait for a load that is not needed yet.
pub struct EarlyWait<'a> {
    pub counter: Counter,
    /// The count that would do in its place. `None` if nothing that it retires is needed before `until`.
    pub sufficient: Option<usize>,
    /// The first instruction that needs the load, or a later wait that retires it anyway.
    pub until: Stop<'a>,
    /// The instructions between the two.
    pub instructions: usize,
    /// The mean cycles by which the wave could go on sooner.
    pub cycles: f64,
}

/// An operation that a wait retires.
struct Retired {
    /// Empty if its result goes to no register, so that nothing shows when it is needed.
    destinations: Vec<Registers>,
    /// The mean cycles from its issue to that of the youngest.
    lead: f64,
}

/// Looks at the wait of `edge`, of whose operations `producer` is the youngest.
pub fn early_wait<'a>(route: &Route<'a>, producer: &Producer, edge: &Edge) -> Option<EarlyWait<'a>> {
    let load = route.stop(producer.place.pc)?;
    let wait = route.stop(edge.pc)?;
    let counter = load.typed.instruction.increments().next().filter(|increment| increment.in_order)?.counter;
    let (_, count) = wait.typed.instruction.waits().find(|(named, _)| *named == counter)?;
    let retired = retired(route, &load, counter, edge.charge.retired.round() as usize)?;
    // How many of the youngest may stay outstanding.
    let mut unneeded = retired.iter().position(|operation| operation.destinations.is_empty()).unwrap_or(retired.len());
    let mut younger = usize::from(count);
    let mut work = 0.0;
    for (instructions, later) in route.after(edge.pc).enumerate() {
        let instruction = later.typed.instruction;
        let registers = RegisterUse::parse(&later.typed.text)?;
        let needed =
            retired[..unneeded].iter().position(|operation| registers.touches(&operation.destinations).is_some());
        let is_retired = instruction.waits().any(|(named, left)| named == counter && usize::from(left) <= younger);
        if unneeded == 0 || needed == Some(0) || is_retired || instruction.class == Class::Barrier {
            // An older operation that is needed is done only as much sooner as it was issued.
            let cycles = retired.get(unneeded).map_or(work, |needed| needed.lead.min(work));
            let sufficient = (unneeded < retired.len()).then_some(usize::from(count) + unneeded);
            return (cycles > 0.0).then_some(EarlyWait { counter, sufficient, until: later, instructions, cycles });
        }
        unneeded = needed.unwrap_or(unneeded);
        younger += instruction.increments().filter(|increment| increment.counter == counter).count();
        work += later.work();
    }
    None
}

/// The `count` operations on a counter that end with `youngest`, that one first. `None` unless all finish in order.
fn retired(route: &Route<'_>, youngest: &Stop<'_>, counter: Counter, count: usize) -> Option<Vec<Retired>> {
    let mut retired = vec![Retired { destinations: RegisterUse::parse(&youngest.typed.text)?.writes, lead: 0.0 }];
    let mut earlier = route.before(youngest.typed.pc);
    let mut lead = 0.0;
    while retired.len() < count {
        let stop = earlier.next()?;
        lead += stop.cost.cycles.cost as f64 / stop.cost.cycles.hits.max(1) as f64;
        if let Some(increment) = stop.typed.instruction.increments().find(|increment| increment.counter == counter) {
            if !increment.in_order {
                return None;
            }
            retired.push(Retired { destinations: RegisterUse::parse(&stop.typed.text)?.writes, lead });
        }
    }
    Some(retired)
}
