//! One open gfx9 wave.
//!
//! The hardware reports most instructions twice: an ISSUE token says that a slot issued something, and a later INST
//! token says what it was. Instructions that reach no pipe, such as waits, have only the ISSUE.

mod fragment;

use std::collections::VecDeque;

pub use self::fragment::Edge;
use crate::wave::RawWave;
use crate::{Category, Cycles, Record, Rules, WaveState, prefetch};

/// The shortest that an instruction takes.
const MINIMUM: Cycles = 4;
/// How many ops an INST token can name.
const OPS: usize = 32;

/// What the op of an INST token means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Op {
    /// An ordinary instruction, with the number of cycles by which its token leads or trails.
    Plain(Category, u8),
    WritePc,
    Trap,
    /// Rules 0.1 give a message no record of its own.
    HiddenMessage,
    /// A second attempt at the last instruction with this op.
    Replay(u8),
    Removed,
}

impl Op {
    pub fn of(code: u8, rules: Rules) -> Self {
        match code {
            0 | 16 => Self::Plain(Category::SMEM, 5),
            1 | 17 => Self::Plain(Category::SALU, 5),
            2 | 3 => Self::Plain(Category::VMEM, 0),
            4 | 14 => Self::Plain(Category::FLAT, 0),
            5 | 18 | 28 => Self::Plain(Category::VALU, 2),
            6 => Self::Plain(Category::LDS, 1),
            12 => Self::Plain(Category::JUMP, 1),
            13 => Self::Plain(Category::NEXT, 1),
            15 if rules == Rules::V0_1 => Self::HiddenMessage,
            15 => Self::Plain(Category::MESSAGE, 1),
            7 => Self::WritePc,
            29 => Self::Trap,
            19..=24 => Self::Replay([0, 16, 2, 3, 4, 14][usize::from(code - 19)]),
            _ => Self::Removed,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// The place holds no wave.
    #[default]
    Empty,
    Normal,
    SaveRequested,
    Saved,
    /// In the trap handler, until it writes the PC.
    Returning,
}

/// How many records an issue may lie behind when its INST token comes. Real ones lie one or two behind; the limit
/// keeps damaged traces from taking quadratic time.
const FURTHEST_BACK: usize = 4096;

/// An INST token names a position that removals have left beyond the list, or one too far back to remove.
#[derive(Debug)]
pub struct LostIssue;

/// Later than any time.
const NEVER: Cycles = Cycles::MAX;

/// Times at which a wave was reported stalled, oldest first. There is nearly always one or none.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Stalls {
    first: Cycles,
    later: VecDeque<Cycles>,
}

impl Stalls {
    #[inline]
    fn push(&mut self, time: Cycles) {
        if self.first == NEVER { self.first = time } else { self.later.push_back(time) }
    }

    fn last(&self) -> Cycles {
        self.later.back().copied().unwrap_or(self.first)
    }

    /// Charges a record that has just been resolved with the last stall before it. It keeps its end.
    #[inline(always)]
    fn charge(&mut self, record: Record, free_from: Cycles) -> Record {
        if self.first >= record.time {
            return record;
        }
        let mut stalled = std::mem::replace(&mut self.first, NEVER);
        if !self.later.is_empty() {
            stalled = self.skip_to(record.time).unwrap_or(stalled);
        }
        let start = stalled.max(free_from);
        Record::new(record.category(), start, (record.time - start).max(0), (record.end() - start).max(MINIMUM))
    }

