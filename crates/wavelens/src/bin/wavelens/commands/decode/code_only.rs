//! Code objects without traces, which give a viewer folder of `code.json` and source snapshots alone.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use wavelens::trace::{Options, Run};
use wavelens_formats::staged::Staged;

use super::{destinations, viewer};
use crate::commands::Outcome;
use crate::commands::traces::path_text;
use crate::ui::text::{counted, safe};
use crate::ui::{self, Output, Report};

const FOLDER: &str = "ui_output_code";

#[derive(Debug, Serialize)]
struct Listed {
    viewer: String,
    code: Vec<String>,
    rows: usize,
}

pub fn run(paths: &[PathBuf], folder: &Path, output: &Output) -> anyhow::Result<Outcome> {
    let (run, path) = (Run::pool(paths, Options::default())?, folder.join(FOLDER));
    let [dispatch] = run.dispatches() else { bail!("no files") };
    let (code, files) = (dispatch.code(), &dispatch.files().objects);
    let problems = code.findings(&code.object_ids().collect::<Vec<_>>(), |_| true);
    problems.iter().for_each(ui::warn);
    let readable = files.iter().filter(|file| code.object(file.id).is_some());
    let readable: Vec<String> = readable.map(|file| path_text(&file.path)).collect();
    if readable.is_empty() {
        bail!("there is no trace, and no code object that can be read");
    }
    destinations::spare_others(&path)?;
    let write = || {
        let staged = Staged::folder(&path)?;
        let rows = viewer::write_objects(&code, staged.path())?;
        staged.finish().map(|()| rows)
    };
    let rows = write().with_context(|| format!("cannot write {}", path.display()))?;
    output.print(&Listed { viewer: path_text(&path), code: readable, rows })?;
    Ok(Outcome::finding_if(!problems.is_empty()))
}

impl Report for Listed {
    fn render(&self, out: &mut dyn Write) -> io::Result<()> {
        let (rows, objects) = (counted(self.rows, "row"), counted(self.code.len(), "code object"));
        writeln!(out, "{}: {rows} from {objects}, with no trace to give counts", safe(&self.viewer))
    }
}
