//! A GPU's span as compute, exposed collectives, exposed copies and idle time.

use serde::Serialize;
use wavelens_core::activity::{Gpu, Span, Union};

use super::Context;
use super::kind::OperationKind;

/// What a GPU's span is made of. Compute, the two exposed times and idle time add up to it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Split {
    /// How many kernels and copies ran.
    pub operations: u64,
    /// When the first started.
    pub start_ns: u64,
    /// When the last ended.
    pub end_ns: u64,
    /// How many separate times the span consists of: one, or one for each instance of a selected range.
    pub stretches: usize,
    /// From the first start to the last end, of each stretch.
    pub span_ns: u64,
    /// While anything ran.
    pub busy_ns: u64,
    /// While a kernel ran that is neither a collective nor a copy.
    pub compute_ns: u64,
    /// While a collective ran, and no such kernel.
    pub exposed_collective_ns: u64,
    /// While only copies ran.
    pub exposed_copy_ns: u64,
    /// While nothing ran.
    pub idle_ns: u64,
    /// While a collective ran, exposed or not.
    pub collective_ns: u64,
    /// While a copy ran, exposed or not.
    pub copy_ns: u64,
    /// The share of the collectives' time that compute hides, from 0 to 1.
    pub overlap: Option<f64>,
    /// The same split over time, from the start to the end.
    pub slices: Vec<Slice>,
}

/// A part of the time. What the three figures leave of it is idle.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is as in `Split`")]
pub struct Slice {
    pub start_ns: u64,
    pub end_ns: u64,
    pub compute_ns: u64,
    pub exposed_collective_ns: u64,
    pub exposed_copy_ns: u64,
}

/// A union of operations, measured as a whole and slice by slice.
struct Cover<'a> {
    slices: &'a [Span],
    union: Union,
    by_slice: Vec<u64>,
    /// The slices before this one are over.
    current: usize,
}

impl<'a> Cover<'a> {
    fn new(slices: &'a [Span]) -> Self {
        Self { slices, union: Union::default(), by_slice: vec![0; slices.len()], current: 0 }
    }

    fn add(&mut self, time: Span) {
        let new = self.union.add(time);
        while let Some(slice) = self.slices.get(self.current) {
            self.by_slice[self.current] += slice.overlap_ns(new);
            if new.end_ns <= slice.end_ns {
                break;
            }
            self.current += 1;
        }
    }
}

fn slices_of(whole: Span, count: usize) -> Vec<Span> {
    let length = whole.duration_ns().div_ceil(count.max(1) as u64).max(1);
    let starts = (0..whole.duration_ns().div_ceil(length)).map(|number| whole.start_ns + number * length);
    starts.map(|start_ns| Span { start_ns, end_ns: start_ns.saturating_add(length).min(whole.end_ns) }).collect()
}

impl Split {
    /// `stretches` are the GPU's, of which there is at least one.
    pub(super) fn of(context: &Context, gpu: &Gpu, stretches: &[Span]) -> Self {
        let whole = stretches[0].hull_with(stretches.last().copied());
        let slices = slices_of(whole, context.settings.slices);
        let mut compute = Cover::new(&slices);
        let mut kernels = Cover::new(&slices);
        let mut all = Cover::new(&slices);
        let mut collectives = Union::default();
        let mut copies = Union::default();
        let mut operations = 0;
        for operation in gpu.selected() {
            let kind = context.kinds[operation.work as usize];
            match kind {
                OperationKind::Compute => compute.add(operation.time),
                OperationKind::Collective => _ = collectives.add(operation.time),
                OperationKind::Copy => _ = copies.add(operation.time),
            }
            if kind != OperationKind::Copy {
                kernels.add(operation.time);
            }
            all.add(operation.time);
            operations += 1;
        }

        let origin_ns = context.activity.origin_ns;
        let span_ns = Span::total_ns(stretches);
        let busy_ns = all.union.length_ns();
        let collective_ns = collectives.length_ns();
        let exposed_collective_ns = kernels.union.length_ns() - compute.union.length_ns();
        let slices = slices.iter().enumerate().map(|(number, slice)| Slice {
            start_ns: slice.start_ns - origin_ns,
            end_ns: slice.end_ns - origin_ns,
            compute_ns: compute.by_slice[number],
            exposed_collective_ns: kernels.by_slice[number] - compute.by_slice[number],
            exposed_copy_ns: all.by_slice[number] - kernels.by_slice[number],
        });
        Self {
            operations,
            start_ns: whole.start_ns - origin_ns,
            end_ns: whole.end_ns - origin_ns,
            stretches: stretches.len(),
            span_ns,
            busy_ns,
            compute_ns: compute.union.length_ns(),
            exposed_collective_ns,
            exposed_copy_ns: busy_ns - kernels.union.length_ns(),
            idle_ns: span_ns - busy_ns,
            collective_ns,
            copy_ns: copies.length_ns(),
            overlap: (collective_ns > 0).then(|| 1.0 - exposed_collective_ns as f64 / collective_ns as f64),
            slices: slices.collect(),
        }
    }
}
