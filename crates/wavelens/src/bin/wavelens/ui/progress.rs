//! A progress bar for long work.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Work shorter than this shows no bar.
const QUIET: Duration = Duration::from_millis(300);

/// Counts bytes read. It draws on standard error, only on a terminal, and clears itself when dropped.
#[derive(Debug, Clone)]
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    shown: Arc<OnceLock<()>>,
}

impl Progress {
    /// Starts counting toward `total_bytes`.
    pub fn new(doing: &'static str, total_bytes: u64) -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:30} {decimal_bytes} of {decimal_total_bytes}");
        let bar = ProgressBar::with_draw_target(Some(total_bytes), ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message(doing)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now(), shown: Arc::default() }
    }

    /// Counts `bytes` more as read.
    pub fn advance(&self, bytes: u64) {
        if self.started.elapsed() > QUIET {
            self.shown.get_or_init(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(bytes);
    }
}
