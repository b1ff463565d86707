//! Writing a viewer folder.

mod occupancy;
mod states;
mod trace;
mod waits;
mod waves;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use wavelens_sqtt::{Cycles, Generation, Pc, Realtime};

use super::{VERSION, json};
use occupancy::EngineOccupancy;
use states::States;
pub use trace::TraceWriter;

/// Whose conventions a folder follows. The JSON is compact in both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// With wait dependencies and `wstates`, and a file for each batch of shader data or other-SIMD records.
    Rocprofv3,
    /// AMD's Python package: without those two, and with one such file for each trace.
    Python,
}

/// The number and text of each instruction.
///
/// An unmatched instruction gets the number of [`Pc::NULL`]. A PC that is not here gets 0.
#[derive(Debug, Default)]
pub struct Lines(FxHashMap<Pc, (u32, String)>);

impl Lines {
    /// Adds the instruction at `pc`.
    pub fn insert(&mut self, pc: Pc, number: u32, text: &str) {
        self.0.insert(pc, (number, text.to_owned()));
    }
}

/// A file that `filenames.json` lists, with the first and last time in it.
#[derive(Debug)]
struct FileEntry {
    name: String,
    begin: Cycles,
    end: Cycles,
}

impl Serialize for FileEntry {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (&self.name, self.begin, self.end).serialize(serializer)
    }
}

/// What a shader engine's traces leave for the files that span all engines.
#[derive(Debug, Default)]
pub struct EngineOutput {
    number: u32,
    generation: Option<Generation>,
    /// By SIMD, slot and number.
    waves: BTreeMap<u8, BTreeMap<u8, BTreeMap<usize, FileEntry>>>,
    shader_data: Vec<FileEntry>,
    other_simd: Vec<FileEntry>,
    occupancy: EngineOccupancy,
    realtime: Vec<Realtime>,
    /// How many counters its samples have.
    counter_count: usize,
    frequency: Option<u64>,
    states: States,
}

impl EngineOutput {
    /// An engine of which nothing is written yet.
    pub fn new(number: u32) -> Self {
        Self { number, ..Self::default() }
    }
}

/// Writes into a folder that exists. [`wavelens_core::staged::Staged::folder`] makes one that appears whole or not at all.
#[derive(Debug, Clone)]
pub struct FolderWriter {
    path: PathBuf,
    style: Style,
}

#[derive(Serialize)]
struct Filenames<'a, W> {
    counter_names: &'a [String],
    gfxip: u8,
    gfxv: &'a str,
    global_begin_time: Cycles,
    other_simd_filenames: BTreeMap<u32, &'a [FileEntry]>,
    shaderdata_filenames: BTreeMap<u32, &'a [FileEntry]>,
    version: &'a str,
    wave_filenames: BTreeMap<u32, W>,
}

#[derive(Serialize)]
struct RealtimeFile<E> {
    #[serde(flatten)]
    engines: E,
    metadata: RealtimeMetadata,
}

#[derive(Serialize)]
struct RealtimeMetadata {
    descriptor: &'static str,
    frequency: u64,
}

impl FolderWriter {
    /// A writer for the folder at `path`.
    pub fn new(path: &Path, style: Style) -> Self {
        Self { path: path.to_owned(), style }
    }

    /// The sink for one trace of `engine`. Its [`TraceWriter::finish`] gives the engine back, for any further trace.
    pub fn trace<'a>(&'a self, engine: EngineOutput, lines: &'a Lines) -> TraceWriter<'a> {
        TraceWriter::new(self, engine, lines)
    }

    /// Writes `filenames.json`, `occupancy.json`, `realtime.json` and the `wstates` files.
    ///
    /// Kernels are numbered in the order of `engines`. `symbol_at` names the function that begins exactly at a PC.
    /// The viewer shows no counter that lacks a name, so without `counter_names` they are named by their numbers.
    pub fn finish(
        &self,
        engines: Vec<EngineOutput>,
        symbol_at: impl Fn(Pc) -> Option<String>,
        counter_names: &[String],
    ) -> io::Result<()> {
        occupancy::write(&self.path.join("occupancy.json"), &engines, symbol_at)?;
        self.write_realtime(&engines)?;
        self.write_filenames(&engines, counter_names)?;
        States::write(engines.into_iter().map(|engine| engine.states), &self.path)
    }

    fn write_filenames(&self, engines: &[EngineOutput], counter_names: &[String]) -> io::Result<()> {
        let counter_count = engines.iter().map(|engine| engine.counter_count).max().unwrap_or(0);
        let placeholders: Vec<String> = (0..counter_count).map(|number| format!("COUNTER_{number}")).collect();
        let gfxip = engines.iter().rev().find_map(|engine| engine.generation).map_or(9, Generation::major);
        let with_waves = engines.iter().filter(|engine| !engine.waves.is_empty());
        let filenames = Filenames {
            counter_names: if counter_names.is_empty() { &placeholders } else { counter_names },
            gfxip,
            gfxv: if gfxip == 9 { "vega" } else { "navi" },
            global_begin_time: 0,
            other_simd_filenames: files_by_engine(engines, |engine| &engine.other_simd),
            shaderdata_filenames: files_by_engine(engines, |engine| &engine.shader_data),
            version: VERSION,
            wave_filenames: with_waves.map(|engine| (engine.number, &engine.waves)).collect(),
        };
        json::write(&self.path.join("filenames.json"), &filenames)
    }

    fn write_realtime(&self, engines: &[EngineOutput]) -> io::Result<()> {
        let timed: Vec<&EngineOutput> = engines.iter().filter(|engine| !engine.realtime.is_empty()).collect();
        if timed.is_empty() {
            return Ok(());
        }
        let frequency = engines.iter().rev().find_map(|engine| engine.frequency).unwrap_or(0);
        let readings = timed.iter().map(|engine| {
            let clocks = engine.realtime.iter().map(|clocks| (clocks.shader_clock, clocks.realtime_clock));
            (format!("SE{}", engine.number), json::List(clocks))
        });
        let metadata = RealtimeMetadata { descriptor: "[gfx_clock, realtime_clock]", frequency };
        json::write(&self.path.join("realtime.json"), &RealtimeFile { engines: json::Object(readings), metadata })
    }
}

/// The `files` of those engines that have any.
fn files_by_engine(engines: &[EngineOutput], files: fn(&EngineOutput) -> &[FileEntry]) -> BTreeMap<u32, &[FileEntry]> {
    engines.iter().map(|engine| (engine.number, files(engine))).filter(|(_, files)| !files.is_empty()).collect()
}
