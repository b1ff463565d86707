//! The phrases that the comparisons of traces and of tables share.

use std::io;

use wavelens::diff::{Change, Noise, Note, SIDES, Samples};
use wavelens::tables::short_name;

use super::Gate;
use super::page::Page;
use crate::ui::text::{clip, counted, grouped};

/// The most names or notes in one list.
const LISTED: usize = 8;

/// Whole numbers from 100 up, and three figures below.
pub fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { grouped(text) } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// A change, whose size `unsigned` spells.
pub fn signed(change: f64, unsigned: impl Fn(f64) -> String) -> String {
    let sign = if change > 0.0 { "+" } else { "-" };
    if change == 0.0 { "0".to_owned() } else { format!("{sign}{}", unsigned(change.abs())) }
}

pub fn percent(change: &Change) -> String {
    match change.percent {
        _ if change.change == 0.0 => "0%".to_owned(),
        Some(percent) => format!("{percent:+.1}%"),
        None => "from 0".to_owned(),
    }
}

/// Such as `10 -> 12`.
pub fn arrow(change: &Change, spell: impl Fn(f64) -> String) -> String {
    format!("{} -> {}", spell(change.before), spell(change.after))
}

/// One text if the two are the same.
pub fn once_or_both([before, after]: [String; 2]) -> String {
    if before == after { before } else { format!("{before} -> {after}") }
}

pub fn direction(change: &Change) -> &'static str {
    match change.change {
        0.0 => "No change",
        ..0.0 => "Faster",
        _ => "Slower",
    }
}

pub fn kernel(page: &Page, name: &str, width: usize) -> String {
    if name.is_empty() { "(kernel not named)".to_owned() } else { page.quote(&short_name(name, width)) }
}

pub fn kernels(page: &Page, names: [&str; 2], width: usize) -> String {
    once_or_both(names.map(|name| kernel(page, name, width)))
}

/// For a table's cell.
pub fn noise_word(noise: Option<Noise>) -> String {
    noise.map_or("unknown", |noise| if noise.exceeded { "exceeded" } else { "within" }).to_owned()
}

pub fn noise_line(noise: Option<Noise>, spell: impl Fn(f64) -> String) -> String {
    let Some(Noise { across, spread, exceeded }) = noise else {
        return "Noise: unknown; that takes several dispatches or runs a side".to_owned();
    };
    let (relation, spread) = (if exceeded { "exceeds" } else { "is within" }, spell(spread));
    let across = if across == Samples::Runs { "runs" } else { "dispatches" };
    format!("Noise: the change {relation} the spread of the {across}, which is {spread}")
}

/// The notes that are warnings, or the others. `about` is the kernel, where that needs saying.
pub fn note_lines<'a>(
    page: &Page,
    notes: impl IntoIterator<Item = (Option<&'a str>, &'a Note)>,
    warnings: bool,
) -> Vec<String> {
    let line = |(about, note): (Option<&str>, &Note)| {
        let about = about.map_or(String::new(), |name| kernel(page, name, 40) + ": ");
        let detail = note.detail.as_ref().map_or(String::new(), |text| format!(": {}", page.quote(&clip(text, 400))));
        let label = if warnings { page.strong("Warning:") } else { "Note:".to_owned() };
        format!("{label} {about}{}{detail}", note.message)
    };
    listed(notes.into_iter().filter(|(_, note)| note.kind.is_warning() == warnings).map(line).collect())
}

fn listed(mut items: Vec<String>) -> Vec<String> {
    if items.len() > LISTED {
        let rest = format!("and {} more, which --json lists", grouped(items.len() - LISTED));
        items.splice(LISTED.., [rest]);
    }
    items
}

/// Says how many rows a table left out.
pub fn rest_line(rest: usize, noun: &str) -> Option<String> {
    (rest > 0).then(|| format!("Not shown: {}; --top N or --full lists them.", counted(rest, noun)))
}

pub fn write_left_over(page: &mut Page, names: [&[String]; 2]) -> io::Result<()> {
    let line = |(names, side): (&[String], &str)| {
        let names = listed(names.iter().map(|name| kernel(page, name, 48)).collect());
        (!names.is_empty()).then(|| format!("Only {side}: {}", names.join(", ")))
    };
    let can_pair = names.iter().all(|names| !names.is_empty());
    let advice = can_pair.then(|| "To compare two of these, give --pair A=B.".to_owned());
    let lines: Vec<String> = names.into_iter().zip(SIDES).filter_map(line).chain(advice).collect();
    page.lines(lines)
}

pub fn write_gate(page: &mut Page, gate: &Gate, figures: &[(&str, Option<Change>)]) -> io::Result<()> {
    let grown = gate.exceeded.iter().map(|pair| &figures[*pair]);
    let grown = grown.filter_map(|(name, figure)| Some(format!("{} {}", kernel(page, name, 48), percent(&(*figure)?))));
    let (grown, limit) = (listed(grown.collect()).join(", "), gate.limit_percent);
    let line = match () {
        () if gate.passed => format!("{} no kernel grew by more than {limit}%", page.strong("Gate passed:")),
        () if grown.is_empty() => format!("{} a kernel has no figure to judge", page.strong("Gate not passed:")),
        () => format!("{} above the limit of {limit}%: {grown}", page.strong("Gate failed:")),
    };
    page.lines([line])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_figures() {
        let values = [0.0, 0.012_34, 1.5, 10.0, 99.96, 100.4, 12_345.6, -2500.0];
        assert_eq!(values.map(number), ["0", "0.0123", "1.5", "10", "100", "100", "12,346", "-2,500"]);
    }
}
