//! A block of lines into rows.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use super::cells::{Cell, Quoting, line_end, split};
use super::header::Header;
use super::number::{self, Fault, Mark, Precision};
use super::repair;

/// The most lines that one row may be spread over.
const LINE_LIMIT: u64 = 64;
/// The most rows that are looked for on one line.
const GLUE_LIMIT: usize = 64;

/// A row or cell that cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Damage {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong.
    pub message: String,
}

/// The rows of one block.
#[derive(Debug)]
pub struct Rows<'a> {
    header: &'a Header,
    block: &'a [u8],
    at: usize,
    lines: u64,
    /// The current row.
    span: Range<usize>,
    cells: Vec<Cell>,
    /// Whether `cells` is the plain split of one line, so that a line that starts alike can keep some of them.
    reusable: bool,
    /// How many rows were already taken from the line that goes on at `at`.
    glued: usize,
    decimal_mark: OnceCell<Option<char>>,
}

impl<'a> Rows<'a> {
    /// Starts on a block that comes after `lines` lines.
    pub(crate) fn new(header: &'a Header, block: &'a [u8], lines: u64) -> Self {
        let (span, cells, decimal_mark) = (0..0, Vec::new(), OnceCell::new());
        Self { header, block, at: 0, lines, span, cells, reusable: false, glued: 0, decimal_mark }
    }

    /// The number of the last line read.
    pub(crate) fn lines(&self) -> u64 {
        self.lines
    }

    #[inline]
    pub(crate) fn next_row(&mut self) -> Option<Result<Row<'_>, Damage>> {
        loop {
            if self.at >= self.block.len() {
                return None;
            }
            let was_glued = self.glued > 0;
            self.lines += u64::from(!was_glued);
            let (line, unchanged) = (self.lines, self.split_next_line());
            self.reusable = self.cells.len() == self.header.names().len()
                && self.cells.last().is_some_and(|cell| cell.quoting != Quoting::Open);
            let glued = std::mem::take(&mut self.glued);
            if self.is_blank() {
                self.reusable = false;
                continue;
            }
            let repaired = match if self.reusable { Ok(false) } else { self.repair(glued) } {
                Ok(repaired) => repaired || was_glued,
                Err(message) => return Some(Err(Damage { line, message })),
            };
            if self.repeats_header() {
                self.reusable = false;
                continue;
            }
            let unchanged = if self.reusable { unchanged } else { 0 };
            return Some(Ok(Row { rows: self, text: &self.block[self.span.clone()], line, unchanged, repaired }));
        }
    }

    /// Returns how many leading cells are those of the row before. A counter file repeats a dispatch's cells, long
    /// kernel name and all, for each counter, and comparing them is much quicker than splitting them again.
    #[inline]
    fn split_next_line(&mut self) -> usize {
        let before = if self.reusable { &self.block[self.span.clone()] } else { &[] };
        let shared = common_prefix(before, &self.block[self.at..]);
        let unchanged = self.cells.iter().rposition(|cell| cell.next <= shared).map_or(0, |last| last + 1);
        self.cells.truncate(unchanged);
        let (end, next) = line_end(self.block, self.at + shared);
        (self.span, self.at) = (self.at..end, next);
        split(&self.block[self.span.clone()], self.header.separator, &mut self.cells);
        unchanged
    }

    #[inline]
    fn is_blank(&self) -> bool {
        let line = &self.block[self.span.clone()];
        self.cells.iter().all(|cell| cell.bytes(line).trim_ascii().is_empty() && cell.quoting != Quoting::Open)
    }

    #[inline]
    fn repeats_header(&self) -> bool {
        let line = &self.block[self.span.clone()];
        !self.cells[0].bytes(line).first().is_some_and(u8::is_ascii_digit)
            && self.cells.iter().enumerate().all(|(column, cell)| self.header.is_named(column, cell.bytes(line)))
    }

    /// Makes a row of a line that does not fit as it is. Returns whether that took more than dropping empty cells.
    #[cold]
    fn repair(&mut self, glued: usize) -> Result<bool, String> {
        let line = &self.block[self.span.clone()];
        let (found, columns) = (self.cells.len(), self.header.names().len());
        if let Some(second) = repair::second_row(self.header, line, &self.cells).filter(|_| glued < GLUE_LIMIT)
            && let Some(cells) = fitted(self.header, &line[..second])
        {
            self.span.end = self.span.start + second;
            (self.at, self.cells, self.glued) = (self.span.end, cells, glued + 1);
            return Ok(true);
        }
        let last_column = self.cells.get(columns - 1).copied();
        if repair::fit(self.header, line, &mut self.cells) {
            return Ok(self.cells.last().copied() != last_column);
        }
        let is_open = self.cells.iter().any(|cell| matches!(cell.quoting, Quoting::Open | Quoting::Unescaped));
        if !is_open {
            return Err(format!("the header has {columns} cells and this row has {found}"));
        }
        let first = self.lines;
        if self.join_lines() {
            return Ok(false);
        }
        let reach = if self.lines > first { format!(", which runs to line {}", self.lines) } else { String::new() };
        Err(format!("a quote is not closed in this row{reach}"))
    }

    /// Takes in following lines, short of one that is a row by itself, until the row fits.
    fn join_lines(&mut self) -> bool {
        for _ in 1..LINE_LIMIT {
            let (end, next) = line_end(self.block, self.at);
            let added = &self.block[self.at..end];
            if next == self.at || (self.header.names().len() > 1 && fitted(self.header, added).is_some()) {
                break;
            }
            (self.span.end, self.at, self.lines) = (end, next, self.lines + 1);
            if added.contains(&b'"')
                && let Some(cells) = fitted(self.header, &self.block[self.span.clone()])
            {
                self.cells = cells;
                return true;
            }
        }
        false
    }

    /// The decimal mark, if the numbers of this block that can be read in only one way agree on it.
    fn decimal_mark(&self) -> Option<char> {
        *self.decimal_mark.get_or_init(|| {
            let mut marks = Vec::new();
            let mut rows = Rows::new(self.header, self.block, 0);
            while let Some(row) = rows.next_row() {
                let Ok(row) = row else { continue };
                for text in (0..self.header.names().len()).map(|column| row.text(column)) {
                    if let Mark::Is(mark) = number::mark(&text)
                        && !marks.contains(&mark)
                        && number::plain(&text, mark).is_some()
                    {
                        marks.push(mark);
                    }
                }
            }
            marks.first().copied().filter(|_| marks.len() == 1)
        })
    }
}

