//! Tidy tables as CSV or Parquet, and timelines for Perfetto.

mod perfetto;
mod table_file;
mod tidy;

use std::path::PathBuf;

use serde::Serialize;
use wavelens_render::Document;

pub use self::perfetto::PerfettoExport;
pub use self::table_file::ExportedTable;
pub use self::tidy::TidyExport;
use crate::text::View;
use crate::{Answer, Error, Outcome, Selected};

/// What to write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A folder of tidy tables, for spreadsheets and scripts.
    Csv,
    /// The same tables for DuckDB, Polars or Spark.
    #[cfg(feature = "parquet")]
    Parquet,
    /// One file of waves, markers, dispatches and copies, for ui.perfetto.dev.
    Perfetto,
}

/// What to ask of [`Selected::export`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExportRequest {
    /// What to write.
    pub format: ExportFormat,
    /// The folder of the tables, or the Perfetto file.
    pub output: PathBuf,
    /// Whether the table `instructions` gets its rows, one for each execution, as it does by default.
    pub instructions: bool,
    /// Replaces what is not an earlier export too. An input is never replaced.
    pub force: bool,
}

impl ExportRequest {
    /// Everything, in `format` to `output`.
    pub fn new(format: ExportFormat, output: impl Into<PathBuf>) -> Self {
        Self { format, output: output.into(), instructions: true, force: false }
    }
}

/// What was written.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Export {
    /// A folder of tables.
    Tidy(TidyExport),
    /// A Perfetto trace.
    Perfetto(PerfettoExport),
}

impl Selected<'_> {
    /// Writes the selected dispatches of the traces and tables, and all the tables' other records.
    pub fn export(&self, request: &ExportRequest) -> Result<Answer<Export>, Error> {
        self.capture.check_not_empty()?;
        let mut reading = self.reading().of_whole_traces();
        let export = match request.format {
            ExportFormat::Perfetto => Export::Perfetto(perfetto::export(&mut reading, request)?),
            _ => Export::Tidy(tidy::export(&mut reading, request)?),
        };
        reading.finish(export)
    }
}

impl Outcome for Export {
    fn lay_out(&self, document: &mut Document, _: &View) {
        match self {
            Self::Tidy(export) => export.lay_out(document),
            Self::Perfetto(export) => export.lay_out(document),
        }
    }
}
