//! The one private folder in which a process keeps what it has unpacked. It lasts for as long as any part is in use.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{Builder, TempDir};

/// Everything is made and deleted under this lock, so that a process never exits with a deletion half done.
static ROOT: Mutex<Root> = Mutex::new(Root { folder: None, parts: 0 });

struct Root {
    folder: Option<TempDir>,
    parts: usize,
}

fn root() -> MutexGuard<'static, Root> {
    ROOT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder within the private one. Dropping it deletes it.
#[derive(Debug)]
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut root = root();
        let folder = match root.folder.take() {
            Some(folder) => folder,
            None => Builder::new().prefix("wavelens-").permissions(Permissions::from_mode(0o700)).tempdir()?,
        };
        let part = tempfile::tempdir_in(folder.path());
        root.parts += usize::from(part.is_ok());
        root.folder = Some(folder).filter(|_| root.parts > 0);
        Ok(Self(part?.keep()))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut root = root();
        let _nothing_more_can_be_done = fs::remove_dir_all(&self.0);
        root.parts -= 1;
        if root.parts == 0 {
            root.folder = None;
        }
    }
}

/// Deletes what was unpacked from archives, for a process that is about to exit without dropping its captures.
pub fn remove_unpacked() {
    root().folder = None;
}
