//! What `decode --format viewer` writes.

use wavelens_formats::viewer::{EngineOutput, FolderWriter, Lines, Style};
use wavelens_sqtt::{Batch, Category, CounterSample, OtherSimd, Sink};

use super::*;
use crate::harness::each;

fn small_program() -> Program {
    let mut program = Program::new(Generation::Gfx9, "small");
    program.push("global_load_dword v1, v0, s[0:1]");
    program.push("global_load_dword v2, v0, s[2:3]");
    program.push("s_waitcnt vmcnt(1)");
    program.push("s_waitcnt vmcnt(0)");
    program.marker(0xa000_0006);
    program.push("s_endpgm");
    program
}

#[test]
fn a_wave_file_has_the_simulated_wave() {
    let folder = Folder::new();
    let program = small_program();
    let simulated = folder.put_trace(5, &program);
    folder.put_listing(&program, &[0]);
    folder.json(&format!("{DECODE} --counter-names 'SQ_WAVES SQ_INSTS, SQ_WAVES'"));

    let wave = simulated.waves.iter().filter(|wave| wave.place.simd == 2).nth(1).unwrap();
    let rows = wave.instructions.iter().zip(1..);
    let rows = rows.map(|((run, _), line)| json!([run.time, run.category().0, run.stall(), run.duration, line]));
    let index = folder.value("filenames.json");
    assert_eq!(index["wave_filenames"]["5"]["2"]["0"]["1"], json!(["se5_sm2_sl0_wv1.json", wave.begin, wave.end]));
    assert_eq!(index["counter_names"], json!(["SQ_WAVES", "SQ_INSTS"]));
    let file = folder.value("se5_sm2_sl0_wv1.json");
    assert_eq!(file["wave"]["instructions"], rows.collect::<Value>());
    assert_eq!(file["wave"]["waitcnt"], json!([[3, [[1, 0]]], [4, [[2, 0]]]]));

    let mut occupancy = folder.value("occupancy.json");
    assert_eq!(list(&mut occupancy["5"]).len(), simulated.occupancy.len());
    assert_eq!(occupancy["dispatches"], json!({"0": "0 / 0x0", "1": "f0"}));
    assert!(
        list(&mut occupancy["events"]["5"]).iter().any(|event| event["kernel_name"] == "f0" && event["vgprs"] == 64)
    );
    assert_eq!(folder.value("shaderdata_5_0.json")["records_count"], simulated.shader_data.len());
    let clocks = simulated.realtime.iter().map(|clocks| json!([clocks.shader_clock, clocks.realtime_clock]));
    assert_eq!(folder.value("realtime.json")["SE5"], clocks.collect::<Value>());
}

fn caller(calls_first: u32) -> Program {
    let mut program = Program::new(Generation::Gfx9, "caller");
    program.when(calls_first, |body| _ = body.push("s_nop 1"));
    program.push("s_nop 2");
    program.push("s_endpgm");
    program
}

#[test]
fn functions_are_numbered_in_the_order_that_they_first_ran() {
    // Engine 2 jumps over the second function, which only engine 10 runs.
    let folder = Folder::new();
    folder.put_trace(2, &caller(0));
    folder.put_trace(10, &caller(1));
    folder.put_listing(&caller(0), &[0, 1, 2]);
    folder.json(DECODE);
    let code = &folder.value("code.json")["code"];
    let texts = json!(["; f0", "s_cbranch_execz 1", "; f2", "s_nop 2", "s_endpgm", "; f1", "s_nop 1"]);
    assert_eq!([each(code, "/0"), each(code, "/2")], [texts, json!([0, 1, 2, 3, 4, 5, 6])]);
    let wave = folder.value("se10_sm0_sl0_wv0.json");
    assert_eq!(each(&wave["wave"]["instructions"], "/4"), json!([1, 6, 3, 4]));
}

#[test]
fn the_number_of_jobs_changes_no_byte() {
    let folder = Folder::decoded(Generation::Gfx11);
    for jobs in [1, 5] {
        folder.json(&format!("decode run -o {jobs} --format viewer --jobs {jobs}"));
        assert!(files(&folder.path(format!("{jobs}/{NAME}"))) == files(&folder.path(OUT)));
    }
}

#[test]
fn the_options_of_att_tool_are_understood() {
    let folder = Folder::decoded(Generation::Gfx9);
    let written = folder.json("decode run -d py --formats JSON,csv --base-name att --no-decode-markers");
    let written = &written["dispatches"][0];
    assert_eq!([&written["stats"], &written["viewer"]], ["py/stats_ui_output_att3.csv", "py/ui_output_att3"]);
    assert!(files(&folder.path("py/ui_output_att3")) == files(&folder.path(OUT)));
    assert!(folder.refusal("decode run -o py --base-name x/../../y").contains("slash"));
    assert!(folder.refusal("decode run -o py --lib absent.so").contains("absent.so"));
}

