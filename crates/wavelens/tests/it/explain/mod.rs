//! `explain`, on simulated kernels with a planted answer and on real captures.

mod command;
mod corpus;
mod findings;
mod hidden;
mod loops;
mod occupancy;
mod path;
mod waits;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wavelens::trace::{Generation, Listing, Row, Rules};
use wavelens_synth::{Amount, Launch, Program, Simulated, simulate};

use crate::harness::{Folder, Outcome, simulated_rows};

const TRACE: &str = "7_42_shader_engine_0_3.att";
const STATS: &str = "stats_ui_output_agent_42_dispatch_3.csv";
const ADD: &str = "v_add_f32_e32 v20, v21, v22";
const MFMA: &str = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]";

fn explain(path: &Path, options: &str) -> Outcome {
    Folder::new().run(&format!("explain '{}' {options}", path.display()))
}

#[track_caller]
fn text(path: &Path, options: &str) -> String {
    explain(path, options).exits(0).printed()
}

/// The JSON, whose sums are checked.
#[track_caller]
fn explained(path: &Path, options: &str) -> Value {
    let result = serde_json::from_str(&text(path, &format!("--json {options}"))).unwrap();
    check_sums(&result);
    result
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[track_caller]
fn real(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// The first element of a list whose `kind` is this.
#[track_caller]
fn of_kind<'a>(values: &'a Value, kind: &str) -> &'a Value {
    list(values).iter().find(|value| value["kind"] == kind).unwrap_or_else(|| panic!("no {kind} in {values:#}"))
}

fn has_kind(result: &Value, kind: &str) -> bool {
    list(&result["findings"]).iter().any(|finding| finding["kind"] == kind)
}

fn sum<'a>(values: impl IntoIterator<Item = &'a Value>, key: &str) -> i64 {
    values.into_iter().map(|value| value[key].as_i64().unwrap()).sum()
}

#[track_caller]
fn check_sums(result: &Value) {
    let (total, waits) = (result["totals"]["cost"].as_i64().unwrap(), &result["waits"]);
    for grouping in ["classes", "source_lines", "instructions"] {
        assert_eq!(sum(list(&result[grouping]), "cost"), total, "{grouping}");
    }
    assert_eq!(sum(list(&result["loops"]), "own_cost") + sum([result], "cost_outside_loops"), total);
    if let Some(cycles) = result["critical_path"]["cycles"].as_i64() {
        assert_eq!(sum(list(&result["critical_path"]["kinds"]), "cycles"), cycles);
        for kind in list(&result["critical_path"]["kinds"]) {
            assert!((0.0..=real(&kind["share"])).contains(&real(&kind["gain"])), "{kind}");
        }
        assert!(list(&result["findings"]).iter().map(|finding| real(&finding["gain"])).is_sorted_by(|a, b| a >= b));
    }
    if !list(&result["phases"]).is_empty() {
        assert_eq!(sum(list(&result["phases"]), "cost"), total);
    }
    if let Some(stall) = waits["total_cycles"].as_i64() {
        let wait_classes =
            list(&result["classes"]).iter().filter(|class| class["class"].as_str().unwrap().starts_with("wait"));
        assert_eq!(sum(wait_classes, "stall"), stall);
        assert_eq!(sum(list(&waits["charged"]), "cycles") + sum([waits], "unattributed_cycles"), stall);
    }
}

/// The files of a simulated run.
struct Run {
    folder: Folder,
    simulated: Simulated,
    rules: Rules,
}

impl Run {
    fn new(program: &Program, launch: &Launch) -> Self {
        let (folder, mut trace) = (Folder::new(), Vec::new());
        let run = Self { simulated: simulate(program, launch, &mut trace).unwrap(), folder, rules: launch.rules };
        fs::write(run.file(TRACE), trace).unwrap();
        run.write_listing(|_| {});
        run
    }

    /// Of one wave.
    fn of(generation: Generation, body: impl FnOnce(&mut Program)) -> Self {
        Self::new(&program(generation, body), &Launch::default())
    }

    fn write_listing(&self, edit: impl FnOnce(&mut Vec<Row>)) {
        let mut rows = simulated_rows("kernel", &self.simulated);
        edit(&mut rows);
        self.folder.write_listing(STATS, &Listing::new(rows));
    }

    fn path(&self) -> &Path {
        self.folder.root()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    #[track_caller]
    fn explained(&self) -> Value {
        explained(self.path(), &format!("--rules {}", self.rules))
    }

    /// The share of its span that another run does without.
    fn gain_to(&self, other: &Self) -> f64 {
        1.0 - real(&other.explained()["critical_path"]["cycles"]) / real(&self.explained()["critical_path"]["cycles"])
    }

    /// The first line whose text contains `text`.
    fn row(&self, text: &str) -> &wavelens_synth::Row {
        self.simulated.rows.iter().find(|row| row.text.contains(text)).unwrap()
    }

    fn address(&self, text: &str) -> u64 {
        self.row(text).pc.address
    }
}

fn program(generation: Generation, body: impl FnOnce(&mut Program)) -> Program {
    let mut program = Program::new(generation, "kernel");
    program.push("s_mov_b32 s0, 0");
    body(&mut program);
    program.push("s_endpgm");
    program
}

fn push_many(program: &mut Program, count: usize, text: &str) {
    for _ in 0..count {
        program.push(text);
    }
}

fn workgroup(waves: usize) -> Launch {
    Launch { waves_per_workgroup: waves, ..Launch::default() }
}
