//! Collecting what is wrong or odd in a file that can still be read.

use std::path::Path;

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, DiagnosticKind};

/// How many diagnostics of one kind are listed for a file. The rest are counted.
const LISTED: usize = 100;
/// A message may quote names, which have no bound of their own.
const MESSAGE_LIMIT: usize = 16 << 10;

/// The diagnostics of one file.
#[derive(Debug)]
pub(crate) struct FileDiagnostics<'a> {
    file: &'a Path,
    listed: Vec<Diagnostic>,
    /// For each kind, how many are listed and where the last one is.
    seen: FxHashMap<DiagnosticKind, (usize, usize)>,
}

impl<'a> FileDiagnostics<'a> {
    pub fn new(file: &'a Path) -> Self {
        Self { file, listed: Vec::new(), seen: FxHashMap::default() }
    }

    pub fn add(&mut self, kind: DiagnosticKind, row: impl Into<Option<u64>>, message: impl FnOnce() -> String) {
        if self.has_room_for(kind) {
            self.list(kind, row.into(), message());
        }
    }

    /// Counts one more of this kind, and says whether it is still to be listed.
    fn has_room_for(&mut self, kind: DiagnosticKind) -> bool {
        let (count, last) = self.seen.entry(kind).or_default();
        if *count == LISTED {
            self.listed[*last].more += 1;
            return false;
        }
        *count += 1;
        *last = self.listed.len();
        true
    }

    fn list(&mut self, kind: DiagnosticKind, row: Option<u64>, mut message: String) {
        message.truncate(message.floor_char_boundary(MESSAGE_LIMIT));
        self.listed.push(Diagnostic::new(kind, message).at(self.file, row));
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        self.listed
    }
}
