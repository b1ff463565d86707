//! Delivering an engine's files to a sink, as the decoder would have delivered its trace.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use wavelens_core::{Error, side_by_side};
use wavelens_sqtt::{
    Batch, Category, Cycles, Ending, Event, EventKind, LineId, Pc, Record, Sink, Span, TraceReport, Wants, Wave,
    WaveHeader, WaveState,
};

use super::occupancy::{Document, Slots};
use super::rows::{
    CounterFile, InstructionRow, OtherSimdFile, RealtimeFile, ShaderDataFile, SpanRow, Timeline, WaveObject,
};
use super::{ENGINE_LIMIT, Folder, Time, blame, read_json, waves};

/// The most cycles in all the waves of an engine, so that no total over the engines overflows.
const CYCLE_LIMIT: u128 = 1 << 52;
/// A stall has 24 bits.
const STALL_LIMIT: u32 = 1 << 24;

/// About how many instructions are read side by side, while those before them are delivered.
const BATCH_RECORDS: usize = 1 << 18;
const MOST_FILES_AT_ONCE: usize = 512;

/// A folder with the files that its engines share. Engines can be replayed side by side.
#[derive(Debug)]
pub struct Replay {
    folder: Folder,
    occupancy: Document,
    realtime: RealtimeFile,
    engines: Vec<u32>,
}

/// What the waves of one engine share.
struct EngineWaves {
    slots: Slots,
    /// For files that do not name their compute unit.
    likely_cu: u8,
    /// The length of the waves so far.
    cycles: u128,
}

/// A wave as its file has it.
struct StoredWave {
    /// rocprofv2 leaves it out.
    cu: Option<u8>,
    /// But for the compute unit, and what only the occupancy tells.
    header: WaveHeader,
    records: Vec<Record>,
    lines: Vec<LineId>,
    timeline: Vec<Span>,
    /// A bound on any total over it.
    cycles: u128,
}

/// Why an engine's deliveries end early.
enum Halt {
    Stopped,
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

fn deliver(sink: &mut dyn Sink, batch: Batch<'_>) -> Result<(), Halt> {
    match sink.accept(batch) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => Err(Halt::Stopped),
    }
}

/// No batch is empty.
fn deliver_all<T>(
    sink: &mut dyn Sink,
    records: impl IntoIterator<Item = T>,
    batch: impl Fn(&[T]) -> Batch<'_>,
) -> Result<(), Halt> {
    let records: Vec<T> = records.into_iter().collect();
    if records.is_empty() { Ok(()) } else { deliver(sink, batch(&records)) }
}

fn read_listed<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    read_json(path)?.ok_or("no longer there").map_err(blame(path))
}

impl Replay {
    /// Reads `occupancy.json` and `realtime.json`, where they exist.
    pub fn new(folder: Folder) -> Result<Self, Error> {
        let path = folder.path.join("occupancy.json");
        let values = read_json::<Option<_>>(&path)?.flatten().unwrap_or_default();
        let occupancy = Document::new(values, &folder.listing).map_err(blame(&path))?;
        let realtime: RealtimeFile = read_json(&folder.path.join("realtime.json"))?.unwrap_or_default();
        let engines: BTreeSet<u32> =
            folder.engines.keys().copied().chain(occupancy.engines()).chain(realtime.engines()).collect();
        if engines.len() > ENGINE_LIMIT {
            return Err(blame(&folder.path)("more than the limit of 1,024 shader engines"));
        }
        // A folder in which nothing happened still tells its generation.
        let engines = if engines.is_empty() { vec![0] } else { engines.into_iter().collect() };
        Ok(Self { folder, occupancy, realtime, engines })
    }

    /// The folder.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The numbers of the engines, in order.
    pub fn engines(&self) -> &[u32] {
        &self.engines
    }

    /// How many engines have files of waves.
    pub fn engines_with_waves(&self) -> usize {
        self.folder.engines.values().filter(|files| !files.waves.is_empty()).count()
    }

    /// Whether the folder tells of the waves of other compute units.
    pub fn has_occupancy(&self) -> bool {
        self.occupancy.engines().next().is_some()
    }

    /// The kernels' symbols, by the entry PC that their records come with.
    pub fn symbols(&self) -> &BTreeMap<Pc, String> {
        &self.occupancy.symbols
    }

