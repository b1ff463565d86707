//! A tidy table as a Parquet file.

use std::fs::File;
use std::sync::Arc;

use anyhow::Context;
use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::writer::{Value, Writer};

/// A row group is written when its cells take about this much memory.
const GROUP_BYTES: usize = 48 << 20;

/// The cells of one column that are not null. Only the list of the column's type is used.
#[derive(Default)]
struct Column {
    integers: Vec<i64>,
    reals: Vec<f64>,
    texts: Vec<ByteArray>,
    /// For each row, 1 if it has a value.
    levels: Vec<i16>,
}

pub struct Parquet {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    bytes: usize,
}

impl Writer for Parquet {
    const EXTENSION: &str = "parquet";

    fn new(file: File, columns: &[(&str, Value)]) -> anyhow::Result<Self> {
        let field = |(name, value): &(&str, Value)| match value {
            // Signed, since Spark has no unsigned types and SQL users subtract times.
            Value::Integer(_) => format!("optional int64 {name};"),
            Value::Real(_) => format!("optional double {name};"),
            Value::Text(_) => format!("optional binary {name} (STRING);"),
        };
        let schema =
            parse_message_type(&format!("message row {{ {} }}", columns.iter().map(field).collect::<String>()))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, columns: columns.iter().map(|_| Column::default()).collect(), bytes: 0 })
    }

    fn row<'a>(&mut self, cells: impl Iterator<Item = Value<'a>>) -> anyhow::Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            column
                .levels
                .push(i16::from(!matches!(cell, Value::Integer(None) | Value::Real(None) | Value::Text(None))));
            self.bytes += size_of::<ByteArray>();
            match cell {
                Value::Integer(Some(value)) => {
                    let too_large = || format!("{value} is too large for a Parquet integer; export as CSV");
                    column.integers.push(i64::try_from(value).with_context(too_large)?);
                }
                Value::Real(Some(value)) => column.reals.push(value),
                Value::Text(Some(text)) => {
                    let same = column.texts.last().filter(|last| last.data() == text.as_bytes()).cloned();
                    self.bytes += if same.is_some() { 0 } else { text.len() };
                    column.texts.push(same.unwrap_or_else(|| ByteArray::from(&*text)));
                }
                Value::Integer(None) | Value::Real(None) | Value::Text(None) => {}
            }
        }
        if self.bytes > GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn finish(mut self) -> anyhow::Result<()> {
        if self.bytes > 0 {
            self.write_group()?;
        }
        self.file.close()?;
        Ok(())
    }
}

impl Parquet {
    fn write_group(&mut self) -> anyhow::Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in self.columns.iter_mut().map(std::mem::take) {
            let mut out = group.next_column()?.context("the schema has too few columns")?;
            let levels = Some(&column.levels[..]);
            match out.untyped() {
                ColumnWriter::Int64ColumnWriter(out) => out.write_batch(&column.integers, levels, None),
                ColumnWriter::DoubleColumnWriter(out) => out.write_batch(&column.reals, levels, None),
                _ => out.typed::<ByteArrayType>().write_batch(&column.texts, levels, None),
            }?;
            out.close()?;
        }
        group.close()?;
        self.bytes = 0;
        Ok(())
    }
}
