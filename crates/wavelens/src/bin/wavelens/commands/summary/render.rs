//! The text of `wavelens summary`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use wavelens::tables::short_name;
use wavelens::trace::Finding;

use super::{DispatchSummary, Summary};
use crate::ui::Report;
use crate::ui::table::Table;
use crate::ui::text::{clip, clip_start, counted, grouped, percent, safe, short_source};

const MOST_LISTED: usize = 15;
const MOST_DETAILED: usize = 2;

impl Report for Summary {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut costliest: Vec<&DispatchSummary> = self.dispatches.iter().collect();
        costliest.sort_by_key(|dispatch| Reverse(dispatch.totals.cost));
        if let [only] = costliest[..] {
            write_heading(out, only)?;
            write_findings(out, self)?;
            write_instructions(out, only)?;
        } else if !costliest.is_empty() {
            write_list(out, &costliest)?;
            write_findings(out, self)?;
            for dispatch in costliest.iter().take(MOST_DETAILED).filter(|dispatch| dispatch.totals.hits > 0) {
                writeln!(out)?;
                write_heading(out, dispatch)?;
                write_instructions(out, dispatch)?;
            }
            if costliest.len() > MOST_DETAILED {
                writeln!(out, "\nFor another dispatch, give --dispatch N, --kernel TEXT or its own folder.")?;
            }
        }
        match &self.tables {
            Some(tables) if costliest.is_empty() => tables.render(out),
            Some(tables) if tables.has_records() => writeln!(out).and_then(|()| tables.render(out)),
            _ => Ok(()),
        }
    }
}

fn or_dash(number: Option<impl std::fmt::Display>) -> String {
    number.map_or("-".to_owned(), grouped)
}

fn gpu(dispatch: &DispatchSummary) -> Option<String> {
    let name = dispatch.processor.as_deref().or(dispatch.generation.map(|generation| generation.name()))?;
    Some(dispatch.product.as_ref().map_or(name.to_owned(), |product| format!("{name} ({product})")))
}

fn kernel(dispatch: &DispatchSummary, width: usize) -> String {
    dispatch.kernel.as_ref().map_or("(kernel not named)".to_owned(), |name| short_name(name, width))
}

fn write_list(out: &mut dyn Write, dispatches: &[&DispatchSummary]) -> io::Result<()> {
    let mut gpus: Vec<String> = dispatches.iter().filter_map(|dispatch| gpu(dispatch)).collect();
    gpus.sort();
    gpus.dedup();
    let gpus = if gpus.is_empty() { String::new() } else { format!(" on {}", safe(&gpus.join(", "))) };
    writeln!(out, "{}{gpus}, the costliest first. Times are shader cycles.\n", counted(dispatches.len(), "dispatch"))?;
    let mut table = Table::new(["Dispatch", ">Waves", ">Instructions", ">Cost", ">Span", "Kernel"]);
    for dispatch in dispatches.iter().take(MOST_LISTED) {
        let (waves, totals) = (or_dash(dispatch.waves.map(|waves| waves.waves)), dispatch.totals);
        table.row([
            clip_start(&dispatch.name, 56),
            waves,
            grouped(totals.hits),
            grouped(totals.cost),
            or_dash(dispatch.span),
            kernel(dispatch, 48),
        ]);
    }
    write!(out, "{table}")?;
    if dispatches.len() > MOST_LISTED {
        writeln!(out, "  and {} more; --json lists them all", grouped(dispatches.len() - MOST_LISTED))?;
    }
    Ok(())
}

