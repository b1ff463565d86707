//! The comparison with an earlier run: of thread traces where both have them, and else of tables.

use anyhow::bail;
use serde_json::json;
use wavelens::diff::{self, TableDiff, TraceDiff, TraceSide};
use wavelens::tables::Tables;

use super::fit;
use super::page::{Page, room};
use crate::commands::inputs::Inputs;
use crate::commands::traces::Selection;

const MOST_ROWS: usize = 100_000;
const MOST_RANKED: usize = 1000;
const OF: &str = "the diff";

pub fn add(
    page: &mut Page,
    baseline: &Inputs,
    traces: Option<TraceSide>,
    tables: &Tables,
    selection: &Selection,
) -> anyhow::Result<()> {
    if let Some((before, after)) = baseline.traces.as_ref().zip(traces) {
        let before = diff::trace_side(before, |profile| selection.chooses(profile));
        return add_traces(page, TraceDiff::new([before, after], &[])?);
    }
    if page.runs.is_empty() || baseline.tables.runs().is_empty() {
        bail!("one side has only thread traces and the other only tables, so there is nothing to compare");
    }
    let [before, after] =
        [&baseline.tables, tables].map(|tables| diff::table_side(tables, selection.kernel.as_deref()));
    let diff = TableDiff::new([&before?, &after?], &[])?;
    page.diff = json!({ "result": fit::ranked(&diff, 1..=MOST_RANKED, room::DIFF, (&mut page.left_out, OF))? });
    Ok(())
}

fn add_traces(page: &mut Page, mut diff: TraceDiff) -> anyhow::Result<()> {
    let all = std::mem::take(&mut diff.rows);
    let result = fit::ranked(&diff, 1..=MOST_RANKED, room::DIFF / 3, (&mut page.left_out, OF))?;
    // The bits of a float without its sign are in the order of its size.
    let pack = |kept| fit::packed(&fit::greatest(&all, kept, |row| row.change.abs().to_bits()).collect::<Vec<_>>());
    let (rows, kept) = fit::as_many(all.len().min(MOST_ROWS), room::DIFF / 3 * 2, pack)?;
    page.left_out.note_kept(OF, kept, all.len(), "rows of the aligned listings, those that changed least");
    page.diff = json!({ "result": result, "rows": rows });
    Ok(())
}
