//! The bytes of a file or buffer, unpacked if they are gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;
use std::sync::OnceLock;

use flate2::bufread::MultiGzDecoder;

/// Deflate reaches about 1,030; a counter file with very long names reaches about 200.
const EXPANSION_LIMIT: u64 = 500;
/// Up to this many unpacked bytes, any expansion is allowed.
const ALWAYS_ALLOWED: u64 = 32 << 20;

/// Something that can be read more than once.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Source<'a> {
    File(&'a Path),
    Bytes(&'a [u8]),
}

pub(crate) type Stream<'a> = Box<dyn Read + Send + 'a>;

impl<'a> Source<'a> {
    pub fn path(self) -> &'a Path {
        match self {
            Self::File(path) => path,
            Self::Bytes(_) => Path::new("(buffer)"),
        }
    }

    /// The file's name in lower case, without `.gz`.
    pub fn lower_name(self) -> String {
        let name = self.path().file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        name.strip_suffix(".gz").unwrap_or(&name).to_owned()
    }

    pub fn open(self) -> io::Result<Stream<'a>> {
        match self {
            Self::File(path) => unpacked(BufReader::new(Watched(File::open(path)?))),
            Self::Bytes(bytes) => unpacked(bytes),
        }
    }
}

static WATCHER: OnceLock<fn(u64)> = OnceLock::new();

/// From now on, tells `watcher` how many bytes each read of a table file gave. A process has one watcher.
pub fn watch_reading(watcher: fn(u64)) {
    WATCHER.get_or_init(|| watcher);
}

struct Watched(File);

impl Read for Watched {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| WATCHER.get().map_or((), |watcher| watcher(*count as u64)))
    }
}

fn unpacked<'a>(mut packed: impl BufRead + Send + 'a) -> io::Result<Stream<'a>> {
    if packed.fill_buf()?.starts_with(b"\x1f\x8b") {
        return Ok(Box::new(Gzip { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), unpacked: 0 }));
    }
    Ok(Box::new(packed))
}

struct Gzip<R> {
    /// The `Take` is there to count the packed bytes.
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let invalid = |message| io::Error::new(ErrorKind::InvalidData, message);
        let count = self.decoder.read(buffer).map_err(|error| invalid(format!("damaged gzip data: {error}")))?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > ALWAYS_ALLOWED.max(packed * EXPANSION_LIMIT) {
            return Err(invalid(format!(
                "gzip data expands past the limit of {EXPANSION_LIMIT} times; unpack it first"
            )));
        }
        Ok(count)
    }
}
