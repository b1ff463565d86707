//! The ranked findings.

use wavelens_core::words::{counted, grouped, percent};
use wavelens_isa::mnemonic;
use wavelens_render::text::clip;
use wavelens_render::{Document, quote};

use super::path::amount;
use super::{address, at_source, rounded};
use crate::explain::{Bottleneck, BottleneckKind, CriticalPath, Explanation, Loop, Site};

/// So that the findings fit the first screen.
const FINDINGS_SHOWN: usize = 5;
const SITES_SHOWN: usize = 2;
const LEAST_SITE_SHARE: f64 = 0.001;
/// A smaller gain is within the error of the estimate.
const LEAST_GAIN: f64 = 0.02;

pub fn lay_out(document: &mut Document, explanation: &Explanation, top: usize) {
    let Some(path) = &explanation.critical_path else {
        for (rank, bottleneck) in (1..).zip(&explanation.bottlenecks) {
            lay_out_by_cost(document, rank, bottleneck, explanation);
        }
        return;
    };
    let causes = explanation.bottlenecks.iter().filter(|bottleneck| bottleneck.kind != BottleneckKind::HotLoop);
    let (worthwhile, slight): (Vec<_>, Vec<_>) = causes.partition(|own| own.gain.share >= Some(LEAST_GAIN));
    let shown = top.max(FINDINGS_SHOWN).min(worthwhile.len());
    for (rank, bottleneck) in (1..).zip(&worthwhile[..shown]) {
        lay_out_by_gain(document, rank, bottleneck, path);
    }
    for bottleneck in &worthwhile[shown..] {
        document.line(format!(
            "-  {}: up to {}.",
            bottleneck.message,
            percent(bottleneck.gain.share.unwrap_or(0.0), 1.0)
        ));
    }
    if !slight.is_empty() {
        document.paragraph().line("Little to gain, whatever their cost:");
    }
    for Bottleneck { message, share, gain, .. } in slight {
        let gain = percent(gain.share.unwrap_or(0.0), 1.0);
        document.line(format!("   {message}: {} of the cost, and {gain} to gain.", percent(*share, 1.0)));
    }
}

fn lay_out_by_gain(document: &mut Document, rank: usize, bottleneck: &Bottleneck, path: &CriticalPath) {
    let Bottleneck { kind, message, gain, .. } = bottleneck;
    if *kind == BottleneckKind::MatrixBound {
        document.line(format!("{rank}. {message}."));
    } else {
        let share = percent(gain.share.unwrap_or(0.0), 1.0);
        document.line(format!("{rank}. {message}: up to {share} to gain ({}).", amount(gain, path)));
    }
    for site in bottleneck.sites.iter().take(SITES_SHOWN) {
        let share = site.path_cycles.unwrap_or(0) as f64 / path.cycles as f64;
        if share >= LEAST_SITE_SHARE {
            document.line(format!("   {:>5}  {}", percent(share, 1.0), site_text(site)));
        }
    }
    lay_out_advice(document, bottleneck);
}

fn lay_out_by_cost(document: &mut Document, rank: usize, bottleneck: &Bottleneck, explanation: &Explanation) {
    let cycles = grouped(bottleneck.cycles);
    let share = percent(bottleneck.share, 1.0);
    let message = &bottleneck.message;
    if let Some(hot) = explanation.hot_loop().filter(|_| bottleneck.kind == BottleneckKind::HotLoop) {
        document.line(format!("{rank}. {message}."));
        let source = at_source(&hot.source);
        document.line(format!("   {cycles} cycles, {share} of the cost, in {}{source}.", iterations(hot)));
        return;
    }
    let whole = if bottleneck.kind == BottleneckKind::EmptyUnits { "span" } else { "cost" };
    let hidden = match bottleneck.hidden_cycles {
        Some(hidden) => format!("; other work hides {}", percent(hidden as f64, bottleneck.cycles as f64)),
        None => String::new(),
    };
    document.line(format!("{rank}. {message}: {cycles} cycles, {share} of the {whole}{hidden}."));
    for site in bottleneck.sites.iter().take(SITES_SHOWN) {
        document.line(format!("   {:>width$}  {}", grouped(site.cycles), site_text(site), width = cycles.len()));
    }
    lay_out_advice(document, bottleneck);
}

/// Advice names the kernel's own instructions.
fn lay_out_advice(document: &mut Document, bottleneck: &Bottleneck) {
    if let Some(advice) = &bottleneck.advice {
        document.line(format!("   {}", quote(advice)));
    }
}

fn site_text(site: &Site) -> String {
    // With a note there is room only for the instruction's name.
    let is_shortened = site.note.is_some() && !site.place.text.starts_with("s_wait");
    let text = if is_shortened { clip(mnemonic(&site.place.text), 32) } else { clip(&site.place.text, 64) };
    let note = site.note.as_ref().map_or(String::new(), |note| format!(": {note}"));
    format!("{} {}{}{note}", address(site.place.pc), quote(&text), at_source(&site.place.source))
}

fn iterations(hot: &Loop) -> String {
    let count = counted(hot.iterations, "iteration");
    let median = hot.iteration_time.map_or(String::new(), |time| format!(" with a median of {}", grouped(time.median)));
    match hot.matrix.as_ref().and_then(|matrix| matrix.cycles_per_iteration) {
        Some(cycles) => format!("{count}{median}; the matrix unit needs {} each", rounded(cycles)),
        None => format!("{count}{median}"),
    }
}
