//! Decoding the traces of a dispatch side by side.

use std::io::Read;
use std::ops::ControlFlow;
use std::sync::Arc;

use wavelens_analysis::explain::{ListedLaunch, Resources};
use wavelens_analysis::tally::{DispatchTally, Tally};
use wavelens_analysis::{Analysis, DispatchInfo, Driver, Program, TraceInfo};
use wavelens_core::{Error, Input, Monitor, side_by_side};
use wavelens_foreign::Library;
use wavelens_sqtt::{self as sqtt, Batch, Generation, Load, Parser, Pc, Pool, Sink, TraceReport, Wants, Windowed};

use super::markerless::{self, AssumedLoads};
use super::{Code, Dispatch, Isa, LoadAddress, Options, Profile, bundled};
use crate::schedule;

/// The largest trace, in bytes. The hardware's buffers end at 2 GB.
const TRACE_LIMIT: u64 = 64 << 30;

/// What all the dispatches of a run are decoded with.
#[derive(Debug)]
pub(super) struct Decoder {
    pub isa: Isa,
    pub load_addresses: Vec<LoadAddress>,
    pub monitor: Monitor,
    pub library: Option<Library>,
    wave_buffers: Pool,
}

impl Decoder {
    pub fn new(options: &Options) -> Result<Self, Error> {
        let library = options.decoder_library.as_deref().map(Library::open).transpose();
        Ok(Self {
            isa: options.isa,
            load_addresses: options.load_addresses.clone(),
            monitor: options.monitor.clone(),
            library: library.map_err(|cause| Error::new(wavelens_core::ErrorKind::Unreadable, cause))?,
            wave_buffers: Pool::new(),
        })
    }
}

/// A decoded dispatch, with what an analysis made of it.
#[derive(Debug)]
pub struct Decoded<T> {
    /// Its counts, and how far they can be trusted.
    pub profile: Profile,
    /// The code that it ran.
    pub program: Program,
    /// The analysis's result.
    pub output: T,
    pub(crate) code: Arc<Code>,
}

impl<T> Decoded<T> {
    /// The output apart from the rest.
    pub(crate) fn split(self) -> (Decoded<()>, T) {
        let Self { profile, program, output, code } = self;
        (Decoded { profile, program, output: (), code }, output)
    }

    pub(crate) fn with<U>(self, output: U) -> Decoded<U> {
        Decoded { profile: self.profile, program: self.program, output, code: self.code }
    }
}

/// The sink of one engine's trace.
#[derive(Debug)]
pub(crate) struct EngineSink<S> {
    pub engine: u32,
    /// Among the dispatch's traces.
    pub position: usize,
    pub sink: S,
}

/// One trace while it is decoded, and what it gave.
pub(super) struct TraceState<'a, S> {
    pub engine: u32,
    pub tally: Tally,
    pub sink: S,
    pub report: Result<TraceReport, Error>,
    dispatch: &'a Dispatch,
}

impl<'a, S> TraceState<'a, S> {
    pub fn new(engine: u32, sink: S, dispatch: &'a Dispatch) -> Self {
        Self { engine, tally: Tally::default(), sink, report: Ok(TraceReport::new(Generation::Gfx9)), dispatch }
    }

    /// What decoding with these loads would have tallied, for a trace without traced waves.
    fn placed(mut self, loads: &[Load]) -> Self {
        self.tally.move_entries(|pc| place(pc, loads));
        for launch in self.report.iter_mut().flat_map(|report| &mut report.dispatches) {
            launch.entry = place(launch.entry, loads);
        }
        self
    }
}

pub(super) fn merged_tally<S>(traces: &[TraceState<'_, S>]) -> DispatchTally {
    let tallies: Vec<&Tally> = traces.iter().map(|trace| &trace.tally).collect();
    DispatchTally::of(&tallies)
}

fn place(pc: Pc, loads: &[Load]) -> Pc {
    loads.iter().find_map(|load| load.translate(pc.address)).filter(|_| pc.code_object == 0).unwrap_or(pc)
}

impl<S: Sink> Sink for TraceState<'_, S> {
    fn wants(&self) -> Wants {
        self.tally.wants() | self.sink.wants()
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        if self.dispatch.monitor().is_cancelled() {
            return ControlFlow::Break(());
        }
        if let (Batch::Generation(generation), Ok(report)) = (batch, &mut self.report) {
            report.generation = generation;
        }
        match &self.dispatch.kernel_filter {
            Some(filter) => filter.pass(batch, |batch| self.deliver(batch)),
            None => self.deliver(batch),
        }
    }
}

impl<S: Sink> TraceState<'_, S> {
    fn deliver(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        self.tally.accept(batch)?;
        self.sink.accept(batch)
    }
}

/// For when the profile is all that is wanted.
pub(crate) struct NoSink;

impl Sink for NoSink {
    fn wants(&self) -> Wants {
        Wants::WAVES
    }

