//! The work that traced waves gave the pipes of their compute unit, and the counters traced beside them, over time.

use std::collections::{BTreeMap, BTreeSet};

use wavelens_gpu::Family;
use wavelens_isa::Class;
use wavelens_sqtt::{CounterSample, Cycles, Generation, Wave};

use super::Rate;
use crate::explain::Pipe;
use crate::{DispatchInfo, Program, TypedInstruction};

/// The lanes of a gfx9 wave. A trace has no execution masks, so every lane counts.
const LANES: i64 = 64;
/// What the 32 banks of a compute unit's LDS give in a cycle.
pub const LDS_BYTES: u64 = 128;
/// Only the issue of a memory instruction is traced. Its bytes are spread from there at the narrowest L1's rate.
const MEMORY_BYTES: i64 = 64;

/// What a full gfx9 wave moves with an instruction, if that is known.
pub fn wave_bytes(typed: &TypedInstruction) -> Option<i64> {
    Some(LANES * i64::from(typed.access?.lane_bytes?))
}

/// What a compute unit's L1 cache can move in a cycle.
pub fn line_bytes(dispatch: &DispatchInfo<'_>) -> Option<u64> {
    dispatch.processor.and_then(Family::of).and_then(Family::l1_line_bytes)
}

/// What one instruction of the code gives the pipes.
#[derive(Debug, Clone, Copy)]
enum Work {
    None,
    Vector,
    /// With its cycles, if they are known. It issues through the vector unit.
    Matrix(Option<Cycles>),
    Lds(i64),
    Memory(i64),
}

/// One pipe over time.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct PipeUse {
    /// Which.
    pub pipe: Pipe,
    /// What `rate` and `peak` count for each cycle.
    pub unit: &'static str,
    /// Its work. That of memory and LDS is placed where it was asked for, and so can pass the peak for a while.
    pub rate: Rate,
    /// The most that it can do, where that is known.
    pub peak: Option<f64>,
}

/// Follows the waves of one trace.
#[derive(Debug)]
pub struct Pipes {
    /// By line.
    works: Vec<Work>,
    simds: BTreeSet<u8>,
    matrix: Rate,
    vector: Rate,
    lds: Rate,
    memory: Rate,
}

impl Work {
    fn of(typed: &TypedInstruction, generation: Generation) -> Self {
        // From gfx10 a trace does not tell the width of a wave, so instructions are counted in place of bytes.
        let amount = if generation == Generation::Gfx9 { wave_bytes(typed).unwrap_or(0) } else { 1 };
        match typed.instruction.class {
            Class::Valu => Self::Vector,
            Class::Matrix => Self::Matrix(typed.matrix_cycles.map(Cycles::from)),
            Class::Lds => Self::Lds(amount),
            Class::VectorLoad | Class::VectorStore => Self::Memory(amount),
            _ => Self::None,
        }
    }
}

impl Pipes {
    /// Each pipe gets up to so many bins.
    pub fn new(most_bins: usize) -> Self {
        let rate = Rate::new(most_bins);
        Self {
            works: Vec::new(),
            simds: BTreeSet::new(),
            matrix: rate.clone(),
            vector: rate.clone(),
            lds: rate.clone(),
            memory: rate,
        }
    }

    /// Adds a wave, `delay` cycles later than its records say.
    pub fn add(&mut self, program: &Program, wave: &Wave<'_>, delay: Cycles) {
        for pc in &wave.pcs[self.works.len()..] {
            self.works.push(program.at(*pc).map_or(Work::None, |typed| Work::of(&typed, program.generation())));
        }
        self.simds.insert(wave.header.simd);
        for (record, line) in wave.records.iter().zip(wave.lines) {
            let issued = record.time + record.stall() + delay;
            let held = (Cycles::from(record.duration) - record.stall()).max(0);
            match self.works[line.index()] {
                Work::None => {}
                Work::Vector => self.vector.add(issued, held, held as f32),
                Work::Matrix(cycles) => {
                    self.vector.add(issued, held, held as f32);
                    let cycles = cycles.unwrap_or(held);
                    self.matrix.add(issued, cycles, cycles as f32);
                }
                Work::Lds(amount) => self.lds.add(issued, amount / LDS_BYTES as i64, amount as f32),
                Work::Memory(amount) => self.memory.add(issued, amount / MEMORY_BYTES, amount as f32),
            }
        }
    }

    /// The pipes that had any work.
    pub fn finish(self, dispatch: &DispatchInfo<'_>) -> Vec<PipeUse> {
        let simds = Some(self.simds.len() as f64);
        let is_gfx9 = dispatch.program.generation() == Generation::Gfx9;
        let unit = if is_gfx9 { "bytes a cycle" } else { "instructions a cycle" };
        let lds_peak = is_gfx9.then_some(LDS_BYTES as f64);
        let memory_peak = line_bytes(dispatch).filter(|_| is_gfx9).map(|bytes| bytes as f64);
        let mut uses = vec![
            PipeUse { pipe: Pipe::Matrix, unit: "SIMDs busy", rate: self.matrix, peak: simds },
            PipeUse { pipe: Pipe::Vector, unit: "SIMDs busy", rate: self.vector, peak: simds },
            PipeUse { pipe: Pipe::Lds, unit, rate: self.lds, peak: lds_peak },
            PipeUse { pipe: Pipe::Memory, unit, rate: self.memory, peak: memory_peak },
        ];
        uses.retain(|used| !used.rate.is_empty());
        uses
    }
}

/// The events a cycle of each counter that counted any, over all of an engine's compute units. Counters are numbered
/// in the order in which they were given to the profiler.
pub fn counter_rates(samples: &[CounterSample], most_bins: usize) -> BTreeMap<usize, Rate> {
    let interval = sampling_interval(samples);
    let mut rates = BTreeMap::new();
    for sample in samples {
        let first = usize::from(sample.bank) * sample.counts.len();
        for (number, count) in (first..).zip(sample.counts).filter(|(_, count)| *count > 0) {
            let rate = rates.entry(number).or_insert_with(|| Rate::new(most_bins));
            rate.add(sample.time - interval, interval, count.into());
        }
    }
    rates
}

/// A unit sends nothing for an interval in which it counted nothing, so this is the least time between two samples.
fn sampling_interval(samples: &[CounterSample]) -> Cycles {
    let mut latest = BTreeMap::new();
    let gaps =
        samples.iter().filter_map(|sample| Some(sample.time - latest.insert([sample.cu, sample.bank], sample.time)?));
    gaps.filter(|gap| *gap > 0).min().unwrap_or(1)
}
