//! Thread traces and tables together, for the commands that write both into one file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::bail;
use wavelens::tables::{self, Tables};
use wavelens::trace::{self, Dispatch, Run};
use wavelens_formats::viewer;

use super::traces::Selection;

/// What is under some paths: traces, tables, or both.
#[derive(Debug)]
pub struct Inputs {
    paths: Vec<PathBuf>,
    pub traces: Option<Run>,
    pub tables: Tables,
}

impl Inputs {
    /// It is an error if there is neither.
    pub fn open(paths: &[PathBuf], selection: &Selection, options: trace::Options) -> anyhow::Result<Self> {
        let (traces, tables) = match selection.open(paths, None, options) {
            Ok(run) => (Some(run), Tables::find(paths).inspect_err(|error| crate::ui::warn(error)).unwrap_or_default()),
            Err(error) if matches!(error.downcast_ref(), Some(trace::Error::NothingFound { .. })) => {
                let tables = Tables::find(paths)?;
                if tables.runs().is_empty() {
                    bail!("{error}; and for rocprof tables (CSV, JSON, SQLite and text)");
                }
                (None, tables)
            }
            Err(error) => return Err(error),
        };
        Ok(Self { paths: paths.to_vec(), traces, tables })
    }

    pub fn dispatches(&self) -> &[Dispatch] {
        self.traces.as_ref().map_or(&[], Run::dispatches)
    }

    /// Refuses an output that would replace a file of these runs, whether or not its dispatch was selected.
    pub fn spare(&self, output: &Path) -> anyhow::Result<()> {
        if !output.exists() {
            return Ok(());
        }
        let all = Run::open(&self.paths, trace::Options::default());
        let traces = all.iter().flat_map(Run::dispatches).flat_map(files_of);
        let tables = self.tables.runs().iter().flat_map(tables::Run::files).map(Path::to_owned);
        spare(output, self.paths.iter().cloned().chain(traces).chain(tables))
    }
}

fn files_of(dispatch: &Dispatch) -> impl Iterator<Item = PathBuf> {
    let files = dispatch.files();
    let is_viewers = |entry: &fs::DirEntry| viewer::is_own_file(&entry.file_name().to_string_lossy());
    let viewer = files.viewer_folder().and_then(|folder| fs::read_dir(Path::new(".").join(folder)).ok());
    let viewer = viewer.into_iter().flatten().flatten().filter(is_viewers).map(|entry| entry.path());
    let objects = files.objects.iter().map(|object| object.path.clone());
    dispatch.traces().map(Path::to_owned).chain(objects).chain(files.listings.iter().cloned()).chain(viewer)
}

/// Refuses an output that is one of `inputs`, or is there and is no regular file.
pub fn spare(output: &Path, inputs: impl IntoIterator<Item = PathBuf>) -> anyhow::Result<()> {
    let Ok(existing) = output.canonicalize() else { return Ok(()) };
    if !existing.is_file() {
        bail!("{} is not a regular file; give -o the name of a file to write", output.display());
    }
    if inputs.into_iter().any(|input| input.canonicalize().is_ok_and(|input| input == existing)) {
        bail!("{} is an input and would be overwritten; choose another name with -o", output.display());
    }
    Ok(())
}
