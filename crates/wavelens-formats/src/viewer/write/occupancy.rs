//! `occupancy.json`: wave starts and ends, kernel launches and events.

use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use tempfile::SpooledTempFile;
use wavelens_sqtt::{Dispatch, Event, EventKind, Occupancy, Pc};

use super::Engine;
use crate::viewer::VERSION;
use crate::viewer::json::{self, Json};

const FIELDS: &str =
    r#"["time","cu","simd","wave_id","start","kernel_id","me_id","pipe_id","is_ext","workgroup_id","cluster_id"]"#;
/// An engine's rows wait on disk once they are more than this many bytes.
const MEMORY_LIMIT: usize = 1 << 20;
/// A time, the engine's own number for the kernel, and nine bytes.
const ROW_BYTES: usize = 8 + 4 + 9;
const CLUSTER_BARRIER: EventKind = EventKind(14);

/// Entry points, numbered as they are met.
#[derive(Debug, Default)]
struct Kernels {
    entries: Vec<Pc>,
    ids: FxHashMap<Pc, u32>,
}

impl Kernels {
    fn id(&mut self, entry: Pc) -> u32 {
        *self.ids.entry(entry).or_insert_with(|| {
            self.entries.push(entry);
            self.entries.len() as u32 - 1
        })
    }
}

/// One engine's part of the file. It has to wait, since a kernel's id depends on the engines before.
#[derive(Debug, Default)]
pub struct Timeline {
    pub events: Vec<Event>,
    pub dispatches: Vec<Dispatch>,
    kernels: Kernels,
    rows: Option<SpooledTempFile>,
    count: usize,
}

impl Timeline {
    pub fn add_occupancy(&mut self, records: &[Occupancy], folder: &Path) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(records.len() * ROW_BYTES);
        for &Occupancy { pc, time, cu, simd, slot, start, me, pipe, workgroup, cluster } in records {
            bytes.extend(time.to_le_bytes());
            bytes.extend(self.kernels.id(pc).to_le_bytes());
            let (is_ext, workgroup) = (workgroup.is_some().into(), workgroup.unwrap_or(0));
            bytes.extend([cu, simd, slot, start.into(), me, pipe, is_ext, workgroup, cluster]);
        }
        self.count += records.len();
        self.rows.get_or_insert_with(|| tempfile::spooled_tempfile_in(MEMORY_LIMIT, folder)).write_all(&bytes)
    }

    fn write_rows(&mut self, json: &mut Json, kernels: &mut Kernels) -> io::Result<()> {
        let ids: Vec<u32> = self.kernels.entries.iter().map(|entry| kernels.id(*entry)).collect();
        let Some(mut rows) = self.rows.take() else { return Ok(()) };
        rows.rewind()?;
        let (mut rows, mut result) = (BufReader::new(rows), Ok(()));
        let read = |_| read_row(&mut rows, &ids).map_err(|error| result = Err(error)).ok();
        json.each((0..self.count).map_while(read), Json::row);
        result
    }

    /// By time, with launches first among equals.
    fn write_events<'j>(&self, json: &'j mut Json, kernels: &mut Kernels, name: impl Fn(Pc) -> String) -> &'j mut Json {
        self.dispatches.iter().for_each(|dispatch| _ = kernels.id(dispatch.entry));
        let times = self.dispatches.iter().map(|dispatch| dispatch.time).chain(self.events.iter().map(|e| e.time));
        let mut order: Vec<_> = times.zip(0usize..).collect();
        order.sort_unstable();
        json.list(order, |json, (_, index)| {
            json.value(&match self.dispatches.get(index) {
                Some(dispatch) => dispatch_object(dispatch, kernels.id(dispatch.entry), &name(dispatch.entry)),
                None => event_object(&self.events[index - self.dispatches.len()]),
            })
        })
    }
}

fn read_row(rows: &mut impl Read, ids: &[u32]) -> io::Result<[i64; 11]> {
    let (mut time, mut kernel, mut bytes) = ([0; 8], [0; 4], [0; 9]);
    [&mut time[..], &mut kernel, &mut bytes].into_iter().try_for_each(|part| rows.read_exact(part))?;
    let [cu, simd, slot, start, me, pipe, is_ext, workgroup, cluster] = bytes.map(i64::from);
    let kernel = ids[u32::from_le_bytes(kernel) as usize].into();
    Ok([i64::from_le_bytes(time), cu, simd, slot, start, kernel, me, pipe, is_ext, workgroup, cluster])
}

fn dispatch_object(dispatch: &Dispatch, id: u32, name: &str) -> Value {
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

pub fn write(path: &Path, engines: &mut [Engine], symbol_at: impl Fn(Pc) -> Option<String>) -> io::Result<()> {
    let name = |pc: Pc| symbol_at(pc).unwrap_or_else(|| format!("{} / {:#x}", pc.code_object, pc.address));
    let mut kernels = Kernels::default();
    kernels.id(Pc::NULL);
    json::write(path, |json| {
        json.raw("{");
        for engine in engines.iter_mut().filter(|engine| engine.timeline.count > 0) {
            json.key(engine.number).raw("[");
            if let Err(error) = engine.timeline.write_rows(json, &mut kernels) {
                json.fail(error);
            }
            json.raw("],");
        }
        let has_events =
            |engine: &&Engine| !engine.timeline.events.is_empty() || !engine.timeline.dispatches.is_empty();
        json.raw(r#""events":{"#).each(engines.iter().filter(has_events), |json, engine| {
            engine.timeline.write_events(json.key(engine.number), &mut kernels, name)
        });
        json.raw(r#"},"dispatches":{"#);
        json.each(kernels.entries.iter().enumerate(), |json, (id, entry)| json.key(id).value(&name(*entry)));
        json.raw(r#"},"occupancy_fields":"#).raw(FIELDS).raw(r#","version":"#).value(VERSION).raw("}");
    })
}
