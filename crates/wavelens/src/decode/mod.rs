//! AMD's outputs, from raw traces or from a viewer folder.

mod code_only;
mod destinations;
mod text;
mod viewer;

use std::path::PathBuf;

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;
use wavelens_formats::stats_csv;

pub use self::code_only::CodeFolder;
use self::destinations::{Destination, Destinations};
use self::viewer::FirstReach;
pub(crate) use self::viewer::split_counter_names;
use crate::schedule::Held;
use crate::trace::{Counts, Decoded, Dispatch, EngineSink, Rules, WaveCounts};
use crate::{Answer, Diagnostic, Error, ErrorKind, Selected, SourceAccess};

/// What to ask of [`Selected::decode`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct DecodeRequest {
    /// The folder to write to. If it lies within the capture, open that with it among the options' `exclude`.
    pub output: PathBuf,
    /// Whether to write each dispatch's stats CSV, as it does by default.
    pub stats: bool,
    /// Whether to write each dispatch's folder for ROCprof Compute Viewer.
    pub viewer: bool,
    /// Names the outputs `ui_output_NAME<dispatch>`, as AMD's `att_tool.py` does.
    pub base_name: Option<String>,
    /// The counters that were traced, for the viewer. Traces do not name them.
    pub counter_names: Vec<String>,
    /// Leaves the clock bits in the shader data of markers.
    pub keep_marker_clocks: bool,
    /// Where the viewer's source files may be read from, besides the capture itself.
    pub sources: SourceAccess,
    /// Replaces what is not an earlier output too. An input is never replaced.
    pub force: bool,
}

impl DecodeRequest {
    /// Stats CSVs into `output`.
    pub fn new(output: impl Into<PathBuf>) -> Self {
        Self {
            output: output.into(),
            stats: true,
            viewer: false,
            base_name: None,
            counter_names: Vec::new(),
            keep_marker_clocks: false,
            sources: SourceAccess::default(),
            force: false,
        }
    }
}

/// What was written.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Decoding {
    /// The outputs of traced dispatches.
    Dispatches(DecodedDispatches),
    /// The listing of code objects that have no trace.
    Code(CodeFolder),
}

/// The outputs of traced dispatches.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecodedDispatches {
    /// `None` if our decoder read no raw trace.
    pub rules: Option<Rules>,
    /// Those that were written.
    pub dispatches: Vec<DispatchOutputs>,
    /// Those with counts and no traces.
    pub skipped: Vec<String>,
    /// Why some gave nothing.
    pub errors: Vec<Error>,
}

/// The outputs of one dispatch.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DispatchOutputs {
    /// What tells it from the others.
    pub name: String,
    /// Its raw traces.
    pub traces: Vec<String>,
    /// The files that the instruction text came from.
    pub code: Vec<String>,
    /// The stats CSV.
    pub stats: Option<String>,
    /// The viewer folder.
    pub viewer: Option<String>,
    /// Its traced waves.
    #[serde(flatten)]
    pub waves: WaveCounts,
    /// Over all instructions.
    pub totals: Counts,
    /// Reasons for care.
    pub findings: Vec<Diagnostic>,
}

/// A dispatch whose outputs are written.
struct Product {
    outputs: DispatchOutputs,
    /// Those that still have their hidden names.
    waiting: Vec<Staged>,
    diagnostics: Vec<Diagnostic>,
}

impl Selected<'_> {
    /// Writes the stats CSV and the viewer folder of each dispatch, as rocprofv3 does.
    ///
    /// Where there are code objects and no traces, a request for the viewer gets their listing and source files.
    pub fn decode(&self, request: &DecodeRequest) -> Result<Answer<Decoding>, Error> {
        request.sources.check()?;
        let capture = self.capture;
        let mut reading = self.reading().of_whole_traces();
        if request.viewer && !capture.has_traces() && !capture.trace_inputs().objects.is_empty() {
            return code_only::write(reading, request);
        }
        let (traced, untraced): (Vec<_>, Vec<_>) =
            reading.only_dispatches()?.into_iter().partition(Dispatch::has_waves);
        if traced.is_empty() {
            let message = "there are counts but no thread traces (*.att) or whole viewer folder to decode; \
                           `wavelens summary` reads the counts";
            return Err(Error::new(ErrorKind::NothingFound, message));
        }
        let destinations = Destinations::choose(&traced, capture, request)?;

        let mut products = Vec::new();
        reading.each_dispatch(
            &traced,
            Held::Little,
            |dispatch| decode(dispatch, request),
            |dispatch, decoded| write(dispatch, decoded, &destinations, request),
            |_, product| {
                products.push(product);
                Ok(())
            },
        )?;
        reading.check()?;
        destinations.finish(products.iter_mut().flat_map(|product| product.waiting.drain(..)).collect())?;

        let is_ours = capture.options().decoder_library.is_none() && traced.iter().any(Dispatch::has_raw_traces);
        let mut decoding = DecodedDispatches {
            rules: is_ours.then_some(capture.options().rules),
            dispatches: Vec::new(),
            skipped: untraced.iter().map(|dispatch| dispatch.name().to_owned()).collect(),
            errors: reading.errors.clone(),
        };
        let mut missing_sources = Vec::new();
        for product in products {
            decoding.dispatches.push(product.outputs);
            missing_sources.extend(product.diagnostics);
        }
        // The dispatches of a run mostly share their source files.
        missing_sources.dedup();
        reading.diagnostics.extend(missing_sources);
        reading.finish(Decoding::Dispatches(decoding))
    }
}

fn decode(dispatch: &Dispatch, request: &DecodeRequest) -> Result<Decoded<Vec<EngineSink<FirstReach>>>, Error> {
    if request.viewer { dispatch.decode(|_| FirstReach::default()) } else { Ok(dispatch.count()?.with(Vec::new())) }
}

fn write(
    dispatch: &Dispatch,
    decoded: Decoded<Vec<EngineSink<FirstReach>>>,
    destinations: &Destinations,
    request: &DecodeRequest,
) -> Result<Product, Error> {
    let Destination { stats, viewer } = destinations.of(dispatch);
    let (decoded, traces) = decoded.split();
    let mut staged = Vec::new();
    let mut diagnostics = Vec::new();
    if let Some(path) = viewer {
        let folder = Staged::folder(path, dispatch.monitor())?;
        diagnostics.extend(viewer::write(dispatch, &decoded, &traces, request, &folder)?);
        staged.push(folder);
    }
    let profile = decoded.profile;
    if let Some(path) = stats {
        staged.push(Staged::filled(path, dispatch.monitor(), |out| stats_csv::write(&profile.listing, out))?);
    }
    let outputs = DispatchOutputs {
        name: dispatch.name().to_owned(),
        traces: dispatch.traces().map(path_text).collect(),
        code: profile.code_files.iter().map(path_text).collect(),
        stats: stats.as_ref().map(path_text),
        viewer: viewer.as_ref().map(path_text),
        waves: profile.waves.unwrap_or_default(),
        totals: profile.listing.total(),
        findings: profile.findings,
    };
    Ok(Product { outputs, waiting: destinations.finish_if_certain(staged)?, diagnostics })
}
