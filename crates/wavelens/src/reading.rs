//! One request's way through a capture: the one loop over dispatches, and the one over runs of tables.
//!
//! It applies the selection, goes on past what cannot be read, gathers the diagnostics, and decides at the end
//! whether there is a result. A request says only what to make of each dispatch or run.

use std::sync::Arc;

use wavelens_core::{Diagnostic, DiagnosticKind, Error, ErrorKind, Impact, Matcher, Monitor, Progress, side_by_side};
use wavelens_isa::KernelName;
use wavelens_tables::{Run, Tables, narrowed};

use crate::schedule::{self, Held};
use crate::trace::{Decoded, Dispatch};
use crate::{Answer, Capture, Selected};

#[derive(Debug)]
pub(crate) struct Reading<'a> {
    pub capture: &'a Capture,
    pub matcher: Arc<Matcher>,
    pub diagnostics: Vec<Diagnostic>,
    /// Why some dispatches or runs gave nothing.
    pub errors: Vec<Error>,
    /// Whether a trace of several kernels stays one dispatch, as it is in AMD's files.
    keeps_traces_whole: bool,
    /// How many gave something.
    results: usize,
}

impl<'a> Selected<'a> {
    pub(crate) fn reading(&self) -> Reading<'a> {
        Reading::new(self.capture, Arc::new(Matcher::new(&self.selection)))
    }
}

impl<'a> Reading<'a> {
    /// Readings that share a matcher are content if either has what is selected.
    pub fn new(capture: &'a Capture, matcher: Arc<Matcher>) -> Self {
        let diagnostics = capture.unreachable().to_vec();
        Self { capture, matcher, diagnostics, errors: Vec::new(), keeps_traces_whole: false, results: 0 }
    }

    /// For a request about traces as they were written, and not about kernels. It takes a trace whole if any of its
    /// kernels is selected.
    pub fn of_whole_traces(self) -> Self {
        Self { keeps_traces_whole: true, ..self }
    }

