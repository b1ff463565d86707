//! Turning a capture into one side of a comparison.

use wavelens_analysis::diff::{Calls, Facts, TableSide, TraceSide};
use wavelens_core::condensed;
use wavelens_tables::totals;

use crate::analysis::Launch;
use crate::reading::Reading;
use crate::schedule::Held;
use crate::tables::{Agent, AgentKind, RunCounters, RunTimes};
use crate::trace::{Decoded, Dispatch};
use crate::{Error, KernelName, Severity};

/// Decodes `dispatches`, and makes a side of those whose kernels are selected.
pub fn of_traces(reading: &mut Reading<'_>, dispatches: &[Dispatch]) -> Result<TraceSide, Error> {
    let mut side = TraceSide::default();
    reading.each_dispatch(
        dispatches,
        Held::Listing,
        Dispatch::count,
        |_, decoded| Ok(decoded),
        |dispatch, decoded| {
            add_dispatch(&mut side, dispatch, &decoded);
            Ok(())
        },
    )?;
    side.errors.clone_from(&reading.errors);
    Ok(side)
}

/// Adds a decoded dispatch to a side.
pub fn add_dispatch(side: &mut TraceSide, dispatch: &Dispatch, decoded: &Decoded<()>) {
    let profile = &decoded.profile;
    let info = dispatch.info(decoded);
    let engines = dispatch.traces().len();
    let lds_bytes = info.resources.launched_lds_bytes(info.processor);
    let facts = Facts {
        dispatch: dispatch.name().to_owned(),
        processor: dispatch.gpu(profile).processor,
        waves: profile.waves.map(|waves| waves.matched_waves),
        launches: profile.launches.filter(|_| engines > 0).map(|launches| launches as f64 / engines as f64),
        span: profile.span,
        launch: profile.launch.map(|launch| Launch { lds_bytes: lds_bytes.unwrap_or(launch.lds_bytes), ..launch }),
        findings: profile.findings.clone(),
    };
    side.add(profile.kernel.clone().unwrap_or_default(), &profile.listing, &decoded.program, facts);
}

struct RunTotals {
    times: RunTimes,
    counters: RunCounters,
    agents: Vec<Agent>,
}

/// Makes a side of the selected kernels of a capture's tables. It is an error if no run can be read.
pub fn of_tables(reading: &mut Reading<'_>) -> Result<TableSide, Error> {
    let known_before = reading.diagnostics.len();
    let results = reading.map_runs(reading.capture.tables(), |run, matcher| {
        let times = totals::kernel_times(run, matcher)?;
        let counters = totals::counters(run, matcher)?;
        // A file that holds both is read twice, and says the same each time.
        let mut findings = times.findings.clone();
        findings.extend(counters.findings.iter().filter(|finding| !times.findings.contains(finding)).cloned());
        Ok((RunTotals { times, counters, agents: run.agents()? }, findings))
    })?;
    if let Some(error) = reading.errors.last().filter(|_| results.runs.is_empty()) {
        return Err(error.clone());
    }

    let mut side = TableSide::default();
    for (number, RunTotals { times, counters, agents }) in results.runs.into_iter().enumerate() {
        for kernel in &times.kernels {
            let calls = Calls { count: kernel.calls, mean_ns: kernel.mean_ns, stddev_ns: kernel.stddev_ns };
            side.add_calls(number, KernelName::spelled(&kernel.name), calls);
        }
        for kernel in &counters.kernels {
            let values = kernel.values.iter().map(|(name, total)| (&**name, total.dispatches, total.mean));
            side.add_counters(KernelName::spelled(&kernel.name), values);
        }
        side.gpus.extend(agents.into_iter().filter(|agent| agent.kind == AgentKind::Gpu).map(|gpu| gpu.name));
    }
    let own = reading.diagnostics[known_before..].iter().filter(|diagnostic| diagnostic.severity != Severity::Note);
    side.findings = condensed(own, 1);
    Ok(side)
}
