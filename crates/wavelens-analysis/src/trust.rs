//! Whether a dispatch's numbers can be relied on, and what to change in the capture if not.

use std::collections::BTreeMap;
use std::fmt::Display;

use wavelens_core::words::{counted, grouped};
use wavelens_core::{Diagnostic, DiagnosticKind, Impact, Listing, Row};
use wavelens_isa::{Class, Instruction};
use wavelens_sqtt::{Ending, Fault, Generation, TraceReport};

use crate::class::generation_of;
use crate::tally::DispatchTally;

const COPY_AGAIN: &str = "copy the file again, in binary mode";
const LARGER_BUFFER: &str = "raise --att-buffer-size";

/// What is wrong with the trace in the file called `name`.
pub fn of_trace(name: impl Display, report: &TraceReport) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    if let Ending::Broken(fault) = &report.ending {
        let advice = match fault {
            Fault::NoBranchTarget { .. } => "use the code objects or the listing of this very run",
            _ => COPY_AGAIN,
        };
        let message = format!("{name}: decoding stopped early: {fault}");
        findings.push(Diagnostic::new(DiagnosticKind::DamagedTrace, message).advise(advice));
    }
    if let Some(offset) = report.first_undefined {
        let message =
            format!("{name}: {} tokens that no GPU writes, the first at byte {offset}", report.undefined_tokens);
        findings.push(Diagnostic::new(DiagnosticKind::DamagedTrace, message).advise(COPY_AGAIN));
    }
    if let Some(offset) = report.cut_token.filter(|_| report.generation == Generation::Gfx9) {
        let message = format!("{name}: the file is cut in the middle of the token at byte {offset}");
        findings.push(Diagnostic::new(DiagnosticKind::CutWaves, message));
    }
    if let Some((first, last)) = report.lost_between {
        let when = match report.losses {
            1 => format!("at cycle {first}"),
            losses => format!("{losses} times, from cycle {first} to {last}"),
        };
        // From gfx10 one SIMD is traced, and --att-simd-select is its number.
        let simds = if report.generation == Generation::Gfx9 { " or fewer SIMDs in --att-simd-select" } else { "" };
        let advice = format!("trace less at once: fewer engines in --att-shader-engine-mask{simds}");
        findings.push(Diagnostic::new(DiagnosticKind::DataLost, format!("{name}: data lost {when}")).advise(advice));
    }
    findings
}

/// What is wrong with the waves of a dispatch. `raw` is the report of one of its traces, if those are raw.
pub fn of_waves(tally: &DispatchTally, raw: Option<&TraceReport>) -> Vec<Diagnostic> {
    let counts = tally.waves;
    // The profiler starts a trace before it launches the kernel.
    if raw.is_some() && tally.launches == 0 && counts.waves > 0 && counts.unstarted_waves == counts.waves {
        let waves = counted(counts.waves, "wave");
        let message =
            format!("this does not look like a trace of this dispatch: it shows {waves}, and the launch of none");
        let advice = "the buffer may hold stale memory, so capture again";
        return vec![Diagnostic::new(DiagnosticKind::StaleTrace, message).advise(advice)];
    }
    let mut findings = Vec::new();
    if counts.instructions == 0 {
        findings.push(no_instructions(tally, raw));
    }
    if counts.cut_waves > 0 {
        let message = format!("{} of {} waves were cut off by the end of the trace", counts.cut_waves, counts.waves);
        findings.push(Diagnostic::new(DiagnosticKind::CutWaves, message).advise(LARGER_BUFFER));
    } else if tally.unended > 0 {
        let message = format!(
            "{} of {} launched waves were still running on other compute units when the trace ended, so the span is short",
            tally.unended, tally.launches
        );
        findings.push(Diagnostic::new(DiagnosticKind::CutWaves, message).advise(LARGER_BUFFER));
    }
    if counts.unstarted_waves > 0 {
        let message = format!("{} of {} waves began before the trace did", counts.unstarted_waves, counts.waves);
        findings
            .push(Diagnostic::new(DiagnosticKind::CutWaves, message).advise("synchronize before the traced kernel"));
    }
    if counts.matched_instructions < counts.instructions {
        findings.push(unmatched(counts.matched_instructions, counts.instructions));
    }
    findings
}

fn unmatched(matched: u64, all: u64) -> Diagnostic {
    if matched == 0 {
        let message = format!("nothing matched: none of the {all} traced instructions was found in the code");
        return Diagnostic::new(DiagnosticKind::Unmatched, message).with_impact(Impact::NothingMatched);
    }
    // Rounded down, so that a shortfall never reads as 100%.
    let share = (matched * 1000 / all) as f64 / 10.0;
    let message = format!("only {share:.1}% of the traced instructions matched the code ({matched} of {all})");
    Diagnostic::new(DiagnosticKind::Unmatched, message)
}

