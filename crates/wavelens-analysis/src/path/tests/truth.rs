//! Predictions against truth: predict a change, make it, and simulate again.

use std::collections::BTreeMap;

use super::kernels::{KERNELS, Kernel, Op, draw_body};
use super::*;

/// A what-if, and the edit of the kernel that it stands for.
struct Experiment {
    what_if: &'static str,
    /// The starts of the instructions that are edited.
    instructions: &'static [&'static str],
    edit: fn(Op) -> Option<Op>,
}

fn remove(_: Op) -> Option<Op> {
    None
}

fn halve_latency(op: Op) -> Option<Op> {
    Some(Op { latency: op.latency.map(|cycles| cycles / 2), ..op })
}

fn halve_busy(op: Op) -> Option<Op> {
    Some(Op { busy: op.busy / 2, ..op })
}

const EXPERIMENTS: &[Experiment] = &[
    Experiment { what_if: "vector_memory", instructions: &["global_", "buffer_"], edit: remove },
    Experiment { what_if: "lds", instructions: &["ds_"], edit: remove },
    Experiment { what_if: "valu", instructions: &["v_add"], edit: remove },
    Experiment { what_if: "matrix", instructions: &["v_mfma"], edit: remove },
    Experiment { what_if: "s_add", instructions: &["s_add"], edit: remove },
    Experiment { what_if: "global_load@latency=0.5", instructions: &["global_load"], edit: halve_latency },
    Experiment { what_if: "ds_read@latency=0.5", instructions: &["ds_read"], edit: halve_latency },
    Experiment { what_if: "v_mfma=0.5", instructions: &["v_mfma"], edit: halve_busy },
];

impl Experiment {
    fn apply(&self, op: Op) -> Option<Op> {
        if self.instructions.iter().any(|start| op.text.starts_with(start)) { (self.edit)(op) } else { Some(op) }
    }
}

/// Latencies are random, so both the prediction and the truth are means over so many runs.
const RUNS: u64 = 3;

/// For each experiment that changes the kernel, by how many points of the span the predicted gain is too high.
fn errors(kernel: &Kernel<'_>) -> Vec<f64> {
    let what_ifs: Vec<WhatIf> = EXPERIMENTS.iter().map(|experiment| experiment.what_if.parse().unwrap()).collect();
    let mut outcomes = BTreeMap::<&str, [f64; 2]>::new();
    for seed in 0..RUNS {
        let launch = Launch { seed, ..kernel.launch() };
        let before = Run::new(kernel.program(Some), launch.clone());
        let path = before.totals(&what_ifs, 1.0).describe(&before.info());
        for (experiment, estimate) in EXPERIMENTS.iter().zip(&path.what_if).filter(|(_, own)| own.instructions > 0) {
            let after = Run::new(kernel.program(|op| experiment.apply(op)), launch.clone());
            let [predicted, truth] = outcomes.entry(experiment.what_if).or_default();
            *predicted += 100.0 * estimate.gain.share.unwrap() / RUNS as f64;
            *truth += 100.0 * (1.0 - after.span() as f64 / before.span() as f64) / RUNS as f64;
        }
    }
    for (what_if, [predicted, truth]) in &outcomes {
        println!("{:30} {:?} {what_if:24} predicted {predicted:5.1}, true {truth:5.1}", kernel.name, kernel.shape);
    }
    outcomes.values().map(|[predicted, truth]| predicted - truth).collect()
}

/// `cargo test -p wavelens-analysis truth -- --nocapture` prints every prediction.
#[test]
fn nine_predictions_in_ten_are_within_five_points() {
    let mut all: Vec<f64> = KERNELS.iter().flat_map(errors).collect();
    let mut random = synth::Random::new(1);
    for _ in 0..50 {
        let body = draw_body(&mut random);
        all.extend(errors(&Kernel::draw(&body, &mut random)));
    }
    let hits = all.iter().filter(|error| error.abs() <= 5.0).count();
    let too_high = all.iter().filter(|error| **error > 5.0).count();
    let worst = all.iter().map(|error| error.abs()).fold(0.0, f64::max);
    println!("{hits} of {} within 5 points, {too_high} too high; the worst is {worst:.1} off", all.len());
    assert!(all.len() >= 300 && 10 * hits >= 9 * all.len(), "{hits} of {}", all.len());
}
