//! Code objects without traces, which give `code.json` and source snapshots alone.

use serde::Serialize;
use wavelens_core::paths::path_text;
use wavelens_core::staged::Staged;

use super::{DecodeRequest, Decoding, viewer};
use crate::destination::Guard;
use crate::reading::Reading;
use crate::trace::Code;
use crate::{Answer, Error, ErrorKind};

const FOLDER: &str = "ui_output_code";

/// The listing of some code objects. The viewer cannot open it, since it has no waves.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CodeFolder {
    /// The folder that was written.
    #[serde(rename = "viewer")]
    pub folder: String,
    /// The code objects that could be read.
    pub code: Vec<String>,
    /// How many labels and instructions they have.
    pub rows: usize,
    /// Whether a code object could not be read, or its source lines.
    #[serde(skip)]
    pub(super) is_partial: bool,
}

pub(super) fn write(mut reading: Reading<'_>, request: &DecodeRequest) -> Result<Answer<Decoding>, Error> {
    // No dispatch is there to be selected.
    reading.check()?;
    let capture = reading.capture;
    let dispatch = capture.traces().pooled(capture.trace_inputs());
    let code = Code::new(&dispatch);
    let problems = code.diagnostics(&code.object_ids().collect::<Vec<_>>(), |_| true);
    let readable = dispatch.files.objects.iter().filter(|file| code.object(file.id).is_some());
    let readable: Vec<String> = readable.map(|file| path_text(&file.input)).collect();
    if readable.is_empty() {
        let mut error = Error::new(ErrorKind::NothingFound, "there is no trace, and no code object that can be read");
        error.diagnostics = problems;
        return Err(error);
    }

    let path = request.output.join(FOLDER);
    let guard = Guard::new(request.force, || dispatch.inputs().map(|input| input.path().to_owned()).collect());
    if path.is_file() {
        guard.file(&path, "a folder with the listing of code objects", |_| false)?;
    }
    guard.viewer_folder(&path)?;
    let folder = Staged::folder(&path, reading.monitor())?;
    let (rows, missing_sources) = viewer::write_objects(&dispatch, &code, request, &folder)?;
    folder.finish()?;
    let is_partial = !problems.is_empty();
    reading.diagnostics.extend(problems.into_iter().chain(missing_sources));
    reading.finish(Decoding::Code(CodeFolder { folder: path_text(&path), code: readable, rows, is_partial }))
}
