//! The one private folder in which a process keeps what it has unpacked. It lasts for as long as any part is in use.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tempfile::{Builder, TempDir};

static ROOT: Mutex<Weak<TempDir>> = Mutex::new(Weak::new());

/// A folder within the private one. Dropping it deletes it.
#[derive(Debug)]
pub(crate) struct Scratch {
    folder: TempDir,
    /// Last, so that it is dropped last.
    _root: Arc<TempDir>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut shared = ROOT.lock().unwrap_or_else(PoisonError::into_inner);
        let root = match shared.upgrade() {
            Some(root) => root,
            None => Arc::new(Builder::new().prefix("wavelens-").permissions(Permissions::from_mode(0o700)).tempdir()?),
        };
        *shared = Arc::downgrade(&root);
        Ok(Self { folder: tempfile::tempdir_in(root.path())?, _root: root })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Deletes what was unpacked from archives, for a process that is about to exit without dropping its captures.
pub fn remove_unpacked() {
    if let Some(root) = ROOT.lock().unwrap_or_else(PoisonError::into_inner).upgrade() {
        let _nothing_more_can_be_done = fs::remove_dir_all(root.path());
    }
}
