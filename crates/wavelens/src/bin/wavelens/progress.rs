//! The one progress line, which long work draws on standard error.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use wavelens::Progress;

/// Work shorter than this shows nothing.
const QUIET: Duration = Duration::from_millis(300);

#[derive(Debug, Default)]
pub struct ProgressLine(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    since: Option<Instant>,
    read: u64,
    /// Tables are not counted in it.
    total: u64,
    bar: Option<ProgressBar>,
}

impl ProgressLine {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn advance(&self, step: Progress) {
        let State { since, read, total, bar } = &mut *self.state();
        match step {
            Progress::Expected(bytes) => *total = (*total).max(*read) + bytes,
            Progress::Read(bytes) => *read += bytes,
            _ => {}
        }
        if since.get_or_insert_with(Instant::now).elapsed() > QUIET {
            let template = if read <= total {
                "{bar:30} {decimal_bytes} of {decimal_total_bytes}"
            } else {
                "{decimal_bytes} read"
            };
            let bar = bar.get_or_insert_with(ProgressBar::no_length);
            bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
            bar.set_length(*total);
            bar.set_position(*read);
        }
    }

    /// Takes the line away, before something else is printed.
    pub fn clear(&self) {
        if let Some(bar) = self.state().bar.take() {
            bar.finish_and_clear();
        }
    }
}
