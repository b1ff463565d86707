//! The viewer folder, from records that Python holds.

use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;

use indexmap::IndexMap;
use pyo3::prelude::*;
use wavelens_formats::viewer::snapshots::{self, SourceText};
use wavelens_formats::viewer::{EngineOutput, FolderWriter, Lines, Style};
use wavelens_isa::SourceLocation;
use wavelens_sqtt::{Batch, Dispatch, Event, Generation, LineId, Pc, Sink};

use crate::files::os_error;
use crate::objects::{Object, field};
use crate::stored::gather;
use crate::waves::Waves;

const GENERATIONS: [Generation; 4] = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];

/// Writes the JSON files of one folder, as AMD's Python package does.
#[pyclass(module = "wavelens._native")]
pub struct ViewerWriter {
    path: PathBuf,
    /// In the order of their first traces.
    engines: IndexMap<u32, EngineOutput>,
}

#[pymethods]
impl ViewerWriter {
    #[new]
    fn new(path: PathBuf) -> Self {
        Self { path, engines: IndexMap::new() }
    }

    /// Writes the files of one trace. `line_at` gives the line number of a PC.
    fn add(&mut self, engine: u32, records: &Bound<'_, PyAny>, line_at: &Bound<'_, PyAny>) -> PyResult<()> {
        let py = records.py();
        let waves = Waves::of(&records.getattr("waves")?)?;
        let lines = numbered_lines(&waves, line_at)?;
        let gfxip: Option<u8> = field!(records.gfxip);
        let frequency: Option<u64> = field!(records.realtime_frequency);
        let occupancy = gather(&records.getattr("occupancy")?)?;
        let counters = gather(&records.getattr("perf_events")?)?;
        let shader_data = gather(&records.getattr("shaderdata")?)?;
        let other_simd = gather(&records.getattr("other_simd")?)?;
        let realtime = gather(&records.getattr("realtime")?)?;

        let mut batches = Vec::new();
        if let Some(generation) = GENERATIONS.into_iter().find(|generation| Some(generation.major()) == gfxip) {
            batches.push(Batch::Generation(generation));
        }
        if let Some(frequency) = frequency {
            batches.push(Batch::Frequency(frequency));
        }
        batches.extend([
            Batch::Occupancy(&occupancy),
            Batch::Counters(&counters),
            Batch::ShaderData(&shader_data),
            Batch::OtherSimd(&other_simd),
            Batch::Realtime(&realtime),
        ]);
        batches.extend(gather::<Event>(&records.getattr("events")?)?.into_iter().map(Batch::Event));
        batches.extend(gather::<Dispatch>(&records.getattr("dispatches")?)?.into_iter().map(Batch::Dispatch));
        py.detach(|| self.write(engine, &lines, &batches, &waves)).map_err(|error| os_error(&self.path, error))
    }

    /// Writes the files that span the engines. `symbols` names functions by code object and address.
    fn finish(&mut self, symbols: BTreeMap<(u64, u64), String>) -> PyResult<()> {
        let engines = self.engines.drain(..).map(|(_, engine)| engine).collect();
        let folder = FolderWriter::new(&self.path, Style::Python);
        let written = folder.finish(engines, |pc| symbols.get(&(pc.code_object, pc.address)).cloned(), &[]);
        written.map_err(|error| os_error(&self.path, error))
    }
}

impl ViewerWriter {
    fn write(&mut self, number: u32, lines: &Lines, batches: &[Batch<'_>], waves: &Waves) -> io::Result<()> {
        let folder = FolderWriter::new(&self.path, Style::Python);
        let engine = self.engines.entry(number).or_insert_with(|| EngineOutput::new(number));
        let mut trace = folder.trace(std::mem::replace(engine, EngineOutput::new(number)), lines);
        let _error_comes_from_finish = deliver(&mut trace, batches, waves);
        *engine = trace.finish()?;
        Ok(())
    }
}

fn deliver(sink: &mut impl Sink, batches: &[Batch<'_>], waves: &Waves) -> ControlFlow<()> {
    for batch in batches {
        sink.accept(*batch)?;
    }
    for wave in waves.iter() {
        sink.accept(Batch::Wave(&wave))?;
    }
    ControlFlow::Continue(())
}

/// Asking `line_at` for the null PC makes a row for it, so that is done only if an instruction is unmatched.
fn numbered_lines(waves: &Waves, line_at: &Bound<'_, PyAny>) -> PyResult<Lines> {
    let all_matched = waves.iter().all(|wave| !wave.lines.contains(&LineId::UNMATCHED));
    let mut lines = Lines::default();
    for pc in waves.pcs().iter().filter(|pc| **pc != Pc::NULL || !all_matched) {
        let number = line_at.call1((pc.to_object(line_at.py())?,))?.extract()?;
        lines.insert(*pc, number, "");
    }
    Ok(lines)
}

/// Writes the snapshots of a viewer folder, and returns how many. Each source is its path with its text, or with `None`
/// to read that path if it is a regular file.
#[pyfunction]
pub fn write_snapshots(folder: PathBuf, sources: Vec<(String, Option<String>)>) -> PyResult<usize> {
    let texts = sources.iter().filter_map(|(path, text)| match text {
        Some(text) => Some((&**path, SourceText { bytes: text.clone().into_bytes(), permissions: None })),
        None => Some((&**path, SourceText::read(path.as_ref(), snapshots::SIZE_LIMIT).ok()?)),
    });
    snapshots::write(&folder, texts).map_err(|error| os_error(&folder, error))
}

/// The files that a Source cell names.
#[pyfunction]
pub fn paths_in(source: &str) -> Vec<&str> {
    SourceLocation::chain(source).filter_map(SourceLocation::file).collect()
}
