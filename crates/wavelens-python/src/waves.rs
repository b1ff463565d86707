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
    waves: Vec<Owned>,
}

type Owned = (WaveHeader, Vec<Record>, Vec<LineId>, Vec<Span>);

impl Waves {
    pub fn of(list: &Bound<'_, PyAny>) -> PyResult<Self> {
        let (mut numbering, mut waves) = (Numbering::default(), Vec::new());
        let (mut current, mut renumbered) = (None::<Arc<Program>>, Vec::new());
        for wave in list.try_iter()? {
            let wave = wave?;
            let (records, lines) = Instructions::with(&wave.getattr("instructions")?, |instructions| {
                let Instructions { records, lines, program } = instructions;
                if !current.replace(program.clone()).is_some_and(|before| Arc::ptr_eq(&before, program)) {
                    renumbered = vec![None; program.pcs.len()];
                }
                let renumber = |line: &LineId| {
                    *renumbered[line.index()].get_or_insert_with(|| numbering.line(program.pcs[line.index()]))
                };
                (records.clone(), lines.iter().map(renumber).collect())
            })?;
            waves.push((header_of_object(&wave)?, records, lines, gather(&wave.getattr("timeline")?)?));
        }
        Ok(Self { numbering, waves })
    }

    pub fn pcs(&self) -> &[Pc] {
        self.numbering.pcs()
    }

    pub fn iter(&self) -> impl Iterator<Item = Wave<'_>> {
        let pcs = self.pcs();
        self.waves.iter().map(move |(header, records, lines, timeline)| Wave {
            header: *header,
            records,
            lines,
            pcs,
            timeline,
        })
    }
}
