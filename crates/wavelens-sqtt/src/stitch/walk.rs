//! Matching one wave's records to the lines of its program.

use super::LineId;
use super::barrier::{self, Gap};
use super::class::Class;
use super::program::{Code, Line, Shortcut};
use crate::wave::RawWave;
use crate::{Category, Cycles, Fault, Generation, Record, Rules};

const MOST_MISSES: u32 = 1000;
/// AMD's decoder never stops passing over lines. No program has this many in a row that leave no token.
const MOST_PASSES: u32 = 4096;

pub struct Walk<'a> {
    code: Code<'a>,
    wave: &'a mut RawWave,
    lines: &'a mut [LineId],
    silent_barriers: bool,
    /// Off for the plain path, and once an anchor has moved the walk back to records that have their line.
    take_shortcuts: bool,
    position: usize,
    next_anchor: usize,
    /// The line expected next.
    cursor: Option<LineId>,
    /// Where the cursor stood before the lines just passed over, if only such lines came since.
    arrived_at: Option<LineId>,
    misses: u32,
    passes: u32,
    /// Instructions that the hardware reported as immediate, whose waits may then have no record.
    credits: u64,
    result: WalkResult,
}

/// What a walk found, besides the lines.
#[derive(Debug, Default)]
pub struct WalkResult {
    /// The position at which it ended.
    pub reached: usize,
    /// Where barrier waits left no record.
    pub gaps: Vec<Gap>,
    /// The positions of the records whose times it corrected.
    pub corrected: Vec<usize>,
    /// Whether it guessed a branch or missed a line.
    strayed: bool,
    /// Whether it ran a trial for a barrier wait, and whether it came to a first verdict on one.
    tried_barrier: bool,
    judged_barrier: bool,
}

impl WalkResult {
    /// Whether the same categories would give the same walk again. A verdict changes what later trials find.
    pub fn is_repeatable(&self) -> bool {
        !(self.strayed || (self.tried_barrier && self.judged_barrier))
    }
}

/// What comparing a record with a line comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Verdict {
    /// A match that depends on nothing but the line and the category.
    SureMatch,
    Match,
    /// The line leaves no token.
    Skip,
    /// The line is taken to have run without leaving a record, this time.
    Pass,
    /// The line should have left a record, and this one is not it.
    Miss,
    /// The walk cannot go on.
    Stop,
}

/// Whether a line of this class is the ordinary cause of such a record.
pub fn agrees(class: Class, category: Category, code: &Code<'_>) -> bool {
    let Class::Is(expected) = class else { return false };
    match (expected, category) {
        (Category::IMMED, Category::MESSAGE) | (Category::VMEM, Category::FLAT) => true,
        (Category::FLAT, Category::VMEM) => code.program.rules != Rules::V0_1,
        _ => expected == category,
    }
}

/// From gfx10, an instruction that the hardware did not really run is reported as immediate.
pub fn was_not_run(class: Class, category: Category, code: &Code<'_>) -> bool {
    category == Category::IMMED
        && code.generation != Generation::Gfx9
        && match class {
            Class::Is(Category::SMEM) => code.program.rules != Rules::V0_1,
            Class::Is(Category::VMEM | Category::FLAT | Category::LDS | Category::VALU) => true,
            _ => false,
        }
}

/// Corrects the times of the record at `position`, which matched a line that takes longer than the trace says.
pub fn correct(records: &mut [Record], position: usize, generation: Generation, wave_end: Cycles) {
    let record = records[position];
    let (earlier, longer) = if generation == Generation::Gfx9 {
        let room_before = records.get(position.wrapping_sub(1)).is_some_and(|before| record.time > before.end());
        let next = records.get(position + 1).map_or(wave_end, |next| next.time);
        if room_before {
            (4, 4 + 4 * i32::from(record.end() < next))
        } else {
            (0, 4 * i32::from(record.end() + 4 <= next))
        }
    } else {
        (0, (record.stall() + 2 - Cycles::from(record.duration)).max(0) as i32)
    };
    records[position].time -= earlier;
    records[position].duration = record.duration.wrapping_add(longer);
}

