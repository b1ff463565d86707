//! What the user opened, and the part of it that a request is about.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use wavelens_core::paths::path_text;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, ErrorKind, Found, Input, Role, Selection, walk};
use wavelens_tables::{Survey, Tables};

use crate::Options;
use crate::trace::discover::TraceInputs;
use crate::trace::{self, Dispatch};

/// What a profiler wrote: thread traces, tables, or both. Each file is in it once, however it was reached.
#[derive(Debug)]
pub struct Capture {
    paths: Vec<PathBuf>,
    options: Options,
    /// The folders and links that could not be followed.
    unreachable: Vec<Diagnostic>,
    trace_inputs: TraceInputs,
    traces: trace::Run,
    /// The files that may be tables. Most requests about traces never look at them.
    table_inputs: Vec<Input>,
    survey: OnceLock<Survey>,
}

impl Capture {
    /// Finds what is in `paths`, each a file, an archive or any folder of a run. Archives within a folder are opened
    /// only if it has nothing else to read.
    ///
    /// It is an error only if a path cannot be read. A request refuses a capture that lacks what it needs.
    pub fn open(paths: &[impl AsRef<Path>], options: &Options) -> Result<Self, Error> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut found = walk(&paths, &options.exclude, &options.monitor)?;
        let archives = std::mem::take(&mut found.archives);
        found.diagnostics.extend(unopened(&archives));
        let _still_open = found.opened.clone();
        let capture = Self::new(paths.clone(), found, options)?;
        if archives.is_empty() || capture.has_traces() || capture.has_tables() {
            return Ok(capture);
        }
        let mut found = walk(&[&archives[..], &paths].concat(), &options.exclude, &options.monitor)?;
        found.archives.retain(|archive| !archives.contains(archive));
        found.diagnostics.extend(unopened(&found.archives));
        Self::new(paths, found, options)
    }

    /// Takes these inputs, which may be in memory, as if they had been named as files.
    pub fn of_inputs(inputs: impl IntoIterator<Item = Input>, options: &Options) -> Result<Self, Error> {
        let inputs: Vec<Input> = inputs.into_iter().map(|input| input.monitored(&options.monitor)).collect();
        let paths = inputs.iter().map(|input| input.path().to_owned()).collect();
        Self::new(paths, Found { inputs, ..Found::default() }, options)
    }

    fn new(paths: Vec<PathBuf>, found: Found, options: &Options) -> Result<Self, Error> {
        let mut trace_inputs = TraceInputs::default();
        let mut table_inputs = Vec::new();
        for input in found.inputs {
            // One whose name gives it away stays, so that a request for tables can say what there is instead.
            if !trace_inputs.add(&input) || input.role() != Role::Unknown {
                table_inputs.push(input);
            }
        }
        let traces = trace::Run::new(&trace_inputs, found.diagnostics.clone(), options)?;
        options.monitor.check()?;
        Ok(Self {
            paths,
            options: options.clone(),
            unreachable: found.diagnostics,
            trace_inputs,
            traces,
            table_inputs,
            survey: OnceLock::new(),
        })
    }

    /// The paths that it was opened with.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Its traced dispatches, of which there may be none.
    pub fn traces(&self) -> &trace::Run {
        &self.traces
    }

    /// Its runs of tables, of which there may be none.
    pub fn tables(&self) -> &Tables {
        &self.survey().tables
    }

    /// The part that `selection` names. A request refuses a selection that fits none of its inputs.
    pub fn select(&self, selection: &Selection) -> Selected<'_> {
        Selected { capture: self, selection: selection.clone() }
    }

    /// All of it.
    pub fn all(&self) -> Selected<'_> {
        self.select(&Selection::default())
    }

    /// An error that says what was looked for, unless it has traces or tables.
    pub fn check_not_empty(&self) -> Result<(), Error> {
        if self.has_traces() || self.has_tables() {
            return Ok(());
        }
        if let Some(refusal) = self.only_samples().or_else(|| self.survey().only_refusal().cloned()) {
            return Err(refusal);
        }
        let mut error = self.no_traces();
        error.message += "; and for rocprof tables (CSV, JSON, SQLite and text)";
        Err(error)
    }

    /// Whether it has a viewer folder with PC samples, which only a summary reads.
    pub fn has_sampled_listings(&self) -> bool {
        !self.trace_inputs.sampled_listings.is_empty()
    }

    /// Whether any dispatch has raw traces, which are all that the options of decoding apply to.
    pub fn has_raw_traces(&self) -> bool {
        self.traces.dispatches().iter().any(Dispatch::has_raw_traces)
    }

    /// An error if one of the load addresses that `captures` were opened with is about no code that they have traces of.
    pub fn check_load_addresses(captures: &[&Self]) -> Result<(), Error> {
        for address in captures.iter().flat_map(|capture| &capture.options.load_addresses) {
            if !captures
                .iter()
                .flat_map(|capture| capture.traces.dispatches())
                .any(|dispatch| dispatch.can_use(address))
            {
                let message = match address.code_object {
                    Some(id) => format!("no dispatch that our decoder reads has a code object {id}"),
                    None => "no dispatch that our decoder reads has one code object that the load address could mean"
                        .to_owned(),
                };
                return Err(Error::unfit(message).see(&["load-address"]));
            }
        }
        Ok(())
    }

    pub(crate) fn has_traces(&self) -> bool {
        !self.traces.dispatches().is_empty()
    }

    pub(crate) fn has_tables(&self) -> bool {
        !self.tables().runs().is_empty()
    }

    pub(crate) fn trace_inputs(&self) -> &TraceInputs {
        &self.trace_inputs
    }

    pub(crate) fn unreachable(&self) -> &[Diagnostic] {
        &self.unreachable
    }

    pub(crate) fn into_traces(self) -> Result<trace::Run, Error> {
        self.check_traces()?;
        Ok(self.traces)
    }

    pub(crate) fn check_traces(&self) -> Result<(), Error> {
        if self.has_traces() { Ok(()) } else { Err(self.no_traces()) }
    }

    pub(crate) fn check_tables(&self) -> Result<(), Error> {
        let root = self.paths.first().map_or(Path::new(""), PathBuf::as_path);
        if self.has_tables() {
            return Ok(());
        }
        Err(self.only_samples().unwrap_or_else(|| self.survey().why_none(root)))
    }

    /// Why a viewer folder of PC samples serves no request but a summary, if the capture has one and no traces.
    fn only_samples(&self) -> Option<Error> {
        let listing = self.trace_inputs.sampled_listings.first().filter(|_| !self.has_traces())?;
        let message = "the listing of a viewer folder of PC samples, with no thread trace, cycles or tables; \
                       a summary ranks its samples";
        Some(Error::new(ErrorKind::NothingFound, message).at(listing.path()))
    }

    fn no_traces(&self) -> Error {
        if let Some(error) = self.only_samples() {
            return error;
        }
        let paths = self.paths.iter().map(path_text).collect::<Vec<_>>().join(", ");
        let mut message = format!(
            "nothing usable in {paths}: looked for thread traces (*.att), stats CSVs and viewer folders (code.json)"
        );
        if !self.trace_inputs.objects.is_empty() {
            message += "; there are code objects but no trace, so check --kernel-include-regex and \
                        --kernel-iteration-range, or see `wavelens disasm`";
        }
        let mut error = Error::new(ErrorKind::NothingFound, message);
        error.diagnostics.clone_from(&self.unreachable);
        error
    }

    fn survey(&self) -> &Survey {
        if let Some(survey) = self.survey.get() {
            return survey;
        }
        // Made before `get_or_init`: it uses the thread pool, which could come back here on this thread.
        let survey = Survey::of(&self.table_inputs);
        self.survey.get_or_init(|| survey)
    }
}

fn unopened(archives: &[PathBuf]) -> Option<Diagnostic> {
    let names = some_of(archives.iter().map(path_text), 3);
    let message = format!("an archive beside other inputs is read only if it is named: {names}");
    (!archives.is_empty()).then(|| Diagnostic::new(DiagnosticKind::PassedOver, message))
}

/// A [`Capture`] with a [`Selection`]. Its methods are the requests; each reads the files again.
#[derive(Debug, Clone)]
pub struct Selected<'a> {
    pub(crate) capture: &'a Capture,
    pub(crate) selection: Selection,
}
