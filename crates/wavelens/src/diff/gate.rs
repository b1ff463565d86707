//! Whether any kernel grew by more than a limit.

use serde::Serialize;
use wavelens_analysis::diff::Judgement;

use super::{Changes, Doubt, Unpaired};
use crate::{DiagnosticKind, Status};

/// A kernel with no partner that takes more of its side's time may be where the work went.
const NEGLIGIBLE_PERCENT: f64 = 1.0;

/// What a limit on growth found. The runtime's own kernels are not judged beside the program's.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Gate {
    /// By how much a kernel may grow.
    pub limit_percent: f64,
    /// Whether every kernel was judged, and none grew by more.
    pub passed: bool,
    /// The positions of the pairs that grew by more.
    pub exceeded: Vec<usize>,
    /// Whether something that should have been judged has no figure.
    pub unmeasured: bool,
    /// What could not be judged.
    pub undecided: Vec<Obstacle>,
}

/// Something that keeps a [`Gate`] from passing without failing it.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Obstacle {
    /// The position of its pair, if it has one.
    pub pair: Option<usize>,
    /// Its kernel, if that is known.
    pub kernel: Option<String>,
    /// Why it cannot be judged.
    pub reason: String,
    /// What would settle it.
    pub advice: &'static str,
}

impl Gate {
    pub(super) fn new(changes: &Changes, limit_percent: f64) -> Self {
        let mut gate =
            Self { limit_percent, passed: false, exceeded: Vec::new(), unmeasured: false, undecided: Vec::new() };
        for (position, pair) in changes.verdicts().into_iter().enumerate().filter(|(_, pair)| !pair.is_background) {
            match pair.verdict.judge(limit_percent) {
                Judgement::Within => {}
                Judgement::Exceeded => gate.exceeded.push(position),
                Judgement::Undecided(doubt) => gate.add_doubt(position, pair.kernels[1], doubt),
            }
        }
        for unpaired in changes.unpaired() {
            if !unpaired.background && unpaired.percent_of_time > NEGLIGIBLE_PERCENT {
                gate.add_unpaired(unpaired);
            }
        }
        for note in changes.notes().iter().filter(|note| note.kind == DiagnosticKind::Unmeasured) {
            gate.unmeasured = true;
            let advice = "capture it again, or time ten or more calls a side with rocprofv3 --kernel-trace";
            gate.undecided.push(Obstacle { pair: None, kernel: None, reason: note.to_string(), advice });
        }
        gate.passed = gate.exceeded.is_empty() && gate.undecided.is_empty();
        gate
    }

    fn add_doubt(&mut self, pair: usize, kernel: &str, doubt: Doubt) {
        self.unmeasured |= doubt == Doubt::NoFigure;
        let reason = match doubt {
            Doubt::Noise => "the interval holds both 0 and the limit",
            _ => doubt.message(),
        };
        self.undecided.push(Obstacle {
            pair: Some(pair),
            kernel: Some(kernel.to_owned()),
            reason: reason.to_owned(),
            advice: doubt.advice(),
        });
    }

    fn add_unpaired(&mut self, unpaired: &Unpaired) {
        let Unpaired { side, percent_of_time, .. } = unpaired;
        let what =
            if unpaired.grids.is_empty() { "it has no partner and takes" } else { "its grids with no partner take" };
        self.undecided.push(Obstacle {
            pair: None,
            kernel: Some(unpaired.kernel.clone()),
            reason: format!("{what} {percent_of_time:.1}% of the time {side}"),
            advice: "name the pairs to judge, or select one kernel",
        });
    }

    /// Whether it has neither passed nor found a kernel to fail.
    pub fn is_undecided(&self) -> bool {
        !self.passed && self.exceeded.is_empty()
    }

    /// A kernel that grew by more prevails over those that could not be judged.
    pub fn status(&self) -> Status {
        if self.is_undecided() { Status::Undecided } else { Status::finding_if(!self.passed) }
    }
}