#[test]
fn clocks_are_taken_out_of_markers_unless_declined() {
    let folder = Folder::new();
    let program = small_program();
    folder.put_trace(0, &program);
    folder.put_listing(&program, &[0]);
    folder.json(DECODE);
    folder.edit("code.json", |code| {
        code["sqtt_funcmap"] = json!([[1, 1, "U", "loop", "", 0]]);
        code["sqtt_funcmap_layout"] = json!([[1, 4, 2]]);
    });
    for (option, value) in [("", 6u32), (" --no-decode-markers", 0xa000_0006)] {
        folder.json(&format!("decode {OUT} -o again --format viewer{option}"));
        let data: Value =
            serde_json::from_str(&folder.read_text(&format!("again/{NAME}/shaderdata_0_0.json"))).unwrap();
        assert_eq!(data["records"][0][1], value);
    }
}

#[test]
fn code_objects_alone_give_their_code_sources_and_markers() {
    let folder = Folder::with("objects/kernels_4.co", OBJECT);
    folder.write("helpers.h", "// halve\n");
    folder.write("taken/ui_output_code", "mine");
    assert!(!folder.refusal("decode objects -o taken --format viewer").contains("viewer folder"));
    folder.json("decode objects -o out --format viewer --source-dir .");
    let written = files(&folder.path("out/ui_output_code"));
    assert_eq!(written.keys().collect::<Vec<_>>(), ["code.json", "snapshots.json", "source_0_helpers.h"]);
    assert_eq!(written["snapshots.json"], br#"{".":{"helpers.h":"source_0_helpers.h"}}"#);
    assert_eq!(written["source_0_helpers.h"], b"// halve\n");

    // A section with a name of the same length becomes the marker table.
    let section = wavelens_isa::CodeObject::parse(OBJECT.to_vec()).unwrap().section(".debug_abbrev").unwrap().to_vec();
    let mut object = OBJECT.to_vec();
    for (old, new) in [(&b".debug_abbrev"[..], &b".sqtt_funcmap"[..]), (&section, b"F:7:halve@h:1\nK:mixed\n")] {
        let start = object.windows(old.len()).position(|bytes| bytes == old).unwrap();
        object[start..start + new.len()].copy_from_slice(new);
    }
    folder.write("objects/kernels_4.co", object);
    folder.run("decode objects -o out --format viewer");
    let code: Value = serde_json::from_str(&folder.read_text("out/ui_output_code/code.json")).unwrap();
    assert_eq!(code["code"][0], json!(["; halve", 0, 0, "", 4, 0x1a00, 0, 0, 0, 0]));
    assert_eq!(code["sqtt_funcmap"], json!([[4, 7, "F", "halve", "h:1", 0x1a00], [4, 0, "K", "mixed", "", 0x2200]]));
}

#[test]
fn the_python_style_has_one_file_of_records_for_a_trace() {
    for (style, expected) in [(Style::Rocprofv3, json!([[8, 11], [20, 23]])), (Style::Python, json!([[8, 23]]))] {
        let folder = Folder::new();
        let lines = Lines::default();
        let writer = FolderWriter::new(folder.root(), style);
        let mut trace = writer.trace(EngineOutput::new(1), &lines);
        for time in [8, 20] {
            let record = OtherSimd { time, cycles: 3, wgp: 2, category: Category::LDS };
            assert!(trace.accept(Batch::OtherSimd(&[record])).is_continue());
        }
        writer.finish(vec![trace.finish().unwrap()], |_| None, &[]).unwrap();
        let mut index: Value = serde_json::from_str(&folder.read_text("filenames.json")).unwrap();
        let listed = list(&mut index["other_simd_filenames"]["1"]).iter().map(|file| json!([file[1], file[2]]));
        assert_eq!(listed.collect::<Value>(), expected);
        assert!(folder.read_text("other_simd_se1_0.json").contains(r#""instructions":[[8,3,5]"#));
    }
}

#[test]
fn counter_samples_without_names_get_placeholders() {
    let folder = Folder::new();
    let lines = Lines::default();
    let writer = FolderWriter::new(folder.root(), Style::Rocprofv3);
    let mut trace = writer.trace(EngineOutput::new(0), &lines);
    let samples = [0, 1].map(|bank| CounterSample { time: 8, counts: [1, 2, 3, 4], cu: 5, bank });
    assert!(trace.accept(Batch::Counters(&samples)).is_continue());
    writer.finish(vec![trace.finish().unwrap()], |_| None, &[]).unwrap();
    let index: Value = serde_json::from_str(&folder.read_text("filenames.json")).unwrap();
    assert_eq!(index["counter_names"], (0..8).map(|number| format!("COUNTER_{number}")).collect::<Value>());
    assert_eq!(folder.read_text("se0_perfcounter.json"), r#"{"data":[[8,1,2,3,4,5,0],[8,1,2,3,4,5,1]]}"#);
}
