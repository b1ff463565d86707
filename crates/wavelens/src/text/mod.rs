//! Results as text and Markdown.
//!
//! Each [`Outcome`](crate::Outcome) lays itself out as a [`Document`]. That text is the command's, so unlike messages
//! and diagnostics it names flags.

pub(crate) mod outliers;
pub(crate) mod timings;
pub(crate) mod trust;

use std::path::Path;

use wavelens_core::words::and_more;
use wavelens_core::{Diagnostic, Error, Impact, condensed};
pub use wavelens_render::text::safe;
use wavelens_render::text::see_flags;
pub use wavelens_render::{Document, Format, Screen, Table, Tone, quote, strong, toned};

/// A file's name. That of a member is given with its bundle's, since by itself it tells only the GPU.
pub(crate) fn short_file_name(path: &str) -> String {
    let path = Path::new(path);
    let holder = path.parent().filter(|holder| holder.is_file()).and_then(Path::file_name);
    Path::new(holder.unwrap_or_default()).join(path.file_name().unwrap_or_default()).display().to_string()
}

/// How much of a result to show, and in which format.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub struct View {
    /// Text or Markdown.
    pub format: Format,
    /// How many rows each table may have. By default, a screenful.
    pub top: Option<usize>,
    /// Whether to show everything.
    pub full: bool,
    /// What the text is shown on.
    pub screen: Screen,
}

impl View {
    /// How many to list of something that a screen has room for `usual` of.
    pub(crate) fn top_or(&self, usual: usize) -> usize {
        self.top.unwrap_or(if self.full { usize::MAX } else { usual })
    }
}

/// The line for standard error that says why a command could not run.
pub fn error_line(error: &Error) -> String {
    safe(&format!("error: {error}{}", see_flags(error.options))).into_owned()
}

/// The lines for standard error. Of a table's diagnostics, only the first of each kind is told, and only of some tables.
pub fn warning_lines<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Vec<String> {
    const MOST_OF_TABLES: usize = 10;
    let mut lines = Vec::new();
    let mut of_tables = 0;
    for diagnostic in condensed(diagnostics, 1) {
        let is_error = diagnostic.impact == Impact::LeftOut;
        if !is_error && !diagnostic.file.is_empty() {
            of_tables += 1;
            if of_tables > MOST_OF_TABLES {
                continue;
            }
        }
        let level = if is_error { "error" } else { "warning" };
        lines.push(safe(&format!("{level}: {}", with_flags(&diagnostic))).into_owned());
    }
    if of_tables > MOST_OF_TABLES {
        lines.push(format!("warning: {}; `wavelens check` lists them", and_more(of_tables - MOST_OF_TABLES)));
    }
    lines
}

/// A diagnostic, with the flags that bear on it.
pub(crate) fn with_flags(diagnostic: &Diagnostic) -> String {
    format!("{diagnostic}{}", see_flags(diagnostic.options))
}

/// The line under a list that leaves out `rest`, if it leaves out any. `how` says what lists them.
pub(crate) fn rest_line(rest: usize, how: &str) -> Option<String> {
    (rest > 0).then(|| format!("  {}; {how} lists them", and_more(rest)))
}
