//! The result. Its field names are those of `wavelens explain --json`.

use serde::Serialize;
use wavelens_core::{Counts, Row};
use wavelens_sqtt::{Cycles, Pc};

use super::{Bottleneck, Ceiling, Phase};
use crate::TypedInstruction;
use crate::class::Group;
use crate::hidden::HiddenCycles;
use crate::markers::MarkerTotals;
use crate::path::CriticalPath;
use crate::residency::Residency;

/// Why a dispatch's waves waited. Lists have the most cycles first, unless they say otherwise.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Explanation {
    /// What limits the kernel, in a sentence; `None` without a critical path.
    pub verdict: Option<String>,
    /// What to act on, the greatest gain first. Without a critical path: the hot loop, then the greatest losses.
    #[serde(rename = "findings")]
    pub bottlenecks: Vec<Bottleneck>,
    /// The chain of events that set the kernel's time.
    pub critical_path: Option<CriticalPath>,
    /// Why there is none, in a sentence.
    pub no_critical_path: Option<String>,
    /// How busy the pipes were. It takes a whole critical path.
    pub ceilings: Vec<Ceiling>,
    /// What comes before the hot loop, that loop, and what comes after. Empty without a loop.
    pub phases: Vec<Phase>,
    /// What cannot be told without the trace; empty with one.
    pub needs_trace: Vec<&'static str>,
    /// All matched instructions. Classes, source lines, instructions, and loops with the rest each add up to it.
    pub totals: Cost,
    /// By instruction class.
    pub classes: Vec<ClassCost>,
    /// By the address of the head.
    pub loops: Vec<Loop>,
    /// The cost of the instructions in no loop.
    pub cost_outside_loops: Cycles,
    /// By source line with its inlined callers.
    pub source_lines: Vec<SourceCost>,
    /// Counter waits, charged to their causes.
    pub waits: Waits,
    /// Each barrier that ran.
    pub barriers: Vec<Barrier>,
    /// By class, the stall of instructions that could not issue.
    pub issue_stalls: Vec<IssueStall>,
    /// Each conditional branch that ran, the most executed first.
    pub branches: Vec<Branch>,
    /// How full the compute units were, and could be.
    pub occupancy: Occupancy,
    /// Time by marker scope.
    pub markers: MarkerTotals,
    /// Whether some records came after their time had been settled, so that figures that compare waves miss them.
    pub overlap_is_approximate: bool,
    /// Every instruction that ran, by address.
    pub instructions: Vec<InstructionCost>,
}

impl Explanation {
    /// The instruction at `pc`, if it ran.
    pub fn instruction(&self, pc: Pc) -> Option<&InstructionCost> {
        super::instruction_at(&self.instructions, pc)
    }

    /// The loop with the most cost of its own, inner loops left out. One that was seen to iterate comes first.
    pub fn hot_loop(&self) -> Option<&Loop> {
        self.loops.iter().max_by_key(|found| (found.iteration_time.is_some(), found.own_cost))
    }
}

/// An instruction and where it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Place {
    /// Its code object and address.
    #[serde(flatten)]
    pub pc: Pc,
    /// LLVM's text.
    pub text: String,
    /// `FILE:LINE`, then ` -> FILE:LINE` for each inlined caller; or empty.
    pub source: String,
}

impl From<&Row> for Place {
    fn from(row: &Row) -> Self {
        Self { pc: row.pc, text: row.text.clone(), source: row.source.clone() }
    }
}

impl From<&TypedInstruction> for Place {
    fn from(typed: &TypedInstruction) -> Self {
        Self { pc: typed.pc, text: typed.text.clone(), source: typed.source.clone() }
    }
}

/// The cycles of some instructions.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Cost {
    /// Records, as the stats count them.
    pub hits: i64,
    /// Latency plus idle.
    pub cost: Cycles,
    /// Stall plus issue.
    pub latency: Cycles,
    /// Unknown in the earliest listings.
    pub stall: Option<Cycles>,
    /// Unknown in the earliest listings.
    pub idle: Option<Cycles>,
    /// The part that other work on the SIMD hid; unknown without the trace.
    pub hidden: Option<HiddenCycles>,
}

impl Cost {
    pub(super) fn new(counts: Counts, has_stall_and_idle: bool, hidden: Option<HiddenCycles>) -> Self {
        let Counts { hits, latency, stall, idle } = counts;
        let stall = has_stall_and_idle.then_some(stall);
        let idle = has_stall_and_idle.then_some(idle);
        Self { hits, cost: counts.cost(), latency, stall, idle, hidden }
    }

    /// The hidden cycles, but no more than the cost.
    pub fn hidden_cycles(&self) -> Option<Cycles> {
        self.hidden.map(|hidden| hidden.total().min(self.cost))
    }
}

