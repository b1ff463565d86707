//! Hidden latency, of records that Python holds.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use wavelens_analysis::hidden::{Estimator, HiddenCycles, Step};
use wavelens_isa::{Class, Generation, Instruction};
use wavelens_sqtt::{Cycles, LineId, OtherSimd, Pc};

use crate::objects::Object;
use crate::stored::gather;
use crate::waves::Waves;

/// A PC, and its hidden idle, stall and issue cycles.
type Row<'py> = (Bound<'py, PyAny>, Cycles, Cycles, Cycles);

/// For each SIMD of one engine, a row for each PC that it executed. `text_at` gives the instruction at a PC.
#[pyfunction]
pub fn hidden_latency<'py>(
    records: &Bound<'py, PyAny>,
    text_at: &Bound<'py, PyAny>,
) -> PyResult<BTreeMap<u8, Vec<Row<'py>>>> {
    let py = records.py();
    let (waves, other_simd) = (Waves::of(&records.getattr("waves")?)?, gather(&records.getattr("other_simd")?)?);
    let is_matrix = |pc: &Pc| {
        let text: String = text_at.call1((pc.to_object(py)?,))?.extract()?;
        // The class is the same in every generation.
        Ok(Instruction::parse(&text, Generation::Gfx9).class == Class::Matrix)
    };
    let is_matrix: Vec<bool> = waves.pcs().iter().map(is_matrix).collect::<PyResult<_>>()?;
    let by_simd = py.detach(|| analyse(&waves, &other_simd, &is_matrix));
    let row =
        |(pc, HiddenCycles { idle, stall, issue }): (Pc, HiddenCycles)| Ok((pc.to_object(py)?, idle, stall, issue));
    by_simd.into_iter().map(|(simd, rows)| Ok((simd, rows.into_iter().map(row).collect::<PyResult<_>>()?))).collect()
}

fn analyse(waves: &Waves, other_simd: &[OtherSimd], is_matrix: &[bool]) -> BTreeMap<u8, Vec<(Pc, HiddenCycles)>> {
    let (mut engine, mut executed) = (Estimator::default(), BTreeMap::new());
    for wave in waves.iter() {
        let executed = executed.entry(wave.header.simd).or_insert_with(|| vec![false; wave.pcs.len()]);
        wave.lines.iter().for_each(|line| executed[line.index()] = true);
        let step = |(&record, line): (_, &LineId)| Step { record, line: line.0, is_matrix: is_matrix[line.index()] };
        engine.add_wave(wave.header.simd, wave.header.begin, wave.records.iter().zip(wave.lines).map(step));
    }
    engine.add_other_simd(other_simd);
    let mut scores = engine.finish();
    let rows = |(simd, executed): (u8, Vec<bool>)| {
        let scores = scores.remove(&simd).unwrap_or_default();
        let matched = waves.pcs().iter().enumerate().filter(|(line, pc)| executed[*line] && **pc != Pc::NULL);
        (simd, matched.map(|(line, pc)| (*pc, scores.get(line).copied().unwrap_or_default())).collect())
    };
    executed.into_iter().map(rows).collect()
}
