//! Finding the files of a run, and which of them belong to one dispatch.

mod pair;
mod search;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use search::Found;

use crate::names::DispatchId;

/// A path that cannot be searched.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct SearchError {
    /// The path.
    pub path: PathBuf,
    /// Why.
    pub cause: io::Error,
}

/// The trace of one shader engine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TraceFile {
    /// The file.
    pub path: PathBuf,
    /// The engine's number.
    pub engine: u32,
}

/// A code object of the traced process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ObjectFile {
    /// The file.
    pub path: PathBuf,
    /// Its id. A file whose name has none gets one that is free.
    pub id: u64,
}

/// The files of one dispatch. It has traces, a listing, or both.
#[derive(Debug, Clone, Default)]
pub struct DispatchFiles {
    /// `None` for a listing whose name does not say.
    pub id: Option<DispatchId>,
    /// The folder of its traces, or else the one where its stats CSV is or would be.
    pub folder: PathBuf,
    /// What the names of its process's files begin with.
    pub prefix: String,
    /// The kernel's name, where the file names give it.
    pub kernel: Option<String>,
    /// By engine.
    pub traces: Vec<TraceFile>,
    /// By id.
    pub objects: Arc<[ObjectFile]>,
    /// Stats CSVs and `code.json` files, the best first.
    pub listings: Vec<PathBuf>,
}

impl DispatchFiles {
    /// The viewer folder: the one that holds a `code.json`.
    pub fn viewer_folder(&self) -> Option<&Path> {
        self.listings.iter().find(|path| search::is_code_json(path))?.parent()
    }
}

/// The dispatches under some paths.
#[derive(Debug, Default)]
pub struct RunFiles {
    /// By folder, process and number.
    pub dispatches: Vec<DispatchFiles>,
    /// Code objects that no trace goes with.
    pub stray_objects: Vec<PathBuf>,
    /// Folders and files below the given ones that could not be searched.
    pub unreadable: Vec<SearchError>,
}

/// Finds the dispatches in `paths` and below, leaving out the subfolder `except`.
///
/// Traces also get the code objects beside them and the listings that rocprofv3 would have put just above them.
pub fn find(paths: &[PathBuf], except: Option<&Path>) -> Result<RunFiles, SearchError> {
    let mut found = Found::search(paths, except)?;
    found.add_objects_beside_named_traces();
    Ok(pair::pair(found))
}

/// Takes everything in `paths`, and nothing else, as one dispatch.
pub fn pool(paths: &[PathBuf]) -> Result<DispatchFiles, SearchError> {
    let mut found = Found::search(paths, None)?;
    found.unreadable.pop().map_or(Ok(()), Err)?;
    Ok(pair::pool(found))
}
