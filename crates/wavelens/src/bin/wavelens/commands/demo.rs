//! `wavelens demo`: a simulated run to try the other commands on.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::trace::{Counts, Listing, Options, Row, Rules};
use wavelens_formats::{staged, stats_csv};
use wavelens_synth::Demo;

use super::Outcome;
use super::summary::{DEFAULT_TOP, Summary};
use super::traces::{Selection, path_text};
use crate::ui::text::safe;
use crate::ui::{Output, Report};

/// Marks a folder as the demo's, whose files may be written again.
const NOTICE: (&str, &str) = ("SIMULATED.txt", "`wavelens demo` simulated this run. No GPU was measured.\n");

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The folder to write the run to
    #[arg(short, long, value_name = "DIR", default_value = "wavelens-demo")]
    output: PathBuf,
}

#[derive(Debug, Serialize)]
struct Demonstration {
    simulated: bool,
    folder: String,
    #[serde(flatten)]
    summary: Summary,
}

pub fn run(args: Args, output: &Output) -> anyhow::Result<Outcome> {
    let mut options = Options::default();
    options.rules = Rules::from_env()?.unwrap_or_default();
    let written = write_run(&wavelens_synth::demo(options.rules), &args.output)?;
    let summary = Summary::new(&written, &Selection::default(), options, DEFAULT_TOP)?;
    output.print(&Demonstration { simulated: true, folder: path_text(&args.output), summary })?;
    Ok(Outcome::Fine)
}

/// Writes the files as rocprofv3 lays them out, and returns those of the traces.
fn write_run(demo: &Demo, folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let mut stats = Vec::new();
    stats_csv::write(&listing(demo, &std::path::absolute(folder)?), &mut stats)?;
    let files = [
        ("simulated/demo_1_shader_engine_0_1.att", &demo.traces[0][..]),
        ("simulated/demo_1_shader_engine_1_1.att", &demo.traces[1]),
        ("stats_ui_output_agent_1_dispatch_1.csv", &stats),
        (demo.source_name, demo.source_text.as_bytes()),
        (NOTICE.0, NOTICE.1.as_bytes()),
    ]
    .map(|(name, bytes)| (folder.join(name), bytes));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.exists() && !folder.join(NOTICE.0).exists()) {
        bail!("{} exists and is not the demo's; choose another folder with -o", taken.display());
    }
    for (path, bytes) in files.iter().rev() {
        staged::write_file(path, |out| out.write_all(bytes))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(files.into_iter().take(demo.traces.len()).map(|(path, _)| path).collect())
}

/// The simulation's own counts, with source lines that lead to the source file in `folder`.
fn listing(demo: &Demo, folder: &Path) -> Listing {
    let source_path = path_text(folder.join(demo.source_name));
    let label = demo.rows.first().map(|first| Row {
        pc: first.pc,
        text: format!("; {}", demo.symbol),
        source: demo.name.clone(),
        ..Row::default()
    });
    let instructions = demo.rows.iter().map(|row| Row {
        pc: row.pc,
        text: row.text.clone(),
        source: row.source.replace(demo.source_name, &source_path),
        counts: Counts { hits: row.hits, latency: row.latency, stall: row.stall, idle: row.idle },
    });
    Listing::new(label.into_iter().chain(instructions).collect())
}

impl Report for Demonstration {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let folder = safe(&self.folder);
        writeln!(out, "This run is simulated: no GPU was measured. Its files are in {folder}.\n")?;
        self.summary.render(out)?;
        writeln!(out, "\nNext, give that folder to `wavelens explain`, `verify` or `report -o report.html`.")
    }
}
