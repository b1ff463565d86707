//! How a comparison of thread traces reads.

use std::io;

use wavelens::diff::{Build, Figure, Instruction, KernelDiff, Row, Status, TraceDiff};
use wavelens_isa::Class;

use super::Args;
use super::page::Page;
use super::words::{self, arrow, direction, number, once_or_both, percent, signed};
use crate::ui::text::{clip, counted, grouped, short_source};

/// How many pairs get more than a line, and how many instructions are listed each way.
const DETAILED: usize = 2;
const EXTREMES: usize = 5;

pub fn write(page: &mut Page, diff: &TraceDiff, args: &Args) -> io::Result<()> {
    let several = diff.pairs.len() > 1;
    let of_pairs = diff
        .pairs
        .iter()
        .flat_map(|pair| pair.notes.iter().map(move |note| (several.then_some(&*pair.after.kernel), note)));
    page.lines(words::note_lines(page, diff.notes.iter().map(|note| (None, note)).chain(of_pairs), true))?;
    if several {
        write_overview(page, diff, args.top_or(15))?;
    }
    let detailed = if args.full { usize::MAX } else { DETAILED };
    for (at, pair) in diff.pairs.iter().enumerate().take(detailed) {
        page.heading(&words::kernels(page, [&pair.before.kernel, &pair.after.kernel], 100))?;
        write_verdict(page, pair)?;
        write_classes(page, pair)?;
        write_extremes(page, diff, at, args.top.unwrap_or(EXTREMES))?;
        if args.full {
            write_listing(page, diff.rows_of(at))?;
        }
    }
    page.lines(words::note_lines(page, diff.notes.iter().map(|note| (None, note)), false))?;
    page.lines((diff.pairs.len() > detailed).then(|| "For another kernel, give --kernel TEXT.".to_owned()))?;
    words::write_left_over(page, [&diff.only_before, &diff.only_after])
}

fn figure_name(pair: &KernelDiff) -> &'static str {
    match pair.verdict.figure {
        Figure::Span => "span",
        Figure::CostPerWave => "cost per wave",
    }
}

fn write_overview(page: &mut Page, diff: &TraceDiff, top: usize) -> io::Result<()> {
    let row = |pair: &KernelDiff| {
        let cycles = &pair.verdict.cycles;
        vec![
            percent(cycles),
            figure_name(pair).to_owned(),
            number(cycles.before),
            number(cycles.after),
            words::noise_word(pair.verdict.noise),
            words::kernels(page, [&pair.before.kernel, &pair.after.kernel], 48),
        ]
    };
    let rows: Vec<_> = diff.pairs.iter().take(top).map(row).collect();
    page.table(&[">Change", "Cycles of", ">Before", ">After", "Noise", "Kernel"], rows)?;
    page.lines(words::rest_line(diff.pairs.len().saturating_sub(top), "kernel"))
}

fn write_verdict(page: &mut Page, pair: &KernelDiff) -> io::Result<()> {
    let (cycles, cost) = (&pair.verdict.cycles, &pair.cost_per_wave);
    let headline = page.strong(&format!("{}: {} {}", direction(cycles), figure_name(pair), percent(cycles)));
    let mut lines = vec![format!("{headline}, {} cycles", arrow(cycles, number))];
    lines.push(match pair.verdict.figure {
        Figure::Span => format!("Cost per wave: {}, {} cycles", percent(cost), arrow(cost, number)),
        Figure::CostPerWave => "Span: unknown; that takes whole traces on both sides".to_owned(),
    });
    lines.push(words::noise_line(pair.verdict.noise, |spread| number(spread) + " cycles"));
    let builds = [&pair.before, &pair.after];
    let traced =
        |build: &Build| format!("{} in {}", counted(build.waves, "wave"), counted(build.dispatches.len(), "dispatch"));
    lines.push(format!("Traced: {} before, {} after", traced(builds[0]), traced(builds[1])));
    let counts = pair.instructions;
    let [matched, moved, added, removed] = [counts.matched, counts.moved, counts.added, counts.removed].map(grouped);
    lines.push(format!("Instructions: {matched} matched, {moved} moved, {added} added, {removed} removed"));
    for (name, values) in [("Vector registers", builds.map(|b| b.vgprs)), ("LDS bytes", builds.map(|b| b.lds_bytes))] {
        let changed = values[0].zip(values[1]).filter(|(before, after)| before != after);
        lines.extend(changed.map(|(before, after)| format!("{name}: {} -> {}", grouped(before), grouped(after))));
    }
    lines.extend(words::note_lines(page, pair.notes.iter().map(|note| (None, note)), false));
    page.lines(lines)
}

