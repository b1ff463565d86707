//! A capture leads to no file but those that came with it, or that lie in a folder which the user names.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Program};

use crate::harness::{Folder, OBJECT};

const SECRET: &str = "PASSWORD=hunter2";
const VIEWER: &str = "ui_output_agent_42_dispatch_1";

/// Writes `run`, whose code claims to come from `path`.
fn write_run_naming(folder: &Folder, path: &str) {
    let mut program = Program::new(Generation::Gfx9, "kernel");
    program.source(&format!("{path}:1"));
    program.push("s_nop 0");
    program.push("s_endpgm");
    folder.write_dispatch("run", 1, &program, &Launch::default());
}

fn has_secret(folder: &Folder, name: &str) -> bool {
    match fs::read_dir(folder.path(name)) {
        Ok(mut entries) => entries.any(|entry| has_secret(folder, entry.unwrap().path().to_str().unwrap())),
        Err(_) => String::from_utf8_lossy(&folder.read(name)).contains(SECRET),
    }
}

/// Whether the secret gets into the page, and into the viewer folder.
fn leaks(folder: &Folder, options: &str) -> [bool; 2] {
    folder.run(&format!("report run {options}")).exits(0);
    folder.run(&format!("decode run -o out --format viewer {options}")).exits(0);
    ["report.html", "out"].map(|output| has_secret(folder, output))
}

#[test]
fn a_source_column_leads_to_no_file_by_itself() {
    let folder = Folder::with(".env", SECRET);
    folder.write("run/.env", SECRET);
    for path in [".env", "../.env", folder.path(".env").to_str().unwrap()] {
        write_run_naming(&folder, path);
        assert_eq!(leaks(&folder, ""), [false; 2], "{path}");
        folder.run("report run").says("--source-dir");
        assert_eq!(leaks(&folder, "--source-dir ."), [true; 2], "{path}, once its folder is named");
    }
}

#[test]
fn a_line_table_leads_to_no_file_by_itself() {
    let folder = Folder::with("objects/kernels_4.co", OBJECT);
    folder.write("helpers.h", SECRET).write("objects/helpers.h", SECRET);
    folder.run("decode objects -o out --format viewer").exits(0).says("--source-dir");
    assert!(!has_secret(&folder, "out"));
}

#[test]
fn no_path_or_link_leads_out_of_a_named_folder() {
    let folder = Folder::with(".env", SECRET);
    folder.write("src/kernel.hip", "");
    symlink("../.env", folder.path("src/link.h")).unwrap();
    symlink("..", folder.path("src/up")).unwrap();
    for path in ["/build/../.env", "/build/link.h", "/build/up/.env", "../.env", folder.path(".env").to_str().unwrap()]
    {
        write_run_naming(&folder, path);
        assert_eq!(leaks(&folder, "--source-dir src --source-map /build=src"), [false; 2], "{path}");
    }
}

#[test]
fn no_index_or_link_leads_out_of_a_viewer_folder() {
    let folder = Folder::with(".env", SECRET);
    write_run_naming(&folder, "kernel.hip");
    folder.run("decode run -o run --format viewer").exits(0);
    folder.write(&format!("run/{VIEWER}/notes.txt"), SECRET).write(&format!("run/{VIEWER}/source_0_real"), SECRET);
    symlink("../../.env", folder.path(format!("run/{VIEWER}/source_1_link"))).unwrap();
    let absolute = folder.path(".env");
    for copy in ["../../.env", absolute.to_str().unwrap(), "source_1_link", "notes.txt", "source_0_real"] {
        folder.write(&format!("run/{VIEWER}/snapshots.json"), json!({ "kernel.hip": copy }).to_string());
        assert_eq!(leaks(&folder, ""), [copy == "source_0_real"; 2], "{copy}");
    }
}

#[test]
fn a_copy_is_as_private_as_its_original() {
    let folder = Folder::with("src/kernel.hip", SECRET);
    fs::set_permissions(folder.path("src/kernel.hip"), fs::Permissions::from_mode(0o600)).unwrap();
    write_run_naming(&folder, "kernel.hip");
    folder.run("decode run -o out --format viewer --source-dir src").exits(0);
    let copy = folder.path(format!("out/{VIEWER}/source_0_kernel.hip"));
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
