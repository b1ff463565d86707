//! Fitting a line to its header. Beyond sound CSV, these are read, where there is only one way to:
//!
//! - rocprofv3 puts a user's text in quotes and escapes nothing, and scripts drop the quotes around a C++ name.
//! - rocprofv2 with `--plugin-version 1` has `sig` and `obj` in its header and not in its rows.
//! - A file without a last line break, joined to another, has two rows on one line.

use csv::ByteRecord;

use super::header::{Header, Plugin1Columns};
use super::split::{Split, Splitter, quoted};

/// The most rows that are looked for on one line.
const GLUE_LIMIT: usize = 64;

/// A row with a cell for each column.
#[derive(Debug)]
pub(super) struct Fit {
    pub cells: ByteRecord,
    /// How much of the line it is. What is left is another row.
    pub length: usize,
    /// Whether the user should be told how it was read.
    pub is_repaired: bool,
}

/// Why a line is no row.
#[derive(Debug, thiserror::Error)]
pub(super) enum Misfit {
    #[error("a quote is not closed in this row")]
    Quote,
    #[error("the header has {columns} cells and this row has {found}")]
    Cells { columns: usize, found: usize },
    #[error("the header has {columns} cells and this row has {found}, as if rows were glued together")]
    Glue { columns: usize, found: usize },
}

/// Makes rows of the lines of one table.
#[derive(Debug)]
pub(super) struct Mender<'a> {
    header: &'a Header,
    splitter: Splitter,
}

impl<'a> Mender<'a> {
    pub fn new(header: &'a Header) -> Self {
        Self { header, splitter: Splitter::new(header.separator) }
    }

    pub fn fit(&mut self, line: &[u8]) -> Result<Fit, Misfit> {
        let split = self.splitter.split(line);
        if let Some(cells) = self.in_columns(&split) {
            return Ok(Fit { cells, length: line.len(), is_repaired: false });
        }
        if let Some(fit) = self.first_of_glued_rows(line, &split) {
            return Ok(fit);
        }
        let header = self.header;
        let mut readings = header.free_text.iter().filter_map(|&column| self.with_free_text(line, &split, column));
        if let Some(fit) = readings.next()
            && readings.next().is_none()
        {
            return Ok(fit);
        }
        let columns = header.names().len();
        let found = split.cells.len();
        match self.rows_on_line(&split) {
            _ if !split.is_sound => Err(Misfit::Quote),
            Some(2..) => Err(Misfit::Glue { columns, found }),
            _ => Err(Misfit::Cells { columns, found }),
        }
    }

    /// The last line of a row over several may fit too, but it closes a quote that it did not open.
    pub fn is_row_by_itself(&mut self, line: &[u8]) -> bool {
        let Ok(fit) = self.fit(line) else { return false };
        let has_lone_quote = memchr::memchr_iter(b'"', line).count() % 2 == 1;
        let closes_quote = has_lone_quote && fit.cells.iter().any(|cell| cell.ends_with(b"\""));
        self.header.names().len() > 1 && !fit.cells.iter().all(is_blank) && !closes_quote
    }

    /// A cell for each column, if the line has them. A spreadsheet pads rows with empty cells.
    fn in_columns(&self, split: &Split) -> Option<ByteRecord> {
        if !split.is_sound {
            return None;
        }
        let columns = self.header.names().len();
        let mut cells: Vec<&[u8]> = split.cells.iter().collect();
        if cells.iter().all(|cell| is_blank(cell)) {
            cells = vec![b""; columns];
        }
        if let Some(at) = self.header.plugin_1 {
            insert_sig_and_obj(&mut cells, at);
        }
        let padding = cells.get(columns..)?;
        // A number in a last column of text may have been pushed there by a separator too many.
        let is_shifted =
            !padding.is_empty() && self.header.free_text.contains(&(columns - 1)) && is_number(cells[columns - 1]);
        if is_shifted || !padding.iter().all(|cell| is_blank(cell)) {
            return None;
        }
        Some(cells[..columns].into())
    }

    /// How many rows have as many cells as this line, when each one's last cell is glued to the next one's first.
    fn rows_on_line(&self, split: &Split) -> Option<usize> {
        let separators = split.cells.len().checked_sub(1)?;
        let in_each_row = self.header.names().len() - 1;
        (separators.checked_rem(in_each_row)? == 0).then(|| separators / in_each_row)
    }

