//! The comparison with an earlier run: of thread traces where both have them, and else of tables.

use std::sync::Arc;

use serde_json::json;
use wavelens_analysis::diff::TraceSide;
use wavelens_core::Matcher;

use super::fit;
use super::page::{Page, room};
use crate::diff::{TraceDiff, compare_tables, sides};
use crate::reading::Reading;
use crate::{Capture, Error};

const MOST_ROWS: usize = 100_000;
const MOST_RANKED: usize = 1000;
const OF: &str = "the diff";

/// Says that `error` is about the baseline.
pub fn blame(error: Error) -> Error {
    let error = error.within("the baseline");
    if error.options.is_empty() { error.see(&["baseline"]) } else { error }
}

/// `traces` is the side that `reading` made of its dispatches.
pub fn add(page: &mut Page, baseline: &Capture, traces: Option<TraceSide>, reading: &Reading<'_>) -> Result<(), Error> {
    // The baseline has dispatch numbers of its own.
    let mut selection = reading.matcher.selection().clone();
    selection.dispatches.clear();
    selection.dispatch_name = None;
    let mut earlier = Reading::new(baseline, Arc::new(Matcher::new(&selection)));
    let mut later = Reading::new(reading.capture, Arc::clone(&reading.matcher));
    if let Some(after) = traces.filter(|_| baseline.has_traces()) {
        let dispatches = earlier.dispatches();
        let before = sides::of_traces(&mut earlier, &dispatches)?;
        let sides = [sides::with_calls(before, &mut earlier)?, sides::with_calls(after, &mut later)?];
        return add_traces(page, TraceDiff::new(sides, &[])?);
    }
    if page.runs.is_empty() || !baseline.has_tables() {
        let message = "one side has only thread traces and the other only tables, so there is nothing to compare";
        return Err(Error::unfit(message));
    }
    let mut diff = compare_tables(&mut [earlier, later], &[], selection.has_phase())?;
    page.diff = json!({ "result": fit::ranked(&mut diff, 1..=MOST_RANKED, room::DIFF, &mut page.left_out.of(OF))? });
    Ok(())
}

fn add_traces(page: &mut Page, mut diff: TraceDiff) -> Result<(), Error> {
    let all = std::mem::take(&mut diff.rows);
    let mut left_out = page.left_out.of(OF);
    let result = fit::ranked(&mut diff, 1..=MOST_RANKED, room::DIFF / 3, &mut left_out)?;
    let (rows, kept) = fit::as_many(all.len().min(MOST_ROWS), room::DIFF / 3 * 2, |kept| {
        // The bits of a float without its sign are in the order of its size.
        fit::packed(&fit::greatest(&all, kept, |row| row.change.abs().to_bits()).collect::<Vec<_>>())
    })?;
    left_out.note_kept(kept, all.len(), "rows of the aligned listings, those that changed least");
    page.diff = json!({ "result": result, "rows": rows });
    Ok(())
}
