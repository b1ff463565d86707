//! The traced dispatches among some files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use wavelens_core::paths::shared_depth;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Impact, Input};

use super::decode::Decoder;
use super::discover::{self, DispatchFiles, TraceInputs};
use super::process::Process;
use super::{Dispatch, Options, Rules, copies};
use crate::Capture;

/// The traced dispatches under some paths.
///
/// Opening one reads names and headers. It reads further only where two files may be copies of each other.
#[derive(Debug)]
pub struct Run {
    dispatches: Vec<Dispatch>,
    findings: Vec<Diagnostic>,
    decoder: Arc<Decoder>,
    rules: Rules,
}

impl Run {
    /// Finds the dispatches in `paths`, each a file or any folder of a run. Finding none is an error.
    pub fn open(paths: &[impl AsRef<Path>], options: Options) -> Result<Self, Error> {
        Capture::open(paths, &options)?.into_traces()
    }

    /// `findings` are about the folders that could not be searched.
    pub(crate) fn new(inputs: &TraceInputs, findings: Vec<Diagnostic>, options: &Options) -> Result<Self, Error> {
        let files = discover::pair(inputs);
        let decoder = Arc::new(Decoder::new(options)?);
        let mut run = Self { dispatches: Vec::new(), findings, decoder, rules: options.rules };
        run.findings.extend(stray_objects(&files.stray_objects));
        run.findings.extend(files.diagnostics);
        let mut processes = BTreeMap::new();
        for files in files.dispatches {
            let process = processes.entry((files.folder.clone(), files.prefix.clone(), files.traces.is_empty()));
            let process = Arc::clone(process.or_insert_with(|| Arc::new(Process::new(&files))));
            run.dispatches.push(run.dispatch(files, process));
        }
        copies::drop_copies(&mut run.dispatches, &mut run.findings);
        give_names(&mut run.dispatches);
        Ok(run)
    }

    /// Takes all of `inputs`, and no others, as one dispatch whose listing is the sum of their listings.
    pub(crate) fn pooled(&self, inputs: &TraceInputs) -> Dispatch {
        let files = discover::pool(inputs);
        let process = Arc::new(Process::new(&files));
        let mut alone = [self.dispatch(files, process)];
        give_names(&mut alone);
        let [dispatch] = alone;
        dispatch
    }

    fn dispatch(&self, files: DispatchFiles, process: Arc<Process>) -> Dispatch {
        let decoder = Arc::clone(&self.decoder);
        let name = Arc::default();
        Dispatch {
            name,
            files: Arc::new(files),
            process,
            decoder,
            rules: self.rules,
            kernel_filter: None,
            concurrent: 1,
        }
    }

    /// The dispatches, by folder, process and number.
    pub fn dispatches(&self) -> &[Dispatch] {
        &self.dispatches
    }

    /// What is amiss with files that belong to no dispatch.
    pub fn findings(&self) -> &[Diagnostic] {
        &self.findings
    }

    /// Keeps only some dispatches.
    pub fn retain(&mut self, keep: impl FnMut(&Dispatch) -> bool) {
        self.dispatches.retain(keep);
    }
}

fn stray_objects(objects: &[Input]) -> Option<Diagnostic> {
    let mut stray = objects.iter().filter(|object| object.lower_name().contains("_code_object_id_"));
    let first = stray.next()?.path().display();
    let message = format!("{} code objects have no trace of their process, such as {first}", stray.count() + 1);
    let diagnostic = Diagnostic::new(DiagnosticKind::MissingTrace, message).with_impact(Impact::None);
    Some(diagnostic.advise("check --kernel-include-regex and --kernel-iteration-range"))
}

/// How much a dispatch's name says.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    Number,
    Folder,
    Process,
}

/// Names the dispatches in the shortest way that tells them all apart.
fn give_names(dispatches: &mut [Dispatch]) {
    let shared = shared_depth(dispatches.iter().map(|dispatch| dispatch.files.folder.as_path()));
    let mut names = Vec::new();
    for detail in [Detail::Number, Detail::Folder, Detail::Process] {
        names = dispatches.iter().map(|dispatch| name(&dispatch.files, shared, detail)).collect();
        if names.iter().collect::<BTreeSet<_>>().len() == names.len() {
            break;
        }
    }
    for (dispatch, name) in dispatches.iter_mut().zip(names) {
        dispatch.name = Arc::from(name);
    }
}

/// `shared` is how many components of its folder all the dispatches have.
fn name(files: &DispatchFiles, shared: usize, detail: Detail) -> String {
    let own = match (&files.id, files.listings.first()) {
        (Some(id), _) if detail == Detail::Process => {
            format!("{} agent {} dispatch {}", files.prefix, id.agent, id.number)
        }
        (Some(id), _) => format!("dispatch {}", id.number),
        (None, Some(listing)) if files.traces.is_empty() => return listing.path().display().to_string(),
        (None, _) => "all traces".to_owned(),
    };
    if detail == Detail::Number {
        return own;
    }
    let folder: std::path::PathBuf = files.folder.components().skip(shared).collect();
    format!("{} {}", folder.display(), own.trim_start()).trim_start().to_owned()
}
