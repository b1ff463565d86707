//! The PC samples of a viewer folder.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::{Input, Matcher, Order};
use wavelens_formats::code_json::{self, Contents, STALL_REASONS, SampleCounts};

use crate::tables::{Ranked, RankedInstruction, SampleRanking};
use crate::trace::{Pc, Row};
use crate::{Error, KernelName};

/// A `code.json` with PC samples.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct SampledListing {
    /// Its path.
    pub file: String,
    /// Where its samples fell. Here each address is an instruction of its own.
    pub pc_samples: SampleRanking,
    /// The place of each instruction of the ranking, in the same order.
    pub addresses: Vec<Pc>,
}

/// An instruction that samples fell on.
struct SampledRow<'a> {
    row: &'a Row,
    counts: &'a SampleCounts,
    /// Its position among the listing's functions, if it is in one.
    function: Option<usize>,
}

/// Reads the listings, of which a copy counts once, and leaves out those with no sample that is selected.
pub(super) fn read_all(inputs: &[Input], matcher: &Matcher, top: usize) -> Result<Vec<SampledListing>, Error> {
    let mut listings = Vec::new();
    for (position, input) in inputs.iter().enumerate() {
        let is_copy = inputs[..position].iter().any(|earlier| earlier.has_content_of(input));
        if is_copy || !matcher.takes_dispatch(None, None) {
            continue;
        }
        let reader = input.open().map_err(|cause| input.error(cause))?;
        let contents = code_json::read_all(reader).map_err(|cause| input.error(cause))?;
        let listing = SampledListing::new(path_text(input), &contents, matcher, top);
        if listing.pc_samples.samples > 0 {
            listings.push(listing);
        }
    }
    Ok(listings)
}

impl SampledListing {
    fn new(file: String, contents: &Contents, matcher: &Matcher, top: usize) -> Self {
        let rows = contents.listing.rows();
        let functions = functions(rows);
        let mut sampled = Vec::new();
        for (position, counts) in &contents.samples {
            let function = functions.partition_point(|(start, _)| start <= position).checked_sub(1);
            if !rows[*position].is_label() && matcher.takes_kernel(function.map(|at| &functions[at].1)) {
                sampled.push(SampledRow { row: &rows[*position], counts, function });
            }
        }
        sampled.greatest_first(|entry| entry.counts.total());

        let mut lines = BTreeMap::new();
        let mut kernels = BTreeMap::new();
        let mut stall_reasons = BTreeMap::new();
        for entry in &sampled {
            *lines.entry(entry.row.source.as_str()).or_default() += entry.counts.total();
            if let Some(function) = entry.function {
                *kernels.entry(functions[function].1.name.as_str()).or_default() += entry.counts.total();
            }
            for (reason, count) in STALL_REASONS.into_iter().zip(&entry.counts.stall_reasons) {
                *stall_reasons.entry(reason).or_default() += u64::from(*count);
            }
        }
        let issued = sampled.iter().map(|entry| u64::from(entry.counts.issued)).sum();
        let is_stochastic = stall_reasons.values().any(|count| *count > 0);
        let leading = &sampled[..top.min(sampled.len())];
        let pc_samples = SampleRanking {
            samples: sampled.iter().map(|entry| entry.counts.total()).sum(),
            issued: is_stochastic.then_some(issued),
            instructions: leading.iter().map(SampledRow::ranked).collect(),
            lines: ranked(lines, top),
            stall_reasons: ranked(stall_reasons, top),
            kernels: ranked(kernels, top),
        };
        Self { file, pc_samples, addresses: leading.iter().map(|entry| entry.row.pc).collect() }
    }
}

impl SampledRow<'_> {
    fn ranked(&self) -> RankedInstruction {
        let Row { text, source, .. } = self.row;
        RankedInstruction {
            instruction: text.as_str().into(),
            source: source.as_str().into(),
            samples: self.counts.total(),
        }
    }
}

/// The position and name of each function's label.
fn functions(rows: &[Row]) -> Vec<(usize, KernelName)> {
    let labels = rows.iter().enumerate();
    labels.filter_map(|(position, row)| Some((position, KernelName::of_symbol(row.function()?)))).collect()
}

/// The `top` most sampled of those that have a name.
fn ranked(totals: BTreeMap<&str, u64>, top: usize) -> Vec<Ranked> {
    let named = totals.into_iter().filter(|(name, samples)| !name.is_empty() && *samples > 0);
    let mut entries: Vec<Ranked> = named.map(|(name, samples)| Ranked { name: name.into(), samples }).collect();
    entries.greatest_first(|entry| entry.samples);
    entries.truncate(top);
    entries
}
