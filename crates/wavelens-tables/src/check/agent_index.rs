//! Do a run's agent cells name the right agents, and in which of rocprofv3's three modes?

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind};

use crate::diagnostics::FileDiagnostics;
use crate::identify::Format;
use crate::model::{Agent, AgentId, AgentKind, Counters, Kinds, MemoryCopy, Record};
use crate::run::{Pass, Run};

/// How rocprofv3 numbers agents in its CSVs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// `Agent N`, by the kernel driver's node number.
    Absolute,
    /// `Agent N`, counting the agents that the process can see. The default.
    Relative,
    /// `GPU N` or `CPU N`.
    TypeRelative,
}

impl Mode {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Absolute, Self::Relative, Self::TypeRelative];

    /// As on rocprofv3's command line.
    pub fn name(self) -> &'static str {
        ["absolute", "relative", "type-relative"][self as usize]
    }

    /// The agent that a cell names in this mode.
    fn resolve(self, agents: &[Agent], id: AgentId) -> Result<&Agent, DiagnosticKind> {
        let mut agents = agents.iter();
        let agent = match (self, id) {
            (Self::Absolute, AgentId::Numbered(number)) => agents.find(|agent| agent.absolute_index == number),
            (Self::Relative, AgentId::Numbered(number) | AgentId::Bare(number)) => {
                agents.find(|agent| agent.relative_index == number)
            }
            // Bare numbers are from before there were modes, and are always relative.
            (Self::Absolute, AgentId::Bare(number)) => {
                agents.find(|agent| agent.absolute_index == number && agent.relative_index == number)
            }
            (Self::TypeRelative, AgentId::Typed(kind, number)) => {
                agents.find(|agent| agent.kind == kind && agent.type_index == number)
            }
            _ => return Err(DiagnosticKind::AgentLabel),
        };
        agent.ok_or(DiagnosticKind::AgentUnknown)
    }
}

/// What a run's agent cells say of its mode.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct AgentIndex {
    /// The mode that was asked for, or else the only one that fits.
    pub mode: Option<Mode>,
    /// The modes in which every cell is right.
    pub fits: Vec<Mode>,
    /// Whether two modes fit and mean different agents.
    pub ambiguous: bool,
    /// How many cells were tested.
    pub cells: u64,
}

/// What is known of a pass's host.
#[derive(Debug, Default)]
pub(super) struct Host {
    pub agents: Vec<Agent>,
    /// The GPUs that the pass's own JSON or database puts kernels on. Those files do not depend on the mode.
    used: BTreeSet<AgentId>,
}

impl Host {
    pub fn new(agents: Vec<Agent>, pass: &Pass) -> Self {
        let mut used = BTreeSet::new();
        for file in pass.files.iter().filter(|file| matches!(file.format, Format::Json | Format::Rocpd)).take(1) {
            let read = file.read(Kinds::DISPATCH, &mut Vec::new(), &mut |_, record| {
                used.extend(cells(&record).filter_map(|(_, id)| id));
                Ok(())
            });
            // The failure is reported when the file is checked.
            if read.is_err() {
                used.clear();
            }
        }
        Self { agents, used }
    }

    fn is_unused(&self, agent: &Agent) -> bool {
        !self.used.is_empty() && !self.used.contains(&AgentId::Numbered(agent.relative_index))
    }
}

/// What a cell is the agent of.
#[derive(Debug, Clone, Copy)]
enum Role<'a> {
    Kernel,
    Scratch,
    Memory,
    CopyEnd {
        direction: &'a str,
        /// `source` or `destination`.
        end: &'static str,
        expected: Option<AgentKind>,
    },
}

/// An agent cell, with what it is the agent of.
type Cell<'a> = (Role<'a>, Option<AgentId>);

fn cells(record: &Record) -> impl Iterator<Item = Cell<'_>> {
    let cells = match record {
        Record::Dispatch(dispatch) | Record::Counters(Counters { dispatch, .. }) => {
            [Some((Role::Kernel, dispatch.agent)), None]
        }
        Record::Allocation(memory) if memory.agent.is_none() && memory.operation.ends_with("FREE") => [None, None],
        Record::Allocation(memory) => {
            let role = if memory.operation.starts_with("SCRATCH") { Role::Scratch } else { Role::Memory };
            [Some((role, memory.agent)), None]
        }
        Record::Copy(copy) => copy_cells(copy).map(Some),
        _ => [None, None],
    };
    cells.into_iter().flatten()
}

fn copy_cells(copy: &MemoryCopy) -> [Cell<'_>; 2] {
    let direction = &*copy.direction;
    let (from, to) = direction.split_once("_TO_").unwrap_or_default();
    [
        (Role::CopyEnd { direction, end: "source", expected: kind_of_side(from) }, copy.source),
        (Role::CopyEnd { direction, end: "destination", expected: kind_of_side(to) }, copy.destination),
    ]
}

fn kind_of_side(word: &str) -> Option<AgentKind> {
    match word {
        "HOST" => Some(AgentKind::Cpu),
        "DEVICE" => Some(AgentKind::Gpu),
        _ => None,
    }
}

/// Reports an agent of a kind that cannot have this role. Returns whether it did.
fn is_wrong_kind(role: Role, id: AgentId, kind: AgentKind, row: u64, findings: &mut FileDiagnostics) -> bool {
    match role {
        Role::Kernel if kind != AgentKind::Gpu => {
            findings
                .add(DiagnosticKind::KernelNotOnGpu, row, || format!("a kernel ran on \"{id}\", which is a {kind}"));
        }
        Role::Scratch if kind != AgentKind::Gpu => {
            findings.add(DiagnosticKind::KernelNotOnGpu, row, || {
                format!("a kernel's scratch memory is on \"{id}\", which is a {kind}")
            });
        }
        Role::CopyEnd { direction, end, expected: Some(expected) } if kind != expected => {
            findings.add(DiagnosticKind::CopyDirection, row, || {
                format!("the {end} of a {direction} copy is \"{id}\", which is a {kind}")
            });
        }
        _ => return false,
    }
    true
}

