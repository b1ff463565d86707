//! The phrases that the comparisons of traces and of tables share.

use wavelens_analysis::diff::SIDES;
use wavelens_core::words::{counted, some_of, trimmed};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Tone, quote, strong, toned};

use crate::diff::{Change, Unpaired};
use crate::text::rest_line;
use crate::{Diagnostic, Severity};

/// The most names or notes in one list.
pub const LISTED: usize = 8;

/// Whole numbers from 100 up, and three figures below.
pub fn number(value: f64) -> String {
    trimmed(value, 3)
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
pub fn once_or_both(texts: [String; 2]) -> String {
    let [before, after] = texts;
    if before == after { before } else { format!("{before} -> {after}") }
}

pub fn kernel(name: &str, width: usize) -> String {
    let label = kernel_label(Some(name), width);
    if name.is_empty() { label } else { quote(&label) }
}

pub fn kernels(names: [&str; 2], width: usize) -> String {
    let labels = names.map(|name| kernel(name, width));
    if labels[0] == labels[1] && kernel(names[0], usize::MAX) != kernel(names[1], usize::MAX) {
        return format!("{} (renamed)", labels[1]);
    }
    once_or_both(labels)
}

/// A note, with its kernel where that needs saying.
pub type KernelNote<'a> = (Option<&'a str>, &'a Diagnostic);

/// Notes that need no kernel named.
pub fn on_the_whole(notes: &[Diagnostic]) -> impl Iterator<Item = KernelNote<'_>> + Clone {
    notes.iter().map(|note| (None, note))
}

/// The lines of those notes that have this severity.
pub fn note_lines<'a>(notes: impl IntoIterator<Item = KernelNote<'a>>, severity: Severity) -> Vec<String> {
    let notes = notes.into_iter().filter(|(_, note)| note.severity == severity);
    first_lines(notes.map(|(about, note)| note_line(about.map(|name| kernel(name, 40)), note)).collect())
}

/// A note, after what it is `about` if that needs saying.
pub fn note_line(about: Option<String>, note: &Diagnostic) -> String {
    let label =
        if note.severity == Severity::Note { "Note:".to_owned() } else { toned(Tone::Doubtful, &strong("Warning:")) };
    let about = about.map_or(String::new(), |about| about + ": ");
    let detail = note.detail.as_ref().map_or(String::new(), |text| format!(": {}", quote(&clip(text, 400))));
    format!("{label} {about}{}{detail}", note.message)
}

/// As many lines as a list may have, and how many more there are.
pub fn first_lines(mut lines: Vec<String>) -> Vec<String> {
    let rest = rest_line(lines.len().saturating_sub(LISTED), "--json");
    lines.truncate(LISTED);
    lines.extend(rest);
    lines
}

/// Says how many rows a table left out.
pub fn not_shown(rest: usize, noun: &str) -> Option<String> {
    (rest > 0).then(|| format!("Not shown: {}; --top N or --full lists them.", counted(rest, noun)))
}

/// Names the kernels of each side that have no partner.
pub fn lay_out_left_over(document: &mut Document, unpaired: &[Unpaired]) {
    document.paragraph();
    let mut sides_with_kernels = 0;
    for side in SIDES {
        let own: Vec<&Unpaired> = unpaired.iter().filter(|unpaired| unpaired.side == side).collect();
        if !own.is_empty() {
            document.line(format!("Only {side}: {}", some_of(own.iter().copied().map(left_over), LISTED)));
        }
        sides_with_kernels += usize::from(own.iter().any(|unpaired| unpaired.grids.is_empty()));
    }
    if sides_with_kernels == SIDES.len() {
        document.line("To compare two of these, give --pair A=B.");
    }
}

fn left_over(unpaired: &Unpaired) -> String {
    let name = kernel(&unpaired.kernel, 48);
    match &unpaired.grids[..] {
        [] => name,
        [grid] => format!("{name} with grid {grid}"),
        grids => format!("{name} with {}", counted(grids.len(), "other grid")),
    }
}
