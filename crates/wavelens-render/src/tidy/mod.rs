//! Tables of typed cells, written a row at a time.

mod csv;
#[cfg(feature = "parquet")]
mod parquet;

use std::borrow::Cow;
use std::io;

pub use self::csv::CsvWriter;
#[cfg(feature = "parquet")]
pub use self::parquet::{ParquetWriter, parquet_columns};

/// A cell. With `None` in it, it also stands for its column's type.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell<'a> {
    /// A count, an id or a time in nanoseconds.
    Count(Option<u64>),
    /// Shader cycles, or a sum of them, which can be negative.
    Cycles(Option<i64>),
    /// An address, or the id of a code object.
    Address(Option<u64>),
    /// A real number.
    Real(Option<f64>),
    /// Text.
    Text(Option<Cow<'a, str>>),
}

/// A column's name, and an empty cell of its type.
pub type Heading = (&'static str, Cell<'static>);

/// Takes the rows of one table.
pub trait RowWriter: Send {
    /// Adds a row, which has a cell of the right type for each column.
    fn row(&mut self, cells: &mut dyn Iterator<Item = Cell<'_>>) -> io::Result<()>;

    /// Writes what is still held. No row may follow.
    fn finish(&mut self) -> io::Result<()>;
}
