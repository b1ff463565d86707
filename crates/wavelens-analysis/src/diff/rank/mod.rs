//! Any number of variants of one kernel, in order.

mod choice;
mod occupancy;

use std::cmp::Reverse;

use serde::Serialize;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Order, real_key};

pub use self::occupancy::PeakWaves;
use super::evidence::{self, Evidence};
use super::method::Method;
use super::names::NameParts;
use super::side::pool_grids_if_unknown;
use super::timings::Timings;
use super::traced::TracedBuild;
use super::{Conclusion, Doubt, Figure, Grid, KindShare, Side, Statistic, Verdict, path, remarks};
use crate::class::Group;
use crate::metrics::KernelMetrics;

/// A variant to be ranked.
#[derive(Debug)]
pub struct Entry {
    /// What the user calls it.
    pub path: String,
    /// What it holds.
    pub side: Result<Side, Error>,
}

/// Variants in order.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Ranking {
    /// What they are ranked by.
    pub figure: Figure,
    /// What stands for the samples of each.
    pub statistic: Statistic,
    /// The best first. There is at least one.
    pub variants: Vec<Variant>,
    /// Those that cannot be read, or cannot be compared with the rest.
    pub unranked: Vec<Unranked>,
}

/// A variant with its place.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Variant {
    /// What the user calls it.
    pub path: String,
    /// The name of its kernel.
    pub kernel: String,
    /// The kernel's launch, where tables give it.
    pub grid: Option<Grid>,
    /// The ranking's figure, in its own unit.
    pub value: f64,
    /// The change from the best variant to this one. `None` for the best.
    pub verdict: Option<Verdict>,
    /// Whether the evidence does not set it apart from the best.
    pub within_noise: bool,
    /// Vector registers, accumulation registers included: those of its launch, or else those that its code names.
    pub vgprs: Option<u64>,
    /// The most waves that a SIMD held at a time.
    pub waves_per_simd: Option<u32>,
    /// Where the cycles of a traced wave went, the most first.
    pub classes: Vec<ClassCost>,
    /// What set the time of a traced compute unit, the longest first. Empty without whole traces.
    pub critical_path: Vec<KindShare>,
    /// The limit and the main metrics of its kernel, if its tables have counters of it.
    pub metrics: Option<KernelMetrics>,
    /// How it differs from the best besides its code, and what was wrong with its tables.
    pub notes: Vec<Diagnostic>,
}

/// What a wave spends on one class of instructions.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct ClassCost {
    /// The class.
    pub class: Group,
    /// Cycles.
    pub cost_per_wave: f64,
    /// Its share of a wave's cycles.
    pub percent: f64,
}

/// A variant that has no place.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unranked {
    /// What the user calls it.
    pub path: String,
    /// Why.
    pub reason: String,
}

/// A variant that is still in the running.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    path: &'a str,
    evidence: Evidence<'a>,
}

impl Ranking {
    /// Ranks the longest-running kernel that is not the runtime's. It is an error if no variant can be ranked.
    pub fn new(entries: Vec<Entry>) -> Result<Self, Error> {
        let mut unranked = Vec::new();
        let mut paths = Vec::new();
        let mut sides = Vec::new();
        for Entry { path, side } in entries {
            match side {
                Ok(side) => {
                    paths.push(path);
                    sides.push(side);
                }
                Err(error) => unranked.push(Unranked { path, reason: error.to_string() }),
            }
        }
        pool_grids_if_unknown(&mut sides);
        let mut candidates = choice::candidates(&paths, &sides, &mut unranked);
        if let Some(usual) = with_usual_gpu(&candidates) {
            sift(&mut candidates, &mut unranked, |own| {
                let warning = evidence::different_gpus([own, &usual], ["here", "in the others"])?;
                Some(format!("it ran on another GPU: {}", warning.detail?))
            });
        }
        let figure = common_figure(&candidates);
        sift(&mut candidates, &mut unranked, |own| Some(why_unfit(own, figure, own.doubt(figure)?)));

        let evidence: Vec<&Evidence<'_>> = candidates.iter().map(|candidate| &candidate.evidence).collect();
        let method = Method::common_to(figure, &evidence);
        let mut valued: Vec<(f64, Candidate<'_>)> =
            candidates.iter().filter_map(|candidate| Some((method.value(&candidate.evidence)?, *candidate))).collect();
        valued.least_first(|(value, ..)| real_key(*value));
        let Some((_, best)) = valued.first() else { return Err(nothing_ranked(&unranked)) };

        let mut variants = Vec::new();
        for (value, candidate) in &valued {
            let mut variant = Variant::new(candidate, *value);
            if !variants.is_empty() {
                let sides = [&best.evidence, &candidate.evidence];
                variant.hold_against_best(Verdict::by(method, sides), sides);
            }
            variants.push(variant);
        }
        Ok(Self { figure, statistic: method.statistic, variants, unranked })
    }
}

fn nothing_ranked(unranked: &[Unranked]) -> Error {
    match unranked.first() {
        Some(Unranked { path, reason }) => Error::unfit(format_args!("no variant can be ranked; {path}: {reason}")),
        None => Error::unfit("there is no variant to rank"),
    }
}

/// Moves the candidates that `objection` has a reason against to `unranked`.
fn sift(
    candidates: &mut Vec<Candidate<'_>>,
    unranked: &mut Vec<Unranked>,
    objection: impl Fn(&Evidence<'_>) -> Option<String>,
) {
    for candidate in std::mem::take(candidates) {
        match objection(&candidate.evidence) {
            Some(reason) => unranked.push(Unranked { path: candidate.path.to_owned(), reason }),
            None => candidates.push(candidate),
        }
    }
}

/// The first candidate among those whose GPU is the commonest. One whose GPU is unknown goes with any.
fn with_usual_gpu<'a>(candidates: &[Candidate<'a>]) -> Option<Evidence<'a>> {
    let mut groups = Vec::<(Evidence<'a>, usize)>::new();
    let mut by_knowledge: Vec<Evidence<'a>> = candidates.iter().map(|candidate| candidate.evidence).collect();
    by_knowledge.least_first(|evidence| (evidence.gpus().is_empty(), evidence.build.is_none()));
    for evidence in by_knowledge {
        match groups.iter_mut().find(|(first, _)| evidence::different_gpus([first, &evidence], ["", ""]).is_none()) {
            Some((_, count)) => *count += 1,
            None => groups.push((evidence, 1)),
        }
    }
    groups.into_iter().min_by_key(|(_, count)| Reverse(*count)).map(|(first, _)| first)
}

