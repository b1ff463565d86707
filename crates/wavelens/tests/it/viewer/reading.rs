//! A viewer folder in place of the traces.

use super::*;

#[test]
fn a_folder_gives_what_its_traces_gave() {
    for generation in [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12] {
        let folder = Folder::decoded(generation);
        let raw = folder.summary("run");
        let saved = folder.summary(OUT);
        assert_eq!(raw["waves"], 24);
        assert_eq!(figures(&saved), figures(&raw));
        assert_eq!(folder.json("verify out")["passed"], true);

        folder.json(&format!("decode {OUT} -o again --format stats,viewer"));
        let [first, second] = ["out", "again"].map(|name| files(&folder.path(name).join(NAME)));
        assert_eq!(first.keys().collect::<Vec<_>>(), second.keys().collect::<Vec<_>>());
        for (name, bytes) in &first {
            assert!(second[name] == *bytes, "{name} on {generation:?}");
        }
    }
}

#[test]
fn the_earliest_format_gets_stall_and_idle_from_its_waves() {
    let folder = Folder::decoded(Generation::Gfx9);
    folder.edit("code.json", |code| {
        for row in list(&mut code["code"]) {
            list(row).truncate(8);
        }
    });
    folder.edit("occupancy.json", |occupancy| {
        let mut packed = json!({"dispatches": {"0": "0 / 0x0", "1": "1 / 0x1900"}});
        for engine in ["0", "10"] {
            packed[engine] = list(&mut occupancy[engine]).iter().map(pack_occupancy).collect();
        }
        *occupancy = packed;
    });
    let raw = folder.summary("run");
    let saved = folder.summary(OUT);
    for field in ["totals", "top", "launches", "cut_waves", "kernel"] {
        assert_eq!(saved[field], raw[field], "{field}");
    }
}

#[test]
fn unmatched_instructions_count_for_no_line() {
    for labels in [&[0][..], &[]] {
        let folder = Folder::new();
        let program = tiled_matmul(Generation::Gfx9, 2);
        folder.put_trace(0, &program);
        folder.put_listing(&program, labels);
        let stats = format!("run/stats_{NAME}.csv");
        folder.write(&stats, folder.read_text(&stats).lines().take(12).collect::<Vec<_>>().join("\n"));
        folder.run(DECODE);
        let raw = folder.summary("run");
        let saved = folder.summary(OUT);
        assert!((1..raw["instructions"].as_u64().unwrap()).contains(&raw["matched_instructions"].as_u64().unwrap()));
        assert_eq!(figures(&saved), figures(&raw));
    }
}

#[test]
fn waves_that_the_trace_cut_off_are_still_known() {
    let folder = Folder::new();
    let program = tiled_matmul(Generation::Gfx9, 3);
    let length = folder.put_trace(0, &program).bytes;
    let trace = fs::File::options().write(true).open(folder.path("run/7_42_shader_engine_0_3.att"));
    trace.unwrap().set_len(length / 4 * 2).unwrap();
    folder.put_listing(&program, &[0]);
    folder.json(DECODE);
    assert_eq!([&folder.summary("run")["cut_waves"], &folder.summary(OUT)["cut_waves"]], [4, 4]);
}

#[test]
fn without_all_its_waves_a_folder_gives_the_counts_of_its_listing() {
    let folder = Folder::decoded(Generation::Gfx9);
    fs::remove_file(folder.path(OUT).join("se10_sm1_sl0_wv0.json")).unwrap();
    let saved = folder.summary(OUT);
    assert_eq!([&saved["totals"], &saved["waves"]], [&folder.summary("run")["totals"], &Value::Null]);
    assert!(saved["findings"].to_string().contains("1 of 24 wave files are not in the folder"));
    assert!(folder.refusal("verify out").contains("nothing to verify"));

    folder.edit("filenames.json", |index| index["wave_filenames"]["10"] = Value::Null);
    assert!(folder.summary(OUT)["findings"][0]["message"].as_str().unwrap().contains("that code.json counts"));
    assert_eq!(folder.run("verify out").status, 1);
}

#[test]
fn verify_finds_a_changed_count() {
    let folder = Folder::decoded(Generation::Gfx9);
    folder.edit("code.json", |code| code["code"][5][7] = 1.into());
    assert_eq!(folder.run(&format!("verify {OUT}")).status, 1);
}
