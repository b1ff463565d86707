//! Which part of the inputs a request is about, and the one matcher of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;
use wavelens_isa::KernelName;

use crate::Error;

/// Which dispatches, kernels and counters to take, of traces and tables alike. The default is all.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// Only kernels whose names contain this, mangled or not, in the spelling of any profiler.
    pub kernel: Option<String>,
    /// Only the dispatches with these numbers, which tables call ids.
    pub dispatches: Vec<u64>,
    /// Only the traced dispatch with this name, such as `run1 dispatch 5`, where several have one number.
    pub dispatch_name: Option<String>,
    /// Only these counters, in any letter case. `TCC_HIT[3]` takes one instance, where the file has them.
    pub counters: Vec<String>,
}

/// A [`Selection`] at work in one request. It remembers what has matched, to refuse a part that fits nothing.
#[derive(Debug, Default)]
pub struct Matcher {
    selection: Selection,
    kernel: Option<KernelName>,
    found_kernel: AtomicBool,
    found_name: AtomicBool,
    /// In the order of the selection's dispatches.
    found_dispatches: Vec<AtomicBool>,
}

impl Matcher {
    /// A matcher that has found nothing yet.
    pub fn new(selection: &Selection) -> Self {
        Self {
            kernel: selection.kernel.as_deref().map(KernelName::spelled),
            found_dispatches: selection.dispatches.iter().map(|_| AtomicBool::new(false)).collect(),
            selection: selection.clone(),
            ..Self::default()
        }
    }

    /// What it matches.
    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// Whether only some dispatches are selected, whatever their kernels.
    pub fn narrows_dispatches(&self) -> bool {
        !self.selection.dispatches.is_empty() || self.selection.dispatch_name.is_some()
    }

    /// Whether only some dispatches or kernels are selected.
    pub fn narrows(&self) -> bool {
        self.narrows_dispatches() || self.kernel.is_some()
    }

    /// Whether a dispatch is selected, as far as its number and its name tell. Those of tables have no name.
    pub fn takes_dispatch(&self, number: Option<u64>, name: Option<&str>) -> bool {
        if let Some(wanted) = &self.selection.dispatch_name {
            if name != Some(wanted) {
                return false;
            }
            self.found_name.store(true, Ordering::Relaxed);
        }
        let mut is_taken = self.selection.dispatches.is_empty();
        for (wanted, found) in self.selection.dispatches.iter().zip(&self.found_dispatches) {
            if number == Some(*wanted) {
                found.store(true, Ordering::Relaxed);
                is_taken = true;
            }
        }
        is_taken
    }

    /// Whether a kernel is selected. Ask only of the dispatches that are.
    pub fn takes_kernel(&self, kernel: Option<&KernelName>) -> bool {
        let Some(part) = &self.kernel else { return true };
        let is_taken = kernel.is_some_and(|kernel| kernel.contains(part));
        if is_taken {
            self.found_kernel.store(true, Ordering::Relaxed);
        }
        is_taken
    }

    /// A filter for the many records of one run.
    pub fn record_filter(&self) -> RecordFilter<'_> {
        RecordFilter { matcher: self, verdicts: FxHashMap::default() }
    }

    /// An error if a selected dispatch has not been asked about. `numbers` are some that exist, to offer instead.
    pub fn check_dispatches(&self, numbers: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        if let Some(name) = &self.selection.dispatch_name
            && !self.found_name.load(Ordering::Relaxed)
        {
            return Err(Error::unfit(format_args!("no dispatch is called {name:?}")).see(&["dispatch"]));
        }
        let Some(missing) = self.found_dispatches.iter().position(|found| !found.load(Ordering::Relaxed)) else {
            return Ok(());
        };
        let mut message = format!("there is no dispatch {}", self.selection.dispatches[missing]);
        let known: Vec<String> = numbers.into_iter().take(20).map(|number| number.to_string()).collect();
        if !known.is_empty() {
            message += &format!("; the first are: {}", known.join(", "));
        }
        Err(Error::unfit(message).see(&["dispatch"]))
    }

    /// An error if no kernel that was asked about is selected.
    pub fn check_kernel(&self) -> Result<(), Error> {
        match &self.selection.kernel {
            Some(part) if !self.found_kernel.load(Ordering::Relaxed) => {
                let which = if self.narrows_dispatches() { "selected dispatch" } else { "dispatch" };
                Err(Error::unfit(format_args!("no {which} ran a kernel whose name contains {part:?}")).see(&["kernel"]))
            }
            _ => Ok(()),
        }
    }
}

/// A [`Matcher`] that works out its answer once for each kernel name.
#[derive(Debug)]
pub struct RecordFilter<'a> {
    matcher: &'a Matcher,
    verdicts: FxHashMap<Arc<str>, bool>,
}

impl RecordFilter<'_> {
    /// Names past this many are matched each time, so that a file of distinct names cannot fill the memory.
    const MOST_REMEMBERED: usize = 1 << 16;

    /// Whether a record of the dispatch with this id and kernel is selected.
    pub fn takes(&mut self, id: Option<u64>, kernel: &Arc<str>) -> bool {
        self.matcher.takes_dispatch(id, None) && self.takes_kernel(kernel)
    }

    /// Whether the kernel that a table spells so is selected.
    pub fn takes_kernel(&mut self, kernel: &Arc<str>) -> bool {
        if self.matcher.kernel.is_none() {
            return true;
        }
        if let Some(verdict) = self.verdicts.get(kernel) {
            return *verdict;
        }
        let verdict = self.matcher.takes_kernel(Some(&KernelName::spelled(kernel)));
        if self.verdicts.len() < Self::MOST_REMEMBERED {
            self.verdicts.insert(Arc::clone(kernel), verdict);
        }
        verdict
    }
}
