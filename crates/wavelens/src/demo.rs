//! A simulated run to try the other requests on, with no GPU and no files.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;
use wavelens_formats::stats_csv;
use wavelens_render::{Document, quote};
use wavelens_synth::Loading;

use crate::destination::{Guard, head_of};
use crate::summary::{Summary, SummaryRequest};
use crate::text::View;
use crate::trace::{Counts, Listing, Row};
use crate::{Answer, Capture, Diagnostic, Error, Options, Outcome};

/// Marks a folder as the demo's, whose files may be written again.
const NOTICE_NAME: &str = "SIMULATED.txt";
const NOTICE: &str = "`wavelens demo` simulated this run. No GPU was measured.\n";
const TRACE_NAMES: [&str; 2] = ["simulated/demo_1_shader_engine_0_1.att", "simulated/demo_1_shader_engine_1_1.att"];

/// What to ask of [`demo`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DemoRequest {
    /// The folder to write the run to.
    pub output: PathBuf,
    /// Whether the kernel loads its tiles one iteration ahead, as it does after the tutorial's edit.
    pub edited: bool,
    /// Replaces files that are not an earlier demo's too.
    pub force: bool,
}

impl DemoRequest {
    /// A run in `output`.
    pub fn new(output: impl Into<PathBuf>) -> Self {
        Self { output: output.into(), edited: false, force: false }
    }
}

/// A simulated run, summarised.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Demonstration {
    /// Always true: no GPU was measured.
    pub simulated: bool,
    /// Where its files are.
    pub folder: String,
    /// What they hold.
    #[serde(flatten)]
    pub summary: Summary,
}

/// Writes a small simulated run as rocprofv3 lays one out, and summarises it.
pub fn demo(request: &DemoRequest, options: &Options) -> Result<Answer<Demonstration>, Error> {
    let folder = &request.output;
    let demo = wavelens_synth::demo(options.rules, if request.edited { Loading::Ahead } else { Loading::InTurn });
    let mut stats = Vec::new();
    let absolute = std::path::absolute(folder).map_err(|cause| Error::unwritable(folder, cause))?;
    stats_csv::write(&listing(&demo, &absolute), &mut stats).map_err(|cause| Error::unwritable(folder, cause))?;
    // The notice comes first, so that whatever else gets written can be written again.
    let files = [
        (NOTICE_NAME, NOTICE.as_bytes()),
        (demo.source_name, demo.source_text.as_bytes()),
        ("stats_ui_output_agent_1_dispatch_1.csv", &stats),
        (TRACE_NAMES[0], &demo.traces[0]),
        (TRACE_NAMES[1], &demo.traces[1]),
    ];

    let is_ours = head_of(&folder.join(NOTICE_NAME), 256) == NOTICE.as_bytes();
    let guard = Guard::new(request.force, Vec::new);
    for (name, _) in files {
        guard.file(&folder.join(name), "the demo's", |_| is_ours)?;
    }
    for (name, bytes) in files {
        Staged::filled(&folder.join(name), &options.monitor, |out| out.write_all(bytes))?.finish()?;
    }
    let capture = Capture::open(&TRACE_NAMES.map(|name| folder.join(name)), options)?;
    let Answer { value: summary, diagnostics } = capture.all().summary(&SummaryRequest::default())?;
    Ok(Answer::new(Demonstration { simulated: true, folder: path_text(folder), summary }, diagnostics))
}

/// The simulation's own counts, with source lines that lead to the source file in `folder`.
fn listing(demo: &wavelens_synth::Demo, folder: &Path) -> Listing {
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

impl Outcome for Demonstration {
    fn lay_out(&self, document: &mut Document, view: &View) {
        document.line(format!("This run is simulated: no GPU was measured. Its files are in {}.", quote(&self.folder)));
        self.summary.lay_out(document.paragraph(), view);
        let report = format!("`report -o report.html --source-dir {}`", self.folder);
        document.paragraph().line(format!("Next, give that folder to `wavelens explain`, `verify` or {report}."));
    }

    fn tells(&self, diagnostic: &Diagnostic) -> bool {
        self.summary.tells(diagnostic)
    }
}
