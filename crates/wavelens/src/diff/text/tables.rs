//! How a comparison of tables reads.

use wavelens_core::words::{counted, duration};
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, quote};

use super::verdict;
use super::words::{self, arrow, number, percent, signed};
use crate::Severity;
use crate::diff::{CounterChange, KernelTimes, PairVerdict, TableDiff};
use crate::text::View;

pub fn lay_out(document: &mut Document, diff: &TableDiff, pairs: &[PairVerdict<'_>], view: &View) {
    let Some(first) = pairs.first() else { return };
    let of_pairs = pairs.iter().flat_map(|pair| pair.notes.iter().map(|note| (Some(pair.kernels[1]), note)));
    let notes = words::on_the_whole(&diff.notes).chain(of_pairs);
    document.paragraph().lines(words::note_lines(notes.clone(), Severity::Warning));

    document.paragraph().lines(verdict::lines(first.verdict));
    if pairs.len() > 1 {
        document.line(format!("Kernel: {}", words::kernels(first.kernels, 64)));
    }
    if pairs.iter().filter(|pair| !pair.is_background).count() > 1 {
        document.line(verdict::tally(pairs));
    }
    if let Some(total) = &diff.total_time_ns {
        document.line(format!("All kernels, as called: {}, {}", percent(total), arrow(total, duration)));
    }
    document.line(format!("Runs: {} before, {} after", diff.runs[0], diff.runs[1]));
    document.lines(words::note_lines(notes, Severity::Note));

    verdict::lay_out_overview(document, pairs, view.top_or(12));
    lay_out_additions(document, diff, view.top_or(12));
    lay_out_counters(document, diff, view.top_or(12));
}

/// What a run after has more than a run before, if the calls differ.
fn lay_out_additions(document: &mut Document, diff: &TableDiff, top: usize) {
    if diff.added.iter().all(|added| added.calls == 0.0) {
        return;
    }
    let mut table = Table::new([">Added calls", ">Added time", ">Per added call", "Kernel"]);
    for added in diff.added.iter().take(top) {
        let each = added.time_ns.map(|time| time / added.calls).filter(|each| each.is_finite() && *each > 0.0);
        table.row([
            signed(added.calls, number),
            added.time_ns.map_or(String::new(), |time| signed(time, duration)),
            each.map_or(String::new(), duration),
            words::kernel(&added.kernel, 48),
        ]);
    }
    document.paragraph().table(table);
    document.paragraph().lines(words::not_shown(diff.added.len().saturating_sub(top), "kernel"));
}

fn changed_counters(pair: &KernelTimes) -> impl Iterator<Item = &CounterChange> {
    pair.counters.iter().filter(|counter| counter.mean.change != 0.0)
}

fn lay_out_counters(document: &mut Document, diff: &TableDiff, top: usize) {
    // The first kernel's many counters must not crowd out the next kernels.
    let with_changes = diff.pairs.iter().filter(|pair| changed_counters(pair).next().is_some()).count();
    let each = top.div_ceil(with_changes.clamp(1, 3));
    let mut table = Table::new([">Per call", ">Before", ">After", "Counter", "Kernel"]);
    let mut shown = 0;
    for pair in &diff.pairs {
        for CounterChange { name, mean } in changed_counters(pair).take(each.min(top - shown)) {
            let kernel = if diff.pairs.len() > 1 { words::kernel(&pair.after, 48) } else { String::new() };
            table.row([percent(mean), number(mean.before), number(mean.after), quote(&clip(name, 40)), kernel]);
            shown += 1;
        }
    }
    document.paragraph().table(table);

    let changed = diff.pairs.iter().flat_map(changed_counters).count();
    let paired: usize = diff.pairs.iter().map(|pair| pair.counters.len()).sum();
    let unpaired = diff.pairs.iter().map(|pair| pair.unpaired_counters.len()).sum();
    document.paragraph().lines(words::not_shown(changed - shown, "changed counter"));
    for (count, what) in [(paired - changed, "Unchanged"), (unpaired, "On one side only")] {
        if count > 0 {
            document.line(format!("{what}: {}.", counted(count, "counter")));
        }
    }
}
