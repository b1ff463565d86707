//! Reading a viewer folder of any version back into the decoder's records.

mod occupancy;
mod replay;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use wavelens_core::{Error, Listing};
use wavelens_sqtt::{Cycles, Generation, LineId, Pc};

use crate::code_json::{self, MarkerTables};
pub use replay::Replay;

/// The largest JSON file, in bytes.
const SIZE_LIMIT: u64 = 2 << 30;
/// As in the decoder.
const TIME_LIMIT: Cycles = 1 << 54;
const ENGINE_LIMIT: usize = 1024;

type Cause = Box<dyn std::error::Error + Send + Sync>;

fn blame<E: Into<Cause>>(path: &Path) -> impl FnOnce(E) -> Error {
    move |cause| Error::unreadable(path, cause.into())
}

fn open(path: &Path) -> io::Result<impl Read> {
    let length = path.metadata()?.len();
    if length > SIZE_LIMIT {
        return Err(io::Error::other("larger than the limit of 2 GiB for a file of a viewer folder"));
    }
    Ok(File::open(path)?.take(length))
}

/// `None` unless `path` is a regular file.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    let read = || -> Result<T, Cause> {
        let mut text = String::new();
        open(path)?.read_to_string(&mut text)?;
        Ok(serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged)?)
    };
    path.is_file().then(read).transpose().map_err(blame(path))
}

fn damaged(error: serde_json::Error) -> String {
    format!("cut short or damaged: {error}")
}

/// The regular file called `name` in `folder`, unless the name or a link leads elsewhere.
pub(super) fn file_within(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(name);
    let is_within = Path::new(name).file_name()? == name
        && path.canonicalize().ok()?.parent()? == folder.join(".").canonicalize().ok()?;
    (is_within && path.is_file()).then_some(path)
}

/// A time, within the limit that keeps sums of times from overflowing.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Cycles")]
struct Time(Cycles);

impl TryFrom<Cycles> for Time {
    type Error = &'static str;

    fn try_from(time: Cycles) -> Result<Self, Self::Error> {
        (-TIME_LIMIT..=TIME_LIMIT).contains(&time).then_some(Self(time)).ok_or("a time past the limit of 2^54 cycles")
    }
}

/// rocprofv3 writes `null` for what is empty.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// A file's name, and the first and last time in it.
#[derive(Debug, Deserialize)]
struct Listed(String, IgnoredAny, Cycles);

type ByNumber<T> = BTreeMap<u32, Option<T>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Filenames {
    gfxip: Option<u8>,
    #[serde(deserialize_with = "or_empty")]
    counter_names: Vec<String>,
    /// By engine, SIMD, slot and number.
    #[serde(deserialize_with = "or_empty")]
    wave_filenames: ByNumber<ByNumber<ByNumber<BTreeMap<u32, Listed>>>>,
    #[serde(deserialize_with = "or_empty")]
    shaderdata_filenames: ByNumber<Vec<Listed>>,
    #[serde(deserialize_with = "or_empty")]
    other_simd_filenames: ByNumber<Vec<Listed>>,
}

/// The files of one engine.
#[derive(Debug, Default)]
struct EngineFiles {
    /// In the order that the waves ended, which is near to that of their delivery.
    waves: Vec<PathBuf>,
    shader_data: Vec<PathBuf>,
    other_simd: Vec<PathBuf>,
}

/// What opening a folder came to.
#[derive(Debug)]
pub enum Opened {
    /// It has all its waves.
    Whole(Box<Folder>),
    /// It has no `filenames.json`, and so only counts.
    CountsOnly,
    /// Its waves cannot give its counts, for this reason.
    Lacking(String),
}

/// A viewer folder that has all its wave files.
#[derive(Debug)]
pub struct Folder {
    /// The rows of `code.json`, with its counts.
    pub listing: Listing,
    /// The marker tables of `code.json`.
    pub markers: MarkerTables,
    /// The names of the counters, if the profiler was given any.
    pub counter_names: Vec<String>,
    /// Files of shader data or other-SIMD instructions that are listed and not there.
    pub missing: Vec<String>,
    /// The GPU family.
    pub generation: Generation,
    path: PathBuf,
    engines: BTreeMap<u32, EngineFiles>,
    /// By line id.
    pcs: Vec<Pc>,
    /// By line number.
    lines: FxHashMap<u64, LineId>,
}

