//! Everything that limits trust in a result: in traces, in tables and in comparisons.

mod kind;
mod trust;

use std::fmt::{self, Display};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde::Serialize;

pub use kind::DiagnosticKind;
pub use trust::{Impact, Trust};

/// How loudly a [`Diagnostic`] is told.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The input is damaged or contradicts itself.
    Error,
    /// Worth knowing before the numbers, and possible with healthy files.
    Warning,
    /// A remark that is not worth a warning.
    Note,
}

/// A reason for care with a result.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// How loudly it is told.
    pub severity: Severity,
    /// What it is about.
    pub kind: DiagnosticKind,
    /// The kind as text shows it, such as `damaged-row`.
    pub code: &'static str,
    /// What it does to the numbers.
    pub impact: Impact,
    /// The name of its traced dispatch, in a list that covers several.
    pub dispatch: Option<String>,
    /// The table, or the run if it concerns no one file. Empty where the message names the place.
    pub file: String,
    /// The line of a text file, or the record's position in a JSON list or database table, counted from 1.
    pub row: Option<u64>,
    /// What was found.
    pub message: String,
    /// Text from the user's files that follows the message after a colon, where the message itself has none.
    pub detail: Option<String>,
    /// What would mend it.
    pub advice: Option<String>,
    /// The options that bear on it, such as `load-address`. Each front spells them in its own way.
    pub options: &'static [&'static str],
    /// How many more of this kind in this file follow it and are not listed.
    pub more: u64,
}

impl Diagnostic {
    /// A diagnostic with the severity and impact that its kind usually has.
    pub fn new(kind: DiagnosticKind, message: impl Into<String>) -> Self {
        Self {
            severity: kind.severity(),
            kind,
            code: kind.code(),
            impact: kind.impact(),
            dispatch: None,
            file: String::new(),
            row: None,
            message: message.into(),
            detail: None,
            advice: None,
            options: &[],
            more: 0,
        }
    }

    /// The note that `copy` holds nothing that `original` does not, and is left out.
    pub fn duplicate(copy: impl Display, original: impl Display) -> Self {
        Self::new(DiagnosticKind::Duplicate, format!("{copy} holds the same data as {original}, which counts once"))
    }

    /// Names its file, and the row if it has one.
    pub fn at(self, file: impl AsRef<Path>, row: Option<u64>) -> Self {
        Self { file: file.as_ref().display().to_string(), row, ..self }
    }

    /// Names its traced dispatch.
    pub fn of_dispatch(self, name: &str) -> Self {
        Self { dispatch: Some(name.to_owned()), ..self }
    }

    /// Adds the detail.
    pub fn quoting(self, detail: impl Display) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }

    /// Adds what would mend it.
    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: Some(advice.into()), ..self }
    }

    /// Names the options that bear on it.
    pub fn see(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    /// Gives it another severity than its kind's.
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Gives it another impact than its kind's.
    pub fn with_impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(dispatch) = &self.dispatch {
            write!(f, "{dispatch}: ")?;
        }
        match self.row {
            _ if self.file.is_empty() => {}
            Some(row) => write!(f, "{}:{row}: ", self.file)?,
            None => write!(f, "{}: ", self.file)?,
        }
        f.write_str(&self.message)?;
        if let Some(detail) = &self.detail {
            write!(f, ": {detail}")?;
        }
        if self.more > 0 {
            write!(f, " ({} like it)", crate::words::and_more(self.more))?;
        }
        if let Some(advice) = &self.advice {
            write!(f, "; {advice}")?;
        }
        Ok(())
    }
}

/// The first `kept` diagnostics of each kind in each file, with the last of them counting the others. Those that name
/// no file all stay.
pub fn condensed<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>, kept: usize) -> Vec<Diagnostic> {
    let mut result: Vec<Diagnostic> = Vec::new();
    let mut groups = FxHashMap::<(&str, DiagnosticKind), Vec<usize>>::default();
    for diagnostic in diagnostics {
        let positions = groups.entry((&diagnostic.file, diagnostic.kind)).or_default();
        match positions.last() {
            Some(&last) if positions.len() == kept && !diagnostic.file.is_empty() => {
                result[last].more += 1 + diagnostic.more;
            }
            _ => {
                positions.push(result.len());
                result.push(diagnostic.clone());
            }
        }
    }
    result
}
