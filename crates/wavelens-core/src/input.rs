//! Something to read: a name, a size and a reader.

use std::borrow::Cow;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use flate2::bufread::MultiGzDecoder;

use crate::packed::{Gunzipped, Unpacked, gunzip};
use crate::paths::has_extension;
use crate::{Error, Monitor, Progress, disk};

/// Deflate reaches about 1,030; a counter file with very long names reaches about 200.
pub(crate) const EXPANSION_LIMIT: u64 = 500;
/// Up to this many unpacked bytes, any expansion is allowed.
const ALWAYS_ALLOWED: u64 = 32 << 20;

/// What a file's name says that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A thread trace.
    Trace,
    /// A code object.
    CodeObject,
    /// A stats CSV with rocprofv3's name, or a `code.json`.
    Listing,
    /// Any other file of a viewer folder.
    ViewerFile,
    /// Only its content can tell.
    Unknown,
}

/// A file, or bytes that stand for one. It can be read any number of times.
#[derive(Debug, Clone)]
pub struct Input {
    path: Arc<Path>,
    role: Role,
    storage: Storage,
    /// Keeps the archive or bundle that it is in open.
    holder: Option<Arc<Unpacked>>,
    is_named: bool,
    monitor: Monitor,
}

#[derive(Debug, Clone)]
enum Storage {
    File,
    Memory(Arc<[u8]>),
    /// A gzipped file of a thread trace. Those are read at any place, so it is unpacked when it is first needed.
    Gzipped(Arc<OnceLock<Result<Gunzipped, String>>>),
}

fn role_by_name(path: &Path) -> Role {
    if has_extension(path, &["att"]) {
        return Role::Trace;
    }
    if has_extension(path, &["out", "hsaco", "co"]) {
        return Role::CodeObject;
    }
    let name = crate::paths::lower_name(path);
    let is_stats = name.contains("ui_output") && has_extension(path, &["csv", "tsv"]);
    if is_stats || (name == "code.json" && has_extension(path, &["json"])) {
        return Role::Listing;
    }
    let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
    if folder.as_encoded_bytes().starts_with(b"ui_output") { Role::ViewerFile } else { Role::Unknown }
}

/// The role of a gzipped trace, code object or stats CSV. A job's gzipped output, which ends in `.out.gz`, has none.
fn role_within_gzip(path: &Path) -> Option<Role> {
    let inner = has_extension(path, &["gz"]).then(|| path.with_extension(""))?;
    match role_by_name(&inner) {
        Role::CodeObject
            if has_extension(&inner, &["out"]) && !crate::paths::lower_name(path).contains("_code_object_") =>
        {
            None
        }
        Role::Listing if has_extension(&inner, &["json"]) => None,
        role @ (Role::Trace | Role::CodeObject | Role::Listing) => Some(role),
        _ => None,
    }
}

