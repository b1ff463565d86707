//! Collecting the files that can be part of a run.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use super::SearchError;
use crate::names::{DispatchId, has_extension};
use crate::stats_csv;

const OBJECT_EXTENSIONS: &[&str] = &["out", "hsaco", "co"];

/// A file, and whether the user named it.
#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub named: bool,
}

/// Files by kind.
#[derive(Debug, Default)]
pub struct Found {
    pub(super) traces: Vec<Entry>,
    pub(super) objects: Vec<Entry>,
    pub(super) listings: Vec<Entry>,
    pub(super) unreadable: Vec<SearchError>,
    /// Real paths, so that a file which two arguments lead to counts once.
    seen: FxHashSet<OsString>,
}

pub(super) fn stem(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_stem().unwrap_or_default().to_string_lossy()
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// A relative path's folder may be empty, which the system does not take for the current one.
pub(super) fn openable(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

pub(super) fn is_code_json(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("code.json"))
}

impl Found {
    pub(super) fn search(paths: &[PathBuf], except: Option<&Path>) -> Result<Self, SearchError> {
        let (mut found, except) = (Self::default(), except.and_then(|folder| folder.canonicalize().ok()));
        for path in paths {
            let real = path.canonicalize().map_err(|cause| SearchError { path: path.clone(), cause })?;
            if real.is_dir() {
                found.walk(path, &real, usize::MAX, except.as_deref(), |_| true);
            } else if real.is_file() {
                found.add(Entry { path: path.clone(), named: true }, real);
            } else {
                return Err(SearchError {
                    path: path.clone(),
                    cause: io::Error::other("not a regular file or a folder"),
                });
            }
        }
        Ok(found)
    }

    fn walk(&mut self, folder: &Path, real: &Path, depth: usize, except: Option<&Path>, wanted: fn(&Path) -> bool) {
        let real_path = |path: &Path| real.join(path.strip_prefix(folder).unwrap_or(path));
        // Hidden names are version control, other systems' resource forks and our own unfinished outputs.
        let entries =
            WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true).into_iter().filter_entry(|entry| {
                let is_excepted = entry.file_type().is_dir() && except == Some(&real_path(entry.path()));
                !is_excepted && !entry.file_name().as_encoded_bytes().starts_with(b".")
            });
        for entry in entries {
            match entry {
                Ok(entry) if entry.file_type().is_file() && wanted(entry.path()) => {
                    let real = real_path(entry.path());
                    self.add(Entry { path: entry.into_path(), named: false }, real);
                }
                Err(error) if error.loop_ancestor().is_none() => {
                    let path = error.path().unwrap_or(folder).to_owned();
                    self.unreadable.extend(error.into_io_error().map(|cause| SearchError { path, cause }));
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, entry: Entry, real: PathBuf) {
        let path = &entry.path;
        let list = if has_extension(path, &["att"]) {
            &mut self.traces
        } else if has_extension(path, OBJECT_EXTENSIONS) || (entry.named && begins_with(path, b"\x7fELF")) {
            &mut self.objects
        } else if is_listing(&entry) {
            &mut self.listings
        } else if entry.named && is_trace(path) {
            &mut self.traces
        } else {
            return;
        };
        if self.seen.insert(real.into_os_string()) {
            list.push(entry);
        }
    }

    pub(super) fn add_objects_beside_named_traces(&mut self) {
        if self.objects.iter().any(|object| object.named) {
            return;
        }
        let named = self.traces.iter().filter(|trace| trace.named);
        for folder in named.map(|trace| folder_of(&trace.path).to_owned()).collect::<BTreeSet<_>>() {
            if let Ok(real) = openable(&folder).canonicalize() {
                self.walk(openable(&folder), &real, 1, None, |path| has_extension(path, OBJECT_EXTENSIONS));
            }
        }
    }
}

fn head<const N: usize>(path: &Path) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    io::Read::read_exact(&mut File::open(path).ok()?, &mut bytes).ok().map(|()| bytes)
}

fn begins_with<const N: usize>(path: &Path, magic: &[u8; N]) -> bool {
    head(path).as_ref() == Some(magic)
}

/// Every header begins with 0x11, except the gfx9 one of rocprofv2.
fn is_trace(path: &Path) -> bool {
    head(path).is_some_and(|header: [u8; 8]| {
        matches!(header[0] & 0x7f, 0 | 0x11)
            && wavelens_sqtt::Generation::of_header(header, Default::default()).is_some()
    })
}

/// A file with a listing's name is one even if it is damaged, so that the damage gets reported.
fn is_listing(Entry { path, named }: &Entry) -> bool {
    if has_extension(path, &["json"]) {
        let has_code = || fs::read(path).is_ok_and(|bytes| crate::code_json::read(&bytes[..]).is_ok());
        return is_code_json(path) || (*named && path.metadata().is_ok_and(|file| file.len() < 64 << 20) && has_code());
    }
    if has_extension(path, &["csv", "tsv"]) && DispatchId::of_output(&stem(path)).is_some() {
        return true;
    }
    (*named || has_extension(path, &["csv", "tsv"])) && File::open(path).is_ok_and(stats_csv::is_one)
}
