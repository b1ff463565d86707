//! Medians, and the note of the calls that pull a mean.

use serde_json::json;

use crate::harness::Folder;

/// Ten launches of 100 us and 200,000 cycles, of which the fourth takes `factor` times as much.
fn launches(factor: u64) -> Folder {
    let mut table = "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n".to_owned();
    for id in 1..=10u64 {
        let (scale, start) = (if id == 4 { factor } else { 1 }, id * 1_000_000_000);
        table += &format!("{id},scan,GRBM_GUI_ACTIVE,{},{start},{}\n", 200_000 * scale, start + 100_000 * scale);
    }
    Folder::with("9_counter_collection.csv", table)
}

#[test]
fn one_wild_launch_moves_no_median_and_is_noted() {
    let folder = launches(450);
    let kernel = &folder.json("kernels .")["runs"][0]["kernels"][0];
    assert_eq!((&kernel["median_ns"], &kernel["mean_ns"]), (&json!(100_000.0), &json!(4_590_000.0)));
    assert_eq!(kernel["outliers"], json!({"count": 1, "worst": 45e6, "times_median": 450.0}));

    let counter = &folder.json("counters .")["runs"][0]["kernels"][0]["values"]["GRBM_GUI_ACTIVE"];
    assert_eq!([&counter["min"], &counter["median"], &counter["max"]], [200e3, 200e3, 90e6]);

    let note = "scan: 1 of 10 calls, the farthest at 450 times the median";
    folder.run("kernels .").exits(0).says("Median").says(note);
    folder.run("counters .").exits(0).says("200,000").says(&format!("GRBM_GUI_ACTIVE of {note}"));
}

#[test]
fn steady_launches_get_no_note() {
    let folder = launches(1);
    for command in ["kernels .", "counters ."] {
        assert!(!folder.run(command).exits(0).out.contains("Outliers"), "{command}");
    }
}

#[test]
fn the_profilers_statistics_have_no_median() {
    let folder = Folder::with("9_kernel_stats.csv", "Name,Calls,TotalDurationNs\nadd,4,100\n");
    assert!(folder.json("kernels .")["runs"][0]["kernels"][0]["median_ns"].is_null());
    assert!(!folder.run("kernels .").exits(0).out.contains("Median"));
}
