//! The traced dispatches of one side, pooled by build.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use wavelens_core::{Counts, Diagnostic, DiagnosticKind, Error, Impact, Listing, Row};
use wavelens_isa::{Class, KernelName};
use wavelens_sqtt::{Dispatch, Generation};

use super::change::Moments;
use super::side::Kernels;
use super::{GpuModel, PathProfile, both};
use crate::Program;
use crate::class::Group;

/// Engines get slightly different shares of one grid: real ones launched 240 and 248 waves.
const SHARE_TOLERANCE: f64 = 0.05;
/// Dispatches are pooled unless their launched waves differ by more than this part, and by more than a workgroup has.
const POOLING_TOLERANCE: f64 = 0.25;
const MOST_WORKGROUP_WAVES: f64 = 16.0;

/// What is known of one dispatch.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// What tells it from the others of its side.
    pub dispatch: String,
    /// Its id in the tables of its run.
    pub id: Option<u64>,
    /// Its GPU.
    pub gpu: Option<GpuModel>,
    /// Traced waves with a matched instruction; `None` for a listing alone.
    pub waves: Option<u64>,
    /// Waves launched on a traced engine, on average.
    pub launches: Option<f64>,
    /// Waves launched on all the traced engines, for a viewer folder, which does not give that for one.
    pub folder_launches: Option<f64>,
    /// The span, in cycles.
    pub span: Option<i64>,
    /// The launch's registers.
    pub launch: Option<Dispatch>,
    /// The most waves that one SIMD held at a time, where that was followed.
    pub peak_waves_per_simd: Option<u32>,
    /// Its critical path, where that was followed and is whole.
    pub path: Option<PathProfile>,
    /// Reasons for care.
    pub findings: Vec<Diagnostic>,
}

impl Facts {
    /// The span, unless the trace may lack the kernel's first or last wave.
    pub(super) fn whole_span(&self) -> Option<f64> {
        self.span.filter(|span| *span > 0 && !self.is_cut()).map(|span| span as f64)
    }

    pub(super) fn has_impact(&self, test: impl Fn(Impact) -> bool) -> bool {
        self.findings.iter().any(|finding| test(finding.impact))
    }

    fn is_cut(&self) -> bool {
        self.has_impact(Impact::spoils_span)
    }

    /// Its launched waves, counted for an engine or for all, if it is whole and has that count.
    fn whole_launches(&self, per_engine: bool) -> Option<f64> {
        let launches = if per_engine { self.launches } else { self.folder_launches };
        launches.filter(|launches| *launches > 0.0 && !self.is_cut())
    }

    fn workgroup_size(&self) -> Option<u64> {
        let threads = self.launch?.threads.into_iter().map(u64::from).fold(1, u64::saturating_mul);
        (threads > 0).then_some(threads)
    }

    fn is_other_work_than(&self, other: &Self) -> bool {
        let sizes = both([self, other].map(Self::workgroup_size));
        let launches = both([self, other].map(|facts| facts.whole_launches(self.launches.is_some())));
        sizes.is_some_and(|[a, b]| a != b)
            || launches.is_some_and(|[a, b]| (a - b).abs() > MOST_WORKGROUP_WAVES.max(POOLING_TOLERANCE * a.max(b)))
    }
}

/// A dispatch with executed instructions.
#[derive(Debug)]
pub(super) struct Sample {
    pub facts: Facts,
    pub waves: f64,
    pub latency: f64,
    pub idle: Option<f64>,
}

impl Sample {
    pub fn cost(&self, with_idle: bool) -> f64 {
        self.latency + self.idle.filter(|_| with_idle).unwrap_or(0.0)
    }
}

/// An instruction, with its counts over all the dispatches of its build.
#[derive(Debug)]
pub(super) struct Line {
    pub row: Row,
    pub class: Group,
    pub matrix_cycles: Option<u32>,
    /// Its hits, with a barrier that is recorded twice counted once.
    pub executions: i64,
}

