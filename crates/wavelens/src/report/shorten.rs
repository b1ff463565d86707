//! Which lists of each result are ranked, and so may lose their ends where the page has no room.

use crate::diff::{TableDiff, TraceDiff};
use crate::explain::Explanation;
use crate::rank::Ranking;
use crate::tables::{Overview, RunCounters};

/// A result whose long lists have their most important entries first.
pub trait Shorten {
    /// Cuts each such list to `most` entries, and returns how many that removed in all.
    fn keep_first(&mut self, most: usize) -> usize;
}

impl<T> Shorten for Vec<T> {
    fn keep_first(&mut self, most: usize) -> usize {
        self.drain(most.min(self.len())..).len()
    }
}

impl Shorten for Explanation {
    fn keep_first(&mut self, most: usize) -> usize {
        let mut cut = self.loops.keep_first(most) + self.source_lines.keep_first(most);
        cut += self.waits.charged.keep_first(most) + self.barriers.keep_first(most);
        cut += self.branches.keep_first(most) + self.markers.markers.keep_first(most);
        if let Some(path) = &mut self.critical_path {
            cut += path.instructions.keep_first(most) + path.source_lines.keep_first(most);
        }
        for found in &mut self.loops {
            cut += found.opcodes.keep_first(most);
            // The last is where the loop ends.
            cut += found.back_edges.drain(..found.back_edges.len().saturating_sub(most)).len();
        }
        for line in &mut self.source_lines {
            cut += line.callers.keep_first(most);
        }
        for producer in &mut self.waits.charged {
            cut += producer.waits.keep_first(most);
        }
        for barrier in &mut self.barriers {
            cut += barrier.causes.keep_first(most);
        }
        cut
    }
}

impl Shorten for TraceDiff {
    fn keep_first(&mut self, most: usize) -> usize {
        let mut cut = self.notes.keep_first(most) + self.pairs.keep_first(most);
        cut += self.only_before.keep_first(most) + self.only_after.keep_first(most);
        // It repeats those two lists, so it adds nothing to the count.
        self.unpaired.truncate(most);
        cut
    }
}

impl Shorten for TableDiff {
    fn keep_first(&mut self, most: usize) -> usize {
        let mut cut = self.notes.keep_first(most) + self.pairs.keep_first(most);
        cut += self.only_before.keep_first(most) + self.only_after.keep_first(most);
        // It repeats those two lists, so it adds nothing to the count.
        self.unpaired.truncate(most);
        cut += self.added.keep_first(most);
        for pair in &mut self.pairs {
            cut += pair.counters.keep_first(most) + pair.unpaired_counters.keep_first(most);
        }
        cut
    }
}

impl Shorten for Ranking {
    fn keep_first(&mut self, most: usize) -> usize {
        self.variants.keep_first(most) + self.unranked.keep_first(most)
    }
}

impl Shorten for Overview {
    fn keep_first(&mut self, most: usize) -> usize {
        let mut cut = self.times.kernels.keep_first(most) + self.times.gpus.keep_first(most);
        cut += self.counters.keep_first(most) + self.zero_counters.keep_first(most) + self.gpu_models.keep_first(most);
        cut += self.copies.keep_first(most) + self.api_calls.keep_first(most) + self.markers.keep_first(most);
        for gpu in &mut self.times.gpus {
            cut += gpu.kernels.keep_first(most);
        }
        if let Some(samples) = &mut self.pc_samples {
            cut += samples.instructions.keep_first(most) + samples.lines.keep_first(most);
            cut += samples.stall_reasons.keep_first(most) + samples.kernels.keep_first(most);
        }
        cut
    }
}

impl Shorten for RunCounters {
    fn keep_first(&mut self, most: usize) -> usize {
        let cut = self.kernels.keep_first(most) + self.counters.keep_first(most);
        for kernel in &mut self.kernels {
            kernel.values.retain(|name, _| self.counters.binary_search(name).is_ok());
        }
        cut
    }
}
