//! The one walk over files.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::{DirEntry, WalkDir};

use crate::paths::{folder_of, openable};
use crate::{Diagnostic, DiagnosticKind, Error, Impact, Input, Monitor};

/// What is under some paths.
#[derive(Debug, Default)]
pub struct Found {
    /// Each file once: in the order of the given paths, and within a folder by name.
    pub inputs: Vec<Input>,
    /// The folders and links below the given paths that could not be followed.
    pub diagnostics: Vec<Diagnostic>,
}

/// Finds the files in `paths` and below, but for hidden names and the subfolders in `exclude`.
///
/// A folder that several paths or links lead to is searched once, under its own name if that is among them.
pub fn walk(paths: &[impl AsRef<Path>], exclude: &[PathBuf], monitor: &Monitor) -> Result<Found, Error> {
    let mut walker = Walker {
        exclude: exclude.iter().filter_map(|folder| folder.canonicalize().ok()).collect(),
        monitor,
        seen: FxHashSet::default(),
        linked_folders: VecDeque::new(),
        found: Found::default(),
    };
    for path in paths {
        walker.add_named(path.as_ref())?;
    }
    while let Some((link, real)) = walker.linked_folders.pop_front() {
        walker.add_folder(&link, &real)?;
    }
    Ok(walker.found)
}

/// The files in `folder` itself, for the companions of a file that was named alone. What cannot be read is not there.
pub fn files_in(folder: &Path, monitor: &Monitor) -> Vec<Input> {
    let entries = WalkDir::new(openable(folder)).min_depth(1).max_depth(1).follow_links(true).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file() && !is_hidden(entry));
    files.map(|entry| Input::found(entry.into_path(), monitor)).collect()
}

/// Hidden names are version control, other systems' resource forks and our own unfinished outputs.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

struct Walker<'a> {
    exclude: Vec<PathBuf>,
    monitor: &'a Monitor,
    /// Files and folders by their real folder and their own name. A link to a file keeps its name, which may give it
    /// another dispatch or process.
    seen: FxHashSet<OsString>,
    /// Each link with where it leads. They wait until the folders that are no links have been searched.
    linked_folders: VecDeque<(PathBuf, PathBuf)>,
    found: Found,
}

impl Walker<'_> {
    fn add_named(&mut self, path: &Path) -> Result<(), Error> {
        let metadata = path.metadata().map_err(|cause| Error::unreadable(path, cause))?;
        if !metadata.is_dir() && !metadata.is_file() {
            return Err(Error::unreadable(path, "this is a pipe or device, not a regular file or a folder"));
        }
        let folder = if metadata.is_dir() { path } else { openable(folder_of(path)) };
        let real = folder.canonicalize().map_err(|cause| Error::unreadable(path, cause))?;
        if metadata.is_dir() {
            path.read_dir().map_err(|cause| Error::unreadable(path, cause))?;
            return self.add_folder(path, &real);
        }
        if self.seen.insert(real.join(path.file_name().unwrap_or_default()).into_os_string()) {
            self.found.inputs.push(Input::file(path).monitored(self.monitor));
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, real: &Path) -> Result<(), Error> {
        if !self.seen.insert(real.as_os_str().to_owned()) {
            return Ok(());
        }
        let mut entries = WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            self.monitor.check()?;
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    self.note_unreadable(error.path().unwrap_or(folder), cause);
                    continue;
                }
            };
            let real_path = real.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
            let is_new = !is_hidden(&entry) && !self.exclude.contains(&real_path) && self.seen.insert(real_path.into());
            let kind = entry.file_type();
            if kind.is_dir() && !is_new {
                entries.skip_current_dir();
            } else if kind.is_file() && is_new {
                self.found.inputs.push(Input::found(entry.into_path(), self.monitor));
            } else if kind.is_symlink() && is_new {
                self.add_link(entry.into_path());
            }
        }
        Ok(())
    }

    fn add_link(&mut self, link: PathBuf) {
        match link.canonicalize() {
            Ok(real) if real.is_file() => self.found.inputs.push(Input::found(link, self.monitor)),
            Ok(real) if real.is_dir() && !self.exclude.contains(&real) => self.linked_folders.push_back((link, real)),
            Ok(_) => {}
            Err(cause) => self.note_unreadable(&link, cause.to_string()),
        }
    }

    fn note_unreadable(&mut self, path: &Path, cause: String) {
        let diagnostic = Diagnostic::new(DiagnosticKind::UnreadableFile, format!("{}: {cause}", path.display()));
        self.found.diagnostics.push(diagnostic.with_impact(Impact::Unconfirmed));
    }
}
