//! A tidy table as a CSV file.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use wavelens_core::words::write_csv_text;

use super::{Cell, Heading, RowWriter};

/// Writes a header and rows, with all text quoted.
#[derive(Debug)]
pub struct CsvWriter(BufWriter<File>);

impl CsvWriter {
    /// Writes the header.
    pub fn new(file: File, headings: &[Heading]) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        writeln!(out, "{}", headings.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(","))?;
        Ok(Self(out))
    }
}

impl RowWriter for CsvWriter {
    fn row(&mut self, cells: &mut dyn Iterator<Item = Cell<'_>>) -> io::Result<()> {
        for (column, cell) in cells.enumerate() {
            if column > 0 {
                self.0.write_all(b",")?;
            }
            match cell {
                Cell::Count(Some(value)) | Cell::Address(Some(value)) => write!(self.0, "{value}")?,
                Cell::Cycles(Some(value)) => write!(self.0, "{value}")?,
                // With a point even when whole, so that a reader that guesses from the first rows takes floats.
                Cell::Real(Some(value)) => write!(self.0, "{value:?}")?,
                Cell::Text(Some(text)) => write_csv_text(&mut self.0, &text)?,
                _ => {}
            }
        }
        self.0.write_all(b"\n")
    }

    fn finish(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
