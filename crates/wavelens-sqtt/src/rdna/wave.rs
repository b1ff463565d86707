//! One RDNA wave that has not been delivered. It takes tokens even after its end, since a NEW_PC can come late.

use super::ops::Op;
use crate::wave::RawWave;
use crate::{Category, Cycles, Pc, Record, Rules, WaveState};

#[derive(Debug)]
#[repr(align(256))]
pub struct OpenWave {
    pub raw: RawWave,
    pub trapped: bool,
    /// Set only while it is executing, not trapped and not at a barrier. It is cleared before any other change.
    pub steady: bool,
    /// Rules 0.1 give time in a trap or a context switch no record, and end even a trapped wave with a message.
    hides_traps: bool,
    /// gfx10 and gfx11: the last record is a barrier that the next token ends.
    at_barrier: bool,
    /// gfx1250: a scale prefix waits for its instruction.
    scaled: bool,
    /// gfx1250: READY tokens up to this time are ignored, after a replay.
    deaf_until: Cycles,
}

const REPLAYING: Cycles = Cycles::MAX;

impl OpenWave {
    pub fn new(raw: RawWave, rules: Rules) -> Self {
        Self {
            raw,
            trapped: false,
            steady: false,
            hides_traps: rules == Rules::V0_1,
            at_barrier: false,
            scaled: false,
            deaf_until: Cycles::MIN,
        }
    }

    /// Does what an issue would, if the wave is steady. Otherwise it returns false.
    #[inline(always)]
    pub fn steady_issue(&mut self, category: Category, cycles: Cycles, time: Cycles) -> bool {
        let RawWave { records, timeline, .. } = &mut self.raw;
        // With no call in it, the loop around this keeps everything in registers.
        if !self.steady || records.len() == records.capacity() {
            return false;
        }
        records.push(Record::new(category, time, 0, cycles));
        timeline.mark = timeline.mark.max(time);
        true
    }

    #[inline(always)]
    fn leave_barrier(&mut self, time: Cycles) {
        if self.at_barrier {
            self.end_barrier(time);
        }
    }

    fn end_barrier(&mut self, time: Cycles) {
        self.at_barrier = false;
        if let Some(last) = self.raw.records.last_mut().filter(|last| last.category() == Category::IMMED) {
            self.raw.timeline.enter(WaveState::WAIT, last.end());
            self.raw.timeline.enter(WaveState::EXEC, time + 1);
            *last = Record::new(Category::MESSAGE, last.time, last.stall(), (time - last.time).max(0));
        }
    }

    /// The wave has an instruction that it cannot issue yet.
    #[inline(always)]
    pub fn ready(&mut self, time: Cycles) {
        self.leave_barrier(time - 1);
        if time > self.deaf_until {
            self.raw.timeline.enter(WaveState::STALL, time);
        }
    }

    /// Returns the stall.
    #[inline(always)]
    fn issue(&mut self, category: Category, cycles: Cycles, time: Cycles) -> Cycles {
        let timeline = &mut self.raw.timeline;
        let stall = if timeline.state == WaveState::STALL { (time - timeline.mark).max(0) } else { 0 };
        self.raw.records.push(Record::new(category, time - stall, stall, stall + cycles));
        timeline.enter(WaveState::EXEC, time);
        self.steady = true;
        stall
    }

    #[inline(never)]
    pub fn valu(&mut self, cycles: Cycles, time: Cycles) {
        self.leave_barrier(time);
        if !self.trapped {
            self.issue(Category::VALU, cycles, time);
        }
    }

    /// An instruction that reaches no pipe is over. It began when the one before it ended.
    #[inline(never)]
    pub fn immediate(&mut self, time: Cycles) {
        self.leave_barrier(time);
        if !self.trapped {
            let start = self.raw.records.last().map_or(time, |last| last.end().min(time));
            self.raw.records.push(Record::new(Category::IMMED, start, time - start, time - start + 1));
            self.raw.timeline.enter(WaveState::WAIT, start);
            self.raw.timeline.enter(WaveState::EXEC, time + 1);
            self.steady = true;
        }
    }

