//! The tables of totals: kernels, and counters with their passes joined and their instances added.

use std::io;
use std::sync::Arc;

use wavelens_render::tidy::{Cell, Heading, RowWriter};

use super::schema::Get::{Count, Real, Text};
use super::schema::{Columns, cells, headings, text};
use crate::tables::{Grouping, RunDispatchCounters, RunTimes, Timing};

const OWNER: &str = "run";

const KERNELS: Columns<Timing> = &[
    ("kernel", Text(|kernel| text(&kernel.name))),
    ("calls", Count(|kernel| Some(kernel.calls))),
    ("total_ns", Count(|kernel| kernel.total_ns)),
    ("min_ns", Count(|kernel| kernel.min_ns)),
    ("max_ns", Count(|kernel| kernel.max_ns)),
    ("mean_ns", Real(|kernel| kernel.mean_ns)),
    ("stddev_ns", Real(|kernel| kernel.stddev_ns)),
    ("percent", Real(|kernel| kernel.percent)),
];

struct CounterRow {
    dispatch_id: Option<u64>,
    kernel: Arc<str>,
    duration_ns: Option<u64>,
    counter: Arc<str>,
    value: f64,
}

const COUNTERS: Columns<CounterRow> = &[
    ("dispatch_id", Count(|row| row.dispatch_id)),
    ("kernel", Text(|row| text(&row.kernel))),
    ("duration_ns", Count(|row| row.duration_ns)),
    ("counter", Text(|row| text(&row.counter))),
    ("value", Real(|row| Some(row.value))),
];

pub fn kernel_headings() -> Vec<Heading> {
    headings(OWNER, KERNELS)
}

pub fn group_headings(by: Grouping) -> Vec<Heading> {
    kernel_headings().into_iter().chain([(by.noun(), Cell::Text(None))]).collect()
}

pub fn counter_headings() -> Vec<Heading> {
    headings(OWNER, COUNTERS)
}

pub fn write_kernels(writer: &mut dyn RowWriter, run: &RunTimes) -> io::Result<()> {
    for kernel in &run.kernels {
        writer.row(&mut cells(&run.run, KERNELS, kernel))?;
    }
    Ok(())
}

pub fn write_groups(writer: &mut dyn RowWriter, run: &RunTimes) -> io::Result<()> {
    for group in run.grouped.iter().flat_map(|grouped| &grouped.groups) {
        for kernel in &group.kernels {
            writer.row(&mut cells(&run.run, KERNELS, kernel).chain([Cell::Text(text(&group.timing.name))]))?;
        }
    }
    Ok(())
}

pub fn write_counters(writer: &mut dyn RowWriter, run: &RunDispatchCounters) -> io::Result<()> {
    for dispatch in &run.dispatches {
        for (counter, value) in &dispatch.values {
            let row = CounterRow {
                dispatch_id: dispatch.id,
                kernel: Arc::clone(&dispatch.kernel),
                duration_ns: dispatch.duration_ns,
                counter: Arc::clone(counter),
                value: *value,
            };
            writer.row(&mut cells(&run.run, COUNTERS, &row))?;
        }
    }
    Ok(())
}
