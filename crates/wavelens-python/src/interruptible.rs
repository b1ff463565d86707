//! Running a request of the library without the interpreter's lock, so that Ctrl-C stops it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use wavelens::Monitor;

pyo3::create_exception!(wavelens, Error, PyException, "A run cannot be read, or does not have what was asked of it.");

/// How often Python gets to run its signal handlers.
const POLL: Duration = Duration::from_millis(25);

/// A message with the keyword arguments that bear on it.
pub fn with_keywords(message: impl std::fmt::Display, options: &[&str]) -> String {
    if options.is_empty() {
        return message.to_string();
    }
    // `from` is a keyword of Python's.
    let keywords: Vec<&str> = options.iter().map(|option| if *option == "from" { "from_" } else { option }).collect();
    format!("{message} (see {}=)", keywords.join("=, ").replace('-', "_"))
}

pub fn raised(error: &wavelens::Error) -> PyErr {
    Error::new_err(with_keywords(error, error.options))
}

/// Runs `work` on threads of its own. Those of a global pool would be missing in a forked child.
pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Monitor) -> Result<T, wavelens::Error> + Send) -> PyResult<T> {
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(|cause| Error::new_err(cause.to_string()))?;
    let monitor = &Monitor::default();
    let (sender, receiver) = mpsc::channel();
    py.detach(move || {
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| _ = sender.send(work(monitor)));
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(outcome) => return outcome.map_err(|error| raised(&error)),
                    // The work has panicked, which the scope passes on as it ends.
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::new_err("the request failed")),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                if let Err(signal) = Python::attach(|py| py.check_signals()) {
                    monitor.cancel();
                    return Err(signal);
                }
            }
        })
    })
}
