//! Turning a capture into one side of a comparison.

use std::collections::BTreeSet;

use wavelens_analysis::diff::{Call, Facts, GpuModel, Grid, PathProfile, RunCalls, Side, StatedCalls, TraceSide};
use wavelens_analysis::path::{PathFinder, PathTotals};
use wavelens_core::{Matcher, condensed};
use wavelens_tables::totals;

use crate::analysis::Launch;
use crate::reading::Reading;
use crate::schedule::Held;
use crate::tables::{self, Agent, AgentId, AgentKind, Kind, Record, Run, RunCounters, Subject, Total, selected};
use crate::trace::{Decoded, Dispatch};
use crate::{Diagnostic, Error, Impact, KernelName, Severity};

/// Decodes `dispatches`, and makes a side of those whose kernels are selected.
pub fn of_traces(reading: &mut Reading<'_>, dispatches: &[Dispatch]) -> Result<TraceSide, Error> {
    let mut side = TraceSide::default();
    reading.each_dispatch(
        dispatches,
        Held::Listing,
        |dispatch| dispatch.analyze(PathFinder::without_gains),
        |_, decoded| Ok(decoded),
        |dispatch, decoded| {
            add_dispatch(&mut side, &decoded, facts(dispatch, &decoded, decoded.output.as_ref().ok()));
            Ok(())
        },
    )?;
    side.errors.clone_from(&reading.errors);
    Ok(side)
}

/// Adds a decoded dispatch to a side.
pub fn add_dispatch<T>(side: &mut TraceSide, decoded: &Decoded<T>, facts: Facts) {
    let profile = &decoded.profile;
    side.add(profile.kernel.clone().unwrap_or_default(), &profile.listing, &decoded.program, facts);
}

/// What a comparison needs to know of a decoded dispatch besides its listing.
pub fn facts<T>(dispatch: &Dispatch, decoded: &Decoded<T>, path: Option<&PathTotals>) -> Facts {
    let profile = &decoded.profile;
    let info = dispatch.info(decoded);
    let engines = dispatch.traces().len();
    let lds_bytes = info.resources.launched_lds_bytes(info.processor);
    let gpu = dispatch.gpu(profile);
    Facts {
        dispatch: dispatch.name().to_owned(),
        id: dispatch.number(),
        gpu: gpu.processor.map(|processor| GpuModel { processor, product: gpu.product }),
        waves: profile.waves.map(|waves| waves.matched_waves),
        launches: profile.launches.filter(|_| engines > 0).map(|launches| launches as f64 / engines as f64),
        folder_launches: profile.launches.filter(|_| engines == 0).map(|launches| launches as f64),
        span: profile.span,
        launch: profile.launch.map(|launch| Launch { lds_bytes: lds_bytes.unwrap_or(launch.lds_bytes), ..launch }),
        peak_waves_per_simd: None,
        path: path.zip(profile.waves).and_then(|(path, waves)| PathProfile::new(path, waves.matched_waves)),
        findings: profile.findings.clone(),
    }
}

/// Whether the counters of tables are wanted. They are often most of the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Counters {
    Compared,
    Ignored,
}

/// The side of some traces, with the timed calls of the tables beside them.
pub fn with_calls(traces: TraceSide, reading: &mut Reading<'_>) -> Result<Side, Error> {
    let mut side = Side::from(traces);
    add_tables(&mut side, reading, Counters::Ignored)?;
    Ok(side)
}

/// Makes a side of the selected kernels of a capture's tables. It is an error if no run can be read.
pub fn of_tables(reading: &mut Reading<'_>) -> Result<Side, Error> {
    let mut side = Side::default();
    add_tables(&mut side, reading, Counters::Compared)?;
    match side.run_errors.last() {
        Some(error) if reading.results() == 0 => Err(error.clone()),
        _ => Ok(side),
    }
}

