use std::fmt::Write;
use std::fs;
use std::io::Read;
use std::path::Path;

use base64::Engine;
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use crate::{HOSTILE, LISTING, json_of, marked_kernel, refuses, wavelens, write, write_run};

const HEADER: &str = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n";

fn with_run() -> TempDir {
    let folder = tempdir().unwrap();
    write_run(&folder.path().join("run"), &marked_kernel(5), None);
    write(folder.path().join("src/kernel.hip"), format!("secret one\n{HOSTILE}\nthree\n"));
    folder
}

fn data_of(folder: &Path) -> Value {
    let html = fs::read_to_string(folder.join("report.html")).unwrap();
    assert!(html.len() < 20_000_000);
    assert_eq!(html.matches("</script").count(), 2, "only the page's own two elements end");
    serde_json::from_str(html.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0).unwrap()
}

fn unpacked(packed: &Value) -> Value {
    let (bytes, mut text) = (base64::engine::general_purpose::STANDARD.decode(packed.as_str().unwrap()), String::new());
    flate2::read::GzDecoder::new(&bytes.unwrap()[..]).read_to_string(&mut text).unwrap();
    serde_json::from_str(&text).unwrap()
}

#[track_caller]
fn assert_left_out(result: &Value, what: &str) {
    assert!(result["left_out"].to_string().contains(what), "{}", result["left_out"]);
}

/// The browser's tests open this run too.
#[test]
fn holds_the_waves_scopes_and_names_of_a_run() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("marked-run");
    let simulated = write_run(&folder, &marked_kernel(5), Some(500));
    json_of(&folder, "report .");
    let detail = &data_of(&folder)["details"][0];
    assert_eq!((&detail["kernel"], &detail["waves"]), (&json!(HOSTILE), &json!(8)));
    let cost: i64 = simulated.rows.iter().map(|row| row.latency + row.idle).sum();
    assert_eq!(detail["explanation"]["totals"]["cost"], 2 * cost);
    let engine = &unpacked(&detail["timeline"])[1];
    assert_eq!(engine["waves"][0]["end"], simulated.waves[0].end);
    assert_eq!(engine["scope_names"], json!(["outer", HOSTILE]));
    assert_eq!(engine["scopes"].as_array().unwrap().len(), 4 * 6);
}

#[test]
fn embeds_mapped_sources_and_lists_them() {
    let folder = with_run();
    let at = folder.path();
    assert_left_out(&json_of(at, "report run"), "1 file not found here");
    assert_eq!(json_of(at, "report run --source-map /bui=src")["sources"], json!([]), "only whole folder names match");
    assert_eq!(
        json_of(at, "report run --source-map /=nowhere --source-map /build/src/=src")["sources"],
        json!(["src/kernel.hip"])
    );
    assert_eq!(data_of(at)["sources"], json!([format!("secret one\n{HOSTILE}\nthree\n")]));
    refuses(at, "report run --source-map /build", "two folders with =");
}

