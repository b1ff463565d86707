//! The annotated listing near one instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::words::{grouped, percent, some_of};
use wavelens_isa::SourceLocation;

use super::{Cost, Explanation, Place};
use crate::Error;
use crate::analysis::Program;
use crate::options::parse_address;
use crate::trace::{Listing, Pc, Row};

/// The most bytes in an instruction.
const LONGEST: u64 = 20;

/// A place in the code. Parsed from an [`Address`], or from `FILE:LINE`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Around {
    /// The instruction that holds it.
    Address(Address),
    /// The instruction of this line, or inlined there, that has most of the critical path or else of the cost.
    Line {
        /// The end of its path, such as `gemm.hip`.
        file: String,
        /// Counted from 1.
        line: u32,
    },
}

impl FromStr for Around {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(address) = text.parse() {
            return Ok(Self::Address(address));
        }
        let place = SourceLocation::innermost(text.trim());
        match place.file().zip(place.line()) {
            Some((file, line)) => Ok(Self::Line { file: file.to_owned(), line }),
            None => Err("write an address in hex with 0x, such as 0x1f40, or in decimal; or FILE:LINE"),
        }
    }
}

impl Around {
    fn is_in(&self, row: &Row, listing: &Listing) -> bool {
        match self {
            Self::Address(address) => address.is_in(row, listing),
            Self::Line { file, line } => SourceLocation::chain(&row.source).any(|place| place.is(file, *line)),
        }
    }
}

/// An address as the user typed it. Parsed from `ADDRESS` or `ID:ADDRESS`, in hex with `0x` or in decimal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    /// The code object's id. Without one, it is the object whose instruction there costs most.
    pub code_object: Option<u64>,
    /// Any byte of the instruction.
    pub address: u64,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (code_object, address) =
            parse_address(text, ':').map_err(|_| "write it in hex with 0x, such as 0x1f40, or in decimal")?;
        Ok(Self { code_object, address })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = self.code_object {
            write!(f, "{id}:")?;
        }
        write!(f, "{:#x}", self.address)
    }
}

impl Address {
    fn is_in(self, row: &Row, listing: &Listing) -> bool {
        let size = listing.text_and_size(row.pc).map_or(0, |(_, size)| size.min(LONGEST));
        self.code_object.is_none_or(|id| id == row.pc.code_object) && self.address.wrapping_sub(row.pc.address) < size
    }
}

/// Some instructions of one function.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Excerpt {
    /// The instruction that was asked for.
    #[serde(flatten)]
    pub centre: Pc,
    /// By address.
    pub rows: Vec<ExcerptRow>,
}

/// An instruction of an [`Excerpt`].
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ExcerptRow {
    /// The instruction.
    #[serde(flatten)]
    pub place: Place,
    /// `None` if it never ran.
    pub cycles: Option<Cost>,
    /// Its cycles on the critical path.
    pub path_cycles: Option<i64>,
    /// For a branch, the address that it leads to.
    pub target: Option<u64>,
    /// Its part in loops, branches, waits and barriers.
    pub notes: Vec<String>,
}

impl Excerpt {
    /// `reach` instructions on either side of the one that holds `wanted`.
    pub(super) fn new(
        wanted: &Around,
        reach: usize,
        listing: &Listing,
        program: &Program,
        explanation: &Explanation,
    ) -> Result<Self, Error> {
        let holding = listing.instructions().filter(|row| wanted.is_in(row, listing));
        let centre = holding
            .max_by_key(|row| (path_cycles(row.pc, explanation), row.counts.cost()))
            .ok_or_else(|| no_instruction(wanted, listing))?
            .pc;
        let function = &listing.rows()[listing.function_around(centre).unwrap_or_default()];
        let instructions: Vec<&Row> = function.iter().filter(|row| !row.is_label()).collect();
        let middle = instructions.iter().position(|row| row.pc == centre).unwrap_or(0);
        let branches = instructions.iter().filter(|row| row.text.starts_with("s_"));
        let targets: BTreeMap<u64, u64> =
            branches.filter_map(|row| Some((row.pc.address, target(row.pc, program)?))).collect();
        let near = instructions.into_iter().take(middle.saturating_add(reach).saturating_add(1));
        let rows = near.skip(middle.saturating_sub(reach)).map(|row| ExcerptRow {
            place: Place::from(row),
            cycles: explanation.instruction(row.pc).map(|executed| executed.cycles),
            path_cycles: path_cycles(row.pc, explanation),
            target: targets.get(&row.pc.address).copied(),
            notes: notes(row.pc, &targets, explanation),
        });
        Ok(Self { centre, rows: rows.collect() })
    }
}

