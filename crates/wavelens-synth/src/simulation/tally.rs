//! The records that one wave should decode to, and their totals.

use wavelens_sqtt::{Category, Cycles, Record};

use super::{Row, SimulatedWave};

/// When an instruction was first tried, when it issued, and when it ended.
#[derive(Debug, Clone, Copy)]
pub struct Times {
    pub tried: Cycles,
    pub issued: Cycles,
    pub end: Cycles,
}

impl Times {
    pub fn of(record: Record) -> Self {
        Self { tried: record.time, issued: record.time + record.stall(), end: record.end() }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub wave: SimulatedWave,
    keep_records: bool,
    /// The end of the last record.
    end: Option<Cycles>,
    /// A barrier whose record depends on what comes next, and its line.
    pub unfinished: Option<(Record, usize)>,
}

impl Tally {
    pub fn new(wave: SimulatedWave, keep_records: bool) -> Self {
        Self { wave, keep_records, end: None, unfinished: None }
    }

    /// When the last record ended, or `otherwise` before the first.
    pub fn end_or(&self, otherwise: Cycles) -> Cycles {
        self.end.unwrap_or(otherwise)
    }

    /// Records an instruction, and adds it to the totals of its row.
    pub fn add(&mut self, row: &mut Row, category: Category, times: Times) {
        let Times { tried, issued, end } = times;
        row.hits += 1;
        row.latency += end - tried;
        row.stall += issued - tried;
        row.idle += tried - self.end_or(self.wave.begin);
        self.end = Some(end);
        if self.keep_records {
            self.wave.instructions.push((Record::new(category, tried, issued - tried, end - tried), row.pc));
        }
    }
}