/// Gives records their lines for as long as shortcuts know them. Returns how many it gave one.
#[inline(always)]
fn follow(records: &[Record], lines: &mut [LineId], shortcuts: &mut [Shortcut], cursor: &mut LineId) -> usize {
    for (position, (record, line)) in records.iter().zip(lines).enumerate() {
        let shortcut = &mut shortcuts[cursor.index()];
        if u32::from(shortcut.categories) & 1u32.wrapping_shl(record.category().0.into()) == 0 {
            return position;
        }
        let taken = usize::from(record.category() == Category::JUMP);
        shortcut.outcomes[taken] += 1;
        let next = shortcut.next[taken];
        *line = shortcut.line;
        *cursor = next;
    }
    records.len()
}

impl<'a> Walk<'a> {
    pub fn new(
        code: Code<'a>,
        wave: &'a mut RawWave,
        lines: &'a mut [LineId],
        silent_barriers: bool,
        plain: bool,
    ) -> Self {
        Self {
            code,
            wave,
            lines,
            silent_barriers,
            take_shortcuts: !plain,
            position: 0,
            next_anchor: 0,
            cursor: None,
            arrived_at: None,
            misses: 0,
            passes: 0,
            credits: 0,
            result: WalkResult::default(),
        }
    }

    pub fn run(mut self) -> Result<WalkResult, Fault> {
        while self.step()?.is_some() {}
        Ok(WalkResult { reached: self.position, ..self.result })
    }

    /// Records matched less lines missed, at its highest, until the misses clearly outweigh the matches.
    pub fn agreement(mut self) -> usize {
        let mut score = 0isize;
        let mut best = 0;
        while let Ok(Some(verdict)) = self.step()
            && score > best - 16
        {
            score += match verdict {
                Verdict::SureMatch => 1,
                Verdict::Miss => -1,
                _ => 0,
            };
            best = best.max(score);
        }
        best.unsigned_abs()
    }

    /// Returns `None` once the walk is over.
    fn step(&mut self) -> Result<Option<Verdict>, Fault> {
        if self.misses >= MOST_MISSES || self.passes >= MOST_PASSES {
            return Ok(None);
        }
        if self.take_shortcuts && self.passes == 0 {
            self.follow_shortcuts();
        }
        self.apply_anchors();
        let Some(category) = self.wave.records.get(self.position).map(Record::category) else { return Ok(None) };
        if category == Category::CONTEXT {
            self.position += 1;
        } else if self.lines[self.position] != LineId::UNMATCHED {
            self.accept_anchored(category);
        } else {
            return Ok(Some(self.compare_with_cursor(category)?).filter(|verdict| *verdict != Verdict::Stop));
        }
        self.arrived_at = None;
        self.passes = 0;
        Ok(Some(Verdict::Match))
    }

    /// Repeats what the rules did before, up to the next anchor or the first record that they have not met here.
    #[inline(never)]
    fn follow_shortcuts(&mut self) {
        let Some(mut cursor) = self.cursor else { return };
        let next_anchor = self.wave.anchors.get(self.next_anchor).map_or(usize::MAX, |anchor| anchor.position);
        let records = &mut self.wave.records[..];
        let shortcuts = &mut self.code.program.shortcuts[..];
        let mut position = self.position;
        let stop = next_anchor.min(records.len());
        while position < stop {
            position += follow(&records[position..stop], &mut self.lines[position..stop], shortcuts, &mut cursor);
            let shortcut = &shortcuts[cursor.index()];
            if position == stop || !shortcut.corrects || records[position].category() != Category::VALU {
                break;
            }
            correct(records, position, self.code.generation, self.wave.header.end);
            self.result.corrected.push(position);
            self.lines[position] = shortcut.line;
            cursor = shortcut.next[0];
            position += 1;
        }
        if position > self.position {
            self.position = position;
            self.cursor = Some(cursor);
            self.arrived_at = None;
            self.misses = 0;
        }
    }

