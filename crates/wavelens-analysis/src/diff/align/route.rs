//! A common subsequence of two lists of opcodes, in near-linear time.
//!
//! It is a longest one where the lists differ by up to [`MOST_EDITS`]. Beyond that they are cut at stretches that occur
//! once in each, and Myers' search goes through each piece a bounded number of edits at a time. Every bound counts
//! steps and not time, so the result depends on the input alone.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// A position in each list.
pub type Link = (usize, usize);

const MOST_EDITS: usize = 1024;
const EDITS_AT_A_TIME: usize = 256;
/// How many instructions make a stretch.
const STRETCH: usize = 12;

/// The linked positions, rising. `shapes` tell the same instructions apart more finely than `opcodes`.
pub fn route(opcodes: [&[u64]; 2], shapes: [&[u64]; 2]) -> Vec<Link> {
    let [before, after] = opcodes;
    let (mut search, end) = (Search::default(), (before.len(), after.len()));
    if search.advance(before, after, (0, 0), MOST_EDITS) == end {
        return search.links;
    }
    // Landmarks lead over long insertions, but one that moved leads astray in code that has few.
    let mut plans = vec![Vec::new(), rising(&landmarks(shapes))];
    plans.dedup();
    let routes = plans.into_iter().map(|stops| {
        search.links.clear();
        let mut at = (0, 0);
        for stop in stops.into_iter().chain([end]) {
            while at.0 < stop.0 && at.1 < stop.1 {
                at = search.advance(&before[..stop.0], &after[..stop.1], at, EDITS_AT_A_TIME);
            }
            at = stop;
        }
        std::mem::take(&mut search.links)
    });
    routes.max_by_key(Vec::len).unwrap_or_default()
}

/// Where the stretches begin that occur exactly once in each list, in the order of the first list.
fn landmarks(shapes: [&[u64]; 2]) -> Vec<Link> {
    let mut stretches = Vec::new();
    for (side, list) in shapes.into_iter().enumerate() {
        let hashed = list.windows(STRETCH).map(|stretch| FxBuildHasher.hash_one(stretch)).enumerate();
        // A sample by content takes the same stretches from both lists.
        stretches.extend(hashed.filter(|(_, hash)| hash % 4 == 0).map(|(at, hash)| (hash, side, at)));
    }
    stretches.sort_unstable();
    let once_in_each = |alike: &[(u64, usize, usize)]| match *alike {
        [(_, 0, before), (_, 1, after)] => Some((before, after)),
        _ => None,
    };
    let mut found: Vec<Link> = stretches.chunk_by(|a, b| a.0 == b.0).filter_map(once_in_each).collect();
    found.sort_unstable();
    found
}

/// The longest chain of `links` that also rises in the second list, by patience sorting.
fn rising(links: &[Link]) -> Vec<Link> {
    let (mut tops, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(links.len()));
    for (index, link) in links.iter().enumerate() {
        let pile = tops.partition_point(|top| links[*top].1 < link.1);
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
    /// A triangle: for each number of edits, and each number of them that are removals, how far the first list gets.
    reach: Vec<Option<u32>>,
}

impl Search {
    /// Links as much from `start` as `most` edits allow, and returns where that ends.
    fn advance(&mut self, before: &[u64], after: &[u64], start: Link, most: usize) -> Link {
        let (before, after) = (&before[start.0..], &after[start.1..]);
        let size = (before.len(), after.len());
        let (mut furthest, mut last_cell) = ((0, 0), (0, 0));
        self.reach.clear();
        for edits in 0..=most {
            for removals in 0..=edits {
                let reached = self.entry(edits, removals, size).map(|((x, y), _)| {
                    let equal = before[x..].iter().zip(&after[y..]).take_while(|(a, b)| a == b).count();
                    (x + equal, y + equal)
                });
                if let Some(point) = reached.filter(|point| point.0 + point.1 > furthest.0 + furthest.1) {
                    (furthest, last_cell) = (point, (edits, removals));
                }
                self.reach.push(reached.map(|(x, _)| x as u32));
            }
            if furthest == size {
                break;
            }
        }
        self.link_back(last_cell, start, size);
        (start.0 + furthest.0, start.1 + furthest.1)
    }

    fn point(&self, edits: usize, removals: usize) -> Option<Link> {
        let x = self.reach[edits * (edits + 1) / 2 + removals]? as usize;
        Some((x, x + edits - 2 * removals))
    }

    /// The point just after a cell's last edit, and the removals before that edit.
    fn entry(&self, edits: usize, removals: usize, size: Link) -> Option<(Link, usize)> {
        let Some(earlier) = edits.checked_sub(1) else { return Some(((0, 0), 0)) };
        let by_removal = removals.checked_sub(1).and_then(|fewer| {
            self.point(earlier, fewer).filter(|(x, _)| *x < size.0).map(|(x, y)| ((x + 1, y), fewer))
        });
        let by_addition = (removals < edits).then(|| self.point(earlier, removals)).flatten();
        by_removal.max(by_addition.filter(|(_, y)| *y < size.1).map(|(x, y)| ((x, y + 1), removals)))
    }

    fn link_back(&mut self, (edits, mut removals): (usize, usize), start: Link, size: Link) {
        let first = self.links.len();
        for edits in (0..=edits).rev() {
            let Some((((x, y), fewer), (end, _))) = self.entry(edits, removals, size).zip(self.point(edits, removals))
            else {
                break;
            };
            self.links.extend((0..end - x).rev().map(|step| (start.0 + x + step, start.1 + y + step)));
            removals = fewer;
        }
        self.links[first..].reverse();
    }
}
