//! Diagnostic the header, and columns by name.

use super::TITLE_LIMIT;
use super::cells::{line_end, split_line};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// rocprofiler-compute writes up to about 3,000.
const COLUMN_LIMIT: usize = 50_000;

/// The names of a table's columns. They match whatever their letter case, blanks and punctuation.
#[derive(Debug, Clone)]
pub struct Header {
    names: Vec<String>,
    line: u64,
    pub(super) separator: u8,
    pub(super) free_text: Vec<usize>,
}

/// What is compared of a name.
#[inline]
pub(crate) fn key(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

impl Header {
    pub(crate) fn new(names: Vec<String>) -> Self {
        Self { names, line: 0, separator: b',', free_text: Vec::new() }
    }

    /// The names as written, without the blanks around them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The header's line, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// The first column called `name`, counted from 0.
    pub fn find(&self, name: &str) -> Option<usize> {
        (0..self.names.len()).find(|&column| self.is_named(column, name.as_bytes()))
    }

    /// The column of the first of `names` that is there.
    pub fn find_any(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.find(name))
    }

    /// Whether all of `names` are there.
    pub fn has(&self, names: &[&str]) -> bool {
        names.iter().all(|name| self.find(name).is_some())
    }

    #[inline]
    pub(crate) fn is_named(&self, column: usize, name: &[u8]) -> bool {
        let own = self.names[column].as_bytes();
        own == name || (key(own).eq(key(name)) && key(own).next().is_some())
    }

    pub(super) fn with_free_text(mut self, names: &[&str]) -> Self {
        self.free_text = names.iter().filter_map(|name| self.find(name)).collect();
        self
    }
}

/// A search for the header that goes on as more of the file is read.
#[derive(Debug, Default)]
pub(super) struct Search {
    at: usize,
    lines: usize,
    /// From Excel's `sep=` line.
    declared: Option<u8>,
}

impl Search {
    pub fn is_over(&self) -> bool {
        self.lines >= TITLE_LIMIT
    }

    /// The header and where the rows start.
    pub fn resume(&mut self, text: &[u8], ended: bool, accept: impl Fn(&Header) -> bool) -> Option<(Header, usize)> {
        while self.at < text.len() && !self.is_over() {
            let (end, next) = line_end(text, self.at);
            if next == text.len() && !ended {
                break;
            }
            let line = &text[self.at..end];
            (self.at, self.lines) = (next, self.lines + 1);
            if let [b's', b'e', b'p', b'=', separator] = *line {
                self.declared = Some(separator);
            } else if let Some(header) = self.readings(line).find(&accept) {
                return Some((header, next));
            }
        }
        None
    }

    /// The line as a header under each separator, likeliest first.
    fn readings(&self, line: &[u8]) -> impl Iterator<Item = Header> {
        let count = |separator| memchr::memchr_iter(separator, line).count();
        let mut separators = self.declared.map_or(SEPARATORS.to_vec(), |declared| vec![declared]);
        separators.sort_by_cached_key(|&separator| std::cmp::Reverse(count(separator)));
        let plausible = move |&(rank, separator): &(usize, u8)| match count(separator) {
            0 => rank == 0,
            count => count < COLUMN_LIMIT,
        };
        separators.into_iter().enumerate().filter(plausible).map(|(_, separator)| {
            let mut names: Vec<String> = split_line(line, separator).iter().map(|name| name.trim().into()).collect();
            while names.len() > 1 && names.last().is_some_and(String::is_empty) {
                names.pop();
            }
            Header { line: self.lines as u64, separator, ..Header::new(names) }
        })
    }
}
