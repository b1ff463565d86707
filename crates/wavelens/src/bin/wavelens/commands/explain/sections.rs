//! The tables behind the findings of `wavelens explain`. One with no rows is left out.

use std::cmp::Reverse;
use std::io::{self, Write};

use wavelens::explain::{Cost, Explanation, Loop, Measured, Occupancy, Place, Possible};
use wavelens_isa::mnemonic;

use super::render::{address, hidden_share, or_dash, rounded, source_heading};
use crate::ui::table::Table;
use crate::ui::text::{clip, counted, grouped, percent, safe, short_source};

pub fn write(out: &mut dyn Write, explanation: &Explanation, top: usize) -> io::Result<()> {
    let mut sections = Sections { out, explanation, top };
    sections.classes()?;
    sections.loops()?;
    sections.waits()?;
    sections.barriers()?;
    sections.source_lines()?;
    sections.branches()?;
    sections.markers()?;
    occupancy(out, &explanation.occupancy)
}

struct Sections<'a> {
    out: &'a mut dyn Write,
    explanation: &'a Explanation,
    top: usize,
}

impl Sections<'_> {
    /// Writes the first `most` of `rows`.
    fn table<const N: usize>(
        &mut self,
        (title, most): (&str, usize),
        headings: [&str; N],
        rows: impl ExactSizeIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let (count, mut table) = (rows.len(), Table::new(headings));
        if count.min(most) == 0 {
            return Ok(());
        }
        rows.take(most).for_each(|row| table.row(row));
        let cut = if count > most { format!(" (the first {most} of {})", grouped(count)) } else { String::new() };
        write!(self.out, "\n{title}{cut}\n{table}")
    }

    fn share(&self) -> impl Fn(i64) -> String + use<> {
        let total = self.explanation.totals.cost as f64;
        move |cycles| percent(cycles as f64, total)
    }

    fn classes(&mut self) -> io::Result<()> {
        let share = self.share();
        let rows = self.explanation.classes.iter().map(|class| {
            let Cost { cost, hits, latency, stall, idle, .. } = class.cycles;
            let (issue, hidden) = (or_dash(stall.map(|stall| latency - stall)), hidden_share(&class.cycles));
            [
                class.class.to_string(),
                grouped(cost),
                share(cost),
                grouped(hits),
                or_dash(stall),
                issue,
                or_dash(idle),
                hidden,
            ]
        });
        let headings = ["Class", ">Cost", ">Share", ">Hits", ">Stall", ">Issue", ">Idle", ">Hidden"];
        self.table(("By instruction class", usize::MAX), headings, rows)
    }

    fn loops(&mut self) -> io::Result<()> {
        let (share, mut loops) = (self.share(), Vec::from_iter(&self.explanation.loops));
        loops.sort_by_key(|found| Reverse(found.cost));
        loops[..self.top.min(self.explanation.loops.len())].sort_by_key(|found| (found.code_object, found.head));
        let row = |found: &&Loop| {
            let (time, matrix) = (found.iteration_time, found.matrix.clone().unwrap_or_default());
            let absent = if matrix.unknown.is_empty() { "-" } else { "unknown" };
            let efficiency =
                |share: Option<f64>| share.map_or(absent.to_owned(), |share| format!("{:.2}%", 100.0 * share));
            [
                format!("{}{:#x}-{:#x}", "  ".repeat(found.depth.min(8)), found.head, found.end()),
                grouped(found.cost),
                share(found.cost),
                grouped(found.iterations),
                or_dash(time.map(|time| time.min)),
                or_dash(time.map(|time| time.median)),
                or_dash(time.map(|time| time.p95)),
                matrix.cycles_per_iteration.map_or(absent.to_owned(), rounded),
                efficiency(matrix.efficiency_per_wave),
                efficiency(matrix.efficiency_per_simd),
                short_source(&found.source),
            ]
        };
        let source = if loops.iter().any(|found| !found.source.is_empty()) { "Source" } else { "" };
        let headings = [
            "Loop",
            ">Cost",
            ">Share",
            ">Iterations",
            ">Min",
            ">Median",
            ">95th",
            ">Matrix",
            ">Per wave",
            ">Per SIMD",
            source,
        ];
        self.table(
            ("Loops, with the cycles of an iteration and matrix efficiency", self.top),
            headings,
            loops.iter().map(row),
        )?;
        let unknown: std::collections::BTreeSet<&String> =
            loops.iter().flat_map(|found| &found.matrix).flat_map(|matrix| &matrix.unknown).collect();
        unknown.iter().try_for_each(|name| writeln!(self.out, "  No matrix cycle count is known for {}.", safe(name)))
    }

    fn waits(&mut self) -> io::Result<()> {
        let (share, waits) = (self.share(), &self.explanation.waits);
        let rows = waits.charged.iter().map(|producer| {
            let (charge, place) = (producer.charge, &producer.place);
            let others =
                if producer.waits.len() > 1 { format!(" +{}", producer.waits.len() - 1) } else { String::new() };
            [
                grouped(charge.cycles),
                share(charge.cycles),
                address(place.pc),
                format!(
                    "{}{}",
                    clip(mnemonic(&place.text), 28),
                    if charge.shared_cycles > 0 { " (shared)" } else { "" }
                ),
                producer.waits.first().map_or(String::new(), |edge| address(edge.pc) + &others),
                rounded(charge.distance_instructions),
                rounded(charge.distance_cycles),
                rounded(charge.retired),
                short_source(&place.source),
            ]
        });
        let title = format!(
            "Waits, by the operation waited for: {} cycles, {} of them unattributed and {} shared",
            or_dash(waits.total_cycles),
            or_dash(waits.unattributed_cycles),
            grouped(waits.shared_cycles)
        );
        let source = source_heading(waits.charged.iter().map(|producer| &producer.place));
        let headings = [
            ">Charged",
            ">Share",
            "Address",
            "Operation",
            "Wait",
            ">Instructions to it",
            ">Cycles to it",
            ">Retires",
            source,
        ];
        self.table((&title, self.top), headings, rows)
    }

    fn barriers(&mut self) -> io::Result<()> {
        let (share, barriers) = (self.share(), &self.explanation.barriers);
        let named = |place: &Place| format!("{} {}", address(place.pc), clip(mnemonic(&place.text), 28));
        let rows = barriers.iter().map(|barrier| {
            let all: f64 = barrier.causes.iter().map(|cause| cause.cycles as f64).sum();
            let cause = barrier.causes.first().map_or("-".to_owned(), |cause| {
                let awaited =
                    cause.waiting_for.as_ref().map_or(String::new(), |place| format!(" for {}", named(place)));
                let stalled_on = cause.stalled_on.as_ref().map_or("nothing".to_owned(), named);
                format!("{stalled_on}{awaited} ({})", percent(cause.cycles as f64, all))
            });
            let (place, cost) = (&barrier.place, barrier.cost);
            [
                grouped(cost),
                share(cost),
                address(place.pc),
                or_dash(barrier.executions),
                cause,
                short_source(&place.source),
            ]
        });
        let source = source_heading(barriers.iter().map(|barrier| &barrier.place));
        let headings =
            [">Cost", ">Share", "Address", ">Passes", "The last wave had stalled on (share of the waiting)", source];
        self.table(("Barriers", self.top), headings, rows)
    }

    fn source_lines(&mut self) -> io::Result<()> {
        let (share, lines) = (self.share(), &self.explanation.source_lines);
        if lines.iter().all(|line| line.line.is_empty()) {
            return Ok(());
        }
        let rows = lines.iter().map(|line| {
            let mut chain: Vec<String> =
                std::iter::once(&line.line).chain(&line.callers).map(|link| short_source(link)).collect();
            // The outermost callers are the user's own code.
            if chain.len() > 3 {
                chain.splice(1..chain.len() - 2, ["…".to_owned()]);
            }
            let chain = if line.line.is_empty() { "(no line)".to_owned() } else { chain.join(" <- ") };
            [grouped(line.cycles.cost), share(line.cycles.cost), hidden_share(&line.cycles), address(line.pc), chain]
        });
        self.table(
            ("By source line", self.top),
            [">Cost", ">Share", ">Hidden", "Costliest", "Line <- inlined from"],
            rows,
        )
    }

    fn branches(&mut self) -> io::Result<()> {
        let branches = &self.explanation.branches;
        let rows = branches.iter().map(|branch| {
            let (place, taken) = (&branch.place, percent(branch.taken as f64, branch.executions as f64));
            [grouped(branch.executions), taken, address(place.pc), clip(&place.text, 40), short_source(&place.source)]
        });
        let source = source_heading(branches.iter().map(|branch| &branch.place));
        self.table(("Conditional branches", self.top), [">Runs", ">Taken", "Address", "Instruction", source], rows)
    }

    fn markers(&mut self) -> io::Result<()> {
        let totals = &self.explanation.markers;
        let all: f64 = totals.markers.iter().map(|marker| marker.own_cycles as f64).sum();
        let rows = totals.markers.iter().map(|marker| {
            let (own, share) = (grouped(marker.own_cycles), percent(marker.own_cycles as f64, all));
            [
                grouped(marker.cycles),
                own,
                share,
                grouped(marker.count),
                clip(&marker.name, 48),
                short_source(&marker.location),
            ]
        });
        let title = "Marker scopes, over the waves of every compute unit";
        self.table(
            (title, self.top.saturating_mul(2)),
            [">Cycles", ">Own", ">Own share", ">Count", "Marker", ""],
            rows,
        )?;
        let faults = [
            (totals.unclosed, "scope", "never closed"),
            (totals.stray_exits, "exit", "closed no scope"),
            (totals.left_out, "marker", "past the limits"),
        ];
        let mut faults = faults.into_iter().filter(|(count, ..)| *count > 0);
        faults.try_for_each(|(count, noun, fault)| writeln!(self.out, "  ! {} {fault}", counted(count, noun)))
    }
}

