//! Where each dispatch's outputs go, so that none overwrites another, an input, or a file of the user's.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::disk;
use wavelens_core::paths::{folder_of, shared_depth};
use wavelens_core::staged::Staged;
use wavelens_formats::stats_csv;

use super::DecodeRequest;
use crate::destination::{Guard, is_same};
use crate::trace::Dispatch;
use crate::trace::discover::names::DispatchId;
use crate::{Capture, Error, ErrorKind};

/// The outputs of one dispatch that were asked for.
#[derive(Debug, Default)]
pub struct Destination {
    pub stats: Option<PathBuf>,
    pub viewer: Option<PathBuf>,
}

#[derive(Debug)]
pub struct Destinations {
    /// By the address of each dispatch's files, since names can be alike.
    by_dispatch: FxHashMap<usize, Destination>,
    /// Those that hold a listing of the capture. It is the profiler's or an earlier output, and only its content can
    /// tell: the same output again loses nothing.
    doubtful: FxHashMap<PathBuf, Doubt>,
}

/// What a destination's listing is to its dispatch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Doubt {
    /// Its only code, so not even force replaces it.
    Code,
    /// The counts that `verify` expects.
    ExpectedCounts,
}

fn key(dispatch: &Dispatch) -> usize {
    Arc::as_ptr(&dispatch.files).addr()
}

impl Destinations {
    /// Chooses and checks them all.
    pub fn choose(dispatches: &[Dispatch], capture: &Capture, request: &DecodeRequest) -> Result<Self, Error> {
        if request.base_name.as_ref().is_some_and(|name| name.contains(std::path::is_separator)) {
            return Err(Error::unfit("a name cannot have a slash").see(&["base-name"]));
        }
        let names: Vec<String> = dispatches.iter().map(|dispatch| folder_name(dispatch, request)).collect();
        let mut by_dispatch = FxHashMap::default();
        for ((dispatch, name), folder) in dispatches.iter().zip(&names).zip(folders(dispatches, &names, request)) {
            let stats = request.stats.then(|| folder.join(format!("stats_{name}.csv")));
            let viewer = request.viewer.then(|| folder.join(name));
            by_dispatch.insert(key(dispatch), Destination { stats, viewer });
        }
        let mut destinations = Self { by_dispatch, doubtful: FxHashMap::default() };
        if request.output.exists() {
            destinations.doubtful = destinations.check(dispatches, capture, request.force)?;
        }
        Ok(destinations)
    }

    pub fn of(&self, dispatch: &Dispatch) -> &Destination {
        &self.by_dispatch[&key(dispatch)]
    }

    /// Returns the doubtful ones.
    fn check(
        &self,
        dispatches: &[Dispatch],
        capture: &Capture,
        force: bool,
    ) -> Result<FxHashMap<PathBuf, Doubt>, Error> {
        let all = capture.traces().dispatches();
        let guard = Guard::new(force, || all.iter().flat_map(files_to_spare).collect());
        let listings = listings_of(all);
        let mut doubtful = FxHashMap::default();
        for Destination { stats, viewer } in dispatches.iter().map(|dispatch| self.of(dispatch)) {
            if let Some(path) = stats {
                guard.file(path, "a stats CSV", |path| File::open(path).is_ok_and(stats_csv::is_one))?;
            }
            if let Some(path) = viewer {
                guard.viewer_folder(path)?;
            }
            for path in stats.iter().chain(viewer) {
                let doubt = path.canonicalize().ok().and_then(|real| listings.get(&real));
                if let Some(doubt) = doubt.filter(|doubt| !force || **doubt == Doubt::Code) {
                    doubtful.insert(path.clone(), *doubt);
                }
            }
        }
        Ok(doubtful)
    }

    /// Gives outputs their names at once, unless a refusal may yet come. Then it gives them back, for [`Self::finish`].
    pub fn finish_if_certain(&self, outputs: Vec<Staged>) -> Result<Vec<Staged>, Error> {
        if !self.doubtful.is_empty() {
            return Ok(outputs);
        }
        self.finish(outputs)?;
        Ok(Vec::new())
    }

