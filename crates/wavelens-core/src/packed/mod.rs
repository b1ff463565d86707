//! Files that hold other files: archives, and the offload bundles of HIP programs.
//!
//! Each is unpacked into a scratch folder, and for as long as that is in use its members have paths under its own.

mod members;
mod streams;
mod tar;
mod zip;

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock, Weak};

use wavelens_isa::offload;

use self::members::Members;
use self::streams::Room;
pub(crate) use self::streams::{Gunzipped, gunzip};
use crate::paths::{folder_of, has_extension, lower_name};
use crate::scratch::Scratch;
use crate::{Diagnostic, Error, Monitor, disk};

/// What is open, by its path as it was given. Of several, the last counts.
static OPEN: RwLock<BTreeMap<PathBuf, Vec<Weak<Unpacked>>>> = RwLock::new(BTreeMap::new());

/// How a file holds others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Zip,
    Tar,
    /// Clang's offload bundles, alone or in a program or library. The members are code objects.
    Bundles,
}

impl Packing {
    /// An archive is told by its name.
    pub fn of_archive(path: &Path) -> Option<Self> {
        if !has_extension(path, &["zip", "tar", "tgz", "tzst", "gz", "zst"]) {
            return None;
        }
        let name = lower_name(path);
        if has_extension(path, &["zip"]) {
            return Some(Self::Zip);
        }
        [".tar", ".tgz", ".tzst", ".tar.zst"].iter().any(|ending| name.ends_with(ending)).then_some(Self::Tar)
    }

    /// Bundles are told by the file's content.
    pub fn of_bundles(path: &Path) -> Option<Self> {
        offload::has_bundles(&mut disk::open(path).ok()?).then_some(Self::Bundles)
    }
}

/// A file whose members are in a scratch folder.
#[derive(Debug)]
pub struct Unpacked {
    path: PathBuf,
    real_path: PathBuf,
    packing: Packing,
    /// Of the file, by which to tell that it is still the same.
    metadata: Metadata,
    scratch: Scratch,
    /// What is packed within its members may only take what it has left.
    room: Room,
    /// About the members that were left out.
    pub(crate) diagnostics: Vec<Diagnostic>,
    _outer: Option<Arc<Unpacked>>,
}

/// `./run.zip` and `run.zip` are one file.
fn plain(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    let [one, other] = [one, other].map(|file| ([file.dev(), file.ino(), file.len()], file.modified().ok()));
    one == other
}

impl Unpacked {
    /// Unpacks the file at `path`, unless it is open already.
    pub(crate) fn open(path: &Path, packing: Packing, monitor: &Monitor) -> Result<Arc<Self>, Error> {
        let _cancel_waits_for_it = monitor.begin_output()?;
        let outcome = Self::unpack(path, packing, monitor);
        monitor.check()?;
        outcome.map_err(|cause| Error::unreadable(path, cause))
    }

    fn unpack(path: &Path, packing: Packing, monitor: &Monitor) -> io::Result<Arc<Self>> {
        let outer = Self::holding(folder_of(path)).map(|(outer, _)| outer);
        let name = path.file_name().unwrap_or_default();
        // Once it is open, its own path leads to its members.
        let is_open = Self::at(path).is_some_and(|open| !open.has_bundles());
        let place = if is_open { disk::place(folder_of(path))?.join(name) } else { disk::place(path)?.into() };
        let file = File::open(place)?;
        let metadata = file.metadata()?;
        if let Some(same) = Self::at(path).filter(|open| is_same_file(&open.metadata, &metadata)) {
            return Ok(same);
        }

        let scratch = Scratch::new()?;
        let room = outer.as_ref().map_or_else(|| Room::for_packed(metadata.len()), |outer| outer.room.clone());
        let mut members = Members::new(path, scratch.path(), room.clone(), monitor);
        match packing {
            Packing::Zip => zip::unpack(file, &mut members)?,
            Packing::Tar => tar::unpack(file, &mut members)?,
            Packing::Bundles => unpack_bundles(file, &mut members)?,
        }
        let unpacked = Arc::new(Self {
            path: path.to_owned(),
            real_path: disk::real_path(folder_of(path))?.join(name),
            packing,
            metadata,
            diagnostics: members.into_diagnostics(),
            scratch,
            room,
            _outer: outer,
        });
        let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
        open.entry(plain(path).to_owned()).or_default().push(Arc::downgrade(&unpacked));
        Ok(unpacked)
    }

    fn at(path: &Path) -> Option<Arc<Self>> {
        let open = OPEN.read().unwrap_or_else(PoisonError::into_inner);
        open.get(plain(path))?.iter().rev().find_map(Weak::upgrade)
    }

    /// What holds `path`, and its name there. An archive also stands for the folder of its members.
    pub(crate) fn holding(path: &Path) -> Option<(Arc<Self>, &Path)> {
        if OPEN.read().unwrap_or_else(PoisonError::into_inner).is_empty() {
            return None;
        }
        let (unpacked, own_path) = path.ancestors().find_map(|above| {
            let unpacked = Self::at(above).filter(|unpacked| above != path || !unpacked.has_bundles())?;
            Some((unpacked, above))
        })?;
        let member = path.strip_prefix(own_path).ok()?;
        // Only plain names lead to a member, so that none leads out of the scratch folder.
        member.components().all(|part| matches!(part, Component::Normal(_))).then_some((unpacked, member))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn real_path(&self) -> &Path {
        &self.real_path
    }

    /// Where its members are on the disk.
    pub(crate) fn folder(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn has_bundles(&self) -> bool {
        self.packing == Packing::Bundles
    }
}

impl Drop for Unpacked {
    fn drop(&mut self) {
        let mut open = OPEN.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(all) = open.get_mut(plain(&self.path)) {
            all.retain(|other| other.strong_count() > 0);
            if all.is_empty() {
                open.remove(plain(&self.path));
            }
        }
    }
}

/// The code objects are named by their place and their target, such as `0-gfx942.co`.
fn unpack_bundles(file: File, members: &mut Members<'_>) -> io::Result<()> {
    let mut count = 0;
    offload::for_each_code_object(&mut BufReader::new(file), members.room().left(), |target, size, content| {
        let target = target.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '+', ":");
        count += 1;
        members.add_file(Path::new(&format!("{}-{target}.co", count - 1)), size, content)
    })
}
