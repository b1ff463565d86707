//! The tidy tables and their columns. Each table also has `run` as its first column.

use std::borrow::Cow;
use std::fmt::Display;

use wavelens::tables::{
    Agent, Allocation, Call, Counter, Counters, Dispatch, MemoryCopy, Run, Sample, Span, Subject, Total,
};

use super::writer::Value;

/// How a column's cell is got from a record.
pub enum Get<T> {
    Integer(fn(&T) -> Option<u64>),
    Real(fn(&T) -> Option<f64>),
    Text(for<'a> fn(&'a T) -> Option<Cow<'a, str>>),
}

use Get::{Integer, Real, Text};

impl<T> Get<T> {
    /// The cell of `record`, or an empty one of the column's type.
    pub fn value<'a>(&self, record: Option<&'a T>) -> Value<'a> {
        match self {
            Integer(get) => Value::Integer(record.and_then(get)),
            Real(get) => Value::Real(record.and_then(get)),
            Text(get) => Value::Text(record.and_then(get)),
        }
    }
}

pub type Columns<T> = &'static [(&'static str, Get<T>)];

fn text(text: &str) -> Option<Cow<'_, str>> {
    Some(Cow::Borrowed(text))
}

fn shown(value: Option<impl Display>) -> Option<Cow<'static, str>> {
    value.map(|value| value.to_string().into())
}

/// Addresses and lane masks use all 64 bits, which a signed column cannot hold.
fn hex(value: Option<u64>) -> Option<Cow<'static, str>> {
    value.map(|value| format!("{value:#018x}").into())
}

pub const RUNS: Columns<Run> =
    &[("profiler", Text(|run| text(run.profiler()))), ("passes", Integer(|run| Some(run.passes() as u64)))];

pub const AGENTS: Columns<Agent> = &[
    ("kind", Text(|agent| shown(Some(agent.kind)))),
    ("absolute_index", Integer(|agent| Some(agent.absolute_index))),
    ("relative_index", Integer(|agent| Some(agent.relative_index))),
    ("type_index", Integer(|agent| Some(agent.type_index))),
    ("name", Text(|agent| text(&agent.name))),
    ("product_name", Text(|agent| text(&agent.product_name))),
    ("compute_units", Integer(|agent| agent.compute_units)),
];

/// Columns, followed by those of the record's time.
macro_rules! timed {
    ($($column:expr,)+) => {
        &[
            $($column,)+
            ("start_ns", Integer(|record| record.time.map(|time| time.start_ns))),
            ("end_ns", Integer(|record| record.time.map(|time| time.end_ns))),
            ("duration_ns", Integer(|record| record.time.map(Span::duration_ns))),
            ("process_id", Integer(|record| record.process)),
            ("correlation_id", Integer(|record| record.correlation)),
        ]
    };
}

pub const DISPATCHES: Columns<Dispatch> = timed![
    ("dispatch_id", Integer(|dispatch| dispatch.id)),
    ("kernel", Text(|dispatch| text(&dispatch.kernel))),
    ("agent", Text(|dispatch| shown(dispatch.agent))),
    ("queue_id", Integer(|dispatch| dispatch.queue)),
    ("stream_id", Integer(|dispatch| dispatch.stream)),
    ("thread_id", Integer(|dispatch| dispatch.thread)),
    ("grid_size", Integer(|dispatch| dispatch.grid_size)),
    ("workgroup_size", Integer(|dispatch| dispatch.workgroup_size)),
    ("lds_bytes", Integer(|dispatch| dispatch.lds_bytes)),
    ("scratch_bytes", Integer(|dispatch| dispatch.scratch_bytes)),
    ("vgprs", Integer(|dispatch| dispatch.vgprs)),
    ("accum_vgprs", Integer(|dispatch| dispatch.accum_vgprs)),
    ("sgprs", Integer(|dispatch| dispatch.sgprs)),
];

/// A dispatch and one of its values.
pub type CounterRow = (Counters, Counter);

pub const COUNTERS: Columns<CounterRow> = &[
    ("pass", Integer(|(counters, _)| Some(counters.pass as u64))),
    ("dispatch_id", Integer(|(counters, _)| counters.dispatch.id)),
    ("kernel", Text(|(counters, _)| text(&counters.dispatch.kernel))),
    ("agent", Text(|(counters, _)| shown(counters.dispatch.agent))),
    ("process_id", Integer(|(counters, _)| counters.dispatch.process)),
    ("counter", Text(|(_, counter)| text(&counter.name))),
    ("instance", Integer(|(_, counter)| counter.instance.map(u64::from))),
    ("value", Real(|(_, counter)| Some(counter.value))),
];

pub const COPIES: Columns<MemoryCopy> = timed![
    ("direction", Text(|copy| text(&copy.direction))),
    ("source_agent", Text(|copy| shown(copy.source))),
    ("destination_agent", Text(|copy| shown(copy.destination))),
    ("bytes", Integer(|copy| copy.bytes)),
    ("stream_id", Integer(|copy| copy.stream)),
];

pub const ALLOCATIONS: Columns<Allocation> = timed![
    ("operation", Text(|allocation| text(&allocation.operation))),
    ("agent", Text(|allocation| shown(allocation.agent))),
    ("address", Text(|allocation| hex(allocation.address))),
    ("bytes", Integer(|allocation| allocation.bytes)),
];

pub const CALLS: Columns<Call> = timed![
    ("domain", Text(|call| text(&call.domain))),
    ("name", Text(|call| text(&call.name))),
    ("thread_id", Integer(|call| call.thread)),
];

pub const SAMPLES: Columns<Sample> = &[
    ("time_ns", Integer(|sample| sample.time_ns)),
    ("dispatch_id", Integer(|sample| sample.dispatch)),
    ("instruction", Text(|sample| text(&sample.instruction))),
    ("source", Text(|sample| text(&sample.source))),
    ("exec_mask", Text(|sample| hex(sample.exec_mask))),
    ("issued", Integer(|sample| sample.issued.map(u64::from))),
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
    ("calls", Integer(|total| Some(total.calls))),
    ("total_ns", Integer(|total| Some(total.total_ns))),
    ("min_ns", Integer(|total| total.min_ns)),
    ("max_ns", Integer(|total| total.max_ns)),
    ("stddev_ns", Real(|total| total.stddev_ns)),
];
