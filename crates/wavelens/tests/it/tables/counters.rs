//! `wavelens counters`.

use serde_json::json;

use super::places;
use crate::harness::{Folder, each};
use crate::samples::{self, counter_collection};

fn two_counters() -> String {
    counter_collection(9, "Agent 2", &[("SQ_WAVES", 1024.0), ("Busy", 12.25)])
}

#[test]
fn the_text_has_a_row_for_each_kernel_with_its_three_figures() {
    let expected = "\
9: 2 counters of 2 kernels
  #  Kernel         Calls           Busy  SQ_WAVES
  1  add<float, 4>      2  sum        49     4,096
                           mean    24.50     2,048
                           median  24.50     2,048
  2  copy_kernel        1          24.50     2,048
";
    assert_eq!(Folder::with("9_counter_collection.csv", two_counters()).run("counters .").out, expected);
}

#[test]
fn units_are_shown_and_a_percentage_has_no_sum() {
    let counters = [("FETCH_SIZE", 1024.0), ("LDSBankConflict", 12.25), ("LdsBankConflict", 0.5)];
    let folder = Folder::with("9_counter_collection.csv", counter_collection(9, "Agent 2", &counters));
    let expected = "\
9: 3 counters of 2 kernels
  #  Kernel         Calls          FETCH_SIZE (KiB)  LDSBankConflict (%)  LdsBankConflict (ratio)
  1  add<float, 4>      2  sum                4,096
                           mean               2,048                24.50                        1
                           median             2,048                24.50                        1
  2  copy_kernel        1                     2,048                24.50                        1
";
    assert_eq!(folder.run("counters .").out, expected);
    let values = &folder.first_run("counters")["kernels"][0]["values"];
    assert_eq!([&values["FETCH_SIZE"]["sum"], &values["FETCH_SIZE"]["unit"]], [&json!(4096.0), &json!("KiB")]);
    assert_eq!([&values["LDSBankConflict"]["sum"], &values["LDSBankConflict"]["unit"]], [&json!(null), &json!("%")]);
    assert_eq!(folder.run("counters . --cell 1,2").out, "24.5\n");
    assert_eq!(folder.run("counters . --cell 1,LdsBankConflict").out, "1\n");
    assert_eq!(folder.json("counters . --per-dispatch")["units"]["FETCH_SIZE"], "KiB");
    folder.run("counters . --counter lds*").says("2  mean");
}

#[test]
fn a_star_stands_for_any_text() {
    let counters = [("TCC_HIT[0]", 1.0), ("TCC_MISS_sum", 1.0), ("SQ_WAVES", 1.0)];
    let folder = Folder::with("c.csv", counter_collection(9, "Agent 2", &counters));
    for (pattern, names) in [
        ("tcc_*", json!(["TCC_HIT", "TCC_MISS_sum"])),
        ("*_SUM,S**S", json!(["SQ_WAVES", "TCC_MISS_sum"])),
        ("TCC_HIT[*]", json!(["TCC_HIT[0]"])),
        ("*", json!(["SQ_WAVES", "TCC_HIT", "TCC_MISS_sum"])),
    ] {
        assert_eq!(folder.first_run(&format!("counters --counter {pattern}"))["counters"], names);
    }
    assert!(folder.refusal("counters . --counter GL2C*").contains("no counter GL2C*"));
}

#[test]
fn accumulators_that_do_not_say_what_they_count_are_left_out() {
    let table = "Dispatch_ID,Kernel_Name,SQ_WAVES,SQ_ACCUM_PREV_HIRES,SQ_ACCUM_PREV_HIRES_7\n1,scan,4,5,6\n";
    for name in ["pmc_perf.csv", "renamed.csv"] {
        assert_eq!(Folder::with(name, table).first_run("counters")["counters"], json!(["SQ_WAVES"]));
    }
}

#[test]
fn counters_that_are_all_zero_get_a_warning_with_the_known_cause() {
    for (processor, counter, cause) in [
        ("gfx1100", "MemUnitBusy", "; on RDNA, counters can read 0 unless the GPU is in the power state stable_std"),
        ("gfx1201", "FETCH_SIZE", "; on gfx12 the counters of requests by size"),
        ("gfx950", "TCC_BUBBLE_sum", "; TCC_BUBBLE does not work on gfx950"),
    ] {
        let counters = counter_collection(9, "Agent 1", &[(counter, 0.0), ("SQ_WAVES", 1.0)]);
        let folder = Folder::with("9_counter_collection.csv", counters);
        let agents = format!("Node_Id,Logical_Node_Id,Agent_Type,Name\n0,0,CPU,host\n1,1,GPU,{processor}\n");
        folder.write("9_agent_info.csv", agents);
        for command in ["counters .", "counters 9_counter_collection.csv --per-dispatch", "check ."] {
            folder.run(command).exits(0).says(&format!("1 of 2 counters are zero throughout: {counter}{cause}"));
        }
    }
    let folder = Folder::with("c.csv", counter_collection(9, "Agent 1", &[("TCC_BUBBLE_sum", 0.0)]));
    assert_eq!(folder.run("counters .").err, "warning: c: 1 of 1 counters are zero throughout: TCC_BUBBLE_sum\n");
}

