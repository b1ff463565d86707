//! Rows into records. A cell that cannot be read costs only itself, unless its record is nothing without it.

mod cells;

use std::sync::Arc;

use wavelens_core::DiagnosticKind;

use super::Problem;
use super::layout::{Layout, is_undefined};
use super::pushes::POP;
use super::shape::{Field, Shape};
use super::words::{self, Cache};
use crate::delimited::number::Precision;
use crate::delimited::{Damage, Row};
use crate::model::*;

/// What was read from some rows.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub records: Vec<(u64, Record)>,
    pub problems: Vec<Problem>,
}

/// What one thread keeps from row to row.
#[derive(Debug, Default)]
pub(super) struct Parser {
    pub batch: Batch,
    names: Cache<Arc<str>>,
    directions: Cache<Arc<str>>,
    counters: Cache<Counter>,
    /// The trailing cells of the row before, if its counter went into the batch's last record.
    trailing: Option<Vec<u8>>,
    /// What is wrong with single cells of the current row.
    faults: Vec<Damage>,
    /// Whether the dispatch of the batch's last record lacks a cell that could not be read.
    is_last_doubtful: bool,
}

impl Parser {
    /// Adds a row's records to the batch, or else why it has none.
    #[inline]
    pub fn parse(&mut self, layout: &Layout, row: Result<Row, Damage>) {
        let result = row.and_then(|row| {
            Reading { layout, row, parser: self }.records()?;
            if row.is_repaired() {
                let message = "this row was glued to another or had unescaped text; it was recovered";
                self.batch.problems.push((DiagnosticKind::RepairedRow, row.line(), message.into()));
            }
            Ok(())
        });
        if !self.faults.is_empty() {
            self.report_faults(result.is_ok());
        }
        if let Err(damage) = result {
            self.trailing = None;
            self.batch.problems.push((
                DiagnosticKind::DamagedRow,
                damage.line,
                damage.message + "; the row is left out",
            ));
        }
    }

    #[cold]
    fn report_faults(&mut self, is_row_kept: bool) {
        for fault in self.faults.drain(..).filter(|_| is_row_kept) {
            let message = fault.message + "; the value is left out";
            self.batch.problems.push((DiagnosticKind::DamagedRow, fault.line, message));
        }
    }

    pub fn take_batch(&mut self) -> Batch {
        self.trailing = None;
        let next = Batch { records: Vec::with_capacity(self.batch.records.len()), problems: Vec::new() };
        std::mem::replace(&mut self.batch, next)
    }
}

/// One row being read.
struct Reading<'a> {
    layout: &'a Layout,
    row: Row<'a>,
    parser: &'a mut Parser,
}

