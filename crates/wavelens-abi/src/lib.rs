//! Internal to wavelens: the types of rocprof-trace-decoder's C interface.
//!
//! Three adapters share them: the C library, the Python extension, and the loader of other decoders. The layouts must
//! never change, since clients step through arrays by their own `sizeof`. Nothing here follows a pointer.

mod loaded;
mod numbering;
mod records;
mod status;

use std::ffi::c_void;

pub use loaded::{Loaded, Lookup};
pub use numbering::Numbering;
pub use records::{Dispatch, Event, Inst, Occupancy, OtherSimd, Pc, PerfEvent, Realtime, RecordType, ShaderData, Wave};
pub use status::{Status, info_text};

/// The release of AMD's interface that is served: major, minor, patch.
pub const VERSION: [u32; 3] = [0, 2, 2];

/// Bytes in the file of our own C library, by which a loader knows it and its version.
pub const STAMP: &str = concat!("@(#)librocprof-trace-decoder of wavelens ", env!("CARGO_PKG_VERSION"), "\0");

/// Asks the client for the next trace: where to store its address and its size.
pub type DataFn = unsafe extern "C" fn(*mut *mut u8, *mut u64, *mut c_void) -> u64;
/// Gives the client an array of records.
pub type TraceFn = unsafe extern "C" fn(RecordType, *mut c_void, u64, *mut c_void) -> Status;
/// Asks the client for an instruction: where to store its text, its size, and the length of the text.
pub type IsaFn = unsafe extern "C" fn(*mut u8, *mut u64, *mut u64, Pc, *mut c_void) -> Status;
