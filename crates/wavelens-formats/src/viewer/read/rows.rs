//! The files of records. In a file, each row is a list of its fields in order.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use wavelens_sqtt::{Category, CounterSample, OtherSimd, Realtime, ShaderData, Span, WaveState};

use super::{Time, or_empty};

#[derive(Deserialize)]
pub struct WaveFile<T> {
    pub wave: WaveObject<T>,
}

/// `T` is the timeline, which is a quarter of the file and often not wanted.
#[derive(Deserialize)]
pub struct WaveObject<T> {
    /// rocprofv2 leaves it out.
    pub cu: Option<u8>,
    pub simd: u8,
    pub slot: u8,
    pub begin: Time,
    pub end: Time,
    #[serde(deserialize_with = "or_empty")]
    pub instructions: Vec<InstructionRow>,
    pub timeline: Option<T>,
}

#[derive(Deserialize)]
pub struct InstructionRow {
    pub time: Time,
    pub category: u8,
    pub stall: u32,
    pub duration: i32,
    pub line: u64,
}

#[derive(Deserialize)]
pub struct SpanRow {
    state: i32,
    duration: i32,
}

pub trait Timeline: DeserializeOwned {
    fn spans(self) -> Vec<Span>;
}

impl Timeline for Vec<SpanRow> {
    fn spans(self) -> Vec<Span> {
        self.into_iter().map(|row| Span { state: WaveState(row.state), duration: row.duration }).collect()
    }
}

impl Timeline for IgnoredAny {
    fn spans(self) -> Vec<Span> {
        Vec::new()
    }
}

#[derive(Deserialize)]
pub struct CounterFile {
    #[serde(deserialize_with = "or_empty")]
    data: Vec<CounterRow>,
}

#[derive(Deserialize)]
struct CounterRow {
    time: Time,
    first: u16,
    second: u16,
    third: u16,
    fourth: u16,
    cu: u8,
    bank: u8,
}

impl CounterFile {
    pub fn records(self) -> impl Iterator<Item = CounterSample> {
        self.data.into_iter().map(|row| CounterSample {
            time: row.time.0,
            counts: [row.first, row.second, row.third, row.fourth],
            cu: row.cu,
            bank: row.bank,
        })
    }
}

#[derive(Deserialize)]
pub struct ShaderDataFile {
    #[serde(deserialize_with = "or_empty")]
    records: Vec<ShaderDataRow>,
}

#[derive(Deserialize)]
struct ShaderDataRow {
    time: Time,
    value: u32,
    cu: u8,
    simd: u8,
    slot: u8,
    flags: u8,
}

impl ShaderDataFile {
    pub fn records(self) -> impl Iterator<Item = ShaderData> {
        self.records.into_iter().map(|row| {
            let ShaderDataRow { time: Time(time), value, cu, simd, slot, flags } = row;
            ShaderData { time, value, cu, simd, slot, flags }
        })
    }
}

#[derive(Deserialize)]
pub struct OtherSimdFile {
    wgp: u8,
    #[serde(deserialize_with = "or_empty")]
    instructions: Vec<OtherSimdRow>,
}

#[derive(Deserialize)]
struct OtherSimdRow {
    time: Time,
    cycles: u16,
    category: u8,
}

impl OtherSimdFile {
    pub fn records(self) -> impl Iterator<Item = OtherSimd> {
        let Self { wgp, instructions } = self;
        instructions.into_iter().map(move |row| OtherSimd {
            time: row.time.0,
            cycles: row.cycles,
            wgp,
            category: Category(row.category),
        })
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct RealtimeFile {
    metadata: Option<Metadata>,
    /// By `SE` and the engine's number: readings of the shader clock and the real-time clock.
    #[serde(flatten)]
    engines: BTreeMap<String, Option<Vec<(Time, u64)>>>,
}

#[derive(Debug, Deserialize)]
struct Metadata {
    frequency: u64,
}

impl RealtimeFile {
    pub fn engines(&self) -> impl Iterator<Item = u32> {
        self.engines.keys().filter_map(|key| key.strip_prefix("SE")?.parse().ok())
    }

    pub fn records(&self, engine: u32) -> impl Iterator<Item = Realtime> {
        let readings = self.engines.get(&format!("SE{engine}")).into_iter().flatten().flatten();
        readings.map(|&(Time(shader_clock), realtime_clock)| Realtime { shader_clock, realtime_clock })
    }

    /// In hertz, if it is known.
    pub fn frequency(&self) -> Option<u64> {
        self.metadata.as_ref().map(|metadata| metadata.frequency).filter(|frequency| *frequency > 0)
    }
}
