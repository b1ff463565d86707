//! What every analysis of waves implements, and what it is told.

use std::ops::ControlFlow;

use wavelens_core::{Diagnostic, Listing};
use wavelens_isa::{KernelName, Processor};
use wavelens_sqtt::{Batch, Pc, Sink, Wants};

use crate::Program;
use crate::explain::Resources;

/// Something that is worked out from the records of a dispatch's traces.
///
/// Each trace gets an instance of its own, on any thread. Records are pushed to it and not kept, so memory is the
/// analysis's to bound. The instances are then merged in the order of their engines, and finished once.
pub trait Analysis: Send + Sized {
    /// The result for one dispatch.
    type Output: Send;

    /// The records that it needs besides the waves. Occupancy comes unordered whether or not it is wanted.
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    /// How many of its trace's [spare threads](TraceInfo::spare_threads) it keeps busy. The decoder takes the rest.
    fn busy_threads(&self) -> usize {
        0
    }

    /// Takes one delivery of its trace. A wave comes once it has ended, with all its instructions.
    fn accept(&mut self, program: &Program, batch: Batch<'_>);

    /// Called after the last delivery, side by side with the other traces, for work that needs only this one.
    fn end_trace(&mut self) {}

    /// Takes in the instance of a later engine.
    fn merge(&mut self, other: Self);

    /// Gives the result. A dispatch with counts and no traces has one instance, which was given no delivery.
    fn finish(self, dispatch: &DispatchInfo<'_>) -> Self::Output;
}

/// Two analyses in one pass over the traces.
impl<A: Analysis, B: Analysis> Analysis for (A, B) {
    type Output = (A::Output, B::Output);

    fn wants(&self) -> Wants {
        self.0.wants() | self.1.wants()
    }

    fn busy_threads(&self) -> usize {
        self.0.busy_threads() + self.1.busy_threads()
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        self.0.accept(program, batch);
        self.1.accept(program, batch);
    }

    fn end_trace(&mut self) {
        self.0.end_trace();
        self.1.end_trace();
    }

    fn merge(&mut self, other: Self) {
        self.0.merge(other.0);
        self.1.merge(other.1);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Self::Output {
        (self.0.finish(dispatch), self.1.finish(dispatch))
    }
}

/// The trace that an instance of an [`Analysis`] is made for.
#[derive(Debug, Clone, Copy)]
pub struct TraceInfo<'a> {
    /// The number of its shader engine.
    pub engine: u32,
    /// The code of its dispatch.
    pub program: &'a Program,
    /// Its share of the dispatch's trace bytes, from 0 to 1, by which to divide a budget of memory.
    pub share: f64,
    /// How many threads it may keep busy besides its own.
    pub spare_threads: usize,
}

/// What is known of a dispatch once its traces are decoded.
#[derive(Debug, Clone, Copy)]
pub struct DispatchInfo<'a> {
    /// What tells it from the others of its capture, such as `dispatch 5`.
    pub name: &'a str,
    /// The kernel, where the code or the file names tell.
    pub kernel: Option<&'a KernelName>,
    /// Its code, and through that its GPU's family.
    pub program: &'a Program,
    /// Every function that ran, with the counts of each instruction.
    pub listing: &'a Listing,
    /// Its processor, where code objects or tables tell.
    pub processor: Option<Processor>,
    /// Where its kernel begins.
    pub entry: Option<Pc>,
    /// What its kernel needs to run.
    pub resources: Resources<'a>,
    /// What limits trust in its traces.
    pub diagnostics: &'a [Diagnostic],
}

/// Lets the decoder feed an [`Analysis`].
#[derive(Debug)]
pub struct Driver<A> {
    program: Program,
    /// The analysis.
    pub analysis: A,
}

impl<A: Analysis> Driver<A> {
    /// A sink for one trace of `program`.
    pub fn new(program: &Program, analysis: A) -> Self {
        Self { program: program.clone(), analysis }
    }
}

impl<A: Analysis> Sink for Driver<A> {
    fn wants(&self) -> Wants {
        self.analysis.wants()
    }

    fn busy_threads(&self) -> usize {
        self.analysis.busy_threads()
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        self.program.follow(batch);
        self.analysis.accept(&self.program, batch);
        ControlFlow::Continue(())
    }
}
