//! The dispatches of one side, pooled by kernel.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};
use wavelens_core::{Counts, Error, Listing, Row};
use wavelens_core::{Diagnostic, DiagnosticKind};
use wavelens_isa::Class;
use wavelens_isa::KernelName;
use wavelens_sqtt::{Dispatch, Generation};

use super::pairing::Candidate;
use crate::Program;
use crate::class::Group;

/// What is known of one dispatch.
#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// What tells it from the others of its side.
    pub dispatch: String,
    /// The processor, such as `gfx942`.
    pub processor: Option<String>,
    /// Traced waves with a matched instruction; `None` for a listing alone.
    pub waves: Option<u64>,
    /// Waves launched on a traced engine, on average.
    pub launches: Option<f64>,
    /// The span, in cycles.
    pub span: Option<i64>,
    /// The launch's registers.
    pub launch: Option<Dispatch>,
    /// Reasons for care.
    pub findings: Vec<Diagnostic>,
}

impl Facts {
    /// The span, unless the trace may lack the kernel's first or last wave.
    pub(super) fn whole_span(&self) -> Option<f64> {
        let is_spoiled = self.findings.iter().any(|finding| finding.impact.spoils_span());
        self.span.filter(|span| *span > 0 && !is_spoiled).map(|span| span as f64)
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

/// An instruction, with its counts over all the dispatches of its kernel.
#[derive(Debug)]
pub(super) struct Line {
    pub row: Row,
    pub class: Group,
    pub matrix_cycles: Option<u32>,
    /// Its hits, with a barrier that is recorded twice counted once.
    pub executions: i64,
}

/// One build of a kernel.
#[derive(Debug, Default)]
pub(super) struct Kernel {
    pub name: KernelName,
    build: u64,
    /// Of its traces, or else of its instructions.
    pub generation: Option<Generation>,
    pub lines: Vec<Line>,
    pub samples: Vec<Sample>,
    /// Its dispatches with no executed instruction.
    pub empty: Vec<Facts>,
}

impl Kernel {
    pub fn waves(&self) -> f64 {
        self.samples.iter().map(|sample| sample.waves).sum()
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

    pub fn facts(&self) -> impl Iterator<Item = &Facts> {
        self.samples.iter().map(|sample| &sample.facts)
    }
}

/// The thread traces of one side.
#[derive(Debug, Default)]
pub struct TraceSide {
    pub(super) kernels: Vec<Kernel>,
    /// By canonical name, the builds.
    places: FxHashMap<String, Vec<usize>>,
    /// Dispatches with no executed instruction, of which not even the kernel is known.
    pub(super) nameless: Vec<Facts>,
    /// Why some of its files gave nothing.
    pub errors: Vec<Error>,
}

impl TraceSide {
    /// Adds a dispatch. Those with one name and the same instructions are samples of one kernel.
    pub fn add(&mut self, name: KernelName, listing: &Listing, program: &Program, mut facts: Facts) {
        let rows = executed_functions(listing);
        let Some(first) = rows.iter().find(|row| row.counts.hits > 0) else {
            let empty = if name.name.is_empty() { &mut self.nameless } else { &mut self.kernel(name, None).empty };
            return empty.push(facts);
        };
        if facts.waves.is_none() {
            facts.findings.extend(unended_waves(&rows, first.counts.hits));
        }
        let mut hasher = FxHasher::default();
        rows.iter().for_each(|row| row.text.hash(&mut hasher));
        let kernel = self.kernel(name, Some(hasher.finish()));
        if kernel.lines.is_empty() {
            kernel.generation = Some(program.generation());
            for row in &rows {
                let typed = program.of_row(row);
                let row = Row { counts: Counts::default(), ..(*row).clone() };
                kernel.lines.push(Line { row, class: typed.group, matrix_cycles: typed.matrix_cycles, executions: 0 });
            }
        }
        let twice = counts_barriers_twice(&rows);
        for (line, Row { counts, .. }) in kernel.lines.iter_mut().zip(&rows) {
            let total = &mut line.row.counts;
            let sums = [&mut total.hits, &mut total.latency, &mut total.stall, &mut total.idle, &mut line.executions];
            let executions = if twice && line.row.text == "s_barrier" { (counts.hits + 1) / 2 } else { counts.hits };
            let parts = [counts.hits, counts.latency, counts.stall, counts.idle, executions];
            sums.into_iter().zip(parts).for_each(|(sum, part)| *sum = sum.saturating_add(part));
        }
        let total: Counts = rows.iter().map(|row| row.counts).sum();
        kernel.samples.push(Sample {
            waves: facts.waves.filter(|waves| *waves > 0).map_or(first.counts.hits as f64, |waves| waves as f64),
            latency: total.latency as f64,
            idle: listing.has_stall_and_idle().then_some(total.idle as f64),
            facts,
        });
    }

    /// A dispatch in which nothing ran shows no build, so it goes with any of its name.
    fn kernel(&mut self, name: KernelName, build: Option<u64>) -> &mut Kernel {
        let places = self.places.entry(name.canonical().to_owned()).or_default();
        let fits = |kernel: &Kernel| kernel.samples.is_empty() || build.is_none_or(|build| build == kernel.build);
        let place = places.iter().copied().find(|place| fits(&self.kernels[*place])).unwrap_or(self.kernels.len());
        if place == self.kernels.len() {
            places.push(place);
            self.kernels.push(Kernel { name, ..Kernel::default() });
        }
        let kernel = &mut self.kernels[place];
        kernel.build = build.unwrap_or(kernel.build);
        kernel
    }

    pub(super) fn candidates(&self) -> Vec<Candidate<'_>> {
        let kernels = self.kernels.iter();
        kernels.map(|k| Candidate { name: &k.name, build: k.build, measured: !k.samples.is_empty() }).collect()
    }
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
