//! One line into cells, by the `csv` crate.

use std::io::{Cursor, SeekFrom};

use csv::{ByteRecord, Position, ReaderBuilder};

use super::quick::QuickSplitter;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The cells of a line.
#[derive(Debug, Default)]
pub(super) struct Split {
    pub cells: ByteRecord,
    /// Where in the line each cell starts, up to the first with a quote out of place.
    pub starts: Vec<usize>,
    /// Whether every quote is in its place. `csv` reads any other line too, but not as its writer meant it.
    pub is_sound: bool,
}

/// Gives `csv` one line at a time, so that a stray quote cannot reach the rows below it.
#[derive(Debug)]
pub(super) struct Splitter {
    reader: csv::Reader<Cursor<Vec<u8>>>,
    separator: u8,
}

impl Splitter {
    pub fn new(separator: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::default()), separator }
    }

    pub fn split(&mut self, line: &[u8]) -> Split {
        let split = self.split_as_written(line);
        if !split.is_sound {
            let unpadded = self.split_as_written(&without_padding(line, self.separator));
            if unpadded.is_sound {
                return Split { starts: Vec::new(), ..unpadded };
            }
        }
        split
    }

    fn split_as_written(&mut self, line: &[u8]) -> Split {
        line.clone_into(self.reader.get_mut().get_mut());
        let mut split = Split::default();
        let rewound = self.reader.seek_raw(SeekFrom::Start(0), Position::new());
        if rewound.and_then(|()| self.reader.read_byte_record(&mut split.cells)).is_err() {
            return split;
        }
        // The mark is inside a file when several files were joined. `csv` passes over it.
        let mut at = if line.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        for cell in &split.cells {
            split.starts.push(at);
            match written_length(cell, line.get(at..).unwrap_or_default()) {
                Some(length) => at += length + 1,
                None => return split,
            }
        }
        split.is_sound = split.cells.is_empty() || at == line.len() + 1;
        split
    }
}

/// How much of the start of `text` is `cell`, if it is written there as CSV should be.
fn written_length(cell: &[u8], text: &[u8]) -> Option<usize> {
    if text.starts_with(b"\"") {
        let written = quoted(cell);
        return text.starts_with(&written).then_some(written.len());
    }
    if cell.trim_ascii_start().starts_with(b"\"") { None } else { Some(cell.len()) }
}

/// `text` as a quoted cell.
pub(super) fn quoted(text: &[u8]) -> Vec<u8> {
    let pieces: Vec<&[u8]> = text.split(|&byte| byte == b'"').collect();
    [b"\"", pieces.join(&b"\"\""[..]).as_slice(), b"\""].concat()
}

/// The line without the blanks around its cells, as in `1, "a"`, where `csv` would take the quotes for text.
fn without_padding(line: &[u8], separator: u8) -> Vec<u8> {
    let mut is_in_quotes = false;
    let cells = line.split(|&byte| {
        is_in_quotes ^= byte == b'"';
        byte == separator && !is_in_quotes
    });
    cells.map(<[u8]>::trim_ascii).collect::<Vec<_>>().join(&separator)
}

/// The cells of one line. Quoted separators and empty cells keep their columns.
pub fn split_line(line: &[u8], separator: u8) -> Vec<String> {
    let mut quick = QuickSplitter::default();
    quick.split(line, separator);
    let cells = if quick.cells.is_empty() || quick.line.len() < line.len() {
        Splitter::new(separator).split(line).cells
    } else {
        quick.cells.iter().map(|cell| &line[cell.start..cell.end]).collect()
    };
    cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect()
}

/// The end of a line.
#[derive(Debug, Clone, Copy)]
pub(super) struct Line {
    /// Where its line break is.
    pub end: usize,
    /// Where the next line starts.
    pub next: usize,
}

impl Line {
    /// The line of `text` that goes on at `from`. It ends in LF, CRLF or CR.
    #[inline]
    pub fn at(text: &[u8], from: usize) -> Self {
        let Some(length) = memchr::memchr2(b'\n', b'\r', &text[from..]) else {
            return Self { end: text.len(), next: text.len() };
        };
        let end = from + length;
        Self { end, next: if text[end..].starts_with(b"\r\n") { end + 2 } else { end + 1 } }
    }
}
