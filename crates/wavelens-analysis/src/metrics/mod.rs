//! Metrics derived from hardware counters, the roofline, and what limits a kernel.
//!
//! Every metric is a row of `table.rs`. A [`Catalogue`] parses those and the user's own, and an [`Evaluator`] applies
//! them to the counters of a call on one GPU.

mod catalogue;
mod constants;
mod describe;
mod evaluate;
mod expression;
mod limit;
mod measurement;
mod range;
mod roofline;
mod row;
mod table;

use std::sync::Arc;

use serde::Serialize;

pub use self::catalogue::{Catalogue, Definition};
pub use self::describe::{Description, FormulaText, Step};
pub use self::evaluate::{CallCounters, Evaluator};
pub use self::limit::{Judgement, Limit};
pub use self::measurement::{Measurement, Measurements};
pub use self::roofline::{Ceiling, Ceilings, LevelPoint, RooflinePoint, measured_ceiling_names};
pub use self::row::Topic;

/// The metrics of a kernel's mean call, or of one call.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KernelMetrics {
    /// The kernel, as the file spells it.
    pub name: Arc<str>,
    /// Of one call, its dispatch id in the first pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Of one call, where it ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// How many calls have counters.
    pub calls: u64,
    /// The time of a call, while its counters were collected.
    pub time_ns: Option<f64>,
    /// Its share of the time of all the selected calls.
    pub percent: Option<f64>,
    /// What limits it.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Its place under the roofline. `None` if it has no floating-point operations, or they are not known.
    pub roofline: Option<RooflinePoint>,
    /// By id. Counts are those of a call.
    pub metrics: Measurements,
    /// How the metric that was asked about comes out of this kernel's numbers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}
