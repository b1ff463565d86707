//! What limits this kernel, and what would fixing it gain?

mod around;
mod text;

use std::cmp::Reverse;

use serde::Serialize;
pub use wavelens_analysis::explain::*;
pub use wavelens_analysis::hidden::HiddenCycles;
pub use wavelens_analysis::markers::{MarkerTotal, MarkerTotals};
pub use wavelens_analysis::path::{
    CriticalPath, Gain, InstructionOnPath, Kind, KindOnPath, Parts, PathShare, SourceOnPath, WhatIf, WhatIfEstimate,
};
use wavelens_core::Order;

pub use self::around::{Address, Around, Excerpt, ExcerptRow};
use crate::metrics::{KernelMetrics, lookup};
use crate::schedule::Held;
use crate::trace::{Decoded, Dispatch, Gpu, Rules, WaveCounts};
use crate::{Answer, Diagnostic, Error, KernelName, Selected};

/// Each sixteen scenarios take one more replay of the trace.
const MOST_WHAT_IFS: usize = 64;

/// What to ask of [`Selected::explain`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExplainRequest {
    /// An instruction or a source line whose surroundings are wanted as an annotated listing.
    pub around: Option<Around>,
    /// How many instructions that listing has on either side. By default, 12.
    pub reach: usize,
    /// Scenarios of the caller's own, whose gains are wanted. At most 64.
    pub what_if: Vec<WhatIf>,
}

impl Default for ExplainRequest {
    fn default() -> Self {
        Self { around: None, reach: 12, what_if: Vec::new() }
    }
}

impl ExplainRequest {
    fn explain(&self, dispatch: &Dispatch) -> Result<Decoded<Explanation>, Error> {
        dispatch.analyze(|trace| Explainer::with_what_ifs(trace, &self.what_if))
    }
}

/// The explanation of one dispatch, and what it was chosen among.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchExplanation {
    /// Which dispatch it is.
    #[serde(flatten)]
    pub dispatch: Outline,
    /// What it ran on.
    #[serde(flatten)]
    pub gpu: Gpu,
    /// The rules that its traces were decoded by.
    pub rules: Option<Rules>,
    /// Its traced waves; `None` for counts alone.
    pub wave_counts: Option<WaveCounts>,
    /// The same, under its shorter key.
    waves: Option<WaveCounts>,
    /// Shader cycles from an engine's first wave start to its last wave end, averaged over the engines.
    pub span: Option<i64>,
    /// Reasons for care with this dispatch, the gravest first.
    pub trust: Vec<Diagnostic>,
    /// Why its waves waited.
    #[serde(flatten)]
    pub explanation: Explanation,
    /// The explanation's own list, under a key that means nothing else in any result.
    bottlenecks: Vec<Bottleneck>,
    /// What the counters of the same kernel say, if the capture's tables have any.
    pub metrics: Option<KernelMetrics>,
    /// The listing that was asked for.
    pub around: Option<Excerpt>,
    /// The other selected dispatches, the costliest first.
    pub other_dispatches: Vec<Outline>,
    /// Why some dispatches gave nothing.
    pub errors: Vec<Error>,
}

/// A dispatch in a line.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outline {
    /// What tells it from the others.
    pub name: String,
    /// Its number within its process.
    pub number: Option<u64>,
    /// Its kernel's name.
    pub kernel: Option<String>,
    /// The latency and idle cycles of all its instructions.
    pub cost: i64,
    #[serde(skip)]
    has_waves: bool,
    #[serde(skip)]
    is_runtime: bool,
}

impl Outline {
    fn new<T>(dispatch: &Dispatch, decoded: &Decoded<T>) -> Self {
        Self {
            name: dispatch.name().to_owned(),
            number: dispatch.number(),
            kernel: decoded.profile.kernel.as_ref().map(|kernel| kernel.name.clone()),
            cost: decoded.profile.listing.total().cost(),
            has_waves: decoded.profile.waves.is_some(),
            is_runtime: decoded.profile.kernel.as_ref().is_some_and(KernelName::is_runtime),
        }
    }

    fn rank(&self) -> Rank {
        Rank { is_users: !self.is_runtime, shows_waves: self.has_waves && self.cost > 0, cost: self.cost }
    }
}

