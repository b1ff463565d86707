//! A block of lines into rows.

use std::cell::OnceCell;
use std::ops::Range;

use super::cells::{Cell, Quoting, line_end, split};
use super::header::Header;
use super::number::{self, Mark};
use super::repair;
use super::row::{Damage, DecimalMark, Row};

/// The most lines that one row may be spread over.
const LINE_LIMIT: u64 = 64;
/// The most rows that are looked for on one line.
const GLUE_LIMIT: usize = 64;

/// The rows of one block.
#[derive(Debug)]
pub(crate) struct Rows<'a> {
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
            let (header, cells, text) = (self.header, &self.cells, &self.block[self.span.clone()]);
            return Some(Ok(Row {
                header,
                cells,
                text,
                decimal_mark: DecimalMark::Of(self),
                line,
                unchanged,
                repaired,
            }));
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
        let is_glued = repair::has_cells_of_several(self.header, found);
        if is_glued || !self.cells.iter().any(Cell::is_broken) {
            let guess = if is_glued { ", as if rows were glued together" } else { "" };
            return Err(format!("the header has {columns} cells and this row has {found}{guess}"));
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
            if next == self.at || is_row_by_itself(self.header, added) {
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
    pub(super) fn decimal_mark(&self) -> Option<char> {
        *self.decimal_mark.get_or_init(|| {
            let mut marks = Vec::new();
            let mut rows = Rows::new(self.header, self.block, 0);
            while let Some(row) = rows.next_row() {
                let Ok(row) = row else { continue };
                for text in (0..self.header.names().len()).map(|column| row.text(column)) {
                    if let Mark::Is(mark) = number::mark(&text)
                        && !marks.contains(&mark)
                        // A spreadsheet may have kept rocprofv3's 0.00000000e+00 as text.
                        && !text.contains('e')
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

/// The last line of a row over several may have the right number of cells too, but it has a quote that none opened.
fn is_row_by_itself(header: &Header, line: &[u8]) -> bool {
    let closes_a_quote = |cell: &Cell| cell.quoting == Quoting::Bare && cell.bytes(line).ends_with(b"\"");
    header.names().len() > 1 && fitted(header, line).is_some_and(|cells| !cells.iter().any(closes_a_quote))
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
