//! The one place where a range and a window of time decide which of a run's records are read.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use wavelens_core::activity::{Host, Launcher, Phase};
use wavelens_core::{Diagnostic, Error};

use super::RunActivity;
use super::load::{call_thread, copy_thread, dispatch_launcher};
use crate::halt::Halt;
use crate::model::{Call, Dispatch, Kinds, Record, Span};
use crate::read::Visit;
use crate::run::Pass;
use crate::stream::stream;
use crate::totals::Interner;

/// Like [`stream`], for the records of the phase.
pub(crate) fn stream_phase(
    passes: &[Pass],
    loaded: &RunActivity,
    wanted: Kinds,
    visit: &mut Visit,
) -> Result<Vec<Diagnostic>, Error> {
    let Some(phase) = &loaded.activity.phase else { return stream(passes, wanted, visit) };
    let mut filter = Filter { passes, timed: &passes[loaded.pass], host: &loaded.activity.host, phase, verdicts: None };
    // The profiler's statistics are of the whole run.
    let mut findings = stream(passes, wanted - Kinds::TOTAL, &mut |row, record| {
        if filter.takes(&record)? { visit(row, record) } else { Ok(()) }
    })?;
    findings.extend_from_slice(&loaded.phase_findings);
    Ok(findings)
}

/// Whether each dispatch of a pass is selected, by section and id. `None` where merged processes differ on an id.
type Verdicts = FxHashMap<(u32, u64), Option<bool>>;

/// A dispatch, in the order of its kernel's launches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Launch {
    section: u32,
    kernel: u32,
    id: u64,
    is_selected: bool,
}

struct Filter<'a> {
    passes: &'a [Pass],
    /// The pass that the phase is placed in.
    timed: &'a Pass,
    host: &'a Host,
    phase: &'a Phase,
    /// Those of the latest pass that needed them, with its number.
    verdicts: Option<(usize, Verdicts)>,
}

impl Filter<'_> {
    fn takes(&mut self, record: &Record) -> Result<bool, Halt> {
        Ok(match record {
            Record::Dispatch(dispatch) => self.takes_dispatch(dispatch),
            Record::Counters(counters) => {
                let dispatch = &counters.dispatch;
                let verdict = self.verdict(counters.pass, dispatch.section, dispatch.id)?;
                verdict.unwrap_or_else(|| counters.pass == self.timed.number && self.takes_dispatch(dispatch))
            }
            Record::Sample(sample) => self.verdict(self.timed.number, 0, sample.dispatch)? == Some(true),
            Record::Copy(copy) => {
                let thread = self.host.thread(copy_thread(copy));
                self.takes_operation(thread.map(|thread| self.host.launcher(thread, copy.correlation)), copy.time)
            }
            Record::Allocation(allocation) => {
                allocation.time.is_some_and(|time| self.phase.takes_event(self.host, None, time))
            }
            Record::Call(call) | Record::Marker(call) => self.takes_call(call),
            Record::Agent(_) | Record::Process(_) | Record::Total(_) => true,
        })
    }

    fn takes_dispatch(&self, dispatch: &Dispatch) -> bool {
        self.takes_operation(dispatch_launcher(self.host, dispatch), dispatch.time)
    }

    fn takes_operation(&self, launcher: Option<Launcher>, time: Option<Span>) -> bool {
        launcher.is_some_and(|launcher| self.phase.stretch_of(self.host, launcher, time).is_some())
    }

    fn takes_call(&self, call: &Call) -> bool {
        call.time.is_some_and(|time| self.phase.takes_event(self.host, self.host.thread(call_thread(call)), time))
    }

    /// Counters and samples go with their dispatch, whatever times they have themselves.
    fn verdict(&mut self, pass: usize, section: u32, id: Option<u64>) -> Result<Option<bool>, Halt> {
        let Some(id) = id else { return Ok(None) };
        if self.verdicts.as_ref().is_none_or(|(known, _)| *known != pass) {
            self.verdicts = Some((pass, self.verdicts_of(pass)?));
        }
        Ok(self.verdicts.as_ref().and_then(|(_, verdicts)| *verdicts.get(&(section, id))?))
    }

    /// Another pass is another process, in which the n-th launch of a kernel stands for the n-th of the timed pass.
    fn verdicts_of(&self, number: usize) -> Result<Verdicts, Error> {
        let mut kernels = Interner::default();
        let mut launches = self.launches(self.timed, &mut kernels)?;
        if let Some(pass) = self.passes.iter().find(|pass| pass.number == number && number != self.timed.number) {
            let timed = std::mem::replace(&mut launches, self.launches(pass, &mut kernels)?);
            for own in launches.chunk_by_mut(|one, other| one.kind() == other.kind()) {
                let from = timed.partition_point(|launch| launch.kind() < own[0].kind());
                for (nth, launch) in own.iter_mut().enumerate() {
                    let twin = timed.get(from + nth).filter(|twin| twin.kind() == launch.kind());
                    launch.is_selected = twin.is_some_and(|twin| twin.is_selected);
                }
            }
        }
        let mut verdicts = Verdicts::default();
        for launch in launches {
            match verdicts.entry((launch.section, launch.id)) {
                Entry::Vacant(unknown) => _ = unknown.insert(Some(launch.is_selected)),
                Entry::Occupied(mut known) if *known.get() != Some(launch.is_selected) => _ = known.insert(None),
                Entry::Occupied(_) => {}
            }
        }
        Ok(verdicts)
    }

    /// The dispatches of a pass, sorted.
    fn launches(&self, pass: &Pass, kernels: &mut Interner) -> Result<Vec<Launch>, Error> {
        let mut launches = Vec::new();
        stream(std::slice::from_ref(pass), Kinds::DISPATCH, &mut |_, record| {
            if let Record::Dispatch(dispatch) = record
                && let Some(id) = dispatch.id
            {
                let kernel = kernels.index(&dispatch.kernel)?;
                let is_selected = pass.number == self.timed.number && self.takes_dispatch(&dispatch);
                launches.push(Launch { section: dispatch.section, kernel, id, is_selected });
            }
            Ok(())
        })?;
        launches.sort_unstable();
        Ok(launches)
    }
}

impl Launch {
    /// What the launches that are counted together have in common.
    fn kind(self) -> [u32; 2] {
        [self.section, self.kernel]
    }
}
