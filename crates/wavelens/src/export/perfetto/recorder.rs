//! The sink that spools one trace.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::Path;

use wavelens_analysis::Program;
use wavelens_analysis::markers::{Scopes, Slot};
use wavelens_analysis::residency::{Residency, ResidencyCounter};
use wavelens_analysis::timeline::{Clock, Readings};
use wavelens_sqtt::{Batch, Cycles, Occupancy, Pc, Sink, Wants, Wave, WaveHeader};

use super::spool::{Name, Spool};

/// An instruction is a slice within its wave if it takes this many cycles.
pub const SLOW: Cycles = 100;
/// For each trace. Perfetto loads some millions of slices.
pub const MOST_SLOW: u64 = 250_000;

pub struct Recorder {
    traced: Spool,
    launched: Spool,
    scopes: Scopes<Spool>,
    running: BTreeMap<Slot, Occupancy>,
    latest: Cycles,
    slow: u64,
    readings: Readings,
    residency: ResidencyCounter,
}

pub struct Recording {
    pub engine: u32,
    /// The waves of the traced compute unit, with their slow instructions.
    pub traced: Spool,
    /// The waves of every compute unit.
    pub launched: Spool,
    pub markers: Spool,
    /// Shader data records that no marker table explains.
    pub raw_shader_data: u64,
    pub slow_left_out: u64,
    pub clock: Option<Clock>,
    pub residency: Option<Residency>,
}

impl Recording {
    /// The time of its first event, if it has any.
    pub fn first(&self) -> Option<Cycles> {
        [&self.traced, &self.launched, &self.markers].into_iter().filter_map(|spool| spool.first).min()
    }
}

impl Recorder {
    pub fn new(program: &Program, output: &Path) -> Self {
        let program = program.clone();
        Self {
            traced: Spool::beside(output),
            launched: Spool::beside(output),
            scopes: Scopes::observed(move |code_object| program.funcmap(code_object), Spool::beside(output)),
            running: BTreeMap::new(),
            latest: 0,
            slow: 0,
            readings: Readings::default(),
            residency: ResidencyCounter::default(),
        }
    }

    pub fn finish(mut self, engine: u32) -> Recording {
        for (slot, start) in std::mem::take(&mut self.running) {
            self.add_launched(slot, &start, self.latest);
        }
        let (totals, markers) = self.scopes.finish_observed();
        Recording {
            engine,
            traced: self.traced,
            launched: self.launched,
            markers,
            raw_shader_data: totals.raw_records,
            slow_left_out: self.slow.saturating_sub(MOST_SLOW),
            clock: self.readings.into_clock(),
            residency: self.residency.by_unit(),
        }
    }

    fn add_traced(&mut self, wave: &Wave<'_>) {
        let WaveHeader { begin, end, start_pc, .. } = wave.header;
        let slot = Slot::from(&wave.header);
        self.traced.begin(slot, begin, Name::Wave(start_pc), end.saturating_sub(begin));
        for (record, pc) in wave.instructions() {
            if Cycles::from(record.duration) < SLOW || pc == Pc::NULL {
                continue;
            }
            self.slow += 1;
            if self.slow <= MOST_SLOW {
                self.traced.begin(slot, record.time.min(end), Name::Instruction(pc), record.duration.into());
                self.traced.end(slot, record.end().min(end));
            }
        }
        self.traced.end(slot, end);
    }

    fn add_occupancy(&mut self, record: &Occupancy) {
        let slot = Slot::from(record);
        self.latest = self.latest.max(record.time);
        let ended = if record.start { self.running.insert(slot, *record) } else { self.running.remove(&slot) };
        if let Some(start) = ended {
            self.add_launched(slot, &start, record.time);
        }
    }

    fn add_launched(&mut self, slot: Slot, start: &Occupancy, end: Cycles) {
        self.launched.begin(slot, start.time, Name::Wave(start.pc), end.saturating_sub(start.time));
        self.launched.end(slot, end);
    }
}

impl Sink for Recorder {
    fn wants(&self) -> Wants {
        self.scopes.wants() | Wants::OCCUPANCY_UNORDERED | Wants::REALTIME
    }

    fn accept(&mut self, batch: Batch<'_>) -> ControlFlow<()> {
        match batch {
            Batch::Wave(wave) => self.add_traced(wave),
            Batch::Occupancy(records) => {
                self.residency.add(records);
                for record in records {
                    self.add_occupancy(record);
                }
            }
            _ => self.readings.add(batch),
        }
        self.scopes.accept(batch)
    }
}
