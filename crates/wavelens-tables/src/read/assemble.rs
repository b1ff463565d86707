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
    sums: Sums,
}

impl Assembler {
    /// Passes on a batch whose rows are counted from the end of line `lines`.
    pub fn deliver(&mut self, shape: Shape, batch: Batch, lines: u64, sink: &mut Sink) -> Result<(), Halt> {
        for (code, row, message) in batch.problems {
            sink.findings.add(code, lines + row, || message);
        }
        if shape == Shape::Dispatches {
            // None of them waits for another row.
            for (row, record) in batch.records {
                sink.record(lines + row, record)?;
            }
            return Ok(());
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
                Record::Total(total) if self.sums.is_row_of_totals(&total) => {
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
        match self.counters.replace((row, counters)) {
            Some((row, finished)) => sink.record(row, Record::Counters(finished)),
            None => Ok(()),
        }
    }

    /// Pushed ranges and marks all have id 0 and cannot be told apart, so only ranges with an id get an end.
    fn marker_edge(&mut self, row: u64, edge: Call, sink: &mut Sink) -> Result<(), Halt> {
        let Some(id) = edge.correlation else {
            return if edge.name.is_empty() { Ok(()) } else { sink.record(row, Record::Marker(edge)) };
        };
        if let Some((row, mut range)) = self.open_ranges.remove(&id) {
            self.held_bytes = self.held_bytes.saturating_sub(range.name.len());
            if edge.name.is_empty() {
                range.time = range
                    .time
                    .zip(edge.time)
                    .map(|(start, end)| Span { end_ns: end.end_ns.max(start.end_ns), ..start });
            }
            sink.record(row, Record::Marker(range))?;
        }
        if !edge.name.is_empty() {
            self.held_bytes += edge.name.len();
            self.open_ranges.insert(id, (row, Call { correlation: None, ..edge }));
        }
        Ok(())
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

/// The rows of statistics so far, by which a row of totals that a user added is told from a kernel's.
#[derive(Debug, Default)]
struct Sums {
    rows: u64,
    calls: u64,
    total_ns: u64,
    /// Whether the last of them has its own mean.
    has_means: bool,
}

impl Sums {
    /// It takes two of three signs: the row's figures are the sums of those above, its label is a spreadsheet's, and
    /// its mean is missing or is a sum too. Any other row is added to the sums.
    fn is_row_of_totals(&mut self, row: &Total) -> bool {
        let adds_up = self.rows > 0 && row.calls == self.calls && row.total_ns == self.total_ns;
        let has_mean = has_own_mean(row);
        let lacks_mean = self.has_means && !has_mean;
        // Below a single row, equal figures may be chance, and `sum` is a likely name for a kernel.
        let has_label = is_label_of_totals(&row.name) && (self.rows > 1 || &*row.name != "sum");
        if (adds_up && (has_label || lacks_mean)) || (has_label && lacks_mean) {
            return true;
        }
        self.rows += 1;
        self.calls = self.calls.saturating_add(row.calls);
        self.total_ns = self.total_ns.saturating_add(row.total_ns);
        self.has_means = has_mean;
        false
    }
}

/// Whether the mean is the total over the calls, as far as rounding allows.
fn has_own_mean(row: &Total) -> bool {
    let exact = row.total_ns as f64 / row.calls as f64;
    row.mean_ns.is_some_and(|mean| (mean - exact).abs() <= 1.0 + exact / 100.0)
}

/// `Total`, `Grand total:` or `Sum of all`, but not `sum_rows` or `void total(float*)`.
fn is_label_of_totals(name: &str) -> bool {
    const LABELS: [&str; 4] = ["total", "totals", "subtotal", "sum"];
    name.trim_end_matches(':').split(' ').any(|word| LABELS.iter().any(|label| word.eq_ignore_ascii_case(label)))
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
        self.parser.parse(layout, Ok(self.cells.row(header, line)));
        self.cells.clear();
        self.assembler.deliver(layout.shape, self.parser.take_batch(), 0, sink)
    }

    pub fn finish(self, sink: &mut Sink) -> Result<(), Halt> {
        self.assembler.finish(sink)
    }
}
