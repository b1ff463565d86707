//! A simulated run with markers and hostile names. The example `browser_runs` writes it for the browser's tests.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program, Simulated, simulate};

pub const LISTING: &str = "ui_output_agent_1_dispatch_1/code.json";
pub const HOSTILE: &str = "</script><script>alert(1)</script><!--";

fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().expect("a file is in a folder")).expect("the folder can be made");
    fs::write(path, bytes).expect("the file can be written");
}

/// A loop in the scope `outer`, whose load is in a scope with a hostile name.
pub fn marked_kernel(trips: u32) -> Program {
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
pub fn write_run(folder: &Path, program: &Program, realtime_period: Option<u32>) -> Simulated {
    write_dispatch(folder, 1, program, &Launch { waves_per_workgroup: 4, realtime_period, ..Launch::default() })
}

/// The same for any launch, as the dispatch with this number.
pub fn write_dispatch(folder: &Path, number: u32, program: &Program, launch: &Launch) -> Simulated {
    let mut trace = Vec::new();
    let simulated = simulate(program, launch, &mut trace).expect("writing to memory cannot fail");
    for engine in 0..2 {
        write(folder.join(format!("host/7_1_shader_engine_{engine}_{number}.att")), &trace);
    }
    let label = (format!("; {}", program.name), "", Program::ENTRY);
    let rows = simulated.rows.iter().map(|row| (row.text.clone(), &*row.source, row.pc.address));
    let row = |(line, (text, source, address))| json!([text, 0, line, source, 1, address, 0, 0, 0, 0]);
    let code: Vec<Value> = [label].into_iter().chain(rows).enumerate().map(row).collect();
    let markers = json!([[1, 1, "U", "outer", "", 0], [1, 2, "U", HOSTILE, "", 0]]);
    let listing = LISTING.replace("dispatch_1", &format!("dispatch_{number}"));
    write(folder.join(listing), json!({ "code": code, "sqtt_funcmap": markers }).to_string());
    simulated
}
