//! Reusing the walk of a wave for the next one, if that ran the same kinds of instructions from the same place.
//!
//! The waves of a kernel mostly do, and comparing categories costs a fraction of following the program.

use super::LineId;
use super::program::Program;
use crate::wave::{Anchor, RawWave};
use crate::{Category, Generation, Record, Rules};

/// Everything besides the categories on which a walk depends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Start {
    anchor: Anchor,
    generation: Generation,
    silent_barriers: bool,
}

impl Start {
    /// `None` for a wave with indirect jumps, or whose start was not traced.
    pub fn of(wave: &RawWave, generation: Generation, silent_barriers: bool) -> Option<Self> {
        let [anchor @ Anchor { position: 0, .. }] = wave.anchors[..] else { return None };
        Some(Self { anchor, generation, silent_barriers })
    }
}

/// The last wave that was walked, if a wave like it would be walked alike.
#[derive(Debug, Default)]
pub struct LastWalk {
    start: Option<Start>,
    categories: Vec<Category>,
    /// Waves that have reused it, whose branches the program has not counted yet.
    repeats: u64,
}

/// Whether any record is of another category. It has no early exit, so that it compiles to vector instructions.
fn differs(records: &[Record], categories: &[Category]) -> bool {
    let mut differences = 0;
    for (record, category) in records.iter().zip(categories) {
        differences |= record.category().0 ^ category.0;
    }
    differences != 0
}

impl LastWalk {
    pub fn remember(&mut self, start: Start, records: &[Record]) {
        self.start = Some(start);
        self.categories.clear();
        self.categories.extend(records.iter().map(Record::category));
    }

    /// Whether this wave repeats it, in which case it is counted.
    pub fn repeat(&mut self, start: Option<Start>, records: &[Record]) -> bool {
        const CHUNK: usize = 256;
        if start.is_none() || start != self.start || records.len() != self.categories.len() {
            return false;
        }
        let mut chunks = records.chunks(CHUNK).zip(self.categories.chunks(CHUNK));
        let repeats = !chunks.any(|(records, categories)| differs(records, categories));
        self.repeats += u64::from(repeats);
        repeats
    }

    /// Must precede another walk, whose guesses go by the counts of branches. `lines` are those of the last.
    pub fn forget(&mut self, lines: &[LineId], program: &mut Program) {
        self.start = None;
        let repeats = std::mem::take(&mut self.repeats);
        if repeats > 0 && program.rules != Rules::V0_1 {
            // The first record is anchored, and so not counted.
            for (category, line) in self.categories.iter().zip(lines).skip(1) {
                if matches!(*category, Category::JUMP | Category::NEXT) {
                    program.shortcuts[line.index()].outcomes[usize::from(*category == Category::JUMP)] += repeats;
                }
            }
        }
    }
}
