//! One kernel before and after: the verdict, and where the cycles of a wave went.

use std::collections::BTreeMap;

use serde::Serialize;
use wavelens_core::Diagnostic;
use wavelens_sqtt::{Generation, Pc};

use super::align::{Key, Status, align};
use super::change::Moments;
use super::side::{Facts, Kernel, Line, Sample};
use super::{Change, Noise, Samples, remarks};
use crate::class::Group;

/// The figure that a verdict rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// From an engine's first wave start to its last wave end. It needs whole traces on both sides.
    Span,
    /// The cycles of a traced wave.
    CostPerWave,
}

/// Whether the kernel got faster.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Verdict {
    /// What was measured.
    pub figure: Figure,
    /// In shader cycles.
    #[serde(flatten)]
    pub cycles: Change,
    /// `None` where it is unknown.
    pub noise: Option<Noise>,
}

/// One side of a [`KernelDiff`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Build {
    /// The kernel's name. Empty if nothing gives it.
    pub kernel: String,
    /// The dispatches that were pooled.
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
pub struct KernelDiff {
    /// The gravest first.
    pub notes: Vec<Diagnostic>,
    /// Whether it got faster.
    pub verdict: Verdict,
    /// The first side.
    pub before: Build,
    /// The second side.
    pub after: Build,
    /// The cycles of a wave. The changes of the classes add up to its change, and so do those of the rows.
    pub cost_per_wave: Change,
    /// The largest change first.
    pub classes: Vec<ClassChange>,
    /// Of its rows.
    pub instructions: StatusCounts,
}

/// One side of a [`Row`].
#[derive(Debug, Clone, PartialEq, Serialize)]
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

/// Compares two kernels that both have samples, and appends their rows as those of pair number `pair`.
pub(super) fn compare(kernels: [Kernel; 2], pair: usize, rows: &mut Vec<Row>) -> KernelDiff {
    let with_idle = kernels.iter().flat_map(|kernel| &kernel.samples).all(|sample| sample.idle.is_some());
    let cost = |sample: &Sample| sample.latency + sample.idle.filter(|_| with_idle).unwrap_or(0.0);
    let sides = kernels.each_ref();
    let cost_per_wave = Change::new(sides.map(|kernel| kernel.samples.iter().map(cost).sum::<f64>() / kernel.waves()));
    let verdict = verdict(sides, cost_per_wave, cost);
    let [before, after] = sides.map(Build::of);
    let (mut notes, waves) = (remarks::on_captures(sides, with_idle), sides.map(Kernel::waves));

    let start = rows.len();
    append_rows(kernels.map(|kernel| kernel.lines), waves, with_idle, pair, rows);
    let rows = &rows[start..];
    notes.extend(remarks::on_figures([&before, &after], &verdict, &cost_per_wave, rows));
    let count = |status| rows.iter().filter(|row| row.status == status).count();
    let [matched, moved, added, removed] = [Status::Matched, Status::Moved, Status::Added, Status::Removed].map(count);
    let instructions = StatusCounts { matched, moved, added, removed };
    KernelDiff { notes, verdict, before, after, cost_per_wave, classes: classes(rows, waves), instructions }
}

fn verdict(kernels: [&Kernel; 2], cost_per_wave: Change, cost: impl Fn(&Sample) -> f64) -> Verdict {
    let across = |figure: &dyn Fn(&Sample) -> Option<f64>| {
        kernels.map(|kernel| kernel.samples.iter().filter_map(figure).collect::<Moments>())
    };
    let is_whole = kernels.iter().flat_map(|kernel| kernel.facts()).all(|facts| facts.whole_span().is_some());
    let spans = across(&|sample| sample.facts.whole_span());
    let (figure, cycles, samples) = match Change::if_known(spans.map(|spans| spans.mean())) {
        Some(span) if is_whole => (Figure::Span, span, spans),
        _ => (Figure::CostPerWave, cost_per_wave, across(&|sample| Some(cost(sample) / sample.waves))),
    };
    Verdict { figure, cycles, noise: Noise::of(&cycles, samples, Samples::Dispatches) }
}

fn append_rows(mut lines: [Vec<Line>; 2], waves: [f64; 2], with_idle: bool, pair: usize, rows: &mut Vec<Row>) {
    let [before, after] = [0, 1].map(|side| Vec::from_iter(lines[side].iter().map(|line| Key::of(line, waves[side]))));
    rows.extend(align(&before, &after).into_iter().filter_map(|step| {
        let operands_changed = step.before.zip(step.after).is_some_and(|(x, y)| before[x].shape != after[y].shape);
        let mut class = None;
        let [before, after] = [(0, step.before), (1, step.after)].map(|(side, at)| {
            let line = &mut lines[side][at?];
            let wavelens_core::Row { pc, text, source, counts } = std::mem::take(&mut line.row);
            let cost = counts.latency.saturating_add(if with_idle { counts.idle } else { 0 });
            class = Some(line.class);
            let cost_per_wave = cost as f64 / waves[side];
            Some(Instruction { pc, text, source, executions: line.executions, cost, cost_per_wave })
        });
        let cost = |side: &Option<Instruction>| side.as_ref().map_or(0.0, |side| side.cost_per_wave);
        Some(Row {
            pair,
            status: step.status,
            class: class?,
            operands_changed,
            change: cost(&after) - cost(&before),
            before,
            after,
        })
    }));
}

fn classes(rows: &[Row], waves: [f64; 2]) -> Vec<ClassChange> {
    // Whole numbers, divided once, so that a class whose cycles only shifted among its rows shows no change at all.
    let mut totals = BTreeMap::<Group, [[f64; 2]; 2]>::new();
    for row in rows {
        let [cost, executions] = totals.entry(row.class).or_default();
        for (side, instruction) in [&row.before, &row.after].into_iter().enumerate() {
            let Some(instruction) = instruction else { continue };
            cost[side] += instruction.cost as f64;
            executions[side] += instruction.executions as f64;
        }
    }
    let class = |(class, totals): (_, [[f64; 2]; 2])| {
        let [cost_per_wave, executions_per_wave] = totals.map(|[a, b]| Change::new([a / waves[0], b / waves[1]]));
        ClassChange { class, cost_per_wave, executions_per_wave }
    };
    let mut classes: Vec<_> = totals.into_iter().filter(|(_, totals)| *totals != [[0.0; 2]; 2]).map(class).collect();
    classes.sort_by(|a, b| b.cost_per_wave.change.abs().total_cmp(&a.cost_per_wave.change.abs()));
    classes
}

impl Build {
    fn of(kernel: &Kernel) -> Self {
        let launch = kernel.facts().find_map(|facts| facts.launch);
        let processor = kernel.facts().find_map(|facts| facts.processor.clone());
        Self {
            kernel: kernel.name.name.clone(),
            dispatches: kernel.facts().map(|Facts { dispatch, .. }| dispatch.clone()).collect(),
            waves: kernel.waves() as u64,
            launches_per_engine: kernel.facts().filter_map(|facts| facts.launches).collect::<Moments>().mean(),
            workgroup_size: launch
                .map(|launch| launch.threads.into_iter().map(u64::from).fold(1, u64::saturating_mul))
                .filter(|threads| *threads > 0),
            vgprs: launch.map(|launch| launch.vgprs),
            lds_bytes: launch.map(|launch| launch.lds_bytes),
            matrix_cycles_per_wave: kernel.matrix_cycles_per_wave(),
            generation: kernel.generation,
            processor,
        }
    }
}
