//! A line for each dispatch, from which those to show in full are chosen.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;
use wavelens_analysis::diff::TraceSide;
use wavelens_render::text::clip;

use super::fit;
use super::page::{Page, room};
use crate::Error;
use crate::diff::sides;
use crate::reading::Reading;
use crate::schedule::Held;
use crate::trace::{Dispatch, Profile};

const MOST_LISTED: usize = 10_000;

#[derive(Debug, Serialize)]
pub struct Entry {
    #[serde(skip)]
    pub dispatch: Dispatch,
    /// How much there is to show: the traced instructions, and the rows of the listing.
    #[serde(skip)]
    pub size: u64,
    name: String,
    kernel: Option<String>,
    cost: i64,
    span: Option<i64>,
    waves: Option<u64>,
    alarm: Option<String>,
    /// Its position among those in full.
    pub detail: Option<usize>,
}

impl Entry {
    fn new(dispatch: &Dispatch, profile: &Profile) -> Self {
        let alarm = profile.findings.iter().find(|finding| finding.impact.is_alarming());
        Self {
            dispatch: dispatch.among(1),
            size: profile.waves.map_or(0, |waves| waves.instructions) + profile.listing.rows().len() as u64,
            name: dispatch.name().to_owned(),
            kernel: profile.kernel.as_ref().map(|kernel| clip(&kernel.name, 300)),
            cost: profile.listing.total().cost(),
            span: profile.span,
            waves: profile.waves.map(|waves| waves.waves),
            alarm: alarm.map(|finding| clip(&finding.message, 300)),
            detail: None,
        }
    }
}

#[derive(Debug)]
pub struct Survey {
    /// The costliest first.
    pub entries: Vec<Entry>,
    /// The same dispatches, for a comparison.
    pub side: Option<TraceSide>,
}

impl Survey {
    pub fn of(reading: &mut Reading<'_>, compares: bool) -> Result<Self, Error> {
        let mut survey = Self { entries: Vec::new(), side: compares.then(TraceSide::default) };
        let dispatches = reading.dispatches();
        reading.each_dispatch(
            &dispatches,
            Held::Listing,
            Dispatch::count,
            |_, decoded| Ok(decoded),
            |dispatch, decoded| {
                if let Some(side) = &mut survey.side {
                    sides::add_dispatch(side, &decoded, sides::facts(dispatch, &decoded, None));
                }
                survey.entries.push(Entry::new(dispatch, &decoded.profile));
                Ok(())
            },
        )?;
        survey.entries.sort_by_key(|entry| Reverse(entry.cost));
        Ok(survey)
    }

    /// Up to `most` dispatches, the costliest first. Every kernel that ran gets one before any gets two.
    pub fn costliest(&mut self, most: usize) -> Vec<&mut Entry> {
        let mut kernels = BTreeSet::new();
        let (mut chosen, repeats): (Vec<&mut Entry>, Vec<&mut Entry>) =
            self.entries.iter_mut().partition(|entry| entry.cost != 0 && kernels.insert(entry.kernel.clone()));
        chosen.extend(repeats);
        chosen.truncate(most);
        chosen.sort_by_key(|entry| Reverse(entry.cost));
        chosen
    }

    pub fn add_list(mut self, page: &mut Page) -> Result<(), Error> {
        let things = "are only listed; --dispatch, --kernel and --top choose those in full";
        page.left_out.of("dispatches").note_kept(page.details.len(), self.entries.len(), things);
        let mut left_out = page.left_out.of("the list of dispatches");
        page.dispatches = fit::ranked(&mut self.entries, 1..=MOST_LISTED, room::DISPATCH_LIST, &mut left_out)?;
        Ok(())
    }
}
