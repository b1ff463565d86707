//! Where PC samples fell.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_core::{Error, Matcher};

use super::{Interner, within_limit};
use crate::Run;
use crate::halt::Halt;
use crate::model::{Kind, Kinds, Record, Sample};

/// A kernel, source line or stall reason, and its samples.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Ranked {
    /// What it is.
    pub name: Arc<str>,
    /// How many fell on it.
    pub samples: u64,
}

/// An instruction and its samples. The files give no address, so equal text on one source line counts as one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
        let (instruction, source) = (self.names.index(&sample.instruction)?, self.names.index(&sample.source)?);
        let reason = sample.stall_reason.as_ref().map(|reason| self.names.index(reason)).transpose()?;
        let line = Some(source).filter(|_| !sample.source.is_empty());
        self.samples += 1;
        self.issued = sample.issued.map(|issued| self.issued.unwrap_or(0) + u64::from(issued)).or(self.issued);
        *self.instructions.entry((instruction, source)).or_default() += 1;
        for (counts, name) in [(&mut self.lines, line), (&mut self.stall_reasons, reason), (&mut self.kernels, kernel)]
        {
            name.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
        }
        within_limit(self.instructions.len(), "distinct sampled instructions")
    }
}

fn most<K: Ord>(counts: impl Iterator<Item = (K, u64)>, top: usize) -> impl Iterator<Item = (K, u64)> {
    let mut counts: Vec<_> = counts.map(|(key, count)| (Reverse(count), key)).collect();
    counts.sort_unstable();
    counts.into_iter().take(top).map(|(Reverse(count), key)| (key, count))
}

/// `None` if no sample is selected.
pub(super) fn rank(run: &Run, matcher: &Matcher, top: usize) -> Result<Option<SampleRanking>, Error> {
    let (mut counts, mut kernels) = (Counts::default(), FxHashMap::default());
    let mut filter = matcher.record_filter();
    for kind in [Kind::Dispatch, Kind::Sample] {
        run.stream(Kinds::of(&[kind]), &mut |_, record| match record {
            Record::Dispatch(dispatch) if filter.takes(dispatch.id, &dispatch.kernel) => {
                kernels.extend(dispatch.id.zip(Some(counts.names.index(&dispatch.kernel)?)));
                Ok(())
            }
            Record::Sample(sample) => match sample.dispatch.and_then(|id| kernels.get(&id)) {
                None if matcher.narrows() => Ok(()),
                kernel => counts.add(&sample, kernel.copied()),
            },
            _ => Ok(()),
        })?;
    }
    let name = |index| counts.names.name(index);
    let ranked = |counts: FxHashMap<u32, u64>| {
        let named = counts.into_iter().map(|(index, samples)| (name(index), samples));
        most(named, top).map(|(name, samples)| Ranked { name, samples }).collect()
    };
    let instructions =
        counts.instructions.iter().map(|(&(text, source), &samples)| ((name(text), name(source)), samples));
    Ok((counts.samples > 0).then(|| SampleRanking {
        samples: counts.samples,
        issued: counts.issued,
        instructions: most(instructions, top)
            .map(|((instruction, source), samples)| RankedInstruction { instruction, source, samples })
            .collect(),
        lines: ranked(counts.lines),
        stall_reasons: ranked(counts.stall_reasons),
        kernels: ranked(counts.kernels),
    }))
}
