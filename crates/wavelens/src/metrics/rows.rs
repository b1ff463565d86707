//! The metrics as a tidy table: a row for each kernel and each metric of which anything is known.

use std::sync::Arc;

use wavelens_analysis::metrics::Catalogue;
use wavelens_core::Matcher;
use wavelens_render::tidy::{Heading, RowWriter};

use super::source::{SourceRequest, counters_of};
use super::{Limit, Measurement};
use crate::columns::schema::Get::{Count, Real, Text};
use crate::columns::schema::{self, Columns, cells, text};
use crate::tables::{Run, Tables};
use crate::{Diagnostic, Error, ErrorKind};

struct MetricRow {
    kernel: Arc<str>,
    calls: u64,
    limit: Option<Limit>,
    metric: Measurement,
}

const METRICS: Columns<MetricRow> = &[
    ("kernel", Text(|row| text(&row.kernel))),
    ("calls", Count(|row| Some(row.calls))),
    ("limit", Text(|row| text(row.limit?.code()))),
    ("metric", Text(|row| text(&row.metric.id))),
    ("value", Real(|row| row.metric.value)),
    ("unit", Text(|row| text(row.metric.unit))),
    ("peak", Real(|row| row.metric.peak)),
    ("at_least", Real(|row| row.metric.at_least)),
    ("at_most", Real(|row| row.metric.at_most)),
];

pub fn headings() -> Vec<Heading> {
    schema::headings("run", METRICS)
}

/// Writes the rows of the selected kernels of one of the runs of `tables`, and returns what was wrong with its files.
pub fn write_run(
    writer: &mut dyn RowWriter,
    tables: &Tables,
    run: &Run,
    matcher: &Matcher,
) -> Result<Vec<Diagnostic>, Error> {
    if !run.may_have_counters() {
        return Ok(Vec::new());
    }
    let catalogue = Catalogue::new(&[])?;
    let (sources, findings) = match SourceRequest::of_kernels(tables, &catalogue).read(run, matcher) {
        Ok(read) => read,
        // Totals have limits that a stream of records has not, and those must not cost the other tables.
        Err(error) => return Ok(vec![error.within("the metrics are left out").left_out()]),
    };
    for source in &sources {
        let mut evaluator = source.evaluator(&catalogue);
        for means in &source.rows {
            let kernel = evaluator.evaluate(counters_of(means), None);
            for metric in kernel.metrics.iter().filter(|metric| metric.least().is_some()).cloned() {
                let limit = kernel.judgement.limit;
                let row = MetricRow { kernel: Arc::clone(&kernel.name), calls: kernel.calls, limit, metric };
                let written = writer.row(&mut cells(run.name(), METRICS, &row));
                written.map_err(|cause| Error::new(ErrorKind::Unwritable, cause))?;
            }
        }
    }
    Ok(findings)
}
