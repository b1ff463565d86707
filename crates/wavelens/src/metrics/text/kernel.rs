//! One kernel's limit and main metrics.

use wavelens_core::words::{counted, duration, trimmed};
use wavelens_core::{Order, real_key};
use wavelens_render::text::kernel_label;
use wavelens_render::{Document, Table, quote, strong};

use super::{cell, defined_metrics, percent, share_of_peak};
use crate::metrics::{Ceilings, KernelMetrics, Measurement, RooflinePoint};

/// The rates of each type of arithmetic, which are shown unless they are 0.
const TYPED_RATES: &[&str] = &[
    "matrix_f64_gflop_per_s",
    "matrix_f32_gflop_per_s",
    "matrix_f16_gflop_per_s",
    "matrix_bf16_gflop_per_s",
    "matrix_f8_gflop_per_s",
    "matrix_f6f4_gflop_per_s",
    "matrix_i8_gop_per_s",
    "vector_f64_gflop_per_s",
    "vector_f32_gflop_per_s",
    "vector_f16_gflop_per_s",
    "vector_integer_gop_per_s",
];
const TOTAL_RATES: &[&str] = &["matrix_gflop_per_s", "vector_gflop_per_s"];
const BANDWIDTHS: &[&str] =
    &["memory_read_gb_per_s", "memory_write_gb_per_s", "l2_gb_per_s", "l1_gb_per_s", "lds_gb_per_s"];

/// Those that the overview or a limit has besides.
const SUMMARIES: &[&str] = &["gflop_per_s", "memory_gb_per_s", "lds_conflict_percent"];

/// A line of figures: its label, and each metric's id with a phrase in which `#` stands for its value.
struct Line {
    label: &'static str,
    phrases: &'static [(&'static str, &'static str)],
}

const LINES: &[Line] = &[
    Line {
        label: "Busy",
        phrases: &[
            ("matrix_busy_percent", "matrix unit #"),
            ("vector_busy_percent", "vector unit #"),
            ("scalar_busy_percent", "scalar unit #"),
            ("lds_busy_percent", "LDS #"),
            ("address_busy_percent", "address unit #"),
        ],
    },
    Line {
        label: "Caches",
        phrases: &[
            ("l1_hit_percent", "# hits in L1"),
            ("l2_hit_percent", "# hits in L2"),
            ("coalescing_percent", "# coalescing (25% is none, or 16 bytes a lane)"),
        ],
    },
    Line {
        label: "LDS bank conflicts",
        phrases: &[
            ("lds_conflict_ratio", "# for each useful cycle"),
            ("lds_conflicts_per_instruction", "# for each instruction"),
            ("lds_conflict_time_percent", "# of all cycles"),
        ],
    },
    Line {
        label: "Waves",
        phrases: &[("waves", "# a call"), ("occupancy_percent", "# occupancy"), ("active_lanes", "# active lanes")],
    },
    Line {
        label: "Wave cycles",
        phrases: &[
            ("executing_percent", "# executing"),
            ("issue_wait_percent", "# waiting to issue"),
            ("result_wait_percent", "# waiting for a result"),
        ],
    },
];

/// What stands in for the rates where there is no time.
const AMOUNTS: Line = Line {
    label: "A call",
    phrases: &[
        ("matrix_flops", "# matrix FLOP"),
        ("vector_flops", "# vector FLOP"),
        ("memory_read_bytes", "# bytes read"),
        ("memory_write_bytes", "# bytes written"),
    ],
};

/// Whether a metric is among those that the text shows by default, or that a limit rests on.
pub fn is_main(id: &str) -> bool {
    let mut of_lines = LINES.iter().flat_map(|line| line.phrases);
    [TYPED_RATES, TOTAL_RATES, BANDWIDTHS, SUMMARIES].iter().any(|ids| ids.contains(&id))
        || of_lines.any(|phrase| phrase.0 == id)
}

/// Whether the default text gives a metric's note: it shows the metric, and that is not next to nothing.
pub fn deserves_note(metric: &Measurement) -> bool {
    let is_negligible = metric.unit != "%" && metric.percent_of_peak().is_some_and(|share| share < 1.0);
    is_main(&metric.id) && !SUMMARIES.contains(&&*metric.id) && !is_negligible
}

impl Line {
    fn text(&self, kernel: &KernelMetrics) -> Option<String> {
        let mut phrases = Vec::new();
        for (id, phrase) in self.phrases {
            if let Some(metric) = kernel.metrics.get(id).filter(|metric| metric.least().is_some()) {
                phrases.push(phrase.replace('#', &cell(metric)));
            }
        }
        if phrases.is_empty() { None } else { Some(format!("  {}: {}", self.label, phrases.join(", "))) }
    }
}

fn calls(kernel: &KernelMetrics) -> String {
    let which = kernel.id.map_or_else(|| counted(kernel.calls, "call"), |id| format!("dispatch {id}"));
    match kernel.time_ns {
        Some(time_ns) => format!("{which} of {}", duration(time_ns)),
        None => format!("{which}, with no times"),
    }
}

