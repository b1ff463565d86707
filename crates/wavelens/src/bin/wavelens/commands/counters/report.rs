//! The counters of all runs, and their text form.

use std::io::{self, Write};
use std::sync::Arc;

use serde::Serialize;
use wavelens::tables::{Finding, short_name};

use super::sheet::Sheet;
use crate::ui::Report;
use crate::ui::table::Table;
use crate::ui::text::{counted, grouped, safe};
use crate::ui::timings::{NAME_WIDTH, write_rest};

/// Counters that do not fit in this many characters go on in another table below.
const WIDTH: usize = 120;
/// About how many lines the text takes, unless more is asked for.
const LINES: usize = 60;

#[derive(Debug, Serialize)]
pub struct Counters<S> {
    pub runs: Vec<S>,
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub top: Option<usize>,
    #[serde(skip)]
    pub every_counter: bool,
}

impl<S: Sheet> Report for Counters<S> {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let runs: Vec<&S> = self.runs.iter().filter(|run| run.rows() > 0).collect();
        if runs.is_empty() {
            return writeln!(out, "No counters were recorded. rocprofv3 records them with --pmc.");
        }
        let (lines, mut rows_before) = ((LINES / runs.len()).max(4), 0);
        for run in runs {
            let (name, passes) = run.name();
            let (counters, rows) = (counted(run.counters().len(), "counter"), counted(run.rows(), S::LEADING.1));
            let joined = if passes > 1 { format!(", {passes} passes joined") } else { String::new() };
            writeln!(out, "{}{}: {counters} of {rows}{joined}", if rows_before > 0 { "\n" } else { "" }, safe(name))?;
            self.write_run(out, run, rows_before, lines)?;
            rows_before += run.rows();
        }
        Ok(())
    }
}

impl<S: Sheet> Counters<S> {
    /// A run's table, in bands of as many counters as fit across.
    fn write_run(&self, out: &mut dyn Write, run: &S, rows_before: usize, budget: usize) -> io::Result<()> {
        let likely_bands = run.counters().len().div_ceil(4).max(1);
        let rows = self.top.unwrap_or((budget / likely_bands / 2).clamp(3, 20)).min(run.rows());
        let lines = lines(run, rows, rows_before);
        let column = |counter: &Arc<str>| -> Column {
            let cell = |line: &Line| run.value(line.row, counter).map_or("-".into(), |both| figure(both[line.figure]));
            std::iter::once(format!(">{counter}")).chain(lines.iter().map(cell)).collect()
        };
        let leading = |(at, heading): (usize, &&str)| -> Column {
            std::iter::once(heading.to_string()).chain(lines.iter().map(|line| line.leading[at].clone())).collect()
        };
        let leading: Vec<Column> = [">#", "Kernel"].iter().chain(S::LEADING.0).enumerate().map(leading).collect();
        let mut columns = run.counters().iter().map(column).peekable();
        let mut written = 0;
        while let Some(first) = columns.next_if(|_| self.every_counter || written < budget) {
            let mut band: Vec<Column> = leading.iter().cloned().chain([first]).collect();
            while let Some(next) = columns.next_if(|next| band.iter().chain([next]).map(width).sum::<usize>() <= WIDTH)
            {
                band.push(next);
            }
            let mut table = Table::new(band.iter().map(|column| &column[0]));
            (1..=lines.len()).for_each(|line| table.row(band.iter().map(|column| &column[line])));
            write!(out, "{}{table}", if written > 0 { "\n" } else { "" })?;
            written += lines.len() + 2;
        }
        write_rest(out, run.rows() - rows)?;
        if columns.len() > 0 {
            let rest = counted(columns.len(), "more counter");
            writeln!(out, "  and {rest}; --counter NAME picks some, and --top N lists them all")?;
        }
        Ok(())
    }
}

/// A heading and the cells below it.
type Column = Vec<String>;

fn width(column: &Column) -> usize {
    column.iter().map(|cell| cell.trim_start_matches('>').chars().count() + 2).max().unwrap_or(0)
}

/// A line of text: one of a row's two figures.
struct Line {
    row: usize,
    /// 0 for the sum and 1 for the mean.
    figure: usize,
    leading: Vec<String>,
}

fn lines(run: &impl Sheet, rows: usize, rows_before: usize) -> Vec<Line> {
    let name_width = if run.counters().len() > 3 { NAME_WIDTH * 2 / 3 } else { NAME_WIDTH };
    let mut lines = Vec::new();
    for row in 0..rows {
        let mut label = [(rows_before + row + 1).to_string(), short_name(run.kernel(row), name_width)];
        for (figure, cells) in run.lines(row).into_iter().enumerate() {
            lines.push(Line { row, figure, leading: [std::mem::take(&mut label), cells].concat() });
        }
    }
    lines
}

/// A value with its thousands grouped, and decimals only as far as they tell.
fn figure(value: f64) -> String {
    match value.abs() {
        size if size >= 1e20 || (size < 1e-3 && size > 0.0) || !size.is_finite() => format!("{value:.3e}"),
        size if size >= 1000.0 || value.fract() == 0.0 => grouped(format_args!("{value:.0}")),
        size if size >= 1.0 => format!("{value:.2}"),
        _ => format!("{value:.4}"),
    }
}
