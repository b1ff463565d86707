//! Every run's records into one set of tables, the same for every generation.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::tables::{
    Agent, Allocation, Call, Dispatch, Finding, Kind, MemoryCopy, Record, Run, Sample, Tables, Total,
};
use wavelens_formats::staged::Staged;
use wavelens_tables::totals::FirstPass;

use super::columns::{self, Columns, CounterRow};
use super::writer::{Value, Writer};
use crate::ui::Report;
use crate::ui::table::Table;
use crate::ui::text::{counted, grouped};
use crate::ui::timings::warn_of;

#[derive(Debug, Serialize)]
struct Written {
    table: &'static str,
    file: String,
    rows: u64,
}

#[derive(Debug, Serialize)]
pub struct Export {
    runs: usize,
    tables: Vec<Written>,
    findings: Vec<Finding>,
}

impl Report for Export {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = Table::new([">Rows", "File"]);
        self.tables.iter().for_each(|written| table.row([grouped(written.rows), written.file.clone()]));
        write!(out, "Exported {}.\n{table}", counted(self.runs, "run"))
    }
}

/// One table being written.
struct Output<T: 'static, W> {
    columns: Columns<T>,
    writer: W,
    staged: Staged,
    written: Written,
}

impl<T, W: Writer> Output<T, W> {
    fn new(tables: &Tables, folder: &Path, table: &'static str, columns: Columns<T>) -> anyhow::Result<Self> {
        let path = folder.join(table).with_extension(W::EXTENSION);
        if let Ok(existing) = path.canonicalize() {
            if tables.runs().iter().flat_map(Run::files).any(|input| input.canonicalize().is_ok_and(|i| i == existing))
            {
                bail!("{} is one of the inputs; export to another folder", path.display());
            } else if existing.is_dir() {
                bail!("{} is a folder; export to another one", path.display());
            }
        }
        let (staged, file) = Staged::file(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let own = columns.iter().map(|(name, get)| (*name, get.value(None)));
        let writer = W::new(file, &[("run", Value::Text(None))].into_iter().chain(own).collect::<Vec<_>>())?;
        Ok(Self { columns, writer, staged, written: Written { table, file: path.display().to_string(), rows: 0 } })
    }

    fn row(&mut self, run: &Run, record: &T) -> anyhow::Result<()> {
        self.written.rows += 1;
        let own = self.columns.iter().map(|(_, get)| get.value(Some(record)));
        let cells = [Value::Text(Some(run.name().into()))].into_iter().chain(own);
        self.writer.row(cells).with_context(|| format!("cannot write {}", self.written.file))
    }

    fn close(self) -> anyhow::Result<(Staged, Written)> {
        self.writer.finish().with_context(|| format!("cannot write {}", self.written.file))?;
        Ok((self.staged, self.written))
    }
}

struct Outputs<W> {
    runs: Output<Run, W>,
    agents: Output<Agent, W>,
    dispatches: Output<Dispatch, W>,
    counters: Output<CounterRow, W>,
    copies: Output<MemoryCopy, W>,
    allocations: Output<Allocation, W>,
    calls: Output<Call, W>,
    markers: Output<Call, W>,
    samples: Output<Sample, W>,
    statistics: Output<Total, W>,
}

impl<W: Writer> Outputs<W> {
    fn new(tables: &Tables, folder: &Path) -> anyhow::Result<Self> {
        Ok(Self {
            runs: Output::new(tables, folder, "runs", columns::RUNS)?,
            agents: Output::new(tables, folder, "agents", columns::AGENTS)?,
            dispatches: Output::new(tables, folder, "dispatches", columns::DISPATCHES)?,
            counters: Output::new(tables, folder, "counters", columns::COUNTERS)?,
            copies: Output::new(tables, folder, "copies", columns::COPIES)?,
            allocations: Output::new(tables, folder, "allocations", columns::ALLOCATIONS)?,
            calls: Output::new(tables, folder, "calls", columns::CALLS)?,
            markers: Output::new(tables, folder, "markers", columns::CALLS)?,
            samples: Output::new(tables, folder, "samples", columns::SAMPLES)?,
            statistics: Output::new(tables, folder, "statistics", columns::STATISTICS)?,
        })
    }

    fn add(&mut self, run: &Run) -> anyhow::Result<Vec<Finding>> {
        self.runs.row(run, run)?;
        let (mut first_pass, mut agents) = (FirstPass::new(run), BTreeSet::new());
        run.for_each(Kind::ALL, |record| match record {
            // A file of several processes lists the agents for each.
            Record::Agent(agent) if agents.insert(agent.clone()) => self.agents.row(run, &agent),
            Record::Dispatch(dispatch) => self.dispatches.row(run, &dispatch),
            Record::Counters(mut counters) => first_pass
                .take_values(&mut counters)?
                .into_iter()
                .try_for_each(|counter| self.counters.row(run, &(counters.clone(), counter))),
            Record::Copy(copy) => self.copies.row(run, &copy),
            Record::Allocation(allocation) => self.allocations.row(run, &allocation),
            Record::Call(call) => self.calls.row(run, &call),
            Record::Marker(marker) => self.markers.row(run, &marker),
            Record::Sample(sample) => self.samples.row(run, &sample),
            Record::Total(total) => self.statistics.row(run, &total),
            _ => Ok(()),
        })
    }

    /// No table replaces an earlier one until all are whole.
    fn finish(self) -> anyhow::Result<Vec<Written>> {
        let closed = [
            self.runs.close()?,
            self.agents.close()?,
            self.dispatches.close()?,
            self.counters.close()?,
            self.copies.close()?,
            self.allocations.close()?,
            self.calls.close()?,
            self.markers.close()?,
            self.samples.close()?,
            self.statistics.close()?,
        ];
        closed.into_iter().map(|(staged, written)| Ok(staged.finish().map(|()| written)?)).collect()
    }
}

/// Writes every table, even an empty one, so that queries always find it and none is left from an earlier export.
pub fn export<W: Writer>(paths: &[PathBuf], folder: &Path) -> anyhow::Result<Export> {
    let tables = Tables::open(paths)?;
    let mut outputs = Outputs::<W>::new(&tables, folder)?;
    let mut findings = tables.findings().to_vec();
    for run in tables.runs() {
        findings.extend(outputs.add(run)?);
    }
    warn_of(&findings);
    Ok(Export { runs: tables.runs().len(), tables: outputs.finish()?, findings })
}
