//! What the metrics of a run are made from: the means of its counters, its GPU and its measured ceilings.

use std::sync::Arc;

use wavelens_analysis::metrics::{CallCounters, Catalogue, Evaluator, measured_ceiling_names};
use wavelens_core::Matcher;
use wavelens_core::words::some_of;
use wavelens_gpu::{Device, GpuName, cause_of_zeros};
use wavelens_tables::machine::Machine;
use wavelens_tables::totals::{CallMeans, GpuMeans, MeansRequest, counter_means};

use super::text::gpu_name;
use crate::tables::{Run, Tables};
use crate::{Diagnostic, DiagnosticKind, Error};

/// How to read the runs of some tables.
#[derive(Debug, Clone, Copy)]
pub struct SourceRequest<'a> {
    pub tables: &'a Tables,
    pub catalogue: &'a Catalogue,
    pub per_dispatch: bool,
    pub gpu: Option<GpuName>,
}

/// The calls of one run on one model of GPU.
#[derive(Debug, Clone)]
pub struct Source {
    pub run: String,
    pub gpu: Device,
    /// Every counter that was collected, sorted.
    pub counters: Vec<Arc<str>>,
    pub rows: Vec<CallMeans>,
    pub is_per_dispatch: bool,
    pub findings: Vec<Diagnostic>,
    zero_counters: Vec<Arc<str>>,
    measured_ceilings: Vec<(&'static str, f64)>,
}

impl<'a> SourceRequest<'a> {
    /// For the kernels of some tables, on the GPU that those name.
    pub fn of_kernels(tables: &'a Tables, catalogue: &'a Catalogue) -> Self {
        Self { tables, catalogue, per_dispatch: false, gpu: None }
    }

    /// The sources of a run, which has none if it has no counters, and what was wrong with its files.
    pub fn read(&self, run: &Run, matcher: &Matcher) -> Result<(Vec<Source>, Vec<Diagnostic>), Error> {
        let request = MeansRequest { per_dispatch: self.per_dispatch, is_wanted: &|name| self.catalogue.reads(name) };
        let means = counter_means(run, matcher, request)?;
        let mut findings = means.findings;
        if means.gpus.is_empty() {
            return Ok((Vec::new(), findings));
        }
        let machine = self.tables.machine_of(run, &measured_ceiling_names());
        findings.extend_from_slice(&machine.findings);
        let mut sources: Vec<Source> = means.gpus.into_iter().map(|means| self.source(run, means, &machine)).collect();
        findings.extend(sources.iter().filter_map(Source::warning_of_corrections));
        for source in &mut sources {
            source.findings.clone_from(&findings);
        }
        Ok((sources, findings))
    }

    fn source(&self, run: &Run, means: GpuMeans, machine: &Machine) -> Source {
        // The agents are the profiler's own record, and `sysinfo.csv` is pieced together from other tools.
        let stated = machine.device.as_ref().filter(|_| means.device.processor.is_empty()).unwrap_or(&means.device);
        Source {
            run: run.name().to_owned(),
            gpu: Device::new(stated, self.gpu),
            counters: means.counters,
            rows: means.rows,
            is_per_dispatch: self.per_dispatch,
            findings: Vec::new(),
            zero_counters: means.zero_counters,
            measured_ceilings: machine.ceilings.clone(),
        }
    }
}

impl Source {
    pub fn evaluator<'a>(&'a self, catalogue: &'a Catalogue) -> Evaluator<'a> {
        Evaluator::new(catalogue, &self.gpu, &self.measured_ceilings, &self.zero_counters)
    }

    /// An error if the user has named another GPU than the files do.
    pub fn check_named_gpu(&self, named: Option<GpuName>) -> Result<(), Error> {
        let Some(named) = named.filter(|named| !named.can_be(&self.gpu)) else { return Ok(()) };
        let own = gpu_name(&self.gpu);
        let other = gpu_name(&Device::named(named));
        Err(Error::unfit(format_args!("its files say that it ran on {own}, not {other}")).at(&self.run).see(&["gpu"]))
    }

    fn warning_of_corrections(&self) -> Option<Diagnostic> {
        if self.gpu.corrections.is_empty() {
            return None;
        }
        let message = format!("what its files say of the GPU is corrected: {}", self.gpu.corrections.join("; "));
        Some(Diagnostic::new(DiagnosticKind::WrongGpuFacts, message).at(&self.run, None))
    }

    /// A warning if every counter is zero throughout, or if some are and `has_cost_metrics`.
    pub fn warning_of_zeros(&self, has_cost_metrics: bool) -> Option<Diagnostic> {
        const NAMED: usize = 4;
        if self.zero_counters.is_empty() || (!has_cost_metrics && self.zero_counters.len() < self.counters.len()) {
            return None;
        }
        let message = format!("these counters are zero throughout: {}", some_of(&self.zero_counters, NAMED));
        let warning = Diagnostic::new(DiagnosticKind::ZeroCounters, message).at(&self.run, None);
        match self.gpu.processor.as_deref().and_then(|processor| cause_of_zeros(processor, &self.zero_counters)) {
            Some(cause) => Some(warning.advise(cause)),
            None => Some(warning),
        }
    }
}

pub fn counters_of(row: &CallMeans) -> CallCounters<'_> {
    CallCounters { kernel: &row.kernel, calls: row.calls, time_ns: row.time_ns, values: &row.values }
}
