//! Finding the files of a run, and keeping outputs apart.

use super::*;

#[test]
fn any_folder_or_trace_of_a_run_finds_its_listing() {
    let folder = Folder::with_run();
    let hits = folder.listing(&format!("run/{STATS}")).total().hits;
    for path in [".", "run", "run/", "run/host", &format!("run/{TRACE}"), &format!("run ./run/{TRACE}")] {
        let summary = folder.run(&format!("summary --json {path}")).exits(0).json();
        assert_eq!(summary["dispatches"].as_array().unwrap().len(), 1, "{path}");
        assert_eq!(summary["dispatches"][0]["matched_instructions"], hits, "{path}");
    }
}

#[test]
fn renamed_files_are_told_by_their_content() {
    let folder = Folder::with_run();
    folder.write("copy/TRACE.ATT", folder.read(&format!("run/{TRACE}")));
    folder.write("copy/Expected.CSV", folder.read(&format!("run/{STATS}")));
    folder.write("trace.bin", folder.read(&format!("run/{TRACE}")));
    folder.run("verify copy").exits(0);
    folder.run("verify trace.bin copy/Expected.CSV").exits(0);
}

#[test]
fn dispatches_of_one_name_do_not_overwrite_each_other() {
    let folder = Folder::with_run();
    folder.simulate("other", &tiled_matmul(Generation::Gfx9, 6), &launch());
    folder.run("decode run other -o out").exits(0);
    for run in ["run", "other"] {
        assert!(folder.read(&format!("out/{run}/host/{STATS}")) == folder.read(&format!("{run}/{STATS}")));
    }
}

#[test]
fn a_trace_does_not_take_the_listing_of_another_run() {
    let folder = Folder::with_run();
    folder.simulate("bare", &tiled_matmul(Generation::Gfx9, 6), &launch());
    std::fs::remove_file(folder.path(format!("bare/{STATS}"))).unwrap();
    let summary = folder.run("summary . --json").exits(0).json();
    assert_eq!(kinds(&summary["dispatches"][0]), ["missing_code", "unmatched"]);
    folder.run("verify .").exits(0).says("no expected counts");
}

#[test]
fn inputs_are_never_overwritten() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), |rows| rows[1].counts.hits += 1);
    folder.run("decode run -o run").exits(2).says("is an input");
    folder.run("decode run/host -o run").exits(2).says("is an input");
    folder.run("decode run -o run/out").exits(0);
    folder.run("decode run -o run/out").exits(0).says("Decoded 1 dispatch ");
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), |rows| rows[1].counts.hits += 1);
    for (command, status) in [("summary", 0), ("verify", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(&format!("{command} run")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(status), &b""[..]));
    }
}

#[test]
fn a_write_that_fails_leaves_no_output() {
    let folder = Folder::with_run();
    // A limit on file size stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" decode run -o out --format stats,viewer";
    let mut shell = std::process::Command::new("sh");
    let output = shell.args(["-c", script, crate::harness::PROGRAM]).current_dir(folder.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(fs::read_dir(folder.path("out")).map_or(0, Iterator::count), 0);
}

#[test]
fn a_listing_that_was_sorted_by_cost_gives_the_same_file() {
    let (folder, name) = (Folder::with_run(), format!("run/{STATS}"));
    let original = folder.read(&name);
    folder.edit_rows(&name, |rows| rows.sort_by_key(|row| -row.counts.cost()));
    folder.run("decode run -o out").exits(0);
    assert!(folder.read(&format!("out/{STATS}")) == original);
}
