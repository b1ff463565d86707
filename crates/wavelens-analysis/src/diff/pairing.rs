//! Which name of one side goes with which of the other.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, DiagnosticKind, Error};
use wavelens_isa::KernelName;

use super::SIDES;
use super::names::NameParts;
use super::side::Kernel;

/// The most pairs of names with one first word that are held against each other. Beyond that none is taken as renamed.
const MOST_CANDIDATES: usize = 1 << 18;

/// Two kernels, by their positions on their sides.
#[derive(Debug, Clone)]
pub(super) struct NamePair {
    pub kernels: [usize; 2],
    /// Why, if their names differ and the user did not choose them.
    pub note: Option<Diagnostic>,
}

pub(super) struct Pairing<'a> {
    sides: [&'a [Kernel]; 2],
    free: [BTreeSet<usize>; 2],
    pub pairs: Vec<NamePair>,
}

impl<'a> Pairing<'a> {
    fn new(sides: [&'a [Kernel]; 2]) -> Self {
        Self { sides, free: sides.map(|side| (0..side.len()).collect()), pairs: Vec::new() }
    }

    /// Pairs the kernels with one name, then those that were renamed, then a last one on each side.
    pub fn by_names(sides: [&'a [Kernel]; 2]) -> Self {
        let mut pairing = Self::new(sides);
        pairing.join_equal_names();
        pairing.join_renamed();
        pairing.join_last(|kernel| !kernel.builds.is_empty());
        pairing.join_last(Kernel::has_figures);
        pairing
    }

    /// Pairs the kernels that the user named, and no others.
    pub fn as_named(sides: [&'a [Kernel]; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        let mut pairing = Self::new(sides);
        for [before, after] in named {
            pairing.join([pairing.find(0, before)?, pairing.find(1, after)?], None);
        }
        pairing.free = Default::default();
        Ok(pairing)
    }

    /// The positions of a side's kernels that have figures and no partner.
    pub fn left_over(&self, side: usize) -> impl Iterator<Item = usize> {
        self.free[side].iter().copied().filter(move |at| self.sides[side][*at].has_figures())
    }

    /// The kernel with this name, or else the only one whose name contains it.
    fn find(&self, side: usize, wanted: &KernelName) -> Result<usize, Error> {
        let kernels = self.sides[side];
        if let Some(at) = self.left_over(side).find(|at| kernels[*at].name.canonical() == wanted.canonical()) {
            return Ok(at);
        }
        let fitting: Vec<usize> = self.left_over(side).filter(|at| kernels[*at].name.contains(wanted)).collect();
        let side = SIDES[side];
        let part = &wanted.name;
        let message = match fitting[..] {
            [only] => return Ok(only),
            [] => format!("no unpaired kernel of the {side} side has a name that contains {part:?}"),
            _ => format!("several kernels of the {side} side have a name that contains {part:?}; give more of it"),
        };
        Err(Error::unfit(message).see(&["pair"]))
    }

    fn join(&mut self, kernels: [usize; 2], why: Option<&str>) {
        self.free[0].remove(&kernels[0]);
        self.free[1].remove(&kernels[1]);
        self.pairs.push(NamePair { kernels, note: why.map(|why| Diagnostic::new(DiagnosticKind::Pairing, why)) });
    }

    fn join_equal_names(&mut self) {
        let [before, after] = self.sides;
        let places: FxHashMap<&str, usize> = after.iter().map(|kernel| kernel.name.canonical()).zip(0..).collect();
        for (at, kernel) in before.iter().enumerate() {
            if let Some(partner) = places.get(kernel.name.canonical()) {
                self.join([at, *partner], None);
            }
        }
    }

    fn join_renamed(&mut self) {
        let mut families = BTreeMap::<String, [Vec<(usize, NameParts)>; 2]>::new();
        for side in 0..2 {
            for &at in self.free[side].iter().filter(|at| !self.sides[side][**at].is_runtime()) {
                let parts = NameParts::of(&self.sides[side][at].name);
                families.entry(parts.family().to_owned()).or_default()[side].push((at, parts));
            }
        }
        for [before, after] in families.values() {
            if before.len() * after.len() <= MOST_CANDIDATES {
                self.join_most_alike(before, after);
            }
        }
    }

    /// Among names that are equally alike, the order of their first dispatches decides.
    fn join_most_alike(&mut self, before: &[(usize, NameParts)], after: &[(usize, NameParts)]) {
        let mut candidates = Vec::new();
        for (first, first_parts) in before {
            for (second, second_parts) in after {
                if let Some(likeness) = first_parts.likeness(second_parts) {
                    candidates.push((Reverse(likeness), [*first, *second]));
                }
            }
        }
        candidates.sort_unstable();
        for (_, kernels) in candidates {
            if self.free[0].contains(&kernels[0]) && self.free[1].contains(&kernels[1]) {
                self.join(kernels, Some("the names differ in template arguments or a suffix; paired as renamed"));
            }
        }
    }

    fn join_last(&mut self, counts: impl Fn(&Kernel) -> bool) {
        let mut left = [Vec::new(), Vec::new()];
        for (side, kernels) in self.sides.into_iter().enumerate() {
            left[side].extend(self.left_over(side).filter(|at| !kernels[*at].is_runtime() && counts(&kernels[*at])));
        }
        if let [[before], [after]] = left.each_ref().map(Vec::as_slice) {
            let why = "the names differ; these were paired as the only kernel left on each side";
            self.join([*before, *after], Some(why));
        }
    }
}
