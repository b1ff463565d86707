//! Which listing of one side goes with which of the other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavelens_core::paths::{folder_of, has_extension, path_text};
use wavelens_core::{Matcher, disk};
use wavelens_formats::{read_listing, stats_csv};

use crate::trace::discover::names::{DispatchId, stem};
use crate::trace::{Dispatch, Listing};
use crate::{Capture, Diagnostic, Error, Input, Selection};

/// Where a listing comes from.
#[derive(Debug, Clone)]
pub enum Origin {
    File(Input),
    /// A dispatch without a stats CSV.
    Dispatch(Dispatch),
}

impl Origin {
    pub fn name(&self) -> String {
        match self {
            Self::File(input) => path_text(input),
            Self::Dispatch(dispatch) => format!("{} of {}", dispatch.name(), dispatch.files.folder.display()),
        }
    }

    pub fn read(&self, diagnostics: &mut Vec<Diagnostic>) -> Result<Listing, Error> {
        match self {
            Self::File(input) => read_with_other_columns(input),
            Self::Dispatch(dispatch) => {
                let profile = dispatch.profile()?;
                diagnostics.extend(profile.findings.into_iter().map(|finding| finding.of_dispatch(dispatch.name())));
                Ok(profile.listing)
            }
        }
    }
}

/// A stats CSV, with the cells of columns that AMD's tools do not write put after each row's text.
fn read_with_other_columns(input: &Input) -> Result<Listing, Error> {
    let listing = read_listing(input).map_err(|cause| input.error(cause))?;
    let reader = input.open().map_err(|cause| input.error(cause))?;
    let other_cells = stats_csv::other_cells(reader).map_err(|cause| input.error(cause))?;
    if other_cells.is_empty() {
        return Ok(listing);
    }
    let mut rows = listing.rows().to_vec();
    for (row, cells) in rows.iter_mut().zip(other_cells) {
        row.text += &cells;
    }
    Ok(if listing.has_stall_and_idle() { Listing::new(rows) } else { Listing::new(rows).without_stall_and_idle() })
}

/// A listing of one side.
struct Entry {
    /// The `X` of `stats_X.csv`.
    name: String,
    /// Within its side.
    folder: PathBuf,
    origin: Origin,
}

/// The `X` of `stats_X.csv` or `compare_X.csv`.
fn stats_name(path: &Path) -> Option<String> {
    let stem = path.file_stem().filter(|_| has_extension(path, &["csv", "tsv"]))?.to_string_lossy().to_lowercase();
    ["stats_", "compare_"].iter().find_map(|prefix| stem.strip_prefix(prefix)).map(str::to_owned)
}

fn is_one_file(capture: &Capture) -> bool {
    matches!(capture.paths(), [only] if disk::is_file(only))
}

/// Where a dispatch has both `stats_X.csv` and `compare_X.csv`, it takes the one that begins with `preferred`.
fn entries(capture: &Capture, preferred: &str, matcher: &Matcher) -> Result<Vec<Entry>, Error> {
    // A lone CSV that is no listing is read all the same, to say what is wrong with it.
    if let [path] = capture.paths()
        && disk::is_file(path)
        && has_extension(path, &["csv", "tsv"])
    {
        let number = DispatchId::of_output(&stem(path)).map(|id| id.number);
        let name = stats_name(path).unwrap_or_default();
        let entry = Entry { name, folder: PathBuf::new(), origin: Origin::File(Input::file(path)) };
        return Ok(if matcher.takes_dispatch(number, None) || number.is_none() { vec![entry] } else { Vec::new() });
    }
    capture.check_traces()?;
    if let Some(unreachable) = capture.unreachable().first() {
        return Err(Error::new(crate::ErrorKind::Unreadable, unreachable));
    }
    let dispatches = capture.traces().dispatches().iter();
    let selected = dispatches.filter(|dispatch| matcher.takes_dispatch(dispatch.number(), Some(dispatch.name())));
    Ok(selected.map(|dispatch| entry(dispatch, capture.paths(), preferred)).collect())
}

fn entry(dispatch: &Dispatch, roots: &[PathBuf], preferred: &str) -> Entry {
    let files = &dispatch.files;
    // Not those that were found above the side's own folder.
    let own = files.listings.iter().filter(|input| roots.iter().any(|root| input.path().starts_with(root)));
    let named = own.filter_map(|input| Some((stats_name(input.path())?, input)));
    if let Some((name, input)) = named.min_by_key(|(_, input)| !input.lower_name().starts_with(preferred)) {
        return Entry { name, folder: within(folder_of(input.path()), roots), origin: Origin::File(input.clone()) };
    }
    let name = match (&files.id, files.listings.first()) {
        (Some(id), _) => id.folder_name(),
        (None, Some(listing)) => stem(listing.path()).to_lowercase(),
        (None, None) => String::new(),
    };
    Entry { name, folder: within(&files.folder, roots), origin: Origin::Dispatch(dispatch.clone()) }
}

fn within(folder: &Path, roots: &[PathBuf]) -> PathBuf {
    roots.iter().find_map(|root| folder.strip_prefix(root).ok()).unwrap_or(folder).to_owned()
}

#[derive(Debug, Default)]
pub struct Pairing {
    pub pairs: Vec<[Origin; 2]>,
    /// For each side, the names of the listings with no partner.
    pub left_over: [Vec<String>; 2],
}

/// Pairs by name, and by folder too where a side has a name twice.
pub fn pair(captures: [&Capture; 2], selection: &Selection) -> Result<Pairing, Error> {
    let matcher = Matcher::new(selection);
    let before = entries(captures[0], "stats_", &matcher)?;
    let after = entries(captures[1], "compare_", &matcher)?;
    matcher.check_dispatches([]).map_err(|error| error.within("neither side fits"))?;
    let is_file = captures.map(is_one_file);
    let mut pairing = Pairing::default();
    if let ([one], [other]) = (&before[..], &after[..])
        && (is_file.contains(&true) || [one, other].iter().any(|entry| matches!(entry.origin, Origin::Dispatch(_))))
    {
        pairing.pairs.push([one.origin.clone(), other.origin.clone()]);
        return Ok(pairing);
    }

    let mut by_name = BTreeMap::<String, [Vec<Entry>; 2]>::new();
    for (side, entries) in [before, after].into_iter().enumerate() {
        for entry in entries {
            by_name.entry(entry.name.clone()).or_default()[side].push(entry);
        }
    }
    for [before, mut after] in by_name.into_values() {
        let is_unique = before.len() == 1 && after.len() == 1;
        for entry in before {
            match after.iter().position(|other| is_unique || other.folder == entry.folder) {
                Some(partner) => pairing.pairs.push([entry.origin, after.remove(partner).origin]),
                None => pairing.left_over[0].push(entry.origin.name()),
            }
        }
        pairing.left_over[1].extend(after.iter().map(|entry| entry.origin.name()));
    }
    // One file against a folder asks only about that file.
    for side in (0..2).filter(|side| is_file[*side]) {
        pairing.left_over[1 - side].clear();
    }
    if pairing.pairs.is_empty() {
        let message =
            "nothing to compare: stats_X.csv goes with stats_X.csv or compare_X.csv, and no X is on both sides";
        return Err(Error::unfit(message));
    }
    Ok(pairing)
}
