//! How a comparison of tables reads.

use std::io;

use wavelens::diff::{Change, CounterChange, KernelTimes, TableDiff};

use super::Args;
use super::page::Page;
use super::words::{self, arrow, direction, number, once_or_both, percent, signed};
use crate::ui::text::{clip, counted};
use crate::ui::timings::duration;

fn time(ns: f64) -> String {
    duration(Some(ns))
}

fn name(page: &Page, pair: &KernelTimes) -> String {
    words::kernels(page, [&pair.before, &pair.after], 48)
}

pub fn write(page: &mut Page, diff: &TableDiff, args: &Args) -> io::Result<()> {
    let of_pairs = diff.pairs.iter().flat_map(|pair| pair.notes.iter().map(|note| (Some(&*pair.after), note)));
    let notes = diff.notes.iter().map(|note| (None, note)).chain(of_pairs);
    page.lines(words::note_lines(page, notes.clone(), true))?;
    page.lines(verdict(page, diff).into_iter().chain(words::note_lines(page, notes, false)))?;
    write_times(page, diff, args.top_or(12))?;
    write_counters(page, diff, args.top_or(12))?;
    words::write_left_over(page, [&diff.only_before, &diff.only_after])
}

fn verdict(page: &Page, diff: &TableDiff) -> Vec<String> {
    let headline = |what: &str, change: &Change| {
        let verdict = page.strong(&format!("{}: {what} {}", direction(change), percent(change)));
        format!("{verdict}, {}", arrow(change, time))
    };
    let mut lines = match (&diff.pairs[..], &diff.paired_time_ns) {
        ([KernelTimes { time_per_call_ns: Some(change), noise, .. }], _) => {
            vec![headline("time per call", change), words::noise_line(*noise, time)]
        }
        (pairs, Some(change)) => {
            let what = format!("time of {}", counted(pairs.len(), "paired kernel"));
            vec![headline(&what, change) + " for a run with the calls made before"]
        }
        (_, None) => vec!["Time: unknown; no kernel has times on both sides".to_owned()],
    };
    let differs = |total: &Change| diff.paired_time_ns.is_none_or(|paired| arrow(&paired, time) != arrow(total, time));
    let total = diff.total_time_ns.filter(differs);
    lines.extend(total.map(|total| format!("All kernels, as called: {}, {}", percent(&total), arrow(&total, time))));
    lines.push(format!("Runs: {} before, {} after", diff.runs[0], diff.runs[1]));
    lines
}

fn write_times(page: &mut Page, diff: &TableDiff, top: usize) -> io::Result<()> {
    let row = |pair: &KernelTimes| {
        let mut cells = pair.time_per_call_ns.zip(pair.effect_ns).map_or(vec![String::new(); 5], |(call, effect)| {
            let noise = words::noise_word(pair.noise);
            vec![percent(&call), time(call.before), time(call.after), signed(effect, time), noise]
        });
        cells.extend([once_or_both([pair.calls.before, pair.calls.after].map(number)), name(page, pair)]);
        cells
    };
    let rows: Vec<_> = diff.pairs.iter().take(top).map(row).collect();
    page.table(&[">Per call", ">Before", ">After", ">Per run", "Noise", ">Calls", "Kernel"], rows)?;
    page.lines(words::rest_line(diff.pairs.len().saturating_sub(top), "kernel"))
}

fn write_counters(page: &mut Page, diff: &TableDiff, top: usize) -> io::Result<()> {
    let is_changed = |counter: &&CounterChange| counter.mean.change != 0.0;
    let all = || diff.pairs.iter().flat_map(|pair| &pair.counters);
    let changed = all().filter(is_changed).count();
    // The first kernel's many counters must not crowd out the next kernels.
    let with_changes = diff.pairs.iter().filter(|pair| pair.counters.iter().any(|counter| is_changed(&counter)));
    let each = top.div_ceil(with_changes.clone().count().clamp(1, 3));
    let shown =
        with_changes.flat_map(|pair| pair.counters.iter().filter(is_changed).take(each).map(move |c| (pair, c)));
    let row = |(pair, CounterChange { name: counter, mean }): (&KernelTimes, &CounterChange)| {
        let kernel = if diff.pairs.len() > 1 { words::kernel(page, &pair.after, 48) } else { String::new() };
        vec![percent(mean), number(mean.before), number(mean.after), page.quote(&clip(counter, 40)), kernel]
    };
    let rows: Vec<_> = shown.take(top).map(row).collect();
    let rest = words::rest_line(changed - rows.len(), "changed counter");
    page.table(&[">Per call", ">Before", ">After", "Counter", "Kernel"], rows)?;
    let unpaired = diff.pairs.iter().map(|pair| pair.unpaired_counters.len()).sum();
    let tally = |(count, what): (usize, &str)| (count > 0).then(|| format!("{what}: {}.", counted(count, "counter")));
    let others = [(all().count() - changed, "Unchanged"), (unpaired, "On one side only")];
    page.lines(rest.into_iter().chain(others.into_iter().filter_map(tally)))
}
