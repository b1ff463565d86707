//! `wavelens summary`: what is here, can I trust it, and where does the time go?

mod render;

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::bail;
use rayon::prelude::*;
use serde::Serialize;
use wavelens::trace::{self, Counts, Dispatch, Finding, Generation, Load, Profile, Row, Rules, WaveCounts};

use super::Outcome;
use super::summary_tables::TablesSummary;
use super::traces::{DecodeArgs, Selection, path_text};
use crate::ui::{self, Output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How many instructions or kernels to list
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP)]
    top: usize,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

pub const DEFAULT_TOP: usize = 10;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    dispatches: Vec<DispatchSummary>,
    /// About files that belong to no dispatch.
    findings: Vec<Finding>,
    /// Why some dispatches or tables gave nothing.
    errors: Vec<String>,
    tables: Option<TablesSummary>,
}

#[derive(Debug, Serialize)]
struct DispatchSummary {
    name: String,
    number: Option<u64>,
    kernel: Option<String>,
    generation: Option<Generation>,
    processor: Option<String>,
    product: Option<String>,
    rules: Option<Rules>,
    traces: Vec<String>,
    code: Vec<String>,
    #[serde(flatten)]
    waves: Option<WaveCounts>,
    launches: Option<u64>,
    span: Option<i64>,
    assumed_loads: Vec<Load>,
    totals: Cycles,
    findings: Vec<Finding>,
    top: Vec<Costly>,
}

/// Counts, of which the earliest listings lack two.
#[derive(Debug, Clone, Copy, Serialize)]
struct Cycles {
    hits: i64,
    latency: i64,
    stall: Option<i64>,
    idle: Option<i64>,
    cost: i64,
}

#[derive(Debug, Serialize)]
struct Costly {
    #[serde(flatten)]
    pc: trace::Pc,
    text: String,
    source: String,
    #[serde(flatten)]
    cycles: Cycles,
}

impl DispatchSummary {
    fn new(dispatch: &Dispatch, profile: Profile, top: usize) -> Self {
        let known = profile.listing.has_stall_and_idle();
        let cycles = |counts: Counts| Cycles {
            hits: counts.hits,
            latency: counts.latency,
            stall: known.then_some(counts.stall),
            idle: known.then_some(counts.idle),
            cost: counts.cost(),
        };
        let mut rows: Vec<&Row> = profile.listing.instructions().filter(|row| row.counts.hits > 0).collect();
        rows.sort_by_key(|row| Reverse(row.counts.cost()));
        let costly = |row: &Row| Costly {
            pc: row.pc,
            text: row.text.clone(),
            source: row.source.clone(),
            cycles: cycles(row.counts),
        };
        let gpu = dispatch.number().and_then(|number| dispatch.tables().gpu(number));
        Self {
            name: dispatch.name().to_owned(),
            number: dispatch.number(),
            kernel: profile.kernel.map(|kernel| kernel.name),
            generation: profile.generation,
            processor: profile.processor.map(str::to_owned).or(gpu.map(|gpu| gpu.name.clone())),
            product: gpu.map(|gpu| gpu.product_name.clone()).filter(|name| !name.is_empty()),
            rules: profile.rules,
            traces: dispatch.traces().map(path_text).collect(),
            code: profile.code_files.iter().map(path_text).collect(),
            waves: profile.waves,
            launches: profile.launches,
            span: profile.span,
            assumed_loads: profile.assumed_loads,
            totals: cycles(profile.listing.total()),
            findings: profile.findings,
            top: rows.into_iter().take(top).map(costly).collect(),
        }
    }
}

impl Summary {
    /// Summarises the traces and tables under `paths`. It is an error if nothing there can be read.
    pub fn new(paths: &[PathBuf], selection: &Selection, options: trace::Options, top: usize) -> anyhow::Result<Self> {
        let mut summary = Self::default();
        let mut nothing_found = None;
        match selection.open(paths, None, options) {
            Ok(run) => summary.add_dispatches(&run, selection, top),
            Err(error) if matches!(error.downcast_ref(), Some(trace::Error::NothingFound { .. })) => {
                nothing_found = Some(error)
            }
            Err(error) => return Err(error),
        }
        match TablesSummary::new(paths, top, selection.kernel.as_deref()) {
            Ok(tables) => summary.tables = tables,
            Err(error) => summary.errors.push(error.to_string()),
        }
        if !summary.dispatches.is_empty() || summary.tables.is_some() {
            summary.errors.iter().for_each(ui::error);
            return Ok(summary);
        }
        let last = summary.errors.pop();
        summary.errors.iter().for_each(ui::error);
        match (last, nothing_found) {
            (Some(error), _) => bail!(error),
            (None, Some(error)) => bail!("{error}; and for rocprof tables (CSV, JSON, SQLite and text)"),
            (None, None) => Err(selection.no_such_kernel()),
        }
    }

    fn add_dispatches(&mut self, run: &trace::Run, selection: &Selection, top: usize) {
        let summarise = |dispatch: &Dispatch| {
            let profile = dispatch.profile()?;
            Ok(selection.chooses(&profile).then(|| DispatchSummary::new(dispatch, profile, top)))
        };
        for result in run.dispatches().par_iter().map(summarise).collect::<Vec<Result<_, trace::Error>>>() {
            match result {
                Ok(dispatch) => self.dispatches.extend(dispatch),
                Err(error) => self.errors.push(error.to_string()),
            }
        }
        self.findings = run.findings().to_vec();
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let summary = Summary::new(&args.paths, &args.selection, args.decoding.options()?, args.top)?;
    output.print(&summary)?;
    Ok(Outcome::finding_if(!summary.errors.is_empty()))
}
