//! `occupancy.json` in its three forms.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;
use wavelens_core::Listing;
use wavelens_sqtt::{Batch, Cycles, Dispatch, Event, EventKind, Occupancy, Pc, WaveHeader};

use super::{ByNumber, Time, damaged};

/// The file, with each engine's rows left as text until its turn.
#[derive(Debug, Default)]
pub struct Document {
    rows: BTreeMap<u32, Box<RawValue>>,
    events: ByNumber<Vec<Happening>>,
    /// By kernel id.
    entries: FxHashMap<u32, Pc>,
    pub symbols: BTreeMap<Pc, String>,
}

/// A launch or an event. Each has only its own fields.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Happening {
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

impl Happening {
    fn entry(&self) -> Option<Pc> {
        self.entry_point.as_ref().map(|entry| Pc::new(entry.code_object_id, entry.address))
    }

    fn batch(&self) -> Batch<'static> {
        let Self { me_id: me, pipe_id: pipe, flags, payload, user_sgprs, vgprs, sgprs, lds_size: lds_bytes, .. } =
            *self;
        let (time, threads) =
            (self.time.map_or(0, |time| time.0), [self.thread_dim_x, self.thread_dim_y, self.thread_dim_z]);
        match self.entry() {
            Some(entry) => {
                Batch::Dispatch(Dispatch { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads, entry })
            }
            None => Batch::Event(Event { time, kind: EventKind(self.r#type), me, pipe, flags: flags as u16, payload }),
        }
    }
}

/// A record without its PC, and the id of its kernel.
struct Row(Occupancy, u32);

impl<'de> Deserialize<'de> for Row {
    fn deserialize<D: de::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RowVisitor)
    }
}

struct RowVisitor;

impl<'de> de::Visitor<'de> for RowVisitor {
    type Value = Row;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an occupancy row")
    }

    /// The earliest format packs a row into one number, with the time in steps of 8 cycles.
    fn visit_u64<E>(self, row: u64) -> Result<Row, E> {
        let field = |shift: u32, bits: u32| (row >> shift & ((1 << bits) - 1)) as u8;
        let (cu, start, slot, simd) = (field(19, 4), field(18, 1) == 1, field(14, 4), field(12, 2));
        let time = (row >> 23) as Cycles * 8;
        Ok(Row(Occupancy { time, cu, simd, slot, start, ..Occupancy::default() }, row as u32 & 0xfff))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
        fn required<'de, T: Deserialize<'de>, A: de::SeqAccess<'de>>(cells: &mut A) -> Result<T, A::Error> {
            cells.next_element()?.ok_or_else(|| de::Error::custom("an occupancy row has fewer than 6 cells"))
        }
        let Time(time) = required(&mut cells)?;
        let (mut place, mut added) = ([0u8; 4], [0u8; 5]);
        for cell in &mut place {
            *cell = required(&mut cells)?;
        }
        let kernel = required(&mut cells)?;
        for cell in &mut added {
            *cell = cells.next_element()?.unwrap_or(0);
        }
        while cells.next_element::<IgnoredAny>()?.is_some() {}
        let ([cu, simd, slot, start], [me, pipe, is_ext, workgroup, cluster]) = (place, added);
        let (start, workgroup) = (start != 0, (is_ext != 0).then_some(workgroup));
        Ok(Row(Occupancy { pc: Pc::NULL, time, cu, simd, slot, start, me, pipe, workgroup, cluster }, kernel))
    }
}

fn parse<T: DeserializeOwned + Default>(text: Option<&RawValue>, key: impl std::fmt::Display) -> Result<T, String> {
    let parsed = serde_json::from_str::<Option<T>>(text.map_or("null", RawValue::get));
    Ok(parsed.map_err(|error| format!("{} of its \"{key}\"", damaged(error)))?.unwrap_or_default())
}

/// The PC in a name such as `4 / 0x1800`.
fn spelled_pc(name: &str) -> Option<Pc> {
    let (id, address) = name.split_once(" / 0x")?;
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
        let value = |key| values.get(key).map(|value| &**value);
        let names: BTreeMap<u32, String> = parse(value("dispatches"), "dispatches")?;
        let mut document = Self { events: parse(value("events"), "events")?, ..Self::default() };
        let launches = document.events.values().flatten().flatten();
        document.entries = launches.filter_map(|launch| Some((launch.kernel_id, launch.entry()?))).collect();
        let functions = functions(listing);
        for (id, name) in names {
            let spelled = spelled_pc(&name);
            // The folder does not say where a kernel without traced waves begins. Its id tells it from the others.
            let entry = spelled.or_else(|| functions.get(&*name).copied()).unwrap_or(Pc::new(0, id.into()));
            let entry = *document.entries.entry(id).or_insert(entry);
            document.symbols.extend(spelled.is_none().then_some((entry, name)));
        }
        document.rows = values.into_iter().filter_map(|(key, rows)| Some((key.parse().ok()?, rows))).collect();
        Ok(document)
    }

    pub fn engines(&self) -> impl Iterator<Item = u32> {
        self.rows.keys().chain(self.events.keys()).copied()
    }

    pub fn records(&self, engine: u32) -> Result<Vec<Occupancy>, String> {
        let rows: Vec<Row> = parse(self.rows.get(&engine).map(|rows| &**rows), engine)?;
        let pc = |kernel| self.entries.get(&kernel).copied().unwrap_or_default();
        Ok(rows.into_iter().map(|Row(record, kernel)| Occupancy { pc: pc(kernel), ..record }).collect())
    }

    /// Launches and events.
    pub fn happenings(&self, engine: u32) -> impl Iterator<Item = Batch<'static>> {
        self.events.get(&engine).into_iter().flatten().flatten().map(Happening::batch)
    }
}

/// An engine's records by slot, which know what a wave's file does not: its kernel, and whether it ended.
pub struct Slots(Vec<Occupancy>);

fn order(record: &Occupancy) -> ([u8; 3], Cycles) {
    ([record.cu, record.simd, record.slot], record.time)
}

impl Slots {
    pub fn new(mut records: Vec<Occupancy>) -> Self {
        records.sort_by_key(order);
        Self(records)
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
