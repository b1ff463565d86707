//! What one side has to show for a kernel, and which figure of it is the best.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use wavelens_core::words::some_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Impact, Trust};

use super::side::Kernel;
use super::timings::Timings;
use super::traced::{Sample, TracedBuild};
use super::{Doubt, Grid, Side, both};

/// With this many timed calls on each side, they decide and the traces only explain.
pub(super) const ENOUGH_CALLS: f64 = 10.0;

/// The figure that a verdict rests on, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Figure {
    /// The nanoseconds of a call, from the tables.
    TimePerCall,
    /// The shader cycles from an engine's first wave start to its last wave end. It needs whole traces.
    Span,
    /// The shader cycles of a traced wave.
    CostPerWave,
}

impl Figure {
    /// All of them, the best first.
    pub const ALL: [Self; 3] = [Self::TimePerCall, Self::Span, Self::CostPerWave];

    /// What text calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::TimePerCall => "time per call",
            Self::Span => "span",
            Self::CostPerWave => "cost per wave",
        }
    }

    /// The best that both sides have. Where they share none, too few timed calls are still better than nothing.
    pub(super) fn best_of(sides: [&Evidence<'_>; 2]) -> Self {
        let shared = Self::ALL.into_iter().find(|figure| sides.iter().all(|side| side.has(*figure)));
        shared.unwrap_or(Self::TimePerCall)
    }
}

/// A kind of GPU.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct GpuModel {
    /// Such as `gfx942`. Empty if only its product is known.
    pub processor: String,
    /// Such as `AMD Instinct MI300X`.
    pub product: Option<String>,
}

impl GpuModel {
    fn could_be(&self, other: &Self) -> bool {
        let products = both([self, other].map(|gpu| gpu.product.as_ref()));
        let is_known = !self.processor.is_empty() && !other.processor.is_empty();
        (self.processor == other.processor || !is_known) && products.is_none_or(|[a, b]| a == b)
    }
}

impl fmt::Display for GpuModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.product {
            Some(product) if self.processor.is_empty() => f.write_str(product),
            Some(product) => write!(f, "{} ({product})", self.processor),
            None => f.write_str(&self.processor),
        }
    }
}

/// One launch of one kernel on one side.
#[derive(Debug, Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub side: &'a Side,
    pub kernel: &'a Kernel,
    pub timings: Option<&'a Timings>,
    pub build: Option<&'a TracedBuild>,
}

impl<'a> Evidence<'a> {
    /// Whether it has enough for this figure to be chosen.
    pub fn has(&self, figure: Figure) -> bool {
        match figure {
            Figure::TimePerCall => self.timings.is_some_and(|timings| timings.timed_calls() >= ENOUGH_CALLS),
            Figure::Span => self.build.is_some() && self.samples().all(|sample| sample.facts.whole_span().is_some()),
            Figure::CostPerWave => self.build.is_some(),
        }
    }

    /// What keeps this figure of it from being trusted.
    pub fn doubt(&self, figure: Figure) -> Option<Doubt> {
        if figure == Figure::TimePerCall {
            if self.timings.and_then(Timings::total_ns).is_none_or(|total| total == 0.0) {
                return Some(Doubt::NoFigure);
            }
            return (self.may_be_traced() && !self.has(figure)).then_some(Doubt::FewCalls);
        }
        if !self.has(figure) {
            return Some(Doubt::NoFigure);
        }
        // Instructions that match no code are missing from the cost, and leave the span as it is.
        let is_short =
            self.samples().any(|sample| sample.facts.has_impact(|impact| impact.trust() == Trust::Incomplete));
        if is_short && figure == Figure::CostPerWave {
            return Some(Doubt::CutTrace);
        }
        self.samples().all(is_idle).then_some(Doubt::EmptyTrace)
    }

    /// Whether some of its timed calls may have run under the thread tracer.
    fn may_be_traced(&self) -> bool {
        self.kernel.was_traced() || self.side.has_unused_traces || !self.side.trace_errors.is_empty()
    }

    /// Its traced dispatches. Those in which the waves did no work count only if there are no others.
    pub fn samples(&self) -> impl Iterator<Item = &'a Sample> + use<'a> {
        let all = self.build.map_or(&[][..], |build| &build.samples);
        let are_all_idle = all.iter().all(is_idle);
        all.iter().filter(move |sample| are_all_idle || !is_idle(sample))
    }

    pub fn grid(&self) -> Option<Grid> {
        self.timings?.grid
    }

    pub fn gpus(&self) -> BTreeSet<&'a GpuModel> {
        let traced: BTreeSet<_> = self.samples().filter_map(|sample| sample.facts.gpu.as_ref()).collect();
        if traced.is_empty() { self.side.gpus.iter().collect() } else { traced }
    }
}

fn is_idle(sample: &Sample) -> bool {
    sample.facts.has_impact(|impact| impact == Impact::Empty)
}

/// What keeps a figure from being compared, on either side or between them.
pub(super) fn doubt(sides: [&Evidence<'_>; 2], figure: Figure) -> Option<Doubt> {
    let has_few_calls = figure == Figure::TimePerCall && !sides.iter().all(|side| side.has(figure));
    match sides.iter().find_map(|side| side.doubt(figure)) {
        None if has_few_calls && sides.iter().any(|side| side.may_be_traced()) => Some(Doubt::FewCalls),
        of_a_side => of_a_side,
    }
}

pub(super) fn has_same_code(sides: [&Evidence<'_>; 2]) -> bool {
    both(sides.map(|side| side.build)).is_some_and(|[before, after]| before.code == after.code)
}

/// Whether the tables, or else the traces, show different launches.
pub(super) fn has_other_grid(sides: [&Evidence<'_>; 2]) -> bool {
    match both(sides.map(Evidence::grid)) {
        Some([before, after]) => before != after,
        None => both(sides.map(|side| side.build)).is_some_and(|[before, after]| before.has_other_launch_than(after)),
    }
}

/// The warning that the sides ran on different GPUs, if they did. `labels` follow the names of those.
pub(super) fn different_gpus(sides: [&Evidence<'_>; 2], labels: [&str; 2]) -> Option<Diagnostic> {
    let gpus = sides.map(Evidence::gpus);
    let are_known = gpus.iter().all(|gpus| !gpus.is_empty());
    let share_one = gpus[0].iter().any(|gpu| gpus[1].iter().any(|other| gpu.could_be(other)));
    let families = both(sides.map(|side| side.build.map(|build| build.generation.name())));
    let (message, names) = match families {
        _ if share_one => return None,
        Some(names) if names[0] != names[1] => {
            ("different GPU families, whose cycles do not compare", names.map(str::to_owned))
        }
        _ if are_known => ("the sides ran on different GPUs", gpus.map(|gpus| some_of(gpus, 4))),
        _ => return None,
    };
    let detail = format!("{} {}, {} {}", names[0], labels[0], names[1], labels[1]);
    Some(Diagnostic::new(DiagnosticKind::DifferentGpus, message).quoting(detail))
}
