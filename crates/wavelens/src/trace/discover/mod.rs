//! Which files are parts of thread-trace runs, and which of them belong to one dispatch.

mod listings;
pub mod names;
mod objects;
mod sort;
mod traces;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_core::{Diagnostic, Input};

use self::names::DispatchId;
pub use self::sort::TraceInputs;

/// The trace of one shader engine.
#[derive(Debug, Clone)]
pub struct TraceFile {
    pub input: Input,
    pub engine: u32,
}

/// A code object of the traced process.
#[derive(Debug, Clone)]
pub struct ObjectFile {
    pub input: Input,
    /// A file whose name has no id gets one that is free.
    pub id: u64,
}

/// The files of one dispatch. It has traces, a listing, or both.
#[derive(Debug, Clone, Default)]
pub struct DispatchFiles {
    /// `None` for a listing whose name does not say.
    pub id: Option<DispatchId>,
    /// The folder of its traces, or else the one where its stats CSV is or would be.
    pub folder: PathBuf,
    /// The folders that hold copies of its traces, whose listings are its own too.
    pub copy_folders: Vec<PathBuf>,
    /// What the names of its process's files begin with.
    pub prefix: String,
    /// The kernel's name, where the file names give it.
    pub kernel: Option<String>,
    /// By engine.
    pub traces: Vec<TraceFile>,
    /// By id.
    pub objects: Arc<[ObjectFile]>,
    /// Stats CSVs and `code.json` files, the best first.
    pub listings: Vec<Input>,
    /// Its listings are parts of one, not copies.
    pub joins_listings: bool,
}

impl DispatchFiles {
    /// The `code.json` of its viewer folder.
    pub fn code_json(&self) -> Option<&Input> {
        self.listings.iter().find(|input| is_code_json(input.path()))
    }

    pub fn viewer_folder(&self) -> Option<&Path> {
        self.code_json()?.path().parent()
    }
}

fn is_code_json(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("code.json"))
}

/// `./run` and `run` are one folder.
fn plain(folder: &Path) -> &Path {
    folder.strip_prefix(".").unwrap_or(folder)
}

/// The dispatches among some files.
#[derive(Debug, Default)]
pub struct RunFiles {
    /// By folder, process and number, and then those with counts only.
    pub dispatches: Vec<DispatchFiles>,
    /// Code objects that no trace goes with.
    pub stray_objects: Vec<Input>,
    /// The copies that were left out.
    pub diagnostics: Vec<Diagnostic>,
}

/// Pairs the files. Traces also get the code objects beside them, and the listings that rocprofv3 would have put just
/// above them.
pub fn pair(inputs: &TraceInputs) -> RunFiles {
    let mut diagnostics = Vec::new();
    let mut dispatches = traces::group(&inputs.traces, &mut diagnostics);
    let stray_objects = objects::attach(&mut dispatches, &objects::with_those_beside_named_traces(inputs));
    traces::drop_copies(&mut dispatches, &mut diagnostics);
    let counts_only = listings::attach(&mut dispatches, &inputs.listings);
    dispatches.extend(counts_only);
    for dispatch in &mut dispatches {
        listings::put_best_first(&mut dispatch.listings);
    }
    RunFiles { dispatches, stray_objects, diagnostics }
}

/// Takes all the files, and no others, as one dispatch whose listing is the sum of their listings.
pub fn pool(inputs: &TraceInputs) -> DispatchFiles {
    let mut groups = traces::group(&inputs.traces, &mut Vec::new());
    traces::drop_copies(&mut groups, &mut Vec::new());
    let traces = groups.iter().flat_map(|group| group.traces.iter().cloned()).collect();
    // A lone dispatch keeps its name.
    let lone = if groups.len() == 1 { groups.pop() } else { None };
    DispatchFiles {
        traces,
        objects: objects::numbered(inputs.objects.iter().collect()),
        listings: inputs.listings.clone(),
        joins_listings: true,
        ..lone.unwrap_or_default()
    }
}
