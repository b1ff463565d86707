//! Deciding which traces, code objects and listings belong together.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::search::{Entry, Found, folder_of, is_code_json, openable, stem};
use super::{DispatchFiles, ObjectFile, RunFiles, TraceFile};
use crate::names::{DispatchId, ObjectName, TraceName};

pub fn pair(found: Found) -> RunFiles {
    let mut dispatches = group_traces(&found.traces);
    let stray_objects = attach_objects(&mut dispatches, &found.objects);
    let mut alone = group_listings(found.listings);
    alone = attach_listings(&mut dispatches, alone);
    dispatches.iter_mut().filter(|dispatch| dispatch.listings.is_empty()).for_each(look_above);
    dispatches.extend(alone.into_iter().map(|listings| listings.dispatch));
    dispatches.iter_mut().for_each(|dispatch| dispatch.listings.sort_by_cached_key(|path| (rank(path), path.clone())));
    RunFiles { dispatches, stray_objects, unreadable: found.unreadable }
}

pub fn pool(found: Found) -> DispatchFiles {
    let groups = group_traces(&found.traces);
    DispatchFiles {
        objects: number_objects(found.objects.iter()),
        listings: found.listings.into_iter().map(|listing| listing.path).collect(),
        traces: groups.iter().flat_map(|group| group.traces.iter().cloned()).collect(),
        ..<[_; 1]>::try_from(groups).map(|[only]| only).unwrap_or_default()
    }
}

/// `./run` and `run` are one folder.
fn plain(folder: &Path) -> &Path {
    folder.strip_prefix(".").unwrap_or(folder)
}

fn group_traces(traces: &[Entry]) -> Vec<DispatchFiles> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for Entry { path, .. } in traces {
        let TraceName { prefix, id, engine, names_kernel } = TraceName::of(&stem(path));
        groups.entry((folder_of(path).as_os_str(), prefix, id, names_kernel)).or_default().push((engine, path));
    }
    let mut dispatches = Vec::new();
    for ((folder, prefix, id, names_kernel), mut files) in groups {
        files.sort_by_key(|(engine, path): &(_, &PathBuf)| (*engine, path.as_os_str()));
        let number = |(next, (engine, path)): (u32, (Option<u32>, &PathBuf))| TraceFile {
            path: path.clone(),
            engine: engine.unwrap_or(next),
        };
        let (folder, kernel) = (PathBuf::from(folder), names_kernel.then(|| prefix.clone()));
        let traces = (0..).zip(files).map(number).collect();
        dispatches.push(DispatchFiles { id: Some(id), folder, prefix, kernel, traces, ..DispatchFiles::default() });
    }
    dispatches
}

/// Ids repeat between processes, so an object serves only the traces of its own folder and prefix. One that
/// rocprofv3 did not name serves its whole folder, and one that the user named serves whatever has none.
fn attach_objects(dispatches: &mut [DispatchFiles], objects: &[Entry]) -> Vec<PathBuf> {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    for object in objects {
        by_folder
            .entry(plain(folder_of(&object.path)))
            .or_default()
            .push((ObjectName::of(&stem(&object.path)).prefix, object));
    }
    let mut used = BTreeSet::new();
    for process in dispatches.chunk_by_mut(|a, b| (&a.folder, &a.prefix) == (&b.folder, &b.prefix)) {
        let beside = by_folder.get(plain(&process[0].folder)).map_or(&[][..], Vec::as_slice);
        let prefixes: BTreeSet<_> = beside.iter().filter_map(|(prefix, _)| prefix.as_ref()).collect();
        let renamed_traces = process[0].prefix.is_empty() && prefixes.len() == 1;
        let own = beside
            .iter()
            .filter(|(prefix, _)| renamed_traces || prefix.as_ref().is_none_or(|prefix| *prefix == process[0].prefix));
        let mut own: Vec<&Entry> = own.map(|(_, object)| *object).collect();
        if own.is_empty() {
            own.extend(objects.iter().filter(|object| object.named));
        }
        used.extend(own.iter().map(|object| &object.path));
        let numbered = number_objects(own.into_iter());
        process.iter_mut().for_each(|dispatch| dispatch.objects = Arc::clone(&numbered));
    }
    objects.iter().map(|object| &object.path).filter(|path| !used.contains(path)).cloned().collect()
}

