//! The text of a summary, and of its traced dispatches in particular.

use std::collections::BTreeSet;

use wavelens_core::Order;
use wavelens_core::words::{counted, grouped, percent};
use wavelens_render::text::{clip, clip_start, kernel_label, or_dash, short_source};
use wavelens_render::{Document, Table, quote};

use super::{Cycles, DispatchSummary, SampledListing, Summary, tables_text};
use crate::text::{View, rest_line, short_file_name, trust};
use crate::{Abridgement, Diagnostic, Outcome};

const MOST_LISTED: usize = 15;
const MOST_DETAILED: usize = 2;

impl Outcome for Summary {
    fn lay_out(&self, document: &mut Document, _: &View) {
        let mut costliest: Vec<&DispatchSummary> = self.dispatches.iter().collect();
        costliest.greatest_first(|dispatch| dispatch.totals.cost);
        if let [only] = costliest[..] {
            lay_out_heading(document, only);
            self.lay_out_trust(document);
            lay_out_instructions(document, only);
        } else if !costliest.is_empty() {
            lay_out_list(document, &costliest);
            self.lay_out_trust(document);
            for dispatch in costliest.iter().take(MOST_DETAILED).filter(|dispatch| dispatch.totals.hits > 0) {
                lay_out_heading(document, dispatch);
                lay_out_instructions(document, dispatch);
            }
            if costliest.len() > MOST_DETAILED {
                document.paragraph().line("For another dispatch, give --dispatch N, --kernel TEXT or its own folder.");
            }
        }
        lay_out_sampled(document, &self.sampled_listings);
        if let Some(tables) = &self.tables
            && (costliest.is_empty() || tables_text::has_records(&tables.runs))
        {
            if let Some(phase) = &tables.phase {
                document.paragraph().line(format!("Only what ran {}:", quote(phase)));
            }
            tables_text::lay_out(document, &tables.runs);
        }
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        !self.dispatches.is_empty() && (diagnostic.dispatch.is_some() || self.findings.contains(diagnostic))
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement {
            dropped: &[
                "dispatches.findings",
                "dispatches.traces",
                "dispatches.code",
                "dispatches.wave_counts",
                "tables.runs.files",
                "tables.runs.gpus",
            ],
            main_lists: &["dispatches"],
            weighed: &[("dispatches", "/totals/cost"), ("tables.runs", "/total_ns")],
            ..Abridgement::default()
        }
    }
}

impl Summary {
    fn lay_out_trust(&self, document: &mut Document) {
        let mut cases = Vec::new();
        for dispatch in &self.dispatches {
            let name = Some(dispatch.name.as_str()).filter(|_| self.dispatches.len() > 1);
            cases.extend(dispatch.trust.iter().map(|diagnostic| (name, diagnostic)));
        }
        cases.extend(self.findings.iter().map(|diagnostic| (None, diagnostic)));
        trust::lay_out(document.paragraph(), cases);
    }
}

fn lay_out_sampled(document: &mut Document, listings: &[SampledListing]) {
    let mut listings: Vec<&SampledListing> = listings.iter().collect();
    listings.greatest_first(|listing| listing.pc_samples.samples);
    for listing in listings.iter().take(MOST_DETAILED) {
        let ranking = &listing.pc_samples;
        let issued = ranking.issued.map_or(String::new(), |issued| format!(", {} of them issued", grouped(issued)));
        let samples = counted(ranking.samples, "PC sample");
        document.paragraph().line(format!("{}: a viewer folder with {samples}{issued}", quote(&listing.file)));
        if let Some((leader, pc)) = ranking.instructions.first().zip(listing.addresses.first()) {
            let text = quote(&clip(&leader.instruction, 48));
            let address = pc.address;
            document
                .line(format!("Most sampled: {text} at {address:#x} ({address}), with {}", grouped(leader.samples)));
        }
        tables_text::lay_out_samples(document, ranking);
    }
    document.lines(rest_line(listings.len().saturating_sub(MOST_DETAILED), "--json"));
}