/// Checks a record of a file that lists its own agents and does not depend on the mode.
pub(super) fn check_resolved(agents: &[Agent], row: u64, record: &Record, findings: &mut FileDiagnostics) {
    for (role, id) in cells(record).filter(|_| !agents.is_empty()) {
        match id.map(|id| (id, Mode::Relative.resolve(agents, id))) {
            Some((id, Ok(agent))) => _ = is_wrong_kind(role, id, agent.kind, row, findings),
            _ => findings
                .add(DiagnosticKind::AgentUnknown, row, || "this record names no agent that the file lists".into()),
        }
    }
}

/// All cells of a run, tried in every mode at once.
#[derive(Debug, Default)]
pub(super) struct Cells {
    count: u64,
    /// For each mode, how many cells are wrong in it, and why.
    wrong: [(u64, Vec<Diagnostic>); 3],
    /// Whether some cell means one agent as absolute and another as relative.
    differ: bool,
    is_labelled: bool,
}

pub(super) struct FileCells<'a> {
    run: &'a mut Cells,
    host: &'a Host,
    findings: [FileDiagnostics<'a>; 3],
}

impl Cells {
    pub fn file<'a>(&'a mut self, host: &'a Host, path: &'a Path) -> FileCells<'a> {
        FileCells { run: self, host, findings: Mode::ALL.map(|_| FileDiagnostics::new(path)) }
    }

    fn wrong_in(&self, mode: Mode) -> u64 {
        self.wrong[mode as usize].0
    }

    /// Reports the faults of the asked mode, or else of the one that fits best.
    pub fn conclude(mut self, run: &Run, asked: Option<Mode>, findings: &mut Vec<Diagnostic>) -> Option<AgentIndex> {
        if self.count == 0 {
            return None;
        }
        let mut fits: Vec<Mode> = Mode::ALL.into_iter().filter(|mode| self.wrong_in(*mode) == 0).collect();
        // Bare numbers pass as absolute where that is the same, but are known to be relative.
        if !self.is_labelled && asked != Some(Mode::Absolute) {
            fits.retain(|mode| *mode != Mode::Absolute);
        }
        let best =
            [Mode::Relative, Mode::Absolute, Mode::TypeRelative].into_iter().min_by_key(|mode| self.wrong_in(*mode));
        findings.append(&mut self.wrong[asked.or(best)? as usize].1);
        let ambiguous = fits.len() > 1 && self.differ;
        if ambiguous {
            let message = "its cells fit both absolute and relative, which mean different agents";
            findings.push(Diagnostic::new(DiagnosticKind::AgentIndexAmbiguous, message).at(run.name(), None));
        } else if fits.len() > 1 && asked.is_some_and(|asked| fits.contains(&asked)) {
            let message = "this host gives these agents the same absolute and relative numbers, so either would pass";
            findings.push(Diagnostic::new(DiagnosticKind::AgentIndexAlike, message).at(run.name(), None));
        }
        let mode = asked.or(fits.first().copied().filter(|_| fits.len() == 1));
        Some(AgentIndex { mode, fits, ambiguous, cells: self.count })
    }
}

impl FileCells<'_> {
    /// Faults that depend on the mode are kept, and the others go to `findings`.
    pub fn add(&mut self, row: u64, record: &Record, findings: &mut FileDiagnostics) {
        for (role, id) in cells(record) {
            match id {
                None => findings.add(DiagnosticKind::AgentMissing, row, || "an agent cell is empty or missing".into()),
                Some(id @ AgentId::Typed(kind, _)) if self.host.agents.is_empty() => {
                    is_wrong_kind(role, id, kind, row, findings);
                }
                Some(_) if self.host.agents.is_empty() => {}
                Some(id) => {
                    let [absolute, relative, _] = Mode::ALL.map(|mode| self.try_in(mode, role, id, row));
                    self.run.differ |= absolute != relative;
                    self.run.is_labelled |= !matches!(id, AgentId::Bare(_));
                    self.run.count += 1;
                }
            }
        }
    }

    /// The relative index of the agent that a cell means in `mode`, if it is right in that mode.
    fn try_in(&mut self, mode: Mode, role: Role, id: AgentId, row: u64) -> Option<u64> {
        let findings = &mut self.findings[mode as usize];
        let name = mode.name();
        match mode.resolve(&self.host.agents, id) {
            Ok(agent) if is_wrong_kind(role, id, agent.kind, row, findings) => {}
            Ok(agent) if matches!(role, Role::Kernel) && self.host.is_unused(agent) => {
                findings.add(DiagnosticKind::AgentMismatch, row, || {
                    format!("in {name} mode \"{id}\" is a GPU on which the run's JSON or database has no kernel")
                })
            }
            Ok(agent) => return Some(agent.relative_index),
            Err(DiagnosticKind::AgentLabel) => {
                let form = if mode == Mode::TypeRelative { "\"GPU N\" or \"CPU N\"" } else { "\"Agent N\"" };
                findings.add(DiagnosticKind::AgentLabel, row, || format!("{name} mode writes {form}, not \"{id}\""));
            }
            Err(code) => findings.add(code, row, || format!("in {name} mode the host has no agent \"{id}\"")),
        }
        self.run.wrong[mode as usize].0 += 1;
        None
    }

    pub fn finish(self) {
        for ((_, all), findings) in self.run.wrong.iter_mut().zip(self.findings) {
            all.extend(findings.finish());
        }
    }
}
