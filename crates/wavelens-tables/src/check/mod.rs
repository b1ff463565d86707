//! Is a run's output consistent? An error is damage or a contradiction; what healthy runs also show is a warning.

mod agent_index;
mod consistency;

use std::path::{Path, PathBuf};

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input, Selection, Severity, disk, side_by_side};

pub use agent_index::{AgentIndex, Mode};

use self::agent_index::{Cells, Host};
use self::consistency::{Facts, between_files};
use crate::diagnostics::FileDiagnostics;
use crate::find::run_at;
use crate::group::prefix_of;
use crate::identify::{Format, Identity, Profiler, identify};
use crate::model::{Agent, Kind, Kinds};
use crate::read::Shape;
use crate::run::{Pass, Run, TableFile};

/// What the user knows of the runs.
#[derive(Debug, Default)]
pub struct Options {
    /// The agent-index mode that they must be in.
    pub mode: Option<Mode>,
    /// Their host's agents, in place of their own lists.
    pub agents: Option<Vec<Agent>>,
}

/// What was checked of one run.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Checked {
    /// The run's name.
    pub run: String,
    /// Its files.
    pub files: Vec<String>,
    /// Over all files.
    pub records: u64,
    /// `None` if no rocprofv3 CSV of it names an agent, or its agents are not known.
    pub agent_index: Option<AgentIndex>,
}

/// The files that AMD's agent-index validator takes.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "each is the rocprofv3 trace of that name")]
pub enum TraceKind {
    Kernels,
    Copies,
    Allocations,
}

fn table_at(path: &Path) -> Result<TableFile, Error> {
    if !disk::metadata(path).map_err(|error| Error::unreadable(path, error))?.is_file() {
        return Err(Error::unreadable(path, "this is not a file"));
    }
    let input = Input::file(path);
    let format = identify(&input).and_then(Identity::format);
    Ok(TableFile { input, format: format.map_err(|halt| Error::unreadable(path, halt.message()))? })
}

/// One run of these files, whatever they are called.
pub fn run_of(inputs: &[(TraceKind, PathBuf)]) -> Result<Run, Error> {
    let mut files = Vec::new();
    for (kind, path) in inputs {
        let (shape, what) = match kind {
            TraceKind::Kernels => (Shape::Dispatches, "kernel"),
            TraceKind::Copies => (Shape::Copies, "memory copy"),
            TraceKind::Allocations => (Shape::Allocations, "memory allocation"),
        };
        let file = table_at(path)?;
        if file.format != Format::Csv(shape, Profiler::V3) {
            return Err(Error::unreadable(path, format!("this is not a {what} trace of rocprofv3")));
        }
        files.push(file);
    }
    Ok(Run::new("the given files".into(), vec![Pass::new(1, files)]))
}

/// The agents listed in one file.
pub fn host_agents(path: &Path) -> Result<Vec<Agent>, Error> {
    listed_in(table_at(path)?)
}

fn listed_in(file: TableFile) -> Result<Vec<Agent>, Error> {
    let path = file.path().to_owned();
    let agents = Pass::new(1, vec![file]).into_run().agents()?;
    if agents.is_empty() { Err(Error::unreadable(path, "this file lists no agents")) } else { Ok(agents) }
}

/// Checks every file of every run. It is an error only if a mode is given and there is nothing to test it on.
pub fn check(runs: &[&Run], options: &Options) -> Result<(Vec<Checked>, Vec<Diagnostic>), Error> {
    if let Some(first) = runs.first().filter(|_| options.mode.is_some())
        && !runs.iter().flat_map(|run| &run.passes).flat_map(|pass| &pass.files).any(has_agent_cells)
    {
        let message =
            "the agent index governs rocprofv3's kernel, copy, allocation, scratch and counter CSVs; there are none";
        return Err(Error::unfit(message).at(first.files().next().unwrap_or(Path::new(""))).see(&["agent-index"]));
    }
    let checked = side_by_side(runs, |run| check_run(run, options));
    let (checked, findings): (Vec<_>, Vec<_>) = checked.into_iter().collect::<Result<_, _>>()?;
    Ok((checked, findings.concat()))
}

fn has_agent_cells(file: &TableFile) -> bool {
    use Shape::*;
    matches!(
        file.format,
        Format::Csv(Dispatches | WideCounters | LongCounters | Copies | Allocations | Scratch, Profiler::V3)
    )
}

