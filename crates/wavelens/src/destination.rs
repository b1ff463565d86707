//! The one rule for what an output may replace: an earlier output of the same request, and never an input.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use wavelens_core::paths::openable;
use wavelens_core::{Error, ErrorKind, Input, disk};
use wavelens_formats::viewer;

use crate::Capture;
use crate::trace::Dispatch;

/// Checks destinations before anything is written.
pub(crate) struct Guard<'a> {
    list_inputs: Box<dyn Fn() -> Vec<PathBuf> + Sync + 'a>,
    /// The real paths of the inputs and of the folders above them. They are needed only where a destination exists.
    inputs: OnceLock<FxHashSet<PathBuf>>,
    force: bool,
}

impl<'a> Guard<'a> {
    /// With `force`, what is not our own output may be replaced too, but still no input.
    pub fn new(force: bool, list_inputs: impl Fn() -> Vec<PathBuf> + Sync + 'a) -> Self {
        Self { list_inputs: Box::new(list_inputs), inputs: OnceLock::new(), force }
    }

    /// A guard of every file of some captures, whether or not it is selected.
    pub fn of(captures: impl IntoIterator<Item = &'a Capture>, force: bool) -> Self {
        let captures: Vec<&Capture> = captures.into_iter().collect();
        Self::new(force, move || captures.iter().flat_map(|capture| files_of(capture)).collect())
    }

    /// Clears `path` for a file. `is_ours` tells an earlier output by its content, and `what` is a name for one.
    pub fn file(&self, path: &Path, what: &str, is_ours: impl FnOnce(&Path) -> bool) -> Result<(), Error> {
        if path.symlink_metadata().is_err() {
            return Ok(());
        }
        if path.exists() && !path.is_file() {
            let kind = if path.is_dir() { "a folder" } else { "a pipe or device" };
            return Err(refusal(path, &format!("is {kind}, not a regular file; write elsewhere")));
        }
        self.spare_inputs(path)?;
        if self.force || is_ours(path) { Ok(()) } else { Err(not_ours(path, what)) }
    }

    /// Clears `path` for a viewer folder, which replaces an earlier one whole.
    pub fn viewer_folder(&self, path: &Path) -> Result<(), Error> {
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        self.spare_inputs(path)?;
        if self.force {
            return Ok(());
        }
        if !metadata.is_dir() {
            return Err(not_ours(path, "a viewer folder"));
        }
        for entry in fs::read_dir(path).map_err(|cause| Error::unwritable(path, cause))? {
            let entry = entry.map_err(|cause| Error::unwritable(path, cause))?;
            if !entry.file_type().is_ok_and(|kind| kind.is_file()) || !is_viewer_file(&entry) {
                let message = "is no viewer file and would be deleted; move it, or write elsewhere";
                return Err(refusal(&entry.path(), message).see(&["output", "force"]));
            }
        }
        Ok(())
    }

    fn spare_inputs(&self, path: &Path) -> Result<(), Error> {
        let inputs = self.inputs.get_or_init(|| {
            let real = (self.list_inputs)()
                .into_iter()
                .filter_map(|input| input.canonicalize().or_else(|_| disk::real_path(&input)).ok());
            real.flat_map(|input| input.ancestors().map(Path::to_owned).collect::<Vec<_>>()).collect()
        });
        if path.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
            return Err(refusal(path, "is an input and would be overwritten; write elsewhere"));
        }
        Ok(())
    }
}

fn refusal(path: &Path, predicate: &str) -> Error {
    Error::new(ErrorKind::Unwritable, format_args!("{} {predicate}", path.display())).see(&["output"])
}

/// The error that something other than `what` is at `path`.
pub(crate) fn not_ours(path: &Path, what: &str) -> Error {
    refusal(path, &format!("exists and is not {what}; move it, or write elsewhere")).see(&["output", "force"])
}

fn is_viewer_file(entry: &fs::DirEntry) -> bool {
    entry.file_name().to_str().is_some_and(viewer::is_own_file)
}

/// The first `length` bytes of a file, by which to tell an earlier output. Empty if it cannot be read.
pub(crate) fn head_of(path: &Path, length: u64) -> Vec<u8> {
    let mut head = Vec::new();
    let _what_was_read_will_do = fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut head));
    head
}

/// Whether two files have the same bytes, or two folders the same files.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    let (Ok(ones), Ok(others)) = (fs::read_dir(one), fs::read_dir(other)) else {
        return Input::file(one).has_content_of(&Input::file(other));
    };
    let names: Vec<_> = ones.flatten().map(|entry| entry.file_name()).collect();
    names.len() == others.count() && names.iter().all(|name| is_same(&one.join(name), &other.join(name)))
}

fn files_of(capture: &Capture) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = capture.traces().dispatches().iter().flat_map(files_of_dispatch).collect();
    // rocprofv2's traces belong to no dispatch where its viewer folder stands in for them.
    files.extend(capture.trace_inputs().traces.iter().map(|trace| trace.path().to_owned()));
    files.extend(capture.tables().runs().iter().flat_map(|run| run.files()).map(Path::to_owned));
    files.extend(capture.tables().machine_files().map(Path::to_owned));
    files.extend(capture.paths().iter().filter(|path| path.is_file()).cloned());
    files
}

fn files_of_dispatch(dispatch: &Dispatch) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = dispatch.inputs().map(|input| input.path().to_owned()).collect();
    if let Some(folder) = dispatch.files.viewer_folder() {
        let entries = fs::read_dir(openable(folder)).into_iter().flatten().flatten();
        files.extend(entries.filter(is_viewer_file).map(|entry| entry.path()));
    }
    files
}
