//! A dispatch's listing, as the page reads it.

use std::io;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens::explain::Explanation;
use wavelens::trace::{Counts, Profile, Row};
use wavelens_analysis::class::{Group, generation_of};
use wavelens_analysis::timeline::Activity;

use super::fit::{self, LeftOut};
use crate::ui::text::clip;

/// Browsers cannot scroll much further, nor search more rows without a pause.
const MOST_ROWS: usize = 200_000;
const TEXT_WIDTH: usize = 300;
const SOURCE_WIDTH: usize = 4000;

/// Code object, address, text, source, class, the four counts, the covered cycles and the charged cycles.
type Line = (u64, u64, String, usize, Option<usize>, i64, i64, i64, i64, Option<i64>, i64);

#[derive(Serialize)]
struct Packed {
    /// Each with its activity.
    classes: Vec<(Group, u8)>,
    sources: Vec<String>,
    rows: Vec<Line>,
}

/// Numbers things in the order that they come.
struct Numbering<T>(FxHashMap<T, usize>);

impl<T: std::hash::Hash + Eq> Numbering<T> {
    fn of(&mut self, thing: T) -> usize {
        let next = self.0.len();
        *self.0.entry(thing).or_insert(next)
    }

    fn into_things(self) -> impl Iterator<Item = T> {
        let mut things: Vec<_> = self.0.into_iter().collect();
        things.sort_unstable_by_key(|(_, number)| *number);
        things.into_iter().map(|(thing, _)| thing)
    }
}

/// Where not all rows fit, keeps those with the most cycles, their own or charged to them.
pub fn pack(
    profile: &Profile,
    explanation: &Explanation,
    room: usize,
    (left_out, of): (&mut LeftOut, &str),
) -> io::Result<String> {
    let (rows, generation) =
        (profile.listing.rows(), profile.generation.unwrap_or_else(|| generation_of(&profile.listing)));
    let executed = |row: &Row| explanation.instruction(row.pc).filter(|_| row.counts.hits > 0);
    let charged = |row: &Row| executed(row).map_or(0, |executed| executed.charged);
    let pack = |kept| {
        let (mut classes, mut sources) = (Numbering(FxHashMap::default()), Numbering(FxHashMap::default()));
        let mut lines = Vec::new();
        for row in fit::greatest(rows, kept, |row| (row.counts.cost().saturating_add(charged(row)), row.is_label())) {
            let Counts { hits, latency, stall, idle } = row.counts;
            let class = (!row.is_label()).then(|| classes.of(Group::of(&row.text, generation)));
            let source = sources.of(if row.is_label() { "" } else { &row.source });
            let text = clip(if row.is_label() && !row.source.is_empty() { &row.source } else { &row.text }, TEXT_WIDTH);
            let (pc, covered) = (row.pc, executed(row).and_then(|executed| executed.cycles.covered()));
            lines.push((
                pc.code_object,
                pc.address,
                text,
                source,
                class,
                hits,
                latency,
                stall,
                idle,
                covered,
                charged(row),
            ));
        }
        fit::packed(&Packed {
            classes: classes.into_things().map(|group| (group, Activity::of(group.class) as u8)).collect(),
            sources: sources.into_things().map(|source| clip(source, SOURCE_WIDTH)).collect(),
            rows: lines,
        })
    };
    let (packed, kept) = fit::as_many(rows.len().min(MOST_ROWS), room, pack)?;
    left_out.note_kept(of, kept, rows.len(), "rows of the listing, those with the fewest cycles");
    Ok(packed)
}
