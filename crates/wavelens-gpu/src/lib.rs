//! Internal to wavelens: facts about AMD GPUs, a row for each processor.
//!
//! To add a GPU, add its row to `table.rs`, and to `matrix.rs` any rates that are new. What no source gives stays
//! `None`, so that the analyses say "unknown" and do not guess.
//!
//! ```
//! use wavelens_gpu::{Generation, Processor};
//!
//! let processor = Processor::from_name("gfx950").unwrap();
//! assert_eq!(processor.generation(), Generation::Gfx9);
//! assert_eq!(processor.capacity().unwrap().lds_bytes, 160 << 10);
//! ```

mod generation;
mod matrix;
mod processor;
mod table;

pub use generation::Generation;
pub use matrix::{MatrixKind, MatrixOperation};
pub use processor::{Accumulators, Capacity, Processor};
