//! Charging each wait's stall to the operation that it waited for, by replaying the wave's counters.

use std::cmp::Reverse;
use std::collections::VecDeque;

use wavelens_isa::{Class, Counter};
use wavelens_sqtt::{Cycles, LineId, Pc, Record, Wave};

use super::lines::{Lines, Role};
use super::{Charge, Edge, Executed, Observed, Producer, Waits, position, ratio, sum_by_key};

/// No counter has more than six bits, so an older operation than this has retired.
const MOST_OUTSTANDING: usize = 64;

#[derive(Debug, Clone, Copy)]
struct Operation {
    line: LineId,
    in_order: bool,
    /// Its index among the wave's records.
    position: usize,
    /// The same with a barrier's two records counted as one.
    ordinal: i64,
}

#[derive(Debug, Default)]
struct Queue {
    /// The oldest first.
    operations: VecDeque<Operation>,
    unordered: usize,
}

impl Queue {
    #[inline]
    fn push(&mut self, operation: Operation) {
        if self.operations.len() == MOST_OUTSTANDING {
            self.unordered -= usize::from(self.operations.pop_front().is_some_and(|oldest| !oldest.in_order));
        }
        self.unordered += usize::from(!operation.in_order);
        self.operations.push_back(operation);
    }

    fn clear(&mut self) {
        self.operations.clear();
        self.unordered = 0;
    }

    /// Waits until `left` remain. Adds those that may have been the last to finish, and gives how many finished.
    #[inline]
    fn retire(&mut self, left: usize, candidates: &mut Vec<Operation>) -> usize {
        let count = self.operations.len().saturating_sub(left);
        if self.unordered == 0 {
            candidates.extend(self.operations.drain(..count).next_back());
        } else if left == 0 {
            candidates.extend(&self.operations);
            self.clear();
        } else if count > 0 {
            // Any unordered operation may be among those that finished, and none is sure to be.
            let (surely_done, mut ordered) = (count.saturating_sub(self.unordered), 0);
            self.operations.retain(|operation| {
                ordered += usize::from(operation.in_order);
                candidates.extend((!operation.in_order || ordered <= count).then_some(*operation));
                !operation.in_order || ordered > surely_done
            });
        }
        count
    }
}

/// Sums over the times that a wait charged an operation.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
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

