//! Charging each wait's stall to the operation that it waited for, by replaying the wave's counters.

use std::collections::BTreeMap;

use wavelens_core::Order;
use wavelens_isa::Class;
use wavelens_sqtt::{Cycles, LineId, Pc, Wave};

use super::lines::{Lines, Role};
use super::{Charge, Edge, InstructionCost, Observations, Producer, Waits, position, ratio};
use crate::counters::{CounterQueues, Retirement};

/// One execution of an instruction in a wave.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Execution {
    /// Its index among the wave's records.
    position: usize,
    /// The same with a barrier's two records counted as one.
    ordinal: i64,
}

/// Sums over the times that a wait charged an operation.
#[derive(Debug, Clone, Copy, Default)]
struct Sums {
    cycles: Cycles,
    shared: Cycles,
    count: i64,
    instructions: i64,
    distance: Cycles,
    retired: i64,
}

impl std::ops::AddAssign for Sums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.cycles += other.cycles;
        self.shared += other.shared;
        self.count += other.count;
        self.instructions += other.instructions;
        self.distance = self.distance.saturating_add(other.distance);
        self.retired += other.retired;
    }
}

impl Sums {
    fn mean(&self, sum: i64) -> f64 {
        ratio(sum, self.count).unwrap_or_default()
    }
}

impl From<Sums> for Charge {
    fn from(sums: Sums) -> Self {
        Self {
            cycles: sums.cycles,
            shared_cycles: sums.shared,
            count: sums.count,
            distance_instructions: sums.mean(sums.instructions),
            distance_cycles: sums.mean(sums.distance),
            retired: sums.mean(sums.retired),
        }
    }
}

/// A wait, and what it charged to an operation, or to none.
#[derive(Debug)]
pub struct Link {
    wait: Pc,
    producer: Option<Pc>,
    sums: Sums,
}

/// What one wait charged to each of its few producers. The unmatched line stands for none.
#[derive(Debug, Default)]
struct Account(Vec<(LineId, Sums)>);

impl Account {
    #[inline]
    fn add(&mut self, producer: LineId, sums: Sums) {
        match self.0.iter_mut().find(|(known, _)| *known == producer) {
            Some((_, total)) => *total += sums,
            None => self.0.push((producer, sums)),
        }
    }

    /// Shares the stall of `wait` among the candidates. The youngest get the cycles that are left over.
    fn charge(&mut self, wave: &Wave<'_>, wait: Execution, retirement: Retirement<'_, Execution>) {
        let record = &wave.records[wait.position];
        let stall = record.stall();
        let candidates = retirement.candidates.len() as Cycles;
        if candidates == 0 {
            return self.add(LineId::UNMATCHED, Sums { cycles: stall, count: 1, ..Sums::default() });
        }
        let is_shared = candidates > 1;
        let each = if is_shared { stall / candidates } else { stall };
        let left_over = stall - each * candidates;
        for (age, operation) in (0..).zip(retirement.candidates.iter().rev()) {
            let cycles = each + Cycles::from(age < left_over);
            let producer = &wave.records[operation.position];
            let sums = Sums {
                cycles,
                shared: if is_shared { cycles } else { 0 },
                count: 1,
                instructions: wait.ordinal - operation.ordinal,
                distance: record.time - (producer.time + producer.stall()),
                retired: retirement.count.max(1) as i64,
            };
            self.add(wave.lines[operation.position], sums);
        }
    }
}

#[derive(Debug, Default)]
pub struct Replay {
    queues: CounterQueues<Execution>,
    /// By the wait's line.
    accounts: Vec<Account>,
}

impl Replay {
    pub fn add(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.accounts.resize_with(lines.len(), Account::default);
        self.queues.clear();
        let mut repeats = 0;
        for (position, &line) in wave.lines.iter().enumerate() {
            let execution = Execution { position, ordinal: position as i64 - repeats };
            match lines.role(line) {
                Role::Producer => self.queues.issue(execution, lines.facts(line).increments.iter().copied()),
                Role::Wait => {
                    let retirement = self.queues.wait(lines.facts(line).waits.iter().copied());
                    self.accounts[line.index()].charge(wave, execution, retirement);
                }
                Role::Barrier => repeats += i64::from(wave.lines.get(position + 1) == Some(&line)),
                // It may have been any operation or wait.
                Role::Unmatched => self.queues.clear(),
                _ => {}
            }
        }
    }

    pub fn finish(self, lines: &Lines) -> Vec<Link> {
        let mut links = Vec::new();
        for (wait, account) in lines.with_pcs(self.accounts) {
            for (line, sums) in account.0 {
                let producer = (line != LineId::UNMATCHED).then(|| lines.pc(line));
                links.push(Link { wait, producer, sums });
            }
        }
        links
    }
}

/// Joins the engines' links, and notes on each instruction what it was charged.
pub fn charge(instructions: &mut [InstructionCost], engines: &[Observations]) -> Waits {
    let total_cycles = total_stall(instructions);
    let mut unattributed = 0;
    let mut by_producer = BTreeMap::<Pc, BTreeMap<Pc, Sums>>::new();
    for link in engines.iter().flat_map(|engine| &engine.waits) {
        match link.producer {
            Some(producer) => *by_producer.entry(producer).or_default().entry(link.wait).or_default() += link.sums,
            None => unattributed += link.sums.cycles,
        }
    }
    let mut charged = Vec::new();
    for (pc, by_wait) in by_producer {
        let Some(index) = position(instructions, pc) else { continue };
        let producer = producer(&instructions[index], by_wait);
        instructions[index].charged = producer.charge.cycles;
        charged.push(producer);
    }
    charged.greatest_first(|producer| producer.charge.cycles);
    Waits {
        total_cycles,
        unattributed_cycles: if engines.is_empty() { total_cycles } else { Some(unattributed) },
        shared_cycles: charged.iter().map(|producer| producer.charge.shared_cycles).sum(),
        charged,
    }
}

/// The stall of all waits; `None` if the listing has no stalls.
fn total_stall(instructions: &[InstructionCost]) -> Option<Cycles> {
    let mut total = 0;
    for instruction in instructions {
        let stall = instruction.cycles.stall?;
        if instruction.group.class == Class::Wait {
            total += stall;
        }
    }
    Some(total)
}

fn producer(instruction: &InstructionCost, by_wait: BTreeMap<Pc, Sums>) -> Producer {
    let mut total = Sums::default();
    let mut waits = Vec::new();
    for (pc, sums) in by_wait {
        total += sums;
        waits.push(Edge { pc, charge: sums.into() });
    }
    waits.greatest_first(|edge| edge.charge.cycles);
    Producer { place: instruction.place.clone(), group: instruction.group, charge: total.into(), waits }
}
