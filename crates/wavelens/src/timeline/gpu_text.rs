//! One GPU of a timeline as text.

use wavelens_core::words::{counted, duration, grouped, percent};
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Table, quote};

use super::text::time;
use super::{Cause, Gap, Gaps, GpuBreakdown, IdleTimes, LaunchTimes, ShortKernel, Slice, Split};
use crate::text::rest_line;
use crate::text::timings::NAME_WIDTH;

/// The most characters of a name in a table that has two.
const SHORT_WIDTH: usize = 32;

pub(super) fn lay_out(document: &mut Document, opening: &str, gpu: &GpuBreakdown, top: usize) {
    let split = &gpu.split;
    let mut headline = format!(
        "{opening}{}, {}: {} in a span of {}",
        quote(&gpu.run),
        gpu.gpu,
        counted(split.operations, "operation"),
        time(split.span_ns)
    );
    if split.stretches > 1 {
        headline += &format!(", which is {} instances of the range", grouped(split.stretches));
    }
    if let Some(life_ns) = gpu.process_life_ns {
        headline += &format!("; the process lived for {}", time(life_ns));
    }
    document.paragraph().line(headline).table(split_table(split));
    if split.idle_ns > 0 {
        let strip: String = split.slices.iter().map(bar).collect();
        document.line(format!("  Busy from {} |{strip}| to {}", time(split.start_ns), time(split.end_ns)));
    }
    lay_out_gaps(document, &gpu.gaps, top);
    lay_out_launches(document, &gpu.launches, top);
    // Launches that take less than a hundredth of the span are not worth saving.
    if gpu.short_kernels.iter().map(|kernel| kernel.launch_ns).sum::<u64>() > split.span_ns / 100 {
        lay_out_short_kernels(document, &gpu.short_kernels, top);
    }
}

fn split_table(split: &Split) -> Table {
    let mut table = Table::new([">Share", ">Time", "Part", ""]);
    let parts = [
        ("Compute", [split.compute_ns, split.compute_ns]),
        ("Exposed collectives", [split.exposed_collective_ns, split.collective_ns]),
        ("Exposed copies", [split.exposed_copy_ns, split.copy_ns]),
        ("Idle", [split.idle_ns, split.idle_ns]),
    ];
    for (name, [part_ns, all_ns]) in parts {
        let hidden =
            if all_ns > part_ns { format!("{} more is hidden", time(all_ns - part_ns)) } else { String::new() };
        table.row([percent(part_ns as f64, split.span_ns as f64), time(part_ns), name.to_owned(), hidden]);
    }
    table
}

/// A space if nothing ran, and else a bar as high as the busy share.
fn bar(slice: &Slice) -> char {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let busy_ns = slice.compute_ns + slice.exposed_collective_ns + slice.exposed_copy_ns;
    BARS[(8.0 * busy_ns as f64 / (slice.end_ns - slice.start_ns) as f64).ceil().min(8.0) as usize]
}

fn cause_text(cause: Cause) -> &'static str {
    match cause {
        Cause::Host => "host",
        Cause::KernelToKernel => "kernel to kernel",
        Cause::Other => "queued",
        Cause::Unselected => "unselected work",
        _ => "unknown",
    }
}

fn operation(name: &str) -> String {
    quote(&kernel_label(Some(name), SHORT_WIDTH))
}

/// `None` if no gap has a known cause.
fn idle_by_cause(idle: IdleTimes) -> Option<String> {
    let causes = [
        (idle.host_ns - idle.host_queued_ns, Cause::Host),
        (idle.kernel_to_kernel_ns, Cause::KernelToKernel),
        (idle.other_ns + idle.host_queued_ns, Cause::Other),
        (idle.unselected_ns, Cause::Unselected),
        (idle.unknown_ns, Cause::Unknown),
    ];
    let found: Vec<_> = causes.into_iter().filter(|(ns, _)| *ns > 0).collect();
    let words: Vec<String> =
        found.iter().map(|(ns, cause)| format!("{} ({})", time(*ns), cause_text(*cause))).collect();
    found.iter().any(|(_, cause)| *cause != Cause::Unknown).then(|| words.join(", "))
}