/// Which dispatch to explain: the greatest, by these fields in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_users: bool,
    shows_waves: bool,
    cost: i64,
}

/// The best dispatch so far.
struct Candidate {
    outline: Outline,
    dispatch: Dispatch,
    /// With its explanation, if it was expected to be the best.
    decoded: Decoded<Option<Explanation>>,
}

impl Selected<'_> {
    /// Explains the costliest of the selected dispatches. One of the runtime's own is chosen only if all are.
    pub fn explain(&self, request: &ExplainRequest) -> Result<Answer<DispatchExplanation>, Error> {
        if request.what_if.len() > MOST_WHAT_IFS {
            return Err(
                Error::unfit(format_args!("more than the limit of {MOST_WHAT_IFS} scenarios")).see(&["what-if"])
            );
        }
        let mut reading = self.reading();
        let dispatches = reading.only_dispatches()?;
        let mut outlines = Vec::new();
        let mut best: Option<Candidate> = None;
        // Only the one that is likeliest to be chosen is explained at once. The others are counted, which is quicker.
        let largest = dispatches.iter().min_by_key(|dispatch| Reverse(dispatch.trace_sizes().iter().sum::<u64>()));
        reading.each_dispatch(
            &dispatches,
            Held::Listing,
            |dispatch| {
                if largest.is_some_and(|largest| largest.name() != dispatch.name()) {
                    return Ok(dispatch.count()?.with(None));
                }
                let (decoded, explanation) = request.explain(dispatch)?.split();
                Ok(decoded.with(Some(explanation)))
            },
            |_, decoded| Ok(decoded),
            |dispatch, decoded| {
                let outline = Outline::new(dispatch, &decoded);
                outlines.push(outline.clone());
                if best.as_ref().is_none_or(|best| best.outline.rank() < outline.rank()) {
                    best = Some(Candidate { outline, dispatch: dispatch.clone(), decoded });
                }
                Ok(())
            },
        )?;
        reading.check()?;
        let Candidate { outline, dispatch, decoded } = best.ok_or_else(|| Error::unfit("no dispatch is selected"))?;
        let Decoded { profile, program, output, .. } = decoded;
        let explanation = match output {
            Some(explanation) => explanation,
            None => request.explain(&dispatch.among(1))?.output,
        };
        check_what_ifs(request, &explanation).map_err(|error| error.within(&outline.name).see(&["what-if"]))?;

        // The sort is stable, so the first is the one that was kept.
        outlines.greatest_first(|outline| outline.rank());
        outlines.remove(0);
        reading.diagnostics.retain(|diagnostic| diagnostic.dispatch.as_ref().is_none_or(|name| *name == outline.name));
        let around = request
            .around
            .as_ref()
            .map(|place| Excerpt::new(place, request.reach, &profile.listing, &program, &explanation));
        let result = DispatchExplanation {
            around: around.transpose().map_err(|error| error.within(&outline.name))?,
            metrics: profile.kernel.as_ref().and_then(|kernel| lookup::of_kernel(self.capture, kernel)),
            dispatch: outline,
            gpu: dispatch.gpu(&profile),
            rules: profile.rules,
            wave_counts: profile.waves,
            waves: profile.waves,
            span: profile.span,
            trust: [&profile.findings, self.capture.traces().findings()].concat(),
            bottlenecks: explanation.bottlenecks.clone(),
            explanation,
            other_dispatches: outlines,
            errors: reading.errors.clone(),
        };
        reading.finish(result)
    }
}

/// A gain of nothing must not be the answer to a mistyped address.
fn check_what_ifs(request: &ExplainRequest, explanation: &Explanation) -> Result<(), Error> {
    if let Some(reason) = explanation.no_critical_path.as_ref().filter(|_| !request.what_if.is_empty()) {
        return Err(Error::unfit(format_args!("nothing can be replayed. {}", reason.trim_end_matches('.'))));
    }
    let estimates = explanation.critical_path.iter().flat_map(|path| &path.what_if);
    match estimates.flat_map(|estimate| &estimate.idle_targets).next() {
        Some(target) => Err(Error::unfit(format_args!("no instruction that ran matches {target}"))),
        None => Ok(()),
    }
}
