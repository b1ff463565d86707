//! One kernel before and after: the verdict, and where the cycles of a wave went.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::{Diagnostic, Order, real_key};
use wavelens_sqtt::{Generation, Pc};

use super::align::{Key, Status, align};
use super::change::Moments;
use super::evidence::Evidence;
use super::pairs::Pair;
use super::traced::{Line, TracedBuild};
use super::{Change, Figure, Grid, PathChange, Side, Verdict, both, remarks};
use crate::class::Group;

/// One side of a [`KernelDiff`].
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Build {
    /// The kernel's name. Empty if nothing gives it.
    pub kernel: String,
    /// Its launch, where tables give it.
    pub grid: Option<Grid>,
    /// The traced dispatches that were pooled.
    pub dispatches: Vec<String>,
    /// The GPU family: that of the traces, or else the one whose spellings the instructions have.
    pub generation: Option<Generation>,
    /// The processor, where code objects or tables give it.
    pub processor: Option<String>,
    /// Traced waves with a matched instruction, over all the dispatches.
    pub waves: u64,
    /// Waves launched in a dispatch on a traced engine, on average.
    pub launches_per_engine: Option<f64>,
    /// Threads in a workgroup.
    pub workgroup_size: Option<u64>,
    /// Vector registers, accumulation registers included.
    pub vgprs: Option<u32>,
    /// LDS for a workgroup.
    pub lds_bytes: Option<u32>,
    /// The cycles that the matrix unit needs for a wave. `None` if an instruction that ran has no known count.
    pub matrix_cycles_per_wave: Option<f64>,
}

/// What a wave spends on one class of instructions.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ClassChange {
    /// The class.
    pub class: Group,
    /// Cycles.
    pub cost_per_wave: Change,
    /// Instructions executed.
    pub executions_per_wave: Change,
}

/// How many rows have each status.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct StatusCounts {
    /// On both sides, in the same order.
    pub matched: usize,
    /// On both sides, in another order.
    pub moved: usize,
    /// Only after.
    pub added: usize,
    /// Only before.
    pub removed: usize,
}

/// A kernel on both sides.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct KernelDiff {
    /// The gravest first.
    pub notes: Vec<Diagnostic>,
    /// Whether it got faster, by the best evidence.
    pub verdict: Verdict,
    /// What the traces alone say, where timed calls give the verdict.
    pub trace_verdict: Option<Verdict>,
    /// Whether it is a kernel of the runtime's beside the program's own. It comes last, and a gate does not judge it.
    pub background: bool,
    /// The first side.
    pub before: Build,
    /// The second side.
    pub after: Build,
    /// The cycles of a wave. The changes of the classes add up to its change, and so do those of the rows.
    /// `None` for a kernel that was timed and has no traced wave on some side.
    pub cost_per_wave: Option<Change>,
    /// The largest change first.
    pub classes: Vec<ClassChange>,
    /// What set the time of a traced compute unit. `None` unless both sides have whole traces.
    pub critical_path: Option<PathChange>,
    /// Of its rows.
    pub instructions: StatusCounts,
}

/// One side of a [`Row`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Instruction {
    /// Where it is.
    #[serde(flatten)]
    pub pc: Pc,
    /// LLVM's text.
    pub text: String,
    /// Its source line and inline callers.
    pub source: String,
    /// Over all the waves.
    pub executions: i64,
    /// Cycles over all the waves.
    pub cost: i64,
    /// Cycles for a wave.
    pub cost_per_wave: f64,
}

/// A line of the aligned listing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct Row {
    /// The position of its kernel among the pairs.
    pub pair: usize,
    /// What became of the instruction.
    pub status: Status,
    /// Its class, which is the same on both sides.
    pub class: Group,
    /// Whether it is on both sides with operands that differ by more than registers and branch distances.
    pub operands_changed: bool,
    /// `None` if it was added.
    pub before: Option<Instruction>,
    /// `None` if it was removed.
    pub after: Option<Instruction>,
    /// The change in cycles for a wave.
    pub change: f64,
}

impl Row {
    /// The instruction as it is now, or as it was if it is gone.
    pub fn latest(&self) -> Option<&Instruction> {
        self.after.as_ref().or(self.before.as_ref())
    }
}

impl KernelDiff {
    /// Compares a pair, and appends its rows as those of pair number `position`. That uses up its listings.
    pub(super) fn new(sides: &mut [Side; 2], pair: &Pair, position: usize, rows: &mut Vec<Row>) -> Self {
        let evidence = pair.evidence(sides);
        let mut diff = Self::without_listings(evidence.each_ref(), pair);
        if let Some(places) = pair.builds
            && let Some(builds) = both(evidence.map(|side| side.build))
        {
            let waves = builds.map(TracedBuild::waves);
            let with_idle = builds.iter().all(|build| build.has_idle());
            let costs = builds.map(|build| build.samples.iter().map(|sample| sample.cost(with_idle)).sum::<f64>());
            diff.cost_per_wave = Some(Change::new([costs[0] / waves[0], costs[1] / waves[1]]));
            diff.critical_path = PathChange::of(builds);
            diff.notes.extend(remarks::on_captures(evidence.each_ref(), with_idle));

            let listings = [0, 1].map(|side| {
                let build = &mut sides[side].kernels_mut()[pair.kernels[side]].builds[places[side]];
                SideListing { lines: std::mem::take(&mut build.lines), waves: waves[side], with_idle }
            });
            let start = rows.len();
            append_rows(listings, position, rows);
            diff.classes = classes(&rows[start..], waves);
            diff.instructions = StatusCounts::of(&rows[start..]);
            diff.notes.extend(remarks::on_figures(&diff, &rows[start..]));
        }
        diff.notes.least_first(|note| note.kind);
        diff
    }

