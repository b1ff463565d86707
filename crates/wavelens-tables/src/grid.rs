//! Any CSV file as rows of text.

use std::io;
use std::path::Path;

use wavelens_core::{Error, Input};

use crate::delimited::{Header, Reader, Row, RowBuilder};
use crate::halt::Halt;
use crate::read::{FREE_TEXT, Shape};

/// The most memory that a file's cells may take.
const MEMORY_LIMIT: usize = 512 << 20;

/// A whole table.
#[derive(Debug, Clone)]
pub struct Grid {
    /// The columns.
    pub header: Header,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<String>>,
    /// For each row, its line and the decimal mark of the rows around it.
    places: Vec<(u64, Option<char>)>,
}

impl Grid {
    /// Reads a file.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::read(&Input::file(path))
    }

    /// Reads the bytes of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::read(&Input::memory("(buffer)", bytes))
    }

    fn read(input: &Input) -> Result<Self, Error> {
        Self::fill(input).map_err(|halt| Error::unreadable(input.path(), halt.message()))
    }

    fn fill(input: &Input) -> Result<Self, Halt> {
        let reader = reader(input)?.ok_or_else(|| Halt::Failed("there is no header".into()))?;
        let mut grid = Self { header: reader.header().clone(), rows: Vec::new(), places: Vec::new() };
        let (columns, mut bytes) = (grid.header.names().len(), 0);
        reader.for_each_row(|row| {
            const OVERHEAD: usize = 64;
            let row = row?;
            let cells: Vec<String> = (0..columns).map(|column| row.text(column).into()).collect();
            bytes += OVERHEAD + cells.iter().map(|cell| cell.len() + OVERHEAD).sum::<usize>();
            if bytes > MEMORY_LIMIT {
                return Err(Halt::past_limit("a table held in memory", format!("{} MiB", MEMORY_LIMIT >> 20)));
            }
            grid.rows.push(cells);
            grid.places.push((row.line(), row.decimal_mark()));
            Ok(())
        })?;
        Ok(grid)
    }

    /// Reads a cell, given as a row and the column in it. Both count from 0.
    pub fn with_cell<T>(&self, row: usize, column: usize, read: impl FnOnce(Row, usize) -> T) -> T {
        let mut builder = RowBuilder::default();
        self.rows[row][..=column].iter().for_each(|cell| builder.push(cell.as_bytes()));
        let (line, decimal_mark) = self.places[row];
        read(builder.row(&self.header, line, decimal_mark), column)
    }
}

/// The header is a rocprof table's, or else the first line with several names, or else the first that is not blank.
fn reader(input: &Input) -> io::Result<Option<Reader<Box<dyn io::Read + Send>>>> {
    fn names(header: &Header) -> usize {
        header.names().iter().filter(|name| !name.is_empty()).count()
    }
    let tests: [fn(&Header) -> bool; 3] =
        [|header| Shape::of(header).is_some(), |header| names(header) > 1, |header| names(header) > 0];
    tests
        .iter()
        .find_map(|test| input.open_unpacked().and_then(|bytes| Reader::open(bytes, FREE_TEXT, test)).transpose())
        .transpose()
}
