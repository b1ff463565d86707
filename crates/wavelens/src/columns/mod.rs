//! A capture as tables of columns, for data frames.
//!
//! The columns of every tidy table are described here, whether it is held in memory or exported.

pub(crate) mod records;
pub(crate) mod schema;
mod totals;
pub(crate) mod traces;

use std::io;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use wavelens_render::tidy::{Cell, Heading, RowWriter};

use self::traces::TraceTables;
use crate::counters::{CountersRequest, Sheet};
use crate::kernels::KernelsRequest;
use crate::tables::Grouping;
use crate::{Answer, Error, ErrorKind, Selected};

/// A table that [`Selected::columns`] can give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableKind {
    /// A row for each instruction of the code that ran, with its counts.
    Stats,
    /// A row for each traced wave.
    Waves,
    /// A row for each instruction that a traced wave executed.
    Instructions,
    /// A row for each kernel of each run of tables, with its calls and time.
    Kernels,
    /// The same for each operator or range that launched the kernel.
    KernelsBy(Grouping),
    /// A row for each counter of each dispatch of the tables, with passes joined and instances added.
    Counters,
}

/// Named columns of one length.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ColumnTable {
    /// In order.
    pub columns: Vec<(&'static str, Column)>,
}

/// The cells of a column.
#[derive(Debug, Clone, PartialEq)]
pub enum Column {
    /// Whole numbers, all of which are known.
    Integers(Vec<i64>),
    /// Addresses, or the ids of code objects.
    Addresses(Vec<u64>),
    /// Real numbers, or whole numbers of which some are not known. Those are NaN.
    Reals(Vec<f64>),
    /// Text, each distinct one held once.
    Texts(TextColumn),
}

/// A column of text.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TextColumn {
    distinct: IndexSet<String, FxBuildHasher>,
    positions: Vec<u32>,
}

impl TextColumn {
    /// Each text once, in the order in which they first come.
    pub fn distinct(&self) -> impl ExactSizeIterator<Item = &str> {
        self.distinct.iter().map(String::as_str)
    }

    /// For each row, the position of its text among [`Self::distinct`].
    pub fn positions(&self) -> &[u32] {
        &self.positions
    }

    fn push(&mut self, text: &str) {
        let position = match self.positions.last() {
            Some(last) if self.distinct[*last as usize] == text => *last as usize,
            _ => self.distinct.get_index_of(text).unwrap_or_else(|| self.distinct.insert_full(text.to_owned()).0),
        };
        self.positions.push(position as u32);
    }
}

impl Column {
    fn new(cell: &Cell<'_>) -> Self {
        match cell {
            Cell::Count(_) | Cell::Cycles(_) => Self::Integers(Vec::new()),
            Cell::Address(_) => Self::Addresses(Vec::new()),
            Cell::Real(_) => Self::Reals(Vec::new()),
            Cell::Text(_) => Self::Texts(TextColumn::default()),
        }
    }

    fn push(&mut self, cell: Cell<'_>) {
        match (self, cell) {
            (Self::Texts(texts), Cell::Text(text)) => texts.push(text.as_deref().unwrap_or_default()),
            (Self::Addresses(addresses), Cell::Address(address)) => addresses.push(address.unwrap_or_default()),
            (Self::Reals(reals), Cell::Real(real)) => reals.push(real.unwrap_or(f64::NAN)),
            (column, Cell::Count(count)) => column.push_integer(count.and_then(|count| count.try_into().ok())),
            (column, Cell::Cycles(cycles)) => column.push_integer(cycles),
            _ => {}
        }
    }

    fn push_integer(&mut self, integer: Option<i64>) {
        match (&mut *self, integer) {
            (Self::Integers(integers), Some(integer)) => integers.push(integer),
            (Self::Integers(integers), None) => {
                *self = Self::Reals(integers.iter().map(|integer| *integer as f64).chain([f64::NAN]).collect());
            }
            (Self::Reals(reals), _) => reals.push(integer.map_or(f64::NAN, |integer| integer as f64)),
            _ => {}
        }
    }
}

impl ColumnTable {
    fn new(headings: Vec<Heading>) -> Self {
        Self { columns: headings.iter().map(|(name, cell)| (*name, Column::new(cell))).collect() }
    }
}

impl RowWriter for ColumnTable {
    fn row(&mut self, cells: &mut dyn Iterator<Item = Cell<'_>>) -> io::Result<()> {
        for ((_, column), cell) in self.columns.iter_mut().zip(cells) {
            column.push(cell);
        }
        Ok(())
    }

    fn finish(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Selected<'_> {
    /// One table, whole and in memory. [`Selected::export`] streams instead.
    pub fn columns(&self, kind: TableKind) -> Result<Answer<ColumnTable>, Error> {
        let mut table = ColumnTable::new(match kind {
            TableKind::Stats => traces::stats_headings(),
            TableKind::Waves => traces::wave_headings(),
            TableKind::Instructions => traces::instruction_headings(),
            TableKind::Kernels => totals::kernel_headings(),
            TableKind::KernelsBy(by) => totals::group_headings(by),
            TableKind::Counters => totals::counter_headings(),
        });
        let mut wanted = TraceTables::default();
        match kind {
            TableKind::Stats => wanted.stats = Some(&mut table),
            TableKind::Waves => wanted.waves = Some(&mut table),
            TableKind::Instructions => wanted.instructions = Some(&mut table),
            TableKind::Kernels => return self.kernel_columns(table, None),
            TableKind::KernelsBy(by) => return self.kernel_columns(table, Some(by)),
            TableKind::Counters => return self.counter_columns(table),
        }
        let mut reading = self.reading().of_whole_traces();
        let dispatches = reading.only_dispatches()?;
        wanted.fill(&mut reading, &dispatches)?;
        reading.finish(table)
    }

    fn kernel_columns(&self, mut table: ColumnTable, by: Option<Grouping>) -> Result<Answer<ColumnTable>, Error> {
        let answer = self.kernels(&KernelsRequest { by, ..KernelsRequest::default() })?;
        for run in &answer.value.runs {
            let write = if by.is_some() { totals::write_groups } else { totals::write_kernels };
            write(&mut table, run).map_err(|cause| Error::new(ErrorKind::Unwritable, cause))?;
        }
        Ok(Answer::new(table, answer.diagnostics))
    }

    fn counter_columns(&self, mut table: ColumnTable) -> Result<Answer<ColumnTable>, Error> {
        let answer = self.counters(&CountersRequest { per_dispatch: true, ..CountersRequest::default() })?;
        for sheet in &answer.value.runs {
            if let Sheet::ByDispatch(run) = sheet {
                totals::write_counters(&mut table, run).map_err(|cause| Error::new(ErrorKind::Unwritable, cause))?;
            }
        }
        Ok(Answer::new(table, answer.diagnostics))
    }
}
