//! Working out where code objects were loaded, for traces that record no loads.
//!
//! A load address is a multiple of the page size and a wave starts at a kernel's entry, so the low bits of a wave's
//! start leave few kernels. Matching the wave's instructions against each of them decides.

use std::cmp::Reverse;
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

/// How well one load explains the samples.
#[derive(Clone)]
struct Fit {
    /// The kernel that the first sample which it explains then ran.
    kernel: String,
    /// By the start address of each sample that it explains.
    scores: BTreeMap<u64, usize>,
}

impl Fit {
    fn score(&self, samples: &[Sample<'_>]) -> usize {
        samples.iter().filter_map(|sample| self.scores.get(&sample.start)).sum()
    }

    fn shares_a_sample_with(&self, other: &Self) -> bool {
        self.scores.keys().any(|start| other.scores.contains_key(start))
    }
}

impl Evidence<'_> {
    /// Chooses loads, the one that explains most first. `code` supplies the objects' instructions.
    pub fn place(mut self, code: &mut dyn InstructionSource) -> Placement {
        let mut placement = Placement::default();
        let mut fits = self.fits(code);
        while let Some(best) = fits.values().min_by_key(|fit| Reverse(fit.score(&self.samples))).cloned() {
            let score = best.score(&self.samples);
            if score == 0 {
                break;
            }
            let rivals =
                fits.extract_if(.., |_, fit| fit.score(&self.samples) == score && fit.shares_a_sample_with(&best));
            let rivals: Vec<Choice> = rivals.map(|(load, fit)| Choice { load, kernel: fit.kernel }).collect();
            self.samples.retain(|sample| !best.scores.contains_key(&sample.start));
            match <[Choice; 1]>::try_from(rivals) {
                Ok([only]) => placement.chosen.push(only),
                Err(rivals) => placement.ties.push(rivals),
            }
        }
        placement
    }

    /// Every load that explains some sample.
    fn fits(&self, code: &mut dyn InstructionSource) -> BTreeMap<Load, Fit> {
        let mut fits = BTreeMap::new();
        for &(id, object) in self.objects {
            if object.processor().generation().major() != self.generation.major() {
                continue;
            }
            for (kernel, entry) in entries(object) {
                for sample in &self.samples {
                    let Some(base) = sample.start.checked_sub(entry).filter(|base| self.allows(*base)) else {
                        continue;
                    };
                    let score = matched_from(Pc::new(id, entry), sample.records, self.generation, self.rules, code);
                    // Most kernels begin alike. Data lost early in a long wave must not rule the right one out.
                    if score >= (sample.records.len() * 3 / 4).min(256) {
                        let load = Load { code_object: id, base, size: object.image_size() };
                        let fit = fits
                            .entry(load)
                            .or_insert_with(|| Fit { kernel: kernel.to_owned(), scores: BTreeMap::new() });
                        fit.scores.insert(sample.start, score + 1);
                    }
                }
            }
        }
        fits
    }

    fn allows(&self, base: u64) -> bool {
        if self.bases.is_empty() { base.is_multiple_of(PAGE) } else { self.bases.contains(&base) }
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
