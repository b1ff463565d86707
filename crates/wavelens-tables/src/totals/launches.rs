//! How often each pass launched each kernel.

use rustc_hash::FxHashMap;
use wavelens_core::words::{counted, grouped};
use wavelens_core::{Diagnostic, DiagnosticKind};

use super::{ENTRY_LIMIT, Interner};
use crate::Run;
use crate::diagnostics::FileDiagnostics;
use crate::model::{AgentId, Dispatch};

/// 64 dispatch ids in a row.
#[derive(Debug, PartialEq, Eq, Hash)]
struct IdBlock {
    section: u32,
    agent: Option<AgentId>,
    number: u64,
}

#[derive(Debug, Clone, Copy)]
struct PassCount {
    pass: usize,
    launches: u64,
}

/// Counts the dispatches behind a run's counter records, of which a dispatch may have several.
#[derive(Debug, Default)]
pub(super) struct Launches {
    pass: usize,
    /// A bit for each dispatch of the current pass.
    known: FxHashMap<IdBlock, u64>,
    /// By the kernel's number, the passes that launched it.
    kernels: Vec<Vec<PassCount>>,
}

impl Launches {
    #[inline]
    pub fn add(&mut self, pass: usize, kernel: u32, dispatch: &Dispatch) {
        if std::mem::replace(&mut self.pass, pass) != pass {
            self.known.clear();
        }
        let Some(id) = dispatch.id.filter(|_| self.known.len() < ENTRY_LIMIT) else { return };
        let block = IdBlock { section: dispatch.section, agent: dispatch.agent, number: id / 64 };
        let bits = self.known.entry(block).or_default();
        let bit = 1 << (id % 64);
        if *bits & bit != 0 {
            return;
        }
        *bits |= bit;
        let kernel = kernel as usize;
        if kernel >= self.kernels.len() {
            self.kernels.resize(kernel + 1, Vec::new());
        }
        match self.kernels[kernel].last_mut() {
            Some(count) if count.pass == pass => count.launches += 1,
            _ => self.kernels[kernel].push(PassCount { pass, launches: 1 }),
        }
    }

    fn passes(&self, kernel: u32) -> &[PassCount] {
        self.kernels.get(kernel as usize).map_or(&[], Vec::as_slice)
    }

    /// In the pass that has the most.
    pub fn most(&self, kernel: u32) -> u64 {
        self.passes(kernel).iter().map(|count| count.launches).max().unwrap_or(0)
    }

    /// The kernel's first pass, and the first that launched it another number of times.
    fn difference(&self, kernel: u32) -> Option<[PassCount; 2]> {
        let (first, later) = self.passes(kernel).split_first()?;
        Some([*first, *later.iter().find(|count| count.launches != first.launches)?])
    }

    pub fn is_uneven(&self, kernel: u32) -> bool {
        self.difference(kernel).is_some()
    }

    /// A warning for each kernel whose passes differ.
    pub fn uneven_passes(&self, run: &Run, kernels: &Interner) -> Vec<Diagnostic> {
        let mut findings = FileDiagnostics::new(run.name().as_ref());
        for (kernel, name) in (0..).zip(&kernels.names) {
            let Some([first, other]) = self.difference(kernel) else { continue };
            findings.add(DiagnosticKind::UnevenPasses, None, || {
                format!(
                    "the passes differ, so their counters cover different work: {} in pass {} and {} in pass {}, \
                     of {name}",
                    counted(first.launches, "call"),
                    first.pass,
                    grouped(other.launches),
                    other.pass,
                )
            });
        }
        findings.finish()
    }
}
