//! The records that one wave should decode to, and their totals.

use wavelens_sqtt::{Category, Cycles, Record};

use super::{Row, SimulatedWave};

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

    /// Records an instruction that was first tried at `from`, was held up until `issued`, and ended at `end`.
    pub fn add(&mut self, row: &mut Row, category: Category, [from, issued, end]: [Cycles; 3]) {
        row.hits += 1;
        row.latency += end - from;
        row.stall += issued - from;
        row.idle += from - self.end_or(self.wave.begin);
        self.end = Some(end);
        if self.keep_records {
            self.wave.instructions.push((Record::new(category, from, issued - from, end - from), row.pc));
        }
    }
}