impl From<Sums> for Charge {
    fn from(sums: Sums) -> Self {
        let mean = |sum| ratio(sum, sums.count).unwrap_or_default();
        Self {
            cycles: sums.cycles,
            shared_cycles: sums.shared,
            count: sums.count,
            distance_instructions: mean(sums.instructions),
            distance_cycles: mean(sums.distance),
            retired: mean(sums.retired),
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

#[derive(Debug, Default)]
pub struct Replay {
    queues: [Queue; Counter::ALL.len()],
    candidates: Vec<Operation>,
    /// By the wait's line, its few producers. The unmatched line stands for none.
    charges: Vec<Vec<(LineId, Sums)>>,
}

impl Replay {
    pub fn add(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.charges.resize_with(lines.len(), Vec::new);
        self.forget();
        let mut repeats = 0;
        for (position, &line) in wave.lines.iter().enumerate() {
            let ordinal = position as i64 - repeats;
            match lines.role(line) {
                Role::Producer => {
                    for increment in &lines.facts(line).increments {
                        let operation = Operation { line, in_order: increment.in_order, position, ordinal };
                        (0..increment.amount).for_each(|_| self.queues[increment.counter as usize].push(operation));
                    }
                }
                Role::Wait => {
                    let retired = self.retire(&lines.facts(line).waits);
                    self.charge(line, (&wave.records[position], ordinal), retired, wave.records);
                }
                Role::Barrier => repeats += i64::from(wave.lines.get(position + 1) == Some(&line)),
                // It may have been any operation or wait.
                Role::Unmatched => self.forget(),
                _ => {}
            }
        }
    }

    fn forget(&mut self) {
        self.queues.iter_mut().for_each(Queue::clear);
    }

    /// Finds the candidates, oldest first, and gives how many operations finished.
    fn retire(&mut self, waits: &[(Counter, u16)]) -> usize {
        self.candidates.clear();
        let retire =
            |&(counter, left): &(Counter, u16)| self.queues[counter as usize].retire(left.into(), &mut self.candidates);
        let retired: usize = waits.iter().map(retire).sum();
        let with_repeats = self.candidates.len();
        if with_repeats > 1 {
            // A flat operation is on two counters.
            self.candidates.sort_unstable_by_key(|operation| operation.position);
            self.candidates.dedup_by_key(|operation| operation.position);
        }
        retired.saturating_sub(with_repeats - self.candidates.len()).max(1)
    }

    fn charge(&mut self, line: LineId, (wait, ordinal): (&Record, i64), retired: usize, records: &[Record]) {
        let charges = &mut self.charges[line.index()];
        let mut add = |producer, sums| match charges.iter_mut().find(|(known, _)| *known == producer) {
            Some((_, total)) => *total += sums,
            None => charges.push((producer, sums)),
        };
        let (each, odd) = match self.candidates.len() as Cycles {
            0 => return add(LineId::UNMATCHED, Sums { cycles: wait.stall(), count: 1, ..Sums::default() }),
            1 => (wait.stall(), 0),
            count => (wait.stall() / count, wait.stall() % count),
        };
        for (age, operation) in (0..).zip(self.candidates.iter().rev()) {
            let (cycles, record) = (each + Cycles::from(age < odd), &records[operation.position]);
            let sums = Sums {
                cycles,
                shared: if self.candidates.len() > 1 { cycles } else { 0 },
                count: 1,
                instructions: ordinal - operation.ordinal,
                distance: wait.time - (record.time + record.stall()),
                retired: retired as i64,
            };
            add(operation.line, sums);
        }
    }

    pub fn finish(self, lines: &Lines) -> Vec<Link> {
        let links = lines.with_pcs(self.charges).flat_map(|(wait, charges)| {
            let pc = |line| (line != LineId::UNMATCHED).then(|| lines.pc(line));
            charges.into_iter().map(move |(line, sums)| Link { wait, producer: pc(line), sums })
        });
        links.collect()
    }
}

/// Joins the engines' links, and notes on each instruction what it was charged.
pub fn charge(instructions: &mut [Executed], engines: &[Observed]) -> Waits {
    let stalls = instructions
        .iter()
        .map(|executed| Some(executed.cycles.stall? * i64::from(executed.class.class == Class::Wait)));
    let total_cycles: Option<Cycles> = stalls.sum();
    let links = engines.iter().flat_map(|engine| &engine.waits);
    let unattributed = links.clone().filter(|link| link.producer.is_none()).map(|link| link.sums.cycles).sum();
    let links = Vec::from_iter(sum_by_key(links.filter_map(|link| Some(((link.producer?, link.wait), link.sums)))));
    let producer = |links: &[((Pc, Pc), Sums)]| {
        let executed = &mut instructions[position(instructions, links[0].0.0)?];
        let mut sums = Sums::default();
        links.iter().for_each(|(_, more)| sums += *more);
        executed.charged = sums.cycles;
        let mut waits: Vec<Edge> = links.iter().map(|&((_, pc), sums)| Edge { pc, charge: sums.into() }).collect();
        waits.sort_by_key(|edge| Reverse(edge.charge.cycles));
        Some(Producer { place: executed.place.clone(), class: executed.class, charge: sums.into(), waits })
    };
    let mut charged: Vec<Producer> = links.chunk_by(|(a, _), (b, _)| a.0 == b.0).filter_map(producer).collect();
    charged.sort_by_key(|producer| Reverse(producer.charge.cycles));
    Waits {
        total_cycles,
        unattributed_cycles: if engines.is_empty() { total_cycles } else { Some(unattributed) },
        shared_cycles: charged.iter().map(|producer| producer.charge.shared_cycles).sum(),
        charged,
    }
}
