//! Giving traces their stats CSVs and viewer folders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use wavelens_core::paths::folder_of;
use wavelens_core::{Input, disk};
use wavelens_formats::code_json;

use super::names::{DispatchId, ObjectName, stem};
use super::{DispatchFiles, is_code_json, plain};

/// What the listings of one dispatch share.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Group {
    /// Where its stats CSV is or would be.
    folder: PathBuf,
    id: Option<DispatchId>,
    /// The name of its viewer folder.
    name: String,
}

impl Group {
    fn of(listing: &Path) -> Self {
        let mut folder = folder_of(listing);
        let file = stem(listing);
        let mut name = file.strip_prefix("stats_").or(file.strip_prefix("compare_")).unwrap_or(&file).to_owned();
        if is_code_json(listing) || file == "att_output" {
            name = stem(&disk::real_path(folder).unwrap_or_default()).into_owned();
            folder = folder.parent().filter(|_| name.starts_with("ui_output")).unwrap_or(folder);
        }
        Self { folder: folder.to_owned(), id: DispatchId::of_output(&name), name }
    }

    /// The one of `candidates` that it belongs to, if it can be only one.
    fn owner(&self, candidates: Option<&Vec<usize>>, dispatches: &[DispatchFiles]) -> Option<usize> {
        match candidates?[..] {
            [only] => Some(only),
            // AMD's Python tools end the name with the dispatch's number.
            ref several if self.id.is_none() && self.name.starts_with("ui_output") => {
                let mut fitting = several.iter().filter(|at| {
                    dispatches[**at].id.as_ref().is_some_and(|id| self.name.ends_with(&id.number.to_string()))
                });
                fitting.next().copied().filter(|_| fitting.next().is_none())
            }
            _ => None,
        }
    }
}

/// The positions of the dispatches in or below each folder, or anywhere: those of each id, and under `None` all.
#[derive(Default)]
struct Index(FxHashMap<(Option<PathBuf>, Option<DispatchId>), Vec<usize>>);

impl Index {
    fn new(dispatches: &[DispatchFiles]) -> Self {
        let mut index = Self::default();
        for (position, dispatch) in dispatches.iter().enumerate() {
            let folders = std::iter::once(&dispatch.folder).chain(&dispatch.copy_folders);
            let above = folders.flat_map(|folder| plain(folder).ancestors()).map(|folder| Some(folder.to_owned()));
            for place in above.chain([None]) {
                for id in [dispatch.id.clone(), None] {
                    let positions = index.0.entry((place.clone(), id)).or_default();
                    if positions.last() != Some(&position) {
                        positions.push(position);
                    }
                }
            }
        }
        index
    }

    fn near(&self, group: &Group) -> Option<&Vec<usize>> {
        self.0.get(&(Some(plain(&group.folder).to_owned()), group.id.clone()))
    }

    fn anywhere(&self, group: &Group) -> Option<&Vec<usize>> {
        self.0.get(&(None, group.id.clone()))
    }
}

/// Returns the listings that no traces go with, as dispatches with counts only.
pub fn attach(dispatches: &mut [DispatchFiles], listings: &[Input]) -> Vec<DispatchFiles> {
    let mut groups = BTreeMap::<Group, Vec<Input>>::new();
    let of_rocprofv2 = Rocprofv2Index::new(dispatches);
    for listing in listings {
        match of_rocprofv2.owner(listing) {
            Some(owner) => attach_rocprofv2_folder(&mut dispatches[owner], listing),
            None => groups.entry(Group::of(listing.path())).or_default().push(listing.clone()),
        }
    }
    let index = if groups.is_empty() { Index::default() } else { Index::new(dispatches) };

    // rocprofv3 puts listings in or above the folder of their traces.
    let mut from_elsewhere = Vec::new();
    for (group, inputs) in groups {
        match group.owner(index.near(&group), dispatches) {
            Some(owner) => dispatches[owner].listings.extend(inputs),
            None => from_elsewhere.push((group, inputs)),
        }
    }
    // Those from elsewhere serve only what has none, unless the user named them.
    let mut counts_only = Vec::new();
    for (group, inputs) in from_elsewhere {
        let is_named = inputs.iter().any(Input::is_named);
        match group.owner(index.anywhere(&group), dispatches) {
            Some(owner) if is_named || (group.id.is_some() && dispatches[owner].listings.is_empty()) => {
                dispatches[owner].listings.extend(inputs);
            }
            _ => counts_only.push(DispatchFiles {
                id: group.id,
                folder: group.folder,
                listings: inputs,
                ..DispatchFiles::default()
            }),
        }
    }
    for dispatch in dispatches.iter_mut().filter(|dispatch| dispatch.listings.is_empty()) {
        look_above(dispatch);
    }
    counts_only
}

