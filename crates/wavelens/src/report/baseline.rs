//! The comparison with an earlier run: of thread traces where both have them, and else of tables.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use wavelens_analysis::diff::Side;
use wavelens_core::Matcher;

use super::fit::{self, Omissions};
use super::page::{Page, room};
use crate::diff::{Changes, Row, TraceDiff, compare_tables, sides};
use crate::metrics::{KernelChanges, changes};
use crate::reading::Reading;
use crate::{Capture, Diagnostic, Error};

const MOST_ROWS: usize = 100_000;
const MOST_RANKED: usize = 1000;
const MOST_ALARMS: usize = 20;
const OF: &str = "the diff";

/// Says that `error` is about the baseline.
pub fn blame(error: Error) -> Error {
    let error = error.within("the baseline");
    if error.options.is_empty() { error.see(&["baseline"]) } else { error }
}

#[derive(Serialize)]
struct PageDiff {
    result: Value,
    /// The notes that must be read before any number.
    alarms: Value,
    /// Packed. Only traces have them.
    rows: Option<String>,
    metrics: Value,
}

/// Compares the traces if the later side `has_dispatches` that are selected.
pub fn add(page: &mut Page, baseline: &Capture, has_dispatches: bool, reading: &Reading<'_>) -> Result<(), Error> {
    // The baseline has dispatch numbers of its own.
    let mut selection = reading.matcher.selection().clone();
    selection.dispatches.clear();
    selection.dispatch_name = None;
    let matcher = Arc::new(Matcher::new(&selection));
    let earlier = Reading::new(baseline, Arc::clone(&matcher));
    let later = Reading::new(reading.capture, Arc::clone(&reading.matcher));
    let changes = if has_dispatches && baseline.has_traces() {
        Changes::Traces(TraceDiff::new([side_of(earlier)?, side_of(later)?], &[])?)
    } else if page.runs.is_empty() || !baseline.has_tables() {
        let message = "one side has only thread traces and the other only tables, so there is nothing to compare";
        return Err(Error::unfit(message));
    } else {
        Changes::Tables(compare_tables(&mut [earlier, later], &[], selection.has_phase())?)
    };

    let pairs = changes.verdicts();
    for pair in &pairs {
        page.aliases.note(pair.kernels[1]);
    }
    let mut metrics: Vec<KernelChanges> =
        changes::compare([baseline, reading.capture], &matcher, pairs.iter().map(|pair| pair.kernels));
    let mut alarms: Vec<Diagnostic> = changes.all_notes().filter(|note| note.impact.is_alarming()).cloned().collect();
    let mut left_out = page.left_out.of(OF);
    let mut diff = PageDiff {
        result: Value::Null,
        alarms: fit::ranked(&mut alarms, 1..=MOST_ALARMS, room::DIFF / 32, &mut left_out)?,
        rows: None,
        metrics: fit::ranked(&mut metrics, 1..=MOST_RANKED, room::DIFF / 8, &mut left_out)?,
    };
    match changes {
        Changes::Traces(mut traces) => {
            diff.rows = Some(pack_rows(&std::mem::take(&mut traces.rows), &mut left_out)?);
            diff.result = fit::ranked(&mut traces, 1..=MOST_RANKED, room::DIFF / 4, &mut left_out)?;
        }
        Changes::Tables(mut tables) => {
            diff.result = fit::ranked(&mut tables, 1..=MOST_RANKED, room::DIFF / 4 * 3, &mut left_out)?;
        }
    }
    page.diff = fit::to_value(&diff)?;
    Ok(())
}

fn side_of(mut reading: Reading<'_>) -> Result<Side, Error> {
    let dispatches = reading.dispatches();
    sides::with_calls(sides::of_traces(&mut reading, &dispatches)?, &mut reading)
}

fn pack_rows(all: &[Row], left_out: &mut Omissions<'_>) -> Result<String, Error> {
    let (rows, kept) = fit::as_many(all.len().min(MOST_ROWS), room::DIFF / 2, |kept| {
        // The bits of a float without its sign are in the order of its size.
        fit::packed(&fit::greatest(all, kept, |row| row.change.abs().to_bits()).collect::<Vec<_>>())
    })?;
    left_out.note_kept(kept, all.len(), "rows of the aligned listings, those that changed least");
    Ok(rows)
}