impl std::ops::AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        fn add<T: std::ops::AddAssign + Default>(sum: &mut Option<T>, more: Option<T>) {
            if let Some(more) = more {
                *sum.get_or_insert_default() += more;
            }
        }
        self.hits += other.hits;
        self.cost += other.cost;
        self.latency += other.latency;
        add(&mut self.stall, other.stall);
        add(&mut self.idle, other.idle);
        add(&mut self.hidden, other.hidden);
    }
}

impl std::iter::Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut total = Self::default();
        for cost in costs {
            total += cost;
        }
        total
    }
}

/// An instruction that ran, with its cycles.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct InstructionCost {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// Its class.
    #[serde(rename = "class")]
    pub group: Group,
    /// Its own cycles.
    #[serde(flatten)]
    pub cycles: Cost,
    /// How often it ran. Unlike `hits`, this counts the two records of a gfx9 barrier once, given the trace.
    pub executions: i64,
    /// The stall of the waits that waited for it.
    pub charged: Cycles,
    /// Its cycles on the critical path, if there is one.
    pub path_cycles: Option<Cycles>,
    /// The head of the innermost loop around it.
    pub loop_head: Option<u64>,
}

/// The cycles of a class.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ClassCost {
    /// Which.
    #[serde(rename = "class")]
    pub group: Group,
    /// Its cycles.
    #[serde(flatten)]
    pub cycles: Cost,
}

/// The cycles of a source line that was reached through one chain of inlined calls.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct SourceCost {
    /// `FILE:LINE`; empty for instructions without one.
    pub line: String,
    /// The inlined call sites, innermost first.
    pub callers: Vec<String>,
    /// Its costliest instruction.
    #[serde(flatten)]
    pub pc: Pc,
    /// Its cycles.
    #[serde(flatten)]
    pub cycles: Cost,
    /// Those on the critical path.
    pub path_cycles: Option<Cycles>,
}

/// The addresses from the target of some taken backward branches to the last of them.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Loop {
    /// The code object's id.
    pub code_object: u64,
    /// The branches' target.
    pub head: u64,
    /// The branches' addresses, rising.
    pub back_edges: Vec<u64>,
    /// The times that the head ran.
    pub iterations: i64,
    /// The source line of its last branch.
    pub source: String,
    /// The head of the smallest loop that contains it.
    pub parent: Option<u64>,
    /// How many loops contain it.
    pub depth: usize,
    /// The cost of its addresses, inner loops included.
    pub cost: Cycles,
    /// The same without inner loops.
    pub own_cost: Cycles,
    /// The cycles of its addresses on the critical path, inner loops included.
    pub path_cycles: Option<Cycles>,
    /// What its addresses ran, the most executed first.
    pub opcodes: Vec<Opcode>,
    /// From head to head; `None` without the trace, or if no entry ran the head twice.
    pub iteration_time: Option<IterationTime>,
    /// `None` if it has no matrix instruction.
    pub matrix: Option<MatrixUse>,
}

impl Loop {
    /// The address of its last branch.
    pub fn end(&self) -> u64 {
        self.back_edges.last().copied().unwrap_or(self.head)
    }

    /// Whether `pc` is among its addresses.
    pub fn contains(&self, pc: Pc) -> bool {
        pc.code_object == self.code_object && (self.head..=self.end()).contains(&pc.address)
    }
}

/// The instructions of a [`Loop`] that have one mnemonic.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Opcode {
    /// The mnemonic.
    pub name: String,
    /// How often they ran.
    pub executions: i64,
    /// The same for each iteration.
    pub per_iteration: f64,
    /// Their latency plus idle.
    pub cost: Cycles,
    /// Their cycles on the critical path.
    pub path_cycles: Option<Cycles>,
}

/// The times from a loop's head to its head, within one entry of the loop. Percentiles are by nearest rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct IterationTime {
    /// How many were timed.
    pub intervals: i64,
    /// Their sum.
    pub total: Cycles,
    /// The shortest.
    pub min: Cycles,
    /// The 50th percentile.
    pub median: Cycles,
    /// The 95th.
    pub p95: Cycles,
    /// The longest.
    pub max: Cycles,
}

/// How busy a loop kept the matrix unit. With any `unknown`, the other fields are `None`.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct MatrixUse {
    /// The mnemonics that have no known cycle count.
    pub unknown: Vec<String>,
    /// The mean matrix cycles of an iteration.
    pub cycles_per_iteration: Option<f64>,
    /// Those over the mean iteration time, from 0 to 1. Without iteration times, matrix cycles over the loop's cost.
    pub efficiency_per_wave: Option<f64>,
    /// The matrix cycles of all waves in the loop.
    pub cycles: Option<Cycles>,
    /// The time in which a SIMD had any wave in the loop, summed over the SIMDs.
    pub simd_cycles: Option<Cycles>,
    /// `cycles` over `simd_cycles`.
    pub efficiency_per_simd: Option<f64>,
}