/// The positions of rocprofv2's traces `<kernel>_v<n>_se<engine>.att`, by their folder, kernel and number.
struct Rocprofv2Index(FxHashMap<(PathBuf, String, u64), usize>);

impl Rocprofv2Index {
    fn new(dispatches: &[DispatchFiles]) -> Self {
        let mut positions = FxHashMap::default();
        for (position, dispatch) in dispatches.iter().enumerate() {
            if let Some((kernel, id)) = dispatch.kernel.as_ref().zip(dispatch.id.as_ref()) {
                positions.entry((plain(&dispatch.folder).to_owned(), kernel.clone(), id.number)).or_insert(position);
            }
        }
        Self(positions)
    }

    /// The traces that lie beside `listing`, if it is `<kernel>_v<n>_ui/code.json`.
    fn owner(&self, listing: &Input) -> Option<usize> {
        if !is_code_json(listing.path()) {
            return None;
        }
        let folder = folder_of(listing.path());
        let (kernel, number) = folder.file_name()?.to_str()?.strip_suffix("_ui")?.rsplit_once("_v")?;
        self.0.get(&(plain(folder_of(folder)).to_owned(), kernel.to_owned(), number.parse().ok()?)).copied()
    }
}

/// rocprofv2's listing has no addresses, so only its own wave files can say which line an instruction is on. They hold
/// the same waves as the traces, and take their place unless the traces have code objects that they can refer to.
fn attach_rocprofv2_folder(dispatch: &mut DispatchFiles, code_json: &Input) {
    if dispatch.objects.iter().any(|object| ObjectName::of(&stem(object.input.path())).id.is_some()) {
        return;
    }
    let contents = code_json.open().map(code_json::read_all);
    if matches!(contents, Ok(Ok(contents)) if contents.is_of_rocprofv2) {
        dispatch.traces.clear();
    }
    dispatch.listings.push(code_json.clone());
}

/// For when the user named the traces or their own folder, and not the run's.
fn look_above(dispatch: &mut DispatchFiles) {
    let (Some(id), Some(trace)) = (&dispatch.id, dispatch.traces.first()) else { return };
    let above = match dispatch.folder.file_name().and(dispatch.folder.parent()) {
        Some(parent) => parent.to_owned(),
        None => dispatch.folder.join(".."),
    };
    // What is beside an archive is not of its run.
    let archive = disk::archive_of(&dispatch.folder);
    for folder in [&dispatch.folder, &above].into_iter().filter(|folder| disk::archive_of(folder) == archive) {
        for path in [folder.join(id.stats_name()), folder.join(id.folder_name()).join("code.json")] {
            if disk::is_file(&path) {
                dispatch.listings.push(Input::found(path, trace.input.monitor()));
            }
        }
        if !dispatch.listings.is_empty() {
            return;
        }
    }
}

/// Sorts a dispatch's listings, and leaves out those that are copies of a better one.
pub fn put_best_first(listings: &mut Vec<Input>) {
    listings
        .sort_by_cached_key(|input| (rank(input.path()), input.path().components().count(), input.path().to_owned()));
    let mut kept: Vec<Input> = Vec::new();
    for listing in listings.drain(..) {
        // AMD's diff.py compares a `compare_X.csv` with its `stats_X.csv`, equal or not.
        let is_asked_for = listing.is_named() || listing.lower_name().starts_with("compare_");
        if is_asked_for || !kept.iter().any(|better| better.has_content_of(&listing)) {
            kept.push(listing);
        }
    }
    *listings = kept;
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
