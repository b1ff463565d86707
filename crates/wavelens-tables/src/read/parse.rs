//! Rows into records.

use std::sync::Arc;

use wavelens_core::DiagnosticKind;

use super::layout::{Layout, is_undefined};
use super::shape::{Field, Shape};
use super::words::{self, Cache};
use super::{Problem, span};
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
        if let Err(damage) = result {
            self.trailing = None;
            self.batch.problems.push((
                DiagnosticKind::DamagedRow,
                damage.line,
                damage.message + "; the row is left out",
            ));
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
        self.push(record);
        Ok(())
    }

    fn push(&mut self, record: Record) {
        self.parser.batch.records.push((self.row.line(), record));
    }

    fn note(&mut self, code: DiagnosticKind, message: String) {
        self.parser.batch.problems.push((code, self.row.line(), message));
    }

    #[inline]
    fn at(&self, field: Field) -> usize {
        self.layout.columns.at(field)
    }

    #[inline]
    fn integer(&self, field: Field) -> Result<Option<u64>, Damage> {
        self.row.integer(self.at(field))
    }

    fn required(&self, field: Field) -> Result<u64, Damage> {
        self.integer(field)?.ok_or_else(|| self.row.fault(self.at(field), "is empty"))
    }

    #[inline]
    fn name(&mut self, field: Field) -> Arc<str> {
        let (row, column) = (self.row, self.at(field));
        // A name that was copied through a web page has no-break spaces.
        self.parser.names.get(row.bytes(column), || row.text(column).replace('\u{a0}', " ").into())
    }

    fn required_name(&mut self, field: Field) -> Result<Arc<str>, Damage> {
        Some(self.name(field)).filter(|name| !name.is_empty()).ok_or_else(|| self.row.fault(self.at(field), "is empty"))
    }

    fn agent(&self, field: Field) -> Result<Option<AgentId>, Damage> {
        match words::labelled_agent(self.row.bytes(self.at(field))) {
            None => match self.integer(field) {
                Ok(number) => Ok(number.map(AgentId::Bare)),
                Err(_) => Err(self.row.fault(self.at(field), "is not a number, `Agent N`, `GPU N` or `CPU N`")),
            },
            labelled => Ok(labelled),
        }
    }

    /// rocprofiler-compute may give the mean of the passes' times, so a fraction is no fault.
    fn time(&mut self, start: Field, end: Field) -> Result<Option<Span>, Damage> {
        let (start, end) = (self.at(start), self.at(end));
        let (code, message) = match (self.row.whole_part(start)?, self.row.whole_part(end)?) {
            (None, None) => return Ok(None),
            (None, _) if start != usize::MAX => return Err(self.row.fault(start, "is empty")),
            (_, None) if end != usize::MAX => return Err(self.row.fault(end, "is empty")),
            (None, _) | (_, None) => return Ok(None),
            (Some((_, Precision::Rounded)), _) | (_, Some((_, Precision::Rounded))) => {
                let complaint = "was rounded, as by a spreadsheet; its time is left out";
                (DiagnosticKind::RoundedTimestamps, self.row.fault(start, complaint).message)
            }
            (Some((start, _)), Some((end, _))) => match span(start, end) {
                Ok(span) => return Ok(Some(span)),
                Err(message) => (DiagnosticKind::EndsBeforeStart, message),
            },
        };
        self.note(code, message);
        Ok(None)
    }

    fn volume(&self, [x, y, z]: [Field; 3]) -> Result<Option<u64>, Damage> {
        let rest = self.integer(y)?.unwrap_or(1).saturating_mul(self.integer(z)?.unwrap_or(1));
        Ok(self.integer(x)?.map(|x| x.saturating_mul(rest)))
    }

    fn dispatch(&mut self) -> Result<Dispatch, Damage> {
        Ok(Dispatch {
            id: self.integer(Field::DispatchId)?,
            kernel: self.required_name(Field::Kernel)?,
            agent: self.agent(Field::Agent)?,
            process: self.integer(Field::Process)?,
            thread: self.integer(Field::Thread)?,
            queue: self.integer(Field::Queue)?,
            stream: self.integer(Field::Stream)?,
            correlation: self.integer(Field::Correlation)?,
            grid_size: self.volume([Field::Grid, Field::GridY, Field::GridZ])?,
            workgroup_size: self.volume([Field::Workgroup, Field::WorkgroupY, Field::WorkgroupZ])?,
            lds_bytes: self.integer(Field::Lds)?,
            scratch_bytes: self.integer(Field::Scratch)?,
            vgprs: self.integer(Field::Vgprs)?,
            accum_vgprs: self.integer(Field::AccumVgprs)?,
            sgprs: self.integer(Field::Sgprs)?,
            time: self.time(Field::Start, Field::End)?,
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
        let (row, layout) = (self.row, self.layout);
        let (name, value) = (self.at(Field::CounterName), self.at(Field::CounterValue));
        let counter = self.parser.counters.get(row.bytes(name), || words::counter(&row.text(name)));
        if counter.name.is_empty() {
            return Err(row.fault(name, "is empty"));
        }
        let trails_alike = |before: &Vec<u8>| {
            let step = |rest, &column| <[u8]>::strip_prefix(rest, row.bytes(column))?.strip_prefix(b"\n");
            layout.trailing.iter().try_fold(before.as_slice(), step).is_some()
        };
        if row.unchanged() < layout.leading || !self.parser.trailing.as_ref().is_some_and(trails_alike) {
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

    /// Makes the batch's last record that of this row's dispatch.
    fn start_counters(&mut self) -> Result<(), Damage> {
        let dispatch = self.dispatch()?;
        let trailing = self.parser.trailing.get_or_insert_default();
        trailing.clear();
        for &column in &self.layout.trailing {
            trailing.extend_from_slice(self.row.bytes(column));
            trailing.push(b'\n');
        }
        let expected = match self.parser.batch.records.last() {
            Some((_, Record::Counters(last))) if last.dispatch == dispatch => return Ok(()),
            Some((_, Record::Counters(last))) => last.values.len(),
            _ => 0,
        };
        self.push(Record::Counters(Counters { pass: 1, dispatch, values: Vec::with_capacity(expected) }));
        Ok(())
    }

    fn wide_counters(&mut self) -> Result<(), Damage> {
        let (dispatch, layout) = (self.dispatch()?, self.layout);
        self.push(Record::Dispatch(dispatch.clone()));
        if layout.wanted.has(Kind::Counters) && !layout.counters.is_empty() {
            let valued = |(at, counter): &(usize, Counter)| {
                self.counter_value(*at).map(|value| Counter { value, ..counter.clone() })
            };
            let values = layout.counters.iter().filter_map(valued).collect();
            self.push(Record::Counters(Counters { pass: 1, dispatch, values }));
        }
        Ok(())
    }

    /// The type index is filled in once all agents are known.
    fn agent_info(&self) -> Result<Agent, Damage> {
        let text = |field| self.row.text(self.at(field));
        Ok(Agent {
            absolute_index: self.required(Field::NodeId)?,
            relative_index: self.required(Field::LogicalNodeId)?,
            type_index: 0,
            kind: words::agent_kind(text(Field::AgentType).as_bytes()),
            name: text(Field::Name).into(),
            product_name: text(Field::ProductName).into(),
            compute_units: self.integer(Field::ComputeUnits)?,
            simds: self.integer(Field::Simds)?,
            cpu_cores: self.integer(Field::CpuCores)?,
        })
    }

    fn copy(&mut self, direction: Field) -> Result<MemoryCopy, Damage> {
        let word = self.required_name(direction)?;
        Ok(MemoryCopy {
            direction: self.parser.directions.get(word.as_bytes(), || words::direction(&word).into()),
            source: self.agent(Field::Source)?,
            destination: self.agent(Field::Destination)?,
            bytes: self.integer(Field::Bytes)?,
            process: self.integer(Field::Process)?,
            stream: self.integer(Field::Stream)?,
            correlation: self.integer(Field::Correlation)?,
            time: self.time(Field::Start, Field::End)?,
        })
    }

    fn allocation(&mut self) -> Result<Allocation, Damage> {
        let operation = words::memory_operation(&self.required_name(Field::Operation)?);
        Ok(Allocation {
            agent: if words::has_agent(&operation) { self.agent(Field::Agent)? } else { None },
            operation: operation.into(),
            address: self.integer(Field::Address)?,
            bytes: self.integer(Field::Bytes)?,
            process: self.integer(Field::Process)?,
            correlation: self.integer(Field::Correlation)?,
            time: self.time(Field::Start, Field::End)?,
        })
    }

    fn call(&mut self, name: Field) -> Result<Call, Damage> {
        let domain = self.required_name(Field::Domain)?;
        Ok(Call {
            name: if words::is_marker_domain(&domain) { self.name(name) } else { self.required_name(name)? },
            domain,
            process: self.integer(Field::Process)?,
            thread: self.integer(Field::Thread)?,
            correlation: self.integer(Field::Correlation)?,
            time: self.time(Field::Start, Field::End)?,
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
        Ok(Call {
            domain: self.name(Field::Domain),
            name: self.name(Field::Message),
            process: None,
            thread: None,
            correlation: self.integer(Field::RangeId)?.filter(|&id| id != 0),
            time: self.time(Field::Timestamp, Field::Timestamp)?,
        })
    }

    fn sample(&mut self) -> Result<Sample, Damage> {
        let issued = self.integer(Field::Issued)?.map(|issued| issued != 0);
        let reason = self.row.text(self.at(Field::StallReason));
        let reason = Some(words::stall_reason(&reason)).filter(|reason| !reason.is_empty() && issued != Some(true));
        Ok(Sample {
            time_ns: Some(self.required(Field::Timestamp)?),
            dispatch: self.integer(Field::DispatchId)?,
            // A spreadsheet rounds a full mask of 64 lanes up and out of range.
            exec_mask: self
                .integer(Field::ExecMask)
                .or_else(|_| self.row.real(self.at(Field::ExecMask)).map(|_| None))?,
            instruction: self.name(Field::Instruction),
            source: self.name(Field::Comment),
            issued,
            stall_reason: reason.map(|reason| self.parser.names.get(reason.as_bytes(), || reason.into())),
        })
    }

    fn total(&mut self) -> Result<Total, Damage> {
        let (subject, name) = (self.layout.subject, self.required_name(Field::Name)?);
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
            mean_ns: self.row.real(self.at(Field::MeanNs))?,
            min_ns: self.integer(Field::MinNs)?,
            max_ns: self.integer(Field::MaxNs)?,
            stddev_ns: self.row.real(self.at(Field::StdDev))?,
        })
    }
}
