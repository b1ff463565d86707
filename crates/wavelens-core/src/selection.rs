//! Which part of the inputs a request is about, and the one matcher of it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use wavelens_isa::KernelName;

use crate::Error;
use crate::activity::{Activity, Phase, RunOffset};
use crate::words::some_of;

/// Which dispatches, kernels, counters and times to take, of traces and tables alike. The default is all.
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
    /// Only the operations of tables that were launched in a ROCTx range or PyTorch annotation of this name.
    pub range: Option<String>,
    /// Only the operations of tables that start at this time or later.
    pub from: Option<RunOffset>,
    /// Only the operations of tables that start before this time.
    pub to: Option<RunOffset>,
}

impl Selection {
    /// Whether it has a range or a window of time. Thread traces have neither, and are then left out.
    pub fn has_phase(&self) -> bool {
        !self.phase_options().is_empty()
    }

    /// The options that give its phase.
    pub fn phase_options(&self) -> &'static [&'static str] {
        match (&self.range, self.from.or(self.to)) {
            (Some(_), Some(_)) => &["range", "from", "to"],
            (Some(_), None) => &["range"],
            (None, Some(_)) => &["from", "to"],
            (None, None) => &[],
        }
    }

    /// Its phase in words, such as `in the range "decode", from 1.5s`.
    pub fn phase_text(&self) -> Option<String> {
        let window = match (self.from, self.to) {
            (Some(from), Some(to)) => Some(format!("from {from} to {to}")),
            (Some(from), None) => Some(format!("from {from}")),
            (None, Some(to)) => Some(format!("before {to}")),
            (None, None) => None,
        };
        let range = self.range.as_ref().map(|range| format!("in the range {range:?}"));
        range.into_iter().chain(window).reduce(|range, window| format!("{range}, {window}"))
    }
}

/// What the runs have had of a selected phase.
#[derive(Debug, Default)]
struct PhaseSearch {
    has_runs: bool,
    has_range: bool,
    has_operations: bool,
    /// Some of the ranges that there are.
    range_names: BTreeSet<Arc<str>>,
    /// The latest start of an operation in any run.
    last_start: Option<RunOffset>,
}

impl PhaseSearch {
    const MOST_NAMES: usize = 1 << 16;
    const NAMES_TOLD: usize = 20;
    const NAME_LENGTH: usize = 200;

    fn add(&mut self, activity: &Activity, phase: &Phase) {
        self.has_runs = true;
        let has_range = phase.instances().is_none_or(|instances| !instances.all().is_empty());
        self.has_range |= has_range;
        // A dispatch without times can still have a launch.
        let may_have_untimed = has_range && activity.coverage.unplaced > 0 && phase.starts_in_window(None);
        self.has_operations |= may_have_untimed || activity.operations().any(|operation| operation.is_selected());
        let last_start = activity.operations().map(|operation| operation.time.start_ns - activity.origin_ns).max();
        self.last_start = self.last_start.max(last_start.map(|ns| RunOffset { ns }));
        for range in activity.host.ranges.all() {
            if !self.has_range && self.range_names.len() < Self::MOST_NAMES {
                self.range_names.insert(Arc::clone(activity.host.name(range)));
            }
        }
    }

    /// Why nothing is selected, if nothing is.
    fn failure(&self, selection: &Selection) -> Option<String> {
        let phase = selection.phase_text().filter(|_| !self.has_operations)?;
        if selection.from.zip(selection.to).is_some_and(|(from, to)| from >= to) {
            return Some(format!("there is no time {phase}: a window must end after it starts"));
        }
        if !self.has_runs {
            return Some("a range or a window of time applies only to tables, and none are read here".into());
        }
        if let Some(range) = selection.range.as_ref().filter(|_| !self.has_range) {
            let names = some_of(
                self.range_names
                    .iter()
                    .map(|name| format!("{:?}", &name[..name.floor_char_boundary(Self::NAME_LENGTH)])),
                Self::NAMES_TOLD,
            );
            return Some(match self.range_names.len() {
                0 => format!("there is no range {range:?}, nor any other; rocprofv3 records them with --marker-trace"),
                _ => format!("there is no range {range:?}; the ranges are {names}"),
            });
        }
        Some(match self.last_start {
            None => format!("no GPU operation has a time, so none is {phase}"),
            Some(_) if selection.from.or(selection.to).is_none() => format!("no GPU operation was launched {phase}"),
            Some(last) => format!("no GPU operation starts {phase}; the first starts at 0s and the last at {last}"),
        })
    }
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
    phase_search: Mutex<PhaseSearch>,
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

    /// Whether only some dispatches, kernels or times are selected.
    pub fn narrows(&self) -> bool {
        self.narrows_dispatches() || self.kernel.is_some() || self.selection.has_phase()
    }

    /// Narrows a run's activity to the selected phase, if there is one.
    pub fn select_phase(&self, activity: &mut Activity) -> Result<(), Error> {
        if self.selection.has_phase() {
            activity.select(Phase::new(&self.selection, &activity.host, activity.origin_ns)?);
        }
        if let Some(phase) = &activity.phase {
            self.phase_search().add(activity, phase);
        }
        Ok(())
    }

    fn phase_search(&self) -> MutexGuard<'_, PhaseSearch> {
        self.phase_search.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// An error if a selected dispatch has not been asked about, or no run has had an operation in the selected phase.
    /// `numbers` are some dispatches that exist, to offer instead.
    pub fn check_dispatches(&self, numbers: impl IntoIterator<Item = u64>) -> Result<(), Error> {
        if let Some(message) = self.phase_search().failure(&self.selection) {
            return Err(Error::unfit(message).see(self.selection.phase_options()));
        }
        if let Some(name) = &self.selection.dispatch_name
            && !self.found_name.load(Ordering::Relaxed)
        {
            return Err(Error::unfit(format_args!("no dispatch is called {name:?}")).see(&["dispatch"]));
        }
        let Some(missing) = self.found_dispatches.iter().position(|found| !found.load(Ordering::Relaxed)) else {
            return Ok(());
        };
        let mut message = format!("there is no dispatch {}{}", self.selection.dispatches[missing], self.in_phase());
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
                let message = format!("no {which}{} ran a kernel whose name contains {part:?}", self.in_phase());
                Err(Error::unfit(message).see(&["kernel"]))
            }
            _ => Ok(()),
        }
    }

    /// The phase, to follow a noun.
    fn in_phase(&self) -> String {
        self.selection.phase_text().map_or(String::new(), |phase| format!(" {phase}"))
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
