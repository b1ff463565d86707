//! The text of an explanation: what was explained, whether to trust it, and the bottlenecks.

mod excerpt;
mod findings;
mod path;
mod sections;

use wavelens_core::words::{counted, grouped, percent};
use wavelens_render::text::{kernel_label, short_source};
use wavelens_render::{Document, quote};

use super::{BottleneckKind, Cost, DispatchExplanation, Explanation};
use crate::text::{View, trust};
use crate::trace::Pc;
use crate::{Abridgement, Diagnostic, Outcome, metrics};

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
        if let Some(critical_path) = &explanation.critical_path {
            path::lay_out_what_ifs(document, critical_path);
            document.paragraph();
        }
        if let Some(excerpt) = &self.around {
            return excerpt::lay_out(document, excerpt, explanation);
        }
        let top = view.top_or(5);
        if explanation.instructions.is_empty() {
            document.line("No matched instruction ran, so there is no cost to explain.");
        } else if !explanation.bottlenecks.is_empty() || explanation.critical_path.is_some() {
            path::lay_out_verdict(document, explanation);
        }
        findings::lay_out(document.paragraph(), explanation, top);
        if let Some(kernel) = &self.metrics {
            metrics::text::lay_out_citation(document, kernel);
        }
        path::lay_out(document, explanation, top);
        sections::lay_out(document, explanation, top);
        if !explanation.needs_trace.is_empty() {
            document.paragraph().line("These need the trace (*.att), so give the run's whole folder:");
            document.lines(explanation.needs_trace.iter().map(|what| format!("  - {what}")));
        }
        let mut losses = explanation.bottlenecks.iter().filter(|bottleneck| bottleneck.kind != BottleneckKind::HotLoop);
        if let Some(site) = losses.find_map(|bottleneck| bottleneck.sites.first()) {
            let at = address(site.place.pc);
            let what_if = match explanation.critical_path {
                Some(_) => format!(" To try a change, add --what-if {at}=0.5."),
                None => String::new(),
            };
            let hint = format!("For the code at a place, add --around {at}.{what_if} --top N lengthens the tables.");
            document.paragraph().line(hint);
        }
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        diagnostic.dispatch.is_some() || self.trust.contains(diagnostic)
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement {
            dropped: &[
                "bottlenecks",
                "waves",
                "instructions",
                "classes",
                "source_lines",
                "waits",
                "barriers",
                "issue_stalls",
                "branches",
                "loops.opcodes",
                "critical_path.source_lines",
                "occupancy.measured.over_time",
                "metrics.metrics",
            ],
            main_lists: &[
                "findings",
                "around.rows",
                "critical_path.kinds",
                "critical_path.what_if",
                "ceilings",
                "phases",
            ],
            weighed: &[("loops", "/cost")],
            ..Abridgement::default()
        }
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
        let others = &self.other_dispatches;
        let of_runtime = others.iter().filter(|other| other.is_runtime).count();
        if self.dispatch.is_runtime {
            document.line("  This is one of the runtime's own kernels, and no other is selected.");
        } else if self.dispatch.cost == 0 && others.iter().any(|other| other.is_runtime && other.cost > 0) {
            document.line("  This kernel traced no wave. Only the runtime's own fill and copy kernels did.");
        }
        if !others.is_empty() {
            let count = grouped(others.len() + 1);
            let traced = if self.wave_counts.is_some() && self.dispatch.cost > 0 { " traced one" } else { "" };
            let aside = if of_runtime > 0 && !self.dispatch.is_runtime { ", the runtime's own aside" } else { "" };
            document.line(format!(
                "  The costliest{traced} of {count} dispatches{aside}. For another, give --dispatch N, --kernel TEXT or its folder."
            ));
        }
    }
}

fn at_source(source: &str) -> String {
    if source.is_empty() { String::new() } else { format!(" ({})", source_cell(source)) }
}

fn source_cell(source: &str) -> String {
    quote(&short_source(source))
}

fn address(pc: Pc) -> String {
    format!("{:#x}", pc.address)
}

fn rounded(number: f64) -> String {
    grouped(number.round() as i64)
}

/// So many cycles as a share of the critical path.
fn path_share(cycles: Option<i64>, explanation: &Explanation) -> String {
    match cycles.zip(explanation.critical_path.as_ref()) {
        Some((cycles, path)) => percent(cycles as f64, path.cycles as f64),
        None => "-".to_owned(),
    }
}

fn hidden_share(cycles: &Cost) -> String {
    cycles.hidden_cycles().map_or("-".to_owned(), |hidden| percent(hidden as f64, cycles.cost as f64))
}
