//! Telling apart the processes of a merged file, whose process ids may be equal.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::halt::Halt;
use crate::model::{Counters, Record};
use crate::totals::within_limit;

/// Gives each dispatch, copy and call of a file its [`section`](crate::Dispatch::section).
#[derive(Debug, Default)]
pub(super) struct Sections {
    /// The process that a JSON file or a database is at. Their readers set it.
    pub current: u32,
    /// The hashes of a CSV's `Guid` cells.
    guids: IndexSet<u32, FxBuildHasher>,
    /// The file's first counters, which come again where a second process was appended.
    first: Option<Counters>,
    restarts: u32,
}

impl Sections {
    /// Takes the section of a record, which so far is the hash of its `Guid` cell, or 0.
    #[inline]
    pub fn number(&mut self, section: &mut u32) -> Result<(), Halt> {
        if *section == 0 {
            *section = self.current;
            return Ok(());
        }
        *section = self.guids.insert_full(*section).0 as u32;
        within_limit(self.guids.len(), "processes in one file")
    }

    /// Starts a section where the first dispatch comes again with the very same counters, as no further pass would.
    #[inline]
    pub fn notice_restart(&mut self, record: &mut Record) {
        let Record::Counters(counters) = record else { return };
        match &self.first {
            Some(first) if is_restart(first, counters) => self.restarts = self.restarts.saturating_add(1),
            Some(_) => {}
            None => self.first = Some(counters.clone()),
        }
        counters.dispatch.section = counters.dispatch.section.saturating_add(self.restarts);
    }
}

#[inline]
fn is_restart(first: &Counters, later: &Counters) -> bool {
    let one = &first.dispatch;
    let other = &later.dispatch;
    one.id == other.id
        && one.id.is_some()
        && one.process.is_some()
        && one.process == other.process
        && one.section == other.section
        && one.agent == other.agent
        && one.time != other.time
        && first.values.iter().map(|counter| &counter.name).eq(later.values.iter().map(|counter| &counter.name))
}
