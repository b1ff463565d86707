//! How busy the pipes of the traced compute units were, against their peaks.

use wavelens_gpu::Generation;
use wavelens_isa::Class;
use wavelens_sqtt::Cycles;

use super::{Ceiling, Explanation, Pipe, ratio};
use crate::DispatchInfo;
use crate::path::{Kind, PathTotals};
use crate::timeline::{LDS_BYTES, line_bytes, wave_bytes};

/// A pipe that is this busy has nothing worth having left.
const FULL: f64 = 0.9;
/// A loop with this much of the path's instructions stands for the kernel.
const MOST_OF_THE_PATH: f64 = 0.8;
/// The work that some instructions gave each pipe. It is `None` where any of them has no known size.
struct Load {
    matrix_cycles: Option<Cycles>,
    lds_bytes: Option<i64>,
    memory_bytes: Option<i64>,
}

impl Load {
    fn of(explanation: &Explanation, dispatch: &DispatchInfo<'_>) -> Self {
        let mut load = Self { matrix_cycles: Some(0), lds_bytes: Some(0), memory_bytes: Some(0) };
        for instruction in &explanation.instructions {
            let Some(typed) = dispatch.program.at(instruction.place.pc) else { continue };
            let bytes = wave_bytes(&typed);
            let (total, each) = match instruction.group.class {
                Class::Matrix => (&mut load.matrix_cycles, typed.matrix_cycles.map(Cycles::from)),
                Class::Lds => (&mut load.lds_bytes, bytes),
                Class::VectorLoad | Class::VectorStore => (&mut load.memory_bytes, bytes),
                _ => continue,
            };
            *total =
                total.zip(each).map(|(sum, each)| sum.saturating_add(each.saturating_mul(instruction.cycles.hits)));
        }
        load
    }
}

/// The pipes that had work, and whose work is known. A partial path has none, since counts cover all waves.
pub fn measure(explanation: &Explanation, path: &PathTotals, dispatch: &DispatchInfo<'_>) -> Vec<Ceiling> {
    if path.is_partial() {
        return Vec::new();
    }
    let load = Load::of(explanation, dispatch);
    let (simd_cycles, vector_cycles) = path.simd_and_vector_cycles();
    let mut ceilings = Vec::new();
    ceilings.extend(of_simds(Pipe::Matrix, load.matrix_cycles, simd_cycles));
    ceilings.extend(of_simds(Pipe::Vector, Some(vector_cycles), simd_cycles));
    // From gfx10 the other SIMDs use these two as well, unseen.
    if dispatch.program.generation() == Generation::Gfx9 {
        ceilings.extend(of_unit(Pipe::Lds, load.lds_bytes, Some(LDS_BYTES), path));
        ceilings.extend(of_unit(Pipe::Memory, load.memory_bytes, line_bytes(dispatch), path));
    }
    for ceiling in &mut ceilings {
        let kind = match ceiling.pipe {
            Pipe::Matrix => Kind::Matrix,
            Pipe::Vector => Kind::Valu,
            Pipe::Lds => Kind::Lds,
            Pipe::Memory => Kind::VectorMemory,
        };
        if kind == Kind::Matrix {
            ceiling.busy_in_hot_loop = matrix_in_hot_loop(explanation);
        }
        // Masked lanes count as bytes, so the path has to agree.
        let leads_the_path = Kind::ALL.iter().all(|other| path.parts_of(*other).total() <= path.parts_of(kind).total());
        ceiling.is_reached =
            leads_the_path && ceiling.busy_in_hot_loop.unwrap_or(0.0).max(ceiling.busy.unwrap_or(0.0)) >= FULL;
    }
    ceilings
}

fn of_simds(pipe: Pipe, cycles: Option<Cycles>, simd_cycles: Cycles) -> Option<Ceiling> {
    let busy = ratio(cycles.filter(|cycles| *cycles > 0)?, simd_cycles);
    Some(Ceiling {
        pipe,
        busy,
        busy_in_hot_loop: None,
        is_reached: false,
        cycles,
        bytes: None,
        peak_bytes_per_cycle: None,
    })
}

fn of_unit(pipe: Pipe, bytes: Option<i64>, peak: Option<u64>, path: &PathTotals) -> Option<Ceiling> {
    let per_cycle = ratio(bytes.filter(|bytes| *bytes > 0)?, path.cycles())?;
    let busy = peak.map(|peak| per_cycle / peak as f64);
    Some(Ceiling {
        pipe,
        busy,
        busy_in_hot_loop: None,
        is_reached: false,
        cycles: None,
        bytes,
        peak_bytes_per_cycle: peak,
    })
}

fn matrix_in_hot_loop(explanation: &Explanation) -> Option<f64> {
    let hot = explanation.hot_loop()?;
    let all: Cycles = explanation.instructions.iter().filter_map(|instruction| instruction.path_cycles).sum();
    hot.matrix
        .as_ref()?
        .efficiency_per_simd
        .filter(|_| ratio(hot.path_cycles.unwrap_or(0), all) >= Some(MOST_OF_THE_PATH))
}
