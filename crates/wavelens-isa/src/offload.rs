//! Clang's offload bundles, which hold a code object for each GPU that some HIP code was compiled for.
//!
//! `hipcc --genco` writes one as a file. A program or library has one for each source file, in one of its sections.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use object::read::elf::{FileHeader, SectionHeader};
use object::{LittleEndian as Le, ReadCache, elf};

const PLAIN_MARK: &[u8; 24] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MARK: &[u8; 4] = b"CCOB";
const SECTION: &[u8] = b".hip_fatbin";
/// Of a compressed bundle, which is unpacked in memory.
const SIZE_LIMIT: u64 = 4 << 30;
const LONGEST_TARGET: u64 = 256;

pub(crate) fn is_bundle(head: &[u8]) -> bool {
    head.starts_with(PLAIN_MARK) || head.starts_with(COMPRESSED_MARK)
}

/// Whether a file is a bundle, or a program or library with some.
pub fn has_bundles(file: &mut (impl Read + Seek)) -> bool {
    bundles_in(file).is_some()
}

fn bundles_in(file: &mut (impl Read + Seek)) -> Option<Range<u64>> {
    let size = file.seek(SeekFrom::End(0)).ok()?;
    file.rewind().ok()?;
    if is_bundle(&bytes::<24>(file).ok()?) {
        return Some(0..size);
    }
    let cache = ReadCache::new(file);
    let header = elf::FileHeader64::<Le>::parse(&cache).ok().filter(|header| header.e_machine(Le) != elf::EM_AMDGPU)?;
    let (_, section) = header.sections(Le, &cache).ok()?.section_by_name(Le, SECTION)?;
    let (start, length) = section.file_range(Le)?;
    Some(start..start.checked_add(length)?)
}

/// Gives `take` the target, the size and the bytes of each code object in a file's bundles. Compressed bundles may
/// expand to `room` bytes in all.
pub fn for_each_code_object(
    file: &mut (impl BufRead + Seek),
    mut room: u64,
    mut take: impl FnMut(&str, u64, &mut dyn Read) -> io::Result<()>,
) -> io::Result<()> {
    let Range { mut start, end } = bundles_in(file).unwrap_or_default();
    while let Some(bundle) = skip_padding(file, start..end)? {
        let outcome = if &bytes::<4>(file)? == COMPRESSED_MARK {
            let content = decompress(file, &mut room)?;
            let end = file.stream_position()?;
            read_plain(&mut Cursor::new(content), 0, &mut take).map(|_| end)
        } else {
            read_plain(file, bundle, &mut take)
        };
        start =
            outcome.map_err(|cause| if cause.kind() == io::ErrorKind::UnexpectedEof { damaged() } else { cause })?;
    }
    Ok(())
}

fn damaged() -> io::Error {
    io::Error::other("an offload bundle in it is cut short or damaged")
}

fn bytes<const N: usize>(reader: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).map_err(|_| damaged())?;
    Ok(bytes)
}

fn long(reader: &mut impl Read) -> io::Result<u64> {
    bytes(reader).map(u64::from_le_bytes)
}

/// Moves to the first byte in `range` that is not 0, and gives its place.
fn skip_padding(file: &mut (impl BufRead + Seek), range: Range<u64>) -> io::Result<Option<u64>> {
    file.seek(SeekFrom::Start(range.start))?;
    for place in range {
        if bytes(file)? != [0] {
            return file.seek(SeekFrom::Start(place)).map(Some);
        }
    }
    Ok(None)
}

/// Reads a compressed bundle from just after its mark to its end.
fn decompress(file: &mut impl BufRead, room: &mut u64) -> io::Result<Vec<u8>> {
    let version = u16::from_le_bytes(bytes(file)?);
    let method = u16::from_le_bytes(bytes(file)?);
    // From version 2 the packed size comes first, and from version 3 both are long. A hash follows.
    let size = match version {
        1 => u32::from_le_bytes(bytes(file)?).into(),
        2 => long(file)? >> 32,
        3 => long(file).and_then(|_| long(file))?,
        _ => return Err(io::Error::other(format!("an offload bundle in it has the unknown version {version}"))),
    };
    long(file)?;
    *room = room.checked_sub(size).filter(|_| size <= SIZE_LIMIT).ok_or_else(|| {
        io::Error::other("its offload bundles expand past the limit; unbundle them with clang-offload-bundler")
    })?;
    let stream: Box<dyn Read> = match method {
        0 => Box::new(flate2::bufread::ZlibDecoder::new(file)),
        1 => Box::new(ruzstd::decoding::StreamingDecoder::new(file).map_err(|_| damaged())?),
        _ => return Err(io::Error::other(format!("an offload bundle in it is packed by the unknown method {method}"))),
    };
    let mut content = Vec::new();
    stream.take(size + 1).read_to_end(&mut content).map_err(|_| damaged())?;
    if content.len() as u64 == size { Ok(content) } else { Err(damaged()) }
}

/// Reads the bundle at `start`, and gives where it ends.
fn read_plain(
    file: &mut (impl Read + Seek),
    start: u64,
    take: &mut impl FnMut(&str, u64, &mut dyn Read) -> io::Result<()>,
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(start))?;
    if &bytes(file)? != PLAIN_MARK {
        return Err(damaged());
    }
    let mut end = start;
    for _ in 0..long(file)? {
        let begin = start.checked_add(long(file)?).ok_or_else(damaged)?;
        let size = long(file)?;
        let mut target =
            vec![0; Some(long(file)?).filter(|length| *length <= LONGEST_TARGET).ok_or_else(damaged)? as usize];
        file.read_exact(&mut target)?;
        let next_entry = file.stream_position()?;
        end = end.max(begin.saturating_add(size));
        // The host's entry is empty, and code that is yet to be linked is bitcode.
        if let Some((_, target)) = String::from_utf8_lossy(&target).split_once("amdgcn-amd-amdhsa")
            && size > 0
            && file.seek(SeekFrom::Start(begin)).and_then(|_| bytes(file))? == elf::ELFMAG
        {
            file.seek(SeekFrom::Start(begin))?;
            take(target.find("gfx").map_or(target, |at| &target[at..]), size, &mut file.by_ref().take(size))?;
        }
        file.seek(SeekFrom::Start(next_entry))?;
    }
    Ok(end.max(file.stream_position()?))
}
