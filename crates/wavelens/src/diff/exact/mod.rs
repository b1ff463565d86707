//! Whether two sets of listings have the same instructions and counts at the same addresses.

mod pairing;
mod text;

use serde::Serialize;
pub use wavelens_analysis::diff::exact::{Cells, Difference, Kind};
use wavelens_analysis::diff::{SIDES, empty_side, exact};
use wavelens_core::side_by_side;

use self::pairing::Origin;
use crate::trace::Listing;
use crate::{Answer, Capture, Diagnostic, Error, Selection};

/// Adds the key `kind`: schemars leaves out the tag of a struct.
#[cfg(test)]
fn with_kind(schema: &mut schemars::Schema) {
    if let Some(serde_json::Value::Object(properties)) = schema.get_mut("properties") {
        properties.insert("kind".into(), serde_json::json!({ "const": "exact" }));
    }
}

/// Two sets of listings, compared address by address.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename = "exact")]
#[cfg_attr(test, schemars(transform = with_kind))]
#[non_exhaustive]
pub struct ExactDiff {
    /// Whether every listing has a partner, and every pair is equal.
    pub equal: bool,
    /// The listings that go together.
    pub pairs: Vec<ListingPair>,
    /// Listings of the first side with no partner.
    pub only_before: Vec<String>,
    /// Listings of the second side with no partner.
    pub only_after: Vec<String>,
    /// The rows that differ, pair by pair.
    pub rows: Vec<PairDifference>,
}

/// Two listings that go together.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ListingPair {
    /// The file or dispatch of the first side.
    pub before: String,
    /// That of the second side.
    pub after: String,
    /// Whether each side has the columns Stall and Idle.
    pub stall_and_idle: [bool; 2],
    /// Whether they have the same columns, and no row differs.
    pub equal: bool,
}

/// A row that differs.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PairDifference {
    /// The position of its listings among the pairs.
    pub pair: usize,
    /// How it differs.
    #[serde(flatten)]
    pub difference: Difference,
}

/// Compares `stats_X.csv` with `stats_X.csv` or `compare_X.csv`, and decodes the dispatches that have neither.
///
/// Only dispatches can be selected, since listings are paired before they are read.
pub fn compare(before: &Capture, after: &Capture, selection: &Selection) -> Result<Answer<ExactDiff>, Error> {
    if selection.kernel.is_some() {
        return Err(Error::unfit("an exact comparison is of whole listings, and selects no kernel").see(&["kernel"]));
    }
    let pairing = pairing::pair([before, after], selection)?;
    let outcomes: Vec<PairOutcome> =
        side_by_side(&pairing.pairs, compare_pair).into_iter().collect::<Result<_, _>>()?;
    before.options().monitor.check()?;
    if let Some(side) = (0..2).find(|side| !outcomes.iter().any(|outcome| outcome.ran[*side])) {
        return Err(empty_side(SIDES[side], "no executed instruction"));
    }

    let [only_before, only_after] = pairing.left_over;
    let equal = outcomes.iter().all(|outcome| outcome.pair.equal) && only_before.is_empty() && only_after.is_empty();
    let mut diff = ExactDiff { equal, pairs: Vec::new(), only_before, only_after, rows: Vec::new() };
    let mut diagnostics = Vec::new();
    for (position, outcome) in outcomes.into_iter().enumerate() {
        diff.rows
            .extend(outcome.differences.into_iter().map(|difference| PairDifference { pair: position, difference }));
        diff.pairs.push(outcome.pair);
        diagnostics.extend(outcome.diagnostics);
    }
    Ok(Answer::new(diff, diagnostics))
}

struct PairOutcome {
    pair: ListingPair,
    differences: Vec<Difference>,
    /// Whether each side has an executed instruction.
    ran: [bool; 2],
    diagnostics: Vec<Diagnostic>,
}

fn compare_pair(origins: &[Origin; 2]) -> Result<PairOutcome, Error> {
    let [before, after] = origins;
    let mut diagnostics = Vec::new();
    let listings = [&before.read(&mut diagnostics)?, &after.read(&mut diagnostics)?];
    let differences = exact::compare(listings);
    let stall_and_idle = listings.map(Listing::has_stall_and_idle);
    let equal = differences.is_empty() && stall_and_idle[0] == stall_and_idle[1];
    Ok(PairOutcome {
        pair: ListingPair { before: before.name(), after: after.name(), stall_and_idle, equal },
        differences,
        ran: listings.map(|listing| listing.instructions().any(|row| row.counts.hits > 0)),
        diagnostics,
    })
}
