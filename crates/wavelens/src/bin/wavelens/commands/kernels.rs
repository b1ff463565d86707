//! `wavelens kernels`.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;
use wavelens::tables::{Finding, Run, RunTimes, Tables};
use wavelens_tables::totals::each_run;

use crate::commands::Outcome;
use crate::ui::text::safe;
use crate::ui::timings::{DETAILED, dispatches_in, gpus_table, headline, place, runs_table, warn_of, write_timings};
use crate::ui::{Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders that a profiler wrote
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only kernels whose names contain this
    #[arg(long, value_name = "TEXT")]
    kernel: Option<String>,
    /// How many kernels to list for each run and GPU [default: a screenful; all in JSON]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

#[derive(Debug, Serialize)]
struct Kernels {
    runs: Vec<RunTimes>,
    findings: Vec<Finding>,
    #[serde(skip)]
    top: Option<usize>,
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let (mut runs, findings) = each_run(&Tables::open(&args.paths)?, Run::kernel_times)?;
    warn_of(findings.iter().chain(runs.iter().flat_map(|run| &run.findings)));
    let had_kernels = runs.iter().any(|run| !run.kernels.is_empty());
    let top = args.top.filter(|_| output.is_json()).unwrap_or(usize::MAX);
    let matching: usize = runs.iter_mut().map(|run| run.narrow(args.kernel.as_deref(), top)).sum();
    if let Some(part) = args.kernel.filter(|_| had_kernels && matching == 0) {
        anyhow::bail!("no kernel's name contains \"{part}\"");
    }
    output.print(&Kernels { runs, findings, top: args.top })?;
    Ok(Outcome::Fine)
}

impl Report for Kernels {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let runs: Vec<&RunTimes> = self.runs.iter().filter(|run| run.dispatches > 0).collect();
        if runs.is_empty() {
            return writeln!(out, "No kernel dispatches were recorded. rocprofv3 records them with --kernel-trace.");
        }
        if self.runs.len() > 1 {
            write!(out, "{}", runs_table(&self.runs))?;
        }
        if runs.len() > DETAILED && self.top.is_none() {
            return writeln!(out, "\nFor each run's kernels, give --top N or the files of one run.");
        }
        let parts: usize = runs.iter().map(|run| 1 + run.gpus.len().min(DETAILED)).sum();
        let top = self.top.unwrap_or((36 / parts).clamp(3, 20));
        for run in runs {
            if self.runs.len() > 1 {
                writeln!(out)?;
            }
            writeln!(out, "{}: {}", safe(&run.run), headline(run))?;
            write_timings(out, "Kernel", &run.kernels, top)?;
            if run.gpus.len() > DETAILED && self.top.is_none() {
                write!(out, "\n{}", gpus_table(&run.gpus))?;
                continue;
            }
            for gpu in &run.gpus {
                writeln!(out, "\n{}: {}", place(gpu, &run.gpus), dispatches_in(gpu.dispatches, gpu.total_ns))?;
                write_timings(out, "Kernel", &gpu.kernels, top)?;
            }
        }
        Ok(())
    }
}
