//! The records of a run, and which of its files each kind is taken from.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, DiagnosticKind, Error};

use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::identify::Format;
use crate::model::{AgentId, Counters, Dispatch, Kinds, Record};
use crate::read::{Shape, Visit};
use crate::run::{Pass, TableFile};
use crate::totals::{Interner, within_limit};

/// The most dispatches that are told apart in a file that has only counters.
const DISPATCH_LIMIT: usize = 14_000_000;

/// Visits the counters of every pass, and each other wanted kind from the first file that has it.
pub(crate) fn stream(passes: &[Pass], wanted: Kinds, visit: &mut Visit) -> Result<Vec<Diagnostic>, Error> {
    let mut stream = Stream { wanted, given: Kinds::empty(), findings: Vec::new(), visit };
    for pass in passes {
        match stream.pass(pass) {
            Ok(()) => stream.wanted |= wanted & Kinds::COUNTERS,
            Err(Some(error)) => return Err(error),
            Err(None) => break,
        }
    }
    Ok(stream.findings)
}

struct Stream<'a, 'v> {
    /// The kinds that no file of a better rank has given.
    wanted: Kinds,
    /// The kinds that the files of the current rank have given.
    given: Kinds,
    findings: Vec<Diagnostic>,
    visit: &'a mut Visit<'v>,
}

/// An error, or `None` if the visitor asked to stop.
type Stop = Option<Error>;

impl Stream<'_, '_> {
    fn pass(&mut self, pass: &Pass) -> Result<(), Stop> {
        let in_one_file = Kinds::AGENT | Kinds::DISPATCH | Kinds::COUNTERS;
        for alike in pass.files.chunk_by(|one, other| one.rank() == other.rank()) {
            for file in alike {
                let wanted = self.wanted - (self.given & in_one_file);
                if file.has_bare_counters() {
                    if wanted.contains(Kinds::COUNTERS) {
                        self.bare_counters(pass, file)?;
                    }
                    continue;
                }
                let derive =
                    wanted.contains(Kinds::DISPATCH) && matches!(file.format, Format::Csv(Shape::LongCounters, _));
                self.file(pass, file, wanted.and(file.format.may_hold()), derive)?;
            }
            self.wanted -= std::mem::take(&mut self.given);
        }
        // Without kernel tracing, JSON has dispatches only inside its counter records.
        for file in pass.files.iter().filter(|file| file.format == Format::Json) {
            self.file(pass, file, Kinds::empty(), self.wanted.contains(Kinds::DISPATCH))?;
            self.wanted -= std::mem::take(&mut self.given);
        }
        Ok(())
    }

    /// With `derive`, dispatches are made from the file's counter records.
    fn file(&mut self, pass: &Pass, file: &TableFile, wanted: Kinds, derive: bool) -> Result<(), Stop> {
        let read = if derive { wanted | Kinds::COUNTERS } else { wanted };
        if read.is_empty() {
            return Ok(());
        }
        let mut known = KnownDispatches::default();
        let result = file.read(read, &mut self.findings, &mut |row, mut record| {
            if let Record::Counters(counters) = &mut record {
                counters.pass = pass.number;
                if derive && known.is_new(counters)? {
                    self.given |= Kinds::DISPATCH;
                    (self.visit)(row, Record::Dispatch(counters.dispatch.clone()))?;
                }
            }
            if !wanted.has(record.kind()) {
                return Ok(());
            }
            self.given |= record.kind().into();
            (self.visit)(row, record)
        });
        result.map_err(|halt| halt.at(file.path()))
    }

    /// Visits counters that give only a dispatch id, each with its dispatch from the other files of the pass.
    fn bare_counters(&mut self, pass: &Pass, file: &TableFile) -> Result<(), Stop> {
        let dispatches = dispatches_by_id(pass)?;
        if dispatches.is_empty() {
            let cause = "these counters name no kernels; give the database or kernel trace of their process with them";
            return Err(Some(file.input.error(cause)));
        }
        let mut unknown = FileDiagnostics::new(file.path());
        let result = file.read(Kinds::COUNTERS, &mut self.findings, &mut |row, record| {
            let Record::Counters(Counters { dispatch, values, .. }) = record else { return Ok(()) };
            let Some(dispatch) = dispatch.id.and_then(|id| dispatches.get(&id)).cloned() else {
                let message = "no other file of the run has this dispatch; its counters are left out";
                unknown.add(DiagnosticKind::DamagedRow, row, || message.into());
                return Ok(());
            };
            self.given |= Kinds::COUNTERS;
            (self.visit)(row, Record::Counters(Counters { pass: pass.number, dispatch, values }))
        });
        self.findings.extend(unknown.finish());
        result.map_err(|halt| halt.at(file.path()))
    }
}

fn dispatches_by_id(pass: &Pass) -> Result<FxHashMap<u64, Dispatch>, Error> {
    let mut dispatches = FxHashMap::default();
    stream(std::slice::from_ref(pass), Kinds::DISPATCH, &mut |_, record| {
        if let Record::Dispatch(dispatch) = record
            && let Some(id) = dispatch.id
        {
            dispatches.insert(id, dispatch);
        }
        within_limit(dispatches.len(), "dispatches beside a native counter file")
    })?;
    Ok(dispatches)
}

/// A kernel on one GPU.
#[derive(PartialEq, Eq, Hash)]
struct Launcher {
    kernel: u32,
    agent: Option<AgentId>,
    section: u32,
}

/// Where a dispatch was first seen.
struct Sighting {
    /// The low half of the process id.
    process: u32,
    first_counter: u32,
}

/// The dispatches of a counter file, in which one may come again: in a later pass, or because the rows were sorted.
#[derive(Default)]
struct KnownDispatches {
    names: Interner,
    launchers: FxHashMap<Launcher, u32>,
    /// By launcher and the halves of the dispatch id, which pack without padding.
    dispatches: FxHashMap<(u32, [u32; 2]), Sighting>,
}

impl KnownDispatches {
    fn is_new(&mut self, counters: &Counters) -> Result<bool, Halt> {
        let dispatch = &counters.dispatch;
        if self.dispatches.len().max(self.launchers.len() * 8) > DISPATCH_LIMIT {
            return Err(Halt::past_limit("dispatches in a run without a kernel trace", DISPATCH_LIMIT));
        }
        let kernel = self.names.index(&dispatch.kernel)?;
        let next = self.launchers.len() as u32;
        let launcher = Launcher { kernel, agent: dispatch.agent, section: dispatch.section };
        let launcher = *self.launchers.entry(launcher).or_insert(next);
        let first_counter = counters.values.first().map_or_else(Arc::default, |counter| counter.name.clone());
        let first_counter = self.names.index(&first_counter)?;
        let process = dispatch.process.unwrap_or(0) as u32;
        let Some(id) = dispatch.id.or(dispatch.time.map(|time| time.start_ns)) else { return Ok(true) };
        Ok(match self.dispatches.entry((launcher, [id as u32, (id >> 32) as u32])) {
            // Another process with the same counters is another rank; with others it is another pass.
            Entry::Occupied(known) => known.get().process != process && known.get().first_counter == first_counter,
            Entry::Vacant(unknown) => {
                unknown.insert(Sighting { process, first_counter });
                true
            }
        })
    }
}
