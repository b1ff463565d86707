//! `wavelens counters`.

mod report;
mod sheet;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::tables::{Error, Run, Selection, Tables};
use wavelens_tables::totals::each_run;

use self::report::Counters;
use self::sheet::Sheet;
use crate::commands::Outcome;
use crate::ui::text::counted;
use crate::ui::timings::warn_of;
use crate::ui::{Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only these counters; may be repeated or hold commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    counter: Vec<String>,
    /// Only kernels whose names contain this
    #[arg(long, value_name = "TEXT")]
    kernel: Option<String>,
    /// A row for each dispatch instead of each kernel
    #[arg(long)]
    per_dispatch: bool,
    /// Only the dispatch with this id; implies --per-dispatch
    #[arg(long, value_name = "ID")]
    dispatch: Option<u64>,
    /// Take all runs as passes of one, for counters collected by separate commands
    #[arg(long)]
    join: bool,
    /// How many rows to list for each run, with every counter [default: a screenful; all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print one value: ROW counts from 1, and COL is a counter's name or its number from 1
    #[arg(long, value_name = "ROW,COL", conflicts_with = "top")]
    cell: Option<Place>,
    /// With --cell, print the mean instead of the sum
    #[arg(long, requires = "cell")]
    mean: bool,
}

#[derive(Debug, Clone)]
struct Place {
    row: NonZeroUsize,
    column: String,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (row, column) = text.split_once(',').ok_or("write it as ROW,COL, such as 1,2 or 1,SQ_WAVES")?;
        Ok(Self { row: row.trim().parse().map_err(|_| "ROW is a number from 1")?, column: column.trim().into() })
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let mut selection = Selection::default();
    (selection.counters, selection.kernel) = (args.counter.clone(), args.kernel.clone());
    selection.dispatch = args.dispatch;
    if args.per_dispatch || args.dispatch.is_some() {
        show(&args, output, |run| run.dispatch_counters(&selection))
    } else {
        show(&args, output, |run| run.counters(&selection))
    }
}

fn show<S: Sheet>(
    args: &Args,
    output: &Output,
    read: impl Fn(&Run) -> Result<S, Error> + Sync,
) -> anyhow::Result<Outcome> {
    let tables = Tables::open(&args.paths)?;
    let (mut runs, findings) = each_run(&if args.join { tables.joined() } else { tables }, read)?;
    warn_of(findings.iter().chain(runs.iter().flat_map(S::findings)));
    let has = |asked: &&String| runs.iter().flat_map(S::counters).any(|name| name.eq_ignore_ascii_case(asked.trim()));
    let is_narrowed = args.kernel.is_some() || args.dispatch.is_some();
    if let Some(missing) = args.counter.iter().find(|asked| !has(asked)) {
        let scope = if is_narrowed { "the selected dispatches" } else { "these files" };
        bail!("there is no counter {missing} in {scope}; without --counter, all are listed");
    }
    if is_narrowed && runs.iter().all(|run| run.rows() == 0) {
        bail!("no dispatch with counters matches --kernel or --dispatch");
    }
    if let Some(place) = &args.cell {
        output.print(&cell(&runs, place, args.mean)?)?;
        return Ok(Outcome::Fine);
    }
    if let Some(top) = args.top.filter(|_| output.is_json()) {
        runs.iter_mut().for_each(|run| run.truncate(top));
    }
    let every_counter = args.top.is_some() || !args.counter.is_empty();
    output.print(&Counters { runs, findings, top: args.top, every_counter })?;
    Ok(Outcome::Fine)
}

#[derive(Debug, Serialize)]
struct Cell {
    run: String,
    kernel: Arc<str>,
    counter: Arc<str>,
    sum: f64,
    mean: f64,
    /// What the text form prints.
    value: f64,
}

/// Rows are numbered on through the runs.
fn cell<S: Sheet>(runs: &[S], place: &Place, wants_mean: bool) -> anyhow::Result<Cell> {
    let rows = || runs.iter().flat_map(|run| (0..run.rows()).map(move |row| (run, row)));
    let (run, row) = rows()
        .nth(place.row.get() - 1)
        .with_context(|| format!("there is no row {}: the table has {}", place.row, counted(rows().count(), "row")))?;
    let counter = match place.column.parse::<usize>() {
        Ok(number) => number.checked_sub(1).and_then(|column| run.counters().get(column)),
        Err(_) => run.counters().iter().find(|name| name.eq_ignore_ascii_case(&place.column)),
    };
    let counters = counted(run.counters().len(), "counter");
    let counter = counter.with_context(|| format!("there is no column {} among the {counters}", place.column))?;
    let [sum, mean] = run.value(row, counter).with_context(|| format!("row {} has no {counter}", place.row))?;
    let value = if wants_mean { mean } else { sum };
    Ok(Cell { run: run.name().0.into(), kernel: run.kernel(row).clone(), counter: counter.clone(), sum, mean, value })
}

impl Report for Cell {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}", self.value)
    }
}
