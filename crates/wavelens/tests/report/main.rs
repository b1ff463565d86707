//! `report` and `export --format perfetto`, end to end. What the page does in a browser is tested in `tests/report`.
#![allow(clippy::unwrap_used)]

mod page;
mod perfetto;
#[allow(dead_code)]
#[path = "../../src/bin/wavelens/commands/export/perfetto/proto.rs"]
mod proto;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::{Value, json};
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program, Simulated, simulate};

const LISTING: &str = "ui_output_agent_1_dispatch_1/code.json";
const HOSTILE: &str = "</script><script>alert(1)</script><!--";

fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn wavelens(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavelens"));
    command.current_dir(folder).env_remove("WAVELENS_RULES").args(arguments.split(' '));
    command
}

fn json_of(folder: &Path, arguments: &str) -> Value {
    serde_json::from_slice(&wavelens(folder, arguments).arg("--json").assert().success().get_output().stdout).unwrap()
}

#[track_caller]
fn refuses(folder: &Path, arguments: &str, reason: &str) {
    let stderr = wavelens(folder, arguments).assert().code(2).get_output().stderr.clone();
    assert!(String::from_utf8_lossy(&stderr).contains(reason), "{}", String::from_utf8_lossy(&stderr));
}

/// A loop in the scope `outer`, whose load is in a scope with a hostile name.
fn marked_kernel(trips: u32) -> Program {
    let mut program = Program::new(Generation::Gfx9, HOSTILE);
    program.source("/build/src/kernel.hip:1").marker(1 << 2 | 2);
    program.repeat(trips, |body| {
        body.source("/build/src/kernel.hip:2").marker(2 << 2 | 2);
        body.push("global_load_dword v1, v0, s[0:1]").latency(600);
        body.source("/build/src/kernel.hip:3").push("s_waitcnt vmcnt(0)");
        body.marker(1);
        body.push("v_add_u32_e32 v2, v1, v2").stall(200);
    });
    program.marker(1);
    program.push("s_endpgm");
    program
}

/// Two engines run the same four waves. The listing is a `code.json` with marker tables.
fn write_run(folder: &Path, program: &Program, realtime_period: Option<u32>) -> Simulated {
    let (launch, mut trace) = (Launch { waves_per_workgroup: 4, realtime_period, ..Launch::default() }, Vec::new());
    let simulated = simulate(program, &launch, &mut trace).unwrap();
    (0..2).for_each(|engine| write(folder.join(format!("host/7_1_shader_engine_{engine}_1.att")), &trace));
    let label = (format!("; {}", program.name), "", Program::ENTRY);
    let rows = simulated.rows.iter().map(|row| (row.text.clone(), &*row.source, row.pc.address));
    let row = |(line, (text, source, address))| json!([text, 0, line, source, 1, address, 0, 0, 0, 0]);
    let code: Vec<Value> = [label].into_iter().chain(rows).enumerate().map(row).collect();
    let markers = json!([[1, 1, "U", "outer", "", 0], [1, 2, "U", HOSTILE, "", 0]]);
    write(folder.join(LISTING), json!({ "code": code, "sqtt_funcmap": markers }).to_string());
    simulated
}
