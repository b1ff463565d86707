//! What a tidy table is written through, and its CSV form.

use std::borrow::Cow;
use std::fs::File;
use std::io::{BufWriter, Write};

/// A cell. With `None` in it, it also stands for its column's type.
#[derive(Debug, Clone)]
pub enum Value<'a> {
    Integer(Option<u64>),
    Real(Option<f64>),
    Text(Option<Cow<'a, str>>),
}

/// Writes one table to one file.
pub trait Writer: Sized {
    const EXTENSION: &str;
    fn new(file: File, columns: &[(&str, Value)]) -> anyhow::Result<Self>;
    fn row<'a>(&mut self, cells: impl Iterator<Item = Value<'a>>) -> anyhow::Result<()>;
    fn finish(self) -> anyhow::Result<()>;
}

pub struct Csv(BufWriter<File>);

impl Writer for Csv {
    const EXTENSION: &str = "csv";

    fn new(file: File, columns: &[(&str, Value)]) -> anyhow::Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        writeln!(out, "{}", columns.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(","))?;
        Ok(Self(out))
    }

    fn row<'a>(&mut self, cells: impl Iterator<Item = Value<'a>>) -> anyhow::Result<()> {
        for (column, cell) in cells.enumerate() {
            self.0.write_all(if column > 0 { b"," } else { b"" })?;
            match cell {
                Value::Integer(Some(value)) => write!(self.0, "{value}")?,
                // With a point even when whole, so that a reader that guesses from the first rows takes floats.
                Value::Real(Some(value)) => write!(self.0, "{value:?}")?,
                Value::Text(Some(text)) => {
                    // A spreadsheet runs such a cell as a formula, quoted or not, unless an apostrophe leads it.
                    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
                    let text = if text.contains('"') { text.replace('"', "\"\"").into() } else { text };
                    write!(self.0, "\"{guard}{text}\"")?;
                }
                Value::Integer(None) | Value::Real(None) | Value::Text(None) => {}
            }
        }
        Ok(self.0.write_all(b"\n")?)
    }

    fn finish(mut self) -> anyhow::Result<()> {
        Ok(self.0.flush()?)
    }
}
