//! `occupancy.json` in its three forms.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use wavelens_core::Listing;
use wavelens_sqtt::{Batch, Cycles, Dispatch, Event, EventKind, Occupancy, Pc, WaveHeader};

use super::{ByNumber, Time, WaveStart, damaged};

/// The earliest formats round times down to a multiple of this.
const TIME_STEP: Cycles = 8;

/// The file, with each engine's rows left as text until its turn.
#[derive(Debug, Default)]
pub struct Document {
    rows: BTreeMap<u32, Box<RawValue>>,
    events: ByNumber<Vec<EventObject>>,
    /// By kernel id.
    entries: FxHashMap<u32, Pc>,
    pub symbols: BTreeMap<Pc, String>,
}

/// A launch or an event. Each has only its own fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct EventObject {
    time: Option<Time>,
    me_id: u8,
    pipe_id: u8,
    flags: u32,
    r#type: u8,
    payload: u64,
    kernel_id: u32,
    entry_point: Option<EntryPoint>,
    user_sgprs: u16,
    vgprs: u32,
    sgprs: u32,
    lds_size: u32,
    thread_dim_x: u32,
    thread_dim_y: u32,
    thread_dim_z: u32,
}

#[derive(Debug, Deserialize)]
struct EntryPoint {
    code_object_id: u64,
    address: u64,
}

impl EventObject {
    fn entry(&self) -> Option<Pc> {
        self.entry_point.as_ref().map(|entry| Pc::new(entry.code_object_id, entry.address))
    }

    fn batch(&self) -> Batch<'static> {
        let Self { me_id: me, pipe_id: pipe, flags, payload, user_sgprs, vgprs, sgprs, lds_size: lds_bytes, .. } =
            *self;
        let time = self.time.map_or(0, |time| time.0);
        let threads = [self.thread_dim_x, self.thread_dim_y, self.thread_dim_z];
        match self.entry() {
            Some(entry) => {
                Batch::Dispatch(Dispatch { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads, entry })
            }
            None => Batch::Event(Event { time, kind: EventKind(self.r#type), me, pipe, flags: flags as u16, payload }),
        }
    }
}

/// A record without its PC, and the id of its kernel.
struct OccupancyRow {
    record: Occupancy,
    kernel: u32,
}

impl<'de> Deserialize<'de> for OccupancyRow {
    fn deserialize<D: de::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> de::Visitor<'de> for RowVisitor {
    type Value = OccupancyRow;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an occupancy row")
    }

    /// The earliest format packs a row into one number, with the time in steps of 8 cycles.
    fn visit_u64<E>(self, row: u64) -> Result<OccupancyRow, E> {
        let record = Occupancy {
            time: (row >> 23) as Cycles * TIME_STEP,
            cu: (row >> 19 & 0xf) as u8,
            start: row >> 18 & 1 == 1,
            slot: (row >> 14 & 0xf) as u8,
            simd: (row >> 12 & 0x3) as u8,
            ..Occupancy::default()
        };
        Ok(OccupancyRow { record, kernel: row as u32 & 0xfff })
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut cells: A) -> Result<OccupancyRow, A::Error> {
        let Time(time) = required(&mut cells)?;
        let cu = required(&mut cells)?;
        let simd = required(&mut cells)?;
        let slot = required(&mut cells)?;
        let start = required::<u8, A>(&mut cells)? != 0;
        let kernel = required(&mut cells)?;
        // Version 3.1 added the rest.
        let me = cells.next_element()?.unwrap_or(0);
        let pipe = cells.next_element()?.unwrap_or(0);
        let is_ext = cells.next_element::<u8>()?.unwrap_or(0) != 0;
        let workgroup = is_ext.then_some(cells.next_element()?.unwrap_or(0));
        let cluster = cells.next_element()?.unwrap_or(0);
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        let record = Occupancy { pc: Pc::NULL, time, cu, simd, slot, start, me, pipe, workgroup, cluster };
        Ok(OccupancyRow { record, kernel })
    }
}

fn required<'de, T: Deserialize<'de>, A: de::SeqAccess<'de>>(cells: &mut A) -> Result<T, A::Error> {
    cells.next_element()?.ok_or_else(|| de::Error::custom("an occupancy row has fewer than 6 cells"))
}

fn parse<T: DeserializeOwned + Default>(text: Option<&RawValue>, key: impl std::fmt::Display) -> Result<T, String> {
    let parsed = serde_json::from_str::<Option<T>>(text.map_or("null", RawValue::get));
    Ok(parsed.map_err(|error| format!("{} of its \"{key}\"", damaged(error)))?.unwrap_or_default())
}

/// Stands for the entry of a kernel that is not in the listing. It is past any line number, which rocprofv2's listing
/// has for addresses.
fn unplaced_entry(id: u32) -> Pc {
    if id == 0 { Pc::NULL } else { Pc::new(0, 1 << 32 | u64::from(id)) }
}