fn limit_lines(kernel: &KernelMetrics) -> Vec<String> {
    let judgement = &kernel.judgement;
    let mut lines = vec![match judgement.limit {
        Some(limit) => format!("  {} {}", strong(&format!("Limit: {};", limit.title())), judgement.limit_reason),
        None => format!("  Limit: not known; {}", judgement.limit_reason),
    }];
    lines.extend(judgement.remarks.iter().map(|remark| format!("  {} {remark}", strong("Waste:"))));
    lines
}

pub fn lay_out_heading(document: &mut Document, number: usize, kernel: &KernelMetrics) {
    const NAME_WIDTH: usize = 80;
    let name = quote(&kernel_label(Some(&kernel.name), NAME_WIDTH));
    document.paragraph().line(format!("{number}. {name}: {}", calls(kernel))).lines(limit_lines(kernel));
}

pub fn lay_out_main(document: &mut Document, kernel: &KernelMetrics) {
    let mut table = Table::new(["Rate", ">Value", "Unit", ">Peak", ">Of peak"]);
    for rate in rates(kernel) {
        let peak = rate.peak.map_or(String::new(), |peak| trimmed(peak, 3));
        table.row([&*rate.title, &cell(rate), rate.unit, &peak, &share_of_peak(rate)]);
    }
    document.table(table);
    if kernel.time_ns.is_none() {
        document.lines(AMOUNTS.text(kernel));
    }
    document.lines(LINES.iter().filter_map(|line| line.text(kernel)));
    for metric in defined_metrics(kernel) {
        let value = metric.spelled(|value| trimmed(value, 6));
        let reason = metric.unknown.as_deref().unwrap_or_default();
        document.line(format!("  {}: {}", quote(&metric.id), value.unwrap_or(format!("unknown; {reason}"))));
    }
}

/// The known rates: arithmetic by type, or as a total where that is 0, and then the bandwidths.
fn rates(kernel: &KernelMetrics) -> Vec<&Measurement> {
    let mut rates = Vec::new();
    for total in TOTAL_RATES {
        let unit = total.trim_end_matches("gflop_per_s");
        let of_unit = TYPED_RATES.iter().filter(|id| id.starts_with(unit)).filter_map(|id| kernel.metrics.get(id));
        let typed: Vec<&Measurement> = of_unit.filter(|rate| rate.value.is_some_and(|rate| rate > 0.0)).collect();
        if typed.iter().all(|rate| rate.unit != "GFLOP/s") {
            rates.extend(kernel.metrics.get(total));
        }
        rates.extend(typed);
    }
    rates.extend(BANDWIDTHS.iter().filter_map(|id| kernel.metrics.get(id)));
    rates.retain(|rate| rate.least().is_some());
    rates
}

pub fn lay_out_roofline(document: &mut Document, kernel: &KernelMetrics, ceilings: &Ceilings) {
    let Some(point) = &kernel.roofline else { return };
    let least = if point.is_partial { "at least " } else { "" };
    let mut line = format!("  Roofline: {least}{} GFLOP/s", trimmed(point.gflop_per_s, 3));
    let levels: Vec<String> =
        point.levels.iter().map(|level| format!("{} {}", level.title, trimmed(level.intensity, 3))).collect();
    if let Some(bound) = bound_phrase(point, ceilings) {
        line += &bound;
    }
    document.line(line);
    if !levels.is_empty() {
        document.line(format!("  FLOP for each byte: {}", levels.join(", ")));
    }
}

fn bound_phrase(point: &RooflinePoint, ceilings: &Ceilings) -> Option<String> {
    let ceiling = ceilings.get(point.bound?)?;
    let attainable = point.attainable_gflop_per_s?;
    let share = percent(100.0 * point.gflop_per_s / attainable);
    let origin = if ceiling.measured { "measured" } else { "peak" };
    Some(format!(
        ", {share} of the {} that its lowest ceiling allows: {} ({origin})",
        trimmed(attainable, 3),
        ceiling.title
    ))
}

/// What the counters say of a kernel, in a few lines of another request's text.
pub fn lay_out_citation(document: &mut Document, kernel: &KernelMetrics) {
    document.paragraph().line(format!("By the counters of this kernel, over {} on the whole GPU:", calls(kernel)));
    document.lines(limit_lines(kernel));
    let mut phrases = Vec::new();
    let mut busiest: Vec<&Measurement> = rates(kernel).into_iter().filter(|rate| rate.least() > Some(0.0)).collect();
    busiest.greatest_first(|roof| real_key(roof.percent_of_peak().unwrap_or(0.0)));
    for rate in busiest.into_iter().take(3) {
        let share = rate.peak.map_or(String::new(), |_| format!(" ({})", share_of_peak(rate)));
        phrases.push(format!("{} {}{share}", rate.title, rate.with_unit().unwrap_or_default()));
    }
    if !phrases.is_empty() {
        document.line(format!("  Rates: {}", phrases.join(", ")));
    }
    document.lines(LINES.iter().filter_map(|line| line.text(kernel)));
}