/// The stall of the counter waits. `charged` and `unattributed_cycles` add up to `total_cycles`.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Waits {
    /// Unknown in the earliest listings.
    pub total_cycles: Option<Cycles>,
    /// Of waits that retired nothing; without the trace, of all.
    pub unattributed_cycles: Option<Cycles>,
    /// The part of the charged cycles that was split among several candidates.
    pub shared_cycles: Cycles,
    /// Every operation that a wait waited for.
    pub charged: Vec<Producer>,
}

/// An operation that was waited for.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Producer {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// Its class.
    #[serde(rename = "class")]
    pub group: Group,
    /// Over all its waits.
    #[serde(flatten)]
    pub charge: Charge,
    /// The waits that waited for it.
    pub waits: Vec<Edge>,
}

/// A wait, as its [`Producer`] sees it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Edge {
    /// Where the wait is.
    #[serde(flatten)]
    pub pc: Pc,
    /// What it charged to the producer.
    #[serde(flatten)]
    pub charge: Charge,
}

/// What waits charged to an operation.
#[derive(Debug, Clone, Copy, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Charge {
    /// Their stall.
    pub cycles: Cycles,
    /// The part that is a share of a stall with several candidates.
    pub shared_cycles: Cycles,
    /// How often it was charged.
    pub count: i64,
    /// The mean number of instructions from it to the wait; 1 if the wait comes next.
    pub distance_instructions: f64,
    /// The mean cycles from its issue to the wait's beginning.
    pub distance_cycles: f64,
    /// The mean number of operations that the wait retired.
    pub retired: f64,
}

/// A barrier instruction.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Barrier {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// Its latency plus idle.
    pub cost: Cycles,
    /// How often a wave passed it; unknown without the trace.
    pub executions: Option<i64>,
    /// What kept the waves that others waited for here.
    pub causes: Vec<Lateness>,
}

/// What the last wave to reach a barrier had stalled on most since its previous barrier.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Lateness {
    /// The instruction; `None` if the wave had not stalled.
    pub stalled_on: Option<Place>,
    /// If that is a wait, the operation that it is most charged to.
    pub waiting_for: Option<Place>,
    /// How many waves arrived before such a wave.
    pub waves: i64,
    /// The sum of the cycles by which they did.
    pub cycles: Cycles,
}

/// The time in which instructions of a class could not issue.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct IssueStall {
    /// Which.
    #[serde(rename = "class")]
    pub group: Group,
    /// Their stall.
    pub cycles: Cycles,
}

/// A conditional branch.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Branch {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// How often it ran.
    pub executions: i64,
    /// How often it jumped.
    pub taken: i64,
}

/// How full the compute units were, and could be. From gfx10 a unit is a workgroup processor.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Occupancy {
    /// From the waves' starts and ends.
    pub measured: Option<MeasuredOccupancy>,
    /// From the kernel's resources, where they and the processor's are known.
    pub possible: Option<PossibleOccupancy>,
    /// For each trace, in the order of the engines, the waves of all kernels over time. It is not in the JSON.
    #[serde(skip)]
    pub by_trace: Vec<Option<Residency>>,
}

/// The kernel's waves on all compute units of the traced engines.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct MeasuredOccupancy {
    /// The traced engines that ran none.
    pub idle_engines: usize,
    /// The compute units that ran any.
    pub units: usize,
    /// The waves that they ran.
    pub waves: u64,
    /// How often those fill all the units, if each holds as many as the fullest did; the last time perhaps in part.
    pub rounds: u64,
    /// How full the last round is, from 0 to 1.
    pub last_round_fill: f64,
    /// The cycles of the span in which one of those units held none, on average.
    pub empty_cycles: Cycles,
    /// The same as a share of the span, from 0 to 1.
    pub empty_share: f64,
    /// The most on one SIMD at once.
    pub peak_waves_per_simd: u32,
    /// The mean over the span and those units.
    pub mean_waves_per_simd: f64,
    /// The mean waves a SIMD in each of some equal parts of the span.
    pub over_time: Vec<f64>,
}

/// The most waves that fit.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct PossibleOccupancy {
    /// In whole workgroups, where their size is known.
    pub waves_per_simd: f64,
    /// The resources that allow no more: `vector registers`, `scalar registers`, `LDS` or `wave slots`.
    pub limited_by: Vec<&'static str>,
    /// Vector registers a lane, accumulation registers included.
    pub vgprs: u32,
    /// LDS a workgroup; `None` where it depends on a processor that is not known.
    pub lds_bytes: Option<u32>,
    /// Waves a workgroup.
    pub workgroup_waves: Option<u32>,
    /// `dispatch` for the trace's launch record; else `metadata` for the code object's or `tables` for the kernel
    /// trace's, which may lack dynamic LDS.
    pub from: &'static str,
}
