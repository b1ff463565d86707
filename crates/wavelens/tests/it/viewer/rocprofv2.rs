//! The viewer folder of rocprofv2, made here from one of ours.

use super::*;
use crate::harness::each;

const UI: &str = "v2/matmul_v3_ui";

/// Two comments open it, and the cells of the code object and address count the instructions.
fn old_code(code: &mut Value) -> Value {
    let mut rows = vec![json!(["; Begin ATT ASM", 100, 0, "", 0, 0, 0, 0]), json!(["; f0", 100, 0, "", 0, 0, 0, 0])];
    for (row, count) in list(&mut code["code"])[1..].iter().zip(1..) {
        rows.push(json!([row[0], 2, count + 1, "", count, count, row[6], row[7]]));
    }
    json!({"code": rows, "top_n": []})
}

/// It names no compute unit, and has stalls only in its timeline.
fn old_wave(mut file: Value) -> Value {
    file["wave"].as_object_mut().unwrap().remove("cu");
    for row in list(&mut file["wave"]["instructions"]) {
        row[2] = 0.into();
        row[4] = (row[4].as_u64().unwrap() + 1).into();
    }
    file
}

/// With the traces and the viewer folder of `run` under rocprofv2's names in `v2`.
fn old_run() -> Folder {
    let folder = Folder::decoded(Generation::Gfx9);
    let mut occupancy = folder.value("occupancy.json");
    let mut packed = json!({"dispatches": {"0": "Addr #0x0", "1": "f0"}});
    for engine in ["0", "10"] {
        packed[engine] = list(&mut occupancy[engine]).iter().map(pack_occupancy).collect();
        let trace = folder.read(&format!("run/7_42_shader_engine_{engine}_3.att"));
        folder.write(&format!("v2/matmul_v3_se{engine}.att"), trace);
    }
    let index = json!({"wave_filenames": folder.value("filenames.json")["wave_filenames"], "gfxv": "vega"});
    folder.write(&format!("{UI}/filenames.json"), index.to_string());
    folder.write(&format!("{UI}/occupancy.json"), packed.to_string());
    folder.write(&format!("{UI}/code.json"), old_code(&mut folder.value("code.json")).to_string());
    for name in files(&folder.path(OUT)).keys().filter(|name| name.contains("_wv")) {
        folder.write(&format!("{UI}/{name}"), old_wave(folder.value(name)).to_string());
    }
    folder
}

#[test]
fn the_folder_gives_the_figures_of_its_traces_and_counts_once_beside_them() {
    let folder = old_run();
    let raw = folder.summary("run");
    for path in [UI, "v2"] {
        let mut summary = folder.json(&format!("summary {path}"));
        assert_eq!(list(&mut summary["dispatches"]).len(), 1);
        let old = &summary["dispatches"][0];
        for field in ["kernel", "waves", "cut_waves", "launches", "matched_instructions", "totals"] {
            assert_eq!(old[field], raw[field], "{field} of {path}");
        }
        assert_eq!(each(&old["top"], "/cost"), each(&raw["top"], "/cost"));
        assert!(old["trust"].to_string().contains("line numbers for addresses"));
    }
    assert_eq!(folder.summary("v2")["number"], 3);
    assert_eq!(folder.json("verify v2")["passed"], true);
}

#[test]
fn loops_are_those_that_the_waves_ran() {
    let folder = old_run();
    let [raw, old] = ["run", "v2"].map(|path| folder.json(&format!("explain {path}"))["loops"].take());
    assert_eq!(each(&raw, "/iterations"), json!([72, 288]));
    for field in ["/iterations", "/cost", "/iteration_time"] {
        assert_eq!(each(&old, field), each(&raw, field), "{field}");
    }
}

#[test]
fn the_traces_beside_the_folder_are_still_inputs() {
    old_run().run("report v2 --force -o v2/matmul_v3_se0.att").exits(2).says("is an input");
}
