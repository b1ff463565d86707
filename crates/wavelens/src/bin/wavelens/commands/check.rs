//! `wavelens check`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use wavelens::tables::{Finding, Severity, Tables};
use wavelens_tables::check::{AgentIndex, Checked, Input, Mode, Options, check, host_agents, run_of};

use crate::commands::Outcome;
use crate::ui::text::{clip, counted, safe};
use crate::ui::timings::condensed;
use crate::ui::{Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders that a profiler wrote
    #[arg(
        value_name = "PATH",
        required_unless_present_any = ["csv_kernel_input", "csv_memory_copy_input", "csv_memory_allocation_input"]
    )]
    paths: Vec<PathBuf>,
    /// The mode that rocprofv3 was given; every agent cell must fit it [default: work it out]
    #[arg(long, value_name = "MODE", value_parser = modes())]
    agent_index: Option<Mode>,
    /// A kernel trace; with the two below, it makes one run
    #[arg(long, value_name = "FILE")]
    csv_kernel_input: Option<PathBuf>,
    /// A memory copy trace
    #[arg(long, value_name = "FILE")]
    csv_memory_copy_input: Option<PathBuf>,
    /// A memory allocation trace
    #[arg(long, value_name = "FILE")]
    csv_memory_allocation_input: Option<PathBuf>,
    /// Take the agents from this JSON, database or agent_info.csv, which may be from another run on the host
    #[arg(long, value_name = "FILE")]
    json_input: Option<PathBuf>,
}

fn modes() -> impl TypedValueParser<Value = Mode> {
    let named = |name: String| Mode::ALL.into_iter().find(|mode| mode.name() == name).ok_or("no such mode");
    PossibleValuesParser::new(Mode::ALL.map(Mode::name)).try_map(named)
}

#[derive(Debug, Serialize)]
struct Verdict {
    passed: bool,
    errors: u64,
    warnings: u64,
    runs: Vec<Checked>,
    findings: Vec<Finding>,
}

/// AMD's validator takes a pattern that matches one file, since file names hold process ids.
fn one_file(pattern: &Path) -> anyhow::Result<PathBuf> {
    let Some(text) = pattern.to_str().filter(|text| !pattern.exists() && text.contains(['*', '?', '['])) else {
        return Ok(pattern.to_owned());
    };
    let mut matches: Vec<PathBuf> = glob::glob(text)?.collect::<Result<_, _>>()?;
    if matches.len() != 1 {
        bail!("{text} matches {}, and must match one", counted(matches.len(), "file"));
    }
    Ok(matches.remove(0))
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let agents = args.json_input.map(|path| anyhow::Ok(host_agents(&one_file(&path)?)?)).transpose()?;
    let options = Options { mode: args.agent_index, agents };
    let named = [
        (Input::Kernels, args.csv_kernel_input),
        (Input::Copies, args.csv_memory_copy_input),
        (Input::Allocations, args.csv_memory_allocation_input),
    ];
    let named = named.into_iter().filter_map(|(input, path)| Some(one_file(&path?).map(|path| (input, path))));
    let named: Vec<_> = named.collect::<Result<_, _>>()?;
    let tables = if args.paths.is_empty() { Tables::default() } else { Tables::open(&args.paths)? };
    let named_run = if named.is_empty() { None } else { Some(run_of(&named)?) };

    let (runs, mut findings) = check(&tables.runs().iter().chain(&named_run).collect::<Vec<_>>(), &options)?;
    findings.extend_from_slice(tables.findings());
    findings.sort_by_key(|finding| finding.severity);
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).map(|f| 1 + f.more).sum();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    output.print(&Verdict { passed: errors == 0, errors, warnings, runs, findings })?;
    Ok(Outcome::finding_if(errors > 0))
}

impl Report for Verdict {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        const LINES: usize = 40;
        let findings = condensed(&self.findings, 3);
        for finding in findings.iter().take(LINES) {
            let level = if finding.severity == Severity::Error { "error" } else { "warning" };
            writeln!(out, "{level}: {} [{}]", clip(&finding.to_string(), 400), finding.code)?;
        }
        if findings.len() > LINES {
            writeln!(out, "and {} more, which --json lists", findings.len() - LINES)?;
        }
        let mut verdicts = BTreeMap::<String, Vec<&str>>::new();
        for (run, index) in self.runs.iter().filter_map(|run| Some((&run.run, run.agent_index.as_ref()?))) {
            verdicts.entry(describe(index)).or_default().push(run);
        }
        for (verdict, runs) in verdicts {
            let whose = if runs.len() == 1 { safe(runs[0]).into_owned() } else { counted(runs.len(), "run") };
            writeln!(out, "Agent index of {whose}: {verdict}")?;
        }
        let files = counted(self.runs.iter().map(|run| run.files.len()).sum::<usize>(), "file");
        let records = counted(self.runs.iter().map(|run| run.records).sum::<u64>(), "record");
        let (errors, warnings) = (counted(self.errors, "error"), counted(self.warnings, "warning"));
        let verdict = if self.passed { "Passed" } else { "Failed" };
        writeln!(out, "{verdict}: {errors} and {warnings} in {records} of {files}.")
    }
}

fn describe(index: &AgentIndex) -> String {
    let fits = index.fits.iter().map(|mode| mode.name()).collect::<Vec<_>>().join(" or ");
    match (index.mode, &index.fits[..]) {
        (_, []) => "no mode fits".to_owned(),
        (Some(mode), fitting) if !fitting.contains(&mode) => format!("not {}, but {fits}", mode.name()),
        (_, [_]) => fits,
        _ if index.ambiguous => format!("ambiguous: {fits}, which mean different agents"),
        _ => format!("{fits}, which are alike for these agents on this host"),
    }
}
