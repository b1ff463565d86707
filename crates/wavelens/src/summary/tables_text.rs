//! The part of a summary's text that covers tables.

use wavelens_core::words::{counted, duration, grouped, percent};
use wavelens_isa::SourceLocation;
use wavelens_render::text::{clip, kernel_label};
use wavelens_render::{Document, Table, quote};

use crate::tables::{GpuUse, Overview, Ranked, SampleRanking};
use crate::text::rest_line;
use crate::text::timings::{self, DETAILED, NAME_WIDTH};

/// Whether the tables say more than which GPUs there are.
pub(super) fn has_records(runs: &[Overview]) -> bool {
    runs.iter().any(|run| run.times.dispatches > 0 || !contents(run).is_empty())
}

pub(super) fn lay_out(document: &mut Document, runs: &[Overview]) {
    if runs.len() > DETAILED {
        return lay_out_many(document, runs);
    }
    for run in runs {
        lay_out_run(document, "", run);
    }
}

/// The parts of a run other than its kernels, in a few words each.
fn contents(run: &Overview) -> Vec<String> {
    let copies: u64 = run.copies.iter().map(|copies| copies.calls).fold(0, u64::saturating_add);
    let counts = [
        (run.counters.len() as u64, "counter"),
        (copies, "copy operation"),
        (run.memory_operations, "memory operation"),
        (run.api_call_count, "API call"),
        (run.driver_event_count, "driver event"),
        (run.marker_count, "marker"),
        (run.operator_count, "operator"),
        (run.pc_samples.as_ref().map_or(0, |samples| samples.samples), "PC sample"),
    ];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
}

/// A line for each run, then the details of the one with the most kernel time and of the one with the most samples.
fn lay_out_many(document: &mut Document, runs: &[Overview]) {
    let count = counted(runs.len(), "run");
    document.paragraph().line(format!("{count}. Give one run's folder or files for its details."));
    let (with_kernels, others): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.times.dispatches > 0);
    document.paragraph().table(timings::runs_table(with_kernels.iter().map(|run| &run.times)));
    let mut table = Table::new(["Run without kernels", "Holds"]);
    for run in others {
        table.row([quote(&run.times.run), contents(run).join(", ")]);
    }
    document.paragraph().table(table);

    let longest = with_kernels.into_iter().max_by_key(|run| (run.times.total_ns, run.times.dispatches));
    if let Some(run) = longest {
        lay_out_run(document, "With the most kernel time: ", run);
    }
    let sampled = runs.iter().filter_map(|run| Some((run.pc_samples.as_ref()?.samples, run)));
    if let Some((_, run)) = sampled.max_by_key(|(samples, _)| *samples).filter(|(_, run)| Some(*run) != longest) {
        lay_out_run(document, "With the most PC samples: ", run);
    }
}

fn lay_out_run(document: &mut Document, opening: &str, run: &Overview) {
    let times = &run.times;
    let files = counted(run.files.len(), "file");
    document.paragraph().line(format!("{opening}Run {}: {}, {files}", quote(&times.run), run.profiler));
    for model in &run.gpu_models {
        let name = format!("{} {}", model.gfx, model.product_name);
        if !name.trim().is_empty() {
            document.line(format!("GPUs: {} x {}", model.count, name.trim()));
        }
    }
    let contents = contents(run);
    if !contents.is_empty() {
        document.line(format!("Holds: {}", contents.join(", ")));
    }
    lay_out_use(document, run);
    if times.dispatches == 0 {
        document.line("Kernels: no dispatches were recorded");
    } else {
        document.paragraph().line(format!("Kernels: {}", timings::headline(times)));
        timings::lay_out(document, "Kernel", &times.kernels, usize::MAX);
        document.lines(rest_line(run.kernel_count - times.kernels.len(), "--top N"));
    }
    document.paragraph().table(timings::gpus_table(&times.gpus));

    let lists = [
        (["Copies:", "Direction"], &run.copies),
        (["API calls, which nest:", "Function"], &run.api_calls),
        (["Driver events:", "Event"], &run.driver_events),
        (["Markers:", "Message"], &run.markers),
    ];
    for ([title, what], list) in lists {
        if !list.is_empty() {
            timings::lay_out(document.paragraph().line(title), what, list, usize::MAX);
        }
    }
    if !run.counters.is_empty() {
        let names = clip(&run.counters.join(", "), 160);
        document.paragraph().line(format!("Counters (`wavelens counters` gives their values): {names}"));
    }
    if !run.zero_counters.is_empty() {
        let names = clip(&run.zero_counters.join(", "), 160);
        document.line(format!("Zero throughout ({}): {names}", run.zero_counters.len()));
    }
    if let Some(samples) = &run.pc_samples {
        lay_out_samples(document, samples);
    }
}

fn busy_text(gpu: &GpuUse) -> String {
    let busy = gpu.busy_ns as f64;
    let span = gpu.span_ns as f64;
    format!("{} of a {} span ({})", duration(busy), duration(span), percent(busy, span))
}

fn lay_out_use(document: &mut Document, run: &Overview) {
    const MOST_GPUS: usize = 8;
    let remark = if run.counters.is_empty() {
        "; `wavelens timeline` splits it"
    } else {
        ", with the kernels run one at a time to collect counters"
    };
    match &run.gpu_use[..] {
        [gpu] if gpu.span_ns == 0 => {}
        [gpu] => _ = document.line(format!("Busy: {}{remark}", busy_text(gpu))),
        gpus => {
            document.lines(gpus.iter().take(MOST_GPUS).map(|gpu| format!("Busy, {}: {}", gpu.gpu, busy_text(gpu))));
            document.lines(rest_line(gpus.len().saturating_sub(MOST_GPUS), "`wavelens timeline`"));
        }
    }
}

/// The end of a path is what tells source lines apart.
fn file_and_line(source: &str) -> String {
    clip(SourceLocation::innermost(source).without_folders(), NAME_WIDTH)
}

fn share(samples: u64, ranking: &SampleRanking) -> String {
    percent(samples as f64, ranking.samples as f64)
}

pub(super) fn lay_out_samples(document: &mut Document, ranking: &SampleRanking) {
    let issued = ranking.issued.map_or(String::new(), |issued| format!(", of which {} issued", share(issued, ranking)));
    let mut table = Table::new([">Share", ">Samples", "Instruction", "Source"]);
    for entry in &ranking.instructions {
        let text = if entry.instruction.is_empty() { "(not decoded)" } else { &entry.instruction };
        table.row([
            share(entry.samples, ranking),
            grouped(entry.samples),
            quote(&clip(text, NAME_WIDTH)),
            quote(&file_and_line(&entry.source)),
        ]);
    }
    document.paragraph().line(format!("PC samples: {}{issued}", grouped(ranking.samples))).table(table);
    document.paragraph().table(ranked("Source line", &ranking.lines, ranking, file_and_line));
    document.paragraph().table(ranked("Stall reason", &ranking.stall_reasons, ranking, |name| clip(name, NAME_WIDTH)));
    document
        .paragraph()
        .table(ranked("Kernel", &ranking.kernels, ranking, |name| kernel_label(Some(name), NAME_WIDTH)));
}

fn ranked(what: &str, entries: &[Ranked], ranking: &SampleRanking, label: fn(&str) -> String) -> Table {
    let mut table = Table::new([">Share", ">Samples", what]);
    for entry in entries {
        table.row([share(entry.samples, ranking), grouped(entry.samples), quote(&label(&entry.name))]);
    }
    table
}
