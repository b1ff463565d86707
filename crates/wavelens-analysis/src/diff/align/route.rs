//! A common subsequence of two lists of opcodes, in near-linear time.
//!
//! It is a longest one where the lists differ by up to [`MOST_EDITS`]. Beyond that they are cut at stretches that occur
//! once in each, and Myers' search goes through each piece a bounded number of edits at a time. Every bound counts
//! steps and not time, so the result depends on the input alone.
//!
//! The `similar` crate links as much, but its bound grows with the lists. On unrelated ones it took 2.4 times as long
//! at 100,000 instructions and 4.3 times at 400,000 (version 3.3), which is not near-linear.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// A position in each list.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub before: usize,
    pub after: usize,
}

impl Link {
    /// So many further in both lists.
    pub fn advanced(self, steps: usize) -> Self {
        Self { before: self.before + steps, after: self.after + steps }
    }

    fn plus(self, other: Self) -> Self {
        Self { before: self.before + other.before, after: self.after + other.after }
    }

    fn progress(self) -> usize {
        self.before + self.after
    }
}

const MOST_EDITS: usize = 1024;
const EDITS_AT_A_TIME: usize = 256;
/// How many instructions make a stretch.
const STRETCH: usize = 12;

/// The linked positions, rising. `shapes` tell the same instructions apart more finely than `opcodes`.
pub fn route(opcodes: [&[u64]; 2], shapes: [&[u64]; 2]) -> Vec<Link> {
    let [before, after] = opcodes;
    let end = Link { before: before.len(), after: after.len() };
    let mut search = Search::default();
    if search.advance(before, after, Link::default(), MOST_EDITS) == end {
        return search.links;
    }
    // Landmarks lead over long insertions, but one that moved leads astray in code that has few.
    let direct = search.through(before, after, &[end]);
    let mut stops = rising(&landmarks(shapes));
    if stops.is_empty() {
        return direct;
    }
    stops.push(end);
    let guided = search.through(before, after, &stops);
    if guided.len() >= direct.len() { guided } else { direct }
}

/// A run of [`STRETCH`] instructions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    hash: u64,
    side: usize,
    start: usize,
}

/// Where the stretches begin that occur exactly once in each list, in the order of the first list.
fn landmarks(shapes: [&[u64]; 2]) -> Vec<Link> {
    let mut stretches = Vec::new();
    for (side, list) in shapes.into_iter().enumerate() {
        for (start, stretch) in list.windows(STRETCH).enumerate() {
            let hash = FxBuildHasher.hash_one(stretch);
            // A sample by content takes the same stretches from both lists.
            if hash.is_multiple_of(4) {
                stretches.push(Stretch { hash, side, start });
            }
        }
    }
    stretches.sort_unstable();
    let mut found = Vec::new();
    for alike in stretches.chunk_by(|a, b| a.hash == b.hash) {
        if let [first, second] = alike
            && first.side != second.side
        {
            found.push(Link { before: first.start, after: second.start });
        }
    }
    found.sort_unstable();
    found
}

/// The longest chain of `links` that also rises in the second list, by patience sorting.
fn rising(links: &[Link]) -> Vec<Link> {
    let mut tops = Vec::<usize>::new();
    let mut previous = Vec::with_capacity(links.len());
    for (index, link) in links.iter().enumerate() {
        let pile = tops.partition_point(|top| links[*top].after < link.after);
        previous.push(pile.checked_sub(1).map(|below| tops[below]));
        match tops.get_mut(pile) {
            Some(top) => *top = index,
            None => tops.push(index),
        }
    }
    let chain = std::iter::successors(tops.last().copied(), |index| previous[*index]);
    let mut chain: Vec<Link> = chain.map(|index| links[index]).collect();
    chain.reverse();
    chain
}

#[derive(Default)]
struct Search {
    links: Vec<Link>,
    /// A triangle: for each [`Cell`], how far the first list gets.
    reach: Vec<Option<u32>>,
}

/// A number of edits, and how many of them are removals.
#[derive(Clone, Copy, Default)]
struct Cell {
    edits: usize,
    removals: usize,
}

/// How a cell is entered.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// Just after its last edit.
    point: Link,
    /// Before that edit.
    earlier_removals: usize,
}

impl Search {
    /// The links of a route that passes each of `stops`.
    fn through(&mut self, before: &[u64], after: &[u64], stops: &[Link]) -> Vec<Link> {
        self.links.clear();
        let mut at = Link::default();
        for &stop in stops {
            while at.before < stop.before && at.after < stop.after {
                at = self.advance(&before[..stop.before], &after[..stop.after], at, EDITS_AT_A_TIME);
            }
            at = stop;
        }
        std::mem::take(&mut self.links)
    }

    /// Links as much from `start` as `most` edits allow, and returns where that ends.
    fn advance(&mut self, before: &[u64], after: &[u64], start: Link, most: usize) -> Link {
        let before = &before[start.before..];
        let after = &after[start.after..];
        let size = Link { before: before.len(), after: after.len() };
        let mut furthest = Link::default();
        let mut last_cell = Cell::default();
        self.reach.clear();
        for edits in 0..=most {
            for removals in 0..=edits {
                let cell = Cell { edits, removals };
                let Some(Entry { point, .. }) = self.entry(cell, size) else {
                    self.reach.push(None);
                    continue;
                };
                let pairs = before[point.before..].iter().zip(&after[point.after..]);
                let reached = point.advanced(pairs.take_while(|(a, b)| a == b).count());
                if reached.progress() > furthest.progress() {
                    furthest = reached;
                    last_cell = cell;
                }
                self.reach.push(Some(reached.before as u32));
            }
            if furthest == size {
                break;
            }
        }
        self.link_back(last_cell, start, size);
        start.plus(furthest)
    }

    fn point(&self, cell: Cell) -> Option<Link> {
        let before = self.reach[cell.edits * (cell.edits + 1) / 2 + cell.removals]? as usize;
        Some(Link { before, after: before + cell.edits - 2 * cell.removals })
    }

    /// The further of the two ways into a cell.
    fn entry(&self, cell: Cell, size: Link) -> Option<Entry> {
        let Some(edits) = cell.edits.checked_sub(1) else { return Some(Entry::default()) };
        let mut by_removal = None;
        if let Some(removals) = cell.removals.checked_sub(1)
            && let Some(point) = self.point(Cell { edits, removals })
            && point.before < size.before
        {
            by_removal = Some(Entry { point: Link { before: point.before + 1, ..point }, earlier_removals: removals });
        }
        let mut by_addition = None;
        if cell.removals < cell.edits
            && let Some(point) = self.point(Cell { edits, ..cell })
            && point.after < size.after
        {
            let point = Link { after: point.after + 1, ..point };
            by_addition = Some(Entry { point, earlier_removals: cell.removals });
        }
        by_removal.max(by_addition)
    }

    fn link_back(&mut self, last: Cell, start: Link, size: Link) {
        let first = self.links.len();
        let mut removals = last.removals;
        for edits in (0..=last.edits).rev() {
            let cell = Cell { edits, removals };
            let Some((entry, end)) = self.entry(cell, size).zip(self.point(cell)) else { break };
            let from = start.plus(entry.point);
            self.links.extend((0..end.before - entry.point.before).rev().map(|step| from.advanced(step)));
            removals = entry.earlier_removals;
        }
        self.links[first..].reverse();
    }
}
