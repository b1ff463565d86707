//! The explanation as an [`Analysis`].

use wavelens_sqtt::{Batch, Wants};

use super::Explanation;
use super::follower::{Follower, Observations};
use crate::{Analysis, DispatchInfo, Program, TraceInfo};

/// The analysis that says why a kernel waits.
pub struct Explainer {
    /// Until its trace ends.
    follower: Option<Follower>,
    engines: Vec<Observations>,
}

impl Explainer {
    /// An instance for one trace.
    pub fn new(trace: TraceInfo<'_>) -> Self {
        Self { follower: Some(Follower::new(trace)), engines: Vec::new() }
    }
}

impl Analysis for Explainer {
    type Output = Explanation;

    fn wants(&self) -> Wants {
        self.follower.as_ref().map_or(Wants::WAVES, Follower::wants)
    }

    fn accept(&mut self, program: &Program, batch: Batch<'_>) {
        if let Some(follower) = &mut self.follower {
            follower.accept(program, batch);
        }
    }

    fn end_trace(&mut self) {
        if let Some(follower) = self.follower.take() {
            self.engines.push(follower.finish());
        }
    }

    fn merge(&mut self, other: Self) {
        self.engines.extend(other.engines);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Explanation {
        super::explain(dispatch, &self.engines)
    }
}
