//! Reading a listing from either of its formats.

use std::io;

use wavelens_core::paths::has_extension;
use wavelens_core::{Input, Listing, Row};
use wavelens_tables::delimited::Damage;

use crate::{code_json, stats_csv};

/// The largest listing file, in bytes.
pub const LISTING_SIZE_LIMIT: u64 = 1 << 30;
/// The most that the counts of a listing may add up to, which leaves room to add listings together.
const COUNT_LIMIT: u128 = 1 << 56;

/// Why a listing cannot be read. The message reads well after the file's name and a colon.
#[derive(Debug, thiserror::Error)]
pub enum ListingError {
    /// Some other CSV, or no CSV.
    #[error("not a stats CSV: no header with CodeObj, Vaddr, Instruction, Hitcount and Latency")]
    NoHeader,
    /// A row that cannot be read. Leaving it out would shift the matching of everything after it.
    #[error(transparent)]
    Row(#[from] Damage),
    /// Some other JSON, or a damaged one.
    #[error("not a code.json: {0}")]
    Json(#[from] serde_json::Error),
    /// A `code.json` whose only counts are PC samples.
    #[error("it holds PC samples and no thread trace, so it has no cycles; a summary ranks the samples")]
    OnlySamples,
    /// Past a limit.
    #[error("{0}")]
    TooLarge(&'static str),
    /// Reading failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Reads a `code.json`, or else a stats CSV.
pub fn read_listing(input: &Input) -> Result<Listing, ListingError> {
    if input.size()? > LISTING_SIZE_LIMIT {
        return Err(ListingError::TooLarge("larger than the limit of 1 GiB for a listing"));
    }
    let reader = input.open()?;
    if has_extension(input.path(), &["json"]) { code_json::read(reader) } else { stats_csv::read(reader) }
}

pub(crate) fn finish(rows: Vec<Row>, has_stall_and_idle: bool) -> Result<Listing, ListingError> {
    let counts = rows.iter().flat_map(|Row { counts, .. }| [counts.hits, counts.latency, counts.stall, counts.idle]);
    if counts.map(|count| u128::from(count.unsigned_abs())).sum::<u128>() > COUNT_LIMIT {
        return Err(ListingError::TooLarge("its counts add up to more than the limit of 2^56"));
    }
    let listing = Listing::new(rows);
    Ok(if has_stall_and_idle { listing } else { listing.without_stall_and_idle() })
}
