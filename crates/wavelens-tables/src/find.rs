//! Finding the tables among some files.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use wavelens_core::paths::{folder_of, has_extension};
use wavelens_core::{
    Diagnostic, DiagnosticKind, Error, ErrorKind, Input, Monitor, Role, disk, files_in, side_by_side, walk,
};

use crate::group::{V3_ENDINGS, prefix_of, runs};
use crate::halt::Halt;
use crate::identify::{Format, Identity, identify};
use crate::machine::is_machine_file;
use crate::package;
use crate::run::{Pass, Run, TableFile};
use crate::workload::is_of_workload;

/// Files in a folder that may quote a table, and are not one.
const PROSE_AND_CODE: &[&str] = &["md", "rst", "html", "ipynb", "py", "sh", "rs", "c", "cpp", "h", "hpp", "hip"];

/// The runs found under some paths.
#[derive(Debug, Clone, Default)]
pub struct Tables {
    pub(crate) runs: Vec<Run>,
    pub(crate) findings: Vec<Diagnostic>,
    /// The files that describe a machine, and hold no records.
    pub(crate) machine_files: Vec<Input>,
}

impl Tables {
    /// Finds the runs in these files and folders. It is an error if there is none.
    pub fn open(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let survey = Survey::under(paths)?;
        if survey.tables.runs.is_empty() {
            return Err(survey.why_none(paths.first().map_or(Path::new(""), AsRef::as_ref)));
        }
        Ok(survey.tables)
    }

    /// Like [`Tables::open`], but finding no run is an error only when all there is was a damaged table or a
    /// look-alike, such as a Perfetto trace.
    pub fn find(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let survey = Survey::under(paths)?;
        match survey.only_refusal() {
            Some(error) => Err(error.clone()),
            None => Ok(survey.tables),
        }
    }

    /// The runs, in the order of their paths.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The files that were passed over or could not be opened.
    pub fn findings(&self) -> &[Diagnostic] {
        &self.findings
    }

    /// Takes all runs as passes of one, for counters that were collected by separate commands.
    pub fn joined(self) -> Self {
        if self.runs.is_empty() {
            return self;
        }
        let name = self.runs.iter().map(Run::name).collect::<Vec<_>>().join(" + ");
        let passes = self.runs.into_iter().flat_map(|run| run.passes).zip(1..);
        let passes: Vec<Pass> = passes.map(|(pass, number)| Pass { number, ..pass }).collect();
        Self { runs: vec![Run::new(name, passes)], ..self }
    }
}

/// The run in `folder` whose files start with `prefix`, for files that were named without the rest of their run.
pub(crate) fn run_at(folder: &Path, prefix: &str, monitor: &Monitor) -> Option<Run> {
    let is_of_run = |input: &Input| input.role() == Role::Unknown && prefix_of(input.path()).0 == prefix;
    let mut inputs = files_in(folder, monitor, &is_of_run);
    inputs.sort_by(|one, other| one.path().cmp(other.path()));
    Survey::of(&inputs).tables.runs.into_iter().next()
}

/// What some files turned out to be.
#[derive(Debug, Default)]
pub struct Survey {
    /// The tables among them.
    pub tables: Tables,
    /// The first damaged table or look-alike.
    refused: Option<Error>,
    /// The first file that the user should be told is not read: a damaged table, or one that was named.
    unread: Option<Error>,
    has_trace: bool,
}

impl Survey {
    /// Tells each file by its content, but for those whose names say that they belong to a thread trace.
    pub fn of(inputs: &[Input]) -> Self {
        let identities = side_by_side(inputs, identify_candidate);
        let mut survey = Self::default();
        let mut files = Vec::new();
        let mut indices = Vec::new();
        let mut paths = None;
        for (input, identity) in inputs.iter().zip(identities) {
            match identity {
                Ok(Identity::Unknown) if package::may_be_index(input) => indices.push(input),
                Ok(Identity::Unknown) if is_machine_file(input) => survey.tables.machine_files.push(input.clone()),
                Ok(Identity::Table(format)) => files.push(TableFile { input: input.clone(), format }),
                Ok(Identity::Trace) => survey.has_trace = true,
                Ok(Identity::LookAlike(what)) => survey.add_look_alike(input, what),
                Ok(Identity::Unknown) => survey.add_unknown(input),
                Err(halt) => {
                    match unpacked_twin(input, paths.get_or_insert_with(|| inputs.iter().map(Input::path).collect())) {
                        Some(twin) => {
                            survey.tables.findings.push(Diagnostic::duplicate(input.path().display(), twin.display()))
                        }
                        None => survey.add_damaged(input.error(halt.message())),
                    }
                }
            }
        }
        if !indices.is_empty() {
            survey.follow_indices(&indices, &mut files);
        }
        survey.tables.runs = runs(files, &mut survey.tables.findings);
        if survey.tables.runs.is_empty() {
            for input in std::mem::take(&mut survey.tables.machine_files) {
                survey.add_unknown(&input);
            }
        }
        survey
    }