fn lay_out_gaps(document: &mut Document, gaps: &Gaps, top: usize) {
    if gaps.count == 0 {
        return;
    }
    let by_cause = idle_by_cause(gaps.idle);
    let has_causes = by_cause.is_some();
    let by_cause = by_cause.map_or(String::new(), |words| format!(": {words}"));
    let count = counted(gaps.count, "gap");
    document.paragraph().line(format!("{count}, {} under 5 us{by_cause}", grouped(gaps.short_count)));

    let mut table = Table::new([">Longest", ">At", "Cause", "The host was in", "Before it", "After it"]);
    let long_count = usize::try_from(gaps.count - gaps.short_count).unwrap_or(usize::MAX);
    for gap in gaps.longest.iter().take(top.min(long_count)) {
        table.row([
            time(gap.duration_ns),
            time(gap.start_ns),
            if has_causes { gap_cause(gap) } else { String::new() },
            host_text(gap),
            if has_causes { String::new() } else { operation(&gap.before) },
            operation(&gap.after),
        ]);
    }
    document.table(table);
    if !has_causes && gaps.groups.iter().take(top).any(|group| group.count > 1) {
        let mut table = Table::new([">Total", ">Gaps", "Before them", "After them"]);
        for group in gaps.groups.iter().take(top) {
            table.row([time(group.total_ns), grouped(group.count), operation(&group.before), operation(&group.after)]);
        }
        document.paragraph().line("Gaps by the operations on either side:").table(table);
    }
}

fn gap_cause(gap: &Gap) -> String {
    if let Some(queued_ns) = gap.queued_ns {
        return format!("host, then queued for {}", time(queued_ns));
    }
    match gap.host.as_ref().and_then(|host| host.drained_by.as_ref()) {
        Some(call) => format!("host, after {}", quote(&clip(call, SHORT_WIDTH))),
        None => cause_text(gap.cause).to_owned(),
    }
}

/// The call, and the innermost of the operator and the range around it.
fn host_text(gap: &Gap) -> String {
    let Some(host) = gap.host.as_ref().filter(|_| gap.cause != Cause::KernelToKernel) else { return String::new() };
    let call = host.call.as_ref().map(|call| quote(&clip(call, SHORT_WIDTH)));
    let around = host.operator.as_ref().or(host.range.as_ref()).map(|name| quote(&clip(name, SHORT_WIDTH)));
    match (call, around) {
        (Some(call), Some(around)) => format!("{call}, in {around}"),
        (None, Some(around)) if host.operator.is_none() && host.calls_traced => format!("its own code, in {around}"),
        (Some(only), None) | (None, Some(only)) => only,
        (None, None) => "its own code".to_owned(),
    }
}

fn lay_out_launches(document: &mut Document, launches: &[LaunchTimes], top: usize) {
    if launches.is_empty() {
        return;
    }
    let mut table = Table::new([">Calls", ">Kernels", ">Call", ">Over 50 us", ">Queued", ">Over 100 us", "Function"]);
    for launch in launches.iter().take(top) {
        table.row([
            grouped(launch.calls),
            grouped(launch.kernels),
            duration(launch.median_call_ns),
            grouped(launch.slow_calls),
            duration(launch.median_queue_ns),
            grouped(launch.long_queues),
            quote(&clip(&launch.function, NAME_WIDTH)),
        ]);
    }
    document.paragraph().line("Launches, with median times. A long queue is healthy: the host is ahead of the GPU.");
    document.table(table).lines(rest_line(launches.len().saturating_sub(top), "--top N"));
}

fn lay_out_short_kernels(document: &mut Document, kernels: &[ShortKernel], top: usize) {
    let mut table = Table::new([">Calls", ">Ran for", ">Launching", "Kernel"]);
    for kernel in kernels.iter().take(top) {
        let name = quote(&kernel_label(Some(&kernel.kernel), NAME_WIDTH));
        table.row([grouped(kernel.calls), time(kernel.kernel_ns), time(kernel.launch_ns), name]);
    }
    document.paragraph().line("Kernels that took less time than their own launch, which fusing or a graph would save:");
    document.table(table).lines(rest_line(kernels.len().saturating_sub(top), "--top N"));
}
