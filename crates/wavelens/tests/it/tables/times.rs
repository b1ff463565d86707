//! Times that cannot be true, and ranges whose ends are written apart.

use serde_json::json;

use super::places;
use crate::harness::{Folder, each};
use crate::samples::{self, ORIGIN};

const LONG: u64 = 5_000_000_000;

/// Twelve kernels of 60 ns in a row. The sixth, on line 7, is on this queue and is stretched by so much at each end.
fn trace(queue: u64, early: u64, late: u64) -> String {
    let mut text = "Kind,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n".to_owned();
    for id in 1..=12 {
        let start = ORIGIN + id * 100;
        text += &match id {
            6 => format!("K,{queue},6,scan,{},{}\n", start - early, start + 60 + late),
            _ => format!("K,1,{id},scan,{start},{}\n", start + 60),
        };
    }
    text
}

#[test]
fn a_time_that_spans_other_kernels_of_its_queue_is_left_out() {
    for text in [trace(1, 0, LONG), trace(1, LONG, 0), trace(1, ORIGIN + 600, 0)] {
        let folder = Folder::with("t.csv", text);
        let run = folder.first_run("kernels");
        assert_eq!([&run["dispatches"], &run["total_ns"]], [12, 660]);
        assert_eq!(places(&run["findings"], "warning"), ["impossible-time t.csv:7"]);
        folder.run("check .").says("[impossible-time]");
    }
}

#[test]
fn a_long_kernel_on_another_queue_and_the_jitter_of_the_clock_are_possible() {
    for (queue, late) in [(2, LONG), (1, 500_000)] {
        let run = Folder::with("t.csv", trace(queue, 0, late)).first_run("kernels");
        assert_eq!(json!([run["total_ns"], run["findings"]]), json!([720 + late, []]));
    }
}

#[test]
fn a_start_at_zero_is_left_out_in_every_format() {
    let start = (ORIGIN + 1000).to_string();
    let files = [
        samples::v1_csv().replace(&start, "0").into(),
        samples::results_json(&samples::json_process(9)).replace(&start, "0").into(),
        samples::database(&samples::rocpd_script(9).replace(&start, "0")),
    ];
    for bytes in files {
        let run = Folder::with("file", bytes).first_run("kernels");
        assert_eq!([&run["dispatches"], &run["total_ns"]], [3, 350]);
        assert_eq!(each(&run["findings"], "/code"), json!(["impossible-time"]));
    }
}

#[test]
fn a_start_long_before_the_dispatch_is_left_out() {
    let text = samples::table("Index,KernelName,DispatchNs,BeginNs,EndNs", |id, _, start, end| {
        format!("{id},scan,{},{},{end}", start + 5, if id == 1 { start - LONG } else { start })
    });
    let run = Folder::with("results.csv", text).first_run("kernels");
    assert_eq!(run["total_ns"], 350);
    assert_eq!(places(&run["findings"], "warning"), ["impossible-time results.csv:2"]);
}

/// rocprofv2's text for these messages, 10 ns apart. An empty one is a pop.
fn pushes(messages: &[&str]) -> Folder {
    let mut text = String::new();
    for (time, message) in (1..).zip(messages) {
        let message = if message.is_empty() { String::new() } else { format!(" ROCTX_Message({message})") };
        text += &format!("Domain(ROCTX_DOMAIN), Timestamp({time}0), ROCTX_ID(0),{message}\n");
    }
    Folder::with("log.txt", text)
}

#[test]
fn pushed_ranges_end_at_their_pops() {
    let folder = pushes(&["outer", "a mark", "inner", "", "", "done"]);
    let markers = &folder.json("summary .")["tables"]["runs"][0]["markers"];
    assert_eq!(each(markers, "/name"), json!(["outer", "inner", "a mark", "done"]));
    assert_eq!(each(markers, "/total_ns"), json!([40, 10, 0, 0]));
}

#[test]
fn pops_that_could_end_either_of_two_ranges_are_reported() {
    pushes(&["one", "other", ""]).run("summary .").exits(0).says("log.txt:3: 1 range end could not be paired");
}
