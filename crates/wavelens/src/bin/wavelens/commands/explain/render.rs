//! The text of `wavelens explain`: what was explained, whether to trust it, and the findings.

use std::io::{self, Write};

use wavelens::explain::{Cost, Explanation, Finding, FindingKind, Loop, Place};
use wavelens::tables::short_name;
use wavelens::trace::Pc;

use super::{Explained, sections};
use crate::ui::Report;
use crate::ui::text::{clip, counted, grouped, percent, safe, short_source};

/// So that the findings fit the first screen.
const SITES_SHOWN: usize = 2;

impl Report for Explained {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let explanation = &self.explanation;
        self.write_heading(out)?;
        self.write_trust(out)?;
        writeln!(out)?;
        if let Some(excerpt) = &self.around {
            return excerpt.write(out, explanation);
        }
        if explanation.instructions.is_empty() {
            writeln!(out, "No matched instruction ran, so there is no cost to explain.")?;
        }
        for (rank, finding) in (1..).zip(&explanation.findings) {
            write_finding(out, rank, finding, explanation)?;
        }
        sections::write(out, explanation, self.top)?;
        if !explanation.needs_trace.is_empty() {
            writeln!(out, "\nThese need the trace (*.att), so give the run's whole folder:")?;
            explanation.needs_trace.iter().try_for_each(|what| writeln!(out, "  - {what}"))?;
        }
        let site = explanation
            .findings
            .iter()
            .filter(|finding| finding.kind != FindingKind::HotLoop)
            .find_map(|finding| finding.sites.first());
        site.iter().try_for_each(|site| {
            writeln!(
                out,
                "\nFor the code at a place, add --around {}. --top N lengthens the tables.",
                address(site.place.pc)
            )
        })
    }
}

impl Explained {
    fn write_heading(&self, out: &mut dyn Write) -> io::Result<()> {
        let kernel = self.dispatch.kernel.as_ref().map_or("(kernel not named)".to_owned(), |name| short_name(name, 90));
        writeln!(out, "{}: {}", safe(&self.dispatch.name), safe(&kernel))?;
        let facts = [
            self.processor.clone().or(self.generation.map(|generation| generation.name().to_owned())),
            self.waves.map(|waves| counted(waves.waves, "traced wave")),
            Some(format!("a cost of {} cycles", grouped(self.dispatch.cost))),
            self.span.map(|span| format!("a span of {}", grouped(span))),
        ];
        writeln!(out, "  {}", safe(&facts.into_iter().flatten().collect::<Vec<_>>().join(", ")))?;
        if !self.other_dispatches.is_empty() {
            let count = grouped(self.other_dispatches.len() + 1);
            let traced = if self.waves.is_some() { " traced one" } else { "" };
            writeln!(
                out,
                "  The costliest{traced} of {count} dispatches. For another, give --dispatch N, --kernel TEXT or its folder."
            )?;
        }
        Ok(())
    }

    fn write_trust(&self, out: &mut dyn Write) -> io::Result<()> {
        let is_whole = self.waves.is_some_and(|waves| waves.instructions > 0)
            && self.trust.iter().all(|finding| !finding.kind.spoils_counts());
        writeln!(
            out,
            "Trust:{}",
            if is_whole { " no data lost, no wave cut off, and every instruction matched." } else { "" }
        )?;
        self.trust.iter().try_for_each(|finding| writeln!(out, "  ! {}", safe(&finding.to_string())))?;
        if self.explanation.overlap_is_approximate {
            writeln!(
                out,
                "  ! a few records came too late to compare with other waves: hidden latency, barrier causes and efficiency per SIMD are approximate"
            )?;
        }
        Ok(())
    }
}

fn write_finding(out: &mut dyn Write, rank: usize, finding: &Finding, explanation: &Explanation) -> io::Result<()> {
    let (cycles, share) = (grouped(finding.cycles), percent(finding.share, 1.0));
    let message = safe(&finding.message);
    if let Some(hot) = explanation.hot_loop().filter(|_| finding.kind == FindingKind::HotLoop) {
        writeln!(out, "{rank}. {message}.")?;
        return writeln!(
            out,
            "   {cycles} cycles, {share} of the cost, in {}{}.",
            iterations(hot),
            at_source(&hot.source)
        );
    }
    let whole = if finding.kind == FindingKind::EmptyUnits { "span" } else { "cost" };
    let hidden = finding.hidden_cycles.map(|hidden| percent(hidden as f64, finding.cycles as f64));
    let hidden = hidden.map_or(String::new(), |hidden| format!("; other work hides {hidden}"));
    writeln!(out, "{rank}. {message}: {cycles} cycles, {share} of the {whole}{hidden}.")?;
    for site in finding.sites.iter().take(SITES_SHOWN) {
        let Place { pc, text, source } = &site.place;
        // With a note there is room only for the instruction's name.
        let (text, note) = match &site.note {
            Some(note) => (clip(wavelens_isa::mnemonic(text), 32), format!(": {}", safe(note))),
            None => (clip(text, 64), String::new()),
        };
        writeln!(
            out,
            "   {:>w$}  {} {text}{}{note}",
            grouped(site.cycles),
            address(*pc),
            at_source(source),
            w = cycles.len()
        )?;
    }
    finding.advice.iter().try_for_each(|advice| writeln!(out, "   {advice}"))
}

fn iterations(hot: &Loop) -> String {
    let count = counted(hot.iterations, "iteration");
    let matrix = hot.matrix.as_ref().and_then(|matrix| matrix.cycles_per_iteration);
    let matrix = matrix.map_or(String::new(), |cycles| format!("; the matrix unit needs {} each", rounded(cycles)));
    match hot.iteration_time {
        Some(time) => format!("{count} with a median of {}{matrix}", grouped(time.median)),
        None => format!("{count}{matrix}"),
    }
}

fn at_source(source: &str) -> String {
    if source.is_empty() { String::new() } else { format!(" ({})", short_source(source)) }
}

pub fn address(pc: Pc) -> String {
    format!("{:#x}", pc.address)
}

pub fn rounded(number: f64) -> String {
    grouped(number.round() as i64)
}

pub fn or_dash(number: Option<i64>) -> String {
    number.map_or("-".to_owned(), grouped)
}

pub fn hidden_share(cycles: &Cost) -> String {
    cycles.covered().map_or("-".to_owned(), |hidden| percent(hidden as f64, cycles.cost as f64))
}

/// The heading of a column of source lines, which is blank if they all are.
pub fn source_heading<'a>(mut places: impl Iterator<Item = &'a Place>) -> &'static str {
    if places.any(|place| !place.source.is_empty()) { "Source" } else { "" }
}
