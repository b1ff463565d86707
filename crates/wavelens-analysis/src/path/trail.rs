//! The critical path to every mark, in bounded memory.
//!
//! Each critical edge adds a link to a tree, in which the way from a mark to the root is the mark's path. From time
//! to time the links that no mark leads to are dropped, and each stretch without a fork is replaced by its totals.

use std::hint::select_unpredictable;

use wavelens_sqtt::Cycles;

use super::account::{Account, Sums};
use super::graph::{Edge, Mark};

/// Few enough to stay in the processor's cache.
const MOST_LINKS: usize = 1 << 15;
const ROOT: u32 = 0;

#[derive(Debug, Clone, Copy)]
struct Link {
    parent: u32,
    account: Account,
    cycles: u32,
}

#[derive(Debug)]
pub struct Trail {
    /// A parent comes before its children. The first links stand for the `stretches`, and have no cycles.
    links: Vec<Link>,
    stretches: Vec<Vec<(Account, Cycles)>>,
    /// The last link of each mark's path.
    heads: Vec<u32>,
    sums: Sums,
}

fn stretch_after(parent: u32) -> Link {
    Link { parent, account: Account::from_index(0), cycles: 0 }
}

impl Default for Trail {
    fn default() -> Self {
        Self { links: vec![stretch_after(ROOT)], stretches: vec![Vec::new()], heads: Vec::new(), sums: Sums::default() }
    }
}

impl Trail {
    /// Takes the next edges of a graph that has had so many marks.
    pub fn follow(&mut self, edges: &[Edge], marks: usize) {
        self.heads.resize(marks, ROOT);
        // Whether an edge is critical cannot be foreseen, so each writes a link, which only a critical one keeps.
        let mut count = self.links.len();
        self.links.resize(count + edges.len(), stretch_after(ROOT));
        let (links, heads) = (&mut self.links[..], &mut self.heads[..]);
        for edge in edges {
            let parent = heads[edge.from.index()];
            links[count] = Link { parent, account: edge.account, cycles: edge.weight };
            let adds_cycles = edge.is_critical & (edge.weight > 0);
            let head = &mut heads[edge.to.index()];
            *head =
                select_unpredictable(edge.is_critical, select_unpredictable(adds_cycles, count as u32, parent), *head);
            count += usize::from(adds_cycles);
        }
        self.links.truncate(count);
        if self.links.len() > MOST_LINKS + self.stretches.len() {
            self.prune();
        }
    }

    /// The cycles on the path to a mark.
    pub fn totals(&mut self, mark: Mark) -> Vec<(Account, Cycles)> {
        let head = self.heads.get(mark.index()).copied().unwrap_or(ROOT);
        self.add_up(head, |_| false);
        self.sums.take()
    }

    /// Adds the links from `last` back to the root, or to the first earlier one that `is_fork`. Returns that one.
    fn add_up(&mut self, last: u32, is_fork: impl Fn(u32) -> bool) -> u32 {
        let mut at = last;
        while at != ROOT && (at == last || !is_fork(at)) {
            let link = self.links[at as usize];
            match self.stretches.get(at as usize) {
                Some(stretch) => {
                    for &(account, cycles) in stretch {
                        self.sums.add(account, cycles);
                    }
                }
                None => self.sums.add(link.account, link.cycles.into()),
            }
            at = link.parent;
        }
        at
    }

    /// For each link, how many of its children lead to a mark, up to 2. The end of a mark's path counts as a fork.
    fn count_uses(&self) -> Vec<u8> {
        let mut uses = vec![0; self.links.len()];
        for head in &self.heads {
            uses[*head as usize] = 2;
        }
        for (at, link) in self.links.iter().enumerate().skip(1).rev() {
            let parent = link.parent as usize;
            uses[parent] = 2.min(uses[parent] + u8::from(uses[at] > 0));
        }
        uses
    }

    fn prune(&mut self) {
        let uses = self.count_uses();
        let forks: Vec<u32> =
            (0..self.links.len() as u32).filter(|at| *at == ROOT || uses[*at as usize] == 2).collect();
        let mut links = Vec::with_capacity(self.links.len());
        let mut stretches = Vec::with_capacity(forks.len());
        for &fork in &forks {
            let parent = self.add_up(fork, |at| uses[at as usize] == 2);
            links.push(stretch_after(position(&forks, parent)));
            stretches.push(self.sums.take());
        }
        for head in &mut self.heads {
            *head = position(&forks, *head);
        }
        self.links = links;
        self.stretches = stretches;
    }
}

fn position(forks: &[u32], fork: u32) -> u32 {
    forks.partition_point(|other| *other < fork) as u32
}
