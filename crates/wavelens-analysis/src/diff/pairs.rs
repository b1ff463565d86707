//! What is compared with what: under each pair of names, the launches that were timed and the builds that were traced.

use serde::Serialize;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Order, real_key};
use wavelens_isa::KernelName;

use super::evidence::Evidence;
use super::pairing::{NamePair, Pairing};
use super::side::Kernel;
use super::timings::Timings;
use super::traced::TracedBuild;
use super::{Figure, Grid, SIDES, Side};

/// Positions on each side.
type Places = [usize; 2];

/// One launch of a kernel on both sides.
#[derive(Debug, Clone)]
pub(super) struct Pair {
    pub kernels: Places,
    pub builds: Option<Places>,
    pub launches: Option<Places>,
    /// How it was paired.
    pub notes: Vec<Diagnostic>,
    /// Whether it is a kernel of the runtime's beside the user's own.
    pub is_background: bool,
}

impl Pair {
    pub fn evidence<'a>(&self, sides: &'a [Side; 2]) -> [Evidence<'a>; 2] {
        [0, 1].map(|at| {
            let kernel = &sides[at].kernels()[self.kernels[at]];
            Evidence {
                side: &sides[at],
                kernel,
                timings: self.launches.map(|launches| &kernel.launches[launches[at]]),
                build: self.builds.map(|builds| &kernel.builds[builds[at]]),
            }
        })
    }

    pub fn is_decided_by_calls(&self, sides: &[Side; 2]) -> bool {
        self.evidence(sides).iter().all(|side| side.has(Figure::TimePerCall))
    }
}

/// A kernel, or some launches or builds of it, with no partner.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unpaired {
    /// `before` or `after`.
    pub side: &'static str,
    /// Its name.
    pub kernel: String,
    /// The launches with no partner, if others of the kernel have one.
    pub grids: Vec<Grid>,
    /// Its share of the time of its side: of the timed calls, or else of the traced dispatches.
    pub percent_of_time: f64,
    /// Whether it is a kernel of the runtime's, which a gate does not judge.
    pub background: bool,
}

/// Everything of two sides, paired or not.
#[derive(Debug, Default)]
pub(super) struct Pairs {
    /// The names that go together, whether or not they have figures to compare.
    pub names: Vec<NamePair>,
    pub pairs: Vec<Pair>,
    pub unpaired: Vec<Unpaired>,
    /// On the kernels that both sides have, with nothing to compare.
    pub notes: Vec<Diagnostic>,
    /// The timed nanoseconds of each side.
    total_ns: [f64; 2],
    /// The traced cycles of each side.
    total_cycles: [f64; 2],
}

impl Pairs {
    /// `named` are the pairs that the user chose. It is an error if there is no pair, or only of the runtime's kernels.
    pub fn new(sides: &[Side; 2], named: &[[KernelName; 2]]) -> Result<Self, Error> {
        let kernels = sides.each_ref().map(Side::kernels);
        let pairing = if named.is_empty() { Pairing::by_names(kernels) } else { Pairing::as_named(kernels, named)? };
        let mut result = Self {
            total_ns: sides.each_ref().map(|side| side.total_ns().unwrap_or(0.0)),
            total_cycles: kernels.map(|side| side.iter().map(Kernel::traced_cycles).sum()),
            ..Self::default()
        };
        let sets_runtime_aside = named.is_empty() && kernels.into_iter().flatten().any(|kernel| !kernel.is_runtime());
        for names in &pairing.pairs {
            let is_background = sets_runtime_aside && kernels[0][names.kernels[0]].is_runtime();
            result.add_kernel(sides, names, is_background);
        }
        for (side, kernels) in kernels.into_iter().enumerate() {
            for kernel in pairing.left_over(side).map(|at| &kernels[at]) {
                let percent = match kernel.total_ns() {
                    Some(time) => percent_of(time, result.total_ns[side]),
                    None => percent_of(kernel.traced_cycles(), result.total_cycles[side]),
                };
                result.add_unpaired(side, kernel, Vec::new(), percent);
            }
        }
        if result.pairs.iter().all(|pair| pair.is_background) {
            return Err(nothing_paired(kernels));
        }
        result.names = pairing.pairs;
        Ok(result)
    }

