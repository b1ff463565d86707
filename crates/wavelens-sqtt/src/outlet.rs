//! What the gfx9 and RDNA models share: the engine's state, and records on their way to the sink.

use std::mem::take;

use crate::markers::Markers;
use crate::occupancy::{OccupancyQueue, Residents};
use crate::registers::Registers;
use crate::report::Flow;
use crate::wave::RawWave;
use crate::{
    CounterSample, Dispatch, Event, Occupancy, OtherSimd, Pool, Realtime, Rules, ShaderData, TraceReport, Wants,
    WaveHeader,
};

/// AMD's decoder delivers most kinds once this many are waiting.
pub const BATCH: usize = 65_536;
const UNORDERED_BATCH: usize = 4096;

/// A delivery that owns its records, so that it can cross threads.
#[derive(Debug)]
pub enum Item {
    Wave { wave: RawWave, silent_barriers: bool },
    Occupancy(Vec<Occupancy>),
    Counters(Vec<CounterSample>),
    ShaderData(Vec<ShaderData>),
    Realtime(Vec<Realtime>),
    OtherSimd(Vec<OtherSimd>),
    Event(Event),
    Dispatch(Dispatch),
    DataLost,
    Frequency(u64),
}

pub trait Outlet {
    fn send(&mut self, item: Item) -> Flow;
}

/// The state of a shader engine that is the same on every generation.
pub struct Engine<'a> {
    pub rules: Rules,
    pub wants: Wants,
    pub markers: Markers,
    pub registers: Registers,
    pub running: Residents,
    pub realtime: Vec<Realtime>,
    pub report: TraceReport,
    occupancy: OccupancyQueue,
    shader_data: Vec<ShaderData>,
    other_simd: Vec<OtherSimd>,
    pool: &'a Pool,
    outlet: &'a mut dyn Outlet,
}

impl<'a> Engine<'a> {
    pub fn new(
        rules: Rules,
        wants: Wants,
        markers: Markers,
        report: TraceReport,
        pool: &'a Pool,
        outlet: &'a mut dyn Outlet,
    ) -> Self {
        Self {
            rules,
            wants,
            markers,
            registers: Registers::default(),
            running: Residents::default(),
            realtime: Vec::new(),
            report,
            occupancy: OccupancyQueue::default(),
            shader_data: Vec::new(),
            other_simd: Vec::new(),
            pool,
            outlet,
        }
    }

    pub fn open_wave(&self, header: WaveHeader, keep_timeline: bool) -> RawWave {
        let header = match self.rules {
            Rules::V0_1 => WaveHeader { dispatcher: 0, workgroup: 0, cluster: 0, ..header },
            Rules::V0_2 => header,
        };
        self.pool.open(header, keep_timeline)
    }

    pub fn deliver_wave(&mut self, mut wave: RawWave, silent_barriers: bool) -> Flow {
        wave.timeline.flush();
        // Under rules 0.1, only waves that outlast the trace learn of code objects announced after their start.
        let too_late = self.rules == Rules::V0_1 && wave.header.ended;
        let translate = if too_late { Markers::translate_assumed } else { Markers::translate_late };
        for anchor in &mut wave.anchors {
            translate(&self.markers, &mut anchor.pc);
        }
        translate(&self.markers, &mut wave.header.start_pc);
        self.outlet.send(Item::Wave { wave, silent_barriers })
    }

    #[inline]
    pub fn event(&mut self, event: Event) -> Flow {
        if self.reports_events() { self.outlet.send(Item::Event(event)) } else { Ok(()) }
    }

    pub fn dispatch(&mut self, dispatch: Dispatch) -> Flow {
        self.report.note_dispatch(dispatch);
        if self.reports_events() { self.outlet.send(Item::Dispatch(dispatch)) } else { Ok(()) }
    }

    pub fn reports_events(&self) -> bool {
        self.wants.any(Wants::EVENTS) && self.rules != Rules::V0_1
    }

