//! `wavelens decode`: AMD's outputs from raw traces, or from a viewer folder.

mod code_only;
mod destinations;
mod viewer;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};
use rayon::prelude::*;
use serde::Serialize;
use wavelens::trace::{self, Counts, Dispatch, Finding, FindingKind, Rules, WaveCounts};
use wavelens_formats::staged::{self, Staged};
use wavelens_formats::stats_csv;

use self::destinations::Destination;
use super::Outcome;
use super::traces::{DecodeArgs, Selection, path_text, warn_of};
use crate::ui::text::{counted, safe};
use crate::ui::{self, Output, Report};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// The stats CSV; also called csv
    #[value(alias = "csv")]
    Stats,
    /// The folder for ROCprof Compute Viewer; also called json
    #[value(alias = "json")]
    Viewer,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Traces, or any folder of a run
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, short_alias = 'd', alias = "dir", value_name = "DIR")]
    output: PathBuf,
    /// What to write, separated by commas
    #[arg(long, alias = "formats", value_delimiter = ',', ignore_case = true, default_value = "stats")]
    format: Vec<Format>,
    /// Name the outputs ui_output_NAME<dispatch>, as AMD's att_tool.py does
    #[arg(long, value_name = "NAME", value_parser = destinations::base_name)]
    base_name: Option<String>,
    /// Decode with this librocprof-trace-decoder.so instead
    #[arg(long, value_name = "PATH", conflicts_with = "rules")]
    lib: Option<PathBuf>,
    #[command(flatten)]
    viewer: viewer::ViewerArgs,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    decoding: DecodeArgs,
}

#[derive(Debug, Serialize)]
struct Decoding {
    /// `None` if wavelens decoded no raw trace.
    rules: Option<Rules>,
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
    stats: Option<String>,
    viewer: Option<String>,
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
    let mut options = args.decoding.options()?;
    options.library = args.lib.as_deref().map(wavelens_foreign::Library::open).transpose()?.map(Arc::new);
    let rules = options.rules;
    let run = match args.selection.open(&args.paths, Some(&args.output), options) {
        Err(error) if args.format.contains(&Format::Viewer) && has_only_code(&error) => {
            return code_only::run(&args.paths, &args.output, output);
        }
        run => run?,
    };
    let (traced, untraced): (Vec<&Dispatch>, Vec<&Dispatch>) =
        run.dispatches().iter().partition(|dispatch| dispatch.has_waves());
    if traced.is_empty() {
        bail!(
            "there are counts but no thread traces (*.att) or whole viewer folder to decode; \
               `wavelens summary` reads the counts"
        );
    }
    let mut decoding = Decoding {
        rules: Some(rules).filter(|_| args.lib.is_none() && traced.iter().any(|dispatch| dispatch.traces().len() > 0)),
        dispatches: Vec::new(),
        skipped: untraced.iter().map(|dispatch| dispatch.name().to_owned()).collect(),
        errors: Vec::new(),
    };
    let places = destinations::choose(&traced, run.dispatches(), &args)?;
    let results: Vec<_> =
        traced.par_iter().zip(places).map(|(dispatch, place)| write(dispatch, place, &args)).collect();
    let findings = run.findings().to_vec();
    drop(run);

    findings.iter().for_each(ui::warn);
    for result in results {
        match result {
            Ok(written) => {
                decoding.dispatches.extend(written.inspect(|written| warn_of(&written.name, &written.findings)))
            }
            Err(error) if error.is::<trace::Error>() => decoding.errors.push(format!("{error:#}")),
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

fn has_only_code(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(trace::Error::NothingFound { code_objects: 1.., .. }))
}

/// Decodes one dispatch and writes its outputs, unless `--kernel` leaves it out.
fn write(
    dispatch: &Dispatch,
    Destination { stats, viewer }: Destination,
    args: &Args,
) -> anyhow::Result<Option<Written>> {
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    let profile = match &viewer {
        None => dispatch.profile()?,
        Some(path) => {
            let decoded = dispatch.decode_with(|_| viewer::Met::default())?;
            if args.selection.chooses(&decoded.profile) {
                let folder = Staged::folder(path).with_context(|| cannot_write(path))?;
                viewer::write(dispatch, &decoded, &args.viewer, folder.path()).with_context(|| cannot_write(path))?;
                folder.finish().with_context(|| cannot_write(path))?;
            }
            decoded.profile
        }
    };
    if !args.selection.chooses(&profile) {
        return Ok(None);
    }
    if let Some(path) = &stats {
        staged::write_file(path, |out| stats_csv::write(&profile.listing, out)).with_context(|| cannot_write(path))?;
    }
    Ok(Some(Written {
        name: dispatch.name().to_owned(),
        traces: dispatch.traces().map(path_text).collect(),
        code: profile.code_files.iter().map(path_text).collect(),
        stats: stats.map(path_text),
        viewer: viewer.map(path_text),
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
            let from = match written.traces.len() {
                0 => "a viewer folder".to_owned(),
                traces => counted(traces, "trace") + &code,
            };
            let outputs: Vec<&str> = written.stats.iter().chain(&written.viewer).map(String::as_str).collect();
            writeln!(out, "{}: {waves}, {hits}, from {from}", safe(&outputs.join(" and ")))?;
        }
        if self.dispatches.len() > MOST_LISTED {
            writeln!(out, "and {} more", self.dispatches.len() - MOST_LISTED)?;
        }
        let rules = self.rules.map_or(String::new(), |rules| format!(" under rules {rules}"));
        write!(out, "Decoded {}{rules}.", counted(self.dispatches.len(), "dispatch"))?;
        if !self.skipped.is_empty() {
            write!(out, " Skipped, with no trace: {}.", ui::text::clip(&self.skipped.join(", "), 200))?;
        }
        writeln!(out)
    }
}
