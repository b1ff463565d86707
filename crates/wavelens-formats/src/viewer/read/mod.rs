//! Reading a viewer folder of any version back into the decoder's records.

mod occupancy;
mod replay;
mod rows;
mod waves;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use wavelens_analysis::class::generation_of;
use wavelens_core::{Error, Listing, disk};
use wavelens_sqtt::{Cycles, Generation, LineId, Pc};

use crate::ListingError;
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

fn open(path: &Path) -> io::Result<io::Take<impl Read>> {
    let length = disk::metadata(path)?.len();
    if length > SIZE_LIMIT {
        return Err(io::Error::other("larger than the limit of 2 GiB for a file of a viewer folder"));
    }
    Ok(disk::open(path)?.take(length))
}

/// `None` unless `path` is a regular file.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    if !disk::is_file(path) {
        return Ok(None);
    }
    parse(&read_text(path)?, path).map(Some)
}

fn read_text(path: &Path) -> Result<Vec<u8>, Error> {
    let mut file = open(path).map_err(blame(path))?;
    let mut text = Vec::with_capacity(file.limit() as usize);
    file.read_to_end(&mut text).map_err(blame(path))?;
    Ok(text)
}

fn parse<T: DeserializeOwned>(text: &[u8], path: &Path) -> Result<T, Error> {
    let text = str::from_utf8(text).map_err(blame(path))?;
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(damaged).map_err(blame(path))
}

fn damaged(error: serde_json::Error) -> String {
    format!("cut short or damaged: {error}")
}

/// The regular file called `name` in `folder`, unless the name or a link leads elsewhere.
pub(super) fn file_within(folder: &Path, name: &str) -> Option<PathBuf> {
    let path = folder.join(Path::new(name).file_name().filter(|last| *last == name)?);
    let kind = disk::place(&path).ok()?.symlink_metadata().ok()?.file_type();
    if !kind.is_symlink() {
        return kind.is_file().then_some(path);
    }
    let is_within = disk::real_path(&path).ok()?.parent()? == disk::real_path(folder).ok()?;
    (is_within && disk::is_file(&path)).then_some(path)
}

/// A time, within the limit that keeps sums of times from overflowing.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Cycles")]
pub(super) struct Time(Cycles);

impl TryFrom<Cycles> for Time {
    type Error = &'static str;

    fn try_from(time: Cycles) -> Result<Self, Self::Error> {
        if !(-TIME_LIMIT..=TIME_LIMIT).contains(&time) {
            return Err("a time past the limit of 2^54 cycles");
        }
        Ok(Self(time))
    }
}

/// rocprofv3 writes `null` for what is empty.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or_default())
}

/// A file's name, and the first and last time in it.
#[derive(Debug, Deserialize)]
struct FileEntry {
    name: String,
    begin: Cycles,
    end: Cycles,
}

type ByNumber<T> = BTreeMap<u32, Option<T>>;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Filenames {
    gfxip: Option<u8>,
    /// All that rocprofv2 says of the GPU: `vega` or `navi`.
    gfxv: Option<String>,
    #[serde(deserialize_with = "or_empty")]
    counter_names: Vec<String>,
    /// By engine, SIMD, slot and number.
    #[serde(deserialize_with = "or_empty")]
    wave_filenames: ByNumber<ByNumber<ByNumber<BTreeMap<u32, FileEntry>>>>,
    #[serde(deserialize_with = "or_empty")]
    shaderdata_filenames: ByNumber<Vec<FileEntry>>,
    #[serde(deserialize_with = "or_empty")]
    other_simd_filenames: ByNumber<Vec<FileEntry>>,
}

/// Where and when a traced wave began, but for its compute unit.
#[derive(Debug)]
struct WaveStart {
    simd: u32,
    slot: u32,
    time: Cycles,
}

/// The files of one engine.
#[derive(Debug, Default)]
struct EngineFiles {
    /// In the order that the waves ended, which is near to that of their delivery.
    waves: Vec<PathBuf>,
    wave_starts: Vec<WaveStart>,
    shader_data: Vec<PathBuf>,
    other_simd: Vec<PathBuf>,
}

/// What a folder turns out to hold.
#[derive(Debug)]
pub enum FolderContents {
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
    /// Its listing has line numbers for addresses, and its waves lack their `s_endpgm`.
    pub is_of_rocprofv2: bool,
    path: PathBuf,
    engines: BTreeMap<u32, EngineFiles>,
    /// By line id.
    pcs: Vec<Pc>,
    lines: LinesByNumber,
}

/// The line ids by line number. Numbers mostly count up from 0, and those need no hash.
#[derive(Debug, Default)]
struct LinesByNumber {
    all: FxHashMap<u64, LineId>,
    first: Vec<LineId>,
}

impl LinesByNumber {
    fn new(all: FxHashMap<u64, LineId>) -> Self {
        Self { first: (0..).map_while(|number| all.get(&number).copied()).collect(), all }
    }

    #[inline]
    fn get(&self, number: u64) -> Option<LineId> {
        self.first.get(number as usize).or_else(|| self.all.get(&number)).copied()
    }
}