    pub fn new_pc(&mut self, pc: Pc, time: Cycles) {
        self.leave_barrier(time);
        if !self.trapped {
            self.raw.supply_pc(self.raw.records.len(), pc);
        }
    }

    /// An INST token. With `long_barriers`, a barrier lasts until the wave's next token.
    /// An issue takes its cycles once for each of its `passes`.
    #[inline(always)]
    pub fn inst(&mut self, op: &Op, passes: Cycles, time: Cycles, long_barriers: bool) {
        match *op {
            Op::Issue(category, cycles)
                if !self.scaled && self.steady_issue(category, Cycles::from(cycles) * passes, time) =>
            {
                self.raw.header.end = time;
            }
            _ => self.unsteady_inst(*op, passes, time, long_barriers),
        }
    }

    #[inline(never)]
    fn unsteady_inst(&mut self, op: Op, passes: Cycles, time: Cycles, long_barriers: bool) {
        self.steady = false;
        match op {
            Op::ScalePrefix => {
                self.scaled = true;
                return;
            }
            Op::Replay => return self.replay(),
            _ => {}
        }
        let prefix = Cycles::from(std::mem::take(&mut self.scaled));
        let time = time - prefix;
        self.leave_barrier(time);
        match op {
            Op::TrapEntry => return self.trap(time),
            Op::TrapReturn => return self.resume(time),
            _ if self.trapped => return,
            Op::Issue(category, cycles) => self.issue_inst(category, Cycles::from(cycles) * passes + prefix, time),
            Op::IndirectJump => {
                self.issue_inst(Category::SALU, passes + prefix, time);
                self.raw.expect_pc(self.raw.records.len());
            }
            Op::Barrier => {
                self.immediate(time);
                self.at_barrier = long_barriers;
                self.steady = false;
            }
            _ => {}
        }
        self.raw.header.end = time;
    }

    #[inline(always)]
    fn issue_inst(&mut self, category: Category, cycles: Cycles, time: Cycles) {
        let stall = self.issue(category, cycles, time);
        if self.deaf_until == REPLAYING && stall > 0 {
            self.deaf_until = time;
        }
    }

    fn trap(&mut self, time: Cycles) {
        if !self.hides_traps {
            self.raw.records.push(Record::new(Category::CONTEXT, time, 0, 1));
        }
        self.trapped = true;
    }

    fn stretch_context(&mut self, time: Cycles) {
        if !self.hides_traps
            && let Some(last) = self.raw.records.last_mut()
            && last.category() == Category::CONTEXT
        {
            last.duration = Cycles::from(last.duration).max(time + 1 - last.time) as i32;
        }
    }

    fn resume(&mut self, time: Cycles) {
        self.trapped = false;
        self.stretch_context(time);
        self.raw.expect_pc(self.raw.records.len());
    }

    pub fn saved(&mut self, time: Cycles) {
        self.trap(time);
        self.raw.header.contexts = self.raw.header.contexts.wrapping_add(1);
    }

    pub fn restored(&mut self, time: Cycles) {
        self.stretch_context(time);
        self.trapped = true;
        self.raw.header.contexts = self.raw.header.contexts.wrapping_add(1);
    }

    /// Takes back a memory instruction that faulted, and the waits after it.
    fn replay(&mut self) {
        let RawWave { records, timeline, .. } = &mut self.raw;
        while records.pop_if(|last| last.category() == Category::IMMED).is_some() {}
        timeline.flush();
        if let Some(last) = records.last() {
            timeline.rewind(last.time - 1);
        }
        records.pop_if(|last| matches!(last.category(), Category::VMEM | Category::LDS | Category::SMEM));
        timeline.state = WaveState::STALL;
        self.deaf_until = REPLAYING;
    }

    pub fn end(&mut self, time: Cycles) {
        self.raw.timeline.enter(WaveState::EMPTY, time);
        self.raw.header.end = time;
        self.raw.header.ended = true;
        // `s_endpgm` has no token of its own.
        let ran_to_its_end = !self.trapped || self.hides_traps;
        if ran_to_its_end
            && let Some(start) = self.raw.records.last().map(Record::end)
            && start < time
        {
            self.raw.records.push(Record::new(Category::MESSAGE, start, 0, time - start));
        }
    }
}
