//! The edges from a wave's operations to the waits that retire them.

use wavelens_sqtt::{Cycles, LineId};

use super::account::{Account, Kind, Part};
use super::graph::{Graph, Mark};
use crate::counters::Retirement;

/// An operation that no wait has retired. They order as they were issued.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Operation {
    pub issued: Cycles,
    /// Holds its issue.
    pub mark: Mark,
    pub line: LineId,
    pub kind: Kind,
    pub is_store: bool,
}

/// The latencies of one kind of operation, from the waits that stalled on no other kind.
#[derive(Debug, Clone, Copy, Default)]
struct Seen {
    least: Option<Cycles>,
    sum: Cycles,
    count: i64,
    /// How many waits retired such a load and did not stall for it.
    in_time: i64,
}

impl Seen {
    /// A latency for an operation that was not waited for. Waits stall only for the slowest, so the fewer of them
    /// stall, the less their latencies say of the rest.
    fn hidden_latency(&self, kind: Kind) -> Cycles {
        let usual = usual(kind);
        match self.least {
            Some(least) if least <= usual => least,
            Some(least) => usual + (least - usual).saturating_mul(self.count) / (self.count + self.in_time),
            None => usual,
        }
    }
}

/// What the trace has shown of latencies so far.
#[derive(Debug, Default)]
pub struct Latencies([Seen; Kind::ALL.len()]);

impl Latencies {
    /// Whether waits for vector memory so seldom stalled that its latency is mostly a guess.
    pub fn hide_vector_memory(&self) -> bool {
        let seen = self.0[Kind::VectorMemory as usize];
        seen.in_time > 20 * seen.count
    }

    /// Gives the wait that `wave` leaves at `time` an edge from each operation that it retires.
    ///
    /// Only a wait that stalled shows a latency. Another operation may have been done long before.
    #[inline]
    pub fn retire(&mut self, graph: &mut Graph, wave: Mark, time: Cycles, retirement: Retirement<'_, Operation>) {
        let has_stalled = graph.time(wave) < time;
        let awaited = if has_stalled { self.awaited(time, retirement.candidates) } else { None };
        if let Some(operation) = awaited {
            hold_back(graph, operation, wave, time - operation.issued);
        }
        for operation in retirement.candidates {
            let is_in_time = !operation.is_store && awaited.is_none_or(|last| last.kind != operation.kind);
            self.0[operation.kind as usize].in_time += i64::from(is_in_time);
        }
        for &operation in retirement.finished {
            let latency = match awaited {
                // What was issued just before it is unlikely to have been much quicker.
                Some(last) if last.kind == operation.kind && last.is_store == operation.is_store => time - last.issued,
                _ => self.0[operation.kind as usize].hidden_latency(operation.kind),
            };
            if Some(operation) != awaited {
                hold_back(graph, operation, wave, latency.min(time - operation.issued));
            }
            graph.release(operation.mark);
        }
    }

    /// The operation that ended a stall at `time`: the one that is youngest for its kind.
    fn awaited(&mut self, time: Cycles, candidates: &[Operation]) -> Option<Operation> {
        let youngest = *candidates.last()?;
        if candidates.iter().all(|other| other.kind == youngest.kind) {
            let latency = time - youngest.issued;
            let seen = &mut self.0[youngest.kind as usize];
            seen.least = Some(seen.least.map_or(latency, |least| least.min(latency)));
            seen.sum = seen.sum.saturating_add(latency);
            seen.count += 1;
            return Some(youngest);
        }
        candidates.iter().copied().min_by(|a, b| self.relative_age(*a, time).total_cmp(&self.relative_age(*b, time)))
    }

    fn relative_age(&self, operation: Operation, time: Cycles) -> f64 {
        let seen = self.0[operation.kind as usize];
        let mean = (seen.sum as f64 + usual(operation.kind) as f64) / (seen.count + 1) as f64;
        (time - operation.issued) as f64 / mean
    }
}

/// A round figure for the latency of a read that finds no queue, for as long as the trace has shown none.
fn usual(kind: Kind) -> Cycles {
    match kind {
        Kind::VectorMemory => 600,
        Kind::Lds => 100,
        _ => 200,
    }
}

#[inline]
fn hold_back(graph: &mut Graph, operation: Operation, wave: Mark, latency: Cycles) {
    graph.hold_back(operation.mark, wave, latency, Account::new(operation.line, Part::Latency));
}
