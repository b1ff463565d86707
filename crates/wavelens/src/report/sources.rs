//! The text of the source files that instructions name.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use wavelens_core::Order;
use wavelens_core::paths::path_text;
use wavelens_core::words::counted;
use wavelens_isa::SourceLocation;

use super::fit;
use super::page::{Page, room};
use crate::SourceAccess;
use crate::sources::{Origin, SourceFinder};
use crate::trace::{Decoded, Dispatch, Listing};

const FILE_LIMIT: u64 = 2 << 20;
/// For a dispatch, and for the page.
const MOST_FILES: usize = 200;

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
            Self::NotFound => "not in the capture (--source-dir DIR or --source-map FROM=TO says where to look)",
            Self::NotText => "that cannot be read as text",
            Self::TooLarge => "above the limit of 2 MiB",
            Self::NoRoom => "for which there is no room",
        }
    }
}

/// A source file that a listing names.
struct Mention<'a> {
    path: &'a str,
    code_object: u64,
    cost: i64,
}

/// The costliest first.
fn mentions(listing: &Listing) -> Vec<Mention<'_>> {
    let mut by_path = BTreeMap::<&str, Mention<'_>>::new();
    for row in listing.instructions() {
        for path in SourceLocation::chain(&row.source).filter_map(SourceLocation::file) {
            let mention = by_path.entry(path).or_insert(Mention { path, code_object: row.pc.code_object, cost: 0 });
            mention.cost = mention.cost.saturating_add(row.counts.cost());
        }
    }
    let mut mentions: Vec<Mention<'_>> = by_path.into_values().collect();
    mentions.greatest_first(|mention| mention.cost);
    mentions
}

#[derive(Debug)]
pub struct Sources<'a> {
    access: &'a SourceAccess,
    embeds: bool,
    /// Every file that was found, with the position of its text.
    files: BTreeMap<PathBuf, Result<usize, Lack>>,
    /// Each text with where it came from.
    texts: Vec<(String, String)>,
    bytes: usize,
    lacking: BTreeMap<Lack, BTreeSet<String>>,
}

impl<'a> Sources<'a> {
    pub fn new(access: &'a SourceAccess, embeds: bool) -> Self {
        Self { access, embeds, files: BTreeMap::new(), texts: Vec::new(), bytes: 0, lacking: BTreeMap::new() }
    }

    /// Takes in the files of a dispatch, the costliest first. Returns each one's path and the position of its text.
    pub fn embed<'d>(&mut self, dispatch: &Dispatch, decoded: &'d Decoded<()>) -> Vec<(&'d str, usize)> {
        let finder = SourceFinder::new(self.access, dispatch, &decoded.code);
        let mut embedded = Vec::new();
        for Mention { path, code_object, .. } in mentions(&decoded.profile.listing) {
            let position =
                finder.find(path, code_object).ok_or(Lack::NotFound).and_then(|origin| self.position(&origin, path));
            match position {
                Ok(position) if embedded.len() < MOST_FILES => embedded.push((path, position)),
                _ => _ = self.lacking.entry(position.err().unwrap_or(Lack::NoRoom)).or_default().insert(path.into()),
            }
        }
        embedded
    }

    fn position(&mut self, origin: &Origin<'_>, path: &str) -> Result<usize, Lack> {
        match origin {
            Origin::File(file) => {
                let known = self.files.get(file).copied();
                let position = known.unwrap_or_else(|| self.take_in(origin, path_text(file), path));
                *self.files.entry(file.clone()).or_insert(position)
            }
            Origin::Embedded(text) => {
                let label = format!("{path} (from its code object)");
                let known = self.texts.iter().position(|(known_label, known)| *known_label == label && known == text);
                known.map_or_else(|| self.take_in(origin, label, path), Ok)
            }
        }
    }

    fn take_in(&mut self, origin: &Origin<'_>, label: String, path: &str) -> Result<usize, Lack> {
        if !self.embeds || self.texts.len() == MOST_FILES {
            return Err(Lack::NoRoom);
        }
        let text = read(origin)?;
        let bytes = fit::embedded(&[&text, path, &label]).map_or(room::SOURCES, |json| json.len());
        if self.bytes + bytes >= room::SOURCES {
            return Err(Lack::NoRoom);
        }
        self.bytes += bytes;
        self.texts.push((label, text));
        Ok(self.texts.len() - 1)
    }

    /// The files that were found, embedded or not.
    pub fn files_found(&self) -> Vec<PathBuf> {
        self.files.keys().cloned().collect()
    }

    pub fn add_to(&mut self, page: &mut Page) {
        (page.source_files, page.sources) = self.texts.drain(..).unzip();
        if !self.embeds {
            return;
        }
        for (lack, paths) in &self.lacking {
            let first = paths.first().map_or("", String::as_str);
            page.left_out.of("source").note(&format!(
                "{} {}, such as {first}",
                counted(paths.len(), "file"),
                lack.reason()
            ));
        }
    }
}

fn read(origin: &Origin<'_>) -> Result<String, Lack> {
    match origin.read(FILE_LIMIT) {
        Ok(text) if !text.bytes.is_empty() && !text.bytes.contains(&0) => {
            Ok(String::from_utf8_lossy(&text.bytes).into())
        }
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Err(Lack::TooLarge),
        _ => Err(Lack::NotText),
    }
}
