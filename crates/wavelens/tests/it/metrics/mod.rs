//! `wavelens metrics`, and the metrics in other commands.

mod capture;
mod collect;
mod define;
mod elsewhere;
mod formulas;
mod gpus;
mod limits;
mod pitfalls;
mod real;
mod roofline;

use serde_json::Value;

pub use self::capture::demo;
use crate::harness::Folder;

impl Folder {
    /// The first kernel of the first run, with these arguments after the whole folder.
    #[track_caller]
    fn first_kernel(&self, arguments: &str) -> Value {
        self.json(&format!("metrics . {arguments}"))["runs"][0]["kernels"][0].clone()
    }
}

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    let is_near = found.as_f64().is_some_and(|found| (found - expected).abs() <= 1e-6 * expected.abs());
    assert!(is_near, "{found} is not {expected}");
}

#[track_caller]
fn assert_metric(kernel: &Value, id: &str, expected: f64) {
    assert!(kernel["metrics"][id]["value"].is_number(), "{id}: {}", kernel["metrics"][id]);
    assert_near(&kernel["metrics"][id]["value"], expected);
}

#[track_caller]
fn assert_unknown(kernel: &Value, id: &str, reason: &str) {
    let metric = &kernel["metrics"][id];
    assert!(metric["value"].is_null(), "{id}: {metric}");
    assert!(metric["unknown"].as_str().is_some_and(|unknown| unknown.contains(reason)), "{id}: {metric}");
}
