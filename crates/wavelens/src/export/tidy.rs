//! Every run's records and every dispatch's waves into one set of tables, the same for every generation.

use std::collections::BTreeSet;
use std::io;

use serde::Serialize;
use wavelens_core::Matcher;
use wavelens_core::words::{counted, grouped};
use wavelens_render::tidy::RowWriter;
use wavelens_render::{Document, Table, quote};
use wavelens_tables::totals::FirstPass;

use super::ExportRequest;
use super::table_file::{ExportedTable, TableFile, TablePlan};
use crate::columns::records;
use crate::columns::schema::{Columns, cells, headings};
use crate::columns::traces::{self, TraceTables};
use crate::destination::Guard;
use crate::reading::Reading;
use crate::tables::{Kind, Record, Run, Tables, selected};
use crate::{Diagnostic, Error, ErrorKind, metrics};

/// A folder of tidy tables.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TidyExport {
    /// How many runs of tables are in it.
    pub runs: usize,
    /// How many traced dispatches are in it.
    pub traced_dispatches: usize,
    /// Its files.
    pub tables: Vec<ExportedTable>,
    /// What was wrong with the files and rows of tables.
    pub findings: Vec<Diagnostic>,
    /// Why some traced dispatches gave nothing.
    pub errors: Vec<Error>,
}

impl TidyExport {
    pub(super) fn lay_out(&self, document: &mut Document) {
        let mut table = Table::new([">Rows", "File"]);
        for exported in &self.tables {
            table.row([grouped(exported.rows), quote(&exported.file)]);
        }
        let parts = [(self.runs, "run"), (self.traced_dispatches, "traced dispatch")];
        let parts: Vec<String> =
            parts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
        document.line(format!("Exported {}.", parts.join(" and "))).table(table);
    }
}

fn record_plans(request: &ExportRequest) -> Vec<TablePlan> {
    const OWNER: &str = "run";
    vec![
        TablePlan::new("runs", headings(OWNER, records::RUNS), request),
        TablePlan::new("agents", headings(OWNER, records::AGENTS), request),
        TablePlan::new("dispatches", headings(OWNER, records::DISPATCHES), request),
        TablePlan::new("counters", headings(OWNER, records::COUNTERS), request),
        TablePlan::new("copies", headings(OWNER, records::COPIES), request),
        TablePlan::new("allocations", headings(OWNER, records::ALLOCATIONS), request),
        TablePlan::new("calls", headings(OWNER, records::CALLS), request),
        TablePlan::new("markers", headings(OWNER, records::CALLS), request),
        TablePlan::new("samples", headings(OWNER, records::SAMPLES), request),
        TablePlan::new("statistics", headings(OWNER, records::STATISTICS), request),
        TablePlan::new("metrics", metrics::rows::headings(), request),
    ]
}

fn trace_plans(request: &ExportRequest) -> Vec<TablePlan> {
    vec![
        TablePlan::new("stats", traces::stats_headings(), request),
        TablePlan::new("waves", traces::wave_headings(), request),
        TablePlan::new("instructions", traces::instruction_headings(), request),
    ]
}

/// Writes every table of the kinds that the capture has, even an empty one, so that queries always find it. Those of
/// the other kind are emptied if an earlier export left them, and else not written.
pub(super) fn export(reading: &mut Reading<'_>, request: &ExportRequest) -> Result<TidyExport, Error> {
    let capture = reading.capture;
    let mut of_records = record_plans(request);
    let mut of_traces = trace_plans(request);
    of_records.retain(|plan| capture.has_tables() || plan.is_at(&plan.path));
    of_traces.retain(|plan| capture.has_traces() || plan.is_at(&plan.path));
    let guard = Guard::of([capture], request.force);
    for plan in of_records.iter().chain(&of_traces) {
        guard.file(&plan.path, "this table of an export", |path| plan.is_at(path))?;
    }
    let plans = of_records.iter().chain(&of_traces);
    let mut files = plans.map(|plan| plan.start(reading.monitor())).collect::<Result<Vec<TableFile>, Error>>()?;
    let (record_files, trace_files) = files.split_at_mut(of_records.len());

    let findings = reading
        .stream_runs(capture.tables(), |run, matcher| write_run(capture.tables(), run, matcher, record_files))?;
    let dispatches = reading.dispatches();
    let results_before = reading.results();
    if let [stats, waves, instructions] = trace_files {
        let instructions: Option<&mut dyn RowWriter> = if request.instructions { Some(instructions) } else { None };
        TraceTables { stats: Some(stats), waves: Some(waves), instructions }.fill(reading, &dispatches)?;
    }
    reading.check()?;

    // No table replaces an earlier one until all are whole.
    for file in &mut files {
        file.finish().map_err(unwritable)?;
    }
    let mut tables = Vec::new();
    for file in files {
        file.staged.finish()?;
        tables.push(file.table);
    }
    let traced_dispatches = reading.results() - results_before;
    Ok(TidyExport {
        runs: capture.tables().runs().len(),
        traced_dispatches,
        tables,
        findings,
        errors: reading.errors.clone(),
    })
}

fn unwritable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Unwritable, cause)
}

fn write_row<T>(file: &mut TableFile, run: &Run, columns: Columns<T>, record: &T) -> Result<(), Error> {
    file.row(&mut cells(run.name(), columns, record)).map_err(unwritable)
}

/// `files` are those of [`record_plans`].
fn write_run(tables: &Tables, run: &Run, matcher: &Matcher, files: &mut [TableFile]) -> Result<Vec<Diagnostic>, Error> {
    let Some((of_metrics, of_records)) = files.split_last_mut() else { return Ok(Vec::new()) };
    let mut findings = write_records(run, matcher, of_records)?;
    for finding in metrics::rows::write_run(of_metrics, tables, run, matcher)? {
        // The counters are read twice, and say the same each time.
        if !findings.contains(&finding) {
            findings.push(finding);
        }
    }
    Ok(findings)
}

fn write_records(run: &Run, matcher: &Matcher, files: &mut [TableFile]) -> Result<Vec<Diagnostic>, Error> {
    let [runs, agents, dispatches, counters, copies, allocations, calls, markers, samples, statistics] = files else {
        return Ok(Vec::new());
    };
    write_row(runs, run, records::RUNS, run)?;
    let mut first_pass = FirstPass::new(run);
    let mut known_agents = BTreeSet::new();
    selected::for_each(run, matcher, Kind::ALL, |record| match record {
        // A file of several processes lists the agents for each.
        Record::Agent(agent) if known_agents.insert(agent.clone()) => write_row(agents, run, records::AGENTS, &agent),
        Record::Dispatch(dispatch) => write_row(dispatches, run, records::DISPATCHES, &dispatch),
        Record::Counters(mut of_dispatch) => {
            for counter in first_pass.take_values(&mut of_dispatch)? {
                write_row(counters, run, records::COUNTERS, &(of_dispatch.clone(), counter))?;
            }
            Ok(())
        }
        Record::Copy(copy) => write_row(copies, run, records::COPIES, &copy),
        Record::Allocation(allocation) => write_row(allocations, run, records::ALLOCATIONS, &allocation),
        Record::Call(call) => write_row(calls, run, records::CALLS, &call),
        Record::Marker(marker) => write_row(markers, run, records::CALLS, &marker),
        Record::Sample(sample) => write_row(samples, run, records::SAMPLES, &sample),
        Record::Total(total) => write_row(statistics, run, records::STATISTICS, &total),
        _ => Ok(()),
    })
}
