//! Why does this kernel wait?

mod around;
mod sections;
mod text;

use std::cmp::Reverse;

use serde::Serialize;
pub use wavelens_analysis::explain::*;
pub use wavelens_analysis::hidden::HiddenCycles;
pub use wavelens_analysis::markers::{MarkerTotal, MarkerTotals};

pub use self::around::{Address, Excerpt, ExcerptRow};
use crate::schedule::Held;
use crate::trace::{Decoded, Dispatch, Gpu, Rules, WaveCounts};
use crate::{Answer, Diagnostic, Error, Selected};

/// What to ask of [`Selected::explain`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ExplainRequest {
    /// An instruction whose surroundings are wanted as an annotated listing.
    pub around: Option<Address>,
    /// How many instructions that listing has on either side. By default, 12.
    pub reach: usize,
}

impl Default for ExplainRequest {
    fn default() -> Self {
        Self { around: None, reach: 12 }
    }
}

/// The explanation of one dispatch, and what it was chosen among.
#[derive(Debug, Clone, Serialize)]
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
    /// The listing that was asked for.
    pub around: Option<Excerpt>,
    /// The other selected dispatches, the costliest first.
    pub other_dispatches: Vec<Outline>,
    /// Why some dispatches gave nothing.
    pub errors: Vec<Error>,
}

/// A dispatch in a line.
#[derive(Debug, Clone, Serialize)]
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
}

impl Outline {
    fn new(dispatch: &Dispatch, decoded: &Decoded<Explanation>) -> Self {
        Self {
            name: dispatch.name().to_owned(),
            number: dispatch.number(),
            kernel: decoded.profile.kernel.as_ref().map(|kernel| kernel.name.clone()),
            cost: decoded.output.totals.cost,
            has_waves: decoded.profile.waves.is_some(),
        }
    }

    /// Waves outrank bare counts.
    fn rank(&self) -> (bool, i64) {
        (self.has_waves && self.cost > 0, self.cost)
    }
}

/// The best dispatch so far.
struct Candidate {
    outline: Outline,
    dispatch: Dispatch,
    decoded: Decoded<Explanation>,
}

impl Selected<'_> {
    /// Explains the costliest of the selected dispatches.
    pub fn explain(&self, request: &ExplainRequest) -> Result<Answer<DispatchExplanation>, Error> {
        let mut reading = self.reading();
        let dispatches = reading.only_dispatches()?;
        let mut outlines = Vec::new();
        let mut best: Option<Candidate> = None;
        reading.each_dispatch(
            &dispatches,
            Held::Listing,
            |dispatch| dispatch.analyze(Explainer::new),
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
        let Decoded { profile, output: explanation, .. } = decoded;

        // The sort is stable, so the first is the one that was kept.
        outlines.sort_by_key(|outline| Reverse(outline.rank()));
        outlines.remove(0);
        reading.diagnostics.retain(|diagnostic| diagnostic.dispatch.as_ref().is_none_or(|name| *name == outline.name));
        let around = request.around.map(|address| Excerpt::new(address, request.reach, &profile.listing, &explanation));
        let result = DispatchExplanation {
            around: around.transpose().map_err(|error| error.within(&outline.name))?,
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
