//! Where records go.

use std::ops::ControlFlow;

use crate::{CounterSample, Dispatch, Event, Generation, Info, Occupancy, OtherSimd, Realtime, ShaderData, Wave};

/// One delivery, as AMD's decoder makes one callback. No slice is empty.
#[derive(Debug, Clone, Copy)]
pub enum Batch<'a> {
    /// First, once for each parse.
    Generation(Generation),
    /// Wave starts and ends.
    Occupancy(&'a [Occupancy]),
    /// All counter samples of a trace.
    Counters(&'a [CounterSample]),
    /// A stitched wave of the traced compute unit.
    Wave(&'a Wave<'a>),
    /// A warning.
    Info(Info),
    /// An event.
    Event(Event),
    /// Values written by waves.
    ShaderData(&'a [ShaderData]),
    /// Clock readings.
    Realtime(&'a [Realtime]),
    /// The realtime clock's frequency in Hz, once for each parse.
    Frequency(u64),
    /// Instructions of the neighbouring SIMD.
    OtherSimd(&'a [OtherSimd]),
    /// A kernel launch.
    Dispatch(Dispatch),
}

bitflags::bitflags! {
    /// The record kinds that a sink needs. The decoder does not spend time or memory on the others.
    /// Waves, warnings, the generation and the frequency are always delivered.
    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub struct Wants: u8 {
        /// [`Wave::timeline`], which is otherwise empty.
        const TIMELINES = 1;
        /// Occupancy in AMD's order and batches, which holds it all until the trace ends.
        const OCCUPANCY = 1 << 1;
        /// Occupancy in small batches as it comes, unless [`Self::OCCUPANCY`] is wanted too. The made-up start of a
        /// wave whose start was not traced then precedes only its own batch, and a code object announced late may be
        /// missed.
        const OCCUPANCY_UNORDERED = 1 << 2;
        /// Counter samples.
        const COUNTERS = 1 << 3;
        /// Events and dispatches.
        const EVENTS = 1 << 4;
        /// Shader data.
        const SHADER_DATA = 1 << 5;
        /// Clock readings.
        const REALTIME = 1 << 6;
        /// Instructions of the neighbouring SIMD.
        const OTHER_SIMD = 1 << 7;
    }
}

impl Wants {
    /// Waves with their instructions, and nothing optional.
    pub const WAVES: Self = Self::empty();
    /// All that AMD's decoder delivers.
    pub const ALL: Self = Self::all();

    /// Whether any of `kinds` is wanted.
    #[inline]
    pub const fn any(self, kinds: Self) -> bool {
        self.intersects(kinds)
    }
}

/// Receives the records of a parse, on the thread that called [`crate::Parser::decode`].
pub trait Sink {
    /// Asked once before each trace.
    fn wants(&self) -> Wants {
        Wants::ALL
    }

    /// How many threads of its own it keeps busy, which whoever chooses the decoder's may leave room for.
    fn busy_threads(&self) -> usize {
        0
    }

    /// Takes one delivery. Breaking ends the trace early.
    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()>;
}
