//! The four numbers that AMD's tools give each instruction.

use std::iter::Sum;
use std::ops::AddAssign;

use wavelens_sqtt::{Cycles, LineId, Pc, Record, Wave};

/// The totals of one instruction, or of several.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Counts {
    /// Executions.
    pub hits: i64,
    /// Cycles from the first attempt to issue to the end, the stall included.
    pub latency: Cycles,
    /// Cycles in which it could not issue.
    pub stall: Cycles,
    /// Cycles between the end of the wave's earlier instructions and its first attempt.
    pub idle: Cycles,
}

impl Counts {
    /// Latency plus idle: all the time that the instruction took from its wave.
    pub fn cost(&self) -> Cycles {
        self.latency + self.idle
    }

    /// The counts of one execution in a wave that was busy until `busy_until`, which moves on.
    #[inline]
    pub fn of(record: &Record, busy_until: &mut Cycles) -> Self {
        let idle = (record.time - *busy_until).max(0);
        *busy_until = record.end().max(*busy_until);
        Self { hits: 1, latency: record.duration.into(), stall: record.stall(), idle }
    }
}

impl AddAssign for Counts {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.hits += other.hits;
        self.latency += other.latency;
        self.stall += other.stall;
        self.idle += other.idle;
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        let mut total = Self::default();
        for part in counts {
            total += part;
        }
        total
    }
}

/// Adds up the waves of one parse.
#[derive(Debug, Default)]
pub struct Totals {
    /// Both by line.
    counts: Vec<Counts>,
    pcs: Vec<Pc>,
}

impl Totals {
    /// Adds a wave, and returns how many of its instructions had matched a line. The others count for nothing.
    pub fn add(&mut self, wave: &Wave<'_>) -> usize {
        self.pcs.extend_from_slice(&wave.pcs[self.pcs.len()..]);
        self.counts.resize(self.pcs.len(), Counts::default());
        let counts = &mut self.counts[..];
        let mut busy_until = wave.header.begin;
        let mut unmatched = 0;
        for (record, line) in wave.records.iter().zip(wave.lines) {
            if *line == LineId::UNMATCHED {
                unmatched += 1;
            } else {
                counts[line.index()] += Counts::of(record, &mut busy_until);
            }
        }
        wave.records.len() - unmatched
    }

    /// The instructions that ran, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (Pc, Counts)> {
        self.pcs.iter().copied().zip(self.counts.iter().copied()).filter(|(_, counts)| counts.hits > 0)
    }
}
