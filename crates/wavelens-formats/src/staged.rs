//! Outputs that appear whole or not at all.
//!
//! A file or folder is written under a hidden name beside its destination and renamed once it is complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // Nothing more can be done about a leftover that will not go.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Deletes every unfinished output and ends the process. For an interrupt handler.
pub fn abandon_and_exit(status: i32) -> ! {
    // The lock is held to the end, so that no other thread starts or finishes an output.
    let paths = unfinished();
    paths.iter().for_each(|path| remove(path));
    std::process::exit(status)
}

/// A file or folder being written. Dropping it without [`Staged::finish`] deletes it.
#[derive(Debug)]
pub struct Staged {
    hidden: PathBuf,
    destination: PathBuf,
}

impl Staged {
    /// Starts a file, creating the folders above it.
    pub fn file(destination: &Path) -> io::Result<(Self, File)> {
        Self::start(destination, |hidden| File::create_new(hidden))
    }

    /// Starts an empty folder, to be filled through [`Staged::path`].
    pub fn folder(destination: &Path) -> io::Result<Self> {
        Self::start(destination, |hidden| fs::create_dir(hidden)).map(|(staged, ())| staged)
    }

    fn start<T>(destination: &Path, create: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let parent = destination.parent().unwrap_or(Path::new(""));
        fs::create_dir_all(parent)?;
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let hidden = parent.join(format!(".wavelens-{}-{serial}.partial", std::process::id()));
        let mut paths = unfinished();
        let created = create(&hidden)?;
        paths.push(hidden.clone());
        Ok((Self { hidden, destination: destination.to_owned() }, created))
    }

    /// Where the output is until it is finished.
    pub fn path(&self) -> &Path {
        &self.hidden
    }

    /// Gives the output its name, in place of an earlier file or folder of that name.
    pub fn finish(self) -> io::Result<()> {
        let _no_interrupt = unfinished();
        if self.hidden.is_dir() && self.destination.is_dir() {
            fs::remove_dir_all(&self.destination)?;
        }
        fs::rename(&self.hidden, &self.destination)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        remove(&self.hidden);
        unfinished().retain(|path| *path != self.hidden);
    }
}

/// Writes one file, whole or not at all.
pub fn write_file<E: From<io::Error>>(
    destination: &Path,
    fill: impl FnOnce(&mut BufWriter<File>) -> Result<(), E>,
) -> Result<(), E> {
    let (staged, file) = Staged::file(destination)?;
    let mut out = BufWriter::with_capacity(1 << 16, file);
    fill(&mut out)?;
    out.flush()?;
    Ok(staged.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_earlier_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        write_file(&path, |out| out.write_all(b"first")).unwrap();
        let failed = write_file(&path, |out| out.write_all(b"sec").and(Err(io::Error::other("disk full"))));
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
