//! Which waves met at barriers, and what had kept the last of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelens_core::{Order, Row};
use wavelens_isa::Class;
use wavelens_sqtt::{Cycles, LineId, Pc, Wave};

use super::lines::{Lines, Role};
use super::{Barrier, InstructionCost, Lateness, Observations, Place, Waits, instruction_at, sum_by_key};

/// Waves that leave barriers no further apart than this have met. They need not be at the same instruction.
const TOGETHER: Cycles = 4;

/// A wave at a barrier.
#[derive(Debug, Clone, Copy)]
struct Passage {
    arrived: Cycles,
    left: Cycles,
    barrier: LineId,
    /// Where it had stalled most since its previous barrier; the unmatched line if nowhere.
    stalled_on: LineId,
}

/// Waves that were early, and by how much in all.
#[derive(Debug, Clone, Copy, Default)]
struct Earliness {
    waves: i64,
    cycles: Cycles,
}

impl std::ops::AddAssign for Earliness {
    fn add_assign(&mut self, other: Self) {
        self.waves += other.waves;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

/// The stall of a line in the latest stretch between barriers that it ran in.
#[derive(Debug, Clone, Copy, Default)]
struct StretchStall {
    stretch: u64,
    cycles: Cycles,
}

#[derive(Debug, Default)]
pub struct Meetings {
    passages: Vec<Passage>,
    /// By line.
    stalls: Vec<StretchStall>,
    /// The number of the current stretch.
    stretch: u64,
    executions: Vec<i64>,
    /// By the barrier, and what the last wave had stalled on.
    early: FxHashMap<(LineId, LineId), Earliness>,
}

/// The barriers of one trace.
#[derive(Debug)]
pub struct BarrierTotals {
    pub executions: BTreeMap<Pc, i64>,
    early: Vec<((Pc, Pc), Earliness)>,
}

impl Meetings {
    pub fn add(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.stalls.resize(lines.len(), StretchStall::default());
        self.executions.resize(lines.len(), 0);
        let mut from = 0;
        while let Some(length) = wave.lines[from..].iter().position(|line| lines.role(*line) == Role::Barrier) {
            let first = from + length;
            let barrier = wave.lines[first];
            // Under rules 0.2 a gfx9 barrier is two records.
            let last = first + usize::from(wave.lines.get(first + 1) == Some(&barrier));
            let stalled_on = self.most_stalled(wave, from..first);
            self.executions[barrier.index()] += 1;
            // A wave that the trace left at a barrier never left it.
            if last + 1 < wave.records.len() {
                let arrived = wave.records[first].time;
                let left = wave.records[last].end();
                self.passages.push(Passage { arrived, left, barrier, stalled_on });
            }
            from = last + 1;
        }
    }

    fn most_stalled(&mut self, wave: &Wave<'_>, range: std::ops::Range<usize>) -> LineId {
        self.stretch += 1;
        let mut most_cycles = 0;
        let mut most_stalled = LineId::UNMATCHED;
        for (record, &line) in wave.records[range.clone()].iter().zip(&wave.lines[range]) {
            let stall = &mut self.stalls[line.index()];
            let earlier = if stall.stretch == self.stretch { stall.cycles } else { 0 };
            *stall = StretchStall { stretch: self.stretch, cycles: earlier + record.stall() };
            if stall.cycles > most_cycles {
                most_cycles = stall.cycles;
                most_stalled = line;
            }
        }
        most_stalled
    }

    /// Accounts for the meetings that were over before `horizon`.
    pub fn settle(&mut self, horizon: Cycles) {
        self.passages.sort_by_key(|passage| passage.left);
        let mut done = 0;
        for group in self.passages.chunk_by(|a, b| b.left - a.left <= TOGETHER) {
            if group[group.len() - 1].left >= horizon - TOGETHER {
                break;
            }
            done += group.len();
            let Some(last) = group.iter().max_by_key(|passage| passage.arrived) else { continue };
            for passage in group.iter().filter(|passage| passage.arrived < last.arrived) {
                let early = Earliness { waves: 1, cycles: last.arrived - passage.arrived };
                *self.early.entry((passage.barrier, last.stalled_on)).or_default() += early;
            }
        }
        self.passages.drain(..done);
    }

    pub fn finish(mut self, lines: &Lines) -> BarrierTotals {
        self.settle(Cycles::MAX);
        let mut early = Vec::new();
        for ((barrier, cause), earliness) in self.early {
            early.push(((lines.pc(barrier), lines.pc(cause)), earliness));
        }
        BarrierTotals { executions: lines.with_pcs(self.executions).filter(|(_, count)| *count > 0).collect(), early }
    }
}

/// How often an instruction ran, with a barrier's two records as one.
pub fn executions(row: &Row, engines: &[Observations]) -> i64 {
    let counts = engines.iter().filter_map(|engine| engine.barriers.executions.get(&row.pc).copied());
    counts.reduce(|a, b| a + b).unwrap_or(row.counts.hits)
}

pub fn describe(instructions: &[InstructionCost], waits: &Waits, engines: &[Observations]) -> Vec<Barrier> {
    let early = sum_by_key(engines.iter().flat_map(|engine| engine.barriers.early.iter().copied()));
    let most_charged = most_charged(waits);
    let mut barriers = Vec::new();
    for instruction in instructions.iter().filter(|instruction| instruction.group.class == Class::Barrier) {
        let pc = instruction.place.pc;
        let own = early.range((pc, Pc::NULL)..).take_while(|((barrier, _), _)| *barrier == pc);
        let mut causes = Vec::new();
        for (&(_, cause), earliness) in own {
            causes.push(Lateness {
                stalled_on: instruction_at(instructions, cause).map(|stalled| stalled.place.clone()),
                waiting_for: most_charged.get(&cause).copied().cloned(),
                waves: earliness.waves,
                cycles: earliness.cycles,
            });
        }
        causes.greatest_first(|cause| cause.cycles);
        let executions = (!engines.is_empty()).then_some(instruction.executions);
        barriers.push(Barrier { place: instruction.place.clone(), cost: instruction.cycles.cost, executions, causes });
    }
    barriers.greatest_first(|barrier| barrier.cost);
    barriers
}

/// For each wait, the operation that it is most charged to.
fn most_charged(waits: &Waits) -> BTreeMap<Pc, &Place> {
    let mut edges: Vec<_> =
        waits.charged.iter().flat_map(|producer| producer.waits.iter().map(move |edge| (edge, producer))).collect();
    // Of the edges of one wait, the map keeps the last.
    edges.least_first(|(edge, _)| edge.charge.cycles);
    edges.into_iter().map(|(edge, producer)| (edge.pc, &producer.place)).collect()
}
