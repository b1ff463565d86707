//! Where trace bytes come from.

use std::io::{self, Read, Seek, SeekFrom};

/// A trace of known length, read in windows that mostly move forward.
pub trait Source: Send {
    /// The length of the trace in bytes.
    fn size(&self) -> u64;

    /// The `length` bytes at `offset`; fewer only where the trace ends.
    fn window(&mut self, offset: u64, length: usize) -> io::Result<&[u8]>;
}

impl Source for &[u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn window(&mut self, offset: u64, length: usize) -> io::Result<&[u8]> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..)).unwrap_or_default();
        Ok(&rest[..length.min(rest.len())])
    }
}

/// A file, or anything else that can seek, read through one buffer.
#[derive(Debug)]
pub struct Windowed<R> {
    reader: R,
    size: u64,
    /// The bytes from `start`, which end where the reader stands.
    buffer: Vec<u8>,
    start: u64,
}

/// Large enough that reading costs few system calls, small enough to stay in the second-level cache.
const READ_AHEAD: usize = 128 << 10;

impl<R: Read + Seek + Send> Windowed<R> {
    /// Wraps a reader that stands at the start of `size` bytes.
    pub fn new(reader: R, size: u64) -> Self {
        Self { reader, size, buffer: Vec::new(), start: 0 }
    }

    fn refill(&mut self, offset: u64, length: usize) -> io::Result<()> {
        let end = self.start + self.buffer.len() as u64;
        let kept = if (self.start..=end).contains(&offset) {
            self.buffer.copy_within((offset - self.start) as usize.., 0);
            (end - offset) as usize
        } else {
            self.reader.seek(SeekFrom::Start(offset))?;
            0
        };
        self.start = offset;
        self.buffer.resize((self.size - offset).min((length + READ_AHEAD) as u64) as usize, 0);
        self.reader.read_exact(&mut self.buffer[kept..])
    }
}

impl<R: Read + Seek + Send> Source for Windowed<R> {
    fn size(&self) -> u64 {
        self.size
    }

    fn window(&mut self, offset: u64, length: usize) -> io::Result<&[u8]> {
        let offset = offset.min(self.size);
        let length = (self.size - offset).min(length as u64) as usize;
        if offset < self.start || offset + length as u64 > self.start + self.buffer.len() as u64 {
            self.refill(offset, length)?;
        }
        Ok(&self.buffer[(offset - self.start) as usize..][..length])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_gives_the_windows_of_its_bytes_in_any_order() {
        let bytes: Vec<u8> = (0..700_000u32).map(|n| (n % 251) as u8).collect();
        let mut file = Windowed::new(io::Cursor::new(&bytes), bytes.len() as u64);
        for (offset, length) in [(0, 8), (131_000, 500), (600_000, 200_000), (5, 300_000), (699_999, 8), (800_000, 8)] {
            assert_eq!(file.window(offset, length).unwrap(), (&bytes[..]).window(offset, length).unwrap());
        }
    }
}
