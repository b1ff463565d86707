//! Finding tables under paths.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Halt};
use crate::findings::{Code, Finding};
use crate::group::{V3_ENDINGS, prefix_of, runs};
use crate::identify::{Identity, identify};
use crate::run::{Pass, Run, TableFile};
use crate::source::Source;

/// Files in a folder that may quote a table, and are not one.
const PROSE_AND_CODE: &[&str] = &["md", "rst", "html", "ipynb", "py", "sh", "rs", "c", "cpp", "h", "hpp", "hip"];

/// The runs found under some paths.
#[derive(Debug, Clone, Default)]
pub struct Tables {
    pub(crate) runs: Vec<Run>,
    pub(crate) findings: Vec<Finding>,
}

impl Tables {
    /// Finds the runs in these files and folders. It is an error if there is none.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut survey = Survey::of(candidates(paths)?);
        let reason = "no rocprof table: no line near its top has the names of a table's columns";
        let unknown = std::mem::take(&mut survey.unknown).into_iter().map(|path| match path.metadata() {
            Ok(file) if file.len() == 0 => Error::new(path, "this file is empty"),
            _ => Error::new(path, format!("this is {reason}")),
        });
        survey.refused.extend(unknown.map(|error| (Some(Code::PASSED_OVER), error)));
        let first = paths.first().map_or(Path::new(""), AsRef::as_ref);
        match survey.refused.first().filter(|(code, _)| code.is_some() || !survey.has_trace) {
            _ if !survey.tables.is_empty() => Ok(survey.into_tables()),
            Some((_, error)) => Err(error.clone()),
            None if survey.has_trace => Err(Error::new(first, "a thread trace, with no rocprof tables beside it")),
            None => Err(Error::new(first, "no rocprof tables here")),
        }
    }

    /// Like [`Tables::open`], but finding no run is an error only when all there is was a damaged table or a
    /// look-alike, such as a Chrome trace.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let survey = Survey::of(candidates(paths)?);
        match survey.refused.first() {
            Some((_, error)) if survey.tables.is_empty() && !survey.has_trace => Err(error.clone()),
            _ => Ok(survey.into_tables()),
        }
    }

    /// The runs, in the order of their paths.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The files that were passed over or could not be opened.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Takes all runs as passes of one, for counters that were collected by separate commands.
    pub fn joined(self) -> Self {
        let name = self.runs.iter().map(Run::name).collect::<Vec<_>>().join(" + ");
        let passes = self.runs.into_iter().flat_map(|run| run.passes).zip(1..);
        let passes: Vec<Pass> = passes.map(|(pass, number)| Pass { number, ..pass }).collect();
        Self { runs: (!passes.is_empty()).then_some(Run { name, passes }).into_iter().collect(), ..self }
    }
}

fn is_trace(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "att")
}

/// The run in `folder` whose files start with `prefix`.
pub(crate) fn run_at(folder: &Path, prefix: &str) -> Option<Run> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let paths = folder.read_dir().ok()?.filter_map(|entry| Some(entry.ok()?.path()));
    let own =
        paths.filter(|path| !is_trace(path) && prefix_of(path).0 == prefix && path.is_file()).map(|path| (path, false));
    Survey::of(own.collect()).into_tables().runs.into_iter().next()
}

/// Each file under the paths once, and whether it was named itself.
fn candidates(paths: &[impl AsRef<Path>]) -> Result<Vec<(PathBuf, bool)>, Error> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_viewer_folder = name.starts_with("ui_output") && entry.file_type().is_dir();
        entry.depth() == 0 || !(name.starts_with('.') || is_viewer_folder)
    };
    let (mut files, mut seen, mut has_trace) = (Vec::<(PathBuf, bool)>::new(), BTreeSet::new(), false);
    for root in paths.iter().map(AsRef::as_ref) {
        let metadata = root.metadata().map_err(|error| Error::new(root, error))?;
        if !metadata.is_dir() && !metadata.is_file() {
            return Err(Error::new(root, "this is a pipe or device; tables are read from files and folders"));
        }
        let first = files.len();
        for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_wanted) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) if error.depth() == 0 => return Err(Error::new(root, error)),
                // A loop of links or a dangling one holds no table.
                Err(_) => continue,
            };
            // A run can have tens of thousands of traces, and one is enough to know that it has any.
            if entry.file_type().is_file() && !(is_trace(entry.path()) && std::mem::replace(&mut has_trace, true)) {
                files.push((entry.path().to_owned(), entry.depth() == 0));
            }
        }
        files[first..].sort();
    }
    files.retain(|(path, _)| seen.insert(path.canonicalize().unwrap_or(path.clone())));
    Ok(files)
}

/// What some files turned out to be.
#[derive(Default)]
struct Survey {
    tables: Vec<TableFile>,
    /// Files that are not read, with the code to report them by if there are tables too.
    refused: Vec<(Option<Code>, Error)>,
    /// Files that were named and are nothing known.
    unknown: Vec<PathBuf>,
    has_trace: bool,
}

impl Survey {
    fn of(files: Vec<(PathBuf, bool)>) -> Self {
        let identify = |(path, is_named): &(PathBuf, bool)| {
            let name = Source::File(path).lower_name();
            match name.rsplit('.').next() {
                Some("att" | "out") if !is_named || name.contains("_shader_engine_") => Ok(Identity::Trace),
                _ if name.starts_with("stats_ui_output") || name == "code.json" => Ok(Identity::Trace),
                Some(extension) if !is_named && PROSE_AND_CODE.contains(&extension) => Ok(Identity::Unknown),
                _ => identify(Source::File(path)),
            }
        };
        let identities: Vec<_> = files.par_iter().map(identify).collect();
        let mut survey = Self::default();
        for ((path, is_named), identity) in files.into_iter().zip(identities) {
            let is_named_as_table =
                V3_ENDINGS.contains(&prefix_of(&path).1) && Source::File(&path).lower_name().ends_with(".csv");
            let mut refuse = |code, message| survey.refused.push((code, Error::new(&path, message)));
            match identity {
                Ok(Identity::Table(format)) => survey.tables.push(TableFile { path, format }),
                Ok(Identity::Trace) => survey.has_trace = true,
                Ok(Identity::LookAlike(what)) if is_named_as_table => {
                    refuse(Some(Code::UNREADABLE), format!("this is {what}"));
                }
                Ok(Identity::LookAlike(what)) => {
                    refuse(is_named.then_some(Code::PASSED_OVER), format!("this is {what}"))
                }
                Ok(Identity::Unknown) if is_named_as_table => {
                    refuse(Some(Code::UNREADABLE), "this file is empty or has lost its header".into());
                }
                Ok(Identity::Unknown) if is_named => survey.unknown.push(path),
                Err(Halt::Failed(message)) => refuse(Some(Code::UNREADABLE), message),
                Ok(Identity::Unknown) | Err(Halt::Asked) => {}
            }
        }
        survey
    }

    fn into_tables(self) -> Tables {
        let reported = |(code, error): (Option<Code>, Error)| Some(code?.at(&error.path, None, error.message));
        Tables { runs: runs(self.tables), findings: self.refused.into_iter().filter_map(reported).collect() }
    }
}
