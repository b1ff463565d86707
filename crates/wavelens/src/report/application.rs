//! Where the application's time goes.

use serde::Serialize;
use wavelens_core::activity::Span;

use super::fit;
use super::page::{Page, room};
use crate::text::with_flags;
use crate::timeline::{Conclusion, GpuBreakdown, NextStep, RangeTimes, Ranks, TimelineRequest};
use crate::{Error, ErrorKind, Selected};

/// For all runs together.
const SLICES: usize = 8192;
const MOST_LISTED: usize = 100;

#[derive(Serialize)]
struct PackedApplication<'a> {
    conclusion: &'a Conclusion,
    phase: Option<&'a str>,
    notes: &'a [String],
    gpus: &'a [GpuBreakdown],
    ranges: Vec<PackedRange<'a>>,
    ranks: Option<&'a Ranks>,
    next_step: Option<&'a NextStep>,
}

#[derive(Serialize)]
struct PackedRange<'a> {
    #[serde(flatten)]
    times: &'a RangeTimes,
    stretches: &'a [Span],
}

pub fn add(page: &mut Page, selected: &Selected<'_>) -> Result<(), Error> {
    if page.runs.is_empty() {
        return Ok(());
    }
    let slices = (SLICES / page.runs.len()).clamp(64, 4096);
    let request = TimelineRequest { longest: MOST_LISTED, top: Some(MOST_LISTED), slices, ..Default::default() };
    let mut left_out = page.left_out.of("the application's timeline");
    let answer = match selected.timeline(&request) {
        Err(error) if error.kind == ErrorKind::NothingFound => None,
        outcome => left_out.unless_failed(outcome)?,
    };
    let Some(answer) = answer else { return Ok(()) };
    let notes: Vec<String> = wavelens_core::condensed(&answer.diagnostics, 1).iter().take(10).map(with_flags).collect();
    let application = &answer.value.application;
    let (packed, kept) = fit::as_many(application.gpus.len(), room::APPLICATION, |kept| {
        let gpus = &application.gpus[..kept];
        let ranges = application.ranges.iter().filter(|range| gpus.iter().any(|gpu| gpu.run == range.run));
        fit::packed(&PackedApplication {
            conclusion: &application.conclusion,
            phase: answer.value.phase.as_deref(),
            notes: &notes,
            gpus,
            ranges: ranges.map(|times| PackedRange { times, stretches: &times.stretches }).collect(),
            ranks: application.ranks.as_ref(),
            next_step: application.next_step.as_ref(),
        })
    })?;
    left_out.note_kept(kept, application.gpus.len(), "GPUs, the last; the conclusion counts them all");
    page.application = Some(packed).filter(|_| kept > 0);
    Ok(())
}