    /// The names of a side's kernels that have no partner for some or all of their launches.
    pub fn only_on(&self, side: usize) -> Vec<String> {
        let own = self.unpaired.iter().filter(|unpaired| unpaired.side == SIDES[side]);
        own.map(|unpaired| unpaired.kernel.clone()).collect()
    }

    fn add_kernel(&mut self, sides: &[Side; 2], names: &NamePair, is_background: bool) {
        let kernels = [0, 1].map(|side| &sides[side].kernels()[names.kernels[side]]);
        let launches = match_launches(kernels);
        let builds = match_builds(kernels);
        let plain = Pair {
            kernels: names.kernels,
            builds: None,
            launches: None,
            notes: Vec::from_iter(names.note.clone()),
            is_background,
        };
        let first = self.pairs.len();
        let timed: Vec<Option<Places>> = builds.pairs.iter().map(|own| launches_of(kernels, *own, &launches)).collect();
        for (position, own) in builds.pairs.iter().enumerate() {
            // Calls that several builds share cannot be told apart.
            let is_shared = timed.iter().filter(|other| **other == timed[position]).count() > 1;
            let mut pair =
                Pair { builds: Some(*own), launches: timed[position].filter(|_| !is_shared), ..plain.clone() };
            pair.notes.extend(builds.note(position, "several builds have this name; they were paired in order"));
            self.pairs.push(pair);
        }
        for (position, own) in launches.pairs.iter().enumerate() {
            let mut pair = Pair { launches: Some(*own), ..plain.clone() };
            pair.notes.extend(launches.note(position, "several grids changed; they were paired in order"));
            let tracers = timed.iter().filter(|other| **other == Some(*own)).count();
            if tracers == 0 || (tracers > 1 && pair.is_decided_by_calls(sides)) {
                self.pairs.push(pair);
            }
        }

        if self.pairs.len() == first {
            if kernels.iter().all(|kernel| !kernel.counters.is_empty()) {
                self.pairs.push(plain);
            } else if !is_background {
                self.notes.push(unmeasured(kernels));
            }
            return;
        }
        let calls_decide = self.pairs[first..].iter().any(|pair| pair.is_decided_by_calls(sides));
        for (side, kernel) in kernels.into_iter().enumerate() {
            let left_builds = if calls_decide || builds.pairs.is_empty() { &[][..] } else { &builds.left[side] };
            let left_launches = if launches.pairs.is_empty() { &[][..] } else { &launches.left[side] };
            self.add_left_over(side, kernel, left_launches, left_builds);
        }
    }

    fn add_left_over(&mut self, side: usize, kernel: &Kernel, launches: &[usize], builds: &[usize]) {
        if launches.is_empty() && builds.is_empty() {
            return;
        }
        let timings = launches.iter().map(|at| &kernel.launches[*at]);
        let time = timings.clone().filter_map(Timings::total_ns).sum();
        let cycles = builds.iter().map(|at| kernel.builds[*at].cycles()).sum();
        let percent = percent_of(time, self.total_ns[side]).max(percent_of(cycles, self.total_cycles[side]));
        self.add_unpaired(side, kernel, timings.filter_map(|timings| timings.grid).collect(), percent);
    }

    fn add_unpaired(&mut self, side: usize, kernel: &Kernel, grids: Vec<Grid>, percent_of_time: f64) {
        self.unpaired.push(Unpaired {
            side: SIDES[side],
            kernel: kernel.name.name.clone(),
            grids,
            percent_of_time,
            background: kernel.is_runtime(),
        });
    }
}

fn percent_of(part: f64, whole: f64) -> f64 {
    if part > 0.0 { 100.0 * part / whole } else { 0.0 }
}

fn unmeasured(kernels: [&Kernel; 2]) -> Diagnostic {
    let message = match kernels.map(|kernel| kernel.builds.is_empty()) {
        [true, true] => "a kernel has no executed instruction on either side",
        [true, false] => "a kernel has no executed instruction on the before side",
        [false, _] => "a kernel has no executed instruction on the after side",
    };
    Diagnostic::new(DiagnosticKind::Unmeasured, message).quoting(&kernels[0].name.name)
}

