//! Time by ROCTx range or PyTorch annotation. An operation belongs to the ranges that were open at its launch.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use wavelens_core::Order;
use wavelens_core::activity::{Gpu, Span};

use super::Context;

/// All instances of one range in a run. Ranges nest, so only the innermost figures add up.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct RangeTimes {
    /// The run's name.
    pub run: String,
    /// The range's message.
    pub name: Arc<str>,
    /// How many times it was open. Within a phase, only those instances count that have a selected operation.
    pub instances: u64,
    /// How long it was open.
    pub host_ns: u64,
    /// The kernels and copies that were launched in it.
    pub operations: u64,
    /// The sum of their durations.
    pub operation_ns: u64,
    /// The time from each instance's first operation's start to its last one's end.
    pub projected_ns: u64,
    /// The operations that no range inside it has.
    pub innermost_operations: u64,
    /// The sum of their durations.
    pub innermost_ns: u64,
    /// The stretches of `projected_ns`, from the run's first operation. Those with less than a slice between them are
    /// joined. It is not in the JSON.
    #[serde(skip)]
    pub stretches: Vec<Span>,
}

#[derive(Default)]
struct NameTotals {
    times: RangeTimes,
    projections: Vec<Span>,
    /// The number of the last operation that was added, which a range inside itself must not add twice.
    last_operation: Option<usize>,
}

pub(super) fn range_times(context: &Context) -> Vec<RangeTimes> {
    let host = &context.activity.host;
    let ranges = &host.ranges;
    if ranges.all().is_empty() {
        return Vec::new();
    }
    let mut by_name = BTreeMap::<u32, NameTotals>::new();
    let mut projections: Vec<Option<Span>> = vec![None; ranges.all().len()];
    for (number, operation) in context.activity.gpus.iter().flat_map(Gpu::selected).enumerate() {
        let Some(moment) = host.launch_moment(operation.launcher, Some(operation.time)) else { continue };
        let duration_ns = operation.time.duration_ns();
        for place in host.open_at(ranges, moment) {
            projections[place as usize] = Some(operation.time.hull_with(projections[place as usize]));
            let totals = by_name.entry(ranges[place].name).or_default();
            if totals.last_operation.replace(number) != Some(number) {
                totals.times.operations += 1;
                totals.times.operation_ns = totals.times.operation_ns.saturating_add(duration_ns);
            }
        }
        if let Some(place) = host.innermost(ranges, moment) {
            let times = &mut by_name.entry(ranges[place].name).or_default().times;
            times.innermost_operations += 1;
            times.innermost_ns = times.innermost_ns.saturating_add(duration_ns);
        }
    }

    for (range, projection) in ranges.all().iter().zip(projections) {
        if projection.is_some() || context.activity.phase.is_none() {
            let totals = by_name.entry(range.name).or_default();
            totals.times.instances += 1;
            totals.times.host_ns = totals.times.host_ns.saturating_add(range.time.duration_ns());
            totals.projections.extend(projection);
        }
    }
    let mut all = Vec::new();
    for (name, totals) in by_name {
        let stretches = Span::merged(totals.projections);
        all.push(RangeTimes {
            run: context.run.to_owned(),
            name: host.names[name as usize].clone(),
            projected_ns: Span::total_ns(&stretches),
            stretches: coarsened(&stretches, context),
            ..totals.times
        });
    }
    all.greatest_first(|range| [range.operation_ns, range.host_ns]);
    all.truncate(context.settings.top);
    all
}

fn coarsened(stretches: &[Span], context: &Context) -> Vec<Span> {
    let origin_ns = context.activity.origin_ns;
    let Some(first) = stretches.first() else { return Vec::new() };
    let slice_ns = first.hull_with(stretches.last().copied()).duration_ns() / context.settings.slices.max(1) as u64;
    let mut joined: Vec<Span> = Vec::new();
    for stretch in stretches {
        let stretch = stretch.since(origin_ns);
        match joined.last_mut().filter(|last| stretch.start_ns - last.end_ns < slice_ns) {
            Some(last) => last.end_ns = stretch.end_ns,
            None => joined.push(stretch),
        }
    }
    joined
}
