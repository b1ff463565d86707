//! Debug sections that `-gz` compressed.
//!
//! The `object` crate can decompress them too, but it reads a zstd stream to its end whatever size the header states.

use std::io::Read;

use object::{LittleEndian as Le, elf};

use super::Error;

/// The contents of a section with the flag `SHF_COMPRESSED`.
pub(super) struct CompressedSection<'a> {
    /// The size in bytes that its header promises. The caller decides whether that is too large.
    pub full_size: usize,
    method: u32,
    stream: &'a [u8],
}

fn damaged() -> Error {
    Error::Dwarf("a compressed section is damaged".to_owned())
}

impl<'a> CompressedSection<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (header, stream) = object::from_bytes::<elf::CompressionHeader64<Le>>(bytes).map_err(|()| damaged())?;
        let full_size = usize::try_from(header.ch_size.get(Le)).unwrap_or(usize::MAX);
        Ok(Self { full_size, method: header.ch_type.get(Le), stream })
    }

    /// Gives exactly `full_size` bytes, and fails if the stream has more or fewer.
    pub fn decompress(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        if bytes.try_reserve_exact(self.full_size).is_err() {
            return Err(Error::Dwarf("there is not enough memory to decompress it".to_owned()));
        }
        let is_sound = match self.method {
            elf::ELFCOMPRESS_ZLIB => {
                let mut decoder = flate2::bufread::ZlibDecoder::new(self.stream).take(self.full_size as u64 + 1);
                decoder.read_to_end(&mut bytes).is_ok()
            }
            elf::ELFCOMPRESS_ZSTD => {
                ruzstd::decoding::FrameDecoder::new().decode_all_to_vec(self.stream, &mut bytes).is_ok()
            }
            method => {
                return Err(Error::Dwarf(format!("it is compressed by unknown method {method}; build without -gz")));
            }
        };
        if is_sound && bytes.len() == self.full_size { Ok(bytes) } else { Err(damaged()) }
    }
}