    fn apply_anchors(&mut self) {
        while self.position < self.lines.len()
            && let Some(anchor) = self.wave.anchors.get(self.next_anchor).filter(|next| next.position <= self.position)
        {
            self.next_anchor += 1;
            if anchor.position < self.position {
                continue;
            }
            let id = self.code.program.id_of(anchor.pc);
            match (self.code.fetch(id), self.wave.anchors.get(self.next_anchor)) {
                (Some(id), _) => self.lines[self.position] = id,
                (None, Some(next)) => {
                    self.take_shortcuts &= next.position >= self.position;
                    self.position = next.position;
                }
                (None, None) => {}
            }
        }
    }

    /// A record that has its line from an anchor is taken on trust.
    fn accept_anchored(&mut self, category: Category) {
        let mut id = self.lines[self.position];
        let mut fetched = self.code.fetch(id);
        for _ in 0..MOST_PASSES {
            let Some(line) = fetched.map(|id| self.code.line(id)).filter(|line| line.traits.class == Class::Skip)
            else {
                break;
            };
            id = line.following;
            fetched = self.code.fetch(id);
        }
        self.lines[self.position] = id;
        self.position += 1;
        if fetched.is_none() {
            self.cursor = None;
            return;
        }
        let line = self.code.line(id);
        if line.traits.class == Class::Barrier && self.position < self.lines.len() {
            self.lines[self.position] = id;
            self.position += 1;
        }
        self.cursor = self.code.fetch(if category == Category::JUMP { line.target } else { line.following });
    }

    fn compare_with_cursor(&mut self, category: Category) -> Result<Verdict, Fault> {
        if matches!(category, Category::UNRESOLVED | Category::NONE) {
            return Ok(Verdict::Stop);
        }
        let Some(id) = self.cursor else { return Ok(Verdict::Stop) };
        let line = self.code.line(id);
        if line.traits.is_empty && self.code.program.rules != Rules::V0_1 {
            return Ok(Verdict::Stop);
        }
        let position = self.position;
        let arrived_at = self.arrived_at.take().unwrap_or(id);
        self.cursor = self.code.fetch(line.following);
        let verdict = match line.traits.class {
            Class::Skip | Class::Unknown => Verdict::Skip,
            _ if self.is_silent_barrier(id, line) => Verdict::Pass,
            Class::Branch => self.compare_branch(id, line, category)?,
            _ => self.compare(id, line, category)?,
        };
        match verdict {
            Verdict::SureMatch | Verdict::Match => {
                self.lines[position] = id;
                self.misses = 0;
                self.passes = 0;
                self.position += 1;
                self.code.program.lines[id.index()].matched = true;
            }
            Verdict::Skip | Verdict::Pass => self.passes += 1,
            Verdict::Miss => {
                self.misses += 1;
                self.result.strayed = true;
            }
            Verdict::Stop => {}
        }
        match (verdict, self.cursor) {
            (Verdict::Skip, _) => self.arrived_at = Some(arrived_at),
            (Verdict::SureMatch, Some(next)) => {
                // A branch counts its outcomes in its own shortcut, so no other may lead past it.
                let from = if line.traits.class == Class::Branch { id } else { arrived_at };
                let shortcut = &mut self.code.program.shortcuts[from.index()];
                shortcut.corrects = matches!(line.traits.class, Class::MfmaScale | Class::MovB64);
                shortcut.categories |= u16::from(!shortcut.corrects) << category.0;
                shortcut.line = id;
                shortcut.next[usize::from(category == Category::JUMP)] = next;
            }
            _ => {}
        }
        Ok(verdict)
    }

