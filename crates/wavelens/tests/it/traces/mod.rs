//! `summary`, `decode`, `verify` and `demo`, end to end.

mod bad_input;
mod commands;
mod copies;
mod corpus;
mod files;
mod markerless;
mod trust;

use std::fs;

use serde_json::Value;
use wavelens::trace::{Counts, Generation, Listing, Row};
use wavelens_synth::{Launch, Program, simulate, tiled_matmul};

use crate::harness::{Folder, simulated_rows};

const TRACE: &str = "host/7_42_shader_engine_0_3.att";
const STATS: &str = "stats_ui_output_agent_42_dispatch_3.csv";

impl Folder {
    /// With a simulated run in `run`.
    fn with_run() -> Self {
        let folder = Self::new();
        folder.simulate("run", &tiled_matmul(Generation::Gfx9, 4), &launch());
        folder
    }

    fn write_rows(&self, name: &str, rows: Vec<Row>) {
        self.write_listing(name, &Listing::new(rows));
    }

    fn edit_rows(&self, name: &str, edit: impl FnOnce(&mut Vec<Row>)) {
        let mut rows = self.listing(name).rows().to_vec();
        edit(&mut rows);
        self.write_rows(name, rows);
    }

    /// Writes a trace, and a stats CSV with the simulation's own counts.
    fn simulate(&self, run: &str, program: &Program, launch: &Launch) {
        let mut trace = Vec::new();
        let simulated = simulate(program, launch, &mut trace).unwrap();
        self.write(&format!("{run}/{TRACE}"), trace);
        self.write_rows(&format!("{run}/{STATS}"), simulated_rows("kernel", &simulated));
    }
}

fn launch() -> Launch {
    Launch { workgroups: 2, waves_per_workgroup: 4, other_units: 2, ..Launch::default() }
}

fn kinds(dispatch: &Value) -> Vec<&str> {
    dispatch["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}
