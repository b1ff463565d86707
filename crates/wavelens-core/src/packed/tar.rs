//! tar archives, plain or packed.

use std::fs::File;
use std::io;

use tar::{Archive, EntryType};

use super::members::Members;
use super::streams::{Room, Watched, unpacking};
use crate::Monitor;

pub(super) fn unpack(file: File, members: &mut Members<'_>) -> io::Result<()> {
    // Headers, long names and whatever follows the end are no members, and must not expand without limit either.
    let room = Room::of(2 * members.room().left());
    let mut archive = Archive::new(Watched::new(unpacking(file)?, &Monitor::default()).within(room));
    for entry in archive.entries()? {
        let mut entry = entry.map_err(|cause| members.damaged(without_quotation(cause)))?;
        let name = entry.path()?.into_owned();
        match (entry.header().entry_type(), entry.link_name()?) {
            (EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse, _) => {
                members.add_file(&name, entry.size(), &mut entry)?;
            }
            (EntryType::Link, Some(earlier)) => members.add_twin(&name, &earlier)?,
            (kind, _) => {
                members.begin(&name, entry.size())?;
                if kind.is_symlink() {
                    members.leave_out(&name, "is a link");
                }
            }
        }
    }
    let mut rest = archive.into_inner();
    if rest.has_ended {
        return Err(members.damaged(io::Error::other("the mark of its end is missing")));
    }
    // The checksum of gzip or zstd comes last.
    io::copy(&mut rest, &mut io::sink()).map(drop).map_err(|cause| members.damaged(cause))
}

/// A message about a wrong header quotes its bytes, which are no text.
fn without_quotation(cause: io::Error) -> io::Error {
    if cause.to_string().contains("numeric field") { io::Error::other("a header is not one of tar") } else { cause }
}
