//! Files that were damaged, or made to exhaust the reader. Larger ones are in `tests/tables`.

use proptest::prelude::*;
use serde_json::json;
use wavelens::tables::read_bytes;

use super::places;
use crate::harness::{Folder, each};
use crate::samples::{self, COPY, counter_collection, database, kernel_trace};

#[test]
fn counters_in_a_header_of_another_case_keep_their_names() {
    let clean = samples::v1_csv().replace("pid,grd", "TCC_HIT_sum,L2CacheHit");
    let (header, rows) = clean.split_once('\n').unwrap();
    for header in [header.to_owned(), header.to_lowercase(), header.to_uppercase()] {
        let run = &Folder::with("c.csv", format!("{header}\n{rows}")).json("counters .")["runs"][0];
        assert_eq!(run["counters"], json!(["L2CacheHit", "SQ_WAVES", "TCC_HIT_sum"]));
    }
}

/// Reads a kernel trace that must draw a warning.
#[track_caller]
fn assert_damage(text: &str, total_ns: u64, errors: &[&str]) {
    let folder = Folder::with("t.csv", text);
    let run = &folder.json("kernels .")["runs"][0];
    assert_eq!(run["total_ns"], total_ns, "{text}");
    assert_eq!(places(&run["findings"], "error"), errors);
    assert!(folder.run("kernels .").err.starts_with("warning: ./t.csv:"));
}

#[test]
fn damaged_rows_are_recovered_or_reported_with_their_line() {
    let clean = kernel_trace("Agent 2");
    let lines: Vec<&str> = clean.lines().collect();
    assert_damage(&format!("{}\n{}{}\n{}", lines[0], lines[1], lines[2], lines[3]), 450, &[]);
    assert_damage(&clean.replace('"', ""), 450, &[]);
    assert_damage(&clean.replace(COPY, "say \"a\", \"b\""), 450, &[]);
    assert_damage(&clean.replace(",2,\"copy", ",2,7,\"copy"), 400, &["damaged-row t.csv:3"]);
    assert_damage(&clean.replace("copy_kernel\"", COPY), 400, &["damaged-row t.csv:3"]);
    let cut_and_glued = format!("{}\n{}\n{}{}", lines[0], lines[1], &lines[2][..40], lines[3]);
    assert_damage(&cut_and_glued, 100, &["damaged-row t.csv:3"]);
    assert_damage(&clean[..clean.len() - 12], 150, &["damaged-row t.csv:4"]);
}

#[test]
fn rocprofv2s_rows_without_sig_and_obj_are_read() {
    let header = "Index,KernelName,gpu-id,wave_size,sig,obj,SQ_WAVES,DispatchNs,BeginNs,EndNs,CompleteNs\n";
    let short = samples::table(header, |id, name, start, end| format!("{id},\"{name}\",2,64,8,0,{start},{end},0"));
    // A spreadsheet pads the rows.
    for text in [short.replace(",0\n", ",0,,\n"), short] {
        let folder = Folder::with("results_0.csv", text);
        assert_eq!(folder.run("kernels . --json").without_warnings().json()["runs"][0]["total_ns"], 450);
        assert_eq!(folder.run("counters . --kernel add --cell 1,SQ_WAVES").exits(0).out, "16\n");
    }
}

#[test]
fn a_spreadsheets_row_of_totals_is_no_kernel() {
    for row in
        ["Total,3,450,,,,,", "Grand total:,3,450,150,100,50,300,", "Gesamt,3,450,250,100,150,350,", "SUM,2,400,,,,,"]
    {
        let folder = Folder::with("9_kernel_stats.csv", format!("{}{row}\n", samples::kernel_stats()));
        let outcome = folder.run("kernels . --json").exits(0).says("9_kernel_stats.csv:4");
        assert_eq!(outcome.json()["runs"][0]["total_ns"], 450, "{row}");
    }
    for name in ["sum_rows", "total_energy", "void sum(float*)"] {
        let row = format!("{name},3,450,150,50,100,200,50\n");
        let folder = Folder::with("9_kernel_stats.csv", samples::kernel_stats() + &row);
        assert_eq!(folder.run("kernels . --json").without_warnings().json()["runs"][0]["total_ns"], 900, "{name}");
    }
}

