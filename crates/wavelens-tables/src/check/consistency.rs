//! What must hold within one file, and between the files of one process.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use wavelens_core::{Diagnostic, DiagnosticKind};

use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::identify::{Format, Profiler};
use crate::model::*;
use crate::run::TableFile;
use crate::totals::{CounterNames, Interner, add_agent, zero_counters};

/// Ids are compared for this many records of a file. Beyond that the comparisons that need all of them are skipped.
const ID_LIMIT: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IdUse {
    id: u64,
    row: u64,
    /// For a dispatch, the number of its kernel.
    kernel: u32,
}

/// The ids of one sort in a file. They are sorted when the file ends.
#[derive(Debug, Default)]
struct Ids(Vec<IdUse>);

impl Ids {
    fn add(&mut self, id: Option<u64>, row: u64, kernel: u32) {
        if let Some(id) = id
            && self.is_whole()
        {
            self.0.push(IdUse { id, row, kernel });
        }
    }

    fn is_whole(&self) -> bool {
        self.0.len() < ID_LIMIT
    }

    fn find(&self, id: u64) -> Option<IdUse> {
        self.0.binary_search_by_key(&id, |entry| entry.id).ok().map(|at| self.0[at])
    }

    fn repeats(&self) -> impl Iterator<Item = IdUse> {
        self.0.windows(2).filter(|pair| pair[0].id == pair[1].id).map(|pair| pair[1])
    }

    fn first_gap(&self) -> Option<u64> {
        let mut before = 0;
        for entry in &self.0 {
            if entry.id - before > 1 {
                return Some(before + 1);
            }
            before = entry.id;
        }
        None
    }
}

/// The calls and time of one kernel, or of all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Sums {
    calls: u64,
    total_ns: u64,
}

impl Sums {
    fn plus(self, other: &Self) -> Self {
        Self { calls: self.calls.saturating_add(other.calls), total_ns: self.total_ns.saturating_add(other.total_ns) }
    }
}

/// What is kept of one file.
#[derive(Debug, Default)]
pub(super) struct Facts {
    is_v3: bool,
    /// Whether its times may end in zeros by nature.
    may_count_microseconds: bool,
    /// Whether the file was read to its end.
    is_whole: bool,
    pub records: u64,
    last_row: Option<u64>,
    pub agents: Vec<Agent>,
    kernels: Interner,
    totals: FxHashMap<Arc<str>, Sums>,
    has_untimed: bool,
    /// Whether kernel replay repeated its dispatches, all of which the profiler's statistics count.
    pub is_replayed: bool,
    counters: CounterNames,
    dispatches: Ids,
    counted: Ids,
    calls: Ids,
    has_api_calls: bool,
    /// The correlation ids of kernels and copies.
    launches: Ids,
    process: Option<u64>,
    /// Whether it holds several processes, each with ids of its own.
    is_mixed: bool,
    live_memory: FxHashMap<u64, u64>,
    timed: u64,
    has_exact_time: bool,
}

impl Facts {
    pub fn new(file: &TableFile) -> Self {
        let is_v3 = file.format.profiler() == Profiler::V3;
        Self { is_v3, may_count_microseconds: file.format == Format::Pytorch, ..Self::default() }
    }

    pub fn has_kernels(&self) -> bool {
        !self.kernels.names.is_empty()
    }

    fn has_comparable_totals(&self) -> bool {
        !self.totals.is_empty() && !self.has_untimed
    }

    fn sums(&self) -> Sums {
        self.totals.values().fold(Sums::default(), Sums::plus)
    }

    pub fn add(&mut self, row: u64, record: Record, findings: &mut FileDiagnostics) -> Result<(), Halt> {
        // A wide table gives each row twice: as a dispatch and as its counters.
        let is_new = self.last_row.replace(row) != Some(row) || record.kind() != Kind::Counters;
        self.records += u64::from(is_new);
        if let Some(time) = record.time().filter(|_| is_new) {
            self.timed += 1;
            self.has_exact_time |= !looks_rounded(time.start_ns) || !looks_rounded(time.end_ns);
        }
        self.has_api_calls |= self.is_v3 && matches!(&record, Record::Call(call) if !call.is_driver_event());
        self.is_mixed |= record.dispatch().is_some_and(|dispatch| dispatch.section > 0);
        match record {
            Record::Agent(agent) => {
                if (agent.kind == AgentKind::Cpu && agent.simds > Some(0))
                    || (agent.kind == AgentKind::Gpu && agent.cpu_cores > Some(0))
                {
                    findings.add(DiagnosticKind::AgentResources, row, || {
                        format!("this {} has both CPU cores and SIMDs", agent.kind)
                    });
                }
                add_agent(&mut self.agents, agent)?;
            }
            Record::Dispatch(dispatch) => self.dispatch(row, &dispatch, findings)?,
            Record::Counters(counters) => {
                self.counters.add(&counters)?;
                self.note_process(counters.dispatch.process);
                self.counted.add(counters.dispatch.id, row, self.kernels.index(&counters.dispatch.kernel)?);
            }
            Record::Copy(copy) => self.launch(row, copy.correlation, findings),
            Record::Allocation(Allocation { operation, address: Some(address), .. }) => {
                if operation.ends_with("FREE") {
                    self.live_memory.remove(&address);
                } else if !operation.starts_with("SCRATCH") && self.live_memory.len() < ID_LIMIT {
                    self.live_memory.insert(address, row);
                }
            }
            Record::Call(event) if event.is_driver_event() => {}
            Record::Call(call) | Record::Marker(call) => {
                self.note_process(call.process);
                self.calls.add(call.correlation.filter(|&id| id != 0 && self.is_v3), row, 0);
            }
            Record::Total(total) => self.total(row, &total, findings)?,
            Record::Allocation(_) | Record::Sample(_) | Record::Process(_) => {}
        }
        Ok(())
    }