    /// The verdict sticks to the line for the rest of the parse, either way.
    fn is_silent_barrier(&mut self, id: LineId, line: Line) -> bool {
        let undecided = line.traits.is_barrier_wait && line.traits.class == Class::Is(Category::IMMED) && !line.matched;
        let records = &self.wave.records[self.position..];
        if !self.silent_barriers || !(undecided || line.traits.class == Class::SilentBarrier) {
            return false;
        }
        let needs_trial = records[0].category() == Category::IMMED;
        let silent = !needs_trial || barrier::fits_without(records, self.cursor, &mut self.code);
        self.result.tried_barrier |= needs_trial;
        self.result.judged_barrier |= undecided;
        if silent {
            self.code.program.lines[id.index()].traits.class = Class::SilentBarrier;
            self.result.gaps.push(Gap { position: self.position, line: id });
        }
        silent
    }

    fn compare_branch(&mut self, id: LineId, line: Line, category: Category) -> Result<Verdict, Fault> {
        let [not_taken, taken] = self.code.program.shortcuts[id.index()].outcomes;
        self.result.strayed |= !matches!(category, Category::NEXT | Category::JUMP);
        // After lost data, rules 0.2 guess that the branch went the way that it mostly has.
        let (verdict, jumps) = match category {
            Category::NEXT => (Verdict::SureMatch, false),
            Category::JUMP => (Verdict::SureMatch, true),
            _ if self.code.program.rules == Rules::V0_1 => return Ok(Verdict::Stop),
            _ if line.traits.is_unconditional || taken > not_taken => (Verdict::Match, true),
            _ if not_taken == 0 => return Ok(Verdict::Stop),
            _ => return Ok(Verdict::Pass),
        };
        self.code.program.shortcuts[id.index()].outcomes[usize::from(jumps)] += 1;
        if jumps {
            self.cursor = self.code.fetch(line.target);
            if self.cursor.is_none() {
                let pcs = self.code.program.pcs();
                return Err(Fault::NoBranchTarget { branch: pcs[id.index()], target: pcs[line.target.index()] });
            }
        }
        Ok(verdict)
    }

    #[inline(always)]
    fn compare(&mut self, id: LineId, line: Line, category: Category) -> Result<Verdict, Fault> {
        Ok(match (line.traits.class, category) {
            (class, _) if agrees(class, category, &self.code) => Verdict::SureMatch,
            (Class::MfmaScale | Class::MovB64, Category::VALU) => {
                correct(&mut self.wave.records, self.position, self.code.generation, self.wave.header.end);
                self.result.corrected.push(self.position);
                Verdict::SureMatch
            }
            (Class::Barrier, Category::MESSAGE) => {
                self.position += 1;
                if self.wave.records.get(self.position).is_some_and(|next| next.category() == Category::IMMED) {
                    self.lines[self.position] = id;
                }
                Verdict::Match
            }
            (Class::Barrier, Category::IMMED) => Verdict::SureMatch,
            (Class::Barrier, _) => Verdict::Miss,
            _ if self.swap_neighbours(id, line)? => Verdict::Miss,
            (class, _) if was_not_run(class, category, &self.code) => {
                self.credits += 1;
                Verdict::Match
            }
            _ if line.traits.is_waitcnt && self.credits > 0 => {
                self.credits -= 1;
                Verdict::Match
            }
            _ if line.traits.never_missed => Verdict::Stop,
            _ => Verdict::Miss,
        })
    }

    /// gfx9 sometimes reports two neighbours in the wrong order.
    fn swap_neighbours(&mut self, id: LineId, line: Line) -> Result<bool, Fault> {
        if self.code.generation != Generation::Gfx9 {
            return Ok(false);
        }
        let [first, second, ..] = &mut self.wave.records[self.position..] else { return Ok(false) };
        let swapped = match self.cursor {
            _ if line.traits.class != Class::Is(second.category()) => false,
            Some(following) => self.code.line(following).traits.class == Class::Is(first.category()),
            None if self.code.program.rules == Rules::V0_1 => {
                return Err(Fault::NoNextInstruction { last: self.code.program.pcs()[id.index()] });
            }
            None => false,
        };
        if swapped {
            std::mem::swap(first, second);
            self.lines.swap(self.position, self.position + 1);
            self.cursor = Some(id);
        }
        Ok(swapped)
    }
}