/// Adds the selected kernels of a capture's tables, if it has any.
pub fn add_tables(side: &mut Side, reading: &mut Reading<'_>, counters: Counters) -> Result<(), Error> {
    if !reading.capture.has_tables() {
        return Ok(());
    }
    let known_diagnostics = reading.diagnostics.len();
    let known_errors = reading.errors.len();
    let traced_ids = reading.capture.traces().dispatches().iter().filter_map(Dispatch::number).collect();
    let results = reading
        .map_runs(reading.capture.tables(), |run, matcher| RunTotals::read(run, matcher, &traced_ids, counters))?;
    for run in results.runs {
        side.gpus.extend(run.gpus());
        side.add_run(run.calls);
        for kernel in run.counters.iter().flat_map(|counters| &counters.kernels) {
            let name = KernelName::spelled(&kernel.name);
            for (counter, total) in &kernel.values {
                side.add_counter(&name, counter, total.dispatches, total.mean);
            }
        }
    }
    side.run_errors = reading.errors[known_errors..].to_vec();
    let own = reading.diagnostics[known_diagnostics..].iter().filter(|found| found.severity != Severity::Note);
    side.findings = condensed(own.filter(|found| found.impact != Impact::LeftOut || side.run_errors.is_empty()), 1);
    Ok(())
}

#[derive(Default)]
struct RunTotals {
    calls: RunCalls,
    counters: Option<RunCounters>,
    agents: Vec<Agent>,
    /// Those that the selected calls ran on.
    used_agents: BTreeSet<AgentId>,
}

impl RunTotals {
    /// More agents than any host has.
    const MOST_AGENTS: usize = 4096;

    fn read(
        run: &Run,
        matcher: &Matcher,
        traced_ids: &BTreeSet<u64>,
        counters: Counters,
    ) -> Result<(Self, Vec<Diagnostic>), Error> {
        let mut totals = Self::default();
        let mut findings = selected::for_each(run, matcher, &[Kind::Agent, Kind::Dispatch, Kind::Total], |record| {
            match record {
                Record::Agent(agent) if totals.agents.len() < Self::MOST_AGENTS => totals.agents.push(agent),
                Record::Dispatch(dispatch) => totals.add_call(dispatch, traced_ids)?,
                Record::Total(total) if total.subject == Subject::Kernel => totals.add_statistics(total)?,
                _ => {}
            }
            Ok(())
        })?;
        if counters == Counters::Compared {
            let counters = totals::counters(run, matcher)?;
            // A file that holds both is read twice, and says the same each time.
            let new: Vec<_> = counters.findings.iter().filter(|finding| !findings.contains(finding)).cloned().collect();
            findings.extend(new);
            totals.counters = Some(counters);
        }
        Ok((totals, findings))
    }

    fn add_call(&mut self, dispatch: tables::Dispatch, traced_ids: &BTreeSet<u64>) -> Result<(), Error> {
        if self.used_agents.len() < Self::MOST_AGENTS {
            self.used_agents.extend(dispatch.agent);
        }
        let call = Call {
            grid: dispatch.grid_size.map(|size| Grid { size, workgroup_size: dispatch.workgroup_size }),
            duration_ns: dispatch.time.map(tables::Span::duration_ns),
            traced_id: dispatch.id.filter(|id| traced_ids.contains(id)),
            vgprs: dispatch.vgprs.map(|vgprs| vgprs.saturating_add(dispatch.accum_vgprs.unwrap_or(0))),
        };
        self.calls.add(dispatch.kernel, call)
    }

    fn add_statistics(&mut self, total: Total) -> Result<(), Error> {
        let Total { name, calls, total_ns, min_ns, max_ns, stddev_ns, .. } = total;
        self.calls.add_stated(name, StatedCalls { count: calls, total_ns, min_ns, max_ns, stddev_ns })
    }

    /// The GPUs that the calls ran on, or else all those of the host.
    fn gpus(&self) -> Vec<GpuModel> {
        let mut gpus: Vec<&Agent> =
            self.used_agents.iter().flat_map(|id| totals::gpus_called(&self.agents, *id)).collect();
        if gpus.is_empty() {
            gpus.extend(self.agents.iter().filter(|agent| agent.kind == AgentKind::Gpu));
        }
        let models = gpus.into_iter().map(|gpu| GpuModel {
            processor: gpu.name.clone(),
            product: Some(gpu.product_name.clone()).filter(|name| !name.is_empty()),
        });
        models.collect()
    }
}