fn fitted(header: &Header, line: &[u8]) -> Option<Vec<Cell>> {
    let mut cells = Vec::new();
    split(line, header.separator, &mut cells);
    repair::fit(header, line, &mut cells).then_some(cells)
}

#[inline]
fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let chunks = one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0);
    let whole = 32 * chunks.take_while(|(this, that)| this == that).count();
    whole + one[whole..].iter().zip(&other[whole..]).take_while(|(this, that)| this == that).count()
}

/// How much of `text` is rows that nothing after it can change.
pub(super) fn settled(header: &Header, text: &[u8]) -> usize {
    let last_break = |text: &[u8]| memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1);
    // A last CR may be half of a CRLF.
    let lines = &text[..last_break(text.strip_suffix(b"\r").unwrap_or(text))];
    let trimmed = lines.trim_ascii_end();
    if fitted(header, &trimmed[last_break(trimmed)..]).is_some() {
        return lines.len();
    }
    let (mut rows, mut end) = (Rows::new(header, lines, 0), lines.len());
    while let Some(is_damaged) = rows.next_row().map(|row| row.is_err()) {
        let is_last = rows.at == lines.len();
        end = if is_damaged && is_last { last_break(&lines[..rows.span.start]) } else { lines.len() };
    }
    end
}

/// One row, with a cell for each column. Columns count from 0, and one that is out of range is empty.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    rows: &'a Rows<'a>,
    text: &'a [u8],
    line: u64,
    unchanged: usize,
    repaired: bool,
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
        self.rows.cells.get(column).unwrap_or(&Cell::EMPTY)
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

    fn plain(&self, column: usize, is_whole: bool) -> Result<Option<String>, Damage> {
        let text = self.text(column);
        if number::is_missing(&text) {
            return Ok(None);
        }
        let has_commas = self.rows.header.separator == b',';
        let decimal = match number::mark(&text) {
            Mark::Unneeded => '.',
            Mark::Is(mark) => mark,
            Mark::Perhaps(mark) => match self.rows.decimal_mark() {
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
        let name = self.rows.header.names().get(column).map_or("", String::as_str);
        let text: String = self.text(column).chars().take(40).collect();
        Damage { line: self.line, message: format!("{name} \"{text}\" {complaint}") }
    }
}