    /// Adds the databases that the indices list, and takes away those in a package that its index does not list.
    fn follow_indices(&mut self, indices: &[&Input], files: &mut Vec<TableFile>) {
        let mut known: FxHashSet<PathBuf> = files.iter().map(|file| real_path(file.path())).collect();
        let mut listed = FxHashSet::default();
        let mut packages = FxHashSet::default();
        for index in indices {
            match package::listed_paths(index) {
                Ok(Some(paths)) => {
                    packages.insert(folder_of(index.path()));
                    for path in paths {
                        listed.insert(real_path(&path));
                        if known.insert(real_path(&path)) {
                            self.add_listed(Input::found(path, index.monitor()), files);
                        }
                    }
                }
                Ok(None) => self.add_unknown(index),
                Err(halt) => self.add_damaged(index.error(halt.message())),
            }
        }
        packages.retain(|folder| package::is_package(folder));
        let unlisted = files.extract_if(.., |file| {
            let is_in_package = file.format == Format::Rocpd && packages.contains(folder_of(file.path()));
            is_in_package && !file.input.is_named() && !listed.contains(&real_path(file.path()))
        });
        for file in unlisted {
            self.pass_over(file.input.error("the index of its package does not list this database"));
        }
    }

    /// An index may name any path, so nothing but a database is taken from it.
    fn add_listed(&mut self, input: Input, files: &mut Vec<TableFile>) {
        if !disk::is_file(input.path()) {
            return self
                .add_damaged(input.error("the index of a package lists this database, but there is no such file"));
        }
        match identify(&input) {
            Ok(Identity::Table(format @ Format::Rocpd)) => files.push(TableFile { input, format }),
            Ok(_) => {
                self.add_damaged(input.error("the index of a package lists this file, but it is no rocpd database"))
            }
            Err(halt) => self.add_damaged(input.error(halt.message())),
        }
    }

    fn under(paths: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let found = walk(paths, &[], &Monitor::default())?;
        let mut survey = Self::of(&found.inputs);
        survey.tables.findings.extend(found.diagnostics);
        Ok(survey)
    }

    fn add_damaged(&mut self, error: Error) {
        self.tables.findings.push(error.left_out());
        self.unread.get_or_insert_with(|| error.clone());
        self.refused.get_or_insert(error);
    }

    fn add_look_alike(&mut self, input: &Input, what: &str) {
        let error = input.error(format_args!("this is {what}"));
        if is_named_as_table(input) {
            return self.add_damaged(error);
        }
        if input.is_named() {
            self.pass_over(error.clone());
        }
        self.refused.get_or_insert(error);
    }

    fn add_unknown(&mut self, input: &Input) {
        if is_named_as_table(input) {
            self.add_damaged(input.error("this file is empty or has lost its header"));
        } else if is_named_as_results(input) && input.size().is_ok_and(|size| size == 0) {
            self.add_damaged(input.error("this file is empty, as when its process was killed"));
        } else if input.is_named() && input.size().is_ok_and(|size| size == 0) {
            self.pass_over(input.error("this file is empty"));
        } else if input.is_named() {
            let reason = "this is no rocprof table: no line near its top has the names of a table's columns";
            self.pass_over(input.error(reason));
        }
    }

    fn pass_over(&mut self, error: Error) {
        self.tables.findings.push(Diagnostic::new(DiagnosticKind::PassedOver, &error.message).at(&error.path, None));
        self.unread.get_or_insert(error);
    }

    /// The damaged table or look-alike, if that is all there is.
    pub fn only_refusal(&self) -> Option<&Error> {
        self.refused.as_ref().filter(|_| self.tables.runs.is_empty() && !self.has_trace)
    }

    /// Why there is no run under `root`.
    pub fn why_none(&self, root: &Path) -> Error {
        if let Some(error) = self.unread.as_ref().or(self.only_refusal()) {
            return error.clone();
        }
        let reason =
            if self.has_trace { "a thread trace, with no rocprof tables beside it" } else { "no rocprof tables here" };
        Error::new(ErrorKind::NothingFound, reason).at(root)
    }
}

fn identify_candidate(input: &Input) -> Result<Identity, Halt> {
    match input.role() {
        // A job's output, which may hold rocprofv2's text, ends in `.out` as code objects do.
        Role::CodeObject if input.is_named() && input.head() != Some(*b"\x7fELF") => identify(input),
        Role::Unknown if !input.is_named() && has_extension(input.path(), PROSE_AND_CODE) => Ok(Identity::Unknown),
        Role::Unknown => identify(input),
        _ => Ok(Identity::Trace),
    }
}

fn is_named_as_table(input: &Input) -> bool {
    V3_ENDINGS.contains(&prefix_of(input.path()).1) && input.lower_name().ends_with(".csv")
}

/// Other programs use such names too, so they tell only of a file that is empty.
fn is_named_as_results(input: &Input) -> bool {
    let name = input.lower_name();
    let is_csv = name.ends_with(".csv") && (name.starts_with("results") || is_of_workload(&name));
    is_csv || name.ends_with("results.db") || name.ends_with("results.json")
}

fn real_path(path: &Path) -> PathBuf {
    disk::real_path(path).unwrap_or_else(|_| path.to_owned())
}

/// The one of `paths` that a gzipped input is a copy of. A database cannot be read packed, and need not be then.
fn unpacked_twin(packed: &Input, paths: &FxHashSet<&Path>) -> Option<PathBuf> {
    let twin = packed.path().with_extension("");
    let is_candidate = has_extension(packed.path(), &["gz"]) && paths.contains(twin.as_path());
    (is_candidate && Input::file(&twin).has_content_of(packed)).then_some(twin)
}
