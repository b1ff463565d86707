//! Decoding the traces of a dispatch side by side.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use wavelens_analysis::tally::{Merged, Tally};
use wavelens_formats::run::TraceFile;
use wavelens_sqtt::{self as sqtt, Batch, Generation, Load, Parser, Pc, Pool, Sink, TraceReport, Wants, Windowed};

use super::code::Code;
use super::markerless::{self, Placed};
use super::{Dispatch, Error, Profile};

/// The largest trace, in bytes. The hardware's buffers end at 2 GB.
const TRACE_LIMIT: u64 = 64 << 30;
/// Below this many bytes, threads within one trace cost more than they gain.
const WORTH_THREADS: u64 = 4 << 20;

static WAVE_BUFFERS: Pool = Pool::new();

/// The trace that a sink is made for.
#[derive(Debug, Clone, Copy)]
pub struct Engine<'a> {
    /// The shader engine's number.
    pub number: u32,
    /// The code, for the text of the PCs that waves come with.
    pub code: &'a Arc<Code>,
}

/// A decoded dispatch.
#[derive(Debug)]
pub struct Decoded<S> {
    /// What every command needs.
    pub profile: Profile,
    /// The code that it ran.
    pub code: Arc<Code>,
    /// Each engine's number and sink, in order. A trace that gave nothing has none.
    pub sinks: Vec<(u32, S)>,
}

/// What one trace gave.
pub(super) struct Traced<S> {
    pub engine: u32,
    pub tally: Tally,
    pub sink: S,
    pub report: Result<TraceReport, Error>,
}

impl<S> Traced<S> {
    /// What decoding with these loads would have tallied, for a trace without traced waves.
    fn placed(mut self, loads: &[Load]) -> Self {
        let place = |pc: Pc| {
            loads.iter().find_map(|load| load.translate(pc.address)).filter(|_| pc.code_object == 0).unwrap_or(pc)
        };
        self.tally.move_entries(place);
        self.report
            .iter_mut()
            .flat_map(|report| &mut report.dispatches)
            .for_each(|launch| launch.entry = place(launch.entry));
        self
    }
}

impl<S: Sink> Sink for Traced<S> {
    fn wants(&self) -> Wants {
        self.tally.wants() | self.sink.wants()
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if let (Batch::Generation(generation), Ok(report)) = (batch, &mut self.report) {
            report.generation = generation;
        }
        self.tally.accept(batch)?;
        self.sink.accept(batch)
    }
}

