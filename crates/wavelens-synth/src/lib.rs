//! Internal to wavelens: thread traces written from a small wave simulation.
//!
//! The demo, the tests and the benchmarks need traces whose right answer is known. A [`Program`] says what waves do,
//! a [`Launch`] how many there are, and [`simulate`] writes the trace and returns what happened. The same seed gives
//! the same bytes. [`tokens`] writes single tokens, for what the simulation leaves out. Nothing here uses the
//! decoder's tables or rules, so that the two check each other.
//!
//! The feature `scripts` adds `Script`: random sequences of tokens, which only tests of a decoder need.
//!
//! ```
//! use wavelens_sqtt::Generation;
//! use wavelens_synth::{Amount, Launch, Program, simulate};
//!
//! let mut program = Program::new(Generation::Gfx9, "planted");
//! program.repeat(10, |body| {
//!     body.source("planted.hip:7");
//!     body.push("global_load_dword v1, v0, s[0:1]").latency(100);
//!     body.push("global_load_dword v2, v0, s[2:3]").latency(900);
//!     body.push("s_waitcnt vmcnt(1)");
//!     body.push("s_waitcnt vmcnt(0)");
//!     // The last wave of each workgroup is late for the barrier.
//!     body.push("ds_write_b32 v0, v2").stall(Amount::from(0).for_wave(3, 400));
//!     body.push("s_barrier");
//!     body.push("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3]").busy(16);
//! });
//! program.push("s_endpgm");
//!
//! let mut trace = Vec::new();
//! let simulated = simulate(&program, &Launch { waves_per_workgroup: 4, ..Launch::default() }, &mut trace)?;
//! let slow_wait = &simulated.rows[3];
//! assert_eq!((slow_wait.text.as_str(), slow_wait.hits, slow_wait.stall), ("s_waitcnt vmcnt(0)", 40, 40 * 804));
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! To decode `trace`, pass `&mut &program` as the instruction source.
//!
//! # The machine
//!
//! - Time moves in *ticks*: 4 cycles on gfx9, 1 later. Every amount of cycles is rounded up to ticks.
//! - A wave tries an instruction once the one before has ended and its [`Line::idle`] has passed. It issues after its
//!   [`Line::stall`], and not while an earlier instruction keeps that unit of the SIMD [`Line::busy`].
//! - A memory operation is outstanding for its [`Line::latency`] from its issue, on the counters that its text implies.
//!   A wait ends a tick after its counters have fallen far enough, and a barrier after the last wave has arrived.
//! - On gfx9 the waves of a workgroup go round the four SIMDs. Later GPUs trace one SIMD, and all waves run there.
//!
//! # What the answers leave out
//!
//! AMD's decoder adjusts the times of `v_mfma_scale_*` on gfx9 and `v_mov_b64` on gfx12, and can misjudge a silent
//! barrier wait that another wait follows. The simulated records do neither. A program or launch that makes no sense,
//! such as one with more waves than slots, panics.

mod demo;
mod kernels;
mod program;
mod random;
mod random_kernel;
#[cfg(feature = "scripts")]
mod script;
mod simulation;
pub mod tokens;

pub use demo::{Demo, demo};
pub use kernels::{Loading, tiled_matmul};
pub use program::{Amount, Line, Program};
pub use random::Random;
pub use random_kernel::random_kernel;
#[cfg(feature = "scripts")]
pub use script::{Action, Script};
pub use simulation::{LOAD, Launch, Row, Simulated, SimulatedWave, simulate};
