//! The dispatches that are shown in full.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;

use super::fit::{self, Omissions};
use super::page::Page;
use super::shorten::Shorten;
use super::sources::Sources;
use super::survey::Entry;
use super::timeline::Recorder;
use super::{listing, timeline};
use crate::explain::{Explainer, Explanation};
use crate::reading::Reading;
use crate::trace::Dispatch;
use crate::{Diagnostic, Error, ErrorKind};

/// The lengths that the lists of an explanation may be cut to.
const RANKED: RangeInclusive<usize> = 16..=2000;

/// What the page has of a dispatch as plain JSON.
#[derive(Serialize)]
struct Head<'a> {
    name: &'a str,
    kernel: Option<&'a str>,
    gpu: Option<String>,
    waves: Option<u64>,
    span: Option<i64>,
    alarms: Vec<&'a Diagnostic>,
    cautions: Vec<&'a Diagnostic>,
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
    reading: &mut Reading<'_>,
) -> Result<(), Error> {
    let mut room = page.room_for_details()?;
    let least = chosen.iter().map(|entry| entry.size).sum::<u64>() / (4 * chosen.len() as u64).max(1) + 1;
    let mut weights: u64 = chosen.iter().map(|entry| entry.size + least).sum();
    for entry in chosen {
        let share = (room as f64 * (entry.size + least) as f64 / weights as f64) as usize;
        weights -= entry.size + least;
        match detail(&entry.dispatch, share, sources, &mut page.left_out.of(entry.dispatch.name())) {
            Ok(detail) => {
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

fn detail(
    dispatch: &Dispatch,
    room: usize,
    sources: &mut Sources<'_>,
    left_out: &mut Omissions<'_>,
) -> Result<Value, Error> {
    let (decoded, outputs) = dispatch.analyze(|trace| (Explainer::new(trace), Recorder::new(trace, room)))?.split();
    let (mut explanation, mut recordings) = outputs;
    timeline::add_residency(&mut recordings, std::mem::take(&mut explanation.occupancy.by_trace));
    let profile = &decoded.profile;
    let rows = listing::pack(&profile.listing, &decoded.program, &explanation, room / 3, left_out)?;
    // The listing has the instructions and the timeline the occupancy, and loops come by address.
    explanation.instructions.clear();
    if let Some(measured) = &mut explanation.occupancy.measured {
        measured.over_time.clear();
    }
    explanation.loops.sort_by_key(|found| Reverse(found.cost));
    let (alarms, cautions) = profile.findings.iter().partition(|finding| finding.impact.is_alarming());
    let mut head = Head {
        name: dispatch.name(),
        kernel: profile.kernel.as_ref().map(|kernel| &*kernel.name),
        gpu: dispatch.gpu(profile).processor,
        waves: profile.waves.map(|waves| waves.waves),
        span: profile.span,
        alarms,
        cautions,
        explanation,
    };
    let mut detail = fit::ranked(&mut head, RANKED, room / 3, left_out)?;
    detail["listing"] = rows.into();
    detail["files"] = fit::to_value(&sources.embed(dispatch, &decoded))?;
    let room = room.saturating_sub(fit::embedded(&detail)?.len());
    detail["timeline"] = timeline::pack(&recordings, room, left_out)?.into();
    Ok(detail)
}