/// The PC in a name such as `4 / 0x1800`, or in rocprofv2's `Addr #0x1800`.
fn spelled_pc(name: &str) -> Option<Pc> {
    let (id, address) = match name.strip_prefix("Addr #0x") {
        Some(address) => ("0", address),
        None => name.split_once(" / 0x")?,
    };
    Some(Pc::new(id.parse().ok()?, u64::from_str_radix(address, 16).ok()?))
}

/// Where each function of a listing begins. Of two with one symbol, the one that ran.
fn functions(listing: &Listing) -> FxHashMap<&str, Pc> {
    let mut labels: Vec<_> = listing.rows().iter().filter_map(|row| Some((row.function()?, row))).collect();
    labels.sort_by_key(|(_, label)| listing.get(label.pc).is_some_and(|first| first.counts.hits > 0));
    // AMD's Python tools put `_` before the text, and the plain symbol in the source.
    labels.into_iter().flat_map(|(symbol, label)| [(symbol, label.pc), (&*label.source, label.pc)]).collect()
}

impl Document {
    pub fn new(values: BTreeMap<String, Box<RawValue>>, listing: &Listing) -> Result<Self, String> {
        let names: BTreeMap<u32, String> = parse(values.get("dispatches").map(Box::as_ref), "dispatches")?;
        let mut document = Self { events: parse(values.get("events").map(Box::as_ref), "events")?, ..Self::default() };
        let launches = document.events.values().flatten().flatten();
        document.entries = launches.filter_map(|launch| Some((launch.kernel_id, launch.entry()?))).collect();
        let functions = functions(listing);
        for (id, name) in names {
            let spelled = spelled_pc(&name);
            // The folder does not say where a kernel without traced waves begins. Its id tells it from the others.
            let entry = spelled.or_else(|| functions.get(&*name).copied()).unwrap_or(unplaced_entry(id));
            let entry = *document.entries.entry(id).or_insert(entry);
            if spelled.is_none() {
                document.symbols.insert(entry, name);
            }
        }
        document.rows = values.into_iter().filter_map(|(key, rows)| Some((key.parse().ok()?, rows))).collect();
        Ok(document)
    }

    pub fn engines(&self) -> impl Iterator<Item = u32> {
        self.rows.keys().chain(self.events.keys()).copied()
    }

    pub fn records(&self, engine: u32) -> Result<Vec<Occupancy>, String> {
        let rows: Vec<OccupancyRow> = parse(self.rows.get(&engine).map(|rows| &**rows), engine)?;
        let records = rows.into_iter().map(|row| {
            let pc = self.entries.get(&row.kernel).copied().unwrap_or_default();
            Occupancy { pc, ..row.record }
        });
        Ok(records.collect())
    }

    /// Launches and events.
    pub fn events(&self, engine: u32) -> impl Iterator<Item = Batch<'static>> {
        self.events.get(&engine).into_iter().flatten().flatten().map(EventObject::batch)
    }
}

/// An engine's records by slot, which know what a wave's file does not: its kernel, and whether it ended.
pub struct Slots(Vec<Occupancy>);

fn order(record: &Occupancy) -> ([u8; 3], Cycles) {
    ([record.cu, record.simd, record.slot], record.time)
}

impl Slots {
    pub fn new(mut records: Vec<Occupancy>) -> Self {
        records.par_sort_by_key(order);
        Self(records)
    }

    /// The compute unit on which most of these waves are seen to start, or 0.
    pub fn unit_of(&self, waves: &[WaveStart]) -> u8 {
        let starts: FxHashSet<_> = waves.iter().map(|wave| ([wave.simd, wave.slot], wave.time / TIME_STEP)).collect();
        let mut votes = BTreeMap::<u8, usize>::new();
        for record in self.0.iter().filter(|record| record.start) {
            if starts.contains(&([record.simd.into(), record.slot.into()], record.time / TIME_STEP)) {
                *votes.entry(record.cu).or_default() += 1;
            }
        }
        votes.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(cu, _)| cu)
    }

    /// Fills in what the wave's start says, if it has one.
    pub fn complete(&self, wave: WaveHeader) -> WaveHeader {
        let place = [wave.cu, wave.simd, wave.slot];
        let (before, after) = self.0.split_at(self.0.partition_point(|record| order(record) <= (place, wave.begin)));
        let Some(start) = before.last().filter(|start| start.start && order(start).0 == place) else { return wave };
        WaveHeader {
            start_pc: start.pc,
            ended: after.first().is_some_and(|next| order(next).0 == place),
            dispatcher: start.me << 4 | start.pipe,
            workgroup: start.workgroup.unwrap_or(0),
            cluster: start.cluster,
            ..wave
        }
    }
}
