//! Readers of packed data, and the limit on what it may expand to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::Unpacked;
use crate::input::EXPANSION_LIMIT;
use crate::scratch::Scratch;
use crate::{Monitor, disk};

/// Up to this many unpacked bytes, any expansion is allowed.
const ALWAYS_ALLOWED: u64 = 256 << 20;
const NEVER_ALLOWED: u64 = 256 << 30;
const BUFFER: usize = 1 << 17;

/// The bytes that may still be unpacked. Clones share them.
#[derive(Debug, Clone)]
pub(super) struct Room(Arc<AtomicU64>);

impl Room {
    pub fn for_packed(size: u64) -> Self {
        Self::of(size.saturating_mul(EXPANSION_LIMIT).clamp(ALWAYS_ALLOWED, NEVER_ALLOWED))
    }

    pub fn of(bytes: u64) -> Self {
        Self(Arc::new(AtomicU64::new(bytes)))
    }

    pub fn left(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn take(&self, bytes: u64) -> io::Result<()> {
        if self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes)).is_ok() {
            return Ok(());
        }
        let limit = format!("the limit of {EXPANSION_LIMIT} times its size, or of {} GiB", NEVER_ALLOWED >> 30);
        Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it expands past {limit}; unpack it yourself")))
    }
}

/// A reader that stops once its monitor is cancelled or its room is used up, and notes how it ended.
pub(super) struct Watched<R> {
    reader: R,
    monitor: Monitor,
    room: Option<Room>,
    pub has_ended: bool,
    pub has_failed: bool,
}

impl<R> Watched<R> {
    pub fn new(reader: R, monitor: &Monitor) -> Self {
        Self { reader, monitor: monitor.clone(), room: None, has_ended: false, has_failed: false }
    }

    pub fn within(self, room: Room) -> Self {
        Self { room: Some(room), ..self }
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.has_failed = true;
        self.monitor.check().map_err(io::Error::other)?;
        let count = self.reader.read(buffer)?;
        if let Some(room) = &self.room {
            room.take(count as u64)?;
        }
        self.has_failed = false;
        self.has_ended |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}

/// The content of a file that is packed with gzip or zstd, or not at all.
pub(super) fn unpacking(file: File) -> io::Result<Box<dyn Read>> {
    let mut stored = BufReader::with_capacity(BUFFER, file);
    Ok(match stored.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(stored)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(Zstd { stored, decoder: FrameDecoder::new(), is_in_frame: false })
        }
        _ => Box::new(stored),
    })
}

/// Unlike ruzstd's own reader, it goes on after the first frame and checks each one's checksum.
struct Zstd<R> {
    stored: R,
    decoder: FrameDecoder,
    is_in_frame: bool,
}

impl<R: BufRead> Zstd<R> {
    fn begin_frame(&mut self) -> io::Result<()> {
        match self.decoder.reset(&mut self.stored) {
            Ok(()) => self.is_in_frame = true,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut (&mut self.stored).take(length.into()), &mut io::sink())?;
            }
            Err(cause) => return Err(io::Error::other(cause)),
        }
        Ok(())
    }

    fn end_frame(&mut self) -> io::Result<()> {
        self.is_in_frame = false;
        match self.decoder.get_checksum_from_data() {
            Some(stated) if Some(stated) != self.decoder.get_calculated_checksum() => {
                Err(io::Error::other("the checksum is wrong"))
            }
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Zstd<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if !self.is_in_frame {
                if self.stored.fill_buf()?.is_empty() {
                    return Ok(0);
                }
                self.begin_frame()?;
            } else if self.decoder.can_collect() > 0 {
                return self.decoder.read(buffer);
            } else if self.decoder.is_finished() {
                self.end_frame()?;
            } else {
                let one_block = BlockDecodingStrategy::UptoBlocks(1);
                self.decoder.decode_blocks(&mut self.stored, one_block).map_err(io::Error::other)?;
            }
        }
    }
}

/// A gzipped file, unpacked so that it can be read at any place.
#[derive(Debug)]
pub(crate) struct Gunzipped {
    pub path: PathBuf,
    _scratch: Scratch,
}

pub(crate) fn gunzip(path: &Path, monitor: &Monitor) -> io::Result<Gunzipped> {
    let _cancel_waits_for_it = monitor.begin_output().map_err(io::Error::other)?;
    let file = disk::open(path)?;
    let own_room = Room::for_packed(file.metadata()?.len());
    let room = Unpacked::holding(path).map_or(own_room, |(archive, _)| archive.room.clone());
    let mut content = Watched::new(unpacking(file)?, monitor).within(room);
    let scratch = Scratch::new()?;
    let path = scratch.path().join("content");
    let mut out = BufWriter::with_capacity(BUFFER, File::create_new(&path)?);
    match io::copy(&mut content, &mut out).and_then(|_| out.flush()) {
        Ok(()) => Ok(Gunzipped { path, _scratch: scratch }),
        Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => Err(cause),
        Err(cause) if content.has_failed => Err(io::Error::other(format!("cut or damaged gzip data: {cause}"))),
        Err(cause) => Err(io::Error::other(format!("it cannot be unpacked under TMPDIR: {cause}"))),
    }
}