    /// The joint shows where a number is followed by text. Between two numbers there is no telling where one ends.
    fn first_of_glued_rows(&mut self, line: &[u8], split: &Split) -> Option<Fit> {
        let last_column = self.header.names().len() - 1;
        if !(2..=GLUE_LIMIT).contains(&self.rows_on_line(split)?) || is_number(&split.cells[last_column]) {
            return None;
        }
        let start = *split.starts.get(last_column)?;
        let digits = line[start..].iter().position(|byte| !byte.is_ascii_digit() && *byte != b'.')?;
        if digits == 0 {
            return None;
        }
        let first = self.splitter.split(&line[..start + digits]);
        Some(Fit { cells: self.in_columns(&first)?, length: start + digits, is_repaired: true })
    }

    /// The row with its other cells counted from both ends of the line, and all that is between them in `column`.
    fn with_free_text(&mut self, line: &[u8], split: &Split, column: usize) -> Option<Fit> {
        let separator = self.header.separator;
        let following = self.header.names().len() - 1 - column;
        let start = *split.starts.get(column)?;
        let end = separator_before_last(following, line, separator)?;
        let written = line.get(start..end)?.trim_ascii();
        let text = match written.strip_prefix(b"\"") {
            // Where every quote is in its place, the cell too many could be any of them.
            Some(_) if split.is_sound => return None,
            Some(rest) => rest.strip_suffix(b"\"")?,
            None if is_one_name(written, separator, following == 0) => written,
            None => return None,
        };
        let escaped = self.splitter.split(&[&line[..start], &quoted(text), &line[end..]].concat());
        let cells = self.in_columns(&escaped)?;
        let has_other_quotes = cells.iter().enumerate().any(|(at, cell)| at != column && cell.contains(&b'"'));
        if has_other_quotes || (column > 0 && holds_start_of_row(text, &cells[0], separator)) {
            return None;
        }
        Some(Fit { cells, length: line.len(), is_repaired: text.contains(&separator) })
    }
}

/// Mends a row that has its last cell, 0, two columns early. A row that was cut short has a time there.
fn insert_sig_and_obj(cells: &mut Vec<&[u8]>, at: Plugin1Columns) {
    let last = at.complete_ns - 2;
    let is_zero = cells.get(last).is_some_and(|cell| matches!(cell.trim_ascii(), b"0" | b"0.0" | b"0,0"));
    if is_zero && cells[last + 1..].iter().take(2).all(|cell| is_blank(cell)) {
        cells.resize(cells.len().max(at.complete_ns + 1), b"");
        cells[at.sig..=at.complete_ns].rotate_right(2);
    }
}

fn is_blank(cell: &[u8]) -> bool {
    cell.trim_ascii().is_empty()
}

fn is_number(cell: &[u8]) -> bool {
    let text = String::from_utf8_lossy(cell.trim_ascii());
    text.starts_with("0x") || text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Where the separator before the last `count` cells is.
fn separator_before_last(count: usize, line: &[u8], separator: u8) -> Option<usize> {
    let mut end = line.len();
    for _ in 0..count {
        if let Some(before_quote) = line[..end].trim_ascii_end().strip_suffix(b"\"") {
            end = memchr::memrchr(b'"', before_quote)?;
        }
        end = memchr::memrchr(separator, &line[..end])?;
    }
    Some(end)
}

/// Whether text without quotes is one cell: a C++ name with its separators in brackets, or a path that ends the row.
fn is_one_name(text: &[u8], separator: u8, is_last: bool) -> bool {
    let mut depth = 0_i64;
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'"' => return false,
            b'(' | b'<' | b'[' | b'{' => depth += 1,
            b')' | b'>' | b']' | b'}' => depth -= 1,
            _ if *byte == separator && depth <= 0 => return is_last && text[..at].contains(&b'/'),
            _ => {}
        }
    }
    depth == 0
}

/// Whether free text is really the rest of a row that was cut short and the start of the next. That shows by the
/// row's first cell, such as `KERNEL_DISPATCH`, coming again, or by a cell of digits next to a quoted one.
fn holds_start_of_row(text: &[u8], first_cell: &[u8], separator: u8) -> bool {
    let is_label = first_cell.len() > 3 && !is_number(first_cell);
    let pieces: Vec<&[u8]> = text.split(|&byte| byte == separator).collect();
    pieces.windows(2).any(|pair| {
        (is_label && pair[0].strip_suffix(b"\"").unwrap_or(pair[0]).ends_with(first_cell))
            || (pair[0].ends_with(b"\"") && is_number(pair[1]))
            || (is_number(pair[0]) && pair[1].starts_with(b"\""))
    })
}
