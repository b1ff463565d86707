//! The explanation as an [`Analysis`].

use wavelens_sqtt::{Batch, Wants};

use super::Explanation;
use super::follower::{Follower, Observations};
use crate::path::{PathFinder, WhatIf};
use crate::{Analysis, DispatchInfo, Program, TraceInfo};

/// The analysis that says what limits a kernel, and why its waves wait.
pub struct Explainer {
    /// Until its trace ends.
    follower: Option<Follower>,
    engines: Vec<Observations>,
    path: PathFinder,
}

impl Explainer {
    /// An instance for one trace.
    pub fn new(trace: TraceInfo<'_>) -> Self {
        Self::with_what_ifs(trace, &[])
    }

    /// An instance that also estimates some scenarios of the user's own.
    pub fn with_what_ifs(trace: TraceInfo<'_>, what_ifs: &[WhatIf]) -> Self {
        Self {
            follower: Some(Follower::new(trace)),
            engines: Vec::new(),
            path: PathFinder::with_gains(trace, what_ifs),
        }
    }

    /// The same, which also records the critical path's course through the waves in up to so many legs.
    pub fn with_course(self, most_legs: usize) -> Self {
        Self { path: self.path.with_course(most_legs), ..self }
    }
}

impl Analysis for Explainer {
    type Output = Explanation;

    fn wants(&self) -> Wants {
        self.follower.as_ref().map_or(Wants::WAVES, Follower::wants) | self.path.wants()
    }

    /// The follower's own thread has too little work to count.
    fn busy_threads(&self) -> usize {
        self.path.busy_threads()
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        // With a thread, the path works beside the follower. Without, it gets the memory that the follower frees.
        let is_path_first = self.path.busy_threads() > 0;
        if is_path_first {
            self.path.accept(program, batch);
        }
        if let Some(follower) = &mut self.follower {
            follower.accept(program, batch);
        }
        if !is_path_first {
            self.path.accept(program, batch);
        }
    }

    fn end_trace(&mut self) {
        let follower = self.follower.take();
        let (observations, ()) = rayon::join(|| follower.map(Follower::finish), || self.path.end_trace());
        self.engines.extend(observations);
    }

    fn merge(&mut self, other: Self) {
        self.engines.extend(other.engines);
        self.path.merge(other.path);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Explanation {
        super::explain(dispatch, &self.engines, self.path.finish(dispatch))
    }
}
