//! Delivering an engine's files to a sink, as the decoder would have delivered its trace.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use wavelens_core::Error;
use wavelens_sqtt::{
    Batch, Category, CounterSample, Cycles, Ending, Event, EventKind, LineId, OtherSimd, Pc, Realtime, Record,
    ShaderData, Sink, Span, TraceReport, Wants, Wave, WaveHeader, WaveState,
};

use super::occupancy::{Document, Slots};
use super::{ENGINE_LIMIT, Folder, Time, blame, or_empty, read_json};

/// The most cycles in all the waves of an engine, so that no total over the engines overflows.
const CYCLE_LIMIT: u128 = 1 << 52;
/// A stall has 24 bits.
const STALL_LIMIT: u32 = 1 << 24;

#[derive(Deserialize)]
struct WaveFile<T> {
    wave: SavedWave<T>,
}

/// `T` is the timeline, which is a quarter of the file and often not wanted.
#[derive(Deserialize)]
struct SavedWave<T> {
    cu: u8,
    simd: u8,
    slot: u8,
    begin: Time,
    end: Time,
    /// Time, category, stall, duration and line.
    #[serde(deserialize_with = "or_empty")]
    instructions: Vec<(Time, u8, u32, i32, u64)>,
    timeline: Option<T>,
}

trait Timeline: DeserializeOwned {
    fn spans(self) -> Vec<Span>;
}

impl Timeline for Vec<(i32, i32)> {
    fn spans(self) -> Vec<Span> {
        self.into_iter().map(|(state, duration)| Span { state: WaveState(state), duration }).collect()
    }
}

impl Timeline for IgnoredAny {
    fn spans(self) -> Vec<Span> {
        Vec::new()
    }
}

#[derive(Deserialize)]
struct CounterFile {
    /// Time, four counts, compute unit and bank.
    #[serde(deserialize_with = "or_empty")]
    data: Vec<(Time, u16, u16, u16, u16, u8, u8)>,
}

#[derive(Deserialize)]
struct ShaderDataFile {
    #[serde(deserialize_with = "or_empty")]
    records: Vec<(Time, u32, u8, u8, u8, u8)>,
}

#[derive(Deserialize)]
struct OtherSimdFile {
    wgp: u8,
    #[serde(deserialize_with = "or_empty")]
    instructions: Vec<(Time, u16, u8)>,
}

#[derive(Debug, Default, Deserialize)]
struct RealtimeFile {
    metadata: Option<Metadata>,
    #[serde(flatten)]
    engines: BTreeMap<String, Option<Vec<(Time, u64)>>>,
}

#[derive(Debug, Deserialize)]
struct Metadata {
    frequency: u64,
}

/// A folder with the files that its engines share. Engines can be replayed side by side.
#[derive(Debug)]
pub struct Replay {
    folder: Folder,
    occupancy: Document,
    realtime: RealtimeFile,
    engines: Vec<u32>,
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
        let timed = realtime.engines.keys().filter_map(|key| key.strip_prefix("SE")?.parse().ok());
        let engines: BTreeSet<u32> = folder.engines.keys().copied().chain(occupancy.engines()).chain(timed).collect();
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
        for batch in self.occupancy.happenings(engine) {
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
        let (slots, mut cycles) = (Slots::new(occupancy), 0);
        for path in self.folder.engines.get(&engine).iter().flat_map(|files| &files.waves) {
            report.traced_cu = match wants.any(Wants::TIMELINES) {
                true => self.deliver_wave::<Vec<(i32, i32)>>(path, &slots, &mut cycles, sink)?,
                false => self.deliver_wave::<IgnoredAny>(path, &slots, &mut cycles, sink)?,
            };
        }
        self.deliver_clocks(engine, sink)?;
        self.deliver_optional_files(engine, sink)
    }

