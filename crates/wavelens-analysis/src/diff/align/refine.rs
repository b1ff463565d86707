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

/// For each position in `before`, the positions in `after` that are near the route.
struct Band {
    /// The route's position in `after` once it has passed that many of `before`.
    passed: Vec<usize>,
    after_length: usize,
}

impl Band {
    fn new(before_length: usize, after_length: usize, route: &[Link]) -> Self {
        let mut passed = vec![0; before_length + 1];
        for link in route {
            passed[link.before + 1] = link.after + 1;
        }
        for x in 1..passed.len() {
            passed[x] = passed[x].max(passed[x - 1]);
        }
        Self { passed, after_length }
    }

    fn first(&self, x: usize) -> usize {
        self.passed[x.saturating_sub(SLACK)].saturating_sub(SLACK)
    }

    fn last(&self, x: usize) -> usize {
        self.passed.get(x + SLACK).map_or(self.after_length, |y| self.after_length.min(y + SLACK))
    }
}

/// The best move into each cell of a band.
struct Moves {
    cells: Vec<Move>,
    row_starts: Vec<usize>,
}

/// The best alignment within a band around `route`, by dynamic programming.
pub fn refine(before: &[Key], after: &[Key], route: &[Link]) -> Vec<Link> {
    let band = Band::new(before.len(), after.len(), route);
    let moves = best_moves(before, after, &band);
    let mut links = Vec::with_capacity(route.len());
    let mut x = before.len();
    let mut y = after.len();
    while x > 0 && y > 0 {
        y = y.min(band.last(x));
        let column = y.checked_sub(band.first(x) + 1);
        match column.map_or(Move::Remove, |column| moves.cells[moves.row_starts[x - 1] + column]) {
            Move::Remove => x -= 1,
            Move::Add => y -= 1,
            Move::Link => {
                x -= 1;
                y -= 1;
                links.push(Link { before: x, after: y });
            }
        }
    }
    links.reverse();
    links
}

fn best_moves(before: &[Key], after: &[Key], band: &Band) -> Moves {
    // A row's scores overwrite the last row's. The band only moves right, and what lies right of it is still 0.
    let mut scores = vec![0; after.len() + 1];
    let mut moves = Moves { cells: Vec::new(), row_starts: Vec::with_capacity(before.len()) };
    for (x, key) in (1..).zip(before) {
        moves.row_starts.push(moves.cells.len());
        let first = band.first(x);
        let mut diagonal = scores[first];
        let mut left = scores[first];
        for (score, other) in scores[first + 1..=band.last(x)].iter_mut().zip(&after[first..]) {
            let mut best = left.max(*score);
            let mut step = if *score > left { Move::Remove } else { Move::Add };
            if key.opcode == other.opcode && diagonal + worth(key, other) > best {
                best = diagonal + worth(key, other);
                step = Move::Link;
            }
            diagonal = *score;
            left = best;
            *score = best;
            moves.cells.push(step);
        }
    }
    moves
}
