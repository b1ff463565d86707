//! Internal to wavelens: thread trace bytes to records.
//!
//! A trace passes three layers, each of which knows only the one before it. A *scanner* cuts a window of bytes into
//! timed tokens, a *model* turns tokens into waves and other records, and the *stitcher* gives each finished wave its
//! program counters. Records are pushed to a [`Sink`], so memory follows the open waves and not the trace.
//!
//! Every record equals that of AMD's rocprof-trace-decoder under the chosen [`Rules`], faults included. Where AMD's
//! would hang or abort, the [`TraceReport`] ends with a [`Fault`]. Nothing here knows of file names or ELF.
//!
//! ```
//! use std::ops::ControlFlow;
//! use wavelens_sqtt::{Batch, NoInstructions, Options, Parser, Pool, Sink};
//!
//! struct CountWaves(usize);
//! impl Sink for CountWaves {
//!     fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
//!         self.0 += usize::from(matches!(batch, Batch::Wave(_)));
//!         ControlFlow::Continue(())
//!     }
//! }
//!
//! // A gfx9 header, a wave start and a wave end.
//! let mut trace: &[u8] = &[0x11, 0x80, 0, 0, 0, 0, 0, 0, 0x03, 0, 0, 0, 0x16, 0];
//! let pool = Pool::new();
//! let mut waves = CountWaves(0);
//! Parser::new(Options::default(), &pool).decode(&mut trace, &mut NoInstructions, &mut waves)?;
//! assert_eq!(waves.0, 1);
//! # Ok::<(), wavelens_sqtt::Error>(())
//! ```

mod bits;
mod cpu;
mod gfx9;
mod header;
mod lds;
mod markers;
mod occupancy;
mod outlet;
mod parser;
mod pipeline;
mod prefetch;
mod quick;
mod ranges;
mod rdna;
mod records;
mod registers;
mod report;
mod rules;
mod sink;
mod source;
mod stitch;
mod timeline;
mod wave;

pub use cpu::with_newer_instructions;
pub use gfx9::split::PieceCounts;
pub use header::generation_of_header;
pub use lds::gfx9_lds_block;
pub use parser::{Options, Parser};
pub use quick::{ChunkFormat, ChunkState, Landmark, ScannedChunk};
pub use ranges::Load;
pub use records::{
    CounterSample, Cycles, Dispatch, Event, EventKind, Info, Occupancy, OtherSimd, Pc, Realtime, ShaderData,
};
pub use report::{Ending, Error, Fault, TraceReport};
pub use rules::{Rules, UnknownRules};
pub use sink::{Batch, Sink, Wants};
pub use source::{Source, Windowed};
pub use stitch::{InstructionSource, LineId, NoInstructions, matched_from};
pub use timeline::{Span, WaveState};
pub use wave::{Category, Pool, Record, Wave, WaveHeader};
pub use wavelens_gpu::Generation;