#[test]
fn prefers_the_snapshot_and_can_leave_source_out() {
    let folder = with_run();
    let (at, viewer) = (folder.path(), folder.path().join("run").join(LISTING));
    write(viewer.with_file_name("source_0_kernel.hip"), "as it was captured");
    write(viewer.with_file_name("snapshots.json"), r#"{"/":{"build":{"src":{"kernel.hip":"source_0_kernel.hip"}}}}"#);
    json_of(at, "report run --source-map /build=.");
    assert_eq!(data_of(at)["sources"], json!(["as it was captured"]));
    assert_eq!(json_of(at, "report run --no-source")["sources"], json!([]));
    assert!(!fs::read_to_string(at.join("report.html")).unwrap().contains("as it was captured"));
}

#[test]
fn embeds_only_regular_text_files_of_bounded_size() {
    let folder = tempdir().unwrap();
    let at = folder.path();
    write(at.join("large.h"), vec![b'x'; 3 << 20]);
    write(at.join("binary.h"), b"\x7fELF\0");
    write(at.join("folder.h/inside"), "x");
    let row = |(n, file)| format!("1,{n},s_nop 0,1,4,0,0,{file}:1\n");
    let rows: String = ["large.h", "binary.h", "folder.h"].into_iter().enumerate().map(row).collect();
    write(at.join("stats.csv"), format!("{HEADER}{rows}"));
    let result = json_of(at, "report stats.csv");
    assert_eq!(result["sources"], json!([]));
    for why in ["limit of 2 MiB, such as large.h", "as text, such as binary.h", "such as folder.h"] {
        assert_left_out(&result, why);
    }
}

#[test]
fn never_overwrites_an_input() {
    let folder = with_run();
    let at = folder.path();
    write_run(&at.join("before"), &marked_kernel(5), None);
    let trace = "run/host/7_1_shader_engine_0_1.att";
    for input in [trace, &format!("src/../run/{LISTING}"), &format!("before/{LISTING}"), "src/kernel.hip"] {
        let content = fs::read(at.join(input)).unwrap();
        refuses(at, &format!("report run --baseline before --source-map /build=. -o {input}"), "is an input");
        assert_eq!(fs::read(at.join(input)).unwrap(), content);
    }
    refuses(at, &format!("export run --format perfetto -o {trace}"), "is an input");
    refuses(at, "report run -o src", "not a regular file");
    refuses(at, "report src", "nothing usable");
    refuses(at, "report run --kernel other", "no dispatch ran");
    assert!(!at.join("report.html").exists());
}

#[test]
fn a_cut_trace_raises_an_alarm() {
    let folder = with_run();
    let trace = folder.path().join("run/host/7_1_shader_engine_0_1.att");
    let bytes = fs::read(&trace).unwrap();
    write(&trace, &bytes[..bytes.len() / 16 * 8]);
    wavelens(folder.path(), "report run").assert().success();
    assert!(data_of(folder.path())["details"][0]["alarms"].to_string().contains("cut_waves"));
}

#[test]
fn compares_with_a_baseline() {
    let folder = with_run();
    write_run(&folder.path().join("before"), &marked_kernel(10), None);
    json_of(folder.path(), "report run --baseline before");
    let percent = data_of(folder.path())["diff"]["result"]["pairs"][0]["verdict"]["percent"].as_f64().unwrap();
    assert!((-51.0..-48.0).contains(&percent), "half the trips: {percent}");
}

#[test]
fn of_a_thousand_dispatches_each_kernels_costliest_is_shown_in_full() {
    let folder = tempdir().unwrap();
    for number in 1..=1000 {
        let kernel = if number == 1 { "rare" } else { "common" };
        let stats = format!("{HEADER}1,0,; {kernel},0,0,0,0,\n1,0,s_nop 0,1,{number},0,0,\n");
        write(folder.path().join(format!("run/stats_ui_output_agent_1_dispatch_{number}.csv")), stats);
    }
    assert_left_out(&json_of(folder.path(), "report run --top 3"), "997 of 1,000 are only listed");
    let data = data_of(folder.path());
    let costs: Vec<&Value> = (0..3).map(|n| &data["details"][n]["explanation"]["totals"]["cost"]).collect();
    assert_eq!(costs, [1000, 999, 1]);
    assert_eq!(data["dispatches"].as_array().unwrap().len(), 1000);
}

#[test]
fn a_listing_too_large_for_the_page_keeps_its_costliest_rows() {
    let (folder, mut stats, mut random) = (tempdir().unwrap(), HEADER.to_owned(), wavelens_synth::Random::new(1));
    for row in 0..25_000 {
        let noise: String = (0..240).map(|_| char::from(b'A' + random.below(58) as u8)).collect();
        writeln!(stats, "1,{},s_nop {noise},1,{row},0,0,", 4 * row).unwrap();
    }
    write(folder.path().join("stats.csv"), stats);
    assert_left_out(&json_of(folder.path(), "report stats.csv"), "of 25,000 rows of the listing");
    let listing = unpacked(&data_of(folder.path())["details"][0]["listing"]);
    let rows = listing["rows"].as_array().unwrap();
    assert_eq!((&rows[0][6], &rows[rows.len() - 1][6]), (&json!(25_000 - rows.len()), &json!(24_999)));
}
