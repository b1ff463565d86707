//! The viewer folder, from records that Python holds.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use pyo3::prelude::*;
use wavelens_formats::viewer::snapshots::{self, SourceText};
use wavelens_formats::viewer::{Engine, FolderWriter, Lines, Style};
use wavelens_isa::SourceLocation;
use wavelens_sqtt::{Batch, Dispatch, Event, Generation, LineId, Pc, Sink};

use crate::files::os_error;
use crate::objects::{Object, field};
use crate::stored::gather;
use crate::waves::Waves;

#[pyclass(module = "wavelens._native")]
pub struct ViewerWriter {
    path: PathBuf,
    /// In the order of their first traces.
    engines: Vec<(u32, Engine)>,
}

#[pymethods]
impl ViewerWriter {
    #[new]
    fn new(path: PathBuf) -> Self {
        Self { path, engines: Vec::new() }
    }

    /// Writes the files of one trace. `line_at` gives the line number of a PC.
    fn add(&mut self, engine: u32, records: &Bound<'_, PyAny>, line_at: &Bound<'_, PyAny>) -> PyResult<()> {
        let (py, waves) = (records.py(), Waves::of(&records.getattr("waves")?)?);
        let all_matched = waves.iter().all(|wave| !wave.lines.contains(&LineId::UNMATCHED));
        let executed = waves.pcs().iter().filter(|pc| **pc != Pc::NULL || !all_matched);
        let line = |pc: &Pc| Ok((*pc, line_at.call1((pc.to_object(py)?,))?.extract::<u32>()?, ""));
        let lines: Lines = executed.map(line).collect::<PyResult<_>>()?;

        let (gfxip, frequency): (Option<u8>, Option<u64>) = (field!(records.gfxip), field!(records.realtime_frequency));
        let generations = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];
        let generation = generations.into_iter().find(|generation| Some(generation.major()) == gfxip);
        let list = |name| records.getattr(name);
        let (occupancy, counters) = (gather(&list("occupancy")?)?, gather(&list("perf_events")?)?);
        let (shader_data, other_simd) = (gather(&list("shaderdata")?)?, gather(&list("other_simd")?)?);
        let (events, dispatches) = (gather::<Event>(&list("events")?)?, gather::<Dispatch>(&list("dispatches")?)?);
        let realtime = gather(&list("realtime")?)?;
        let arrays = [
            Batch::Occupancy(&occupancy),
            Batch::Counters(&counters),
            Batch::ShaderData(&shader_data),
            Batch::OtherSimd(&other_simd),
            Batch::Realtime(&realtime),
        ];
        let numbers = generation.map(Batch::Generation).into_iter().chain(frequency.map(Batch::Frequency));
        let singles = events.into_iter().map(Batch::Event).chain(dispatches.into_iter().map(Batch::Dispatch));
        let batches = numbers.chain(arrays).chain(singles);
        py.detach(|| self.write(engine, &lines, batches, &waves)).map_err(|error| os_error(&self.path, error))
    }

    /// Writes the files that span the engines. `symbols` names functions by code object and address.
    fn finish(&mut self, symbols: BTreeMap<(u64, u64), String>) -> PyResult<()> {
        let engines = self.engines.drain(..).map(|(_, engine)| engine).collect();
        let symbol_at = |pc: Pc| symbols.get(&(pc.code_object, pc.address)).cloned();
        let written = FolderWriter::new(&self.path, Style::Python).finish(engines, symbol_at, &[]);
        written.map_err(|error| os_error(&self.path, error))
    }
}

impl ViewerWriter {
    fn write<'a>(
        &mut self,
        number: u32,
        lines: &Lines,
        mut batches: impl Iterator<Item = Batch<'a>>,
        waves: &Waves,
    ) -> io::Result<()> {
        let position = self.engines.iter().position(|(known, _)| *known == number).unwrap_or_else(|| {
            self.engines.push((number, Engine::new(number)));
            self.engines.len() - 1
        });
        let (folder, engine) = (FolderWriter::new(&self.path, Style::Python), &mut self.engines[position].1);
        let mut trace = folder.trace(std::mem::replace(engine, Engine::new(number)), lines);
        if batches.try_for_each(|batch| trace.accept(batch)).is_continue() {
            let _error_comes_from_finish = waves.iter().try_for_each(|wave| trace.accept(Batch::Wave(&wave)));
        }
        *engine = trace.finish()?;
        Ok(())
    }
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
