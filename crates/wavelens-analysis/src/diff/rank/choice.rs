//! Which kernel, launch and build of each variant is ranked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Candidate, Unranked};
use crate::diff::evidence::{self, Evidence};
use crate::diff::pairing::Pairing;
use crate::diff::pairs::traced_launch;
use crate::diff::side::Kernel;
use crate::diff::timings::Timings;
use crate::diff::{Grid, Side, names};

/// The position of a side's longest-running kernel. Beside traces, a few calls that were not traced are only the set-up.
fn longest_kernel(side: &Side, may_be_runtime: bool) -> Option<usize> {
    let is_beside_traces = side.kernels().iter().any(Kernel::was_traced);
    let kernels = side.kernels().iter().enumerate();
    let own = kernels.filter(|(_, kernel)| kernel.has_figures() && (may_be_runtime || !kernel.is_runtime()));
    let longest = own.min_by_key(|(_, kernel)| {
        let has_evidence = !kernel.builds.is_empty() || kernel.calls() >= evidence::ENOUGH_CALLS;
        let time = kernel.total_ns().unwrap_or(0.0) as u64;
        Reverse((has_evidence || !is_beside_traces, time, kernel.traced_cycles() as u64))
    });
    longest.map(|(at, _)| at)
}

/// Each variant's form of the kernel that is the longest in most of them. A variant may have made it so fast that
/// another is now its longest.
pub(super) fn candidates<'a>(
    paths: &'a [String],
    sides: &'a [Side],
    unranked: &mut Vec<Unranked>,
) -> Vec<Candidate<'a>> {
    let may_be_runtime = sides.iter().flat_map(Side::kernels).all(Kernel::is_runtime);
    let longest: Vec<Option<usize>> = sides.iter().map(|side| longest_kernel(side, may_be_runtime)).collect();
    let reference = reference(sides, &longest);
    let mut candidates = Vec::new();
    for ((path, side), own_longest) in paths.iter().zip(sides).zip(longest) {
        let kernel = match reference.zip(own_longest) {
            Some((reference, own_longest)) => reference.partner_in(side, own_longest),
            None => Err(why_no_kernel(side)),
        };
        match kernel {
            Ok(kernel) => {
                let grid = reference.and_then(|reference| heaviest_launch(reference.kernel())?.grid);
                candidates.push(Candidate { path, evidence: evidence_of(side, kernel, grid) });
            }
            Err(reason) => unranked.push(Unranked { path: path.clone(), reason }),
        }
    }
    candidates
}

fn why_no_kernel(side: &Side) -> String {
    match side.why_empty() {
        Some(reason) => format!("it has no executed instruction: {reason}"),
        None if side.has_figures() => "it has only the runtime's own kernels".to_owned(),
        None => "it has no kernel dispatch".to_owned(),
    }
}

/// The kernel that is ranked, in one of the variants.
#[derive(Clone, Copy)]
struct Reference<'a> {
    side: &'a Side,
    position: usize,
}

fn reference<'a>(sides: &'a [Side], longest: &[Option<usize>]) -> Option<Reference<'a>> {
    let mut by_name = BTreeMap::<String, Vec<Reference<'a>>>::new();
    for (side, position) in sides.iter().zip(longest) {
        if let Some(position) = *position {
            let reference = Reference { side, position };
            by_name.entry(names::base(&reference.kernel().name)).or_default().push(reference);
        }
    }
    let commonest = by_name.into_values().max_by_key(|alike| {
        (alike.len(), alike.iter().map(|reference| reference.kernel().total_ns().unwrap_or(0.0) as u64).max())
    });
    commonest?.first().copied()
}

impl<'a> Reference<'a> {
    fn kernel(&self) -> &'a Kernel {
        &self.side.kernels()[self.position]
    }

    /// Its partner, or else the longest kernel of `side` if that is the partner of no other.
    fn partner_in(&self, side: &'a Side, longest: usize) -> Result<&'a Kernel, String> {
        let pairs = Pairing::by_names([self.side.kernels(), side.kernels()]).pairs;
        match pairs.iter().find(|pair| pair.kernels[0] == self.position) {
            Some(pair) => Ok(&side.kernels()[pair.kernels[1]]),
            None if pairs.iter().all(|pair| pair.kernels[1] != longest) => Ok(&side.kernels()[longest]),
            None => Err(format!("it does not have the kernel {}", names::base(&self.kernel().name))),
        }
    }
}

fn heaviest_launch(kernel: &Kernel) -> Option<&Timings> {
    kernel.launches.values().max_by_key(|timings| timings.total_ns().unwrap_or(0.0) as u64)
}

/// The launch with this grid or else the longest-running, and the build that was traced with it.
fn evidence_of<'a>(side: &'a Side, kernel: &'a Kernel, grid: Option<Grid>) -> Evidence<'a> {
    let timings = kernel.launches.get(&grid).or_else(|| heaviest_launch(kernel));
    let launch = timings.and_then(|timings| kernel.launches.get_index_of(&timings.grid));
    let build =
        kernel.builds.iter().max_by_key(|build| (traced_launch(kernel, build) == launch, build.cycles() as u64));
    Evidence { side, kernel, timings, build }
}