fn occupancy(out: &mut dyn Write, Occupancy { measured, possible }: &Occupancy) -> io::Result<()> {
    let Some(measured) = measured else { return Ok(()) };
    writeln!(out, "\nOccupancy, in waves a SIMD")?;
    write_measured(out, measured)?;
    let Some(Possible { waves_per_simd, limited_by, vgprs, lds_bytes, workgroup_waves, from }) = possible else {
        return writeln!(out, "  Possible: unknown; it needs the kernel's resources, processor and wave size");
    };
    let needs = [
        Some(format!("{vgprs} registers")),
        lds_bytes.map(|bytes| format!("{} bytes of LDS", grouped(bytes))),
        workgroup_waves.map(|waves| format!("workgroups of {}", counted(waves, "wave"))),
        (*from == "metadata").then(|| "by the metadata".to_owned()),
    ];
    let needs: Vec<String> = needs.into_iter().flatten().collect();
    writeln!(out, "  Possible: {waves_per_simd}, limited by {} ({})", limited_by.join(" and "), needs.join(", "))?;
    if *from != "metadata" && f64::from(measured.peak_waves_per_simd) < waves_per_simd.floor() {
        writeln!(out, "  No SIMD was ever full: the grid is too small for that, or the waves too short.")?;
    }
    Ok(())
}

fn write_measured(out: &mut dyn Write, measured: &Measured) -> io::Result<()> {
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (mean, peak) = (measured.mean_waves_per_simd, measured.peak_waves_per_simd);
    let bar = |waves: &f64| BARS[((waves / f64::from(peak) * 7.0).round() as usize).min(7)];
    writeln!(
        out,
        "  Measured: {mean:.2} on average, {peak} at most  {}",
        String::from_iter(measured.over_time.iter().map(bar))
    )?;
    let (share, units) = (percent(measured.empty_share, 1.0), counted(measured.units, "compute unit"));
    let idle = match measured.idle_engines {
        0 => String::new(),
        engines => format!("; {} ran none of it", counted(engines, "traced engine")),
    };
    writeln!(out, "  Empty:    {share} of the span, over the {units} that ran it{idle}")
}