/// The dispatches that ran the same instructions under one name, with about the same launch. There is at least one.
#[derive(Debug)]
pub(super) struct TracedBuild {
    /// A hash of its instructions.
    pub code: u64,
    /// Of its traces, or else of its instructions.
    pub generation: Generation,
    /// Empty if its side keeps only totals.
    pub lines: Vec<Line>,
    /// The cycles of each class, if its side keeps only totals.
    pub class_costs: BTreeMap<Group, f64>,
    /// The vector registers that its instructions name, if its side keeps only totals.
    pub named_vgprs: Option<u32>,
    pub samples: Vec<Sample>,
}

impl TracedBuild {
    pub fn waves(&self) -> f64 {
        self.samples.iter().map(|sample| sample.waves).sum()
    }

    pub fn facts(&self) -> impl Iterator<Item = &Facts> {
        self.samples.iter().map(|sample| &sample.facts)
    }

    pub fn has_idle(&self) -> bool {
        self.samples.iter().all(|sample| sample.idle.is_some())
    }

    /// How long its dispatches ran in all, for holding it against the other builds of its side.
    pub fn cycles(&self) -> f64 {
        let spans = self.samples.iter().map(|sample| match sample.facts.span {
            Some(span) => span as f64,
            None => sample.cost(true) / sample.waves,
        });
        spans.sum()
    }

    pub fn workgroup_size(&self) -> Option<u64> {
        self.facts().find_map(Facts::workgroup_size)
    }

    /// Whether the traces show that it was launched with another grid than `other`. A listing alone shows no launch.
    pub fn has_other_launch_than(&self, other: &Self) -> bool {
        let builds = [self, other];
        let sizes = both(builds.map(Self::workgroup_size));
        let per_engine = self.facts().any(|facts| facts.launches.is_some());
        let launches = builds.map(|build| {
            build.facts().filter_map(|facts| facts.whole_launches(per_engine)).collect::<Moments>().mean()
        });
        sizes.is_some_and(|[a, b]| a != b)
            || both(launches).is_some_and(|[a, b]| (a - b).abs() > SHARE_TOLERANCE * a.max(b))
    }

    /// `None` if an instruction that ran has no known count.
    pub fn matrix_cycles_per_wave(&self) -> Option<f64> {
        let mut cycles = 0.0;
        for line in &self.lines {
            if line.class.class == Class::Matrix && line.executions > 0 {
                cycles += f64::from(line.matrix_cycles?) * line.executions as f64;
            }
        }
        Some(cycles / self.waves())
    }

    fn add_to_lines(&mut self, rows: &[&Row], program: &Program) {
        if self.lines.is_empty() {
            for row in rows {
                let (class, matrix_cycles) = program.classify(row);
                let row = Row { counts: Counts::default(), ..(*row).clone() };
                self.lines.push(Line { row, class, matrix_cycles, executions: 0 });
            }
        }
        let has_double_barriers = counts_barriers_twice(rows);
        for (line, Row { counts, .. }) in self.lines.iter_mut().zip(rows) {
            let total = &mut line.row.counts;
            total.hits = total.hits.saturating_add(counts.hits);
            total.latency = total.latency.saturating_add(counts.latency);
            total.stall = total.stall.saturating_add(counts.stall);
            total.idle = total.idle.saturating_add(counts.idle);
            let is_doubled = has_double_barriers && line.row.text == "s_barrier";
            let executions = if is_doubled { (counts.hits + 1) / 2 } else { counts.hits };
            line.executions = line.executions.saturating_add(executions);
        }
    }

    fn add_to_totals(&mut self, rows: &[&Row], facts: &Facts, program: &Program) {
        if self.samples.is_empty() && facts.launch.is_none_or(|launch| launch.vgprs == 0) {
            self.named_vgprs = super::named_vgprs(rows.iter().map(|row| row.text.as_str()));
        }
        for row in rows.iter().filter(|row| row.counts.cost() > 0) {
            *self.class_costs.entry(program.classify(row).0).or_default() += row.counts.cost() as f64;
        }
    }
}

