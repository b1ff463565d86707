//! A fixed number of buffers, which threads fill in any order and one thread empties in the order of their numbers.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Board<T> {
    state: Mutex<State<T>>,
    has_spare: Condvar,
    has_next: Condvar,
}

struct State<T> {
    spare: Vec<T>,
    finished: BTreeMap<usize, T>,
    /// The number that is emptied next.
    next: usize,
    is_closed: bool,
}

/// What the thread that empties buffers can do now.
pub enum Task<T> {
    Finished(T),
    Spare(T),
}

/// Closes the board when its thread ends, by a panic too, so that no other waits for ever.
pub struct Closer<'a, T>(&'a Board<T>);

impl<T> Drop for Closer<'_, T> {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.has_spare.notify_all();
        self.0.has_next.notify_all();
    }
}

impl<T: Default> Board<T> {
    pub fn new(buffers: usize) -> Self {
        let spare = std::iter::repeat_with(T::default).take(buffers).collect();
        let state = State { spare, finished: BTreeMap::new(), next: 0, is_closed: false };
        Self { state: Mutex::new(state), has_spare: Condvar::new(), has_next: Condvar::new() }
    }
}

impl<T> Board<T> {
    fn lock(&self) -> MutexGuard<'_, State<T>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn closer(&self) -> Closer<'_, T> {
        Closer(self)
    }

    /// A buffer to fill, unless the board is closed.
    pub fn await_spare(&self) -> Option<T> {
        let waited = self.has_spare.wait_while(self.lock(), |state| state.spare.is_empty() && !state.is_closed);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        if state.is_closed { None } else { state.spare.pop() }
    }

    /// The next buffer to empty, or else one to fill, unless the board is closed.
    pub fn await_task(&self) -> Option<Task<T>> {
        let mut state = self.lock();
        while !state.is_closed {
            let next = state.next;
            if let Some(finished) = state.finished.remove(&next) {
                state.next += 1;
                return Some(Task::Finished(finished));
            }
            if let Some(spare) = state.spare.pop() {
                return Some(Task::Spare(spare));
            }
            state = self.has_next.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    pub fn finish(&self, number: usize, buffer: T) {
        self.lock().finished.insert(number, buffer);
        self.has_next.notify_one();
    }

    pub fn give_back(&self, buffer: T) {
        self.lock().spare.push(buffer);
        self.has_spare.notify_one();
    }
}