    /// Gives outputs their names, or none of them if one would change a listing of the capture.
    pub fn finish(&self, mut outputs: Vec<Staged>) -> Result<(), Error> {
        for output in outputs.extract_if(.., |output| self.doubtful.contains_key(output.destination())) {
            if !is_same(output.path(), output.destination()) {
                let path = output.destination().display();
                let message =
                    format!("{path} is an input with other content and would be overwritten; write elsewhere");
                let options: &[&str] = match self.doubtful[output.destination()] {
                    Doubt::Code => &["output"],
                    Doubt::ExpectedCounts => &["output", "force"],
                };
                return Err(Error::new(ErrorKind::Unwritable, message).see(options));
            }
        }
        for output in outputs {
            output.finish()?;
        }
        Ok(())
    }
}

/// The real paths of the listings of `dispatches`, and of the folders that they are in.
fn listings_of(dispatches: &[Dispatch]) -> FxHashMap<PathBuf, Doubt> {
    let mut listings = FxHashMap::default();
    for dispatch in dispatches {
        let doubt = if dispatch.reads_listing() { Doubt::Code } else { Doubt::ExpectedCounts };
        for real in dispatch.files.listings.iter().filter_map(|input| input.path().canonicalize().ok()) {
            listings.insert(folder_of(&real).to_owned(), doubt);
            listings.insert(real, doubt);
        }
    }
    listings
}

/// The traces and code objects of a dispatch, and the listings that are all it has or that the user named.
fn files_to_spare(dispatch: &Dispatch) -> Vec<PathBuf> {
    let files = &dispatch.files;
    let listings = files.listings.iter().filter(|input| files.traces.is_empty() || input.is_named());
    let objects = files.objects.iter().map(|object| &object.input);
    dispatch.traces().chain(listings.chain(objects).map(|input| input.path())).map(Path::to_owned).collect()
}

fn folder_name(dispatch: &Dispatch, request: &DecodeRequest) -> String {
    let id = dispatch.files.id.clone().unwrap_or_else(DispatchId::unnamed);
    match &request.base_name {
        Some(base) => format!("ui_output_{base}{}", id.number),
        None => id.folder_name(),
    }
}

/// Outputs go into the output folder itself, unless two of `dispatches` have outputs of one name. Then each input
/// folder gets a subfolder, within it each process if need be, and at last each dispatch.
fn folders(dispatches: &[Dispatch], names: &[String], request: &DecodeRequest) -> Vec<PathBuf> {
    let mut folders = vec![request.output.clone(); dispatches.len()];
    for parts in [distinct_parts, process_names, positions] {
        if names.iter().zip(&folders).collect::<BTreeSet<_>>().len() == names.len() {
            break;
        }
        for (folder, part) in folders.iter_mut().zip(parts(dispatches)) {
            folder.push(part);
        }
    }
    folders
}

fn process_names(dispatches: &[Dispatch]) -> Vec<PathBuf> {
    dispatches.iter().map(|dispatch| format!("process_{}", dispatch.files.prefix).into()).collect()
}

fn positions(dispatches: &[Dispatch]) -> Vec<PathBuf> {
    (0..dispatches.len()).map(|position| position.to_string().into()).collect()
}

/// Each dispatch's real folder, without the beginning that all of them share. No `..` is left to lead elsewhere.
fn distinct_parts(dispatches: &[Dispatch]) -> Vec<PathBuf> {
    let folders = dispatches.iter().map(|dispatch| disk::real_path(&dispatch.files.folder).unwrap_or_default());
    let folders: Vec<PathBuf> = folders.collect();
    let shared = shared_depth(folders.iter().map(PathBuf::as_path));
    let mut parts = Vec::new();
    for folder in &folders {
        parts.push(folder.components().skip(shared).filter(|part| matches!(part, Component::Normal(_))).collect());
    }
    parts
}
