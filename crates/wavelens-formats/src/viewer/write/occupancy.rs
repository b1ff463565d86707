//! `occupancy.json`: wave starts and ends, kernel launches and events.

use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tempfile::SpooledTempFile;
use wavelens_sqtt::{Dispatch, Event, EventKind, Occupancy, Pc};

use super::EngineOutput;
use crate::viewer::VERSION;
use crate::viewer::json::{self, List, Object};

const FIELDS: [&str; 11] =
    ["time", "cu", "simd", "wave_id", "start", "kernel_id", "me_id", "pipe_id", "is_ext", "workgroup_id", "cluster_id"];
/// An engine's rows wait on disk once they are more than this many bytes.
const MEMORY_LIMIT: usize = 1 << 20;
/// A time, the engine's own number for the kernel, and nine bytes.
const ROW_BYTES: usize = 8 + 4 + 9;
const CLUSTER_BARRIER: EventKind = EventKind(14);

/// Entry points, numbered as they are met.
type Kernels = IndexSet<Pc, FxBuildHasher>;

/// One engine's part of the file. It has to wait, since a kernel's id depends on the engines before.
#[derive(Debug, Default)]
pub struct EngineOccupancy {
    pub events: Vec<Event>,
    pub dispatches: Vec<Dispatch>,
    kernels: Kernels,
    /// Behind a lock because reading it moves its position, and serialising has no `&mut`.
    rows: Option<Mutex<SpooledTempFile>>,
    count: usize,
}

impl EngineOccupancy {
    pub fn add_records(&mut self, records: &[Occupancy], folder: &Path) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(records.len() * ROW_BYTES);
        for &Occupancy { pc, time, cu, simd, slot, start, me, pipe, workgroup, cluster } in records {
            let (kernel, _) = self.kernels.insert_full(pc);
            let is_ext = workgroup.is_some();
            bytes.extend(time.to_le_bytes());
            bytes.extend((kernel as u32).to_le_bytes());
            bytes.extend([cu, simd, slot, start.into(), me, pipe, is_ext.into(), workgroup.unwrap_or(0), cluster]);
        }
        self.count += records.len();
        let rows = self.rows.get_or_insert_with(|| Mutex::new(tempfile::spooled_tempfile_in(MEMORY_LIMIT, folder)));
        rows.get_mut().unwrap_or_else(PoisonError::into_inner).write_all(&bytes)
    }

    fn has_events(&self) -> bool {
        !self.events.is_empty() || !self.dispatches.is_empty()
    }

    /// By time, with launches first among equals. `names` goes by the ids of `kernels`.
    fn event_list(&self, kernels: &Kernels, names: &[String]) -> impl Serialize {
        let launch_times = self.dispatches.iter().map(|dispatch| dispatch.time);
        let times = launch_times.chain(self.events.iter().map(|event| event.time));
        let mut order: Vec<_> = times.zip(0usize..).collect();
        order.sort_unstable();
        List(order.into_iter().map(move |(_, index)| match self.dispatches.get(index) {
            Some(dispatch) => {
                let id = kernels.get_index_of(&dispatch.entry).unwrap_or(0);
                dispatch_object(dispatch, id, &names[id])
            }
            None => event_object(&self.events[index - self.dispatches.len()]),
        }))
    }
}

/// An engine's rows, with the folder's ids for its kernels.
struct EngineRows<'a> {
    occupancy: &'a EngineOccupancy,
    kernel_ids: Vec<usize>,
}

impl Serialize for EngineRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(None)?;
        if let Some(rows) = &self.occupancy.rows {
            let mut rows = rows.lock().unwrap_or_else(PoisonError::into_inner);
            rows.rewind().map_err(S::Error::custom)?;
            let mut rows = BufReader::new(&mut *rows);
            for _ in 0..self.occupancy.count {
                list.serialize_element(&read_row(&mut rows, &self.kernel_ids).map_err(S::Error::custom)?)?;
            }
        }
        list.end()
    }
}

fn read_bytes<const N: usize>(rows: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    rows.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_row(rows: &mut impl Read, kernel_ids: &[usize]) -> io::Result<[i64; 11]> {
    let time = i64::from_le_bytes(read_bytes(rows)?);
    let kernel = kernel_ids[u32::from_le_bytes(read_bytes(rows)?) as usize] as i64;
    let [cu, simd, slot, start, me, pipe, is_ext, workgroup, cluster] = read_bytes(rows)?.map(i64::from);
    Ok([time, cu, simd, slot, start, kernel, me, pipe, is_ext, workgroup, cluster])
}

fn dispatch_object(dispatch: &Dispatch, id: usize, name: &str) -> Value {
    let Dispatch { time, me, pipe, user_sgprs, flags, vgprs, sgprs, lds_bytes, threads: [x, y, z], entry } = dispatch;
    json!({
        "kind": "dispatch", "kernel_id": id, "kernel_name": name, "time": time, "me_id": me, "pipe_id": pipe,
        "entry_point": { "address": entry.address, "code_object_id": entry.code_object },
        "user_sgprs": user_sgprs, "flags": flags, "vgprs": vgprs, "sgprs": sgprs, "lds_size": lds_bytes,
        "thread_dim_x": x, "thread_dim_y": y, "thread_dim_z": z, "dispatch_pkt_addr": 0, "byte_offset": 0,
    })
}

fn event_object(&Event { time, kind, me, pipe, flags, payload }: &Event) -> Value {
    let mut object = json!({
        "kind": "event", "time": time, "type": kind.0, "me_id": me, "pipe_id": pipe, "flags": flags,
        "payload": payload, "byte_offset": 0,
    });
    match kind {
        EventKind::CODE_OBJECT_LOAD | EventKind::CODE_OBJECT_UNLOAD => object["code_object_id"] = payload.into(),
        CLUSTER_BARRIER => {
            object["cluster_id"] = (payload as i32).into();
            object["barrier_id"] = ((payload >> 32) as i32).into();
        }
        _ => {}
    }
    object
}

#[derive(Serialize)]
struct OccupancyFile<R, E, D> {
    #[serde(flatten)]
    rows: R,
    events: E,
    dispatches: D,
    occupancy_fields: [&'static str; 11],
    version: &'static str,
}

pub fn write(path: &Path, engines: &[EngineOutput], symbol_at: impl Fn(Pc) -> Option<String>) -> io::Result<()> {
    let mut kernels = Kernels::from_iter([Pc::NULL]);
    let mut rows = Vec::new();
    for engine in engines.iter().filter(|engine| engine.occupancy.count > 0) {
        let kernel_ids = engine.occupancy.kernels.iter().map(|entry| kernels.insert_full(*entry).0).collect();
        rows.push((engine.number, EngineRows { occupancy: &engine.occupancy, kernel_ids }));
    }
    for engine in engines {
        kernels.extend(engine.occupancy.dispatches.iter().map(|dispatch| dispatch.entry));
    }
    let mut names = Vec::new();
    for pc in &kernels {
        names.push(symbol_at(*pc).unwrap_or_else(|| format!("{} / {:#x}", pc.code_object, pc.address)));
    }
    let with_events = engines.iter().filter(|engine| engine.occupancy.has_events());
    let file = OccupancyFile {
        rows: Object(rows.iter().map(|(number, rows)| (number, rows))),
        events: Object(with_events.map(|engine| (engine.number, engine.occupancy.event_list(&kernels, &names)))),
        dispatches: Object(names.iter().enumerate()),
        occupancy_fields: FIELDS,
        version: VERSION,
    };
    json::write(path, &file)
}
