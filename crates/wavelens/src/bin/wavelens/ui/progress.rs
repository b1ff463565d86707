//! The one progress line, which long work draws on standard error if that is a terminal.

use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Work shorter than this shows nothing.
const QUIET: Duration = Duration::from_millis(300);

struct Progress {
    since: Option<Instant>,
    read: u64,
    /// Unknown for tables, which may be read more than once or only in part.
    total: u64,
    bar: Option<ProgressBar>,
}

static PROGRESS: Mutex<Progress> = Mutex::new(Progress { since: None, read: 0, total: 0, bar: None });

fn progress() -> MutexGuard<'static, Progress> {
    PROGRESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether anybody would see it.
pub fn is_shown() -> bool {
    io::stderr().is_terminal()
}

/// Announces that `bytes` more are going to be read.
pub fn expect(bytes: u64) {
    let mut progress = progress();
    progress.total = progress.total.max(progress.read) + bytes;
}

/// Counts `bytes` more as read.
pub fn advance(bytes: u64) {
    let Progress { since, read, total, bar } = &mut *progress();
    *read += bytes;
    if since.get_or_insert_with(Instant::now).elapsed() > QUIET {
        let template =
            if read <= total { "{bar:30} {decimal_bytes} of {decimal_total_bytes}" } else { "{decimal_bytes} read" };
        let bar = bar.get_or_insert_with(ProgressBar::no_length);
        bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        bar.set_length(*total);
        bar.set_position(*read);
    }
}

/// Takes the line away, before something else is printed.
pub fn clear() {
    progress().bar.take().inspect(|bar| bar.finish_and_clear());
}
