//! Every metric of a kernel, and every ceiling of a GPU.

use wavelens_core::words::trimmed;
use wavelens_render::{Document, Table, quote};

use super::{cell, share_of_peak};
use crate::metrics::{Ceilings, KernelMetrics};

pub fn lay_out(document: &mut Document, kernel: &KernelMetrics) {
    let mut table = Table::new(["Topic", "Id", ">Value", "Unit", ">Peak", ">Of peak", "Why unknown"]);
    let mut topic = None;
    for metric in kernel.metrics.iter() {
        let is_first = topic.replace(metric.topic) != Some(metric.topic);
        let is_rate = metric.least().is_some() && metric.unit != "%";
        table.row([
            if is_first { metric.topic.title() } else { "" },
            &quote(&metric.id),
            &cell(metric),
            if is_rate { metric.unit } else { "" },
            &metric.peak.filter(|_| is_rate).map_or(String::new(), |peak| trimmed(peak, 3)),
            &share_of_peak(metric),
            metric.unknown.as_deref().unwrap_or_default(),
        ]);
    }
    document.table(table);
}

pub fn lay_out_ceilings(document: &mut Document, ceilings: &Ceilings) {
    let mut table = Table::new(["Ceiling", ">Value", "Unit", "From", "Because"]);
    for (of_kind, unit) in [(&ceilings.bandwidths, "GB/s"), (&ceilings.arithmetic, "GFLOP/s")] {
        for ceiling in of_kind {
            let origin = if ceiling.measured { "roofline.csv" } else { "the peak" };
            let note = ceiling.note.as_deref().unwrap_or_default();
            table.row([ceiling.title, &trimmed(ceiling.value, 3), unit, origin, note]);
        }
    }
    document.paragraph().table(table);
}
