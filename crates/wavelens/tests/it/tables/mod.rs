//! The table commands and library, on generated runs and on real ones where they are at hand.

mod agent_index;
mod bad_input;
mod check;
mod counters;
mod export;
mod formats;
mod library;
mod real;
mod runs;
mod saved_again;
mod summary;

use serde_json::Value;

use crate::harness::Folder;

impl Folder {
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
    let place = |finding: &Value| {
        let (code, file) = (finding["code"].as_str().unwrap(), finding["file"].as_str().unwrap());
        let row = finding["row"].as_u64().map_or(String::new(), |row| format!(":{row}"));
        format!("{code} {}{row}", file.trim_start_matches("./"))
    };
    findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == severity).map(place).collect()
}
