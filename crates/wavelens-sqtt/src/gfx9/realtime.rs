//! The realtime clock, which the profiler writes to the USERDATA3 register on gfx9.

use crate::Rules;
use crate::markers::{ARGUMENT, OPCODE};

pub const USERDATA3: u32 = 0xC343;

/// The opcode of a header that three words follow: the low half, the high half, and the low half again.
const WHOLE: u8 = 5;
/// The opcode of a header that only a new low half follows.
const LOW_HALF: u8 = 7;

/// The high half cannot be read together with the low, so the low is read before it and again after it.
#[derive(Debug, Default)]
pub struct RealtimeClock {
    low: u32,
    high: u32,
    now: u32,
    /// Payload words still to come, and whether they belong to the clock.
    due: u32,
    ours: bool,
}

impl RealtimeClock {
    /// Returns the reading that `word` completes.
    pub fn write(&mut self, word: u32, rules: Rules) -> Option<u64> {
        if self.due == 0 {
            self.header(word, rules);
            return None;
        }
        self.due -= 1;
        if !self.ours {
            return None;
        }
        match self.due {
            2 => self.low = word,
            1 => self.high = word,
            0 => {
                self.now = word;
                self.high = self.high.wrapping_add(u32::from(self.now < self.low));
                return Some(u64::from(self.high) << 32 | u64::from(self.now));
            }
            _ => {}
        }
        None
    }

    fn header(&mut self, word: u32, rules: Rules) {
        let opcode = OPCODE.u8(word.into());
        let words = ARGUMENT.u32(word.into());
        if rules == Rules::V0_1 {
            self.ours = true;
            self.due = if word == u32::from(WHOLE) { 3 } else { 0 };
            return;
        }
        self.ours = matches!(opcode, WHOLE | LOW_HALF);
        self.due = match (opcode, words) {
            (WHOLE, 0) => 3,
            (LOW_HALF, 0) => 1,
            _ => words,
        };
        if opcode == LOW_HALF {
            self.low = self.now;
        }
    }
}
