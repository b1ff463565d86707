//! A run's records as an [`Activity`], and the run narrowed to a phase of that.

mod filter;
mod gpus;
mod load;
mod notes;

use std::borrow::Cow;
use std::sync::Arc;

use wavelens_core::activity::Activity;
use wavelens_core::{Diagnostic, Error, Matcher};

pub(crate) use self::filter::stream_phase;
pub(crate) use self::gpus::{ByGpu, Place};
pub(crate) use self::load::dispatch_launcher;
use crate::Run;

/// What a run did over time.
#[derive(Debug)]
pub struct RunActivity {
    /// Its operations and host events.
    pub activity: Activity,
    /// Rows that were left out or repaired.
    pub findings: Vec<Diagnostic>,
    /// What limits trust in which operations are selected.
    pub phase_findings: Vec<Diagnostic>,
    /// The place among the run's passes of the one that it is from. Each pass is a process with times of its own.
    pass: usize,
}

/// Reads a run's activity into memory, unless it is there for the run's phase.
pub fn activity(run: &Run) -> Result<Arc<RunActivity>, Error> {
    match &run.phase {
        Some(known) => Ok(Arc::clone(known)),
        None => load::load(run).map(Arc::new),
    }
}

/// The run with only the records of the selected range and window of time, however it is then read.
pub fn narrowed<'a>(run: &'a Run, matcher: &Matcher) -> Result<Cow<'a, Run>, Error> {
    if !matcher.selection().has_phase() {
        return Ok(Cow::Borrowed(run));
    }
    let mut loaded = load::load(run)?;
    matcher.select_phase(&mut loaded.activity).map_err(|error| error.at(run.name()))?;
    loaded.phase_findings = notes::of_phase(&loaded.activity, matcher.selection(), run.name());
    Ok(Cow::Owned(Run { phase: Some(Arc::new(loaded)), ..run.clone() }))
}
