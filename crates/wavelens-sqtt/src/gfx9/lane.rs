//! The short path of a gfx9 wave, for as long as its instructions follow each other without overlap.
//!
//! [`Place`] appends a record at each ISSUE and goes back to it at the INST. In the usual case at most two issues wait,
//! and nothing looks at them before their INST comes. A lane keeps those two out of the list and writes each record
//! once. Before anything unusual it *settles*: it hands them to the place, which is its oracle in the tests.

use std::hint::select_unpredictable;

use super::wave::{Mode, Place, duration};
use crate::{Category, Cycles, Record};

/// No issue. It is earlier than the end of any record, so one comparison finds both an overlap and nothing waiting.
const VACANT: Cycles = Cycles::MIN;
/// While the place does the work. Like `VACANT` it resolves nothing, and unlike it, it takes no issue.
const CLOSED: Cycles = Cycles::MIN + 1;

#[derive(Debug)]
#[repr(align(512))]
pub struct Lane {
    /// The times of the issues that wait, the older first.
    waiting: [Cycles; 2],
    /// The end of the last record.
    free_from: Cycles,
    pub place: Place,
}

impl Default for Lane {
    fn default() -> Self {
        Self { waiting: [CLOSED; 2], free_from: 0, place: Place::default() }
    }
}

impl Lane {
    /// Takes an issue. Returns false if it cannot.
    #[inline(always)]
    pub fn issued(&mut self, time: Cycles) -> bool {
        if self.waiting[1] != VACANT {
            return false;
        }
        let older = self.waiting[0];
        let is_first = older == VACANT;
        self.waiting = [select_unpredictable(is_first, time, older), select_unpredictable(is_first, VACANT, time)];
        self.place.note_issue(time);
        true
    }

    /// An issue that [`Self::issued`] did not take.
    #[cold]
    pub fn issued_out_of_turn(&mut self, time: Cycles) {
        if self.place.mode == Mode::Normal {
            self.settle().issued(time);
        }
    }

    /// Takes an INST, whose token came `lag` cycles late. Returns false if it cannot.
    #[inline(always)]
    pub fn resolve(&mut self, code: u8, category: Category, lag: u8, time: Cycles) -> bool {
        let issued = self.waiting[0];
        if self.free_from > issued {
            return false;
        }
        self.waiting = [self.waiting[1], VACANT];
        let record = Record::new(category, issued, 0, duration(issued, time, lag));
        self.free_from = self.place.append_resolved(code, record, self.free_from);
        true
    }

    #[inline(always)]
    pub fn stalled(&mut self, time: Cycles) {
        if self.place.mode == Mode::Normal {
            self.place.stalled(time);
        }
    }

    #[inline]
    pub fn immediate(&mut self, time: Cycles) {
        if self.waiting[0] == VACANT {
            self.free_from = self.place.immediate(time);
        } else if self.place.mode == Mode::Normal {
            self.settle().immediate(time);
        }
    }

    /// Closes the lane, and brings the place up to date.
    pub fn settle(&mut self) -> &mut Place {
        for time in std::mem::replace(&mut self.waiting, [CLOSED; 2]) {
            if time > CLOSED {
                self.place.append_issue(time);
            }
        }
        &mut self.place
    }

    /// Opens a settled lane, if nothing waits in the place.
    pub fn reopen(&mut self) {
        if let Some(end) = self.place.end_if_at_rest() {
            self.waiting = [VACANT; 2];
            self.free_from = end;
        }
    }
}