fn path_cycles(pc: Pc, explanation: &Explanation) -> Option<i64> {
    explanation.instruction(pc)?.path_cycles
}

fn target(pc: Pc, program: &Program) -> Option<u64> {
    program.at(pc)?.instruction.branch?.target(pc.address)
}

fn no_instruction(wanted: &Around, listing: &Listing) -> Error {
    match wanted {
        Around::Address(address) => nothing_at(*address, listing),
        Around::Line { file, line } => nothing_of(file, *line, listing),
    }
}

fn nothing_of(file: &str, line: u32, listing: &Listing) -> Error {
    let places: BTreeSet<_> = listing.instructions().flat_map(|row| SourceLocation::chain(&row.source)).collect();
    let lines = places.iter().filter_map(|place| place.line().filter(|own| place.is(file, *own)));
    let files: BTreeSet<_> =
        places.iter().filter_map(|place| Some(place.without_folders().rsplit_once(':')?.0)).collect();
    let hint = match lines.min_by_key(|other| other.abs_diff(line)) {
        Some(nearest) => format!("the nearest line with any is {nearest}"),
        None if files.is_empty() => "the code has no source lines".to_owned(),
        None => format!("its files are {}", some_of(files, 8)),
    };
    Error::unfit(format_args!("there is no instruction of {file}:{line}; {hint}"))
}

fn nothing_at(wanted: Address, listing: &Listing) -> Error {
    let addresses = listing.instructions().map(|row| row.pc.address);
    let extent = match addresses.clone().min().zip(addresses.max()) {
        Some((first, last)) => format!("; its code runs from {first:#x} to {last:#x}"),
        None => String::new(),
    };
    Error::unfit(format_args!("there is no instruction at {wanted}{extent}"))
}

/// `targets` has the address that each branch of the function leads to.
fn notes(pc: Pc, targets: &BTreeMap<u64, u64>, explanation: &Explanation) -> Vec<String> {
    let mut notes = Vec::new();
    let mut loops = explanation.loops.iter().filter(|found| found.code_object == pc.code_object);
    if loops.clone().any(|found| found.head == pc.address) {
        notes.push("loop head".to_owned());
    }
    let sources = targets.iter().filter(|(_, target)| **target == pc.address).map(|(branch, _)| format!("{branch:#x}"));
    let sources = some_of(sources, 2);
    if !sources.is_empty() {
        notes.push(format!("target of {sources}"));
    }
    if let Some(found) = loops.find(|found| found.back_edges.contains(&pc.address)) {
        notes.push(format!("back to {:#x}", found.head));
    } else if let Some(target) = targets.get(&pc.address) {
        notes.push(format!("to {target:#x}"));
    }
    if let Some(branch) = explanation.branches.iter().find(|branch| branch.place.pc == pc) {
        notes.push(format!("taken {}", percent(branch.taken as f64, branch.executions as f64)));
    }

    let mut awaited_at = Vec::new();
    let mut waits_for = Vec::new();
    for producer in &explanation.waits.charged {
        for edge in &producer.waits {
            if producer.place.pc == pc {
                awaited_at.push((edge.pc, edge.charge.cycles));
            }
            if edge.pc == pc {
                waits_for.push((producer.place.pc, edge.charge.cycles));
            }
        }
    }
    let barriers = explanation.barriers.iter().filter(|barrier| barrier.place.pc == pc);
    let causes = barriers.flat_map(|barrier| &barrier.causes);
    let stalled_on = causes.filter_map(|cause| Some((cause.stalled_on.as_ref()?.pc, cause.cycles))).collect();
    notes.extend(costliest("awaited at", awaited_at));
    notes.extend(costliest("waits for", waits_for));
    notes.extend(costliest("last wave stalled on", stalled_on));
    notes
}

/// A note that names the two of `places` with the most cycles, if there are any.
fn costliest(opening: &str, mut places: Vec<(Pc, i64)>) -> Option<String> {
    if places.is_empty() {
        return None;
    }
    places.greatest_first(|(_, cycles)| *cycles);
    let named = places.iter().map(|(pc, cycles)| format!("{:#x} ({})", pc.address, grouped(cycles)));
    Some(format!("{opening} {}", some_of(named, 2)))
}
