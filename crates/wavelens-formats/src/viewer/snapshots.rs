//! The copies of source files in a viewer folder, and `snapshots.json`, which says whose copy each is.

use std::collections::BTreeMap;
use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use wavelens_core::{Error, disk};

use super::json;
use super::read::{file_within, read_json};

const INDEX: &str = "snapshots.json";
/// What the name of every copy begins with.
const PREFIX: &str = "source_";
/// The largest source file, in bytes.
pub const SIZE_LIMIT: u64 = 64 << 20;
/// The most components in a path. JSON readers limit nesting.
const DEPTH_LIMIT: usize = 100;
/// Leaves room for the prefix within a file system's 255 bytes.
const NAME_LIMIT: usize = 200;

/// `snapshots.json` nests by path component.
#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Node {
    Copy(String),
    Folder(BTreeMap<String, Node>),
}

impl Node {
    fn insert(&mut self, components: &[&str], copy: String) {
        match (self, components) {
            (node, []) => *node = Self::Copy(copy),
            (Self::Folder(children), [first, rest @ ..]) => {
                children.entry((*first).to_owned()).or_insert(Self::Folder(BTreeMap::new())).insert(rest, copy);
            }
            (Self::Copy(_), _) => {}
        }
    }
}

/// Unlike [`Path::components`], keeps `.`: the viewer joins them and compares the result with a Source cell.
fn components(path: &str) -> Vec<&str> {
    let mut components = if path.starts_with('/') { vec!["/"] } else { Vec::new() };
    components.extend(path.split('/').filter(|part| !part.is_empty()));
    components
}

/// The content of a source file.
#[derive(Debug, Clone)]
pub struct SourceText {
    /// As it is stored, in whatever encoding.
    pub bytes: Vec<u8>,
    /// Who may read the original, which a copy keeps. `None` if it was no file.
    pub permissions: Option<Permissions>,
}

impl SourceText {
    /// Reads a regular file of up to `limit` bytes, to the length that it claims: one under `/proc` claims none, and
    /// may never end.
    pub fn read(path: &Path, limit: u64) -> io::Result<Self> {
        let metadata = disk::metadata(path)?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        if metadata.len() > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = Vec::new();
        disk::open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(Self { bytes, permissions: Some(metadata.permissions()) })
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        // An earlier copy may be read-only. If it cannot go, creating the file says why.
        let _ = std::fs::remove_file(path);
        let mut file = File::create(path)?;
        if let Some(permissions) = &self.permissions {
            file.set_permissions(permissions.clone())?;
        }
        file.write_all(&self.bytes)
    }
}

/// Writes copies of source files into `folder`, and returns how many. Each comes once, with its path in Source cells.
///
/// With no copies there is no index.
pub fn write<'a>(folder: &Path, sources: impl IntoIterator<Item = (&'a str, SourceText)>) -> io::Result<usize> {
    let mut index = Node::Folder(BTreeMap::new());
    let mut count = 0;
    for (path, text) in sources {
        let components = components(path);
        let Some(base) = components.last().filter(|_| components.len() <= DEPTH_LIMIT) else { continue };
        let base = base[..base.floor_char_boundary(NAME_LIMIT)].replace(['/', '\\', '\0'], "_");
        let name = format!("{PREFIX}{count}_{base}");
        text.write(&folder.join(&name))?;
        index.insert(&components, name);
        count += 1;
    }
    if count > 0 {
        json::write(&folder.join(INDEX), &index)?;
    }
    Ok(count)
}

/// The copies that a viewer folder has.
#[derive(Debug, Default)]
pub struct Snapshots {
    folder: PathBuf,
    index: Value,
}

impl Snapshots {
    /// Reads the index of `folder`, which need not have one.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Ok(Self { folder: folder.to_owned(), index: read_json(&folder.join(INDEX))?.unwrap_or_default() })
    }

    /// The copy of the file that Source cells call `path`.
    ///
    /// The index is the capture's word, and the folder may be one of the reader's own. So it counts only if it is
    /// named as copies are, lies in the folder itself, and is no link.
    pub fn file(&self, path: &str) -> Option<PathBuf> {
        let mut node = &self.index;
        for component in components(path) {
            node = node.get(component)?;
        }
        let name = node.as_str()?;
        let is_numbered = name.strip_prefix(PREFIX)?.starts_with(|c: char| c.is_ascii_digit());
        file_within(&self.folder, name).filter(|file| is_numbered && !file.is_symlink())
    }
}
