//! Listings that only repeat another dispatch, such as what was decoded into the run's own folder.

use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};
use wavelens_core::{Diagnostic, Listing, side_by_side};
use wavelens_formats::read_listing;

use super::discover::names::DispatchId;
use super::{Dispatch, Rules};

/// Leaves out each dispatch without raw traces whose counts are those of another, and whose name claims no other id.
pub(super) fn drop_copies(dispatches: &mut Vec<Dispatch>, diagnostics: &mut Vec<Diagnostic>) {
    let suspects = suspects(dispatches);
    let marks = side_by_side(&suspects, |suspect| suspect.marks(dispatches));
    let mut originals = FxHashMap::<(Claim<'_>, u64), usize>::default();
    let mut copies = FxHashSet::default();
    for (suspect, marks) in suspects.iter().zip(marks) {
        let dispatch = &dispatches[suspect.position];
        let claim = Claim::of(dispatch);
        let original = marks
            .first()
            .and_then(|mark| claim.may_copy().into_iter().find_map(|claim| originals.get(&(claim, *mark))));
        if let Some(original) = original.filter(|_| dispatch.files.traces.is_empty()) {
            diagnostics.push(Diagnostic::duplicate(first_file(dispatch), first_file(&dispatches[*original])));
            copies.insert(suspect.position);
            continue;
        }
        for mark in marks {
            for claim in claim.answers_to() {
                originals.entry((claim, mark)).or_insert(suspect.position);
            }
        }
    }
    let mut positions = 0..;
    dispatches.retain(|_| positions.next().is_some_and(|position| !copies.contains(&position)));
}

/// What a dispatch's file names say that it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Claim<'a> {
    Id(&'a DispatchId),
    /// Any that has an id.
    SomeId,
    /// The `X` of `stats_X.csv`, without the words that a file manager adds to a copy's name.
    Name(&'a str),
    Nothing,
}

impl<'a> Claim<'a> {
    fn of(dispatch: &'a Dispatch) -> Self {
        if let Some(id) = &dispatch.files.id {
            return Self::Id(id);
        }
        let stem = dispatch.files.listings.first().and_then(|listing| listing.path().file_stem()?.to_str());
        let name = stem.and_then(|stem| stem.strip_prefix("stats_").or(stem.strip_prefix("compare_")));
        name.and_then(|name| name.split([' ', '(']).next()).map_or(Self::Nothing, Self::Name)
    }

    /// The claims of the dispatches that it can be a copy of.
    fn may_copy(self) -> Vec<Self> {
        if matches!(self, Self::Name(_)) { vec![self, Self::SomeId] } else { vec![self] }
    }

    /// The claims by which its copies find it.
    fn answers_to(self) -> Vec<Self> {
        if matches!(self, Self::Id(_)) { vec![self, Self::SomeId, Self::Nothing] } else { vec![self, Self::Nothing] }
    }
}

fn first_file(dispatch: &Dispatch) -> String {
    let listings = dispatch.files.listings.iter().map(|input| input.path());
    dispatch.traces().chain(listings).next().map(wavelens_core::paths::path_text).unwrap_or_default()
}

/// A dispatch that may be a copy, or have one.
struct Suspect {
    position: usize,
    /// Whether a listing's name says that it may have been decoded from this dispatch's traces.
    may_be_decoded: bool,
}

/// Those that are more likely the original come first.
fn suspects(dispatches: &[Dispatch]) -> Vec<Suspect> {
    let untraced = dispatches.iter().filter(|dispatch| dispatch.files.traces.is_empty());
    let untraced_ids: FxHashSet<Option<&DispatchId>> = untraced.clone().map(|one| one.files.id.as_ref()).collect();
    // AMD's Python tools keep only the dispatch's number, at the end of the name.
    let untraced_numbers: FxHashSet<u64> = untraced.filter_map(number_in_name).collect();
    let mut claims = FxHashMap::<Option<&DispatchId>, usize>::default();
    for dispatch in dispatches {
        *claims.entry(dispatch.files.id.as_ref()).or_default() += 1;
    }
    let has_anonymous = dispatches.len() > 1 && untraced_ids.contains(&None);

    let mut suspects = Vec::new();
    for (position, dispatch) in dispatches.iter().enumerate() {
        let id = dispatch.files.id.as_ref();
        let shares_id = untraced_ids.contains(&id) && claims[&id] > 1;
        if shares_id || has_anonymous {
            let may_be_decoded = shares_id || id.is_some_and(|id| untraced_numbers.contains(&id.number));
            suspects.push(Suspect { position, may_be_decoded });
        }
    }
    suspects.sort_by_cached_key(|suspect| {
        let files = &dispatches[suspect.position].files;
        let is_named = Claim::of(&dispatches[suspect.position]) != Claim::Nothing;
        let fullness = [!files.traces.is_empty(), files.id.is_some(), is_named, files.code_json().is_some()];
        (Reverse(fullness), files.listings.first().map(|listing| listing.path().as_os_str().len()))
    });
    suspects
}

fn number_in_name(dispatch: &Dispatch) -> Option<u64> {
    let path = dispatch.files.viewer_folder().or(Some(dispatch.files.listings.first()?.path()))?;
    let name = path.file_stem()?.to_str().filter(|name| dispatch.files.id.is_none() && name.contains("ui_output"))?;
    name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].parse().ok()
}

impl Suspect {
    /// A mark for each set of counts that the dispatch has: in its listings, and by either rules from its waves.
    fn marks(&self, dispatches: &[Dispatch]) -> Vec<u64> {
        let dispatch = &dispatches[self.position];
        let mut listings: Vec<Listing> =
            dispatch.files.listings.iter().filter_map(|input| read_listing(input).ok()).collect();
        if self.may_be_decoded && dispatch.has_waves() {
            let profiles = [Rules::V0_2, Rules::V0_1].map(|rules| dispatch.under(rules).profile());
            listings.extend(profiles.into_iter().flatten().map(|profile| profile.listing));
        }
        listings.iter().map(mark).collect()
    }
}

/// A hash of the executed instructions and their counts, in whatever order the file has them.
fn mark(listing: &Listing) -> u64 {
    let mut executed: Vec<_> = listing.instructions().filter(|row| row.counts.hits > 0).collect();
    executed.sort_by_key(|row| row.pc);
    let mut hasher = DefaultHasher::new();
    for row in executed {
        let counts = row.counts;
        (row.pc, &row.text, [counts.hits, counts.latency, counts.stall, counts.idle]).hash(&mut hasher);
    }
    hasher.finish()
}
