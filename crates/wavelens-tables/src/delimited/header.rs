//! The header, and columns by name.

use wavelens_core::Order;

use super::split::split_line;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// rocprofiler-compute writes up to about 3,000.
const COLUMN_LIMIT: usize = 50_000;

/// The names of a table's columns. They match whatever their letter case, blanks and punctuation.
#[derive(Debug, Clone)]
pub struct Header {
    names: Vec<String>,
    line: u64,
    pub(super) separator: u8,
    /// The columns that may hold unescaped quotes and separators.
    pub(super) free_text: Vec<usize>,
    pub(super) plugin_1: Option<Plugin1Columns>,
}

/// Where two columns are, in a header that may be that of rocprofv2's `--plugin-version 1`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Plugin1Columns {
    /// Its rows lack this cell and the next, `obj`.
    pub sig: usize,
    /// Its rows end with this cell, which is always 0.
    pub complete_ns: usize,
}

/// What is compared of a name.
#[inline]
pub(crate) fn key(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
}

impl Header {
    pub(crate) fn new(names: Vec<String>) -> Self {
        Self { names, line: 0, separator: b',', free_text: Vec::new(), plugin_1: None }
    }

    /// The line `text` as a header, under the most frequent separator with which `is_header` accepts it.
    pub(super) fn of_line(text: &[u8], line: u64, is_header: impl Fn(&Self) -> bool) -> Option<Self> {
        let mut counts = SEPARATORS.map(|separator| (separator, memchr::memchr_iter(separator, text).count()));
        counts.greatest_first(|&(_, count)| count);
        let is_one_column = counts[0].1 == 0;
        for (separator, count) in counts {
            if !((1..COLUMN_LIMIT).contains(&count) || is_one_column && separator == b',') {
                continue;
            }
            let mut names: Vec<String> = split_line(text, separator).iter().map(|name| name.trim().into()).collect();
            while names.len() > 1 && names.last().is_some_and(String::is_empty) {
                names.pop();
            }
            let header = Self { line, separator, ..Self::new(names) };
            if is_header(&header) {
                return Some(header);
            }
        }
        None
    }

    /// Notes the columns whose cells the profilers write wrong.
    pub(super) fn find_faulty_columns(&mut self, free_text: &[&str]) {
        self.free_text = free_text.iter().filter_map(|name| self.find(name)).collect();
        if let Some(sig) = self.find("sig")
            && self.find("obj") == Some(sig + 1)
            && let Some(complete_ns) = self.find("CompleteNs").filter(|&column| column > sig + 1)
        {
            self.plugin_1 = Some(Plugin1Columns { sig, complete_ns });
        }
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
}
