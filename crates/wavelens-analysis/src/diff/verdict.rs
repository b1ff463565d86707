//! Whether a kernel got faster, and whether it stays within a limit.

use serde::{Serialize, Serializer};

use super::evidence::{self, Evidence};
use super::method::Method;
use super::{Change, Figure, Noise, SIDES, SampleUnit, Statistic};

/// An interval that holds 0 and stays within this many percent of it shows that nothing changed.
const SAME_WITHIN_PERCENT: f64 = 3.0;
/// Without an interval, a smaller change is none: six long captures of one kernel differed by 1.1%.
const SMALLEST_BARE_PERCENT: f64 = 1.0;
/// Two captures of the same code, about 40,000 cycles long, differed by 14.4%. So a single span of fewer cycles than
/// this settles only a change of [`SHORT_SPAN_PERCENT`] or more.
const SHORT_SPAN: f64 = 100_000.0;
const SHORT_SPAN_PERCENT: f64 = 25.0;

/// What a [`Verdict`] comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Conclusion {
    /// It takes less time.
    Faster,
    /// It takes more.
    Slower,
    /// Any change is small, or is not the code's.
    Same,
    /// The evidence cannot tell.
    Unknown,
}

/// Why the evidence cannot tell. It serializes with its message and advice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema), schemars(with = "DoubtText"))]
#[non_exhaustive]
pub enum Doubt {
    /// A side has no time for the kernel.
    NoFigure,
    /// The traces give no figure, and the few timed calls may be the traced ones.
    FewCalls,
    /// A trace is cut, lost data or has instructions that match no code.
    CutTrace,
    /// The traced waves did no work.
    EmptyTrace,
    /// One short dispatch changed by little.
    ShortSpan,
    /// The sides ran on different GPUs.
    DifferentGpus,
    /// The interval is too wide.
    Noise,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct DoubtText {
    kind: &'static str,
    message: &'static str,
    advice: &'static str,
}

impl Doubt {
    /// What is wrong with the evidence.
    pub fn message(self) -> &'static str {
        self.text().message
    }

    /// What to capture to settle it.
    pub fn advice(self) -> &'static str {
        self.text().advice
    }

    fn text(self) -> DoubtText {
        const TIME_IT: &str = "time ten or more calls a side with rocprofv3 --kernel-trace";
        match self {
            Self::NoFigure => DoubtText { kind: "no_figure", message: "there is no figure to judge", advice: TIME_IT },
            Self::FewCalls => DoubtText {
                kind: "few_calls",
                message: "the traces give no figure, and a side has under ten timed calls",
                advice: TIME_IT,
            },
            Self::CutTrace => DoubtText {
                kind: "cut_trace",
                message: "a trace is cut, lossy or incomplete",
                advice: "capture a whole trace, or time ten or more calls a side with rocprofv3 --kernel-trace",
            },
            Self::EmptyTrace => {
                DoubtText { kind: "empty_trace", message: "the traced waves did no work", advice: TIME_IT }
            }
            Self::ShortSpan => DoubtText {
                kind: "short_span",
                message: "a single span under 100,000 cycles settles only a change of 25% or more",
                advice: "trace several dispatches, or time ten or more calls a side with rocprofv3 --kernel-trace",
            },
            Self::DifferentGpus => DoubtText {
                kind: "different_gpus",
                message: "the sides ran on different GPUs",
                advice: "capture both on the same GPU",
            },
            Self::Noise => DoubtText {
                kind: "noise",
                message: "the samples vary too much",
                advice: "capture more calls or runs a side, on a GPU that runs nothing else",
            },
        }
    }
}

impl Serialize for Doubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text().serialize(serializer)
    }
}

/// What a limit on growth makes of a [`Verdict`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judgement {
    /// It grew by no more, or is the same code and launch.
    Within,
    /// It grew by more.
    Exceeded,
    /// The evidence cannot tell.
    Undecided(Doubt),
}