fn nothing_paired(sides: [&[Kernel]; 2]) -> Error {
    let [before, after] = sides.map(|kernels| {
        let measured = kernels.iter().filter(|kernel| kernel.has_figures());
        some_of(measured.map(|kernel| kernel.name.name.chars().take(60).collect::<String>()), 5)
    });
    let message = format!(
        "no kernel of the program has figures on both sides; name a pair as A=B. Before: {before}. After: {after}"
    );
    Error::unfit(message).see(&["pair"])
}

/// The launches or the builds of one kernel.
#[derive(Debug)]
struct Matches {
    pairs: Vec<Places>,
    left: [Vec<usize>; 2],
    /// The pairs from this position on were among several that nothing told apart.
    guessed_from: usize,
}

impl Matches {
    fn new(counts: [usize; 2]) -> Self {
        Self { pairs: Vec::new(), left: counts.map(|count| (0..count).collect()), guessed_from: usize::MAX }
    }

    /// Joins each that is left before with the one that `partner` finds among those left after.
    fn join(&mut self, partner: impl Fn(usize, &[usize]) -> Option<usize>) {
        for before in std::mem::take(&mut self.left[0]) {
            match partner(before, &self.left[1]).and_then(|after| self.left[1].binary_search(&after).ok()) {
                Some(position) => self.pairs.push([before, self.left[1].remove(position)]),
                None => self.left[0].push(before),
            }
        }
    }

    /// Joins the rest in their order. Where one side has more, its lightest stay over.
    fn join_rest(&mut self, weight: impl Fn(usize, usize) -> f64) {
        if self.left.iter().any(|left| left.len() > 1) {
            self.guessed_from = self.pairs.len();
        }
        let count = self.left[0].len().min(self.left[1].len());
        let [before, after] = [0, 1].map(|side| {
            self.left[side].greatest_first(|index| real_key(weight(side, *index)));
            let mut heaviest: Vec<usize> = self.left[side].drain(..count).collect();
            heaviest.sort_unstable();
            heaviest
        });
        self.pairs.extend(before.into_iter().zip(after).map(Places::from));
    }

    fn note(&self, position: usize, message: &str) -> Option<Diagnostic> {
        (position >= self.guessed_from).then(|| Diagnostic::new(DiagnosticKind::Pairing, message))
    }
}

fn match_launches(kernels: [&Kernel; 2]) -> Matches {
    let launches = kernels.map(|kernel| &kernel.launches);
    let mut matches = Matches::new(launches.map(|launches| launches.len()));
    matches.join(|before, _| launches[1].get_index_of(&launches[0][before].grid));
    matches.join_rest(|side, at| launches[side][at].total_ns().unwrap_or(0.0));
    matches
}

fn match_builds(kernels: [&Kernel; 2]) -> Matches {
    let builds = kernels.map(|kernel| &kernel.builds);
    let mut matches = Matches::new(builds.map(Vec::len));
    let likenesses: [fn(&TracedBuild, &TracedBuild) -> bool; 2] =
        [|a, b| a.code == b.code && !a.has_other_launch_than(b), |a, b| a.code == b.code];
    for are_alike in likenesses {
        matches.join(|before, left| left.iter().copied().find(|at| are_alike(&builds[0][before], &builds[1][*at])));
    }
    matches.join_rest(|side, at| builds[side][at].cycles());
    matches
}

/// The timed launches that two builds were traced with.
fn launches_of(kernels: [&Kernel; 2], builds: Places, launches: &Matches) -> Option<Places> {
    if let [only] = launches.pairs[..] {
        return Some(only);
    }
    let traced = [0, 1].map(|side| traced_launch(kernels[side], &kernels[side].builds[builds[side]]));
    super::both(traced).filter(|traced| launches.pairs.contains(traced))
}

/// The position of the launch that the tables give for a build's dispatches.
pub(super) fn traced_launch(kernel: &Kernel, build: &TracedBuild) -> Option<usize> {
    let id = build.facts().find_map(|facts| facts.id)?;
    kernel.launches.values().position(|timings| timings.has_traced_id(id))
}