    /// Drops the later stalls that come before `time`, and returns the last of them.
    #[cold]
    fn skip_to(&mut self, time: Cycles) -> Option<Cycles> {
        let mut last = None;
        while let Some(stalled) = self.later.pop_front_if(|stalled| *stalled < time) {
            last = Some(stalled);
        }
        self.first = self.later.pop_front().unwrap_or(NEVER);
        last
    }
}

/// One of the target's wave slots.
#[derive(Debug, Default)]
pub struct Place {
    pub mode: Mode,
    pub wave: RawWave,
    /// Positions of issues that wait for their INST. AMD's decoder does not adjust them when it removes a record.
    pending: VecDeque<usize>,
    /// The first and last issue that the timeline has not been told of.
    first_issue: Cycles,
    last_issue: Cycles,
    stalls: Stalls,
    /// The category of an issue until its INST comes.
    unresolved: Category,
    /// When the last [`Op::HiddenMessage`] issued.
    message_time: Cycles,
    /// The earliest start that was held against `message_time`.
    earliest_wait: Cycles,
    /// For each op, one more than the position of its latest record.
    last_seen: [u32; OPS],
}

/// How late the INST token of an op with this `lead` comes on a SIMD.
///
/// `phase` is AMD's estimate of where the engine is in its four-cycle round, which it corrects at each overlap.
pub fn lag(lead: u8, simd: u8, phase: u8) -> u8 {
    ((phase.wrapping_add(simd) & 3) + lead) & !3
}

#[inline(always)]
pub fn duration(issued: Cycles, reported: Cycles, lag: u8) -> Cycles {
    MINIMUM + (reported - issued - Cycles::from(lag)).max(0)
}

/// Ends `record` at `time` if it runs past it.
#[inline]
fn trim(record: &mut Record, time: Cycles) {
    if record.end() > time {
        let duration = (time - record.time).max(MINIMUM);
        *record = Record::new(record.category(), record.time, record.stall().min(duration), duration);
    }
}

impl Place {
    pub fn open(&mut self, wave: RawWave, rules: Rules) {
        self.unresolved = if rules == Rules::V0_1 { Category::NONE } else { Category::UNRESOLVED };
        self.mode = Mode::Normal;
        self.wave = wave;
        self.message_time = 0;
        self.last_seen = [0; OPS];
        self.first_issue = NEVER;
        self.stalls.first = NEVER;
        self.pending.clear();
        self.stalls.later.clear();
    }

