//! Writing a viewer folder.

mod occupancy;
mod states;
mod trace;
mod waits;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Serialize;
use wavelens_sqtt::{Cycles, Generation, Pc, Realtime};

use super::{VERSION, json};
use occupancy::Timeline;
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

/// The number and text of each instruction, collected from `(pc, number, text)`.
///
/// An unmatched instruction gets the number of [`Pc::NULL`]. A PC that is not here gets 0.
#[derive(Debug, Default)]
pub struct Lines(FxHashMap<Pc, (u32, String)>);

impl<T: Into<String>> FromIterator<(Pc, u32, T)> for Lines {
    fn from_iter<I: IntoIterator<Item = (Pc, u32, T)>>(lines: I) -> Self {
        Self(lines.into_iter().map(|(pc, number, text)| (pc, (number, text.into()))).collect())
    }
}

/// A file's name, and the first and last time in it.
type Listed = (String, Cycles, Cycles);

/// What a shader engine's traces leave for the files that span all engines.
#[derive(Debug, Default)]
pub struct Engine {
    number: u32,
    generation: Option<Generation>,
    /// By SIMD, slot and number.
    waves: BTreeMap<u8, BTreeMap<u8, BTreeMap<usize, Listed>>>,
    shader_data: Vec<Listed>,
    other_simd: Vec<Listed>,
    timeline: Timeline,
    realtime: Vec<Realtime>,
    frequency: Option<u64>,
    states: States,
}

impl Engine {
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
    other_simd_filenames: BTreeMap<u32, &'a [Listed]>,
    shaderdata_filenames: BTreeMap<u32, &'a [Listed]>,
    version: &'a str,
    wave_filenames: BTreeMap<u32, W>,
}

impl FolderWriter {
    /// A writer for the folder at `path`.
    pub fn new(path: &Path, style: Style) -> Self {
        Self { path: path.to_owned(), style }
    }

    /// The sink for one trace of `engine`. Its [`TraceWriter::finish`] gives the engine back, for any further trace.
    pub fn trace<'a>(&'a self, engine: Engine, lines: &'a Lines) -> TraceWriter<'a> {
        TraceWriter::new(self, engine, lines)
    }

    /// Writes `filenames.json`, `occupancy.json`, `realtime.json` and the `wstates` files.
    ///
    /// Kernels are numbered in the order of `engines`. `symbol_at` names the function that begins exactly at a PC.
    pub fn finish(
        &self,
        mut engines: Vec<Engine>,
        symbol_at: impl Fn(Pc) -> Option<String>,
        counter_names: &[String],
    ) -> io::Result<()> {
        occupancy::write(&self.path.join("occupancy.json"), &mut engines, symbol_at)?;
        self.write_realtime(&engines)?;
        self.write_filenames(&engines, counter_names)?;
        States::write(engines.into_iter().map(|engine| engine.states), &self.path)
    }

    fn write_filenames(&self, engines: &[Engine], counter_names: &[String]) -> io::Result<()> {
        let listed = |files: fn(&Engine) -> &[Listed]| {
            engines.iter().map(|engine| (engine.number, files(engine))).filter(|(_, files)| !files.is_empty()).collect()
        };
        let gfxip = engines.iter().rev().find_map(|engine| engine.generation).map_or(9, Generation::major);
        let with_waves = engines.iter().filter(|engine| !engine.waves.is_empty());
        let filenames = Filenames {
            counter_names,
            gfxip,
            gfxv: if gfxip == 9 { "vega" } else { "navi" },
            global_begin_time: 0,
            other_simd_filenames: listed(|engine| &engine.other_simd),
            shaderdata_filenames: listed(|engine| &engine.shader_data),
            version: VERSION,
            wave_filenames: with_waves.map(|engine| (engine.number, &engine.waves)).collect(),
        };
        json::write(&self.path.join("filenames.json"), |json| _ = json.value(&filenames))
    }

    fn write_realtime(&self, engines: &[Engine]) -> io::Result<()> {
        let timed: Vec<&Engine> = engines.iter().filter(|engine| !engine.realtime.is_empty()).collect();
        if timed.is_empty() {
            return Ok(());
        }
        let frequency = engines.iter().rev().find_map(|engine| engine.frequency).unwrap_or(0);
        json::write(&self.path.join("realtime.json"), |json| {
            json.raw("{").each(timed, |json, engine| {
                json.raw("\"SE").int(engine.number).raw("\":").list(&engine.realtime, |json, clocks| {
                    json.raw("[").int(clocks.shader_clock).raw(",").int(clocks.realtime_clock).raw("]")
                })
            });
            json.raw(r#","metadata":{"descriptor":"[gfx_clock, realtime_clock]","frequency":"#)
                .int(frequency)
                .raw("}}");
        })
    }
}
