//! Internal to wavelens: decoding with another rocprof-trace-decoder library.
//!
//! The library's records reach a [`wavelens_sqtt::Sink`] as our own decoder's do, so whatever checks ours can check
//! it. Only `parse_data` and the two string functions are called, which every release has. The library runs inside
//! this process: it is trusted like any program that the user names, and its crash is ours.
//!
//! ```
//! let error = wavelens_foreign::Library::open("/nowhere/librocprof-trace-decoder.so".as_ref()).unwrap_err();
//! assert!(matches!(error, wavelens_foreign::LoadError::Open(_)));
//! ```

mod client;
mod library;

pub use library::{Failure, Library, LoadError};
