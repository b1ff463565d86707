//! A metric's formulas as text.

use wavelens_render::text::kernel_label;
use wavelens_render::{Document, quote, strong};

use super::headline;
use crate::metrics::{Description, Family, FormulaText, RunMetrics, Step};
use crate::text::{View, rest_line};

fn title(metric: &Description) -> String {
    let unit = if metric.unit.is_empty() { String::new() } else { format!(", in {}", metric.unit) };
    format!("{}: {}{unit}", strong(&quote(&metric.id)), metric.title)
}

/// Every formula of a metric.
pub fn lay_out(document: &mut Document, metric: &Description) {
    document.paragraph().line(title(metric));
    for formula in &metric.formulas {
        let condition = formula.only_if.map_or(String::new(), |result| format!(", if that is {result}"));
        document.line(format!("  On {}: {}{condition}", families(formula), quote(&formula.formula)));
        document.lines(formula.note.map(|note| format!("    Note: {note}.")));
    }
    document.lines(metric.peak.as_ref().map(|peak| format!("  Peak: {}", quote(peak))));
}

fn families(formula: &FormulaText) -> String {
    if formula.families == Family::ALL {
        return "any GPU".to_owned();
    }
    let mut names: Vec<&str> = formula.families.iter().map(|family| family.name()).collect();
    if formula.on_unknown_gpu {
        names.push("unknown");
    }
    names.join(", ")
}

/// The formulas that were used for the first kernels of the first runs, with their numbers.
pub fn lay_out_with_numbers(document: &mut Document, metric: &Description, runs: &[RunMetrics], view: &View) {
    const NAME_WIDTH: usize = 80;
    const USUAL: usize = 2;
    document.line(title(metric));
    let shown_runs = if view.top.is_some() || view.full { runs.len() } else { runs.len().min(USUAL) };
    for run in &runs[..shown_runs] {
        document.paragraph().line(headline(run));
        let shown = view.top_or(USUAL).min(run.listed().len());
        for (number, kernel) in (1..).zip(&run.listed()[..shown]) {
            let call = kernel.id.map_or("its mean call".to_owned(), |id| format!("dispatch {id}"));
            let name = quote(&kernel_label(Some(&kernel.name), NAME_WIDTH));
            document.paragraph().line(format!("{number}. {name}, in {call}"));
            document.lines(kernel.steps.iter().flat_map(step_lines));
            let note = kernel.metrics.get(&metric.id).and_then(|measurement| measurement.note);
            document.lines(note.map(|note| format!("  Note: {note}.")));
        }
        document.lines(rest_line(run.rows - shown, "--top N"));
    }
    document.paragraph().lines(rest_line(runs.len() - shown_runs, "--full"));
}

fn step_lines(step: &Step) -> [String; 3] {
    [
        format!("  {} = {}", step.subject, quote(&step.formula)),
        format!("    = {}", quote(&step.with_numbers)),
        format!("    = {}", step.result),
    ]
}
