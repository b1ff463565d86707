//! Analyses of waves and instructions, your own among them.
//!
//! Implement [`Analysis`], and give [`Selected::analyze`] a way to make an instance for each trace. It then runs over
//! raw traces and viewer folders alike, on all cores, with load addresses inferred and damage reported.
//! `examples/longest_stalls.rs` is a whole tool.
//!
//! ```no_run
//! use wavelens::analysis::{Analysis, Batch, DispatchInfo, Program};
//! use wavelens::code::Class;
//! use wavelens::{Capture, Options};
//!
//! #[derive(Default)]
//! struct MatrixCount(usize);
//!
//! impl Analysis for MatrixCount {
//!     type Output = String;
//!
//!     fn accept(&mut self, program: &Program, batch: Batch<'_>) {
//!         if let Batch::Wave(wave) = batch {
//!             self.0 += program.executions(wave).filter(|(_, typed)| typed.group.class == Class::Matrix).count();
//!         }
//!     }
//!
//!     fn merge(&mut self, other: Self) {
//!         self.0 += other.0;
//!     }
//!
//!     fn finish(self, dispatch: &DispatchInfo<'_>) -> String {
//!         format!("{}: {} matrix instructions", dispatch.name, self.0)
//!     }
//! }
//!
//! let capture = Capture::open(&["att_output"], &Options::default())?;
//! for line in capture.all().analyze(|_| MatrixCount::default())?.value {
//!     println!("{line}");
//! }
//! # Ok::<(), wavelens::Error>(())
//! ```

pub use wavelens_analysis::class::Group;
pub use wavelens_analysis::explain::{ListedLaunch, Resources};
pub use wavelens_analysis::markers::{Funcmap, Marker, MarkerKind};
pub use wavelens_analysis::{Analysis, CodeSource, DispatchInfo, Program, TraceInfo, TypedInstruction};
pub use wavelens_sqtt::{
    Batch, Category, CounterSample, Cycles, Dispatch as Launch, Event, EventKind, Info, LineId, Occupancy, OtherSimd,
    Realtime, Record, ShaderData, Span, Wants, Wave, WaveHeader, WaveState,
};

use crate::{Answer, Error, Selected};

impl Selected<'_> {
    /// Runs an analysis over each selected dispatch, and gives its outputs in their order.
    pub fn analyze<A: Analysis>(
        &self,
        make: impl Fn(TraceInfo<'_>) -> A + Sync,
    ) -> Result<Answer<Vec<A::Output>>, Error> {
        let mut reading = self.reading();
        let dispatches = reading.only_dispatches()?;
        let outputs =
            reading.map_dispatches(&dispatches, |dispatch| dispatch.analyze(&make), |_, decoded| Ok(decoded.output))?;
        reading.finish(outputs)
    }
}
