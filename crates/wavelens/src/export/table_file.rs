//! One tidy table on its way to a file.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;
use wavelens_render::tidy::{self, Cell, Heading, RowWriter};

use super::{ExportFormat, ExportRequest};
use crate::destination::head_of;
use crate::{Error, Monitor};

/// A table that was written.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExportedTable {
    /// Its name.
    pub table: &'static str,
    /// Its path.
    pub file: String,
    /// How many rows it has.
    pub rows: u64,
}

/// A table that is yet to be written.
pub(super) struct TablePlan {
    name: &'static str,
    headings: Vec<Heading>,
    #[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "there is only one format"))]
    format: ExportFormat,
    pub path: PathBuf,
}

impl TablePlan {
    pub fn new(name: &'static str, headings: Vec<Heading>, request: &ExportRequest) -> Self {
        let extension = if request.format == ExportFormat::Csv { "csv" } else { "parquet" };
        Self { name, headings, format: request.format, path: request.output.join(name).with_extension(extension) }
    }

    /// Whether the file at `path` is this table of an earlier export.
    pub fn is_at(&self, path: &Path) -> bool {
        let names: Vec<&str> = self.headings.iter().map(|(name, _)| *name).collect();
        #[cfg(feature = "parquet")]
        if self.format == ExportFormat::Parquet {
            return File::open(path)
                .ok()
                .and_then(|file| tidy::parquet_columns(&file))
                .is_some_and(|found| found == names);
        }
        let header = names.join(",") + "\n";
        head_of(path, header.len() as u64) == header.as_bytes()
    }

    pub fn start(&self, monitor: &Monitor) -> Result<TableFile, Error> {
        let (staged, file) = Staged::file(&self.path, monitor)?;
        let writer = self.writer(file).map_err(|cause| Error::unwritable(&self.path, cause))?;
        Ok(TableFile {
            writer,
            staged,
            table: ExportedTable { table: self.name, file: path_text(&self.path), rows: 0 },
        })
    }

    fn writer(&self, file: File) -> io::Result<Box<dyn RowWriter>> {
        #[cfg(feature = "parquet")]
        if self.format == ExportFormat::Parquet {
            return Ok(Box::new(tidy::ParquetWriter::new(file, &self.headings)?));
        }
        Ok(Box::new(tidy::CsvWriter::new(file, &self.headings)?))
    }
}

/// A table being written. Its errors name its file.
pub(super) struct TableFile {
    writer: Box<dyn RowWriter>,
    pub staged: Staged,
    pub table: ExportedTable,
}

impl TableFile {
    fn named(&self, cause: io::Error) -> io::Error {
        io::Error::other(Error::unwritable(self.staged.destination(), cause))
    }
}

impl RowWriter for TableFile {
    fn row(&mut self, cells: &mut dyn Iterator<Item = Cell<'_>>) -> io::Result<()> {
        self.table.rows += 1;
        self.writer.row(cells).map_err(|cause| self.named(cause))
    }

    fn finish(&mut self) -> io::Result<()> {
        self.writer.finish().map_err(|cause| self.named(cause))
    }
}
