//! Which evidence gives the verdict, and what the gate makes of it.

use serde_json::{Value, json};

use super::support::{Calls, kernel_trace, launch, waiting};
use crate::harness::{Folder, each, trace_path};

fn verdict(folder: &Folder) -> Value {
    folder.diff_json("a b")["pairs"][0]["verdict"].take()
}

fn with_tables(before: &[Calls], after: &[Calls]) -> Folder {
    let folder = Folder::new();
    folder.write_calls("a", before).write_calls("b", after);
    folder
}

#[test]
fn timed_calls_prevail_over_a_trace_that_disagrees() {
    let folder = Folder::with_runs([&[("k", 800)], &[("k", 400)]]);
    folder.write_calls("a", &[Calls::new("k", 30, 10_000)]).write_calls("b", &[Calls::new("k", 30, 11_000)]);
    let pair = &folder.diff_json("a b")["pairs"][0];
    assert_eq!([&pair["verdict"]["figure"], &pair["verdict"]["outcome"]], ["time_per_call", "slower"]);
    assert_eq!([&pair["verdict"]["percent"], &pair["trace_verdict"]["change"]], [10.0, -8000.0]);
    folder.diff("a b", 0).says("Slower: time per call +10.0%").says("the trace disagrees");
    folder.diff("a b --fail-above 3", 1);

    folder.cut(&trace_path("a", 1)).diff("b a --fail-above 3", 0).says("is incomplete");
    folder.write_calls("a", &[Calls::new("k", 9, 10_000)]).diff("b a --fail-above 3", 2).says("cut, lossy");
}

#[test]
fn a_kernel_that_was_timed_and_has_no_traced_wave_gets_its_verdict() {
    let folder = Folder::with_runs([&[("k", 400)], &[("k", 400)]]);
    folder.write_calls("a", &[Calls::new("k", 20, 9000), Calls::new("other", 20, 5000)]);
    folder.write_calls("b", &[Calls::new("k", 20, 9000), Calls::new("other", 20, 7000)]);
    let pairs = &folder.diff_json("a b")["pairs"];
    assert_eq!(each(pairs, "/verdict/outcome"), json!(["same", "slower"]));
    assert_eq!([&pairs[1]["after"]["kernel"], &pairs[1]["cost_per_wave"]], [&json!("other"), &Value::Null]);
    folder.diff("a b --fail-above 3", 1).says("other +40.0%");

    let trace = folder.read(&trace_path("b", 1));
    folder.write(&trace_path("b", 1), &trace[..8]);
    folder.diff("a b --kernel other", 0).says("Slower: time per call +40.0%");
    folder.write_calls("b", &[Calls::new("k", 20, 9000), Calls::new("other", 20, 5000)]);
    folder.diff("a b --fail-above 3", 0);
    folder.write_calls("b", &[Calls::new("k", 1, 9000), Calls::new("other", 20, 5000)]);
    folder.diff("a b --fail-above 3", 2).says("under ten timed calls");
}

#[test]
fn the_same_code_and_launch_is_never_faster_or_slower_by_its_trace() {
    let folder = Folder::new();
    for (run, latency) in [("a", 400), ("b", 800)] {
        folder.write_dispatch(run, 1, &waiting("k", latency, 0), &launch());
    }
    assert_eq!(verdict(&folder)["outcome"], "same");
    folder.diff("a b --fail-above 3", 0).says("Same code: span +");
    folder.write_calls("a", &[Calls::new("k", 20, 5000)]).write_calls("b", &[Calls::new("k", 20, 7000)]);
    folder.diff("a b --fail-above 3", 1).says("the same code ran on both sides");
    folder.write_calls("a", &[]).write_calls("b", &[]);

    let mut larger = launch();
    larger.workgroups = 4;
    folder.write_dispatch("b", 1, &waiting("k", 400, 0), &larger);
    folder.diff("a b --fail-above 3", 1).says("the grid differs");
}

