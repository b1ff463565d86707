//! The one tuned path, for lines whose cells hold no quotes. `csv` is its plain twin, and reads all other lines.
//!
//! A counter file repeats a dispatch's cells, long kernel name and all, for each counter. Comparing them with the line
//! above is several times quicker than splitting them again.

use memchr::memchr;

use super::row::Cell;
use super::split::Line;

/// The line that was split last.
#[derive(Debug, Default)]
pub(super) struct QuickSplitter<'a> {
    pub line: &'a [u8],
    /// Empty if the line is one for `csv`.
    pub cells: Vec<Cell>,
    /// How many of the cells were kept from the line before.
    pub unchanged: usize,
}

impl<'a> QuickSplitter<'a> {
    /// Splits the first line of `text`, and returns where the next starts.
    #[inline]
    pub fn split(&mut self, text: &'a [u8], separator: u8) -> usize {
        let shared = common_prefix(self.line, text);
        while self.cells.last().is_some_and(|cell| self.start_after(cell) > shared) {
            self.cells.pop();
        }
        self.unchanged = self.cells.len();
        let mut start = self.cells.last().map_or(0, |cell| self.start_after(cell));
        let Line { end, next } = Line::at(text, shared);
        self.line = &text[..end];
        while start <= end {
            let Some((cell, next_start)) = plain_cell(self.line, start, separator) else {
                self.cells.clear();
                break;
            };
            start = next_start;
            self.cells.push(cell);
        }
        next
    }

    #[inline]
    fn start_after(&self, cell: &Cell) -> usize {
        if self.line.get(cell.end) == Some(&b'"') { cell.end + 2 } else { cell.end + 1 }
    }
}

/// The cell at `start` and where the next starts, unless it has a quote anywhere but around it.
#[inline]
fn plain_cell(line: &[u8], start: usize, separator: u8) -> Option<(Cell, usize)> {
    if line.get(start) == Some(&b'"') {
        let end = start + 1 + memchr(b'"', &line[start + 1..])?;
        return line
            .get(end + 1)
            .is_none_or(|&byte| byte == separator)
            .then_some((Cell::text(start + 1, end), end + 2));
    }
    let end = bare_end(line, start, separator);
    if line.get(end) == Some(&b'"') { None } else { Some((Cell::text(start, end), end + 1)) }
}

/// Where the next separator or quote is. Bare cells are too short to repay a call of `memchr`.
#[inline]
fn bare_end(line: &[u8], mut at: usize, separator: u8) -> usize {
    while let Some(word) = line[at..].first_chunk() {
        let found = first_equal_byte(*word, separator) | first_equal_byte(*word, b'"');
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    line[at..].iter().position(|&byte| byte == separator || byte == b'"').map_or(line.len(), |length| at + length)
}

/// A mask whose lowest set bit is in the first byte of `word` that equals `byte`, or 0 if none does.
#[inline]
fn first_equal_byte(word: [u8; 8], byte: u8) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let difference = u64::from_le_bytes(word) ^ (ONES * u64::from(byte));
    difference.wrapping_sub(ONES) & !difference & (ONES << 7)
}

#[inline]
fn common_prefix(one: &[u8], other: &[u8]) -> usize {
    let chunks = one.as_chunks::<32>().0.iter().zip(other.as_chunks::<32>().0);
    let mut length = 32 * chunks.take_while(|(this, that)| this == that).count();
    while let (Some(this), Some(that)) = (one[length..].first_chunk(), other[length..].first_chunk()) {
        let difference = u64::from_le_bytes(*this) ^ u64::from_le_bytes(*that);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + one[length..].iter().zip(&other[length..]).take_while(|(this, that)| this == that).count()
}
