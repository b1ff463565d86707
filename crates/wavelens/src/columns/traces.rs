//! The three tables of thread traces: their columns, and the one way in which their rows are made.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use wavelens_render::tidy::{Heading, RowWriter};
use wavelens_sqtt::{Batch, LineId, Record, Sink, Wants, WaveHeader};

use super::schema::Get::{Address, Count, Cycles, Text};
use super::schema::{Columns, cells, headings, text};
use crate::reading::Reading;
use crate::schedule::Held;
use crate::trace::{Decoded, Dispatch, EngineSink, Pc, Profile, Row};
use crate::{Diagnostic, DiagnosticKind, Error, ErrorKind, KernelName, Severity};

const OWNER: &str = "dispatch";

struct StatsRow {
    kernel: Arc<str>,
    row: Row,
    has_stall_and_idle: bool,
}

const STATS: Columns<StatsRow> = &[
    ("kernel", Text(|stats| text(&stats.kernel))),
    ("code_object", Address(|stats| Some(stats.row.pc.code_object))),
    ("address", Address(|stats| Some(stats.row.pc.address))),
    ("text", Text(|stats| text(&stats.row.text))),
    ("hits", Cycles(|stats| Some(stats.row.counts.hits))),
    ("latency", Cycles(|stats| Some(stats.row.counts.latency))),
    ("stall", Cycles(|stats| stats.has_stall_and_idle.then_some(stats.row.counts.stall))),
    ("idle", Cycles(|stats| stats.has_stall_and_idle.then_some(stats.row.counts.idle))),
    ("source", Text(|stats| text(&stats.row.source))),
];

#[derive(Clone, Copy)]
struct WaveRow {
    /// Within its dispatch, engine by engine and in the order that the waves ended.
    number: u64,
    engine: u32,
    header: WaveHeader,
    instructions: usize,
    unmatched: usize,
}

const WAVES: Columns<WaveRow> = &[
    ("wave", Count(|wave| Some(wave.number))),
    ("engine", Count(|wave| Some(wave.engine.into()))),
    ("cu", Count(|wave| Some(wave.header.cu.into()))),
    ("simd", Count(|wave| Some(wave.header.simd.into()))),
    ("slot", Count(|wave| Some(wave.header.slot.into()))),
    ("begin", Cycles(|wave| Some(wave.header.begin))),
    ("end", Cycles(|wave| Some(wave.header.end))),
    ("instructions", Count(|wave| Some(wave.instructions as u64))),
    ("unmatched", Count(|wave| Some(wave.unmatched as u64))),
];

struct ExecutionRow {
    wave: u64,
    pc: Pc,
    record: Record,
}

const INSTRUCTIONS: Columns<ExecutionRow> = &[
    ("wave", Count(|execution| Some(execution.wave))),
    ("code_object", Address(|execution| Some(execution.pc.code_object))),
    ("address", Address(|execution| Some(execution.pc.address))),
    ("category", Count(|execution| Some(execution.record.category().0.into()))),
    ("time", Cycles(|execution| Some(execution.record.time))),
    ("stall", Cycles(|execution| Some(execution.record.stall()))),
    ("duration", Cycles(|execution| Some(execution.record.duration.into()))),
];

pub fn stats_headings() -> Vec<Heading> {
    headings(OWNER, STATS)
}

pub fn wave_headings() -> Vec<Heading> {
    headings(OWNER, WAVES)
}

pub fn instruction_headings() -> Vec<Heading> {
    headings(OWNER, INSTRUCTIONS)
}

/// Where the rows of each table go, if it is wanted.
#[derive(Default)]
pub struct TraceTables<'a> {
    pub stats: Option<&'a mut dyn RowWriter>,
    pub waves: Option<&'a mut dyn RowWriter>,
    pub instructions: Option<&'a mut dyn RowWriter>,
}

