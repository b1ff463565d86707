//! The copies of source files in a viewer folder, and `snapshots.json`, which says whose copy each is.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::json;
use super::read::{ReadError, file_within, read_json};

const INDEX: &str = "snapshots.json";
/// The largest source file, in bytes.
const SIZE_LIMIT: u64 = 64 << 20;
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
    path.starts_with('/').then_some("/").into_iter().chain(path.split('/').filter(|part| !part.is_empty())).collect()
}

/// The files that a Source cell names, inlined callers included.
pub fn paths_in(source: &str) -> impl Iterator<Item = &str> {
    source.split(" -> ").filter_map(|place| Some(place.rsplit_once(':')?.0))
}

/// A regular file within the limit, to the length that it claims: one under `/proc` claims none, and may never end.
fn open(path: &Path) -> Option<io::Take<File>> {
    let metadata = path.metadata().ok().filter(|file| file.is_file() && file.len() <= SIZE_LIMIT)?;
    Some(File::open(path).ok()?.take(metadata.len()))
}

/// Copies source files into `folder`, and returns how many. Each comes as its path in Source cells and the file to read.
///
/// Repeats are passed over, as is whatever is not a readable regular file. With no copies there is no index.
pub fn write<'a>(folder: &Path, sources: impl IntoIterator<Item = (&'a str, impl AsRef<Path>)>) -> io::Result<usize> {
    let (mut index, mut seen, mut count) = (Node::Folder(BTreeMap::new()), BTreeSet::new(), 0);
    for (path, file) in sources.into_iter().filter(|(path, _)| seen.insert(*path)) {
        let components = components(path);
        let Some(base) = components.last().filter(|_| components.len() <= DEPTH_LIMIT) else { continue };
        let Some(mut original) = open(file.as_ref()) else { continue };
        let base = base[..base.floor_char_boundary(NAME_LIMIT)].replace(['/', '\\', '\0'], "_");
        let name = format!("source_{count}_{base}");
        // Read first, in case the copy takes the place of the original.
        let mut text = Vec::new();
        original.read_to_end(&mut text)?;
        std::fs::write(folder.join(&name), text)?;
        index.insert(&components, name);
        count += 1;
    }
    if count > 0 {
        json::write(&folder.join(INDEX), |json| _ = json.value(&index))?;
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
    pub fn open(folder: &Path) -> Result<Self, ReadError> {
        Ok(Self { folder: folder.to_owned(), index: read_json(&folder.join(INDEX))?.unwrap_or_default() })
    }

    /// The copy of the file that Source cells call `path`, if it is a regular file within the folder.
    pub fn file(&self, path: &str) -> Option<PathBuf> {
        let name = components(path).into_iter().try_fold(&self.index, |node, component| node.get(component))?;
        file_within(&self.folder, name.as_str()?)
    }

    /// The text of that copy.
    pub fn text(&self, path: &str) -> Option<String> {
        let mut bytes = Vec::new();
        open(&self.file(path)?)?.read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}
