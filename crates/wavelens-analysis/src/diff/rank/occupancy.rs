//! The one figure of occupancy that a ranking shows, at far less cost than an explanation.

use wavelens_sqtt::{Batch, Wants};

use crate::residency::ResidencyCounter;
use crate::{Analysis, DispatchInfo, Program};

/// Finds the most waves of a dispatch's kernel that one SIMD held at a time.
#[derive(Debug, Default)]
pub struct PeakWaves {
    own: ResidencyCounter,
    later_engines: Vec<ResidencyCounter>,
}

impl Analysis for PeakWaves {
    type Output = Option<u32>;

    fn wants(&self) -> Wants {
        Wants::OCCUPANCY_UNORDERED
    }

    fn accept(&mut self, _program: &Program, batch: Batch<'_>) {
        if let Batch::Occupancy(records) = batch {
            self.own.add(records);
        }
    }

    fn merge(&mut self, other: Self) {
        self.later_engines.push(other.own);
        self.later_engines.extend(other.later_engines);
    }

    fn finish(self, dispatch: &DispatchInfo<'_>) -> Option<u32> {
        let entry = dispatch.entry?;
        let engines = self.later_engines.iter().chain([&self.own]);
        engines.filter_map(|engine| engine.kernel(entry)).map(|kernel| kernel.peak).max()
    }
}
