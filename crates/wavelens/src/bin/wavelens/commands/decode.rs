//! `wavelens decode`: AMD's outputs from raw traces.

mod destinations;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use rayon::prelude::*;
use serde::Serialize;
use wavelens::trace::{Counts, Dispatch, Finding, FindingKind, Rules, WaveCounts};
use wavelens_formats::{staged, stats_csv};

use super::Outcome;
use super::traces::{DecodeArgs, Selection, path_text, warn_of};
use crate::ui::text::{counted, safe};
use crate::ui::{self, Output, Report};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Traces, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

#[derive(Debug, Serialize)]
struct Decoding {
    rules: Rules,
    dispatches: Vec<Written>,
    /// Dispatches with counts and no traces.
    skipped: Vec<String>,
    errors: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Written {
    name: String,
    traces: Vec<String>,
    code: Vec<String>,
    stats: String,
    #[serde(flatten)]
    waves: WaveCounts,
    totals: Counts,
    findings: Vec<Finding>,
}

impl Written {
    /// Whether traces or code that the dispatch needs were unusable, as opposed to the capture having limits.
    fn failed(&self) -> bool {
        let nothing_matched = self.waves.instructions > 0 && self.waves.matched_instructions == 0;
        nothing_matched || self.findings.iter().any(|finding| finding.kind <= FindingKind::NoMarkers)
    }
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let options = args.decoding.options()?;
    let mut decoding =
        Decoding { rules: options.rules, dispatches: Vec::new(), skipped: Vec::new(), errors: Vec::new() };
    let run = args.selection.open(&args.paths, Some(&args.output), options)?;
    let (traced, untraced): (Vec<&Dispatch>, Vec<&Dispatch>) =
        run.dispatches().iter().partition(|dispatch| dispatch.has_waves());
    if traced.is_empty() {
        bail!("there are counts but no thread traces (*.att) to decode; `wavelens summary` reads the counts");
    }
    decoding.skipped = untraced.iter().map(|dispatch| dispatch.name().to_owned()).collect();
    let folders = destinations::choose(&traced, run.dispatches(), &args.output)?;
    let decode = |(dispatch, folder): (&&Dispatch, &PathBuf)| write(dispatch, folder, &args.selection);
    let results: Vec<_> = traced.par_iter().zip(&folders).map(decode).collect();
    let findings = run.findings().to_vec();
    drop(run);

    findings.iter().for_each(ui::warn);
    for result in results {
        match result {
            Ok(written) => {
                decoding.dispatches.extend(written.inspect(|written| warn_of(&written.name, &written.findings)))
            }
            Err(error) if error.is::<wavelens::trace::Error>() => decoding.errors.push(error.to_string()),
            Err(error) => return Err(error),
        }
    }
    if decoding.dispatches.is_empty() {
        let last = decoding.errors.pop().map_or_else(|| args.selection.no_such_kernel(), anyhow::Error::msg);
        decoding.errors.iter().for_each(ui::error);
        return Err(last);
    }
    decoding.errors.iter().for_each(ui::error);
    output.print(&decoding)?;
    Ok(Outcome::finding_if(!decoding.errors.is_empty() || decoding.dispatches.iter().any(Written::failed)))
}

/// Decodes one dispatch into `folder`, unless `--kernel` leaves it out.
fn write(dispatch: &Dispatch, folder: &Path, selection: &Selection) -> anyhow::Result<Option<Written>> {
    let profile = dispatch.profile()?;
    if !selection.chooses(&profile) {
        return Ok(None);
    }
    let stats = folder.join(destinations::id_of(dispatch).stats_name());
    staged::write_file(&stats, |out| stats_csv::write(&profile.listing, out))
        .with_context(|| format!("cannot write {}", stats.display()))?;
    Ok(Some(Written {
        name: dispatch.name().to_owned(),
        traces: dispatch.traces().map(path_text).collect(),
        code: profile.code_files.iter().map(path_text).collect(),
        stats: path_text(stats),
        waves: profile.waves.unwrap_or_default(),
        totals: profile.listing.total(),
        findings: profile.findings,
    }))
}

impl Report for Decoding {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        const MOST_LISTED: usize = 40;
        for written in self.dispatches.iter().take(MOST_LISTED) {
            let (waves, hits) = (counted(written.waves.waves, "wave"), counted(written.totals.hits, "instruction"));
            let code: Vec<_> = written.code.iter().filter_map(|path| Path::new(path).file_name()?.to_str()).collect();
            let code = if code.is_empty() { String::new() } else { format!(" and {}", safe(&code.join(", "))) };
            let traces = counted(written.traces.len(), "trace");
            writeln!(out, "{}: {waves}, {hits}, from {traces}{code}", safe(&written.stats))?;
        }
        if self.dispatches.len() > MOST_LISTED {
            writeln!(out, "and {} more", self.dispatches.len() - MOST_LISTED)?;
        }
        write!(out, "Decoded {} under rules {}.", counted(self.dispatches.len(), "dispatch"), self.rules)?;
        if !self.skipped.is_empty() {
            write!(out, " Skipped, with no trace: {}.", ui::text::clip(&self.skipped.join(", "), 200))?;
        }
        writeln!(out)
    }
}
