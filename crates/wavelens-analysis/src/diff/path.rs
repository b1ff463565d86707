//! How the kinds of the critical path changed.

use serde::Serialize;
use wavelens_core::{Order, real_key};

use super::traced::TracedBuild;
use super::{Change, both};
use crate::path::{Kind, PathTotals};

/// Units whose counts of waves differ by more than this part did different amounts of work.
const WORK_TOLERANCE: f64 = 0.05;

/// What a comparison keeps of a critical path, for one traced compute unit on average.
#[derive(Debug, Clone, Copy, Default)]
pub struct PathProfile {
    /// In the order of [`Kind::ALL`].
    cycles: [f64; Kind::ALL.len()],
    waves: f64,
}

impl PathProfile {
    /// Of a dispatch with so many traced waves. `None` for a partial path.
    pub fn new(path: &PathTotals, waves: u64) -> Option<Self> {
        let engines = path.engines() as f64;
        let cycles = Kind::ALL.map(|kind| path.parts_of(kind).total() as f64 / engines);
        (!path.is_partial()).then_some(Self { cycles, waves: waves as f64 / engines })
    }

    /// The mean over those of a build's dispatches that have one.
    fn of(build: &TracedBuild) -> Option<Self> {
        let paths: Vec<Self> = build.facts().filter_map(|facts| facts.path).collect();
        let count = paths.len() as f64;
        let mut mean = Self::default();
        for path in &paths {
            mean.waves += path.waves / count;
            for (sum, cycles) in mean.cycles.iter_mut().zip(path.cycles) {
                *sum += cycles / count;
            }
        }
        (!paths.is_empty()).then_some(mean)
    }

    fn total(&self) -> f64 {
        self.cycles.iter().sum()
    }
}

/// The critical path of a traced compute unit, before and after.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PathChange {
    /// Its length. The changes of the kinds add up to its change.
    pub cycles: Change,
    /// Whether the unit ran about as many waves on both sides. If not, only the shares compare.
    pub same_waves: bool,
    /// Those that are on either path, the largest change first.
    pub kinds: Vec<KindChange>,
}

/// One kind of a [`PathChange`].
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KindChange {
    /// Which.
    pub kind: Kind,
    /// Its cycles.
    pub cycles: Change,
    /// Its share of the path, from 0 to 1.
    pub share: Change,
}

impl PathChange {
    /// `None` unless both builds have a whole path.
    pub(super) fn of(builds: [&TracedBuild; 2]) -> Option<Self> {
        let paths = both(builds.map(PathProfile::of))?;
        let mut kinds = Vec::new();
        for (at, kind) in Kind::ALL.into_iter().enumerate() {
            let cycles = paths.map(|path| path.cycles[at]);
            if cycles != [0.0; 2] {
                let share = Change::new(paths.map(|path| path.cycles[at] / path.total()));
                kinds.push(KindChange { kind, cycles: Change::new(cycles), share });
            }
        }
        kinds.greatest_first(|kind| real_key(kind.cycles.change.abs()));
        let [before, after] = paths.map(|path| path.waves);
        let same_waves = (after - before).abs() <= WORK_TOLERANCE * before.max(after);
        Some(Self { cycles: Change::new(paths.map(|path| path.total())), same_waves, kinds })
    }
}

/// One kind of a variant's critical path.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KindShare {
    /// Which.
    pub kind: Kind,
    /// Its cycles on a traced compute unit, on average.
    pub cycles: f64,
    /// Its share of the path, from 0 to 1.
    pub share: f64,
}

/// The kinds that are on a build's path, the longest first. Empty without a whole path.
pub(super) fn kinds_of(build: &TracedBuild) -> Vec<KindShare> {
    let Some(path) = PathProfile::of(build) else { return Vec::new() };
    let mut kinds = Vec::new();
    for (kind, cycles) in Kind::ALL.into_iter().zip(path.cycles).filter(|(_, cycles)| *cycles > 0.0) {
        kinds.push(KindShare { kind, cycles, share: cycles / path.total() });
    }
    kinds.greatest_first(|kind| real_key(kind.cycles));
    kinds
}
