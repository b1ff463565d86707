//! A cell that cannot be read costs only itself.

use serde_json::json;

use super::places;
use crate::harness::{Folder, each};
use crate::samples::{self, ORIGIN, counter_collection, kernel_trace};

#[test]
fn a_dispatch_keeps_all_that_can_be_read() {
    let clean = kernel_trace("Agent 2");
    let end = (ORIGIN + 2050).to_string();
    let cases = [
        (clean.replace("\"Agent 2\",1,2,", "\"Agent 2\",?,2,"), 450),
        (clean.replace("\"Agent 2\",1,2,", "\"Agnet\",1,2,"), 450),
        (clean.replace(&end, "#VALUE!"), 400),
        (clean.replace(&end, ""), 400),
    ];
    for (text, total_ns) in cases {
        let run = Folder::with("t.csv", text).first_run("kernels");
        assert_eq!([&run["dispatches"], &run["total_ns"]], [3, total_ns]);
        assert_eq!(places(&run["findings"], "error"), ["damaged-row t.csv:3"]);
    }
}

#[test]
fn a_row_with_many_unreadable_cells_is_left_out() {
    let run = Folder::with("t.csv", kernel_trace("Agent 2") + "K,a,b,c,notes,d,e,f,g,h,i\n").first_run("kernels");
    assert_eq!(run["dispatches"], 3);
    assert_eq!(places(&run["findings"], "error"), ["damaged-row t.csv:5"]);
}

#[test]
fn the_other_rows_of_a_dispatch_make_up_for_a_cell() {
    let clean = counter_collection(9, "Agent 2", &[("A", 1.0), ("B", 1.0), ("C", 1.0)]);
    for damaged in 1..=3 {
        let mut lines: Vec<String> = clean.lines().map(String::from).collect();
        lines[damaged] = lines[damaged].replacen("1,1,", "1,x,", 1);
        let folder = Folder::with("c.csv", lines.join("\n"));
        assert_eq!(folder.first_run("kernels")["total_ns"], 450);
        let run = folder.first_run("counters");
        assert_eq!(run["kernels"], Folder::with("c.csv", &clean).first_run("counters")["kernels"]);
        assert_eq!(places(&run["findings"], "error"), [format!("damaged-row c.csv:{}", damaged + 1)]);
    }
}

#[test]
fn statistics_keep_their_total_without_their_minimum() {
    let run =
        Folder::with("a_kernel_stats.csv", samples::kernel_stats().replace(",100,", ",n/a,")).first_run("kernels");
    assert_eq!(run["total_ns"], 450);
    assert_eq!(each(&run["kernels"], "/min_ns"), json!([null, 50]));
}

#[test]
fn an_unlisted_counter_in_json_costs_only_its_value() {
    let mut process = samples::json_process(9);
    let values = process["callback_records"]["counter_collection"][0]["records"].as_array_mut().unwrap();
    values.push(json!({"counter_id": {"handle": 78}, "value": 1}));
    let run = Folder::with("r.json", samples::results_json(&process)).first_run("counters");
    assert_eq!(run["kernels"][0]["values"]["SQ_WAVES"]["sum"], 256.0);
    assert_eq!(places(&run["findings"], "error"), ["damaged-row r.json:1"]);
}

#[test]
fn a_counter_is_kept_though_its_first_values_are_missing() {
    for placeholder in ["n/a", "NULL", "#DIV/0!"] {
        let mut table = "Index,KernelName,SQ_WAVES,Busy,Remark\n".to_owned();
        for index in 0..30 {
            table += &format!("{index},add,64,{},warm\n", if index < 28 { placeholder } else { "12.5" });
        }
        let run = Folder::with("pmc.csv", table).first_run("counters");
        assert_eq!(run["counters"], json!(["Busy", "SQ_WAVES"]), "{placeholder}");
        assert_eq!(run["kernels"][0]["values"]["Busy"]["sum"], 25.0, "{placeholder}");
        assert_ne!(run["findings"], json!([]), "{placeholder}");
    }
}