    /// Delivers the records of one engine that `sink` wants.
    pub fn engine(&self, number: u32, sink: &mut dyn Sink) -> Result<TraceReport, Error> {
        let mut report = TraceReport::new(self.folder.generation);
        match self.deliver(number, sink, &mut report) {
            Ok(()) => Ok(report),
            Err(Halt::Stopped) => Ok(TraceReport { ending: Ending::Stopped, ..report }),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    fn deliver(&self, engine: u32, sink: &mut dyn Sink, report: &mut TraceReport) -> Result<(), Halt> {
        let wants = sink.wants();
        deliver(sink, Batch::Generation(self.folder.generation))?;
        for batch in self.occupancy.events(engine) {
            note(report, batch);
            if wants.any(Wants::EVENTS) {
                deliver(sink, batch)?;
            }
        }
        let occupancy = self.occupancy.records(engine).map_err(blame(&self.folder.path.join("occupancy.json")))?;
        report.launches = occupancy.iter().filter(|record| record.start).count() as u64;
        if wants.any(Wants::OCCUPANCY | Wants::OCCUPANCY_UNORDERED) && !occupancy.is_empty() {
            deliver(sink, Batch::Occupancy(&occupancy))?;
        }
        if let Some(files) = self.folder.engines.get(&engine) {
            let slots = Slots::new(occupancy);
            let likely_cu = if self.folder.is_of_rocprofv2 { slots.unit_of(&files.wave_starts) } else { 0 };
            let mut waves = EngineWaves { slots, likely_cu, cycles: 0 };
            report.traced_cu = self.deliver_waves(&files.waves, &mut waves, sink)?;
        }
        self.deliver_clocks(engine, sink)?;
        self.deliver_optional_files(engine, sink)
    }

    /// Returns the compute unit of the last wave.
    fn deliver_waves(&self, mut paths: &[PathBuf], waves: &mut EngineWaves, sink: &mut dyn Sink) -> Result<u8, Halt> {
        let needs_timelines = sink.wants().any(Wants::TIMELINES) || self.folder.is_of_rocprofv2;
        let read = if needs_timelines { Self::read_wave::<Vec<SpanRow>> } else { Self::read_wave::<IgnoredAny> };
        let mut cu = 0;
        let mut stored: Vec<(&PathBuf, Result<StoredWave, Error>)> = Vec::new();
        while !(paths.is_empty() && stored.is_empty()) {
            let longest = stored.iter().flat_map(|(_, wave)| wave).map(|wave| wave.records.len()).max().unwrap_or(0);
            let at_once = (BATCH_RECORDS / longest.max(1)).min(4 * stored.len()).clamp(2, MOST_FILES_AT_ONCE);
            let batch;
            (batch, paths) = paths.split_at(at_once.min(paths.len()));
            let earlier = std::mem::take(&mut stored);
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| stored = side_by_side(batch, |path| (path, read(self, path))));
                for (path, wave) in earlier {
                    cu = self.deliver_wave(path, &wave?, waves, sink)?;
                }
                Ok::<(), Halt>(())
            })?;
        }
        Ok(cu)
    }

    fn read_wave<T: Timeline>(&self, path: &Path) -> Result<StoredWave, Error> {
        let WaveObject { cu, simd, slot, begin: Time(begin), end: Time(end), mut instructions, timeline } =
            waves::read::<T>(path)?;
        let timeline = timeline.map(T::spans).unwrap_or_default();
        if self.folder.is_of_rocprofv2 {
            take_stalls_from_timeline(&mut instructions, begin, &timeline);
        }
        let (records, lines) = self.records(instructions).map_err(blame(path))?;
        let pcs = &self.folder.pcs;
        let start_pc = lines.iter().map(|line| pcs[line.index()]).find(|pc| *pc != Pc::NULL).unwrap_or_default();
        let header = WaveHeader { simd, slot, begin, end, ended: true, start_pc, ..WaveHeader::default() };
        Ok(StoredWave { cu, header, cycles: cycles_in(&records, begin, end), records, lines, timeline })
    }

    /// Returns the wave's compute unit.
    fn deliver_wave(
        &self,
        path: &Path,
        wave: &StoredWave,
        waves: &mut EngineWaves,
        sink: &mut dyn Sink,
    ) -> Result<u8, Halt> {
        let cu = match wave.cu {
            Some(cu) => cu,
            None if self.folder.is_of_rocprofv2 => waves.likely_cu,
            None => return Err(blame(path)("cut short or damaged: missing field `cu`").into()),
        };
        waves.cycles += wave.cycles;
        if waves.cycles > CYCLE_LIMIT {
            return Err(blame(path)("its engine's waves add up to more than the limit of 2^52 cycles").into());
        }
        let header = waves.slots.complete(WaveHeader { cu, ..wave.header });
        let StoredWave { records, lines, timeline, .. } = wave;
        deliver(sink, Batch::Wave(&Wave { header, records, lines, pcs: &self.folder.pcs, timeline }))?;
        Ok(cu)
    }

    fn records(&self, instructions: Vec<InstructionRow>) -> Result<(Vec<Record>, Vec<LineId>), String> {
        let mut records = Vec::with_capacity(instructions.len());
        let mut lines = Vec::with_capacity(instructions.len());
        for row in instructions {
            let Some(line) = self.folder.lines.get(row.line) else {
                return Err(format!("an instruction is on line {}, which code.json does not have", row.line));
            };
            if row.stall >= STALL_LIMIT {
                return Err("a stall past the limit of 2^24 cycles".to_owned());
            }
            records.push(Record::new(Category(row.category), row.time.0, row.stall.into(), row.duration.into()));
            lines.push(line);
        }
        Ok((records, lines))
    }

    fn deliver_clocks(&self, engine: u32, sink: &mut dyn Sink) -> Result<(), Halt> {
        if sink.wants().any(Wants::REALTIME) {
            deliver_all(sink, self.realtime.records(engine), |records| Batch::Realtime(records))?;
        }
        match self.realtime.frequency() {
            Some(frequency) => deliver(sink, Batch::Frequency(frequency)),
            None => Ok(()),
        }
    }

    fn deliver_optional_files(&self, engine: u32, sink: &mut dyn Sink) -> Result<(), Halt> {
        let wants = sink.wants();
        if let Some(files) = self.folder.engines.get(&engine) {
            if wants.any(Wants::SHADER_DATA) {
                for path in &files.shader_data {
                    deliver_all(sink, read_listed::<ShaderDataFile>(path)?.records(), |all| Batch::ShaderData(all))?;
                }
            }
            if wants.any(Wants::OTHER_SIMD) {
                for path in &files.other_simd {
                    deliver_all(sink, read_listed::<OtherSimdFile>(path)?.records(), |all| Batch::OtherSimd(all))?;
                }
            }
        }
        let counters = self.folder.path.join(format!("se{engine}_perfcounter.json"));
        if wants.any(Wants::COUNTERS)
            && let Some(file) = read_json::<CounterFile>(&counters)?
        {
            deliver_all(sink, file.records(), |samples| Batch::Counters(samples))?;
        }
        Ok(())
    }
}

