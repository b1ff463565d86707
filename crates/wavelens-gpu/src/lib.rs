//! Internal to wavelens: facts about AMD GPUs, a row for each processor.
//!
//! To add a GPU, add its row to `table.rs`, and to `matrix.rs` any rates that are new. Its counters need a
//! family in `family.rs` and a row of `product.rs`. What no source gives stays `None`, so that the analyses say
//! "unknown" and do not guess.
//!
//! ```
//! use wavelens_gpu::{Generation, Processor};
//!
//! let processor = Processor::from_name("gfx950").unwrap();
//! assert_eq!(processor.generation(), Generation::Gfx9);
//! assert_eq!(processor.capacity().unwrap().lds_bytes, 160 << 10);
//! ```

mod counters;
mod device;
mod family;
mod generation;
mod matrix;
mod plan;
mod processor;
mod product;
mod table;

pub use counters::{CounterUnit, cause_of_zeros, plain_counter_name};
pub use device::{Device, GpuName, StatedDevice};
pub use family::{Family, MatrixType};
pub use generation::Generation;
pub use matrix::{MatrixKind, MatrixOperation};
pub use plan::CounterPass;
pub use processor::{Accumulators, Capacity, Processor};
