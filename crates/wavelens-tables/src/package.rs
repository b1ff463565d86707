//! The `index.yaml` of a rocpd package, which lists databases that may lie outside it.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wavelens_core::paths::{folder_of, has_extension};
use wavelens_core::{Input, disk};

use crate::halt::Halt;

const SIZE_LIMIT: u64 = 4 << 20;
const DATABASE_LIMIT: usize = 1 << 16;

#[derive(Deserialize)]
struct Index {
    #[serde(rename = "rocprofiler-sdk")]
    sdk: Sdk,
}

#[derive(Deserialize)]
struct Sdk {
    rocpd: Listing,
}

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    path: PathBuf,
    files: Files,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Files {
    One(String),
    Several(Vec<String>),
}

pub(crate) fn is_package(folder: &Path) -> bool {
    has_extension(folder, &["rpdb"])
}

/// Whether its name is that of an index.
pub(crate) fn may_be_index(input: &Input) -> bool {
    let is_named_yaml = input.is_named() && has_extension(input.path(), &["yaml", "yml"]);
    input.bytes().is_none() && (is_named_yaml || input.lower_name() == "index.yaml")
}

/// The paths that an index lists, with its patterns expanded. `None` if it is some other YAML file.
pub(crate) fn listed_paths(index: &Input) -> Result<Option<Vec<PathBuf>>, Halt> {
    let folder = folder_of(index.path());
    let mut bytes = Vec::new();
    index.open_unpacked()?.take(SIZE_LIMIT).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let has_keys = text.contains("rocprofiler-sdk:") && text.contains("rocpd:");
    if !has_keys && !is_package(folder) {
        return Ok(None);
    }
    if bytes.len() as u64 == SIZE_LIMIT {
        return Err(Halt::past_limit("the index", format!("{} MiB", SIZE_LIMIT >> 20)));
    }
    let listing = serde_saphyr::from_str::<Index>(&text).map_err(not_an_index)?.sdk.rocpd;
    // A package may have been moved since its `path` was written.
    let base = if is_package(folder) { folder.to_owned() } else { folder.join(listing.path).components().collect() };
    let entries = match listing.files {
        Files::One(entry) => vec![entry],
        Files::Several(entries) => entries,
    };
    let mut paths = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.is_empty()) {
        paths.extend(expand(&base, entry)?);
        if paths.len() > DATABASE_LIMIT {
            return Err(Halt::past_limit("the databases of a package", DATABASE_LIMIT));
        }
    }
    if let Some(archive) = disk::archive_of(index.path())
        && let Some(outside) =
            paths.iter().find(|path| !path.starts_with(&archive) || path.iter().any(|part| part == ".."))
    {
        return Err(Halt::Failed(format!("it lists {}, which is outside its archive", outside.display())));
    }
    Ok(Some(paths))
}

fn not_an_index(error: serde_saphyr::Error) -> Halt {
    let text = error.to_string();
    let cause = text.lines().next().unwrap_or_default();
    Halt::Failed(format!("it has no list rocprofiler-sdk.rocpd.files that can be read: {cause}"))
}

/// The files that an entry matches, or the entry itself if there are none, so that it is reported as missing.
fn expand(base: &Path, entry: &str) -> Result<Vec<PathBuf>, Halt> {
    let path = base.join(entry);
    if !entry.contains(['*', '?', '[']) || disk::metadata(&path).is_ok() {
        return Ok(vec![path]);
    }
    let Ok(place) = disk::place(base) else { return Ok(vec![path]) };
    // rocpd does not search subfolders for `**`.
    let pattern = Path::new(&glob::Pattern::escape(&place.to_string_lossy())).join(entry.replace("**", "*"));
    let found = glob::glob(&pattern.to_string_lossy())?.flatten();
    let found = found.map(|path| path.strip_prefix(&place).map_or(path.clone(), |below| base.join(below)));
    let matches: Vec<PathBuf> = found.filter(|path| disk::may_read(path)).take(DATABASE_LIMIT + 1).collect();
    Ok(if matches.is_empty() { vec![path] } else { matches })
}