    /// Tells the timeline of the issues since it was last told. The clock must not have stepped back between them.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        if self.wave.timeline.kept && self.first_issue != NEVER {
            self.wave.timeline.enter(WaveState::EXEC, std::mem::replace(&mut self.first_issue, NEVER));
            self.wave.timeline.mark = self.wave.timeline.mark.max(self.last_issue);
        }
    }

    #[inline(always)]
    pub fn stalled(&mut self, time: Cycles) {
        self.catch_up();
        self.wave.timeline.enter(WaveState::STALL, time);
        self.stalls.push(time);
    }

    pub fn issued(&mut self, time: Cycles) {
        self.note_issue(time);
        self.append_issue(time);
    }

    #[inline(always)]
    pub fn note_issue(&mut self, time: Cycles) {
        self.first_issue = self.first_issue.min(time);
        self.last_issue = time;
    }

    pub fn append_issue(&mut self, time: Cycles) {
        self.pending.push_back(self.wave.records.len());
        self.wave.records.push(Record::new(self.unresolved, time, 0, 0));
    }

    /// Appends an issue together with its INST. The last record ends at `free_from`; returns the end of this one.
    #[inline(always)]
    pub fn append_resolved(&mut self, code: u8, record: Record, free_from: Cycles) -> Cycles {
        let record = self.stalls.charge(record, free_from);
        self.wave.records.push(record);
        prefetch::beyond(&self.wave.records);
        self.last_seen[usize::from(code) % OPS] = self.wave.records.len() as u32;
        record.end()
    }

    /// The end of the last record, or 0, if the wave runs normally and no issue waits.
    pub fn end_if_at_rest(&self) -> Option<Cycles> {
        (self.mode == Mode::Normal && self.pending.is_empty()).then(|| self.wave.records.last().map_or(0, Record::end))
    }

    /// An instruction that reaches no pipe is over. It began when the one before it ended. Returns its end.
    #[inline]
    pub fn immediate(&mut self, time: Cycles) -> Cycles {
        let mut start = time;
        if let Some(last) = self.wave.records.last_mut().filter(|last| last.category() != self.unresolved) {
            trim(last, time);
            start = last.end().min(time);
        }
        self.earliest_wait = self.earliest_wait.min(start);
        let start = start.max(self.message_time);
        let end = time + MINIMUM;
        let record = Record::new(Category::IMMED, start, end - start, end - start);
        self.wave.records.push(record);
        self.catch_up();
        self.wave.timeline.enter(self.wave.timeline.state, start);
        self.wave.timeline.append(WaveState::WAIT, start, end);
        self.wave.timeline.state = WaveState::EXEC;
        record.end()
    }

    /// Takes the oldest issue that waits, and ends the record before it. Returns its position and that end.
    fn take_issue(&mut self, phase: &mut u8) -> Result<Option<(usize, Cycles)>, LostIssue> {
        let Some(position) = self.pending.pop_front() else { return Ok(None) };
        let records = &mut self.wave.records[..];
        let issued = records.get(position).ok_or(LostIssue)?.time;
        if let [.., last_but_one, _] = records {
            *phase = phase.wrapping_add(u8::from(last_but_one.end() > issued));
        }
        let Some(before) = records.get_mut(position.wrapping_sub(1)) else { return Ok(Some((position, 0))) };
        trim(before, issued);
        Ok(Some((position, before.end())))
    }

    /// Gives the oldest issue that waits its category and its times. Returns its position.
    fn resolve(
        &mut self,
        code: u8,
        category: Category,
        lead: u8,
        time: Cycles,
        phase: &mut u8,
    ) -> Result<Option<usize>, LostIssue> {
        let Some((position, free_from)) = self.take_issue(phase)? else { return Ok(None) };
        self.last_seen[usize::from(code) % OPS] = (position as u32).wrapping_add(1);
        let record = &mut self.wave.records[position];
        let duration = duration(record.time, time, lag(lead, self.wave.header.simd, *phase));
        *record = self.stalls.charge(Record::new(category, record.time, record.stall(), duration), free_from);
        Ok(Some(position))
    }

    /// An INST token for a wave in any mode, with any op.
    pub fn inst(&mut self, code: u8, op: Op, time: Cycles, phase: &mut u8) -> Result<(), LostIssue> {
        match (self.mode, op) {
            (Mode::Returning, Op::WritePc) => self.resume(time),
            (Mode::Normal, Op::Plain(category, lead)) => {
                self.resolve(code, category, lead, time, phase)?;
            }
            (Mode::Normal, Op::WritePc) => {
                if let Some(position) = self.resolve(code, Category::SALU, 0, time, phase)? {
                    self.wave.expect_pc(position + 1);
                }
            }
            (Mode::Normal, Op::Trap) => {
                let resolved = self.resolve(code, Category::CONTEXT, 0, time, phase)?;
                if resolved.is_some() {
                    self.enter_trap();
                }
            }
            (Mode::Normal, _) => {
                if let Some((position, _)) = self.take_issue(phase)? {
                    self.remove(position, op, time)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn remove(&mut self, position: usize, op: Op, time: Cycles) -> Result<(), LostIssue> {
        if self.wave.records.len() - position > FURTHEST_BACK {
            return Err(LostIssue);
        }
        if let Op::Replay(original) = op
            && let Some(first_try) = std::mem::take(&mut self.last_seen[usize::from(original)]).checked_sub(1)
            && first_try as usize + 1 < position
        {
            let record = &mut self.wave.records[first_try as usize];
            let growth = (time + MINIMUM - record.end()).max(0);
            let duration = Cycles::from(record.duration) + growth;
            *record = Record::new(record.category(), record.time, record.stall() + growth, duration);
        }
        let removed = self.wave.records.remove(position);
        if op == Op::HiddenMessage {
            self.message_time = removed.time;
        }
        Ok(())
    }

    fn enter_trap(&mut self) {
        self.mode = Mode::Returning;
        self.wave.interrupted = true;
        let last = self.wave.records.len() - 1;
        for anchor in self.wave.anchors.iter_mut().rev().take(FURTHEST_BACK) {
            if anchor.position == last {
                anchor.position += 1;
            }
        }
    }

    fn resume(&mut self, time: Cycles) {
        self.mode = Mode::Normal;
        self.wave.expect_pc(self.wave.records.len());
        if let Some(last) = self.wave.records.last_mut().filter(|last| last.category() == Category::CONTEXT) {
            last.duration = (time + MINIMUM - last.time) as i32;
        }
    }

    /// A WAVE_START that marks the saving or restoring of this wave.
    pub fn context_marker(&mut self, time: Cycles) {
        match self.mode {
            Mode::SaveRequested => {
                self.mode = Mode::Saved;
                self.wave.interrupted = true;
                self.wave.header.contexts = self.wave.header.contexts.saturating_add(1);
                self.wave.records.push(Record::new(Category::CONTEXT, time, 0, MINIMUM));
            }
            Mode::Saved => self.mode = Mode::Returning,
            _ => {}
        }
    }

    pub fn end(&mut self, time: Cycles, rules: Rules) {
        self.catch_up();
        self.wave.timeline.flush();
        self.wave.header.ended = true;
        if rules == Rules::V0_1 {
            return self.end_with_made_up_message(time);
        }
        let timeline = &mut self.wave.timeline;
        let end = time + MINIMUM;
        self.wave.header.end = end;
        if !self.wave.records.is_empty() && !timeline.spans.is_empty() && end > timeline.mark {
            timeline.append(timeline.state, timeline.mark, end);
        }
    }

    /// Rules 0.1 hid the message of `s_endpgm`, and put one back here unless something ran after it.
    fn end_with_made_up_message(&mut self, time: Cycles) {
        self.wave.header.end = time;
        let timeline = &mut self.wave.timeline;
        if let Some(last) = self.wave.records.last().filter(|last| last.time < self.message_time) {
            let stalled = self.stalls.last();
            let was_stalled = (last.end()..=self.message_time).contains(&stalled);
            let start = if was_stalled { stalled } else { last.end() };
            let stall = if was_stalled { self.message_time - stalled } else { 0 };
            let state = if was_stalled { WaveState::STALL } else { WaveState::WAIT };
            let end = self.message_time + MINIMUM;
            self.wave.records.push(Record::new(Category::MESSAGE, start, stall, end - start));
            if let Some(span) = timeline.spans.last_mut() {
                span.lengthen(start - self.message_time);
            }
            timeline.append(state, start, end);
        }
        if time > timeline.mark {
            timeline.append(WaveState::IDLE, timeline.mark, time);
        }
    }

    /// Empties the place.
    pub fn take(&mut self) -> RawWave {
        self.catch_up();
        self.mode = Mode::Empty;
        std::mem::take(&mut self.wave)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Pool, Span, WaveHeader};

    fn inst(place: &mut Place, code: u8, time: Cycles, phase: &mut u8) {
        place.inst(code, Op::of(code, Rules::V0_2), time, phase).unwrap();
    }

    #[test]
    fn stalls_and_waits_become_records_and_states() {
        let mut place = Place::default();
        let mut phase = 15;
        place.open(Pool::new().open(WaveHeader { simd: 3, ..WaveHeader::default() }, true), Rules::V0_2);
        place.stalled(908);
        place.issued(916);
        place.issued(920);
        inst(&mut place, 0, 920, &mut phase);
        place.stalled(924);
        inst(&mut place, 0, 924, &mut phase);
        place.issued(944);
        inst(&mut place, 5, 944, &mut phase);
        place.immediate(2844);

        let times: Vec<_> =
            place.wave.records.iter().map(|r| (r.category().0, r.time, r.stall(), r.duration)).collect();
        assert_eq!(times, [(1, 908, 8, 12), (1, 920, 0, 4), (6, 924, 20, 24), (9, 948, 1900, 1900)]);
        let states = [(1, 908), (4, 8), (2, 8), (4, 20), (2, 4), (3, 1900)];
        assert_eq!(place.wave.timeline.spans, states.map(|(state, cycles)| Span::new(WaveState(state), cycles)));
    }
}
