//! How a ranking reads.

use wavelens_core::words::{counted, grouped};
use wavelens_render::text::{clip, clip_start};
use wavelens_render::{Document, Table, Tone, quote, strong, toned};

use super::{Ranking, Variant};
use crate::diff::text::{verdict, words};
use crate::diff::{Conclusion, Doubt, Figure, Statistic};
use crate::metrics::text::variants_table;
use crate::text::{View, rest_line};
use crate::{Abridgement, Diagnostic, Outcome};

/// How many kinds of the path, or classes of instructions, a row names.
const PARTS: usize = 3;

impl Outcome for Ranking {
    fn lay_out(&self, document: &mut Document, view: &View) {
        let Some(best) = self.variants.first() else { return };
        let shown = &self.variants[..view.top_or(40).min(self.variants.len())];
        let rivals = self.variants[1..].iter().filter(|variant| variant.within_noise).count();
        let rivals = if rivals == 0 { String::new() } else { format!(", with {} within noise of it", grouped(rivals)) };
        document.line(format!("{} {}{rivals}", toned(Tone::Good, &strong("Best:")), path(&best.path)));
        document.line(format!("Kernel: {}", words::kernel(&best.kernel, 100)));
        document.line(evidence(self));
        document.paragraph().table(table(self.figure, shown));
        document.paragraph().lines(words::not_shown(self.variants.len() - shown.len(), "variant"));
        document.paragraph().table(metrics_table(shown));

        document.paragraph().lines(advice(shown)).lines(notes(shown));
        let most = view.top_or(40).max(words::LISTED);
        for unranked in self.unranked.iter().take(most) {
            let reason = quote(&clip(&unranked.reason, 400));
            document.line(format!("{} {}: {reason}", strong("Not ranked:"), path(&unranked.path)));
        }
        document.lines(rest_line(self.unranked.len().saturating_sub(most), "--full"));
    }

    fn tells(&self, _diagnostic: &Diagnostic) -> bool {
        true
    }

    fn abridgement(&self) -> Abridgement {
        Abridgement {
            dropped: &["variants.classes", "variants.metrics.metrics", "variants.metrics.roofline"],
            main_lists: &["variants"],
            ..Abridgement::default()
        }
    }
}

fn path(path: &str) -> String {
    quote(&clip_start(path, 48))
}

fn evidence(ranking: &Ranking) -> String {
    let figure = match (ranking.figure, ranking.statistic) {
        (Figure::TimePerCall, Statistic::Median) => "the median time of their timed calls",
        (Figure::TimePerCall, Statistic::Mean) => "the mean time of their timed calls",
        (Figure::Span, _) => "the span of their traces, in cycles",
        (Figure::CostPerWave, _) => "the cycles of a traced wave, which depend on the workgroups that were traced",
    };
    format!("Ranked: {}, by {figure}", counted(ranking.variants.len(), "variant"))
}

fn table(figure: Figure, variants: &[Variant]) -> Table {
    let heading = match figure {
        Figure::TimePerCall => ">Per call",
        Figure::Span => ">Span",
        Figure::CostPerWave => ">Per wave",
    };
    let has_paths = variants.iter().all(|variant| !variant.critical_path.is_empty());
    let mut table = Table::new([
        ">Rank",
        heading,
        ">Change",
        ">95% interval",
        "Outcome",
        ">VGPRs",
        ">Waves a SIMD",
        "Variant",
        if has_paths { "Critical path" } else { "Where the cycles went" },
    ]);
    for (place, variant) in (1_usize..).zip(variants) {
        let change = variant.verdict.and_then(|verdict| verdict.change);
        let parts: Vec<String> = if has_paths {
            variant.critical_path.iter().map(|kind| format!("{} {:.0}%", kind.kind, 100.0 * kind.share)).collect()
        } else {
            variant.classes.iter().map(|class| format!("{} {:.0}%", class.class, class.percent)).collect()
        };
        table.row([
            grouped(place),
            verdict::amount(figure, variant.value),
            change.as_ref().map_or(String::new(), words::percent),
            variant.verdict.as_ref().map_or(String::new(), verdict::interval),
            outcome(variant).to_owned(),
            variant.vgprs.map_or(String::new(), grouped),
            variant.waves_per_simd.map_or(String::new(), grouped),
            path(&variant.path),
            parts[..parts.len().min(PARTS)].join(", "),
        ]);
    }
    table
}

/// It has no rows unless some variant has counters.
fn metrics_table(variants: &[Variant]) -> Table {
    let mut rows = Vec::new();
    for (place, variant) in (1_usize..).zip(variants) {
        if let Some(metrics) = &variant.metrics {
            rows.push(([grouped(place), path(&variant.path)], metrics));
        }
    }
    variants_table(rows)
}

fn outcome(variant: &Variant) -> &'static str {
    match variant.verdict {
        None => "best",
        Some(verdict) if verdict.is_same_work() => "same code",
        Some(verdict) if verdict.outcome == Conclusion::Unknown => "within noise",
        Some(verdict) => verdict::outcome_word(verdict.outcome),
    }
}

/// What would set apart the variants whose outcome is unknown.
fn advice(variants: &[Variant]) -> Vec<String> {
    let mut doubts = Vec::<Doubt>::new();
    for doubt in variants.iter().filter_map(|variant| variant.verdict?.doubt) {
        if !doubts.contains(&doubt) {
            doubts.push(doubt);
        }
    }
    doubts.iter().map(|doubt| format!("Within noise: {}. To settle it, {}", doubt.message(), doubt.advice())).collect()
}

fn notes(variants: &[Variant]) -> Vec<String> {
    let mut lines = Vec::new();
    for variant in variants {
        lines.extend(variant.notes.iter().map(|note| words::note_line(Some(path(&variant.path)), note)));
    }
    words::first_lines(lines)
}
