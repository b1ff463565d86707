//! Which waves met at barriers, and what had kept the last of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use wavelens_isa::Class;
use wavelens_sqtt::{Cycles, LineId, Pc, Wave};

use super::lines::{Lines, Role};
use super::{Barrier, Executed, Lateness, Observed, Waits, find, sum_by_key};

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
struct Early {
    waves: i64,
    cycles: Cycles,
}

impl std::ops::AddAssign for Early {
    fn add_assign(&mut self, other: Self) {
        self.waves += other.waves;
        self.cycles = self.cycles.saturating_add(other.cycles);
    }
}

#[derive(Debug, Default)]
pub struct Meetings {
    passages: Vec<Passage>,
    /// By line, the stall in a stretch between barriers, and the number of that stretch.
    stalls: Vec<(u64, Cycles)>,
    stretch: u64,
    executions: Vec<i64>,
    /// By the barrier, and what the last wave had stalled on.
    early: FxHashMap<(LineId, LineId), Early>,
}

/// The barriers of one trace.
#[derive(Debug)]
pub struct Met {
    pub executions: BTreeMap<Pc, i64>,
    early: Vec<((Pc, Pc), Early)>,
}

impl Meetings {
    pub fn add(&mut self, wave: &Wave<'_>, lines: &Lines) {
        self.stalls.resize(lines.len(), (0, 0));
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
                let (arrived, left) = (wave.records[first].time, wave.records[last].end());
                self.passages.push(Passage { arrived, left, barrier, stalled_on });
            }
            from = last + 1;
        }
    }

    fn most_stalled(&mut self, wave: &Wave<'_>, range: std::ops::Range<usize>) -> LineId {
        self.stretch += 1;
        let mut most = (0, LineId::UNMATCHED);
        for (record, &line) in wave.records[range.clone()].iter().zip(&wave.lines[range]) {
            let (stretch, stall) = &mut self.stalls[line.index()];
            *stall = record.stall() + if *stretch == self.stretch { *stall } else { 0 };
            *stretch = self.stretch;
            most = if *stall > most.0 { (*stall, line) } else { most };
        }
        most.1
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
                let early = Early { waves: 1, cycles: last.arrived - passage.arrived };
                *self.early.entry((passage.barrier, last.stalled_on)).or_default() += early;
            }
        }
        self.passages.drain(..done);
    }

    pub fn finish(mut self, lines: &Lines) -> Met {
        self.settle(Cycles::MAX);
        let by_pc = |((barrier, cause), early)| ((lines.pc(barrier), lines.pc(cause)), early);
        Met {
            executions: lines.with_pcs(self.executions).filter(|(_, count)| *count > 0).collect(),
            early: self.early.into_iter().map(by_pc).collect(),
        }
    }
}

/// How often an instruction ran, with a barrier's two records as one.
pub fn executions(executed: &Executed, engines: &[Observed]) -> i64 {
    let counts = engines.iter().filter_map(|engine| engine.barriers.executions.get(&executed.place.pc).copied());
    counts.reduce(|a, b| a + b).unwrap_or(executed.cycles.hits)
}

pub fn describe(instructions: &[Executed], waits: &Waits, engines: &[Observed]) -> Vec<Barrier> {
    let early = sum_by_key(engines.iter().flat_map(|engine| engine.barriers.early.iter().copied()));
    let mut edges: Vec<_> =
        waits.charged.iter().flat_map(|producer| producer.waits.iter().map(move |edge| (edge, producer))).collect();
    edges.sort_by_key(|(edge, _)| edge.charge.cycles);
    let most_charged: BTreeMap<Pc, _> = edges.into_iter().map(|(edge, producer)| (edge.pc, &producer.place)).collect();
    let lateness = |(&(_, cause), early): (&(Pc, Pc), &Early)| Lateness {
        stalled_on: find(instructions, cause).map(|executed| executed.place.clone()),
        waiting_for: most_charged.get(&cause).copied().cloned(),
        waves: early.waves,
        cycles: early.cycles,
    };
    let barrier = |executed: &Executed| {
        let pc = executed.place.pc;
        let own = early.range((pc, Pc::NULL)..).take_while(|((barrier, _), _)| *barrier == pc);
        let mut causes: Vec<Lateness> = own.map(lateness).collect();
        causes.sort_by_key(|cause| Reverse(cause.cycles));
        let executions = (!engines.is_empty()).then(|| executions(executed, engines));
        Barrier { place: executed.place.clone(), cost: executed.cycles.cost, executions, causes }
    };
    let mut barriers: Vec<Barrier> =
        instructions.iter().filter(|executed| executed.class.class == Class::Barrier).map(barrier).collect();
    barriers.sort_by_key(|barrier| Reverse(barrier.cost));
    barriers
}
