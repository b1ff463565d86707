//! How a comparison of thread traces reads.

use wavelens_core::words::{counted, grouped, some_of};
use wavelens_isa::Class;
use wavelens_render::text::{clip, short_source};
use wavelens_render::{Document, Table, quote};

use super::verdict;
use super::words::{self, arrow, number, once_or_both, percent, signed};
use crate::Severity;
use crate::diff::{Build, Change, Figure, Instruction, KernelDiff, PairVerdict, PathChange, Row, Status, TraceDiff};
use crate::text::View;

/// How many pairs get more than a line, and how many instructions are listed each way.
const DETAILED: usize = 2;
const EXTREMES: usize = 5;

pub fn lay_out(document: &mut Document, diff: &TraceDiff, pairs: &[PairVerdict<'_>], view: &View) {
    let several = pairs.iter().filter(|pair| !pair.is_background).count() > 1;
    let mut notes = Vec::from_iter(words::on_the_whole(&diff.notes));
    for pair in pairs.iter().filter(|pair| view.full || !pair.is_background) {
        notes.extend(pair.notes.iter().map(|note| ((several || pair.is_background).then_some(pair.kernels[1]), note)));
    }
    document.paragraph().lines(words::note_lines(notes, Severity::Warning));
    if several {
        verdict::lay_out_overview(document, pairs, view.top_or(15));
    }
    let mut detailed = 0;
    for (position, pair) in diff.pairs.iter().enumerate() {
        let is_telling = position == 0 || (position < DETAILED && !pair.background && pair.cost_per_wave.is_some());
        if view.full || is_telling {
            lay_out_pair(document, diff, position, view);
            detailed += 1;
        }
    }
    document.paragraph().lines(words::note_lines(words::on_the_whole(&diff.notes), Severity::Note));
    if detailed < pairs.len() && several {
        document.paragraph().line("For another kernel, give --kernel TEXT.");
    } else if detailed < pairs.len() {
        let names = pairs[detailed..].iter().map(|pair| words::kernel(pair.kernels[1], 48));
        document.paragraph().line(format!("Not shown, as the runtime's own: {}", some_of(names, words::LISTED)));
    }
}

fn lay_out_pair(document: &mut Document, diff: &TraceDiff, position: usize, view: &View) {
    let pair = &diff.pairs[position];
    document.heading(words::kernels([&pair.before.kernel, &pair.after.kernel], 100));
    document.lines(verdict::lines(&pair.verdict));
    if let Some(cost) = &pair.cost_per_wave {
        lay_out_traces(document, pair, cost);
    } else {
        document.line("Traced: no wave on at least one side, so nothing shows where the cycles went");
    }
    document.lines(words::note_lines(words::on_the_whole(&pair.notes), Severity::Note));
    if let Some(path) = &pair.critical_path {
        lay_out_path(document, path);
    }
    if let Some(cost) = &pair.cost_per_wave {
        document.paragraph().table(classes(pair, cost));
        document.paragraph().table(extremes(diff, position, cost, view.top.unwrap_or(EXTREMES)));
    }
    if view.full {
        document.paragraph().table(listing(diff.rows_of(position)));
    }
}

fn traced(build: &Build) -> String {
    format!("{} in {}", counted(build.waves, "wave"), counted(build.dispatches.len(), "dispatch"))
}

/// The figures of the traces that the verdict does not give, and what was traced.
fn lay_out_traces(document: &mut Document, pair: &KernelDiff, cost: &Change) {
    let KernelDiff { before, after, .. } = pair;
    let of_trace = pair.trace_verdict.unwrap_or(pair.verdict);
    if of_trace.figure != Figure::Span {
        document.line("Span: unknown; that takes whole traces on both sides");
    } else if let Some(span) = pair.trace_verdict.and_then(|verdict| verdict.change) {
        document.line(format!("Span: {}, {} cycles", percent(&span), arrow(&span, number)));
    }
    if pair.verdict.figure != Figure::CostPerWave {
        document.line(format!("Cost per wave: {}, {} cycles", percent(cost), arrow(cost, number)));
    }
    document.line(format!("Traced: {} before, {} after", traced(before), traced(after)));
    let counts = pair.instructions;
    let [matched, moved, added, removed] = [counts.matched, counts.moved, counts.added, counts.removed].map(grouped);
    document.line(format!("Instructions: {matched} matched, {moved} moved, {added} added, {removed} removed"));
    let resources =
        [("Vector registers", [before.vgprs, after.vgprs]), ("LDS bytes", [before.lds_bytes, after.lds_bytes])];
    for (name, values) in resources {
        if let [Some(before), Some(after)] = values
            && before != after
        {
            document.line(format!("{name}: {} -> {}", grouped(before), grouped(after)));
        }
    }
}

fn lay_out_path(document: &mut Document, path: &PathChange) {
    let mut table = Table::new(["Critical path", ">Before", ">After", ">Change", ">Share"]);
    for kind in &path.kinds {
        let share = arrow(&kind.share, |share| format!("{:.0}%", 100.0 * share));
        table.row(path_cells(kind.kind.to_string(), &kind.cycles, share));
    }
    table.row(path_cells("all".to_owned(), &path.cycles, String::new()));
    document.paragraph().table(table);
    if !path.same_waves {
        document.line("The traced compute unit ran another number of waves than before, so go by the shares.");
    }
}

fn path_cells(name: String, cycles: &Change, share: String) -> [String; 5] {
    [name, number(cycles.before), number(cycles.after), signed(cycles.change, number), share]
}

fn class_cells(name: String, cost: &Change, executions: [f64; 2]) -> [String; 5] {
    let executions = once_or_both(executions.map(number));
    [name, number(cost.before), number(cost.after), signed(cost.change, number), executions]
}

fn classes(pair: &KernelDiff, cost: &Change) -> Table {
    let mut table = Table::new(["Cycles per wave", ">Before", ">After", ">Change", ">Executed"]);
    let mut all = [0.0; 2];
    for class in &pair.classes {
        let Change { before, after, .. } = class.executions_per_wave;
        table.row(class_cells(class.class.to_string(), &class.cost_per_wave, [before, after]));
        all = [all[0] + before, all[1] + after];
    }
    table.row(class_cells("all".to_owned(), cost, all));
    table
}

fn status(row: &Row) -> String {
    let word = match row.status {
        Status::Matched if row.operands_changed => "edited",
        Status::Matched => "",
        Status::Moved => "moved",
        Status::Added => "added",
        Status::Removed => "removed",
    };
    word.to_owned()
}

fn cost(side: &Option<Instruction>) -> String {
    side.as_ref().map_or(String::new(), |side| number(side.cost_per_wave))
}

/// Its address and text.
fn place(side: Option<&Instruction>, width: usize) -> [String; 2] {
    side.map(|side| [format!("{:#x}", side.pc.address), quote(&clip(&side.text, width))]).unwrap_or_default()
}

/// Its source line, or where only the earlier build has lines, that one's.
fn source(row: &Row) -> String {
    let known = [&row.after, &row.before].into_iter().flatten().find(|side| !side.source.is_empty());
    known.map_or(String::new(), |side| quote(&short_source(&side.source)))
}

fn extremes(diff: &TraceDiff, pair: usize, total: &Change, most: usize) -> Table {
    let mut table = Table::new([">Change", ">Before", ">After", "Status", ">Address", "Instruction", "Source"]);
    let extremes = diff.extremes(pair, most).concat();
    for row in &extremes {
        let [address, mut text] = place(row.latest(), 52);
        // For a wait, the count is the whole of the edit.
        if let Some(before) = row.before.as_ref().filter(|_| row.operands_changed && row.class.class == Class::Wait) {
            text += &format!(", was {}", quote(&clip(before.text.split_once(' ').unwrap_or_default().1, 24)));
        }
        table.row([
            signed(row.change, number),
            cost(&row.before),
            cost(&row.after),
            status(row),
            address,
            text,
            source(row),
        ]);
    }
    let others = diff.rows_of(pair).iter().filter(|row| row.change != 0.0).count() - extremes.len();
    if others > 0 {
        let rest = total.change - extremes.iter().map(|row| row.change).sum::<f64>();
        table.row([&signed(rest, number), "", "", "", "", &counted(others, "other instruction")]);
    }
    table
}

fn listing(rows: &[Row]) -> Table {
    let mut table =
        Table::new([">Address", "Before", ">Cycles", "Status", ">Address", "After", ">Cycles", ">Change", "Source"]);
    for row in rows {
        let [from, before] = place(row.before.as_ref(), 64);
        let [to, after] = place(row.after.as_ref(), 64);
        let change = if row.change == 0.0 { String::new() } else { signed(row.change, number) };
        table.row([from, before, cost(&row.before), status(row), to, after, cost(&row.after), change, source(row)]);
    }
    table
}
