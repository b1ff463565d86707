//! Opening the dispatches under some paths.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavelens_formats::run::{self, DispatchFiles, SearchError};

use super::code::Objects;
use super::dispatch::{Dispatch, Process};
use super::{Finding, FindingKind, Options};

/// Why a run cannot be opened, or a dispatch gives nothing. Lesser faults are a profile's findings.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A path that cannot be read, or a file of which nothing can.
    #[error("{}: {cause}", path.display())]
    File {
        /// The path.
        path: PathBuf,
        /// What is wrong with it.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
    /// None of the paths leads to a dispatch.
    #[error(
        "nothing usable in {}: looked for thread traces (*.att), stats CSVs and viewer folders (code.json){}",
        paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", "),
        if *code_objects > 0 { "; there are code objects but no trace, so check --kernel-include-regex and \
                                 --kernel-iteration-range, or see `wavelens disasm`" } else { "" }
    )]
    NothingFound {
        /// Where it looked.
        paths: Vec<PathBuf>,
        /// How many code objects are there.
        code_objects: usize,
    },
}

impl Error {
    pub(super) fn file(path: &Path, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::File { path: path.to_owned(), cause: cause.into() }
    }
}

impl From<SearchError> for Error {
    fn from(error: SearchError) -> Self {
        Self::file(&error.path, error.cause)
    }
}

/// The traced dispatches under some paths. Opening one reads names and headers, not traces.
#[derive(Debug)]
pub struct Run {
    dispatches: Vec<Dispatch>,
    findings: Vec<Finding>,
}

fn owned(paths: &[impl AsRef<Path>]) -> Vec<PathBuf> {
    paths.iter().map(|path| path.as_ref().to_owned()).collect()
}

impl Run {
    /// Finds the dispatches in `paths`, each a file or any folder of a run. Finding none is an error.
    pub fn open(paths: &[impl AsRef<Path>], options: Options) -> Result<Self, Error> {
        Self::open_except(paths, None, options)
    }

    /// Like [`Self::open`], leaving out a subfolder that holds earlier output.
    #[doc(hidden)]
    pub fn open_except(paths: &[impl AsRef<Path>], except: Option<&Path>, options: Options) -> Result<Self, Error> {
        let found = run::find(&owned(paths), except)?;
        if found.dispatches.is_empty() {
            return Err(Error::NothingFound { paths: owned(paths), code_objects: found.stray_objects.len() });
        }
        let unreadable =
            found.unreadable.iter().map(|error| Finding::new(FindingKind::UnreadableFile, error.to_string()));
        Ok(Self {
            findings: unreadable.chain(stray_objects(&found.stray_objects)).collect(),
            ..Self::of(found.dispatches, options)
        })
    }

    /// Takes all the files in `paths`, and no others, as one dispatch whose listing is the sum of their listings.
    #[doc(hidden)]
    pub fn pool(paths: &[impl AsRef<Path>], options: Options) -> Result<Self, Error> {
        let mut run = Self::of(vec![run::pool(&owned(paths))?], options);
        run.dispatches.iter_mut().for_each(|dispatch| dispatch.joins_listings = true);
        Ok(run)
    }

    fn of(dispatches: Vec<DispatchFiles>, options: Options) -> Self {
        let (names, mut processes) = (names(&dispatches), BTreeMap::new());
        let dispatch = |(files, name): (DispatchFiles, String)| {
            let process = processes.entry((files.folder.clone(), files.prefix.clone(), files.traces.is_empty()));
            let process = process.or_insert_with(|| Arc::new(Process::new(Objects::new(&files.objects))));
            Dispatch::new(name, files, Arc::clone(process), options.clone())
        };
        let mut run =
            Self { dispatches: dispatches.into_iter().zip(names).map(dispatch).collect(), findings: Vec::new() };
        run.share_threads();
        run
    }

    /// The dispatches, by folder, process and number.
    pub fn dispatches(&self) -> &[Dispatch] {
        &self.dispatches
    }

    /// What is amiss with files that belong to no dispatch.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Keeps only some dispatches.
    pub fn retain(&mut self, keep: impl FnMut(&Dispatch) -> bool) {
        self.dispatches.retain(keep);
        self.share_threads();
    }

    /// The size of all the traces.
    #[doc(hidden)]
    pub fn trace_bytes(&self) -> u64 {
        self.dispatches.iter().map(Dispatch::trace_bytes).sum()
    }

    /// Reports the bytes of traces as they are read.
    #[doc(hidden)]
    pub fn watch(&mut self, progress: impl Fn(u64) + Send + Sync + 'static) {
        let progress: Arc<dyn Fn(u64) + Send + Sync> = Arc::new(progress);
        self.dispatches.iter_mut().for_each(|dispatch| dispatch.options.progress = Some(Arc::clone(&progress)));
    }

    fn share_threads(&mut self) {
        let count = self.dispatches.len();
        self.dispatches.iter_mut().for_each(|dispatch| dispatch.siblings = count);
    }
}

fn stray_objects(paths: &[PathBuf]) -> Option<Finding> {
    let named_by_profiler = |path: &&PathBuf| path.to_string_lossy().contains("_code_object_id_");
    let mut stray = paths.iter().filter(named_by_profiler);
    let first = stray.next()?.display();
    let message = format!("{} code objects have no trace of their process, such as {first}", stray.count() + 1);
    Some(
        Finding::new(FindingKind::MissingTrace, message)
            .advise("check --kernel-include-regex and --kernel-iteration-range"),
    )
}

/// The shortest of several ways of naming the dispatches that tells them all apart.
fn names(dispatches: &[DispatchFiles]) -> Vec<String> {
    let folders = relative_folders(dispatches);
    let name = |files: &DispatchFiles, folder: &Path, detail: u8| {
        let own = match (&files.id, files.listings.first()) {
            (Some(id), _) if detail >= 2 => format!("{} agent {} dispatch {}", files.prefix, id.agent, id.number),
            (Some(id), _) => format!("dispatch {}", id.number),
            (None, Some(listing)) if files.traces.is_empty() => return listing.display().to_string(),
            (None, _) => "all traces".to_owned(),
        };
        let place = if detail >= 1 { folder.to_string_lossy() } else { "".into() };
        format!("{place} {}", own.trim_start()).trim_start().to_owned()
    };
    let mut names = Vec::new();
    for detail in 0..3 {
        names = dispatches.iter().zip(&folders).map(|(files, folder)| name(files, folder, detail)).collect();
        if names.iter().collect::<std::collections::BTreeSet<_>>().len() == names.len() {
            break;
        }
    }
    names
}

/// Each dispatch's folder, without the part that all of them share.
fn relative_folders(dispatches: &[DispatchFiles]) -> Vec<PathBuf> {
    let Some(first) = dispatches.first() else { return Vec::new() };
    let shared = |files: &DispatchFiles| {
        files.folder.components().zip(first.folder.components()).take_while(|(a, b)| a == b).count()
    };
    let shared = dispatches.iter().map(shared).min().unwrap_or(0);
    dispatches.iter().map(|files| files.folder.components().skip(shared).collect()).collect()
}
