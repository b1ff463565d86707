//! `summary`, `decode`, `verify` and `demo`, end to end.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod commands;
mod corpus;
mod files;
mod markerless;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;
use wavelens::trace::{Counts, Generation, Listing, Row};
use wavelens_synth::{Launch, Program, simulate, tiled_matmul};

const TRACE: &str = "host/7_42_shader_engine_0_3.att";
const STATS: &str = "stats_ui_output_agent_42_dispatch_3.csv";

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {}", self.err))
    }

    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}{}", self.out, self.err);
        self
    }
}

/// A scratch folder, which commands run in.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With a simulated run in `run`.
    fn with_run() -> Self {
        let folder = Self::new();
        folder.simulate("run", &tiled_matmul(Generation::Gfx9, 4), &launch());
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn listing(&self, name: &str) -> Listing {
        wavelens_formats::read_listing(&self.path(name)).unwrap()
    }

    fn write_rows(&self, name: &str, rows: Vec<Row>) {
        let mut bytes = Vec::new();
        wavelens_formats::stats_csv::write(&Listing::new(rows), &mut bytes).unwrap();
        self.write(name, bytes);
    }

    fn edit_rows(&self, name: &str, edit: impl FnOnce(&mut Vec<Row>)) {
        let mut rows = self.listing(name).rows().to_vec();
        edit(&mut rows);
        self.write_rows(name, rows);
    }

    /// Writes a trace, and a stats CSV with the simulation's own counts.
    fn simulate(&self, run: &str, program: &Program, launch: &Launch) {
        let mut trace = Vec::new();
        let rows = simulate(program, launch, &mut trace).unwrap().rows;
        let label = Row { pc: rows[0].pc, text: "; kernel".into(), ..Row::default() };
        let rows = rows.into_iter().map(|row| {
            let counts = Counts { hits: row.hits, latency: row.latency, stall: row.stall, idle: row.idle };
            Row { pc: row.pc, text: row.text, source: row.source, counts }
        });
        self.write(&format!("{run}/{TRACE}"), trace);
        self.write_rows(&format!("{run}/{STATS}"), [label].into_iter().chain(rows).collect());
    }

    fn run_with(&self, environment: &[(&str, &str)], arguments: &str) -> Ran {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_wavelens"));
        command.env_remove("WAVELENS_RULES").env_remove("ATT_SUPPRESS_WARNING").envs(environment.iter().copied());
        let output = command.current_dir(self.0.path()).args(arguments.split(' ')).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    fn run(&self, arguments: &str) -> Ran {
        self.run_with(&[], arguments)
    }
}

fn launch() -> Launch {
    Launch { workgroups: 2, waves_per_workgroup: 4, other_units: 2, ..Launch::default() }
}

fn kinds(dispatch: &Value) -> Vec<&str> {
    dispatch["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}
