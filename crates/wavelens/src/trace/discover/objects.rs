//! Giving traces their code objects.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use wavelens_core::paths::folder_of;
use wavelens_core::{Input, Order, Role, files_in};

use super::names::{ObjectName, stem};
use super::{DispatchFiles, ObjectFile, TraceInputs, plain};

/// Beyond the ids that a trace refers to.
const FIRST_BUNDLED_ID: u64 = 1_000_000;

/// The code objects, and unless the user named some, those in the folders of the traces that the user named.
pub fn with_those_beside_named_traces(inputs: &TraceInputs) -> Vec<Input> {
    let mut objects = inputs.objects.clone();
    if objects.iter().any(|object| object.is_named() && !object.is_bundled()) {
        return objects;
    }
    let mut searched: BTreeSet<&Path> = inputs.objects.iter().map(|object| plain(folder_of(object.path()))).collect();
    for trace in inputs.traces.iter().filter(|trace| trace.is_named()) {
        let folder = folder_of(trace.path());
        if searched.insert(plain(folder)) {
            objects.extend(files_in(folder, trace.monitor(), &|input| input.role() == Role::CodeObject));
        }
    }
    objects
}

/// The code objects of one folder.
#[derive(Default)]
struct Folder<'a> {
    by_prefix: BTreeMap<String, Vec<&'a Input>>,
    /// Those that rocprofv3 did not name.
    without_prefix: Vec<&'a Input>,
}

impl<'a> Folder<'a> {
    fn serving(&self, prefix: &str) -> Vec<&'a Input> {
        let traces_were_renamed = prefix.is_empty() && self.by_prefix.len() == 1;
        let own = if traces_were_renamed { self.by_prefix.values().next() } else { self.by_prefix.get(prefix) };
        own.into_iter().flatten().chain(&self.without_prefix).copied().collect()
    }
}

/// Returns the objects that no trace goes with.
///
/// Ids repeat between processes, so an object serves only the traces of its own folder and prefix. One that
/// rocprofv3 did not name serves its whole folder, and one that the user named serves whatever has none. Those of
/// offload bundles are there for all, and are used where they fit the waves.
pub fn attach(dispatches: &mut [DispatchFiles], objects: &[Input]) -> Vec<Input> {
    let mut folders = BTreeMap::<&Path, Folder<'_>>::new();
    let (bundled, loose): (Vec<&Input>, Vec<&Input>) = objects.iter().partition(|object| object.is_bundled());
    for &object in &loose {
        let folder = folders.entry(plain(folder_of(object.path()))).or_default();
        match ObjectName::of(&stem(object.path())).prefix {
            Some(prefix) => folder.by_prefix.entry(prefix).or_default().push(object),
            None => folder.without_prefix.push(object),
        }
    }
    let named: Vec<&Input> = loose.into_iter().filter(|object| object.is_named()).collect();
    let mut used = BTreeSet::new();
    for process in dispatches.chunk_by_mut(|one, other| one.folder == other.folder && one.prefix == other.prefix) {
        let folder = folders.get(plain(&process[0].folder));
        let mut own = folder.map_or_else(Vec::new, |folder| folder.serving(&process[0].prefix));
        if own.is_empty() {
            own.clone_from(&named);
        }
        own.extend(&bundled);
        used.extend(own.iter().map(|object| object.path()));
        let own = numbered(own);
        for dispatch in process {
            dispatch.objects = Arc::clone(&own);
        }
    }
    objects.iter().filter(|object| !used.contains(object.path())).cloned().collect()
}

/// Gives each object the id in its name, or else a free one. A copy is left out unless its name gives it another id.
pub fn numbered(objects: Vec<&Input>) -> Arc<[ObjectFile]> {
    let (bundled, objects): (Vec<&Input>, Vec<&Input>) = objects.into_iter().partition(|object| object.is_bundled());
    let mut objects: Vec<_> =
        objects.into_iter().map(|input| (ObjectName::of(&stem(input.path())).id, input)).collect();
    objects.least_first(|(id, input)| (id.is_none(), *id, input.path()));
    let mut files: Vec<ObjectFile> = Vec::new();
    for (id, input) in objects {
        let mut rivals = files.iter().rev().take_while(|file| id.is_none_or(|id| id == file.id));
        if rivals.any(|file| file.input.has_content_of(input)) {
            continue;
        }
        let free = files.last().map_or(1, |last| last.id.saturating_add(1));
        files.push(ObjectFile { input: input.clone(), id: id.unwrap_or(free) });
    }
    let first_free = files.last().map_or(0, |last| last.id.saturating_add(1)).max(FIRST_BUNDLED_ID);
    files.extend((first_free..u64::MAX).zip(bundled).map(|(id, input)| ObjectFile { input: input.clone(), id }));
    files.into()
}
