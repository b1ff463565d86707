//! Hidden latency, of records that Python holds.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use wavelens_analysis::hidden::{Estimator, HiddenCycles, Step};
use wavelens_isa::{Class, Generation, Instruction};
use wavelens_sqtt::{Cycles, OtherSimd, Pc};

use crate::objects::Object;
use crate::stored::gather;
use crate::waves::Waves;

/// A PC, and its hidden idle, stall and issue cycles. Python gets it as a tuple.
#[derive(IntoPyObject)]
pub struct HiddenRow<'py>(Bound<'py, PyAny>, Cycles, Cycles, Cycles);

/// For each SIMD of one engine, a row for each PC that it executed. `text_at` gives the instruction at a PC.
#[pyfunction]
pub fn hidden_latency<'py>(
    records: &Bound<'py, PyAny>,
    text_at: &Bound<'py, PyAny>,
) -> PyResult<BTreeMap<u8, Vec<HiddenRow<'py>>>> {
    let py = records.py();
    let waves = Waves::of(&records.getattr("waves")?)?;
    let other_simd = gather(&records.getattr("other_simd")?)?;
    let mut is_matrix = Vec::new();
    for pc in waves.pcs() {
        let text: String = text_at.call1((pc.to_object(py)?,))?.extract()?;
        // The class is the same in every generation.
        is_matrix.push(Instruction::parse(&text, Generation::Gfx9).class == Class::Matrix);
    }
    let mut by_simd = BTreeMap::new();
    for (simd, scores) in py.detach(|| analyse(&waves, &other_simd, &is_matrix)) {
        let mut rows = Vec::new();
        for (pc, HiddenCycles { idle, stall, issue }) in scores {
            rows.push(HiddenRow(pc.to_object(py)?, idle, stall, issue));
        }
        by_simd.insert(simd, rows);
    }
    Ok(by_simd)
}

fn analyse(waves: &Waves, other_simd: &[OtherSimd], is_matrix: &[bool]) -> BTreeMap<u8, Vec<(Pc, HiddenCycles)>> {
    let mut estimator = Estimator::default();
    let mut executed_by_simd = BTreeMap::new();
    for wave in waves.iter() {
        let executed = executed_by_simd.entry(wave.header.simd).or_insert_with(|| vec![false; wave.pcs.len()]);
        for line in wave.lines {
            executed[line.index()] = true;
        }
        let instructions = wave.records.iter().zip(wave.lines);
        let steps =
            instructions.map(|(&record, line)| Step { record, line: line.0, is_matrix: is_matrix[line.index()] });
        estimator.add_wave(wave.header.simd, wave.header.begin, steps);
    }
    estimator.add_other_simd(other_simd);
    let mut scores_by_simd = estimator.finish();
    let mut by_simd = BTreeMap::new();
    for (simd, executed) in executed_by_simd {
        let scores = scores_by_simd.remove(&simd).unwrap_or_default();
        let matched = waves.pcs().iter().enumerate().filter(|(line, pc)| executed[*line] && **pc != Pc::NULL);
        by_simd.insert(simd, matched.map(|(line, pc)| (*pc, scores.get(line).copied().unwrap_or_default())).collect());
    }
    by_simd
}