fn check_run(run: &Run, options: &Options) -> Result<(Checked, Vec<Diagnostic>), Error> {
    let mut findings = Vec::new();
    let mut records = 0;
    let mut has_kernels = false;
    let mut cells = Cells::default();
    for pass in &run.passes {
        let host = host(pass, options, &mut findings)?;
        let mut facts = Vec::new();
        for file in &pass.files {
            facts.push((file, check_file(file, &host, &mut cells, options, &mut findings)));
        }
        records += facts.iter().map(|(_, facts)| facts.records).sum::<u64>();
        has_kernels |= facts.iter().any(|(_, facts)| facts.has_kernels());
        findings.extend(between_files(&facts));
    }
    // What keeps the counters from being added up has been reported with its file.
    if run.passes.len() > 1
        && let Ok(counters) = run.counters(&Selection::default())
    {
        findings.extend(counters.findings.into_iter().filter(|found| found.kind == DiagnosticKind::UnevenPasses));
    }
    if !has_kernels {
        findings
            .push(Diagnostic::new(DiagnosticKind::NoKernels, "this run has no kernel dispatches").at(&run.name, None));
    }
    let agent_index = cells.conclude(run, options.mode, &mut findings);
    let files = run.files().map(|file| file.display().to_string()).collect();
    Ok((Checked { run: run.name.clone(), files, records, agent_index }, findings))
}

/// The agents that a pass's cells must name: the given ones, its own, or those of the files beside its first.
fn host(pass: &Pass, options: &Options, findings: &mut Vec<Diagnostic>) -> Result<Host, Error> {
    let Some(first) = pass.files.iter().find(|file| has_agent_cells(file)) else { return Ok(Host::default()) };
    let agents =
        options.agents.clone().or_else(|| agents_of(pass)).or_else(|| agents_beside(first)).unwrap_or_default();
    if agents.is_empty() {
        let message = "no agent_info.csv, JSON or database of this run lists its agents; name a file that does";
        if options.mode.is_some() {
            return Err(Error::unfit(message).at(first.path()).see(&["json-input"]));
        }
        findings.push(Diagnostic::new(DiagnosticKind::NoAgents, message).at(first.path(), None).see(&["json-input"]));
    }
    Ok(Host::new(agents, pass))
}

/// A list that cannot be read is reported when its file is checked, so the next is tried.
fn agents_of(pass: &Pass) -> Option<Vec<Agent>> {
    pass.files.iter().find_map(|file| listed_in(file.clone()).ok())
}

fn agents_beside(file: &TableFile) -> Option<Vec<Agent>> {
    let run = run_at(file.path().parent()?, &prefix_of(file.path()).0, file.input.monitor())?;
    agents_of(run.passes.first()?)
}

fn check_file(file: &TableFile, host: &Host, cells: &mut Cells, options: &Options, all: &mut Vec<Diagnostic>) -> Facts {
    let mut facts = Facts::new(file);
    let mut findings = FileDiagnostics::new(file.path());
    let known_before = all.len();
    let mut file_cells = has_agent_cells(file).then(|| cells.file(host, file.path()));
    let result = file.read(Kinds::all() - Kinds::PROCESS, all, &mut |row, record| {
        match &mut file_cells {
            // A wide table gives each row as a dispatch too.
            Some(_) if record.kind() == Kind::Counters && file.format.may_hold().has(Kind::Dispatch) => {}
            Some(cells) => cells.add(row, &record, &mut findings),
            // On ROCm, its events number a GPU by its node, which its list of devices does not give.
            None if file.format == Format::Pytorch => {}
            None => agent_index::check_resolved(&facts.agents, row, &record, &mut findings),
        }
        facts.add(row, record, &mut findings)
    });
    facts.is_replayed = all[known_before..].iter().any(|found| found.kind == DiagnosticKind::KernelReplay);
    match result {
        Err(halt) => findings.add(DiagnosticKind::Unreadable, None, || halt.message()),
        Ok(()) if facts.records == 0 => {
            // rocprofv3 writes no file for no records, and a test of the agent index must have something to test.
            let is_required = options.mode.is_some() && file_cells.is_some();
            let no_rows = Diagnostic::new(DiagnosticKind::NoRows, "this file has no records").at(file.path(), None);
            all.push(if is_required { no_rows.with_severity(Severity::Error) } else { no_rows });
        }
        Ok(()) => facts.finish(&mut findings),
    }
    if let Some(file_cells) = file_cells {
        file_cells.finish();
    }
    all.extend(findings.finish());
    let agents = if facts.agents.is_empty() { &host.agents } else { &facts.agents };
    all.extend(facts.zero_counters(agents).map(|warning| warning.at(file.path(), None)));
    facts
}