impl Folder {
    /// Reads `filenames.json` and `code.json` of the folder at `path`, and looks for the files that they need.
    pub fn open(path: &Path) -> Result<Opened, Error> {
        let (index, code) = (path.join("filenames.json"), path.join("code.json"));
        let Some(mut filenames) = read_json::<Filenames>(&index)?.filter(|_| code.is_file()) else {
            return Ok(Opened::CountsOnly);
        };
        let code_json::Contents { listing, numbers, markers } =
            code_json::read_all(open(&code).map_err(blame(&code))?).map_err(blame(&code))?;
        let mut folder = Self {
            listing,
            markers,
            counter_names: std::mem::take(&mut filenames.counter_names),
            missing: Vec::new(),
            path: path.to_owned(),
            generation: generation(filenames.gfxip.unwrap_or(9)).map_err(blame(&index))?,
            engines: BTreeMap::new(),
            pcs: vec![Pc::NULL],
            lines: FxHashMap::default(),
        };
        let lack = folder.find_files(filenames).map_err(blame(&index))?.or_else(|| folder.number_lines(&numbers));
        Ok(lack.map_or_else(|| Opened::Whole(Box::new(folder)), Opened::Lacking))
    }

    /// Returns what is lacking, if anything is.
    fn find_files(&mut self, filenames: Filenames) -> Result<Option<String>, String> {
        let mut seen = BTreeSet::new();
        let mut find = |listed: Vec<Listed>, missing: &mut Vec<String>| {
            let mut found = Vec::new();
            for Listed(name, ..) in listed {
                if !seen.insert(name.clone()) {
                    return Err(format!("it lists {name} twice"));
                }
                file_within(&self.path, &name).map_or_else(|| missing.push(name), |path| found.push(path));
            }
            Ok(found)
        };
        let (mut missing, mut listed) = (Vec::new(), 0);
        for (engine, simds) in filenames.wave_filenames {
            let slots = simds.into_iter().flat_map(BTreeMap::into_values).flatten().flat_map(BTreeMap::into_values);
            let mut waves: Vec<Listed> = slots.flatten().flat_map(BTreeMap::into_values).collect();
            waves.sort_by_key(|Listed(_, _, end)| *end);
            listed += waves.len();
            self.engines.entry(engine).or_default().waves = find(waves, &mut missing)?;
        }
        for (engine, files) in filenames.shaderdata_filenames {
            self.engines.entry(engine).or_default().shader_data = find(files.unwrap_or_default(), &mut self.missing)?;
        }
        for (engine, files) in filenames.other_simd_filenames {
            self.engines.entry(engine).or_default().other_simd = find(files.unwrap_or_default(), &mut self.missing)?;
        }
        Ok(match missing.first() {
            Some(first) => {
                Some(format!("{} of {listed} wave files are not in the folder, such as {first}", missing.len()))
            }
            None if listed == 0 && self.listing.total().hits > 0 => Some("filenames.json lists no wave".to_owned()),
            None => None,
        })
    }

    /// Gives each line number its PC. Returns what is lacking, if anything is.
    fn number_lines(&mut self, numbers: &[u64]) -> Option<String> {
        let mut ids = FxHashMap::from_iter([(Pc::NULL, LineId::UNMATCHED)]);
        for (row, &number) in self.listing.rows().iter().zip(numbers) {
            // rocprofv3 gives unmatched instructions line 0, which is usually that of a label.
            let pc = if row.is_label() || number == 0 && row.counts.hits == 0 { Pc::NULL } else { row.pc };
            let id = *ids.entry(pc).or_insert_with(|| {
                self.pcs.push(pc);
                LineId(self.pcs.len() as u32 - 1)
            });
            let known = self.lines.entry(number).or_insert(id);
            match (*known, id) {
                (LineId::UNMATCHED, _) => *known = id,
                (known, id) if id == LineId::UNMATCHED || id == known => {}
                _ => return Some(format!("code.json gives line {number} to several instructions")),
            }
        }
        self.lines.entry(0).or_insert(LineId::UNMATCHED);
        None
    }
}

fn generation(gfxip: u8) -> Result<Generation, String> {
    let known = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];
    known.into_iter().find(|known| known.major() == gfxip).ok_or_else(|| format!("gfxip is {gfxip}; 9 to 12 are known"))
}
