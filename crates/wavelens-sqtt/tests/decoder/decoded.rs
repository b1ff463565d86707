//! Decoding a trace into plain values.

use std::ops::ControlFlow;

use wavelens_sqtt::{
    Batch, CounterSample, Dispatch, Event, Generation, Info, InstructionSource, Occupancy, Options, OtherSimd, Parser,
    Pc, Pool, Realtime, Record, Rules, ShaderData, Sink, Source, Span, TraceReport, Wants, WaveHeader,
};

pub const GENERATIONS: [Generation; 5] =
    [Generation::Gfx9, Generation::Gfx10, Generation::Gfx11, Generation::Gfx12, Generation::Gfx1250];

/// Each generation with each rule set that decodes it.
pub fn all_kinds() -> impl Iterator<Item = (Generation, Rules)> {
    let both = GENERATIONS.into_iter().flat_map(|generation| [(generation, Rules::V0_1), (generation, Rules::V0_2)]);
    both.filter(|kind| *kind != (Generation::Gfx1250, Rules::V0_1))
}

#[derive(Debug, Clone, PartialEq)]
pub struct Wave {
    pub header: WaveHeader,
    pub instructions: Vec<(Record, Pc)>,
    pub timeline: Vec<Span>,
}

/// All records by kind, and the kind and length of each delivery.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Collection {
    pub order: Vec<(&'static str, usize)>,
    pub waves: Vec<Wave>,
    pub occupancy: Vec<Occupancy>,
    pub counters: Vec<CounterSample>,
    pub infos: Vec<Info>,
    pub events: Vec<Event>,
    pub dispatches: Vec<Dispatch>,
    pub shader_data: Vec<ShaderData>,
    pub realtime: Vec<Realtime>,
    pub other_simd: Vec<OtherSimd>,
    pub frequencies: Vec<u64>,
    pub reports: Vec<TraceReport>,
}

pub struct Collector {
    pub decoded: Collection,
    pub wants: Wants,
    pub most_deliveries: usize,
}

impl Collector {
    pub fn new(wants: Wants) -> Self {
        Self { decoded: Collection::default(), wants, most_deliveries: usize::MAX }
    }

    /// Decodes a trace, unless its header is refused.
    pub fn run(mut self, trace: &mut dyn Source, code: &mut dyn InstructionSource, options: Options) -> Collection {
        let report = Parser::new(options, &Pool::new()).decode(trace, code, &mut self);
        self.decoded.reports.extend(report);
        self.decoded
    }
}

fn keep<T: Clone>(name: &'static str, all: &mut Vec<T>, more: &[T]) -> (&'static str, usize) {
    all.extend_from_slice(more);
    (name, more.len())
}

impl Sink for Collector {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        let all = &mut self.decoded;
        let delivery = match batch {
            Batch::Generation(_) => ("generation", 1),
            Batch::Wave(wave) => {
                let instructions = wave.instructions().collect();
                let timeline = wave.timeline.to_vec();
                all.waves.push(Wave { header: wave.header, instructions, timeline });
                ("wave", 1)
            }
            Batch::Occupancy(records) => keep("occupancy", &mut all.occupancy, records),
            Batch::Counters(records) => keep("counters", &mut all.counters, records),
            Batch::Info(info) => keep("info", &mut all.infos, &[info]),
            Batch::Event(event) => keep("event", &mut all.events, &[event]),
            Batch::ShaderData(records) => keep("data", &mut all.shader_data, records),
            Batch::Realtime(records) => keep("realtime", &mut all.realtime, records),
            Batch::Frequency(hertz) => keep("frequency", &mut all.frequencies, &[hertz]),
            Batch::OtherSimd(records) => keep("other", &mut all.other_simd, records),
            Batch::Dispatch(dispatch) => keep("dispatch", &mut all.dispatches, &[dispatch]),
        };
        all.order.push(delivery);
        if all.order.len() < self.most_deliveries { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

pub fn options(rules: Rules) -> Options {
    Options { rules, ..Options::default() }
}

pub fn decode(mut trace: &[u8], mut code: impl InstructionSource, rules: Rules) -> Collection {
    Collector::new(Wants::ALL).run(&mut trace, &mut code, options(rules))
}