    fn accept(&mut self, _: Batch<'_>) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// One pass over the traces of a dispatch, with one code and one set of load addresses.
struct Pass<'a> {
    dispatch: &'a Dispatch,
    code: Arc<Code>,
    program: Program,
    loads: Vec<Load>,
    sizes: Vec<u64>,
    spare_threads: Vec<usize>,
}

impl<'a> Pass<'a> {
    fn new(dispatch: &'a Dispatch, code: Arc<Code>, loads: &[Load], sizes: Vec<u64>) -> Self {
        let program = Program::new(code.clone(), Generation::Gfx9);
        let spare_threads = schedule::spare_threads(&sizes, dispatch.concurrent);
        Self { dispatch, code, program, loads: loads.to_vec(), sizes, spare_threads }
    }

    /// The pass to take its place, if what it found lets load addresses or bundled code objects be inferred.
    fn settled(&self, merged: &DispatchTally, reports: &[&TraceReport], assumed: &mut AssumedLoads) -> Option<Self> {
        let Self { dispatch, code, .. } = self;
        let is_unplaced = merged.entries.iter().any(|(pc, entry)| pc.code_object == 0 && entry.instructions > 0);
        let needs_loads = code.awaits_placement && is_unplaced;
        let generation = reports.first().map_or(Generation::Gfx9, |report| report.generation);
        let adopted = bundled::adopt(dispatch, code, merged, generation, &mut assumed.findings);
        if needs_loads {
            markerless::infer(assumed, dispatch, code, merged, reports);
        } else if adopted.is_empty() {
            return None;
        }
        let mut settled = Code::new(dispatch);
        settled.adopted = adopted;
        settled.awaits_placement = false;
        Some(Self::new(dispatch, Arc::new(settled), &assumed.loads, self.sizes.clone()))
    }

    /// The dispatch as it was decoded.
    fn finish(
        self,
        merged: DispatchTally,
        reports: Vec<Result<TraceReport, Error>>,
        assumed: AssumedLoads,
    ) -> Result<Decoded<()>, Error> {
        let Self { dispatch, code, mut program, .. } = self;
        let profile = Profile::of_traces(dispatch, &code, merged, reports, assumed)?;
        if let Some(generation) = profile.generation {
            program.follow(Batch::Generation(generation));
        }
        Ok(Decoded { profile, program, output: (), code })
    }