fn write_heading(out: &mut dyn Write, dispatch: &DispatchSummary) -> io::Result<()> {
    writeln!(out, "{}: {}", safe(&dispatch.name), safe(&kernel(dispatch, 100)))?;
    let files =
        dispatch.code.iter().filter_map(|path| Some(Path::new(path).file_name()?.to_string_lossy().into_owned()));
    let files: Vec<String> = (!dispatch.traces.is_empty())
        .then(|| counted(dispatch.traces.len(), "trace"))
        .into_iter()
        .chain(files)
        .collect();
    let rules = dispatch.rules.map_or(String::new(), |rules| format!(", under rules {rules}"));
    writeln!(out, "  From:  {}{rules}", safe(&files.join(" and ")))?;
    gpu(dispatch).iter().try_for_each(|gpu| writeln!(out, "  GPU:   {}", safe(gpu)))?;
    if let Some(waves) = dispatch.waves {
        let span = dispatch.span.map_or(String::new(), |span| format!(", over a span of {} cycles", grouped(span)));
        writeln!(out, "  Waves: {} traced of {} launched{span}", grouped(waves.waves), or_dash(dispatch.launches))?;
    }
    let totals = dispatch.totals;
    let parts = match totals.stall.zip(totals.idle) {
        Some(_) if totals.cost == 0 => String::new(),
        Some((stall, idle)) => {
            let [stall, issue, idle] =
                [stall, totals.latency - stall, idle].map(|part| percent(part as f64, totals.cost as f64));
            format!(": {stall} stall, {issue} issue, {idle} idle")
        }
        None => "; this listing has no stall or idle".to_owned(),
    };
    writeln!(out, "  Cost:  {} cycles in {}{parts}", grouped(totals.cost), counted(totals.hits, "instruction"))
}

/// A run's dispatches mostly share their faults, so each kind is told once, by its first case.
fn write_findings(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    const MOST_OF_A_KIND: usize = 3;
    let mut by_kind = BTreeMap::<_, Vec<(&str, &Finding)>>::new();
    let of_dispatches = summary
        .dispatches
        .iter()
        .flat_map(|dispatch| dispatch.findings.iter().map(|finding| (&*dispatch.name, finding)));
    for (name, finding) in of_dispatches.chain(summary.findings.iter().map(|finding| ("", finding))) {
        by_kind.entry(finding.kind).or_default().push((if summary.dispatches.len() > 1 { name } else { "" }, finding));
    }
    let is_whole = summary.dispatches.iter().all(|dispatch| dispatch.waves.is_some_and(|waves| waves.instructions > 0))
        && by_kind.keys().all(|kind| !kind.spoils_counts())
        && summary.dispatches.iter().all(|dispatch| !dispatch.traces.is_empty());
    writeln!(
        out,
        "\nTrust:{}",
        if is_whole { " no data lost, no wave cut off, and every instruction matched." } else { "" }
    )?;
    for cases in by_kind.values() {
        let alike = cases.iter().all(|(_, finding)| finding.message == cases[0].1.message);
        let shown = if alike { 1 } else { cases.len().min(MOST_OF_A_KIND) };
        for (position, (name, finding)) in cases[..shown].iter().enumerate() {
            let place = if name.is_empty() { String::new() } else { format!("{}: ", clip_start(name, 56)) };
            let others = if position + 1 == shown && cases.len() > shown {
                format!(" (and {} more like it)", cases.len() - shown)
            } else {
                String::new()
            };
            writeln!(out, "  ! {place}{}{others}", safe(&finding.message))?;
        }
        let mut advice: Vec<&String> =
            cases[..shown].iter().filter_map(|(_, finding)| finding.advice.as_ref()).collect();
        advice.dedup();
        advice.iter().try_for_each(|advice| writeln!(out, "    To mend it: {}", safe(advice)))?;
    }
    Ok(())
}

fn write_instructions(out: &mut dyn Write, dispatch: &DispatchSummary) -> io::Result<()> {
    if dispatch.top.is_empty() {
        return Ok(());
    }
    let source = if dispatch.top.iter().any(|row| !row.source.is_empty()) { "Source" } else { "" };
    let mut table = Table::new([">Cost", ">Share", ">Hits", ">Stall", ">Idle", "Address", "Instruction", source]);
    for row in &dispatch.top {
        let cycles = row.cycles;
        table.row([
            grouped(cycles.cost),
            percent(cycles.cost as f64, dispatch.totals.cost as f64),
            grouped(cycles.hits),
            or_dash(cycles.stall),
            or_dash(cycles.idle),
            format!("{:#x}", row.pc.address),
            clip(&row.text, 48),
            short_source(&row.source),
        ]);
    }
    write!(out, "\n{table}")
}