    pub fn monitor(&self) -> &'a Monitor {
        &self.capture.options().monitor
    }

    /// The dispatches that are selected, as far as can be told without decoding them. There may be none.
    pub fn dispatches(&mut self) -> Vec<Dispatch> {
        let run = self.capture.traces();
        if self.matcher.selection().has_phase() {
            if self.capture.has_traces() {
                let message = "a range or a window of time selects from tables, so the thread traces are left out";
                self.diagnostics.push(Diagnostic::new(DiagnosticKind::PassedOver, message));
            }
            return Vec::new();
        }
        if self.capture.has_traces() {
            let new = run.findings().iter().filter(|finding| !self.capture.unreachable().contains(finding));
            self.diagnostics.extend(new.cloned());
        }
        let all = run.dispatches().iter();
        all.filter(|dispatch| self.matcher.takes_dispatch(dispatch.number(), Some(dispatch.name()))).cloned().collect()
    }

    /// Like [`Self::dispatches`], for a request that reads nothing else and so can refuse at once.
    pub fn only_dispatches(&mut self) -> Result<Vec<Dispatch>, Error> {
        self.capture.check_traces()?;
        let dispatches = self.dispatches();
        self.check_dispatches()?;
        Ok(dispatches)
    }

    fn check_dispatches(&self) -> Result<(), Error> {
        self.matcher.check_dispatches(self.capture.traces().dispatches().iter().filter_map(Dispatch::number))
    }

    /// Takes each dispatch through three steps, or if its traces hold several kernels, each of those.
    ///
    /// 1. `decode`, side by side. An error costs that dispatch.
    /// 2. `reduce`, side by side, if its kernel is selected, which is known only now. An error ends the request.
    /// 3. `take`, in order on this thread. An error ends the request.
    pub fn each_dispatch<D, T: Send>(
        &mut self,
        dispatches: &[Dispatch],
        held: Held,
        decode: impl Fn(&Dispatch) -> Result<Decoded<D>, Error> + Sync,
        reduce: impl Fn(&Dispatch, Decoded<D>) -> Result<T, Error> + Sync,
        mut take: impl FnMut(&Dispatch, T) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let monitor = self.monitor();
        if monitor.is_watched() {
            monitor.report(Progress::Expected(dispatches.iter().flat_map(Dispatch::trace_sizes).sum()));
        }
        for batch in dispatches.chunks(schedule::dispatches_at_once(held)) {
            let steps = side_by_side(batch, |dispatch| self.steps(dispatch.among(batch.len()), &decode, &reduce));
            let steps: Vec<Vec<Step<T>>> = steps.into_iter().collect::<Result<_, Error>>()?;
            monitor.check()?;
            for step in steps.into_iter().flatten() {
                match step {
                    Step::Reduced { dispatch, item, findings } => {
                        self.diagnostics.extend(findings.into_iter().map(|found| found.of_dispatch(dispatch.name())));
                        self.results += 1;
                        take(&dispatch, item)?;
                    }
                    Step::Unreadable(error) => self.leave_out(error),
                }
            }
        }
        Ok(())
    }

    /// The first two steps of one dispatch. There is no outcome for what is not selected.
    fn steps<D, T>(
        &self,
        dispatch: Dispatch,
        decode: &impl Fn(&Dispatch) -> Result<Decoded<D>, Error>,
        reduce: &impl Fn(&Dispatch, Decoded<D>) -> Result<T, Error>,
    ) -> Result<Vec<Step<T>>, Error> {
        self.monitor().check()?;
        let decoded = match decode(&dispatch) {
            Ok(decoded) => decoded,
            Err(error) if error.kind == ErrorKind::Unreadable => return Ok(vec![Step::Unreadable(error)]),
            Err(error) => return Err(error),
        };
        let profile = &decoded.profile;
        let parts = if self.keeps_traces_whole { Vec::new() } else { dispatch.by_kernel(profile) };
        if parts.is_empty() {
            let is_selected = |name: &Option<KernelName>| self.matcher.takes_kernel(name.as_ref());
            if !is_selected(&profile.kernel) && !profile.kernels.iter().any(|kernel| is_selected(&kernel.name)) {
                return Ok(Vec::new());
            }
            let findings = profile.findings.clone();
            return Ok(vec![Step::Reduced { item: reduce(&dispatch, decoded)?, dispatch, findings }]);
        }
        let mut steps = Vec::new();
        for (part, kernel) in parts {
            if self.matcher.takes_kernel(kernel.name.as_ref()) {
                steps.extend(self.steps(part, decode, reduce)?);
            }
        }
        Ok(steps)
    }

    /// [`Self::each_dispatch`], with what `reduce` gives as a list.
    pub fn map_dispatches<D, T: Send>(
        &mut self,
        dispatches: &[Dispatch],
        decode: impl Fn(&Dispatch) -> Result<Decoded<D>, Error> + Sync,
        reduce: impl Fn(&Dispatch, Decoded<D>) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        self.each_dispatch(dispatches, Held::Little, decode, reduce, |_, item| {
            items.push(item);
            Ok(())
        })?;
        Ok(items)
    }

    /// Reads the runs of `tables` side by side, each narrowed to the selected phase. `read` gives a run's result and
    /// what was wrong with its rows, and an error of it costs that run.
    pub fn map_runs<T: Send>(
        &mut self,
        tables: &Tables,
        read: impl Fn(&Run, &Matcher) -> Result<(T, Vec<Diagnostic>), Error> + Sync,
    ) -> Result<RunResults<T>, Error> {
        let matcher = &self.matcher;
        let outcomes = side_by_side(tables.runs(), |run| read(&*narrowed(run, matcher)?, matcher));
        self.monitor().check()?;
        let mut results = RunResults { runs: Vec::new(), findings: tables.findings().to_vec() };
        let mut of_rows = Vec::new();
        for outcome in outcomes {
            match outcome {
                Ok((result, diagnostics)) => {
                    results.runs.push(result);
                    of_rows.extend(diagnostics);
                }
                Err(error) => {
                    results.findings.push(run_left_out(&error));
                    self.errors.push(error);
                }
            }
        }
        self.results += results.runs.len();
        self.diagnostics.extend(results.findings.iter().cloned().chain(of_rows));
        Ok(results)
    }

    /// Reads the runs of `tables` in turn, for a request that writes them out as they come. Part of a run may be
    /// written by the time that it fails, so an error ends the request.
    pub fn stream_runs(
        &mut self,
        tables: &Tables,
        mut read: impl FnMut(&Run, &Matcher) -> Result<Vec<Diagnostic>, Error>,
    ) -> Result<Vec<Diagnostic>, Error> {
        let mut findings = tables.findings().to_vec();
        for run in tables.runs() {
            let outcome = narrowed(run, &self.matcher).and_then(|run| read(&run, &self.matcher));
            self.monitor().check()?;
            findings.extend(outcome?);
            self.results += 1;
        }
        self.diagnostics.extend_from_slice(&findings);
        Ok(findings)
    }

    /// How many dispatches and runs have given something.
    pub fn results(&self) -> usize {
        self.results
    }

    /// Goes on without what `error` is about.
    pub fn leave_out(&mut self, error: Error) {
        self.diagnostics.push(error.left_out());
        self.errors.push(error);
    }

    /// An error if nothing could be read, or if a part of the selection has fitted nothing.
    pub fn check(&self) -> Result<(), Error> {
        self.monitor().check()?;
        let outcome = match self.errors.last() {
            Some(last) if self.results == 0 => Err(last.clone()),
            _ => self.check_dispatches().and_then(|()| self.matcher.check_kernel()),
        };
        outcome.map_err(|error| self.fail(error))
    }

    /// `error`, with the other inputs that gave nothing, since one of them may be its cause.
    pub fn fail(&self, mut error: Error) -> Error {
        let own = [error.left_out(), run_left_out(&error)];
        let others = self.diagnostics.iter().filter(|other| other.impact == Impact::LeftOut);
        error.diagnostics = others.filter(|other| !own.contains(other)).cloned().collect();
        error
    }

    /// [`Self::finish`], for a result that is a list of runs, each of which stands by itself. A run that is left out
    /// then only shortens the list, and does not make the request fail.
    pub fn finish_list<T>(mut self, value: T) -> Result<Answer<T>, Error> {
        self.check()?;
        for diagnostic in self.diagnostics.iter_mut().filter(|diagnostic| diagnostic.impact == Impact::LeftOut) {
            diagnostic.impact = Impact::Short;
        }
        self.finish(value)
    }

    /// The answer with this result, unless [`Self::check`] fails.
    pub fn finish<T>(self, value: T) -> Result<Answer<T>, Error> {
        self.check()?;
        Ok(Answer::new(value, self.diagnostics))
    }
}

/// What became of one dispatch.
enum Step<T> {
    Reduced { dispatch: Dispatch, item: T, findings: Vec<Diagnostic> },
    Unreadable(Error),
}

fn run_left_out(error: &Error) -> Diagnostic {
    let mut diagnostic = error.left_out();
    diagnostic.message += "; its run is left out";
    diagnostic
}

/// What [`Reading::map_runs`] gives.
#[derive(Debug)]
pub(crate) struct RunResults<T> {
    /// One for each run that could be read.
    pub runs: Vec<T>,
    /// About the files and runs that could not.
    pub findings: Vec<Diagnostic>,
}
