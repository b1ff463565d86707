//! A command that is told to stop takes its unfinished output with it.

use std::fs;
use std::process::{Command, Stdio};

use wavelens::trace::Generation;
use wavelens_synth::{Launch, tiled_matmul};

use crate::harness::Folder;

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.path("out")).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

#[test]
fn a_signal_leaves_nothing_half_written() {
    let folder = Folder::new();
    let launch = Launch { workgroups: 64, waves_per_workgroup: 4, keep_records: false, ..Launch::default() };
    folder.write_dispatch("run", 1, &tiled_matmul(Generation::Gfx9, 40), &launch);
    for signal in ["TERM", "INT", "HUP"] {
        let mut child = folder.command("decode run -o out --format viewer").stderr(Stdio::null()).spawn().unwrap();
        while !names(&folder).iter().any(|name| name.ends_with(".partial")) {
            assert!(child.try_wait().unwrap().is_none(), "the command ended before it could be stopped");
            std::thread::yield_now();
        }
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", child.id())).status().unwrap();
        assert!(!child.wait().unwrap().success(), "{signal}");
        assert_eq!(names(&folder), [""; 0], "{signal}");
    }
}
