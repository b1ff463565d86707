//! The phrases that the comparisons of traces and of tables share.

use wavelens_analysis::diff::SIDES;
use wavelens_core::words::{counted, some_of, trimmed};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, quote, strong};

use crate::diff::{Change, Noise, Samples};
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
pub fn once_or_both([before, after]: [String; 2]) -> String {
    if before == after { before } else { format!("{before} -> {after}") }
}

/// Such as `Faster: span -4.0%`, made strong.
pub fn headline(figure: &str, change: &Change) -> String {
    let direction = match change.change {
        0.0 => "No change",
        ..0.0 => "Faster",
        _ => "Slower",
    };
    strong(&format!("{direction}: {figure} {}", percent(change)))
}

pub fn kernel(name: &str, width: usize) -> String {
    let label = kernel_label(Some(name), width);
    if name.is_empty() { label } else { quote(&label) }
}

pub fn kernels(names: [&str; 2], width: usize) -> String {
    once_or_both(names.map(|name| kernel(name, width)))
}

/// For a table's cell.
pub fn noise_word(noise: Option<Noise>) -> String {
    noise.map_or("unknown", |noise| if noise.exceeded { "exceeded" } else { "within" }).to_owned()
}

pub fn noise_line(noise: Option<Noise>, spell: impl Fn(f64) -> String) -> String {
    let Some(Noise { across, spread, exceeded }) = noise else {
        return "Noise: unknown; that takes several dispatches or runs a side".to_owned();
    };
    let relation = if exceeded { "exceeds" } else { "is within" };
    let across = if across == Samples::Runs { "runs" } else { "dispatches" };
    format!("Noise: the change {relation} the spread of the {across}, which is {}", spell(spread))
}

/// A note, with its kernel where that needs saying.
pub type KernelNote<'a> = (Option<&'a str>, &'a Diagnostic);

/// Notes that need no kernel named.
pub fn on_the_whole(notes: &[Diagnostic]) -> impl Iterator<Item = KernelNote<'_>> + Clone {
    notes.iter().map(|note| (None, note))
}

/// The lines of those notes that have this severity.
pub fn note_lines<'a>(notes: impl IntoIterator<Item = KernelNote<'a>>, severity: Severity) -> Vec<String> {
    let label = if severity == Severity::Note { "Note:".to_owned() } else { strong("Warning:") };
    let mut lines = Vec::new();
    for (about, note) in notes.into_iter().filter(|(_, note)| note.severity == severity) {
        let about = about.map_or(String::new(), |name| kernel(name, 40) + ": ");
        let detail = note.detail.as_ref().map_or(String::new(), |text| format!(": {}", quote(&clip(text, 400))));
        lines.push(format!("{label} {about}{}{detail}", note.message));
    }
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
pub fn lay_out_left_over(document: &mut Document, sides: [&[String]; 2]) {
    document.paragraph();
    for (names, side) in sides.into_iter().zip(SIDES) {
        if !names.is_empty() {
            document.line(format!("Only {side}: {}", some_of(names.iter().map(|name| kernel(name, 48)), LISTED)));
        }
    }
    if sides.iter().all(|names| !names.is_empty()) {
        document.line("To compare two of these, give --pair A=B.");
    }
}
