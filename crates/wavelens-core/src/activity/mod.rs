//! What one run did over time: the operations of each GPU, and the host's calls and ranges.
//!
//! Tables are read into an [`Activity`], and the analyses of a whole application start from it.

mod events;
mod host;
mod phase;
mod span;

use std::sync::Arc;

use serde::Serialize;

pub use self::events::{Event, Events};
pub use self::host::{Host, HostBuilder, HostRecord, Launcher, Moment, Role, ThreadId};
pub use self::phase::{Phase, RunOffset};
pub use self::span::{Span, Union};

/// A run's operations and host events, in order of time.
#[derive(Debug)]
pub struct Activity {
    /// Those that ran anything.
    pub gpus: Vec<Gpu>,
    /// What the operations are, by [`Operation::work`].
    pub works: Vec<Work>,
    /// The calls and ranges.
    pub host: Host,
    /// When the first operation started. Times that a user gives or reads count from here.
    pub origin_ns: u64,
    /// What the files say of the process.
    pub process: Process,
    /// What the files lack.
    pub coverage: Coverage,
    /// The part that is selected, if not all is.
    pub phase: Option<Phase>,
}

impl Activity {
    /// The operations of all GPUs, selected or not.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.gpus.iter().flat_map(|gpu| &gpu.operations)
    }

    /// What an operation is.
    pub fn work(&self, operation: &Operation) -> &Work {
        &self.works[operation.work as usize]
    }

    /// Narrows it to a phase. The other operations stay, as ones that are not selected.
    pub fn select(&mut self, phase: Phase) {
        for operation in self.gpus.iter_mut().flat_map(|gpu| &mut gpu.operations) {
            let stretch = phase.stretch_of(&self.host, operation.launcher, Some(operation.time));
            operation.stretch = stretch.unwrap_or(Operation::NOT_SELECTED);
        }
        self.phase = Some(phase);
    }
}

/// One GPU, as one process used it.
#[derive(Debug, Default)]
pub struct Gpu {
    /// What tells it from the run's other GPUs.
    pub label: String,
    /// As the files name it.
    pub agent: Option<Arc<str>>,
    /// The process id.
    pub process: Option<u64>,
    /// Which part of a merged file the process is, counted from 0.
    pub section: u32,
    /// By start.
    pub operations: Vec<Operation>,
}

impl Gpu {
    /// The selected operations, by start.
    pub fn selected(&self) -> impl Iterator<Item = &Operation> {
        self.operations.iter().filter(|operation| operation.is_selected())
    }

    /// The times that make up its span, in order and apart. Each instance of a selected range gives one, from its first
    /// operation's start to its last one's end. Without a range there is one in all.
    pub fn stretches(&self) -> Vec<Span> {
        let mut hulls: Vec<Option<Span>> = Vec::new();
        for operation in self.selected() {
            let stretch = operation.stretch as usize;
            hulls.resize(hulls.len().max(stretch + 1), None);
            hulls[stretch] = Some(operation.time.hull_with(hulls[stretch]));
        }
        Span::merged(hulls.into_iter().flatten().collect())
    }
}

/// A kernel or a copy that ran on a GPU.
#[derive(Debug, Clone, Copy)]
pub struct Operation {
    /// When it ran.
    pub time: Span,
    /// Its place in [`Activity::works`].
    pub work: u32,
    /// What launched it.
    pub launcher: Launcher,
    /// The instance of the selected range that it is in.
    stretch: u32,
}

impl Operation {
    const NOT_SELECTED: u32 = u32::MAX;

    /// One that is selected.
    pub fn new(time: Span, work: u32, launcher: Launcher) -> Self {
        Self { time, work, launcher, stretch: 0 }
    }

    /// Whether it is in the phase, or there is no phase.
    pub fn is_selected(&self) -> bool {
        self.stretch != Self::NOT_SELECTED
    }
}

/// What several operations have in common.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Work {
    /// A kernel's name, or a copy's direction.
    pub name: Arc<str>,
    /// Whether the files list it as a copy.
    pub is_copy: bool,
    /// What the files say of it as a collective.
    pub collective: Option<Arc<Collective>>,
}

/// What PyTorch records of a collective's kernel.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Collective {
    /// Such as `allreduce`.
    pub kind: Option<Arc<str>>,
    /// The name of its process group.
    pub group: Option<Arc<str>>,
    /// How many ranks the group has.
    pub group_size: Option<u64>,
    /// The larger of its input and output.
    pub bytes: Option<u64>,
}

/// What a file says of the process that it is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Process {
    /// The name of the machine.
    pub host: Option<Arc<str>>,
    /// Where the file's times count from, if that is not the machine's own origin.
    pub clock_base_ns: Option<u64>,
    /// From the profiler's start to its end.
    pub life: Option<Span>,
    /// Its number in a distributed job.
    pub rank: Option<u64>,
    /// How many ranks that job has.
    pub world_size: Option<u64>,
}

/// What a run's files lack, or what bent their times.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Coverage {
    /// Whether the profiler is known to have recorded copies.
    pub has_copies: bool,
    /// Whether counters were collected, which runs kernels one at a time.
    pub has_counters: bool,
    /// Whether a file is cut short.
    pub is_cut: bool,
    /// Whether the recording began when the program had long been running.
    pub starts_late: bool,
    /// Operations that have no time, or no GPU.
    pub unplaced: u64,
    /// Dispatches that are missing from the sequence of ids.
    pub missing: u64,
}
