//! From the path of an input to its place on the disk. Whatever reads an input asks here.
//!
//! A path may lead into an archive that is open, as `run.zip/host/1.att` does, and a process may be confined to some
//! folders.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::Error;
use crate::packed::Unpacked;
use crate::paths::openable;

/// The real paths of the folders outside which nothing is read, if there are such.
static CONFINES: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// From now on the process reads no input outside `folders`, wherever a link, an index or `..` leads.
pub fn confine_to(folders: &[impl AsRef<Path>]) -> Result<(), Error> {
    let real =
        folders.iter().map(|folder| folder.as_ref().canonicalize().map_err(|cause| Error::unreadable(folder, cause)));
    CONFINES.set(real.collect::<Result<_, _>>()?).map_err(|_| Error::unfit("the process is confined already"))
}

/// Where `path` is to be opened.
pub fn place(path: &Path) -> io::Result<Cow<'_, Path>> {
    let path = openable(path);
    if let Some((unpacked, member)) = Unpacked::holding(path) {
        return Ok(Cow::Owned(unpacked.folder().join(member)));
    }
    let Some(folders) = CONFINES.get() else { return Ok(Cow::Borrowed(path)) };
    // A path that does not exist is judged by the part of it that does, so that no message tells what is outside.
    let real = path.ancestors().find_map(|part| openable(part).canonicalize().ok());
    if real.is_some_and(|real| folders.iter().any(|folder| real.starts_with(folder))) {
        return Ok(Cow::Borrowed(path));
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "this is outside the folders that may be read"))
}

/// Whether `path` is within the folders that the process is confined to, if it is confined.
pub fn may_read(path: &Path) -> bool {
    place(path).is_ok()
}

/// Opens a file for reading.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(place(path)?)
}

/// Through links. An archive that is open is a folder.
pub fn metadata(path: &Path) -> io::Result<Metadata> {
    place(path)?.metadata()
}

/// Whether it is a regular file that may be read.
pub fn is_file(path: &Path) -> bool {
    metadata(path).is_ok_and(|metadata| metadata.is_file())
}

/// Whether it is a folder that may be read, or an archive that is open.
pub fn is_folder(path: &Path) -> bool {
    metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// Absolute, and without links or `..`. That of a member begins with its archive's.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    match Unpacked::holding(path) {
        Some((unpacked, member)) => Ok(unpacked.real_path().join(member).components().collect()),
        None => openable(path).canonicalize(),
    }
}

/// The names in a folder, in no order. What cannot be read is not there.
pub fn names_in(folder: &Path) -> Vec<OsString> {
    let entries = place(folder).and_then(|folder| folder.read_dir()).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).collect()
}

/// The archive that `path` is in, if it is in one.
pub fn archive_of(path: &Path) -> Option<PathBuf> {
    Unpacked::holding(path).map(|(unpacked, _)| unpacked.path().to_owned())
}
