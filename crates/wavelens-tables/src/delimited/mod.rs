//! The one place that reads CSV, as the profilers write it and as users save it again.
//!
//! `encoding_rs_io` turns bytes into text and `csv` splits it. What is here takes knowledge of the profilers: the
//! header is the first line with known names, a row is judged by whether it fits that header, and a line that fits by
//! itself is always a row.
//!
//! ```
//! use wavelens_tables::delimited::Reader;
//!
//! let saved = "My run\r\n\r\nvaddr; INSTRUCTION\r\n\"1.234.567\";\"; say \"hi\"\"\r\n";
//! let reader = Reader::open(saved.as_bytes(), &["Instruction"], |header| header.has(&["Vaddr"]))?.unwrap();
//! let vaddr = reader.header().find("Vaddr").unwrap();
//! let text = reader.header().find("Instruction").unwrap();
//! reader.for_each_row(|row| {
//!     let row = row.unwrap();
//!     assert_eq!((row.line(), row.integer(vaddr).unwrap()), (4, Some(1_234_567)));
//!     assert_eq!(row.text(text), "; say \"hi\"");
//!     Ok::<(), std::io::Error>(())
//! })?;
//! # Ok::<(), std::io::Error>(())
//! ```

mod header;
mod mend;
pub(crate) mod number;
mod quick;
mod row;
mod rows;
mod split;

use std::io::{self, ErrorKind, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

pub use header::Header;
pub(crate) use header::key;
#[cfg(feature = "sqlite")]
pub(crate) use row::Number;
pub(crate) use row::RowBuilder;
pub use row::{Damage, Row};
pub(crate) use rows::Rows;
use split::Line;
pub use split::split_line;

/// The longest row, in bytes.
pub const ROW_LIMIT: usize = 4 << 20;
/// The header must be among this many lines at the top.
const TITLE_LIMIT: u64 = 100;
const FIRST_READ: usize = 16 << 10;
/// Small enough to stay in a core's cache between being read and being parsed.
const BLOCK: usize = 256 << 10;

/// A source as UTF-8: a byte-order mark is dropped and UTF-16 is converted.
pub(crate) fn text<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// A table whose header has been found.
pub struct Reader<R> {
    header: Header,
    blocks: Blocks<R>,
}

impl<R: Read> Reader<R> {
    /// Finds the first line, under any separator, that `is_header` accepts. `None` if there is none.
    ///
    /// `free_text` names the columns that may hold unescaped quotes and separators.
    pub fn open(source: R, free_text: &[&str], is_header: impl Fn(&Header) -> bool) -> io::Result<Option<Self>> {
        let mut blocks = Blocks { source: text(source), pending: Vec::new(), ended: false };
        let mut start = 0;
        for number in 1..=TITLE_LIMIT {
            let Some(line) = blocks.line_at(start)? else { break };
            if let Some(mut header) = Header::of_line(&blocks.pending[start..line.end], number, &is_header) {
                header.find_faulty_columns(free_text);
                blocks.pending.drain(..line.next);
                return Ok(Some(Self { header, blocks }));
            }
            start = line.next;
        }
        Ok(None)
    }

    /// The columns.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Visits each row in order, or why it cannot be read. Blank rows and repeats of the header are passed over.
    pub fn for_each_row<E: From<io::Error>>(
        self,
        mut visit: impl FnMut(Result<Row<'_>, Damage>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (header, mut blocks) = self.into_blocks();
        let mut buffer = Vec::new();
        let mut lines = header.line();
        while let Some(block) = blocks.next(&header, &mut buffer)? {
            let mut rows = Rows::new(&header, block, lines);
            while let Some(row) = rows.next_row() {
                visit(row)?;
            }
            lines = rows.lines();
        }
        Ok(())
    }

    pub(crate) fn into_blocks(self) -> (Header, Blocks<R>) {
        (self.header, self.blocks)
    }
}

/// The rest of a table in runs of whole rows, which can be parsed apart from each other.
pub(crate) struct Blocks<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    /// What was read and is in no block yet.
    pending: Vec<u8>,
    ended: bool,
}

impl<R: Read> Blocks<R> {
    pub(crate) fn is_finished(&self) -> bool {
        self.ended && self.pending.is_empty()
    }

    /// Reads on until `pending` has the whole line at `start`. `None` at the end of the file or past the limit.
    fn line_at(&mut self, start: usize) -> io::Result<Option<Line>> {
        loop {
            let line = Line::at(&self.pending, start);
            if line.next < self.pending.len() || (self.ended && start < line.next) {
                return Ok(Some(line));
            }
            if self.ended || self.pending.len() > ROW_LIMIT {
                return Ok(None);
            }
            let wanted = self.pending.len().max(FIRST_READ);
            self.pending.reserve(wanted);
            self.ended = (&mut self.source).take(wanted as u64).read_to_end(&mut self.pending)? < wanted;
        }
    }

    /// Reads the next block into `buffer`.
    pub(crate) fn next<'b>(&mut self, header: &Header, buffer: &'b mut Vec<u8>) -> io::Result<Option<&'b [u8]>> {
        let mut filled = self.pending.len();
        buffer.resize(buffer.len().max(filled), 0);
        buffer[..filled].copy_from_slice(&self.pending);
        let mut end = 0;
        while end == 0 && !self.ended {
            if filled > ROW_LIMIT {
                let message = format!("a row is longer than the limit of {} MiB", ROW_LIMIT >> 20);
                return Err(io::Error::new(ErrorKind::InvalidData, message));
            }
            let wanted = filled + BLOCK;
            buffer.resize(buffer.len().max(wanted), 0);
            while filled < wanted && !self.ended {
                let count = self.source.read(&mut buffer[filled..wanted])?;
                filled += count;
                self.ended = count == 0;
            }
            end = rows::whole_rows(header, &buffer[..filled]);
        }
        if self.ended {
            end = filled;
        }
        self.pending.clear();
        self.pending.extend_from_slice(&buffer[end..filled]);
        Ok((end > 0).then(|| &buffer[..end]))
    }
}

#[cfg(test)]
mod tests;
