//! The dispatches that are shown in full.

use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;
use wavelens_core::Order;

use super::fit::{self, Omissions};
use super::page::Page;
use super::recorder::{self, Recorder, Recording};
use super::shorten::Shorten;
use super::sources::Sources;
use super::survey::Entry;
use super::{listing, timeline};
use crate::decode::split_counter_names;
use crate::explain::{Explainer, Explanation, Loop};
use crate::reading::Reading;
use crate::trace::{Decoded, Dispatch};
use crate::{Diagnostic, Error, ErrorKind};

/// The lengths that the lists of an explanation may be cut to.
const RANKED: RangeInclusive<usize> = 16..=2000;

/// A dispatch with all that the page shows of it.
pub type Explained = Decoded<(Explanation, Vec<Recording>)>;

/// What the page has of a dispatch as plain JSON.
#[derive(Serialize)]
struct Head<'a> {
    name: &'a str,
    variant: Option<&'a str>,
    kernel: Option<&'a str>,
    gpu: Option<String>,
    waves: Option<u64>,
    span: Option<i64>,
    alarms: Vec<&'a Diagnostic>,
    cautions: Vec<&'a Diagnostic>,
    hot_loop: Option<Loop>,
    explanation: Explanation,
}

impl Shorten for Head<'_> {
    fn keep_first(&mut self, most: usize) -> usize {
        self.alarms.keep_first(most) + self.cautions.keep_first(most) + self.explanation.keep_first(most)
    }
}

/// Adds the chosen dispatches. They share the room by their sizes, and each leaves the next what it does not need.
pub fn add(
    page: &mut Page,
    chosen: Vec<&mut Entry>,
    sources: &mut Sources<'_>,
    counter_names: &[String],
    reading: &mut Reading<'_>,
) -> Result<(), Error> {
    let mut room = page.room_for_details()?;
    let least = chosen.iter().map(|entry| entry.size).sum::<u64>() / (4 * chosen.len() as u64).max(1) + 1;
    let mut weights: u64 = chosen.iter().map(|entry| entry.size + least).sum();
    for entry in chosen {
        let share = (room as f64 * (entry.size + least) as f64 / weights as f64) as usize;
        weights -= entry.size + least;
        match entry.explained.take().map_or_else(|| explain(&entry.dispatch, share), Ok) {
            Ok(explained) => {
                if let Some(kernel) = &explained.profile.kernel {
                    page.aliases.note(&kernel.name);
                }
                let mut left_out = page.left_out.of(entry.dispatch.name());
                let detail = detail(entry, explained, share, sources, counter_names, &mut left_out)?;
                room = room.saturating_sub(fit::embedded(&detail)?.len());
                entry.detail = Some(page.details.len());
                page.details.push(detail);
            }
            Err(error) if error.kind == ErrorKind::Unreadable => reading.leave_out(error),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Decodes a dispatch that is to take up to `room` bytes.
pub fn explain(dispatch: &Dispatch, room: usize) -> Result<Explained, Error> {
    dispatch.analyze(|trace| {
        let pieces = recorder::pieces_for(trace, room);
        (Explainer::new(trace).with_course(pieces / 8), Recorder::new(trace, pieces))
    })
}

fn detail(
    entry: &Entry,
    explained: Explained,
    room: usize,
    sources: &mut Sources<'_>,
    counter_names: &[String],
    left_out: &mut Omissions<'_>,
) -> Result<Value, Error> {
    let dispatch = &entry.dispatch;
    let (decoded, outputs) = explained.split();
    let (mut explanation, mut recordings) = outputs;
    recorder::complete(&mut recordings, &mut explanation);
    let profile = &decoded.profile;
    let files = sources.embed(dispatch, &decoded);
    let rows = listing::pack(&decoded, &explanation, &files, room / 3, left_out)?;
    let hot_loop = explanation.hot_loop().map(|found| Loop {
        opcodes: Vec::new(),
        back_edges: vec![found.end()],
        ..found.clone()
    });
    // The listing has the instructions and the timeline the occupancy, and loops come by address.
    explanation.instructions.clear();
    if let Some(measured) = &mut explanation.occupancy.measured {
        measured.over_time.clear();
    }
    explanation.loops.greatest_first(|found| found.cost);
    let (alarms, cautions) = profile.findings.iter().partition(|finding| finding.impact.is_alarming());
    let mut head = Head {
        name: dispatch.name(),
        variant: entry.variant.as_deref(),
        kernel: profile.kernel.as_ref().map(|kernel| &*kernel.name),
        gpu: dispatch.gpu(profile).processor,
        waves: profile.waves.map(|waves| waves.waves),
        span: profile.span,
        alarms,
        cautions,
        hot_loop,
        explanation,
    };
    let mut detail = fit::ranked(&mut head, RANKED, room / 3, left_out)?;
    detail["listing"] = rows.into();
    let room = room.saturating_sub(fit::embedded(&detail)?.len());
    let given_names = split_counter_names(counter_names);
    let counter_names = if given_names.is_empty() { decoded.code.counter_names() } else { &given_names };
    detail["timeline"] = timeline::pack(&recordings, counter_names, room, left_out)?.into();
    Ok(detail)
}
