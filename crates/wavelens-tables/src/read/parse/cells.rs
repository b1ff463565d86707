//! Single cells into numbers, names, agents and times.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use wavelens_core::DiagnosticKind;

use super::Reading;
use crate::delimited::Damage;
use crate::delimited::number::Precision;
use crate::model::{AgentId, Span};
use crate::read::shape::Field;
use crate::read::{span, words};

/// A row with more unreadable cells than this has its cells in the wrong columns.
const DOUBTFUL_CELLS: usize = 2;
/// The host's and the GPU's clocks drift apart, but by far less than this.
const DRIFT_NS: u64 = 1_000_000_000;

impl Reading<'_> {
    pub fn note(&mut self, code: DiagnosticKind, message: String) {
        self.parser.batch.problems.push((code, self.row.line(), message));
    }

    #[inline]
    pub fn at(&self, field: Field) -> usize {
        self.layout.columns.at(field)
    }

    /// A cell's value, or none if it cannot be read.
    #[inline]
    pub fn or_left_out<T>(&mut self, cell: Result<Option<T>, Damage>) -> Option<T> {
        cell.unwrap_or_else(|fault| {
            self.parser.faults.push(fault);
            None
        })
    }

    #[inline]
    pub fn check_faults(&mut self) -> Result<(), Damage> {
        if self.parser.faults.len() > DOUBTFUL_CELLS { Err(self.parser.faults.swap_remove(0)) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn integer(&mut self, field: Field) -> Option<u64> {
        if !self.layout.columns.has(field) {
            return None;
        }
        self.row.plain_integer(self.at(field)).or_else(|| self.unusual_integer(field))
    }

    #[cold]
    fn unusual_integer(&mut self, field: Field) -> Option<u64> {
        self.or_left_out(self.row.integer(self.at(field)))
    }

    pub fn real(&mut self, field: Field) -> Option<f64> {
        self.or_left_out(self.row.real(self.at(field)))
    }

    pub fn required(&self, field: Field) -> Result<u64, Damage> {
        self.row.integer(self.at(field))?.ok_or_else(|| self.row.fault(self.at(field), "is empty"))
    }

    #[inline]
    pub fn name(&mut self, field: Field) -> Arc<str> {
        let row = self.row;
        let column = self.at(field);
        // A name that was copied through a web page has no-break spaces.
        self.parser.names.get(row.bytes(column), || row.text(column).replace('\u{a0}', " ").into())
    }

    pub fn required_name(&mut self, field: Field) -> Result<Arc<str>, Damage> {
        Some(self.name(field)).filter(|name| !name.is_empty()).ok_or_else(|| self.row.fault(self.at(field), "is empty"))
    }

    pub fn agent(&mut self, field: Field) -> Option<AgentId> {
        let column = self.at(field);
        if let Some(labelled) = words::labelled_agent(self.row.bytes(column)) {
            return Some(labelled);
        }
        let number = self.row.integer(column);
        let number = number.map_err(|_| self.row.fault(column, "is not a number, `Agent N`, `GPU N` or `CPU N`"));
        self.or_left_out(number).map(AgentId::Bare)
    }

    pub fn time(&mut self, start: Field, end: Field) -> Option<Span> {
        let time = self.span(self.at(start), self.at(end));
        self.or_left_out(time)
    }

    /// rocprofiler-compute may give the mean of the passes' times, so a fraction is no fault.
    fn span(&mut self, start: usize, end: usize) -> Result<Option<Span>, Damage> {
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
                Err(problem) => problem,
            },
        };
        self.note(code, message);
        Ok(None)
    }

    /// rocprof v1 also records when the host sent the dispatch.
    pub fn dispatch_time(&mut self) -> Option<Span> {
        let time = self.time(Field::Start, Field::End)?;
        if self.layout.columns.has(Field::Enqueued)
            && let Ok(Some((sent_ns, Precision::Exact))) = self.row.whole_part(self.at(Field::Enqueued))
            && sent_ns.saturating_sub(time.start_ns) > DRIFT_NS
            && sent_ns.saturating_sub(time.end_ns) < DRIFT_NS / 2
        {
            let start_ns = time.start_ns;
            let message =
                format!("it starts at {start_ns}, before it was dispatched at {sent_ns}; its time is left out");
            self.note(DiagnosticKind::ImpossibleTime, message);
            return None;
        }
        Some(time)
    }

    pub fn volume(&mut self, x: Field, y: Field, z: Field) -> Option<u64> {
        let faults = self.parser.faults.len();
        let area = self.integer(y).unwrap_or(1).saturating_mul(self.integer(z).unwrap_or(1));
        self.integer(x).filter(|_| self.parser.faults.len() == faults).map(|x| x.saturating_mul(area))
    }

    /// The hash of the row's `Guid`, which is numbered once the rows are in order.
    pub fn section(&self) -> u32 {
        if !self.layout.has_guids {
            return 0;
        }
        FxBuildHasher.hash_one(self.row.bytes(self.at(Field::Guid))) as u32
    }
}