/// Whether a kernel got faster.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verdict {
    /// What was measured.
    pub figure: Figure,
    /// The figure on both sides, in its own unit. `None` if a side lacks it.
    #[serde(flatten, serialize_with = "change_or_nulls")]
    #[cfg_attr(feature = "schemas", schemars(with = "ChangeOrNulls"))]
    pub change: Option<Change>,
    /// The spread of the samples, where both sides have several.
    pub noise: Option<Noise>,
    /// The 95% interval of the change, where there are several samples.
    pub interval_percent: Option<[f64; 2]>,
    /// What it comes to.
    pub outcome: Conclusion,
    /// Why the outcome is unknown, if it is.
    pub doubt: Option<Doubt>,
    /// What stands for the samples of a side.
    pub statistic: Statistic,
    /// What the samples are.
    pub across: SampleUnit,
    /// How many each side has.
    pub samples: [u64; 2],
    /// Whether the traces show the same instructions.
    pub same_code: bool,
    /// Whether the launches are known to differ.
    pub different_grids: bool,
    /// Whether the GPUs are known to differ.
    pub different_gpus: bool,
}

/// A [`Change`] whose keys are there even where a side has no figure.
#[derive(Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
struct ChangeOrNulls {
    before: Option<f64>,
    after: Option<f64>,
    change: Option<f64>,
    percent: Option<f64>,
}

fn change_or_nulls<S: Serializer>(change: &Option<Change>, serializer: S) -> Result<S::Ok, S::Error> {
    match change {
        Some(change) => change.serialize(serializer),
        None => ChangeOrNulls { before: None, after: None, change: None, percent: None }.serialize(serializer),
    }
}

