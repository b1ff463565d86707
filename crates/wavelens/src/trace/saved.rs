//! A viewer folder in place of raw traces.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_analysis::tally::{Merged, Tally};
use wavelens_analysis::trust;
use wavelens_formats::code_json::MarkerTables;
use wavelens_formats::viewer::snapshots::Snapshots;
use wavelens_formats::viewer::{Folder, Opened, ReadError, Replay};
use wavelens_sqtt::{Sink, TraceReport};

use super::decode::Traced;
use super::markerless::Placed;
use super::{Code, Decoded, Dispatch, Engine, Error, Finding, FindingKind, Generation, Pc, Profile};

/// What a viewer folder keeps of the code objects and the profiler's options.
#[derive(Debug, Default)]
pub(super) struct Saved {
    /// Of the kernels, by entry.
    pub symbols: BTreeMap<Pc, String>,
    pub markers: MarkerTables,
    pub counter_names: Vec<String>,
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::file(&error.path, error.cause)
    }
}

impl Code {
    /// The names of the hardware counters, which only a viewer folder has.
    pub fn counter_names(&self) -> &[String] {
        &self.saved.counter_names
    }
}

impl Dispatch {
    /// The copies of source files in its viewer folder: [`Snapshots::text`] gives the one of a Source cell's path.
    #[doc(hidden)]
    pub fn snapshots(&self) -> Result<Snapshots, Error> {
        Ok(self.files.viewer_folder().map(Snapshots::open).transpose()?.unwrap_or_default())
    }

    /// A damaged folder counts, so that decoding it tells of the damage.
    pub(super) fn has_saved_waves(&self) -> bool {
        self.files.viewer_folder().is_some_and(|path| matches!(Folder::open(path), Ok(Opened::Whole(_)) | Err(_)))
    }

    /// Decodes a dispatch that has no raw traces: from its waves if it has them all, or else from its listing.
    pub(super) fn replay_with<S: Sink + Send>(
        &self,
        make: impl Fn(Engine<'_>) -> S + Sync,
    ) -> Result<Decoded<S>, Error> {
        let mut lack = None;
        if let Some(path) = self.files.viewer_folder() {
            match Folder::open(path)? {
                Opened::Whole(folder) => return self.replay(path, &folder, make),
                Opened::Lacking(reason) => lack = Some(format!("{}: {reason}", path.display())),
                Opened::CountsOnly => {}
            }
        }
        let mut profile = Profile::of_listing(self)?;
        let finding = |lack| Finding::new(FindingKind::UnreadableFile, format!("{lack}; the counts are the listing's"));
        profile.findings.extend(lack.map(|lack| finding(lack).advise("copy the whole folder, or keep the traces")));
        profile.findings.sort_by_key(|finding| finding.kind);
        Ok(Decoded { profile, code: Arc::new(Code::new(self)), sinks: Vec::new() })
    }

    fn replay<S: Sink + Send>(
        &self,
        path: &Path,
        folder: &Folder,
        make: impl Fn(Engine<'_>) -> S + Sync,
    ) -> Result<Decoded<S>, Error> {
        let replay = Replay::new(folder)?;
        let (symbols, markers) = (replay.symbols().clone(), folder.markers.clone());
        let saved = Saved { symbols, markers, counter_names: folder.counter_names.clone() };
        let code = Arc::new(Code::saved(self, folder.listing.clone(), path.join("code.json"), saved));
        let replay_one = |&engine: &u32| {
            let (sink, report) = (make(Engine { number: engine, code: &code }), Ok(TraceReport::new(Generation::Gfx9)));
            let mut traced = Traced { engine, tally: Tally::default(), sink, report };
            traced.report = replay.engine(engine, &mut traced).map_err(Error::from);
            traced
        };
        let engines: Vec<Traced<S>> = replay.engines().par_iter().map(replay_one).collect();
        let merged = Merged::of(engines.iter().map(|engine| &engine.tally));
        let (mut findings, mut reports, mut sinks) = (findings(path, folder, &merged), Vec::new(), Vec::new());
        for Traced { engine, sink, report, .. } in engines {
            let report = report?;
            findings.extend(trust::of_trace(format_args!("engine {engine}"), &report));
            reports.push(report);
            sinks.push((engine, sink));
        }
        let mut profile = Profile::of_waves(self, &code, merged, &reports, findings, Placed::default());
        profile.launches = profile.launches.filter(|_| replay.has_occupancy());
        Ok(Decoded { profile, code, sinks })
    }
}

fn findings(path: &Path, folder: &Folder, merged: &Merged) -> Vec<Finding> {
    let (path, limit) = (path.display(), "from the viewer folder: without the traces, lost data may go unseen");
    let mut findings = vec![Finding::new(FindingKind::MissingTrace, limit)];
    let (found, counted) = (merged.waves.matched_instructions as i64, folder.listing.total().hits);
    if found < counted {
        let message =
            format!("{path}: the wave files hold {found} of the {counted} instructions that code.json counts");
        findings.push(Finding::new(FindingKind::DamagedTrace, message));
    }
    if let Some(first) = folder.missing.first() {
        let message = format!("{path}: {} listed files are not in the folder, such as {first}", folder.missing.len());
        findings.push(Finding::new(FindingKind::UnreadableFile, message));
    }
    findings
}
