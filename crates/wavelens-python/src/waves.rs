//! A Python list of waves as the waves of one parse, whichever parses or hands they came from.

use std::sync::Arc;

use pyo3::prelude::*;
use wavelens_abi::Numbering;
use wavelens_sqtt::{LineId, Pc, Record, Span, Wave, WaveHeader};

use crate::objects::header_of_object;
use crate::stored::{Instructions, Program, gather};

pub struct Waves {
    /// The null PC, then those that were executed.
    numbering: Numbering,
    waves: Vec<WaveCopy>,
}

/// A wave that owns its records.
pub struct WaveCopy {
    pub header: WaveHeader,
    pub records: Vec<Record>,
    pub lines: Vec<LineId>,
    pub timeline: Vec<Span>,
}

/// Gives the lines of several parses one numbering.
#[derive(Default)]
struct Renumbering {
    numbering: Numbering,
    program: Option<Arc<Program>>,
    /// By the lines of `program`.
    new_lines: Vec<Option<LineId>>,
}

impl Renumbering {
    fn lines(&mut self, instructions: &Instructions) -> Vec<LineId> {
        let program = &instructions.program;
        if !self.program.as_ref().is_some_and(|current| Arc::ptr_eq(current, program)) {
            self.program = Some(program.clone());
            self.new_lines = vec![None; program.pcs.len()];
        }
        let mut lines = Vec::with_capacity(instructions.lines.len());
        for line in &instructions.lines {
            let pc = program.pcs[line.index()];
            lines.push(*self.new_lines[line.index()].get_or_insert_with(|| self.numbering.line(pc)));
        }
        lines
    }
}

impl Waves {
    pub fn of(list: &Bound<'_, PyAny>) -> PyResult<Self> {
        let mut renumbering = Renumbering::default();
        let mut waves = Vec::new();
        for wave in list.try_iter()? {
            let wave = wave?;
            let header = header_of_object(&wave)?;
            let timeline = gather(&wave.getattr("timeline")?)?;
            waves.push(Instructions::with(&wave.getattr("instructions")?, |instructions| WaveCopy {
                header,
                records: instructions.records.clone(),
                lines: renumbering.lines(instructions),
                timeline,
            })?);
        }
        Ok(Self { numbering: renumbering.numbering, waves })
    }

    pub fn pcs(&self) -> &[Pc] {
        self.numbering.pcs()
    }

    pub fn iter(&self) -> impl Iterator<Item = Wave<'_>> {
        self.waves.iter().map(|wave| Wave {
            header: wave.header,
            records: &wave.records,
            lines: &wave.lines,
            pcs: self.pcs(),
            timeline: &wave.timeline,
        })
    }
}
