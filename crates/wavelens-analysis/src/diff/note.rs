//! What a reader must know before believing a comparison.

use serde::Serialize;

/// What a [`Note`] is about, the gravest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    /// The sides ran on different GPUs.
    DifferentGpus,
    /// The two kernels share little code.
    Unrelated,
    /// A side lost data, or some of it cannot be read.
    Incomplete,
    /// A kernel was dispatched on both sides but has no figure on one, so that nothing is known of its change.
    Unmeasured,
    /// A wave does other work than before.
    DifferentWork,
    /// The span and the cost per wave moved in opposite directions.
    Disagreement,
    /// The kernels were paired by something other than their names alone.
    Pairing,
    /// Idle is left out of both sides' costs, since one does not have it.
    NoIdle,
    /// Dispatches with no executed instruction were left out.
    EmptyDispatches,
}

impl NoteKind {
    /// Whether the figures may mislead, so that the note belongs before them.
    pub fn is_warning(self) -> bool {
        self <= Self::Unmeasured
    }
}

/// A remark on a comparison.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// The remark, which holds no text from the user's files.
    pub message: String,
    /// Text from those files that follows the remark after a colon.
    pub detail: Option<String>,
}

impl Note {
    /// A note without detail.
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), detail: None }
    }

    /// Adds the detail.
    pub fn quoting(self, detail: impl ToString) -> Self {
        Self { detail: Some(detail.to_string()), ..self }
    }
}

impl std::fmt::Display for Note {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.detail.iter().try_for_each(|detail| write!(f, ": {detail}"))
    }
}
