//! Choosing, among the alignments near a route, the one whose linked instructions are most alike.

use super::Key;
use super::route::Link;

/// How many instructions an alignment may stray from the route.
const SLACK: usize = 16;
/// Likeness only decides between alignments with as many links: renamed registers must not cost a link.
const LINK: u64 = 1 << 32;

fn worth(a: &Key, b: &Key) -> u64 {
    let alike = [(a.heat == b.heat, 8), (a.shape == b.shape, 4), (a.source == b.source, 2), (a.text == b.text, 1)];
    LINK + alike.into_iter().map(|(same, weight)| u64::from(same) * weight).sum::<u64>()
}

#[derive(Clone, Copy)]
enum Move {
    Remove,
    Add,
    Link,
}

/// The best alignment within a band around `route`, by dynamic programming.
pub fn refine(before: &[Key], after: &[Key], route: &[Link]) -> Vec<Link> {
    // For each position in `before`, the route's position in `after` once it has passed that many.
    let mut passed = vec![0; before.len() + 1];
    route.iter().for_each(|(x, y)| passed[x + 1] = y + 1);
    (1..passed.len()).for_each(|x| passed[x] = passed[x].max(passed[x - 1]));
    let first = |x: usize| passed[x.saturating_sub(SLACK)].saturating_sub(SLACK);
    let last = |x: usize| passed.get(x + SLACK).map_or(after.len(), |y| after.len().min(y + SLACK));

    // A row's scores overwrite the last row's. The band only moves right, and what lies right of it is still 0.
    let mut scores = vec![0; after.len() + 1];
    let (mut moves, mut row_starts) = (Vec::new(), Vec::with_capacity(before.len()));
    for (x, key) in (1..).zip(before) {
        row_starts.push(moves.len());
        let (mut diagonal, mut left) = (scores[first(x)], scores[first(x)]);
        for (score, other) in scores[first(x) + 1..=last(x)].iter_mut().zip(&after[first(x)..]) {
            let mut best = if *score > left { (*score, Move::Remove) } else { (left, Move::Add) };
            if key.opcode == other.opcode && diagonal + worth(key, other) > best.0 {
                best = (diagonal + worth(key, other), Move::Link);
            }
            (diagonal, left, *score) = (*score, best.0, best.0);
            moves.push(best.1);
        }
    }

    let (mut links, mut x, mut y) = (Vec::with_capacity(route.len()), before.len(), after.len());
    while x > 0 && y > 0 {
        y = y.min(last(x));
        match y.checked_sub(first(x) + 1).map_or(Move::Remove, |column| moves[row_starts[x - 1] + column]) {
            Move::Remove => x -= 1,
            Move::Add => y -= 1,
            Move::Link => {
                (x, y) = (x - 1, y - 1);
                links.push((x, y));
            }
        }
    }
    links.reverse();
    links
}
