//! An output replaces only an earlier one of its kind, unless it is forced, and never an input.

use std::fs;

use super::captures;
use crate::harness::{Folder, stats_path};

const OWN: &str = "what,I\nwrote,myself\n";

/// Each command that writes, with one of the files that it writes.
const WRITERS: [(&str, &str); 9] = [
    ("export tables --format csv -o out", "out/counters.csv"),
    ("export tables --format parquet -o out", "out/dispatches.parquet"),
    ("export run --format csv -o out", "out/waves.csv"),
    ("export run --format perfetto -o out/run.pftrace", "out/run.pftrace"),
    ("export tables --format perfetto -o out/run.pftrace", "out/run.pftrace"),
    ("report run -o out/page.html", "out/page.html"),
    ("decode run -o out", "out/stats_ui_output_agent_42_dispatch_1.csv"),
    ("decode run -o out --format stats,viewer", "out/ui_output_agent_42_dispatch_1/notes.txt"),
    ("demo -o out", "out/tiled_matmul.hip"),
];

fn entries(folder: &Folder, name: &str) -> usize {
    fs::read_dir(folder.path(name)).unwrap().count()
}

#[test]
fn a_file_of_the_users_stops_a_command_before_it_writes_anything() {
    for (command, file) in WRITERS {
        let folder = captures();
        folder.write(file, OWN);
        folder.run(command).exits(2).says(file).says("--force");
        assert_eq!((folder.read_text(file).as_str(), entries(&folder, "out")), (OWN, 1), "{command}");
    }
}

#[test]
fn force_replaces_it_and_then_the_command_repeats_without_force() {
    for (command, file) in WRITERS {
        let folder = captures();
        folder.write(file, OWN);
        folder.run(&format!("{command} --force")).exits(0);
        assert_ne!(fs::read(folder.path(file)).unwrap_or_default(), OWN.as_bytes(), "{command}");
        folder.run(command).exits(0);
    }
}

#[test]
fn a_listing_that_is_an_input_is_kept_even_by_force() {
    let folder = captures();
    let stats = stats_path("run", 1);
    let edited = folder.read_text(&stats).replacen("s_endpgm\",1,", "s_endpgm\",7,", 1);
    assert_ne!(edited, folder.read_text(&stats));
    folder.write(&stats, &edited);
    folder.run("decode run -o run --force").exits(2).says("is an input");
    assert_eq!(folder.read_text(&stats), edited);
}

#[test]
fn decoding_into_the_run_itself_can_be_repeated() {
    let folder = captures();
    for _ in 0..2 {
        folder.run("decode run -o run --format viewer").exits(0);
        folder.run("decode run -o run/decoded --format stats,viewer").exits(0);
        folder.run("export tables --format csv -o tables/tidy").exits(0);
    }
}