impl Input {
    /// A file that the user named, and which is therefore told by its content whatever it is called.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { is_named: true, ..Self::found(path.into(), &Monitor::default()) }
    }

    /// Bytes in memory, which are treated as a file at `path` would be.
    pub fn memory(path: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Self {
        let file = Self::file(path);
        Self { role: role_by_name(&file.path), storage: Storage::Memory(bytes.into()), ..file }
    }

    /// A file that was found in a folder.
    pub fn found(path: PathBuf, monitor: &Monitor) -> Self {
        let (role, storage) = match role_within_gzip(&path) {
            Some(role) => (role, Storage::Gzipped(Arc::default())),
            None => (role_by_name(&path), Storage::File),
        };
        let holder = Unpacked::holding(&path).map(|(holder, _)| holder);
        Self { path: path.into(), role, storage, holder, is_named: false, monitor: monitor.clone() }
    }

    /// The same input, whose readers report to `monitor` and fail once that is cancelled.
    pub fn monitored(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self }
    }

    /// What its readers report to.
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// Its name, with its folders.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its content, if that is in memory and not in a file.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.storage {
            Storage::Memory(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Whether it is a code object from an offload bundle, whose name does not tell which traces it is for.
    pub fn is_bundled(&self) -> bool {
        self.holder.as_ref().is_some_and(|holder| holder.has_bundles())
    }

    /// Whether the user named it, and not only a folder above it.
    pub fn is_named(&self) -> bool {
        self.is_named
    }

    /// The file's name in lower case, without `.gz`.
    pub fn lower_name(&self) -> String {
        crate::paths::lower_name(&self.path)
    }

    /// What its name says that it is.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Where its bytes are, unless they are in memory.
    fn place(&self) -> io::Result<Cow<'_, Path>> {
        let Storage::Gzipped(unpacked) = &self.storage else { return disk::place(&self.path) };
        match unpacked.get_or_init(|| gunzip(&self.path, &self.monitor).map_err(|cause| cause.to_string())) {
            Ok(unpacked) => Ok(Cow::Borrowed(&unpacked.path)),
            Err(message) => Err(invalid(message.clone())),
        }
    }

    /// The length of what [`Self::open`] reads.
    pub fn size(&self) -> io::Result<u64> {
        match self.bytes() {
            Some(bytes) => Ok(bytes.len() as u64),
            None => Ok(self.place()?.metadata()?.len()),
        }
    }

    /// Reads it: a table as it is stored, and a file of a thread trace unpacked.
    pub fn open(&self) -> io::Result<InputReader> {
        let content = match &self.storage {
            Storage::Memory(bytes) => Content::Memory(Cursor::new(Arc::clone(bytes))),
            _ => Content::File(File::open(self.place()?)?),
        };
        Ok(InputReader { content, monitor: self.monitor.clone() })
    }

    /// Reads it, unpacked if it is gzipped.
    pub fn open_unpacked(&self) -> io::Result<Box<dyn Read + Send>> {
        let mut stored = BufReader::new(self.open()?);
        if stored.fill_buf()?.starts_with(b"\x1f\x8b") {
            return Ok(Box::new(Gzip { decoder: MultiGzDecoder::new(stored.take(u64::MAX)), unpacked: 0 }));
        }
        Ok(Box::new(stored))
    }

    /// Its first bytes, if it has so many and can be read.
    pub fn head<const N: usize>(&self) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.open().ok()?.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }

    /// A hash of its first `length` unpacked bytes, by which to find candidates for [`Self::has_content_of`].
    pub fn fingerprint(&self, length: u64) -> io::Result<u64> {
        let mut head = Vec::new();
        self.open_unpacked()?.take(length).read_to_end(&mut head)?;
        let mut hasher = DefaultHasher::new();
        hasher.write(&head);
        Ok(hasher.finish())
    }

    /// Whether the two hold the same bytes once unpacked. What cannot be read is the same as nothing.
    pub fn has_content_of(&self, other: &Self) -> bool {
        self.compare(other).unwrap_or(false)
    }

    fn compare(&self, other: &Self) -> io::Result<bool> {
        let mut ours = BufReader::with_capacity(1 << 16, self.open_unpacked()?);
        let mut theirs = BufReader::with_capacity(1 << 16, other.open_unpacked()?);
        loop {
            let our_bytes = ours.fill_buf()?;
            let their_bytes = theirs.fill_buf()?;
            let length = our_bytes.len().min(their_bytes.len());
            if length == 0 || our_bytes[..length] != their_bytes[..length] {
                return Ok(our_bytes.is_empty() && their_bytes.is_empty());
            }
            ours.consume(length);
            theirs.consume(length);
        }
    }

    /// The error that it cannot be read.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::unreadable(&self.path, cause)
    }
}

impl AsRef<Path> for Input {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

/// The stored bytes of an [`Input`].
#[derive(Debug)]
pub struct InputReader {
    content: Content,
    monitor: Monitor,
}

#[derive(Debug)]
enum Content {
    File(File),
    Memory(Cursor<Arc<[u8]>>),
}

impl Read for InputReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.monitor.check().map_err(io::Error::other)?;
        let count = match &mut self.content {
            Content::File(file) => file.read(buffer)?,
            Content::Memory(bytes) => bytes.read(buffer)?,
        };
        self.monitor.report(Progress::Read(count as u64));
        Ok(count)
    }
}

impl Seek for InputReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match &mut self.content {
            Content::File(file) => file.seek(to),
            Content::Memory(bytes) => bytes.seek(to),
        }
    }
}

struct Gzip<R> {
    /// The `Take` is there to count the packed bytes.
    decoder: MultiGzDecoder<io::Take<R>>,
    unpacked: u64,
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|error| invalid(format!("damaged gzip data: {error}")))?;
        self.unpacked += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.unpacked > ALWAYS_ALLOWED.max(packed * EXPANSION_LIMIT) {
            let message = format!("gzip data expands past the limit of {EXPANSION_LIMIT} times; unpack it first");
            return Err(invalid(message));
        }
        Ok(count)
    }
}

fn invalid(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}
