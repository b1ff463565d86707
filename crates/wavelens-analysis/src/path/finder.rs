//! The critical path as an [`Analysis`].

use std::sync::Arc;

use wavelens_sqtt::{Batch, Wants};

use super::engine::{Engine, EnginePath};
use super::{NoPath, PathTotals, WhatIf};
use crate::{Analysis, DispatchInfo, Program, TraceInfo};

/// The analysis that finds the critical path.
#[derive(Debug)]
pub struct PathFinder {
    /// Until its trace ends.
    engine: Option<Engine>,
    paths: Vec<EnginePath>,
    /// `None` if no gain is wanted.
    what_ifs: Option<Vec<WhatIf>>,
    has_trace: bool,
}

impl PathFinder {
    /// An instance for one trace that gives the path and estimates gains, those of `what_ifs` among them.
    pub fn with_gains(trace: TraceInfo<'_>, what_ifs: &[WhatIf]) -> Self {
        let scenarios: Arc<[_]> = what_ifs.iter().map(|what_if| what_if.scenario.clone()).collect();
        let engine = Some(Engine::new(trace, Some(scenarios)));
        Self { engine, paths: Vec::new(), what_ifs: Some(what_ifs.to_vec()), has_trace: false }
    }

    /// An instance for one trace that gives the path alone, which is quicker.
    pub fn without_gains(trace: TraceInfo<'_>) -> Self {
        Self { engine: Some(Engine::new(trace, None)), paths: Vec::new(), what_ifs: None, has_trace: false }
    }

    /// The same, which also records the path's course through the waves in up to so many legs.
    pub fn with_course(mut self, most_legs: usize) -> Self {
        if let Some(engine) = &mut self.engine {
            engine.record_course(most_legs);
        }
        self
    }
}

impl Analysis for PathFinder {
    type Output = Result<PathTotals, NoPath>;

    fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED | Wants::REALTIME
    }

    fn busy_threads(&self) -> usize {
        self.engine.as_ref().map_or(0, Engine::busy_threads)
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        if let Some(engine) = &mut self.engine {
            engine.accept(program, batch);
        }
    }

    fn end_trace(&mut self) {
        self.has_trace = true;
        self.paths.extend(self.engine.take().and_then(Engine::finish));
    }

    fn merge(&mut self, other: Self) {
        self.paths.extend(other.paths);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Self::Output {
        if !self.has_trace {
            return Err(NoPath::NoTrace);
        }
        PathTotals::new(self.paths, self.what_ifs, dispatch)
    }
}
