//! The kernels of a trace that holds several, as `--att-consecutive-kernels` makes it, and taking them apart.

use std::ops::ControlFlow;
use std::sync::Arc;

use wavelens_analysis::tally::in_page;
use wavelens_isa::KernelName;
use wavelens_sqtt::{Batch, Occupancy, Pc};

use super::{Dispatch, Profile};

/// Only a damaged trace has more kernels, and each would be decoded by itself.
const MOST_KERNELS: usize = 256;

/// A kernel that traced waves ran.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TracedKernel {
    /// `None` if nothing names it.
    pub name: Option<KernelName>,
    /// Where its waves began. One that preloads its arguments has two such places.
    pub entries: Vec<Pc>,
}

/// Groups entries, each with the name of its function, into kernels.
pub(super) fn group(entries: impl Iterator<Item = (Pc, Option<KernelName>)>) -> Vec<TracedKernel> {
    let mut kernels: Vec<TracedKernel> = Vec::new();
    for (entry, name) in entries {
        match kernels.last_mut() {
            Some(last) if name.is_some() && last.name == name && last.entries[0].code_object == entry.code_object => {
                last.entries.push(entry);
            }
            _ => kernels.push(TracedKernel { name, entries: vec![entry] }),
        }
    }
    kernels
}

/// Keeps the records of the other kernels of a trace from those of one.
#[derive(Debug)]
pub(super) struct KernelFilter {
    own: Vec<Pc>,
    others: Vec<Pc>,
    /// How many kernels the trace holds.
    pub kernels: usize,
}

impl KernelFilter {
    fn is_foreign(&self, entry: Pc) -> bool {
        if self.own.contains(&entry) || entry == Pc::NULL {
            return false;
        }
        let [is_like_own, is_like_other] =
            [&self.own, &self.others].map(|entries| entries.iter().any(|known| in_page(*known) == in_page(entry)));
        self.others.contains(&entry) || (entry.code_object == 0 && is_like_other && !is_like_own)
    }

    /// Gives `sink` what is left of a batch.
    pub fn pass(&self, batch: Batch<'_>, mut sink: impl FnMut(Batch<'_>) -> ControlFlow<()>) -> ControlFlow<()> {
        match batch {
            Batch::Wave(wave) if self.is_foreign(wave.header.start_pc) => ControlFlow::Continue(()),
            Batch::Occupancy(records) => {
                let own: Vec<Occupancy> =
                    records.iter().filter(|record| !self.is_foreign(record.pc)).copied().collect();
                if own.is_empty() { ControlFlow::Continue(()) } else { sink(Batch::Occupancy(&own)) }
            }
            _ => sink(batch),
        }
    }
}

impl Dispatch {
    /// If its profile shows several kernels, a dispatch for each that decodes to that kernel's waves alone.
    pub fn by_kernel<'a>(&self, profile: &'a Profile) -> Vec<(Self, &'a TracedKernel)> {
        let kernels = &profile.kernels;
        if self.kernel_filter.is_some() || !(2..=MOST_KERNELS).contains(&kernels.len()) {
            return Vec::new();
        }
        let mut parts = Vec::new();
        for (number, kernel) in (1..).zip(kernels) {
            let others = kernels.iter().filter(|other| *other != kernel).flat_map(|other| &other.entries);
            let filter =
                KernelFilter { own: kernel.entries.clone(), others: others.copied().collect(), kernels: kernels.len() };
            let name = format!("{}, kernel {number}", self.name).into();
            parts.push((Self { name, kernel_filter: Some(Arc::new(filter)), ..self.clone() }, kernel));
        }
        parts
    }
}
