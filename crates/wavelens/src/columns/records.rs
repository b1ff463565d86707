//! The columns of the records of tables. An export puts `run` before them.

use std::borrow::Cow;
use std::fmt::Display;

use super::schema::Get::{Count, Real, Text};
use super::schema::{Columns, text};
use crate::tables::{
    Agent, Allocation, Call, Counter, Counters, Dispatch, MemoryCopy, Run, Sample, Span, Subject, Total,
};

fn shown(value: Option<impl Display>) -> Option<Cow<'static, str>> {
    value.map(|value| value.to_string().into())
}

/// Addresses and lane masks use all 64 bits, which a signed column cannot hold.
fn hex(value: Option<u64>) -> Option<Cow<'static, str>> {
    value.map(|value| format!("{value:#018x}").into())
}

pub const RUNS: Columns<Run> =
    &[("profiler", Text(|run| text(run.profiler()))), ("passes", Count(|run| Some(run.passes() as u64)))];

pub const AGENTS: Columns<Agent> = &[
    ("kind", Text(|agent| shown(Some(agent.kind)))),
    ("absolute_index", Count(|agent| Some(agent.absolute_index))),
    ("relative_index", Count(|agent| Some(agent.relative_index))),
    ("type_index", Count(|agent| Some(agent.type_index))),
    ("name", Text(|agent| text(&agent.name))),
    ("product_name", Text(|agent| text(&agent.product_name))),
    ("compute_units", Count(|agent| agent.compute_units)),
];

/// Columns, followed by those of the record's time.
macro_rules! timed {
    ($($column:expr,)+) => {
        &[
            $($column,)+
            ("start_ns", Count(|record| record.time.map(|time| time.start_ns))),
            ("end_ns", Count(|record| record.time.map(|time| time.end_ns))),
            ("duration_ns", Count(|record| record.time.map(Span::duration_ns))),
            ("process_id", Count(|record| record.process)),
            ("correlation_id", Count(|record| record.correlation)),
        ]
    };
}

pub const DISPATCHES: Columns<Dispatch> = timed![
    ("dispatch_id", Count(|dispatch| dispatch.id)),
    ("kernel", Text(|dispatch| text(&dispatch.kernel))),
    ("agent", Text(|dispatch| shown(dispatch.agent))),
    ("queue_id", Count(|dispatch| dispatch.queue)),
    ("stream_id", Count(|dispatch| dispatch.stream)),
    ("thread_id", Count(|dispatch| dispatch.thread)),
    ("grid_size", Count(|dispatch| dispatch.grid_size)),
    ("workgroup_size", Count(|dispatch| dispatch.workgroup_size)),
    ("lds_bytes", Count(|dispatch| dispatch.lds_bytes)),
    ("scratch_bytes", Count(|dispatch| dispatch.scratch_bytes)),
    ("vgprs", Count(|dispatch| dispatch.vgprs)),
    ("accum_vgprs", Count(|dispatch| dispatch.accum_vgprs)),
    ("sgprs", Count(|dispatch| dispatch.sgprs)),
];

/// A dispatch and one of its values.
pub type CounterRow = (Counters, Counter);

pub const COUNTERS: Columns<CounterRow> = &[
    ("pass", Count(|(counters, _)| Some(counters.pass as u64))),
    ("dispatch_id", Count(|(counters, _)| counters.dispatch.id)),
    ("kernel", Text(|(counters, _)| text(&counters.dispatch.kernel))),
    ("agent", Text(|(counters, _)| shown(counters.dispatch.agent))),
    ("process_id", Count(|(counters, _)| counters.dispatch.process)),
    ("counter", Text(|(_, counter)| text(&counter.name))),
    ("instance", Count(|(_, counter)| counter.instance.map(u64::from))),
    ("value", Real(|(_, counter)| Some(counter.value))),
];

pub const COPIES: Columns<MemoryCopy> = timed![
    ("direction", Text(|copy| text(&copy.direction))),
    ("source_agent", Text(|copy| shown(copy.source))),
    ("destination_agent", Text(|copy| shown(copy.destination))),
    ("bytes", Count(|copy| copy.bytes)),
    ("stream_id", Count(|copy| copy.stream)),
];

pub const ALLOCATIONS: Columns<Allocation> = timed![
    ("operation", Text(|allocation| text(&allocation.operation))),
    ("agent", Text(|allocation| shown(allocation.agent))),
    ("address", Text(|allocation| hex(allocation.address))),
    ("bytes", Count(|allocation| allocation.bytes)),
];

pub const CALLS: Columns<Call> = timed![
    ("domain", Text(|call| text(&call.domain))),
    ("name", Text(|call| text(&call.name))),
    ("thread_id", Count(|call| call.thread)),
];

pub const SAMPLES: Columns<Sample> = &[
    ("time_ns", Count(|sample| sample.time_ns)),
    ("dispatch_id", Count(|sample| sample.dispatch)),
    ("instruction", Text(|sample| text(&sample.instruction))),
    ("source", Text(|sample| text(&sample.source))),
    ("exec_mask", Text(|sample| hex(sample.exec_mask))),
    ("issued", Count(|sample| sample.issued.map(u64::from))),
    ("stall_reason", Text(|sample| sample.stall_reason.as_deref().and_then(text))),
];

fn subject(total: &Total) -> Option<Cow<'_, str>> {
    text(match total.subject {
        Subject::Kernel => "kernel",
        Subject::Call => "call",
        Subject::Copy => "copy",
        Subject::Marker => "marker",
        _ => "other",
    })
}

pub const STATISTICS: Columns<Total> = &[
    ("subject", Text(subject)),
    ("name", Text(|total| text(&total.name))),
    ("calls", Count(|total| Some(total.calls))),
    ("total_ns", Count(|total| Some(total.total_ns))),
    ("min_ns", Count(|total| total.min_ns)),
    ("max_ns", Count(|total| total.max_ns)),
    ("stddev_ns", Real(|total| total.stddev_ns)),
];