    fn note_process(&mut self, process: Option<u64>) {
        self.process = self.process.or(process);
        self.is_mixed |= process.is_some() && process != self.process;
    }

    fn add_time(&mut self, kernel: &Arc<str>, calls: u64, total_ns: u64) -> Result<u32, Halt> {
        let index = self.kernels.index(kernel)?;
        let sums = self.totals.entry(self.kernels.name(index)).or_default();
        *sums = sums.plus(&Sums { calls, total_ns });
        Ok(index)
    }

    fn dispatch(&mut self, row: u64, dispatch: &Dispatch, findings: &mut FileDiagnostics) -> Result<(), Halt> {
        let kernel = self.add_time(&dispatch.kernel, 1, dispatch.time.map_or(0, Span::duration_ns))?;
        self.has_untimed |= dispatch.time.is_none();
        self.note_process(dispatch.process);
        self.dispatches.add(dispatch.id, row, kernel);
        self.launch(row, dispatch.correlation, findings);
        if self.is_v3 && dispatch.queue == Some(0) {
            findings.add(DiagnosticKind::ZeroId, row, || "the queue id is 0".into());
        }
        Ok(())
    }

    fn launch(&mut self, row: u64, correlation: Option<u64>, findings: &mut FileDiagnostics) {
        match correlation.filter(|_| self.is_v3) {
            Some(0) => findings.add(DiagnosticKind::ZeroId, row, || "the correlation id is 0".into()),
            id => self.launches.add(id, row, 0),
        }
    }

    fn total(&mut self, row: u64, total: &Total, findings: &mut FileDiagnostics) -> Result<(), Halt> {
        let mean = total.total_ns as f64 / total.calls as f64;
        // rocprof v1 cuts the mean to a whole number, and a spreadsheet may round it.
        let is_mean_right = total.mean_ns.is_none_or(|stated| (stated - mean).abs() <= 1.0 + mean * 1e-6);
        let [low, high] = [total.min_ns.unwrap_or(0), total.max_ns.unwrap_or(u64::MAX)]
            .map(|bound| u128::from(bound) * u128::from(total.calls));
        if total.calls == 0 || !is_mean_right || !(low..=high).contains(&total.total_ns.into()) {
            let Total { calls, total_ns, .. } = total;
            findings.add(DiagnosticKind::Statistics, row, || {
                format!("{calls} calls in {total_ns} ns do not agree with this row's average, minimum and maximum")
            });
        }
        if total.subject == Subject::Kernel {
            self.add_time(&total.name, total.calls, total.total_ns)?;
        }
        Ok(())
    }

    /// The warning of a whole file's counters that are zero throughout. `agents` are those of its host.
    pub fn zero_counters(&self, agents: &[Agent]) -> Option<Diagnostic> {
        const NAMED: usize = 500;
        let zero = self.counters.sorted(|is_zero| is_zero);
        if zero.is_empty() || !self.is_whole {
            return None;
        }
        Some(zero_counters(&zero, self.counters.sorted(|_| true).len(), NAMED, agents))
    }

    pub fn finish(&mut self, findings: &mut FileDiagnostics) {
        self.is_whole = true;
        for ids in [&mut self.dispatches, &mut self.counted, &mut self.calls] {
            ids.0.sort_unstable();
        }
        // By chance, one record in a hundred looks rounded.
        if self.timed >= 3 && !self.has_exact_time && !self.may_count_microseconds {
            let message = "every timestamp ends in zeros after its 15th digit, as a spreadsheet leaves them";
            findings.add(DiagnosticKind::RoundedTimestamps, None, || message.into());
        }
        if let Some(row) = self.live_memory.values().min() {
            let count = self.live_memory.len();
            findings.add(DiagnosticKind::NotFreed, *row, || format!("this allocation is never freed ({count} in all)"));
        }
        if !self.is_mixed {
            self.check_numbering(findings);
        }
    }

