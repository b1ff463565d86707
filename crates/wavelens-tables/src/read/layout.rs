//! How one table's rows are to be read.

use rustc_hash::FxHashSet;

use super::shape::{Columns, Field, Shape, may_be_counter};
use super::words;
use crate::delimited::{Header, Row, Rows};
use crate::identify::Profiler;
use crate::model::{Counter, Kinds, Subject};

#[derive(Debug)]
pub(super) struct Layout {
    pub shape: Shape,
    pub columns: Columns,
    pub wanted: Kinds,
    /// In a wide table, the columns that are counters.
    pub counters: Vec<(usize, Counter)>,
    /// In a long table, how many columns come before the counter's name and value, and which are read after them.
    pub leading: usize,
    pub trailing: Vec<usize>,
    pub subject: Subject,
    /// Whether a `Guid` cell tells processes apart. In rocprofiler-compute's tables it tells passes apart.
    pub has_guids: bool,
}

impl Layout {
    pub fn new(header: &Header, shape: Shape, wanted: Kinds) -> Self {
        let columns = Columns::of(header);
        let own = [columns.at(Field::CounterName), columns.at(Field::CounterValue)];
        let leading = own[0].min(own[1]);
        let trailing = columns.present().filter(|column| *column > leading && !own.contains(column)).collect();
        let counters = if shape == Shape::WideCounters { counter_columns(header) } else { Vec::new() };
        let has_guids = columns.has(Field::Guid) && shape.profiler(header) == Profiler::V3;
        Self { shape, columns, wanted, counters, leading, trailing, subject: Subject::Kernel, has_guids }
    }

    /// Settles what the header leaves open, from the file's name in lower case and its first rows.
    pub fn learn(&mut self, file_name: &str, mut first_rows: Rows) {
        const ENOUGH: usize = 20;
        let mut numbers = FxHashSet::default();
        let mut texts = FxHashSet::default();
        for position in 0..ENOUGH {
            let Some(Ok(row)) = first_rows.next_row() else { continue };
            if position == 0 {
                self.subject = words::subject(file_name, &row.text(self.columns.at(Field::Name)));
            }
            for &(column, _) in &self.counters {
                match row.real(column) {
                    Ok(None) => false,
                    Err(_) if is_text(&row, column) => texts.insert(column),
                    _ => numbers.insert(column),
                };
            }
        }
        self.counters.retain(|(column, _)| numbers.contains(column) || !texts.contains(column));
        // In rocprofiler-compute's side files, this register accumulates the counter that names the file.
        let file_name = file_name.trim_start_matches("results_").trim_start_matches("pmc_perf_");
        if let Some(accumulated) = file_name.strip_suffix(".csv").filter(|stem| stem.starts_with("sq")) {
            for (_, counter) in self.counters.iter_mut().filter(|(_, c)| &*c.name == "SQ_ACCUM_PREV_HIRES") {
                counter.name = format!("{}_ACCUM", accumulated.trim_end_matches("_accum").to_ascii_uppercase()).into();
            }
        }
        // Merging the passes repeats those columns, with a number or none in place of what each accumulates.
        if file_name == "pmc_perf.csv" || self.counters.iter().filter(|(_, c)| is_accumulator(&c.name)).count() > 1 {
            self.counters.retain(|(_, counter)| !is_accumulator(&counter.name));
        }
    }
}

fn is_accumulator(name: &str) -> bool {
    name.starts_with("SQ_ACCUM_PREV_HIRES")
}

fn counter_columns(header: &Header) -> Vec<(usize, Counter)> {
    let is_as_written = header.names().iter().any(|name| name == "Kernel_Name" || name == "KernelName");
    let mut spellings = header.names().to_vec();
    if !is_as_written {
        spellings = spellings.iter().map(|name| words::usual_spelling(name)).collect();
    }
    let mut names = FxHashSet::default();
    // A counter that was collected in two passes has two columns; the first is taken.
    let columns = spellings.iter().enumerate().filter(|(_, name)| may_be_counter(name) && names.insert(&name[..]));
    let mut counters: Vec<_> = columns.map(|(column, name)| (column, words::counter(name))).collect();
    for (column, counter) in &mut counters {
        // Instances beside a column for the whole must not be added to it.
        if counter.instance.is_some() && names.contains(&*counter.name) {
            counter.name = spellings[*column].as_str().into();
            counter.instance = None;
        }
    }
    counters
}

/// Whether a cell holds words, and not what people and spreadsheets write for a missing number.
fn is_text(row: &Row, column: usize) -> bool {
    let text = row.text(column).to_ascii_lowercase();
    let is_placeholder = text.starts_with('#') || ["n/a", "na", "null", "none"].contains(&text.as_str());
    text.contains(char::is_alphabetic) && !is_placeholder && !is_undefined(row, column)
}

/// A derived counter that divides by zero is written as `nan` or `inf`.
pub(super) fn is_undefined(row: &Row, column: usize) -> bool {
    row.text(column).parse::<f64>().is_ok()
}
