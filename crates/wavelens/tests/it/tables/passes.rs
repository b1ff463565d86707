//! Kernel replay, counters that take turns, and passes or ranks in one file.

use serde_json::{Value, json};

use super::places;
use crate::harness::{Folder, each, gzip};
use crate::samples::{self, ORIGIN};

const HEADER: &str =
    "Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";

/// The row of a dispatch that runs for 70 ns, as the `slot`-th thing on its GPU.
fn row(id: u64, slot: u64, counter: &str, value: u64) -> String {
    let start = ORIGIN + slot * 1000;
    format!("{id},Agent 2,1,9,scan,{counter},{value},{start},{}\n", start + 70)
}

/// A row for each of the first `calls` dispatches.
fn rows(calls: u64, first_slot: u64, counter: &str, value: u64) -> String {
    (1..=calls).map(|id| row(id, first_slot + id, counter, value)).collect()
}

#[test]
fn a_replayed_dispatch_counts_once_in_a_counter_csv() {
    let mut text = HEADER.to_owned();
    for id in 1..=3 {
        for (pass, own) in [(0, "A"), (1, "B")] {
            text += &row(id, 2 * id + pass, "SHARED", 10 + pass);
            text += &row(id, 2 * id + pass, own, 1);
        }
    }
    let folder = Folder::with("9_counter_collection.csv", text);
    let run = folder.first_run("counters");
    let sums = ["SHARED", "A", "B"].map(|counter| &run["kernels"][0]["values"][counter]["sum"]);
    assert_eq!(sums, [30.0, 3.0, 3.0]);
    assert_eq!(places(&run["findings"], "note"), ["kernel-replay 9_counter_collection.csv:4"]);
    assert_eq!(folder.first_run("kernels")["total_ns"], 210);
    folder.run("export . --format csv -o out").exits(0).without_warnings();
    assert_eq!(folder.read_text("out/counters.csv").matches("SHARED").count(), 3);
}

#[test]
fn a_replayed_dispatch_counts_once_in_a_trace_and_in_json() {
    let header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp";
    let trace = samples::table(header, |id, name, start, end| {
        let passes = [0, 400].map(|shift| format!("K,Agent 2,1,{id},\"{name}\",{},{}", start + shift, end + shift));
        passes.join("\n")
    });
    let folder = Folder::with("9_kernel_trace.csv", trace);
    folder.write("9_kernel_stats.csv", "Name,Calls,TotalDurationNs,StdDev\nboth,6,900,1\n");
    assert_eq!(folder.first_run("kernels")["total_ns"], 450);
    assert_eq!(folder.errors("."), [""; 0]);

    let mut process = samples::json_process(9);
    repeat_first(&mut process["buffer_records"]["kernel_dispatch"], "/end_timestamp");
    repeat_first(&mut process["callback_records"]["counter_collection"], "/dispatch_data/end_timestamp");
    let folder = Folder::with("9_results.json", samples::results_json(&process));
    assert_eq!(folder.first_run("kernels")["total_ns"], 450);
    assert_eq!(folder.first_run("counters")["kernels"][0]["values"]["SQ_WAVES"]["sum"], 256.0);
}

fn repeat_first(list: &mut Value, end: &str) {
    let mut again = list[0].clone();
    *again.pointer_mut(end).unwrap() = json!(ORIGIN + 1500);
    list.as_array_mut().unwrap().insert(1, again);
}

#[test]
fn ranks_with_one_process_id_are_both_counted_in_every_format() {
    let second = samples::rocpd_script(9).replace("_0000_9", "_0001_9");
    let both = json!({"rocprofiler-sdk-tool": [samples::json_process(9), samples::json_process(9)]});
    let csv = samples::counter_collection(9, "Agent 2", &[("SQ_WAVES", 64.0)]);
    let later = samples::counter_collection(7, "Agent 2", &[("SQ_WAVES", 64.0)]).replace(",7,", ",9,");
    let with_guids = [with_guid(&csv, "aa"), with_guid(&csv, "ab")].concat();
    let files = [
        samples::database(&(samples::rocpd_script(9) + &second)),
        both.to_string().into(),
        (csv + &later).into(),
        with_guids.into(),
    ];
    for bytes in files {
        let folder = Folder::with("merged", bytes);
        let kernel = &folder.first_run("counters")["kernels"][0];
        assert_eq!(json!([kernel["dispatches"], kernel["values"]["SQ_WAVES"]["sum"]]), json!([4, 512.0]));
        assert_eq!(each(&folder.first_run("kernels")["gpus"], "/total_ns"), json!([450, 450]));
        assert_eq!(folder.first_run("counters --per-dispatch")["dispatches"].as_array().unwrap().len(), 6);
    }
}

