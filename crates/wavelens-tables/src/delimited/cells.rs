//! One line into cells.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

/// How a cell is quoted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    Bare,
    Plain,
    /// With doubled quotes inside, each standing for one.
    Doubled,
    /// With lone quotes inside, so its writer escaped nothing.
    Unescaped,
    /// The line ended before the closing quote.
    Open,
}

/// Where a cell's content is, counted from the start of its line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Cell {
    pub start: usize,
    pub end: usize,
    /// Where the following cell starts.
    pub next: usize,
    pub quoting: Quoting,
}

impl Cell {
    pub const EMPTY: Self = Self { start: 0, end: 0, next: usize::MAX, quoting: Quoting::Bare };

    pub fn is_broken(&self) -> bool {
        matches!(self.quoting, Quoting::Open | Quoting::Unescaped)
    }

    #[inline]
    pub fn bytes<'a>(&self, line: &'a [u8]) -> &'a [u8] {
        &line[self.start..self.end]
    }

    pub fn text<'a>(&self, line: &'a [u8]) -> Cow<'a, str> {
        let text = String::from_utf8_lossy(self.bytes(line));
        if self.quoting == Quoting::Doubled { Cow::Owned(text.replace("\"\"", "\"")) } else { text }
    }
}

/// Where the line that goes on at `from` ends, and where the next one starts.
#[inline]
pub(super) fn line_end(text: &[u8], from: usize) -> (usize, usize) {
    match memchr2(b'\n', b'\r', &text[from..]).map(|found| from + found) {
        Some(end) if text[end] == b'\r' && text.get(end + 1) == Some(&b'\n') => (end, end + 2),
        Some(end) => (end, end + 1),
        None => (text.len(), text.len()),
    }
}

#[inline]
fn skip_blanks(line: &[u8], mut at: usize, separator: u8) -> usize {
    while line.get(at).is_some_and(|&byte| byte == b' ' && byte != separator) {
        at += 1;
    }
    at
}

/// Appends the cells of `line` that follow those already in `cells`.
pub(super) fn split(line: &[u8], separator: u8, cells: &mut Vec<Cell>) {
    let mut at = cells.last().map_or(0, |cell| cell.next);
    while at <= line.len() {
        let start = skip_blanks(line, at, separator);
        let cell = if line.get(start) == Some(&b'"') {
            quoted(line, start + 1, separator)
        } else {
            let end = bare_end(line, start, separator);
            Cell { start, end, next: end + 1, quoting: Quoting::Bare }
        };
        at = cell.next;
        cells.push(cell);
    }
}

/// Most bare cells are numbers, too short to repay a call of `memchr`, so this tests eight bytes at a time.
#[inline]
fn bare_end(line: &[u8], mut at: usize, separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    while let Some(word) = line[at..].first_chunk() {
        let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(separator));
        let zero_bytes = difference.wrapping_sub(ONES) & !difference & (ONES << 7);
        if zero_bytes != 0 {
            return at + zero_bytes.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    line[at..].iter().position(|&byte| byte == separator).map_or(line.len(), |found| at + found)
}

/// A quoted cell closes at the first quote that is not doubled and has only a separator or the line's end after it.
#[inline]
fn quoted(line: &[u8], start: usize, separator: u8) -> Cell {
    let (mut at, mut quoting) = (start, Quoting::Plain);
    while let Some(end) = memchr(b'"', &line[at..]).map(|found| at + found) {
        let after = skip_blanks(line, end + 1, separator);
        if line.get(after).is_none_or(|&byte| byte == separator) {
            return Cell { start, end, next: after + 1, quoting };
        }
        if quoting != Quoting::Unescaped && line[end + 1] == b'"' {
            (at, quoting) = (end + 2, Quoting::Doubled);
        } else {
            (at, quoting) = (end + 1, Quoting::Unescaped);
        }
    }
    Cell { start, end: line.len(), next: line.len() + 1, quoting: Quoting::Open }
}

/// The cells of one line. Quoted separators and empty cells keep their columns.
pub fn split_line(line: &[u8], separator: u8) -> Vec<String> {
    let mut cells = Vec::new();
    split(line, separator, &mut cells);
    cells.iter().map(|cell| cell.text(line).into_owned()).collect()
}
