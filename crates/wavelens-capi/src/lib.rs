//! The C interface of rocprof-trace-decoder, served by wavelens.
//!
//! A thin adapter: AMD's struct layouts and callbacks on one side, `wavelens-sqtt` on the other. No panic crosses it,
//! and it starts no thread, since clients unload it with `dlclose`. Nothing may depend on this crate.

mod callbacks;
mod exports;
mod parse;
