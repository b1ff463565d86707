//! Which kernel of one side goes with which of the other.

use std::collections::{BTreeSet, VecDeque};
use std::hash::Hash;

use rustc_hash::FxHashMap;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error};
use wavelens_isa::KernelName;

use super::SIDES;

/// The error that a side has nothing to compare. `what` follows "has".
pub fn empty_side(side: &str, what: &str) -> Error {
    Error::unfit(format_args!("the {side} side has {what}"))
}

/// A kernel to be paired.
pub(super) struct Candidate<'a> {
    pub name: &'a KernelName,
    /// Tells apart the builds of a kernel that share its name.
    pub build: u64,
    /// Whether it has anything to compare.
    pub measured: bool,
}

/// Positions among the candidates of each side.
pub(super) struct Pairing<'a> {
    sides: [Vec<Candidate<'a>>; 2],
    free: [BTreeSet<usize>; 2],
    pub pairs: Vec<([usize; 2], Option<Diagnostic>)>,
}

impl<'a> Pairing<'a> {
    /// Pairs the kernels that the user named, then those with one name, then a last one on each side.
    pub fn new(sides: [Vec<Candidate<'a>>; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        let free = sides.each_ref().map(|side| (0..side.len()).collect());
        let mut pairing = Self { sides, free, pairs: Vec::new() };
        for [before, after] in named {
            pairing.join([pairing.find(0, before)?, pairing.find(1, after)?], None);
        }
        pairing.join_by(|kernel| (kernel.name.canonical(), kernel.build));
        pairing.join_by(|kernel| kernel.name.canonical());
        let left = [0, 1].map(|side| pairing.left(side).map(|(at, _)| at).collect::<Vec<_>>());
        if let ([before], [after]) = (&left[0][..], &left[1][..]) {
            let message = "the names differ; these were paired as the only kernel left on each side";
            pairing.join([*before, *after], Some(Diagnostic::new(DiagnosticKind::Pairing, message)));
        }
        if !pairing.pairs.iter().any(|([a, b], _)| pairing.sides[0][*a].measured && pairing.sides[1][*b].measured) {
            let [before, after] = [0, 1].map(|side| pairing.some_names(side));
            let message =
                format!("no kernel has figures on both sides; name a pair as A=B. Before: {before}. After: {after}");
            return Err(Error::unfit(message).see(&["pair"]));
        }
        Ok(pairing)
    }

    /// The names of a side's kernels that have figures and no partner.
    pub fn left_over(&self, side: usize) -> Vec<String> {
        self.left(side).map(|(_, kernel)| kernel.name.name.clone()).collect()
    }

    fn left(&self, side: usize) -> impl Iterator<Item = (usize, &Candidate<'a>)> {
        self.free[side].iter().map(move |at| (*at, &self.sides[side][*at])).filter(|(_, kernel)| kernel.measured)
    }

    fn some_names(&self, side: usize) -> String {
        let measured = self.sides[side].iter().filter(|kernel| kernel.measured);
        some_of(measured.map(|kernel| kernel.name.name.chars().take(60).collect::<String>()), 5)
    }

    /// The first build of the kernel with this name, or else of the only one whose name contains it.
    fn find(&self, side: usize, wanted: &KernelName) -> Result<usize, Error> {
        if let Some((at, _)) = self.left(side).find(|(_, kernel)| kernel.name.canonical() == wanted.canonical()) {
            return Ok(at);
        }
        let mut fitting = self.left(side).filter(|(_, kernel)| kernel.name.contains(wanted));
        let side = SIDES[side];
        let Some((at, first)) = fitting.next() else {
            let message = format!("no unpaired kernel of the {side} side has a name that contains {:?}", wanted.name);
            return Err(Error::unfit(message).see(&["pair"]));
        };
        if fitting.any(|(_, other)| other.name.canonical() != first.name.canonical()) {
            let message = format!("several kernels of the {side} side have a name that contains {:?}", wanted.name);
            return Err(Error::unfit(message + "; give more of it").see(&["pair"]));
        }
        Ok(at)
    }

    fn join(&mut self, pair: [usize; 2], note: Option<Diagnostic>) {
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
            let note = (before.len().max(after.len()) > 1).then(|| Diagnostic::new(DiagnosticKind::Pairing, message));
            before.into_iter().zip(after).for_each(|pair| self.join(pair.into(), note.clone()));
        }
    }
}
