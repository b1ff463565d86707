//! Kernel times and counters.

use serde_json::json;

use super::support::column;
use crate::harness::Folder;

fn trace(calls: &[(&str, u64)]) -> String {
    let row = |(at, (name, ns)): (u64, &(&str, u64))| {
        format!("KERNEL_DISPATCH,{at},\"{name}\",{at}0000,{}\n", at * 10_000 + ns)
    };
    "Kind,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n".to_owned()
        + &(1..).zip(calls).map(row).collect::<String>()
}

fn counters(name: &str, waves: u32, other: &str) -> String {
    format!("Index,KernelName,gpu-id,SQ_WAVES,{other}\n0,\"{name}\",0,{waves},1\n1,\"{name}\",0,{waves},1\n")
}

#[test]
fn names_meet_across_spellings_and_the_parts_add_up() {
    let folder = Folder::new();
    let before = [("add(float*, int) [clone .kd]", 100), ("add(float*, int) [clone .kd]", 300), ("copy.kd", 1000)];
    folder.write("a/1_kernel_trace.csv", trace(&before));
    folder.write("b/1_kernel_trace.csv", trace(&[("_Z3addPfi", 250), ("copy", 700), ("new", 5)]));
    let result = folder.diff_json("a b");
    assert_eq!(column(&result["pairs"], "effect_ns"), [-300.0, 100.0]);
    assert_eq!((&result["paired_time_ns"]["change"], &result["only_after"]), (&json!(-200.0), &json!(["new"])));
    folder
        .diff("a b --fail-above 25", 0)
        .begins("Faster: time per call -30.0%")
        .says("All outcomes: 1 slower, 1 faster");
    folder.diff("a b --fail-above 24", 1).says("add +25.0%");
    folder.diff("a b --kernel add", 0).begins("Slower: time per call +25.0%").says("the noise is unknown");
}

#[test]
fn noise_is_across_runs_where_there_are_several_and_else_across_calls() {
    let folder = Folder::new();
    for (file, ns) in [("a/1", 100), ("a/2", 200), ("b/1", 130), ("b/2", 230)] {
        folder.write(&format!("{file}_kernel_trace.csv"), trace(&[("k", ns), ("k", ns + 2)]));
    }
    let noise = |arguments| folder.diff_json(arguments)["pairs"][0]["noise"].take();
    let [runs, calls] = ["a b", "a/1_kernel_trace.csv b/1_kernel_trace.csv"].map(noise);
    assert_eq!((&runs["across"], &runs["exceeded"]), (&json!("runs"), &json!(false)));
    assert_eq!((&calls["across"], &calls["exceeded"]), (&json!("dispatches"), &json!(true)));
}

#[test]
fn counters_compare_without_times_but_cannot_pass_a_gate() {
    let folder = Folder::new();
    folder.write("a.csv", counters("old.kd", 64, "FETCH_SIZE")).write("b.csv", counters("new.kd", 96, "WRITE_SIZE"));
    let pair = &folder.diff_json("a.csv b.csv")["pairs"][0];
    assert_eq!(
        pair["counters"],
        json!([{"name": "SQ_WAVES", "before": 64.0, "after": 96.0, "change": 32.0, "percent": 50.0}])
    );
    assert_eq!(pair["unpaired_counters"], json!(["FETCH_SIZE", "WRITE_SIZE"]));
    folder.diff("a.csv b.csv", 0).says("+50.0%").says("the names differ");
    folder.diff("a.csv b.csv --fail-above 5", 2).says("no figure");
}

#[test]
fn an_empty_or_unlike_side_cannot_be_compared() {
    let folder = Folder::new();
    folder.write("a/1_kernel_trace.csv", trace(&[("k", 5)])).write("b/1_kernel_trace.csv", trace(&[]));
    folder.diff("a b", 2).says("the after side has no kernel dispatch");
    folder.write("b/1_kernel_trace.csv", trace(&[("k", 5)]));
    folder.write("b/stats_k.csv", "CodeObj,Vaddr,Instruction,Hitcount,Latency\n1,0,s_endpgm,1,4\n");
    folder.diff("a b", 0).says("the before side has no thread trace");
    folder.diff("a b --fail-above 3", 2).says("under ten timed calls");
    folder.diff("a b --tables", 0).begins("No change");
}