#[test]
fn one_short_span_settles_only_a_large_change() {
    let folder = Folder::with_runs([&[("k", 400)], &[("k", 440)]]);
    assert_eq!(
        [&verdict(&folder)["outcome"], &verdict(&folder)["interval_percent"]],
        [&json!("unknown"), &Value::Null]
    );
    folder.diff("a b", 0).says("Unknown: span +").says("--kernel-trace");
    folder.diff("a b --fail-above 50", 2).says("a single span under 100,000 cycles");
    Folder::with_runs([&[("k", 400)], &[("k", 600)]]).diff("a b --fail-above 3", 1).says("Slower: span");
}

#[test]
fn an_interval_decides_the_outcome_and_the_gate() {
    let jittery = Calls { jitter_ns: 3000, ..Calls::new("k", 12, 10_000) };
    let folder = with_tables(&[jittery], &[Calls { ns: 10_400, ..jittery }]);
    assert_eq!(verdict(&folder)["outcome"], "unknown");
    folder.diff("a b --fail-above 3", 2).says("holds both 0 and the limit").says("more calls or runs");
    folder.diff("a b --fail-above 60", 0);

    let folder = with_tables(&[Calls::new("k", 30, 10_000)], &[Calls::new("k", 30, 10_005)]);
    assert_eq!(verdict(&folder)["outcome"], "same");
    folder.diff("a b --fail-above 3", 0).says("No change");
}

#[test]
fn an_outlier_does_not_move_the_verdict() {
    let steady = Calls::new("k", 11, 7000);
    let folder = with_tables(&[steady], &[Calls::new("k", 1, 900_000), steady]);
    assert_eq!(verdict(&folder)["outcome"], "same");
    folder.diff("a b --fail-above 3", 0);
}

#[test]
fn renamed_kernels_are_paired_and_fail_the_gate() {
    let before = [("scan<f16, 64>", 40_000), ("scan<f32, 64>", 70_000), ("pack_BLOCK_32", 3000), ("zero", 900)];
    let after = [("zero", 900), ("pack_BLOCK_64", 3000), ("scan<f32, 32>", 70_000), ("scan<f16, 32>", 200_000)];
    let [before, after] = [before, after].map(|side| side.map(|(name, ns)| Calls::new(name, 4, ns)));
    let folder = with_tables(&before, &after);
    let result = folder.diff_json("a b");
    assert_eq!(each(&result["pairs"], "/before"), json!(["scan<f16, 64>", "scan<f32, 64>", "pack_BLOCK_32", "zero"]));
    assert_eq!(each(&result["pairs"], "/after"), json!(["scan<f16, 32>", "scan<f32, 32>", "pack_BLOCK_64", "zero"]));
    folder.diff("a b --fail-above 3", 1).says("paired as renamed").says("scan<f16, 32> +400.0%");
    folder.diff("a b --fail-above 3 --pair pack=pack", 0);
}

#[test]
fn a_kernel_with_no_partner_keeps_the_gate_from_passing_unless_it_is_small() {
    let main = Calls::new("k", 10, 50_000);
    with_tables(&[main], &[main, Calls::new("extra", 1, 4000)]).diff("a b --fail-above 3", 0).says("Only after: extra");
    let folder = with_tables(&[main], &[main, Calls::new("extra", 1, 6000)]);
    folder.diff("a b --fail-above 3", 2).says("extra: it has no partner and takes 1.2% of the time after");
    folder.write_calls("b", &[Calls { ns: 60_000, ..main }, Calls::new("extra", 1, 90_000)]);
    folder.diff("a b --fail-above 3", 1).says("Not judged: extra");
}

#[test]
fn the_runtimes_kernels_neither_lead_nor_fail() {
    let fill = Calls::new("__amd_rocclr_fillBufferAligned", 10, 90_000);
    let own = Calls::new("k", 10, 1000);
    let folder = with_tables(&[fill, own], &[Calls { ns: 300_000, ..fill }, own]);
    folder.diff("a b --fail-above 3", 0).begins("No change");
    folder.diff("a b --fail-above 3 --kernel fillBuffer", 1);
    folder.write_calls("b", &[fill]).diff("a b", 2).says("no kernel of the program");
}

