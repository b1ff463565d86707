//! The text of a verification.

use wavelens_core::words::{counted, grouped, some_of};
use wavelens_render::text::clip;
use wavelens_render::{Document, Table, quote};

use super::{Check, Comparison, Skipped, Verification};
use crate::text::View;
use crate::{Outcome, Status};

impl Outcome for Verification {
    fn lay_out(&self, document: &mut Document, view: &View) {
        for check in &self.checks {
            lay_out_check(document, check, view.top.unwrap_or(usize::MAX));
        }
        for Skipped { files, reason } in &self.skipped {
            document.line(format!("skip  {}: {reason}", some_of(files.iter().map(|file| quote(file)), 1)));
        }
        let passed = self.checks.iter().filter(|check| check.passed).count();
        let library = self.library.as_ref().map_or(String::new(), |path| format!(", decoded by {}", quote(path)));
        document.line(format!("{passed} of {} passed{library}", counted(self.checks.len(), "check")));
    }

    fn status(&self) -> Status {
        if self.errors.is_empty() { Status::finding_if(!self.passed) } else { Status::Undecided }
    }
}

fn lay_out_check(document: &mut Document, check: &Check, top: usize) {
    let Comparison { instructions, counts, mismatches } = &check.comparison;
    let name = quote(&check.name);
    let traces =
        if check.traces.is_empty() { "the wave files".to_owned() } else { counted(check.traces.len(), "trace") };
    let expected = if let [only] = &check.expected[..] { quote(only) } else { counted(check.expected.len(), "file") };
    let rules = check.rules.map_or(String::new(), |rules| format!(" under rules {rules}"));
    if check.passed {
        let instructions = counted(instructions, "instruction");
        let only = if counts.len() < 4 { ", hits and latency only" } else { "" };
        document.line(format!("ok    {name}: {traces} and {expected} agree{rules} ({instructions}{only})"));
        return;
    }
    document
        .line(format!("FAIL  {name}: {traces} against {expected}{rules}: {}", counted(mismatches.len(), "mismatch")));
    if let Some(reason) = &check.reason {
        document.line(format!("      {reason}"));
    }
    let mut table = Table::new(["Address", "Count", ">Expected", ">Actual", ">Difference", "Instruction"]);
    for mismatch in mismatches.iter().take(top) {
        table.row([
            mismatch.pc.to_string(),
            mismatch.count.to_owned(),
            grouped(mismatch.expected),
            grouped(mismatch.actual),
            grouped(format_args!("{:+}", i128::from(mismatch.actual) - i128::from(mismatch.expected))),
            quote(&clip(&mismatch.text, 60)),
        ]);
    }
    document.table(table);
}
