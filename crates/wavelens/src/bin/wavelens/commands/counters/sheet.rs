//! The two forms of a run's counters, as one kind of table.

use std::sync::Arc;

use serde::Serialize;
use wavelens::tables::{Finding, RunCounters, RunDispatchCounters};

use crate::ui::text::grouped;

/// One run's counters, by kernel or by dispatch.
pub trait Sheet: Serialize + Send {
    /// The headings of the columns that lead each row, and what a row is.
    const LEADING: (&[&str], &str);
    /// The run's name and how many passes it has.
    fn name(&self) -> (&str, usize);
    fn counters(&self) -> &[Arc<str>];
    fn findings(&self) -> &[Finding];
    fn rows(&self) -> usize;
    fn truncate(&mut self, rows: usize);
    fn kernel(&self, row: usize) -> &Arc<str>;
    /// The sum and the mean.
    fn value(&self, row: usize, counter: &str) -> Option<[f64; 2]>;
    /// The leading cells of a line for the sum, and of one for the mean if that can differ.
    fn lines(&self, row: usize) -> Vec<[String; 2]>;
}

impl Sheet for RunCounters {
    const LEADING: (&[&str], &str) = (&[">Calls", ""], "kernel");

    fn name(&self) -> (&str, usize) {
        (&self.run, self.passes)
    }

    fn counters(&self) -> &[Arc<str>] {
        &self.counters
    }

    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn rows(&self) -> usize {
        self.kernels.len()
    }

    fn truncate(&mut self, rows: usize) {
        self.kernels.truncate(rows);
    }

    fn kernel(&self, row: usize) -> &Arc<str> {
        &self.kernels[row].name
    }

    fn value(&self, row: usize, counter: &str) -> Option<[f64; 2]> {
        self.kernels[row].values.get(counter).map(|total| [total.sum, total.mean])
    }

    fn lines(&self, row: usize) -> Vec<[String; 2]> {
        match self.kernels[row].dispatches {
            1 => vec![["1".into(), String::new()]],
            calls => vec![[grouped(calls), "sum".into()], [String::new(), "mean".into()]],
        }
    }
}

impl Sheet for RunDispatchCounters {
    const LEADING: (&[&str], &str) = (&[">Id", "GPU"], "dispatch");

    fn name(&self) -> (&str, usize) {
        (&self.run, self.passes)
    }

    fn counters(&self) -> &[Arc<str>] {
        &self.counters
    }

    fn findings(&self) -> &[Finding] {
        &self.findings
    }

    fn rows(&self) -> usize {
        self.dispatches.len()
    }

    fn truncate(&mut self, rows: usize) {
        self.dispatches.truncate(rows);
    }

    fn kernel(&self, row: usize) -> &Arc<str> {
        &self.dispatches[row].kernel
    }

    fn value(&self, row: usize, counter: &str) -> Option<[f64; 2]> {
        let values = &self.dispatches[row].values;
        values.binary_search_by(|(name, _)| (**name).cmp(counter)).ok().map(|at| [values[at].1; 2])
    }

    fn lines(&self, row: usize) -> Vec<[String; 2]> {
        let dispatch = &self.dispatches[row];
        let cells = [dispatch.id.map(|id| id.to_string()), dispatch.agent.map(|agent| agent.to_string())];
        vec![cells.map(Option::unwrap_or_default)]
    }
}
