//! The critical path, the ceilings and the user's own scenarios.

use wavelens_core::words::{counted, duration, grouped, percent, trimmed};
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, quote, strong};

use super::{address, source_cell};
use crate::explain::{Ceiling, CriticalPath, Explanation, Gain, Pipe};

/// What comes before the findings.
pub fn lay_out_verdict(document: &mut Document, explanation: &Explanation) {
    let Some(path) = &explanation.critical_path else {
        document.lines(explanation.no_critical_path.iter().map(|reason| format!("{reason} Findings go by cost.")));
        return;
    };
    document.lines(explanation.verdict.as_deref().map(strong));
    if path.partial {
        document.line("  ! The path is partial: it ends where the trace stops telling what some wave did.");
    }
    document.lines(path.blind_spots.iter().map(|spot| format!("  ! {spot}")));
    document.line(
        "Gains are estimates, from replaying the trace without one cause. They do not add up. Shares are of the path.",
    );
}

pub fn lay_out_what_ifs(document: &mut Document, path: &CriticalPath) {
    for estimate in &path.what_if {
        let scenario = quote(&clip(&estimate.scenario, 80));
        let gain = percent(estimate.gain.share.unwrap_or(0.0), 1.0);
        document.line(format!(
            "{} {scenario}: an estimated gain of {gain} ({}).",
            strong("What if"),
            amount(&estimate.gain, path)
        ));
        document.line(format!(
            "   It changes {} and takes {} off the path; other chains then take over.",
            counted(estimate.instructions, "instruction"),
            percent(estimate.on_path.share, 1.0)
        ));
    }
}

/// A gain in the cycles of one engine, and in time.
pub fn amount(gain: &Gain, path: &CriticalPath) -> String {
    let cycles = counted(for_one_engine(gain.cycles.unwrap_or(0), path), "cycle");
    match gain.microseconds {
        Some(microseconds) => format!("{cycles}, {}", duration(1000.0 * microseconds)),
        None => cycles,
    }
}

fn for_one_engine(cycles: i64, path: &CriticalPath) -> i64 {
    (cycles as f64 / path.engines as f64).round() as i64
}

fn share_or_dash(cycles: i64, path: &CriticalPath) -> String {
    if cycles == 0 { "-".to_owned() } else { percent(cycles as f64, path.cycles as f64) }
}

fn gain_cells(gain: &Gain, path: &CriticalPath) -> [String; 3] {
    [
        gain.share.map_or("-".to_owned(), |share| percent(share, 1.0)),
        gain.cycles.map_or(String::new(), |cycles| grouped(for_one_engine(cycles, path))),
        gain.microseconds.map_or(String::new(), |microseconds| duration(1000.0 * microseconds)),
    ]
}

pub fn lay_out(document: &mut Document, explanation: &Explanation, top: usize) {
    let Some(path) = &explanation.critical_path else { return };
    let gain_headings = [">Gain", ">Cycles", if path.microseconds.is_some() { ">Time" } else { "" }];
    let mut kinds =
        Table::new(["Kind", ">Path", ">Latency", ">Stall", ">Execution", ">Idle"].into_iter().chain(gain_headings));
    for kind in path.kinds.iter().filter(|kind| kind.on_path.cycles > 0) {
        let parts = kind.parts;
        let shares = [kind.on_path.cycles, parts.latency, parts.stall, parts.execution, parts.idle];
        let shares = shares.map(|cycles| share_or_dash(cycles, path));
        kinds.row([kind.kind.to_string()].into_iter().chain(shares).chain(gain_cells(&kind.gain, path)));
    }
    document.paragraph().line(title(path)).table(kinds);
    if !explanation.ceilings.is_empty() {
        let pipes: Vec<String> = explanation.ceilings.iter().map(|ceiling| busy(ceiling, path)).collect();
        document.line(format!("  Pipes, of their peaks: {}", pipes.join(", ")));
    }

    let mut instructions =
        Table::new([">Path"].into_iter().chain(gain_headings).chain(["Address", "Instruction", "Source"]));
    for instruction in path.instructions.iter().take(top) {
        let place = &instruction.place;
        let share = percent(instruction.on_path.share, 1.0);
        let cells = [address(place.pc), quote(&clip(&place.text, 52)), source_cell(&place.source)];
        instructions.row([share].into_iter().chain(gain_cells(&instruction.gain, path)).chain(cells));
    }
    document.paragraph().line("Instructions on the path, with the gain if one alone cost nothing").table(instructions);
}

fn title(path: &CriticalPath) -> String {
    let cycles = counted(for_one_engine(path.cycles, path), "cycle");
    let time =
        path.microseconds.map_or(String::new(), |microseconds| format!(" ({})", duration(1000.0 * microseconds)));
    let units = match path.engines {
        1 => "the traced compute unit".to_owned(),
        engines => format!("each of {engines} traced compute units, on average"),
    };
    format!("Critical path: {cycles}{time} on {units}")
}

fn busy(ceiling: &Ceiling, path: &CriticalPath) -> String {
    let name = match ceiling.pipe {
        Pipe::Matrix => "matrix",
        Pipe::Vector => "vector",
        Pipe::Lds => "LDS",
        Pipe::Memory => "memory",
    };
    let detail = match (ceiling.busy_in_hot_loop, ceiling.bytes) {
        (Some(busy), _) => format!(" ({} in the hot loop)", percent(busy, 1.0)),
        (None, Some(bytes)) => format!(" ({} bytes a cycle)", trimmed(bytes as f64 / path.cycles as f64, 2)),
        (None, None) => String::new(),
    };
    format!("{name} {}{detail}", ceiling.busy.map_or("unknown".to_owned(), |busy| percent(busy, 1.0)))
}
