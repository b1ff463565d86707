//! Giving traced instructions their program counters.
//!
//! A trace says what kind of instruction a wave issued, and gives an address only at the wave's start and after
//! indirect jumps. The stitcher walks the program alongside the wave to recover the rest.

mod barrier;
mod class;
mod program;
mod repeat;
mod walk;

use program::{Code, Program};
use repeat::{LastWalk, Start};
use walk::{Walk, WalkResult};

use crate::wave::{Anchor, RawWave};
use crate::{Fault, Generation, Pc, Record, Rules};

/// Supplies the program that the waves ran.
pub trait InstructionSource {
    /// The text of the instruction at `pc` in LLVM's syntax, and its size in bytes.
    ///
    /// It is asked only for places that the walk reaches, which include the line after each executed one. An answer
    /// is remembered for the parse; `None` may be asked again.
    fn instruction(&mut self, pc: Pc) -> Option<(&[u8], u64)>;
}

/// A program of which nothing is known.
#[derive(Debug, Clone, Copy)]
pub struct NoInstructions;

impl InstructionSource for NoInstructions {
    fn instruction(&mut self, _: Pc) -> Option<(&[u8], u64)> {
        None
    }
}

/// A small number for a PC, valid within one parse. Accumulators index their tables by it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId(pub u32);

impl LineId {
    /// The null PC: an instruction that matched no line.
    pub const UNMATCHED: Self = Self(0);

    /// Its position in [`crate::Wave::pcs`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Stitcher {
    program: Program,
    /// The line of each record of the last wave that was walked.
    lines: Vec<LineId>,
    /// What else came of that walk.
    result: WalkResult,
    last: LastWalk,
    /// The same lines, once gaps are filled.
    filled: Vec<LineId>,
    plain: bool,
}

impl Stitcher {
    pub fn new(rules: Rules, plain: bool) -> Self {
        Self {
            program: Program::new(rules),
            lines: Vec::new(),
            result: WalkResult::default(),
            last: LastWalk::default(),
            filled: Vec::new(),
            plain,
        }
    }

    /// Finds the line of each record. Returns whether the walk reached exactly the end of the wave.
    pub fn stitch(
        &mut self,
        wave: &mut RawWave,
        generation: Generation,
        silent_barriers: bool,
        source: &mut dyn InstructionSource,
    ) -> Result<bool, Fault> {
        let count = wave.records.len();
        let start = Start::of(wave, generation, silent_barriers);
        if self.last.repeat(start, &wave.records) {
            for position in &self.result.corrected {
                walk::correct(&mut wave.records, *position, generation, wave.header.end);
            }
        } else {
            self.last.forget(&self.lines, &mut self.program);
            self.program.prepare();
            self.lines.clear();
            self.lines.resize(count, LineId::UNMATCHED);
            let code = Code::new(&mut self.program, generation, source);
            self.result = Walk::new(code, wave, &mut self.lines, silent_barriers, self.plain).run()?;
            if let Some(start) = start
                && !self.plain
                && self.result.reached == count
                && self.result.is_repeatable()
            {
                self.last.remember(start, &wave.records);
            }
        }
        if !self.result.gaps.is_empty() {
            self.filled.clone_from(&self.lines);
            barrier::fill_gaps(&self.result.gaps, wave, &mut self.filled);
        }
        Ok(self.result.reached == count)
    }

    /// The line of each record of the last wave.
    pub fn lines(&self) -> &[LineId] {
        if self.result.gaps.is_empty() { &self.lines } else { &self.filled }
    }

    pub fn pcs(&self) -> &[Pc] {
        self.program.pcs()
    }
}

/// How well the code at `start` explains the first instructions of a wave: how many of them match, less the lines
/// that the walk had to leave out. For choosing among guesses at where a wave began.
pub fn matched_from(
    start: Pc,
    records: &[Record],
    generation: Generation,
    rules: Rules,
    source: &mut dyn InstructionSource,
) -> usize {
    let mut wave = RawWave::default();
    wave.records.extend_from_slice(records);
    wave.anchors.push(Anchor { position: 0, pc: start });
    let mut program = Program::new(rules);
    let mut lines = vec![LineId::UNMATCHED; records.len()];
    let code = Code::new(&mut program, generation, source);
    Walk::new(code, &mut wave, &mut lines, false, true).agreement()
}