#[test]
fn a_cell_is_found_by_number_or_name() {
    let folder = Folder::with("c.csv", two_counters());
    let cells = ["1,2", "1,sq_waves", "1,1 --mean", "2,1 --counter SQ_WAVES", "3,Busy --per-dispatch"]
        .map(|arguments| folder.run(&format!("counters . --cell {arguments}")).out);
    assert_eq!(cells, ["4096\n", "4096\n", "24.5\n", "2048\n", "36.75\n"]);
    assert!(folder.refusal("counters . --cell 3,1").contains("no row 3: the table has 2 rows"));
    assert!(folder.refusal("counters . --cell 1,0").contains("no column 0"));
    assert!(folder.refusal("counters . --counter Busy,TCC_HIT").contains("no counter TCC_HIT"));
}

#[test]
fn instances_add_up_or_are_picked_but_are_never_added_to_their_total() {
    let folder = Folder::with("w.csv", samples::compute_wide());
    assert_eq!(folder.json("counters .")["runs"][0]["counters"], json!(["SQ_WAVES"]));
    assert_eq!(folder.run("counters . --counter SQ_WAVES[1] --cell 1,1").out, "192\n");
    folder.write("w.csv", samples::compute_wide().replace("Wave_Size_1", "SQ_WAVES"));
    assert_eq!(folder.run("counters . --cell 1,SQ_WAVES").out, "128\n");
}

#[test]
fn rows_sorted_by_counter_give_the_same_results() {
    let clean = two_counters();
    let mut lines: Vec<&str> = clean.lines().collect();
    lines[1..].sort_by_key(|line| line.contains("SQ_WAVES"));
    for command in ["kernels .", "counters .", "counters . --per-dispatch"] {
        assert_eq!(Folder::with("c.csv", lines.join("\n")).json(command), Folder::with("c.csv", &clean).json(command));
    }
}

#[test]
fn separate_runs_are_joined_on_request() {
    let folder = Folder::with("fetch/r_counter_collection.csv", counter_collection(1, "Agent 2", &[("A", 1.0)]));
    folder.write("stall/r_counter_collection.csv", counter_collection(2, "Agent 2", &[("B", 1.0)]));
    assert_eq!(each(&folder.json("counters .")["runs"], "/counters"), json!([["A"], ["B"]]));
    assert_eq!(each(&folder.json("counters . --join")["runs"], "/counters"), json!([["A", "B"]]));
}

#[test]
fn an_undefined_value_is_reported_and_left_out_of_the_mean() {
    let run = &Folder::with("c.csv", two_counters().replace("36.750000", "-nan")).json("counters .")["runs"][0];
    let busy = &run["kernels"][0]["values"]["Busy"];
    assert_eq!([&busy["sum"], &busy["mean"], &busy["median"], &busy["dispatches"]], [12.25, 12.25, 12.25, 1.0]);
    assert_eq!(places(&run["findings"], "warning"), ["no-counter-value c.csv:7"]);
}

#[test]
fn a_file_of_many_blocks_gives_one_result_on_any_number_of_threads() {
    const DISPATCHES: u64 = 12_000;
    let mut text =
        String::from("Dispatch_Id,Agent_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n");
    for (id, counter) in (1..=DISPATCHES).flat_map(|id| ["A", "B", "C"].map(|counter| (id, counter))) {
        let value = if (id, counter) == (11_000, "B") { "1,2".into() } else { format!("{id}.1") };
        text += &format!("{id},\"Agent 2\",\"{}\",\"{counter}\",{value},{id},{}\n", samples::ADD, id + 7);
    }
    let folder = Folder::with("c.csv", text);
    let result = folder.json("counters . --jobs 1");
    assert_eq!(result, folder.json("counters . --jobs 5"));
    assert_eq!(result["runs"][0]["kernels"][0]["values"]["A"]["sum"], 72_007_200.0);
    assert_eq!(places(&result["runs"][0]["findings"], "error"), ["damaged-row c.csv:33000"]);
    assert_eq!(folder.json("kernels .")["runs"][0]["total_ns"], 7 * DISPATCHES);
}
