//! Any CSV file as rows of text.

use std::io;
use std::path::Path;

use wavelens_core::{Error, Input};

use crate::delimited::{Header, Reader, Row, RowBuilder};
use crate::halt::Halt;
use crate::read::{FREE_TEXT, Shape};

/// The most memory that a file's cells may take.
const MEMORY_LIMIT: usize = 512 << 20;
/// What a row or a cell takes beyond its text.
const OVERHEAD: usize = 64;

/// A whole table.
#[derive(Debug, Clone)]
pub struct Grid {
    /// The columns.
    pub header: Header,
    /// Each has a cell for every column.
    pub rows: Vec<Vec<String>>,
    /// The line of each row.
    lines: Vec<u64>,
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
        let mut grid = Self { header: reader.header().clone(), rows: Vec::new(), lines: Vec::new() };
        let columns = grid.header.names().len();
        let mut bytes = 0;
        reader.for_each_row(|row| {
            let row = row?;
            let cells: Vec<String> = (0..columns).map(|column| row.text(column).into()).collect();
            bytes += OVERHEAD + cells.iter().map(|cell| cell.len() + OVERHEAD).sum::<usize>();
            if bytes > MEMORY_LIMIT {
                return Err(Halt::past_limit("a table held in memory", format!("{} MiB", MEMORY_LIMIT >> 20)));
            }
            grid.rows.push(cells);
            grid.lines.push(row.line());
            Ok(())
        })?;
        Ok(grid)
    }

    /// Reads a cell, given as a row and the column in it. Both count from 0.
    pub fn with_cell<T>(&self, row: usize, column: usize, read: impl FnOnce(Row, usize) -> T) -> T {
        let mut builder = RowBuilder::default();
        for cell in &self.rows[row][..=column] {
            builder.push(cell.as_bytes());
        }
        read(builder.row(&self.header, self.lines[row]), column)
    }
}

/// The header is a rocprof table's, or else the first line with several names, or else the first that is not blank.
fn reader(input: &Input) -> io::Result<Option<Reader<Box<dyn io::Read + Send>>>> {
    let tests: [fn(&Header) -> bool; 3] =
        [|header| Shape::of(header).is_some(), |header| named_columns(header) > 1, |header| named_columns(header) > 0];
    for is_header in tests {
        if let Some(reader) = Reader::open(input.open_unpacked()?, FREE_TEXT, is_header)? {
            return Ok(Some(reader));
        }
    }
    Ok(None)
}

fn named_columns(header: &Header) -> usize {
    header.names().iter().filter(|name| !name.is_empty()).count()
}
