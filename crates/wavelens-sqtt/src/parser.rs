//! A parse: one or more traces that share what is known of their program.

use std::mem::replace;

use crate::bits::word_at;
use crate::gfx9::split::{PieceCounts, Split};
use crate::markers::Markers;
use crate::outlet::{Engine, Item, Outlet};
use crate::report::{Flow, Halt};
use crate::stitch::Stitcher;
use crate::wave::RawWave;
use crate::{
    Batch, Ending, Error, Generation, Info, InstructionSource, Load, Pool, Rules, Sink, Source, TraceReport, Wants,
    Wave, generation_of_header, gfx9, pipeline, rdna,
};

/// More threads than this would only wait for the scanner and the sink, which take the pieces of a trace in turn.
const MOST_THREADS: usize = 16;
/// Below this many bytes, threads within one trace cost more than they gain.
const WORTH_THREADS: u64 = 2 << 20;
/// Smaller pieces spend more on their joins, and larger ones leave the second-level cache.
const PIECE_BYTES: usize = 256 << 10;

/// How to decode. Only `rules` and `assumed_loads` change a record.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Which release of AMD's decoder to agree with.
    pub rules: Rules,
    /// Code objects that the trace has no markers for. They translate the addresses that nothing else does.
    pub assumed_loads: Vec<Load>,
    /// How many threads one trace may keep busy besides the caller's. From gfx10, any number but 0 starts one that
    /// scans and one for the model.
    pub extra_threads: usize,
    /// Bytes scanned at a time, which on several threads are a piece of a gfx9 trace: up to 1 MiB. By default, what
    /// suits the processor's caches.
    pub window: Option<usize>,
    /// Takes every token and instruction by the plain path: the oracle for the tuned ones.
    pub plain: bool,
}

impl Options {
    /// The [`Self::extra_threads`] that suit a trace of `size` bytes with so many cores to itself.
    pub fn threads_for(size: u64, cores: usize) -> usize {
        if size < WORTH_THREADS { 0 } else { cores.clamp(1, MOST_THREADS) - 1 }
    }

    /// A window's tokens stay in the first-level cache, unless they have to cross to another thread anyway.
    fn window(&self, generation: Generation) -> usize {
        let suited = match (generation, self.extra_threads) {
            (Generation::Gfx9, 0) => 4 << 10,
            (Generation::Gfx9, _) => PIECE_BYTES,
            (_, 0) => 2 * rdna::BLOCK,
            _ => 64 << 10,
        };
        self.window.unwrap_or(suited).clamp(1, 1 << 20)
    }
}

/// Decodes traces one after the other. Fetched instructions, what the stitcher has learnt of them, and the records
/// that come only once all carry over, as between the buffers of one call of AMD's decoder.
#[derive(Debug)]
pub struct Parser<'p> {
    options: Options,
    pool: &'p Pool,
    stitcher: Stitcher,
    delivered: OneTimeRecords,
    pieces: PieceCounts,
}

/// Which of the records that come once for each parse have been delivered.
#[derive(Debug, Default)]
struct OneTimeRecords {
    generation: bool,
    frequency: bool,
    wave_incomplete: bool,
    stitch_incomplete: bool,
}

impl<'p> Parser<'p> {
    /// Starts a parse.
    pub fn new(options: Options, pool: &'p Pool) -> Self {
        Self {
            stitcher: Stitcher::new(options.rules, options.plain),
            options,
            pool,
            delivered: OneTimeRecords::default(),
            pieces: PieceCounts::default(),
        }
    }

    /// How the traces that were split over threads fared.
    pub fn pieces(&self) -> PieceCounts {
        self.pieces
    }

    /// Decodes one whole trace. `code` and `sink` are called on this thread only.
    pub fn decode(
        &mut self,
        trace: &mut dyn Source,
        code: &mut dyn InstructionSource,
        sink: &mut dyn Sink,
    ) -> Result<TraceReport, Error> {
        let (generation, header) = read_header(trace, self.options.rules)?;
        let Self { options, pool, stitcher, delivered, pieces } = self;
        let wants = sink.wants();
        let mut delivery = Delivery { generation, wants, stitcher, delivered, pool, code, sink, items: 0 };
        let mut producer = Producer { generation, header, wants, options, pool, trace, pieces };
        let (mut report, mut flow) = match delivery.begin() {
            Ok(()) if options.extra_threads > 0 && generation != Generation::Gfx9 => {
                pipeline::deliver_apart(&mut delivery, |outlet| producer.run(outlet))?
            }
            Ok(()) => producer.run(&mut delivery),
            stopped => (TraceReport::new(generation), stopped),
        };
        // Other threads have run ahead of a fault, so its report is the one that a single thread comes to.
        if options.extra_threads > 0 && matches!(flow, Err(Halt::Fault(_))) {
            let alone = Options { extra_threads: 0, ..options.clone() };
            let again;
            (report, again) = Producer { options: &alone, ..producer }.run(&mut StopAfter(delivery.items));
            if !matches!(again, Err(Halt::Stopped)) {
                flow = again.and(flow);
            }
        }
        let ending = match flow {
            Ok(()) => Ending::Whole,
            Err(Halt::Stopped) => Ending::Stopped,
            Err(Halt::Fault(fault)) => Ending::Broken(fault),
            Err(Halt::Io(error)) => return Err(error.into()),
        };
        Ok(TraceReport { ending, ..report })
    }
}

