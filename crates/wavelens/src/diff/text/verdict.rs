//! How a verdict reads, for traces, tables and rankings alike.

use wavelens_core::words::{counted, duration, grouped, some_of};
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, Tone, quote, strong, toned};

use super::words::{self, LISTED, arrow, number, once_or_both, percent};
use crate::diff::{Changes, Conclusion, Figure, Gate, Grid, Obstacle, PairVerdict, SampleUnit, Statistic, Verdict};
use crate::text::rest_line;

/// A figure in a table's cell.
pub fn amount(figure: Figure, value: f64) -> String {
    if figure == Figure::TimePerCall { duration(value) } else { number(value) }
}

pub fn outcome_word(outcome: Conclusion) -> &'static str {
    match outcome {
        Conclusion::Faster => "faster",
        Conclusion::Slower => "slower",
        Conclusion::Same => "same",
        Conclusion::Unknown => "unknown",
    }
}

/// Such as `-1.0% to +2.5%`, or nothing.
pub fn interval(verdict: &Verdict) -> String {
    verdict.interval_percent.map_or(String::new(), |[low, high]| format!("{low:+.1}% to {high:+.1}%"))
}

/// Such as `10 -> 12 cycles`.
pub fn figures(verdict: &Verdict) -> String {
    let unit = if verdict.figure == Figure::TimePerCall { "" } else { " cycles" };
    verdict.change.map_or(String::new(), |change| arrow(&change, |value| amount(verdict.figure, value)) + unit)
}

fn marked(outcome: Conclusion, headline: &str) -> String {
    match outcome {
        Conclusion::Faster => toned(Tone::Good, &strong(headline)),
        Conclusion::Slower => toned(Tone::Bad, &strong(headline)),
        Conclusion::Unknown => toned(Tone::Doubtful, &strong(headline)),
        Conclusion::Same => strong(headline),
    }
}

/// The headline, the evidence, and what would settle an unknown outcome.
pub fn lines(verdict: &Verdict) -> Vec<String> {
    let outcome = match verdict.outcome {
        Conclusion::Faster => "Faster",
        Conclusion::Slower => "Slower",
        Conclusion::Same if verdict.is_same_work() => "Same code",
        Conclusion::Same => "No change",
        Conclusion::Unknown => "Unknown",
    };
    let figure = verdict.figure.name();
    let mut lines = match &verdict.change {
        Some(change) => {
            let headline = marked(verdict.outcome, &format!("{outcome}: {figure} {}", percent(change)));
            vec![format!("{headline}, {}", figures(verdict)), evidence(verdict)]
        }
        None => vec![marked(verdict.outcome, &format!("{outcome}: a side has no {figure}"))],
    };
    if let Some(doubt) = verdict.doubt {
        lines.push(format!("Why: {}. To settle it, {}", doubt.message(), doubt.advice()));
    }
    lines
}

fn evidence(verdict: &Verdict) -> String {
    let noun = match verdict.across {
        SampleUnit::Runs => "run",
        SampleUnit::Dispatches if verdict.figure == Figure::TimePerCall => "timed call",
        SampleUnit::Dispatches => "traced dispatch",
    };
    let samples = match verdict.samples {
        [before, after] if before == after => format!("{} a side", counted(before, noun)),
        [before, after] => format!("{} before and {} after", counted(before, noun), grouped(after)),
    };
    let statistic = if verdict.statistic == Statistic::Median { "medians" } else { "means" };
    match verdict.interval_percent {
        Some(_) => format!("Evidence: {statistic} of {samples}; 95% interval {}", interval(verdict)),
        None if verdict.samples.contains(&1) => format!("Evidence: {samples}, so the noise is unknown"),
        None => format!("Evidence: {statistic} of {samples}, whose noise is unknown"),
    }
}

/// One grid if the sides agree.
pub fn grids(grids: [Option<Grid>; 2]) -> String {
    once_or_both(grids.map(|grid| grid.map_or(String::new(), |grid| grid.to_string())))
}

