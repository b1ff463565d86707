//! One row's cells as text and numbers.

use std::borrow::Cow;

use super::header::Header;
use super::number::{self, Fault, Precision};

/// A row or cell that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Damage {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong.
    pub message: String,
}

/// A cell that a database holds as a number.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "sqlite"), allow(dead_code))]
pub(crate) enum Number {
    Integer(u64),
    Real(f64),
}

/// Where a cell is in its row's bytes.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cell {
    pub start: usize,
    pub end: usize,
    /// `None` for text.
    number: Option<Number>,
}

impl Cell {
    #[inline]
    pub fn text(start: usize, end: usize) -> Self {
        Self { start, end, number: None }
    }
}

/// One row, with a cell for each column. Columns count from 0, and one that is out of range is empty.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    header: &'a Header,
    line: u64,
    pub(super) cells: &'a [Cell],
    pub(super) text: &'a [u8],
    pub(super) unchanged: usize,
    pub(super) is_repaired: bool,
}

impl<'a> Row<'a> {
    /// The line that the row starts on, counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the row was glued to another, or had to be read from both ends.
    pub fn is_repaired(&self) -> bool {
        self.is_repaired
    }

    /// At least this many leading cells are the same as in the row before.
    pub fn unchanged(&self) -> usize {
        self.unchanged
    }

    /// Whether the row is neither blank nor the header again.
    #[inline]
    pub(super) fn has_data(&self) -> bool {
        if self.bytes(0).first().is_some_and(u8::is_ascii_digit) {
            return true;
        }
        let columns = 0..self.cells.len();
        !columns.clone().all(|column| self.bytes(column).trim_ascii().is_empty())
            && !columns.into_iter().all(|column| self.header.is_named(column, self.bytes(column)))
    }

    /// A cell as it is stored, for comparing cells: its text, or the eight bytes of a database's number.
    #[inline]
    pub fn bytes(&self, column: usize) -> &'a [u8] {
        self.cells.get(column).map_or(&[], |cell| &self.text[cell.start..cell.end])
    }

    #[inline]
    fn number(&self, column: usize) -> Option<Number> {
        self.cells.get(column)?.number
    }

    /// A cell's text without the blanks around it.
    pub fn text(&self, column: usize) -> Cow<'a, str> {
        match self.number(column) {
            Some(Number::Integer(value)) => value.to_string().into(),
            Some(Number::Real(value)) => value.to_string().into(),
            None => match str::from_utf8(self.bytes(column)) {
                Ok(text) => text.trim().into(),
                Err(_) => String::from_utf8_lossy(self.bytes(column)).trim().to_owned().into(),
            },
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

    /// Like [`Row::integer`], but a spreadsheet shows a long number as `3.51844E+13` and saves what it shows, and
    /// that is an error here.
    pub fn exact_integer(&self, column: usize) -> Result<Option<u64>, Damage> {
        if let Some((_, Precision::Rounded)) = self.whole_part(column)? {
            let complaint = "was rounded by a spreadsheet; format the column as a whole number and save again";
            return Err(self.fault(column, complaint));
        }
        self.integer(column)
    }

    /// A cell that is nothing but a whole number, as most are. Any other needs [`Row::integer`].
    #[inline]
    pub(crate) fn plain_integer(&self, column: usize) -> Option<u64> {
        match self.cells.get(column)?.number {
            Some(Number::Integer(value)) => Some(value),
            Some(Number::Real(_)) => None,
            None => number::digits(self.bytes(column)),
        }
    }

    #[inline]
    pub(crate) fn whole_part(&self, column: usize) -> Result<Option<(u64, Precision)>, Damage> {
        match self.plain_integer(column) {
            Some(value) => Ok(Some((value, Precision::Exact))),
            None if column >= self.cells.len() => Ok(None),
            None => self.whole_part_of_decimal(column),
        }
    }

    #[cold]
    fn whole_part_of_decimal(&self, column: usize) -> Result<Option<(u64, Precision)>, Damage> {
        match self.number(column) {
            Some(Number::Real(value)) if (0.0..u64::MAX as f64).contains(&value) => {
                Ok(Some((value as u64, if value.fract() == 0.0 { Precision::Exact } else { Precision::Fraction })))
            }
            Some(_) => Err(self.fault(column, Fault::NotWhole)),
            None => self.parse(column, number::whole_part),
        }
    }

    /// A cell as a finite number, also when written with a decimal comma. `None` if it is empty.
    #[inline]
    pub fn real(&self, column: usize) -> Result<Option<f64>, Damage> {
        match self.number(column) {
            Some(Number::Integer(value)) => Ok(Some(value as f64)),
            Some(Number::Real(value)) if value.is_finite() => Ok(Some(value)),
            Some(Number::Real(_)) => Err(self.fault(column, Fault::NotANumber)),
            None => match number::with_six_decimals(self.bytes(column)) {
                Some(value) => Ok(Some(value)),
                None => self.parse(column, number::real),
            },
        }
    }

    #[inline]
    fn parse<T>(&self, column: usize, parser: impl Fn(&str, u8) -> Result<T, Fault>) -> Result<Option<T>, Damage> {
        let text = self.text(column);
        // Python writes a missing value as `None`.
        if text.is_empty() || text.eq_ignore_ascii_case("none") {
            return Ok(None);
        }
        parser(&text, self.header.separator).map(Some).map_err(|fault| self.fault(column, fault))
    }

    /// Damage that names a cell's column and shows its text, followed by `complaint`.
    #[cold]
    pub fn fault(&self, column: usize, complaint: impl std::fmt::Display) -> Damage {
        let name = self.header.names().get(column).map_or("", String::as_str);
        let text: String = self.text(column).chars().take(40).collect();
        Damage { line: self.line, message: format!("{name} \"{text}\" {complaint}") }
    }
}

/// Makes a row of cells that come one at a time.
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

    pub fn push(&mut self, text: &[u8]) {
        self.push_cell(text, None);
    }

    #[cfg(feature = "sqlite")]
    pub fn push_number(&mut self, number: Number) {
        let bytes = match number {
            Number::Integer(value) => value.to_be_bytes(),
            Number::Real(value) => value.to_be_bytes(),
        };
        self.push_cell(&bytes, Some(number));
    }

    fn push_cell(&mut self, bytes: &[u8], number: Option<Number>) {
        let start = self.text.len();
        self.text.extend_from_slice(bytes);
        self.cells.push(Cell { start, end: self.text.len(), number });
    }

    #[inline]
    pub fn row<'a>(&'a self, header: &'a Header, line: u64) -> Row<'a> {
        Row { header, line, cells: &self.cells, text: &self.text, unchanged: 0, is_repaired: false }
    }
}
