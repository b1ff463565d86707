//! A line for each dispatch, from which those to show in full are chosen.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Serialize;
use wavelens::diff::{self, TraceSide};
use wavelens::trace::{Dispatch, Finding, FindingKind, Profile};

use super::fit;
use super::page::{Page, room};
use crate::commands::traces::{Selection, warn_of};
use crate::ui::text::clip;

const MOST_LISTED: usize = 10_000;

#[derive(Debug, Serialize)]
pub struct Entry<'a> {
    #[serde(skip)]
    pub dispatch: &'a Dispatch,
    /// How much there is to show: the traced instructions, and the rows of the listing.
    #[serde(skip)]
    pub size: u64,
    name: &'a str,
    kernel: Option<String>,
    cost: i64,
    span: Option<i64>,
    waves: Option<u64>,
    alarm: Option<String>,
    /// Its position among those in full.
    pub detail: Option<usize>,
}

/// Whether a finding must be read before any number.
pub fn is_alarm(finding: &Finding) -> bool {
    finding.kind.spoils_counts() || finding.kind == FindingKind::NoWaves
}

impl<'a> Entry<'a> {
    fn new(dispatch: &'a Dispatch, profile: &Profile) -> Self {
        Self {
            dispatch,
            size: profile.waves.map_or(0, |waves| waves.instructions) + profile.listing.rows().len() as u64,
            name: dispatch.name(),
            kernel: profile.kernel.as_ref().map(|kernel| clip(&kernel.name, 300)),
            cost: profile.listing.total().cost(),
            span: profile.span,
            waves: profile.waves.map(|waves| waves.waves),
            alarm: profile.findings.iter().find(|finding| is_alarm(finding)).map(|finding| clip(&finding.message, 300)),
            detail: None,
        }
    }
}

#[derive(Debug)]
pub struct Survey<'a> {
    /// The costliest first.
    pub entries: Vec<Entry<'a>>,
    /// The same dispatches, for a comparison.
    pub side: Option<TraceSide>,
    pub errors: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn of(dispatches: &'a [Dispatch], selection: &Selection, compares: bool) -> Self {
        let mut survey = Self { entries: Vec::new(), side: compares.then(TraceSide::default), errors: Vec::new() };
        // A few at a time, so that only a few listings are held.
        for dispatches in dispatches.chunks(2 * rayon::current_num_threads()) {
            let profiles: Vec<_> = dispatches.par_iter().map(Dispatch::profile).collect();
            for (dispatch, profile) in dispatches.iter().zip(profiles) {
                match profile {
                    Ok(profile) if selection.chooses(&profile) => survey.add(dispatch, &profile),
                    Ok(_) => {}
                    Err(error) => survey.errors.push(error.to_string()),
                }
            }
        }
        survey.entries.sort_by_key(|entry| Reverse(entry.cost));
        survey
    }

    fn add(&mut self, dispatch: &'a Dispatch, profile: &Profile) {
        if profile.is_incomplete() {
            warn_of(dispatch.name(), &profile.findings);
        }
        self.side.iter_mut().for_each(|side| diff::add_profile(side, dispatch, profile));
        self.entries.push(Entry::new(dispatch, profile));
    }

    /// Up to `most` dispatches, the costliest first. Every kernel that ran gets one before any gets two.
    pub fn costliest(&mut self, most: usize) -> Vec<&mut Entry<'a>> {
        let mut kernels = BTreeSet::new();
        let rank = |entry: &Entry<'_>| entry.cost == 0 || !kernels.insert(entry.kernel.clone());
        let repeats: Vec<bool> = self.entries.iter().map(rank).collect();
        let mut chosen: Vec<_> = repeats.into_iter().zip(&mut self.entries).collect();
        chosen.sort_by_key(|(repeats, _)| *repeats);
        chosen.truncate(most);
        chosen.sort_by_key(|(_, entry)| Reverse(entry.cost));
        chosen.into_iter().map(|(_, entry)| entry).collect()
    }

    pub fn add_list(&self, page: &mut Page) -> serde_json::Result<()> {
        let things = "are only listed; --dispatch, --kernel and --top choose those in full";
        page.left_out.note_kept("dispatches", page.details.len(), self.entries.len(), things);
        let notes = (&mut page.left_out, "the list of dispatches");
        page.dispatches = fit::ranked(&self.entries, 1..=MOST_LISTED, room::DISPATCH_LIST, notes)?;
        Ok(())
    }
}
