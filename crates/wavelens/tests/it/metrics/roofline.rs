//! The roofline, as figures and as a picture.

use serde_json::json;

use super::capture::*;
use super::{assert_metric, assert_near};
use crate::harness::each;

const GEMM: Load = Load { matrix: 0.5, vector: 0.0, memory: 0.1, l2: 0.1, lds: 0.25, ..LIGHT };

#[test]
fn the_lowest_ceiling_names_the_bound() {
    let kernel = capture(MI300X, &[GEMM.call("k")]).first_kernel("");
    for (id, bytes_per_ns) in [("memory", 532.48), ("l2", 3440.64), ("l1", 6881.28), ("lds", 20_428.8)] {
        assert_metric(&kernel, &format!("{id}_intensity"), 653_721.6 / bytes_per_ns);
    }
    assert_eq!(kernel["roofline"]["bound"], "matrix_bf16");
    assert_near(&kernel["roofline"]["attainable_gflop_per_s"], 1_307_443.2);

    let streaming = Load { memory: 0.5, l2: 0.1, ..LIGHT }.call("k").with("TCP_TOTAL_CACHE_ACCESSES_sum=1e9");
    let point = &capture(MI300X, &[streaming]).first_kernel("")["roofline"];
    assert_eq!(point["bound"], "memory");
    assert_near(&point["attainable_gflop_per_s"], 2.0 * 8171.52);
}

#[test]
fn measured_ceilings_are_used_unless_they_cannot_be_right() {
    let folder = capture(MI300X, &[GEMM.call("k")]);
    folder.write(
        "roofline.csv",
        "device,HBMBw,L2Bw,FP32Flops,MFMAF16Flops,MFMABF16Flops\n0,4000,0,130000,900000,500000\n",
    );
    let ceilings = &folder.json("metrics .")["runs"][0]["ceilings"];
    assert_eq!(each(&ceilings["bandwidths"], "/measured"), json!([true, false, false, false]));
    assert_eq!(ceilings["bandwidths"][0]["value"], 4000.0);
    for (name, value) in [("vector_f32", 81_715.2), ("matrix_f16", 900_000.0), ("matrix_bf16", 1_307_443.2)] {
        let mut all = ceilings["arithmetic"].as_array().unwrap().iter();
        assert_near(&all.find(|ceiling| ceiling["name"] == name).unwrap()["value"], value);
    }
    folder.run("metrics . --full").says("the measured 500,000 GFLOP/s is too far from the peak to be right");
}

#[test]
fn a_matrix_kernel_has_a_point_without_the_vector_counters() {
    let point = &capture(MI300X, &[GEMM.call("k").without("_FMA_")]).first_kernel("")["roofline"];
    assert_eq!([&point["is_partial"], &point["bound"]], [&json!(true), &json!("matrix_bf16")]);
}

#[test]
fn kernel_names_stay_text_in_the_plot() {
    let folder = capture(MI300X, &[GEMM.call("</text><script>a&b\u{1b}\u{ffff}")]);
    folder.run("metrics . --plot out/r.svg").exits(0).says("Wrote the roofline to out/r.svg");
    let plot = folder.read_text("out/r.svg");
    assert!(plot.contains("&lt;/text&gt;&lt;script&gt;a&amp;b\\u{1b}\u{fffd}"), "{plot}");
    assert!(!plot.contains("<script") && !plot.contains("NaN"));
}

#[test]
fn a_plot_replaces_only_an_earlier_plot() {
    let folder = capture(MI300X, &[GEMM.call("k")]);
    for _ in 0..2 {
        folder.run("metrics . --plot r.svg").exits(0);
    }
    assert!(folder.write("logo.svg", "<svg/>").refusal("metrics . --plot logo.svg").contains("--force"));
    assert!(folder.refusal("metrics . --plot 7_agent_info.csv --force").contains("is an input"));
    folder.write("roofline.csv", "device,HBMBw\n0,4000\n");
    assert!(folder.refusal("metrics . --plot roofline.csv --force").contains("is an input"));
    folder.run("metrics . --plot logo.svg --force").exits(0);
}

#[test]
fn there_is_no_plot_without_ceilings() {
    let folder = capture(GFX1100, &[call("k", 1, "SQ_WAVES=1")]);
    assert!(
        folder.refusal("metrics . --plot r.svg").contains("no counter of RX7900XTX (gfx1100) tells its arithmetic")
    );
    assert!(folder.write("7_agent_info.csv", AGENTS_HEADER).refusal("metrics . --plot r.svg").contains("--gpu"));
    assert!(!folder.path("r.svg").exists());
}

/// `INSTA_UPDATE=always` writes the picture again.
#[test]
fn the_picture_in_the_manual_is_the_plot_of_the_generated_run() {
    let folder = demo();
    folder.run("metrics before --plot r.svg").exits(0);
    let picture = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/roofline.svg");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(picture, folder.read("r.svg")).unwrap();
    }
    assert_eq!(folder.read_text("r.svg"), std::fs::read_to_string(picture).unwrap());
}
