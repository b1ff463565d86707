//! The tables behind the bottlenecks of an explanation. One with no rows is left out.

use std::collections::BTreeSet;

use wavelens_core::Order;
use wavelens_core::words::{counted, grouped, percent, some_of, trimmed};
use wavelens_isa::mnemonic;
use wavelens_render::text::{clip, or_dash};
use wavelens_render::{Document, Table, quote};

use super::{address, hidden_share, path_share, rounded, source_cell};
use crate::explain::{
    Barrier, Cost, Explanation, Loop, MeasuredOccupancy, Occupancy, PhaseName, Place, PossibleOccupancy, SourceCost,
};

pub(super) fn lay_out(document: &mut Document, explanation: &Explanation, top: usize) {
    let mut sections = Sections { document, explanation, top };
    sections.loops();
    sections.hot_loop();
    sections.classes();
    sections.waits();
    sections.barriers();
    sections.source_lines();
    sections.branches();
    sections.markers();
    lay_out_occupancy(document, &explanation.occupancy);
}

struct Sections<'a> {
    document: &'a mut Document,
    explanation: &'a Explanation,
    top: usize,
}

impl Sections<'_> {
    /// Adds a table that has the first `shown` of `count` rows.
    fn add(&mut self, title: &str, table: Table, shown: usize, count: usize) {
        if table.is_empty() {
            return;
        }
        let cut = if count > shown { format!(" (the first {shown} of {})", grouped(count)) } else { String::new() };
        self.document.paragraph().line(format!("{title}{cut}")).table(table);
    }

    fn share(&self, cycles: i64) -> String {
        percent(cycles as f64, self.explanation.totals.cost as f64)
    }

    fn classes(&mut self) {
        let mut table = Table::new(["Class", ">Cost", ">Share", ">Hits", ">Stall", ">Issue", ">Idle", ">Hidden"]);
        for class in &self.explanation.classes {
            let Cost { cost, hits, latency, stall, idle, .. } = class.cycles;
            table.row([
                class.group.to_string(),
                grouped(cost),
                self.share(cost),
                grouped(hits),
                or_dash(stall),
                or_dash(stall.map(|stall| latency - stall)),
                or_dash(idle),
                hidden_share(&class.cycles),
            ]);
        }
        self.add("Cost, which adds up all waves, by instruction class", table, usize::MAX, 0);
    }

    fn loops(&mut self) {
        let all = &self.explanation.loops;
        let mut shown = Vec::from_iter(all);
        shown.greatest_first(|found| found.cost);
        shown.truncate(self.top);
        shown.least_first(|found| (found.code_object, found.head));
        let times = [">Iterations", ">Min", ">Median", ">95th"];
        let matrix = [">Matrix", ">Per wave", ">Per SIMD", "Source"];
        let mut table = Table::new(["Loop", ">Path", ">Cost", ">Share"].into_iter().chain(times).chain(matrix));
        for found in shown {
            table.row(self.loop_cells(found));
        }
        self.add("Loops, with the cycles of an iteration and matrix efficiency", table, self.top, all.len());
        let unknown = all.iter().flat_map(|found| &found.matrix).flat_map(|matrix| &matrix.unknown);
        for name in BTreeSet::from_iter(unknown) {
            self.document.line(format!("  No matrix cycle count is known for {}.", quote(name)));
        }
    }

    fn hot_loop(&mut self) {
        let explanation = self.explanation;
        let Some(hot) = explanation.hot_loop() else { return };
        let mut phases = Vec::new();
        for phase in &explanation.phases {
            let name = match phase.name {
                PhaseName::Prologue => "prologue",
                PhaseName::Loop => "loop",
                PhaseName::Epilogue => "epilogue",
                PhaseName::Elsewhere => "elsewhere",
            };
            let on_path = phase.path_cycles.map(|cycles| path_share(Some(cycles), explanation));
            phases.push(format!("{name} {}", on_path.unwrap_or_else(|| self.share(phase.cost))));
        }
        let whole = if explanation.critical_path.is_some() { "path" } else { "cost" };
        self.document.line(format!("  Of the {whole}, around the loop at {:#x}: {}", hot.head, phases.join(", ")));
        let mix =
            hot.opcodes.iter().map(|opcode| format!("{} {}", trimmed(opcode.per_iteration, 2), clip(&opcode.name, 40)));
        self.document.line(format!("  An iteration runs {}", quote(&some_of(mix, self.top))));
    }

    fn loop_cells(&self, found: &Loop) -> [String; 12] {
        let time = found.iteration_time;
        let matrix = found.matrix.clone().unwrap_or_default();
        let absent = if matrix.unknown.is_empty() { "-" } else { "unknown" };
        let [per_wave, per_simd] = [matrix.efficiency_per_wave, matrix.efficiency_per_simd]
            .map(|share| share.map_or(absent.to_owned(), |share| format!("{:.2}%", 100.0 * share)));
        [
            format!("{}{:#x}-{:#x}", "  ".repeat(found.depth.min(8)), found.head, found.end()),
            path_share(found.path_cycles, self.explanation),
            grouped(found.cost),
            self.share(found.cost),
            grouped(found.iterations),
            or_dash(time.map(|time| time.min)),
            or_dash(time.map(|time| time.median)),
            or_dash(time.map(|time| time.p95)),
            matrix.cycles_per_iteration.map_or(absent.to_owned(), rounded),
            per_wave,
            per_simd,
            source_cell(&found.source),
        ]
    }

    fn waits(&mut self) {
        let waits = &self.explanation.waits;
        let distances = [">Instructions to it", ">Cycles to it", ">Retires", "Source"];
        let mut table = Table::new([">Charged", ">Share", "Address", "Operation", "Wait"].into_iter().chain(distances));
        for producer in waits.charged.iter().take(self.top) {
            let charge = producer.charge;
            let shared = if charge.shared_cycles > 0 { " (shared)" } else { "" };
            let awaited_at = match &producer.waits[..] {
                [] => String::new(),
                [only] => address(only.pc),
                [first, others @ ..] => format!("{} +{}", address(first.pc), others.len()),
            };
            table.row([
                grouped(charge.cycles),
                self.share(charge.cycles),
                address(producer.place.pc),
                format!("{}{shared}", operation(&producer.place)),
                awaited_at,
                rounded(charge.distance_instructions),
                rounded(charge.distance_cycles),
                rounded(charge.retired),
                source_cell(&producer.place.source),
            ]);
        }
        let title = format!(
            "Waits, by the operation waited for: {} cycles, {} of them unattributed and {} shared",
            or_dash(waits.total_cycles),
            or_dash(waits.unattributed_cycles),
            grouped(waits.shared_cycles)
        );
        self.add(&title, table, self.top, waits.charged.len());
    }

    fn barriers(&mut self) {
        let barriers = &self.explanation.barriers;
        let cause = "The last wave had stalled on (share of the waiting)";
        let mut table = Table::new([">Cost", ">Share", "Address", ">Passes", cause, "Source"]);
        for barrier in barriers.iter().take(self.top) {
            table.row([
                grouped(barrier.cost),
                self.share(barrier.cost),
                address(barrier.place.pc),
                or_dash(barrier.executions),
                main_cause(barrier),
                source_cell(&barrier.place.source),
            ]);
        }
        self.add("Barriers", table, self.top, barriers.len());
    }

    fn source_lines(&mut self) {
        let lines = &self.explanation.source_lines;
        if lines.iter().all(|line| line.line.is_empty()) {
            return;
        }
        let mut lines = Vec::from_iter(lines);
        lines.greatest_first(|line| line.path_cycles);
        let mut table = Table::new([">Path", ">Cost", ">Share", ">Hidden", "Costliest", "Line <- inlined from"]);
        for line in lines.iter().take(self.top) {
            let cost = line.cycles.cost;
            let on_path = path_share(line.path_cycles, self.explanation);
            table.row([
                on_path,
                grouped(cost),
                self.share(cost),
                hidden_share(&line.cycles),
                address(line.pc),
                chain(line),
            ]);
        }
        self.add("By source line", table, self.top, lines.len());
    }

    fn branches(&mut self) {
        let branches = &self.explanation.branches;
        let mut table = Table::new([">Runs", ">Taken", "Address", "Instruction", "Source"]);
        for branch in branches.iter().take(self.top) {
            table.row([
                grouped(branch.executions),
                percent(branch.taken as f64, branch.executions as f64),
                address(branch.place.pc),
                quote(&clip(&branch.place.text, 40)),
                source_cell(&branch.place.source),
            ]);
        }
        self.add("Conditional branches", table, self.top, branches.len());
    }

    fn markers(&mut self) {
        let totals = &self.explanation.markers;
        let all: f64 = totals.markers.iter().map(|marker| marker.own_cycles as f64).sum();
        let shown = self.top.saturating_mul(2);
        let mut table = Table::new([">Cycles", ">Own", ">Own share", ">Count", "Marker", ""]);
        for marker in totals.markers.iter().take(shown) {
            table.row([
                grouped(marker.cycles),
                grouped(marker.own_cycles),
                percent(marker.own_cycles as f64, all),
                grouped(marker.count),
                quote(&clip(&marker.name, 48)),
                source_cell(&marker.location),
            ]);
        }
        self.add("Marker scopes, over the waves of every compute unit", table, shown, totals.markers.len());
        let faults = [
            (totals.unclosed, ["scope", "never closed"]),
            (totals.stray_exits, ["exit", "closed no scope"]),
            (totals.left_out, ["marker", "past the limits"]),
        ];
        for (count, [noun, fault]) in faults {
            if count > 0 {
                self.document.line(format!("  ! {} {fault}", counted(count, noun)));
            }
        }
        if totals.raw_records > 0 {
            let records = counted(totals.raw_records, "record");
            self.document
                .paragraph()
                .line(format!("Shader data: {records} of code with no marker table, so no scopes"));
            self.document.line("  If they are markers, give the run's code objects or its code.json too.");
        }
    }
}

