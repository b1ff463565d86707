//! The chunks of a continuous capture, which several threads scan and each of which continues the one before.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use wavelens_abi::Status;
use wavelens_sqtt::{ChunkFormat, ChunkState, Landmark};

use crate::lock;

/// How many chunks' states are remembered.
const RING: u64 = 1024;
/// How long a chunk waits for another thread to finish the one before it.
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub struct Chunks {
    known: Mutex<History>,
    learnt: Condvar,
}

/// What the chunks scanned so far have told.
#[derive(Debug, Default)]
struct History {
    /// Set by chunk 0: its format, unless it has none that can be scanned.
    format: Option<Option<ChunkFormat>>,
    /// By place in the ring: a chunk's index and the state on entry to it.
    entries: BTreeMap<u64, (u64, ChunkState)>,
}

impl History {
    /// The state on entry to a chunk, if the one before it has been scanned and is still remembered.
    fn entry(&self, index: u64) -> Option<ChunkState> {
        match index {
            0 => Some(ChunkState::default()),
            _ => self.entries.get(&(index % RING)).filter(|(of, _)| *of == index).map(|(_, state)| state.clone()),
        }
    }
}

impl Chunks {
    /// The landmarks of a chunk. The state after it is kept for the next.
    pub fn scan(&self, index: u64, chunk: &[u8]) -> Result<Vec<(usize, Landmark)>, Status> {
        if index == 0 {
            self.learn(|known| known.format = Some(ChunkFormat::of_first_chunk(chunk)));
        }
        let scanned = self.wait_for(|known| known.format)?.map(|format| format.scan(chunk, index == 0));
        let mut state = self.wait_for(|known| known.entry(index))?;
        let found = scanned.map(|scanned| state.advance(&scanned)).unwrap_or_default();
        let next = index.wrapping_add(1);
        self.learn(|known| drop(known.entries.insert(next % RING, (next, state))));
        Ok(found)
    }

    /// What must precede the bytes of a chunk from offset `begin`, which lies within it, for them to decode alone.
    pub fn preamble(&self, index: u64, chunk: &[u8], begin: usize) -> Result<Vec<u8>, Status> {
        let known = lock(&self.known);
        let mut state = known.entry(index).ok_or(Status::INVALID_ARGUMENT)?;
        let format = if index == 0 { ChunkFormat::of_first_chunk(chunk) } else { known.format.flatten() };
        drop(known);
        let format = format.ok_or(Status::NOT_IMPLEMENTED)?;
        state.advance(&format.scan(&chunk[..begin], index == 0));
        Ok(state.preamble(format))
    }

    fn learn(&self, change: impl FnOnce(&mut History)) {
        change(&mut lock(&self.known));
        self.learnt.notify_all();
    }

    fn wait_for<T>(&self, find: impl Fn(&History) -> Option<T>) -> Result<T, Status> {
        let mut found = None;
        let waited = self.learnt.wait_timeout_while(lock(&self.known), PATIENCE, |known| {
            found = find(known);
            found.is_none()
        });
        drop(waited.unwrap_or_else(PoisonError::into_inner));
        found.ok_or(Status::OUT_OF_RESOURCES)
    }
}
