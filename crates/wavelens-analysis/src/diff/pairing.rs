//! Which kernel of one side goes with which of the other.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Note, NoteKind, SIDES};

/// A kernel's name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Name {
    /// As it is shown. Empty if nothing names the kernel.
    pub shown: String,
    /// The same under every profiler's spelling.
    pub canonical: String,
}

impl Name {
    /// Whether `part` is in it, in either spelling.
    pub fn contains(&self, part: &Self) -> bool {
        self.shown.contains(&part.shown) || self.canonical.contains(&part.canonical)
    }
}

/// Why two sides cannot be compared.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A side with nothing in it, and why.
    #[error("the {0} side has {1}")]
    Empty(&'static str, String),
    /// A name of a pair that fits no kernel that is still free.
    #[error("--pair: no unpaired kernel of the {0} side has a name that contains {1:?}")]
    NoSuchKernel(&'static str, String),
    /// A name of a pair that fits several kernels.
    #[error("--pair: several kernels of the {0} side have a name that contains {1:?}; give more of it")]
    Ambiguous(&'static str, String),
    /// No pair, with some names of each side.
    #[error("no kernel has figures on both sides; name a pair with --pair A=B. Before: {0}. After: {1}")]
    NoPairs(String, String),
}

/// A kernel to be paired.
pub(super) struct Candidate<'a> {
    pub name: &'a Name,
    /// Tells apart the builds of a kernel that share its name.
    pub build: u64,
    /// Whether it has anything to compare.
    pub measured: bool,
}

/// Positions among the candidates of each side.
pub(super) struct Pairing<'a> {
    sides: [Vec<Candidate<'a>>; 2],
    free: [BTreeSet<usize>; 2],
    pub pairs: Vec<([usize; 2], Option<Note>)>,
}

impl<'a> Pairing<'a> {
    /// Pairs the kernels that the user named, then those with one name, then a last one on each side.
    pub fn new(sides: [Vec<Candidate<'a>>; 2], named: &[[Name; 2]]) -> Result<Self, Error> {
        let free = sides.each_ref().map(|side| (0..side.len()).collect());
        let mut pairing = Self { sides, free, pairs: Vec::new() };
        for [before, after] in named {
            pairing.join([pairing.find(0, before)?, pairing.find(1, after)?], None);
        }
        pairing.join_by(|kernel| (&kernel.name.canonical, kernel.build));
        pairing.join_by(|kernel| &kernel.name.canonical);
        let left = [0, 1].map(|side| pairing.left(side).map(|(at, _)| at).collect::<Vec<_>>());
        if let ([before], [after]) = (&left[0][..], &left[1][..]) {
            let message = "the names differ; these were paired as the only kernel left on each side";
            pairing.join([*before, *after], Some(Note::new(NoteKind::Pairing, message)));
        }
        if !pairing.pairs.iter().any(|([a, b], _)| pairing.sides[0][*a].measured && pairing.sides[1][*b].measured) {
            return Err(Error::NoPairs(pairing.some_names(0), pairing.some_names(1)));
        }
        Ok(pairing)
    }

    /// The names of a side's kernels that have figures and no partner.
    pub fn left_over(&self, side: usize) -> Vec<String> {
        self.left(side).map(|(_, kernel)| kernel.name.shown.clone()).collect()
    }

    fn left(&self, side: usize) -> impl Iterator<Item = (usize, &Candidate<'a>)> {
        self.free[side].iter().map(move |at| (*at, &self.sides[side][*at])).filter(|(_, kernel)| kernel.measured)
    }

    fn some_names(&self, side: usize) -> String {
        let measured = self.sides[side].iter().filter(|kernel| kernel.measured);
        let mut names: Vec<String> = measured.map(|kernel| kernel.name.shown.chars().take(60).collect()).collect();
        if names.len() > 5 {
            names.splice(5.., ["...".to_owned()]);
        }
        names.join(", ")
    }

    /// The first build of the kernel with this name, or else of the only one whose name contains it.
    fn find(&self, side: usize, wanted: &Name) -> Result<usize, Error> {
        if let Some((at, _)) = self.left(side).find(|(_, kernel)| kernel.name.canonical == wanted.canonical) {
            return Ok(at);
        }
        let mut fitting = self.left(side).filter(|(_, kernel)| kernel.name.contains(wanted));
        let (at, first) = fitting.next().ok_or_else(|| Error::NoSuchKernel(SIDES[side], wanted.shown.clone()))?;
        if fitting.any(|(_, other)| other.name.canonical != first.name.canonical) {
            return Err(Error::Ambiguous(SIDES[side], wanted.shown.clone()));
        }
        Ok(at)
    }

    fn join(&mut self, pair: [usize; 2], note: Option<Note>) {
        self.free.iter_mut().zip(pair).for_each(|(free, at)| _ = free.remove(&at));
        self.pairs.push((pair, note));
    }

    /// Joins kernels with equal keys, in their order.
    fn join_by<K: Hash + Eq>(&mut self, key: impl Fn(&Candidate<'a>) -> K) {
        let mut alike = FxHashMap::<K, [VecDeque<usize>; 2]>::default();
        for (side, free) in self.free.iter().enumerate() {
            free.iter().for_each(|at| alike.entry(key(&self.sides[side][*at])).or_default()[side].push_back(*at));
        }
        let mut groups: Vec<_> = alike.into_values().collect();
        groups.sort_unstable();
        for [before, after] in groups {
            let message = "several builds have this name; they were paired in the order of their dispatches";
            let note = (before.len().max(after.len()) > 1).then(|| Note::new(NoteKind::Pairing, message));
            before.into_iter().zip(after).for_each(|pair| self.join(pair.into(), note.clone()));
        }
    }
}
