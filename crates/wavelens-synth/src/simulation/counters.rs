//! One wave's outstanding memory operations.
//!
//! This does not share the queues of `wavelens-analysis` on purpose: the tests check those against it.

use wavelens_isa::{Counter, Instruction};
use wavelens_sqtt::Cycles;

/// For each counter, the times at which it will fall, in rising order.
#[derive(Debug, Default)]
pub struct Outstanding([Vec<Cycles>; Counter::ALL.len()]);

impl Outstanding {
    pub fn add(&mut self, instruction: &Instruction, now: Cycles, done: Cycles) {
        for increment in instruction.increments() {
            let falls = &mut self.0[increment.counter as usize];
            falls.retain(|fall| *fall > now);
            let done = falls.last().filter(|_| increment.in_order).map_or(done, |last| done.max(*last));
            for _ in 0..increment.amount {
                falls.insert(falls.partition_point(|fall| *fall <= done), done);
            }
        }
    }

    /// When the counters are as low as `wait` asks.
    pub fn satisfied(&self, wait: &Instruction) -> Cycles {
        let falls = wait.waits().filter_map(|(counter, left)| self.0[counter as usize].iter().rev().nth(left.into()));
        falls.copied().max().unwrap_or(0)
    }
}
