//! A wave's outstanding operations, counter by counter: which of them each wait waited for.
//!
//! This follows the hardware, and is what analyses use. The simulator and the writer of viewer folders have queues of
//! their own on purpose: one is the tests' independent oracle, and the other copies rocprofv3's rules.
//!
//! ```
//! use wavelens_analysis::counters::CounterQueues;
//! use wavelens_isa::{Generation, Instruction};
//!
//! let load = Instruction::parse("global_load_dword v1, v0, s[0:1]", Generation::Gfx9);
//! let mut queues = CounterQueues::default();
//! for position in 0..3 {
//!     queues.issue(position, load.increments());
//! }
//! let retirement = queues.wait(Instruction::parse("s_waitcnt vmcnt(1)", Generation::Gfx9).waits());
//! assert_eq!(retirement.count, 2);
//! assert_eq!(retirement.candidates, [1]);
//! ```

use std::collections::VecDeque;

use wavelens_isa::{Counter, Increment};

/// No counter has more than six bits, so an older operation than this has retired.
const MOST_OUTSTANDING: usize = 64;

/// The queues of one wave. An operation is any `T` that orders as the operations were issued, such as its position.
#[derive(Debug)]
pub struct CounterQueues<T> {
    queues: [Queue<T>; Counter::ALL.len()],
    candidates: Vec<T>,
    finished: Vec<T>,
}

/// What one wait retired.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retirement<'a, T> {
    /// How many operations finished.
    pub count: usize,
    /// Those that may have been the last to finish, oldest first. Empty if the wait had nothing to wait for.
    pub candidates: &'a [T],
    /// Those that are sure to have finished, once for each count that they had on a counter.
    pub finished: &'a [T],
}

impl<T> Default for CounterQueues<T> {
    fn default() -> Self {
        let queues = std::array::from_fn(|_| Queue { entries: VecDeque::new(), unordered: 0 });
        Self { queues, candidates: Vec::new(), finished: Vec::new() }
    }
}

impl<T: Copy + Ord> CounterQueues<T> {
    /// Adds an operation to the counters that it increments.
    #[inline]
    pub fn issue(&mut self, operation: T, increments: impl IntoIterator<Item = Increment>) {
        for increment in increments {
            for _ in 0..increment.amount {
                self.add(operation, increment);
            }
        }
    }

    /// Adds one count to the counter of `increment`. If that was full, its oldest operation has finished and is returned.
    #[inline]
    pub fn add(&mut self, operation: T, increment: Increment) -> Option<T> {
        self.queues[increment.counter as usize].push(Entry { operation, in_order: increment.in_order })
    }

    /// Waits until each of some counters has no more than so many operations outstanding.
    #[inline]
    pub fn wait(&mut self, waits: impl IntoIterator<Item = (Counter, u16)>) -> Retirement<'_, T> {
        self.candidates.clear();
        self.finished.clear();
        let mut count = 0;
        for (counter, left) in waits {
            count += self.queues[counter as usize].retire(left.into(), &mut self.candidates, &mut self.finished);
        }
        let with_repeats = self.candidates.len();
        if with_repeats > 1 {
            // A flat operation is on two counters.
            self.candidates.sort_unstable();
            self.candidates.dedup();
        }
        let repeats = with_repeats - self.candidates.len();
        Retirement { count: count.saturating_sub(repeats), candidates: &self.candidates, finished: &self.finished }
    }

    /// Forgets every operation: for a new wave, or after an instruction that is not known.
    pub fn clear(&mut self) {
        for queue in &mut self.queues {
            queue.clear();
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Entry<T> {
    operation: T,
    in_order: bool,
}

#[derive(Debug)]
struct Queue<T> {
    /// The oldest first.
    entries: VecDeque<Entry<T>>,
    /// How many of them may finish out of order.
    unordered: usize,
}

impl<T: Copy> Queue<T> {
    #[inline]
    fn push(&mut self, entry: Entry<T>) -> Option<T> {
        self.unordered += usize::from(!entry.in_order);
        self.entries.push_back(entry);
        if self.entries.len() <= MOST_OUTSTANDING {
            return None;
        }
        let oldest = self.entries.pop_front()?;
        self.unordered -= usize::from(!oldest.in_order);
        Some(oldest.operation)
    }

    fn clear(&mut self) {
        self.entries.clear();
        self.unordered = 0;
    }

    /// Waits until `left` remain. Adds those that may have been the last to finish and those that surely did,
    /// and gives how many finished.
    #[inline]
    fn retire(&mut self, left: usize, candidates: &mut Vec<T>, finished: &mut Vec<T>) -> usize {
        let count = self.entries.len().saturating_sub(left);
        if self.unordered == 0 {
            for _ in 0..count {
                finished.extend(self.entries.pop_front().map(|entry| entry.operation));
            }
            if count > 0 {
                candidates.extend(finished.last());
            }
        } else if left == 0 {
            candidates.extend(self.entries.iter().map(|entry| entry.operation));
            finished.extend(self.entries.iter().map(|entry| entry.operation));
            self.clear();
        } else if count > 0 {
            // Any unordered operation may be among those that finished, and none is sure to be.
            let surely_done = count.saturating_sub(self.unordered);
            let mut ordered = 0;
            self.entries.retain(|entry| {
                ordered += usize::from(entry.in_order);
                if !entry.in_order || ordered <= count {
                    candidates.push(entry.operation);
                }
                let stays = !entry.in_order || ordered > surely_done;
                if !stays {
                    finished.push(entry.operation);
                }
                stays
            });
        }
        count
    }
}
