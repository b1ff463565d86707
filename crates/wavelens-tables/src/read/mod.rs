//! The readers. All but those of JSON present their data as rows under rocprofv3's column names, so that one piece of
//! code, in `parse`, turns rows into records.

mod assemble;
mod csv;
mod cursor;
mod json;
mod json_entries;
mod json_records;
mod layout;
mod parse;
mod pushes;
pub(crate) mod pytorch;
mod rocpd;
mod sections;
mod shape;
pub(crate) mod sqlite;
pub(crate) mod text;
mod window;
mod words;

use wavelens_core::{Diagnostic, DiagnosticKind, Error, Input, Monitor};

pub(crate) use shape::{FREE_TEXT, Shape};

use self::pushes::Pushes;
use self::sections::Sections;
use self::window::Window;
use crate::diagnostics::FileDiagnostics;
use crate::halt::Halt;
use crate::identify::{Format, identify};
use crate::model::{Call, Kinds, MemoryCopy, Record, Span};

/// Takes each record with its row.
pub(crate) type Visit<'a> = dyn FnMut(u64, Record) -> Result<(), Halt> + 'a;

/// Where a reader puts what it reads. What takes several records to see is put right here, for every format.
pub(crate) struct Sink<'a> {
    monitor: &'a Monitor,
    wanted: Kinds,
    findings: FileDiagnostics<'a>,
    visit: &'a mut Visit<'a>,
    sections: Sections,
    window: Window,
    pushes: Pushes,
}

impl<'a> Sink<'a> {
    fn new(input: &'a Input, format: Format, wanted: Kinds, visit: &'a mut Visit<'a>) -> Self {
        Self {
            monitor: input.monitor(),
            wanted,
            findings: FileDiagnostics::new(input.path()),
            visit,
            sections: Sections::default(),
            window: Window::new(format),
            pushes: Pushes::default(),
        }
    }

    #[inline]
    fn record(&mut self, row: u64, mut record: Record) -> Result<(), Halt> {
        if !self.wanted.has(record.kind()) {
            return Ok(());
        }
        // SQLite reads its files by itself, so the input's reader cannot stop it.
        self.monitor.check()?;
        if let Some(dispatch) = record.dispatch_mut() {
            self.sections.number(&mut dispatch.section)?;
            self.window.push(row, record, &mut self.findings);
            while self.window.is_full() {
                self.release()?;
            }
            return Ok(());
        }
        if let Record::Copy(MemoryCopy { section, .. })
        | Record::Call(Call { section, .. })
        | Record::Marker(Call { section, .. }) = &mut record
        {
            self.sections.number(section)?;
        }
        match record {
            Record::Marker(edge) if Pushes::takes(&edge) => self.pushes.add(row, edge, &mut self.findings, self.visit),
            record => (self.visit)(row, record),
        }
    }

    /// Passes on the oldest record of the window.
    #[inline]
    fn release(&mut self) -> Result<(), Halt> {
        self.window.release(&mut self.findings, |record| self.sections.notice_restart(record), self.visit)
    }

    /// Passes on what was held back.
    fn flush(&mut self) -> Result<(), Halt> {
        while !self.window.is_empty() {
            self.release()?;
        }
        self.window.report_replay(&mut self.findings);
        self.pushes.flush(&mut self.findings, self.visit)
    }
}

/// A clock that counts from the host's boot has passed this when a program runs. A user may move its origin to a
/// record's start, but no record then lasts so long.
const EARLIEST_NS: u64 = 60_000_000_000;

/// Two times as a span, or why they are not one. A profiler writes 0 for a time that it did not get.
#[inline]
fn span(start_ns: u64, end_ns: u64) -> Result<Span, (DiagnosticKind, String)> {
    if end_ns < start_ns {
        let message = format!("it ends at {end_ns}, before its start at {start_ns}; its time is left out");
        return Err((DiagnosticKind::EndsBeforeStart, message));
    }
    if start_ns == 0 && end_ns > EARLIEST_NS {
        let message = format!("it ends at {end_ns} but starts at 0, before the program did; its time is left out");
        return Err((DiagnosticKind::ImpossibleTime, message));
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
    let mut sink = Sink::new(input, format, wanted, visit);
    let result = match format {
        Format::Rocpd => rocpd::read(input, &mut sink),
        Format::Json => json::read(input, &mut sink),
        Format::Csv(..) => csv::read(input, &mut sink),
        Format::Text => text::read(input, &mut sink),
        Format::V1Database => sqlite::read_v1(input, &mut sink),
        Format::Pytorch => pytorch::read(input, &mut sink),
    };
    let result = result.and_then(|()| sink.flush());
    findings.extend(sink.findings.finish());
    result
}

/// Visits every record of a file that is held in memory, whatever its format. Returns what was wrong with its rows.
pub fn read_bytes(bytes: &[u8], mut visit: impl FnMut(Record)) -> Result<Vec<Diagnostic>, Error> {
    let input = &Input::memory("(buffer)", bytes);
    let mut findings = Vec::new();
    let result = identify(input).and_then(|identity| {
        read(input, identity.format()?, Kinds::all(), &mut findings, &mut |_, record| {
            visit(record);
            Ok(())
        })
    });
    result.map(|()| findings).map_err(|halt| Error::unreadable(input.path(), halt.message()))
}

/// A finding whose row may still have to be moved down by the lines of earlier blocks.
type Problem = (DiagnosticKind, u64, String);