fn gpu(dispatch: &DispatchSummary) -> Option<String> {
    let name = dispatch.gpu.name()?;
    Some(dispatch.gpu.product.as_ref().map_or(name.to_owned(), |product| format!("{name} ({product})")))
}

fn lay_out_list(document: &mut Document, dispatches: &[&DispatchSummary]) {
    let gpus: BTreeSet<String> = dispatches.iter().filter_map(|dispatch| gpu(dispatch)).collect();
    let on_gpus = if gpus.is_empty() { String::new() } else { format!(" on {}", Vec::from_iter(gpus).join(", ")) };
    let count = counted(dispatches.len(), "dispatch");
    document.line(format!("{count}{on_gpus}, the costliest first. Times are shader cycles."));

    let mut table = Table::new(["Dispatch", ">Waves", ">Instructions", ">Cost", ">Span", "Kernel"]);
    for dispatch in dispatches.iter().take(MOST_LISTED) {
        table.row([
            quote(&clip_start(&dispatch.name, 56)),
            or_dash(dispatch.wave_counts.map(|counts| counts.waves)),
            grouped(dispatch.totals.hits),
            grouped(dispatch.totals.cost),
            or_dash(dispatch.span),
            quote(&kernel_label(dispatch.kernel.as_deref(), 48)),
        ]);
    }
    document.paragraph().table(table).lines(rest_line(dispatches.len().saturating_sub(MOST_LISTED), "--json"));
}

fn lay_out_heading(document: &mut Document, dispatch: &DispatchSummary) {
    let kernel = kernel_label(dispatch.kernel.as_deref(), 100);
    document.paragraph().line(format!("{}: {}", quote(&dispatch.name), quote(&kernel)));

    let mut files = Vec::new();
    if !dispatch.traces.is_empty() {
        files.push(counted(dispatch.traces.len(), "trace"));
    }
    files.extend(dispatch.code.iter().map(|path| quote(&short_file_name(path))));
    let rules = dispatch.rules.map_or(String::new(), |rules| format!(", under rules {rules}"));
    document.line(format!("  From:  {}{rules}", files.join(" and ")));

    if let Some(gpu) = gpu(dispatch) {
        document.line(format!("  GPU:   {gpu}"));
    }
    if let Some(counts) = dispatch.wave_counts {
        let span = dispatch.span.map_or(String::new(), |span| format!(", over a span of {} cycles", grouped(span)));
        document.line(format!(
            "  Waves: {} traced of {} launched{span}",
            grouped(counts.waves),
            or_dash(dispatch.launches)
        ));
    }
    let totals = dispatch.totals;
    let instructions = counted(totals.hits, "instruction");
    document.line(format!("  Cost:  {} cycles in {instructions}{}", grouped(totals.cost), parts_of(totals)));
}

fn parts_of(totals: Cycles) -> String {
    match totals.stall.zip(totals.idle) {
        Some(_) if totals.cost == 0 => String::new(),
        Some((stall, idle)) => {
            let parts = [stall, totals.latency - stall, idle];
            let [stall, issue, idle] = parts.map(|part| percent(part as f64, totals.cost as f64));
            format!(": {stall} stall, {issue} issue, {idle} idle")
        }
        None => "; this listing has no stall or idle".to_owned(),
    }
}

fn lay_out_instructions(document: &mut Document, dispatch: &DispatchSummary) {
    let mut table = Table::new([">Cost", ">Share", ">Hits", ">Stall", ">Idle", "Address", "Instruction", "Source"]);
    for instruction in &dispatch.top {
        let cycles = instruction.cycles;
        table.row([
            grouped(cycles.cost),
            percent(cycles.cost as f64, dispatch.totals.cost as f64),
            grouped(cycles.hits),
            or_dash(cycles.stall),
            or_dash(cycles.idle),
            format!("{:#x}", instruction.pc.address),
            quote(&clip(&instruction.text, 48)),
            quote(&short_source(&instruction.source)),
        ]);
    }
    document.paragraph().table(table);
}
