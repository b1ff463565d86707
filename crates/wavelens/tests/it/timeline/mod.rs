//! The timeline, phases and PyTorch traces, on scenes whose answers are planted and on real captures.

mod conclusion;
mod gaps;
mod next_step;
mod phases;
mod pytorch;
mod ranks;
mod real;
pub mod scene;
mod split;

use serde_json::Value;

/// Some fields of an object, as a list.
fn fields(object: &Value, keys: &str) -> Value {
    keys.split_whitespace()
        .map(|key| object.get(key).unwrap_or_else(|| panic!("no {key} in {object}")).clone())
        .collect()
}

/// The same of each element of a list.
fn rows(list: &Value, keys: &str) -> Value {
    list.as_array().unwrap().iter().map(|element| fields(element, keys)).collect()
}

const SPLIT: &str = "span_ns busy_ns compute_ns exposed_collective_ns exposed_copy_ns idle_ns";