fn read_header(trace: &mut dyn Source, rules: Rules) -> Result<(Generation, u64), Error> {
    let size = trace.size();
    let header = word_at(trace.window(0, 8)?, 0);
    match generation_of_header(header.to_le_bytes(), rules) {
        _ if size < 8 => Err(Error::TooShort(size)),
        Some(Generation::Gfx9) if size == 8 => Err(Error::TooShort(size)),
        Some(generation) => Ok((generation, header)),
        None if generation_of_header(header.to_le_bytes(), Rules::V0_2).is_some() => Err(Error::NeedsNewerRules),
        None => Err(Error::UnknownHeader(header)),
    }
}

/// The first two layers: scans a trace and runs the model of its generation.
struct Producer<'a> {
    generation: Generation,
    header: u64,
    wants: Wants,
    options: &'a Options,
    pool: &'a Pool,
    trace: &'a mut dyn Source,
    pieces: &'a mut PieceCounts,
}

impl Producer<'_> {
    fn run(&mut self, outlet: &mut dyn Outlet) -> (TraceReport, Flow) {
        let Self { generation, header, wants, options, pool, .. } = *self;
        let Options { rules, plain, extra_threads, .. } = *options;
        let markers = Markers::new(rules, &options.assumed_loads);
        let mut engine = Engine::new(rules, wants, markers, TraceReport::new(generation), pool, outlet);
        let window = options.window(generation);
        let flow = if generation == Generation::Gfx9 {
            let mut model = gfx9::Model::new(header, plain, &mut engine);
            let scanner = gfx9::Scanner::new(rules, window, plain);
            if extra_threads > 0 {
                let split = Split { scanner, source: self.trace, pool, helpers: extra_threads };
                split.run(&mut model, &mut engine, self.pieces)
            } else {
                pipeline::run(scanner, &mut model, self.trace, &mut engine, false)
            }
        } else {
            let scanner = rdna::Scanner::new(generation, rules, header, self.trace.size(), window, plain);
            let mut model = rdna::Model::new(generation, header, plain, &mut engine);
            // The model has most of the work, so even a second core serves both other layers.
            pipeline::run(scanner, &mut model, self.trace, &mut engine, extra_threads > 0)
        };
        (engine.into_report(), flow)
    }
}

/// Drops so many items, and then stops the trace.
struct StopAfter(u64);

impl Outlet for StopAfter {
    fn send(&mut self, _: Item) -> Flow {
        self.0 = self.0.checked_sub(1).ok_or(Halt::Stopped)?;
        Ok(())
    }
}

/// The last layer: stitches waves and calls the sink.
struct Delivery<'a> {
    generation: Generation,
    wants: Wants,
    stitcher: &'a mut Stitcher,
    delivered: &'a mut OneTimeRecords,
    pool: &'a Pool,
    code: &'a mut dyn InstructionSource,
    sink: &'a mut dyn Sink,
    /// How many items it has delivered whole.
    items: u64,
}

fn push(sink: &mut dyn Sink, batch: Batch<'_>) -> Flow {
    if sink.accept(batch).is_break() { Err(Halt::Stopped) } else { Ok(()) }
}

fn push_once(sink: &mut dyn Sink, delivered: &mut bool, batch: Batch<'_>) -> Flow {
    if replace(delivered, true) { Ok(()) } else { push(sink, batch) }
}

impl Delivery<'_> {
    fn begin(&mut self) -> Flow {
        push_once(self.sink, &mut self.delivered.generation, Batch::Generation(self.generation))
    }

    fn wave(&mut self, mut wave: RawWave, silent_barriers: bool) -> Flow {
        let whole = self.stitcher.stitch(&mut wave, self.generation, silent_barriers, self.code)?;
        if !wave.header.ended && !wave.interrupted {
            push_once(self.sink, &mut self.delivered.wave_incomplete, Batch::Info(Info::WaveIncomplete))?;
        } else if !whole && wave.anchors.first().is_some_and(|anchor| anchor.pc.code_object != 0) {
            push_once(self.sink, &mut self.delivered.stitch_incomplete, Batch::Info(Info::StitchIncomplete))?;
        }
        if !wave.header.ended {
            wave.header.end = wave.records.iter().fold(wave.header.end, |end, record| end.max(record.end() + 4));
        }
        let timeline = if self.wants.any(Wants::TIMELINES) { &wave.timeline.spans[..] } else { &[] };
        let lines = self.stitcher.lines();
        let pcs = self.stitcher.pcs();
        let flow =
            push(self.sink, Batch::Wave(&Wave { header: wave.header, records: &wave.records, lines, pcs, timeline }));
        self.pool.recycle(wave);
        flow
    }
}

impl Outlet for Delivery<'_> {
    fn send(&mut self, item: Item) -> Flow {
        match item {
            Item::Wave { wave, silent_barriers } => self.wave(wave, silent_barriers),
            Item::Occupancy(records) => push(self.sink, Batch::Occupancy(&records)),
            Item::Counters(records) => push(self.sink, Batch::Counters(&records)),
            Item::ShaderData(records) => push(self.sink, Batch::ShaderData(&records)),
            Item::Realtime(records) => push(self.sink, Batch::Realtime(&records)),
            Item::OtherSimd(records) => push(self.sink, Batch::OtherSimd(&records)),
            Item::Event(event) => push(self.sink, Batch::Event(event)),
            Item::Dispatch(dispatch) => push(self.sink, Batch::Dispatch(dispatch)),
            Item::DataLost => push(self.sink, Batch::Info(Info::DataLost)),
            Item::Frequency(hertz) => push_once(self.sink, &mut self.delivered.frequency, Batch::Frequency(hertz)),
        }?;
        self.items += 1;
        Ok(())
    }
}
