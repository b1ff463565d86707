//! Is a run's output consistent? An error is damage or a contradiction; what healthy runs also show is a warning.

mod agent_index;
mod consistency;

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input, Severity};

pub use agent_index::{AgentIndex, Mode};

use self::agent_index::{Cells, Host};
use self::consistency::{Facts, between_files};
use crate::diagnostics::FileDiagnostics;
use crate::find::run_at;
use crate::group::prefix_of;
use crate::identify::{Format, Generation, Identity, identify};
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
    if !path.metadata().map_err(|error| Error::unreadable(path, error))?.is_file() {
        return Err(Error::unreadable(path, "this is not a file"));
    }
    let input = Input::file(path);
    let format = identify(&input).and_then(Identity::format);
    Ok(TableFile { input, format: format.map_err(|halt| Error::unreadable(path, halt.message()))? })
}

/// One run of these files, whatever they are called.
pub fn run_of(inputs: &[(TraceKind, PathBuf)]) -> Result<Run, Error> {
    let table = |(input, path): &(TraceKind, PathBuf)| {
        let (shape, what) = match input {
            TraceKind::Kernels => (Shape::Dispatches, "kernel"),
            TraceKind::Copies => (Shape::Copies, "memory copy"),
            TraceKind::Allocations => (Shape::Allocations, "memory allocation"),
        };
        let file = Some(table_at(path)?).filter(|file| file.format == Format::Csv(shape, Generation::V3));
        file.ok_or_else(|| Error::unreadable(path, format!("this is not a {what} trace of rocprofv3")))
    };
    let files: Vec<TableFile> = inputs.iter().map(table).collect::<Result<_, _>>()?;
    Ok(Run { name: "the given files".into(), ..Pass::new(1, files).into_run() })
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
    let checked: Vec<_> = runs.par_iter().map(|run| check_run(run, options)).collect();
    let (checked, findings): (Vec<_>, Vec<_>) = checked.into_iter().collect::<Result<_, _>>()?;
    Ok((checked, findings.concat()))
}

fn has_agent_cells(file: &TableFile) -> bool {
    use Shape::*;
    matches!(
        file.format,
        Format::Csv(Dispatches | WideCounters | LongCounters | Copies | Allocations | Scratch, Generation::V3)
    )
}

fn check_run(run: &Run, options: &Options) -> Result<(Checked, Vec<Diagnostic>), Error> {
    let (mut findings, mut records, mut has_kernels) = (Vec::new(), 0, false);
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
    // A list that cannot be read is reported when its file is checked, so the next is tried.
    let listed = |pass: &Pass| pass.files.iter().find_map(|file| listed_in(file.clone()).ok());
    let beside =
        || listed(run_at(first.path().parent()?, &prefix_of(first.path()).0, first.input.monitor())?.passes.first()?);
    let agents = options.agents.clone().or_else(|| listed(pass)).or_else(beside).unwrap_or_default();
    if agents.is_empty() {
        let message = "no agent_info.csv, JSON or database of this run lists its agents; name a file that does";
        if options.mode.is_some() {
            return Err(Error::unfit(message).at(first.path()).see(&["json-input"]));
        }
        findings.push(Diagnostic::new(DiagnosticKind::NoAgents, message).at(first.path(), None).see(&["json-input"]));
    }
    Ok(Host::new(agents, pass))
}

fn check_file(file: &TableFile, host: &Host, cells: &mut Cells, options: &Options, all: &mut Vec<Diagnostic>) -> Facts {
    let (mut facts, mut findings) = (Facts::new(file), FileDiagnostics::new(file.path()));
    let mut file_cells = has_agent_cells(file).then(|| cells.file(host, file.path()));
    let result = file.read(Kinds::ALL, all, &mut |row, record| {
        match &mut file_cells {
            // A wide table gives each row as a dispatch too.
            Some(_) if record.kind() == Kind::Counters && file.format.may_hold().has(Kind::Dispatch) => {}
            Some(cells) => cells.add(row, &record, &mut findings),
            None => agent_index::check_resolved(&facts.agents, row, &record, &mut findings),
        }
        facts.add(row, record, &mut findings)
    });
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
    facts
}
