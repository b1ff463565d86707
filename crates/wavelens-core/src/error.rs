//! The one error type.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use crate::{Diagnostic, DiagnosticKind};

/// What sort of thing stopped a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A path cannot be read, or nothing in a file can.
    Unreadable,
    /// The paths hold nothing of the sort that the request needs.
    NothingFound,
    /// The request does not fit the inputs, as when it selects a kernel that none of them has.
    Unfit,
    /// An output cannot be written, or would replace something that it must not.
    Unwritable,
    /// The request's [`Monitor`](crate::Monitor) was cancelled.
    Cancelled,
}

/// Why a request gave no result. Lesser faults are [`Diagnostic`]s. It serializes as its text.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "String"))]
#[non_exhaustive]
pub struct Error {
    /// What sort of thing it is.
    pub kind: ErrorKind,
    /// The file, folder or run. Empty if it concerns no one of them.
    pub path: PathBuf,
    /// The cause, with the offset or row where there is one, and what to do.
    pub message: String,
    /// The options that bear on it, such as `load-address`. Each front spells them in its own way.
    pub options: &'static [&'static str],
    /// The system's error number, where an output could not be made.
    pub os_error: Option<i32>,
    /// What else had been found wrong by then.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error that concerns no one path.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self {
            kind,
            path: PathBuf::new(),
            message: message.to_string(),
            options: &[],
            os_error: None,
            diagnostics: Vec::new(),
        }
    }

    /// A path that cannot be read.
    pub fn unreadable(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::new(ErrorKind::Unreadable, cause).at(path)
    }

    /// A request that does not fit its inputs.
    pub fn unfit(message: impl Display) -> Self {
        Self::new(ErrorKind::Unfit, message)
    }

    /// An output that cannot be written.
    pub fn unwritable(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::new(ErrorKind::Unwritable, format_args!("cannot write {}: {cause}", path.as_ref().display()))
    }

    /// Names the path that it concerns.
    pub fn at(self, path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), ..self }
    }

    /// Names the options that bear on it.
    pub fn see(self, options: &'static [&'static str]) -> Self {
        Self { options, ..self }
    }

    /// Puts before it what was being done.
    pub fn within(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {self}"), path: PathBuf::new(), ..self }
    }

    /// The diagnostic of a request that goes on without what this error is about.
    pub fn left_out(&self) -> Diagnostic {
        Diagnostic::new(DiagnosticKind::Unreadable, &self.message).at(&self.path, None).see(self.options)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.as_os_str().is_empty() {
            write!(f, "{}: ", self.path.display())?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl serde::Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