impl Reading<'_> {
    #[inline]
    fn records(&mut self) -> Result<(), Damage> {
        let record = match self.layout.shape {
            Shape::LongCounters => return self.long_counter(),
            Shape::WideCounters => return self.wide_counters(),
            Shape::Dispatches => Record::Dispatch(self.dispatch()?),
            Shape::Agents => Record::Agent(self.agent_info()?),
            Shape::Copies => Record::Copy(self.copy(Field::Direction)?),
            Shape::Allocations | Shape::Scratch => Record::Allocation(self.allocation()?),
            Shape::Calls => match self.call(Field::Function)? {
                call if words::is_marker_domain(&call.domain) => Record::Marker(call),
                call => Record::Call(call),
            },
            Shape::Operations => self.operation()?,
            Shape::MarkerEdges => Record::Marker(self.marker_edge()?),
            Shape::Samples => Record::Sample(self.sample()?),
            Shape::Totals => Record::Total(self.total()?),
        };
        self.check_faults()?;
        self.push(record);
        Ok(())
    }

    fn push(&mut self, record: Record) {
        self.parser.batch.records.push((self.row.line(), record));
    }

    fn dispatch(&mut self) -> Result<Dispatch, Damage> {
        let names_kernel = self.layout.columns.has(Field::Kernel);
        Ok(Dispatch {
            id: self.integer(Field::DispatchId),
            kernel: if names_kernel { self.required_name(Field::Kernel)? } else { Arc::default() },
            agent: self.agent(Field::Agent),
            process: self.integer(Field::Process),
            section: self.section(),
            thread: self.integer(Field::Thread),
            queue: self.integer(Field::Queue),
            stream: self.integer(Field::Stream),
            correlation: self.integer(Field::Correlation),
            grid_size: self.volume(Field::Grid, Field::GridY, Field::GridZ),
            workgroup_size: self.volume(Field::Workgroup, Field::WorkgroupY, Field::WorkgroupZ),
            lds_bytes: self.integer(Field::Lds),
            scratch_bytes: self.integer(Field::Scratch),
            vgprs: self.integer(Field::Vgprs),
            accum_vgprs: self.integer(Field::AccumVgprs),
            sgprs: self.integer(Field::Sgprs),
            collective: None,
            time: self.dispatch_time(),
            median_ns: None,
        })
    }

    #[inline]
    fn counter_value(&mut self, column: usize) -> Option<f64> {
        self.row.real(column).unwrap_or_else(|damage| {
            let code = if is_undefined(&self.row, column) {
                DiagnosticKind::NoCounterValue
            } else {
                DiagnosticKind::DamagedRow
            };
            self.note(code, damage.message + "; the value is left out");
            None
        })
    }

    #[inline]
    fn long_counter(&mut self) -> Result<(), Damage> {
        let row = self.row;
        let name = self.at(Field::CounterName);
        let value = self.at(Field::CounterValue);
        let counter = self.parser.counters.get(row.bytes(name), || words::counter(&row.text(name)));
        if counter.name.is_empty() {
            return Err(row.fault(name, "is empty"));
        }
        if !self.continues_dispatch() {
            self.start_counters()?;
        }
        if row.bytes(value).trim_ascii().is_empty() {
            self.note(DiagnosticKind::NoCounterValue, format!("{} has no value", counter.name));
        }
        if let Some(value) = self.counter_value(value)
            && let Some((_, Record::Counters(counters))) = self.parser.batch.records.last_mut()
        {
            counters.values.push(Counter { value, ..counter });
        }
        Ok(())
    }

    /// Whether this row differs from the one before only in its counter.
    #[inline]
    fn continues_dispatch(&self) -> bool {
        let Some(mut rest) = self.parser.trailing.as_deref() else { return false };
        if self.row.unchanged() < self.layout.leading {
            return false;
        }
        for &column in &self.layout.trailing {
            match rest.strip_prefix(self.row.bytes(column)) {
                Some([b'\n', after @ ..]) => rest = after,
                _ => return false,
            }
        }
        true
    }

    /// Makes the batch's last record that of this row's dispatch.
    fn start_counters(&mut self) -> Result<(), Damage> {
        let dispatch = self.dispatch()?;
        self.check_faults()?;
        let is_doubtful = !self.parser.faults.is_empty();
        let was_doubtful = std::mem::replace(&mut self.parser.is_last_doubtful, is_doubtful);
        let trailing = self.parser.trailing.get_or_insert_default();
        trailing.clear();
        for &column in &self.layout.trailing {
            trailing.extend_from_slice(self.row.bytes(column));
            trailing.push(b'\n');
        }
        let expected = match self.parser.batch.records.last_mut() {
            Some((_, Record::Counters(last))) if last.dispatch == dispatch => return Ok(()),
            // The other rows of a dispatch make up for a cell that cannot be read in one.
            Some((_, Record::Counters(last)))
                if is_doubtful != was_doubtful && may_be_same(&last.dispatch, &dispatch) =>
            {
                if was_doubtful {
                    last.dispatch = dispatch;
                }
                self.parser.is_last_doubtful = false;
                return Ok(());
            }
            Some((_, Record::Counters(last))) => last.values.len(),
            _ => 0,
        };
        self.push(Record::Counters(Counters { pass: 1, dispatch, values: Vec::with_capacity(expected) }));
        Ok(())
    }

    fn wide_counters(&mut self) -> Result<(), Damage> {
        let dispatch = self.dispatch()?;
        self.check_faults()?;
        let layout = self.layout;
        self.push(Record::Dispatch(dispatch.clone()));
        if layout.wanted.has(Kind::Counters) && !layout.counters.is_empty() {
            let mut values = Vec::with_capacity(layout.counters.len());
            for (column, counter) in &layout.counters {
                if let Some(value) = self.counter_value(*column) {
                    values.push(Counter { value, ..counter.clone() });
                }
            }
            self.push(Record::Counters(Counters { pass: 1, dispatch, values }));
        }
        Ok(())
    }

    /// The type index is filled in once all agents are known.
    fn agent_info(&mut self) -> Result<Agent, Damage> {
        Ok(Agent {
            absolute_index: self.required(Field::NodeId)?,
            relative_index: self.required(Field::LogicalNodeId)?,
            type_index: 0,
            kind: words::agent_kind(self.row.text(self.at(Field::AgentType)).as_bytes()),
            name: self.row.text(self.at(Field::Name)).into(),
            product_name: self.row.text(self.at(Field::ProductName)).into(),
            compute_units: self.integer(Field::ComputeUnits),
            simds: self.integer(Field::Simds),
            cpu_cores: self.integer(Field::CpuCores),
            hardware: Box::new(Hardware {
                device_id: self.integer(Field::DeviceId),
                dies: self.integer(Field::Dies),
                clock_mhz: self.integer(Field::Clock),
                wave_slots: self.integer(Field::WaveSlots),
                shader_engines: self.integer(Field::ShaderEngines),
                memory_bus_bits: self.integer(Field::MemoryBus),
                memory_clock_mhz: self.integer(Field::MemoryClock),
            }),
        })
    }

    fn copy(&mut self, direction: Field) -> Result<MemoryCopy, Damage> {
        let word = self.required_name(direction)?;
        Ok(MemoryCopy {
            direction: self.parser.directions.get(word.as_bytes(), || words::direction(&word).into()),
            source: self.agent(Field::Source),
            destination: self.agent(Field::Destination),
            bytes: self.integer(Field::Bytes),
            process: self.integer(Field::Process),
            section: self.section(),
            stream: self.integer(Field::Stream),
            correlation: self.integer(Field::Correlation),
            time: self.time(Field::Start, Field::End),
        })
    }

    fn allocation(&mut self) -> Result<Allocation, Damage> {
        let operation = words::memory_operation(&self.required_name(Field::Operation)?);
        Ok(Allocation {
            agent: if words::has_agent(&operation) { self.agent(Field::Agent) } else { None },
            operation: operation.into(),
            address: self.integer(Field::Address),
            bytes: self.integer(Field::Bytes),
            process: self.integer(Field::Process),
            correlation: self.integer(Field::Correlation),
            time: self.time(Field::Start, Field::End),
        })
    }

    fn call(&mut self, name: Field) -> Result<Call, Damage> {
        let domain = self.required_name(Field::Domain)?;
        Ok(Call {
            name: if words::is_marker_domain(&domain) { self.name(name) } else { self.required_name(name)? },
            domain,
            process: self.integer(Field::Process),
            section: self.section(),
            thread: self.integer(Field::Thread),
            correlation: self.integer(Field::Correlation),
            time: self.time(Field::Start, Field::End),
        })
    }

    fn operation(&mut self) -> Result<Record, Damage> {
        Ok(if self.name(Field::Operation).to_ascii_lowercase().contains("copy") {
            Record::Copy(self.copy(Field::Operation)?)
        } else if self.name(Field::Kernel).is_empty() {
            Record::Call(self.call(Field::Operation)?)
        } else {
            Record::Dispatch(self.dispatch()?)
        })
    }

    /// One end of a range, with the range's id as its correlation id.
    fn marker_edge(&mut self) -> Result<Call, Damage> {
        let id = self.row.integer(self.at(Field::RangeId))?.filter(|&id| id != 0);
        let message = self.name(Field::Message);
        Ok(Call {
            domain: self.name(Field::Domain),
            name: if id.is_none() && message.is_empty() { POP.into() } else { message },
            process: None,
            section: 0,
            thread: None,
            correlation: id,
            time: self.time(Field::Timestamp, Field::Timestamp),
        })
    }

    /// A spreadsheet rounds a full mask of 64 lanes up and out of range.
    fn exec_mask(&mut self) -> Option<u64> {
        let column = self.at(Field::ExecMask);
        self.or_left_out(self.row.integer(column).or_else(|_| self.row.real(column).map(|_| None)))
    }

    fn sample(&mut self) -> Result<Sample, Damage> {
        let issued = self.integer(Field::Issued).map(|issued| issued != 0);
        let reason = self.row.text(self.at(Field::StallReason));
        let reason = Some(words::stall_reason(&reason)).filter(|reason| !reason.is_empty() && issued != Some(true));
        Ok(Sample {
            time_ns: self.or_left_out(self.required(Field::Timestamp).map(Some)),
            dispatch: self.integer(Field::DispatchId),
            exec_mask: self.exec_mask(),
            instruction: self.name(Field::Instruction),
            source: self.name(Field::Comment),
            issued,
            stall_reason: reason.map(|reason| self.parser.names.get(reason.as_bytes(), || reason.into())),
        })
    }

    fn total(&mut self) -> Result<Total, Damage> {
        let subject = self.layout.subject;
        let name = self.required_name(Field::Name)?;
        let total = self.at(Field::TotalNs);
        if let Some((_, Precision::Rounded)) = self.row.whole_part(total)? {
            self.note(
                DiagnosticKind::RoundedTimestamps,
                self.row.fault(total, "may have been rounded, as by a spreadsheet").message,
            );
        }
        Ok(Total {
            subject,
            name: if subject == Subject::Copy { words::direction(&name).into() } else { name },
            calls: self.required(Field::Calls)?,
            total_ns: self.required(Field::TotalNs)?,
            mean_ns: self.real(Field::MeanNs),
            min_ns: self.integer(Field::MinNs),
            max_ns: self.integer(Field::MaxNs),
            stddev_ns: self.real(Field::StdDev),
        })
    }
}

/// Whether two rows, of which one lacks a cell, are of one dispatch.
fn may_be_same(one: &Dispatch, other: &Dispatch) -> bool {
    let same_id = one.id.zip(other.id).map(|(one, other)| one == other);
    let same_time = one.time.zip(other.time).map(|(one, other)| one == other);
    one.kernel == other.kernel && same_id.or(same_time) == Some(true) && same_time != Some(false)
}