    /// Decodes the trace at this position among the dispatch's.
    fn decode<S: Sink>(&self, position: usize, make: impl FnOnce(TraceInfo<'_>) -> S) -> TraceState<'a, S> {
        let file = &self.dispatch.files.traces[position];
        let sink = make(TraceInfo {
            engine: file.engine,
            program: &self.program,
            share: self.sizes[position] as f64 / self.sizes.iter().sum::<u64>().max(1) as f64,
            spare_threads: self.spare_threads[position],
        });
        let mut state = TraceState::new(file.engine, sink, self.dispatch);
        if let Err(cause) = self.feed(&file.input, position, &mut state) {
            // Part of a trace must not pass for the whole.
            state.tally = Tally::default();
            state.report = Err(file.input.error(cause));
        }
        state
    }

    fn feed<S: Sink>(
        &self,
        input: &Input,
        position: usize,
        state: &mut TraceState<'_, S>,
    ) -> Result<(), Box<dyn std::error::Error>> {
        let decoder = &self.dispatch.decoder;
        let mut reader = input.open()?;
        let size = self.sizes[position];
        if size > TRACE_LIMIT {
            return Err("larger than the limit of 64 GiB for a trace".into());
        }
        if let Some(library) = &decoder.library {
            let mut trace = Vec::new();
            if reader.read_to_end(&mut trace)? == 0 {
                return Err(sqtt::Error::TooShort(0).into());
            }
            return Ok(library.decode(&trace, &mut self.code.reader(), state)?);
        }
        let cores = 1 + self.spare_threads[position].saturating_sub(state.sink.busy_threads());
        let options = sqtt::Options {
            rules: self.dispatch.rules,
            assumed_loads: self.loads.clone(),
            extra_threads: sqtt::Options::threads_for(size, cores),
            ..sqtt::Options::default()
        };
        let mut parser = Parser::new(options, &decoder.wave_buffers);
        state.report = Ok(parser.decode(&mut Windowed::new(reader, size), &mut self.code.reader(), state)?);
        Ok(())
    }
}

impl Dispatch {
    /// Decodes it. Without waves to decode, the counts are those of its listing.
    pub fn profile(&self) -> Result<Profile, Error> {
        Ok(self.count()?.profile)
    }

    /// Decodes it, and in the same pass runs an analysis, of which `make` gives an instance for each trace.
    ///
    /// Where load addresses have to be inferred the traces are decoded twice, and the first instances are dropped.
    pub fn analyze<A: Analysis>(&self, make: impl Fn(TraceInfo<'_>) -> A + Sync) -> Result<Decoded<A::Output>, Error> {
        let (decoded, engines) = self.decode(|trace| Driver::new(trace.program, make(trace)))?.split();
        let mut analyses: Vec<A> = engines.into_iter().map(|engine| engine.sink.analysis).collect();
        side_by_side(&mut analyses, A::end_trace);
        let mut analyses = analyses.into_iter();
        let without_trace = TraceInfo { engine: 0, program: &decoded.program, share: 0.0, spare_threads: 0 };
        let mut merged = analyses.next().unwrap_or_else(|| make(without_trace));
        for later in analyses {
            merged.merge(later);
        }
        let output = merged.finish(&self.info(&decoded));
        Ok(decoded.with(output))
    }

    /// What analyses are told of it.
    pub(crate) fn info<'a, T>(&'a self, decoded: &'a Decoded<T>) -> DispatchInfo<'a> {
        let profile = &decoded.profile;
        let kernel = profile.entry.zip(profile.kernel.as_ref()).and_then(|(entry, name)| {
            decoded.code.object(entry.code_object)?.kernels().ok()?.iter().find(|kernel| kernel.symbol == name.symbol)
        });
        // A gfx9 launch counts LDS in blocks, whose size goes by the trace's header.
        let launch_lds_block = (profile.generation == Some(Generation::Gfx9)).then(|| {
            sqtt::gfx9_lds_block(self.files.traces.iter().find_map(|trace| trace.input.head()).unwrap_or_default())
        });
        let listed = self.listed_resources(profile).map(|listed| ListedLaunch {
            vgprs: listed.vgprs,
            agprs: listed.agprs,
            lds_bytes: listed.lds_bytes,
            workgroup_size: listed.workgroup_size,
        });
        DispatchInfo {
            name: self.name(),
            kernel: profile.kernel.as_ref(),
            program: &decoded.program,
            listing: &profile.listing,
            processor: self.processor(profile).and_then(wavelens_isa::Processor::from_name),
            entry: profile.entry,
            resources: Resources { launch: profile.launch.as_ref(), launch_lds_block, kernel, listed },
            diagnostics: &profile.findings,
        }
    }

    /// Decodes it for its profile and its code alone.
    pub(crate) fn count(&self) -> Result<Decoded<()>, Error> {
        Ok(self.decode_and_place(|_| NoSink, |tally| tally.waves.waves > 0)?.with(()))
    }

    /// Decodes it, passing the records of each trace to a sink of its own. A trace that gave nothing has none.
    pub(crate) fn decode<S: Sink + Send>(
        &self,
        make: impl Fn(TraceInfo<'_>) -> S + Sync,
    ) -> Result<Decoded<Vec<EngineSink<S>>>, Error> {
        self.decode_and_place(make, |_| true)
    }

    /// Once load addresses or bundled code objects are inferred, the traces that `needs_them` chooses are decoded again.
    fn decode_and_place<S: Sink + Send>(
        &self,
        make: impl Fn(TraceInfo<'_>) -> S + Sync,
        needs_them: impl Fn(&Tally) -> bool,
    ) -> Result<Decoded<Vec<EngineSink<S>>>, Error> {
        if !self.has_raw_traces() {
            return self.replay(make);
        }
        let monitor = &self.decoder.monitor;
        let first_code = Arc::new(Code::new(self));
        let mut assumed = AssumedLoads::given(&self.decoder.load_addresses, &first_code);
        let mut pass = Pass::new(self, first_code, &assumed.loads, self.trace_sizes());
        let positions = 0..self.files.traces.len();
        let mut traces = side_by_side(positions, |at| pass.decode(at, &make));
        let mut merged = merged_tally(&traces);

        let reports: Vec<&TraceReport> = traces.iter().filter_map(|trace| trace.report.as_ref().ok()).collect();
        if let Some(settled) = pass.settled(&merged, &reports, &mut assumed) {
            pass = settled;
            // The others are dropped first, since a sink may hold files or much memory.
            let kept: Vec<_> =
                traces.into_iter().map(|trace| Some(trace).filter(|it| !needs_them(&it.tally))).collect();
            traces = side_by_side(kept.into_iter().enumerate(), |(position, kept)| match kept {
                Some(trace) => trace.placed(&assumed.loads),
                None => pass.decode(position, &make),
            });
            merged = merged_tally(&traces);
        }
        monitor.check()?;

        let mut reports = Vec::new();
        let mut sinks = Vec::new();
        for (position, TraceState { engine, sink, report, .. }) in traces.into_iter().enumerate() {
            if report.is_ok() {
                sinks.push(EngineSink { engine, position, sink });
            }
            reports.push(report);
        }
        Ok(pass.finish(merged, reports, assumed)?.with(sinks))
    }

    /// Passes the records of one trace of an `earlier` decoding to a new sink, with the same code and load addresses.
    pub(crate) fn decode_again<S: Sink, T>(
        &self,
        earlier: &Decoded<()>,
        trace: &EngineSink<T>,
        sink: S,
    ) -> Result<S, Error> {
        let monitor = &self.decoder.monitor;
        if !self.has_raw_traces() {
            return self.replay_again(&earlier.code, trace.engine, sink);
        }
        let pass = Pass::new(self, Arc::clone(&earlier.code), &earlier.profile.assumed_loads, self.trace_sizes());
        let state = pass.decode(trace.position, |_| sink);
        monitor.check()?;
        state.report.map(|_| state.sink)
    }
}
