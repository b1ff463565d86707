//! Writing the members of an archive into its scratch folder, and nowhere else.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Component, Path, PathBuf};

use super::streams::{Room, Watched};
use crate::words::{and_more, grouped};
use crate::{Diagnostic, DiagnosticKind, Impact, Monitor};

const MOST_MEMBERS: usize = 1_000_000;

pub(super) struct Members<'a> {
    archive: &'a Path,
    folder: &'a Path,
    room: Room,
    monitor: &'a Monitor,
    count: usize,
    /// The name of the latest that was begun.
    latest: Option<PathBuf>,
    first_left_out: Option<String>,
    left_out: usize,
}

impl<'a> Members<'a> {
    pub fn new(archive: &'a Path, folder: &'a Path, room: Room, monitor: &'a Monitor) -> Self {
        Self { archive, folder, room, monitor, count: 0, latest: None, first_left_out: None, left_out: 0 }
    }

    pub fn room(&self) -> &Room {
        &self.room
    }

    /// A member's place in the scratch folder. As in tar, an absolute name counts from there. `None` if it has `..`.
    fn place(&self, name: &Path) -> Option<PathBuf> {
        let mut place = self.folder.to_owned();
        for part in name.components() {
            match part {
                Component::Normal(part) => place.push(part),
                Component::ParentDir => return None,
                _ => {}
            }
        }
        Some(place).filter(|place| place != self.folder)
    }

    /// Counts a member of any kind, with the bytes that it claims to have.
    pub fn begin(&mut self, name: &Path, size: u64) -> io::Result<()> {
        self.monitor.check().map_err(io::Error::other)?;
        self.count += 1;
        if self.count > MOST_MEMBERS {
            let limit = format!("it has more than the limit of {} members", grouped(MOST_MEMBERS));
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, limit));
        }
        self.latest = Some(name.to_owned());
        self.room.take(size)
    }

    /// Makes way for a member. `None` if it is left out.
    fn clear(&mut self, name: &Path) -> io::Result<Option<PathBuf>> {
        let Some(place) = self.place(name) else {
            self.leave_out(name, "leads out of the archive");
            return Ok(None);
        };
        fs::create_dir_all(place.parent().unwrap_or(self.folder)).map_err(|cause| unwritable(name, cause))?;
        // A later member of the same name replaces the earlier.
        let _there_is_seldom_one = fs::remove_file(&place);
        Ok(Some(place))
    }

    /// No more than `size` bytes are taken of `content`, and fewer are an error.
    pub fn add_file(&mut self, name: &Path, size: u64, content: &mut dyn Read) -> io::Result<()> {
        self.begin(name, size)?;
        let Some(place) = self.clear(name)? else { return Ok(()) };
        let file = File::create_new(place).map_err(|cause| unwritable(name, cause))?;
        let mut out = BufWriter::with_capacity(size.min(1 << 17) as usize, file);
        let mut content = Watched::new(content, self.monitor);
        let copied = io::copy(&mut (&mut content).take(size), &mut out).and_then(|copied| out.flush().map(|()| copied));
        match copied {
            Err(cause) if !content.has_failed => Err(unwritable(name, cause)),
            Err(cause) => Err(self.damaged(cause)),
            Ok(copied) if copied < size => Err(self.damaged(io::ErrorKind::UnexpectedEof.into())),
            // Reading its end has its checksum checked.
            Ok(_) => match content.read(&mut [0]).map_err(|cause| self.damaged(cause))? {
                0 => Ok(()),
                _ => Err(self.damaged(io::Error::other("it is longer than it says"))),
            },
        }
    }

    /// Adds a second name of an earlier member, which is how tar stores a file that has two.
    pub fn add_twin(&mut self, name: &Path, earlier: &Path) -> io::Result<()> {
        self.begin(name, 0)?;
        let Some(earlier) = self.place(earlier).filter(|earlier| earlier.is_file()) else {
            self.leave_out(name, "is a link");
            return Ok(());
        };
        if self.place(name).as_ref() != Some(&earlier)
            && let Some(place) = self.clear(name)?
        {
            fs::hard_link(earlier, place).map_err(|cause| unwritable(name, cause))?;
        }
        Ok(())
    }

    pub fn leave_out(&mut self, name: &Path, why: &str) {
        self.first_left_out.get_or_insert_with(|| format!("its member {} {why}, and is left out", name.display()));
        self.left_out += 1;
    }

    /// Says at which member reading failed.
    pub fn damaged(&self, cause: io::Error) -> io::Error {
        match &self.latest {
            _ if cause.kind() == io::ErrorKind::FileTooLarge => cause,
            Some(name) => io::Error::other(format!("it is cut or damaged at its member {}: {cause}", name.display())),
            None => io::Error::other(format!("it is cut or damaged before its first member: {cause}")),
        }
    }

    pub fn into_diagnostics(self) -> Vec<Diagnostic> {
        let Some(first) = self.first_left_out else { return Vec::new() };
        let rest =
            if self.left_out > 1 { format!(" ({} like it)", and_more(self.left_out - 1)) } else { String::new() };
        let message = format!("{}: {first}{rest}", self.archive.display());
        vec![Diagnostic::new(DiagnosticKind::UnreadableFile, message).with_impact(Impact::Unconfirmed)]
    }
}

fn unwritable(name: &Path, cause: io::Error) -> io::Error {
    io::Error::other(format!("its member {} cannot be unpacked under TMPDIR: {cause}", name.display()))
}