fn write_classes(page: &mut Page, pair: &KernelDiff) -> io::Result<()> {
    let executions = pair.classes.iter().map(|class| class.executions_per_wave);
    let all = executions.fold([0.0; 2], |[before, after], class| [before + class.before, after + class.after]);
    let classes = pair.classes.iter().map(|class| {
        let executions = class.executions_per_wave;
        (class.class.to_string(), class.cost_per_wave, [executions.before, executions.after])
    });
    let rows = classes.chain([("all".to_owned(), pair.cost_per_wave, all)]).map(|(name, cost, executions)| {
        let executions = once_or_both(executions.map(number));
        vec![name, number(cost.before), number(cost.after), signed(cost.change, number), executions]
    });
    page.table(&["Cycles per wave", ">Before", ">After", ">Change", ">Executed"], rows)
}

fn status(row: &Row) -> String {
    match row.status {
        Status::Matched if row.operands_changed => "edited",
        Status::Matched => "",
        Status::Moved => "moved",
        Status::Added => "added",
        Status::Removed => "removed",
    }
    .to_owned()
}

fn cost(side: &Option<Instruction>) -> String {
    side.as_ref().map_or(String::new(), |side| number(side.cost_per_wave))
}

/// Its address and text.
fn place(page: &Page, side: Option<&Instruction>, width: usize) -> [String; 2] {
    side.map(|side| [format!("{:#x}", side.pc.address), page.quote(&clip(&side.text, width))]).unwrap_or_default()
}

/// Its source line, or where only the earlier build has lines, that one's.
fn source(page: &Page, row: &Row) -> String {
    let known = [&row.after, &row.before].into_iter().flatten().find(|side| !side.source.is_empty());
    known.map_or(String::new(), |side| page.quote(&short_source(&side.source)))
}

fn write_extremes(page: &mut Page, diff: &TraceDiff, pair: usize, most: usize) -> io::Result<()> {
    let extremes = diff.extremes(pair, most).concat();
    let cells = |row: &&Row| {
        let [address, mut text] = place(page, row.latest(), 52);
        // For a wait, the count is the whole of the edit.
        if let Some(before) = row.before.as_ref().filter(|_| row.operands_changed && row.class.class == Class::Wait) {
            text += &format!(", was {}", page.quote(&clip(before.text.split_once(' ').unwrap_or_default().1, 24)));
        }
        let change = signed(row.change, number);
        vec![change, cost(&row.before), cost(&row.after), status(row), address, text, source(page, row)]
    };
    let mut rows: Vec<_> = extremes.iter().map(cells).collect();
    let others = diff.rows_of(pair).iter().filter(|row| row.change != 0.0).count() - extremes.len();
    if others > 0 {
        let rest = diff.pairs[pair].cost_per_wave.change - extremes.iter().map(|row| row.change).sum::<f64>();
        let mut row = vec![String::new(); 7];
        (row[0], row[5]) = (signed(rest, number), counted(others, "other instruction"));
        rows.push(row);
    }
    page.table(&[">Change", ">Before", ">After", "Status", ">Address", "Instruction", "Source"], rows)
}

fn write_listing(page: &mut Page, rows: &[Row]) -> io::Result<()> {
    let cells = |row: &Row| {
        let [[from, before], [to, after]] = [&row.before, &row.after].map(|side| place(page, side.as_ref(), 64));
        let change = if row.change == 0.0 { String::new() } else { signed(row.change, number) };
        vec![from, before, cost(&row.before), status(row), to, after, cost(&row.after), change, source(page, row)]
    };
    let rows: Vec<_> = rows.iter().map(cells).collect();
    page.table(&[">Address", "Before", ">Cycles", "Status", ">Address", "After", ">Cycles", ">Change", "Source"], rows)
}
