//! One row's cells as text and numbers.

use std::borrow::Cow;

use super::cells::Cell;
use super::header::Header;
use super::number::{self, Fault, Mark, Precision};
use super::rows::Rows;

/// A row or cell that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Damage {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong.
    pub message: String,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum DecimalMark<'a> {
    /// Worked out from these rows if a number needs it.
    Of(&'a Rows<'a>),
    Given(Option<char>),
}

/// One row, with a cell for each column. Columns count from 0, and one that is out of range is empty.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub(super) header: &'a Header,
    pub(super) cells: &'a [Cell],
    pub(super) text: &'a [u8],
    pub(super) decimal_mark: DecimalMark<'a>,
    pub(super) line: u64,
    pub(super) unchanged: usize,
    pub(super) repaired: bool,
}

impl<'a> Row<'a> {
    /// The line that the row starts on, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the row was glued to another, or had to be read from both ends.
    pub fn is_repaired(&self) -> bool {
        self.repaired
    }

    /// At least this many leading cells are the same as in the row before.
    pub fn unchanged(&self) -> usize {
        self.unchanged
    }

    #[inline]
    fn cell(&self, column: usize) -> &Cell {
        self.cells.get(column).unwrap_or(&Cell::EMPTY)
    }

    /// A cell's bytes as they are between its quotes.
    #[inline]
    pub fn bytes(&self, column: usize) -> &'a [u8] {
        self.cell(column).bytes(self.text)
    }

    /// A cell's text with the blanks inside its quotes kept.
    pub fn verbatim(&self, column: usize) -> Cow<'a, str> {
        self.cell(column).text(self.text)
    }

    /// A cell's text without the blanks around it.
    pub fn text(&self, column: usize) -> Cow<'a, str> {
        match self.verbatim(column) {
            Cow::Borrowed(text) => Cow::Borrowed(text.trim()),
            Cow::Owned(text) => Cow::Owned(text.trim().to_owned()),
        }
    }

    /// A cell as a whole number, also when written `12.0`, `1.2E+3`, `1,234` or `0x1f`. `None` if it is empty.
    #[inline]
    pub fn integer(&self, column: usize) -> Result<Option<u64>, Damage> {
        match self.whole_part(column)? {
            Some((_, Precision::Fraction)) => Err(self.fault(column, Fault::NotWhole)),
            other => Ok(other.map(|(value, _)| value)),
        }
    }

    #[inline]
    pub(crate) fn whole_part(&self, column: usize) -> Result<Option<(u64, Precision)>, Damage> {
        match number::digits(self.bytes(column)) {
            Some(value) => Ok(Some((value, Precision::Exact))),
            None => self.spelled_whole_part(column),
        }
    }

    #[cold]
    fn spelled_whole_part(&self, column: usize) -> Result<Option<(u64, Precision)>, Damage> {
        let text = self.text(column);
        let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
        if let Some(value) = hex.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            return Ok(Some((value, Precision::Exact)));
        }
        let Some(plain) = self.plain(column, true)? else { return Ok(None) };
        number::whole_part(&plain).map(Some).ok_or_else(|| self.fault(column, Fault::NotWhole))
    }

    /// A cell as a finite number, also when written with a decimal comma. `None` if it is empty.
    #[inline]
    pub fn real(&self, column: usize) -> Result<Option<f64>, Damage> {
        let bytes = self.bytes(column);
        if let Some(value) = number::digits(bytes.strip_suffix(b".000000").unwrap_or(bytes)) {
            return Ok(Some(value as f64));
        }
        // Only three digits after a point can be a group of thousands.
        if bytes.len().checked_sub(4).is_none_or(|at| bytes[at] != b'.')
            && let Some(value) = str::from_utf8(bytes).ok().and_then(|text| text.parse::<f64>().ok())
            && value.is_finite()
        {
            return Ok(Some(value));
        }
        Ok(self.plain(column, false)?.and_then(|plain| plain.parse().ok()))
    }

    pub(crate) fn decimal_mark(&self) -> Option<char> {
        match self.decimal_mark {
            DecimalMark::Of(rows) => rows.decimal_mark(),
            DecimalMark::Given(mark) => mark,
        }
    }

    fn plain(&self, column: usize, is_whole: bool) -> Result<Option<String>, Damage> {
        let text = self.text(column);
        if number::is_missing(&text) {
            return Ok(None);
        }
        let has_commas = self.header.separator == b',';
        let decimal = match number::mark(&text) {
            Mark::Unneeded => '.',
            Mark::Is(mark) => mark,
            Mark::Perhaps(mark) => match self.decimal_mark() {
                Some(known) => known,
                None if has_commas && (mark == '.' || is_whole) => '.',
                None if is_whole && !text.ends_with("000") => number::other_mark(mark),
                None => return Err(self.fault(column, Fault::Ambiguous)),
            },
        };
        number::plain(&text, decimal).map(Some).ok_or_else(|| self.fault(column, Fault::NotANumber))
    }

    /// Damage that names a cell's column and shows its text, followed by `complaint`.
    #[cold]
    pub fn fault(&self, column: usize, complaint: impl std::fmt::Display) -> Damage {
        let name = self.header.names().get(column).map_or("", String::as_str);
        let text: String = self.text(column).chars().take(40).collect();
        Damage { line: self.line, message: format!("{name} \"{text}\" {complaint}") }
    }
}

/// Makes rows of cells that come from somewhere other than a CSV file.
#[derive(Debug, Default)]
pub(crate) struct RowBuilder {
    text: Vec<u8>,
    cells: Vec<Cell>,
}

impl RowBuilder {
    pub fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let start = self.text.len();
        self.text.extend_from_slice(bytes);
        self.cells.push(Cell { start, end: self.text.len(), ..Cell::EMPTY });
    }

    pub fn row<'a>(&'a self, header: &'a Header, line: u64, decimal_mark: Option<char>) -> Row<'a> {
        let decimal_mark = DecimalMark::Given(decimal_mark);
        Row { header, cells: &self.cells, text: &self.text, decimal_mark, line, unchanged: 0, repaired: false }
    }
}
