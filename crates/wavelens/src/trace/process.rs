//! What the dispatches of one profiled process share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use wavelens_core::{Error, Input};
use wavelens_isa::{CodeObject, KernelName};
use wavelens_tables::TracedRun;

use super::discover::{DispatchFiles, ObjectFile};

/// A code object, which is read when a wave first reaches it.
#[derive(Debug)]
pub(super) struct ObjectEntry {
    pub input: Input,
    object: OnceLock<Result<CodeObject, Error>>,
}

impl ObjectEntry {
    pub fn object(&self) -> Result<&CodeObject, &Error> {
        self.object.get_or_init(|| crate::code::read(&self.input)).as_ref()
    }
}

#[derive(Debug)]
pub(super) struct Process {
    objects: BTreeMap<u64, ObjectEntry>,
    /// The folder and prefix of its files, if it has raw traces for tables to lie beside.
    place: Option<(PathBuf, String)>,
    tables: OnceLock<TracedRun>,
    /// Where its viewer folders are, if it has no raw traces.
    folder: PathBuf,
    runs_nearby: OnceLock<Vec<TracedRun>>,
}

impl Process {
    /// The process of a dispatch with these files.
    pub fn new(files: &DispatchFiles) -> Self {
        let mut objects = BTreeMap::<u64, ObjectEntry>::new();
        for ObjectFile { input, id } in files.objects.iter() {
            if let Some(first) = objects.get_mut(id) {
                let clash = format!("it and {} have the same id, {id}", input.path().display());
                first.object = Err(first.input.error(clash)).into();
            } else {
                objects.insert(*id, ObjectEntry { input: input.clone(), object: OnceLock::new() });
            }
        }
        let place = (!files.traces.is_empty()).then(|| (files.folder.clone(), files.prefix.clone()));
        Self { objects, place, tables: OnceLock::new(), folder: files.folder.clone(), runs_nearby: OnceLock::new() }
    }

    pub fn object(&self, id: u64) -> Option<&ObjectEntry> {
        self.objects.get(&id)
    }

    pub fn object_ids(&self) -> impl Iterator<Item = u64> {
        self.objects.keys().copied()
    }

    /// What the tables beside its traces say. A table that cannot be read says nothing; a summary reports it.
    pub fn tables(&self) -> &TracedRun {
        if let Some(tables) = self.tables.get() {
            return tables;
        }
        // Read before `get_or_init`: reading uses the thread pool, which could come back here on this thread.
        let read = self.place.as_ref().and_then(|(folder, prefix)| TracedRun::beside(folder, prefix).ok());
        self.tables.get_or_init(|| read.unwrap_or_default())
    }

    /// The run near a viewer folder in which the dispatch with this number ran this kernel, if there is just one.
    pub fn run_nearby(&self, dispatch: u64, kernel: &KernelName) -> Option<&TracedRun> {
        if self.runs_nearby.get().is_none() {
            let read = TracedRun::near(&self.folder);
            self.runs_nearby.get_or_init(|| read);
        }
        let mut runs = self.runs_nearby.get()?.iter().filter(|run| {
            run.kernel(dispatch).is_some_and(|name| KernelName::spelled(name).canonical() == kernel.canonical())
        });
        runs.next().filter(|_| runs.next().is_none())
    }
}
