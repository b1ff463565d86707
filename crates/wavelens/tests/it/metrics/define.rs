//! The table of metrics, and the user's own.

use super::capture::*;
use super::{assert_metric, assert_unknown};
use crate::harness::Folder;

fn folder() -> Folder {
    capture(MI210, &[call("k", 1000, "SQ_WAVES=8 SQ_INSTS_SALU=96 TCC_HIT_sum=30 TCC_MISS_sum=10")])
}

#[test]
fn a_definition_takes_counters_metrics_constants_and_earlier_definitions() {
    let definitions = "--define 'salu = SQ_INSTS_SALU / waves' --define b=-salu+2*(TCC_HIT-TCC_MISS_sum)/1e1 \
                       --define c=max(compute_units,time_ns)-1-2 --define d=TCC_REQ --define e=1/(salu-12)";
    let kernel = folder().first_kernel(definitions);
    assert_metric(&kernel, "salu", 12.0);
    assert_metric(&kernel, "b", -8.0);
    assert_metric(&kernel, "c", 997.0);
    assert_unknown(&kernel, "d", "not collected: TCC_REQ");
    assert_unknown(&kernel, "e", "divides by 0");
    folder().run(&format!("metrics . {definitions}")).says("  salu: 12\n");
}

#[test]
fn a_bad_expression_gets_its_position_and_the_names_that_exist() {
    let refusal = folder().refusal("metrics . --define x=2*SQ_WAVEZ");
    assert!(refusal.contains("at position 3 of \"2*SQ_WAVEZ\": nothing is called SQ_WAVEZ"), "{refusal}");
    assert!(refusal.contains("The names are the counters SQ_WAVES, ") && refusal.contains("clock_ghz"), "{refusal}");
    let refusal = folder().refusal("metrics . --define x=waves//2");
    assert!(refusal.contains("at position 7") && refusal.contains("counted_cycles"), "{refusal}");
    for (definition, cause) in [
        ("waves", "NAME=EXPRESSION"),
        ("2x=1", "cannot name a metric"),
        ("waves=1", "already names"),
        ("x=x+1", "already names"),
    ] {
        assert!(folder().refusal(&format!("metrics . --define {definition}")).contains(cause), "{definition}");
    }
}

#[test]
fn a_formula_is_shown_with_the_runs_numbers() {
    let text = folder().run("metrics . --describe l2_hit_percent").exits(0);
    text.says("l2_hit_percent = 100 * TCC_HIT / (TCC_HIT + TCC_MISS)\n    = 100 * 30 / (30 + 10)\n    = 75%\n");
    folder().run("metrics . --describe l2_gb_per_s").says("= 128 * ? / 1000").says("= 128 * 32 * 1.7");
    folder().run("metrics --describe l2_hit_percent").says("100 * GL2C_HIT / (GL2C_HIT + GL2C_MISS)");
    assert!(folder().refusal("metrics . --describe l2_hits").contains("there are l2_hit_percent"));
}

#[test]
fn the_manual_lists_every_metric() {
    let manual = include_str!("../../../../../docs/metrics.md");
    for metric in Folder::new().json("metrics --list")["metrics"].as_array().unwrap() {
        assert!(manual.contains(&format!("`{}`", metric["id"].as_str().unwrap())), "{}", metric["id"]);
    }
}
