//! Thread traces and tables as one Perfetto trace.

mod recorder;
mod spool;
mod tables;
mod traces;

use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;
use wavelens_core::words::{counted, grouped};
use wavelens_render::perfetto::Writer;
use wavelens_render::{Document, quote};

use self::recorder::{MOST_SLOW, Recorder, SLOW};
use super::ExportRequest;
use crate::destination::{Guard, head_of};
use crate::reading::Reading;
use crate::schedule::Held;
use crate::{Error, ErrorKind};

/// A Perfetto trace, with how many of each thing are in it.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PerfettoExport {
    /// Its path.
    pub file: String,
    /// Waves of every compute unit.
    pub waves: u64,
    /// Instructions that took long enough to be slices within their waves.
    pub slow_instructions: u64,
    /// Those that were past a trace's limit.
    pub slow_instructions_left_out: u64,
    /// Marker scopes of traces, and ranges of tables.
    pub markers: u64,
    /// Shader data records of code without a marker table, which are not drawn.
    pub raw_shader_data: u64,
    /// Dispatches of tables.
    pub dispatches: u64,
    /// Memory copies.
    pub copies: u64,
    /// API calls.
    pub calls: u64,
    /// Rows of tables that cannot be placed.
    pub without_times: u64,
    /// Slices that begin before an earlier one of their wave slot, as when a clock starts again within a trace.
    pub moved_later: u64,
    /// Traces that the realtime clock aligns within their dispatch.
    pub engines_aligned: u64,
    /// Traces without realtime records, which are drawn apart.
    pub engines_apart: u64,
    /// Why some traced dispatches gave nothing.
    pub errors: Vec<Error>,
}

impl PerfettoExport {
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

    pub(super) fn lay_out(&self, document: &mut Document) {
        document.line(format!("Wrote {}: {}.", quote(&self.file), self.contents().join(", ")));
        if self.engines_aligned > 0 {
            let traces = counted(self.engines_aligned, "trace");
            document.line(format!("Aligned within each dispatch by the realtime clock: {traces}."));
        }
        if self.engines_apart > 0 {
            let traces = counted(self.engines_apart, "trace");
            document.line(format!("Drawn apart at 1 ns a cycle, for want of realtime records: {traces}."));
        }
        if self.raw_shader_data > 0 {
            let records = counted(self.raw_shader_data, "shader data record");
            document.line(format!("Not drawn, for want of a marker table: {records}."));
        }
        if self.slow_instructions_left_out > 0 {
            let slow = counted(self.slow_instructions_left_out, "instruction");
            document.line(format!("Left out: {slow} of {SLOW} cycles or more, past {} a trace.", grouped(MOST_SLOW)));
        }
        if self.moved_later > 0 {
            let slices = counted(self.moved_later, "slice");
            document.line(format!("Moved later and shortened, since their clock ran backward: {slices}."));
        }
        if self.without_times > 0 {
            document.line(format!("Left out: {} without times.", counted(self.without_times, "row")));
        }
    }
}

fn is_ours(path: &Path) -> bool {
    Writer::begins_as_ours(&head_of(path, 64))
}

pub(super) fn export(reading: &mut Reading<'_>, request: &ExportRequest) -> Result<PerfettoExport, Error> {
    let path = &request.output;
    let capture = reading.capture;
    Guard::of([capture], request.force).file(path, "a Perfetto trace that wavelens wrote", is_ours)?;
    let (staged, file) = Staged::file(path, reading.monitor())?;
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let mut writer = Writer::new(&mut out).map_err(|cause| Error::unwritable(path, cause))?;
    let mut export = PerfettoExport { file: path_text(path), ..PerfettoExport::default() };

    reading.stream_runs(capture.tables(), |run, matcher| tables::write(run, matcher, &mut writer, &mut export))?;
    let mut dispatches = reading.dispatches();
    dispatches.retain(|dispatch| dispatch.has_waves());
    reading.each_dispatch(
        &dispatches,
        Held::Files,
        |dispatch| dispatch.decode(|trace| Recorder::new(trace.program, path)),
        |_, decoded| Ok(decoded),
        |dispatch, decoded| {
            traces::write(dispatch, decoded, &mut writer, &mut export).map_err(|cause| Error::unwritable(path, cause))
        },
    )?;
    reading.check()?;
    if export.contents().is_empty() {
        let message = "nothing here has a time: a timeline needs thread traces with waves, or tables with timestamps";
        return Err(reading.fail(Error::new(ErrorKind::NothingFound, message)));
    }
    out.flush().map_err(|cause| Error::unwritable(path, cause))?;
    staged.finish()?;
    export.errors.clone_from(&reading.errors);
    Ok(export)
}