    fn wanted_occupancy(&self, record: Occupancy) -> Option<Occupancy> {
        if !self.wants.any(Wants::OCCUPANCY | Wants::OCCUPANCY_UNORDERED) {
            return None;
        }
        Some(match self.rules {
            Rules::V0_1 => Occupancy { me: 0, pipe: 0, workgroup: None, cluster: 0, ..record },
            Rules::V0_2 => record,
        })
    }

    pub fn occupancy(&mut self, record: Occupancy) -> Flow {
        if let Some(record) = self.wanted_occupancy(record) {
            self.occupancy.push_back(record);
        }
        let hurried = !self.wants.any(Wants::OCCUPANCY) && self.occupancy.len() >= UNORDERED_BATCH;
        if hurried { self.flush_occupancy() } else { Ok(()) }
    }

    /// Makes up the start of a wave that was running before the trace began.
    pub fn untraced_start(&mut self, record: Occupancy) {
        if let Some(record) = self.wanted_occupancy(record) {
            self.occupancy.push_front(record);
        }
    }

    pub fn flush_occupancy_if_full(&mut self) -> Flow {
        if self.occupancy.len() >= BATCH { self.flush_occupancy() } else { Ok(()) }
    }

    /// Lets a sink know of the waves that wrote the records which come next.
    fn flush_unordered_occupancy(&mut self) -> Flow {
        if self.wants.any(Wants::OCCUPANCY) { Ok(()) } else { self.flush_occupancy() }
    }

    fn flush_occupancy(&mut self) -> Flow {
        let mut records = self.occupancy.take();
        for record in &mut records {
            self.markers.translate_late(&mut record.pc);
        }
        self.send_batch(records, Item::Occupancy)
    }

    pub fn shader_data(&mut self, record: ShaderData) -> Flow {
        if self.wants.any(Wants::SHADER_DATA) {
            self.shader_data.push(record);
        }
        if self.shader_data.len() < BATCH {
            return Ok(());
        }
        self.flush_unordered_occupancy()?;
        self.outlet.send(Item::ShaderData(take(&mut self.shader_data)))
    }

    #[inline]
    pub fn other_simd(&mut self, record: OtherSimd) -> Flow {
        if self.wants.any(Wants::OTHER_SIMD) {
            self.other_simd.push(record);
        }
        if self.other_simd.len() < BATCH {
            return Ok(());
        }
        self.outlet.send(Item::OtherSimd(take(&mut self.other_simd)))
    }

    pub fn flush_realtime(&mut self) -> Flow {
        let records = take(&mut self.realtime);
        self.send_batch(records, Item::Realtime)
    }

    /// Delivers the records that come at the end of a trace, before the waves that are still open.
    pub fn flush_batches(&mut self) -> Flow {
        self.flush_occupancy()?;
        self.flush_realtime()?;
        let shader_data = take(&mut self.shader_data);
        let other_simd = take(&mut self.other_simd);
        self.send_batch(shader_data, Item::ShaderData)?;
        self.send_batch(other_simd, Item::OtherSimd)
    }

    /// Delivers the records that come after the waves that were still open at the end of a trace.
    pub fn finish(&mut self, counters: Vec<CounterSample>) -> Flow {
        if self.report.losses > 0 {
            self.outlet.send(Item::DataLost)?;
        }
        if self.markers.frequency != 0 {
            self.outlet.send(Item::Frequency(self.markers.frequency))?;
        }
        self.send_batch(counters, Item::Counters)
    }

    fn send_batch<T>(&mut self, records: Vec<T>, item: fn(Vec<T>) -> Item) -> Flow {
        if records.is_empty() { Ok(()) } else { self.outlet.send(item(records)) }
    }

    pub fn into_report(mut self) -> TraceReport {
        for dispatch in &mut self.report.dispatches {
            self.markers.translate_late(&mut dispatch.entry);
        }
        TraceReport { loads: self.markers.loads(), ..self.report }
    }
}
