//! What to collect: the passes of counters, and the commands that run them.

use serde::Serialize;
use wavelens_core::words::counted;
use wavelens_gpu::{CounterPass, Device, Family, GpuName};
use wavelens_render::{Document, quote};

use super::text::gpu_name;
use crate::tables::Tables;
use crate::text::View;
use crate::{Answer, Error, Outcome};

/// Where the commands write a first capture, and the counters that a capture lacks.
const FIRST_FOLDER: &str = "counters";
pub(super) const MORE_FOLDER: &str = "more-counters";

/// The passes of a first capture on one GPU.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Plan {
    /// The GPU.
    pub gpu: Device,
    /// The most telling first.
    pub passes: Vec<PlannedPass>,
}

/// One run of the program, with no more counters than the hardware counts at once.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PlannedPass {
    /// What it tells.
    pub purposes: Vec<&'static str>,
    /// As rocprofv3 spells them.
    pub counters: Vec<String>,
    /// The command, with `PROGRAM` in place of the user's.
    pub command: String,
}

impl PlannedPass {
    pub(super) fn numbered(passes: Vec<CounterPass>, folder: &str) -> Vec<Self> {
        let mut planned = Vec::new();
        for (number, CounterPass { purposes, counters, .. }) in (1..).zip(passes) {
            let names = counters.join(" ");
            let command = format!("rocprofv3 --pmc {names} --output-format csv -d {folder}/pass_{number} -- PROGRAM");
            planned.push(Self { purposes, counters, command });
        }
        planned
    }
}

/// The passes that give every metric of a GPU but the latencies.
pub fn plan(gpu: GpuName) -> Result<Answer<Plan>, Error> {
    let Some(plan) = Plan::new(Device::named(gpu)) else {
        let families = Family::ALL.map(Family::name).join(", ");
        let message = format!("the counters of {} are not known; there are plans for {families}", gpu.processor());
        return Err(Error::unfit(message));
    };
    Ok(Answer::new(plan, Vec::new()))
}

/// The plan for the GPU of tables that have no counters, if it is known.
pub(super) fn for_tables(tables: &Tables, named: Option<GpuName>) -> Option<Plan> {
    let stated = tables.runs().first()?.stated_gpu().unwrap_or_default();
    Plan::new(Device::new(&stated, named))
}

impl Plan {
    fn new(gpu: Device) -> Option<Self> {
        Some(Self { passes: PlannedPass::numbered(gpu.family?.plan(), FIRST_FOLDER), gpu })
    }
}

impl Outcome for Plan {
    fn lay_out(&self, document: &mut Document, _: &View) {
        let passes = counted(self.passes.len(), "pass");
        document.line(format!("# {passes} for {}. Each runs PROGRAM once; stop after any.", gpu_name(&self.gpu)));
        if self.gpu.family.is_some_and(Family::is_rdna) {
            document.line("# Counters can read 0 outside a stable power state: amd-smi set --perf-level STABLE_STD");
        }
        for (number, pass) in (1..).zip(&self.passes) {
            document.paragraph().line(format!("# Pass {number}: {}", pass.purposes.join(", ")));
            document.line(quote(&pass.command));
        }
        document.paragraph().line(quote(&format!("wavelens metrics {FIRST_FOLDER}")));
    }
}
