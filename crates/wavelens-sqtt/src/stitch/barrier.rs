//! gfx12 barrier waits that leave no token: recognising them, and putting a record in their place.

use super::LineId;
use super::class::Class;
use super::program::Code;
use super::walk::{agrees, was_not_run};
use crate::wave::RawWave;
use crate::{Category, Cycles, Record, Span, WaveState};

/// The barrier wait at `line` ran before the record at `position`.
#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub position: usize,
    pub line: LineId,
}

/// Whether `records` fit the lines from `first`, which follows a barrier wait, so that the wait left no record.
///
/// This is AMD's trial, which goes through the records twice as fast as through the lines.
pub fn fits_without(records: &[Record], first: Option<LineId>, code: &mut Code<'_>) -> bool {
    let mut position = 0;
    let mut cursor = first;
    // The class of the last line whose match was good evidence. Two of different classes settle the trial.
    let mut last_telling = None;
    while let Some(record) = records.get(position)
        && let Some(id) = cursor
    {
        let category = record.category();
        let line = code.line(id);
        let class = line.traits.class;
        cursor = code.fetch(if category == Category::JUMP { line.target } else { line.following });
        if cursor.is_none() || matches!(class, Class::Skip | Class::Unknown) {
            position += 1;
            continue;
        }
        let branches = class == Class::Branch && matches!(category, Category::JUMP | Category::NEXT);
        if !(branches || agrees(class, category, code) || was_not_run(class, category, code)) {
            return false;
        }
        let telling = category != Category::IMMED && class != Class::Is(Category::VALU);
        if telling && last_telling.replace(class).is_some_and(|last| last != class) {
            break;
        }
        position += 2;
    }
    true
}

/// Inserts a record for each gap, and a WAIT into the timeline where one fits.
pub fn fill_gaps(gaps: &[Gap], wave: &mut RawWave, lines: &mut Vec<LineId>) {
    let mut timeline = Splitter::new(wave.header.begin, std::mem::take(&mut wave.timeline.spans));
    let mut waits: Vec<(Gap, Record)> = Vec::with_capacity(gaps.len());
    for gap in gaps {
        if gap.position <= waits.last().map_or(0, |(last, _)| last.position) {
            continue;
        }
        let start = wave.records[gap.position - 1].end();
        let after = &mut wave.records[gap.position];
        if after.time == start && after.duration > 1 {
            after.time += 1;
            after.duration -= 1;
        }
        waits.push((*gap, Record::new(Category::IMMED, start, 0, after.time - start)));
        timeline.insert_wait(start, after.time);
    }
    wave.timeline.spans = timeline.finish();
    insert_all(&mut wave.records, waits.iter().map(|(gap, record)| (gap.position, *record)));
    insert_all(lines, waits.iter().map(|(gap, _)| (gap.position, gap.line)));
}

/// Inserts values before rising positions, moving each element once.
fn insert_all<T: Copy + Default>(
    list: &mut Vec<T>,
    values: impl ExactSizeIterator<Item = (usize, T)> + DoubleEndedIterator,
) {
    let mut unmoved = list.len();
    list.resize(unmoved + values.len(), T::default());
    for (earlier, (position, value)) in values.enumerate().rev() {
        list.copy_within(position..unmoved, position + earlier + 1);
        list[position + earlier] = value;
        unmoved = position;
    }
}

/// A span whose duration stops at the limits of 32 bits instead of wrapping.
fn saturated(state: WaveState, cycles: Cycles) -> Span {
    Span::new(state, cycles.clamp(i32::MIN.into(), i32::MAX.into()))
}

/// Copies a timeline, cutting waits out of its spans.
struct Splitter {
    old: std::vec::IntoIter<Span>,
    new: Vec<Span>,
    /// The end of what has been copied.
    clock: Cycles,
}

impl Splitter {
    fn new(begin: Cycles, spans: Vec<Span>) -> Self {
        Self { new: Vec::with_capacity(spans.len()), old: spans.into_iter(), clock: begin }
    }

    fn insert_wait(&mut self, start: Cycles, end: Cycles) {
        while self.clock <= start
            && let Some(span) = self.old.next()
        {
            self.clock += Cycles::from(span.duration);
            self.new.push(span);
        }
        if let Some(last) =
            self.new.pop_if(|last| Cycles::from(last.duration) >= self.clock - start && self.clock >= end)
        {
            self.new.extend([
                saturated(last.state, Cycles::from(last.duration) - (self.clock - start)),
                saturated(WaveState::WAIT, end - start),
                saturated(last.state, self.clock - end),
            ]);
        }
    }

    fn finish(mut self) -> Vec<Span> {
        self.new.extend(self.old);
        self.new
    }
}