fn no_instructions(tally: &DispatchTally, raw: Option<&TraceReport>) -> Diagnostic {
    const NO_DETAIL: &str = "capture without --att-no-detail, which leaves instructions out";
    let (message, advice) = match (tally.waves.waves, tally.launches) {
        (0, 0) => (
            "no wave ran while the trace was on".to_owned(),
            "check --kernel-include-regex and --kernel-iteration-range, or widen --att-shader-engine-mask".to_owned(),
        ),
        (0, launches) => {
            let unit = raw.map_or(String::new(), |report| format!(" ({})", report.traced_cu));
            let others = "choose another with --att-target-cu or --att-simd-select, widen --att-shader-engine-mask";
            (
                format!("no wave ran on the traced compute unit{unit}, though {launches} ran on others"),
                format!("{others}, or launch a larger grid; and {NO_DETAIL}"),
            )
        }
        (waves, _) => (
            format!("the {waves} traced waves ran no instruction that left a token"),
            format!("unless the kernel is empty, {NO_DETAIL}"),
        ),
    };
    Diagnostic::new(DiagnosticKind::NoWaves, message).advise(advice)
}

/// What is to be said of a listing that has no waves beside it.
pub fn of_counts_alone(listing: &Listing) -> Diagnostic {
    if listing.total().hits > 0 {
        let message = "counts only: without the trace, lost data and cut waves cannot be seen";
        return Diagnostic::new(DiagnosticKind::MissingTrace, message);
    }
    let message = "the listing has no executed instruction: most likely no wave ran on the traced compute unit";
    Diagnostic::new(DiagnosticKind::NoWaves, message)
        .advise("choose another with --att-target-cu, widen --att-shader-engine-mask, or leave out --att-no-detail")
}

/// Whether the traced waves left at once: they reached the end by a few of many instructions, with no loop or store.
///
/// A kernel that does little work is no such case, since it stores its result.
pub fn of_work(listing: &Listing) -> Option<Diagnostic> {
    const MOST_EXECUTED: usize = 100;
    const LEAST_UNEXECUTED_FOR_EACH: usize = 10;
    let executed: Vec<&Row> =
        listing.instructions().filter(|row| row.counts.hits > 0).take(MOST_EXECUTED + 1).collect();
    let first = executed.first().filter(|_| executed.len() <= MOST_EXECUTED)?;
    let function = &listing.rows()[listing.function_around(first.pc)?];
    let all = function.iter().filter(|row| !row.is_label() && !is_padding(&row.text)).count();
    let has_choice = executed.iter().any(|row| row.text.starts_with("s_cbranch"));
    let waves = first.counts.hits;
    // Rules 0.2 count a gfx9 barrier twice.
    let has_loop = executed.iter().any(|row| row.counts.hits > waves && !row.text.starts_with("s_barrier"));
    let generation = generation_of(listing);
    let has_store = executed.iter().any(|row| writes_memory(&row.text, generation));
    let ends: i64 = executed.iter().filter(|row| row.text.starts_with("s_endpgm")).map(|row| row.counts.hits).sum();
    let skipped_most = has_choice && all >= executed.len() * LEAST_UNEXECUTED_FOR_EACH;
    if !skipped_most || has_loop || has_store || ends != waves {
        return None;
    }
    let message = format!(
        "the traced waves left at once, after {} of the kernel's {} instructions and with nothing stored",
        executed.len(),
        grouped(all)
    );
    let advice = "trace a unit that gets work: choose another with --att-target-cu or --att-shader-engine-mask, or \
                  give the kernel a larger problem";
    Some(Diagnostic::new(DiagnosticKind::NoWork, message).advise(advice))
}

fn is_padding(text: &str) -> bool {
    text.starts_with("s_code_end") || text.starts_with("s_nop")
}

fn writes_memory(text: &str, generation: Generation) -> bool {
    Instruction::parse(text, generation).class == Class::VectorStore
        || text.contains("_atomic")
        || text.contains("s_store")
}

/// Whether the Source column tells the executed instructions apart.
pub fn of_source_lines(listing: &Listing) -> Option<Diagnostic> {
    /// Fewer instructions can well come from one line.
    const ENOUGH_TO_TELL: usize = 40;
    let mut by_line = BTreeMap::<&str, usize>::new();
    for row in listing.instructions().filter(|row| row.counts.hits > 0) {
        *by_line.entry(&row.source).or_default() += 1;
    }
    let all: usize = by_line.values().sum();
    let (line, most) = by_line.into_iter().max_by_key(|(_, count)| *count)?;
    if most * 10 < all * 9 {
        return None;
    }
    if line.is_empty() {
        let diagnostic = Diagnostic::new(DiagnosticKind::SourceLines, "the code has no source lines");
        return Some(diagnostic.advise("build the kernel with -g"));
    }
    let message = format!("{most} of the {all} executed instructions are on one source line, {line}");
    let advice = "the line tables are there, but the front end's locations are too coarse: have it give each operation \
                  its own location, or go by loops and addresses";
    (all >= ENOUGH_TO_TELL).then(|| Diagnostic::new(DiagnosticKind::SourceLines, message).advise(advice))
}
