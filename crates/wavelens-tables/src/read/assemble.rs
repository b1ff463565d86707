//! The step after parsing that sees a table's records in order, for what takes more than one row.

use std::collections::{BTreeMap, BTreeSet};

use wavelens_core::DiagnosticKind;

use super::Sink;
use super::layout::Layout;
use super::parse::{Batch, Parser};
use super::shape::Shape;
use crate::delimited::{Header, RowBuilder};
use crate::halt::Halt;
use crate::model::{Agent, Call, Counters, Record, Span, Total};

/// The most agents, open ranges, or counter values of one dispatch.
const HELD_LIMIT: usize = 1 << 18;
/// The most bytes of names in those.
const HELD_BYTES_LIMIT: usize = 64 << 20;

#[derive(Debug, Default)]
pub(super) struct Assembler {
    /// The last dispatch of a long table, whose rows may go on in the next batch.
    counters: Option<(u64, Counters)>,
    agents: BTreeMap<Agent, u64>,
    open_ranges: BTreeMap<u64, (u64, Call)>,
    held_bytes: usize,
    /// The calls and time of the rows of statistics so far.
    sums: (u64, u64),
}

impl Assembler {
    /// Passes on a batch whose rows are counted from the end of line `lines`.
    pub fn deliver(&mut self, shape: Shape, batch: Batch, lines: u64, sink: &mut Sink) -> Result<(), Halt> {
        for (code, row, message) in batch.problems {
            sink.findings.add(code, lines + row, || message);
        }
        for (row, record) in batch.records {
            let row = lines + row;
            match record {
                Record::Counters(counters) if shape == Shape::LongCounters => self.counters(row, counters, sink)?,
                Record::Marker(edge) if shape == Shape::MarkerEdges => self.marker_edge(row, edge, sink)?,
                Record::Agent(agent) => {
                    self.held_bytes += agent.name.len() + agent.product_name.len();
                    self.agents.entry(agent).or_insert(row);
                }
                Record::Total(total) if self.is_grand_total(&total) => {
                    sink.findings
                        .add(DiagnosticKind::PassedOver, row, || "this row is the total of those above it".into());
                }
                record => sink.record(row, record)?,
            }
        }
        let values = self.counters.as_ref().map_or(0, |(_, counters)| counters.values.len());
        if values.max(self.agents.len()).max(self.open_ranges.len()) > HELD_LIMIT || self.held_bytes > HELD_BYTES_LIMIT
        {
            let limit = format!("{HELD_LIMIT}, or {} MiB of names", HELD_BYTES_LIMIT >> 20);
            return Err(Halt::past_limit("agents, open ranges or values of one dispatch", limit));
        }
        Ok(())
    }

    fn counters(&mut self, row: u64, counters: Counters, sink: &mut Sink) -> Result<(), Halt> {
        if let Some((_, held)) = self.counters.as_mut().filter(|(_, held)| held.dispatch == counters.dispatch) {
            self.held_bytes += counters.values.iter().map(|counter| counter.name.len()).sum::<usize>();
            held.values.extend(counters.values);
            return Ok(());
        }
        self.held_bytes = 0;
        let finished = self.counters.replace((row, counters));
        finished.map_or(Ok(()), |(row, counters)| sink.record(row, Record::Counters(counters)))
    }

    /// Pushed ranges and marks all have id 0 and cannot be told apart, so only ranges with an id get an end.
    fn marker_edge(&mut self, row: u64, edge: Call, sink: &mut Sink) -> Result<(), Halt> {
        let finished = match edge.correlation {
            Some(id) if edge.name.is_empty() => self.open_ranges.remove(&id).map(|(row, start)| {
                self.held_bytes -= start.name.len();
                let span = |(start, end): (Span, Span)| Span { end_ns: end.end_ns.max(start.end_ns), ..start };
                (row, Call { time: start.time.zip(edge.time).map(span), ..start })
            }),
            Some(id) => {
                self.held_bytes += edge.name.len();
                self.open_ranges.insert(id, (row, Call { correlation: None, ..edge }))
            }
            None => (!edge.name.is_empty()).then_some((row, edge)),
        };
        finished.map_or(Ok(()), |(row, marker)| sink.record(row, Record::Marker(marker)))
    }

    /// Whether this is a row of sums that a user added.
    fn is_grand_total(&mut self, total: &Total) -> bool {
        let (calls, total_ns) = self.sums;
        self.sums = (calls.saturating_add(total.calls), total_ns.saturating_add(total.total_ns));
        let name = total.name.to_lowercase();
        (total.calls, total.total_ns) == (calls, total_ns) && (name.contains("total") || name.starts_with("sum"))
    }

    pub fn finish(self, sink: &mut Sink) -> Result<(), Halt> {
        if let Some((row, counters)) = self.counters {
            sink.record(row, Record::Counters(counters))?;
        }
        for (row, marker) in self.open_ranges.into_values() {
            sink.record(row, Record::Marker(marker))?;
        }
        let mut indices_by_kind = BTreeMap::<_, BTreeSet<u64>>::new();
        for (agent, row) in self.agents {
            let indices = indices_by_kind.entry(agent.kind).or_default();
            indices.insert(agent.relative_index);
            sink.record(row, Record::Agent(Agent { type_index: indices.len() as u64 - 1, ..agent }))?;
        }
        Ok(())
    }
}

/// Reads rows that come one at a time, from a database or a log.
#[derive(Debug, Default)]
pub(super) struct Feed {
    pub cells: RowBuilder,
    parser: Parser,
    assembler: Assembler,
}

impl Feed {
    /// Reads the row in `cells`, and empties it.
    pub fn row(&mut self, header: &Header, layout: &Layout, line: u64, sink: &mut Sink) -> Result<(), Halt> {
        self.parser.parse(layout, Ok(self.cells.row(header, line, Some('.'))));
        self.cells.clear();
        self.assembler.deliver(layout.shape, self.parser.take_batch(), 0, sink)
    }

    pub fn finish(self, sink: &mut Sink) -> Result<(), Halt> {
        self.assembler.finish(sink)
    }
}
