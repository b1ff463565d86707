//! What is here, can I trust it, and where does the time go?

mod sampled;
mod tables_text;
mod text;

use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::paths::path_text;
use wavelens_tables::totals::overview;

pub use self::sampled::SampledListing;
use crate::tables::Overview;
use crate::trace::{Counts, Dispatch, Gpu, Load, Pc, Profile, Row, Rules, WaveCounts};
use crate::{Answer, Diagnostic, Error, Selected, Trust};

/// What to ask of [`Selected::summary`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SummaryRequest {
    /// How many instructions, kernels and other entries each list keeps. By default, 10.
    pub top: usize,
}

impl Default for SummaryRequest {
    fn default() -> Self {
        Self { top: 10 }
    }
}

/// Everything in a capture, in brief.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Summary {
    /// The traced dispatches.
    pub dispatches: Vec<DispatchSummary>,
    /// About files of traces that belong to no dispatch.
    pub findings: Vec<Diagnostic>,
    /// Why some dispatches or runs gave nothing.
    pub errors: Vec<Error>,
    /// `None` if no table could be read.
    pub tables: Option<TablesSummary>,
    /// The viewer folders with PC samples.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sampled_listings: Vec<SampledListing>,
}

/// What is in the runs of tables.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TablesSummary {
    /// The runs that could be read.
    pub runs: Vec<Overview>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
    /// The selected range and window, in words.
    #[serde(skip)]
    phase: Option<String>,
}

/// One traced dispatch.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchSummary {
    /// What tells it from the others.
    pub name: String,
    /// Its number within its process.
    pub number: Option<u64>,
    /// Its kernel's name.
    pub kernel: Option<String>,
    /// What it ran on.
    #[serde(flatten)]
    pub gpu: Gpu,
    /// The rules that its traces were decoded by.
    pub rules: Option<Rules>,
    /// Its raw traces.
    pub traces: Vec<String>,
    /// The files that the instruction text came from.
    pub code: Vec<String>,
    /// Its traced waves; `None` for counts alone.
    pub wave_counts: Option<WaveCounts>,
    /// The same, with each count a key of the dispatch's own.
    #[serde(flatten)]
    waves: Option<WaveCounts>,
    /// Waves of the kernel that were launched on all the traced engines.
    pub launches: Option<u64>,
    /// Shader cycles from an engine's first wave start to its last wave end, averaged over the engines.
    pub span: Option<i64>,
    /// Load addresses that were given or inferred.
    pub assumed_loads: Vec<Load>,
    /// Over all instructions.
    pub totals: Cycles,
    /// The verdict on `trust`.
    pub trust_verdict: Trust,
    /// Reasons for care, the gravest first.
    pub trust: Vec<Diagnostic>,
    /// The same, under the key that the other lists of a summary have.
    findings: Vec<Diagnostic>,
    /// The costliest instructions.
    pub top: Vec<CostlyInstruction>,
}

/// Counts, of which the earliest listings lack two.
#[derive(Debug, Clone, Copy, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Cycles {
    /// Executions.
    pub hits: i64,
    /// From the first attempt to issue to the end.
    pub latency: i64,
    /// The part of the latency in which it could not issue.
    pub stall: Option<i64>,
    /// Between the wave's earlier instructions and the first attempt.
    pub idle: Option<i64>,
    /// Latency plus idle.
    pub cost: i64,
}

impl Cycles {
    fn new(counts: Counts, has_stall_and_idle: bool) -> Self {
        Self {
            hits: counts.hits,
            latency: counts.latency,
            stall: has_stall_and_idle.then_some(counts.stall),
            idle: has_stall_and_idle.then_some(counts.idle),
            cost: counts.cost(),
        }
    }
}

/// An instruction with its counts.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CostlyInstruction {
    /// Where it is.
    #[serde(flatten)]
    pub pc: Pc,
    /// LLVM's text.
    pub text: String,
    /// Its source line and inlined callers.
    pub source: String,
    /// What the traced waves did here.
    #[serde(flatten)]
    pub cycles: Cycles,
}

impl DispatchSummary {
    fn new(dispatch: &Dispatch, profile: Profile, top: usize) -> Self {
        let has_stall_and_idle = profile.listing.has_stall_and_idle();
        let mut rows: Vec<&Row> = profile.listing.instructions().filter(|row| row.counts.hits > 0).collect();
        rows.greatest_first(|row| row.counts.cost());
        let costliest = rows.into_iter().take(top).map(|row| CostlyInstruction {
            pc: row.pc,
            text: row.text.clone(),
            source: row.source.clone(),
            cycles: Cycles::new(row.counts, has_stall_and_idle),
        });
        Self {
            top: costliest.collect(),
            name: dispatch.name().to_owned(),
            number: dispatch.number(),
            gpu: dispatch.gpu(&profile),
            trust_verdict: profile.trust(),
            kernel: profile.kernel.map(|kernel| kernel.name),
            rules: profile.rules,
            traces: dispatch.traces().map(path_text).collect(),
            code: profile.code_files.iter().map(path_text).collect(),
            wave_counts: profile.waves,
            waves: profile.waves,
            launches: profile.launches,
            span: profile.span,
            assumed_loads: profile.assumed_loads,
            totals: Cycles::new(profile.listing.total(), has_stall_and_idle),
            trust: profile.findings.clone(),
            findings: profile.findings,
        }
    }
}

impl Selected<'_> {
    /// Summarises the traces and the tables.
    pub fn summary(&self, request: &SummaryRequest) -> Result<Answer<Summary>, Error> {
        if !self.capture.has_sampled_listings() {
            self.capture.check_not_empty()?;
        }
        let mut reading = self.reading();
        let selected = reading.dispatches();
        let dispatches = reading.map_dispatches(&selected, Dispatch::count, |dispatch, decoded| {
            Ok(DispatchSummary::new(dispatch, decoded.profile, request.top))
        })?;
        let tables = reading.map_runs(self.capture.tables(), |run, matcher| {
            let overview = overview(run, matcher, request.top)?;
            let findings = overview.times.findings.clone();
            Ok((overview, findings))
        })?;
        let sampled = &self.capture.trace_inputs().sampled_listings;
        let summary = Summary {
            sampled_listings: sampled::read_all(sampled, &reading.matcher, request.top)?,
            dispatches,
            findings: if self.capture.has_traces() { self.capture.traces().findings().to_vec() } else { Vec::new() },
            errors: reading.errors.clone(),
            tables: (!tables.runs.is_empty()).then_some(TablesSummary {
                runs: tables.runs,
                findings: tables.findings,
                phase: self.selection.phase_text(),
            }),
        };
        reading.finish(summary)
    }
}
