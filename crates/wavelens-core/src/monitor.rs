//! Following a request's progress, and stopping it.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::{Error, ErrorKind};

/// A step of the work, in bytes of input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// This many more are going to be read. Tables are not announced, since they may be read twice or in part.
    Expected(u64),
    /// This many more were read.
    Read(u64),
}

/// A handle on running requests, which any thread may hold a clone of.
#[derive(Clone, Default)]
pub struct Monitor(Arc<Shared>);

#[derive(Default)]
struct Shared {
    on_progress: Option<Box<dyn Fn(Progress) + Send + Sync>>,
    is_cancelled: AtomicBool,
    /// Outputs that are begun and neither finished nor deleted.
    unfinished: Mutex<usize>,
    one_ended: Condvar,
}

impl Monitor {
    /// A monitor that calls `on_progress` from the threads that do the work.
    pub fn with_progress(on_progress: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        Self(Arc::new(Shared { on_progress: Some(Box::new(on_progress)), ..Shared::default() }))
    }

    /// Makes every request under this monitor end soon with [`ErrorKind::Cancelled`], and returns once they have
    /// deleted their unfinished outputs. The process may then exit and leave nothing behind.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::SeqCst);
        let mut unfinished = self.unfinished();
        while *unfinished > 0 {
            unfinished = self.0.one_ended.wait(unfinished).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Whether [`Self::cancel`] was called.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
    }

    /// An error if [`Self::cancel`] was called.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_cancelled() { Err(Error::new(ErrorKind::Cancelled, "cancelled")) } else { Ok(()) }
    }

    /// Whether anybody follows the progress.
    pub fn is_watched(&self) -> bool {
        self.0.on_progress.is_some()
    }

    /// Tells of a step.
    pub fn report(&self, progress: Progress) {
        if let Some(on_progress) = &self.0.on_progress {
            on_progress(progress);
        }
    }

    /// Makes [`Self::cancel`] wait until the result is dropped.
    pub(crate) fn begin_output(&self) -> Result<UnfinishedOutput, Error> {
        let mut unfinished = self.unfinished();
        // Under the lock, so that no output begins after `cancel` has seen that there is none.
        self.check()?;
        *unfinished += 1;
        Ok(UnfinishedOutput(self.clone()))
    }

    fn unfinished(&self) -> MutexGuard<'_, usize> {
        self.0.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("is_cancelled", &self.is_cancelled()).finish_non_exhaustive()
    }
}

#[derive(Debug)]
pub(crate) struct UnfinishedOutput(pub Monitor);

impl Drop for UnfinishedOutput {
    fn drop(&mut self) {
        *self.0.unfinished() -= 1;
        self.0.0.one_ended.notify_all();
    }
}
