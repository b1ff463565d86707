//! How a figure is taken from the samples of a side.

use super::change::Moments;
use super::estimate::Estimate;
use super::evidence::Evidence;
use super::timings::Timings;
use super::traced::TracedBuild;
use super::{Figure, SampleUnit, Statistic, both};

/// How a figure is taken, which must be the same for all that are compared.
#[derive(Debug, Clone, Copy)]
pub(super) struct Method {
    pub figure: Figure,
    pub statistic: Statistic,
    pub unit: SampleUnit,
    with_idle: bool,
}

impl Method {
    pub fn common_to(figure: Figure, sides: &[&Evidence<'_>]) -> Self {
        let timings = sides.iter().filter_map(|side| side.timings).filter(|_| figure == Figure::TimePerCall);
        let has_each_time = timings.clone().all(Timings::has_each_time);
        let has_several_runs = timings.clone().any(|timings| timings.timed_runs() > 1);
        Self {
            figure,
            statistic: if has_each_time { Statistic::Median } else { Statistic::Mean },
            unit: if has_several_runs { SampleUnit::Runs } else { SampleUnit::Dispatches },
            with_idle: sides.iter().all(|side| side.build.is_some_and(TracedBuild::has_idle)),
        }
    }

    pub fn value(&self, side: &Evidence<'_>) -> Option<f64> {
        self.estimate(side).map(|estimate| estimate.value)
    }

    /// The same for two of the sides. Where each has one run, their calls are the samples.
    pub fn for_pair(self, sides: [&Evidence<'_>; 2]) -> Self {
        Self { unit: Self::common_to(self.figure, &sides).unit, ..self }
    }

    fn estimate(&self, side: &Evidence<'_>) -> Option<Estimate> {
        match self.figure {
            Figure::TimePerCall => side.timings?.estimate(self.statistic, self.unit),
            _ => Estimate::median(&self.traced_values(side).into_iter().collect()),
        }
    }

    pub fn estimates(&self, sides: [&Evidence<'_>; 2]) -> Option<[Estimate; 2]> {
        let [before, after] = both(sides.map(|side| self.estimate(side)))?;
        Some(match self.unit {
            SampleUnit::Runs => [before.or_varying_like(&after), after.or_varying_like(&before)],
            SampleUnit::Dispatches => [before, after],
        })
    }

    pub fn moments(&self, side: &Evidence<'_>) -> Moments {
        match self.figure {
            Figure::TimePerCall => side.timings.map_or_else(Moments::default, |timings| timings.moments(self.unit)),
            _ => self.traced_values(side).into_iter().collect(),
        }
    }

    fn traced_values(&self, side: &Evidence<'_>) -> Vec<f64> {
        match self.figure {
            Figure::Span => side.samples().filter_map(|sample| sample.facts.whole_span()).collect(),
            _ => side.samples().map(|sample| sample.cost(self.with_idle) / sample.waves).collect(),
        }
    }
}