    /// Returns the wave's compute unit, and adds its length to `cycles`.
    fn deliver_wave<T: Timeline>(
        &self,
        path: &Path,
        slots: &Slots,
        cycles: &mut u128,
        sink: &mut dyn Sink,
    ) -> Result<u8, Halt> {
        let SavedWave { cu, simd, slot, begin: Time(begin), end: Time(end), instructions, timeline } =
            read_listed::<WaveFile<T>>(path)?.wave;
        let (records, lines) = self.records(instructions).map_err(blame(path))?;
        let (first, last) = records.iter().fold((begin.min(end), begin.max(end)), |(first, last), record| {
            *cycles += u128::from(record.duration.unsigned_abs()) + record.stall() as u128;
            (first.min(record.time), last.max(record.time))
        });
        *cycles += u128::from(last.abs_diff(first));
        if *cycles > CYCLE_LIMIT {
            return Err(blame(path)("its engine's waves add up to more than the limit of 2^52 cycles").into());
        }
        let pcs = &self.folder.pcs;
        let start_pc = lines.iter().map(|line| pcs[line.index()]).find(|pc| *pc != Pc::NULL).unwrap_or_default();
        let header =
            slots.complete(WaveHeader { cu, simd, slot, begin, end, ended: true, start_pc, ..WaveHeader::default() });
        let timeline = &timeline.map(T::spans).unwrap_or_default();
        deliver(sink, Batch::Wave(&Wave { header, records: &records, lines: &lines, pcs, timeline }))?;
        Ok(cu)
    }

    fn records(&self, instructions: Vec<(Time, u8, u32, i32, u64)>) -> Result<(Vec<Record>, Vec<LineId>), String> {
        let record = |(Time(time), category, stall, duration, number): (Time, u8, u32, i32, u64)| match self
            .folder
            .lines
            .get(&number)
        {
            None => Err(format!("an instruction is on line {number}, which code.json does not have")),
            Some(_) if stall >= STALL_LIMIT => Err("a stall past the limit of 2^24 cycles".to_owned()),
            Some(line) => Ok((Record::new(Category(category), time, stall.into(), Cycles::from(duration)), *line)),
        };
        instructions.into_iter().map(record).collect()
    }

    fn deliver_clocks(&self, engine: u32, sink: &mut dyn Sink) -> Result<(), Halt> {
        if sink.wants().any(Wants::REALTIME) {
            let readings = self.realtime.engines.get(&format!("SE{engine}")).into_iter().flatten().flatten();
            let record = |&(Time(shader_clock), realtime_clock)| Realtime { shader_clock, realtime_clock };
            deliver_all(sink, readings.map(record), |records| Batch::Realtime(records))?;
        }
        match self.realtime.metadata {
            Some(Metadata { frequency: frequency @ 1.. }) => deliver(sink, Batch::Frequency(frequency)),
            _ => Ok(()),
        }
    }

    fn deliver_optional_files(&self, engine: u32, sink: &mut dyn Sink) -> Result<(), Halt> {
        let wants = sink.wants();
        let files = |kind| self.folder.engines.get(&engine).filter(|_| wants.any(kind)).into_iter();
        for path in files(Wants::SHADER_DATA).flat_map(|files| &files.shader_data) {
            let record = |(Time(time), value, cu, simd, slot, flags)| ShaderData { time, value, cu, simd, slot, flags };
            let ShaderDataFile { records } = read_listed(path)?;
            deliver_all(sink, records.into_iter().map(record), |records| Batch::ShaderData(records))?;
        }
        for path in files(Wants::OTHER_SIMD).flat_map(|files| &files.other_simd) {
            let OtherSimdFile { wgp, instructions } = read_listed(path)?;
            let record = |(Time(time), cycles, category)| OtherSimd { time, cycles, wgp, category: Category(category) };
            deliver_all(sink, instructions.into_iter().map(record), |records| Batch::OtherSimd(records))?;
        }
        if wants.any(Wants::COUNTERS)
            && let Some(CounterFile { data }) =
                read_json(&self.folder.path.join(format!("se{engine}_perfcounter.json")))?
        {
            let sample = |(Time(time), a, b, c, d, cu, bank)| CounterSample { time, counts: [a, b, c, d], cu, bank };
            deliver_all(sink, data.into_iter().map(sample), |samples| Batch::Counters(samples))?;
        }
        Ok(())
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