fn operation(place: &Place) -> String {
    quote(&clip(mnemonic(&place.text), 28))
}

fn operation_at(place: &Place) -> String {
    format!("{} {}", address(place.pc), operation(place))
}

fn main_cause(barrier: &Barrier) -> String {
    let Some(cause) = barrier.causes.first() else { return "-".to_owned() };
    let all: f64 = barrier.causes.iter().map(|cause| cause.cycles as f64).sum();
    let stalled_on = cause.stalled_on.as_ref().map_or("nothing".to_owned(), operation_at);
    let awaited = cause.waiting_for.as_ref().map_or(String::new(), |place| format!(" for {}", operation_at(place)));
    format!("{stalled_on}{awaited} ({})", percent(cause.cycles as f64, all))
}

fn chain(line: &SourceCost) -> String {
    if line.line.is_empty() {
        return "(no line)".to_owned();
    }
    let mut links: Vec<String> =
        std::iter::once(&line.line).chain(&line.callers).map(|link| source_cell(link)).collect();
    // The outermost callers are the user's own code.
    if links.len() > 3 {
        links.splice(1..links.len() - 2, ["…".to_owned()]);
    }
    links.join(" <- ")
}

fn lay_out_occupancy(document: &mut Document, occupancy: &Occupancy) {
    let Some(measured) = &occupancy.measured else { return };
    document.paragraph().line("Occupancy, in waves a SIMD");
    lay_out_measured(document, measured);
    let Some(PossibleOccupancy { waves_per_simd, limited_by, vgprs, lds_bytes, workgroup_waves, from }) =
        &occupancy.possible
    else {
        document.line("  Possible: unknown; it needs the kernel's resources, processor and wave size");
        return;
    };
    let mut needs = vec![format!("{vgprs} registers")];
    needs.extend(lds_bytes.map(|bytes| format!("{} bytes of LDS", grouped(bytes))));
    needs.extend(workgroup_waves.map(|waves| format!("workgroups of {}", counted(waves, "wave"))));
    if *from != "dispatch" {
        needs.push(format!("by the {from}, without any dynamic LDS"));
    }
    document.line(format!(
        "  Possible: {waves_per_simd}, limited by {} ({})",
        limited_by.join(" and "),
        needs.join(", ")
    ));
    if *from == "dispatch" && f64::from(measured.peak_waves_per_simd) < waves_per_simd.floor() {
        document.line("  No SIMD was ever full: the grid is too small for that, or the waves too short.");
    }
}

fn lay_out_measured(document: &mut Document, measured: &MeasuredOccupancy) {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let peak = measured.peak_waves_per_simd;
    let heights = measured.over_time.iter().map(|waves| (waves / f64::from(peak) * 7.0).round() as usize);
    let bars: String = heights.map(|height| BARS[height.min(7)]).collect();
    document.line(format!("  Measured: {:.2} on average, {peak} at most  {bars}", measured.mean_waves_per_simd));
    let share = percent(measured.empty_share, 1.0);
    let units = counted(measured.units, "compute unit");
    let idle = match measured.idle_engines {
        0 => String::new(),
        engines => format!("; {} ran none of it", counted(engines, "traced engine")),
    };
    document.line(format!("  Empty:    {share} of the span, over the {units} that ran it{idle}"));
}
