//! Viewer folders of PC samples.

use super::*;
use crate::harness::each;

/// The text, address, issued samples, and the stalled ones by reason.
fn row(text: &str, address: u64, issued: u64, reasons: [u64; 10]) -> Value {
    let stalled: u64 = reasons.iter().sum();
    json!([text, 0, address, "k.hip:7", 2, address, 0, 0, 0, 0, issued, stalled, reasons])
}

fn sampled_folder() -> Folder {
    let rows = [
        row("; first", 256, 0, [0; 10]),
        row("v_mov_b32_e32 v0, 0", 256, 6, [0, 0, 2, 0, 0, 0, 0, 0, 0, 0]),
        row("s_barrier", 260, 0, [0, 0, 0, 0, 0, 9, 0, 0, 0, 0]),
        row("; second", 512, 0, [0; 10]),
        row("s_barrier", 512, 1, [0, 0, 0, 0, 0, 2, 0, 0, 0, 0]),
    ];
    let folder = Folder::with("in/code.json", json!({"code": rows, "version": "3.0.0"}).to_string());
    folder.write("in/filenames.json", r#"{"gfxip":9,"pc_sampling":true,"thread_trace":false,"wave_filenames":null}"#);
    folder
}

#[test]
fn summary_ranks_the_samples_by_address() {
    let folder = sampled_folder();
    folder.write("in/copy/code.json", folder.read("in/code.json"));
    let mut summary = folder.json("summary in");
    assert_eq!(summary["dispatches"], json!([]));
    assert_eq!(list(&mut summary["sampled_listings"]).len(), 1);
    let listing = &summary["sampled_listings"][0];
    let ranking = &listing["pc_samples"];
    assert_eq!([&ranking["samples"], &ranking["issued"]], [20, 7]);
    assert_eq!(each(&ranking["instructions"], "/samples"), json!([9, 8, 3]));
    assert_eq!(each(&listing["addresses"], "/address"), json!([260, 256, 512]));
    assert_eq!(ranking["stall_reasons"][0], json!({"name": "BARRIER_WAIT", "samples": 11}));
    assert_eq!(each(&ranking["kernels"], "/samples"), json!([17, 3]));
    folder.run("summary in").exits(0).says("20 PC samples, 7 of them issued").says("s_barrier at 0x104");

    assert_eq!(folder.json("summary in --kernel second")["sampled_listings"][0]["pc_samples"]["samples"], 3);
    assert!(folder.refusal("summary in --kernel third").contains("third"));
}

#[test]
fn other_commands_say_what_the_folder_is() {
    let folder = sampled_folder();
    let commands = "explain in; explain in/code.json; verify in; decode in -o out; diff in in; diff --exact in in; \
                    kernels in; counters in; check in; report in -o page.html; export in --format csv -o out";
    for command in commands.split("; ") {
        let message = folder.refusal(command);
        assert!(message.contains("PC samples"), "{command}: {message}");
    }
}

#[test]
fn samples_beside_the_counts_of_a_trace_change_no_cycle() {
    let folder = Folder::decoded(Generation::Gfx9);
    let before = folder.summary(OUT);
    folder.edit("code.json", |code| {
        for row in list(&mut code["code"]) {
            list(row).extend([json!(1), json!(0), json!([])]);
        }
    });
    assert_eq!(figures(&folder.summary(OUT)), figures(&before));
    let instructions = list(&mut folder.value("code.json")["code"]).len() - 1;
    let summary = folder.json(&format!("summary {OUT}"));
    assert_eq!(summary["sampled_listings"][0]["pc_samples"]["samples"], instructions);
    assert_eq!(summary["sampled_listings"][0]["pc_samples"]["issued"], Value::Null);
}