fn number_objects<'a>(objects: impl Iterator<Item = &'a Entry>) -> Arc<[ObjectFile]> {
    let mut objects: Vec<_> = objects.map(|object| (ObjectName::of(&stem(&object.path)).id, &object.path)).collect();
    objects.sort_by_key(|(id, path)| (id.is_none(), *id, *path));
    let mut last = 0u64;
    let number = |(id, path): (Option<u64>, &PathBuf)| {
        last = id.unwrap_or(last.saturating_add(1));
        ObjectFile { path: path.clone(), id: last }
    };
    objects.into_iter().map(number).collect()
}

/// A stats CSV has the fullest listing, and the CSV inside an early viewer folder the poorest.
fn rank(listing: &Path) -> u8 {
    match &*stem(listing).to_ascii_lowercase() {
        name if name.starts_with("stats_") => 0,
        "code" => 2,
        "att_output" => 3,
        _ => 1,
    }
}

/// The listings of one dispatch, before they have found their traces.
struct Listings {
    dispatch: DispatchFiles,
    /// The name of its viewer folder.
    name: String,
    named: bool,
}

fn group_listings(listings: Vec<Entry>) -> Vec<Listings> {
    let mut groups = BTreeMap::<_, Vec<Entry>>::new();
    for listing in listings {
        let (mut folder, file) = (folder_of(&listing.path), stem(&listing.path));
        let mut name = file.strip_prefix("stats_").or(file.strip_prefix("compare_")).unwrap_or(&file).to_owned();
        if is_code_json(&listing.path) || file == "att_output" {
            name = stem(&openable(folder).canonicalize().unwrap_or_default()).into_owned();
            folder = folder.parent().filter(|_| name.starts_with("ui_output")).unwrap_or(folder);
        }
        groups.entry((folder.to_owned(), DispatchId::of_output(&name), name)).or_default().push(listing);
    }
    let group = |((folder, id, name), entries): (_, Vec<Entry>)| Listings {
        name,
        named: entries.iter().any(|entry| entry.named),
        dispatch: DispatchFiles {
            id,
            folder,
            listings: entries.into_iter().map(|entry| entry.path).collect(),
            ..Default::default()
        },
    };
    groups.into_iter().map(group).collect()
}

/// Returns the listings that no traces go with.
fn attach_listings(dispatches: &mut [DispatchFiles], mut alone: Vec<Listings>) -> Vec<Listings> {
    let mut by_id = BTreeMap::<_, Vec<usize>>::new();
    (0..dispatches.len()).for_each(|index| by_id.entry(dispatches[index].id.clone()).or_default().push(index));
    let everyone: Vec<usize> = (0..dispatches.len()).collect();
    // rocprofv3 puts listings in or above the folder of their traces. Those from elsewhere serve only what has none.
    for from_elsewhere in [false, true] {
        alone.retain_mut(|Listings { dispatch: listings, name, named }| {
            let candidates =
                if listings.id.is_some() { by_id.get(&listings.id).map_or(&[][..], Vec::as_slice) } else { &everyone };
            let is_near = |index: &usize| plain(&dispatches[*index].folder).starts_with(plain(&listings.folder));
            let mut owners: Vec<usize> =
                candidates.iter().copied().filter(|index| from_elsewhere || is_near(index)).collect();
            if owners.len() > 1 && listings.id.is_none() && name.starts_with("ui_output") {
                // AMD's Python tools end the name with the dispatch's number.
                owners.retain(|index| {
                    dispatches[*index].id.as_ref().is_some_and(|id| name.ends_with(&id.number.to_string()))
                });
            }
            let owner = match owners[..] {
                [owner] if !from_elsewhere || *named => owner,
                [owner] if listings.id.is_some() && dispatches[owner].listings.is_empty() => owner,
                _ => return true,
            };
            dispatches[owner].listings.append(&mut listings.listings);
            false
        });
    }
    alone
}

/// For when the user named the traces or their own folder, and not the run's.
fn look_above(dispatch: &mut DispatchFiles) {
    let Some(id) = &dispatch.id else { return };
    let above = dispatch
        .folder
        .file_name()
        .and(dispatch.folder.parent())
        .map_or_else(|| dispatch.folder.join(".."), Path::to_owned);
    for folder in [&dispatch.folder, &above] {
        let names = [folder.join(id.stats_name()), folder.join(id.folder_name()).join("code.json")];
        dispatch.listings.extend(names.into_iter().filter(|path| path.is_file()));
        if !dispatch.listings.is_empty() {
            return;
        }
    }
}
