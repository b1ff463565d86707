//! The readers. All but the JSON one present their data as rows under rocprofv3's column names, so that one piece of
//! code, in `parse`, turns rows into records.

mod assemble;
mod csv;
mod json;
mod json_entries;
mod json_records;
mod layout;
mod parse;
mod rocpd;
mod shape;
pub(crate) mod sqlite;
pub(crate) mod text;
mod words;

use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input};

pub(crate) use shape::{FREE_TEXT, Shape};

use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::identify::{Format, identify};
use crate::model::{Kinds, Record, Span};

/// Takes each record with its row.
pub(crate) type Visit<'a> = dyn FnMut(u64, Record) -> Result<(), Halt> + 'a;

/// Where a reader puts what it reads.
pub(crate) struct Sink<'a> {
    wanted: Kinds,
    findings: FileDiagnostics<'a>,
    visit: &'a mut Visit<'a>,
}

impl Sink<'_> {
    fn record(&mut self, row: u64, record: Record) -> Result<(), Halt> {
        if self.wanted.has(record.kind()) { (self.visit)(row, record) } else { Ok(()) }
    }
}

/// Two times as a span, or why they are not one.
fn span(start_ns: u64, end_ns: u64) -> Result<Span, String> {
    if end_ns < start_ns {
        return Err(format!("it ends at {end_ns}, before its start at {start_ns}; its time is left out"));
    }
    Ok(Span { start_ns, end_ns })
}

/// Visits one file's records of the wanted kinds, and adds to `findings` what was wrong with its rows.
pub(crate) fn read(
    input: &Input,
    format: Format,
    wanted: Kinds,
    findings: &mut Vec<Diagnostic>,
    visit: &mut Visit,
) -> Result<(), Halt> {
    let visit = &mut |row, record| visit(row, record);
    let mut sink = Sink { wanted, findings: FileDiagnostics::new(input.path()), visit };
    let result = match format {
        Format::Rocpd => rocpd::read(input, &mut sink),
        Format::Json => json::read(input, &mut sink),
        Format::Csv(..) => csv::read(input, &mut sink),
        Format::Text => text::read(input, &mut sink),
        Format::V1Database => sqlite::read_v1(input, &mut sink),
    };
    findings.extend(sink.findings.finish());
    result
}

/// Visits every record of a file that is held in memory, whatever its format. Returns what was wrong with its rows.
pub fn read_bytes(bytes: &[u8], mut visit: impl FnMut(Record)) -> Result<Vec<Diagnostic>, Error> {
    let input = &Input::memory("(buffer)", bytes);
    let mut findings = Vec::new();
    let mut visit = |_, record| {
        visit(record);
        Ok(())
    };
    let result =
        identify(input).and_then(|identity| read(input, identity.format()?, Kinds::ALL, &mut findings, &mut visit));
    result.map(|()| findings).map_err(|halt| Error::unreadable(input.path(), halt.message()))
}

/// A finding whose row may still have to be moved down by the lines of earlier blocks.
type Problem = (DiagnosticKind, u64, String);
