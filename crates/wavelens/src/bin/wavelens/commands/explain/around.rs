//! The annotated listing near one instruction.

use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;

use serde::Serialize;
use wavelens::explain::{Cost, Explanation, Place};
use wavelens::trace::{Listing, Pc, Row};

use super::render::{address, hidden_share, or_dash, source_heading};
use crate::ui::table::Table;
use crate::ui::text::{clip, grouped, percent, short_source};

/// An address as the user typed it, perhaps with the id of its code object.
#[derive(Debug, Clone, Copy)]
pub struct Address {
    code_object: Option<u64>,
    address: u64,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| {
            let text = text.trim().to_ascii_lowercase();
            let number = text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
            number.map_err(|_| "write it in hex with 0x, such as 0x1f40, or in decimal")
        };
        let (id, address) = text.split_once(':').map_or((None, text), |(id, address)| (Some(id), address));
        Ok(Self { code_object: id.map(number).transpose()?, address: number(address)? })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.code_object.iter().try_for_each(|id| write!(f, "{id}:"))?;
        write!(f, "{:#x}", self.address)
    }
}

/// A clause that says which addresses there are.
pub fn extent(listing: &Listing) -> String {
    let addresses = listing.instructions().map(|row| row.pc.address);
    let range = addresses.clone().min().zip(addresses.max());
    range.map_or(String::new(), |(first, last)| format!("; its code runs from {first:#x} to {last:#x}"))
}

#[derive(Debug, Serialize)]
pub struct Excerpt {
    #[serde(flatten)]
    centre: Pc,
    rows: Vec<Line>,
}

#[derive(Debug, Serialize)]
struct Line {
    #[serde(flatten)]
    place: Place,
    /// `None` if it never ran.
    cycles: Option<Cost>,
    notes: Vec<String>,
}

impl Excerpt {
    /// `reach` instructions on either side of the one that holds `wanted`; of several, the costliest.
    pub fn new(wanted: Address, reach: usize, listing: &Listing, explanation: &Explanation) -> Option<Self> {
        /// The most bytes in an instruction.
        const LONGEST: u64 = 20;
        let holds = |row: &Row| {
            let size = listing.text_and_size(row.pc).map_or(0, |(_, size)| size.min(LONGEST));
            wanted.code_object.is_none_or(|id| id == row.pc.code_object)
                && wanted.address.wrapping_sub(row.pc.address) < size
        };
        let centre = listing.instructions().filter(|row| holds(row)).max_by_key(|row| row.counts.cost())?.pc;
        let rows: Vec<&Row> =
            listing.rows()[listing.function_around(centre)?].iter().filter(|row| !row.is_label()).collect();
        let middle = rows.iter().position(|row| row.pc == centre)?;
        let line = |row: &&Row| Line {
            place: Place::from(*row),
            cycles: explanation.instruction(row.pc).map(|executed| executed.cycles),
            notes: notes(row.pc, explanation),
        };
        let near = rows.iter().take(middle.saturating_add(reach).saturating_add(1)).skip(middle.saturating_sub(reach));
        Some(Self { centre, rows: near.map(line).collect() })
    }

    pub fn write(&self, out: &mut dyn Write, explanation: &Explanation) -> io::Result<()> {
        for found in explanation.loops.iter().filter(|found| found.contains(self.centre)) {
            let (head, end, iterations) = (found.head, found.end(), grouped(found.iterations));
            writeln!(out, "In the loop {head:#x} to {end:#x}, of {iterations} iterations.")?;
        }
        let source = source_heading(self.rows.iter().map(|line| &line.place));
        let mut table = Table::new(["", "Address", ">Hits", ">Cost", ">Stall", ">Hidden", "Instruction", source, ""]);
        for Line { place, cycles, notes } in &self.rows {
            table.row([
                if place.pc == self.centre { ">" } else { "" }.to_owned(),
                address(place.pc),
                or_dash(cycles.map(|cycles| cycles.hits)),
                or_dash(cycles.map(|cycles| cycles.cost)),
                or_dash(cycles.and_then(|cycles| cycles.stall)),
                hidden_share(&cycles.unwrap_or_default()),
                clip(&place.text, 52),
                short_source(&place.source),
                notes.join("; "),
            ]);
        }
        write!(out, "{table}")
    }
}

/// The few first of `items`, or nothing.
fn listed(opening: &str, items: impl Iterator<Item = (Pc, i64)>) -> Option<String> {
    const MOST: usize = 2;
    let mut items: Vec<(Pc, i64)> = items.collect();
    items.sort_by_key(|(_, cycles)| std::cmp::Reverse(*cycles));
    let shown: Vec<String> =
        items.iter().take(MOST).map(|(pc, cycles)| format!("{} ({})", address(*pc), grouped(cycles))).collect();
    let more = if items.len() > MOST { format!(" and {} more", items.len() - MOST) } else { String::new() };
    (!items.is_empty()).then(|| format!("{opening} {}{more}", shown.join(", ")))
}

fn notes(pc: Pc, explanation: &Explanation) -> Vec<String> {
    let edges = || {
        explanation
            .waits
            .charged
            .iter()
            .flat_map(|producer| producer.waits.iter().map(|edge| (producer.place.pc, edge)))
    };
    let causes =
        explanation.barriers.iter().filter(|barrier| barrier.place.pc == pc).flat_map(|barrier| &barrier.causes);
    let branch = explanation.branches.iter().find(|branch| branch.place.pc == pc);
    let loops = || explanation.loops.iter().filter(|found| found.code_object == pc.code_object);
    let notes = [
        loops().find(|found| found.head == pc.address).map(|_| "loop head".to_owned()),
        loops().find(|found| found.back_edges.contains(&pc.address)).map(|found| format!("back to {:#x}", found.head)),
        branch.map(|branch| format!("taken {}", percent(branch.taken as f64, branch.executions as f64))),
        listed(
            "awaited at",
            edges().filter(|(producer, _)| *producer == pc).map(|(_, edge)| (edge.pc, edge.charge.cycles)),
        ),
        listed(
            "waits for",
            edges().filter(|(_, edge)| edge.pc == pc).map(|(producer, edge)| (producer, edge.charge.cycles)),
        ),
        listed("last wave stalled on", causes.filter_map(|cause| Some((cause.stalled_on.as_ref()?.pc, cause.cycles)))),
    ];
    notes.into_iter().flatten().collect()
}
