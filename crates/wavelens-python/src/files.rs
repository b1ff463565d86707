//! The files that a `CodeIndex` reads and writes.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use wavelens_core::staged::Staged;
use wavelens_core::{Counts, Input, Monitor, words};
use wavelens_formats::{ListingError, read_listing};

use crate::objects::Object;

/// The exception that Python's own `open` would raise.
pub fn os_error(path: &Path, error: io::Error) -> PyErr {
    match error.raw_os_error() {
        Some(number) => PyOSError::new_err((number, error.kind().to_string(), path.as_os_str().to_owned())),
        None => PyOSError::new_err(format!("{}: {error}", path.display())),
    }
}

/// A PC, its text and source, and its hits, latency, stall and idle. Python gets it as a tuple.
#[derive(IntoPyObject)]
pub struct StatsRow<'py>(Bound<'py, PyAny>, String, String, i64, i64, i64, i64);

/// The instructions of a stats CSV.
#[pyfunction]
pub fn read_stats(py: Python<'_>, path: PathBuf) -> PyResult<Vec<StatsRow<'_>>> {
    let listing = read_listing(&Input::file(&path)).map_err(|error| match error {
        ListingError::Io(error) => os_error(&path, error),
        error => PyValueError::new_err(format!("{}: {error}", path.display())),
    })?;
    let mut rows = Vec::new();
    for row in listing.instructions() {
        let Counts { hits, latency, stall, idle } = row.counts;
        rows.push(StatsRow(row.pc.to_object(py)?, row.text.clone(), row.source.clone(), hits, latency, stall, idle));
    }
    Ok(rows)
}

/// Writes a file, whole or not at all.
#[pyfunction]
pub fn write_text(path: PathBuf, text: &str) -> PyResult<()> {
    let staged = Staged::filled(&path, &Monitor::default(), |out| out.write_all(text.as_bytes()));
    staged.and_then(Staged::finish).map_err(|error| match error.os_error {
        Some(number) => os_error(&path, io::Error::from_raw_os_error(number)),
        None => PyOSError::new_err(error.to_string()),
    })
}

/// Whether a spreadsheet would run this cell as a formula.
#[pyfunction]
pub fn is_formula(text: &str) -> bool {
    words::is_formula(text)
}