/// How many of the program's kernels have each outcome.
pub fn tally(pairs: &[PairVerdict<'_>]) -> String {
    let mut parts = Vec::new();
    for outcome in [Conclusion::Slower, Conclusion::Faster, Conclusion::Same, Conclusion::Unknown] {
        let count = pairs.iter().filter(|pair| !pair.is_background && pair.verdict.outcome == outcome).count();
        if count > 0 {
            parts.push(format!("{} {}", grouped(count), outcome_word(outcome)));
        }
    }
    format!("All outcomes: {}", parts.join(", "))
}

/// A row for each of the first `top` pairs.
pub fn lay_out_overview(document: &mut Document, pairs: &[PairVerdict<'_>], top: usize) {
    let shown = &pairs[..top.min(pairs.len())];
    let are_all_timed = shown.iter().all(|pair| pair.verdict.figure == Figure::TimePerCall);
    let needs_grids = shown.iter().any(|pair| {
        pair.verdict.different_grids || pairs.iter().filter(|other| other.kernels == pair.kernels).count() > 1
    });
    let headings = ["Outcome", ">Change", ">95% interval", "Figure", ">Before", ">After", ">Calls", ">Grid", "Kernel"];
    let mut table = Table::new(headings);
    for pair in shown {
        let verdict = pair.verdict;
        let change = verdict.change.as_ref();
        table.row([
            outcome_word(verdict.outcome).to_owned(),
            change.map_or(String::new(), percent),
            interval(verdict),
            if are_all_timed { String::new() } else { verdict.figure.name().to_owned() },
            change.map_or(String::new(), |change| amount(verdict.figure, change.before)),
            change.map_or(String::new(), |change| amount(verdict.figure, change.after)),
            pair.calls.map_or(String::new(), |calls| once_or_both([calls.before, calls.after].map(number))),
            if needs_grids { grids(pair.grids) } else { String::new() },
            words::kernels(pair.kernels, 48),
        ]);
    }
    document.paragraph().table(table);
    document.paragraph().lines(words::not_shown(pairs.len() - shown.len(), "kernel"));
}

pub fn lay_out_gate(document: &mut Document, gate: &Gate, changes: &Changes) {
    let limit = gate.limit_percent;
    let pairs = changes.verdicts();
    document.paragraph();
    if gate.passed {
        let is_excused = pairs
            .iter()
            .any(|pair| !pair.is_background && pair.verdict.change.is_some_and(|change| change.is_above(limit)));
        let excuse = if is_excused { ", other than with the same code and launch" } else { "" };
        document.line(format!(
            "{} no kernel grew by more than {limit}%{excuse}",
            toned(Tone::Good, &strong("Gate passed:"))
        ));
    } else if gate.is_undecided() {
        let heading = toned(Tone::Doubtful, &strong("Gate not passed:"));
        document.line(format!("{heading} the evidence cannot tell whether a kernel grew by more than {limit}%"));
    } else {
        let grown = gate.exceeded.iter().filter_map(|position| {
            let pair = &pairs[*position];
            Some(format!("{} {}", words::kernel(pair.kernels[1], 48), percent(&pair.verdict.change?)))
        });
        document.line(format!(
            "{} above the limit of {limit}%: {}",
            toned(Tone::Bad, &strong("Gate failed:")),
            some_of(grown, LISTED)
        ));
    }
    document.lines(gate.undecided.iter().take(LISTED).map(obstacle_line));
    document.lines(rest_line(gate.undecided.len().saturating_sub(LISTED), "--json"));
}

fn obstacle_line(obstacle: &Obstacle) -> String {
    let what = match &obstacle.kernel {
        Some(kernel) => format!("{}: {}", words::kernel(kernel, 48), obstacle.reason),
        None => quote(&clip(&obstacle.reason, 400)),
    };
    let is_unpaired = obstacle.pair.is_none() && obstacle.kernel.is_some();
    let flags = if is_unpaired { " (see --pair, --kernel)" } else { "" };
    format!("Not judged: {what}. To settle it, {}{flags}", obstacle.advice)
}
