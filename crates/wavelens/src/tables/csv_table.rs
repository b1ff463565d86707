//! One CSV file, cell by cell.

use std::path::{Path, PathBuf};

use wavelens_tables::delimited::{self, Damage};
use wavelens_tables::grid::Grid;

use crate::Error;

/// A column: a number counted from 1, or a name in any letter case.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column<'a> {
    /// Counted from 1.
    Number(usize),
    /// As in the header.
    Name(&'a str),
}

impl From<usize> for Column<'_> {
    fn from(number: usize) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<&'a str> for Column<'a> {
    fn from(name: &'a str) -> Self {
        Self::Name(name)
    }
}

/// A CSV file held in memory. Rows and columns count from 1, and row 1 is the first below the header.
///
/// ```
/// use wavelens::tables::CsvTable;
///
/// let table = CsvTable::parse(b"Index,KernelName,Note,SQ_WAVES\n0,\"add(int*, int)\",,64")?;
/// assert_eq!(table.cell(1, 2), Some("add(int*, int)"));
/// assert_eq!(table.cell(1, "Note"), Some(""));
/// assert_eq!(table.integer(1, "SQ_WAVES")?, Some(64));
/// assert_eq!(table.cell(2, 1), None);
/// # Ok::<(), wavelens::tables::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct CsvTable {
    path: PathBuf,
    grid: Grid,
}

impl CsvTable {
    /// Reads a file, which may be gzipped. A row that cannot be put into the header's columns is an error.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self { grid: Grid::open(path.as_ref())?, path: path.as_ref().to_owned() })
    }

    /// Like [`CsvTable::open`], for the bytes of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self { grid: Grid::parse(bytes)?, path: "(buffer)".into() })
    }

    /// The columns' names.
    pub fn header(&self) -> &[String] {
        self.grid.header.names()
    }

    /// All rows below the header, each with a cell for every column.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.grid.rows
    }

    /// A cell's text, or `None` if there is no such row or column.
    pub fn cell<'a>(&self, row: usize, column: impl Into<Column<'a>>) -> Option<&str> {
        let (row, column) = self.place(row, column.into())?;
        Some(&self.grid.rows[row][column])
    }

    /// A cell as an exact whole number. `None` if it is empty or out of range; an error if it is anything else.
    pub fn integer<'a>(&self, row: usize, column: impl Into<Column<'a>>) -> Result<Option<u64>, Error> {
        self.read(row, column.into(), |row, column| row.integer(column))
    }

    /// A cell as a finite number. `None` if it is empty or out of range; an error if it is anything else.
    pub fn number<'a>(&self, row: usize, column: impl Into<Column<'a>>) -> Result<Option<f64>, Error> {
        self.read(row, column.into(), |row, column| row.real(column))
    }

    fn read<T>(
        &self,
        row: usize,
        column: Column,
        read: impl FnOnce(delimited::Row, usize) -> Result<Option<T>, Damage>,
    ) -> Result<Option<T>, Error> {
        let Some((row, column)) = self.place(row, column) else { return Ok(None) };
        self.grid.with_cell(row, column, read).map_err(|damage| Error::unreadable(&self.path, damage))
    }

    /// The row and column counted from 0, if they exist.
    fn place(&self, row: usize, column: Column) -> Option<(usize, usize)> {
        let column = match column {
            Column::Number(number) => number.checked_sub(1).filter(|&column| column < self.header().len())?,
            Column::Name(name) => self.header().iter().position(|own| own == name).or(self.grid.header.find(name))?,
        };
        let row = row.checked_sub(1).filter(|&row| row < self.rows().len())?;
        Some((row, column))
    }
}

/// Splits one line at `delimiter`. Quoted delimiters and empty cells keep their columns.
///
/// ```
/// assert_eq!(wavelens::tables::split_line("a;\"b;c\";;d\n", b';'), ["a", "b;c", "", "d"]);
/// ```
pub fn split_line(line: &str, delimiter: u8) -> Vec<String> {
    delimited::split_line(line.trim_end_matches(['\r', '\n']).as_bytes(), delimiter)
}
