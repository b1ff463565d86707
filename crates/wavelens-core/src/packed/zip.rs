//! zip archives.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use zip::ZipArchive;

use super::members::Members;

const MEMBER_MARK: &[u8] = b"PK\x03\x04";
/// Where the length of its name is in a member's header, and where that name is.
const NAME_LENGTH_OFFSET: u64 = 26;
const NAME_OFFSET: u64 = 30;

/// Windows may write its own separator.
fn member_path(name: &str) -> PathBuf {
    name.replace('\\', "/").into()
}

pub(super) fn unpack(file: File, members: &mut Members<'_>) -> io::Result<()> {
    let mut archive = match ZipArchive::new(BufReader::new(&file)) {
        Ok(archive) => archive,
        Err(cause) => {
            if let Some(name) = last_member(&file)? {
                members.begin(&name, 0)?;
            }
            return Err(members.damaged(cause.into()));
        }
    };
    if let Some(size) = archive.decompressed_size().filter(|size| *size > members.room().left().into()) {
        return members.room().take(size.try_into().unwrap_or(u64::MAX));
    }
    for index in 0..archive.len() {
        let name = member_path(&archive.name_for_index(index).transpose()?.unwrap_or_default());
        let mut member = archive
            .by_index(index)
            .map_err(|cause| io::Error::other(format!("its member {} cannot be read: {cause}", name.display())))?;
        if member.is_symlink() {
            members.leave_out(&name, "is a link");
        } else if !member.is_dir() {
            members.add_file(&name, member.size(), &mut member)?;
        }
    }
    Ok(())
}

/// The list of members is at the end, so a cut archive has only their own headers.
fn last_member(mut file: &File) -> io::Result<Option<PathBuf>> {
    const BLOCK: u64 = 1 << 20;
    let mut block = Vec::new();
    for number in (0..file.metadata()?.len().div_ceil(BLOCK)).rev() {
        file.seek(io::SeekFrom::Start(number * BLOCK))?;
        block.clear();
        file.take(BLOCK + MEMBER_MARK.len() as u64).read_to_end(&mut block)?;
        let mut headers = memchr::memmem::rfind_iter(&block, MEMBER_MARK).map(|at| number * BLOCK + at as u64);
        if let Some(name) = headers.find_map(|header| name_at(file, header)) {
            return Ok(Some(member_path(&name)));
        }
    }
    Ok(None)
}

fn name_at(file: &File, header: u64) -> Option<String> {
    let mut length = [0; 2];
    file.read_exact_at(&mut length, header + NAME_LENGTH_OFFSET).ok()?;
    let mut name = vec![0; u16::from_le_bytes(length).into()];
    file.read_exact_at(&mut name, header + NAME_OFFSET).ok()?;
    String::from_utf8(name).ok()
}