fn with_guid(table: &str, guid: &str) -> String {
    let (header, rows) = table.split_once('\n').unwrap();
    format!("Guid,{header}\n") + &rows.lines().map(|row| format!("{guid},{row}\n")).collect::<String>()
}

#[test]
fn counters_that_take_turns_say_how_many_calls_they_cover() {
    let rows: String = [2, 1, 3, 5, 4].map(|id| row(id, id, if id % 2 == 0 { "EVEN" } else { "ODD" }, 4)).concat();
    let folder = Folder::with("9_counter_collection.csv", HEADER.to_owned() + &rows);
    assert_eq!(folder.first_run("counters")["kernels"][0]["dispatches"], 5);
    folder.run("counters .").says("(EVEN 2, ODD 3) of the 5 calls of scan");
}

#[test]
fn passes_that_ran_a_kernel_different_numbers_of_times_are_reported() {
    const WARNING: &str = "3 calls in pass 1 and 4 in pass 2, of scan";
    let folder = Folder::new();
    for [first, second] in [["job/pmc_1", "job/pmc_2"], ["apart/a", "apart/b"]] {
        folder.write(&format!("{first}/r_counter_collection.csv"), HEADER.to_owned() + &rows(3, 0, "A", 1));
        folder.write(&format!("{second}/r_counter_collection.csv"), HEADER.to_owned() + &rows(4, 9, "B", 1));
    }
    for command in ["counters job", "counters job --per-dispatch", "check job", "counters apart --join"] {
        folder.run(command).exits(0).says(WARNING);
    }
}

#[test]
fn the_pass_files_of_rocprofiler_compute_are_one_run() {
    for start in ["results_pmc_perf", "pmc_perf"] {
        let folder = Folder::new();
        for (slot, name) in [(0, "0"), (10, "1"), (20, "SQ_LEVEL_WAVES_ACCUM")] {
            let text =
                HEADER.replace("Agent_Id", "GPU_ID") + &rows(2, slot, &format!("C{slot}"), 1).replace("Agent ", "");
            folder.write(&format!("{start}_{name}.csv.gz"), gzip(text.as_bytes()));
        }
        let runs = &folder.json("counters .")["runs"];
        assert_eq!([each(runs, "/passes"), each(runs, "/counters")], [json!([3]), json!([["C0", "C10", "C20"]])]);
        assert_eq!(each(&folder.json("kernels .")["runs"], "/total_ns"), json!([140]));
    }
}

#[test]
fn native_counters_get_their_kernels_from_the_database() {
    let native = "dispatch_id,gpu_id,kernel_id,counter_id,counter_name,counter_value
1,77,1,3,HITS,5\n1,77,1,3,HITS,6\n2,77,2,3,HITS,1\n3,77,1,3,HITS,9\n";
    let script = samples::rocpd_script(9) + "DELETE FROM rocpd_pmc_event_0000_9;";
    for database in ["9_results.db", "host/9_results.db"] {
        let folder = Folder::with("9_native_counter_collection.csv", native);
        assert!(folder.refusal("counters .").contains("these counters name no kernels"));
        folder.write(database, samples::database(&script));
        let kernel = &folder.first_run("counters")["kernels"][0];
        assert_eq!(kernel["name"], samples::ADD);
        let hits = &kernel["values"]["HITS"];
        assert_eq!([&hits["sum"], &hits["mean"], &hits["dispatches"]], [20.0, 10.0, 2.0]);
        assert!(!folder.run("check .").exits(0).out.contains("native"));
    }
}