impl Verdict {
    /// By the best evidence that both sides have.
    pub(super) fn of(sides: [&Evidence<'_>; 2]) -> Self {
        Self::by(Method::common_to(Figure::best_of(sides), &sides), sides)
    }

    /// By a figure that was chosen for more sides than these.
    pub(super) fn by(method: Method, sides: [&Evidence<'_>; 2]) -> Self {
        let method = method.for_pair(sides);
        let figure = method.figure;
        let estimates = method.estimates(sides);
        let change = estimates.map(|estimates| Change::new(estimates.map(|estimate| estimate.value)));
        let mut verdict = Self {
            figure,
            change,
            noise: change.and_then(|change| Noise::of(&change, sides.map(|side| method.moments(side)), method.unit)),
            interval_percent: estimates.and_then(|[before, after]| before.interval_to(&after)),
            outcome: Conclusion::Unknown,
            doubt: None,
            statistic: method.statistic,
            across: method.unit,
            samples: estimates.map_or([0; 2], |estimates| estimates.map(|estimate| estimate.samples)),
            same_code: evidence::has_same_code(sides),
            different_grids: evidence::has_other_grid(sides),
            different_gpus: evidence::different_gpus(sides, SIDES).is_some(),
        };
        match verdict.conclude(evidence::doubt(sides, figure)) {
            Ok(outcome) => verdict.outcome = outcome,
            Err(doubt) => verdict.doubt = Some(doubt),
        }
        verdict
    }

    /// The change as a percentage of the figure before.
    pub fn percent(&self) -> Option<f64> {
        self.change?.percent
    }

    /// Whether only traces speak, and they show the same code and launch.
    pub fn is_same_work(&self) -> bool {
        self.figure != Figure::TimePerCall && self.same_code && !self.different_grids
    }

    fn conclude(&self, of_evidence: Option<Doubt>) -> Result<Conclusion, Doubt> {
        if let Some(doubt) = of_evidence {
            return Err(doubt);
        }
        if self.different_gpus && self.figure != Figure::TimePerCall {
            return Err(Doubt::DifferentGpus);
        }
        if self.is_same_work() {
            return Ok(Conclusion::Same);
        }
        let percent = self.percent().ok_or(Doubt::NoFigure)?;
        match self.interval_percent {
            Some([low, high]) if low <= 0.0 && high >= 0.0 => {
                let is_narrow = high.max(-low) <= SAME_WITHIN_PERCENT;
                if is_narrow { Ok(Conclusion::Same) } else { Err(Doubt::Noise) }
            }
            None if self.is_short_span() && percent.abs() < SHORT_SPAN_PERCENT => Err(Doubt::ShortSpan),
            None if percent.abs() < SMALLEST_BARE_PERCENT => Ok(Conclusion::Same),
            _ if percent < 0.0 => Ok(Conclusion::Faster),
            _ => Ok(Conclusion::Slower),
        }
    }

    fn is_short_span(&self) -> bool {
        self.figure == Figure::Span && self.change.is_some_and(|span| span.before.min(span.after) < SHORT_SPAN)
    }

    /// Whether the kernel grew by more than `limit_percent`.
    pub fn judge(&self, limit_percent: f64) -> Judgement {
        if self.different_gpus {
            return Judgement::Undecided(Doubt::DifferentGpus);
        }
        // An interval that is too wide for an outcome may still lie under the limit.
        if let Some(doubt) = self.doubt.filter(|doubt| *doubt != Doubt::Noise) {
            return Judgement::Undecided(doubt);
        }
        if self.is_same_work() {
            return Judgement::Within;
        }
        let holds_both = self
            .interval_percent
            .is_some_and(|[low, high]| low <= limit_percent.min(0.0) && high >= 0.0 && high > limit_percent);
        match self.change {
            None => Judgement::Undecided(Doubt::NoFigure),
            Some(_) if holds_both => Judgement::Undecided(Doubt::Noise),
            Some(change) if change.is_above(limit_percent) => Judgement::Exceeded,
            Some(_) => Judgement::Within,
        }
    }
}

#[cfg(test)]
mod tests {
    use wavelens_synth::Random;

    use super::super::{Call, RunCalls, Side, TableDiff};
    use super::*;

    fn uniform(random: &mut Random) -> f64 {
        (random.bits() >> 11) as f64 / (1_u64 << 53) as f64
    }

    /// Calls with 2% of normal noise. The first two are slow, and so is one in 25 of the others.
    fn run(random: &mut Random, typical_ns: f64, calls: usize) -> RunCalls {
        let mut run = RunCalls::default();
        for call in 0..calls {
            let normal = (0..12).map(|_| uniform(random)).sum::<f64>() - 6.0;
            let factor = match call {
                0 => 3.0,
                1 => 1.3,
                _ if uniform(random) < 0.04 => 1.5 + 8.0 * uniform(random),
                _ => 1.0,
            };
            let duration_ns = Some((typical_ns * factor * (1.0 + 0.02 * normal)) as u64);
            run.add("k".into(), Call { duration_ns, ..Call::default() }).unwrap();
        }
        run
    }

    /// The outcomes of 1,000 comparisons. Where a side has several runs, those differ from each other by up to 4%.
    fn outcomes(factor: f64, runs: [usize; 2], calls: usize) -> Vec<Conclusion> {
        let mut random = Random::new(13);
        let drift = if runs == [1, 1] { 0.0 } else { 0.02 };
        let mut outcomes = Vec::new();
        for _ in 0..1000 {
            let mut sides = [Side::default(), Side::default()];
            for (side, typical_ns) in [50_000.0, 50_000.0 * factor].into_iter().enumerate() {
                for _ in 0..runs[side] {
                    let of_process = 1.0 + drift * (uniform(&mut random) - uniform(&mut random));
                    sides[side].add_run(run(&mut random, typical_ns * of_process, calls));
                }
            }
            outcomes.push(TableDiff::new(sides, &[]).unwrap().pairs[0].verdict.outcome);
        }
        outcomes
    }

    fn count(outcomes: &[Conclusion], wanted: Conclusion) -> usize {
        outcomes.iter().filter(|outcome| **outcome == wanted).count()
    }

    #[test]
    fn no_change_gives_at_most_five_false_verdicts_in_a_hundred() {
        for (runs, calls) in [([1, 1], 30), ([1, 1], 10), ([1, 1], 150), ([3, 3], 10), ([4, 1], 10)] {
            let outcomes = outcomes(1.0, runs, calls);
            let wrong = count(&outcomes, Conclusion::Faster) + count(&outcomes, Conclusion::Slower);
            println!("{runs:?} runs of {calls} calls: {wrong} false, {} same", count(&outcomes, Conclusion::Same));
            assert!(wrong <= 50, "{wrong} of 1,000 with {runs:?} runs of {calls} calls");
        }
    }

    #[test]
    fn a_change_of_five_percent_is_found_99_times_in_a_hundred() {
        for (factor, outcome) in [(1.05, Conclusion::Slower), (0.95, Conclusion::Faster)] {
            let found = count(&outcomes(factor, [1, 1], 30), outcome);
            println!("{outcome:?}: {found} found");
            assert!(found >= 990, "{found} of 1,000 were {outcome:?}");
        }
    }
}