/// The thread traces of one side.
#[derive(Debug, Default)]
pub struct TraceSide {
    pub(super) kernels: Kernels,
    /// Dispatches with no executed instruction, of which not even the kernel is known.
    pub(super) nameless: Vec<Facts>,
    /// Why some of its files gave nothing.
    pub errors: Vec<Error>,
    keeps_only_totals: bool,
}

impl TraceSide {
    /// A side that keeps no listings. It can be ranked, and not aligned.
    pub fn of_totals() -> Self {
        Self { keeps_only_totals: true, ..Self::default() }
    }

    /// Adds a dispatch. Those with one name, the same instructions and about the same launch are samples of one build.
    pub fn add(&mut self, name: KernelName, listing: &Listing, program: &Program, mut facts: Facts) {
        let rows = executed_functions(listing);
        let Some(first) = rows.iter().find(|row| row.counts.hits > 0) else {
            let empty = if name.name.is_empty() { &mut self.nameless } else { &mut self.kernels.entry(name).empty };
            empty.push(facts);
            return;
        };
        if facts.waves.is_none() {
            facts.findings.extend(unended_waves(&rows, first.counts.hits));
        }
        let build = build_for(&mut self.kernels.entry(name).builds, &rows, &facts, program.generation());
        if self.keeps_only_totals {
            build.add_to_totals(&rows, &facts, program);
        } else {
            build.add_to_lines(&rows, program);
        }
        let total: Counts = rows.iter().map(|row| row.counts).sum();
        build.samples.push(Sample {
            waves: facts.waves.filter(|waves| *waves > 0).map_or(first.counts.hits as f64, |waves| waves as f64),
            latency: total.latency as f64,
            idle: listing.has_stall_and_idle().then_some(total.idle as f64),
            facts,
        });
    }
}

/// The build that a dispatch is a sample of, which is added if it is new.
fn build_for<'a>(
    builds: &'a mut Vec<TracedBuild>,
    rows: &[&Row],
    facts: &Facts,
    generation: Generation,
) -> &'a mut TracedBuild {
    let mut hasher = FxHasher::default();
    for row in rows {
        row.text.hash(&mut hasher);
    }
    let code = hasher.finish();
    let known = builds.iter().position(|build| build.code == code && !build.samples[0].facts.is_other_work_than(facts));
    let place = known.unwrap_or(builds.len());
    if known.is_none() {
        builds.push(TracedBuild {
            code,
            generation,
            lines: Vec::new(),
            class_costs: BTreeMap::new(),
            named_vgprs: None,
            samples: Vec::new(),
        });
    }
    &mut builds[place]
}

/// The instructions, by address, of the functions that ran. Some tools list whole code objects.
fn executed_functions(listing: &Listing) -> Vec<&Row> {
    let mut rows: Vec<&Row> = listing.rows().iter().collect();
    rows.sort_by_key(|row| (row.pc, !row.is_label()));
    let functions = rows.chunk_by(|a, b| a.pc.code_object == b.pc.code_object && b.function().is_none());
    let executed = functions.filter(|function| function.iter().any(|row| row.counts.hits > 0));
    executed.flatten().copied().filter(|row| !row.is_label()).collect()
}

/// All that a listing alone can tell of waves that were cut off.
fn unended_waves(rows: &[&Row], started: i64) -> Option<Diagnostic> {
    let ended: i64 = rows.iter().filter(|row| row.text.starts_with("s_endpgm")).map(|row| row.counts.hits).sum();
    let message = format!(
        "the first executed instruction has {started} hits, which are taken as the waves, but s_endpgm has {ended}"
    );
    (ended > 0 && ended != started).then(|| Diagnostic::new(DiagnosticKind::CutWaves, message))
}

/// Rules 0.2 record a gfx9 barrier twice, and a listing does not say which rules made it. But a barrier is no branch,
/// so it runs as often as its neighbours unless a jump leads in between.
fn counts_barriers_twice(rows: &[&Row]) -> bool {
    rows.windows(3).filter(|rows| rows[1].text == "s_barrier").any(|rows| {
        let [previous, barrier, next] = [0, 1, 2].map(|at| rows[at].counts.hits);
        next > 0 && barrier != next && (barrier == 2 * previous || 2 * barrier > 3 * next)
    })
}
