//! The C interface of rocprof-trace-decoder, served by wavelens.
//!
//! A thin adapter: AMD's struct layouts and callbacks on one side, `wavelens-sqtt` on the other. No panic crosses it,
//! and it starts no thread, since clients unload it with `dlclose`. Nothing may depend on this crate.

mod callbacks;
mod chunks;
mod exports;
mod handle;
mod parse;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock is held while its data is half changed, so a panic elsewhere does not spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