impl Folder {
    /// Reads `filenames.json` and `code.json` of the folder at `path`, and looks for the files that they need.
    pub fn open(path: &Path) -> Result<FolderContents, Error> {
        let index = path.join("filenames.json");
        let code = path.join("code.json");
        let Some(mut filenames) = read_json::<Filenames>(&index)?.filter(|_| disk::is_file(&code)) else {
            return Ok(FolderContents::CountsOnly);
        };
        let contents = code_json::read_all(open(&code).map_err(blame(&code))?).map_err(blame(&code))?;
        if contents.has_only_samples() {
            return Err(blame(&code)(ListingError::OnlySamples));
        }
        let mut folder = Self {
            generation: generation(&filenames, &contents.listing).map_err(blame(&index))?,
            listing: contents.listing,
            markers: contents.markers,
            counter_names: std::mem::take(&mut filenames.counter_names),
            missing: Vec::new(),
            is_of_rocprofv2: contents.is_of_rocprofv2,
            path: path.to_owned(),
            engines: BTreeMap::new(),
            pcs: vec![Pc::NULL],
            lines: LinesByNumber::default(),
        };
        let lack = folder.find_files(filenames).map_err(blame(&index))?;
        match lack.or_else(|| folder.number_lines(&contents.numbers)) {
            Some(reason) => Ok(FolderContents::Lacking(reason)),
            None => Ok(FolderContents::Whole(Box::new(folder))),
        }
    }

    /// Returns what is lacking, if anything is.
    fn find_files(&mut self, filenames: Filenames) -> Result<Option<String>, String> {
        let mut finder = FileFinder { folder: &self.path, seen: BTreeSet::new(), missing: Vec::new() };
        let mut wave_count = 0;
        for (engine, simds) in filenames.wave_filenames {
            let files = self.engines.entry(engine).or_default();
            let mut entries = Vec::new();
            for (simd, slots) in simds.unwrap_or_default() {
                for (slot, waves) in slots.unwrap_or_default() {
                    for entry in waves.unwrap_or_default().into_values() {
                        files.wave_starts.push(WaveStart { simd, slot, time: entry.begin });
                        entries.push(entry);
                    }
                }
            }
            entries.sort_by_key(|entry| entry.end);
            wave_count += entries.len();
            files.waves = finder.find(entries)?;
        }
        let missing_waves = std::mem::take(&mut finder.missing);
        for (engine, entries) in filenames.shaderdata_filenames {
            self.engines.entry(engine).or_default().shader_data = finder.find(entries.unwrap_or_default())?;
        }
        for (engine, entries) in filenames.other_simd_filenames {
            self.engines.entry(engine).or_default().other_simd = finder.find(entries.unwrap_or_default())?;
        }
        self.missing = finder.missing;

        if let Some(first) = missing_waves.first() {
            let count = missing_waves.len();
            return Ok(Some(format!("{count} of {wave_count} wave files are not in the folder, such as {first}")));
        }
        if wave_count == 0 && self.listing.total().hits > 0 {
            return Ok(Some("filenames.json lists no wave".to_owned()));
        }
        Ok(None)
    }

    /// Gives each line number its PC. Returns what is lacking, if anything is.
    fn number_lines(&mut self, numbers: &[u64]) -> Option<String> {
        let mut ids = FxHashMap::from_iter([(Pc::NULL, LineId::UNMATCHED)]);
        let mut lines = FxHashMap::default();
        for (row, &number) in self.listing.rows().iter().zip(numbers) {
            // rocprofv3 gives unmatched instructions line 0, which is usually that of a label.
            let pc = if row.is_label() || number == 0 && row.counts.hits == 0 { Pc::NULL } else { row.pc };
            let id = *ids.entry(pc).or_insert_with(|| {
                self.pcs.push(pc);
                LineId(self.pcs.len() as u32 - 1)
            });
            let known = lines.entry(number).or_insert(id);
            match (*known, id) {
                (LineId::UNMATCHED, _) => *known = id,
                (known, id) if id == LineId::UNMATCHED || id == known => {}
                _ => return Some(format!("code.json gives line {number} to several instructions")),
            }
        }
        lines.entry(0).or_insert(LineId::UNMATCHED);
        self.lines = LinesByNumber::new(lines);
        None
    }
}

/// Looks for the files that `filenames.json` lists.
struct FileFinder<'a> {
    folder: &'a Path,
    seen: BTreeSet<String>,
    missing: Vec<String>,
}

impl FileFinder<'_> {
    fn find(&mut self, entries: Vec<FileEntry>) -> Result<Vec<PathBuf>, String> {
        let mut paths = Vec::new();
        for FileEntry { name, .. } in entries {
            if !self.seen.insert(name.clone()) {
                return Err(format!("it lists {name} twice"));
            }
            match file_within(self.folder, &name) {
                Some(path) => paths.push(path),
                None => self.missing.push(name),
            }
        }
        Ok(paths)
    }
}

fn generation(filenames: &Filenames, listing: &Listing) -> Result<Generation, String> {
    let gfxip = match filenames.gfxip {
        Some(gfxip) => gfxip,
        None if filenames.gfxv.as_deref() == Some("navi") => generation_of(listing).major().max(10),
        None => 9,
    };
    let known = [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12];
    known.into_iter().find(|known| known.major() == gfxip).ok_or_else(|| format!("gfxip is {gfxip}; 9 to 12 are known"))
}
