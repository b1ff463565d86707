//! A run, and which of its files each kind of record is taken from.

use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, Error, Input};

use crate::group::is_merged_passes;
use crate::halt::Halt;
use crate::identify::{Format, Generation};
use crate::model::{Agent, AgentId, Counters, Dispatch, Kind, Kinds, Record};
use crate::read::{Shape, Visit, read};
use crate::totals::Interner;

/// The most dispatches that are told apart in a file that has only counters.
const DISPATCH_LIMIT: usize = 14_000_000;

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
        let monitor = self.input.monitor();
        read(&self.input, self.format, wanted, findings, &mut |row, record| {
            // SQLite reads its files by itself, so the input's reader cannot stop it.
            monitor.check()?;
            visit(row, record)
        })
    }

    /// Where files overlap, the one that tells most comes first.
    fn rank(&self) -> u8 {
        match self.format {
            Format::Rocpd => 0,
            Format::Json => 1,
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
        files.sort_by_key(TableFile::rank);
        Self { number, files }
    }

    pub fn into_run(self) -> Run {
        Run { name: String::new(), passes: vec![self] }
    }
}

/// What the profiler wrote for one process, such as one MPI rank, over all of its counter passes.
#[derive(Debug, Clone)]
pub struct Run {
    pub(crate) name: String,
    pub(crate) passes: Vec<Pass>,
}

impl Run {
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

    fn is_merged(&self) -> bool {
        self.files().next().is_some_and(is_merged_passes)
    }

    /// The tool that wrote it.
    pub fn profiler(&self) -> &'static str {
        let first = self.passes.iter().flat_map(|pass| &pass.files).next();
        match first.map(|file| (file.format, file.format.generation())) {
            _ if self.is_merged() => "rocprofiler-compute",
            Some((Format::Csv(Shape::LongCounters, _), Generation::V2)) => "rocprofiler-compute",
            Some((_, Generation::V1)) => "rocprof v1",
            Some((_, Generation::V2)) => "rocprofv2",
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

    /// The CPUs and GPUs of its host. Only rocprofv3 records them.
    pub fn agents(&self) -> Result<Vec<Agent>, Error> {
        let mut agents = Vec::new();
        self.stream(Kinds::of(&[Kind::Agent]), &mut |_, record| match record {
            Record::Agent(agent) => crate::totals::add_agent(&mut agents, agent),
            _ => Ok(()),
        })?;
        Ok(agents)
    }

    pub(crate) fn stream(&self, wanted: Kinds, visit: &mut Visit) -> Result<Vec<Diagnostic>, Error> {
        let mut stream = Stream { wanted, findings: Vec::new(), visit };
        let result = self.passes.iter().try_for_each(|pass| {
            stream.pass(pass)?;
            if wanted.has(Kind::Counters) {
                stream.wanted = stream.wanted.with(Kind::Counters);
            }
            Ok(())
        });
        result.err().flatten().map_or(Ok(stream.findings), Err)
    }
}

struct Stream<'a, 'v> {
    /// The kinds that no file has given yet.
    wanted: Kinds,
    findings: Vec<Diagnostic>,
    visit: &'a mut Visit<'v>,
}

/// An error, or `None` if the visitor asked to stop.
type Ended = Option<Error>;

impl Stream<'_, '_> {
    fn pass(&mut self, pass: &Pass) -> Result<(), Ended> {
        let in_one_file = Kinds::of(&[Kind::Agent, Kind::Dispatch, Kind::Counters]);
        for alike in pass.files.chunk_by(|one, other| one.rank() == other.rank()) {
            let mut given = Kinds::default();
            for file in alike {
                let wanted = self.wanted.without(given.and(in_one_file));
                let derive = wanted.has(Kind::Dispatch) && matches!(file.format, Format::Csv(Shape::LongCounters, _));
                self.file(pass, file, wanted.and(file.format.may_hold()), derive, &mut given)?;
            }
            self.wanted = self.wanted.without(given);
        }
        // Without kernel tracing, JSON has dispatches only inside its counter records.
        for file in pass.files.iter().filter(|file| file.format == Format::Json) {
            let mut given = Kinds::default();
            self.file(pass, file, Kinds::default(), self.wanted.has(Kind::Dispatch), &mut given)?;
            self.wanted = self.wanted.without(given);
        }
        Ok(())
    }

    /// With `derive`, dispatches are made from the file's counter records.
    fn file(
        &mut self,
        pass: &Pass,
        file: &TableFile,
        wanted: Kinds,
        derive: bool,
        given: &mut Kinds,
    ) -> Result<(), Ended> {
        let read = if derive { wanted.with(Kind::Counters) } else { wanted };
        if read.is_empty() {
            return Ok(());
        }
        let mut seen = derive.then(Seen::default);
        let mut give = |row, record: Record| {
            *given = given.with(record.kind());
            (self.visit)(row, record)
        };
        let result = file.read(read, &mut self.findings, &mut |row, mut record| {
            if let Record::Counters(counters) = &mut record {
                counters.pass = pass.number;
                if seen.as_mut().map_or(Ok(false), |seen| seen.is_new(counters))? {
                    give(row, Record::Dispatch(counters.dispatch.clone()))?;
                }
            }
            if wanted.has(record.kind()) { give(row, record) } else { Ok(()) }
        });
        result.map_err(|halt| halt.at(file.path()))
    }
}

/// The dispatches of a counter file, in which one may come again: in a later pass, or because the rows were sorted.
#[derive(Default)]
struct Seen {
    names: Interner,
    launchers: FxHashMap<(u32, Option<AgentId>), u32>,
    /// By launcher and dispatch id, the low half of its process id and its first counter.
    dispatches: FxHashMap<(u32, [u32; 2]), (u32, u32)>,
}

impl Seen {
    fn is_new(&mut self, counters: &Counters) -> Result<bool, Halt> {
        let Dispatch { id, kernel, agent, process, time, .. } = &counters.dispatch;
        if self.dispatches.len().max(self.launchers.len() * 8) > DISPATCH_LIMIT {
            return Err(Halt::past_limit("dispatches in a run without a kernel trace", DISPATCH_LIMIT));
        }
        let next = self.launchers.len() as u32;
        let launcher = *self.launchers.entry((self.names.index(kernel)?, *agent)).or_insert(next);
        let first = counters.values.first().map_or_else(Arc::default, |counter| counter.name.clone());
        let (process, first) = (process.unwrap_or(0) as u32, self.names.index(&first)?);
        let Some(id) = id.or(time.map(|time| time.start_ns)) else { return Ok(true) };
        Ok(match self.dispatches.entry((launcher, [id as u32, (id >> 32) as u32])) {
            // Another process with the same counters is another rank; with others it is another pass.
            Entry::Occupied(seen) => seen.get().0 != process && seen.get().1 == first,
            Entry::Vacant(unseen) => {
                unseen.insert((process, first));
                true
            }
        })
    }
}
