//! A block of lines into rows.

use super::header::Header;
use super::mend::{Fit, Mender, Misfit};
use super::quick::QuickSplitter;
use super::row::{Damage, Row, RowBuilder};
use super::split::Line;

/// The most lines that one row may be spread over.
const LINE_LIMIT: u64 = 64;

/// The rows of one block.
#[derive(Debug)]
pub(crate) struct Rows<'a> {
    header: &'a Header,
    block: &'a [u8],
    /// Where the current row starts, and on which line.
    start: usize,
    line: u64,
    /// Where the next row starts, and how many lines were begun before that.
    next: usize,
    lines: u64,
    /// Whether the next row starts in the middle of a line.
    next_is_glued: bool,
    quick: QuickSplitter<'a>,
    /// Made when a line first needs it.
    mender: Option<Mender<'a>>,
    /// The current row, unless `quick` has it.
    fitted: RowBuilder,
    is_repaired: bool,
}

impl<'a> Rows<'a> {
    /// Starts on a block that comes after `lines` lines.
    pub(crate) fn new(header: &'a Header, block: &'a [u8], lines: u64) -> Self {
        Self {
            header,
            block,
            start: 0,
            line: lines,
            next: 0,
            lines,
            next_is_glued: false,
            quick: QuickSplitter::default(),
            mender: None,
            fitted: RowBuilder::default(),
            is_repaired: false,
        }
    }

    /// The number of the last line read.
    pub(crate) fn lines(&self) -> u64 {
        self.lines
    }

    /// The next row, or why it cannot be read. Blank rows and repeats of the header are passed over.
    #[inline]
    pub(crate) fn next_row(&mut self) -> Option<Result<Row<'_>, Damage>> {
        while self.next < self.block.len() {
            self.is_repaired = std::mem::take(&mut self.next_is_glued);
            if !self.is_repaired {
                self.lines += 1;
            }
            self.line = self.lines;
            self.start = self.next;
            self.next += self.quick.split(&self.block[self.start..], self.header.separator);
            if !self.quick_split_fits() {
                self.quick.cells.clear();
                if let Err(message) = self.fit_line() {
                    return Some(Err(Damage { line: self.line, message }));
                }
            }
            if self.row().has_data() {
                return Some(Ok(self.row()));
            }
            self.quick.cells.clear();
        }
        None
    }

    #[inline]
    fn quick_split_fits(&self) -> bool {
        let cells = &self.quick.cells;
        // A spreadsheet pads the rows that lack `sig` and `obj` to the header's length.
        cells.len() == self.header.names().len()
            && self.header.plugin_1.is_none_or(|at| cells[at.complete_ns].start < cells[at.complete_ns].end)
    }

    #[inline]
    fn row(&self) -> Row<'_> {
        let mut row = self.fitted.row(self.header, self.line);
        row.is_repaired = self.is_repaired;
        if !self.quick.cells.is_empty() {
            row.text = self.quick.line;
            row.cells = &self.quick.cells;
            row.unchanged = self.quick.unchanged;
        }
        row
    }

    fn mender(&mut self) -> &mut Mender<'a> {
        self.mender.get_or_insert_with(|| Mender::new(self.header))
    }

    #[cold]
    fn fit_line(&mut self) -> Result<(), String> {
        let line = self.quick.line;
        self.fitted.clear();
        if line.is_empty() {
            return Ok(());
        }
        let fit = match self.mender().fit(line) {
            Ok(fit) => fit,
            Err(Misfit::Quote) => self.join_lines()?,
            Err(misfit) => return Err(misfit.to_string()),
        };
        let end = self.start + fit.length;
        if Line::at(self.block, end).end > end {
            self.next = end;
            self.next_is_glued = true;
        }
        self.is_repaired |= fit.is_repaired;
        for cell in &fit.cells {
            self.fitted.push(cell);
        }
        Ok(())
    }

    /// Takes in the following lines until the row fits, but never one that is a row by itself.
    fn join_lines(&mut self) -> Result<Fit, String> {
        let block = self.block;
        while self.next < block.len() && self.lines - self.line + 1 < LINE_LIMIT {
            let Line { end, next } = Line::at(block, self.next);
            let added = &block[self.next..end];
            if self.mender().is_row_by_itself(added) {
                break;
            }
            self.next = next;
            self.lines += 1;
            let joined = &block[self.start..end];
            if added.contains(&b'"')
                && let Ok(fit) = self.mender().fit(joined)
            {
                return Ok(fit);
            }
        }
        if self.lines == self.line {
            return Err(Misfit::Quote.to_string());
        }
        Err(format!("{}, which runs over {} lines", Misfit::Quote, self.lines - self.line + 1))
    }
}

/// How much of `text` is rows that nothing after it can change.
pub(super) fn whole_rows(header: &Header, text: &[u8]) -> usize {
    // A last CR may be half of a CRLF.
    let lines = &text[..last_line_start(text.strip_suffix(b"\r").unwrap_or(text))];
    let trimmed = lines.trim_ascii_end();
    let mut last_line = Rows::new(header, &lines[last_line_start(trimmed)..], 0);
    if header.names().len() > 1 && matches!(last_line.next_row(), Some(Ok(_))) {
        return lines.len();
    }
    let mut rows = Rows::new(header, lines, 0);
    while let Some(row) = rows.next_row() {
        if row.is_err() && rows.next == lines.len() {
            return last_line_start(&lines[..rows.start]);
        }
    }
    lines.len()
}

fn last_line_start(text: &[u8]) -> usize {
    memchr::memrchr2(b'\n', b'\r', text).map_or(0, |at| at + 1)
}
