//! The dispatches that are shown in full.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::Value;
use wavelens::explain::{Explanation, explain_with};
use wavelens::trace::{Decoded, Dispatch, Finding};

use super::fit::{self, LeftOut};
use super::page::Page;
use super::sources::Sources;
use super::survey::{Entry, is_alarm};
use super::timeline::Recorder;
use super::{listing, timeline};

/// The lengths that the lists of an explanation may be cut to. The least keeps its findings and classes.
const RANKED: RangeInclusive<usize> = 16..=2000;

/// What the page has of a dispatch as plain JSON.
#[derive(Serialize)]
struct Head<'a> {
    name: &'a str,
    kernel: Option<&'a str>,
    gpu: Option<String>,
    waves: Option<u64>,
    span: Option<i64>,
    alarms: Vec<&'a Finding>,
    cautions: Vec<&'a Finding>,
    explanation: &'a Explanation,
}

/// Adds the chosen dispatches. They share the room by their sizes, and each leaves the next what it does not need.
pub fn add(page: &mut Page, chosen: Vec<&mut Entry<'_>>, sources: &mut Sources) -> anyhow::Result<()> {
    let mut room = page.room_for_details()?;
    let least = chosen.iter().map(|entry| entry.size).sum::<u64>() / (4 * chosen.len() as u64).max(1) + 1;
    let mut weights: u64 = chosen.iter().map(|entry| entry.size + least).sum();
    for entry in chosen {
        let share = (room as f64 * (entry.size + least) as f64 / weights as f64) as usize;
        weights -= entry.size + least;
        match detail(entry.dispatch, share, sources, &mut page.left_out) {
            Ok(detail) => {
                room = room.saturating_sub(fit::embedded(&detail)?.len());
                entry.detail = Some(page.details.len());
                page.details.push(detail);
            }
            Err(error) => page.errors.push(error.to_string()),
        }
    }
    Ok(())
}

fn detail(dispatch: &Dispatch, room: usize, sources: &mut Sources, left_out: &mut LeftOut) -> anyhow::Result<Value> {
    let (mut explanation, Decoded { profile, sinks, .. }) =
        explain_with(dispatch, |engine| Recorder::new(dispatch, engine, room))?;
    let rows = listing::pack(&profile, &explanation, room / 3, (left_out, dispatch.name()))?;
    // The listing has these, and loops come by address.
    explanation.instructions.clear();
    explanation.occupancy.measured.iter_mut().for_each(|measured| measured.over_time.clear());
    explanation.loops.sort_by_key(|found| Reverse(found.cost));

    let listed_gpu = || Some(dispatch.tables().gpu(dispatch.number()?)?.name.clone());
    let (alarms, cautions) = profile.findings.iter().partition(|finding| is_alarm(finding));
    let head = Head {
        name: dispatch.name(),
        kernel: profile.kernel.as_ref().map(|kernel| &*kernel.name),
        gpu: profile.processor.map(str::to_owned).or_else(listed_gpu),
        waves: profile.waves.map(|waves| waves.waves),
        span: profile.span,
        alarms,
        cautions,
        explanation: &explanation,
    };
    let mut detail = fit::ranked(&head, RANKED, room / 3, (left_out, dispatch.name()))?;
    detail["listing"] = rows.into();
    detail["files"] = serde_json::to_value(sources.embed(dispatch, &profile.listing))?;
    let room = room.saturating_sub(fit::embedded(&detail)?.len());
    detail["timeline"] = timeline::pack(sinks, room, (left_out, dispatch.name()))?.into();
    Ok(detail)
}
