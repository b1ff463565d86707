//! A dispatch's listing, as the page reads it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use serde::Serialize;
use wavelens_analysis::class::Group;
use wavelens_analysis::timeline::Activity;
use wavelens_isa::SourceLocation;
use wavelens_render::text::clip;

use super::fit::{self, Omissions};
use crate::Error;
use crate::explain::{Explanation, InstructionCost};
use crate::trace::{Decoded, Pc, Row};

/// Browsers cannot scroll much further, nor search more rows without a pause.
const MOST_ROWS: usize = 200_000;
const TEXT_WIDTH: usize = 300;
const PATH_WIDTH: usize = 1000;
const MOST_FRAMES: usize = 64;

#[derive(Serialize)]
struct PackedListing<'a> {
    classes: Vec<PackedClass>,
    /// Each a line and its inlined callers.
    sources: Vec<Vec<Frame>>,
    files: &'a [PackedFile<'a>],
    rows: Vec<PackedRow>,
}

#[derive(Serialize)]
struct PackedClass {
    name: Group,
    activity: u8,
}

#[derive(Serialize)]
struct Frame {
    text: String,
    path: String,
    line: u32,
}

#[derive(Serialize)]
struct PackedRow {
    #[serde(flatten)]
    pc: Pc,
    text: String,
    /// Among the sources.
    source: usize,
    /// `None` for a label.
    class: Option<Group>,
    #[serde(flatten)]
    ran: Option<Figures>,
}

/// Of an instruction that ran.
#[derive(Serialize)]
struct Figures {
    executions: i64,
    cost: i64,
    stall: Option<i64>,
    /// The latency without the stall.
    issue: i64,
    idle: Option<i64>,
    /// The cycles that other work hides.
    hidden: Option<i64>,
    /// The cycles of the waits for it.
    charged: i64,
    path_cycles: Option<i64>,
}

/// A source file whose text is in the page.
#[derive(Serialize)]
struct PackedFile<'a> {
    path: &'a str,
    /// Among the page's texts.
    text: usize,
    lines: Vec<SourceLine>,
}

/// The cycles of a line, with those of the code that is inlined there.
#[derive(Default, Serialize)]
struct SourceLine {
    line: u32,
    cost: i64,
    path_cycles: i64,
}

impl From<&InstructionCost> for Figures {
    fn from(instruction: &InstructionCost) -> Self {
        let cycles = instruction.cycles;
        Self {
            executions: instruction.executions,
            cost: cycles.cost,
            stall: cycles.stall,
            issue: cycles.latency.saturating_sub(cycles.stall.unwrap_or(0)),
            idle: cycles.idle,
            hidden: cycles.hidden_cycles(),
            charged: instruction.charged,
            path_cycles: instruction.path_cycles,
        }
    }
}

fn executed<'a>(row: &Row, explanation: &'a Explanation) -> Option<&'a InstructionCost> {
    explanation.instruction(row.pc).filter(|_| !row.is_label())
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

/// `files` has each one's path and the position of its text.
fn pack_files<'a>(files: &[(&'a str, usize)], explanation: &Explanation) -> Vec<PackedFile<'a>> {
    let mut by_path = BTreeMap::<&str, BTreeMap<u32, SourceLine>>::new();
    for instruction in &explanation.instructions {
        let chain = SourceLocation::chain(&instruction.place.source);
        let places: BTreeSet<_> = chain.filter_map(|location| location.file().zip(location.line())).collect();
        for (path, line) in places {
            let sums =
                by_path.entry(path).or_default().entry(line).or_insert(SourceLine { line, ..Default::default() });
            sums.cost = sums.cost.saturating_add(instruction.cycles.cost);
            sums.path_cycles += instruction.path_cycles.unwrap_or(0);
        }
    }
    let mut packed = Vec::new();
    for &(path, text) in files {
        packed.push(PackedFile { path, text, lines: by_path.remove(path).unwrap_or_default().into_values().collect() });
    }
    packed
}

impl<'a> PackedListing<'a> {
    fn new(
        rows: impl Iterator<Item = &'a Row>,
        decoded: &Decoded<()>,
        explanation: &Explanation,
        files: &'a [PackedFile<'a>],
    ) -> Self {
        let mut classes = IndexSet::new();
        let mut sources = IndexSet::new();
        let mut packed_rows = Vec::new();
        for row in rows {
            // A label has its function's demangled name in place of a source line.
            let is_label = row.is_label();
            let class = (!is_label).then(|| decoded.program.classify(row).0);
            classes.extend(class);
            packed_rows.push(PackedRow {
                pc: row.pc,
                text: clip(if is_label && !row.source.is_empty() { &row.source } else { &row.text }, TEXT_WIDTH),
                source: sources.insert_full(if is_label { "" } else { &row.source }).0,
                class,
                ran: executed(row, explanation).map(Figures::from),
            });
        }
        let classes = classes.into_iter().map(|name| PackedClass { name, activity: Activity::of(name.class) as u8 });
        Self {
            classes: classes.collect(),
            sources: sources.into_iter().map(frames).collect(),
            files,
            rows: packed_rows,
        }
    }
}

/// Where not all rows fit, keeps those with the most cycles, their own or charged to them.
pub fn pack(
    decoded: &Decoded<()>,
    explanation: &Explanation,
    files: &[(&str, usize)],
    room: usize,
    left_out: &mut Omissions<'_>,
) -> Result<String, Error> {
    let rows = decoded.profile.listing.rows();
    let files = pack_files(files, explanation);
    let (packed, kept) = fit::as_many(rows.len().min(MOST_ROWS), room, |kept| {
        let kept = fit::greatest(rows, kept, |row| {
            let charged = executed(row, explanation).map_or(0, |executed| executed.charged);
            (row.counts.cost().saturating_add(charged), row.is_label())
        });
        fit::packed(&PackedListing::new(kept, decoded, explanation, &files))
    })?;
    left_out.note_kept(kept, rows.len(), "rows of the listing, those with the fewest cycles");
    Ok(packed)
}
