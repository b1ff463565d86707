//! Do these traces give these expected counts?

mod text;

use serde::Serialize;
pub use wavelens_analysis::verify::{Comparison, Mismatch};
use wavelens_core::disk;
use wavelens_core::paths::{has_extension, path_text};
use wavelens_formats::read_listing;

use crate::reading::Reading;
use crate::trace::{Decoded, Dispatch, Listing, Profile, Rules};
use crate::{Answer, Capture, Diagnostic, Error, ErrorKind, Input, Selected};

/// What to ask of [`Selected::verify`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct VerifyRequest {
    /// The only rules to try. By default either set may match. Another decoder library has its own.
    pub rules: Option<Rules>,
}

/// What verifying found.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verification {
    /// Whether everything could be read, and every check passed.
    pub passed: bool,
    /// The library that decoded, if it was not ours.
    pub library: Option<String>,
    /// One for each dispatch and file of expected counts.
    pub checks: Vec<Check>,
    /// The dispatches that lack traces or expected counts.
    pub skipped: Vec<Skipped>,
    /// Why some dispatches could not be checked.
    pub errors: Vec<Error>,
}

/// A dispatch that cannot be checked.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skipped {
    /// What it has.
    pub files: Vec<String>,
    /// What it lacks.
    pub reason: &'static str,
}

/// Some traces against some expected counts.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Check {
    /// The dispatch's name.
    pub name: String,
    /// Whether the traces are sound and every count is as expected.
    pub passed: bool,
    /// The rules that matched, or else came closest. Another library has its own.
    pub rules: Option<Rules>,
    /// The raw traces.
    pub traces: Vec<String>,
    /// The files whose counts were added up and expected.
    pub expected: Vec<String>,
    /// Why it failed, if the counts alone do not say.
    pub reason: Option<String>,
    /// The counts.
    #[serde(flatten)]
    pub comparison: Comparison,
    /// Reasons for care.
    pub findings: Vec<Diagnostic>,
}

impl Selected<'_> {
    /// Checks each dispatch against each of its stats CSVs and `code.json` files.
    ///
    /// If the capture was opened with files alone, it checks the sum of its traces against the sum of its listings.
    pub fn verify(&self, request: &VerifyRequest) -> Result<Answer<Verification>, Error> {
        let library = self.capture.options().decoder_library.as_ref();
        let method = Method {
            rule_sets: match request.rules {
                None if library.is_none() => vec![Rules::V0_2, Rules::V0_1],
                named => vec![named.unwrap_or_default()],
            },
            own_decoder: library.is_none(),
        };
        let mut reading = self.reading().of_whole_traces();
        let mut skipped = Vec::new();
        let dispatches = if self.capture.paths().iter().any(|path| disk::is_folder(path)) {
            complete_dispatches(&mut reading, &mut skipped)?
        } else if reading.matcher.narrows_dispatches() {
            return Err(Error::unfit("dispatches are chosen within a folder; files are all summed").see(&["dispatch"]));
        } else {
            vec![pooled(self.capture)?]
        };
        let checks = reading.map_dispatches(&dispatches, |dispatch| method.check(dispatch), |_, it| Ok(it.output))?;
        let checks = checks.concat();
        let errors = reading.errors.clone();
        let passed = errors.is_empty() && checks.iter().all(|check| check.passed);
        reading.finish(Verification { passed, library: library.map(path_text), checks, skipped, errors })
    }
}

/// The selected dispatches that have both waves and expected counts.
fn complete_dispatches(reading: &mut Reading<'_>, skipped: &mut Vec<Skipped>) -> Result<Vec<Dispatch>, Error> {
    let mut complete = Vec::new();
    for dispatch in reading.only_dispatches()? {
        let listings = &dispatch.files.listings;
        if !dispatch.has_waves() {
            skipped.push(Skipped { files: listings.iter().map(path_text).collect(), reason: "no trace" });
        } else if listings.is_empty() {
            skipped.push(Skipped { files: dispatch.traces().map(path_text).collect(), reason: "no expected counts" });
        } else {
            complete.push(dispatch);
        }
    }
    match skipped.first() {
        Some(Skipped { files, reason }) if complete.is_empty() => Err(nothing_found(format!(
            "nothing to verify: no dispatch has both traces (*.att) and a stats CSV or code.json; {} has {reason}",
            files[0]
        ))),
        _ => Ok(complete),
    }
}

