//! Waiting for something that takes one instruction at a time: a SIMD's vector or matrix unit, or a memory queue.
//!
//! Waves that meet at barriers keep their order on a unit, whatever gets quicker, so one hangs on the other. Other
//! waves would slide past each other, and edges between them would tie each to the slowest. Their stalls stay in
//! their own chain instead, charged to the instruction that was in the way, and the unit's work is added up apart:
//! no replay ends before that is done.

use wavelens_sqtt::Cycles;

use super::account::{Account, Sums};
use super::graph::{Graph, Mark};
use super::launch::Workgroup;

/// An instruction on a unit.
#[derive(Debug, Clone, Copy)]
pub struct Turn {
    pub issued: Cycles,
    /// Holds its wave's latest step.
    pub wave: Mark,
    /// Set if its wave has barriers.
    pub workgroup: Option<Workgroup>,
    /// Takes the cycles for which it keeps others out.
    pub account: Account,
    /// How long it does that, at least.
    pub cycles: Cycles,
}

#[derive(Debug)]
pub struct Unit {
    pub latest: Option<Turn>,
    /// Holds the latest issue, if that wave has barriers. It is the wave's own mark until the wave moves on.
    issue: Mark,
    /// Holds it from then on.
    kept_issue: Mark,
    /// Holds the first issue.
    first: Mark,
    /// The cycles since then for which instructions kept others out.
    work: Sums,
}

impl Unit {
    pub fn new(graph: &mut Graph) -> Self {
        let kept_issue = graph.take_mark();
        Self { latest: None, issue: kept_issue, kept_issue, first: graph.take_mark(), work: Sums::default() }
    }

    /// Keeps `next` behind the latest instruction: for its cycles, or if `was_blocked` for all the time between them.
    #[inline(always)]
    pub fn wait(&self, graph: &mut Graph, next: &Turn, was_blocked: bool) {
        let Some(earlier) = &self.latest else { return };
        let distance = next.issued - earlier.issued;
        let weight = if was_blocked { distance } else { earlier.cycles.min(distance) };
        if earlier.workgroup.is_some() && earlier.workgroup == next.workgroup && earlier.wave != next.wave {
            graph.hold_back(self.issue, next.wave, weight, earlier.account);
        } else {
            graph.advance(next.wave, earlier.issued + weight, earlier.account);
        }
    }

    /// Gives the unit to an instruction, once its wave's mark holds its issue.
    #[inline(always)]
    pub fn take(&mut self, graph: &mut Graph, next: Turn) {
        match self.latest.replace(next) {
            Some(earlier) => {
                let cycles = earlier.cycles.min(next.issued - earlier.issued);
                if cycles > 0 {
                    self.work.add(earlier.account, cycles);
                }
            }
            None => graph.copy(next.wave, self.first),
        }
        self.issue = if next.workgroup.is_some() { next.wave } else { self.kept_issue };
    }

    /// Must come before a wave's mark moves on, unless that is to take this unit again.
    #[inline]
    pub fn keep_issue(&mut self, graph: &mut Graph, wave: Mark) {
        if self.issue == wave {
            graph.copy(wave, self.kept_issue);
            self.issue = self.kept_issue;
        }
    }

    /// Keeps `end` behind the unit's work, and forgets that.
    pub fn conclude(&mut self, graph: &mut Graph, end: Mark) {
        self.issue = self.kept_issue;
        if self.latest.take().is_some() {
            for (account, cycles) in self.work.take() {
                graph.link(self.first, self.first, cycles, account);
            }
            graph.join(self.first, end);
        }
    }
}
