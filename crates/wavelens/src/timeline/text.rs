//! A timeline as text: the conclusion, each GPU, the ranges, the ranks and the next step.

use wavelens_core::words::{counted, duration, grouped, percent};
use wavelens_render::text::{clip, kernel_label, see_flags};
use wavelens_render::{Document, Table, quote, strong};

use super::{GpuBreakdown, Limit, NextStep, RangeTimes, Timeline, gpu_text, ranks_text};
use crate::text::timings::NAME_WIDTH;
use crate::text::{View, rest_line};
use crate::{Abridgement, Diagnostic, Outcome};

/// How many rows a table has, unless more are asked for.
const ROWS: usize = 5;
const GPU_ROWS: usize = 16;

pub(super) fn time(ns: u64) -> String {
    duration(ns as f64)
}

impl Outcome for Timeline {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let application = &self.application;
        document.line(strong(&application.conclusion.message));
        if let Some(phase) = &self.phase {
            document.line(format!("This is only what ran {}.", quote(phase)));
        }
        self.lay_out_notes(document, view);
        if application.gpus.len() > 1 {
            lay_out_gpus(document, &application.gpus, view.top_or(GPU_ROWS).max(GPU_ROWS));
        }
        let top = view.top.unwrap_or(ROWS);
        if let Some(ranks) = &application.ranks {
            ranks_text::lay_out(document, ranks, top.max(GPU_ROWS));
        }
        if view.full || application.gpus.len() == 1 {
            for of_run in application.gpus.chunk_by(|one, other| one.run == other.run) {
                self.lay_out_details(document, "", of_run, top);
            }
        } else if let Some((why, gpu)) = self.gpu_of_interest() {
            self.lay_out_details(document, &format!("{why} (--full shows all): "), std::slice::from_ref(gpu), top);
        }
        if let Some(step) = &application.next_step {
            lay_out_next_step(document, step, application.conclusion.limit);
        }
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        self.notes.contains(diagnostic)
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement { dropped: &["gpus.slices", "gpus.gaps.groups"], ..Abridgement::default() }
    }
}

impl Timeline {
    /// Ranks mostly have the same notes, so each kind is told of a few runs only.
    fn lay_out_notes(&self, document: &mut Document, view: &View) {
        let gpus = &self.application.gpus;
        let has_one_run = gpus.iter().all(|gpu| gpu.run == gpus[0].run);
        let mut groups: Vec<Vec<&Diagnostic>> = Vec::new();
        for note in &self.notes {
            match groups.iter_mut().find(|group| group[0].kind == note.kind && group[0].advice == note.advice) {
                Some(group) if !view.full => group.push(note),
                _ => groups.push(vec![note]),
            }
        }
        for group in groups {
            let note = group[0];
            let run =
                if has_one_run || note.file.is_empty() { String::new() } else { format!("{}: ", quote(&note.file)) };
            let advice = note.advice.as_ref().map_or(String::new(), |advice| format!("; {advice}"));
            let more = if group.len() > 1 { format!(" (and {} more like it)", group.len() - 1) } else { String::new() };
            document.line(format!("  Note: {run}{}{advice}{}{more}.", note.message, see_flags(note.options)));
        }
    }

    /// The GPU that the others wait for, or else the one with the longest span.
    fn gpu_of_interest(&self) -> Option<(&'static str, &GpuBreakdown)> {
        let gpus = &self.application.gpus;
        if let Some(ranks) = &self.application.ranks
            && let Some(rank) = ranks.ranks.iter().find(|rank| Some(&rank.name) == ranks.straggler.as_ref())
        {
            return Some(("The straggler", gpus.iter().find(|gpu| gpu.run == rank.run && gpu.gpu == rank.gpu)?));
        }
        Some(("The busiest", gpus.iter().rev().max_by_key(|gpu| gpu.split.busy_ns)?))
    }

    /// `gpus` are of one run.
    fn lay_out_details(&self, document: &mut Document, opening: &str, gpus: &[GpuBreakdown], top: usize) {
        for gpu in gpus {
            gpu_text::lay_out(document, opening, gpu, top);
        }
        let ranges: Vec<&RangeTimes> =
            self.application.ranges.iter().filter(|range| range.run == gpus[0].run).collect();
        lay_out_ranges(document, &ranges, top);
    }
}

fn lay_out_gpus(document: &mut Document, gpus: &[GpuBreakdown], top: usize) {
    let mut table = Table::new(["Run", "GPU", ">Span", ">Compute", ">Collectives", ">Copies", ">Idle", "Limit"]);
    for gpu in gpus.iter().take(top) {
        let split = &gpu.split;
        let parts = [split.compute_ns, split.exposed_collective_ns, split.exposed_copy_ns, split.idle_ns];
        let shares = parts.map(|part| percent(part as f64, split.span_ns as f64));
        let limit = gpu.conclusion.limit.map_or("-", Limit::noun).to_owned();
        table.row([quote(&gpu.run), gpu.gpu.clone(), time(split.span_ns)].into_iter().chain(shares).chain([limit]));
    }
    document.paragraph().line("Each GPU, with the collectives and copies that compute does not hide:").table(table);
    document.lines(rest_line(gpus.len().saturating_sub(top), "--full"));
}

fn lay_out_ranges(document: &mut Document, ranges: &[&RangeTimes], top: usize) {
    if ranges.is_empty() {
        return;
    }
    let mut table =
        Table::new([">Instances", ">Open", ">Operations", ">GPU time", ">Innermost", ">Projected", "Range"]);
    for range in ranges.iter().take(top) {
        table.row([
            grouped(range.instances),
            time(range.host_ns),
            grouped(range.operations),
            time(range.operation_ns),
            time(range.innermost_ns),
            time(range.projected_ns),
            quote(&clip(&range.name, NAME_WIDTH)),
        ]);
    }
    document.paragraph().line("Ranges, with what was launched in them (--range NAME selects one):").table(table);
    document.lines(rest_line(ranges.len().saturating_sub(top), "--top N"));
}

fn lay_out_next_step(document: &mut Document, step: &NextStep, limit: Option<Limit>) {
    let opening = if limit == Some(Limit::Kernels) { "Next" } else { "To look inside the kernels all the same" };
    let kernel = quote(&kernel_label(Some(&step.kernel), NAME_WIDTH));
    let which = if step.call == 1 { "the first call" } else { "a warm call" };
    document.paragraph().line(format!(
        "{opening}, trace {which} of the top kernel, {kernel} ({} in {}):",
        counted(step.calls, "call"),
        time(step.total_ns)
    ));
    document.line(format!("  {}", quote(&step.command)));
    if !step.counts_from_start {
        document.line(
            "  rocprofv3 counts calls from the program's start: add those before this trace to skip its warm-up.",
        );
    }
}
