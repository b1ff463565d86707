//! The text of the counters.

use wavelens_core::words::{counted, grouped, significant};
use wavelens_render::text::kernel_label;
use wavelens_render::{Document, Table, quote};

use super::{Counters, Figures, Sheet, adds_up};
use crate::Outcome;
use crate::tables::CounterUnit;
use crate::text::timings::NAME_WIDTH;
use crate::text::{View, outliers, rest_line};

/// Counters that do not fit in this many characters go on in another table below.
const WIDTH: usize = 120;
/// About how many lines the text takes, unless more is asked for.
const LINES: usize = 60;

impl Outcome for Counters {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let sheets: Vec<&Sheet> = self.runs.iter().filter(|sheet| sheet.rows() > 0).collect();
        if sheets.is_empty() {
            document.line("No counters were recorded. rocprofv3 records them with --pmc.");
            return;
        }
        let line_budget = (LINES / sheets.len()).max(4);
        let shows_every_counter = self.are_chosen || view.top.is_some() || view.full;
        let mut rows_before = 0;
        for sheet in sheets {
            let likely_bands = sheet.counters().len().div_ceil(4).max(1);
            let rows = view.top_or((line_budget / likely_bands / 3).clamp(3, 20)).min(sheet.rows());
            let lines = lines(sheet, rows, rows_before);
            document.paragraph().line(headline(sheet));
            let hidden =
                lay_out_bands(document, sheet, &lines, if shows_every_counter { usize::MAX } else { line_budget });
            document.lines(rest_line(sheet.rows() - rows, "--top N"));
            if hidden > 0 {
                let rest = counted(hidden, "more counter");
                document.line(format!("  and {rest}; --counter NAME picks some, and --top N lists them all"));
            }
            note_outliers(document, sheet, rows);
            rows_before += sheet.rows();
        }
    }
}

fn headline(sheet: &Sheet) -> String {
    let noun = if matches!(sheet, Sheet::ByKernel(_)) { "kernel" } else { "dispatch" };
    let passes = match sheet {
        Sheet::ByKernel(run) => run.passes,
        Sheet::ByDispatch(run) => run.passes,
    };
    let counters = counted(sheet.counters().len(), "counter");
    let joined = if passes > 1 { format!(", {passes} passes joined") } else { String::new() };
    format!("{}: {counters} of {}{joined}", quote(sheet.run()), counted(sheet.rows(), noun))
}

fn note_outliers(document: &mut Document, sheet: &Sheet, rows: usize) {
    let Sheet::ByKernel(run) = sheet else { return };
    let mut cases = Vec::new();
    for kernel in &run.kernels[..rows] {
        for (counter, total) in &kernel.values {
            if let Some(outliers) = total.outliers {
                let subject = format!("{} of {}", quote(counter), quote(&kernel_label(Some(&kernel.name), NAME_WIDTH)));
                cases.push(outliers::Case { subject, calls: total.dispatches, outliers });
            }
        }
    }
    outliers::lay_out(document, &cases);
}

/// A line of text: one of a row's figures.
struct Line {
    row: usize,
    figure: fn(Figures) -> Option<f64>,
    /// The cells before the counters.
    leading: [String; 4],
}

fn lines(sheet: &Sheet, rows: usize, rows_before: usize) -> Vec<Line> {
    let name_width = if sheet.counters().len() > 3 { NAME_WIDTH * 2 / 3 } else { NAME_WIDTH };
    let first_figure = if sheet.counters().iter().any(|counter| adds_up(counter)) { "sum" } else { "mean" };
    let mut lines = Vec::new();
    for row in 0..rows {
        let number = (rows_before + row + 1).to_string();
        let kernel = kernel_label(sheet.kernel(row).map(|name| &**name), name_width);
        let [third, fourth] = match sheet {
            Sheet::ByKernel(run) if run.kernels[row].dispatches == 1 => ["1".to_owned(), String::new()],
            Sheet::ByKernel(run) => [grouped(run.kernels[row].dispatches), first_figure.to_owned()],
            Sheet::ByDispatch(run) => {
                let dispatch = &run.dispatches[row];
                let cells = [dispatch.id.map(|id| id.to_string()), dispatch.agent.map(|agent| agent.to_string())];
                cells.map(Option::unwrap_or_default)
            }
        };
        if fourth == "sum" {
            lines.push(Line { row, figure: sum, leading: [number, kernel, third, fourth] });
            lines.push(Line { row, figure: mean, leading: ["", "", "", "mean"].map(str::to_owned) });
        } else {
            let has_several_calls = fourth == "mean";
            lines.push(Line { row, figure: mean, leading: [number, kernel, third, fourth] });
            if !has_several_calls {
                continue;
            }
        }
        lines.push(Line { row, figure: median, leading: ["", "", "", "median"].map(str::to_owned) });
    }
    lines
}

fn sum(figures: Figures) -> Option<f64> {
    figures.sum
}

fn mean(figures: Figures) -> Option<f64> {
    Some(figures.mean)
}

fn median(figures: Figures) -> Option<f64> {
    Some(figures.median)
}

struct Column {
    heading: String,
    cells: Vec<String>,
}

impl Column {
    fn of_counter(sheet: &Sheet, counter: &str, lines: &[Line]) -> Self {
        let cells = lines.iter().map(|line| match sheet.figures(line.row, counter) {
            Some(figures) => (line.figure)(figures).map_or(String::new(), spell),
            None => "-".to_owned(),
        });
        let unit = CounterUnit::of(counter).map_or(String::new(), |unit| format!(" ({})", unit.symbol()));
        Self { heading: format!(">{counter}{unit}"), cells: cells.collect() }
    }

    fn width(&self) -> usize {
        let widest = self.cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        2 + widest.max(self.heading.trim_start_matches('>').chars().count())
    }
}

/// Tables of as many counters as fit across, until they have taken `line_budget`. Returns how many counters are left.
fn lay_out_bands(document: &mut Document, sheet: &Sheet, lines: &[Line], line_budget: usize) -> usize {
    let headings = match sheet {
        Sheet::ByKernel(_) => [">#", "Kernel", ">Calls", ""],
        Sheet::ByDispatch(_) => [">#", "Kernel", ">Id", "GPU"],
    };
    let mut leading_width = 0;
    for (at, heading) in headings.into_iter().enumerate() {
        let cells = lines.iter().map(|line| line.leading[at].clone()).collect();
        leading_width += Column { heading: heading.to_owned(), cells }.width();
    }
    let mut columns = sheet.counters().iter().map(|counter| Column::of_counter(sheet, counter, lines)).peekable();
    let mut lines_taken = 0;
    while let Some(first) = columns.next_if(|_| lines_taken < line_budget) {
        let mut width = leading_width + first.width();
        let mut band = vec![first];
        while let Some(next) = columns.next_if(|next| width + next.width() <= WIDTH) {
            width += next.width();
            band.push(next);
        }
        let mut table = Table::new(headings.into_iter().chain(band.iter().map(|column| column.heading.as_str())));
        for (at, line) in lines.iter().enumerate() {
            let [number, kernel, third, fourth] = line.leading.clone();
            let figures = band.iter().map(|column| column.cells[at].clone());
            table.row([number, quote(&kernel), third, fourth].into_iter().chain(figures));
        }
        if lines_taken > 0 {
            document.paragraph();
        }
        document.table(table);
        lines_taken += lines.len() + 2;
    }
    columns.len()
}

/// A whole number as it is, and any other to four figures.
fn spell(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e20 { grouped(format_args!("{value:.0}")) } else { significant(value, 4) }
}
