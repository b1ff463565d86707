//! What is wrong or odd in files that can still be read.

use std::fmt;
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

/// How many findings of one code are listed for a file. The rest are counted.
const LISTED: usize = 100;
/// A message may quote names, which have no bound of their own.
const MESSAGE_LIMIT: usize = 16 << 10;

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The output is damaged or contradicts itself.
    Error,
    /// Worth knowing, and possible in a healthy run.
    Warning,
}

/// Something wrong or odd at one place in a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// A fixed name for its kind, such as `damaged-row`.
    pub code: &'static str,
    /// The file, or the run if it concerns no one file.
    pub file: String,
    /// The line of a text file, or the record's position in a JSON list or database table, counted from 1.
    pub row: Option<u64>,
    /// What was found.
    pub message: String,
    /// How many more of this code in this file follow it and are not listed.
    pub more: u64,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        if let Some(row) = self.row {
            write!(f, ":{row}")?;
        }
        write!(f, ": {}", self.message)?;
        if self.more > 0 {
            write!(f, " (and {} more like it)", self.more)?;
        }
        Ok(())
    }
}

/// A kind of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Code(pub Severity, pub &'static str);

impl Code {
    pub const UNREADABLE: Self = Self::error("unreadable");
    pub const DAMAGED_ROW: Self = Self::error("damaged-row");
    pub const BACKWARDS: Self = Self::error("ends-before-start");
    pub const REPAIRED_ROW: Self = Self::warning("repaired-row");
    pub const ROUNDED: Self = Self::warning("rounded-timestamps");
    pub const NO_VALUE: Self = Self::warning("no-counter-value");
    pub const PASSED_OVER: Self = Self::warning("passed-over");

    pub const fn error(name: &'static str) -> Self {
        Self(Severity::Error, name)
    }

    pub const fn warning(name: &'static str) -> Self {
        Self(Severity::Warning, name)
    }

    pub fn at(self, file: &Path, row: Option<u64>, message: String) -> Finding {
        Finding { severity: self.0, code: self.1, file: file.display().to_string(), row, message, more: 0 }
    }
}

/// The findings of one file.
#[derive(Debug)]
pub(crate) struct Findings<'a> {
    file: &'a Path,
    listed: Vec<Finding>,
    /// For each code, how many are listed and where the last one is.
    seen: FxHashMap<&'static str, (usize, usize)>,
}

impl<'a> Findings<'a> {
    pub fn new(file: &'a Path) -> Self {
        Self { file, listed: Vec::new(), seen: FxHashMap::default() }
    }

    pub fn add(&mut self, code: Code, row: impl Into<Option<u64>>, message: impl FnOnce() -> String) {
        let (count, last) = self.seen.entry(code.1).or_default();
        if *count == LISTED {
            self.listed[*last].more += 1;
        } else {
            (*count, *last) = (*count + 1, self.listed.len());
            let mut message = message();
            message.truncate(message.floor_char_boundary(MESSAGE_LIMIT));
            self.listed.push(code.at(self.file, row.into(), message));
        }
    }

    pub fn finish(self) -> Vec<Finding> {
        self.listed
    }
}
