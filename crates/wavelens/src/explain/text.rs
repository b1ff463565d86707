//! The text of an explanation: what was explained, whether to trust it, and the bottlenecks.

use wavelens_core::words::{counted, grouped, percent};
use wavelens_isa::mnemonic;
use wavelens_render::text::{clip, kernel_label, or_dash, short_source};
use wavelens_render::{Document, Table, quote};

use super::{Bottleneck, BottleneckKind, Cost, DispatchExplanation, Excerpt, ExcerptRow, Explanation, Loop, sections};
use crate::text::{View, trust};
use crate::trace::Pc;
use crate::{Diagnostic, Outcome};

/// So that the bottlenecks fit the first screen.
const SITES_SHOWN: usize = 2;

impl Outcome for DispatchExplanation {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let explanation = &self.explanation;
        self.lay_out_heading(document);
        trust::lay_out(document, self.trust.iter().map(|diagnostic| (None, diagnostic)));
        if explanation.overlap_is_approximate {
            document.line(
                "  ! a few records came too late to compare with other waves: hidden latency, barrier causes and \
                 efficiency per SIMD are approximate",
            );
        }
        document.paragraph();
        if let Some(excerpt) = &self.around {
            return lay_out_excerpt(document, excerpt, explanation);
        }
        if explanation.instructions.is_empty() {
            document.line("No matched instruction ran, so there is no cost to explain.");
        }
        for (rank, bottleneck) in (1..).zip(&explanation.bottlenecks) {
            lay_out_bottleneck(document, rank, bottleneck, explanation);
        }
        sections::lay_out(document, explanation, view.top_or(5));
        if !explanation.needs_trace.is_empty() {
            document.paragraph().line("These need the trace (*.att), so give the run's whole folder:");
            document.lines(explanation.needs_trace.iter().map(|what| format!("  - {what}")));
        }
        let mut losses = explanation.bottlenecks.iter().filter(|bottleneck| bottleneck.kind != BottleneckKind::HotLoop);
        if let Some(site) = losses.find_map(|bottleneck| bottleneck.sites.first()) {
            let at = address(site.place.pc);
            document
                .paragraph()
                .line(format!("For the code at a place, add --around {at}. --top N lengthens the tables."));
        }
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.dispatch.is_some() || self.trust.contains(diagnostic)
    }
}

impl DispatchExplanation {
    fn lay_out_heading(&self, document: &mut Document) {
        let kernel = kernel_label(self.dispatch.kernel.as_deref(), 90);
        document.line(format!("{}: {}", quote(&self.dispatch.name), quote(&kernel)));
        let facts = [
            self.gpu.name().map(str::to_owned),
            self.wave_counts.map(|counts| counted(counts.waves, "traced wave")),
            Some(format!("a cost of {} cycles", grouped(self.dispatch.cost))),
            self.span.map(|span| format!("a span of {}", grouped(span))),
        ];
        document.line(format!("  {}", facts.into_iter().flatten().collect::<Vec<_>>().join(", ")));
        if !self.other_dispatches.is_empty() {
            let count = grouped(self.other_dispatches.len() + 1);
            let traced = if self.wave_counts.is_some() { " traced one" } else { "" };
            document.line(format!(
                "  The costliest{traced} of {count} dispatches. For another, give --dispatch N, --kernel TEXT or its folder."
            ));
        }
    }
}

fn lay_out_bottleneck(document: &mut Document, rank: usize, bottleneck: &Bottleneck, explanation: &Explanation) {
    let cycles = grouped(bottleneck.cycles);
    let share = percent(bottleneck.share, 1.0);
    let message = &bottleneck.message;
    if let Some(hot) = explanation.hot_loop().filter(|_| bottleneck.kind == BottleneckKind::HotLoop) {
        document.line(format!("{rank}. {message}."));
        document.line(format!(
            "   {cycles} cycles, {share} of the cost, in {}{}.",
            iterations(hot),
            at_source(&hot.source)
        ));
        return;
    }
    let whole = if bottleneck.kind == BottleneckKind::EmptyUnits { "span" } else { "cost" };
    let hidden = match bottleneck.hidden_cycles {
        Some(hidden) => format!("; other work hides {}", percent(hidden as f64, bottleneck.cycles as f64)),
        None => String::new(),
    };
    document.line(format!("{rank}. {message}: {cycles} cycles, {share} of the {whole}{hidden}."));
    for site in bottleneck.sites.iter().take(SITES_SHOWN) {
        // With a note there is room only for the instruction's name.
        let text = if site.note.is_some() { clip(mnemonic(&site.place.text), 32) } else { clip(&site.place.text, 64) };
        let note = site.note.as_ref().map_or(String::new(), |note| format!(": {note}"));
        let place = format!("{} {}{}", address(site.place.pc), quote(&text), at_source(&site.place.source));
        document.line(format!("   {:>width$}  {place}{note}", grouped(site.cycles), width = cycles.len()));
    }
    if let Some(advice) = &bottleneck.advice {
        document.line(format!("   {advice}"));
    }
}

fn iterations(hot: &Loop) -> String {
    let count = counted(hot.iterations, "iteration");
    let median = hot.iteration_time.map_or(String::new(), |time| format!(" with a median of {}", grouped(time.median)));
    match hot.matrix.as_ref().and_then(|matrix| matrix.cycles_per_iteration) {
        Some(cycles) => format!("{count}{median}; the matrix unit needs {} each", rounded(cycles)),
        None => format!("{count}{median}"),
    }
}

fn lay_out_excerpt(document: &mut Document, excerpt: &Excerpt, explanation: &Explanation) {
    for found in explanation.loops.iter().filter(|found| found.contains(excerpt.centre)) {
        let iterations = grouped(found.iterations);
        document.line(format!("In the loop {:#x} to {:#x}, of {iterations} iterations.", found.head, found.end()));
    }
    let mut table = Table::new(["", "Address", ">Hits", ">Cost", ">Stall", ">Hidden", "Instruction", "Source", ""]);
    for ExcerptRow { place, cycles, notes } in &excerpt.rows {
        table.row([
            if place.pc == excerpt.centre { ">" } else { "" }.to_owned(),
            address(place.pc),
            or_dash(cycles.map(|cycles| cycles.hits)),
            or_dash(cycles.map(|cycles| cycles.cost)),
            or_dash(cycles.and_then(|cycles| cycles.stall)),
            hidden_share(&cycles.unwrap_or_default()),
            quote(&clip(&place.text, 52)),
            source_cell(&place.source),
            notes.join("; "),
        ]);
    }
    document.table(table);
}

fn at_source(source: &str) -> String {
    if source.is_empty() { String::new() } else { format!(" ({})", source_cell(source)) }
}

pub(super) fn source_cell(source: &str) -> String {
    quote(&short_source(source))
}

pub(super) fn address(pc: Pc) -> String {
    format!("{:#x}", pc.address)
}

pub(super) fn rounded(number: f64) -> String {
    grouped(number.round() as i64)
}

pub(super) fn hidden_share(cycles: &Cost) -> String {
    cycles.hidden_cycles().map_or("-".to_owned(), |hidden| percent(hidden as f64, cycles.cost as f64))
}
