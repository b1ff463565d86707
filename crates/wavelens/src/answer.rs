//! What a request gives: its result, how far to trust that, and the exit status that follows.

use std::io::{self, Write};

use serde::Serialize;
use wavelens_core::{Diagnostic, Impact, Severity, Trust};

use crate::brief::Abridgement;
use crate::json::WrittenAsJson;
use crate::text::{Document, Format, View};

/// How a request that gave a result ended. The values are the command's exit statuses, and the greater prevails.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// All is well.
    Fine = 0,
    /// A mismatch, a regression, a failed check, or an input that gave nothing.
    Finding = 1,
    /// It could not tell what it was asked to.
    Undecided = 2,
}

impl Status {
    pub(crate) fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Fine }
    }
}

/// The result of a request. It serializes as an object, and has one layout for text and Markdown.
pub trait Outcome: Serialize + WrittenAsJson {
    /// Lays it out.
    fn lay_out(&self, document: &mut Document, view: &View);

    /// Writes the text that follows the layout and is too long to be held.
    fn write_appendix(&self, _out: &mut dyn Write, _format: Format) -> io::Result<()> {
        Ok(())
    }

    /// The status that the result itself calls for.
    fn status(&self) -> Status {
        Status::Fine
    }

    /// What a brief answer leaves out of it, besides the ends of its lists.
    fn abridgement(&self) -> Abridgement {
        Abridgement::default()
    }

    /// Whether the layout tells of this diagnostic, so that it needs no warning besides.
    fn tells(&self, _diagnostic: &Diagnostic) -> bool {
        false
    }
}

/// A result with its diagnostics. It serializes as the command's `--json`: the result's keys, with `schema`,
/// `trust_verdict` and `diagnostics`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The result.
    pub value: T,
    /// Everything that limits trust in it.
    pub diagnostics: Vec<Diagnostic>,
}

impl<T> Answer<T> {
    pub(crate) fn new(value: T, diagnostics: Vec<Diagnostic>) -> Self {
        Self { value, diagnostics }
    }

    /// How far it can be relied on.
    pub fn trust(&self) -> Trust {
        Trust::of(&self.diagnostics)
    }
}

impl<T: Outcome> Answer<T> {
    /// The exit status: a finding at least, if a dispatch, run or table gave nothing.
    pub fn status(&self) -> Status {
        let is_partial = self.diagnostics.iter().any(|diagnostic| diagnostic.impact == Impact::LeftOut);
        self.value.status().max(Status::finding_if(is_partial))
    }

    /// The diagnostics that are worth a warning, and that the text does not tell of.
    pub fn warnings(&self) -> impl Iterator<Item = &Diagnostic> {
        let loud = self.diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Note);
        loud.filter(|diagnostic| !self.value.tells(diagnostic))
    }

    /// Writes the result as the command does.
    pub fn write_text(&self, out: &mut dyn Write, view: &View) -> io::Result<()> {
        let mut document = Document::default();
        self.value.lay_out(&mut document, view);
        document.write(out, view.format, view.screen)?;
        self.value.write_appendix(out, view.format)
    }
}
