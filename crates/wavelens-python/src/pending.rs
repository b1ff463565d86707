//! Counts that a `CodeIndex` has accumulated and not yet added to its Python entries.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use wavelens_core::Counts;
use wavelens_sqtt::{Cycles, LineId};

use crate::objects::field;
use crate::stored::{Instructions, Program};

/// A PC's object, then its hits, latency, stall and idle. Python gets it as a tuple.
#[derive(IntoPyObject)]
struct CountsRow(Py<PyAny>, i64, Cycles, Cycles, Cycles);

#[pyclass(frozen, module = "wavelens._native")]
#[derive(Default)]
pub struct Pending(Mutex<Sums>);

#[derive(Default)]
struct Sums {
    /// Of the waves that are being added.
    program: Option<Arc<Program>>,
    by_line: Vec<Counts>,
    /// In the order of their first hits, which is that in which new entries are numbered.
    hit_lines: Vec<LineId>,
    /// Of the programs before it.
    finished: Vec<ProgramCounts>,
}

struct ProgramCounts {
    program: Arc<Program>,
    counts: Vec<(LineId, Counts)>,
}

impl Sums {
    fn add(&mut self, instructions: &Instructions, mut busy_until: Cycles) {
        let Instructions { records, lines, program } = instructions;
        if !self.program.as_ref().is_some_and(|current| Arc::ptr_eq(current, program)) {
            self.finish();
            self.program = Some(program.clone());
            self.by_line.resize(self.by_line.len().max(program.pcs.len()), Counts::default());
        }
        for (record, &line) in records.iter().zip(lines).filter(|(_, line)| **line != LineId::UNMATCHED) {
            let counts = &mut self.by_line[line.index()];
            if counts.hits == 0 {
                self.hit_lines.push(line);
            }
            *counts += Counts::of(record, &mut busy_until);
        }
    }

    fn finish(&mut self) {
        let Some(program) = self.program.take() else { return };
        let counts = self.hit_lines.drain(..).map(|line| (line, std::mem::take(&mut self.by_line[line.index()])));
        self.finished.push(ProgramCounts { program, counts: counts.collect() });
    }
}

#[pymethods]
impl Pending {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Adds a wave. Returns whether the counts of several parses are now waiting.
    fn add(&self, wave: &Bound<'_, PyAny>) -> PyResult<bool> {
        let begin = field!(wave.begin_time);
        Instructions::with(&wave.getattr(pyo3::intern!(wave.py(), "instructions"))?, |instructions| {
            let mut sums = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            sums.add(instructions, begin);
            !sums.finished.is_empty()
        })
    }

    /// Gives all that is waiting, and starts again. A PC may come several times.
    fn take(&self, py: Python<'_>) -> PyResult<Vec<CountsRow>> {
        let mut sums = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        sums.finish();
        let finished = std::mem::take(&mut sums.finished);
        // Making objects runs Python, which may switch to a thread that wants the lock.
        drop(sums);
        let mut rows = Vec::new();
        for ProgramCounts { program, counts } in finished {
            for (line, Counts { hits, latency, stall, idle }) in counts {
                rows.push(CountsRow(program.object(py, line)?.clone().unbind(), hits, latency, stall, idle));
            }
        }
        Ok(rows)
    }
}
