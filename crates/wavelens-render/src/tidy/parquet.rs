//! A tidy table as a Parquet file.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use super::{Cell, Heading, RowWriter};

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

/// Writes a Snappy-compressed Parquet file, a row group at a time.
pub struct ParquetWriter {
    file: SerializedFileWriter<File>,
    columns: Vec<Column>,
    bytes: usize,
}

/// The names of the columns of a Parquet file, or `None` if it is none.
pub fn parquet_columns(file: &File) -> Option<Vec<String>> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(file).ok()?;
    Some(metadata.file_metadata().schema_descr().columns().iter().map(|column| column.name().to_owned()).collect())
}

fn field((name, cell): &Heading) -> String {
    match cell {
        // Signed, since Spark has no unsigned types and SQL users subtract times.
        Cell::Count(_) | Cell::Cycles(_) | Cell::Address(_) => format!("optional int64 {name};"),
        Cell::Real(_) => format!("optional double {name};"),
        Cell::Text(_) => format!("optional binary {name} (STRING);"),
    }
}

impl Column {
    /// Returns how many bytes of text that took.
    fn push(&mut self, cell: Cell<'_>) -> io::Result<usize> {
        let mut text_bytes = 0;
        match cell {
            Cell::Count(Some(value)) | Cell::Address(Some(value)) => {
                let signed = i64::try_from(value).map_err(|_| {
                    io::Error::other(format!("{value} is too large for a Parquet integer; export as CSV"))
                })?;
                self.integers.push(signed);
            }
            Cell::Cycles(Some(value)) => self.integers.push(value),
            Cell::Real(Some(value)) => self.reals.push(value),
            Cell::Text(Some(text)) => match self.texts.last() {
                Some(last) if last.data() == text.as_bytes() => self.texts.push(last.clone()),
                _ => {
                    text_bytes = text.len();
                    self.texts.push(ByteArray::from(&*text));
                }
            },
            _ => {
                self.levels.push(0);
                return Ok(0);
            }
        }
        self.levels.push(1);
        Ok(text_bytes)
    }
}

impl RowWriter for ParquetWriter {
    fn row(&mut self, cells: &mut dyn Iterator<Item = Cell<'_>>) -> io::Result<()> {
        for (column, cell) in self.columns.iter_mut().zip(cells) {
            self.bytes += size_of::<ByteArray>() + column.push(cell)?;
        }
        if self.bytes > GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.bytes > 0 {
            self.write_group()?;
        }
        self.file.finish()?;
        Ok(())
    }
}

impl ParquetWriter {
    /// Starts a file with these columns.
    pub fn new(file: File, headings: &[Heading]) -> io::Result<Self> {
        let fields: String = headings.iter().map(field).collect();
        let schema = parse_message_type(&format!("message row {{ {fields} }}"))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let file = SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties))?;
        Ok(Self { file, columns: headings.iter().map(|_| Column::default()).collect(), bytes: 0 })
    }

    fn write_group(&mut self) -> io::Result<()> {
        let mut group = self.file.next_row_group()?;
        for column in self.columns.iter_mut().map(std::mem::take) {
            let mut out = group.next_column()?.ok_or_else(|| io::Error::other("the schema has too few columns"))?;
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
