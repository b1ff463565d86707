//! rocprofv2's pushed ranges. It writes a mark, a push and a pop alike, with the id 0, and a pop has no message.

use wavelens_core::DiagnosticKind;
use wavelens_core::words::counted;

use super::Visit;
use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::model::{Call, Record, Span};

/// The name that a pop is given in place of its empty message. No message holds a NUL.
pub(super) const POP: &str = "\0";
/// The most memory for the edges that wait for the end of the file.
const BYTES_LIMIT: usize = 128 << 20;

/// The marks, pushes and pops of a file, with their rows.
#[derive(Debug, Default)]
pub(super) struct Pushes {
    edges: Vec<(u64, Call)>,
    bytes: usize,
}

impl Pushes {
    /// Whether it is a marker of rocprofv2's that has no duration.
    pub fn takes(marker: &Call) -> bool {
        marker.process.is_none()
            && marker.correlation.is_none()
            && marker.time.is_none_or(|time| time.duration_ns() == 0)
    }

    pub fn add(&mut self, row: u64, edge: Call, findings: &mut FileDiagnostics, visit: &mut Visit) -> Result<(), Halt> {
        self.bytes += size_of::<(u64, Call)>() + edge.name.len();
        self.edges.push((row, edge));
        if self.bytes > BYTES_LIMIT { self.flush(findings, visit) } else { Ok(()) }
    }

    /// Passes on the marks and ranges. Pops are paired only if it is clear which of the other edges are pushes.
    pub fn flush(&mut self, findings: &mut FileDiagnostics, visit: &mut Visit) -> Result<(), Halt> {
        let mut edges = std::mem::take(self).edges;
        match pairs(&edges, |_| false).or_else(|| pairs(&edges, is_called_mark)) {
            Some(pairs) => {
                for (push, pop) in pairs {
                    edges[push].1.time = between(edges[push].1.time, edges[pop].1.time);
                }
            }
            None => report_unpaired(&edges, findings),
        }
        for (row, marker) in edges {
            if !is_pop(&marker) {
                visit(row, Record::Marker(marker))?;
            }
        }
        Ok(())
    }
}

fn is_pop(edge: &Call) -> bool {
    &*edge.name == POP
}

fn is_called_mark(message: &str) -> bool {
    message.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case("mark"))
}

/// The places of each push and its pop, if all edges that are not marks pair up.
fn pairs(edges: &[(u64, Call)], is_mark: fn(&str) -> bool) -> Option<Vec<(usize, usize)>> {
    let mut open = Vec::new();
    let mut pairs = Vec::new();
    // What follows the last pop is a mark or was never popped.
    let end = edges.iter().rposition(|(_, edge)| is_pop(edge)).map_or(0, |last| last + 1);
    for (at, (_, edge)) in edges[..end].iter().enumerate() {
        if is_pop(edge) {
            pairs.push((open.pop()?, at));
        } else if !is_mark(&edge.name) {
            open.push(at);
        }
    }
    open.is_empty().then_some(pairs)
}

fn between(push: Option<Span>, pop: Option<Span>) -> Option<Span> {
    let start_ns = push?.start_ns;
    Some(Span { start_ns, end_ns: pop?.end_ns.max(start_ns) })
}

fn report_unpaired(edges: &[(u64, Call)], findings: &mut FileDiagnostics) {
    let rows: Vec<u64> = edges.iter().filter(|(_, edge)| is_pop(edge)).map(|(row, _)| *row).collect();
    findings.add(DiagnosticKind::UnpairedRanges, rows.first().copied(), || {
        let ends = counted(rows.len(), "range end");
        format!("{ends} could not be paired, since rocprofv2 writes pushes and marks alike; those ranges show no time")
    });
}
