//! What is reached twice counts once, and what cannot be reached is named.

use std::fs;
use std::os::unix::fs::{DirBuilderExt, symlink};

use serde_json::Value;
use wavelens::trace::Generation;
use wavelens_synth::{Launch, Random, tiled_matmul};

use crate::harness::{Folder, each, gzip, stats_path, trace_path};

fn with_two_dispatches() -> Folder {
    let folder = Folder::new();
    for dispatch in [1, 2] {
        folder.write_dispatch("run", dispatch, &tiled_matmul(Generation::Gfx9, dispatch), &super::launch());
    }
    folder
}

fn figures(folder: &Folder, paths: &str) -> Vec<Value> {
    let summary = folder.json(&format!("summary {paths}"));
    let keys = ["/name", "/kernel", "/wave_counts", "/totals", "/span", "/trust_verdict"];
    let figures = keys.map(|key| each(&summary["dispatches"], key)).to_vec();
    assert!(figures.iter().all(|figure| !figure[0].is_null()), "{figures:?}");
    figures
}

/// Copies, links, compresses or decodes something of `run`, into it. `place` is a folder that does not exist yet.
fn duplicate_something(folder: &Folder, place: &str, random: &mut Random) {
    let dispatch = random.pick(&[1, 2]);
    let files = [trace_path("run", dispatch), stats_path("run", dispatch)];
    let file = &files[random.below(2)];
    let elsewhere = |file: &str| file.replacen("run", place, 1);
    match random.below(7) {
        0 => files.iter().for_each(|file| _ = folder.write(&elsewhere(file), folder.read(file))),
        1 => _ = folder.write(&elsewhere(file), folder.read(file)),
        2 => _ = folder.write(&format!("{file}.gz"), gzip(&folder.read(file))),
        3 => symlink(random.pick(&[".", "host", "../run"]), folder.path(place)).unwrap(),
        4 => {
            fs::create_dir_all(folder.path(elsewhere(file)).parent().unwrap()).unwrap();
            fs::hard_link(folder.path(file), folder.path(elsewhere(file))).unwrap();
        }
        _ => {
            let format = random.pick(&["stats", "viewer", "stats,viewer"]);
            folder.run(&format!("decode run --dispatch {dispatch} -o {place} --format {format}")).exits(0);
        }
    }
}

#[test]
fn copying_linking_compressing_or_decoding_inside_a_run_changes_no_figure() {
    let clean = figures(&with_two_dispatches(), "run");
    for seed in 0..24 {
        let (folder, mut random) = (with_two_dispatches(), Random::new(seed));
        for step in 0..3 {
            let name = random.pick(&["a", "latest", "z"]);
            duplicate_something(&folder, &format!("run/{name}{step}"), &mut random);
            let paths = random.pick(&["run", "run run", "run/host run ./run/"]);
            assert_eq!(figures(&folder, paths), clean, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn equal_bytes_under_another_dispatch_and_other_bytes_under_the_same_name_are_other_data() {
    let folder = Folder::new();
    let program = tiled_matmul(Generation::Gfx9, 2);
    folder.write_dispatch("run", 1, &program, &Launch::default());
    folder.write_dispatch("run", 2, &program, &Launch::default());
    folder.write_dispatch("run/again", 1, &program, &Launch { seed: 1, ..Launch::default() });
    assert_eq!(folder.json("summary run")["dispatches"].as_array().unwrap().len(), 3);
}

#[test]
fn a_subfolder_that_cannot_be_read_is_named() {
    let folder = with_two_dispatches();
    symlink("/no/longer/mounted", folder.path("run/rank1")).unwrap();
    fs::DirBuilder::new().mode(0o000).create(folder.path("run/rank2")).unwrap();
    let outcome = folder.run("summary run").says("tiled_matmul").says("run/rank1");
    assert!(!outcome.out.contains("no data lost"), "{}", outcome.out);
    // Permissions do not stop root.
    let is_locked = fs::read_dir(folder.path("run/rank2")).is_err();
    assert_eq!(folder.run("summary run --json").out.contains("run/rank2"), is_locked);
    fs::remove_dir(folder.path("run/rank2")).unwrap();
}