impl TraceTables<'_> {
    /// Writes the rows of `dispatches`. Instructions are not held: each trace is decoded again as they are written.
    pub fn fill(&mut self, reading: &mut Reading<'_>, dispatches: &[Dispatch]) -> Result<(), Error> {
        let needs_waves = self.waves.is_some() || self.instructions.is_some();
        let mut without_waves = Vec::new();
        reading.each_dispatch(
            dispatches,
            Held::Listing,
            |dispatch| match needs_waves {
                true => dispatch.decode(|_| WaveList::default()),
                false => Ok(dispatch.count()?.with(Vec::new())),
            },
            |_, decoded| Ok(decoded),
            |dispatch, decoded| {
                if needs_waves && decoded.profile.waves.is_none() {
                    let diagnostic =
                        Diagnostic::new(DiagnosticKind::MissingTrace, "only its counts are here, not its waves");
                    without_waves.push(diagnostic.with_severity(Severity::Warning).of_dispatch(dispatch.name()));
                }
                self.add(dispatch, decoded)
            },
        )?;
        reading.diagnostics.extend(without_waves);
        Ok(())
    }

    fn add(&mut self, dispatch: &Dispatch, decoded: Decoded<Vec<EngineSink<WaveList>>>) -> Result<(), Error> {
        let (decoded, traces) = decoded.split();
        if let Some(writer) = &mut self.stats {
            write_stats(*writer, dispatch.name(), &decoded.profile).map_err(unwritable)?;
        }
        let mut first_wave = 0;
        for trace in &traces {
            if let Some(writer) = &mut self.waves {
                for (wave, number) in trace.sink.0.iter().zip(first_wave..) {
                    let wave = WaveRow { number, engine: trace.engine, ..*wave };
                    writer.row(&mut cells(dispatch.name(), WAVES, &wave)).map_err(unwritable)?;
                }
            }
            if let Some(writer) = self.instructions.as_deref_mut().filter(|_| !trace.sink.0.is_empty()) {
                let sink =
                    ExecutionWriter { dispatch: dispatch.name(), next_wave: first_wave, writer, outcome: Ok(()) };
                dispatch.decode_again(&decoded, trace, sink)?.outcome.map_err(unwritable)?;
            }
            first_wave += trace.sink.0.len() as u64;
        }
        Ok(())
    }
}

/// A writer's errors name its file.
fn unwritable(cause: io::Error) -> Error {
    Error::new(ErrorKind::Unwritable, cause)
}

fn kernel_text(kernel: Option<&KernelName>) -> Arc<str> {
    kernel.map_or("", |kernel| &kernel.name).into()
}

fn write_stats(writer: &mut dyn RowWriter, dispatch: &str, profile: &Profile) -> io::Result<()> {
    let listing = &profile.listing;
    let has_stall_and_idle = listing.has_stall_and_idle();
    // In a trace of several kernels, a function that is no kernel goes with the main one.
    let mut kernels = vec![kernel_text(profile.kernel.as_ref()); listing.rows().len()];
    for kernel in profile.kernels.iter().filter(|kernel| kernel.name.is_some()) {
        kernels[listing.function_around(kernel.entries[0]).unwrap_or_default()].fill(kernel_text(kernel.name.as_ref()));
    }
    for (row, kernel) in listing.rows().iter().zip(kernels).filter(|(row, _)| !row.is_label()) {
        let stats = StatsRow { kernel, row: row.clone(), has_stall_and_idle };
        writer.row(&mut cells(dispatch, STATS, &stats))?;
    }
    Ok(())
}

/// The waves of one trace, which do not have their numbers and engine yet.
#[derive(Default)]
struct WaveList(Vec<WaveRow>);

impl Sink for WaveList {
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let Batch::Wave(wave) = batch {
            let unmatched = wave.lines.iter().filter(|line| **line == LineId::UNMATCHED).count();
            self.0.push(WaveRow {
                number: 0,
                engine: 0,
                header: wave.header,
                instructions: wave.records.len(),
                unmatched,
            });
        }
        ControlFlow::Continue(())
    }
}

struct ExecutionWriter<'a, 'w> {
    dispatch: &'a str,
    next_wave: u64,
    writer: &'a mut (dyn RowWriter + 'w),
    outcome: io::Result<()>,
}

impl Sink for ExecutionWriter<'_, '_> {
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        let Batch::Wave(wave) = batch else { return ControlFlow::Continue(()) };
        for (record, pc) in wave.instructions() {
            let execution = ExecutionRow { wave: self.next_wave, pc, record };
            self.outcome = self.writer.row(&mut cells(self.dispatch, INSTRUCTIONS, &execution));
            if self.outcome.is_err() {
                return ControlFlow::Break(());
            }
        }
        self.next_wave += 1;
        ControlFlow::Continue(())
    }
}