    fn check_numbering(&self, findings: &mut FileDiagnostics) {
        let mut indices: Vec<u64> = self.agents.iter().map(|agent| agent.relative_index).collect();
        indices.dedup();
        if !indices.iter().copied().eq(0..indices.len() as u64) {
            findings.add(DiagnosticKind::AgentNumbering, None, || {
                "the agents' logical node ids do not run from 0 without gaps".into()
            });
        }
        for (what, ids) in [("dispatch", &self.dispatches), ("correlation", &self.calls)] {
            for IdUse { id, row, .. } in ids.repeats() {
                findings.add(DiagnosticKind::RepeatedId, row, || {
                    format!("{what} id {id} comes again, as when runs are merged")
                });
            }
        }
        if let Some(id) = self.counted.first_gap().filter(|_| self.is_v3 && self.counted.is_whole()) {
            findings.add(DiagnosticKind::DispatchGaps, None, || {
                format!("dispatch {id} has no counters, as when kernels are filtered or rows are cut")
            });
        }
    }
}

/// A spreadsheet keeps 15 digits.
fn looks_rounded(time: u64) -> bool {
    time.checked_ilog10().is_some_and(|log| log >= 15 && time.is_multiple_of(10_u64.pow(log - 14)))
}

/// Compares the files of one process.
pub(super) fn between_files(files: &[(&TableFile, Facts)]) -> Vec<Diagnostic> {
    let whole: Vec<&(&TableFile, Facts)> = files.iter().filter(|(_, facts)| facts.is_whole).collect();
    let with_agents = whole.iter().find(|(_, facts)| !facts.agents.is_empty());
    let with_totals = whole.iter().find(|(_, facts)| facts.has_comparable_totals());
    let with_dispatches = whole.iter().find(|(_, facts)| !facts.dispatches.0.is_empty());
    let of_all: Vec<&Facts> = whole.iter().map(|(_, facts)| facts).collect();
    let mut all = Vec::new();
    for (file, facts) in &whole {
        let mut findings = FileDiagnostics::new(file.path());
        if let Some((first, listed)) = with_agents
            && !facts.agents.is_empty()
            && !facts.agents.iter().map(numbers).eq(listed.agents.iter().map(numbers))
        {
            findings.add(DiagnosticKind::AgentsDiffer, None, || {
                format!("its agents are not those of {}", file_name(first))
            });
        }
        if let Some((first, reference)) = with_totals
            && facts.has_comparable_totals()
            && !of_all.iter().any(|other| other.is_replayed)
        {
            compare_totals(facts, reference, first, &mut findings);
        }
        if let Some((_, traced)) = with_dispatches.filter(|_| !file.has_bare_counters()) {
            compare_kernels(facts, traced, &mut findings);
        }
        if matches!(file.format, Format::Csv(..)) {
            match_calls(facts, &of_all, &mut findings);
        } else {
            match_calls(facts, &[facts], &mut findings);
        }
        all.extend(findings.finish());
    }
    all
}

/// Reports the kernels and copies that no call in `callers` started.
fn match_calls(facts: &Facts, callers: &[&Facts], findings: &mut FileDiagnostics) {
    if !callers.iter().any(|other| other.has_api_calls) || !callers.iter().all(|other| other.calls.is_whole()) {
        return;
    }
    for &IdUse { id, row, .. } in &facts.launches.0 {
        if callers.iter().all(|other| other.calls.find(id).is_none()) {
            findings.add(DiagnosticKind::NoMatchingCall, row, || format!("no traced API call has correlation id {id}"));
        }
    }
}

fn numbers(agent: &Agent) -> (AgentKind, [u64; 3]) {
    (agent.kind, [agent.absolute_index, agent.relative_index, agent.type_index])
}

fn file_name(file: &TableFile) -> impl std::fmt::Display {
    file.path().file_name().unwrap_or_default().display()
}

/// Names are compared only where both files have them, since one may have been told to truncate or rename.
fn compare_totals(facts: &Facts, reference: &Facts, of: &TableFile, findings: &mut FileDiagnostics) {
    compare_sums("all kernels", facts.sums(), reference.sums(), of, findings);
    for name in &facts.kernels.names {
        if let Some(here) = facts.totals.get(name)
            && let Some(there) = reference.totals.get(name)
        {
            compare_sums(name, *here, *there, of, findings);
        }
    }
}

fn compare_sums(what: &str, here: Sums, there: Sums, of: &TableFile, findings: &mut FileDiagnostics) {
    if here == there {
        return;
    }
    findings.add(DiagnosticKind::TotalsDiffer, None, || {
        let other = file_name(of);
        format!(
            "{} calls in {} ns here, but {} in {} ns in {other}, for {what}",
            here.calls, here.total_ns, there.calls, there.total_ns
        )
    });
}

fn compare_kernels(facts: &Facts, traced: &Facts, findings: &mut FileDiagnostics) {
    if facts.is_mixed || traced.is_mixed || traced.dispatches.repeats().next().is_some() {
        return;
    }
    for &IdUse { id, row, kernel } in &facts.counted.0 {
        if traced.dispatches.find(id).is_some_and(|own| traced.kernels.name(own.kernel) != facts.kernels.name(kernel)) {
            findings.add(DiagnosticKind::DispatchDiffers, row, || {
                format!("dispatch {id} is another kernel in the kernel trace")
            });
        }
    }
}
