//! Damaged files give a warning or an error that names them.

use super::*;

#[test]
fn a_folder_with_nothing_usable_says_what_was_looked_for() {
    let folder = Folder::new();
    folder.write("empty/notes.md", "nothing");
    for command in ["summary empty", "verify empty", "decode empty -o out"] {
        folder.run(command).exits(2).says("*.att").says("stats CSV");
    }
    folder.run("no/such/path").exits(2).says("no/such/path");
}

#[test]
fn an_empty_or_unknown_trace_is_named_and_never_passes() {
    for (bytes, why) in [(&b""[..], "ends at byte 0"), (&[0xff; 64], "header at byte 0")] {
        let folder = Folder::with_run();
        folder.write("run/host/7_42_shader_engine_1_3.att", bytes);
        folder.run("decode run -o out").exits(1).says("shader_engine_1_3.att").says(why);
        assert!(folder.read(&format!("out/{STATS}")) == folder.read(&format!("run/{STATS}")));
        folder.run("verify run").exits(1).says(why);

        fs::remove_file(folder.path(format!("run/{TRACE}"))).unwrap();
        for command in ["summary run", "verify run", "decode run -o none"] {
            folder.run(command).exits(2).says("shader_engine_1_3.att").says(why);
        }
        assert!(!folder.path("none").exists());
    }
}

#[test]
fn a_cut_trace_gives_its_waves_with_a_warning() {
    let (folder, name) = (Folder::with_run(), format!("run/{TRACE}"));
    let trace = folder.read(&name);
    folder.write(&name, &trace[..trace.len() * 3 / 4]);
    folder.run("decode run -o out").exits(0).says("waves were cut off").says("--att-buffer-size");
    let [whole, part] = ["run", "out"].map(|run| folder.listing(&format!("{run}/{STATS}")).total().hits);
    assert!(whole / 2 < part && part < whole);
}

#[test]
fn damage_is_reported_with_its_offset() {
    let (folder, name) = (Folder::with_run(), format!("run/{TRACE}"));
    let trace = folder.read(&name);
    let end_of_slot_15 = [0x06, 0x3c];
    folder.write(&name, [&trace[..], &end_of_slot_15].concat());
    folder.run("decode run -o out").exits(1).says(&format!("the token at byte {} names wave slot 15", trace.len()));
}

#[test]
fn lost_data_is_reported_with_its_time_under_either_rules() {
    let (folder, name) = (Folder::with_run(), format!("run/{TRACE}"));
    let trace = folder.read(&name);
    let lost_after_40_cycles = [0xa0, 0x40];
    folder.write(&name, [&trace[..8], &lost_after_40_cycles, &trace[8..]].concat());
    for rules in ["0.1", "0.2"] {
        folder.run(&format!("run --rules {rules}")).exits(0).says("data lost at cycle 40").says("--att-simd-select");
    }
}

#[test]
fn a_damaged_listing_is_named_with_its_line() {
    let (folder, name) = (Folder::with_run(), format!("run/{STATS}"));
    let stats = String::from_utf8(folder.read(&name)).unwrap();
    folder.write(&name, stats.replacen(",0,0,0,0,", ",0,many,0,0,", 1));
    folder.run("verify run").exits(2).says(STATS).says("line 2");
    folder.run("decode run -o out").exits(1).says(STATS).says("line 2");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), |rows| rows[0].text = "; \u{1b}[2Jkernel".into());
    assert!(!folder.run("run").exits(0).says("[2Jkernel").out.contains('\u{1b}'));
}
