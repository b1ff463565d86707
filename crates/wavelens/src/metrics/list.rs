//! The table of metrics, without a capture.

use serde::Serialize;
use wavelens_analysis::metrics::Catalogue;
use wavelens_render::{Document, Table, quote};

use super::text::formulas;
use super::{Definition, Description};
use crate::text::View;
use crate::{Answer, Error, Outcome};

/// Metrics with their formulas.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MetricList {
    /// In the order of the table.
    pub metrics: Vec<Description>,
}

/// Every metric, with these of the user's own; or only the one with the id `only`.
pub fn list(definitions: &[Definition], only: Option<&str>) -> Result<Answer<MetricList>, Error> {
    let catalogue = Catalogue::new(definitions)?;
    let metrics = match only {
        Some(id) => vec![catalogue.describe(id)?],
        None => catalogue.descriptions(),
    };
    Ok(Answer::new(MetricList { metrics }, Vec::new()))
}

impl Outcome for MetricList {
    fn lay_out(&self, document: &mut Document, view: &View) {
        if self.metrics.len() == 1 || view.full {
            for metric in &self.metrics {
                formulas::lay_out(document, metric);
            }
            return;
        }
        let mut table = Table::new(["Topic", "Id", "Unit", "Metric"]);
        for metric in &self.metrics {
            table.row([metric.topic.title(), &quote(&metric.id), metric.unit, &metric.title]);
        }
        document.table(table).paragraph().line("--describe ID shows a metric's formulas, and --full those of all.");
    }
}
