//! A viewer folder, or a listing alone, in place of raw traces.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use wavelens_analysis::class::generation_of;
use wavelens_analysis::tally::DispatchTally;
use wavelens_analysis::{Program, TraceInfo, trust};
use wavelens_core::paths::folder_of;
use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input, Order, side_by_side};
use wavelens_formats::code_json::MarkerTables;
use wavelens_formats::viewer::{Folder, FolderContents, Replay};
use wavelens_sqtt::Sink;

use super::decode::{TraceState, merged_tally};
use super::markerless::AssumedLoads;
use super::{Code, Decoded, Dispatch, EngineSink, Pc, Profile};
use crate::schedule;

/// What a viewer folder keeps of the code objects and the profiler's options.
#[derive(Debug, Default)]
pub(super) struct ViewerTables {
    /// Of the kernels, by entry.
    pub symbols: BTreeMap<Pc, String>,
    pub markers: MarkerTables,
    pub counter_names: Vec<String>,
    /// For replaying its waves once more.
    folder: Option<Arc<Replay>>,
}

impl Code {
    /// The names of the hardware counters, which only a viewer folder has.
    pub fn counter_names(&self) -> &[String] {
        &self.viewer.counter_names
    }
}

impl Dispatch {
    /// A damaged folder counts, so that decoding it tells of the damage.
    pub(super) fn has_viewer_waves(&self) -> bool {
        self.files
            .viewer_folder()
            .is_some_and(|path| matches!(Folder::open(path), Ok(FolderContents::Whole(_)) | Err(_)))
    }

    /// Decodes a dispatch that has no raw traces: from its waves if it has them all, or else from its listing.
    pub(super) fn replay<S: Sink + Send>(
        &self,
        make: impl Fn(TraceInfo<'_>) -> S + Sync,
    ) -> Result<Decoded<Vec<EngineSink<S>>>, Error> {
        let mut lack = None;
        if let Some(code_json) = self.files.code_json() {
            let path = folder_of(code_json.path());
            match Folder::open(path)? {
                FolderContents::Whole(folder) => return self.replay_folder(code_json, *folder, make),
                FolderContents::Lacking(reason) => {
                    lack = Some(format!("{}: {reason}; the counts are the listing's", path.display()));
                }
                FolderContents::CountsOnly => {}
            }
        }
        Ok(self.listed(lack)?.with(Vec::new()))
    }

    /// With the counts of its listing. `lack` says why the waves of its viewer folder cannot be used.
    fn listed(&self, lack: Option<String>) -> Result<Decoded<()>, Error> {
        let mut profile = Profile::of_listing(self)?;
        if let Some(message) = lack {
            let advice = "copy the whole folder, or keep the traces";
            profile.findings.push(Diagnostic::new(DiagnosticKind::UnreadableFile, message).advise(advice));
        }
        profile.findings.least_first(|finding| finding.kind);
        let code = Arc::new(Code::new(self));
        let program = Program::new(code.clone(), generation_of(&profile.listing));
        Ok(Decoded { profile, program, output: (), code })
    }

    fn viewer_code(&self, code_json: &Input, replay: &Arc<Replay>) -> Code {
        let folder = replay.folder();
        let tables = ViewerTables {
            symbols: replay.symbols().clone(),
            markers: folder.markers.clone(),
            counter_names: folder.counter_names.clone(),
            folder: Some(Arc::clone(replay)),
        };
        Code::of_viewer(self, folder.listing.clone(), code_json.clone(), tables)
    }

    fn replay_folder<S: Sink + Send>(
        &self,
        code_json: &Input,
        folder: Folder,
        make: impl Fn(TraceInfo<'_>) -> S + Sync,
    ) -> Result<Decoded<Vec<EngineSink<S>>>, Error> {
        let replay = Arc::new(Replay::new(folder)?);
        let folder = replay.folder();
        let code = Arc::new(self.viewer_code(code_json, &replay));
        let program = Program::new(code.clone(), folder.generation);
        let monitor = &self.decoder.monitor;
        // A viewer folder does not tell the lengths of its traces.
        let share = 1.0 / replay.engines_with_waves().max(1) as f64;
        let spare_threads = schedule::spare_threads(&[u64::MAX], self.concurrent)[0];
        let traces = side_by_side(replay.engines(), |&engine| {
            let sink = make(TraceInfo { engine, program: &program, share, spare_threads });
            let mut state = TraceState::new(engine, sink, self);
            state.report = replay.engine(engine, &mut state);
            state
        });
        monitor.check()?;

        let merged = merged_tally(&traces);
        let mut findings = diagnostics(folder_of(code_json.path()), folder, &merged);
        let mut reports = Vec::new();
        let mut sinks = Vec::new();
        for TraceState { engine, sink, report, .. } in traces {
            let report = report?;
            findings.extend(trust::of_trace(format_args!("engine {engine}"), &report));
            reports.push(report);
            sinks.push(EngineSink { engine, position: sinks.len(), sink });
        }
        let mut profile = Profile::of_waves(self, &code, merged, &reports, findings, AssumedLoads::default());
        profile.launches = profile.launches.filter(|_| replay.has_occupancy());
        Ok(Decoded { profile, program, output: sinks, code })
    }

    pub(super) fn replay_again<S: Sink>(&self, code: &Code, engine: u32, sink: S) -> Result<S, Error> {
        let mut state = TraceState::new(engine, sink, self);
        if let Some(replay) = &code.viewer.folder {
            let _known_from_the_first_time = replay.engine(engine, &mut state)?;
        }
        self.decoder.monitor.check()?;
        Ok(state.sink)
    }
}

fn diagnostics(path: &Path, folder: &Folder, merged: &DispatchTally) -> Vec<Diagnostic> {
    let path = path.display();
    let limit = if folder.is_of_rocprofv2 {
        "from rocprofv2's viewer folder: it has line numbers for addresses and no s_endpgm, and lost data may go unseen"
    } else {
        "from the viewer folder: without the traces, lost data may go unseen"
    };
    let mut diagnostics = vec![Diagnostic::new(DiagnosticKind::MissingTrace, limit)];
    let found = merged.waves.matched_instructions as i64;
    let counted = folder.listing.total().hits;
    if found < counted {
        let message =
            format!("{path}: the wave files hold {found} of the {counted} instructions that code.json counts");
        diagnostics.push(Diagnostic::new(DiagnosticKind::DamagedTrace, message));
    }
    if let Some(first) = folder.missing.first() {
        let message = format!("{path}: {} listed files are not in the folder, such as {first}", folder.missing.len());
        diagnostics.push(Diagnostic::new(DiagnosticKind::UnreadableFile, message));
    }
    diagnostics
}
