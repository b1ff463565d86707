//! Reusing the walk of a wave for the next one, if that ran the same kinds of instructions from the same place.
//!
//! The waves of a kernel mostly do, and comparing categories costs a fraction of following the program.

use super::LineId;
use super::program::Program;
use crate::wave::{Anchor, RawWave};
use crate::{Category, Generation, Record};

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

impl LastWalk {
    pub fn remember(&mut self, start: Start, records: &[Record]) {
        self.start = Some(start);
        self.categories.clear();
        self.categories.extend(records.iter().map(Record::category));
    }

    /// Whether this wave repeats it, in which case it is counted.
    pub fn repeat(&mut self, start: Option<Start>, records: &[Record]) -> bool {
        let differs = |(records, categories): (&[Record], &[Category])| {
            records.iter().zip(categories).fold(0, |bits, (record, category)| bits | record.category().0 ^ category.0)
                != 0
        };
        let repeats = start.is_some()
            && (start, records.len()) == (self.start, self.categories.len())
            && !records.chunks(256).zip(self.categories.chunks(256)).any(differs);
        self.repeats += u64::from(repeats);
        repeats
    }

    /// Must precede another walk, whose guesses go by the counts of branches. `lines` are those of the last.
    pub fn forget(&mut self, lines: &[LineId], program: &mut Program) {
        self.start = None;
        let repeats = std::mem::take(&mut self.repeats);
        if repeats > 0 && !program.rules.is_old() {
            // The first record is anchored, and so not counted.
            for (category, line) in self.categories.iter().zip(lines).skip(1) {
                if matches!(*category, Category::JUMP | Category::NEXT) {
                    program.shortcuts[line.index()].outcomes[usize::from(*category == Category::JUMP)] += repeats;
                }
            }
        }
    }
}
