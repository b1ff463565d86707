//! Thread traces and tables as one Perfetto trace.

mod proto;
mod recorder;
mod spool;
mod tables;
mod traces;
mod writer;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::trace::{Options, Rules};
use wavelens_formats::staged;

use self::recorder::{MOST_SLOW, Recorder, SLOW};
use self::writer::Writer;
use crate::commands::Outcome;
use crate::commands::inputs::Inputs;
use crate::commands::traces::{self as shared, Selection, path_text};
use crate::ui::text::{counted, grouped, safe};
use crate::ui::{self, Output, Report, timings};

#[derive(Debug, Default, Serialize)]
struct Written {
    file: String,
    waves: u64,
    slow_instructions: u64,
    slow_instructions_left_out: u64,
    markers: u64,
    dispatches: u64,
    copies: u64,
    calls: u64,
    /// Rows of tables that cannot be placed.
    without_times: u64,
    /// Slices that begin before an earlier one of their wave slot, as when a clock starts again within a trace.
    moved_later: u64,
    engines_aligned: u64,
    engines_apart: u64,
    /// Why some traced dispatches gave nothing.
    errors: Vec<String>,
}

impl Written {
    fn contents(&self) -> Vec<String> {
        let counts = [
            (self.waves, "wave"),
            (self.slow_instructions, "slow instruction"),
            (self.markers, "marker"),
            (self.dispatches, "dispatch"),
            (self.copies, "copy operation"),
            (self.calls, "API call"),
        ];
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect()
    }
}

impl Report for Written {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "Wrote {}: {}.", safe(&self.file), self.contents().join(", "))?;
        let (slow, most) = (counted(self.slow_instructions_left_out, "instruction"), grouped(MOST_SLOW));
        let [aligned, apart] = [self.engines_aligned, self.engines_apart].map(|count| counted(count, "trace"));
        let notes = [
            (self.engines_aligned, format!("Aligned within each dispatch by the realtime clock: {aligned}.")),
            (self.engines_apart, format!("Drawn apart at 1 ns a cycle, for want of realtime records: {apart}.")),
            (
                self.slow_instructions_left_out,
                format!("Left out: {slow} of {SLOW} cycles or more, past {most} a trace."),
            ),
            (
                self.moved_later,
                format!(
                    "Moved later and shortened, since their clock ran backward: {}.",
                    counted(self.moved_later, "slice")
                ),
            ),
            (self.without_times, format!("Left out: {} without times.", counted(self.without_times, "row"))),
        ];
        notes.iter().filter(|(count, _)| *count > 0).try_for_each(|(_, note)| writeln!(out, "{note}"))
    }
}

pub fn export(paths: &[PathBuf], file: &Path, output: &Output) -> anyhow::Result<Outcome> {
    let mut options = Options::default();
    options.rules = Rules::from_env().context(Rules::VARIABLE)?.unwrap_or_default();
    let inputs = Inputs::open(paths, &Selection::default(), options)?;
    inputs.spare(file)?;
    let mut written = Written { file: path_text(file), ..Written::default() };
    staged::write_file(file, |out| write(&inputs, file, &mut Writer::new(out)?, &mut written)).map_err(|error| {
        if error.is::<io::Error>() { error.context(format!("cannot write {}", file.display())) } else { error }
    })?;
    output.print(&written)?;
    Ok(Outcome::finding_if(!written.errors.is_empty()))
}

fn write(inputs: &Inputs, output: &Path, writer: &mut Writer<'_>, written: &mut Written) -> anyhow::Result<()> {
    let mut findings = inputs.tables.findings().to_vec();
    for run in inputs.tables.runs() {
        findings.extend(tables::write(run, writer, written)?);
    }
    timings::warn_of(&findings);
    for dispatch in inputs.dispatches().iter().filter(|dispatch| dispatch.has_waves()) {
        match dispatch.decode_with(|engine| Recorder::new(engine, output)) {
            Ok(decoded) => {
                shared::warn_of(dispatch.name(), &decoded.profile.findings);
                traces::write(dispatch, decoded, writer, written)?;
            }
            Err(error) => written.errors.push(error.to_string()),
        }
    }
    written.errors.iter().for_each(ui::error);
    if written.contents().is_empty() {
        bail!("nothing here has a time: a timeline needs thread traces with waves, or tables with timestamps");
    }
    Ok(())
}
