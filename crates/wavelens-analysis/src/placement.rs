//! Working out where code objects were loaded, for traces that have no markers to say so.
//!
//! A load address is a multiple of the page size and a wave starts at a kernel's entry, so the low bits of a wave's
//! start leave few kernels. Matching the wave's instructions against each of them decides.

use std::collections::BTreeMap;

use wavelens_isa::CodeObject;
use wavelens_sqtt::{Generation, InstructionSource, Load, Pc, Record, Rules, matched_from};

const PAGE: u64 = 4096;
/// Kernels that preload arguments begin with this much code for firmware that does not.
const PRELOAD_HEADER: u64 = 256;

/// The first instructions of a wave that began at a GPU address.
#[derive(Debug, Clone, Copy)]
pub struct Sample<'a> {
    /// Where it began.
    pub start: u64,
    /// What it ran.
    pub records: &'a [Record],
}

/// A load that explains some samples.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    /// The code object and its address.
    pub load: Load,
    /// The kernel that the first such sample then ran.
    pub kernel: String,
}

/// What could be worked out.
#[derive(Debug, Default)]
pub struct Placement {
    /// Loads that fit better than any other.
    pub chosen: Vec<Choice>,
    /// Groups of loads that fit equally well.
    pub ties: Vec<Vec<Choice>>,
}

/// What there is to go on.
pub struct Evidence<'a> {
    /// One for each start address.
    pub samples: Vec<Sample<'a>>,
    /// By id.
    pub objects: &'a [(u64, &'a CodeObject)],
    /// Load addresses that the user gave. If there are any, no others are tried.
    pub bases: &'a [u64],
    /// Of the traces.
    pub generation: Generation,
    /// The rules in force.
    pub rules: Rules,
}

impl Evidence<'_> {
    /// Chooses loads, the one that explains most first. `code` supplies the objects' instructions.
    pub fn place(mut self, code: &mut dyn InstructionSource) -> Placement {
        let mut placement = Placement::default();
        let mut fits = self.fits(code);
        loop {
            let score = |scores: &BTreeMap<u64, usize>| {
                self.samples.iter().filter_map(|sample| scores.get(&sample.start)).sum::<usize>()
            };
            let Some(best) = fits.values().map(|(_, scores)| score(scores)).max().filter(|best| *best > 0) else {
                return placement;
            };
            let Some(first) = fits.values().find(|(_, scores)| score(scores) == best).map(|(_, scores)| scores.clone())
            else {
                return placement;
            };
            let is_rival = |scores: &BTreeMap<u64, usize>| {
                score(scores) == best && scores.keys().any(|start| first.contains_key(start))
            };
            let rivals = fits.extract_if(.., |_, (_, scores)| is_rival(scores));
            let rivals: Vec<Choice> = rivals.map(|(load, (kernel, _))| Choice { load, kernel }).collect();
            self.samples.retain(|sample| !first.contains_key(&sample.start));
            match <[Choice; 1]>::try_from(rivals) {
                Ok([only]) => placement.chosen.push(only),
                Err(rivals) => placement.ties.push(rivals),
            }
        }
    }

    /// For each possible load, a kernel and how well the load explains each start address that it does explain.
    fn fits(&self, code: &mut dyn InstructionSource) -> BTreeMap<Load, (String, BTreeMap<u64, usize>)> {
        let mut fits = BTreeMap::<Load, (String, BTreeMap<_, _>)>::new();
        let same_family = |object: &CodeObject| object.processor().generation().major() == self.generation.major();
        for &(id, object) in self.objects.iter().filter(|(_, object)| same_family(object)) {
            for (kernel, entry) in entries(object) {
                for sample in &self.samples {
                    let allowed = |base: &u64| {
                        if self.bases.is_empty() { base.is_multiple_of(PAGE) } else { self.bases.contains(base) }
                    };
                    let Some(base) = sample.start.checked_sub(entry).filter(allowed) else { continue };
                    let score = matched_from(Pc::new(id, entry), sample.records, self.generation, self.rules, code);
                    // Most kernels begin alike. Data lost early in a long wave must not rule the right one out.
                    if score >= (sample.records.len() * 3 / 4).min(256) {
                        let load = Load { code_object: id, base, size: object.image_size() };
                        fits.entry(load)
                            .or_insert_with(|| (kernel.to_owned(), BTreeMap::new()))
                            .1
                            .insert(sample.start, score + 1);
                    }
                }
            }
        }
        fits
    }
}

/// Where waves can start, with the kernel's symbol.
fn entries(object: &CodeObject) -> Vec<(&str, u64)> {
    let kernels = object.kernels().unwrap_or_default();
    if kernels.is_empty() {
        return object.functions().iter().map(|function| (&*function.symbol, function.address)).collect();
    }
    let preloading = kernels.iter().filter(|kernel| kernel.preloads_arguments);
    let past_header = preloading.map(|kernel| (&*kernel.symbol, kernel.entry.saturating_add(PRELOAD_HEADER)));
    kernels.iter().map(|kernel| (&*kernel.symbol, kernel.entry)).chain(past_header).collect()
}
