//! The one walk over files.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use crate::packed::{Packing, Unpacked};
use crate::paths::{folder_of, has_extension, openable};
use crate::{Diagnostic, DiagnosticKind, Error, Impact, Input, Monitor, disk};

/// What is under some paths.
#[derive(Debug, Default)]
pub struct Found {
    /// Each file once: in the order of the given paths, and within a folder by name.
    pub inputs: Vec<Input>,
    /// The folders and links below the given paths that could not be followed.
    pub diagnostics: Vec<Diagnostic>,
    /// The archives below the given paths. Only those that are named are opened.
    pub archives: Vec<PathBuf>,
    /// Keeps the archives that were named open.
    pub opened: Vec<Arc<Unpacked>>,
}

/// Finds the files in `paths` and below, but for hidden names and the subfolders in `exclude`.
///
/// A named archive is searched as a folder, and so is a named program for its code objects.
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

/// The files in `folder` itself whose names are wanted, for the companions of a file that was named alone. What cannot
/// be read is not there.
pub fn files_in(folder: &Path, monitor: &Monitor, is_wanted: &dyn Fn(&Input) -> bool) -> Vec<Input> {
    let names = disk::names_in(folder).into_iter().filter(|name| !is_hidden(name));
    let inputs = names.map(|name| Input::found(openable(folder).join(name), monitor));
    inputs.filter(|input| is_wanted(input) && disk::is_file(input.path())).collect()
}

/// Hidden names are version control, other systems' resource forks and our own unfinished outputs.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Traces and tables are many, and none of them is opened to look for bundles.
fn may_have_bundles(path: &Path) -> bool {
    !has_extension(path, &["att", "csv", "json", "gz", "db"])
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
        self.open_holders(path)?;
        let metadata = disk::metadata(path).map_err(|cause| Error::unreadable(path, cause))?;
        if !metadata.is_dir() && !metadata.is_file() {
            return Err(Error::unreadable(path, "this is a pipe or device, not a regular file or a folder"));
        }
        let folder = if metadata.is_dir() { path } else { folder_of(path) };
        let real = disk::real_path(folder).map_err(|cause| Error::unreadable(path, cause))?;
        if metadata.is_dir() {
            disk::place(path).and_then(|place| place.read_dir()).map_err(|cause| Error::unreadable(path, cause))?;
            return self.add_folder(path, &real);
        }
        if self.seen.insert(real.join(path.file_name().unwrap_or_default()).into_os_string()) {
            let input = Input::file(path).monitored(self.monitor);
            if may_have_bundles(path) { self.add_code(input)? } else { self.found.inputs.push(input) }
        }
        Ok(())
    }

    /// Opens the archive that `path` is, and the archives and bundles that it leads into.
    fn open_holders(&mut self, path: &Path) -> Result<(), Error> {
        let is_in_plain_folder = disk::is_folder(folder_of(path)) && disk::archive_of(folder_of(path)).is_none();
        if !is_in_plain_folder && let Some(holder) = path.parent().filter(|holder| !holder.as_os_str().is_empty()) {
            self.open_holders(holder)?;
            if disk::is_file(holder) && Packing::of_bundles(holder).is_some() {
                self.open(holder, Packing::Bundles)?;
            }
        }
        let is_open = disk::archive_of(path).is_some_and(|archive| archive.file_name() == path.file_name());
        if let Some(packing) = Packing::of_archive(path).filter(|_| is_open || disk::is_file(path)) {
            self.open(path, packing)?;
        }
        Ok(())
    }

    fn open(&mut self, path: &Path, packing: Packing) -> Result<Arc<Unpacked>, Error> {
        let unpacked = Unpacked::open(path, packing, self.monitor)?;
        if !self.found.opened.iter().any(|other| Arc::ptr_eq(other, &unpacked)) {
            self.found.diagnostics.extend_from_slice(&unpacked.diagnostics);
            self.found.opened.push(Arc::clone(&unpacked));
        }
        Ok(unpacked)
    }

    /// Adds the code objects of a file's offload bundles, or if it has none the file itself.
    fn add_code(&mut self, input: Input) -> Result<(), Error> {
        let Some(packing) = Packing::of_bundles(input.path()) else {
            self.found.inputs.push(input);
            return Ok(());
        };
        let unpacked = self.open(input.path(), packing)?;
        let entries = WalkDir::new(unpacked.folder()).min_depth(1).sort_by_file_name().into_iter().flatten();
        let members: Vec<PathBuf> = entries.map(|entry| input.path().join(entry.file_name())).collect();
        if members.is_empty() {
            return Err(input.error("its offload bundles hold no code object for an AMD GPU"));
        }
        self.found.inputs.extend(members.into_iter().map(|member| Input::found(member, self.monitor)));
        Ok(())
    }

    fn add_found(&mut self, path: PathBuf) -> Result<(), Error> {
        if Packing::of_archive(&path).is_some() {
            self.found.archives.push(path);
        } else if !has_extension(&path, &["hsaco", "co"]) {
            self.found.inputs.push(Input::found(path, self.monitor));
        } else if let Err(error) = self.add_code(Input::found(path, self.monitor)) {
            self.monitor.check()?;
            self.found.diagnostics.push(Diagnostic::new(DiagnosticKind::UnreadableFile, error.to_string()));
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path, real: &Path) -> Result<(), Error> {
        if !self.seen.insert(real.as_os_str().to_owned()) {
            return Ok(());
        }
        let place = disk::place(folder).map_err(|cause| Error::unreadable(folder, cause))?;
        let mut entries = WalkDir::new(&place).min_depth(1).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            self.monitor.check()?;
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), ToString::to_string);
                    let below = error.path().and_then(|path| path.strip_prefix(&place).ok());
                    self.note_unreadable(&below.map_or(folder.to_owned(), |below| folder.join(below)), cause);
                    continue;
                }
            };
            let below = entry.path().strip_prefix(&place).unwrap_or(entry.path());
            let real_path = real.join(below);
            let is_new = !is_hidden(entry.file_name())
                && !self.exclude.contains(&real_path)
                && self.seen.insert(real_path.into());
            let kind = entry.file_type();
            if kind.is_dir() && !is_new {
                entries.skip_current_dir();
            } else if kind.is_file() && is_new {
                self.add_found(folder.join(below))?;
            } else if kind.is_symlink() && is_new {
                self.add_link(folder.join(below))?;
            }
        }
        Ok(())
    }

    fn add_link(&mut self, link: PathBuf) -> Result<(), Error> {
        match disk::place(&link).and_then(|_| link.canonicalize()) {
            Ok(real) if real.is_file() => self.add_found(link)?,
            Ok(real) if real.is_dir() && !self.exclude.contains(&real) => self.linked_folders.push_back((link, real)),
            Ok(_) => {}
            Err(cause) => self.note_unreadable(&link, cause.to_string()),
        }
        Ok(())
    }

    fn note_unreadable(&mut self, path: &Path, cause: String) {
        let diagnostic = Diagnostic::new(DiagnosticKind::UnreadableFile, format!("{}: {cause}", path.display()));
        self.found.diagnostics.push(diagnostic.with_impact(Impact::Unconfirmed));
    }
}
