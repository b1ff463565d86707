//! Which instruction of one build is which of another.
//!
//! A recompile moves addresses and renames registers, so opcodes give the route, operands and source lines refine it,
//! and what is left on both sides and alike has moved.

mod keys;
mod refine;
mod route;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

pub use keys::{Key, named_vgprs};
use route::Link;

/// What became of an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// On both sides, in the same order.
    Matched,
    /// On both sides, in another order.
    Moved,
    /// Only after.
    Added,
    /// Only before.
    Removed,
}

/// A line of the aligned listing, with its position on each side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Step {
    pub status: Status,
    pub before: Option<usize>,
    pub after: Option<usize>,
}

impl Step {
    fn key<'a>(&self, before: &'a [Key], after: &'a [Key]) -> Option<&'a Key> {
        self.before.map(|at| &before[at]).or(self.after.map(|at| &after[at]))
    }
}

/// Every instruction of both sides once, in the order of `after`.
pub fn align(before: &[Key], after: &[Key]) -> Vec<Step> {
    let [opcodes, shapes] = [|key: &Key| key.opcode, |key: &Key| key.shape]
        .map(|field| [before, after].map(|keys| keys.iter().map(field).collect::<Vec<_>>()));
    let route = route::route([&opcodes[0], &opcodes[1]], [&shapes[0], &shapes[1]]);
    let mut links = refine::refine(before, after, &route);
    links.push(Link { before: before.len(), after: after.len() });

    let mut steps = Vec::with_capacity(after.len());
    let mut next = Link::default();
    for link in links {
        for at in next.before..link.before {
            steps.push(Step { status: Status::Removed, before: Some(at), after: None });
        }
        for at in next.after..link.after {
            steps.push(Step { status: Status::Added, before: None, after: Some(at) });
        }
        steps.push(Step { status: Status::Matched, before: Some(link.before), after: Some(link.after) });
        next = link.advanced(1);
    }
    // The link past both ends.
    steps.pop();
    for (likeness, reach) in MOVES {
        join_moved(&mut steps, |step| step.key(before, after).map(likeness), reach);
    }
    steps.retain(|step| step.before.is_some() || step.after.is_some());
    steps
}

type Likeness = fn(&Key) -> [u64; 3];
/// How far, in lines, a scheduler is taken to move an instruction.
const NEARBY: usize = 200;
/// What a removed and an added instruction must share to be one that moved, and how far; the surest first.
const MOVES: [(Likeness, usize); 6] = [
    (|key| [key.text, key.source, key.heat], NEARBY),
    (|key| [key.shape, key.source, key.heat], NEARBY),
    (|key| [key.shape, 0, key.heat], NEARBY),
    // A loop can be long, and an edit renumbers its source lines.
    (|key| [key.shape, if key.is_in_loop() { 0 } else { key.source }, key.heat], usize::MAX),
    (|key| [key.opcode, key.source, key.heat], NEARBY),
    // Hoisted out of a loop, or sunk into one.
    (|key| [key.shape, key.source, 0], NEARBY),
];

/// Joins removed and added steps that are alike, in order. The removed one is left with no position.
fn join_moved(steps: &mut [Step], likeness: impl Fn(&Step) -> Option<[u64; 3]>, reach: usize) {
    // All that wait under one likeness are of one side.
    let mut waiting = FxHashMap::<_, VecDeque<usize>>::default();
    for at in 0..steps.len() {
        let status = steps[at].status;
        if !matches!(status, Status::Added | Status::Removed) {
            continue;
        }
        let Some(queue) = likeness(&steps[at]).map(|key| waiting.entry(key).or_default()) else { continue };
        while queue.pop_front_if(|other| at - *other > reach).is_some() {}
        let Some(other) = queue.pop_front_if(|other| steps[*other].status != status) else {
            queue.push_back(at);
            continue;
        };
        let [removed, added] = if status == Status::Added { [other, at] } else { [at, other] };
        steps[added].before = steps[removed].before.take();
        steps[added].status = Status::Moved;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length of a longest common subsequence, by the textbook's table.
    fn longest(before: &[u64], after: &[u64]) -> usize {
        let mut row = vec![0; after.len() + 1];
        for a in before {
            let above = row.clone();
            for (y, b) in after.iter().enumerate() {
                row[y + 1] = if a == b { above[y] + 1 } else { row[y].max(above[y + 1]) };
            }
        }
        row[after.len()]
    }

    fn keys(opcodes: &[u64]) -> Vec<Key> {
        opcodes.iter().map(|&opcode| Key { opcode, shape: opcode, text: opcode, source: 0, heat: 0 }).collect()
    }

    /// How many are matched, once it is checked that each instruction is there once and is linked to its like.
    fn matched(before: &[u64], after: &[u64]) -> usize {
        let steps = align(&keys(before), &keys(after));
        let mut earlier: Vec<usize> = steps.iter().filter_map(|step| step.before).collect();
        earlier.sort_unstable();
        assert!(earlier.into_iter().eq(0..before.len()));
        assert!(steps.iter().filter_map(|step| step.after).eq(0..after.len()));
        assert!(steps.iter().filter_map(|step| step.before.zip(step.after)).all(|(x, y)| before[x] == after[y]));
        let kept: Vec<_> = steps.iter().filter(|step| step.status == Status::Matched).map(|step| step.before).collect();
        assert!(kept.is_sorted());
        kept.len()
    }

    fn drawn(seed: u64, length: usize, kinds: u64) -> Vec<u64> {
        let mut random = wavelens_synth::Random::new(seed);
        (0..length).map(|_| random.bits() % kinds).collect()
    }

    #[test]
    fn short_lists_get_a_longest_common_subsequence() {
        for seed in 0..400 {
            let size = seed as usize;
            let kinds = 1 + seed % 7;
            let before = drawn(seed, size % 90, kinds);
            let after = drawn(seed + 1000, size * 7 % 130, kinds);
            assert_eq!(matched(&before, &after), longest(&before, &after), "seed {seed}");
        }
    }

    #[test]
    fn unrelated_lists_come_close_to_it() {
        let before = drawn(1, 2000, 12);
        let after = drawn(2, 2000, 12);
        assert!(matched(&before, &after) * 100 >= longest(&before, &after) * 97);
        assert_eq!(matched(&[1; 3000], &[2; 2000]), 0);
    }

    #[test]
    fn a_block_longer_than_any_bound_is_stepped_over() {
        let before = drawn(1, 6000, 12);
        let after = [&before[..3000], &drawn(2, 5000, 12), &before[3000..]].concat();
        assert_eq!([matched(&before, &after), matched(&after, &before)], [6000; 2]);
    }

    #[test]
    fn a_landmark_that_moved_does_not_tear_repetitive_code() {
        let block = Vec::from_iter(100..200);
        let repeated = Vec::from_iter((0..5000).map(|at| at % 6));
        let noisy = Vec::from_iter(repeated.chunks(50).flat_map(|chunk| [chunk, &[9]].concat()));
        assert!(matched(&[&block[..], &repeated].concat(), &[&noisy[..], &block, &[8; 1000]].concat()) >= 4900);
    }

    #[test]
    fn repetitive_code_keeps_its_place_through_many_edits() {
        let before: Vec<u64> = (0..30_000).map(|at| at % 6).collect();
        let edited = before.iter().zip(drawn(3, before.len(), 20)).flat_map(|(kept, draw)| [*kept, 6 + draw]);
        let after: Vec<u64> = edited.filter(|opcode| *opcode <= 6).collect();
        assert_eq!(matched(&before, &after), before.len());
    }
}