#[test]
fn calls_with_different_grids_are_different_work() {
    let small = Calls::new("k", 10, 1000);
    let large = Calls { grid: 8192, ns: 8000, ..small };
    let folder = with_tables(&[Calls { count: 30, ..small }, large], &[small, Calls { count: 30, ..large }]);
    assert_eq!(each(&folder.diff_json("a b")["pairs"], "/verdict/outcome"), json!(["same", "same"]));
    with_tables(&[large], &[small]).diff("a b", 0).says("the grid differs").says("8,192/64 -> 1,024/64");
}

#[test]
fn different_gpus_cannot_pass_or_fail_a_gate() {
    let folder = with_tables(&[Calls::new("k", 10, 1000)], &[Calls::new("k", 10, 2000)]);
    folder.write_gpu("a", "gfx942").write_gpu("b", "gfx90a");
    folder.diff("a b", 0).begins("Warning: the sides ran on different GPUs");
    for arguments in ["a b --fail-above 3", "b a --fail-above 3"] {
        folder.diff(arguments, 2).says("same GPU");
    }
}

#[test]
fn a_short_run_is_taken_from_a_long_one() {
    let header = "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev\n";
    let folder = Folder::new();
    // The first call of `step` takes 60 us and the others 4. The files state no deviation.
    folder.write(
        "a/1_kernel_stats.csv",
        format!("{header}step,3,68000,22666.67,90,4000,60000,0\npick,2,6000,3000,10,3000,3000,0\n"),
    );
    folder.write(
        "b/1_kernel_stats.csv",
        format!("{header}step,23,148000,6434.78,70,4000,60000,0\npick,22,66000,3000,30,3000,3000,0\n"),
    );
    let result = folder.diff_json("a b");
    assert_eq!(
        result["added"],
        json!([{"kernel": "step", "calls": 20.0, "time_ns": 80_000.0}, {"kernel": "pick", "calls": 20.0, "time_ns": 60_000.0}])
    );
    assert_eq!(each(&result["pairs"], "/verdict/outcome"), json!(["unknown", "same"]));
    folder.diff("a b", 0).says("+20   +80.00 us");
}

#[test]
fn one_run_is_taken_to_vary_as_the_other_sides_runs_do() {
    let folder = with_tables(&[Calls::new("k", 20, 10_000)], &[Calls::new("k", 20, 10_500)]);
    assert_eq!(verdict(&folder)["outcome"], "slower");
    for (run, ns) in [(2, 9400), (3, 10_600)] {
        folder.write(&format!("a/{run}_kernel_trace.csv"), kernel_trace(&[Calls::new("k", 20, ns)]));
    }
    assert_eq!([&verdict(&folder)["outcome"], &verdict(&folder)["across"]], ["unknown", "runs"]);
}

#[test]
fn the_reports_diff_has_the_commands_verdict() {
    let folder = Folder::with_runs([&[("k", 800)], &[("k", 400)]]);
    folder.write_calls("a", &[Calls::new("k", 30, 10_000)]).write_calls("b", &[Calls::new("k", 30, 11_000)]);
    folder.run("report b --baseline a -o page.html").exits(0);
    let html = folder.read_text("page.html");
    let data = html.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    let data: Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["diff"]["result"]["pairs"][0]["verdict"], verdict(&folder));
}

#[test]
fn the_cold_call_of_the_run_that_took_the_trace_is_no_sample() {
    let folder = Folder::with_runs([&[("k", 400)], &[("k", 400)]]);
    folder.write_calls("a", &[Calls::new("k", 1, 90_000)]).write_calls("b", &[Calls::new("k", 1, 40_000)]);
    for (side, ns) in [("a", 10_000), ("b", 11_000)] {
        folder.write(&format!("{side}/timed/8_kernel_trace.csv"), kernel_trace(&[Calls::new("k", 30, ns)]));
    }
    assert_eq!([&verdict(&folder)["percent"], &verdict(&folder)["samples"]], [&json!(10.0), &json!([30, 30])]);
    folder.diff("a b --fail-above 3", 1);
}
