//! Occupancy, measured and possible.

use std::sync::Arc;

use wavelens::analysis::{self, Analysis, DispatchInfo, Resources, TraceInfo};
use wavelens::explain::Explainer;

use super::*;

#[test]
fn a_unit_that_starts_late_is_empty_meanwhile() {
    let program = program(Generation::Gfx9, |program| _ = program.push("s_sleep 1").stall(400));
    let run = Run::new(&program, &Launch { other_units: 3, ..workgroup(8) });
    let (mut stays, mut wave_cycles) = (std::collections::BTreeMap::new(), 0);
    for &(time, place, start) in &run.simulated.occupancy {
        let stay = stays.entry(place.cu).or_insert((time, time));
        *stay = (stay.0.min(time), stay.1.max(time));
        wave_cycles += if start { -time } else { time };
    }
    let result = run.explained();
    let (measured, unit_cycles) = (&result["occupancy"]["measured"], 4.0 * sum([&result], "span") as f64);
    let busy: i64 = stays.values().map(|(first, last)| last - first).sum();
    assert_eq!([&measured["units"], &measured["peak_waves_per_simd"]], [4, 2]);
    assert!((measured["empty_share"].as_f64().unwrap() - (1.0 - busy as f64 / unit_cycles)).abs() < 1e-9, "{measured}");
    assert!((measured["mean_waves_per_simd"].as_f64().unwrap() - wave_cycles as f64 / unit_cycles / 4.0).abs() < 1e-9);
}

#[test]
fn the_launch_in_the_trace_gives_what_is_possible() {
    let run = Run::new(&program(Generation::Gfx9, |_| {}), &Launch { vgprs: 168, ..workgroup(4) });
    let possible = &run.explained()["occupancy"]["possible"];
    assert_eq!([&possible["waves_per_simd"], &possible["limited_by"]], [&json!(3.0), &json!(["vector registers"])]);
}

#[test]
fn the_limit_is_named_for_each_processor() {
    use Generation::{Gfx9, Gfx11};
    for (generation, processor, (vgprs, lds_blocks, threads), expected) in [
        (Gfx9, Some("gfx942"), (32, 0, 256), Some((8.0, "wave slots", Some(0)))),
        (Gfx9, Some("gfx942"), (264, 0, 256), Some((1.0, "vector registers", Some(0)))),
        (Gfx9, Some("gfx942"), (168, 0, 512), Some((2.0, "vector registers", Some(0)))),
        (Gfx9, Some("gfx942"), (64, 80, 256), Some((1.0, "LDS", Some(40_960)))),
        (Gfx9, Some("gfx950"), (64, 32, 256), Some((4.0, "LDS", Some(40_960)))),
        (Gfx9, None, (64, 64, 64), Some((0.5, "LDS", None))),
        (Gfx11, Some("gfx1100"), (128, 0, 128), Some((10.0, "vector registers", Some(0)))),
        (Gfx11, Some("gfx1102"), (128, 0, 128), Some((8.0, "vector registers", Some(0)))),
        (Gfx11, None, (128, 0, 128), None),
        (Gfx11, None, (32, 0, 128), Some((16.0, "wave slots", Some(0)))),
    ] {
        let launch = wavelens_sqtt::Dispatch {
            vgprs,
            lds_bytes: 512 * lds_blocks,
            threads: [threads, 1, 1],
            ..Default::default()
        };
        let resources = Resources { launch: Some(&launch), launch_lds_block: Some(512), kernel: None, listed: None };
        let program = &analysis::Program::new(Arc::new(Listing::default()), generation);
        let listing = &Listing::default();
        let processor = processor.and_then(wavelens::code::Processor::from_name);
        let dispatch = DispatchInfo {
            name: "",
            kernel: None,
            program,
            listing,
            processor,
            entry: None,
            resources,
            diagnostics: &[],
        };
        let explainer = Explainer::new(TraceInfo { engine: 0, program, share: 0.0, spare_threads: 0 });
        let possible = explainer.finish(&dispatch).occupancy.possible;
        let possible = possible.map(|possible| (possible.waves_per_simd, possible.limited_by[0], possible.lds_bytes));
        assert_eq!(possible, expected, "{launch:?}");
    }
}

/// What is possible by a viewer folder of the old rules, which has no launch, beside a kernel trace with this row.
fn possible_by_tables(kernel: &str, registers: &str, highest_register: u32) -> Value {
    let body = |program: &mut Program| _ = program.push(&format!("v_mov_b32_e32 v{highest_register}, 0"));
    let run = Run::new(&program(Generation::Gfx9, body), &workgroup(4));
    let folder = Folder::new();
    folder.run(&format!("decode '{}' --rules 0.1 --format viewer -o .", run.path().display())).exits(0);
    let header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp,LDS_Block_Size,\
                  VGPR_Count,Accum_VGPR_Count,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z";
    folder.write(
        "host/7_kernel_trace.csv",
        format!("{header}\nKERNEL_DISPATCH,Agent 2,1,3,{kernel},10,20,0,{registers},256,1,1\n"),
    );
    folder.json("explain .")["occupancy"]["possible"].clone()
}

#[test]
fn a_kernel_trace_beside_a_viewer_folder_gives_what_is_possible() {
    let possible = possible_by_tables("kernel", "8,128", 1);
    assert_eq!([&possible["waves_per_simd"], &possible["limited_by"]], [&json!(3.0), &json!(["vector registers"])]);
    assert_eq!(possible["from"], "tables");
    // The table lists fewer registers than the code names.
    assert_eq!(possible_by_tables("kernel", "100,0", 199)["waves_per_simd"], 2.0);
    assert_eq!(possible_by_tables("another_kernel", "8,128", 1), Value::Null);
}
