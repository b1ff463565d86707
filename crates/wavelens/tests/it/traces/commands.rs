//! Each command on a healthy run.

use wavelens::trace::Rules;

use super::*;

#[test]
fn the_demo_says_that_it_is_simulated_and_verifies() {
    let folder = Folder::new();
    folder.run("demo").exits(0).says("simulated").says("every instruction matched");
    assert_eq!(folder.run("demo --json").exits(0).json()["simulated"], true);
    folder.run("verify wavelens-demo").exits(0).says("under rules 0.2");
    folder.write("mine/stats_ui_output_agent_1_dispatch_1.csv", "mine");
    folder.run("demo -o mine").exits(2).says("not the demo's");
}

#[test]
fn decode_gives_what_was_simulated_on_every_generation() {
    for generation in [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Gfx1250] {
        let (folder, stats) = (Folder::new(), format!("run/{STATS}"));
        folder.simulate("run", &tiled_matmul(generation, 4), &launch());
        let expected = folder.read(&stats);
        folder.edit_rows(&stats, |rows| rows.iter_mut().for_each(|row| row.counts = Counts::default()));
        folder.run("decode run -o out").exits(0);
        assert!(folder.read(&format!("out/{STATS}")) == expected, "{generation:?}");
        assert_eq!(folder.run("--json run").exits(0).json()["dispatches"][0]["generation"], generation.name());
    }
}

#[test]
fn a_large_trace_gives_the_same_file_on_any_number_of_threads() {
    let folder = Folder::new();
    folder.simulate("run", &tiled_matmul(Generation::Gfx9, 4), &launch());
    // Zeros are tokens that add nothing to the clock.
    let mut trace = folder.read(&format!("run/{TRACE}"));
    trace.splice(8..8, vec![0; 4 << 20]);
    folder.write(&format!("run/{TRACE}"), trace);
    for jobs in 1..=3 {
        folder.run(&format!("decode run -o out --jobs {jobs}")).exits(0);
        assert!(folder.read(&format!("out/{STATS}")) == folder.read(&format!("run/{STATS}")));
    }
}

#[test]
fn verify_finds_the_rules_unless_they_are_named() {
    let folder = Folder::new();
    folder.simulate("run", &tiled_matmul(Generation::Gfx9, 4), &Launch { rules: Rules::V0_1, ..launch() });
    folder.run("verify run").exits(0).says("under rules 0.1");
    folder.run("verify run --rules 0.2").exits(1);
    folder.run_with(&[("WAVELENS_RULES", "0.2")], "verify run").exits(1);
    folder.run_with(&[("WAVELENS_RULES", "0.2")], "verify run --rules 0.1").exits(0);
    folder.run_with(&[("WAVELENS_RULES", "new")], "verify run").exits(2).says("0.1 or 0.2");
}

#[test]
fn verify_reports_every_mismatch_largest_first() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), |rows| {
        rows[1].counts.hits += 1;
        rows[2].counts.idle += 30;
        rows[3].counts.latency += 4;
        rows[0].counts.stall += 2;
    });
    let result = folder.run("verify run --json").exits(1).json();
    let mismatches = result["checks"][0]["mismatches"].as_array().unwrap();
    let excess = |mismatch: &Value| mismatch["expected"].as_i64().unwrap() - mismatch["actual"].as_i64().unwrap();
    let found: Vec<_> =
        mismatches.iter().map(|mismatch| (mismatch["count"].as_str().unwrap(), excess(mismatch))).collect();
    assert_eq!(found, [("idle", 30), ("latency", 4), ("stall", 2), ("hits", 1)]);
}

#[test]
fn verify_sums_the_files_that_it_is_given_and_uses_no_others() {
    let folder = Folder::with_run();
    folder.simulate("other", &tiled_matmul(Generation::Gfx9, 4), &Launch { seed: 9, workgroups: 3, ..launch() });
    folder.run("verify */host/*.att */*.csv").exits(0).says("2 traces and 2 files");
    folder.run("verify */host/*.att run/*.csv").exits(1);
    folder.run("verify run/host/*.att").exits(2).says("no expected counts");
    folder.run("verify run/*.csv").exits(2).says("no thread trace");
    folder.run("verify run/*.att run/*.csv").exits(2).says("no file matches");
}

#[test]
fn a_listing_of_zeros_expects_that_nothing_ran() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), Vec::clear);
    folder.run("verify run").exits(1).says("nothing matched");
    folder.simulate("idle", &tiled_matmul(Generation::Gfx9, 4), &Launch { workgroups: 0, ..launch() });
    assert!(folder.run("verify idle").exits(0).err.contains("no wave ran"));
    assert_eq!(folder.run("verify idle --suppress-warnings").exits(0).err, "");
    assert_eq!(folder.run_with(&[("ATT_SUPPRESS_WARNING", "1")], "verify idle").exits(0).err, "");
}

#[test]
fn summary_ranks_by_latency_plus_idle_from_traces_or_counts_alone() {
    let (folder, mut program) = (Folder::new(), Program::new(Generation::Gfx9, "kernel"));
    program.push("s_mov_b32 s0, 0");
    program.push("v_mov_b32_e32 v0, 0").stall(400);
    program.push("v_mov_b32_e32 v1, 0").idle(800);
    program.push("s_endpgm");
    folder.simulate("run", &program, &launch());
    for path in ["run".to_owned(), format!("run/{STATS}")] {
        let dispatch = &folder.run(&format!("summary {path} --json")).exits(0).json()["dispatches"][0];
        assert_eq!(
            (&dispatch["top"][0]["text"], &dispatch["top"][0]["idle"]),
            (&"v_mov_b32_e32 v1, 0".into(), &6400.into())
        );
        assert_eq!((&dispatch["kernel"], &dispatch["totals"]["hits"]), (&"kernel".into(), &32.into()));
    }
    folder.run("run").says("build the kernel with -g");
    folder.run("run --kernel other").exits(2).says("no dispatch ran a kernel");
    folder.run("run --dispatch 4").exits(2).says("there is no dispatch 4");
}

#[test]
fn summary_names_a_dispatch_by_the_kernel_trace_beside_it() {
    let folder = Folder::with_run();
    folder.edit_rows(&format!("run/{STATS}"), |rows| _ = rows.remove(0));
    let header = "Kind,Agent_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp";
    folder.write(
        "run/host/7_kernel_trace.csv",
        format!("{header}\nKERNEL_DISPATCH,1,2,fill,5,9\nKERNEL_DISPATCH,1,3,gemm,10,90\n"),
    );
    assert_eq!(folder.run("run --json").exits(0).json()["dispatches"][0]["kernel"], "gemm");
}