impl Dispatch {
    /// Decodes it, passing the records of each trace to a sink of its own as well.
    ///
    /// A sink also gets occupancy, unordered unless it asks for more. Where load addresses have to be inferred the
    /// traces are decoded twice, and the sinks of the first time are dropped. Without waves there are no sinks.
    #[doc(hidden)]
    pub fn decode_with<S: Sink + Send>(&self, make: impl Fn(Engine<'_>) -> S + Sync) -> Result<Decoded<S>, Error> {
        self.decode(make, |_| true)
    }

    /// Once load addresses are inferred, the traces that `needs_them` chooses are decoded again.
    pub(super) fn decode<S: Sink + Send>(
        &self,
        make: impl Fn(Engine<'_>) -> S + Sync,
        needs_them: impl Fn(&Tally) -> bool + Sync,
    ) -> Result<Decoded<S>, Error> {
        if self.files.traces.is_empty() {
            return self.replay_with(make);
        }
        let mut code = Arc::new(Code::new(self));
        let mut placed = Placed::given(self, &code);
        let mut traces = self.decode_traces(&code, &placed.loads, &make);
        let mut merged = Merged::of(traces.iter().map(|trace| &trace.tally));
        if code.awaits_placement
            && merged.entries.iter().any(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0)
        {
            let reports: Vec<&TraceReport> = traces.iter().filter_map(|trace| trace.report.as_ref().ok()).collect();
            markerless::infer(&mut placed, &merged, &reports, &code, &self.options);
            let mut settled = Code::new(self);
            settled.awaits_placement = false;
            code = Arc::new(settled);
            // Dropped first, since a sink may hold files or much memory.
            let kept: Vec<_> = traces.into_iter().map(|trace| (!needs_them(&trace.tally)).then_some(trace)).collect();
            let extra_threads = self.extra_threads();
            let place = |(kept, file): (Option<Traced<S>>, _)| match kept {
                Some(trace) => trace.placed(&placed.loads),
                None => self.decode_trace(file, &code, &placed.loads, extra_threads, &make),
            };
            traces = kept.into_par_iter().zip(&self.files.traces).map(place).collect();
            merged = Merged::of(traces.iter().map(|trace| &trace.tally));
        }
        let (mut reports, mut sinks) = (Vec::new(), Vec::new());
        for Traced { engine, sink, report, .. } in traces {
            sinks.extend(report.is_ok().then_some((engine, sink)));
            reports.push(report);
        }
        Ok(Decoded { profile: Profile::of_traces(self, &code, merged, reports, placed)?, code, sinks })
    }

    /// Passes the records of an `earlier` decoding to new sinks, once and with the same code and load addresses.
    #[doc(hidden)]
    pub fn decode_again<S: Sink + Send, T>(
        &self,
        earlier: &Decoded<T>,
        make: impl Fn(Engine<'_>) -> S + Sync,
    ) -> Result<Vec<S>, Error> {
        if self.files.traces.is_empty() {
            return Ok(self.replay_with(make)?.sinks.into_iter().map(|(_, sink)| sink).collect());
        }
        let traces = self.decode_traces(&earlier.code, &earlier.profile.assumed_loads, &make).into_iter();
        let gave_something = |trace: &Traced<S>| earlier.sinks.iter().any(|(engine, _)| *engine == trace.engine);
        traces.filter(gave_something).map(|trace| trace.report.map(|_| trace.sink)).collect()
    }

    fn decode_traces<S: Sink + Send>(
        &self,
        code: &Arc<Code>,
        loads: &[Load],
        make: &(impl Fn(Engine<'_>) -> S + Sync),
    ) -> Vec<Traced<S>> {
        let extra_threads = self.extra_threads();
        self.files.traces.par_iter().map(|file| self.decode_trace(file, code, loads, extra_threads, make)).collect()
    }

    fn decode_trace<S: Sink>(
        &self,
        TraceFile { path, engine }: &TraceFile,
        code: &Arc<Code>,
        loads: &[Load],
        extra_threads: usize,
        make: &impl Fn(Engine<'_>) -> S,
    ) -> Traced<S> {
        let (sink, report) = (make(Engine { number: *engine, code }), Ok(TraceReport::new(Generation::Gfx9)));
        let mut traced = Traced { engine: *engine, tally: Tally::default(), sink, report };
        let options = sqtt::Options {
            rules: self.options.rules,
            assumed_loads: loads.to_vec(),
            extra_threads,
            ..Default::default()
        };
        if let Err(cause) = self.decode_file(path, options, code, &mut traced) {
            // Part of a trace must not pass for the whole.
            (traced.tally, traced.report) = (Tally::default(), Err(Error::file(path, cause)));
        }
        traced
    }

    /// The threads that each large trace can have besides its own, once every other has one.
    fn extra_threads(&self) -> usize {
        let threads = rayon::current_num_threads() / self.siblings;
        if threads < 2 {
            return 0;
        }
        let large = self.traces().filter(|path| path.metadata().is_ok_and(|file| file.len() >= WORTH_THREADS)).count();
        // The model has most of the work, so the other two layers share a second core.
        if threads / large.max(1) >= 2 { 2 } else { 0 }
    }

    fn decode_file<S: Sink>(
        &self,
        path: &Path,
        mut options: sqtt::Options,
        code: &Code,
        traced: &mut Traced<S>,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        if size > TRACE_LIMIT {
            return Err("larger than the limit of 64 GiB for a trace".into());
        }
        let mut file = Watched { file, progress: self.options.progress.as_deref() };
        if let Some(library) = &self.options.library {
            let mut trace = Vec::new();
            if file.read_to_end(&mut trace)? == 0 {
                return Err(sqtt::Error::TooShort(0).into());
            }
            return Ok(library.decode(&trace, &mut code.reader(), traced)?);
        }
        if size < WORTH_THREADS {
            options.extra_threads = 0;
        }
        traced.report = Ok(Parser::new(options, &WAVE_BUFFERS).decode(
            &mut Windowed::new(file, size),
            &mut code.reader(),
            traced,
        )?);
        Ok(())
    }
}

/// A file that tells how much of it is read.
struct Watched<'a> {
    file: File,
    progress: Option<&'a (dyn Fn(u64) + Send + Sync)>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.progress.inspect(|progress| progress(count as u64));
        Ok(count)
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
