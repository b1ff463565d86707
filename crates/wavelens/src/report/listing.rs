//! A dispatch's listing, as the page reads it.

use indexmap::IndexSet;
use serde::Serialize;
use wavelens_analysis::Program;
use wavelens_analysis::class::Group;
use wavelens_analysis::timeline::Activity;
use wavelens_isa::SourceLocation;
use wavelens_render::text::clip;

use super::fit::{self, Omissions};
use crate::Error;
use crate::explain::{Explanation, InstructionCost};
use crate::trace::{Listing, Row};

/// Browsers cannot scroll much further, nor search more rows without a pause.
const MOST_ROWS: usize = 200_000;
const TEXT_WIDTH: usize = 300;
const PATH_WIDTH: usize = 1000;
const MOST_FRAMES: usize = 64;

#[derive(Serialize)]
struct PackedListing {
    /// Each with its activity.
    classes: Vec<(Group, u8)>,
    /// Each a line and its inlined callers.
    sources: Vec<Vec<Frame>>,
    columns: Columns,
}

#[derive(Serialize)]
struct Frame {
    text: String,
    path: String,
    line: u32,
}

/// The rows, a list for each of their fields.
#[derive(Default, Serialize)]
struct Columns {
    object: Vec<u64>,
    address: Vec<u64>,
    text: Vec<String>,
    /// Among the sources.
    source: Vec<usize>,
    /// Among the classes; `None` for a label.
    class: Vec<Option<usize>>,
    hits: Vec<i64>,
    latency: Vec<i64>,
    stall: Vec<i64>,
    idle: Vec<i64>,
    /// The cycles that other work hides.
    hidden: Vec<Option<i64>>,
    /// The cycles of the waits for it.
    charged: Vec<i64>,
}

fn executed<'a>(row: &Row, explanation: &'a Explanation) -> Option<&'a InstructionCost> {
    explanation.instruction(row.pc).filter(|_| row.counts.hits > 0)
}

fn charged(row: &Row, explanation: &Explanation) -> i64 {
    executed(row, explanation).map_or(0, |executed| executed.charged)
}

fn frames(source: &str) -> Vec<Frame> {
    let locations = SourceLocation::chain(source).filter(|location| !location.text().is_empty()).take(MOST_FRAMES);
    let frames = locations.map(|location| Frame {
        text: clip(location.text(), PATH_WIDTH),
        path: clip(location.file().unwrap_or(location.text()), PATH_WIDTH),
        line: location.line().unwrap_or(0),
    });
    frames.collect()
}

impl PackedListing {
    fn new<'a>(rows: impl Iterator<Item = &'a Row>, program: &Program, explanation: &Explanation) -> Self {
        let mut classes = IndexSet::new();
        let mut sources = IndexSet::new();
        let mut columns = Columns::default();
        for row in rows {
            // A label has its function's demangled name in place of a source line.
            let is_label = row.is_label();
            columns.object.push(row.pc.code_object);
            columns.address.push(row.pc.address);
            columns
                .text
                .push(clip(if is_label && !row.source.is_empty() { &row.source } else { &row.text }, TEXT_WIDTH));
            columns.source.push(sources.insert_full(if is_label { "" } else { &row.source }).0);
            columns.class.push((!is_label).then(|| classes.insert_full(program.classify(row).0).0));
            columns.hits.push(row.counts.hits);
            columns.latency.push(row.counts.latency);
            columns.stall.push(row.counts.stall);
            columns.idle.push(row.counts.idle);
            columns.hidden.push(executed(row, explanation).and_then(|executed| executed.cycles.hidden_cycles()));
            columns.charged.push(charged(row, explanation));
        }
        Self {
            classes: classes.into_iter().map(|group| (group, Activity::of(group.class) as u8)).collect(),
            sources: sources.into_iter().map(frames).collect(),
            columns,
        }
    }
}

/// Where not all rows fit, keeps those with the most cycles, their own or charged to them.
pub fn pack(
    listing: &Listing,
    program: &Program,
    explanation: &Explanation,
    room: usize,
    left_out: &mut Omissions<'_>,
) -> Result<String, Error> {
    let rows = listing.rows();
    let (packed, kept) = fit::as_many(rows.len().min(MOST_ROWS), room, |kept| {
        let kept = fit::greatest(rows, kept, |row| {
            (row.counts.cost().saturating_add(charged(row, explanation)), row.is_label())
        });
        fit::packed(&PackedListing::new(kept, program, explanation))
    })?;
    left_out.note_kept(kept, rows.len(), "rows of the listing, those with the fewest cycles");
    Ok(packed)
}
