//! The viewer folder, as an output of `decode` and as an input.

mod bad_input;
mod corpus;
mod pc_samples;
mod reading;
mod rocprofv2;
mod writing;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use wavelens::trace::{Generation, Listing, Row};
use wavelens_synth::{Launch, Program, Simulated, simulate, tiled_matmul};

use crate::harness::{Folder, OBJECT};

const NAME: &str = "ui_output_agent_42_dispatch_3";
const OUT: &str = "out/ui_output_agent_42_dispatch_3";
const DECODE: &str = "decode run -o out --format stats,viewer";

fn launch(seed: u64) -> Launch {
    let realtime_period = Some(2000);
    Launch { workgroups: 3, waves_per_workgroup: 4, other_units: 2, realtime_period, seed, ..Launch::default() }
}

/// Every file of a folder.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

impl Folder {
    /// With a simulated run of two engines in `run`, decoded into `out`.
    fn decoded(generation: Generation) -> Self {
        let folder = Self::new();
        let program = tiled_matmul(generation, 3);
        folder.put_trace(0, &program);
        folder.put_trace(10, &program);
        folder.put_listing(&program, &[0]);
        folder.json(DECODE);
        folder
    }

    fn put_trace(&self, engine: u64, program: &Program) -> Simulated {
        let mut trace = Vec::new();
        let simulated = simulate(program, &launch(engine), &mut trace).unwrap();
        self.write(&format!("run/7_42_shader_engine_{engine}_3.att"), trace);
        simulated
    }

    /// Writes the stats CSV, with a function's label before the instructions at the positions `labels`.
    fn put_listing(&self, program: &Program, labels: &[usize]) {
        let mut rows = Vec::new();
        for (position, row) in simulate(program, &launch(0), &mut Vec::new()).unwrap().rows.into_iter().enumerate() {
            let label = Row { pc: row.pc, text: format!("; f{position}"), ..Row::default() };
            if labels.contains(&position) {
                rows.push(label);
            }
            rows.push(Row { pc: row.pc, text: row.text, source: row.source, ..Row::default() });
        }
        self.write_listing(&format!("run/stats_{NAME}.csv"), &Listing::new(rows));
    }

    /// A file of the decoded folder.
    fn value(&self, name: &str) -> Value {
        serde_json::from_str(&self.read_text(&format!("{OUT}/{name}"))).unwrap()
    }

    fn edit(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.value(name);
        edit(&mut value);
        self.write(&format!("{OUT}/{name}"), value.to_string());
    }

    /// What `summary` says of the one dispatch at `path`.
    fn summary(&self, path: &str) -> Value {
        self.json(&format!("summary {path}"))["dispatches"][0].take()
    }
}

/// A row of `occupancy.json` as the earliest formats have it.
fn pack_occupancy(row: &Value) -> u64 {
    let [time, cu, simd, slot, start, kernel] = [0, 1, 2, 3, 4, 5].map(|cell| row[cell].as_u64().unwrap());
    (time / 8) << 23 | cu << 19 | start << 18 | slot << 14 | simd << 12 | kernel
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    value.as_array_mut().unwrap()
}

/// The fields of a summary that do not depend on the kind of input.
fn figures(summary: &Value) -> Vec<&Value> {
    let fields = "kernel generation waves cut_waves instructions matched_instructions launches span totals top";
    fields.split(' ').map(|field| summary.get(field).unwrap()).collect()
}
