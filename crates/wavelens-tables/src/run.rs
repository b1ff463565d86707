//! A run, its passes and their files.

use std::path::Path;
use std::sync::Arc;

use wavelens_core::{Diagnostic, Error, Input, Order};

use crate::activity::{RunActivity, stream_phase};
use crate::halt::Halt;
use crate::identify::{Format, Profiler};
use crate::model::{Agent, Kind, Kinds, Record};
use crate::read::{Shape, Visit, read};
use crate::workload::is_merged_passes;

#[derive(Debug, Clone)]
pub(crate) struct TableFile {
    pub input: Input,
    pub format: Format,
}

impl TableFile {
    pub fn path(&self) -> &Path {
        self.input.path()
    }

    pub fn read(&self, wanted: Kinds, findings: &mut Vec<Diagnostic>, visit: &mut Visit) -> Result<(), Halt> {
        read(&self.input, self.format, wanted, findings, visit)
    }

    /// Whether it has counters whose dispatches another file describes.
    pub fn has_bare_counters(&self) -> bool {
        self.format.profiler() == Profiler::ComputeCollector
    }

    /// Where files overlap, the one that tells most comes first.
    pub fn rank(&self) -> u8 {
        match self.format {
            Format::Rocpd => 0,
            Format::Json | Format::Pytorch => 1,
            Format::Csv(Shape::WideCounters, _) => 3,
            Format::Csv(Shape::LongCounters, _) => 4,
            Format::Csv(Shape::Totals, _) => 6,
            Format::Csv(..) | Format::Text => 2,
            Format::V1Database => 5,
        }
    }
}

/// The files of one process.
#[derive(Debug, Clone)]
pub(crate) struct Pass {
    pub number: usize,
    pub files: Vec<TableFile>,
}

impl Pass {
    pub fn new(number: usize, mut files: Vec<TableFile>) -> Self {
        files.least_first(TableFile::rank);
        Self { number, files }
    }

    pub fn into_run(self) -> Run {
        Run::new(String::new(), vec![self])
    }
}

/// What the profiler wrote for one process, such as one MPI rank, over all of its counter passes.
#[derive(Debug, Clone)]
pub struct Run {
    pub(crate) name: String,
    pub(crate) passes: Vec<Pass>,
    /// If it is narrowed to a range or a window of time, the activity that tells which records are in that.
    pub(crate) phase: Option<Arc<RunActivity>>,
}

impl Run {
    pub(crate) fn new(name: String, passes: Vec<Pass>) -> Self {
        Self { name, passes, phase: None }
    }

    /// Its folder and file prefix, without the folders that all runs found with it share.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its files, pass by pass.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.passes.iter().flat_map(|pass| &pass.files).map(TableFile::path)
    }

    /// How many times the program was run to collect its counters. rocprofiler-compute has merged its passes into one.
    pub fn passes(&self) -> usize {
        if self.is_merged() { 1 } else { self.passes.len() }
    }

    /// False if none of its files is of a kind that holds counters.
    pub fn may_have_counters(&self) -> bool {
        self.passes.iter().flat_map(|pass| &pass.files).any(|file| file.format.may_hold().has(Kind::Counters))
    }

    fn is_merged(&self) -> bool {
        self.files().next().is_some_and(is_merged_passes)
    }

    /// The tool that wrote it.
    pub fn profiler(&self) -> &'static str {
        let first = self.passes.iter().flat_map(|pass| &pass.files).next();
        match first.map(|file| (file.format, file.format.profiler())) {
            _ if self.is_merged() => "rocprofiler-compute",
            _ if self.passes.iter().flat_map(|pass| &pass.files).any(TableFile::has_bare_counters) => {
                "rocprofiler-compute"
            }
            Some((Format::Csv(Shape::LongCounters, _), Profiler::V2)) => "rocprofiler-compute",
            Some((_, Profiler::V1)) => "rocprof v1",
            Some((_, Profiler::V2)) => "rocprofv2",
            Some((_, Profiler::Pytorch)) => "PyTorch profiler",
            _ => "rocprofv3",
        }
    }

    /// Visits the records of the given kinds in the order of their files, which is not that of time.
    /// Returns what was wrong with rows that were left out or repaired.
    ///
    /// Nothing is visited twice: where the run was written in several formats, each kind comes from one of them.
    /// Counters come from every pass, and all else from the first pass that has it, so times may be added up.
    pub fn for_each<E: From<Error>>(
        &self,
        kinds: &[Kind],
        mut visit: impl FnMut(Record) -> Result<(), E>,
    ) -> Result<Vec<Diagnostic>, E> {
        let mut refusal = None;
        let findings = self.stream(Kinds::of(kinds), &mut |_, record| {
            visit(record).map_err(|error| {
                refusal = Some(error);
                Halt::Asked
            })
        })?;
        refusal.map_or(Ok(findings), Err)
    }

    /// The CPUs and GPUs of its host. Only rocprofv3 and PyTorch record them.
    pub fn agents(&self) -> Result<Vec<Agent>, Error> {
        let mut agents = Vec::new();
        self.stream(Kinds::AGENT, &mut |_, record| match record {
            Record::Agent(agent) => crate::totals::add_agent(&mut agents, agent),
            _ => Ok(()),
        })?;
        Ok(agents)
    }

    pub(crate) fn stream(&self, wanted: Kinds, visit: &mut Visit) -> Result<Vec<Diagnostic>, Error> {
        match &self.phase {
            Some(phase) => stream_phase(&self.passes, phase, wanted, visit),
            None => crate::stream::stream(&self.passes, wanted, visit),
        }
    }
}
