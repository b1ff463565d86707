//! Explaining a dispatch in the same pass that decodes it.

pub use wavelens_analysis::explain::*;
use wavelens_sqtt::Sink;

use crate::trace::{Decoded, Dispatch, Engine, Error};

/// Decodes and explains a dispatch, passing each trace's records to a sink of the caller's as well.
///
/// That sink must not want [`wavelens_sqtt::Wants::OCCUPANCY`]: the analyses free waves as unordered occupancy arrives.
pub fn explain_with<S: Sink + Send>(
    dispatch: &Dispatch,
    make: impl Fn(Engine<'_>) -> S + Sync,
) -> Result<(Explanation, Decoded<S>), Error> {
    let decoded = dispatch.decode_with(make)?;
    let listing = &decoded.profile.listing;
    let generation = decoded.profile.generation.unwrap_or_else(|| wavelens_analysis::class::generation_of(listing));
    Ok((of_listing(listing, generation), decoded))
}
