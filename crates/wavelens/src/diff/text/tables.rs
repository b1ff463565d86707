//! How a comparison of tables reads.

use wavelens_core::words::{counted, duration};
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, quote};

use super::words::{self, arrow, number, once_or_both, percent, signed};
use crate::Severity;
use crate::diff::{Change, CounterChange, KernelTimes, TableDiff};
use crate::text::View;

pub fn lay_out(document: &mut Document, diff: &TableDiff, view: &View) {
    let of_pairs = diff.pairs.iter().flat_map(|pair| pair.notes.iter().map(|note| (Some(&*pair.after), note)));
    let notes = words::on_the_whole(&diff.notes).chain(of_pairs);
    document.paragraph().lines(words::note_lines(notes.clone(), Severity::Warning));
    document.paragraph().lines(verdict(diff)).lines(words::note_lines(notes, Severity::Note));
    lay_out_times(document, diff, view.top_or(12));
    lay_out_counters(document, diff, view.top_or(12));
    words::lay_out_left_over(document, [&diff.only_before, &diff.only_after]);
}

fn headline(figure: &str, change: &Change) -> String {
    format!("{}, {}", words::headline(figure, change), arrow(change, duration))
}

fn verdict(diff: &TableDiff) -> Vec<String> {
    let mut lines = match (&diff.pairs[..], &diff.paired_time_ns) {
        ([KernelTimes { time_per_call_ns: Some(change), noise, .. }], _) => {
            vec![headline("time per call", change), words::noise_line(*noise, duration)]
        }
        (pairs, Some(change)) => {
            let figure = format!("time of {}", counted(pairs.len(), "paired kernel"));
            vec![headline(&figure, change) + " for a run with the calls made before"]
        }
        (_, None) => vec!["Time: unknown; no kernel has times on both sides".to_owned()],
    };
    if let Some(total) = &diff.total_time_ns
        && diff.paired_time_ns.is_none_or(|paired| arrow(&paired, duration) != arrow(total, duration))
    {
        lines.push(format!("All kernels, as called: {}, {}", percent(total), arrow(total, duration)));
    }
    lines.push(format!("Runs: {} before, {} after", diff.runs[0], diff.runs[1]));
    lines
}

fn lay_out_times(document: &mut Document, diff: &TableDiff, top: usize) {
    let mut table = Table::new([">Per call", ">Before", ">After", ">Per run", "Noise", ">Calls", "Kernel"]);
    for pair in diff.pairs.iter().take(top) {
        let times = pair.time_per_call_ns.zip(pair.effect_ns).map(|(call, effect)| {
            let noise = words::noise_word(pair.noise);
            [percent(&call), duration(call.before), duration(call.after), signed(effect, duration), noise]
        });
        let calls = once_or_both([pair.calls.before, pair.calls.after].map(number));
        table
            .row(times.unwrap_or_default().into_iter().chain([calls, words::kernels([&pair.before, &pair.after], 48)]));
    }
    document.paragraph().table(table);
    document.paragraph().lines(words::not_shown(diff.pairs.len().saturating_sub(top), "kernel"));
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
