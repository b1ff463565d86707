//! Where PC samples fell.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::{Error, Matcher};

use super::{Interner, within_limit};
use crate::Run;
use crate::halt::Halt;
use crate::model::{Kinds, Record, Sample};

/// A kernel, source line or stall reason, and its samples.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Ranked {
    /// What it is.
    pub name: Arc<str>,
    /// How many fell on it.
    pub samples: u64,
}

/// An instruction and its samples. The files give no address, so equal text on one source line counts as one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct RankedInstruction {
    /// Empty if the profiler could not decode it.
    pub instruction: Arc<str>,
    /// `file:line`, or empty.
    pub source: Arc<str>,
    /// How many fell on it.
    pub samples: u64,
}

/// A run's PC samples. Each list has the most sampled first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct SampleRanking {
    /// All that were counted.
    pub samples: u64,
    /// Those whose wave issued its instruction. Only stochastic sampling tells.
    pub issued: Option<u64>,
    /// By instruction.
    pub instructions: Vec<RankedInstruction>,
    /// By source line.
    pub lines: Vec<Ranked>,
    /// By why the wave did not issue.
    pub stall_reasons: Vec<Ranked>,
    /// By kernel, if the run has its dispatches.
    pub kernels: Vec<Ranked>,
}

#[derive(Default)]
struct Counts {
    names: Interner,
    samples: u64,
    issued: Option<u64>,
    instructions: FxHashMap<(u32, u32), u64>,
    lines: FxHashMap<u32, u64>,
    stall_reasons: FxHashMap<u32, u64>,
    kernels: FxHashMap<u32, u64>,
}

impl Counts {
    fn add(&mut self, sample: &Sample, kernel: Option<u32>) -> Result<(), Halt> {
        let instruction = self.names.index(&sample.instruction)?;
        let source = self.names.index(&sample.source)?;
        self.samples += 1;
        *self.instructions.entry((instruction, source)).or_default() += 1;
        if let Some(issued) = sample.issued {
            *self.issued.get_or_insert(0) += u64::from(issued);
        }
        if !sample.source.is_empty() {
            *self.lines.entry(source).or_default() += 1;
        }
        if let Some(reason) = &sample.stall_reason {
            *self.stall_reasons.entry(self.names.index(reason)?).or_default() += 1;
        }
        if let Some(kernel) = kernel {
            *self.kernels.entry(kernel).or_default() += 1;
        }
        within_limit(self.instructions.len(), "distinct sampled instructions")
    }

    fn ranked(&self, counts: &FxHashMap<u32, u64>, top: usize) -> Vec<Ranked> {
        let named = counts.iter().map(|(&index, &samples)| (self.names.name(index), samples));
        most(named, top).map(|(name, samples)| Ranked { name, samples }).collect()
    }

    fn ranking(&self, top: usize) -> SampleRanking {
        let names = &self.names;
        let named = self
            .instructions
            .iter()
            .map(|(&(text, source), &samples)| ([names.name(text), names.name(source)], samples));
        SampleRanking {
            samples: self.samples,
            issued: self.issued,
            instructions: most(named, top)
                .map(|([instruction, source], samples)| RankedInstruction { instruction, source, samples })
                .collect(),
            lines: self.ranked(&self.lines, top),
            stall_reasons: self.ranked(&self.stall_reasons, top),
            kernels: self.ranked(&self.kernels, top),
        }
    }
}

fn most<K: Ord>(counts: impl Iterator<Item = (K, u64)>, top: usize) -> impl Iterator<Item = (K, u64)> {
    let mut counts: Vec<_> = counts.map(|(key, count)| (Reverse(count), key)).collect();
    counts.sort_unstable();
    counts.into_iter().take(top).map(|(Reverse(count), key)| (key, count))
}

/// `None` if no sample is selected.
pub(super) fn rank(run: &Run, matcher: &Matcher, top: usize) -> Result<Option<SampleRanking>, Error> {
    let mut counts = Counts::default();
    let mut kernels = FxHashMap::default();
    let mut filter = matcher.record_filter();
    for kind in [Kinds::DISPATCH, Kinds::SAMPLE] {
        run.stream(kind, &mut |_, record| match record {
            Record::Dispatch(dispatch) if filter.takes(dispatch.id, &dispatch.kernel) => {
                if let Some(id) = dispatch.id {
                    kernels.insert(id, counts.names.index(&dispatch.kernel)?);
                }
                Ok(())
            }
            Record::Sample(sample) => match sample.dispatch.and_then(|id| kernels.get(&id)) {
                None if matcher.narrows() => Ok(()),
                kernel => counts.add(&sample, kernel.copied()),
            },
            _ => Ok(()),
        })?;
    }
    Ok((counts.samples > 0).then(|| counts.ranking(top)))
}
