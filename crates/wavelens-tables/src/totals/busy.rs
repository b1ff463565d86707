//! How long each GPU was busy, and over what span.

use std::sync::Arc;

use serde::Serialize;
use wavelens_core::activity::{Gpu, Union};

use crate::activity::{ByGpu, Place};
use crate::model::{Record, Span};

/// Past this many operations, which take 16 bytes each, busy time is not worked out.
const OPERATION_LIMIT: usize = 16_000_000;

/// How much one process used one GPU.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GpuUse {
    /// What tells it from the run's other GPUs.
    pub gpu: String,
    /// The GPU, as the files name it.
    pub agent: Option<Arc<str>>,
    /// The process id.
    pub process: Option<u64>,
    /// The time in which any kernel or copy ran.
    pub busy_ns: u64,
    /// From the first one's start to the last one's end.
    pub span_ns: u64,
}

impl GpuUse {
    /// Of the operations in a phase, if it has any.
    pub(super) fn of_selected(gpu: &Gpu) -> Option<Self> {
        gpu.selected().next()?;
        let mut busy = Union::default();
        for operation in gpu.selected() {
            busy.add(operation.time);
        }
        Some(Self {
            gpu: gpu.label.clone(),
            agent: gpu.agent.clone(),
            process: gpu.process,
            busy_ns: busy.length_ns(),
            span_ns: Span::total_ns(&gpu.stretches()),
        })
    }
}

/// Collects the times of operations, which come in any order.
#[derive(Debug)]
pub(super) struct BusyTimes {
    /// `None` past a limit.
    times: Option<ByGpu<Span>>,
    count: usize,
}

impl Default for BusyTimes {
    fn default() -> Self {
        Self { times: Some(ByGpu::default()), count: 0 }
    }
}

impl BusyTimes {
    pub fn add(&mut self, record: &Record) {
        let Some((times, time)) = self.times.as_mut().zip(record.time()) else { return };
        let outcome = match record {
            Record::Dispatch(dispatch) => times.add_kernel(dispatch, time),
            Record::Copy(copy) => times.add_copy(copy, time),
            _ => return,
        };
        self.count += 1;
        if outcome.is_err() || self.count > OPERATION_LIMIT {
            self.times = None;
        }
    }

    pub fn finish(self) -> Vec<GpuUse> {
        let (by_place, _) = self.times.unwrap_or_default().finish();
        let places: Vec<Place> = by_place.keys().copied().collect();
        let mut uses = Vec::new();
        for (place, times) in by_place {
            let pieces = Span::merged(times);
            let Some(first) = pieces.first() else { continue };
            uses.push(GpuUse {
                gpu: place.label(places.iter().copied()),
                agent: place.agent.map(|agent| agent.to_string().into()),
                process: place.process,
                busy_ns: Span::total_ns(&pieces),
                span_ns: first.hull_with(pieces.last().copied()).duration_ns(),
            });
        }
        uses
    }
}
