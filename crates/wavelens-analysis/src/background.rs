//! Work on one value, a batch at a time, beside the thread that gathers the next batch.

use std::thread::JoinHandle;

/// A value that is either at hand, or with a thread that is working on it.
#[derive(Debug, Default)]
pub struct Background<T> {
    /// A default while `worker` has it.
    value: T,
    worker: Option<JoinHandle<T>>,
    uses_thread: bool,
}

impl<T: Default + Send + 'static> Background<T> {
    /// Without `uses_thread`, all work is done at once by its caller.
    pub fn new(value: T, uses_thread: bool) -> Self {
        Self { value, worker: None, uses_thread }
    }

    /// How many threads it keeps busy besides its caller's.
    pub fn threads(&self) -> usize {
        usize::from(self.uses_thread)
    }

    /// The value, once the work on it is done.
    pub fn get(&mut self) -> &mut T {
        if let Some(worker) = self.worker.take() {
            self.value = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        &mut self.value
    }

    /// Starts `work`, once the work before it is done.
    pub fn start(&mut self, work: impl FnOnce(&mut T) + Send + 'static) {
        if !self.uses_thread {
            return work(&mut self.value);
        }
        let mut value = std::mem::take(self.get());
        self.worker = Some(std::thread::spawn(move || {
            work(&mut value);
            value
        }));
    }
}
