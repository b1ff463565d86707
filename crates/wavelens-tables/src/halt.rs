//! Why reading a file ended early.

use std::fmt::Display;
use std::path::Path;

use wavelens_core::Error;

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
            Self::Failed(message) => Some(Error::unreadable(path, message)),
        }
    }
}
