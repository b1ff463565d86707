//! Hidden latency: the cycles of an instruction that overlapped useful work on its SIMD, by AMD's estimate.
//!
//! Instructions keep four pipes busy: matrix, vector, data and scalar. Work that finds its pipe busy queues. Each
//! instruction's idle, stall and issue windows are then laid over the pipes that outrank it, and over its own.
//!
//! A queue is busy in the same cycles whatever order its work is added in, so nothing is sorted: time is cut into
//! slabs, in which each pipe is a bitmap. Waves are held only until [`Estimator::settle`] is told that no earlier one
//! can come.
//!
//! ```
//! use wavelens_analysis::hidden::{Estimator, Step};
//! use wavelens_sqtt::{Category, Record};
//!
//! let wait = Step { record: Record::new(Category::IMMED, 0, 100, 100), line: 1, is_matrix: false };
//! let add = Step { record: Record::new(Category::VALU, 40, 0, 8), line: 2, is_matrix: false };
//! let mut estimator = Estimator::default();
//! estimator.add_wave(0, 0, [wait].into_iter());
//! estimator.add_wave(0, 0, [add].into_iter());
//! assert_eq!(estimator.finish()[&0][1].stall, 8);
//! ```

mod simd;
mod slab;

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use wavelens_sqtt::{Category, Cycles, OtherSimd, Record};

use simd::{Entry, HeldWave, Simd};
use slab::Kind;

use crate::background::Background;

/// The cycles that other work hid, in each of an instruction's three windows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
pub struct HiddenCycles {
    /// Before its first attempt to issue.
    pub idle: Cycles,
    /// While it could not issue.
    pub stall: Cycles,
    /// From its issue to its end.
    pub issue: Cycles,
}

impl HiddenCycles {
    /// All three. It can exceed latency plus idle, since this idle time begins where the previous instruction ended.
    pub fn total(&self) -> Cycles {
        self.idle + self.stall + self.issue
    }
}

impl std::ops::AddAssign for HiddenCycles {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.idle += other.idle;
        self.stall += other.stall;
        self.issue += other.issue;
    }
}

/// An executed instruction.
#[derive(Debug, Clone, Copy)]
pub struct Step {
    /// What the trace says.
    pub record: Record,
    /// The caller's small number for its PC, below 2^29, which indexes the result. Line 0 is for unknown PCs.
    pub line: u32,
    /// Whether its text makes it [`wavelens_isa::Class::Matrix`].
    pub is_matrix: bool,
}

/// Estimates the hidden cycles of one shader engine's waves, which may come in any order.
#[derive(Debug, Default)]
pub struct Estimator {
    /// What was added since the last settling. Waves are with their SIMD.
    waves: Vec<(u8, HeldWave)>,
    other_simd: Vec<Entry>,
    simds: Background<BTreeMap<u8, Simd>>,
    held: usize,
}

impl Estimator {
    /// One that settles on another thread, while more waves are added.
    pub fn with_thread() -> Self {
        Self { simds: Background::new(BTreeMap::new(), true), ..Self::default() }
    }

    /// Adds a wave that began at `begin`.
    pub fn add_wave(&mut self, simd: u8, begin: Cycles, steps: impl Iterator<Item = Step>) {
        let mut last = begin;
        let entries = steps.map(move |Step { record, line, is_matrix }| {
            let kind = select_unpredictable(is_matrix, Kind::Matrix, KINDS[usize::from(record.category().0)]);
            let idle = record.time.saturating_sub(last);
            last = record.time.saturating_add(record.duration.into());
            Entry::new(record.time, [idle, record.stall(), Cycles::from(record.duration) - record.stall()], line, kind)
        });
        let wave = HeldWave::new(entries);
        self.held += wave.len();
        self.waves.push((simd, wave));
    }

    /// Adds memory instructions of the neighbouring SIMD, which keep every SIMD's data pipe busy.
    pub fn add_other_simd(&mut self, records: &[OtherSimd]) {
        for record in records {
            self.other_simd.push(Entry::new(record.time, [0, 0, record.cycles.into()], 0, Kind::Data));
        }
    }

    /// About how many instructions wait to be scored: it leaves out those that the latest settling was given.
    pub fn held(&self) -> usize {
        self.held
    }

    /// Scores and frees what lies before `horizon`, and what is added later counts only from there on. After
    /// `Cycles::MAX`, which scores everything, the clock may begin again.
    pub fn settle(&mut self, horizon: Cycles) {
        let simds = self.simds.get();
        self.held = simds.values().map(Simd::held).sum();
        for (simd, wave) in self.waves.drain(..) {
            simds.entry(simd).or_default().add(wave);
        }
        let other_simd: Vec<Entry> = self.other_simd.extract_if(.., |entry| entry.from < horizon).collect();
        self.simds.start(move |simds| score(simds, &other_simd, horizon));
    }

    /// For each SIMD, the hidden cycles by [`Step::line`], as far as its highest line. Line 0 means nothing.
    pub fn finish(mut self) -> BTreeMap<u8, Vec<HiddenCycles>> {
        self.settle(Cycles::MAX);
        std::mem::take(self.simds.get()).into_iter().map(|(number, simd)| (number, simd.into_scores())).collect()
    }
}

fn score(simds: &mut BTreeMap<u8, Simd>, other_simd: &[Entry], horizon: Cycles) {
    for simd in simds.values_mut() {
        simd.add(HeldWave::new(other_simd.iter().copied()));
        simd.settle(horizon);
    }
}

/// By category. A table takes no branch, as a `match` would for each instruction.
const KINDS: [Kind; 256] = {
    let mut kinds = [Kind::Other; 256];
    kinds[Category::VALU.0 as usize] = Kind::Vector;
    kinds[Category::VMEM.0 as usize] = Kind::Data;
    kinds[Category::LDS.0 as usize] = Kind::Data;
    kinds[Category::FLAT.0 as usize] = Kind::Data;
    kinds[Category::SALU.0 as usize] = Kind::Scalar;
    kinds[Category::SMEM.0 as usize] = Kind::Scalar;
    kinds
};
