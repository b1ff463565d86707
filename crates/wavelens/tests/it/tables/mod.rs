//! The table commands and library, on generated runs and on real ones where they are at hand.

mod agent_index;
mod bad_input;
mod cells;
mod check;
mod copies;
mod counters;
mod databases;
mod export;
mod formats;
mod library;
mod medians;
mod passes;
mod real;
mod runs;
mod saved_again;
mod summary;
mod times;

use serde_json::Value;

use crate::harness::Folder;

impl Folder {
    /// The first run in the JSON of a command on the whole folder.
    #[track_caller]
    fn first_run(&self, command: &str) -> Value {
        self.json(&format!("{command} ."))["runs"][0].clone()
    }

    /// The errors of `check`, each as `code file:row`. They must agree with its exit status.
    fn errors(&self, arguments: &str) -> Vec<String> {
        let outcome = self.run(&format!("check {arguments} --json"));
        let errors = places(&outcome.json()["findings"], "error");
        assert_eq!(outcome.status, i32::from(!errors.is_empty()));
        errors
    }
}

/// The findings of one severity, each as `code file:row`.
fn places(findings: &Value, severity: &str) -> Vec<String> {
    findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == severity).map(place).collect()
}

fn place(finding: &Value) -> String {
    let code = finding["code"].as_str().unwrap();
    let file = finding["file"].as_str().unwrap();
    let row = finding["row"].as_u64().map_or(String::new(), |row| format!(":{row}"));
    format!("{code} {}{row}", file.trim_start_matches("./"))
}
