//! Whether a dispatch's numbers can be relied on, and what to change in the capture if not.

use std::collections::BTreeMap;

use wavelens_core::{Diagnostic, DiagnosticKind, Impact, Listing};
use wavelens_sqtt::{Ending, Generation, TraceReport};

use crate::tally::Merged;

const COPY_AGAIN: &str = "copy the file again, in binary mode";

/// What is wrong with the trace in the file called `name`.
pub fn of_trace(name: impl std::fmt::Display, report: &TraceReport) -> impl Iterator<Item = Diagnostic> {
    let damaged = |message| Diagnostic::new(DiagnosticKind::DamagedTrace, message);
    let mut findings = Vec::new();
    if let Ending::Broken(fault) = &report.ending {
        let advice = match fault {
            wavelens_sqtt::Fault::NoBranchTarget { .. } => "use the code objects or the listing of this very run",
            _ => COPY_AGAIN,
        };
        findings.push(damaged(format!("{name}: decoding stopped early: {fault}")).advise(advice));
    }
    if let Some(offset) = report.first_undefined {
        let count = report.undefined_tokens;
        findings.push(
            damaged(format!("{name}: {count} tokens that no GPU writes, the first at byte {offset}"))
                .advise(COPY_AGAIN),
        );
    }
    if let (Some(offset), Generation::Gfx9) = (report.cut_token, report.generation) {
        findings.push(Diagnostic::new(
            DiagnosticKind::CutWaves,
            format!("{name}: the file is cut in the middle of the token at byte {offset}"),
        ));
    }
    if let Some((first, last)) = report.lost_between {
        let when = match report.losses {
            1 => format!("at cycle {first}"),
            losses => format!("{losses} times, from cycle {first} to {last}"),
        };
        let advice =
            "trace less at once: fewer engines in --att-shader-engine-mask or fewer SIMDs in --att-simd-select";
        findings.push(Diagnostic::new(DiagnosticKind::DataLost, format!("{name}: data lost {when}")).advise(advice));
    }
    findings.into_iter()
}

/// What is wrong with the waves of a dispatch whose instructions were traced on compute unit `traced_cu`.
pub fn of_waves(merged: &Merged, traced_cu: Option<u8>) -> Vec<Diagnostic> {
    let (mut findings, counts) = (Vec::new(), merged.waves);
    if counts.instructions == 0 {
        findings.push(no_instructions(merged, traced_cu));
    }
    if counts.cut_waves > 0 {
        let message = format!("{} of {} waves were cut off by the end of the trace", counts.cut_waves, counts.waves);
        findings.push(Diagnostic::new(DiagnosticKind::CutWaves, message).advise("raise --att-buffer-size"));
    }
    if counts.unstarted_waves > 0 {
        let message = format!("{} of {} waves began before the trace did", counts.unstarted_waves, counts.waves);
        findings
            .push(Diagnostic::new(DiagnosticKind::CutWaves, message).advise("synchronize before the traced kernel"));
    }
    if counts.matched_instructions < counts.instructions {
        let (matched, all) = (counts.matched_instructions, counts.instructions);
        let message = match matched {
            0 => format!("nothing matched: none of the {all} traced instructions was found in the code"),
            // Rounded down, so that a shortfall never reads as 100%.
            _ => format!(
                "only {:.1}% of the traced instructions matched the code ({matched} of {all})",
                (matched * 1000 / all) as f64 / 10.0
            ),
        };
        let unmatched = Diagnostic::new(DiagnosticKind::Unmatched, message);
        findings.push(if matched == 0 { unmatched.with_impact(Impact::NothingMatched) } else { unmatched });
    }
    findings
}

fn no_instructions(merged: &Merged, traced_cu: Option<u8>) -> Diagnostic {
    let finding = |message| Diagnostic::new(DiagnosticKind::NoWaves, message);
    let unit = traced_cu.map_or(String::new(), |cu| format!(" ({cu})"));
    match (merged.waves.waves, merged.launches) {
        (0, 0) => finding("no wave ran while the trace was on".to_owned())
            .advise("check --kernel-include-regex and --kernel-iteration-range, or widen --att-shader-engine-mask"),
        (0, launches) => finding(format!("no wave ran on the traced compute unit{unit}, though {launches} ran on others"))
            .advise("choose another with --att-target-cu or --att-simd-select, widen --att-shader-engine-mask, or launch a larger grid"),
        (waves, _) => finding(format!("the {waves} traced waves ran no instruction that left a token")),
    }
}

/// What is to be said of a listing that has no waves beside it.
pub fn of_counts_alone(listing: &Listing) -> Diagnostic {
    if listing.total().hits > 0 {
        let message = "counts only: without the trace, lost data and cut waves cannot be seen";
        return Diagnostic::new(DiagnosticKind::MissingTrace, message);
    }
    let message = "the listing has no executed instruction: most likely no wave ran on the traced compute unit";
    Diagnostic::new(DiagnosticKind::NoWaves, message)
        .advise("choose another with --att-target-cu, or widen --att-shader-engine-mask")
}

/// Whether the Source column tells the executed instructions apart.
pub fn of_source_lines(listing: &Listing) -> Option<Diagnostic> {
    /// Fewer instructions can well come from one line.
    const ENOUGH_TO_TELL: usize = 40;
    let mut by_line = BTreeMap::<&str, usize>::new();
    listing
        .instructions()
        .filter(|row| row.counts.hits > 0)
        .for_each(|row| *by_line.entry(&row.source).or_default() += 1);
    let (all, (line, most)) = (by_line.values().sum::<usize>(), by_line.into_iter().max_by_key(|(_, count)| *count)?);
    let message = match line {
        _ if most * 10 < all * 9 => return None,
        "" => "the code has no source lines".to_owned(),
        _ if all < ENOUGH_TO_TELL => return None,
        _ => format!("{most} of the {all} executed instructions are on one source line, {line}"),
    };
    Some(Diagnostic::new(DiagnosticKind::SourceLines, message).advise("build the kernel with -g"))
}
