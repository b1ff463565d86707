//! Turns runs into the two sides of a comparison.

use std::collections::BTreeSet;

use rayon::prelude::*;
pub use wavelens_analysis::diff::*;
use wavelens_tables::totals::each_run;

use crate::tables::{self, AgentKind, Selection, Tables, canonical_name};
use crate::trace::{Dispatch, Profile, Run};

/// A kernel's name, or part of one, for pairing.
pub fn name(shown: &str) -> Name {
    Name { shown: shown.to_owned(), canonical: canonical_name(shown) }
}

const GFX950_LDS_BLOCK: u32 = 1280;

/// Adds a decoded dispatch to a side.
pub fn add_profile(side: &mut TraceSide, dispatch: &Dispatch, profile: &Profile) {
    let gpu = || Some(dispatch.tables().gpu(dispatch.number()?)?.name.clone());
    let engines = Some(dispatch.traces().len()).filter(|engines| *engines > 0);
    let (processor, mut launch) = (profile.processor.map(str::to_owned).or_else(gpu), profile.launch);
    // Most gfx950 traces name an earlier model in their header, whose blocks of LDS are smaller.
    if let (Some("gfx950"), Some(launch)) = (processor.as_deref(), &mut launch) {
        launch.lds_bytes = (launch.lds_bytes / dispatch.gfx9_lds_block()).saturating_mul(GFX950_LDS_BLOCK);
    }
    let facts = Facts {
        dispatch: dispatch.name().to_owned(),
        generation: profile.generation,
        processor,
        waves: profile.waves.map(|waves| waves.matched_waves),
        launches: profile.launches.zip(engines).map(|(launches, engines)| launches as f64 / engines as f64),
        span: profile.span,
        launch,
        findings: profile.findings.clone(),
    };
    side.add(name(profile.kernel.as_ref().map_or("", |kernel| &kernel.name)), &profile.listing, facts);
}

/// Compares two decoded dispatches, whatever their kernels are called.
pub fn of_profiles(before: (&Dispatch, &Profile), after: (&Dispatch, &Profile)) -> Result<TraceDiff, Error> {
    let side = |(dispatch, profile)| {
        let mut side = TraceSide::default();
        add_profile(&mut side, dispatch, profile);
        side
    };
    TraceDiff::new([before, after].map(side), &[])
}

/// Decodes a run, and makes a side of the dispatches that `keep` accepts.
pub fn trace_side(run: &Run, keep: impl Fn(&Profile) -> bool) -> TraceSide {
    let mut side = TraceSide::default();
    // A few at a time, so that memory follows the kernels and not the dispatches.
    for dispatches in run.dispatches().chunks(4 * rayon::current_num_threads()) {
        let profiles: Vec<_> = dispatches.par_iter().map(Dispatch::profile).collect();
        for (dispatch, profile) in dispatches.iter().zip(profiles) {
            match profile {
                Ok(profile) if keep(&profile) => add_profile(&mut side, dispatch, &profile),
                Ok(_) => {}
                Err(error) => side.errors.push(error.to_string()),
            }
        }
    }
    side
}

/// Makes a side of the runs in `tables`, with the kernels whose names contain `part`.
pub fn table_side(tables: &Tables, part: Option<&str>) -> Result<TableSide, tables::Error> {
    let read = |run: &tables::Run| Ok((run.kernel_times()?, run.counters(&Selection::default())?, run.agents()?));
    let (runs, mut findings) = each_run(tables, read)?;
    let wanted =
        |kernel: &str| Some(name(kernel)).filter(|kernel| part.is_none_or(|part| kernel.contains(&name(part))));
    let mut side = TableSide::default();
    for (number, (times, counters, agents)) in runs.into_iter().enumerate() {
        for kernel in &times.kernels {
            let calls = Calls { count: kernel.calls, mean_ns: kernel.mean_ns, stddev_ns: kernel.stddev_ns };
            wanted(&kernel.name).into_iter().for_each(|name| side.add_calls(number, name, calls));
        }
        for kernel in &counters.kernels {
            let values = || kernel.values.iter().map(|(name, total)| (&**name, total.dispatches, total.mean));
            wanted(&kernel.name).into_iter().for_each(|name| side.add_counters(name, values()));
        }
        side.gpus.extend(agents.into_iter().filter(|agent| agent.kind == AgentKind::Gpu).map(|gpu| gpu.name));
        findings.extend(times.findings.into_iter().chain(counters.findings));
    }
    let mut told = BTreeSet::new();
    findings.retain(|finding| told.insert((finding.file.clone(), finding.code)));
    side.findings = findings.iter().map(ToString::to_string).collect();
    Ok(side)
}

/// Compares two sets of table runs.
pub fn of_tables(before: &Tables, after: &Tables) -> Result<TableDiff, Box<dyn std::error::Error + Send + Sync>> {
    Ok(TableDiff::new([&table_side(before, None)?, &table_side(after, None)?], &[])?)
}
