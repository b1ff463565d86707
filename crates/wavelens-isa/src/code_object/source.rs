//! Source lines by address, and how they are written.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

/// Whose spelling of paths to use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceStyle {
    /// As the compiler wrote them, with any `.` and `..`.
    Rocprofv3,
    /// As AMD's Python package has them: normalised, and before DWARF 5 without the compilation directory.
    Python,
}

#[derive(Debug)]
pub(super) struct File {
    /// Empty if the name is absolute.
    pub directory: String,
    pub name: String,
    /// Whether `directory` is the unit's own, which the line table does not list before DWARF 5.
    pub implied_directory: bool,
}

/// A line of a source file.
#[derive(Debug, Clone, Copy)]
pub(super) struct Location {
    /// An index of [`SourceLines::files`], unless the DWARF names a file that it does not list.
    pub file: Option<usize>,
    pub line: u64,
    /// The index of [`SourceLines::calls`] where this was inlined.
    pub caller: Option<usize>,
}

#[derive(Debug)]
pub(super) struct LineRow {
    pub addresses: Range<u64>,
    pub location: Location,
}

/// The line table of a code object.
#[derive(Debug, Default)]
pub struct SourceLines {
    pub(super) files: Vec<File>,
    /// Where calls were inlined. A call's own caller comes before it.
    pub(super) calls: Vec<Location>,
    /// Sorted by start address.
    pub(super) rows: Vec<LineRow>,
    /// The text of the files that the compiler embedded, by normalised path.
    pub(super) embedded: FxHashMap<String, String>,
}

/// Addresses that share a source line.
#[derive(Debug, Clone, Copy)]
pub struct SourceRange<'a> {
    lines: &'a SourceLines,
    row: &'a LineRow,
}

impl SourceLines {
    /// Whether there are no source lines at all.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The range that holds `address`.
    pub fn at(&self, address: u64) -> Option<SourceRange<'_>> {
        let row = self.rows[..self.rows.partition_point(|row| row.addresses.start <= address)].last()?;
        row.addresses.contains(&address).then_some(SourceRange { lines: self, row })
    }

    /// The Source cell of the instruction at `address`; empty if it has no line.
    pub fn source(&self, address: u64, style: SourceStyle) -> String {
        self.at(address).map(|range| range.source(style)).unwrap_or_default()
    }

    /// The text of a source file, if the compiler embedded it in the code object (`-gdwarf-5 -gembed-source`).
    ///
    /// `path` is as a Source cell has it, in either style. No file is opened.
    pub fn embedded_source(&self, path: &str) -> Option<&str> {
        self.embedded.get(&normalised(path)).map(String::as_str)
    }

    /// Every range, by address.
    pub fn ranges(&self) -> impl Iterator<Item = SourceRange<'_>> {
        self.rows.iter().map(|row| SourceRange { lines: self, row })
    }
}

impl SourceRange<'_> {
    /// The ELF addresses.
    pub fn addresses(&self) -> Range<u64> {
        self.row.addresses.clone()
    }

    /// `FILE:LINE`, then ` -> FILE:LINE` for each inlined call, innermost first. Line 0 is written `?`.
    pub fn source(&self, style: SourceStyle) -> String {
        let locations = std::iter::successors(Some(self.row.location), |inner| Some(self.lines.calls[inner.caller?]));
        let mut text = String::new();
        for (depth, location) in locations.enumerate() {
            let arrow = if depth == 0 { "" } else { crate::SourceLocation::SEPARATOR };
            let path = location.file.map(|file| self.lines.files[file].path(style)).unwrap_or_default();
            // Writing to a string cannot fail.
            let _ = match location.line {
                0 if depth == 0 => write!(text, "{path}:?"),
                line => write!(text, "{arrow}{path}:{line}"),
            };
        }
        text
    }
}

impl File {
    pub fn normalised_path(&self) -> String {
        normalised(&self.path(SourceStyle::Rocprofv3))
    }

    fn path(&self, style: SourceStyle) -> String {
        let python = style == SourceStyle::Python;
        let path = if self.directory.is_empty() || python && self.implied_directory {
            self.name.clone()
        } else {
            format!("{}/{}", self.directory.strip_suffix('/').unwrap_or(&self.directory), self.name)
        };
        if python { normalised(&path) } else { path }
    }
}

/// Python's `os.path.normpath`.
fn normalised(path: &str) -> String {
    let root = if path.starts_with('/') { "/" } else { "" };
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().map_or(!root.is_empty(), |&last| last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    format!("{root}{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_are_normalised() {
        assert_eq!(["/a/./b/../c.h", "../../a//b", "/../a"].map(super::normalised), ["/a/c.h", "../../a/b", "/a"]);
    }
}
