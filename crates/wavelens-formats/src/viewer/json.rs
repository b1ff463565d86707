//! Compact JSON written straight to a file. Nearly all of a viewer folder is rows of integers.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

const BUFFER_BYTES: usize = 128 << 10;

/// A file being written. The first error waits for [`write`], which keeps checks out of the loops.
pub struct Json {
    buffer: Vec<u8>,
    file: io::Result<File>,
}

/// Writes the file at `path`.
pub fn write(path: &Path, fill: impl FnOnce(&mut Json)) -> io::Result<()> {
    let mut json = Json { buffer: Vec::with_capacity(BUFFER_BYTES + 1024), file: Ok(File::create(path)?) };
    fill(&mut json);
    json.flush();
    json.file.map(drop)
}

impl Json {
    fn flush(&mut self) {
        if let Ok(file) = &mut self.file
            && let Err(error) = file.write_all(&self.buffer)
        {
            self.file = Err(error);
        }
        self.buffer.clear();
    }

    /// Makes the file fail.
    pub fn fail(&mut self, error: io::Error) {
        self.file = Err(error);
    }

    /// Punctuation and fixed keys.
    #[inline]
    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.buffer.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn int(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(value))
    }

    /// Text, and small things with names.
    pub fn value(&mut self, value: &(impl serde::Serialize + ?Sized)) -> &mut Self {
        if let Err(error) = serde_json::to_writer(&mut self.buffer, value) {
            self.fail(error.into());
        }
        self
    }

    /// A number as an object's key, with its colon.
    pub fn key(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw("\"").int(number).raw("\":")
    }

    /// A short list of integers.
    #[inline]
    pub fn row<const N: usize>(&mut self, cells: [i64; N]) -> &mut Self {
        for (index, cell) in cells.into_iter().enumerate() {
            self.buffer.push(if index == 0 { b'[' } else { b',' });
            match u8::try_from(cell) {
                Ok(digit @ 0..10) => self.buffer.push(b'0' + digit),
                _ => _ = self.int(cell),
            }
        }
        self.raw("]")
    }

    /// Each of `items`, with commas between them.
    #[inline]
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut item: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, value) in items.into_iter().enumerate() {
            if index > 0 {
                self.buffer.push(b',');
            }
            item(self, value);
            if self.buffer.len() >= BUFFER_BYTES {
                self.flush();
            }
        }
        self
    }

    #[inline]
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        item: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        self.raw("[").each(items, item).raw("]")
    }
}