/// The best figure that over half of the candidates have, or else the one that most have.
fn common_figure(candidates: &[Candidate<'_>]) -> Figure {
    let counts = Figure::ALL.map(|figure| {
        let sound = candidates.iter().map(|candidate| &candidate.evidence).filter(|own| own.doubt(figure).is_none());
        (figure, sound.count())
    });
    let of_majority = counts.into_iter().find(|(_, count)| 2 * count > candidates.len());
    let of_most = counts.into_iter().filter(|(_, count)| *count > 0).min_by_key(|(_, count)| Reverse(*count));
    let has_traces = candidates.iter().any(|candidate| candidate.evidence.build.is_some());
    let fallback = if has_traces { Figure::CostPerWave } else { Figure::TimePerCall };
    of_majority.or(of_most).map_or(fallback, |(figure, _)| figure)
}

fn why_unfit(evidence: &Evidence<'_>, figure: Figure, doubt: Doubt) -> String {
    let findings = evidence.samples().flat_map(|sample| &sample.facts.findings);
    let mut findings = findings.chain(evidence.kernel.empty.iter().flat_map(|facts| &facts.findings));
    match findings.find(|finding| finding.impact.is_alarming()).filter(|_| figure != Figure::TimePerCall) {
        Some(cause) => format!("its trace gives no {} to rely on: {cause}", figure.name()),
        None if matches!(doubt, Doubt::NoFigure | Doubt::FewCalls) => {
            let needed = if figure == Figure::TimePerCall { "ten or more timed calls" } else { "a thread trace" };
            format!("it has no {}, which the others are ranked by; that takes {needed}", figure.name())
        }
        None => doubt.message().to_owned(),
    }
}

impl Variant {
    fn new(candidate: &Candidate<'_>, value: f64) -> Self {
        let evidence = &candidate.evidence;
        let facts = evidence.samples().map(|sample| &sample.facts);
        let launched = evidence.samples().find_map(|sample| sample.facts.launch).map(|launch| u64::from(launch.vgprs));
        let named = evidence.build.and_then(|build| build.named_vgprs).map(u64::from);
        let registers = [launched, evidence.timings.and_then(Timings::vgprs), named];
        Self {
            path: candidate.path.to_owned(),
            kernel: evidence.kernel.name.name.clone(),
            grid: evidence.grid(),
            value,
            verdict: None,
            within_noise: true,
            vgprs: registers.into_iter().flatten().find(|count| *count > 0),
            waves_per_simd: facts.filter_map(|facts| facts.peak_waves_per_simd).max(),
            classes: evidence.build.map_or_else(Vec::new, classes),
            critical_path: evidence.build.map_or_else(Vec::new, path::kinds_of),
            metrics: None,
            notes: remarks::on_tables_of(evidence.side, "this variant"),
        }
    }

    fn hold_against_best(&mut self, verdict: Verdict, sides: [&Evidence<'_>; 2]) {
        self.verdict = Some(verdict);
        self.within_noise = matches!(verdict.outcome, Conclusion::Same | Conclusion::Unknown);
        self.notes.extend(remarks::on_verdict(&verdict, sides));
        let [best, own] = sides.map(|side| NameParts::of(&side.kernel.name));
        if best.likeness(&own).is_none() {
            let message = "its kernel has another name than the best variant's";
            self.notes.push(Diagnostic::new(DiagnosticKind::Pairing, message).quoting(&self.kernel));
        }
        let by_best_evidence = Verdict::of(sides);
        if by_best_evidence.figure < verdict.figure && by_best_evidence.outcome == Conclusion::Faster {
            let message = format!(
                "its {}, which not all variants have, disagrees: by that it is faster than the best",
                by_best_evidence.figure.name()
            );
            self.notes.push(Diagnostic::new(DiagnosticKind::Disagreement, message));
        }
    }
}

fn classes(build: &TracedBuild) -> Vec<ClassCost> {
    let all: f64 = build.class_costs.values().sum();
    let mut classes = Vec::new();
    for (&class, cost) in &build.class_costs {
        classes.push(ClassCost { class, cost_per_wave: cost / build.waves(), percent: 100.0 * cost / all });
    }
    classes.greatest_first(|class| real_key(class.percent));
    classes
}
