use std::fmt::Write;
use std::io::Read;

use base64::Engine;
use serde_json::{Value, json};

use super::marked::{HOSTILE, LISTING, marked_kernel, write_run};
use super::refuses;
use crate::harness::Folder;

const HEADER: &str = "CodeObj,Vaddr,Instruction,Hitcount,Latency,Stall,Idle,Source\n";

fn with_run() -> Folder {
    let folder = Folder::new();
    write_run(&folder.path("run"), &marked_kernel(5), None);
    folder.write("src/kernel.hip", format!("secret one\n{HOSTILE}\nthree\n"));
    folder
}

fn data_of(folder: &Folder) -> Value {
    let html = folder.read_text("report.html");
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

#[test]
fn holds_the_waves_scopes_and_names_of_a_run() {
    let folder = Folder::new();
    let simulated = write_run(folder.root(), &marked_kernel(5), Some(500));
    folder.json("report .");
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
    assert_left_out(&folder.json("report run"), "1 file not in the capture");
    assert_eq!(folder.json("report run --source-map /bui=src")["sources"], json!([]), "only whole folder names match");
    assert_eq!(
        folder.json("report run --source-map /=nowhere --source-map /build/src/=src")["sources"],
        json!(["src/kernel.hip"])
    );
    assert_eq!(data_of(&folder)["sources"], json!([format!("secret one\n{HOSTILE}\nthree\n")]));
    refuses(&folder, "report run --source-map /build", "two folders with =");
}

#[test]
fn prefers_the_snapshot_and_can_leave_source_out() {
    let folder = with_run();
    let viewer = "run/ui_output_agent_1_dispatch_1";
    folder.write(&format!("{viewer}/source_0_kernel.hip"), "as it was captured");
    folder
        .write(&format!("{viewer}/snapshots.json"), r#"{"/":{"build":{"src":{"kernel.hip":"source_0_kernel.hip"}}}}"#);
    folder.json("report run --source-map /build=.");
    assert_eq!(data_of(&folder)["sources"], json!(["as it was captured"]));
    assert_eq!(folder.json("report run --no-source")["sources"], json!([]));
    assert!(!folder.read_text("report.html").contains("as it was captured"));
}

#[test]
fn embeds_only_regular_text_files_of_bounded_size() {
    let folder = Folder::new();
    folder.write("large.h", vec![b'x'; 3 << 20]);
    folder.write("binary.h", b"\x7fELF\0");
    folder.write("folder.h/inside", "x");
    let row = |(n, file)| format!("1,{n},s_nop 0,1,4,0,0,{file}:1\n");
    let rows: String = ["large.h", "binary.h", "folder.h"].into_iter().enumerate().map(row).collect();
    folder.write("stats.csv", format!("{HEADER}{rows}"));
    let result = folder.json("report stats.csv --source-dir .");
    assert_eq!(result["sources"], json!([]));
    for why in ["limit of 2 MiB, such as large.h", "as text, such as binary.h", "such as folder.h"] {
        assert_left_out(&result, why);
    }
}

#[test]
fn never_overwrites_an_input() {
    let folder = with_run();
    write_run(&folder.path("before"), &marked_kernel(5), None);
    let trace = "run/host/7_1_shader_engine_0_1.att";
    for input in [trace, &format!("src/../run/{LISTING}"), &format!("before/{LISTING}"), "src/kernel.hip"] {
        let content = folder.read(input);
        refuses(
            &folder,
            &format!("report run --baseline before --source-map /build=. --force -o {input}"),
            "is an input",
        );
        assert_eq!(folder.read(input), content);
    }
    refuses(&folder, &format!("export run --format perfetto -o {trace}"), "is an input");
    refuses(&folder, "report run -o src", "not a regular file");
    refuses(&folder, "report src", "nothing usable");
    refuses(&folder, "report run --kernel other", "no dispatch ran");
    assert!(!folder.path("report.html").exists());
}

#[test]
fn a_cut_trace_raises_an_alarm() {
    let folder = with_run();
    let trace = "run/host/7_1_shader_engine_0_1.att";
    let bytes = folder.read(trace);
    folder.write(trace, &bytes[..bytes.len() / 16 * 8]);
    folder.run("report run").exits(0);
    assert!(data_of(&folder)["details"][0]["alarms"].to_string().contains("cut_waves"));
}

#[test]
fn compares_with_a_baseline() {
    let folder = with_run();
    write_run(&folder.path("before"), &marked_kernel(10), None);
    folder.json("report run --baseline before");
    let percent = data_of(&folder)["diff"]["result"]["pairs"][0]["verdict"]["percent"].as_f64().unwrap();
    assert!((-51.0..-48.0).contains(&percent), "half the trips: {percent}");
}

#[test]
fn of_a_thousand_dispatches_each_kernels_costliest_is_shown_in_full() {
    let folder = Folder::new();
    for number in 1..=1000 {
        let kernel = if number == 1 { "rare" } else { "common" };
        let stats = format!("{HEADER}1,0,; {kernel},0,0,0,0,\n1,0,s_nop 0,1,{number},0,0,\n");
        folder.write(&format!("run/stats_ui_output_agent_1_dispatch_{number}.csv"), stats);
    }
    assert_left_out(&folder.json("report run --top 3"), "997 of 1,000 are only listed");
    let data = data_of(&folder);
    let costs: Vec<&Value> = (0..3).map(|n| &data["details"][n]["explanation"]["totals"]["cost"]).collect();
    assert_eq!(costs, [1000, 999, 1]);
    assert_eq!(data["dispatches"].as_array().unwrap().len(), 1000);
}

#[test]
fn a_listing_too_large_for_the_page_keeps_its_costliest_rows() {
    let (folder, mut stats, mut random) = (Folder::new(), HEADER.to_owned(), wavelens_synth::Random::new(1));
    for row in 0..25_000 {
        let noise: String = (0..240).map(|_| char::from(b'A' + random.below(58) as u8)).collect();
        writeln!(stats, "1,{},s_nop {noise},1,{row},0,0,", 4 * row).unwrap();
    }
    folder.write("stats.csv", stats);
    assert_left_out(&folder.json("report stats.csv"), "of 25,000 rows of the listing");
    let listing = unpacked(&data_of(&folder)["details"][0]["listing"]);
    let rows = listing["rows"].as_array().unwrap();
    assert_eq!((&rows[0]["cost"], &rows[rows.len() - 1]["cost"]), (&json!(25_000 - rows.len()), &json!(24_999)));
}
