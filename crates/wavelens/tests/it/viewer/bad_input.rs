//! Damaged folders, names that lead elsewhere, and destinations that are in the way.

use std::os::unix::fs::symlink;

use wavelens_formats::viewer::snapshots::{self, Snapshots, SourceText};

use super::*;

const WAVE: &str = "se0_sm0_sl0_wv0.json";

#[track_caller]
fn assert_refused(folder: &Folder, name: &str, damaged: &str, cause: &str) {
    let path = format!("{OUT}/{name}");
    let whole = folder.read_text(&format!("{OUT}/{name}"));
    folder.write(&path, damaged);
    let message = folder.refusal(&format!("summary {OUT}"));
    assert!(message.contains(name) && message.contains(cause), "{message}");
    folder.write(&path, whole);
}

#[test]
fn damage_is_an_error_that_names_the_file() {
    let folder = Folder::decoded(Generation::Gfx9);
    for name in ["filenames.json", "code.json", "occupancy.json", "realtime.json", WAVE] {
        let whole = folder.read_text(&format!("{OUT}/{name}"));
        for damaged in ["", &whole[..whole.len() / 2], "7", &"[".repeat(100_000)] {
            assert_refused(&folder, name, damaged, "");
        }
    }
    for (name, pointer, value, cause) in [
        (WAVE, "/wave/instructions/0/0", json!(i64::MAX), "limit of 2^54"),
        (WAVE, "/wave/instructions/0/0", json!(1u64 << 53), "limit of 2^52"),
        (WAVE, "/wave/instructions/0/2", json!(1 << 24), "limit of 2^24"),
        (WAVE, "/wave/instructions/0/4", json!(u64::MAX), "code.json does not have"),
        ("occupancy.json", "/0/0", json!([1, 2]), "fewer than 6"),
        ("filenames.json", "/gfxip", json!(8), "gfxip is 8"),
        ("filenames.json", "/wave_filenames/10/0/0/0/0", json!(WAVE), "twice"),
    ] {
        let mut damaged = folder.value(name);
        *damaged.pointer_mut(pointer).unwrap() = value;
        assert_refused(&folder, name, &damaged.to_string(), cause);
    }
}

#[test]
fn no_name_leads_a_read_out_of_the_folder() {
    let folder = Folder::decoded(Generation::Gfx9);
    folder.write("out/outside.json", folder.value(WAVE).to_string());
    let viewer = folder.path(OUT);
    let outside = folder.path("out/outside.json");
    symlink(&outside, viewer.join("link.json")).unwrap();
    for name in ["../outside.json", outside.to_str().unwrap(), "link.json", "", "."] {
        folder.edit("filenames.json", |index| index["wave_filenames"]["0"]["0"]["0"]["0"][0] = name.into());
        assert!(folder.summary(OUT)["waves"].is_null(), "{name}");
        folder.write(
            &format!("{OUT}/snapshots.json"),
            json!({"/": {"k.hip": name, "own.h": "source_0_own.h"}}).to_string(),
        );
        folder.write(&format!("{OUT}/source_0_own.h"), "own");
        let snapshots = Snapshots::open(&viewer).unwrap();
        assert_eq!([snapshots.file("/k.hip").is_some(), snapshots.file("/own.h").is_some()], [false, true]);
    }
}

#[test]
fn a_listing_leads_only_to_the_snapshots_that_came_with_it() {
    let folder = Folder::with("private.txt", "private");
    let mut program = Program::new(Generation::Gfx9, "k");
    program.source("private.txt:1 -> /gone/k.hip:2").push("s_endpgm");
    folder.put_trace(0, &program);
    folder.put_listing(&program, &[0]);
    folder.json(DECODE);
    assert!(files(&folder.path(OUT)).keys().all(|name| !name.contains("source") && !name.contains("snap")));

    folder.write(&format!("{OUT}/snapshots.json"), r#"{"/":{"gone":{"k.hip":"source_9_k.hip"}}}"#);
    folder.write(&format!("{OUT}/source_9_k.hip"), "kept");
    folder.json(&format!("decode {OUT} -o again --format viewer"));
    let snapshots = Snapshots::open(&folder.path("again").join(NAME)).unwrap();
    assert_eq!(fs::read_to_string(snapshots.file("/gone/k.hip").unwrap()).unwrap(), "kept");
    assert_eq!(snapshots.file("private.txt"), None);
}

#[test]
fn only_regular_files_are_copied_and_only_into_the_folder() {
    let folder = Folder::with("a.h", "a");
    let file = folder.path("a.h");
    let out = folder.path("out");
    fs::create_dir(&out).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("pipe")).status().unwrap().success());
    let sources = [("pipe", folder.path("pipe")), ("out", out.clone()), ("../../a.h", file.clone()), ("/", file)];
    let texts = sources.into_iter().filter_map(|(path, file)| Some((path, SourceText::read(&file, 1 << 20).ok()?)));
    assert_eq!(snapshots::write(&out, texts).unwrap(), 2);
    assert_eq!(files(&out).keys().collect::<Vec<_>>(), ["snapshots.json", "source_0_a.h", "source_1__"]);
}

#[test]
fn only_an_earlier_viewer_folder_is_replaced() {
    let folder = Folder::decoded(Generation::Gfx9);
    let written = files(&folder.path(OUT));
    for input in ["out", OUT, &format!("run {OUT}/code.json")] {
        assert!(folder.refusal(&format!("decode {input} -o out --format viewer")).contains("is an input"));
    }
    folder.write(&format!("{OUT}/notes.txt"), "mine");
    let notes = folder.path(OUT).join("notes.txt");
    assert!(folder.refusal(DECODE).contains("notes.txt is no viewer file"));
    fs::rename(notes, folder.path(OUT).join("se9_sm0_sl0_wv77.json")).unwrap();
    folder.json(DECODE);
    assert!(files(&folder.path(OUT)) == written);
}

#[test]
fn a_folder_that_cannot_be_finished_does_not_appear() {
    let folder = Folder::decoded(Generation::Gfx9);
    // Counters are read only once the new folder is being written.
    folder.write(&format!("{OUT}/se10_perfcounter.json"), "{");
    assert!(folder.refusal(&format!("decode {OUT} -o again --format stats,viewer")).contains("se10_perfcounter.json"));
    assert_eq!(fs::read_dir(folder.path("again")).unwrap().count(), 0);
}
