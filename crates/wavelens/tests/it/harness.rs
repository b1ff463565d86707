//! A temporary folder to put files in and run the command in.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use wavelens::trace::{Counts, Listing, Row};
use wavelens_synth::{Launch, Program, Simulated, simulate};

/// The command under test.
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_wavelens");

/// A code object for gfx942 with two kernels.
pub const OBJECT: &[u8] = include_bytes!("../../../wavelens-isa/tests/code_object/kernels.co");

/// A temporary folder. Commands run in it, so their paths can be relative.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with one file.
    pub fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self::new();
        folder.write(name, content);
        folder
    }

    /// A folder with links to the real captures, named `traces` and `tables`.
    #[track_caller]
    pub fn with_corpus() -> Self {
        let folder = Self::new();
        for part in ["traces", "tables"] {
            std::os::unix::fs::symlink(corpus(part), folder.path(part)).unwrap();
        }
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        match fs::read(self.path(name)) {
            Ok(bytes) => bytes,
            Err(error) => panic!("{name}: {error}"),
        }
    }

    #[track_caller]
    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Reads a stats CSV or a `code.json`.
    pub fn listing(&self, name: &str) -> Listing {
        wavelens_formats::read_listing(&wavelens::Input::file(self.path(name))).unwrap()
    }

    /// Writes a stats CSV.
    pub fn write_listing(&self, name: &str, listing: &Listing) -> &Self {
        let mut bytes = Vec::new();
        wavelens_formats::stats_csv::write(listing, &mut bytes).unwrap();
        self.write(name, bytes)
    }

    /// Writes the trace and the stats CSV of a simulated dispatch into the folder `run`, and returns the listing.
    pub fn write_dispatch(&self, run: &str, dispatch: u32, program: &Program, launch: &Launch) -> Listing {
        let mut trace = Vec::new();
        let simulated = simulate(program, launch, &mut trace).unwrap();
        let listing = Listing::new(simulated_rows(&program.name, &simulated));
        self.write(&trace_path(run, dispatch), trace);
        self.write_listing(&stats_path(run, dispatch), &listing);
        listing
    }

    /// The command, not yet started. Spaces separate the arguments, except between single quotes.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(self.root());
        command.env_remove("WAVELENS_RULES");
        command.env_remove("ATT_SUPPRESS_WARNING");
        for (position, part) in arguments.split('\'').enumerate() {
            let is_quoted = position % 2 == 1;
            if is_quoted {
                command.arg(part);
            } else {
                command.args(part.split_whitespace());
            }
        }
        command
    }

    pub fn run(&self, arguments: &str) -> Outcome {
        self.run_with(&[], arguments)
    }

    pub fn run_with(&self, environment: &[(&str, &str)], arguments: &str) -> Outcome {
        let output = self.command(arguments).envs(environment.iter().copied()).output().unwrap();
        Outcome {
            status: output.status.code().expect("no signal ends the command"),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// What a command that must succeed prints with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).exits(0).json()
    }

    /// The message of a command that must be unable to run.
    #[track_caller]
    pub fn refusal(&self, arguments: &str) -> String {
        self.run(arguments).exits(2).err
    }
}

/// The exit status, standard output and standard error of a command.
pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Outcome {
    /// Standard output, then standard error.
    pub fn printed(&self) -> String {
        format!("{}{}", self.out, self.err)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.out) {
            Ok(value) => value,
            Err(error) => panic!("{error}:\n{}", self.printed()),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}", self.printed());
        self
    }

    /// Either stream must contain `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in:\n{}", self.printed());
        self
    }

    #[track_caller]
    pub fn begins(self, text: &str) -> Self {
        assert!(self.printed().starts_with(text), "{text:?} does not begin:\n{}", self.printed());
        self
    }

    /// Standard error must be empty.
    #[track_caller]
    pub fn without_warnings(self) -> Self {
        assert_eq!(self.err, "");
        self
    }
}

/// Where [`Folder::write_dispatch`] puts the trace.
pub fn trace_path(run: &str, dispatch: u32) -> String {
    format!("{run}/host/7_42_shader_engine_0_{dispatch}.att")
}

/// Where [`Folder::write_dispatch`] puts the stats CSV.
pub fn stats_path(run: &str, dispatch: u32) -> String {
    format!("{run}/stats_ui_output_agent_42_dispatch_{dispatch}.csv")
}

/// A path among the real captures. A test that calls this is marked `#[ignore = "needs ../shared"]`.
#[track_caller]
pub fn corpus(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus").join(name);
    match path.canonicalize() {
        Ok(path) => path,
        Err(error) => panic!("this test needs ../shared/corpus/{name} beside the checkout: {error}"),
    }
}

/// The listing of a simulated function, with the simulation's own counts.
pub fn simulated_rows(name: &str, simulated: &Simulated) -> Vec<Row> {
    let label = Row { pc: simulated.rows[0].pc, text: format!("; {name}"), ..Row::default() };
    let mut rows = vec![label];
    for row in &simulated.rows {
        let counts = Counts { hits: row.hits, latency: row.latency, stall: row.stall, idle: row.idle };
        rows.push(Row { pc: row.pc, text: row.text.clone(), source: row.source.clone(), counts });
    }
    rows
}

/// One field of each element of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| element.pointer(pointer).cloned().unwrap_or_default()).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