#[test]
fn a_column_name_that_is_not_utf8_is_refused() {
    let mut bytes = samples::v1_database();
    let at = bytes.windows(8).position(|name| name == b"SQ_WAVES").unwrap();
    bytes[at] = 0xff;
    assert!(Folder::with("results.db", bytes).refusal("kernels results.db").contains("KERN is not UTF-8"));
}

#[test]
fn records_of_two_ranks_written_into_each_other_are_reported() {
    let text = samples::v2_text().replacen("Correlation_ID(0), SQ_WAVES(128.000000)\nrank 0 says (hello)\n[0] ", "", 1);
    let run = &Folder::with("log.txt", text).json("kernels .")["runs"][0];
    assert_eq!(run["total_ns"], 100);
    assert_eq!(places(&run["findings"], "error"), ["damaged-row log.txt:5"]);
}

#[test]
fn json_with_a_comma_too_many_or_too_few_is_refused() {
    let json = samples::results_json(&samples::json_process(9));
    let cases = [
        (json.replace(",\"agents\"", " \"agents\""), "expected `,` or `}`"),
        (json.replace(",\"agents\"", ",,\"agents\""), "expected value"),
        (json.replace("-tool\":[", "-tool\":[{} "), "expected `,` or `]`"),
        (format!("{json}{json}"), "as when files are joined"),
    ];
    for (text, cause) in cases {
        let refusal = Folder::with("9_results.json", text).refusal("kernels .");
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_look_alike_is_named() {
    let cases = [
        (database("CREATE TABLE rocpd_op (id); CREATE TABLE rocpd_api (id);"), "rocmProfileData"),
        (database("CREATE TABLE compute_workload (id);"), "analysis database"),
        (b"{ \"traceEvents\":[{}]}".to_vec(), "Chrome trace"),
        (kernel_trace("Agent 2").replace("Kernel_Name", "What").into(), "Kernel_Name"),
    ];
    for (bytes, what) in cases {
        assert!(Folder::with("results.json", bytes).refusal("kernels .").contains(what));
    }
    assert!(Folder::with("a.csv", "").refusal("kernels a.csv").contains("empty"));
    assert!(Folder::new().refusal("kernels missing").contains("missing"));
}

#[test]
fn one_unreadable_rank_does_not_hide_the_others() {
    let json = samples::results_json(&samples::json_process(9));
    let folder = Folder::with("1_results.json", &json[..json.len() - 9]);
    folder.write("2_results.json", json);
    let result = folder.json("kernels .");
    assert_eq!(each(&result["runs"], "/run"), json!(["2"]));
    assert_eq!(places(&result["findings"], "error"), ["unreadable 1_results.json"]);
}

#[test]
fn escapes_in_names_do_not_reach_the_terminal() {
    let folder =
        Folder::with("c\u{1b}.csv", counter_collection(9, "Agent 2", &[("\u{1b}[2J", 0.0)]).replace(COPY, "\u{1b}[H"));
    for command in ["kernels .", "counters .", "check ."] {
        let text = folder.run(command).out;
        assert!(text.contains("\\u{1b}[") && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn a_database_that_would_take_forever_is_refused() {
    // Every value belongs to every dispatch.
    let copies = "WITH n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)";
    let script = format!(
        "{} {copies} INSERT INTO rocpd_kernel_dispatch_0000_9 (id, event_id) SELECT i, 1 FROM n;
         {copies} INSERT INTO rocpd_pmc_event_0000_9 SELECT i, 1, i, 1 FROM n;",
        samples::rocpd_script(9)
    );
    assert!(read_bytes(&database(&script), drop).unwrap_err().message.contains("SQLite steps"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn cut_and_altered_files_never_panic(
        format: prop::sample::Index,
        cut in prop::option::of(any::<prop::sample::Index>()),
        edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\0\n\"(),-.09E[]{}\xff"[..])), 0..6),
    ) {
        static FILES: std::sync::LazyLock<Vec<(&str, Vec<u8>)>> = std::sync::LazyLock::new(samples::all);
        let mut bytes = format.get(&FILES).1.clone();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        let _ = read_bytes(&bytes, |record| assert!(record.time().is_none_or(|time| time.start_ns <= time.end_ns)));
    }
}