/// All the capture's files as one dispatch.
fn pooled(capture: &Capture) -> Result<Dispatch, Error> {
    let dispatch = capture.traces().pooled(capture.trace_inputs());
    let listings = dispatch.listings();
    // A CSV that is passed over would quietly change the sum.
    for path in capture.paths().iter().filter(|path| has_extension(path, &["csv"]) && !listings.contains(path)) {
        read(&Input::file(path))?;
    }
    if !dispatch.has_raw_traces() {
        return Err(nothing_found("no thread trace (*.att) among the files"));
    }
    if listings.is_empty() {
        let what = "no expected counts (a stats CSV or code.json) among the files";
        return Err(nothing_found(format!("{what}; give the run's folder to have them found")));
    }
    Ok(dispatch)
}

fn nothing_found(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::NothingFound, message)
}

fn read(input: &Input) -> Result<Listing, Error> {
    read_listing(input).map_err(|cause| input.error(cause))
}

/// What every dispatch is checked by.
struct Method {
    rule_sets: Vec<Rules>,
    own_decoder: bool,
}

/// Listings whose sum is expected.
struct Expected<'a> {
    inputs: &'a [Input],
    listings: Vec<Listing>,
}

impl Method {
    /// Checks a dispatch against each of its expected counts, trying the next rules only while one fails.
    fn check(&self, dispatch: &Dispatch) -> Result<Decoded<Vec<Check>>, Error> {
        let files = &dispatch.files;
        let mut all_expected = Vec::new();
        for inputs in files.listings.chunks(if files.joins_listings { files.listings.len() } else { 1 }) {
            all_expected.push(Expected { inputs, listings: inputs.iter().map(read).collect::<Result<_, _>>()? });
        }
        let mut decoded = dispatch.under(self.rule_sets[0]).count()?;
        let mut best: Vec<Check> =
            all_expected.iter().map(|expected| self.compare(dispatch, &decoded.profile, expected)).collect();
        for rules in &self.rule_sets[1..] {
            if best.iter().all(|check| check.passed) {
                break;
            }
            // Rules 0.1 do not read gfx1250.
            let Ok(other) = dispatch.under(*rules).count() else { break };
            for (check, expected) in best.iter_mut().zip(&all_expected) {
                let candidate = self.compare(dispatch, &other.profile, expected);
                if candidate.distance() < check.distance() {
                    *check = candidate;
                }
            }
            if best[0].rules == Some(*rules) {
                decoded = other;
            }
        }
        Ok(decoded.with(best))
    }

    fn compare(&self, dispatch: &Dispatch, profile: &Profile, expected: &Expected<'_>) -> Check {
        let listings: Vec<&Listing> = expected.listings.iter().collect();
        let comparison = wavelens_analysis::verify::compare(&listings, &profile.listing, &profile.assumed_loads);
        let is_unsound = profile.findings.iter().any(|finding| finding.impact.fails_verifying());
        let causes = profile.findings.iter().filter(|finding| finding.impact.fails_decoding());
        Check {
            name: dispatch.name().to_owned(),
            passed: !is_unsound && comparison.mismatches.is_empty(),
            rules: profile.rules.filter(|_| self.own_decoder),
            traces: dispatch.traces().map(path_text).collect(),
            expected: expected.inputs.iter().map(path_text).collect(),
            reason: is_unsound.then(|| causes.map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; ")),
            comparison,
            findings: profile.findings.clone(),
        }
    }
}

impl Check {
    /// How far it is from passing.
    fn distance(&self) -> (bool, usize) {
        (!self.passed, self.comparison.mismatches.len())
    }
}
