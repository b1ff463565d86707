//! The text of the source files that instructions name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use wavelens::trace::{Dispatch, Listing};
use wavelens_formats::viewer::snapshots::{Snapshots, paths_in};

use super::fit;
use super::page::{Page, room};
use crate::commands::traces::path_text;
use crate::ui::text::counted;

const FILE_LIMIT: u64 = 2 << 20;
/// For a dispatch, and for the page.
const MOST_FILES: usize = 200;

/// Where a folder of the machine that built the code is on this one.
#[derive(Debug, Clone)]
pub struct Mapping {
    from: PathBuf,
    to: PathBuf,
}

impl FromStr for Mapping {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let folders = text.split_once('=').filter(|(from, to)| !from.is_empty() && !to.is_empty());
        let (from, to) = folders.ok_or("expected two folders with = between them, such as /build/src=src")?;
        Ok(Self { from: from.into(), to: to.into() })
    }
}

/// Why a file's text is not in the page.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lack {
    NotFound,
    NotText,
    TooLarge,
    NoRoom,
}

impl Lack {
    fn reason(self) -> &'static str {
        match self {
            Self::NotFound => "not found here (--source-map FROM=TO says where to look)",
            Self::NotText => "that cannot be read as text",
            Self::TooLarge => "above the limit of 2 MiB",
            Self::NoRoom => "for which there is no room",
        }
    }
}

#[derive(Debug, Default)]
pub struct Sources {
    /// The most specific first.
    mappings: Vec<Mapping>,
    embeds: bool,
    /// Every file that was found, with the position of its text.
    found: BTreeMap<PathBuf, Result<usize, Lack>>,
    texts: Vec<(PathBuf, String)>,
    bytes: usize,
    lacking: BTreeMap<Lack, BTreeSet<String>>,
}

impl Sources {
    pub fn new(mappings: &[Mapping], embeds: bool) -> Self {
        let mut mappings = mappings.to_vec();
        mappings.sort_by_key(|mapping| Reverse(mapping.from.components().count()));
        Self { mappings, embeds, ..Self::default() }
    }

    /// Takes in the files of a listing, the costliest first. Returns each one's path and the position of its text.
    pub fn embed<'a>(&mut self, dispatch: &Dispatch, listing: &'a Listing) -> Vec<(&'a str, usize)> {
        let mut costs = BTreeMap::<&str, i64>::new();
        for row in listing.instructions() {
            for path in paths_in(&row.source) {
                let cost = costs.entry(path).or_default();
                *cost = cost.saturating_add(row.counts.cost());
            }
        }
        let mut paths: Vec<&str> = costs.keys().copied().collect();
        paths.sort_by_key(|path| Reverse(costs[path]));
        let snapshots = dispatch.files().viewer_folder().and_then(|folder| Snapshots::open(folder).ok());
        let mut embedded = Vec::new();
        for path in paths {
            let snapshot = snapshots.as_ref().and_then(|snapshots| snapshots.file(path));
            let file = snapshot.or_else(|| self.on_disk(Path::new(path), &dispatch.files().folder));
            match file.map_or(Err(Lack::NotFound), |file| self.position(file, path)) {
                Ok(position) if embedded.len() < MOST_FILES => embedded.push((path, position)),
                result => _ = self.lacking.entry(result.err().unwrap_or(Lack::NoRoom)).or_default().insert(path.into()),
            }
        }
        embedded
    }

    /// A relative path is tried from here, and from the run's folders.
    fn on_disk(&self, path: &Path, folder: &Path) -> Option<PathBuf> {
        let mapped = self.mappings.iter().filter_map(|Mapping { from, to }| {
            Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect())
        });
        let unmapped = [Path::new("")].into_iter().chain(folder.ancestors().take(2)).map(|base| base.join(path));
        mapped.chain(unmapped).find(|file: &PathBuf| file.is_file())
    }

    fn position(&mut self, file: PathBuf, named: &str) -> Result<usize, Lack> {
        let known = self.found.get(&file).copied();
        let position = known.unwrap_or_else(|| self.take_in(&file, named));
        *self.found.entry(file).or_insert(position)
    }

    fn take_in(&mut self, file: &Path, named: &str) -> Result<usize, Lack> {
        if !self.embeds || self.texts.len() == MOST_FILES {
            return Err(Lack::NoRoom);
        }
        let text = read(file)?;
        let bytes = fit::embedded(&(&text, named, path_text(file))).map_or(room::SOURCES, |json| json.len());
        if self.bytes + bytes >= room::SOURCES {
            return Err(Lack::NoRoom);
        }
        self.bytes += bytes;
        self.texts.push((file.to_owned(), text));
        Ok(self.texts.len() - 1)
    }

    /// The files that were found, embedded or not.
    pub fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        self.found.keys().cloned()
    }

    pub fn add_to(&mut self, page: &mut Page) {
        (page.source_files, page.sources) = self.texts.drain(..).map(|(file, text)| (path_text(file), text)).unzip();
        for (lack, paths) in self.lacking.iter().filter(|_| self.embeds) {
            let first = paths.first().map_or("", String::as_str);
            page.left_out
                .note("source", format!("{} {}, such as {first}", counted(paths.len(), "file"), lack.reason()));
        }
    }
}

/// Reads to the length that the file claims: one under `/proc` claims none, and may never end.
fn read(path: &Path) -> Result<String, Lack> {
    let length = path.metadata().map_err(|_| Lack::NotFound)?.len();
    if length > FILE_LIMIT {
        return Err(Lack::TooLarge);
    }
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).map_err(|_| Lack::NotText)?;
    if bytes.is_empty() || bytes.contains(&0) { Err(Lack::NotText) } else { Ok(String::from_utf8_lossy(&bytes).into()) }
}
