//! Why tables could not be read.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A file or folder that could not be read at all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", path.display())]
#[non_exhaustive]
pub struct Error {
    /// The file, folder or run.
    pub path: PathBuf,
    /// The cause.
    pub message: String,
}

impl Error {
    #[doc(hidden)]
    pub fn new(path: impl AsRef<Path>, message: impl Display) -> Self {
        Self { path: path.as_ref().to_owned(), message: message.to_string() }
    }
}

/// Why reading ended early.
#[derive(Debug)]
pub(crate) enum Halt {
    /// The visitor wants no more.
    Asked,
    Failed(String),
}

impl<E: std::error::Error> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Halt {
    pub fn past_limit(what: impl Display, limit: impl Display) -> Self {
        Self::Failed(format!("{what}: past the limit of {limit}"))
    }

    pub fn message(self) -> String {
        match self {
            Self::Asked => "reading was stopped".into(),
            Self::Failed(message) => message,
        }
    }

    /// The error that this is, if any.
    pub fn at(self, path: &Path) -> Option<Error> {
        match self {
            Self::Asked => None,
            Self::Failed(message) => Some(Error::new(path, message)),
        }
    }
}
