//! Outputs that appear whole or not at all.
//!
//! A file or folder is written under a hidden name beside its destination and renamed once it is complete. Only its
//! owner deletes an unfinished one, after its writers have stopped; [`Monitor::cancel`] waits for that.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempDir, TempPath};

use crate::monitor::UnfinishedOutput;
use crate::paths::{folder_of, openable};
use crate::{Error, Monitor};

/// A file or folder being written. Dropping it without [`Staged::finish`] deletes it.
#[derive(Debug)]
pub struct Staged {
    hidden: Hidden,
    destination: PathBuf,
    /// Last, so that it is dropped after what is hidden has gone.
    unfinished: UnfinishedOutput,
}

#[derive(Debug)]
enum Hidden {
    File(TempPath),
    Folder(TempDir),
}

fn unwritable(destination: &Path, cause: io::Error) -> Error {
    Error { os_error: cause.raw_os_error(), ..Error::unwritable(destination, cause) }
}

fn hidden_names() -> Builder<'static, 'static> {
    let mut builder = Builder::new();
    builder.prefix(".wavelens-").suffix(".partial");
    builder
}

/// The folder that will hold `destination`, which is made if need be.
fn parent(destination: &Path) -> io::Result<&Path> {
    let folder = openable(folder_of(destination));
    fs::create_dir_all(folder)?;
    Ok(folder)
}

impl Staged {
    /// Starts a file, creating the folders above it.
    pub fn file(destination: &Path, monitor: &Monitor) -> Result<(Self, File), Error> {
        let unfinished = monitor.begin_output()?;
        // Made by `File`, which gives it the user's usual permissions and not those of a temporary file.
        let made = parent(destination).and_then(|folder| hidden_names().make_in(folder, |path| File::create_new(path)));
        let (file, hidden) = made.map_err(|cause| unwritable(destination, cause))?.into_parts();
        Ok((Self { hidden: Hidden::File(hidden), destination: destination.to_owned(), unfinished }, file))
    }

    /// Starts a file and writes all of it.
    pub fn filled(
        destination: &Path,
        monitor: &Monitor,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let (staged, file) = Self::file(destination, monitor)?;
        let mut out = BufWriter::with_capacity(1 << 16, file);
        fill(&mut out).and_then(|()| out.flush()).map_err(|cause| unwritable(destination, cause))?;
        Ok(staged)
    }

    /// Starts an empty folder, to be filled through [`Staged::path`].
    pub fn folder(destination: &Path, monitor: &Monitor) -> Result<Self, Error> {
        let unfinished = monitor.begin_output()?;
        let made = parent(destination).and_then(|folder| hidden_names().tempdir_in(folder));
        let hidden = Hidden::Folder(made.map_err(|cause| unwritable(destination, cause))?);
        Ok(Self { hidden, destination: destination.to_owned(), unfinished })
    }

    /// Where the output is until it is finished.
    pub fn path(&self) -> &Path {
        match &self.hidden {
            Hidden::File(path) => path,
            Hidden::Folder(folder) => folder.path(),
        }
    }

    /// Where it will be.
    pub fn destination(&self) -> &Path {
        &self.destination
    }

    /// Gives the output its name, in place of an earlier file or folder of that name.
    pub fn finish(self) -> Result<(), Error> {
        // After a cancel its inputs may have been read only in part.
        self.unfinished.0.check()?;
        self.rename().map_err(|cause| unwritable(&self.destination, cause))
    }

    fn rename(&self) -> io::Result<()> {
        // A file takes the place of another in one step. Where either is a folder, the earlier one has to go first.
        match self.destination.symlink_metadata() {
            Ok(earlier) if earlier.is_dir() => fs::remove_dir_all(&self.destination)?,
            Ok(_) if matches!(self.hidden, Hidden::Folder(_)) => fs::remove_file(&self.destination)?,
            _ => {}
        }
        fs::rename(self.path(), &self.destination)
    }
}

/// A file without a name beside `destination`, for data that must wait on disk.
pub fn scratch_beside(destination: &Path) -> io::Result<File> {
    tempfile::tempfile_in(parent(destination)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_earlier_file_and_leaves_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        let monitor = Monitor::default();
        Staged::filled(&path, &monitor, |out| out.write_all(b"first")).unwrap().finish().unwrap();
        let failed = Staged::filled(&path, &monitor, |out| out.write_all(b"sec").and(Err(io::Error::other("full"))));
        assert!(failed.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"first");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn cancelling_returns_only_once_a_folder_that_is_still_being_filled_has_gone() {
        let folder = tempfile::tempdir().unwrap();
        let monitor = Monitor::default();
        let staged = Staged::folder(&folder.path().join("viewer"), &monitor).unwrap();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !monitor.is_cancelled() {
                    fs::write(staged.path().join("early.json"), "{}").unwrap();
                }
                fs::write(staged.path().join("late.json"), "{}").unwrap();
                assert!(staged.finish().is_err());
            });
            monitor.cancel();
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        });
        assert!(Staged::folder(&folder.path().join("another"), &monitor).is_err());
    }
}