    fn without_listings(sides: [&Evidence<'_>; 2], pair: &Pair) -> Self {
        let verdict = Verdict::of(sides);
        let mut trace_verdict = None;
        if verdict.figure == Figure::TimePerCall && pair.builds.is_some() {
            let traces = sides.map(|side| Evidence { timings: None, ..*side });
            trace_verdict = Some(Verdict::of(traces.each_ref()));
        }
        let mut notes = pair.notes.clone();
        notes.extend(remarks::on_verdict(&verdict, sides));
        let [before, after] = sides.map(Build::of);
        Self {
            notes,
            verdict,
            trace_verdict,
            background: pair.is_background,
            before,
            after,
            cost_per_wave: None,
            classes: Vec::new(),
            critical_path: None,
            instructions: StatusCounts::default(),
        }
    }
}

impl StatusCounts {
    fn of(rows: &[Row]) -> Self {
        let mut counts = Self::default();
        for row in rows {
            match row.status {
                Status::Matched => counts.matched += 1,
                Status::Moved => counts.moved += 1,
                Status::Added => counts.added += 1,
                Status::Removed => counts.removed += 1,
            }
        }
        counts
    }
}

/// The lines of one side, and what turns their counts into the cost for a wave.
struct SideListing {
    lines: Vec<Line>,
    waves: f64,
    with_idle: bool,
}

impl SideListing {
    fn keys(&self) -> Vec<Key> {
        self.lines.iter().map(|line| Key::of(line, self.waves)).collect()
    }

    fn take(&mut self, at: usize) -> Instruction {
        let line = &mut self.lines[at];
        let wavelens_core::Row { pc, text, source, counts } = std::mem::take(&mut line.row);
        let cost = counts.latency.saturating_add(if self.with_idle { counts.idle } else { 0 });
        Instruction { pc, text, source, executions: line.executions, cost, cost_per_wave: cost as f64 / self.waves }
    }
}

fn append_rows(mut listings: [SideListing; 2], pair: usize, rows: &mut Vec<Row>) {
    let keys = listings.each_ref().map(SideListing::keys);
    let steps = align(&keys[0], &keys[1]);
    rows.reserve(steps.len());
    for step in steps {
        let class = match (step.before, step.after) {
            (_, Some(at)) => listings[1].lines[at].class,
            (Some(at), None) => listings[0].lines[at].class,
            (None, None) => continue,
        };
        let operands_changed = step.before.zip(step.after).is_some_and(|(x, y)| keys[0][x].shape != keys[1][y].shape);
        let before = step.before.map(|at| listings[0].take(at));
        let after = step.after.map(|at| listings[1].take(at));
        let costs = [&before, &after].map(|side| side.as_ref().map_or(0.0, |side| side.cost_per_wave));
        rows.push(Row {
            pair,
            status: step.status,
            class,
            operands_changed,
            change: costs[1] - costs[0],
            before,
            after,
        });
    }
}

/// Of one class on each side. They are whole numbers and are divided once, so that a class whose cycles only shifted
/// among its rows shows no change at all.
#[derive(Default, PartialEq)]
struct ClassTotals {
    cost: [f64; 2],
    executions: [f64; 2],
}

fn classes(rows: &[Row], waves: [f64; 2]) -> Vec<ClassChange> {
    let mut totals = BTreeMap::<Group, ClassTotals>::new();
    for row in rows {
        let total = totals.entry(row.class).or_default();
        for (side, instruction) in [&row.before, &row.after].into_iter().enumerate() {
            let Some(instruction) = instruction else { continue };
            total.cost[side] += instruction.cost as f64;
            total.executions[side] += instruction.executions as f64;
        }
    }
    let mut classes = Vec::new();
    for (class, total) in totals {
        if total != ClassTotals::default() {
            let [cost_per_wave, executions_per_wave] =
                [total.cost, total.executions].map(|sums| Change::new([sums[0] / waves[0], sums[1] / waves[1]]));
            classes.push(ClassChange { class, cost_per_wave, executions_per_wave });
        }
    }
    classes.greatest_first(|class| real_key(class.cost_per_wave.change.abs()));
    classes
}

impl Build {
    fn of(evidence: &Evidence<'_>) -> Self {
        let kernel = evidence.kernel.name.name.clone();
        let grid = evidence.grid();
        let Some(build) = evidence.build else { return Self { kernel, grid, ..Self::default() } };
        let launch = build.facts().find_map(|facts| facts.launch);
        Self {
            kernel,
            grid,
            dispatches: build.facts().map(|facts| facts.dispatch.clone()).collect(),
            generation: Some(build.generation),
            processor: build.facts().find_map(|facts| Some(facts.gpu.as_ref()?.processor.clone())),
            waves: build.waves() as u64,
            launches_per_engine: build.facts().filter_map(|facts| facts.launches).collect::<Moments>().mean(),
            workgroup_size: build.workgroup_size(),
            vgprs: launch.map(|launch| launch.vgprs),
            lds_bytes: launch.map(|launch| launch.lds_bytes),
            matrix_cycles_per_wave: build.matrix_cycles_per_wave(),
        }
    }
}
