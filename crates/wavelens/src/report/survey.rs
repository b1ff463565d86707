//! A line for each dispatch, from which those to show in full are chosen.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::paths::path_text;
use wavelens_render::text::clip;

use super::detail::{self, Explained};
use super::fit;
use super::page::{Page, room};
use crate::reading::Reading;
use crate::schedule::Held;
use crate::trace::{Dispatch, Profile};
use crate::{Error, KernelName};

const MOST_LISTED: usize = 10_000;

#[derive(Serialize)]
pub struct Entry {
    #[serde(skip)]
    pub dispatch: Dispatch,
    /// How much there is to show: the traced instructions, and the rows of the listing.
    #[serde(skip)]
    pub size: u64,
    /// The only dispatch of a capture is explained at once, which saves decoding it twice.
    #[serde(skip)]
    pub explained: Option<Explained>,
    #[serde(skip)]
    is_runtime: bool,
    name: String,
    /// The path of its variant, where those are ranked.
    pub variant: Option<String>,
    kernel: Option<String>,
    cost: i64,
    span: Option<i64>,
    waves: Option<u64>,
    alarm: Option<String>,
    /// Its position among those in full.
    pub detail: Option<usize>,
}

impl Entry {
    fn new(dispatch: &Dispatch, profile: &Profile, variant: Option<String>) -> Self {
        let alarm = profile.findings.iter().find(|finding| finding.impact.is_alarming());
        Self {
            dispatch: dispatch.among(1),
            size: profile.waves.map_or(0, |waves| waves.instructions) + profile.listing.rows().len() as u64,
            explained: None,
            is_runtime: profile.kernel.as_ref().is_some_and(KernelName::is_runtime),
            name: dispatch.name().to_owned(),
            variant,
            kernel: profile.kernel.as_ref().map(|kernel| clip(&kernel.name, 300)),
            cost: profile.listing.total().cost(),
            span: profile.span,
            waves: profile.waves.map(|waves| waves.waves),
            alarm: alarm.map(|finding| clip(&finding.message, 300)),
            detail: None,
        }
    }

    fn rank(&self) -> (bool, Reverse<i64>) {
        (self.is_runtime, Reverse(self.cost))
    }
}

pub struct Survey {
    /// The user's kernels before the runtime's, and the costliest first.
    pub entries: Vec<Entry>,
}

impl Survey {
    /// `room` is what the dispatches in full may take.
    pub fn of(reading: &mut Reading<'_>, has_variants: bool, room: usize) -> Result<Self, Error> {
        let mut entries = Vec::new();
        let dispatches = reading.dispatches();
        let variants = if has_variants { reading.capture.paths() } else { &[] };
        reading.each_dispatch(
            &dispatches,
            Held::Listing,
            |dispatch| match &dispatches[..] {
                [only] if only.name() == dispatch.name() => {
                    let (decoded, outputs) = detail::explain(dispatch, room)?.split();
                    Ok(decoded.with(Some(outputs)))
                }
                _ => Ok(dispatch.count()?.with(None)),
            },
            |_, decoded| Ok(decoded),
            |dispatch, decoded| {
                let variant =
                    variants.iter().find(|path| dispatch.inputs().any(|input| input.path().starts_with(path)));
                let mut entry = Entry::new(dispatch, &decoded.profile, variant.map(path_text));
                let (decoded, outputs) = decoded.split();
                entry.explained = outputs.map(|outputs| decoded.with(outputs));
                entries.push(entry);
                Ok(())
            },
        )?;
        entries.least_first(Entry::rank);
        Ok(Self { entries })
    }

    /// Up to `most` dispatches, in the order of the list. Every kernel of every variant gets one before any gets two.
    pub fn costliest(&mut self, most: usize) -> Vec<&mut Entry> {
        let mut seen = BTreeSet::new();
        let entries = self.entries.iter_mut();
        let (mut chosen, repeats): (Vec<&mut Entry>, Vec<&mut Entry>) =
            entries.partition(|entry| entry.cost != 0 && seen.insert([entry.variant.clone(), entry.kernel.clone()]));
        chosen.extend(repeats);
        chosen.truncate(most);
        chosen.least_first(|entry| entry.rank());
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