/// A bound on what any total over one wave can come to.
fn cycles_in(records: &[Record], begin: Cycles, end: Cycles) -> u128 {
    let mut first = begin.min(end);
    let mut last = begin.max(end);
    let mut cycles = 0;
    for record in records {
        cycles += u128::from(record.duration.unsigned_abs()) + record.stall() as u128;
        first = first.min(record.time);
        last = last.max(record.time);
    }
    cycles + u128::from(last.abs_diff(first))
}

/// rocprofv2's instructions have no stall. It is the wait or stall that the timeline has from an instruction's time on.
fn take_stalls_from_timeline(instructions: &mut [InstructionRow], begin: Cycles, timeline: &[Span]) {
    let mut stalls = BTreeMap::new();
    let mut time = begin;
    for span in timeline {
        if span.state == WaveState::WAIT || span.state == WaveState::STALL {
            stalls.insert(time, span.duration);
        }
        time = time.saturating_add(span.duration.into());
    }
    for row in instructions {
        let stall = stalls.get(&row.time.0).copied().unwrap_or(0);
        row.stall = stall.min(row.duration).max(0).cast_unsigned();
    }
}

fn note(report: &mut TraceReport, batch: Batch<'_>) {
    match batch {
        Batch::Dispatch(launch) => report.dispatches.push(launch),
        Batch::Event(Event { kind: EventKind::PACKET_LOSS, time, .. }) => {
            report.losses += 1;
            report.lost_between.get_or_insert((time, time)).1 = time;
        }
        _ => {}
    }
}
